#include "table/sales/repeats.h"

#include "base/compose.h"
#include "table/cell/spelling.h"
#include "table/tools/spread.h"

/* Above a line's number, these sort a row that may be left out behind the others of its order, so
 * that the total is counted on one that stays. */
static const uint64_t CANCELLED = (uint64_t)1 << 62, UNDATED = (uint64_t)1 << 61;
/* Marks a row that lacks an order or an amount. It is the lowest of the three. */
static const uint64_t NO_TOTAL = (uint64_t)1 << 60;

enum { RECORDS = WF_SORTER_RECORDS / 2 };

/* The neighbouring rows of the order in hand, and how earlier orders turned out. */
struct run {
    double first, last, sum;
    int64_t first_line, last_line, rows;
    int64_t held, held_long, failed, alone;
    bool totals_lead;
};

struct search {
    struct run run;
    const struct wf_entries *entries;
    struct wf_repeats *repeats;
    struct wf_sorter *rows, *totals;
    bool averages;
    struct wf_spreads spreads;
};

static void hash_number(struct wf_record *record, struct wf_decimal number) {
    char buffer[WF_DECIMAL_TEXT];
    wf_record_hash(record, wf_decimal_text(wf_decimal_reduce(number), buffer));
}

/* Dates and amounts count by their value, however they are spelt. */
static struct wf_record hash_row(const struct search *search, const struct wf_entry *entry) {
    const struct wf_sales_columns *columns = search->entries->columns;
    struct wf_record record = {.high = entry->currency, .tag = (uint64_t)entry->row->line};
    for (size_t i = 0; i < search->entries->sample->width; i++) {
        char buffer[WF_COMPOSED_BYTES];
        const size_t factor = i != columns->factors[0];
        if (i == columns->date && entry->dated)
            wf_record_hash(&record, wf_date_text(&entry->date, true, buffer));
        else if (wf_is_factor(columns, i) && entry->has_factor[factor])
            hash_number(&record, entry->factors[factor]);
        else
            wf_record_hash(&record, wf_composed(wf_cell_trim(entry->row->cells[i]), buffer));
    }
    return record;
}

static void end_run(struct run *run, struct wf_sorter *lines) {
    const bool leads = wf_same_money(2 * run->first, run->sum),
               follows = wf_same_money(2 * run->last, run->sum);
    if (run->rows > 1 && run->sum > 0 && (leads || follows)) {
        run->totals_lead = leads == follows ? run->totals_lead : leads;
        const uint64_t line = (uint64_t)(run->totals_lead ? run->first_line : run->last_line);
        wf_sorter_add(lines, (struct wf_record){line, line, WF_REPEATS_SUM});
        run->held++;
        run->held_long += run->rows > 2;
    } else {
        run->failed += run->rows > 1;
        run->alone += run->rows == 1;
    }
    run->rows = 0;
    run->sum = 0;
}

/* Two orders may add up by chance. An order of one row has no total, which speaks for that. */
static bool totals_have_rows(const struct run *run) {
    return run->held_long && run->held > (run->alone ? 2 : 1) && run->held >= 9 * run->failed;
}

static void extend_run(struct run *run, const struct wf_entry *entry, struct wf_sorter *lines) {
    if (!entry->continues)
        end_run(run, lines);
    if (!entry->order || !entry->has_amount)
        return;
    run->last = wf_decimal_double(entry->amount);
    run->last_line = entry->row->line;
    run->sum += run->last;
    if (!run->rows++) {
        run->first = run->last;
        run->first_line = run->last_line;
    }
}

static bool gather(void *context, const struct wf_entry *entry, struct wf_error *err) {
    struct search *search = context;
    if (entry->subtotal >= WF_SUBTOTAL)
        return true;
    if (!entry->subtotal)
        extend_run(&search->run, entry, search->repeats->lines);
    const bool has_total = entry->order && entry->has_amount;
    struct wf_record row = hash_row(search, entry);
    row.tag |= has_total ? 0 : NO_TOTAL;
    wf_sorter_add(search->rows, row);
    if (has_total) {
        struct wf_record amount = {.high = entry->currency};
        hash_number(&amount, entry->amount);
        wf_sorter_add(search->totals, (struct wf_record){entry->order, amount.low,
                                                         (uint64_t)entry->row->line |
                                                             (entry->cancelled ? CANCELLED : 0) |
                                                             (entry->dated ? 0 : UNDATED)});
    }
    for (size_t i = 0; search->averages && !entry->subtotal && i < 2; i++) {
        if (!entry->has_factor[i])
            continue;
        wf_spreads_add(&search->spreads, 2 * entry->currency + i,
                       wf_decimal_double(entry->factors[i]), 1);
        if (!wf_decimal_add(&search->repeats->means[entry->currency][i], &entry->factors[i]))
            return WF_FAIL(err, WF_ERR_INPUT, "the amounts are too large to add up");
    }
    return true;
}

struct tally {
    int64_t repeats;          /* that have a total */
    int64_t constant, varied; /* of the values of `high` that several records have */
};

static struct tally list_repeats(struct wf_sorter *sorter, struct wf_sorter *lines,
                                 enum wf_repeat kind) {
    struct tally tally = {0};
    int64_t size = 0;
    bool varies = false;
    wf_sorter_rewind(sorter);
    for (struct wf_record record, first = {0};;) {
        const bool more = wf_sorter_next(sorter, &record);
        if (!more || record.high != first.high) {
            tally.constant += size > 1 && !varies;
            tally.varied += varies;
            size = 0;
            varies = false;
        }
        if (!more)
            return tally;
        if (size++ && wf_record_same_key(&record, &first)) {
            tally.repeats += !(record.tag & NO_TOTAL);
            wf_sorter_add(lines,
                          (struct wf_record){record.tag % NO_TOTAL, first.tag % NO_TOTAL, kind});
        } else {
            varies |= size > 1;
            first = record;
        }
    }
}

static bool find_averages(struct search *search, struct wf_error *err) {
    if (!wf_spreads_finish(&search->spreads, err))
        return false;
    for (size_t i = 0; i < 2 * search->entries->currency_count; i++) {
        const struct wf_spread *spread = &search->spreads.series[i];
        struct wf_decimal *median = &search->repeats->medians[i / 2][i % 2],
                          *mean = &search->repeats->means[i / 2][i % 2];
        if (spread->count && wf_decimal_of_double(spread->quartiles[WF_MEDIAN], median)) {
            *median = wf_decimal_reduce(*median);
            *mean = wf_decimal_reduce(wf_decimal_divide(*mean, spread->count, 4));
        }
    }
    return true;
}

bool wf_repeats_find(struct wf_arena *arena, struct wf_entries *entries, struct wf_repeats *repeats,
                     struct wf_error *err) {
    const struct wf_sales_columns *columns = entries->columns;
    const struct wf_survey *survey = &entries->sample->survey;
    struct wf_arena brief = {0};
    *repeats = (struct wf_repeats){.lines = wf_sorter_new(arena, RECORDS)};
    struct search search = {.entries = entries,
                            .repeats = repeats,
                            .rows = wf_sorter_new(&brief, RECORDS),
                            .totals = wf_sorter_new(&brief, RECORDS),
                            .spreads = wf_spreads_new(&brief, 2 * WF_MAX_CURRENCIES)};
    for (size_t i = 0; i < columns->factor_count; i++)
        search.averages |= survey->columns[columns->factors[i]].numbers < survey->rows;
    bool done = wf_entries_each(entries, gather, &search, err) && find_averages(&search, err);
    if (done) {
        end_run(&search.run, repeats->lines);
        repeats->totals_have_rows = totals_have_rows(&search.run);
        const struct tally rows = list_repeats(search.rows, repeats->lines, WF_REPEATS_ROW),
                           totals = list_repeats(search.totals, repeats->lines, WF_REPEATS_TOTAL);
        /* Identical rows have one amount too, and are a doubt of their own. */
        repeats->totals_repeat = !columns->is_line_total && !repeats->totals_have_rows &&
                                 totals.repeats > rows.repeats &&
                                 totals.constant >= 2 * totals.varied;
        done = wf_sorter_check(search.rows, err) && wf_sorter_check(search.totals, err);
    }
    wf_arena_release(&brief);
    return done;
}
