#include "audit/lines.h"

#include "base/file.h"
#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_BYTES = 64 << 10 };

struct lines {
    wf_line_reader *read;
    void *context;
    struct wf_buf text; /* of the line so far */
    int number;
};

static void explain(struct wf_str text, struct wf_error *err) {
    if (memchr(text.ptr, '\0', text.len)) {
        wf_error_set(err, WF_ERR_INPUT, "this is not UTF-8 text");
        wf_error_hint(err, "unpack the file, or save it as UTF-8: iconv -f UTF-16 -t UTF-8");
        return;
    }
    wf_error_prefix(err, "this line is not one JSON value: ");
    wf_error_hint(err, "each line is one whole transcript; jq -c writes indented JSON that way");
}

static bool end_line(struct lines *lines, struct wf_error *err) {
    const struct wf_str text = wf_without_bom(wf_buf_str(&lines->text));
    bool ok = true;
    if (wf_str_trim(text).len) {
        struct wf_arena arena = {0};
        const struct wf_value *value = wf_json_parse_message(&arena, text, err);
        if (!value)
            explain(text, err);
        ok = value && lines->read(lines->context, &arena, value, lines->number, err);
        wf_arena_release(&arena);
    }
    wf_buf_truncate(&lines->text, 0);
    lines->number += ok;
    return ok;
}

static bool take(struct lines *lines, const char *at, const char *end, struct wf_error *err) {
    while (at < end) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        wf_buf_add(&lines->text, at, (size_t)((newline ? newline : end) - at));
        if (lines->text.length > WF_LONGEST_JSON_LINE)
            return WF_FAIL(err, WF_ERR_LIMIT, "a line may have %d MiB", WF_LONGEST_JSON_LINE >> 20);
        if (!newline)
            break;
        if (!end_line(lines, err))
            return false;
        at = newline + 1;
    }
    return true;
}

bool wf_read_json_lines(const char *path, wf_line_reader *read_line, void *context,
                        struct wf_error *err) {
    const bool is_stdin = wf_text_equal(path, "-");
    const int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return wf_file_error(err, "read", path);
    struct lines lines = {.read = read_line, .context = context, .number = 1};
    char block[BLOCK_BYTES];
    bool ok = true;
    for (ssize_t count = 1; ok && count;) {
        count = read(fd, block, sizeof block);
        if (count < 0)
            ok = errno == EINTR || wf_file_error(err, "read", path);
        else if (!(ok = count ? take(&lines, block, block + count, err) : end_line(&lines, err)))
            err->loc = (struct wf_loc){.file = is_stdin ? "<stdin>" : path, .line = lines.number};
    }
    wf_buf_free(&lines.text);
    if (!is_stdin)
        close(fd);
    return ok;
}
