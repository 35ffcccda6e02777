#include "report/report.h"

#include "base/json.h"
#include "base/map.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

enum { MAX_ROWS = 100000, MAX_COLUMNS = 200, WRAP_BYTES = 28, WRAP_WORD_BYTES = 48 };

struct column {
    const char *field, *label;
    struct wf_number_style style;
    bool numeric, code, wraps;
    double bar_size; /* the value of a full bar; 0 for no bars */
};

/* Numbers that name things take no thousands separators: "order_id", "InvoiceNo", "year". */
static bool names_things(const char *field) {
    static const char *const words[] = {"id",   "no",  "number", "code", "year",
                                        "line", "zip", "port",   "pid",  "sku"};
    const size_t length = strlen(field);
    for (size_t i = 0; i < WF_COUNT(words); i++) {
        const size_t size = strlen(words[i]);
        const unsigned char *tail =
            (const unsigned char *)field + (length > size ? length - size : 0);
        if (strcasecmp((const char *)tail, words[i]) == 0 &&
            (length == size || !isalpha(tail[-1]) || (islower(tail[-1]) && isupper(*tail))))
            return true;
    }
    return wf_ends_with(field, "号") || wf_ends_with(field, "年") || wf_ends_with(field, "年份");
}

/* A long name, such as an exception's, reads badly when it is broken. */
static bool needs_wrapping(const struct wf_value *cell) {
    const char *text = wf_text(cell);
    return text ? cell->string.len > (strchr(text, ' ') ? WRAP_BYTES : WRAP_WORD_BYTES)
                : wf_count(cell) > 0;
}

static struct column column_of(const struct wf_value *spec, const struct wf_value *rows,
                               size_t shown) {
    struct column column = {.field =
                                wf_is(spec, WF_STRING) ? wf_text(spec) : wf_get_text(spec, "field"),
                            .label = wf_get_text(spec, "label"),
                            .code = wf_get_bool(spec, "code", false)};
    column.label = column.label ? column.label : column.field;
    int decimals = 0;
    double largest = 0;
    size_t numbers = 0, others = 0;
    for (size_t i = 0; i < shown; i++) {
        const struct wf_value *cell = wf_get(wf_at(rows, i), column.field);
        if (wf_is_number(cell)) {
            const int needed = wf_number_decimals(wf_number(cell, 0));
            decimals = needed > decimals ? needed : decimals;
            largest = fmax(largest, fabs(wf_number(cell, 0)));
            numbers++;
        } else if (!wf_is_nothing(cell)) {
            column.wraps |= needs_wrapping(cell);
            others++;
        }
    }
    column.numeric = numbers > others;
    column.style = wf_report_number_style(spec, largest >= 1 && decimals > 2 ? 2 : decimals);
    column.style.plain = wf_get_bool(spec, "plain", names_things(column.field));
    column.bar_size = wf_get_bool(spec, "bar", false) ? largest : 0;
    return column;
}

/* The fields of all rows, in order of first appearance. */
static const struct wf_value *all_fields(struct wf_arena *arena, const struct wf_value *rows,
                                         size_t shown) {
    struct wf_map seen = {.arena = arena};
    struct wf_list_builder fields = {.arena = arena};
    for (size_t i = 0; i < shown; i++) {
        const struct wf_value *row = wf_at(rows, i);
        for (size_t j = 0; wf_is(row, WF_OBJECT) && j < row->count; j++)
            if (!wf_map_entry(&seen, row->members[j].key)->number++)
                wf_list_add(&fields, wf_string_n(arena, row->members[j].key));
    }
    return wf_list_done(&fields);
}

static void write_value(struct wf_report *report, const struct column *column,
                        const struct wf_value *cell) {
    if (wf_is_nothing(cell)) {
        wf_report_markup(report, "<span class=\"none\">–</span>", "–");
    } else if (wf_is_number(cell)) {
        wf_report_text(report, wf_str_of(wf_number_text(report->arena, cell, column->style)));
    } else if (cell->type == WF_LIST) {
        for (size_t i = 0; i < cell->count; i++) {
            wf_report_text(report, wf_str_of(i ? ", " : ""));
            wf_report_text(report, wf_value_text(report->arena, cell->items[i]));
        }
    } else {
        wf_report_text(report, wf_value_text(report->arena, cell));
    }
}

static void write_cell(struct wf_report *report, const struct column *column,
                       const struct wf_value *cell) {
    const double number = wf_number(cell, 0);
    const char *classes = wf_format(report->arena, "%s%s%s%s", column->numeric ? " number" : "",
                                    column->wraps ? " wraps" : "", column->code ? " code" : "",
                                    !column->style.plus || number == 0 ? ""
                                    : number > 0                       ? " up"
                                                                       : " down");
    wf_report_markup(report,
                     *classes ? wf_format(report->arena, "<td class=\"%s\">", classes + 1) : "<td>",
                     " ");
    write_value(report, column, cell);
    wf_report_markup(report, "</td>", " |");
    if (column->bar_size > 0)
        wf_buf_printf(&report->html, "<td class=\"bar\"><i style=\"width:%.1f%%\"></i></td>",
                      100 * (fabs(number) / column->bar_size));
}

static void write_header(struct wf_report *report, const struct column *columns, size_t count) {
    wf_report_markup(report, "<div class=\"table\"><table>\n<thead><tr>", "|");
    for (size_t i = 0; i < count; i++) {
        wf_report_markup(report, columns[i].numeric ? "<th class=\"number\">" : "<th>", " ");
        wf_report_text(report, wf_str_of(columns[i].label));
        wf_report_markup(report, columns[i].bar_size > 0 ? "</th><th class=\"bar\"></th>" : "</th>",
                         " |");
    }
    wf_report_markup(report, "</tr></thead>\n<tbody>\n", "\n|");
    for (size_t i = 0; i < count; i++)
        wf_buf_puts(&report->markdown, columns[i].numeric ? " ---: |" : " --- |");
    wf_buf_putc(&report->markdown, '\n');
}

static bool write_rows(struct wf_report *report, const struct wf_value *table, size_t shown,
                       struct wf_error *err) {
    if (shown > MAX_ROWS) {
        wf_error_set(err, WF_ERR_INPUT, "it has %zu rows, and the limit is %d", shown, MAX_ROWS);
        wf_error_hint(err, "sum the rows up first, or set `max_rows` to show only the first");
        return false;
    }
    const struct wf_value *rows = wf_get(table, "rows"), *specs = wf_get(table, "columns");
    if (!wf_count(specs))
        specs = all_fields(report->arena, rows, shown);
    if (specs->count == 0 || specs->count > MAX_COLUMNS) {
        wf_error_set(err, WF_ERR_INPUT, "it has %zu columns, and must have 1 to %d", specs->count,
                     MAX_COLUMNS);
        wf_error_hint(err, "give `rows` as objects, and name the fields to show in `columns`");
        return false;
    }
    struct column *columns = WF_NEW_ARRAY(report->arena, struct column, specs->count);
    for (size_t i = 0; i < specs->count; i++) {
        columns[i] = column_of(specs->items[i], rows, shown);
        if (!wf_rows_have_field(rows, columns[i].field, err))
            return false;
    }
    write_header(report, columns, specs->count);
    for (size_t row = 0; row < shown; row++) {
        wf_report_markup(report, "<tr>", "|");
        for (size_t i = 0; i < specs->count; i++)
            write_cell(report, &columns[i], wf_get(wf_at(rows, row), columns[i].field));
        wf_report_markup(report, "</tr>\n", "\n");
    }
    wf_report_markup(report, "</tbody></table></div>\n", "\n");
    return true;
}

bool wf_report_table(struct wf_report *report, const struct wf_value *table, struct wf_error *err) {
    if (wf_is_nothing(table))
        return true;
    const char *title = wf_get_text(table, "title"), *empty = wf_get_text(table, "empty");
    const size_t count = wf_count(wf_get(table, "rows"));
    const size_t most = (size_t)wf_get_int(table, "max_rows", INT64_MAX);
    const size_t shown = count < most ? count : most;
    if (!count && empty && !*empty)
        return true;
    report->table_count++;
    wf_report_heading(report, report->level, title);
    if (!count) {
        wf_report_note(report, "empty", empty ? empty : "No rows.");
        return true;
    }
    if (!write_rows(report, table, shown, err)) {
        wf_error_prefix(err, "table %s: ",
                        title ? wf_format(report->arena, "'%s'", title)
                              : wf_format(report->arena, "%zu", report->table_count));
        return false;
    }
    if (shown < count)
        wf_report_note(report, "note",
                       wf_format(report->arena, "The first %zu of %zu rows.", shown, count));
    wf_report_note(report, "note", wf_get_text(table, "note"));
    return true;
}
