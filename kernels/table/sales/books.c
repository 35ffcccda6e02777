#include "table/sales/books.h"

#include <math.h>
#include <stdio.h>

struct keeper {
    const struct wf_bookkeeping *how;
    const struct wf_sales_columns *columns;
    struct wf_books *books;
    struct wf_sorter *orders;
    struct wf_record next_repeat;
    struct wf_entry last_dated;
    uint64_t last_order;
    bool overflowed;

    /* Of the row in hand. */
    struct wf_posting posting;
    struct wf_book *book;
    uint64_t repeated[WF_REPEAT_KINDS]; /* for each wf_repeat, the line that it repeats; or 0 */
    char reason[WF_REASON_BYTES];
};

static struct wf_decimal negated(struct wf_decimal number) {
    return (struct wf_decimal){-number.units, number.scale};
}

static void add(struct keeper *keeper, struct wf_sum *sum, struct wf_decimal amount) {
    sum->rows++;
    keeper->overflowed |= !wf_decimal_add(&sum->amount, &amount);
}

/* Every change of an amount passes through here, which is why the books balance. */
static void change(struct keeper *keeper, int kind, struct wf_decimal to) {
    struct wf_entry *entry = &keeper->posting.entry;
    struct wf_decimal difference = negated(entry->amount);
    keeper->overflowed |= !wf_decimal_add(&difference, &to);
    add(keeper, &keeper->book->changes[kind], difference);
    entry->amount = to;
    if (keeper->columns->factor_count == 1)
        entry->factors[0] = to;
}

static void leave_out(struct keeper *keeper, int kind, const char *reason) {
    change(keeper, kind, (struct wf_decimal){0});
    keeper->posting.left_out = reason;
}

/* Counts the row under the doubt, and gives the reading that holds for it. */
static enum wf_reading doubt(struct keeper *keeper, enum wf_doubt kind) {
    struct wf_doubted *doubted = &keeper->books->doubted[kind];
    if (doubted->rows < WF_EXAMPLE_LINES)
        doubted->lines[doubted->rows] = keeper->posting.entry.row->line;
    doubted->rows++;
    return keeper->how->readings[kind];
}

static void subtract(struct keeper *keeper, int kind, struct wf_entry *entry) {
    if (entry->amount.units <= 0)
        return;
    entry->factors[0] = negated(entry->factors[0]);
    change(keeper, kind, negated(entry->amount));
}

static void post_non_sales(struct keeper *keeper, struct wf_entry *entry) {
    if (keeper->repeated[WF_REPEATS_SUM] && keeper->how->repeats->totals_have_rows)
        entry->subtotal = WF_MAYBE_SUBTOTAL;
    const enum wf_reading reading = entry->subtotal == WF_MAYBE_SUBTOTAL
                                        ? doubt(keeper, WF_DOUBT_SUBTOTALS)
                                        : keeper->how->readings[WF_DOUBT_SUBTOTALS];
    if (entry->subtotal == WF_TOTALS_ROW || (entry->subtotal && reading == WF_READING_DROP) ||
        (entry->subtotal == WF_SUBTOTAL && reading == WF_READING_OPEN))
        leave_out(keeper, WF_DOUBT_SUBTOTALS, "it is a subtotal");
    else if (entry->no_sale)
        leave_out(keeper, WF_CHANGE_NO_SALE, "its status is that of no sale");
    else if (entry->opposite)
        leave_out(keeper, WF_CHANGE_OPPOSITE, "its money goes out");
    else if (!entry->dated && !entry->has_amount && !entry->garbled && !entry->order)
        leave_out(keeper, WF_CHANGE_EMPTY, "it has no date and no amount");
}

static void post_cancelled(struct keeper *keeper, struct wf_entry *entry) {
    const enum wf_reading reading = entry->cancelled ? doubt(keeper, WF_DOUBT_CANCELLED) : 0;
    if (reading == WF_READING_DROP)
        leave_out(keeper, WF_DOUBT_CANCELLED, "it was cancelled, failed or was refunded");
    else if (reading == WF_READING_SUBTRACT)
        subtract(keeper, WF_DOUBT_CANCELLED, entry);
}

static void post_outgoing(struct keeper *keeper, struct wf_entry *entry) {
    const enum wf_reading reading = entry->outgoing ? doubt(keeper, WF_DOUBT_OUTGOING) : 0;
    struct wf_flow *flow = entry->amount.units < 0 ? &keeper->books->out : &keeper->books->in;
    const double size = entry->returned ? 0 : fabs(wf_decimal_double(entry->amount));
    *flow = (struct wf_flow){flow->sum + size, fmax(flow->largest, size)};
    keeper->books->negative += entry->outgoing && entry->amount.units < 0;
    if (reading == WF_READING_DROP)
        leave_out(keeper, WF_DOUBT_OUTGOING, "its money goes out");
    else if (reading == WF_READING_SUBTRACT)
        subtract(keeper, WF_DOUBT_OUTGOING, entry);
}

static void post_identical(struct keeper *keeper, struct wf_entry *entry) {
    (void)entry;
    if (!keeper->repeated[WF_REPEATS_ROW] || doubt(keeper, WF_DOUBT_IDENTICAL) != WF_READING_DROP)
        return;
    snprintf(keeper->reason, sizeof keeper->reason, "it repeats line %llu",
             (unsigned long long)keeper->repeated[WF_REPEATS_ROW]);
    leave_out(keeper, WF_DOUBT_IDENTICAL, keeper->reason);
}

static void post_undated(struct keeper *keeper, struct wf_entry *entry) {
    const enum wf_reading reading = entry->dated ? 0 : doubt(keeper, WF_DOUBT_UNDATED);
    if (reading == WF_READING_DROP) {
        const struct wf_sample *sample = keeper->how->entries->sample;
        leave_out(keeper, WF_DOUBT_UNDATED,
                  wf_date_fault(&sample->survey.columns[keeper->columns->date].date, entry->row,
                                keeper->reason));
    } else if (reading == WF_READING_ABOVE && keeper->last_dated.dated) {
        entry->date = keeper->last_dated.date;
        entry->dated = true;
        change(keeper, WF_DOUBT_UNDATED, entry->amount);
    }
}

static bool counts_totals_once(const struct keeper *keeper) {
    const enum wf_reading reading = keeper->how->readings[WF_DOUBT_ORDER_TOTALS];
    return reading == WF_READING_DROP ||
           (reading == WF_READING_OPEN && keeper->columns->repeats_sum);
}

static void post_order_total(struct keeper *keeper, struct wf_entry *entry) {
    if (!keeper->repeated[WF_REPEATS_TOTAL])
        return;
    if (keeper->how->repeats->totals_repeat && !keeper->columns->repeats_sum)
        doubt(keeper, WF_DOUBT_ORDER_TOTALS);
    if (counts_totals_once(keeper)) {
        change(keeper, WF_DOUBT_ORDER_TOTALS, (struct wf_decimal){0});
        entry->factors[0] = entry->refunded = (struct wf_decimal){0};
    }
}

static void post_missing(struct keeper *keeper, struct wf_entry *entry) {
    const bool total_is_above = entry->continues && !entry->garbled &&
                                (keeper->columns->once_per_order || counts_totals_once(keeper));
    if (entry->has_amount || total_is_above)
        return;
    const enum wf_reading reading = doubt(keeper, WF_DOUBT_MISSING);
    keeper->books->garbled += entry->garbled;
    keeper->books->products += entry->has_product;
    if (reading == WF_READING_PRODUCT && entry->has_product) {
        entry->has_factor[0] = true;
        change(keeper, WF_DOUBT_MISSING, entry->product);
        return;
    }
    if (reading == WF_READING_DROP) {
        leave_out(keeper, WF_DOUBT_MISSING, "it has no amount");
        return;
    }
    const struct wf_repeats *repeats = keeper->how->repeats;
    for (size_t i = 0; i < keeper->columns->factor_count; i++) {
        if (!entry->has_factor[i])
            entry->factors[i] = reading == WF_READING_MEDIAN ? repeats->medians[entry->currency][i]
                                : reading == WF_READING_MEAN ? repeats->means[entry->currency][i]
                                                             : (struct wf_decimal){0};
        entry->has_factor[i] = true;
    }
    struct wf_entry filled = *entry;
    keeper->overflowed |=
        !wf_entry_multiply(&filled, keeper->columns->factor_count, &(struct wf_error){0});
    change(keeper, WF_DOUBT_MISSING, filled.amount);
}

static void post_discount(struct keeper *keeper, struct wf_entry *entry) {
    if (!entry->discount.units || !entry->amount.units)
        return;
    const enum wf_reading reading = doubt(keeper, WF_DOUBT_DISCOUNTS);
    if (reading <= WF_READING_KEEP)
        return;
    struct wf_decimal rest = entry->amount;
    if (reading == WF_READING_SUBTRACT) {
        const struct wf_decimal off = rest.units < 0 ? entry->discount : negated(entry->discount);
        keeper->overflowed |= !wf_decimal_add(&rest, &off);
        /* No price times the quantity need give the rest exactly, so the line becomes one item. */
        entry->factors[0] = (struct wf_decimal){1, 0};
        entry->factors[1] = rest;
    } else {
        const struct wf_decimal unit = {-1, reading == WF_READING_PERCENT ? 2 : 0};
        struct wf_decimal share = entry->discount;
        keeper->overflowed |= !wf_decimal_multiply(&share, &unit) ||
                              !wf_decimal_add(&share, &(struct wf_decimal){1, 0}) ||
                              !wf_decimal_multiply(&entry->factors[1], &share) ||
                              !wf_decimal_multiply(&rest, &share);
    }
    change(keeper, WF_DOUBT_DISCOUNTS, rest);
}

static void post_refund(struct keeper *keeper, struct wf_entry *entry) {
    if (entry->cancelled || !entry->refunded.units || entry->amount.units <= 0 ||
        doubt(keeper, WF_DOUBT_CANCELLED) < WF_READING_DROP)
        return;
    struct wf_decimal rest = negated(entry->refunded);
    keeper->overflowed |= !wf_decimal_add(&rest, &entry->amount);
    change(keeper, WF_CHANGE_REFUNDED, rest);
}

static void count_revenue(struct keeper *keeper, const struct wf_entry *entry) {
    add(keeper, &keeper->book->revenue, entry->amount);
    if (!entry->dated)
        add(keeper, &keeper->book->undated, entry->amount);
    if (!entry->order)
        keeper->book->orders += entry->orders;
    else if ((entry->order ^ entry->currency) != keeper->last_order)
        wf_sorter_add(keeper->orders, (struct wf_record){entry->order, entry->currency, 0});
    keeper->last_order = entry->order ^ entry->currency;
}

static void take_repeats(struct keeper *keeper, uint64_t line) {
    struct wf_record *next = &keeper->next_repeat;
    memset(keeper->repeated, 0, sizeof keeper->repeated);
    while (next->high == line) {
        keeper->repeated[next->tag] = next->low;
        if (!wf_sorter_next(keeper->how->repeats->lines, next))
            next->high = 0;
    }
}

static bool post(void *context, const struct wf_entry *given, struct wf_error *err) {
    static void (*const steps[])(struct keeper *, struct wf_entry *) = {
        post_non_sales,   post_cancelled, post_outgoing, post_identical, post_undated,
        post_order_total, post_missing,   post_discount, post_refund};
    struct keeper *keeper = context;
    struct wf_entry *entry = &keeper->posting.entry;
    keeper->posting = (struct wf_posting){.entry = *given};
    keeper->book = &keeper->books->by_currency[entry->currency];
    take_repeats(keeper, (uint64_t)entry->row->line);
    add(keeper, &keeper->book->written, entry->amount);
    for (size_t i = 0; i < WF_COUNT(steps) && !keeper->posting.left_out; i++)
        steps[i](keeper, entry);
    if (!keeper->posting.left_out)
        count_revenue(keeper, entry);
    if (given->dated)
        keeper->last_dated = *given;
    if (keeper->overflowed)
        return WF_FAIL(err, WF_ERR_INPUT, "line %lld: the amounts are too large to add up",
                       (long long)entry->row->line);
    return !keeper->how->visit || keeper->how->visit(keeper->how->context, &keeper->posting, err);
}

bool wf_books_keep(const struct wf_bookkeeping *how, struct wf_books *books, struct wf_error *err) {
    struct wf_arena arena = {0};
    memset(books, 0, sizeof *books);
    struct keeper keeper = {.how = how,
                            .columns = how->entries->columns,
                            .books = books,
                            .orders = wf_sorter_new(&arena, WF_SORTER_RECORDS)};
    wf_sorter_rewind(how->repeats->lines);
    if (!wf_sorter_next(how->repeats->lines, &keeper.next_repeat))
        keeper.next_repeat.high = 0;
    bool done = wf_entries_each(how->entries, post, &keeper, err);
    wf_sorter_rewind(keeper.orders);
    for (struct wf_record order, last = {0}; wf_sorter_next(keeper.orders, &order); last = order)
        books->by_currency[order.low].orders += !wf_record_same_key(&order, &last);
    done = done && wf_sorter_check(keeper.orders, err) && wf_sorter_check(how->repeats->lines, err);
    wf_arena_release(&arena);
    return done;
}
