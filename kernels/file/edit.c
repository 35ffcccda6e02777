#include "file/file_tools.h"

#include "base/buf.h"
#include "common/crlf.h"
#include "common/paths.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 64 << 20, MAX_RESULT_BYTES = 2 * MAX_FILE_BYTES };

static const char *find(struct wf_str text, const char *from, struct wf_str part) {
    return memmem(from, (size_t)(text.ptr + text.len - from), part.ptr, part.len);
}

static long long line_of(struct wf_str text, const char *place) {
    long long line = 1;
    for (const char *at = text.ptr; at < place; at++)
        line += *at == '\n';
    return line;
}

static bool first_line_ends_in_crlf(struct wf_str text) {
    const char *newline = memchr(text.ptr, '\n', text.len);
    return newline && newline > text.ptr && newline[-1] == '\r';
}

static bool check_matches(const char *path, struct wf_str text, struct wf_str old, bool all,
                          struct wf_error *err) {
    const char *first = old.len ? find(text, text.ptr, old) : NULL;
    if (!first) {
        wf_error_set(err, WF_ERR_INPUT, "`old` does not occur in '%s'", path);
        wf_error_hint(err, "read the file with file.read and copy the text, spaces included");
        return false;
    }
    const char *second = all ? NULL : find(text, first + 1, old);
    if (second) {
        wf_error_set(err, WF_ERR_INPUT, "`old` occurs more than once in '%s': lines %lld and %lld",
                     path, line_of(text, first), line_of(text, second));
        wf_error_hint(err, "add the text around it to `old`, or set `all` to replace every one");
    }
    return !second;
}

static const struct wf_value *edit(struct wf_kernel_call *call, int folder, const char *name,
                                   struct wf_error *err) {
    const char *path = wf_get_text(call->args, "path");
    struct wf_arena *arena = call->arena;
    struct wf_str text, old = wf_get(call->args, "old")->string;
    struct wf_str new = wf_get(call->args, "new")->string;
    if (!wf_paths_read(arena, path, MAX_FILE_BYTES, &text, err) || !wf_file_may_change(path, err))
        return NULL;
    if (strnlen(text.ptr, wf_utf8_valid_length(text)) != text.len) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is not UTF-8 text", path);
        wf_error_hint(err, "read it with file.read and `encoding`, then write it with file.write "
                           "and the same `encoding`");
        return NULL;
    }
    if (first_line_ends_in_crlf(text)) {
        const struct wf_str old_crlf = wf_with_crlf(arena, old);
        if (find(text, text.ptr, old_crlf)) {
            old = old_crlf;
            new = wf_with_crlf(arena, new);
        }
    }
    if (!check_matches(path, text, old, wf_get_bool(call->args, "all", false), err))
        return NULL;
    struct wf_buf out = {0};
    int64_t count = 0;
    const char *at = text.ptr;
    for (const char *match; out.length <= MAX_RESULT_BYTES && (match = find(text, at, old));
         at = match + old.len, count++) {
        wf_buf_add(&out, at, (size_t)(match - at));
        wf_buf_add(&out, new.ptr, new.len);
    }
    wf_buf_add(&out, at, (size_t)(text.ptr + text.len - at));
    const bool written =
        out.length > MAX_RESULT_BYTES
            ? WF_FAIL(err, WF_ERR_INPUT, "the edit would grow '%s' past the limit of %s", path,
                      wf_format_size(arena, MAX_RESULT_BYTES))
            : wf_file_replace_in(folder, name, path, (struct wf_str){out.data, out.length}, err);
    wf_buf_free(&out);
    if (!written)
        return NULL;
    const long long line = line_of(text, find(text, text.ptr, old));
    return WF_OBJECT_OF(
        arena, {"path", wf_string(arena, path)}, {"replacements", wf_int(arena, count)},
        {"line", wf_int(arena, line)},
        {"summary", wf_stringf(arena, "Made %s in %s, from line %lld.",
                               wf_counted(arena, count, "replacement"), path, line)});
}

/* Parallel edits of one file take turns. The lock is its folder's, as the file gets replaced. */
const struct wf_value *wf_kernel_file_edit(struct wf_kernel_call *call, struct wf_error *err) {
    const char *path = wf_get_text(call->args, "path");
    const char *name;
    const int place = wf_paths_open_folder(call->arena, path, WF_PATHS_TARGET, &name);
    const int folder = place < 0 ? -1 : openat(place, ".", O_RDONLY | O_CLOEXEC);
    if (place >= 0)
        close(place);
    if (folder < 0) {
        wf_file_error(err, "edit", path);
        return NULL;
    }
    flock(folder, LOCK_EX);
    const struct wf_value *output = edit(call, folder, name, err);
    close(folder);
    return output;
}
