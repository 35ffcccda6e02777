/* What a scalar means, and where its characters stand in the file. */
#include "lang/yaml/yaml.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define DIGITS "0123456789"

static bool is_all(const char *text, const char *alphabet) {
    return text[0] && !text[strspn(text, alphabet)];
}

static const char *past_sign(const char *text) { return text + (*text == '-' || *text == '+'); }

/* 0 for anything but an integer. */
static int integer_base(const char *text) {
    if (wf_starts_with(text, "0x") && is_all(text + 2, DIGITS "abcdefABCDEF"))
        return 16;
    if (wf_starts_with(text, "0o") && is_all(text + 2, "01234567"))
        return 8;
    return is_all(past_sign(text), DIGITS) ? 10 : 0;
}

static bool is_float(const char *text) {
    text = past_sign(text);
    const size_t whole = strspn(text, DIGITS);
    const bool has_point = text[whole] == '.';
    const size_t fraction = has_point ? strspn(text + whole + 1, DIGITS) : 0;
    text += whole + has_point + fraction;
    if (whole + fraction == 0)
        return false;
    return !*text || ((*text == 'e' || *text == 'E') && is_all(past_sign(text + 1), DIGITS));
}

static const struct wf_value *refuse_number(const struct wf_yaml *plain, const char *message,
                                            struct wf_diags *diags) {
    wf_diags_error(diags, plain->span, "%s", message);
    wf_diags_hint(diags, "put it in quotes to keep it as text");
    return NULL;
}

const struct wf_value *wf_yaml_type_scalar(struct wf_arena *arena, const struct wf_yaml *plain,
                                           struct wf_diags *diags) {
    const char *text = plain->text.ptr;
    if (WF_IS_ONE_OF(text, "", "~", "null", "Null", "NULL"))
        return wf_null();
    if (WF_IS_ONE_OF(text, "true", "True", "TRUE", "false", "False", "FALSE"))
        return wf_bool(text[0] == 't' || text[0] == 'T');
    if (!strchr(DIGITS "+-.", text[0]))
        return plain->value;
    const int base = integer_base(text);
    if (base) {
        errno = 0;
        const long long integer = strtoll(base == 10 ? text : text + 2, NULL, base);
        return errno ? refuse_number(plain, "this integer does not fit in 64 bits", diags)
                     : wf_int(arena, integer);
    }
    if (is_float(text)) {
        const double number = strtod(text, NULL);
        return isfinite(number) ? wf_float(arena, number)
                                : refuse_number(plain, "this number is too large", diags);
    }
    if (WF_IS_ONE_OF(past_sign(text), ".inf", ".Inf", ".INF") ||
        WF_IS_ONE_OF(text, ".nan", ".NaN", ".NAN"))
        return refuse_number(plain, "a number must be finite", diags);
    return plain->value;
}

/* Folding and indentation change only white space. So the text's nth visible character comes from
 * the source's nth visible unit, which is a character or an escape. */
static bool is_blank(long code) {
    return code == ' ' || code == '\t' || code == '\n' || code == '\r';
}

static uint32_t character_length(const char *text) {
    uint32_t length = 1;
    while (wf_continues_character(text[length]))
        length++;
    return length;
}

static uint32_t unit_length(enum wf_yaml_style style, const char *unit, bool *blank) {
    *blank = is_blank(unit[0]);
    if (style == WF_YAML_SINGLE_QUOTED && unit[0] == '\'')
        return 2;
    if (style != WF_YAML_DOUBLE_QUOTED || unit[0] != '\\')
        return character_length(unit);
    const uint32_t digits = unit[1] == 'x' ? 2 : unit[1] == 'u' ? 4 : unit[1] == 'U' ? 8 : 0;
    char hex[9] = {0};
    memcpy(hex, unit + 2, digits);
    *blank = digits ? is_blank(strtol(hex, NULL, 16)) : strchr("ntr \t\n", unit[1]) != NULL;
    return 2 + digits;
}

static uint32_t content_end(const struct wf_yaml *scalar) {
    return scalar->span.end - wf_yaml_is_quoted(scalar);
}

/* Moves to the next visible unit, and returns its length; 0 at the end. */
static uint32_t next_visible(struct wf_yaml_cursor *cursor) {
    const struct wf_yaml *scalar = cursor->scalar;
    while (cursor->source_at < content_end(scalar)) {
        bool blank;
        const char *unit = scalar->span.source->text.ptr + cursor->source_at;
        const uint32_t length = unit_length(scalar->style, unit, &blank);
        if (!blank)
            return length;
        cursor->source_at += length;
    }
    return 0;
}

static void seek(struct wf_yaml_cursor *cursor, size_t offset) {
    const struct wf_str text = cursor->scalar->text;
    if (cursor->scalar->is_verbatim) {
        /* Skips to the last visible character before `offset`, for the loop to take. */
        size_t last = offset < text.len ? offset : text.len;
        while (last > cursor->text_at &&
               (is_blank(text.ptr[--last]) || wf_continues_character(text.ptr[last])))
            ;
        if (last > cursor->text_at) {
            cursor->text_at = (uint32_t)last;
            cursor->source_at = content_end(cursor->scalar) - (uint32_t)(text.len - last);
        }
    }
    while (cursor->text_at < offset && cursor->text_at < text.len) {
        if (!is_blank(text.ptr[cursor->text_at])) {
            const uint32_t length = next_visible(cursor);
            cursor->source_at += length;
        }
        cursor->text_at += character_length(text.ptr + cursor->text_at);
    }
}

struct wf_span wf_yaml_locate(struct wf_yaml_cursor *cursor, size_t offset, size_t length) {
    const struct wf_yaml *scalar = cursor->scalar;
    if (cursor->text_at == 0 || offset < cursor->text_at) {
        const char *start = scalar->span.source->text.ptr + scalar->span.start;
        const size_t header =
            scalar->style == WF_YAML_BLOCK ? strcspn(start, "\n") : scalar->style != WF_YAML_PLAIN;
        *cursor = (struct wf_yaml_cursor){scalar, 0, scalar->span.start + (uint32_t)header};
    }
    seek(cursor, offset);
    struct wf_yaml_cursor end = *cursor;
    const uint32_t start = next_visible(&end) ? end.source_at : cursor->source_at;
    seek(&end, offset + length);
    return (struct wf_span){scalar->span.source, start, length ? end.source_at : start};
}
