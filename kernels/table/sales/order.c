/* Which column tells one order from another: it is filled, and the rows that share a value share a
 * date. And how an order's total is written among its rows. */
#include "table/sales/columns.h"

#include "base/map.h"
#include "table/read/roles.h"

#include <math.h>

/* The sample's rows, grouped by one column. */
struct grouping {
    size_t column;
    size_t *firsts; /* for each row, the first one with its value */
    size_t filled, distinct, codes;
    size_t same_day, same_moment; /* of the rows that repeat a value */
    size_t followers;             /* rows with no value, and no other date than the row above */
    bool splits_days;             /* two of its values have one date */
};

static size_t repeats(const struct grouping *key) { return key->filled - key->distinct; }

static struct grouping group_by(const struct wf_sample *sample, size_t column,
                                const struct wf_sales_columns *columns, struct wf_arena *arena) {
    const size_t date = columns->date;
    struct grouping key = {.column = column,
                           .firsts = WF_NEW_ARRAY(arena, size_t, sample->rows + 1)};
    struct wf_map seen = {.arena = arena};
    uint64_t *hashes = WF_NEW_ARRAY(arena, uint64_t, sample->rows + 1);
    for (size_t row = 0; row < sample->rows; row++) {
        const struct wf_sampled *cell = wf_sample_cell(sample, row, column),
                                *when = wf_sample_cell(sample, row, date);
        key.firsts[row] = row;
        if (!cell->hash) {
            key.followers +=
                key.filled &&
                (!when->hash || when->hash == wf_sample_cell(sample, row - 1, date)->hash);
            continue;
        }
        key.filled++;
        key.codes += cell->is_code;
        hashes[row] = cell->hash;
        for (size_t i = 0; i < columns->scope_count; i++)
            hashes[row] = wf_scoped(hashes[row], wf_sample_scope(sample, row, columns->scopes[i]));
        struct wf_map_entry *entry =
            wf_map_entry(&seen, (struct wf_str){(const char *)&hashes[row], sizeof *hashes});
        if (!entry->number) {
            entry->number = (int64_t)row + 1;
            key.distinct++;
            key.splits_days |= row && when->number == wf_sample_number(sample, row - 1, date);
            continue;
        }
        key.firsts[row] = (size_t)entry->number - 1;
        const struct wf_sampled *first = wf_sample_cell(sample, key.firsts[row], date);
        key.same_day += !when->hash || !first->hash || when->number == first->number;
        key.same_moment += !when->hash || when->hash == first->hash;
    }
    return key;
}

/* Whether nearly every order has the column in its first row, and none has it in another. */
static bool stands_once(const struct wf_sample *sample, const struct grouping *key, size_t column) {
    size_t firsts = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        const bool filled = wf_sample_cell(sample, row, column)->hash != 0;
        if (filled && key->firsts[row] != row)
            return false;
        firsts += filled;
    }
    return repeats(key) && firsts * 10 >= key->distinct * 8;
}

static bool has_heading_rows(const struct wf_sample *sample, const struct grouping *key) {
    for (size_t i = 0; i < sample->width; i++)
        if (stands_once(sample, key, i))
            return true;
    return false;
}

/* Numbers are given out in order, whichever way the file is sorted. */
static bool is_sorted(const struct wf_sample *sample, size_t column) {
    bool rises = false, falls = false;
    for (size_t row = 1; row < sample->rows; row++) {
        const double step =
            wf_sample_number(sample, row, column) - wf_sample_number(sample, row - 1, column);
        rises |= step > 0;
        falls |= step < 0;
    }
    return rises != falls;
}

static bool is_named_otherwise(const char *name) {
    static const enum wf_role roles[] = {WF_ROLE_AMOUNT, WF_ROLE_QUANTITY, WF_ROLE_PRICE,
                                         WF_ROLE_CATEGORY, WF_ROLE_NOT_AN_ORDER};
    for (size_t i = 0; i < WF_COUNT(roles); i++)
        if (wf_role_score(name, roles[i]) > 0)
            return true;
    return false;
}

/* Whether the rows without a value may be further lines of the order above them. */
static bool heads_rows(const struct wf_sample *sample, const struct grouping *key) {
    return key->distinct > 1 && !repeats(key) && key->followers > 1 &&
           key->followers * 20 >= sample->rows && key->filled + key->followers == sample->rows;
}

enum verdict { NO_KEY, MAYBE_KEY, KEY };

static enum verdict judge_named(const struct wf_sample *sample, const struct grouping *key) {
    if (heads_rows(sample, key))
        return MAYBE_KEY;
    if (key->filled * 2 <= sample->rows)
        return repeats(key) && key->same_day == repeats(key) && key->distinct > 1 ? MAYBE_KEY
                                                                                  : NO_KEY;
    const bool few_values = key->distinct * 2 <= key->filled;
    if (few_values && key->same_day * 2 < repeats(key))
        return key->codes && key->distinct > 1 ? MAYBE_KEY : NO_KEY;
    /* One value in every row may be a placeholder, unless a few rows of one moment have it. */
    enum { LONG_ORDER = 12 };
    const bool one_order = key->same_moment == repeats(key) && key->filled < LONG_ORDER;
    return key->distinct == 1 && key->filled > 2 && !one_order ? MAYBE_KEY : KEY;
}

enum { SHORT_ORDER = 4 }; /* rows, on average */

/* An address or a code of letters, each with a few rows and all of them at one time. */
static bool words_may_be_key(const struct wf_sample *sample, const struct grouping *key,
                             size_t date) {
    return repeats(key) > 2 && key->same_moment == repeats(key) &&
           key->distinct * SHORT_ORDER > key->filled &&
           (key->splits_days || sample->survey.columns[date].has_times) &&
           wf_sample_cell(sample, 0, date)->hash !=
               wf_sample_cell(sample, sample->rows - 1, date)->hash;
}

static enum verdict judge_unnamed(const struct wf_sample *sample, const struct grouping *key,
                                  size_t date) {
    enum { CONVINCING_REPEATS = 5 };
    const char *name = wf_sample_name(sample, key->column);
    const bool numbered = wf_role_score(name, WF_ROLE_IDENTIFIER) > 0;
    const bool plain_numbers = sample->survey.columns[key->column].type == WF_COLUMN_NUMBER;
    if (!repeats(key) || key->distinct < 2 || key->filled * 10 < sample->rows * 9 ||
        key->same_day * 50 < repeats(key) * 49 || is_named_otherwise(name) ||
        (plain_numbers && !numbered && !is_sorted(sample, key->column)))
        return NO_KEY;
    if (key->codes * 10 < sample->rows * 9)
        return words_may_be_key(sample, key, date) ? MAYBE_KEY : NO_KEY;
    /* A till may stamp each item, and a provider each stage of a payment. */
    if (key->same_moment * 50 < repeats(key) * 49)
        return key->splits_days ? MAYBE_KEY : NO_KEY;
    const bool coded = numbered || !plain_numbers;
    if (has_heading_rows(sample, key) || (coded && sample->survey.columns[date].has_times) ||
        (key->splits_days && repeats(key) >= CONVINCING_REPEATS &&
         (coded || key->distinct * SHORT_ORDER > key->filled)))
        return KEY;
    /* The day of the year groups rows just as well. */
    return plain_numbers && !numbered && !key->splits_days ? NO_KEY : MAYBE_KEY;
}

static bool may_hold_keys(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                          size_t column) {
    const struct wf_column_survey *survey = &sample->survey.columns[column];
    return column != columns->date && !wf_is_factor(columns, column) &&
           column != columns->balance && !wf_counts_orders(sample, columns, column) &&
           (survey->type == WF_COLUMN_TEXT ||
            (survey->type == WF_COLUMN_NUMBER && !survey->has_fractions));
}

static enum verdict search(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    int64_t best[4] = {NO_KEY};
    for (size_t i = 0; i < sample->width; i++) {
        if (!may_hold_keys(sample, columns, i))
            continue;
        struct wf_arena arena = {0};
        const struct grouping key = group_by(sample, i, columns, &arena);
        const int named = wf_role_score(wf_sample_name(sample, i), WF_ROLE_ORDER);
        /* A customer's number may group rows too, but into fewer groups than the order's. */
        const int64_t rank[] = {named > 0    ? judge_named(sample, &key)
                                : named == 0 ? judge_unnamed(sample, &key, columns->date)
                                             : NO_KEY,
                                key.filled * 10 >= sample->rows * 9, named, (int64_t)key.distinct};
        wf_arena_release(&arena);
        size_t at = 0;
        while (at + 1 < WF_COUNT(rank) && rank[at] == best[at])
            at++;
        if (rank[0] != NO_KEY && rank[at] > best[at]) {
            memcpy(best, rank, sizeof best);
            columns->order = i;
        }
    }
    return (enum verdict)best[0];
}

/* Whether a column, times `multiplier` if there is one, adds up to the amount in each order of
 * several rows. */
static bool adds_up(const struct wf_sample *sample, const struct grouping *key, size_t amount,
                    size_t column, size_t multiplier, double *sums) {
    size_t held = 0, failed = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        const double term =
            wf_sample_number(sample, row, column) *
            (multiplier == WF_NO_COLUMN ? 1 : wf_sample_number(sample, row, multiplier));
        sums[row] = 0;
        sums[key->firsts[row]] += term;
    }
    for (size_t row = 0; row < sample->rows; row++) {
        if (key->firsts[row] == row)
            continue;
        const double total = wf_sample_number(sample, row, amount);
        const bool holds = total != 0 && wf_same_money(total, sums[key->firsts[row]]);
        held += holds;
        failed += !holds;
    }
    return held && held >= 9 * failed;
}

static const char *find_addends(const struct wf_sample *sample, const struct grouping *key,
                                size_t amount) {
    const struct wf_columns measures = wf_measures(sample);
    double *sums = WF_NEW_ARRAY(sample->arena, double, sample->rows + 1);
    for (size_t i = 0; i < measures.count; i++) {
        for (size_t j = i; measures.items[i] != amount && j < measures.count; j++) {
            const size_t a = measures.items[i], b = j == i ? WF_NO_COLUMN : measures.items[j];
            if (b != amount && adds_up(sample, key, amount, a, b, sums))
                return j == i ? wf_sample_name(sample, a)
                              : wf_format(sample->arena, "%s times %s", wf_sample_name(sample, a),
                                          wf_sample_name(sample, b));
        }
    }
    return NULL;
}

static bool is_constant(const struct wf_sample *sample, const struct grouping *key, size_t column) {
    for (size_t row = 0; row < sample->rows; row++) {
        const uint64_t own = wf_sample_cell(sample, row, column)->hash;
        if (own && own != wf_sample_cell(sample, key->firsts[row], column)->hash)
            return false;
    }
    return true;
}

/* An order's total cannot be shared out among products, so then only what is the same in all of
 * its rows can break revenue down. `key` is NULL where each row has its own amount. */
static void find_category(const struct wf_sample *sample, const struct grouping *key,
                          struct wf_sales_columns *columns) {
    int best = 0;
    for (size_t i = 0; i < sample->width; i++) {
        const int named = wf_role_score(wf_sample_name(sample, i), WF_ROLE_CATEGORY);
        if (named > best && sample->survey.columns[i].type == WF_COLUMN_TEXT &&
            (!key || is_constant(sample, key, i))) {
            best = named;
            columns->category = i;
        }
    }
}

/* Where most orders have one line, their totals are products too. The longer orders tell. */
static bool multiplies_in_later_rows(const struct wf_sample *sample, const struct grouping *key,
                                     const struct wf_sales_columns *columns) {
    size_t held = 0;
    for (size_t row = 0; row < sample->rows; row++)
        held += key->firsts[row] != row &&
                wf_same_money(fabs(wf_sample_number(sample, row, columns->factors[0])),
                              fabs(wf_sample_number(sample, row, columns->parts[0]) *
                                   wf_sample_number(sample, row, columns->parts[1])));
    return held * 2 > repeats(key);
}

static void study_totals(const struct wf_sample *sample, const struct grouping *key,
                         struct wf_sales_columns *columns) {
    const size_t amount = columns->factors[0];
    const char *name = wf_sample_name(sample, amount);
    const bool may_be_total = repeats(key) && columns->factor_count == 1;
    const bool constant = may_be_total && is_constant(sample, key, amount);
    columns->once_per_order = may_be_total && stands_once(sample, key, amount);
    if (may_be_total && columns->is_line_total)
        columns->is_line_total = multiplies_in_later_rows(sample, key, columns);
    const char *addends = may_be_total && !columns->once_per_order && !columns->is_line_total
                              ? find_addends(sample, key, amount)
                              : NULL;
    columns->repeats_sum = addends != NULL;
    columns->heads_rows = heads_rows(sample, key);
    if (columns->heads_rows)
        wf_list_add(&columns->evidence,
                    wf_stringf(sample->arena, "A row with no %s belongs to the order above it.",
                               wf_sample_name(sample, columns->order)));
    if (columns->once_per_order)
        wf_list_add(&columns->evidence,
                    wf_stringf(sample->arena, "%s stands on the first row of each order.", name));
    if (addends)
        wf_list_add(
            &columns->evidence,
            wf_stringf(sample->arena, "%s is the sum of %s over an order's rows.", name, addends));
    find_category(sample, addends || (constant && !columns->is_line_total) ? key : NULL, columns);
}

/* "Receipt", "Receipt + Store + Date", or a column that counts orders. */
static bool take_given(const struct wf_sample *sample, const char *given,
                       struct wf_sales_columns *columns, struct wf_error *err) {
    size_t found[1 + WF_COUNT(columns->scopes)];
    const size_t count = wf_find_joined(sample->table, given, found, WF_COUNT(found), err);
    if (!count)
        return false;
    *(wf_counts_orders(sample, columns, found[0]) ? &columns->order_count : &columns->order) =
        found[0];
    for (size_t i = 1; i < count; i++)
        columns->scopes[columns->scope_count++] = found[i];
    return true;
}

static void find_order_count(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    for (size_t i = 0; columns->order_count == WF_NO_COLUMN && i < sample->width; i++)
        if (wf_counts_orders(sample, columns, i))
            columns->order_count = i;
}

/* With no number, a customer and a day, or a moment alone, may show whose total is repeated. */
static void offer_stand_in(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    const char *date = wf_sample_name(sample, columns->date);
    for (size_t i = 0; columns->factor_count == 1 && i < sample->width; i++) {
        if (i != columns->date && !may_hold_keys(sample, columns, i))
            continue;
        struct wf_arena arena = {0};
        const bool fits =
            wf_repeats_totals(sample, columns, i, group_by(sample, i, columns, &arena).firsts);
        wf_arena_release(&arena);
        if (fits) {
            wf_list_add(&columns->orders, i == columns->date
                                              ? wf_string(sample->arena, date)
                                              : wf_stringf(sample->arena, "%s + %s",
                                                           wf_sample_name(sample, i), date));
            return;
        }
    }
}

bool wf_find_order(const struct wf_sample *sample, const char *given,
                   struct wf_sales_columns *columns, struct wf_error *err) {
    if (given && !wf_text_equal(given, "none") && !take_given(sample, given, columns, err))
        return false;
    const bool doubtful = !given && search(sample, columns) == MAYBE_KEY;
    if (!given && columns->order == WF_NO_COLUMN)
        find_order_count(sample, columns);
    const size_t chosen = columns->order != WF_NO_COLUMN ? columns->order : columns->order_count;
    wf_list_add(&columns->orders,
                wf_string(sample->arena, chosen == WF_NO_COLUMN ? "none"
                                         : columns->scope_count ? given
                                                                : wf_sample_name(sample, chosen)));
    if (columns->order == WF_NO_COLUMN) {
        if (!given && chosen == WF_NO_COLUMN)
            offer_stand_in(sample, columns);
        find_category(sample, NULL, columns);
        return true;
    }
    const struct grouping key = group_by(sample, columns->order, columns, sample->arena);
    study_totals(sample, &key, columns);
    if (columns->scope_count)
        wf_list_add(&columns->evidence,
                    wf_stringf(sample->arena, "Orders are told apart by %s.", given));
    if (!given)
        wf_offer_order_scopes(sample, key.firsts, columns);
    if (doubtful)
        wf_list_add(&columns->orders, wf_string(sample->arena, "none"));
    return true;
}
