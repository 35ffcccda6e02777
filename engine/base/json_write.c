#include "base/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void wf_json_write_string(struct wf_buf *out, struct wf_str text) {
    static const char specials[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    wf_buf_putc(out, '"');
    size_t written = 0;
    for (size_t i = 0; i < text.len; i++) {
        const unsigned char byte = (unsigned char)text.ptr[i];
        if (byte >= 0x20 && byte != '"' && byte != '\\')
            continue;
        wf_buf_add(out, text.ptr + written, i - written);
        written = i + 1;
        const char *special = byte ? strchr(specials, byte) : NULL;
        if (special)
            wf_buf_add(out, (const char[]){'\\', letters[special - specials]}, 2);
        else
            wf_buf_printf(out, "\\u%04x", byte);
    }
    wf_buf_add(out, text.ptr + written, text.len - written);
    wf_buf_putc(out, '"');
}

/* Writes `units` with a point before its last `decimals` digits. With printf, numbers were most of
 * the cost of a table's result. */
static void write_digits(struct wf_buf *out, bool negative, uint64_t units, int decimals) {
    char digits[24], *const end = digits + sizeof digits, *at = end;
    for (int place = 0; units || place <= decimals; place++, units /= 10) {
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + units % 10);
    }
    if (negative)
        *--at = '-';
    wf_buf_add(out, at, (size_t)(end - at));
}

/* For a number of up to 9 digits and 6 decimals, which "%.15g" writes without an exponent. */
static bool write_plain_float(struct wf_buf *out, double number) {
    const double size = fabs(number), millionths = round(size * 1e6);
    if (size >= 1e9 || (size < 1e-4 && size != 0) || millionths / 1e6 != size)
        return false;
    uint64_t units = (uint64_t)millionths;
    int decimals = 6;
    for (; decimals > 1 && units % 10 == 0; decimals--)
        units /= 10;
    write_digits(out, signbit(number), units, decimals);
    return true;
}

/* The shortest digits that read back equal, and never the spelling of an integer. */
static void write_float(struct wf_buf *out, double number) {
    if (write_plain_float(out, number))
        return;
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    wf_buf_puts(out, digits);
    if (!strpbrk(digits, ".e"))
        wf_buf_puts(out, ".0");
}

enum { COMPACT = -1 };

static void new_line(struct wf_buf *out, int level) {
    if (level != COMPACT)
        wf_buf_putc(out, '\n');
    for (int i = 0; i < level; i++)
        wf_buf_add(out, "  ", 2);
}

/* Once `out` is longer than `enough`, what follows may be left out. */
static void write_value(struct wf_buf *out, const struct wf_value *value, int level, size_t enough);

static void write_children(struct wf_buf *out, const struct wf_value *value, int level,
                           size_t enough) {
    const bool is_list = value->type == WF_LIST;
    const int inner = level == COMPACT ? COMPACT : level + 1;
    wf_buf_putc(out, is_list ? '[' : '{');
    for (size_t i = 0; i < value->count && out->length <= enough; i++) {
        if (i)
            wf_buf_putc(out, ',');
        new_line(out, inner);
        if (!is_list) {
            wf_json_write_string(out, value->members[i].key);
            wf_buf_puts(out, level == COMPACT ? ":" : ": ");
        }
        write_value(out, wf_child(value, i), inner, enough);
    }
    if (value->count)
        new_line(out, level);
    wf_buf_putc(out, is_list ? ']' : '}');
}

static void write_value(struct wf_buf *out, const struct wf_value *value, int level,
                        size_t enough) {
    switch (value ? value->type : WF_NULL) {
    case WF_NULL:
        wf_buf_puts(out, "null");
        break;
    case WF_BOOL:
        wf_buf_puts(out, value->boolean ? "true" : "false");
        break;
    case WF_INT:
        write_digits(out, value->integer < 0,
                     value->integer < 0 ? -(uint64_t)value->integer : (uint64_t)value->integer, 0);
        break;
    case WF_FLOAT:
        write_float(out, value->number);
        break;
    case WF_STRING:
        wf_json_write_string(out, (struct wf_str){value->string.ptr, value->string.len < enough
                                                                         ? value->string.len
                                                                         : enough});
        break;
    case WF_LIST:
    case WF_OBJECT:
        write_children(out, value, level, enough);
        break;
    }
}

void wf_json_write(struct wf_buf *out, const struct wf_value *value) {
    write_value(out, value, COMPACT, SIZE_MAX);
}

void wf_json_write_pretty(struct wf_buf *out, const struct wf_value *value) {
    write_value(out, value, 0, SIZE_MAX);
}

const char *wf_json(struct wf_arena *arena, const struct wf_value *value) {
    struct wf_buf out = {0};
    wf_json_write(&out, value);
    return wf_buf_finish(&out, arena);
}

const char *wf_json_pretty(struct wf_arena *arena, const struct wf_value *value) {
    struct wf_buf out = {0};
    wf_json_write_pretty(&out, value);
    return wf_buf_finish(&out, arena);
}

struct wf_str wf_value_text(struct wf_arena *arena, const struct wf_value *value) {
    return wf_is(value, WF_STRING) ? value->string : wf_str_of(wf_json(arena, value));
}

const char *wf_json_brief(struct wf_arena *arena, const struct wf_value *value, size_t max_bytes) {
    struct wf_buf out = {0};
    write_value(&out, value, COMPACT, max_bytes);
    const char *brief = wf_strdup(arena, wf_text_clip(arena, out.data, max_bytes));
    wf_buf_free(&out);
    return brief;
}
