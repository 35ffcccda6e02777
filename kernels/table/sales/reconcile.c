#include "table/sales/reconcile.h"

#include "table/sales/copies.h"
#include "table/sales/questions.h"

#include <math.h>

static const struct wf_value *with_answers(struct wf_arena *arena, const struct wf_value *args) {
    const struct wf_value *answers = wf_get(args, "answers");
    for (size_t i = 0; i < wf_count(answers); i++) {
        const char *input = wf_get_text(answers->items[i], "input"),
                   *value = wf_get_text(answers->items[i], "value");
        const bool is_flag = wf_text_equal(input, "skip_unreadable");
        if (input && value)
            args =
                wf_with(arena, args, input,
                        is_flag ? wf_bool(wf_text_equal(value, "true")) : wf_string(arena, value));
    }
    return args;
}

static const char *change_text(const struct wf_account *account, size_t change) {
    static const char *const texts[WF_CHANGE_COUNT][WF_READING_MEAN + 1] = {
        [WF_DOUBT_SUBTOTALS] = {"Totals and subtotals, left out"},
        [WF_DOUBT_CANCELLED] =
            {"Cancelled, failed or refunded, left out", [WF_READING_SUBTRACT] =
                                                            "Refunds, taken off instead of added"},
        [WF_DOUBT_OUTGOING] =
            {"Money going out, left out", [WF_READING_SUBTRACT] =
                                              "Money going out, taken off instead of added"},
        [WF_DOUBT_IDENTICAL] = {"Duplicates, left out"},
        [WF_DOUBT_UNDATED] = {"No date, left out", [WF_READING_ABOVE] =
                                                       "No date, given that of the row above"},
        [WF_DOUBT_ORDER_TOTALS] = {"Order totals that are repeated, counted once"},
        [WF_DOUBT_MISSING] =
            {"No amount, counted as zero", [WF_READING_DROP] = "No amount, left out",
             [WF_READING_PRODUCT] = "No amount, filled with the quantity times the price",
             [WF_READING_MEDIAN] = "No amount, filled with the median",
             [WF_READING_MEAN] = "No amount, filled with the mean"},
        [WF_DOUBT_DISCOUNTS] = {"Discounts, taken off"},
        [WF_CHANGE_REFUNDED] = {"Refunded parts, taken off"},
        [WF_CHANGE_OPPOSITE] = {"Money going out in a column of its own, left out"},
        [WF_CHANGE_NO_SALE] = {"A status that is no sale, left out"},
        [WF_CHANGE_EMPTY] = {"Neither a date nor an amount, left out"}};
    const char *text = texts[change][change < WF_DOUBT_COUNT ? account->how.readings[change] : 0];
    return text ? text : texts[change][0];
}

static const struct wf_value *line_of(struct wf_arena *arena, const char *what, int64_t rows,
                                      const struct wf_decimal *amount) {
    return WF_OBJECT_OF(arena, {"what", wf_string(arena, what)}, {"rows", wf_int(arena, rows)},
                        {"amount", amount ? wf_decimal_value(arena, *amount) : wf_null()});
}

static const struct wf_value *list_lines(const struct wf_account *account,
                                         const struct wf_book *book) {
    struct wf_arena *arena = account->entries.sample->arena;
    struct wf_list_builder lines = {.arena = arena};
    const int64_t unreadable = wf_table_unreadable(account->entries.sample->table);
    wf_list_add(&lines, line_of(arena, "Total as written", book->written.rows + unreadable,
                                &book->written.amount));
    if (unreadable)
        wf_list_add(&lines, line_of(arena, "Unreadable, left out", unreadable, NULL));
    for (size_t i = 0; i < WF_CHANGE_COUNT; i++)
        if (book->changes[i].rows)
            wf_list_add(&lines, line_of(arena, change_text(account, i), book->changes[i].rows,
                                        &book->changes[i].amount));
    wf_list_add(&lines, line_of(arena, "Revenue", book->revenue.rows, &book->revenue.amount));
    return wf_list_done(&lines);
}

static const struct wf_value *list_currencies(const struct wf_account *account) {
    struct wf_arena *arena = account->entries.sample->arena;
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < account->entries.currency_count; i++) {
        const struct wf_book *book = &account->books.by_currency[i];
        if (book->written.amount.units || book->revenue.rows)
            wf_list_add(
                &list,
                WF_OBJECT_OF(arena,
                             {"currency", wf_string(arena, wf_account_currency_name(account, i))},
                             {"written", wf_decimal_value(arena, book->written.amount)},
                             {"revenue", wf_decimal_value(arena, book->revenue.amount)},
                             {"orders", wf_int(arena, book->orders)}));
    }
    return wf_list_done(&list);
}

static const struct wf_value *name_of(const struct wf_sample *sample, size_t column) {
    return column == WF_NO_COLUMN ? wf_null()
                                  : wf_string(sample->arena, wf_sample_name(sample, column));
}

static void put_columns(struct wf_account *account, struct wf_object_builder *output) {
    const struct wf_sample *sample = account->entries.sample;
    struct wf_sales_columns *columns = &account->columns;
    struct wf_list_builder factors = {.arena = sample->arena};
    for (size_t i = 0; i < columns->factor_count; i++)
        wf_list_add(&factors, name_of(sample, columns->factors[i]));
    wf_object_put(output, "columns",
                  WF_OBJECT_OF(sample->arena, {"date", columns->dates.items[0]},
                               {"amount", columns->amounts.items[0]},
                               {"factors", wf_list_done(&factors)},
                               {"order", name_of(sample, columns->order)},
                               {"order_count", name_of(sample, columns->order_count)},
                               {"category", name_of(sample, columns->category)}));
    wf_object_put(output, "candidates",
                  WF_OBJECT_OF(sample->arena, {"date", wf_list_done(&columns->dates)},
                               {"amount", wf_list_done(&columns->amounts)},
                               {"order", wf_list_done(&columns->orders)}));
    wf_object_put(output, "evidence", wf_list_done(&columns->evidence));
}

/* The share of the rows that were left out or filled in. Those in other currencies do not count. */
static double changed_pct(const struct wf_account *account, const struct wf_book *book) {
    const int64_t unreadable = wf_table_unreadable(account->entries.sample->table);
    int64_t changed = book->written.rows - book->revenue.rows + unreadable;
    if (account->how.readings[WF_DOUBT_MISSING] != WF_READING_DROP)
        changed += book->changes[WF_DOUBT_MISSING].rows;
    return round((double)changed * 10000 / (double)(book->written.rows + unreadable)) / 100;
}

static const struct wf_value *settle(const struct wf_account *account, const char *folder,
                                     const char **summary, struct wf_error *err) {
    const struct wf_sample *sample = account->entries.sample;
    struct wf_arena *arena = sample->arena;
    const size_t currency = wf_account_currency(account);
    const struct wf_book *book = &account->books.by_currency[currency];
    const char *code = account->entries.currencies[currency];
    struct wf_copies copies;
    if (book->revenue.rows == book->undated.rows) {
        wf_error_set(err, WF_ERR_INPUT, "no sale with a date in column '%s' is left",
                     wf_sample_name(sample, account->columns.date));
        wf_error_hint(err, "name other columns with date=COLUMN and amount=COLUMN");
        return NULL;
    }
    if (!book->orders) {
        wf_error_set(err, WF_ERR_INPUT, "column '%s' counts no orders",
                     wf_sample_name(sample, account->columns.order_count));
        wf_error_hint(err, "with order=none, each row is an order");
        return NULL;
    }
    if (!wf_copies_write(account->how, currency, book->undated.rows > 0, folder, &copies, err))
        return NULL;
    *summary = wf_format(
        arena, "Revenue is %s from %s; the total of %s as written is %s.%s",
        wf_money_text(arena, book->revenue.amount, code), wf_counted(arena, book->orders, "order"),
        wf_text(account->columns.amounts.items[0]),
        wf_money_text(arena, book->written.amount, code), wf_table_warning(sample->table));
    const struct wf_decimal average =
        wf_decimal_round(wf_decimal_divide(book->revenue.amount, book->orders, 8), 2);
    return WF_OBJECT_OF(
        arena, {"revenue", wf_decimal_value(arena, book->revenue.amount)},
        {"orders", wf_int(arena, book->orders)}, {"average", wf_decimal_value(arena, average)},
        {"currency", wf_string(arena, code)}, {"lines", list_lines(account, book)},
        {"undated", wf_decimal_value(arena, book->undated.amount)},
        {"rows_in", wf_int(arena, sample->survey.rows + wf_table_unreadable(sample->table))},
        {"rows_out", wf_int(arena, book->revenue.rows)},
        {"changed_pct", wf_float(arena, changed_pct(account, book))},
        {"path", wf_string(arena, copies.path)},
        {"dated_path", wf_or_null(wf_string(arena, copies.dated_path))},
        {"dropped_path", wf_or_null(wf_string(arena, copies.dropped_path))});
}

const struct wf_value *wf_data_reconcile(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    call->args = with_answers(arena, call->args);
    struct wf_table *table = wf_table_open(call, err);
    struct wf_sample sample;
    struct wf_account *account = WF_NEW(arena, struct wf_account);
    if (!table || !wf_sample_take(table, wf_get_text(call->args, "date"), &sample, err) ||
        !wf_account_open(account, &sample, call->args, err))
        return NULL;
    const struct wf_value *question = NULL;
    wf_ask_about_spelling(account, &question);
    if (!question && (!wf_account_add_up(account, arena, err) ||
                      !wf_table_mostly_read(sample.table, sample.survey.rows, err) ||
                      !wf_ask_about_figures(account, &question, err)))
        return NULL;
    const char *summary = wf_get_text(question, "text");
    const struct wf_value *books =
        question ? wf_null() : settle(account, call->artifacts, &summary, err);
    if (!books)
        return NULL;
    const struct wf_value *answers = wf_get(call->args, "answers");
    struct wf_object_builder output = {.arena = arena};
    wf_object_put(&output, "summary", wf_string(arena, summary));
    wf_object_put(&output, "question", wf_or_null(question));
    wf_object_put(&output, "answers", answers ? answers : wf_empty_list());
    wf_object_put(&output, "books", books);
    wf_object_put(&output, "currencies", list_currencies(account));
    put_columns(account, &output);
    wf_table_report(sample.table, &output);
    return wf_object_done(&output);
}
