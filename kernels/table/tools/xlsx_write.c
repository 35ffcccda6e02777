#include "table/tools/xlsx_write.h"

#include "base/dynlib.h"

#include <stdlib.h>
#include <xlsxwriter.h>

#define FUNCTIONS(X)                                                                               \
    X(format_set_bold)                                                                             \
    X(lxw_strerror)                                                                                \
    X(workbook_add_format)                                                                         \
    X(workbook_add_worksheet)                                                                      \
    X(workbook_close)                                                                              \
    X(workbook_new_opt)                                                                            \
    X(worksheet_freeze_panes)                                                                      \
    X(worksheet_set_column)                                                                        \
    X(worksheet_write_number)                                                                      \
    X(worksheet_write_string)
#define FIELD(name) __typeof__(name) *(name);
#define SYMBOL(name) {#name, offsetof(struct wf_xlsx_writer, name)},

enum { MAX_ROWS = 1 << 20, MAX_CHARACTERS = 32767, COLUMN_WIDTH = 18 };
static const int64_t most_exact = 999999999999999; /* a spreadsheet keeps 15 digits */

struct wf_xlsx_writer {
    FUNCTIONS(FIELD)
    const char *path;
    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    lxw_format *bold;
    lxw_row_t rows;
    struct wf_buf text;
};

static void release(void *object) {
    struct wf_xlsx_writer *writer = object;
    if (writer->workbook)
        writer->workbook_close(writer->workbook);
    wf_buf_free(&writer->text);
}

static bool check(const struct wf_xlsx_writer *writer, lxw_error code, struct wf_error *err) {
    return code == LXW_NO_ERROR || WF_FAIL(err, WF_ERR_TOOL, "cannot write '%s': %s", writer->path,
                                           writer->lxw_strerror(code));
}

struct wf_xlsx_writer *wf_xlsx_create(struct wf_arena *arena, const char *path,
                                      struct wf_error *err) {
    static const struct wf_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    struct wf_xlsx_writer *writer = WF_NEW(arena, struct wf_xlsx_writer);
    if (!wf_dynlib_load("libxlsxwriter.so." LXW_SOVERSION, symbols, WF_COUNT(symbols), writer, err))
        return NULL;
    lxw_workbook_options options = {.constant_memory = true, .tmpdir = getenv("TMPDIR")};
    writer->path = path;
    writer->workbook = writer->workbook_new_opt(path, &options);
    wf_arena_defer(arena, release, writer);
    writer->sheet =
        writer->workbook ? writer->workbook_add_worksheet(writer->workbook, "data") : NULL;
    if (!check(writer, writer->sheet ? LXW_NO_ERROR : LXW_ERROR_CREATING_TMPFILE, err))
        return NULL;
    writer->bold = writer->workbook_add_format(writer->workbook);
    writer->format_set_bold(writer->bold);
    writer->worksheet_freeze_panes(writer->sheet, 1, 0);
    return writer;
}

/* In a workbook, _x0041_ stands for A. The library takes text that starts with <r> for its own
 * markup, and a NUL for the end. */
static const char *escaped(struct wf_xlsx_writer *writer, struct wf_str text) {
    wf_buf_truncate(&writer->text, 0);
    for (const char *at = text.ptr; at < text.ptr + text.len; at++) {
        if (!*at || (at == text.ptr && wf_starts_with(at, "<r>")) ||
            (wf_starts_with(at, "_x") && strspn(at + 2, "0123456789abcdefABCDEF") == 4 &&
             at[6] == '_'))
            wf_buf_printf(&writer->text, "_x%04X_", (unsigned)*at);
        else
            wf_buf_putc(&writer->text, *at);
    }
    return wf_buf_text(&writer->text);
}

static lxw_error put_cell(struct wf_xlsx_writer *writer, lxw_col_t column,
                          const struct wf_value *cell) {
    const bool is_long =
        cell->type == WF_INT && (cell->integer > most_exact || cell->integer < -most_exact);
    if (cell->type == WF_NULL)
        return LXW_NO_ERROR;
    if (cell->type != WF_STRING && !is_long)
        return writer->worksheet_write_number(writer->sheet, writer->rows, column,
                                              wf_number(cell, 0), NULL);
    char digits[24];
    if (is_long)
        snprintf(digits, sizeof digits, "%lld", (long long)cell->integer);
    return writer->worksheet_write_string(writer->sheet, writer->rows, column,
                                          is_long ? digits : escaped(writer, cell->string),
                                          writer->rows ? NULL : writer->bold);
}

bool wf_xlsx_row(struct wf_xlsx_writer *writer, const struct wf_value *cells,
                 struct wf_error *err) {
    lxw_error code =
        writer->rows ? LXW_NO_ERROR
                     : writer->worksheet_set_column(writer->sheet, 0, (lxw_col_t)(cells->count - 1),
                                                    COLUMN_WIDTH, NULL);
    for (size_t i = 0; i < cells->count && code == LXW_NO_ERROR && writer->rows < MAX_ROWS; i++)
        code = put_cell(writer, (lxw_col_t)i, wf_child(cells, i));
    if (writer->rows == MAX_ROWS)
        wf_error_set(err, WF_ERR_OUTPUT,
                     "a sheet holds no more than 1,048,575 rows under its header");
    else if (code == LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED)
        wf_error_set(err, WF_ERR_OUTPUT,
                     "row %u has a text longer than the %d characters of a cell", writer->rows,
                     MAX_CHARACTERS);
    else
        return ++writer->rows && check(writer, code, err);
    wf_error_hint(err, "save it as .csv or .jsonl");
    return false;
}

bool wf_xlsx_finish(struct wf_xlsx_writer *writer, struct wf_error *err) {
    const lxw_error code = writer->workbook_close(writer->workbook);
    writer->workbook = NULL;
    return check(writer, code, err);
}
