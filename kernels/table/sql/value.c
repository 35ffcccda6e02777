#include "table/sql/value.h"

#include <math.h>

static struct wf_sql_value number_cell(struct wf_column_survey *column, const struct wf_row *row) {
    struct wf_decimal number;
    const bool is_plain = column->number.mark == WF_MARK_POINT &&
                          wf_number_quick(row->cells[column->number.index], &number);
    if (!is_plain && wf_read_number(&column->number, row, &number) != WF_CELL_READ)
        return (struct wf_sql_value){.type = SQLITE_NULL};
    if (!column->has_fractions) {
        number = number.scale ? wf_decimal_reduce(number) : number;
        if (!number.scale && number.units == (int64_t)number.units)
            return (struct wf_sql_value){SQLITE_INTEGER, .integer = (int64_t)number.units};
    }
    return (struct wf_sql_value){SQLITE_FLOAT, .real = wf_decimal_double(number)};
}

static struct wf_sql_value date_cell(struct wf_column_survey *column, const struct wf_row *row,
                                     char buffer[WF_DATE_TEXT]) {
    const struct wf_str text = row->cells[column->date.index];
    struct wf_date date;
    if (wf_date_quick(text, &date.days) &&
        (!column->has_times || (text.len > 10 && text.ptr[10] == ' ')))
        return (struct wf_sql_value){SQLITE_TEXT,
                                     .text = {text.ptr, column->has_times ? text.len : 10}};
    if (wf_read_date(&column->date, row, &date) != WF_CELL_READ)
        return (struct wf_sql_value){.type = SQLITE_NULL};
    /* As written, in no zone. */
    date.rest[date.rest[0] == '.' ? 1 + strspn(date.rest + 1, "0123456789") : 0] = '\0';
    return (struct wf_sql_value){
        SQLITE_TEXT, .text = wf_str_of(wf_date_text(&date, column->has_times, buffer).ptr)};
}

struct wf_sql_value wf_sql_cell(struct wf_column_survey *column, const struct wf_row *row,
                                char buffer[WF_DATE_TEXT]) {
    const struct wf_str text = row->cells[column->number.index];
    if (!text.len || column->type == WF_COLUMN_EMPTY)
        return (struct wf_sql_value){.type = SQLITE_NULL};
    if (column->type == WF_COLUMN_TEXT)
        return (struct wf_sql_value){SQLITE_TEXT, .text = text};
    return column->type == WF_COLUMN_DATE ? date_cell(column, row, buffer)
                                          : number_cell(column, row);
}

struct wf_sql_value wf_sql_product(struct wf_sql_value a, struct wf_sql_value b) {
    struct wf_sql_value product = {.type = SQLITE_INTEGER};
    if (a.type == SQLITE_NULL || b.type == SQLITE_NULL)
        return (struct wf_sql_value){.type = SQLITE_NULL};
    if (a.type == SQLITE_INTEGER && b.type == SQLITE_INTEGER &&
        !__builtin_mul_overflow(a.integer, b.integer, &product.integer))
        return product;
    return (struct wf_sql_value){SQLITE_FLOAT, .real = wf_sql_double(a) * wf_sql_double(b)};
}

void wf_sql_plain_numbers(const struct wf_column_survey *column, const struct wf_picks *picks,
                          struct wf_plain_number *out) {
    static _Thread_local wf_run_reader *read_run;
    read_run = read_run ? read_run : wf_best_run_reader();
    const size_t count = picks->count, index = column->number.index;
    struct wf_str cells[WF_BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        cells[i] = picks->rows[picks->at[i]].cells[index];
    if (count)
        read_run(cells, 1, count, out);
    /* Where decimals take a comma, 1.234 is a thousand and more. */
    for (size_t i = 0; column->number.mark != WF_MARK_POINT && i < count; i++)
        out[i].scale = out[i].scale ? WF_NOT_PLAIN : 0;
}

void wf_sql_doubles(struct wf_column_survey *column, const struct wf_picks *picks, double *out) {
    struct wf_plain_number plain[WF_BATCH_ROWS];
    wf_sql_plain_numbers(column, picks, plain);
    for (size_t i = 0; i < picks->count; i++) {
        if (plain[i].scale != WF_NOT_PLAIN) {
            out[i] = plain[i].units / (double)wf_powers_of_ten[plain[i].scale];
        } else {
            const struct wf_sql_value value = number_cell(column, &picks->rows[picks->at[i]]);
            out[i] = value.type == SQLITE_NULL ? NAN : wf_sql_double(value);
        }
    }
}

const char *wf_sql_type(const struct wf_column_survey *column) {
    if (column->type == WF_COLUMN_NUMBER)
        return column->has_fractions ? "REAL" : "INTEGER";
    return column->type == WF_COLUMN_EMPTY ? "" : "TEXT";
}

bool wf_sql_reads_alike(const struct wf_column_survey *a, const struct wf_column_survey *b) {
    if (a->type != b->type)
        return false;
    if (a->type == WF_COLUMN_NUMBER)
        return a->has_fractions == b->has_fractions && a->number.mark == b->number.mark;
    return a->type != WF_COLUMN_DATE ||
           (a->has_times == b->has_times && a->date.rules.order == b->date.rules.order);
}

void wf_sql_put_name(struct wf_buf *sql, const char *before, const char *name) {
    wf_buf_printf(sql, "%s\"", before);
    for (; *name; name++)
        wf_buf_add(sql, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
    wf_buf_putc(sql, '"');
}
