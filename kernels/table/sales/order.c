/* Which column tells one order from another: it is filled, and the rows that share a value share a
 * date. */
#include "table/sales/grouping.h"

#include "table/read/roles.h"

#include <math.h>

static bool has_heading_rows(const struct wf_sample *sample, const struct wf_grouping *key) {
    for (size_t i = 0; i < sample->width; i++)
        if (wf_stands_once(sample, key, i))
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

enum verdict { NO_KEY, MAYBE_KEY, KEY };

static enum verdict judge_named(const struct wf_sample *sample, const struct wf_grouping *key) {
    if (wf_heads_rows(sample, key))
        return MAYBE_KEY;
    if (key->filled * 2 <= sample->rows)
        return wf_repeating_rows(key) && key->same_day == wf_repeating_rows(key) &&
                       key->distinct > 1
                   ? MAYBE_KEY
                   : NO_KEY;
    const bool few_values = key->distinct * 2 <= key->filled;
    if (few_values && key->same_day * 2 < wf_repeating_rows(key))
        return key->codes && key->distinct > 1 ? MAYBE_KEY : NO_KEY;
    /* One value in every row may be a placeholder, unless a few rows of one moment have it. */
    enum { LONG_ORDER = 12 };
    const bool one_order = key->same_moment == wf_repeating_rows(key) && key->filled < LONG_ORDER;
    return key->distinct == 1 && key->filled > 2 && !one_order ? MAYBE_KEY : KEY;
}

enum { SHORT_ORDER = 4 }; /* rows, on average */

/* An address or a code of letters, each with a few rows and all of them at one time. */
static bool words_may_be_key(const struct wf_sample *sample, const struct wf_grouping *key,
                             size_t date) {
    return wf_repeating_rows(key) > 2 && key->same_moment == wf_repeating_rows(key) &&
           key->distinct * SHORT_ORDER > key->filled &&
           (key->splits_days || sample->survey.columns[date].has_times) &&
           wf_sample_cell(sample, 0, date)->hash !=
               wf_sample_cell(sample, sample->rows - 1, date)->hash;
}

static enum verdict judge_unnamed(const struct wf_sample *sample, const struct wf_grouping *key,
                                  size_t date) {
    enum { CONVINCING_REPEATS = 5 };
    const char *name = wf_sample_name(sample, key->column);
    const bool numbered = wf_role_score(name, WF_ROLE_IDENTIFIER) > 0;
    const bool plain_numbers = sample->survey.columns[key->column].type == WF_COLUMN_NUMBER;
    if (!wf_repeating_rows(key) || key->distinct < 2 || key->filled * 10 < sample->rows * 9 ||
        key->same_day * 50 < wf_repeating_rows(key) * 49 || is_named_otherwise(name) ||
        (plain_numbers && !numbered && !is_sorted(sample, key->column)))
        return NO_KEY;
    if (key->codes * 10 < sample->rows * 9)
        return words_may_be_key(sample, key, date) ? MAYBE_KEY : NO_KEY;
    /* A till may stamp each item, and a provider each stage of a payment. */
    if (key->same_moment * 50 < wf_repeating_rows(key) * 49)
        return key->splits_days ? MAYBE_KEY : NO_KEY;
    const bool coded = numbered || !plain_numbers;
    if (has_heading_rows(sample, key) || (coded && sample->survey.columns[date].has_times) ||
        (key->splits_days && wf_repeating_rows(key) >= CONVINCING_REPEATS &&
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
        const struct wf_grouping key = wf_group_rows(sample, i, columns, &arena);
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
            wf_repeats_totals(sample, columns, i, wf_group_rows(sample, i, columns, &arena).firsts);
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
        wf_find_category(sample, NULL, columns);
        return true;
    }
    const struct wf_grouping key = wf_group_rows(sample, columns->order, columns, sample->arena);
    wf_study_totals(sample, &key, columns);
    if (columns->scope_count)
        wf_list_add(&columns->evidence,
                    wf_stringf(sample->arena, "Orders are told apart by %s.", given));
    if (!given)
        wf_offer_order_scopes(sample, key.firsts, columns);
    if (doubtful)
        wf_list_add(&columns->orders, wf_string(sample->arena, "none"));
    return true;
}
