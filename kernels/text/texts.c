#include "text/texts.h"

#include "common/source.h"
#include "text/words.h"

#include <strings.h>

enum { HEAD_BYTES = 8192, HEAD_LINES = 5, READ_BYTES = 2 * WF_MAX_TEXT_BYTES };

static struct wf_source *open_source(const struct wf_texts *texts, struct wf_arena *arena,
                                     struct wf_error *err) {
    const struct wf_value *args = texts->call->args;
    return wf_source_open(arena, wf_get_text(args, "path"), wf_get_text(args, "encoding"), err);
}

/* Spreadsheets save tables as .txt too: those have tabs throughout, or a header. */
static bool looks_like_table(const char *head, const char *column) {
    head += strspn(head, "\r\n");
    const size_t first_length = strcspn(head, "\r\n");
    for (const char *at = head; at < head + first_length; at++) {
        const size_t length = strcspn(at, ",;|\t\r\n");
        const size_t quote = length >= 2 && *at == '"';
        const struct wf_str name = wf_str_trim((struct wf_str){at + quote, length - 2 * quote});
        const bool asked = column && wf_str_equal(name, wf_str_of(column));
        if (length < first_length && (asked || wf_is_text_header(name)))
            return true;
        at += length;
    }
    int lines = 0;
    for (; *head && lines < HEAD_LINES; lines++, head += strspn(head, "\r\n")) {
        const struct wf_str line = wf_str_trim((struct wf_str){head, strcspn(head, "\r\n")});
        if (!memchr(line.ptr, '\t', line.len))
            return false;
        head += strcspn(head, "\r\n");
    }
    return lines > 1;
}

static bool has_txt_name(const char *path) {
    const char *dot = path ? strcasestr(wf_path_name(path), ".txt") : NULL;
    return dot && (!dot[4] || strcasecmp(dot + 4, ".gz") == 0);
}

bool wf_texts_open(struct wf_texts *texts, struct wf_kernel_call *call, struct wf_error *err) {
    *texts = (struct wf_texts){.call = call, .width = 1};
    const char *column = wf_get_text(call->args, "column");
    if (has_txt_name(wf_get_text(call->args, "path")) && !wf_get(call->args, "delimiter") &&
        !wf_get(call->args, "header_row") && (!column || strcmp(column, "text") == 0)) {
        char head[HEAD_BYTES] = {0};
        size_t length;
        struct wf_source *source = open_source(texts, call->arena, err);
        if (!source || !wf_source_read(source, head, sizeof head - 1, &length, err))
            return false;
        if (!looks_like_table(head, column))
            return true;
    }
    texts->table = wf_table_open(call, err);
    if (texts->table)
        texts->width = wf_table_width(texts->table);
    return texts->table != NULL;
}

const char *wf_texts_name(const struct wf_texts *texts, size_t column) {
    return texts->table ? wf_table_name(texts->table, column) : "text";
}

bool wf_texts_find(const struct wf_texts *texts, const char *name, size_t *column,
                   struct wf_error *err) {
    if (texts->table)
        return wf_table_find(texts->table, name, column, err);
    *column = 0;
    if (strcmp(name, "text") == 0)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "there is no column '%s': the file has one text a line", name);
    wf_error_hint(err, "if it is a table, give its `delimiter`");
    return false;
}

struct line_reader {
    struct wf_source *source;
    wf_row_visitor *visit;
    void *context;
    int64_t number;
    bool started, after_return;
};

/* Visits the whole lines of `*rest` and leaves the unfinished one in it. */
static bool visit_lines(struct line_reader *reader, struct wf_str *rest, struct wf_error *err) {
    for (size_t length; (length = strcspn(rest->ptr, "\r\n")) < rest->len;) {
        const struct wf_str text = wf_str_trim((struct wf_str){rest->ptr, length});
        const char end = rest->ptr[length];
        reader->number += !(reader->after_return && length == 0 && end == '\n');
        reader->after_return = end == '\r';
        *rest = (struct wf_str){rest->ptr + length + 1, rest->len - length - 1};
        if (!end || wf_utf8_valid_length(text) < text.len)
            return wf_source_undecodable(reader->source, reader->number, err);
        const bool header = !reader->started && wf_is_text_header(text);
        reader->started |= text.len > 0;
        if (text.len && !header &&
            !reader->visit(reader->context,
                           &(struct wf_row){.cells = &text, .line = reader->number}, err))
            return false;
    }
    return true;
}

static bool read_lines(struct line_reader *reader, char *buffer, struct wf_error *err) {
    for (size_t kept = 0, length;;) {
        if (!wf_source_read(reader->source, buffer + kept, READ_BYTES - kept, &length, err))
            return false;
        struct wf_str rest = {buffer, kept + length};
        const bool last = rest.len < READ_BYTES;
        if (last)
            buffer[rest.len++] = '\n';
        buffer[rest.len] = '\0';
        if (!visit_lines(reader, &rest, err))
            return false;
        if (last)
            return true;
        if (rest.len > WF_MAX_TEXT_BYTES)
            return WF_FAIL(err, WF_ERR_INPUT, "line %lld is longer than the limit of 1 MiB",
                           (long long)reader->number + 1);
        memmove(buffer, rest.ptr, kept = rest.len);
    }
}

bool wf_texts_each(const struct wf_texts *texts, wf_row_visitor *visit, void *context,
                   struct wf_error *err) {
    if (texts->table)
        return wf_table_each(texts->table, visit, context, err);
    struct wf_arena scratch = {0};
    struct line_reader reader = {
        .source = open_source(texts, &scratch, err), .visit = visit, .context = context};
    const bool ok =
        reader.source && read_lines(&reader, wf_arena_alloc(&scratch, READ_BYTES + 1, 1), err);
    wf_arena_release(&scratch);
    return ok;
}

void wf_texts_report(const struct wf_texts *texts, struct wf_object_builder *output) {
    if (texts->table) {
        wf_table_report(texts->table, output);
        return;
    }
    wf_object_put(output, "unreadable", wf_int(output->arena, 0));
    wf_object_put(output, "problems", wf_empty_list());
    wf_object_put(output, "notes", wf_empty_list());
}

const char *wf_texts_warning(const struct wf_texts *texts) {
    return texts->table ? wf_table_warning(texts->table) : "";
}
