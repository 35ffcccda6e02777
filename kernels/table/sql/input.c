#include "table/sql/input.h"

#include "table/read/folder.h"
#include "table/read/reader.h"
#include "table/read/roles.h"

enum { NUMBERS_FOR_A_CODE = 50 }; /* with more, an odd cell is a slip of the finger */

bool wf_sql_input_open(struct wf_arena *arena, const struct wf_value *args,
                       struct wf_sql_input *input, struct wf_error *err) {
    input->table = wf_table_open_any(&(struct wf_kernel_call){.arena = arena, .args = args}, err);
    if (!input->table)
        return false;
    input->is_read = WF_NEW_ARRAY(arena, bool, input->table->width + 1);
    input->given = WF_NEW_ARRAY(arena, enum wf_column_type, input->table->width + 1);
    const struct wf_value *types = wf_get(args, "types");
    for (size_t i = 0, column; wf_is(types, WF_OBJECT) && i < types->count; i++) {
        const int type = wf_name_index(wf_text(types->members[i].value), wf_column_type_names,
                                       WF_COUNT(wf_column_type_names));
        if (!wf_table_find(input->table, types->members[i].key.ptr, &column, err)) {
            wf_error_prefix(err, "`types`: ");
            return false;
        }
        input->given[column] = type < 0 ? WF_COLUMN_EMPTY : (enum wf_column_type)type;
    }
    return true;
}

static bool is_named_as_measure(const char *name) {
    return wf_role_score(name, WF_ROLE_AMOUNT) > 0 || wf_role_score(name, WF_ROLE_QUANTITY) > 0 ||
           wf_role_score(name, WF_ROLE_PRICE) > 0;
}

/* Whether reading the cells as numbers could make two different codes one. Nothing in the cells
 * tells the versions 1.1 and 1.10 from such prices, so there the name decides. */
static bool holds_codes(const struct wf_column_survey *column) {
    const char *const name = column->number.name;
    const bool has_uneven_zeros =
        column->has_fractions && column->ends_in_zeros && column->scales & (column->scales - 1);
    if (wf_role_score(name, WF_ROLE_IDENTIFIER) > 0 || wf_role_score(name, WF_ROLE_VERSION) > 0)
        return has_uneven_zeros || column->odd_numbers || column->lettered_codes;
    if (is_named_as_measure(name) || (column->has_fractions && !column->has_codes))
        return false;
    const int64_t codes =
        column->odd_numbers + (column->lettered_codes > 1 ? column->lettered_codes : 0);
    return codes * NUMBERS_FOR_A_CODE >= column->numbers;
}

static bool run_survey(struct wf_sql_input *input, struct wf_survey *survey, struct wf_error *err) {
    struct wf_table *table = input->table;
    size_t *read = WF_NEW_ARRAY(table->arena, size_t, table->width + 1);
    size_t *dates = WF_NEW_ARRAY(table->arena, size_t, table->width + 1);
    survey->only.items = read;
    survey->dates.items = dates;
    for (size_t i = 0; i < table->width; i++) {
        if (input->is_read[i])
            read[survey->only.count++] = i;
        if (input->given[i] == WF_COLUMN_DATE)
            dates[survey->dates.count++] = i;
    }
    if (!wf_survey_run(table, survey, err))
        return false;
    input->read = survey->only;
    input->columns = survey->columns;
    input->rows = survey->rows;
    for (size_t i = 0; i < input->read.count; i++) {
        struct wf_column_survey *column = &input->columns[read[i]];
        if (input->given[read[i]]) {
            column->type = input->given[read[i]];
        } else if (column->type == WF_COLUMN_NUMBER && holds_codes(column)) {
            column->type = WF_COLUMN_TEXT;
            if (!survey->sample)
                wf_table_note(table,
                              "column '%s' holds codes that numbers would not keep apart, so it "
                              "is text; `types` changes that",
                              column->number.name);
        }
    }
    return true;
}

bool wf_sql_input_guess(struct wf_sql_input *input, struct wf_error *err) {
    if (!run_survey(input, &(struct wf_survey){.sample = true}, err))
        return false;
    for (size_t i = 0; i < input->read.count; i++) {
        struct wf_column_survey *column = &input->columns[input->read.items[i]];
        struct wf_error doubt;
        if (column->type == WF_COLUMN_NUMBER)
            wf_number_column_settle(&column->number, input->table, WF_MARK_NONE, &doubt);
        else if (column->type == WF_COLUMN_DATE)
            wf_date_column_settle(&column->date, &doubt);
    }
    return true;
}

bool wf_sql_input_survey(struct wf_sql_input *input, const struct wf_scan *along,
                         struct wf_error *err) {
    struct wf_table *table = input->table;
    if (!run_survey(input, &(struct wf_survey){.along = along}, err) ||
        !wf_table_mostly_read(table, input->rows, err))
        return false;
    for (size_t i = 0; i < input->read.count; i++) {
        struct wf_column_survey *column = &input->columns[input->read.items[i]];
        const int64_t strays = wf_survey_invalid(column, input->rows);
        if (!wf_settle_column(table, column, err))
            return false;
        if (strays)
            wf_table_note(table,
                          "column '%s' has %s that %s no %s and %s null; `types` can make it text",
                          column->number.name, wf_counted(table->arena, strays, "value"),
                          strays == 1 ? "is" : "are", wf_column_type_names[column->type],
                          strays == 1 ? "counts as" : "count as");
    }
    return true;
}

struct wf_column_survey *wf_sql_input_readers(const struct wf_sql_input *input,
                                              struct wf_arena *arena) {
    const size_t width = input->table->width;
    return memcpy(WF_NEW_ARRAY(arena, struct wf_column_survey, width + 1), input->columns,
                  width * sizeof *input->columns);
}

void wf_sql_put_columns(struct wf_buf *sql, const struct wf_sql_input *input) {
    for (size_t i = 0; i < input->table->width; i++) {
        wf_sql_put_name(sql, i ? ", " : " (", input->table->names[i]);
        wf_buf_printf(sql, " %s", input->columns ? wf_sql_type(&input->columns[i]) : "");
    }
    wf_buf_puts(sql, input->table->width ? "" : " (column_1");
}
