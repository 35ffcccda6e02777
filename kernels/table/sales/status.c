/* Statuses that are under way, such as `pending`, or of no known meaning, such as the code 9; and
 * the doubtful kinds of a ledger's rows. Any of them may stand for what is no sale, so the ways of
 * leaving them out are offered, and none is taken unasked. */
#include "table/sales/columns.h"

#include "table/cell/spelling.h"
#include "table/read/roles.h"

#include <strings.h>

enum { FEW_VALUES = 3, MOST_VALUES = 12 };

static bool is_under_way(const struct wf_value *value) {
    return wf_role_score(wf_text(value), WF_ROLE_UNDER_WAY) > 0;
}

static bool is_settled(const struct wf_value *value) {
    return wf_role_score(wf_text(value), WF_ROLE_SETTLED) > 0 && !is_under_way(value);
}

/* By its name, or because most rows say "paid" or the like in it; fewer do if some say "pending".
 */
static bool is_status(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                      size_t column) {
    const struct wf_column_survey *survey = &sample->survey.columns[column];
    const struct wf_value *values = wf_sample_values(sample, column);
    const int named = wf_role_score(wf_sample_name(sample, column), WF_ROLE_STATUS);
    if (named < 0 || survey->type == WF_COLUMN_DATE || survey->has_fractions ||
        wf_is_factor(columns, column) || column == columns->order ||
        column == columns->direction.column)
        return false;
    size_t settled = 0, under_way = 0;
    for (size_t i = 0; i < wf_count(values); i++) {
        if (is_settled(values->items[i]))
            settled += wf_sample_count(sample, column, values->items[i]->string);
        else if (is_under_way(values->items[i]))
            under_way += wf_sample_count(sample, column, values->items[i]->string);
    }
    return named > 0 || (settled + under_way) * (settled && under_way ? 5 : 2) > sample->rows;
}

/* Where no value is known to be a sale, the commonest is set apart as `usual`. Among many values,
 * only those under way are in doubt. */
static struct wf_list_builder unknown_values(const struct wf_sample *sample, size_t column,
                                             const struct wf_value **usual) {
    const struct wf_value *values = wf_sample_values(sample, column);
    struct wf_list_builder unknown = {.arena = sample->arena};
    bool has_sales = false;
    size_t most = 0;
    for (size_t i = 0; i < wf_count(values); i++) {
        const struct wf_value *value = values->items[i];
        if (!wf_cell_hash(value->string) || wf_role_score(wf_text(value), WF_ROLE_CANCELLED) > 0)
            continue;
        if (is_settled(value) || (wf_count(values) > MOST_VALUES && !is_under_way(value))) {
            has_sales = true;
            continue;
        }
        wf_list_add(&unknown, value);
        const size_t rows = wf_sample_count(sample, column, value->string);
        if (rows > most && !is_under_way(value)) {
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

static bool add_once(struct wf_list_builder *list, const struct wf_value *text) {
    for (size_t i = 0; i < list->count; i++)
        if (strcasecmp(wf_text(list->items[i]), wf_text(text)) == 0)
            return false;
    wf_list_add(list, text);
    return true;
}

/* All the values but `except`, which may be NULL. */
static void offer(struct wf_list_builder *offers, const struct wf_list_builder *values,
                  const struct wf_value *except) {
    struct wf_buf text = {0};
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i] != except)
            wf_buf_printf(&text, "%s%s", text.length ? "," : "", wf_text(values->items[i]));
    if (text.length)
        add_once(offers, wf_string(offers->arena, wf_buf_finish(&text, offers->arena)));
}

/* Each value alone, every choice among a few, those under way, and all but the usual one. */
static void offer_choices(struct wf_list_builder *offers, const struct wf_list_builder *values,
                          const struct wf_value *usual) {
    struct wf_list_builder under_way = {.arena = offers->arena};
    add_once(offers, wf_string(offers->arena, "none"));
    for (size_t i = 0; i < values->count; i++) {
        add_once(offers, values->items[i]);
        if (is_under_way(values->items[i]))
            wf_list_add(&under_way, values->items[i]);
    }
    for (size_t i = values->count; values->count <= FEW_VALUES && i--;)
        offer(offers, values, values->items[i]);
    offer(offers, &under_way, NULL);
    offer(offers, values, usual);
}

static bool is_listed(const char *list, const char *text) {
    const size_t length = strlen(text);
    for (const char *at = strcasestr(list, text); at; at = strcasestr(at + 1, text))
        if ((at == list || at[-1] == ',' || (at > list + 1 && at[-1] == ' ' && at[-2] == ',')) &&
            (!at[length] || at[length] == ','))
            return true;
    return false;
}

/* A word means the same in every column. A code belongs to the first that has it. */
static void mark_listed(const struct wf_sample *sample, size_t column, const char *list,
                        struct wf_list_builder *codes, struct wf_sales_columns *columns) {
    struct wf_marker marker = {.column = column, .texts.arena = sample->arena};
    const struct wf_value *values = wf_sample_values(sample, column);
    for (size_t i = 0; i < wf_count(values); i++) {
        const struct wf_value *value = values->items[i];
        if (wf_cell_hash(value->string) && is_listed(list, wf_text(value)) &&
            (!wf_is_digit(*wf_text(value)) || add_once(codes, value)))
            wf_list_add(&marker.texts, value);
    }
    if (marker.texts.count)
        WF_APPEND(sample->arena, columns->no_sale, columns->no_sale_count, marker);
}

void wf_find_status(const struct wf_sample *sample, const struct wf_value *args,
                    struct wf_sales_columns *columns) {
    struct wf_list_builder codes = {.arena = sample->arena}, unusual = codes;
    const char *given = wf_get_text(args, "not_sales");
    for (size_t i = 0; i < sample->width; i++) {
        const bool of_status = is_status(sample, columns, i);
        if (!of_status && !wf_holds_kinds(sample, columns, i))
            continue;
        if (given) {
            mark_listed(sample, i, given, &codes, columns);
            continue;
        }
        /* Where even cancelled sales count, so does any status. */
        if (of_status && wf_text_equal(wf_get_text(args, "cancelled"), "keep"))
            continue;
        const struct wf_value *usual = NULL;
        const struct wf_list_builder unknown =
            of_status ? unknown_values(sample, i, &usual)
                      : wf_doubtful_kinds(sample, columns, i, !wf_get_text(args, "outgoing"));
        if (!unknown.count)
            continue;
        wf_list_add(&columns->statuses, wf_string(sample->arena, wf_sample_name(sample, i)));
        offer_choices(&columns->no_sales, &unknown, usual);
        for (size_t j = 0; j < unknown.count; j++)
            if (unknown.items[j] != usual)
                add_once(&unusual, unknown.items[j]);
    }
    offer(&columns->no_sales, &unusual, NULL);
}
