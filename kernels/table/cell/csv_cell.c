#include "table/cell/csv_cell.h"

static bool is_padding(char byte) { return byte == ' ' || byte == '\t' || byte == '\0'; }

static bool is_negative_number(struct wf_str text) {
    for (size_t i = 1; i < text.len; i++) {
        const bool exponent = i > 1 && (text.ptr[i] == 'e' || text.ptr[i - 1] == 'e');
        if (!memchr("0123456789.e-+", text.ptr[i], exponent ? 14 : 11))
            return false;
    }
    return text.ptr[0] == '-';
}

/* Leading apostrophes count for nothing here, so text that starts with one is guarded again. */
static bool needs_guard(struct wf_str text) {
    size_t at = 0;
    while (at < text.len && (text.ptr[at] == '\'' || text.ptr[at] == ' '))
        at++;
    static const bool starts_formula[256] = {
        ['='] = 1, ['+'] = 1, ['-'] = 1, ['@'] = 1, ['\t'] = 1, ['\r'] = 1, ['\n'] = 1};
    return at < text.len && starts_formula[(unsigned char)text.ptr[at]] &&
           !is_negative_number(text);
}

static bool needs_quotes(struct wf_str text) {
    /* Every separator that a reader might assume is quoted, and not only ours. */
    static const bool special[256] = {
        [','] = 1, [';'] = 1, ['|'] = 1, ['"'] = 1, ['\t'] = 1, ['\r'] = 1, ['\n'] = 1};
    for (size_t i = 0; i < text.len; i++)
        if (special[(unsigned char)text.ptr[i]])
            return true;
    return is_padding(text.ptr[0]) || is_padding(text.ptr[text.len - 1]);
}

void wf_csv_encode(struct wf_buf *out, struct wf_str text) {
    if (text.len == 0)
        return;
    const bool quoted = needs_quotes(text);
    if (quoted)
        wf_buf_putc(out, '"');
    if (needs_guard(text))
        wf_buf_putc(out, '\'');
    for (const char *quote; quoted && (quote = memchr(text.ptr, '"', text.len));) {
        const size_t length = (size_t)(quote - text.ptr) + 1;
        wf_buf_add(out, text.ptr, length);
        wf_buf_putc(out, '"');
        text = (struct wf_str){text.ptr + length, text.len - length};
    }
    wf_buf_add(out, text.ptr, text.len);
    if (quoted)
        wf_buf_putc(out, '"');
}

static struct wf_str without_padding(struct wf_str field) {
    while (field.len && is_padding(field.ptr[0]))
        field = (struct wf_str){field.ptr + 1, field.len - 1};
    while (field.len && is_padding(field.ptr[field.len - 1]))
        field.len--;
    return field;
}

bool wf_csv_is_quoted(struct wf_str field) {
    field = without_padding(field);
    if (field.len < 2 || field.ptr[0] != '"' || field.ptr[field.len - 1] != '"')
        return false;
    for (size_t i = 1; i < field.len - 1; i++)
        if (field.ptr[i] == '"' && (++i == field.len - 1 || field.ptr[i] != '"'))
            return false;
    return true;
}

struct wf_str wf_csv_decode(char *field, size_t length) {
    struct wf_str text = without_padding((struct wf_str){field, length});
    if (text.len >= 2 && text.ptr[0] == '"' &&
        memchr(text.ptr + 1, '"', text.len - 1) == text.ptr + text.len - 1) {
        text = (struct wf_str){text.ptr + 1, text.len - 2};
    } else if (wf_csv_is_quoted(text)) {
        size_t kept = 0;
        for (size_t i = 1; i < text.len - 1; i++) {
            field[kept++] = text.ptr[i];
            i += text.ptr[i] == '"';
        }
        text = (struct wf_str){field, kept};
    }
    if (text.len > 1 && text.ptr[0] == '\'' && needs_guard(text))
        text = (struct wf_str){text.ptr + 1, text.len - 1};
    return text;
}
