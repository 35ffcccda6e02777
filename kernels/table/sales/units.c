/* What an amount is counted in, where its name does not say: a price may be that of the whole line,
 * and a whole number may be cents. */
#include "table/sales/columns.h"

#include "base/map.h"

static struct wf_str key_of(struct wf_arena *arena, double money) {
    return wf_str_of(wf_format(arena, "%.2f", money));
}

bool wf_prices_whole_lines(const struct wf_sample *sample, size_t price, size_t quantity) {
    struct wf_arena arena = {0};
    struct wf_map of_one = {.arena = &arena};
    for (size_t row = 0; row < sample->rows; row++)
        if (wf_sample_number(sample, row, quantity) == 1)
            wf_map_entry(&of_one, key_of(&arena, wf_sample_number(sample, row, price)));
    size_t as_written = 0, divided = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        const double count = wf_sample_number(sample, row, quantity),
                     money = wf_sample_number(sample, row, price);
        if (count > 1 && money > 0) {
            as_written += wf_map_find(&of_one, key_of(&arena, money)) != NULL;
            divided += wf_map_find(&of_one, key_of(&arena, money / count)) != NULL;
        }
    }
    wf_arena_release(&arena);
    /* Among many prices, either is met by chance. */
    return divided > 2 * as_written + (size_t)sqrt((double)sample->rows) / 4;
}

static bool has_small_currency_codes(const struct wf_sample *sample, size_t column) {
    const struct wf_value *values = sample->survey.columns[column].values;
    for (size_t i = 0; i < wf_count(values); i++) {
        const struct wf_str code = values->items[i]->string;
        if (code.len != 3 || code.ptr[0] < 'a' || !wf_is_currency(code))
            return false;
    }
    return wf_count(values) > 0;
}

bool wf_may_be_cents(const struct wf_sample *sample, const struct wf_sales_columns *columns) {
    const size_t amount = columns->factors[0];
    const struct wf_column_survey *survey = &sample->survey.columns[amount],
                                  *date = &sample->survey.columns[columns->date];
    if (columns->factor_count != 1 || sample->in_cents[amount] || survey->scales != 1 ||
        survey->number.currencies[0])
        return false;
    size_t large = 0;
    for (size_t row = 0; row < sample->rows; row++)
        large += fabs(wf_sample_number(sample, row, amount)) >= 100;
    bool of_an_api = date->date.rules.numbers && date->numbers && date->has_times;
    for (size_t i = 0; i < sample->width; i++)
        of_an_api |= has_small_currency_codes(sample, i);
    return of_an_api && large * 2 > sample->rows;
}
