/* What an amount is counted in, where its name does not say: a price may be that of the whole line,
 * and a whole number may be cents. */
#include "table/sales/columns.h"

#include "base/map.h"
#include "table/read/roles.h"

/* The column that names what was sold; WF_NO_COLUMN without one. */
static size_t find_item(const struct wf_sample *sample) {
    for (size_t i = 0; i < sample->width; i++)
        if (sample->survey.columns[i].type == WF_COLUMN_TEXT &&
            wf_role_score(wf_sample_name(sample, i), WF_ROLE_ITEM) > 0)
            return i;
    return WF_NO_COLUMN;
}

static struct wf_str price_key(struct wf_arena *arena, uint64_t item, double money) {
    const uint64_t key[] = {item, (uint64_t)fmin(round(money * 100), 0x1p63)};
    return (struct wf_str){memcpy(WF_NEW_ARRAY(arena, uint64_t, 2), key, sizeof key), sizeof key};
}

bool wf_prices_whole_lines(const struct wf_sample *sample, size_t price, size_t quantity) {
    const size_t item = find_item(sample);
    struct wf_arena arena = {0};
    struct wf_map of_one = {.arena = &arena};
    size_t several = 0, as_written = 0, divided = 0, by_chance = 0;
    for (size_t i = 0; i < 2 * sample->rows; i++) { /* the prices of one, then the others */
        const size_t row = i % sample->rows;
        const uint64_t sold = item == WF_NO_COLUMN ? 0 : wf_sample_cell(sample, row, item)->hash;
        const double count = wf_sample_number(sample, row, quantity),
                     money = wf_sample_number(sample, row, price);
        if (i == row && count == 1 && money > 0)
            wf_map_entry(&of_one, price_key(&arena, sold, money));
        if (i == row || !(count > 1 && money > 0))
            continue;
        several++;
        as_written += wf_map_find(&of_one, price_key(&arena, sold, money)) != NULL;
        divided += wf_map_find(&of_one, price_key(&arena, sold, money / count)) != NULL;
        /* Among many prices, a wrong quantity finds one too. */
        by_chance += wf_map_find(&of_one, price_key(&arena, sold, money / (count + 1))) != NULL;
    }
    wf_arena_release(&arena);
    if (divided <= 2 * as_written)
        return false;
    return divided == several ||
           (double)divided > 2 * (double)by_chance + 2 + sqrt((double)several) / 4;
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
