#include "table/read/folder.h"

#include "base/map.h"
#include "base/private.h"
#include "common/paths.h"
#include "table/read/reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_FILES = 10000, MAX_NOTES = 10, NAMED_FILES = 12 };

static const char table_names[] = "*.csv *.tsv *.json *.jsonl *.ndjson *.xlsx *.csv.gz *.tsv.gz "
                                  "*.json.gz *.jsonl.gz *.ndjson.gz";

struct folder {
    struct wf_table *table;
    const char **files;
    size_t file_count;

    struct wf_map places; /* a name's plain form -> its column + 1 */
    struct wf_str *names;
    size_t name_count, first_width;
    const char *first; /* the first file with columns */

    /* Of the file that is being read */
    const char *file;
    size_t *sources; /* by column: its own + 1, or 0 */
    int64_t lines_before, last_line;
    size_t notes;
};

static void note(struct folder *folder, const char *text) {
    if (folder->notes++ < MAX_NOTES)
        wf_table_note(folder->table, "%s", text);
    else
        wf_table_note(folder->table, "further notes on the folder's files are not shown");
}

/* Excel keeps a lock file such as ~$sales.xlsx beside an open workbook. */
static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && !wf_starts_with(entry->d_name, "~$");
}

static bool list_files(struct folder *folder, int fd, struct wf_error *err) {
    const struct wf_table *table = folder->table;
    const char *pattern = wf_get_text(table->args, "pattern"), *passed = NULL;
    struct dirent **entries;
    const int count = scandirat(fd, ".", &entries, is_visible, versionsort);
    if (count < 0)
        return wf_file_error(err, "read", table->path);
    int64_t others = 0;
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = wf_strdup(table->arena, entries[i]->d_name);
        struct stat status;
        if ((pattern && fnmatch(pattern, name, FNM_CASEFOLD) != 0) ||
            wf_private_kind(wf_path_join(table->arena, table->path, name)))
            continue;
        if ((pattern || wf_name_matches(table_names, name)) &&
            fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
            WF_APPEND(table->arena, folder->files, folder->file_count, name);
        else if (!others++)
            passed = name;
    }
    free(entries);
    if (others)
        note(folder,
             wf_format(table->arena, "passed over what is a folder, a link or no table: '%s'%s",
                       wf_text_whole(table->arena, wf_str_of(passed)),
                       others > 1 ? wf_format(table->arena, " and %lld more", (long long)others - 1)
                                  : ""));
    if (folder->file_count && folder->file_count <= MAX_FILES)
        return true;
    if (folder->file_count)
        wf_error_set(err, WF_ERR_INPUT, "'%s' has more than %d table files", table->path,
                     MAX_FILES);
    else
        wf_error_set(err, WF_ERR_INPUT, "the folder '%s' has no %s", table->path,
                     pattern ? "file that fits `pattern`"
                             : "CSV, TSV, JSON, JSON Lines or .xlsx file");
    wf_error_hint(
        err, "`pattern` chooses files by name, as in sales-*.txt; folders inside are not read");
    return false;
}

/* "Order ID" and "order_id" are one column, unless a file has both. */
static struct wf_map_entry *place_of(struct folder *folder, const char *name, int copy) {
    struct wf_buf plain = {0};
    for (; *name; name++)
        if (!strchr(" _-", *name))
            wf_buf_putc(&plain, (char)(*name >= 'A' && *name <= 'Z' ? *name | 32 : *name));
    wf_buf_printf(&plain, " %d", copy);
    struct wf_map_entry *entry = wf_map_entry(&folder->places, wf_buf_str(&plain));
    wf_buf_free(&plain);
    return entry;
}

static bool match_columns(struct folder *folder, const struct wf_table *part,
                          struct wf_error *err) {
    struct wf_arena *arena = folder->table->arena;
    const size_t known = folder->name_count;
    folder->sources = WF_NEW_ARRAY(part->arena, size_t, known + part->width);
    for (size_t i = 0; i < part->width; i++) {
        struct wf_map_entry *place = place_of(folder, part->names[i], 0);
        for (int copy = 1; place->number && folder->sources[place->number - 1]; copy++)
            place = place_of(folder, part->names[i], copy);
        if (!place->number) {
            WF_APPEND(arena, folder->names, folder->name_count,
                      wf_str_of(wf_strdup(arena, part->names[i])));
            place->number = (int64_t)folder->name_count;
        }
        folder->sources[place->number - 1] = i + 1;
    }
    if (!folder->first) {
        folder->first = folder->file;
        folder->first_width = part->width;
    }
    size_t shared = 0;
    for (size_t i = 0; i < folder->first_width; i++)
        shared += folder->sources[i] != 0;
    if (shared * 2 <= (part->width < folder->first_width ? part->width : folder->first_width) ||
        folder->name_count >= WF_MAX_COLUMNS) {
        wf_error_set(err, WF_ERR_INPUT, "it has other columns than '%s'", folder->first);
        wf_error_hint(err, "set `pattern` to the files that belong together, as in sales-*.csv");
        return false;
    }
    for (size_t i = 0; i < folder->name_count; i++) {
        if (known && (i >= known || !folder->sources[i]))
            note(folder,
                 wf_format(
                     arena,
                     i >= known
                         ? "the files before '%s' have no column '%s', so it is empty in their rows"
                         : "'%s' has no column '%s', so it is empty in its rows",
                     folder->file, folder->names[i].ptr));
    }
    return true;
}

static bool spool_row(void *context, const struct wf_row *row, struct wf_error *err) {
    struct folder *folder = context;
    folder->last_line = row->line;
    wf_spool_start_row(folder->table, folder->lines_before + row->line);
    for (size_t i = 0; i < folder->name_count; i++)
        wf_spool_text(folder->table,
                      folder->sources[i] ? row->cells[folder->sources[i] - 1] : wf_str_of(""));
    wf_spool_text(folder->table, wf_str_of(folder->file));
    return wf_spool_end_row(folder->table, err);
}

static void take_report(struct folder *folder, const struct wf_table *part) {
    struct wf_table *table = folder->table;
    struct wf_object_builder report = {.arena = part->arena};
    wf_table_report(part, &report);
    const struct wf_value *notes = wf_get(wf_object_done(&report), "notes");
    for (size_t i = 0; i < notes->count; i++)
        note(folder, wf_format(part->arena, "'%s': %s", folder->file, wf_text(notes->items[i])));
    table->unspooled.count += part->unreadable.count - (int64_t)part->unreadable.kept;
    for (size_t i = 0; i < part->unreadable.kept; i++)
        wf_problems_add(
            &table->unspooled, part->unreadable.items[i].line,
            wf_format(part->arena, "in '%s', %s", folder->file, part->unreadable.items[i].reason));
    table->has_other_delimiter |= part->delimiter != ',';
    folder->lines_before += folder->last_line;
}

/* The first round learns the columns, and the second reads the rows. */
static bool read_file(struct folder *folder, const char *name, bool for_rows,
                      struct wf_error *err) {
    const struct wf_table *table = folder->table;
    struct wf_arena arena = {0};
    struct wf_object_builder args = {.arena = &arena};
    wf_object_put_all(&args, table->args);
    wf_object_put(&args, "path", wf_string(&arena, wf_path_join(&arena, table->path, name)));
    folder->file = wf_text_whole(table->arena, wf_str_of(name));
    folder->last_line = 0;
    struct wf_table *part = wf_table_open(
        &(struct wf_kernel_call){.arena = &arena, .args = wf_object_done(&args)}, err);
    bool done = part && (!part->width || match_columns(folder, part, err));
    if (done && part->width && for_rows) {
        done = wf_table_each(part, spool_row, folder, err);
        take_report(folder, part);
    }
    if (!done)
        wf_error_prefix(err, "'%s': ", folder->file);
    wf_arena_release(&arena);
    return done;
}

static void note_files(const struct folder *folder) {
    struct wf_arena *arena = folder->table->arena;
    struct wf_buf names = {0};
    for (size_t i = 0; i < folder->file_count && i <= NAMED_FILES; i++)
        wf_buf_printf(&names, "%s%s", i ? ", " : "", i < NAMED_FILES ? folder->files[i] : "...");
    wf_table_note(folder->table, "read %s as one table: %s",
                  wf_counted(arena, (int64_t)folder->file_count, "file"),
                  wf_text_whole(arena, wf_buf_finish_str(&names, arena)));
}

struct wf_table *wf_table_open_any(struct wf_kernel_call *call, struct wf_error *err) {
    const char *path = wf_get_text(call->args, "path");
    const int fd = path ? wf_paths_open(path, O_RDONLY | O_DIRECTORY) : -1;
    if (fd < 0)
        return wf_table_open(call, err);
    struct wf_arena *arena = call->arena;
    struct wf_table *table = WF_NEW(arena, struct wf_table);
    *table = (struct wf_table){.arena = arena,
                               .args = call->args,
                               .path = path,
                               .format = "folder",
                               .spooled = true,
                               .delimiter = ',',
                               .skipped_fields = 1,
                               .pads = true,
                               .notes.arena = arena};
    wf_arena_defer(arena, wf_scratch_free, &table->spool);
    struct folder folder = {.table = table, .places.arena = arena};
    bool done = list_files(&folder, fd, err);
    close(fd);
    for (size_t i = 0; done && i < folder.file_count; i++)
        done = read_file(&folder, folder.files[i], false, err);
    for (size_t i = 0; done && i < folder.file_count; i++)
        done = read_file(&folder, folder.files[i], true, err);
    if (!done)
        return NULL;
    WF_APPEND(arena, folder.names, folder.name_count, wf_str_of("source_file"));
    wf_table_set_names(table, folder.names, folder.name_count);
    note_files(&folder);
    return table;
}
