/* The kinds of a ledger's rows. A payment provider lists payouts and fees among the charges, and an
 * accounts program lists each invoice and then its payment, all in one column of amounts. */
#include "table/sales/columns.h"

#include "table/read/roles.h"

enum { MOST_KINDS = 12 };

static bool is(const struct wf_value *value, enum wf_role role) {
    return wf_role_score(wf_text(value), role) > 0;
}

static bool has(const struct wf_value *values, enum wf_role role) {
    for (size_t i = 0; i < wf_count(values); i++)
        if (is(values->items[i], role))
            return true;
    return false;
}

/* Among ways to pay, a transfer is a sale. */
static bool names_kinds(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                        size_t column) {
    const struct wf_value *values = sample->survey.columns[column].values;
    const char *name = wf_sample_name(sample, column);
    const int named = wf_role_score(name, WF_ROLE_KIND);
    if (wf_count(values) < 2 || named < 0 || column == columns->direction.column)
        return false;
    return has(values, WF_ROLE_SALE_KIND) ? named > 0 || wf_role_score(name, WF_ROLE_CATEGORY) > 0
                                          : named > 0 && !has(values, WF_ROLE_CASH);
}

bool wf_holds_kinds(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                    size_t column) {
    return column == columns->memo.column || names_kinds(sample, columns, column);
}

static bool is_below_zero(const struct wf_sample *sample, size_t amount, size_t column,
                          const struct wf_value *value) {
    const uint64_t hash = wf_cell_hash(value->string);
    size_t below = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        if (wf_sample_cell(sample, row, column)->hash != hash)
            continue;
        if (wf_sample_number(sample, row, amount) > 0)
            return false;
        below++;
    }
    return below > 0;
}

struct wf_list_builder wf_doubtful_kinds(const struct wf_sample *sample,
                                         const struct wf_sales_columns *columns, size_t column,
                                         bool with_outgoing) {
    const struct wf_value *values = sample->survey.columns[column].values;
    const bool named = names_kinds(sample, columns, column);
    /* Beside rows that are called sales, every other kind is in doubt. */
    const bool all = wf_count(values) <= MOST_KINDS && has(values, WF_ROLE_SALE_KIND);
    /* Beside invoices a payment repeats one; beside charges it is another way to pay. */
    const bool payments_sell = has(values, WF_ROLE_CHARGE);
    struct wf_list_builder kinds = {.arena = sample->arena};
    for (size_t i = 0; i < wf_count(values); i++) {
        const struct wf_value *value = values->items[i];
        const bool sells = payments_sell && is(value, WF_ROLE_PAYMENT_DATE);
        bool doubtful = named && ((all && !sells) || is(value, WF_ROLE_OTHER_KIND)) &&
                        !is(value, WF_ROLE_SALE_KIND) && !is(value, WF_ROLE_CANCELLED);
        for (size_t j = 0; column == columns->memo.column && j < columns->memo.texts.count; j++)
            doubtful |= columns->memo.texts.items[j] == value;
        if (doubtful && wf_cell_hash(value->string) &&
            (with_outgoing || !is_below_zero(sample, columns->factors[0], column, value)))
            wf_list_add(&kinds, value);
    }
    return kinds;
}
