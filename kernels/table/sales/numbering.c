/* Orders that one column does not tell apart: receipts whose numbers start again each day or at
 * each till, orders with no number, and rows that each stand for several orders. */
#include "table/sales/columns.h"

#include "table/read/roles.h"

#include <math.h>

/* Whether a tenth of the rows or more are sales under a number that was first met elsewhere. */
static bool divides_numbers(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                            const size_t *firsts, size_t scope) {
    size_t elsewhere = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        const uint64_t own = wf_sample_scope(sample, row, scope);
        if (!own)
            return false;
        elsewhere += own != wf_sample_scope(sample, firsts[row], scope) &&
                     wf_sample_number(sample, row, columns->factors[0]) > 0;
    }
    return elsewhere > 1 && elsewhere * 10 >= sample->rows;
}

void wf_offer_order_scopes(const struct wf_sample *sample, const size_t *firsts,
                           struct wf_sales_columns *columns) {
    const char *name = wf_sample_name(sample, columns->order), *at_till = NULL;
    for (size_t i = 0; !at_till && i < sample->width; i++)
        if (wf_role_score(wf_sample_name(sample, i), WF_ROLE_TILL) > 0 &&
            divides_numbers(sample, columns, firsts, i))
            at_till = wf_format(sample->arena, "%s + %s", name, wf_sample_name(sample, i));
    if (at_till)
        wf_list_add(&columns->orders, wf_string(sample->arena, at_till));
    if (!divides_numbers(sample, columns, firsts, columns->date))
        return;
    const char *date = wf_sample_name(sample, columns->date);
    wf_list_add(&columns->orders, wf_stringf(sample->arena, "%s + %s", name, date));
    if (at_till)
        wf_list_add(&columns->orders, wf_stringf(sample->arena, "%s + %s", at_till, date));
}

static bool agree(const struct wf_sample *sample, size_t row, size_t other, size_t column) {
    const uint64_t hash = wf_sample_cell(sample, row, column)->hash;
    return hash && hash == wf_sample_cell(sample, other, column)->hash;
}

static bool are_identical(const struct wf_sample *sample, size_t row, size_t other) {
    for (size_t i = 0; i < sample->width; i++)
        if (wf_sample_cell(sample, row, i)->hash != wf_sample_cell(sample, other, i)->hash)
            return false;
    return true;
}

bool wf_repeats_totals(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                       size_t column, const size_t *firsts) {
    const size_t amount = columns->factors[0];
    size_t held = 0, failed = 0, same_apart = 0, later = 0, same_later = 0;
    for (size_t row = 1; row < sample->rows; row++) {
        const bool repeats = agree(sample, row, row - 1, amount);
        if (agree(sample, row, row - 1, column) && agree(sample, row, row - 1, columns->date)) {
            const bool same_item =
                sample->item != WF_NO_COLUMN && agree(sample, row, row - 1, sample->item);
            held += repeats && !same_item && !are_identical(sample, row, row - 1);
            failed += !repeats;
            continue;
        }
        same_apart += repeats;
        later += firsts[row] != row;
        same_later += firsts[row] != row && agree(sample, row, firsts[row], amount);
    }
    /* A product has one price on other days too, and a subscription one for all customers. */
    return held > 1 && held * 10 >= sample->rows && held >= 9 * failed && same_later * 2 <= later &&
           same_apart * 2 < sample->rows - held - failed - 1;
}

bool wf_counts_orders(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                      size_t column) {
    enum { MOST_IN_A_ROW = 1000000000 };
    if (sample->survey.columns[column].type != WF_COLUMN_NUMBER || wf_is_factor(columns, column) ||
        wf_role_score(wf_sample_name(sample, column), WF_ROLE_ORDER_COUNT) <= 0)
        return false;
    for (size_t row = 0; row < sample->rows; row++) {
        const double count = wf_sample_number(sample, row, column);
        if (count < 0 || count > MOST_IN_A_ROW || count > floor(count))
            return false;
    }
    return true;
}
