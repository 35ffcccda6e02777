/* What an amount is counted in, where its name does not say: a price may be that of the whole line,
 * and a whole number may be cents. */
#include "table/sales/columns.h"

#include "base/map.h"

static struct wf_str price_key(struct wf_arena *arena, uint64_t item, double money) {
    const uint64_t key[] = {item, (uint64_t)fmin(round(money * 100), 0x1p63)};
    return (struct wf_str){memcpy(WF_NEW_ARRAY(arena, uint64_t, 2), key, sizeof key), sizeof key};
}

static uint64_t item_in(const struct wf_sample *sample, size_t row) {
    return sample->item == WF_NO_COLUMN ? 0 : wf_sample_cell(sample, row, sample->item)->hash;
}

bool wf_prices_whole_lines(const struct wf_sample *sample, size_t price, size_t quantity) {
    struct wf_arena arena = {0};
    struct wf_map of_one = {.arena = &arena};
    for (size_t row = 0; row < sample->rows; row++) {
        const double money = wf_sample_number(sample, row, price);
        if (wf_sample_number(sample, row, quantity) == 1 && money > 0)
            wf_map_entry(&of_one, price_key(&arena, item_in(sample, row), money));
    }
    size_t several = 0, as_written = 0, divided = 0, uneven = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        const double count = wf_sample_number(sample, row, quantity),
                     money = wf_sample_number(sample, row, price);
        if (!(count > 1 && money > 0))
            continue;
        const uint64_t item = item_in(sample, row);
        several++;
        as_written += wf_map_find(&of_one, price_key(&arena, item, money)) != NULL;
        divided += wf_map_find(&of_one, price_key(&arena, item, money / count)) != NULL;
        uneven += count == floor(count) && fmod(round(money * 100), count) != 0;
    }
    wf_arena_release(&arena);
    /* Among many prices, either is met by chance; but then many do not divide into whole cents. */
    const bool is_common =
        divided * 2 > several ||
        (divided > 2 + (size_t)sqrt((double)several) / 4 && uneven * 20 < several);
    return divided > 2 * as_written && is_common;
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
