#include "app/load/descriptions.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/version.h"
#include "journal/folder.h"
#include "lang/openapi/description.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGEST_DESCRIPTION_BYTES = 128 << 20, /* of all its files */
    LARGE_FROM_BYTES = 32 << 10,
    LARGEST_KEPT_BYTES = 4 << 20,
    DIGEST_DIGITS = 32,
    /* Some file systems keep times so coarsely that a second write may leave the same. */
    SETTLED_SECONDS = 3,
};

/* One description. */
struct entry {
    struct wf_descriptions *owner;
    const char *path, *absolute;
    const char *kept_name;
    const struct wf_value *kept; /* {files, operations}, which still holds; or NULL */
    bool has_news;
    struct wf_description *parsed; /* NULL until the kept operations are not enough */
    struct wf_arena bytes;         /* of the file that was read last */
    size_t bytes_read;
    struct wf_object_builder files, operations;
};

struct wf_descriptions {
    struct wf_arena *arena, parsed;
    const char *folder, *state_folder;
    const struct wf_value *pinned;
    struct entry **entries;
    size_t count;
};

/* A mark is the digest of a file's bytes, and then a stamp that spares reading them. That of a file
 * that cannot be read is empty. */
static const char *stamp_of(struct wf_arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || time(NULL) - status.st_ctim.tv_sec < SETTLED_SECONDS)
        return "";
    return wf_format(arena, " %jx.%jx.%jx.%jx.%lx", (uintmax_t)status.st_dev,
                     (uintmax_t)status.st_ino, (uintmax_t)status.st_size,
                     (uintmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* The file's mark as it is now, or NULL if its bytes are not those of `mark`. */
static const char *confirm(struct wf_arena *arena, const char *path, const char *mark) {
    const char *stamp = stamp_of(arena, path);
    if (stamp[0] && wf_ends_with(mark, stamp))
        return mark;
    struct wf_digest digest;
    struct stat status;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool is_read = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                         status.st_size <= LARGEST_DESCRIPTION_BYTES && wf_digest_file(fd, &digest);
    if (fd >= 0)
        close(fd);
    if (!is_read)
        return mark[0] ? NULL : mark;
    return strncmp(digest.hex, mark, DIGEST_DIGITS) == 0
               ? wf_format(arena, "%.*s%s", DIGEST_DIGITS, digest.hex, stamp)
               : NULL;
}

static bool read_file(void *context, const char *path, struct wf_str *bytes, struct wf_error *err) {
    struct entry *entry = context;
    struct wf_arena *arena = entry->owner->arena;
    const char *stamp = stamp_of(arena, path); /* first, so that a later write changes it */
    struct stat status;
    wf_arena_release(&entry->bytes);
    const bool is_read =
        (stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
         WF_FAIL(err, WF_ERR_INPUT, "'%s' is not a plain file", wf_path_name(path))) &&
        wf_file_read(&entry->bytes, path, LARGEST_DESCRIPTION_BYTES, bytes, err);
    wf_object_put(
        &entry->files, path,
        is_read ? wf_stringf(arena, "%.*s%s", DIGEST_DIGITS, wf_digest_bytes(*bytes).hex, stamp)
                : wf_string(arena, ""));
    entry->bytes_read += is_read ? bytes->len : 0;
    return is_read && (entry->bytes_read <= LARGEST_DESCRIPTION_BYTES ||
                       WF_FAIL(err, WF_ERR_INPUT, "a description's files may have %s in all",
                               wf_format_size(arena, LARGEST_DESCRIPTION_BYTES)));
}

static const char *kept_path(struct wf_arena *arena, const char *state_folder, const char *name) {
    return wf_format(arena, "%s/" WF_TOOL_LISTS_FOLDER "/%s", state_folder, name);
}

static void recall(struct entry *entry) {
    struct wf_descriptions *owner = entry->owner;
    struct wf_str text;
    struct wf_error ignored;
    const struct wf_value *kept =
        owner->state_folder &&
                wf_file_read(&owner->parsed,
                             kept_path(owner->arena, owner->state_folder, entry->kept_name),
                             LARGEST_DESCRIPTION_BYTES, &text, &ignored)
            ? wf_json_parse_record(&owner->parsed, text, &ignored)
            : NULL;
    const struct wf_value *files = wf_get(kept, "files");
    if (!wf_get(files, entry->absolute) || !wf_is(wf_get(kept, "operations"), WF_OBJECT))
        return;
    struct wf_object_builder marks = {.arena = owner->arena};
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->members[i].key.ptr, *before = wf_text(files->members[i].value);
        const char *mark = before ? confirm(owner->arena, path, before) : NULL;
        if (!mark)
            return;
        entry->has_news |= strcmp(mark, before) != 0;
        wf_object_put(&marks, path, wf_string(owner->arena, mark));
    }
    entry->kept = kept;
    entry->files = marks;
}

static struct entry *entry_of(struct wf_descriptions *descriptions, const char *path) {
    struct wf_arena *arena = descriptions->arena;
    for (size_t i = 0; i < descriptions->count; i++)
        if (strcmp(descriptions->entries[i]->path, path) == 0)
            return descriptions->entries[i];
    /* Above a folder that is a link lies what is above its target. */
    const char *real = strstr(path, "../") ? wf_path_resolve(arena, descriptions->folder) : NULL;
    const char *absolute =
        wf_path_tidy(arena, wf_path_join(arena, real ? real : descriptions->folder, path));
    const char *identity = wf_format(arena, WF_VERSION " %d %s", WF_OPERATION_REVISION, absolute);
    struct entry *entry = WF_NEW(arena, struct entry);
    *entry =
        (struct entry){descriptions,
                       wf_strdup(arena, path),
                       absolute,
                       wf_format(arena, "api-%.32s.json", wf_digest_bytes(wf_str_of(identity)).hex),
                       .files.arena = arena,
                       .operations.arena = arena};
    WF_APPEND(arena, descriptions->entries, descriptions->count, entry);
    recall(entry);
    return entry;
}

static void free_parsed(void *object) {
    struct wf_descriptions *descriptions = object;
    for (size_t i = 0; i < descriptions->count; i++)
        wf_arena_release(&descriptions->entries[i]->bytes);
    wf_arena_release(&descriptions->parsed);
    descriptions->count = 0;
}

struct wf_descriptions *wf_descriptions_new(struct wf_arena *arena, const char *folder,
                                            const char *state_folder,
                                            const struct wf_value *pinned) {
    struct wf_descriptions *descriptions = WF_NEW(arena, struct wf_descriptions);
    *descriptions = (struct wf_descriptions){arena, .folder = folder, state_folder, pinned};
    wf_arena_defer(arena, free_parsed, descriptions);
    return descriptions;
}

static const struct wf_value *find_pinned(const struct wf_descriptions *descriptions,
                                          const char *path, const char *name) {
    const struct wf_value *operations = wf_get(wf_get(descriptions->pinned, path), "operations");
    if (name)
        return wf_or_null(wf_get(operations, name));
    struct wf_list_builder names = {.arena = descriptions->arena};
    for (size_t i = 0; i < wf_count(operations); i++)
        if (!wf_is_nothing(operations->members[i].value))
            wf_list_add(&names, wf_string_borrowed(names.arena, operations->members[i].key));
    return wf_list_done(&names);
}

const struct wf_value *wf_descriptions_find(struct wf_descriptions *descriptions, const char *path,
                                            const char *name, struct wf_error *err) {
    if (descriptions->pinned)
        return find_pinned(descriptions, path, name);
    struct entry *entry = entry_of(descriptions, path);
    const struct wf_value *found = name ? wf_get(wf_get(entry->kept, "operations"), name) : NULL;
    if (!found && !entry->parsed) {
        entry->parsed =
            wf_description_open(&descriptions->parsed, entry->absolute, read_file, entry, err);
        wf_arena_release(&entry->bytes);
        if (!entry->parsed)
            return NULL;
    }
    if (!name)
        return wf_value_copy(descriptions->arena, wf_description_names(entry->parsed));
    struct wf_arena scratch = {0};
    entry->has_news |= !found;
    found = wf_value_copy(
        descriptions->arena,
        found ? found : wf_or_null(wf_description_operation(entry->parsed, &scratch, name)));
    wf_arena_release(&scratch);
    wf_object_put(&entry->operations, name, found);
    return found;
}

/* With the operations of other workflows, while those are few and are of the same files. */
static const struct wf_value *to_keep(const struct entry *entry, const struct wf_value *record) {
    struct wf_arena *arena = entry->owner->arena;
    const struct wf_value *before = wf_get(entry->kept, "operations"),
                          *files = wf_get(entry->kept, "files");
    struct wf_object_builder operations = {.arena = arena};
    for (size_t i = 0; i < wf_count(files); i++)
        if (strncmp(wf_text(files->members[i].value),
                    wf_get_text(wf_get(record, "files"), files->members[i].key.ptr),
                    DIGEST_DIGITS) != 0)
            return NULL; /* it changed during the load */
    if (before && wf_value_fits(before, LARGEST_KEPT_BYTES))
        wf_object_put_all(&operations, before);
    wf_object_put_all(&operations, wf_get(record, "operations"));
    return wf_string(
        arena, wf_json(arena, wf_with(arena, record, "operations", wf_object_done(&operations))));
}

bool wf_descriptions_keep(const struct wf_value *unkept, const char *state_folder) {
    struct wf_arena scratch = {0};
    struct wf_error ignored;
    const bool has_state = wf_count(unkept) && state_folder &&
                           access(wf_path_join(&scratch, state_folder, "state.db"), F_OK) == 0;
    for (size_t i = 0; has_state && i < unkept->count; i++) {
        const char *path = kept_path(&scratch, state_folder, unkept->members[i].key.ptr);
        if (wf_make_folders(wf_path_folder(&scratch, path), 0700, &ignored))
            wf_file_replace(path, unkept->members[i].value->string, &ignored);
    }
    wf_arena_release(&scratch);
    return has_state;
}

const struct wf_value *wf_descriptions_close(struct wf_descriptions *descriptions,
                                             const struct wf_value **unkept) {
    struct wf_arena *arena = descriptions->arena;
    struct wf_object_builder all = {.arena = arena}, news = {.arena = arena};
    for (size_t i = 0; i < descriptions->count; i++) {
        struct entry *entry = descriptions->entries[i];
        const struct wf_value *record =
            WF_OBJECT_OF(arena, {"files", wf_object_done(&entry->files)},
                         {"operations", wf_object_done(&entry->operations)});
        wf_object_put(&all, entry->path, record);
        if (entry->has_news && descriptions->state_folder)
            wf_object_put(&news, entry->kept_name, to_keep(entry, record));
    }
    free_parsed(descriptions);
    *unkept = news.count ? wf_object_done(&news) : NULL;
    if (wf_descriptions_keep(*unkept, descriptions->state_folder))
        *unkept = NULL;
    return all.count ? wf_object_done(&all) : NULL;
}

const char *wf_descriptions_changed(const struct wf_value *record) {
    struct wf_arena scratch = {0};
    const char *changed = NULL;
    for (size_t i = 0; i < wf_count(record); i++) {
        const struct wf_value *files = wf_get(record->members[i].value, "files");
        for (size_t k = 0; k < files->count && !changed; k++)
            if (!confirm(&scratch, files->members[k].key.ptr, wf_text(files->members[k].value)))
                changed = files->members[k].key.ptr;
    }
    wf_arena_release(&scratch);
    return changed;
}

void wf_descriptions_list_files(const struct wf_value *record, struct wf_list_builder *paths) {
    for (size_t i = 0; i < wf_count(record); i++) {
        const struct wf_value *files = wf_get(record->members[i].value, "files");
        for (size_t k = 0; k < files->count; k++)
            wf_list_add(paths, wf_string(paths->arena,
                                         wf_path_resolve(paths->arena, files->members[k].key.ptr)));
    }
}

bool wf_is_large_description(const char *path) {
    static const char key[] = "\nopenapi:";
    enum { OVERLAP = sizeof key };
    struct stat status;
    const int fd = stat(path, &status) == 0 && status.st_size >= LARGE_FROM_BYTES
                       ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                       : -1;
    if (fd < 0)
        return false;
    char chunk[LARGE_FROM_BYTES];
    bool found = false;
    for (off_t at = 0; !found; at += (off_t)sizeof chunk - OVERLAP) {
        const ssize_t got = pread(fd, chunk, sizeof chunk, at);
        if (got < OVERLAP)
            break;
        found = (!at && memcmp(chunk, key + 1, strlen(key + 1)) == 0) ||
                memmem(chunk, (size_t)got, key, strlen(key));
    }
    close(fd);
    return found;
}
