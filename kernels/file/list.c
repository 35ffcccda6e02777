#include "file/file_tools.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/private.h"
#include "common/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ENTRIES = 100000, MAX_PATTERN_PARTS = 63, NAMES_IN_SUMMARY = 10 };

/* A pattern, split at its slashes. A set of bits says which parts may match the next name, so a
 * folder in which nothing can match is never opened. */
struct glob {
    const char *parts[MAX_PATTERN_PARTS + 1];
    size_t count;
};

struct listing {
    struct wf_arena *arena;
    struct glob glob;
    bool guarded, hidden, truncated;
    size_t limit;
    int64_t levels_left; /* below the folder that is being read */
    struct wf_list_builder files, paths, unreadable;
};

/* fnmatch spells {a,b} as @(a|b). */
static const char *with_alternatives(struct wf_arena *arena, const char *part) {
    struct wf_buf out = {0};
    bool inside = false;
    for (; *part; part++) {
        if (*part == '{' && !inside && strchr(part, '}')) {
            wf_buf_puts(&out, "@(");
            inside = true;
        } else if (inside && (*part == ',' || *part == '}')) {
            inside = *part == ',';
            wf_buf_putc(&out, inside ? '|' : ')');
        } else {
            wf_buf_printf(&out, "%s%c", strchr("()|", *part) ? "\\" : "", *part);
        }
    }
    return wf_buf_finish(&out, arena);
}

static bool parse_glob(struct wf_arena *arena, const char *pattern, bool recursive,
                       struct glob *glob, struct wf_error *err) {
    if (recursive)
        glob->parts[glob->count++] = "**";
    char *rest = wf_strdup(arena, pattern);
    for (const char *part; (part = strsep(&rest, "/"));) {
        if (pattern[0] == '/' || strcmp(part, "..") == 0 || glob->count == MAX_PATTERN_PARTS) {
            wf_error_set(err, WF_ERR_INPUT, "the pattern '%s' leaves `path`, or is too deep",
                         pattern);
            wf_error_hint(err, "put the folder in `path`, and only names below it in `pattern`");
            return false;
        }
        if (rest && strchr(part, '{') && !strchr(part, '}') && strchr(rest, '}')) {
            wf_error_set(err, WF_ERR_INPUT, "the pattern '%s' has a slash between { and }",
                         pattern);
            wf_error_hint(err, "give alternatives for one name, as in {src,docs}/*.{c,md}");
            return false;
        }
        if (part[0] && strcmp(part, ".") != 0)
            glob->parts[glob->count++] = with_alternatives(arena, part);
    }
    return true;
}

static bool spans_folders(const struct glob *glob, size_t part) {
    return strcmp(glob->parts[part], "**") == 0;
}

/* The parts that may follow `name`; bit `count` means that the whole pattern has matched. */
static uint64_t advance(const struct listing *listing, uint64_t states, const char *name) {
    const struct glob *glob = &listing->glob;
    const int flags = FNM_EXTMATCH | (listing->hidden ? 0 : FNM_PERIOD);
    uint64_t next = 0;
    for (size_t part = 0; part < glob->count; part++) {
        const uint64_t bit = UINT64_C(1) << part;
        if (!(states & bit))
            continue;
        if (spans_folders(glob, part))
            states |= bit << 1;
        if (fnmatch(glob->parts[part], name, flags) == 0)
            next |= bit << 1 | (spans_folders(glob, part) ? bit : 0);
    }
    return next;
}

static bool is_left_out(const struct listing *listing, const char *path,
                        const struct stat *status) {
    return (listing->guarded && wf_private_kind(path)) ||
           (S_ISDIR(status->st_mode) &&
            (strcmp(wf_path_name(path), ".wfrun") == 0 || wf_is_state_folder(path)));
}

static void add_entry(struct listing *listing, const char *path, const struct stat *status) {
    struct wf_arena *arena = listing->arena;
    listing->truncated = listing->files.count == listing->limit;
    if (listing->truncated)
        return;
    const char *type = S_ISREG(status->st_mode)   ? "file"
                       : S_ISDIR(status->st_mode) ? "folder"
                       : S_ISLNK(status->st_mode) ? "link"
                                                  : "other";
    const int64_t modified = status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000;
    const struct wf_value *path_value = wf_string(arena, path);
    wf_list_add(&listing->paths, path_value);
    wf_list_add(
        &listing->files,
        WF_OBJECT_OF(arena, {"path", path_value}, {"name", wf_string(arena, wf_path_name(path))},
                     {"size", wf_int(arena, S_ISREG(status->st_mode) ? status->st_size : 0)},
                     {"type", wf_string(arena, type)},
                     {"modified", wf_string(arena, wf_format_time(arena, modified))}));
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* False, with errno set, when `folder` itself cannot be read. */
static bool walk(struct listing *listing, const char *folder, uint64_t states) {
    struct dirent **entries;
    const int fd = wf_paths_open(folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return false;
    const int count = scandirat(fd, ".", &entries, is_child, alphasort);
    if (count < 0) {
        close(fd);
        return false;
    }
    const bool can_enter = !count || faccessat(fd, ".", X_OK, 0) == 0;
    const uint64_t matched = UINT64_C(1) << listing->glob.count;
    struct wf_arena scratch = {0};
    for (int i = 0; i < count && !listing->truncated; i++) {
        const uint64_t next = advance(listing, states, entries[i]->d_name);
        const char *path = wf_path_join(&scratch, folder, entries[i]->d_name);
        struct stat status;
        if (!next || fstatat(fd, entries[i]->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            is_left_out(listing, path, &status))
            continue;
        if (next & matched)
            add_entry(listing, path, &status);
        if (!S_ISDIR(status.st_mode) || !(next & ~matched) || !listing->levels_left)
            continue;
        listing->levels_left--;
        if (!walk(listing, path, next))
            wf_list_add(&listing->unreadable, wf_string(listing->arena, path));
        listing->levels_left++;
    }
    wf_arena_release(&scratch);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    close(fd);
    return can_enter;
}

static const struct wf_value *summarize(const struct listing *listing, const char *folder) {
    struct wf_arena *arena = listing->arena;
    const size_t count = listing->paths.count;
    struct wf_buf out = {0};
    wf_buf_printf(&out, "%s in '%s'", wf_counted(arena, (int64_t)count, "item"), folder);
    for (size_t i = 0; i < count && i < NAMES_IN_SUMMARY; i++)
        wf_buf_printf(&out, "%s%s", i ? ", " : ": ", wf_text(listing->paths.items[i]));
    wf_buf_puts(&out, count > NAMES_IN_SUMMARY ? " and others." : ".");
    if (listing->truncated)
        wf_buf_puts(&out, " There are more: narrow `pattern` or raise `limit`.");
    if (listing->unreadable.count)
        wf_buf_printf(&out, " %s could not be read.",
                      wf_counted(arena, (int64_t)listing->unreadable.count, "folder"));
    return wf_string(arena, wf_buf_finish(&out, arena));
}

/* Nothing is left out unless the caller said so. */
static bool check_whole(const struct listing *listing, const struct wf_value *args,
                        const char *folder, struct wf_error *err) {
    if (listing->truncated && !wf_get(args, "limit")) {
        wf_error_set(err, WF_ERR_OUTPUT, "'%s' has more entries than the limit of %d", folder,
                     MAX_ENTRIES);
        wf_error_hint(err, "narrow `path` or `pattern`, or set `limit` to take only the first");
        return false;
    }
    if (listing->unreadable.count && !wf_get_bool(args, "skip_unreadable", false)) {
        wf_error_set(err, WF_ERR_INPUT, "cannot read the folder '%s'",
                     wf_text(listing->unreadable.items[0]));
        wf_error_hint(err, "check its permissions, or set `skip_unreadable` to list the rest");
        return false;
    }
    return true;
}

const struct wf_value *wf_kernel_file_list(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    const char *folder = wf_get_text(call->args, "path");
    const char *pattern = wf_get_text(call->args, "pattern");
    folder = folder ? folder : ".";
    struct listing listing = {
        .arena = arena,
        .guarded = wf_paths_guarded(folder),
        .hidden = wf_get_bool(call->args, "hidden", false),
        .levels_left = wf_get_int(call->args, "depth", INT32_MAX) - 1,
        .limit = (size_t)wf_get_int(call->args, "limit", MAX_ENTRIES),
        .files.arena = arena,
        .paths.arena = arena,
        .unreadable.arena = arena,
    };
    if (!parse_glob(arena, pattern ? pattern : "*", wf_get_bool(call->args, "recursive", false),
                    &listing.glob, err))
        return NULL;
    if (!walk(&listing, folder, 1)) {
        wf_file_error(err, "list", folder);
        wf_error_hint(err, "`path` is a folder; a wildcard such as *.log goes in `pattern`");
        return NULL;
    }
    if (!check_whole(&listing, call->args, folder, err))
        return NULL;
    const struct wf_value *summary = summarize(&listing, folder);
    const struct wf_value *count = wf_int(arena, (int64_t)listing.files.count);
    return WF_OBJECT_OF(arena, {"files", wf_list_done(&listing.files)},
                        {"paths", wf_list_done(&listing.paths)}, {"count", count},
                        {"truncated", wf_bool(listing.truncated)},
                        {"unreadable", wf_list_done(&listing.unreadable)}, {"summary", summary});
}
