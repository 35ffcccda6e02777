/* How an order's total is written among its rows, and what revenue can then be broken down by. */
#include "table/sales/grouping.h"
#include "table/sales/measures.h"

/* Whether a column, times `multiplier` if there is one, adds up to the amount in each order of
 * several rows. */
static bool adds_up(const struct wf_sample *sample, const struct wf_grouping *key, size_t amount,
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

static const char *find_addends(const struct wf_sample *sample, const struct wf_grouping *key,
                                size_t amount) {
    const struct wf_columns measures = wf_measure_columns(sample);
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

static bool is_constant(const struct wf_sample *sample, const struct wf_grouping *key,
                        size_t column) {
    for (size_t row = 0; row < sample->rows; row++) {
        const uint64_t own = wf_sample_cell(sample, row, column)->hash;
        if (own && own != wf_sample_cell(sample, key->firsts[row], column)->hash)
            return false;
    }
    return true;
}

void wf_find_category(const struct wf_sample *sample, const struct wf_grouping *key,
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
static bool multiplies_in_later_rows(const struct wf_sample *sample, const struct wf_grouping *key,
                                     const struct wf_sales_columns *columns) {
    size_t held = 0;
    for (size_t row = 0; row < sample->rows; row++)
        held += key->firsts[row] != row &&
                wf_same_money(fabs(wf_sample_number(sample, row, columns->factors[0])),
                              fabs(wf_sample_number(sample, row, columns->parts[0]) *
                                   wf_sample_number(sample, row, columns->parts[1])));
    return held * 2 > wf_repeating_rows(key);
}

/* Whether only the rows that have the order's number have an amount. */
static bool stands_beside_key(const struct wf_sample *sample, const struct wf_grouping *key,
                              size_t amount) {
    for (size_t row = 0; row < sample->rows; row++)
        if (wf_sample_cell(sample, row, amount)->hash &&
            !wf_sample_cell(sample, row, key->column)->hash)
            return false;
    return true;
}

void wf_study_totals(const struct wf_sample *sample, const struct wf_grouping *key,
                     struct wf_sales_columns *columns) {
    const size_t amount = columns->factors[0];
    const char *name = wf_sample_name(sample, amount);
    const bool may_be_total = wf_repeating_rows(key) && columns->factor_count == 1;
    const bool constant = may_be_total && is_constant(sample, key, amount);
    columns->once_per_order = may_be_total && wf_stands_once(sample, key, amount);
    if (may_be_total && columns->is_line_total)
        columns->is_line_total = multiplies_in_later_rows(sample, key, columns);
    const char *addends = may_be_total && !columns->once_per_order && !columns->is_line_total
                              ? find_addends(sample, key, amount)
                              : NULL;
    columns->repeats_sum = addends != NULL;
    columns->heads_rows = wf_heads_rows(sample, key);
    columns->once_per_order |=
        columns->heads_rows && columns->factor_count == 1 && stands_beside_key(sample, key, amount);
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
    wf_find_category(sample, addends || (constant && !columns->is_line_total) ? key : NULL,
                     columns);
}
