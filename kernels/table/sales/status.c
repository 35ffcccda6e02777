/* A status column with values of no known meaning, such as the code 9. Any of them may stand for a
 * sale that did not hold, so the ways of leaving them out are offered, and none is taken unasked.
 */
#include "table/sales/columns.h"

#include "table/read/roles.h"

enum { FEW_VALUES = 3, MOST_VALUES = 12 };

static const struct wf_value *values_of(const struct wf_sample *sample, size_t column) {
    const struct wf_column_survey *survey = &sample->survey.columns[column];
    return survey->values ? survey->values : survey->codes;
}

static bool is_settled(const struct wf_value *value) {
    return wf_role_score(wf_text(value), WF_ROLE_SETTLED) > 0;
}

static size_t rows_with(const struct wf_sample *sample, size_t column,
                        const struct wf_value *value) {
    const uint64_t hash = wf_cell_hash(value->string);
    size_t rows = 0;
    for (size_t row = 0; row < sample->rows; row++)
        rows += wf_sample_cell(sample, row, column)->hash == hash;
    return rows;
}

/* By its name, or because most rows say "paid" or the like in it. */
static bool is_status(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                      size_t column) {
    const struct wf_column_survey *survey = &sample->survey.columns[column];
    const struct wf_value *values = values_of(sample, column);
    const int named = wf_role_score(wf_sample_name(sample, column), WF_ROLE_STATUS);
    if (named < 0 || survey->type == WF_COLUMN_DATE || survey->has_fractions ||
        wf_is_factor(columns, column) || column == columns->order ||
        column == columns->direction.column || wf_count(values) > MOST_VALUES)
        return false;
    size_t settled = 0;
    for (size_t i = 0; i < wf_count(values); i++)
        if (is_settled(values->items[i]))
            settled += rows_with(sample, column, values->items[i]);
    return named > 0 || settled * 2 > sample->rows;
}

/* Where no value is known to be a sale, the commonest is set apart as `usual`. */
static struct wf_list_builder unknown_values(const struct wf_sample *sample, size_t column,
                                             const struct wf_value **usual) {
    const struct wf_value *values = values_of(sample, column);
    struct wf_list_builder unknown = {.arena = sample->arena};
    bool has_sales = false;
    size_t most = 0;
    for (size_t i = 0; i < wf_count(values); i++) {
        const struct wf_value *value = values->items[i];
        if (!wf_cell_hash(value->string) || wf_role_score(wf_text(value), WF_ROLE_CANCELLED) > 0)
            continue;
        if (is_settled(value)) {
            has_sales = true;
            continue;
        }
        wf_list_add(&unknown, value);
        const size_t rows = rows_with(sample, column, value);
        if (rows > most) {
            most = rows;
            *usual = value;
        }
    }
    if (has_sales)
        *usual = NULL;
    else if (unknown.count < 2)
        unknown.count = 0;
    return unknown;
}

/* `chosen` has a bit for each value. */
static void offer(struct wf_list_builder *offers, const struct wf_list_builder *values,
                  unsigned chosen) {
    struct wf_buf text = {0};
    for (size_t i = 0; i < values->count; i++)
        if (chosen >> i & 1)
            wf_buf_printf(&text, "%s%s", text.length ? "," : "", wf_text(values->items[i]));
    wf_list_add(offers, wf_string(offers->arena, wf_buf_finish(&text, offers->arena)));
}

/* Every choice among a few values; of more, each alone, and all but the usual one. */
static void offer_choices(struct wf_list_builder *offers, const struct wf_list_builder *values,
                          const struct wf_value *usual) {
    const unsigned all = (1U << values->count) - 1;
    unsigned unusual = all;
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i] == usual)
            unusual &= ~(1U << i);
    wf_list_add(offers, wf_string(offers->arena, "none"));
    for (unsigned chosen = 1; chosen <= all; chosen++)
        if (chosen == unusual || !(chosen & (chosen - 1)) ||
            (values->count <= FEW_VALUES && chosen != all))
            offer(offers, values, chosen);
}

static bool is_listed(const char *list, const char *text) {
    const size_t length = strlen(text);
    for (const char *at = strcasestr(list, text); at; at = strcasestr(at + 1, text))
        if ((at == list || at[-1] == ',' || (at > list + 1 && at[-1] == ' ' && at[-2] == ',')) &&
            (!at[length] || at[length] == ','))
            return true;
    return false;
}

static bool mark_listed(const struct wf_sample *sample, size_t column, const char *list,
                        struct wf_marker *marker) {
    const struct wf_value *values = values_of(sample, column);
    for (size_t i = 0; i < wf_count(values); i++) {
        if (wf_cell_hash(values->items[i]->string) && is_listed(list, wf_text(values->items[i]))) {
            marker->column = column;
            wf_list_add(&marker->texts, values->items[i]);
        }
    }
    return marker->texts.count > 0;
}

void wf_find_status(const struct wf_sample *sample, const char *given,
                    struct wf_sales_columns *columns) {
    for (size_t i = 0; i < sample->width; i++) {
        if (!is_status(sample, columns, i))
            continue;
        const struct wf_value *usual = NULL;
        const struct wf_list_builder unknown = unknown_values(sample, i, &usual);
        if (given ? mark_listed(sample, i, given, &columns->no_sale) : unknown.count > 0) {
            columns->status = i;
            if (!given)
                offer_choices(&columns->no_sales, &unknown, usual);
            return;
        }
    }
}
