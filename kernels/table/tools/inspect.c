/* data.inspect: what a table holds, and a guess at the columns of a sales export. */
#include "table/tools/tools.h"

#include "table/read/reader.h"
#include "table/read/roles.h"
#include "table/read/survey.h"

enum { SAMPLES = 3, SAMPLE_BYTES = 60, SUMMARY_BYTES = 700, MAX_FACTORS = 4, MOST_VALUES = 30 };

struct sampler {
    struct wf_arena *arena;
    size_t width;
    struct samples {
        const struct wf_value *items[SAMPLES];
        size_t count;
    } * columns;
};

static bool take_samples(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    const struct sampler *sampler = context;
    for (size_t i = 0; i < sampler->width; i++) {
        struct samples *samples = &sampler->columns[i];
        if (samples->count == SAMPLES || !row->cells[i].len)
            continue;
        char shown[SAMPLE_BYTES + sizeof "…"];
        struct wf_str text = {shown, wf_utf8_cut(row->cells[i], SAMPLE_BYTES)};
        memcpy(mempcpy(shown, row->cells[i].ptr, text.len), "…", sizeof "…");
        text.len += text.len < row->cells[i].len ? strlen("…") : 0;
        size_t at = 0;
        while (at < samples->count && !wf_str_equal(samples->items[at]->string, text))
            at++;
        if (at == samples->count)
            samples->items[samples->count++] = wf_string_n(sampler->arena, text);
    }
    return true;
}

static bool is_measure(const struct wf_column_survey *column) {
    return column->type == WF_COLUMN_NUMBER &&
           wf_role_score(column->number.name, WF_ROLE_IDENTIFIER) <= 0;
}

static bool can_serve(const struct wf_column_survey *column, enum wf_role role) {
    if (role == WF_ROLE_DATE)
        return column->type == WF_COLUMN_DATE;
    if (role == WF_ROLE_ORDER)
        return column->type == WF_COLUMN_TEXT ||
               (column->type == WF_COLUMN_NUMBER && !column->has_fractions);
    return role == WF_ROLE_CATEGORY ? column->type == WF_COLUMN_TEXT : is_measure(column);
}

/* The column whose name fits best, with a score of at least `least`; or NULL. */
static const char *best_for(const struct wf_table *table, const struct wf_survey *survey,
                            enum wf_role role, int least) {
    const char *best = NULL;
    for (size_t i = 0; i < table->width; i++) {
        const struct wf_column_survey *column = &survey->columns[i];
        /* Among unknown names, money is the one with cents. */
        const int score = 2 * wf_role_score(table->names[i], role) +
                          (role == WF_ROLE_AMOUNT && column->has_fractions);
        if (score >= least && can_serve(column, role)) {
            best = table->names[i];
            least = score + 1;
        }
    }
    return best;
}

static const struct wf_value *suggest(const struct wf_table *table,
                                      const struct wf_survey *survey) {
    enum { NAMED = 2, ANY = -2 };
    struct wf_arena *arena = table->arena;
    const char *quantity = best_for(table, survey, WF_ROLE_QUANTITY, NAMED);
    const char *price = best_for(table, survey, WF_ROLE_PRICE, NAMED);
    const char *amount = best_for(table, survey, WF_ROLE_AMOUNT, NAMED);
    if (!amount && price)
        amount =
            quantity && quantity != price ? wf_format(arena, "%s * %s", quantity, price) : price;
    amount = amount ? amount : best_for(table, survey, WF_ROLE_AMOUNT, ANY);
    const char *const pairs[][2] = {{"date", best_for(table, survey, WF_ROLE_DATE, ANY)},
                                    {"amount", amount},
                                    {"quantity", quantity},
                                    {"price", price},
                                    {"order", best_for(table, survey, WF_ROLE_ORDER, NAMED)},
                                    {"category", best_for(table, survey, WF_ROLE_CATEGORY, NAMED)}};
    struct wf_object_builder suggested = {.arena = arena};
    for (size_t i = 0; i < WF_COUNT(pairs); i++)
        wf_object_put(&suggested, pairs[i][0], wf_or_null(wf_string(arena, pairs[i][1])));
    return wf_object_done(&suggested);
}

/* The measures, and products of two. A quantity, and a price that has one, count only as factors.
 */
static const struct wf_value *list_amounts(const struct wf_table *table,
                                           const struct wf_survey *survey,
                                           const struct wf_value *suggested) {
    struct wf_arena *arena = table->arena;
    struct wf_list_builder amounts = {.arena = arena};
    const char *quantity = wf_get_text(suggested, "quantity"),
               *price = wf_get_text(suggested, "price");
    const char *guess = wf_get_text(suggested, "amount"), *factors[MAX_FACTORS];
    const bool has_factors = quantity && price && strcmp(quantity, price) != 0;
    size_t count = 0;
    wf_list_add(&amounts, wf_string(arena, guess));
    for (size_t i = 0; i < table->width; i++) {
        const char *name = table->names[i];
        if (!is_measure(&survey->columns[i]))
            continue;
        if (count < MAX_FACTORS)
            factors[count++] = name;
        if (!wf_text_equal(name, guess) && !wf_text_equal(name, quantity) &&
            !(has_factors && wf_text_equal(name, price)))
            wf_list_add(&amounts, wf_string(arena, name));
    }
    if (has_factors) {
        factors[0] = quantity;
        factors[1] = price;
        count = 2;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++) {
            const char *product = wf_format(arena, "%s * %s", factors[i], factors[j]);
            if (!wf_text_equal(product, guess))
                wf_list_add(&amounts, wf_string(arena, product));
        }
    }
    return wf_list_done(&amounts);
}

static bool is_named_otherwise(const char *name) {
    static const enum wf_role roles[] = {WF_ROLE_AMOUNT, WF_ROLE_QUANTITY, WF_ROLE_PRICE,
                                         WF_ROLE_CATEGORY};
    for (size_t i = 0; i < WF_COUNT(roles); i++)
        if (wf_role_score(name, roles[i]) > 0)
            return true;
    return false;
}

/* The columns named like an order's number; with none of those, all that could hold one. */
static const struct wf_value *list_orders(const struct wf_table *table,
                                          const struct wf_survey *survey,
                                          const struct wf_value *suggested) {
    struct wf_list_builder orders = {.arena = table->arena};
    const int least = wf_get_text(suggested, "order") ? 1 : 0;
    for (size_t i = 0; i < table->width; i++)
        if (can_serve(&survey->columns[i], WF_ROLE_ORDER) &&
            wf_role_score(table->names[i], WF_ROLE_ORDER) >= least &&
            (least || !is_named_otherwise(table->names[i])))
            wf_list_add(&orders, wf_string(table->arena, table->names[i]));
    return wf_list_done(&orders);
}

static const struct wf_value *order_of(struct wf_arena *arena,
                                       const struct wf_column_survey *column) {
    const struct wf_date_column *date = &column->date;
    const bool matters = date->clues[date->rules.order].line || date->clues[WF_ORDER_EITHER].line;
    return column->type == WF_COLUMN_DATE && matters
               ? wf_string(arena, wf_date_order_names[date->rules.order])
               : wf_null();
}

static void describe_columns(struct wf_table *table, const struct wf_survey *survey,
                             const struct sampler *sampler, struct wf_object_builder *output) {
    struct wf_arena *arena = table->arena;
    struct wf_list_builder columns = {.arena = arena}, by_type[WF_COLUMN_DATE + 1],
                           doubtful[WF_COLUMN_DATE + 1];
    for (size_t type = 0; type < WF_COUNT(by_type); type++)
        by_type[type] = doubtful[type] = columns;
    for (size_t i = 0; i < table->width; i++) {
        struct wf_column_survey *column = &survey->columns[i];
        const struct wf_value *name = wf_string(arena, table->names[i]);
        struct wf_error doubt;
        const bool settled = wf_settle_column(table, column, &doubt);
        wf_list_add(&by_type[column->type], name);
        if (!settled) {
            wf_list_add(&doubtful[column->type], name);
            wf_table_note(table, "%s; %s", doubt.message, doubt.hint);
        }
        wf_list_add(
            &columns,
            WF_OBJECT_OF(
                arena, {"name", name},
                {"type", wf_string(arena, wf_column_type_names[column->type])},
                {"missing", wf_int(arena, wf_survey_missing(column))},
                {"invalid", wf_int(arena, wf_survey_invalid(column, survey->rows))},
                {"samples", wf_list(arena, sampler->columns[i].items, sampler->columns[i].count)},
                {"values", wf_or_null(column->values)},
                {"date_order", settled ? order_of(arena, column) : wf_null()},
                {"currency",
                 wf_or_null(column->type == WF_COLUMN_NUMBER && !column->number.currencies[1]
                                ? wf_string(arena, column->number.currencies[0])
                                : NULL)}));
    }
    wf_object_put(output, "columns", wf_list_done(&columns));
    wf_object_put(output, "date_columns", wf_list_done(&by_type[WF_COLUMN_DATE]));
    wf_object_put(output, "number_columns", wf_list_done(&by_type[WF_COLUMN_NUMBER]));
    wf_object_put(output, "text_columns", wf_list_done(&by_type[WF_COLUMN_TEXT]));
    wf_object_put(output, "ambiguous_dates", wf_list_done(&doubtful[WF_COLUMN_DATE]));
    wf_object_put(output, "ambiguous_numbers", wf_list_done(&doubtful[WF_COLUMN_NUMBER]));
}

static const struct wf_value *summarize(const struct wf_table *table,
                                        const struct wf_survey *survey) {
    struct wf_arena *arena = table->arena;
    struct wf_buf listed = {0};
    for (size_t i = 0; i < table->width; i++)
        wf_buf_printf(&listed, "%s %s (%s)", i ? "," : ":", table->names[i],
                      wf_column_type_names[survey->columns[i].type]);
    return wf_stringf(arena, "%s and %s%s.%s", wf_counted(arena, survey->rows, "row"),
                      wf_counted(arena, (int64_t)table->width, "column"),
                      wf_text_clip(arena, wf_buf_finish(&listed, arena), SUMMARY_BYTES),
                      wf_table_warning(table));
}

const struct wf_value *wf_data_inspect(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    struct wf_table *table = wf_table_open(call, err);
    if (!table)
        return NULL;
    struct sampler sampler = {arena, table->width,
                              WF_NEW_ARRAY(arena, struct samples, table->width + 1)};
    struct wf_survey survey = {.most_values = MOST_VALUES};
    if (!wf_table_scan(
            table, &(struct wf_scan){.visit = take_samples, .contexts = &sampler, .sample = true},
            err) ||
        !wf_survey_run(table, &survey, err))
        return NULL;
    const bool delimited = !table->spooled && table->delimiter != (char)WF_NO_DELIMITER;
    const struct wf_value *suggested = suggest(table, &survey);
    struct wf_object_builder output = {.arena = arena};
    wf_object_put(&output, "summary", summarize(table, &survey));
    wf_object_put(&output, "rows", wf_int(arena, survey.rows));
    wf_object_put(&output, "names", wf_table_names(table));
    describe_columns(table, &survey, &sampler, &output);
    wf_object_put(&output, "amounts", list_amounts(table, &survey, suggested));
    wf_object_put(&output, "orders", list_orders(table, &survey, suggested));
    wf_object_put(&output, "suggested", suggested);
    wf_object_put(&output, "format", wf_string(arena, table->format));
    wf_object_put(&output, "delimiter",
                  delimited ? wf_stringf(arena, "%c", table->delimiter) : wf_null());
    wf_object_put(&output, "sheet", wf_or_null(wf_string(arena, table->sheet)));
    wf_object_put(&output, "sheets", table->sheets ? table->sheets : wf_empty_list());
    wf_table_report(table, &output);
    return wf_object_done(&output);
}
