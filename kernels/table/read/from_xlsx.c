/* One sheet of a workbook as a table, with its dates in ISO form. */
#include "table/read/reader.h"

#include "base/json.h"
#include "table/cell/date.h"
#include "table/cell/spelling.h"
#include "table/read/workbook.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct sheet {
    struct wf_table *table;
    const struct wf_workbook *book;
    int64_t line, rows, uncomputed;
    size_t written, row_bytes; /* of this row */
    size_t leftmost, width;
    size_t next_column; /* one past the cell in hand */
    char type[4];       /* the start of its `t` */
    enum wf_cell_format format;
    bool has_formula, has_value, in_phonetics;
    struct wf_buf text;
    struct wf_error *err;
};

static bool out_of_order(const struct sheet *sheet) {
    return WF_FAIL(sheet->err, WF_ERR_INPUT, "the workbook is damaged near row %lld",
                   (long long)sheet->line);
}

static bool open_cell(struct sheet *sheet, const char *const *attributes) {
    size_t column = 0;
    for (const char *at = wf_xml_attribute(attributes, "r");
         wf_is_letter(*at) && column <= WF_MAX_COLUMNS; at++)
        column = column * 26 + (size_t)((*at | 32) - 'a' + 1);
    column = column ? column : sheet->next_column + 1;
    if (column <= sheet->next_column || column > WF_MAX_COLUMNS)
        return out_of_order(sheet);
    sheet->next_column = column;
    const char *type = wf_xml_attribute(attributes, "t");
    *(char *)mempcpy(sheet->type, type, strnlen(type, sizeof sheet->type - 1)) = '\0';
    const size_t style = strtoul(wf_xml_attribute(attributes, "s"), NULL, 10);
    sheet->format =
        style < sheet->book->format_count ? sheet->book->formats[style] : WF_FORMAT_NUMBER;
    sheet->has_formula = sheet->has_value = false;
    wf_buf_truncate(&sheet->text, 0);
    return true;
}

static bool open_tag(void *context, const char *tag, const char *const *attributes) {
    struct sheet *sheet = context;
    if (strcmp(tag, "c") == 0)
        return open_cell(sheet, attributes);
    if (strcmp(tag, "row") == 0) {
        const int64_t line = strtoll(wf_xml_attribute(attributes, "r"), NULL, 10);
        if ((line && line <= sheet->line) || line > INT32_MAX)
            return out_of_order(sheet);
        sheet->line = line ? line : sheet->line + 1;
        sheet->next_column = 0;
    }
    sheet->has_formula |= strcmp(tag, "f") == 0;
    sheet->in_phonetics |= strcmp(tag, "rPh") == 0;
    return true;
}

static void spool_number(struct sheet *sheet) {
    char buffer[WF_DATE_TEXT];
    const double number = strtod(sheet->text.data, NULL);
    if (sheet->format == WF_FORMAT_NUMBER || !(number >= 0 && number < 2958466)) {
        struct wf_str digits = {sheet->text.data, sheet->text.length};
        /* A spreadsheet shows 15 digits; 0.30000000000000004 is its way to store 0.3. */
        if (strpbrk(digits.ptr, ".eE"))
            digits =
                (struct wf_str){buffer, (size_t)snprintf(buffer, sizeof buffer, "%.15g", number)};
        wf_spool_number(sheet->table, digits);
        return;
    }
    /* Serial 60 is 29 February 1900, a day that never was. */
    const int32_t first_day = sheet->book->from_1904 ? -24107 : number < 61 ? -25568 : -25569;
    const int64_t seconds = llround(number * 86400);
    const struct wf_date date = {.days = first_day + (int32_t)(seconds / 86400),
                                 .seconds = (int32_t)(seconds % 86400)};
    const bool only_time = sheet->format == WF_FORMAT_TIME && seconds < 86400;
    const struct wf_str text = wf_date_text(&date, date.seconds || only_time, buffer);
    wf_spool_text(sheet->table, only_time ? (struct wf_str){text.ptr + 11, 8} : text);
}

static bool close_cell(struct sheet *sheet) {
    sheet->uncomputed += sheet->has_formula && !sheet->has_value;
    const struct wf_str text =
        wf_str_trim((struct wf_str){wf_buf_text(&sheet->text), sheet->text.length});
    if (!text.len)
        return true;
    if (sheet->next_column <= sheet->written)
        return out_of_order(sheet);
    if (!sheet->written)
        wf_spool_start_row(sheet->table, sheet->line);
    while (++sheet->written < sheet->next_column)
        wf_spool_text(sheet->table, wf_str_of(""));
    if (strcmp(sheet->type, "b") == 0)
        wf_spool_text(sheet->table, wf_str_of(text.ptr[0] == '0' ? "FALSE" : "TRUE"));
    else if (!sheet->type[0] || sheet->type[0] == 'n')
        spool_number(sheet);
    else
        wf_spool_text(sheet->table, text);
    sheet->leftmost = sheet->leftmost < sheet->written - 1 ? sheet->leftmost : sheet->written - 1;
    sheet->width = sheet->width > sheet->written ? sheet->width : sheet->written;
    sheet->row_bytes += text.len;
    return true;
}

static bool close_tag(void *context, const char *tag, struct wf_str text) {
    struct sheet *sheet = context;
    if (sheet->row_bytes + sheet->text.length > WF_MAX_ROW_BYTES)
        return WF_FAIL(sheet->err, WF_ERR_INPUT, "row %lld holds more than %d MiB",
                       (long long)sheet->line, WF_MAX_ROW_BYTES >> 20);
    if (strcmp(tag, "v") == 0 || (strcmp(tag, "t") == 0 && !sheet->in_phonetics)) {
        sheet->has_value = text.len || strcmp(sheet->type, "str") == 0;
        if (strcmp(sheet->type, "s") == 0 && text.len)
            return wf_workbook_string(sheet->book, strtoull(text.ptr, NULL, 10), &sheet->text,
                                      sheet->err);
        wf_workbook_unescape(&sheet->text, text);
    } else if (strcmp(tag, "c") == 0) {
        return close_cell(sheet);
    } else if (strcmp(tag, "row") == 0 && sheet->written) {
        sheet->written = sheet->row_bytes = 0;
        sheet->rows++;
        return wf_spool_end_row(sheet->table, sheet->err);
    }
    sheet->in_phonetics &= strcmp(tag, "rPh") != 0;
    return true;
}

static bool spool_sheet(struct wf_table *table, const struct wf_workbook *book,
                        const struct wf_sheet *chosen, int64_t *rows, struct wf_error *err) {
    wf_scratch_free(&table->spool);
    struct sheet sheet = {.table = table, .book = book, .leftmost = SIZE_MAX, .err = err};
    const bool done = wf_package_read(book->package, chosen->part,
                                      (struct wf_xml_handler){open_tag, close_tag, &sheet}, err);
    wf_buf_free(&sheet.text);
    *rows = sheet.rows;
    table->sheet = wf_strdup(table->arena, chosen->name);
    table->skipped_fields = sheet.width ? sheet.leftmost : 0;
    table->width = sheet.width - table->skipped_fields;
    if (sheet.uncomputed)
        wf_table_note(table,
                      "%lld formulas have no saved result and count as empty; open the "
                      "workbook in a spreadsheet program and save it",
                      (long long)sheet.uncomputed);
    return done;
}

/* By its name, else by its place from 1. */
static const struct wf_sheet *find_sheet(const struct wf_workbook *book, const char *name) {
    for (size_t i = 0; i < book->sheet_count; i++)
        if (strcasecmp(book->sheets[i].name, name) == 0)
            return &book->sheets[i];
    char *end;
    const size_t place = strtoul(name, &end, 10);
    return !*end && place >= 1 && place <= book->sheet_count ? &book->sheets[place - 1] : NULL;
}

/* Passes over hidden sheets, and over a cover of a few lines if a table comes after it. */
static bool spool_first_table(struct wf_table *table, const struct wf_workbook *book,
                              struct wf_error *err) {
    enum { COVER_LINES = 10 };
    const struct wf_sheet *cover = NULL;
    int64_t rows = 0;
    for (const struct wf_sheet *sheet = book->sheets; sheet < book->sheets + book->sheet_count;
         sheet++) {
        if (sheet->hidden)
            continue;
        if (!spool_sheet(table, book, sheet, &rows, err))
            return false;
        if (rows > (table->width > 1 ? 1 : COVER_LINES))
            return true;
        cover = cover || !rows ? cover : sheet;
    }
    return !cover || spool_sheet(table, book, cover, &rows, err);
}

static bool spool_chosen(struct wf_table *table, const struct wf_workbook *book,
                         struct wf_error *err) {
    struct wf_arena *arena = table->arena;
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < book->sheet_count; i++)
        wf_list_add(&names, wf_string(arena, book->sheets[i].name));
    table->sheets = wf_list_done(&names);
    const char *listed = wf_json_brief(arena, table->sheets, 300);
    const struct wf_value *asked = wf_get(table->args, "sheet");
    if (!wf_is_nothing(asked)) {
        const char *name = wf_value_text(arena, asked).ptr;
        const struct wf_sheet *sheet = find_sheet(book, name);
        if (sheet)
            return spool_sheet(table, book, sheet, &(int64_t){0}, err);
        wf_error_set(err, WF_ERR_INPUT, "'%s' has no sheet '%s'", table->path, name);
        wf_error_hint(err, "its sheets are %s", listed);
        return false;
    }
    if (!spool_first_table(table, book, err))
        return false;
    if (book->sheet_count > 1 && table->width)
        wf_table_note(table, "read the sheet '%s'; `sheet` chooses among %s", table->sheet, listed);
    return true;
}

bool wf_spool_workbook(struct wf_table *table, struct wf_error *err) {
    struct wf_arena arena = {0};
    table->format = "xlsx";
    const struct wf_workbook *book = wf_workbook_open(&arena, table->path, err);
    const bool done = book && spool_chosen(table, book, err);
    wf_arena_release(&arena);
    return done;
}
