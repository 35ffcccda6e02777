#include "file/file_tools.h"

#include "base/buf.h"
#include "common/source.h"

enum { BLOCK_BYTES = 64 << 10, MAX_TEXT_BYTES = 64 << 20 };

struct excerpt {
    int64_t offset, limit;
    size_t max_bytes;
    struct wf_buf text;
    int64_t skipped, whole_lines;
    bool truncated;
};

static void take_block(struct excerpt *excerpt, const char *at, const char *end) {
    while (at < end && !excerpt->truncated) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        const char *next = newline ? newline + 1 : end;
        if (excerpt->skipped < excerpt->offset) {
            excerpt->skipped += newline != NULL;
        } else if (excerpt->whole_lines == excerpt->limit) {
            excerpt->truncated = true;
        } else {
            wf_buf_add(&excerpt->text, at, (size_t)(next - at));
            excerpt->truncated = excerpt->text.length > excerpt->max_bytes;
            excerpt->whole_lines += newline && !excerpt->truncated;
        }
        at = next;
    }
}

/* Whole lines where there are any, so that `next_offset` loses nothing. */
static struct wf_str fitted(const struct excerpt *excerpt) {
    struct wf_str text = {wf_buf_text(&excerpt->text), excerpt->text.length};
    if (text.len > excerpt->max_bytes) {
        const char *newline = memrchr(text.ptr, '\n', excerpt->max_bytes);
        text.len =
            newline ? (size_t)(newline + 1 - text.ptr) : wf_utf8_cut(text, excerpt->max_bytes);
    }
    return text;
}

static bool check_text(const struct wf_source *source, struct wf_str text, int64_t first_line,
                       struct wf_error *err) {
    const size_t good = strnlen(text.ptr, wf_utf8_valid_length(text));
    if (good == text.len)
        return true;
    for (size_t i = 0; i < good; i++)
        first_line += text.ptr[i] == '\n';
    return wf_source_undecodable(source, first_line, err);
}

/* Only the caller's own `max_bytes` may cut. */
static bool check_whole(const struct wf_kernel_call *call, const struct excerpt *excerpt,
                        struct wf_error *err) {
    if (excerpt->text.length <= excerpt->max_bytes || wf_get(call->args, "max_bytes"))
        return true;
    wf_error_set(err, WF_ERR_OUTPUT, "the text of '%s' is larger than the limit of %s",
                 wf_get_text(call->args, "path"), wf_format_size(call->arena, MAX_TEXT_BYTES));
    wf_error_hint(err, "read it in parts, with `offset` and `limit` or `max_bytes`; log.analyze "
                       "and the data tools take files of any size");
    return false;
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_source *source,
                                       const struct excerpt *excerpt, struct wf_str text) {
    const bool open_line = text.len && text.ptr[text.len - 1] != '\n';
    const int64_t lines = excerpt->whole_lines + open_line, next = excerpt->offset + lines;
    const int64_t size = wf_source_status(source)->st_size;
    const char *rest = "";
    if (excerpt->truncated && !excerpt->whole_lines)
        rest = " The line was cut: raise max_bytes to read all of it.";
    else if (excerpt->truncated)
        rest = wf_format(arena, " There is more: go on with offset=%lld.", (long long)next);
    else if (excerpt->offset && !lines)
        rest = " The offset is past its end.";
    return WF_OBJECT_OF(
        arena, {"path", wf_string(arena, wf_source_path(source))},
        {"content", wf_string_n(arena, text)}, {"bytes", wf_int(arena, size)},
        {"lines", wf_int(arena, lines)}, {"truncated", wf_bool(excerpt->truncated)},
        {"next_offset", excerpt->truncated ? wf_int(arena, next) : wf_null()},
        {"summary", wf_stringf(arena, "Read %s of %s (%s).%s", wf_counted(arena, lines, "line"),
                               wf_source_path(source), wf_format_size(arena, size), rest)});
}

const struct wf_value *wf_kernel_file_read(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_source *source = wf_source_open(call->arena, wf_get_text(call->args, "path"),
                                              wf_get_text(call->args, "encoding"), err);
    if (!source)
        return NULL;
    struct excerpt excerpt = {
        .offset = wf_get_int(call->args, "offset", 0),
        .limit = wf_get_int(call->args, "limit", INT64_MAX),
        .max_bytes = (size_t)wf_get_int(call->args, "max_bytes", MAX_TEXT_BYTES),
    };
    char *block = wf_arena_alloc(call->arena, BLOCK_BYTES, 1);
    bool ok = true;
    for (size_t length = BLOCK_BYTES; ok && length == BLOCK_BYTES && !excerpt.truncated;) {
        ok = wf_source_read(source, block, BLOCK_BYTES, &length, err);
        take_block(&excerpt, block, block + length);
    }
    ok = ok && check_whole(call, &excerpt, err);
    const struct wf_str text = fitted(&excerpt);
    const struct wf_value *output = ok && check_text(source, text, excerpt.offset + 1, err)
                                        ? describe(call->arena, source, &excerpt, text)
                                        : NULL;
    wf_buf_free(&excerpt.text);
    return output;
}
