/* Opening a table, and its columns' names. */
#include "table/read/reader.h"

#include "base/map.h"
#include "table/cell/spelling.h"

#include <strings.h>

enum { SAMPLE_BYTES = 32 << 10, MAX_SAMPLE_BYTES = 2 << 20, SAMPLE_LINES = 50, LISTED_BYTES = 380 };

struct wf_source *wf_table_source(const struct wf_table *table, struct wf_arena *arena,
                                  struct wf_error *err) {
    return wf_source_open(arena, table->path, wf_get_text(table->args, "encoding"), err);
}

static size_t count_lines(struct wf_str text) {
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.ptr[i] == '\n' || text.ptr[i] == '\r';
    return count;
}

static bool read_sample(struct wf_source *source, struct wf_buf *sample, bool *whole,
                        struct wf_error *err) {
    do {
        const size_t wanted = sample->length + SAMPLE_BYTES;
        size_t got;
        if (!wf_source_read(source, wf_buf_reserve(sample, wanted), wanted, &got, err))
            return false;
        sample->length += got;
        sample->data[sample->length] = '\0';
        *whole = got < wanted;
    } while (!*whole && sample->length < MAX_SAMPLE_BYTES &&
             count_lines((struct wf_str){sample->data, sample->length}) < SAMPLE_LINES);
    return true;
}

/* "[id],[name]" and "{name},{size}" are CSV headers. */
static bool looks_like_json(const char *text) {
    const char *space = " \t\r\n";
    text += strspn(text, space);
    const char *next = *text ? text + 1 + strspn(text + 1, space) : text;
    return *next &&
           ((*text == '{' && strchr("\"}", *next)) || (*text == '[' && strchr("{[]", *next)));
}

static bool has_json_name(const char *path) {
    static const char *const endings[] = {".json", ".jsonl", ".ndjson", NULL};
    const char *ending = strrchr(path, '.');
    return ending && wf_is_one_of(wf_str_of(ending), endings);
}

static bool detect_in_spool(struct wf_table *table, struct wf_error *err) {
    table->spooled = table->pads = true;
    table->delimiter = ',';
    table->skipped_fields++;
    if (table->names)
        return true;
    const uint64_t size = wf_scratch_size(&table->spool);
    const size_t length = size < MAX_SAMPLE_BYTES / 4 ? size : MAX_SAMPLE_BYTES / 4;
    char *sample = wf_arena_alloc(table->arena, length + 1, 1);
    return wf_scratch_read(&table->spool, 0, sample, length, err) &&
           wf_layout_detect(table, (struct wf_str){sample, length}, length == size, err);
}

static bool refuse_format(const struct wf_table *table, const char *kind, struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "'%s' is %s, which cannot be read as a table", table->path,
                 kind);
    wf_error_hint(err, "save or export it as .xlsx or CSV; db.query reads SQLite databases");
    return false;
}

static bool open_text(struct wf_table *table, struct wf_source *source, struct wf_error *err) {
    struct wf_buf buffer = {0};
    bool whole = false;
    const bool got = read_sample(source, &buffer, &whole, err);
    const size_t length = buffer.length;
    const struct wf_str sample = {wf_buf_finish(&buffer, table->arena), length};
    if (!got)
        return false;
    if (!wf_get(table->args, "delimiter") &&
        (looks_like_json(sample.ptr) || has_json_name(table->path)))
        return wf_spool_json(table, err) && detect_in_spool(table, err);
    if (memchr(sample.ptr, '\0', length < 4 ? length : 4))
        return wf_source_undecodable(source, 1, err);
    table->format = "csv";
    return wf_layout_detect(table, sample, whole, err);
}

static bool open_file(struct wf_table *table, struct wf_arena *brief, struct wf_error *err) {
    static const char *const foreign[][2] = {
        {"\xD0\xCF\x11\xE0", "an old .xls workbook, or one with a password"},
        {"PAR1", "a Parquet file"},
        {"%PDF-", "a PDF"},
        {"SQLite format", "a database"},
        {"<?xml", "XML"},
        {"<!DOCTYPE", "a web page"},
        {"<html", "a web page"}};
    /* These are told apart by their bytes, whatever `encoding` says. */
    struct wf_source *source = wf_source_open(brief, table->path, NULL, err);
    char head[16] = {0};
    size_t length;
    if (!source || !wf_source_read(source, head, sizeof head - 1, &length, err))
        return false;
    if (wf_starts_with(head, "PK\x03\x04"))
        return wf_spool_workbook(table, err) && detect_in_spool(table, err);
    for (size_t i = 0; i < WF_COUNT(foreign); i++)
        if (wf_starts_with(head, foreign[i][0]) && head[strlen(foreign[i][0])] != ',')
            return refuse_format(table, foreign[i][1], err);
    source = wf_table_source(table, brief, err);
    return source && open_text(table, source, err);
}

struct wf_table *wf_table_open(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_table *table = WF_NEW(call->arena, struct wf_table);
    table->arena = table->notes.arena = call->arena;
    table->args = call->args;
    table->path = wf_get_text(call->args, "path");
    wf_arena_defer(call->arena, wf_scratch_free, &table->spool);
    const struct wf_value *rows = wf_get(call->args, "rows");
    if (!table->path == !wf_is(rows, WF_LIST)) {
        wf_error_set(err, WF_ERR_INPUT, "give either `path` or `rows`");
        return NULL;
    }
    struct wf_arena brief = {0};
    const bool opened = table->path
                            ? open_file(table, &brief, err)
                            : wf_spool_list(table, rows, err) && detect_in_spool(table, err);
    wf_arena_release(&brief);
    return opened ? table : NULL;
}

/* A line break in a header cell, or a run of spaces, becomes one space. */
static const char *tidy_name(struct wf_arena *arena, struct wf_str name) {
    name = wf_utf8_repair(arena, wf_str_trim(name));
    char *tidy = wf_arena_alloc(arena, name.len + 1, 1);
    for (size_t i = 0, length = 0; i < name.len; i++) {
        if ((unsigned char)name.ptr[i] > ' ')
            tidy[length++] = name.ptr[i];
        else if (length && tidy[length - 1] != ' ')
            tidy[length++] = ' ';
    }
    return tidy;
}

/* SQL sees no difference between "Name" and "name", so neither does this. */
static struct wf_map_entry *name_entry(struct wf_map *taken, const char *name) {
    char *lower = wf_strdup(taken->arena, name);
    for (char *at = lower; *at; at++)
        *at = wf_is_letter(*at) ? *at | 32 : *at;
    return wf_map_entry(taken, wf_str_of(lower));
}

void wf_table_set_names(struct wf_table *table, const struct wf_str *names, size_t count) {
    struct wf_arena *arena = table->arena;
    struct wf_map taken = {.arena = arena};
    table->width = count;
    table->names = WF_NEW_ARRAY(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *written = tidy_name(arena, names[i]);
        table->names[i] = *written ? written : wf_format(arena, "column_%zu", i + 1);
        name_entry(&taken, table->names[i])->number = 1; /* no other column may take it */
    }
    for (size_t i = 0; i < count; i++) {
        const char *base = table->names[i], *name = base;
        for (long long copy; (copy = name_entry(&taken, base)->number++) > 1;) {
            name = wf_format(arena, "%s_%lld", base, copy);
            if (!name_entry(&taken, name)->number)
                break;
        }
        if (name != base && table->notes.count < WF_KEPT_PROBLEMS)
            wf_table_note(table, "column %zu repeats the name '%s', so it is called '%s'", i + 1,
                          base, name);
        table->names[i] = name;
    }
}

size_t wf_table_width(const struct wf_table *table) { return table->width; }

const char *wf_table_name(const struct wf_table *table, size_t column) {
    return table->names[column];
}

const struct wf_value *wf_table_names(const struct wf_table *table) {
    struct wf_list_builder names = {.arena = table->arena};
    for (size_t i = 0; i < table->width; i++)
        wf_list_add(&names, wf_string(table->arena, table->names[i]));
    return wf_list_done(&names);
}

static bool loosely_equal(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " _-");
        b += strspn(b, " _-");
        if (strncasecmp(a, b, 1) != 0 || !*a)
            return !*a && !*b;
    }
}

static void hint_at_names(const struct wf_table *table, const char *name, struct wf_error *err) {
    struct wf_nearest nearest = {.word = name};
    struct wf_buf listed = {0};
    for (size_t i = 0; i < table->width; i++) {
        wf_nearest_offer(&nearest, table->names[i]);
        if (listed.length <= LISTED_BYTES)
            wf_buf_printf(&listed, "%s%s", i ? ", " : "", table->names[i]);
    }
    const char *names =
        wf_text_clip(table->arena, wf_buf_finish(&listed, table->arena), LISTED_BYTES);
    if (!nearest.best && wf_count(table->sheets) > 1)
        wf_error_hint(err, "`sheet` chooses another than '%s', whose columns are %s", table->sheet,
                      names);
    else if (nearest.best)
        wf_error_hint(err, "did you mean '%s'? The columns are %s", nearest.best, names);
    else if (table->width == 1 && !table->spooled)
        wf_error_hint(err,
                      "the only column is '%s'; if that is wrong, set `delimiter` or "
                      "`header_row`",
                      names);
    else
        wf_error_hint(err, "the columns are %s", names);
}

bool wf_table_find(const struct wf_table *table, const char *name, size_t *column,
                   struct wf_error *err) {
    size_t matches = 0;
    for (size_t i = 0; i < table->width; i++) {
        if (loosely_equal(table->names[i], name)) {
            *column = i;
            matches++;
            if (strcmp(table->names[i], name) == 0)
                return true;
        }
    }
    if (matches == 1)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "there is no column '%s'", name);
    hint_at_names(table, name, err);
    return false;
}

bool wf_table_find_all(const struct wf_table *table, const struct wf_value *names,
                       struct wf_columns *columns, struct wf_error *err) {
    if (wf_is(names, WF_STRING))
        names = WF_LIST_OF(table->arena, names);
    const size_t count = wf_is(names, WF_LIST) ? names->count : 0;
    size_t *items = WF_NEW_ARRAY(table->arena, size_t, count + 1);
    *columns = (struct wf_columns){items, count};
    for (size_t i = 0; i < count; i++) {
        const char *name = wf_text(wf_at(names, i));
        if (!wf_table_find(table, name ? name : "", &items[i], err))
            return false;
    }
    return true;
}

const char *wf_table_output_path(const struct wf_table *table, const char *folder,
                                 const char *suffix) {
    const char *name = table->path ? wf_path_name(table->path) : "rows";
    const struct wf_str stem = {name, strcspn(name, ".")};
    return wf_format(table->arena, "%s/%.*s-%s.csv", folder,
                     stem.len ? (int)wf_utf8_cut(stem, 100) : 5, stem.len ? name : "table", suffix);
}
