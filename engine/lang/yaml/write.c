#include "lang/yaml/write.h"

#include "base/json.h"

#include <strings.h>

/* libyaml finds a key only within 1,024 characters of its colon. */
enum { LINE_BYTES = 100, LONGEST_SIMPLE_KEY = 1000 };

static size_t next_character(struct wf_str text, size_t at, uint32_t *code) {
    const size_t length = wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, code);
    return length ? length : 1;
}

static bool needs_escape(uint32_t code) {
    return code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
}

static bool is_printable(struct wf_str text, bool with_newlines) {
    uint32_t code = 0;
    for (size_t at = 0; at < text.len;) {
        at += next_character(text, at, &code);
        if (needs_escape(code) && !(with_newlines && code == '\n'))
            return false;
    }
    return true;
}

bool wf_yaml_is_printable(struct wf_str text) { return is_printable(text, false); }

static bool can_be_plain(struct wf_str text, bool in_flow) {
    static const char *const words[] = {"null", "true", "false", "yes", "no", "on", "off"};
    const bool is_path = wf_starts_with(text.ptr, "./") || wf_starts_with(text.ptr, "../");
    if (!text.len || !is_printable(text, false) ||
        (!is_path && strchr("-?:,[]{}#&*!|>'\"%@`~<=+. ", *text.ptr)) ||
        strchr(": ", text.ptr[text.len - 1]) || strstr(text.ptr, ": ") || strstr(text.ptr, " #") ||
        (in_flow && strpbrk(text.ptr, ",[]{}:?")))
        return false;
    for (size_t i = 0; i < WF_COUNT(words); i++)
        if (strcasecmp(text.ptr, words[i]) == 0)
            return false;
    const bool may_be_number_or_date =
        strchr("0123456789", *text.ptr) &&
        !text.ptr[strspn(text.ptr, "0123456789abcdefABCDEFxotTZ_+-.: ")];
    return !may_be_number_or_date;
}

static void write_text(struct wf_buf *out, struct wf_str text, bool in_flow) {
    if (can_be_plain(text, in_flow)) {
        wf_buf_add(out, text.ptr, text.len);
        return;
    }
    wf_buf_putc(out, '"');
    uint32_t code = 0;
    for (size_t at = 0, length; at < text.len; at += length) {
        length = next_character(text, at, &code);
        if (code == '"' || code == '\\')
            wf_buf_printf(out, "\\%c", (char)code);
        else if (code == '\n' || code == '\t' || code == '\r')
            wf_buf_puts(out, code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r");
        else if (needs_escape(code))
            wf_buf_printf(out, "\\u%04X", (unsigned)code);
        else
            wf_buf_add(out, text.ptr + at, length);
    }
    wf_buf_putc(out, '"');
}

/* Spaces at the end of a line would not survive an editor. */
static bool can_be_block(const struct wf_value *value) {
    const char *text = wf_text(value);
    return text && strchr(text, '\n') && is_printable(value->string, true) &&
           !strchr(" \n", text[0]) && !strstr(text, " \n") && !wf_ends_with(text, " ") &&
           !wf_ends_with(text, "\n\n");
}

static void write_block(struct wf_buf *out, const char *text, int indent) {
    wf_buf_puts(out, wf_ends_with(text, "\n") ? "|\n" : "|-\n");
    while (*text) {
        const size_t length = strcspn(text, "\n");
        wf_buf_printf(out, "%*s%.*s\n", length ? indent : 0, "", (int)length, text);
        text += length + (text[length] == '\n');
    }
}

/* False once the line is past `end`, or for what reads better in lines. */
static bool write_flow(struct wf_buf *out, const struct wf_value *value, size_t end) {
    const bool is_list = wf_is(value, WF_LIST);
    if (wf_is(value, WF_STRING)) {
        if (value->string.len > LINE_BYTES || can_be_block(value))
            return false;
        write_text(out, value->string, true);
    } else if (!is_list && !wf_is(value, WF_OBJECT)) {
        wf_json_write(out, value);
    } else {
        wf_buf_putc(out, is_list ? '[' : '{');
        for (size_t i = 0; i < value->count; i++) {
            wf_buf_puts(out, i ? ", " : "");
            if (!is_list) {
                write_text(out, value->members[i].key, true);
                wf_buf_puts(out, ": ");
            }
            if (!write_flow(out, wf_child(value, i), end))
                return false;
        }
        wf_buf_putc(out, is_list ? ']' : '}');
    }
    return out->length <= end;
}

static void write_lines(struct wf_buf *out, const struct wf_value *value, int indent);

/* Writes a value on the line that starts at `line`, if it can stand there. */
static bool write_in_place(struct wf_buf *out, const struct wf_value *value, size_t line,
                           int indent) {
    const size_t start = out->length;
    if (can_be_block(value)) {
        write_block(out, value->string.ptr, indent);
        return true;
    }
    if (wf_is(value, WF_STRING))
        write_text(out, value->string, false);
    else if (!wf_count(value))
        wf_json_write(out, value);
    else if (value->depth > 2 || !write_flow(out, value, line + LINE_BYTES)) {
        wf_buf_truncate(out, start);
        return false;
    }
    wf_buf_putc(out, '\n');
    return true;
}

static void write_member(struct wf_buf *out, const struct wf_member *member, int indent) {
    struct wf_buf key = {0};
    write_text(&key, member->key, false);
    const size_t line = out->length - (size_t)indent;
    if (key.length > LONGEST_SIMPLE_KEY)
        wf_buf_printf(out, "? %s\n%*s: ", wf_buf_text(&key), indent, "");
    else
        wf_buf_printf(out, "%s: ", wf_buf_text(&key));
    wf_buf_free(&key);
    if (write_in_place(out, member->value, line, indent + 2))
        return;
    wf_buf_truncate(out, out->length - 1);
    wf_buf_printf(out, "\n%*s", indent + 2, "");
    write_lines(out, member->value, indent + 2);
}

/* The first line is indented already. */
static void write_lines(struct wf_buf *out, const struct wf_value *value, int indent) {
    for (size_t i = 0; i < value->count; i++) {
        wf_buf_printf(out, "%*s", i ? indent : 0, "");
        if (value->type == WF_OBJECT) {
            write_member(out, &value->members[i], indent);
            continue;
        }
        const size_t line = out->length - (size_t)indent;
        wf_buf_puts(out, "- ");
        if (!write_in_place(out, value->items[i], line, indent + 2))
            write_lines(out, value->items[i], indent + 2);
    }
}

void wf_yaml_write(struct wf_buf *out, const struct wf_value *value) {
    if (wf_count(value))
        write_lines(out, value, 0);
    else
        write_in_place(out, value, out->length, 2);
}
