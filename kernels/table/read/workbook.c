#include "table/read/workbook.h"

#include "base/map.h"

#include <stdlib.h>

enum { STRINGS_IN_MEMORY = 12 << 20, MAX_ENTRIES = 100000 };

struct opening {
    struct wf_arena *arena;
    struct wf_workbook *book;
    struct wf_map parts;   /* by the id of their relationship, and by the end of its type */
    struct wf_map formats; /* by id */
    size_t entries;
    bool in_cell_styles, in_phonetics;
    struct wf_error *err;
};

static bool count_entry(struct opening *opening) {
    return ++opening->entries <= MAX_ENTRIES ||
           WF_FAIL(opening->err, WF_ERR_INPUT, "the workbook has more than %d sheets and styles",
                   MAX_ENTRIES);
}

static bool open_relationship(void *context, const char *tag, const char *const *attributes) {
    struct opening *opening = context;
    const char *target = wf_xml_attribute(attributes, "Target");
    const char *kind = strrchr(wf_xml_attribute(attributes, "Type"), '/');
    if (strcmp(tag, "Relationship") != 0 || !kind)
        return true;
    const char *part = *target == '/' ? wf_strdup(opening->arena, target + 1)
                                      : wf_format(opening->arena, "xl/%s", target);
    wf_map_put(&opening->parts, wf_xml_attribute(attributes, "Id"), part);
    wf_map_put(&opening->parts, kind, part);
    return count_entry(opening);
}

static bool open_book_tag(void *context, const char *tag, const char *const *attributes) {
    struct opening *opening = context;
    struct wf_workbook *book = opening->book;
    if (strcmp(tag, "workbookPr") == 0) {
        const char *flag = wf_xml_attribute(attributes, "date1904");
        book->from_1904 |= *flag == '1' || *flag == 't';
    }
    if (strcmp(tag, "sheet") != 0)
        return true;
    const struct wf_sheet sheet = {
        .name = wf_strdup(opening->arena, wf_xml_attribute(attributes, "name")),
        .part = wf_map_get(&opening->parts, wf_xml_attribute(attributes, "id")),
        .hidden = strstr(wf_xml_attribute(attributes, "state"), "idden") != NULL};
    if (sheet.part)
        WF_APPEND(opening->arena, book->sheets, book->sheet_count, sheet);
    return count_entry(opening);
}

/* By the letters outside quotes, brackets and escapes. [h]:mm is a duration, kept as a number. */
static enum wf_cell_format format_of_code(const char *code) {
    bool day = false, month = false, time = false;
    for (const char *at = code; at && *at; at = at ? at + 1 : NULL) {
        if (*at == '[' && at[1] && strchr("hms", at[1]) && (at[2] == ']' || at[2] == at[1]))
            return WF_FORMAT_NUMBER;
        if (*at == '"' || *at == '[') {
            at = strchr(at + 1, *at == '"' ? '"' : ']');
        } else if (strchr("\\_*", *at)) {
            at += at[1] != '\0';
        } else {
            day |= strchr("yYdD", *at) != NULL;
            month |= strchr("mM", *at) != NULL;
            time |= strchr("hHsS", *at) != NULL;
        }
    }
    return day || (month && !time) ? WF_FORMAT_DATE : time ? WF_FORMAT_TIME : WF_FORMAT_NUMBER;
}

/* The formats that ECMA-376 numbers, its East Asian ones included. */
static enum wf_cell_format built_in_format(long id) {
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47)
        return WF_FORMAT_TIME;
    const bool date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return date ? WF_FORMAT_DATE : WF_FORMAT_NUMBER;
}

static bool open_style(void *context, const char *tag, const char *const *attributes) {
    struct opening *opening = context;
    const struct wf_str id = wf_str_of(wf_xml_attribute(attributes, "numFmtId"));
    opening->in_cell_styles |= strcmp(tag, "cellXfs") == 0;
    if (strcmp(tag, "numFmt") == 0) {
        wf_map_entry(&opening->formats, id)->number =
            format_of_code(wf_xml_attribute(attributes, "formatCode"));
        return count_entry(opening);
    }
    if (!opening->in_cell_styles || strcmp(tag, "xf") != 0)
        return true;
    const struct wf_map_entry *own = wf_map_find(&opening->formats, id);
    WF_APPEND(opening->arena, opening->book->formats, opening->book->format_count,
              own ? (enum wf_cell_format)own->number : built_in_format(strtol(id.ptr, NULL, 10)));
    return count_entry(opening);
}

void wf_workbook_unescape(struct wf_buf *out, struct wf_str text) {
    for (const char *at; (at = memmem(text.ptr, text.len, "_x00", 4));) {
        char *end;
        const long code = strtol(at + 2, &end, 16);
        const bool is_escape = end == at + 6 && *end == '_' && code < 0x80;
        const size_t taken = (size_t)(at - text.ptr) + (is_escape ? 7 : 4);
        wf_buf_add(out, text.ptr, is_escape ? taken - 7 : taken);
        if (is_escape)
            wf_buf_putc(out, (char)code);
        text = (struct wf_str){text.ptr + taken, text.len - taken};
    }
    wf_buf_add(out, text.ptr, text.len);
}

static bool open_string_tag(void *context, const char *tag, const char *const *attributes) {
    (void)attributes;
    ((struct opening *)context)->in_phonetics |= strcmp(tag, "rPh") == 0;
    return true;
}

static bool close_string_tag(void *context, const char *tag, struct wf_str text) {
    struct opening *opening = context;
    struct wf_workbook *book = opening->book;
    if (strcmp(tag, "t") == 0 && !opening->in_phonetics)
        wf_workbook_unescape(&book->strings.pending, text);
    opening->in_phonetics &= strcmp(tag, "rPh") != 0;
    if (strcmp(tag, "si") == 0) {
        const uint64_t end = wf_scratch_size(&book->strings);
        wf_buf_add(&book->string_ends.pending, &end, sizeof end);
    }
    return wf_scratch_spill(&book->strings, STRINGS_IN_MEMORY, opening->err) &&
           wf_scratch_spill(&book->string_ends, STRINGS_IN_MEMORY / 2, opening->err);
}

bool wf_workbook_string(const struct wf_workbook *book, uint64_t index, struct wf_buf *out,
                        struct wf_error *err) {
    uint64_t range[2] = {0};
    const size_t size = sizeof range[0];
    if (index >= wf_scratch_size(&book->string_ends) / size)
        return WF_FAIL(err, WF_ERR_INPUT, "the workbook is damaged: a cell's text is missing");
    if (!(index ? wf_scratch_read(&book->string_ends, (index - 1) * size, range, 2 * size, err)
                : wf_scratch_read(&book->string_ends, 0, range + 1, size, err)))
        return false;
    const size_t length = range[1] - range[0];
    if (length > STRINGS_IN_MEMORY)
        return WF_FAIL(err, WF_ERR_INPUT, "the workbook is damaged: a cell's text has no end");
    if (!wf_scratch_read(&book->strings, range[0], wf_buf_reserve(out, length), length, err))
        return false;
    out->length += length;
    out->data[out->length] = '\0';
    return true;
}

struct wf_workbook *wf_workbook_open(struct wf_arena *arena, const char *path,
                                     struct wf_error *err) {
    struct wf_workbook *book = WF_NEW(arena, struct wf_workbook);
    book->package = wf_package_open(arena, path, err);
    if (!book->package)
        return NULL;
    if (!wf_package_has(book->package, "xl/workbook.xml")) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is a zip file, but not an .xlsx workbook", path);
        wf_error_hint(err, "unpack it; or, if it is .ods or .xlsb, save it as .xlsx or CSV");
        return NULL;
    }
    wf_arena_defer(arena, wf_scratch_free, &book->strings);
    wf_arena_defer(arena, wf_scratch_free, &book->string_ends);
    struct opening opening = {.arena = arena,
                              .book = book,
                              .parts = {.arena = arena},
                              .formats = {.arena = arena},
                              .err = err};
    const struct wf_xml_handler relationships = {open_relationship, NULL, &opening},
                                sheets = {open_book_tag, NULL, &opening},
                                styles = {open_style, NULL, &opening},
                                strings = {open_string_tag, close_string_tag, &opening};
    if (!wf_package_read(book->package, "xl/_rels/workbook.xml.rels", relationships, err) ||
        !wf_package_read(book->package, "xl/workbook.xml", sheets, err))
        return NULL;
    const char *style_part = wf_map_get(&opening.parts, "/styles");
    const char *string_part = wf_map_get(&opening.parts, "/sharedStrings");
    if (style_part && !wf_package_read(book->package, style_part, styles, err))
        return NULL;
    const bool has_strings = string_part && wf_package_has(book->package, string_part);
    return !has_strings || wf_package_read(book->package, string_part, strings, err) ? book : NULL;
}
