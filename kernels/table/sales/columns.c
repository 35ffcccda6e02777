/* The date column, and the order in which the others are found. */
#include "table/sales/columns.h"

#include "base/json.h"
#include "table/read/reader.h"
#include "table/read/roles.h"

enum { FILLED = 1000, MOST_DATES = 8 };

static bool is_date(const struct wf_sample *sample, size_t column) {
    return sample->survey.columns[column].type == WF_COLUMN_DATE;
}

/* A sale has its date when it is made, so a column that many rows lack is some later date. */
static int date_score(const struct wf_sample *sample, size_t column, int64_t most_dates) {
    if (sample->joins_date && column + 1 == sample->width)
        return 2 * FILLED;
    const int named = wf_role_score(wf_sample_name(sample, column), WF_ROLE_DATE);
    return named +
           (named >= 0 && sample->survey.columns[column].dates * 10 >= most_dates * 9 ? FILLED : 0);
}

/* Whether a person might date the sales by this column in place of the chosen one. "Order date"
 * yields only to the like of itself or to a payment's date; "created" to a shipment's too. */
static bool is_rival(const struct wf_sample *sample, size_t column, size_t chosen) {
    const char *name = wf_sample_name(sample, column);
    const int of_sale = wf_role_score(name, WF_ROLE_SALE_DATE);
    if (column == chosen || !is_date(sample, column) || of_sale < 0 ||
        sample->survey.columns[column].dates * 2 < sample->survey.columns[chosen].dates)
        return false;
    return wf_role_score(wf_sample_name(sample, chosen), WF_ROLE_SALE_DATE) <= 0 ||
           wf_role_score(name, WF_ROLE_PAYMENT_DATE) > 0 ||
           (of_sale > 0 && wf_role_score(name, WF_ROLE_DATE) >= 0);
}

static bool find_date(const struct wf_sample *sample, const char *given,
                      struct wf_sales_columns *columns, struct wf_error *err) {
    if (given && !wf_table_find(sample->table, given, &columns->date, err))
        return false;
    int64_t most_dates = 0;
    for (size_t i = 0; i < sample->width; i++)
        if (is_date(sample, i) && sample->survey.columns[i].dates > most_dates)
            most_dates = sample->survey.columns[i].dates;
    for (size_t i = 0; !given && i < sample->width; i++)
        if (is_date(sample, i) &&
            (columns->date == WF_NO_COLUMN ||
             date_score(sample, i, most_dates) > date_score(sample, columns->date, most_dates)))
            columns->date = i;
    if (columns->date == WF_NO_COLUMN) {
        wf_error_set(err, WF_ERR_INPUT, "no column holds dates");
        const struct wf_table *table = sample->table;
        if (wf_count(table->sheets) > 1)
            wf_error_hint(err, "that is in the sheet '%s'; `sheet` chooses among %s", table->sheet,
                          wf_json_brief(sample->arena, table->sheets, 300));
        else
            wf_error_hint(err,
                          "name one with date=COLUMN, or three with date='Year + Month + Day'; "
                          "data.inspect lists them");
        return false;
    }
    struct wf_arena *arena = columns->dates.arena;
    wf_list_add(&columns->dates, wf_string(arena, wf_sample_name(sample, columns->date)));
    for (size_t i = 0; !given && i < sample->width && columns->dates.count < MOST_DATES; i++)
        if (is_rival(sample, i, columns->date))
            wf_list_add(&columns->dates, wf_string(arena, wf_sample_name(sample, i)));
    return true;
}

bool wf_sales_columns_find(const struct wf_sample *sample, const struct wf_value *args,
                           struct wf_sales_columns *columns, struct wf_error *err) {
    const struct wf_list_builder list = {.arena = sample->arena};
    *columns = (struct wf_sales_columns){.dates = list,
                                         .amounts = list,
                                         .orders = list,
                                         .evidence = list,
                                         .date = WF_NO_COLUMN,
                                         .balance = WF_NO_COLUMN,
                                         .opposite = WF_NO_COLUMN,
                                         .order = WF_NO_COLUMN,
                                         .order_count = WF_NO_COLUMN,
                                         .quantity = WF_NO_COLUMN,
                                         .currency = WF_NO_COLUMN,
                                         .refunded = WF_NO_COLUMN,
                                         .discount = WF_NO_COLUMN,
                                         .category = WF_NO_COLUMN,
                                         .statuses = list,
                                         .no_sales = list,
                                         .direction = {.column = WF_NO_COLUMN, .texts = list},
                                         .memo = {.column = WF_NO_COLUMN, .texts = list}};
    if (!find_date(sample, wf_get_text(args, "date"), columns, err) ||
        !wf_find_amount(sample, wf_get_text(args, "amount"), columns, err) ||
        !wf_find_order(sample, wf_get_text(args, "order"), columns, err))
        return false;
    wf_find_markers(sample, columns);
    const char *not_sales = wf_get_text(args, "not_sales");
    if (!wf_text_equal(not_sales, "none"))
        wf_find_status(sample, args, columns);
    if (not_sales && !wf_text_equal(not_sales, "none") && !columns->no_sale_count)
        wf_list_add(
            &columns->evidence,
            wf_stringf(sample->arena, "No status is %s, so no row is left out for it.", not_sales));
    columns->subtotal_mark = wf_find_subtotal_mark(
        sample, columns->factor_count == 1 ? columns->factors[0] : WF_NO_COLUMN);
    return true;
}
