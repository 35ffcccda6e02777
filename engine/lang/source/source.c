#include "lang/source/source.h"

#include "lang/source/diag.h"

#include <assert.h>
#include <iconv.h>

enum { INDEX_STRIDE = 64 };

/* On failure `*text` holds what came before the fault. */
static bool convert_utf16(struct wf_arena *arena, struct wf_str *text) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    size_t room = text->len / 2 * 3, left = text->len;
    char *from = (char *)text->ptr, *start = WF_NEW_ARRAY(arena, char, room), *to = start;
    const bool opened = (intptr_t)converter != -1;
    const bool converted = opened && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    if (opened)
        iconv_close(converter);
    *text = (struct wf_str){start, (size_t)(to - start)};
    return converted;
}

static struct wf_str with_plain_newlines(struct wf_arena *arena, struct wf_str text) {
    char *copy = wf_strndup(arena, text.ptr, text.len), *to = memchr(copy, '\r', text.len);
    if (!to)
        return (struct wf_str){copy, text.len};
    for (const char *from = to; from < copy + text.len; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return (struct wf_str){copy, (size_t)(to - copy)};
}

static void index_text(struct wf_arena *arena, struct wf_source *source) {
    const struct wf_str text = source->text;
    uint32_t *starts = NULL;
    WF_APPEND(arena, starts, source->line_count, 0);
    for (const char *at = text.ptr; (at = memchr(at, '\n', (size_t)(text.ptr + text.len - at)));)
        WF_APPEND(arena, starts, source->line_count, (uint32_t)(++at - text.ptr));
    source->line_starts = starts;
    source->is_ascii = wf_ascii_length(text) == text.len;

    const size_t count = text.len / INDEX_STRIDE + 1;
    struct wf_index_entry *entries = WF_NEW_ARRAY(arena, struct wf_index_entry, count);
    for (size_t i = 1; i < count; i++) {
        struct wf_index_entry *here = &entries[i];
        const struct wf_str passed = {text.ptr + (i - 1) * INDEX_STRIDE, INDEX_STRIDE};
        *here = entries[i - 1];
        here->characters += source->is_ascii ? INDEX_STRIDE : (uint32_t)wf_utf8_count(passed);
        while (here->lines + 1 < source->line_count && starts[here->lines + 1] <= i * INDEX_STRIDE)
            here->lines++;
    }
    source->entries = entries;
}

const struct wf_source *wf_source_decode(struct wf_arena *arena, const char *path,
                                         struct wf_str bytes, struct wf_diags *diags) {
    struct wf_source *source = WF_NEW(arena, struct wf_source);
    source->path = wf_strdup(arena, path);
    if (bytes.len > WF_MAX_SOURCE_BYTES) {
        wf_diags_error(diags, (struct wf_span){source, 0, 0}, "the file is larger than %s",
                       wf_format_size(arena, WF_MAX_SOURCE_BYTES));
        wf_diags_hint(diags, "keep bulk data in a file of its own, and pass its path");
        return NULL;
    }
    bool whole = true;
    if (wf_str_starts_with(bytes, wf_str_of("\xFF\xFE")) ||
        wf_str_starts_with(bytes, wf_str_of("\xFE\xFF")))
        whole = convert_utf16(arena, &bytes);
    else
        bytes = wf_without_bom(bytes);
    source->text = with_plain_newlines(arena, bytes);
    index_text(arena, source);

    const uint32_t valid = (uint32_t)strnlen(source->text.ptr, wf_utf8_valid_length(source->text));
    if (whole && valid == source->text.len)
        return source;
    wf_diags_error(diags, (struct wf_span){source, valid, valid}, "the file is not %s text",
                   whole ? "UTF-8" : "valid UTF-16");
    wf_diags_hint(diags, "save it as UTF-8");
    return NULL;
}

static size_t line_index(struct wf_span span) {
    const struct wf_source *source = span.source;
    assert(span.start <= source->text.len);
    size_t index = source->entries[span.start / INDEX_STRIDE].lines;
    while (index + 1 < source->line_count && source->line_starts[index + 1] <= span.start)
        index++;
    return index;
}

static size_t line_end(const struct wf_source *source, size_t index) {
    return index + 1 < source->line_count ? source->line_starts[index + 1] - 1 : source->text.len;
}

static int characters_before(const struct wf_source *source, size_t offset) {
    if (source->is_ascii)
        return (int)offset;
    const size_t beyond = offset % INDEX_STRIDE;
    return (int)(source->entries[offset / INDEX_STRIDE].characters +
                 wf_utf8_count((struct wf_str){source->text.ptr + offset - beyond, beyond}));
}

struct wf_loc wf_span_loc(struct wf_span span) {
    const struct wf_source *source = span.source;
    if (!source || !source->line_count)
        return (struct wf_loc){.file = source ? source->path : NULL};
    const size_t index = line_index(span), last = line_end(source, index);
    const int start = characters_before(source, span.start);
    return (struct wf_loc){
        .file = source->path,
        .line = (int)index + 1,
        .col = start - characters_before(source, source->line_starts[index]) + 1,
        .width = characters_before(source, span.end < last ? span.end : last) - start,
    };
}

struct wf_str wf_span_line(struct wf_span span) {
    const size_t index = line_index(span), start = span.source->line_starts[index];
    return (struct wf_str){span.source->text.ptr + start, line_end(span.source, index) - start};
}

struct wf_span wf_source_at(const struct wf_source *source, size_t line, size_t col) {
    const size_t index = line >= 1 && line <= source->line_count ? line - 1 : 0;
    uint32_t at = source->line_starts[index];
    for (const size_t end = line_end(source, index); at < end && col > 1;)
        col -= !wf_continues_character(source->text.ptr[++at]);
    return (struct wf_span){source, at, at};
}
