#include "table/tools/query_save.h"

#include "base/json.h"
#include "table/tools/csv_write.h"
#include "table/tools/xlsx_write.h"

#include <stdio.h>
#include <strings.h>

enum format { CSV, JSON_LINES, WORKBOOK };

struct wf_saver {
    struct wf_arena *arena;
    const char *path;
    enum format format;
    struct wf_csv_writer *csv;
    struct wf_xlsx_writer *workbook;
    FILE *lines;
    struct wf_buf json;
};

static void release(void *object) {
    struct wf_saver *saver = object;
    if (saver->lines)
        (void)fclose(saver->lines);
    wf_buf_free(&saver->json);
}

struct wf_saver *wf_saver_new(struct wf_arena *arena, const char *folder, const char *name,
                              struct wf_error *err) {
    static const struct {
        const char *ending;
        enum format format;
    } endings[] = {{"csv", CSV}, {"jsonl", JSON_LINES}, {"ndjson", JSON_LINES}, {"xlsx", WORKBOOK}};
    const char *const dot = strrchr(name, '.');
    for (size_t i = 0; i < WF_COUNT(endings) && *name != '.' && !strchr(name, '/'); i++) {
        if (strcasecmp(dot ? dot + 1 : name, endings[i].ending) != 0)
            continue;
        struct wf_saver *saver = WF_NEW(arena, struct wf_saver);
        *saver = (struct wf_saver){
            .arena = arena,
            .path = wf_format(arena, "%s/%s%s", folder, dot ? "" : "result.", name),
            .format = endings[i].format};
        wf_arena_defer(arena, release, saver);
        return saver;
    }
    wf_error_set(err, WF_ERR_INPUT,
                 "`save_as` must be a file's name that ends in .csv, .jsonl or .xlsx");
    wf_error_hint(err, "it has no folder: the file is one of the run's, which --out copies");
    return NULL;
}

static struct wf_str json_of(struct wf_saver *saver, const struct wf_value *value) {
    wf_buf_truncate(&saver->json, 0);
    wf_json_write(&saver->json, value);
    return wf_buf_str(&saver->json);
}

/* `cells` is a list or an object. */
static bool put_cells(struct wf_saver *saver, const struct wf_value *cells, struct wf_error *err) {
    if (saver->workbook)
        return wf_xlsx_row(saver->workbook, cells, err);
    for (size_t i = 0; i < cells->count; i++) {
        const struct wf_value *cell = wf_child(cells, i);
        wf_csv_cell(saver->csv, cell->type == WF_STRING ? cell->string
                                : cell->type == WF_NULL ? wf_str_of("")
                                                        : json_of(saver, cell));
    }
    wf_csv_end_row(saver->csv);
    return true;
}

static bool begin(void *context, const struct wf_value *names, struct wf_error *err) {
    struct wf_saver *saver = context;
    if (saver->format == JSON_LINES) {
        saver->lines = fopen(saver->path, "we");
        return saver->lines || wf_file_error(err, "write", saver->path);
    }
    if (saver->format == CSV)
        saver->csv = wf_csv_create(saver->arena, saver->path, err);
    else
        saver->workbook = wf_xlsx_create(saver->arena, saver->path, err);
    return (saver->csv || saver->workbook) && put_cells(saver, names, err);
}

static bool take(void *context, const struct wf_value *row, struct wf_error *err) {
    struct wf_saver *saver = context;
    if (!saver->lines)
        return put_cells(saver, row, err);
    const struct wf_str line = json_of(saver, row);
    return (fwrite(line.ptr, line.len, 1, saver->lines) == 1 && putc('\n', saver->lines) != EOF) ||
           wf_file_error(err, "write", saver->path);
}

struct wf_query_sink wf_saver_sink(struct wf_saver *saver) {
    return (struct wf_query_sink){begin, take, saver};
}

const char *wf_saver_finish(struct wf_saver *saver, struct wf_error *err) {
    FILE *const lines = saver->lines;
    saver->lines = NULL;
    const bool done = lines        ? fclose(lines) == 0 || wf_file_error(err, "write", saver->path)
                      : saver->csv ? wf_csv_finish(saver->csv, err)
                                   : wf_xlsx_finish(saver->workbook, err);
    return done ? saver->path : NULL;
}
