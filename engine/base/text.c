#include "base/text.h"

#include "base/buf.h"

#include <ctype.h>
#include <stdlib.h>

int wf_str_compare(struct wf_str a, struct wf_str b) {
    const size_t common = a.len < b.len ? a.len : b.len;
    const int order = common ? memcmp(a.ptr, b.ptr, common) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

bool wf_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool wf_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

struct wf_str wf_without_bom(struct wf_str text) {
    const struct wf_str mark = wf_str_of("\xEF\xBB\xBF");
    return wf_str_starts_with(text, mark)
               ? (struct wf_str){text.ptr + mark.len, text.len - mark.len}
               : text;
}

struct wf_str wf_str_trim(struct wf_str text) {
    while (text.len && isspace((unsigned char)text.ptr[0]))
        text = (struct wf_str){text.ptr + 1, text.len - 1};
    while (text.len && isspace((unsigned char)text.ptr[text.len - 1]))
        text.len--;
    return text;
}

const char *wf_trimmed(struct wf_arena *arena, struct wf_str text) {
    text = wf_str_trim(text);
    return wf_strndup(arena, text.ptr, text.len);
}

size_t wf_word_length(const char *text, const char *also) {
    const char *at = text;
    while (wf_is_word_byte(*at) || (*at && strchr(also, *at)))
        at++;
    return (size_t)(at - text);
}

bool wf_is_word(const char *text, const char *also) {
    return wf_is_word_byte(text[0]) && !isdigit((unsigned char)text[0]) &&
           !text[wf_word_length(text, also)];
}

size_t wf_utf8_decode(struct wf_str text, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.len == 0)
        return 0;
    const unsigned char lead = (unsigned char)text.ptr[0];
    *code_point = lead;
    if (lead < 0x80)
        return 1;
    const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || length > text.len)
        return 0;
    uint32_t code = lead & (0xFFU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if (!wf_continues_character(text.ptr[i]))
            return 0;
        code = code << 6 | ((unsigned char)text.ptr[i] & 0x3F);
    }
    if (code < smallest[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return 0;
    *code_point = code;
    return length;
}

size_t wf_ascii_length(struct wf_str text) {
    size_t at = 0;
    for (uint64_t word; text.len - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text.ptr + at, sizeof word);
        if (word & 0x8080808080808080U)
            break;
    }
    while (at < text.len && (unsigned char)text.ptr[at] < 0x80)
        at++;
    return at;
}

size_t wf_utf8_valid_length(struct wf_str text) {
    size_t at = 0;
    while (at < text.len) {
        const struct wf_str rest = {text.ptr + at, text.len - at};
        uint32_t code;
        const size_t length =
            (unsigned char)*rest.ptr < 0x80 ? wf_ascii_length(rest) : wf_utf8_decode(rest, &code);
        if (length == 0)
            break;
        at += length;
    }
    return at;
}

size_t wf_utf8_count(struct wf_str text) {
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += !wf_continues_character(text.ptr[i]);
    return count;
}

size_t wf_utf8_cut(struct wf_str text, size_t max_bytes) {
    if (text.len <= max_bytes)
        return text.len;
    while (max_bytes && wf_continues_character(text.ptr[max_bytes]))
        max_bytes--;
    return max_bytes;
}

struct wf_str wf_utf8_repair(struct wf_arena *arena, struct wf_str text) {
    size_t valid = wf_utf8_valid_length(text);
    if (valid == text.len)
        return text;
    struct wf_buf out = {0};
    while (valid < text.len) {
        wf_buf_add(&out, text.ptr, valid);
        wf_buf_puts(&out, "\xEF\xBF\xBD");
        text = (struct wf_str){text.ptr + valid + 1, text.len - valid - 1};
        valid = wf_utf8_valid_length(text);
    }
    wf_buf_add(&out, text.ptr, text.len);
    const size_t length = out.length;
    return (struct wf_str){wf_buf_finish(&out, arena), length};
}

const char *wf_text_whole(struct wf_arena *arena, struct wf_str text) {
    if (!memchr(text.ptr, '\0', text.len))
        return text.ptr;
    struct wf_buf shown = {0};
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i])
            wf_buf_putc(&shown, text.ptr[i]);
        else
            wf_buf_puts(&shown, "\xE2\x90\x80");
    }
    return wf_buf_finish(&shown, arena);
}

const char *wf_text_clip(struct wf_arena *arena, const char *text, size_t max_bytes) {
    const struct wf_str head = {text, strnlen(text, max_bytes + 1)};
    if (head.len <= max_bytes)
        return text;
    return wf_format(arena, "%.*s...", (int)wf_utf8_cut(head, max_bytes > 3 ? max_bytes - 3 : 0),
                     text);
}

static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x202A && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

const char *wf_text_printable(struct wf_arena *arena, const char *text, bool keep_newlines) {
    const size_t plain = wf_plain_length(text);
    if (!text[plain])
        return wf_strndup(arena, text, plain);
    struct wf_buf out = {0};
    for (struct wf_str rest = wf_str_of(text); rest.len;) {
        uint32_t code;
        size_t length = wf_utf8_decode(rest, &code);
        if (length == 0) {
            wf_buf_printf(&out, "\\x%02x", (unsigned char)rest.ptr[0]);
            length = 1;
        } else if (code == '\n' || code == '\t') {
            wf_buf_puts(&out, code == '\t' ? " " : keep_newlines ? "\n" : "\\n");
        } else if (is_control(code)) {
            wf_buf_printf(&out, "\\u%04x", code);
        } else {
            wf_buf_add(&out, rest.ptr, length);
        }
        rest = (struct wf_str){rest.ptr + length, rest.len - length};
    }
    return wf_buf_finish(&out, arena);
}

char *wf_percent_decode(struct wf_arena *arena, struct wf_str text) {
    char *plain = wf_strndup(arena, text.ptr, text.len), *to = plain;
    for (const char *from = plain; *from; from++) {
        const bool is_escape = *from == '%' && isxdigit((unsigned char)from[1]) &&
                               isxdigit((unsigned char)from[2]) && !wf_starts_with(from, "%00");
        *to++ =
            (char)(is_escape ? strtol((const char[]){from[1], from[2], '\0'}, NULL, 16) : *from);
        from += is_escape ? 2 : 0;
    }
    *to = '\0';
    return plain;
}

const char *wf_shell_quote(struct wf_arena *arena, const char *word) {
    bool plain = word[0] != '\0';
    for (const char *at = word; *at && plain; at++)
        plain = isalnum((unsigned char)*at) || strchr("_-+=./:,@%", *at);
    if (plain)
        return word;
    struct wf_buf out = {0};
    wf_buf_putc(&out, '\'');
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            wf_buf_puts(&out, "'\\''");
        else
            wf_buf_putc(&out, *at);
    }
    wf_buf_putc(&out, '\'');
    return wf_buf_finish(&out, arena);
}

int wf_name_index(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (wf_text_equal(name, names[i]))
            return (int)i;
    return -1;
}
