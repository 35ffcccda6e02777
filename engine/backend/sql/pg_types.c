#include "backend/sql/pg_types.h"

#include "base/json.h"
#include "lang/schema/decimal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum {
    SAFE_DIGITS = 15, /* a double gives back any decimal of so many */
    MOST_DIGITS = 17,
    DEEPEST_JSON = WF_MAX_DEPTH - 16, /* it will lie in arrays, a row and an output */
};

static bool is_json(const struct wf_pg_type *type) {
    return type->oid == WF_PG_JSON || type->oid == WF_PG_JSONB;
}

/* The number that is written as this decimal is, or NULL. */
static const struct wf_value *exact_number(struct wf_arena *arena, const char *text) {
    const struct wf_value *number = wf_read_decimal(arena, text);
    if (!wf_is(number, WF_FLOAT))
        return number;
    const char *first = text + strspn(text, "-0."), *end = text + strcspn(text, "eE");
    while (end > first && strchr("0.", end[-1]))
        end--;
    uint64_t digits = 0;
    size_t count = 0;
    for (const char *at = first; at < end && count <= MOST_DIGITS; at++)
        if (*at != '.' && ++count)
            digits = digits * 10 + (uint64_t)(*at - '0');
    if (!count || (isnormal(number->number) && count <= SAFE_DIGITS) ||
        (count <= MOST_DIGITS && wf_digits_of(number).digits == digits))
        return number;
    const char *point = strchr(text, '.');
    return point && !point[1 + strspn(point + 1, "0")]
               ? wf_read_decimal(arena, wf_strndup(arena, text, (size_t)(point - text)))
               : NULL;
}

static void put_json_number(struct wf_buf *out, struct wf_str spelling) {
    if (spelling.len <= SAFE_DIGITS && strspn(spelling.ptr, "-.0123456789") == spelling.len) {
        wf_buf_add(out, spelling.ptr, spelling.len);
        return;
    }
    struct wf_arena scratch = {0};
    const char *text = wf_strndup(&scratch, spelling.ptr, spelling.len);
    const struct wf_value *number = exact_number(&scratch, text);
    if (number)
        wf_json_write(out, number);
    else
        wf_buf_printf(out, "\"%s\"", text);
    wf_arena_release(&scratch);
}

/* The server has checked its form. A number that would be rounded is put in quotes first. */
static const struct wf_value *decode_json(struct wf_arena *arena, const char *text,
                                          struct wf_error *err) {
    struct wf_buf exact = {0};
    for (size_t length; *text; text += length) {
        if (*text == '-' || isdigit((unsigned char)*text)) {
            length = strspn(text, "0123456789+-.eE");
            put_json_number(&exact, (struct wf_str){text, length});
            continue;
        }
        length = *text == '"' ? 1 : strcspn(text, "\"-0123456789");
        while (*text == '"' && text[length] && text[length] != '"')
            length += text[length] == '\\' && text[length + 1] ? 2 : 1;
        length += *text == '"' && text[length];
        wf_buf_add(&exact, text, length);
    }
    const struct wf_value *value = wf_json_parse_limited(arena, wf_buf_str(&exact), err);
    wf_buf_free(&exact);
    if (wf_count(value) && value->depth > DEEPEST_JSON) {
        wf_error_set(err, WF_ERR_OUTPUT, "nesting deeper than %d levels", DEEPEST_JSON);
        value = NULL;
    }
    if (!value && err->kind != WF_ERR_LIMIT)
        wf_error_hint(err, "select it as text, with ::text");
    return value;
}

/* Reads the number after the separator at `*at`. */
static int next_field(char **at) { return (int)strtol(*at + 1, at, 10); }

/* "2026-03-01 10:30:00.25+01" becomes "2026-03-01T09:30:00.25Z". An old offset has seconds. */
static const struct wf_value *decode_time(struct wf_arena *arena, const char *text, bool has_zone) {
    if (!isdigit((unsigned char)*text))
        return wf_string(arena, text);
    char *at;
    const int year = (int)strtol(text, &at, 10);
    struct tm time = {.tm_year = (wf_ends_with(text, " BC") ? 1 - year : year) - 1900};
    time.tm_mon = next_field(&at) - 1;
    time.tm_mday = next_field(&at);
    time.tm_hour = next_field(&at);
    time.tm_min = next_field(&at);
    time.tm_sec = next_field(&at);
    const char *fraction = at;
    const size_t fraction_length = strspn(at, ".0123456789");
    at += fraction_length;
    const int sign = *at == '-' ? -1 : 1;
    for (int unit = 3600; unit && *at && strchr("+-:", *at); unit /= 60)
        time.tm_sec -= sign * unit * next_field(&at);
    timegm(&time);
    const int utc_year = time.tm_year + 1900;
    return wf_stringf(arena, "%04d-%02d-%02dT%02d:%02d:%02d%.*s%s%s",
                      utc_year > 0 ? utc_year : 1 - utc_year, time.tm_mon + 1, time.tm_mday,
                      time.tm_hour, time.tm_min, time.tm_sec, (int)fraction_length, fraction,
                      has_zone ? "Z" : "", utc_year > 0 ? "" : " BC");
}

static const struct wf_value *decode_element(struct wf_arena *arena, const struct wf_pg_type *array,
                                             const char **cursor, struct wf_error *err) {
    const char *at = *cursor;
    const bool is_quoted = *at == '"';
    const char ends[] = {is_quoted ? '"' : '}', (char)(is_quoted ? '"' : array->delimiter), '\0'};
    struct wf_buf text = {0};
    for (at += is_quoted; !strchr(ends, *at); at++) {
        at += *at == '\\' && at[1];
        wf_buf_putc(&text, *at);
    }
    *cursor = at + (is_quoted && *at);
    const struct wf_value *value =
        !is_quoted && wf_text_equal(wf_buf_text(&text), "NULL")
            ? wf_null()
            : wf_pg_decode(arena, array->element, wf_buf_text(&text), err);
    wf_buf_free(&text);
    return value;
}

static const struct wf_value *decode_array(struct wf_arena *arena, const struct wf_pg_type *type,
                                           const char **at, int depth, struct wf_error *err) {
    enum { MOST_DIMENSIONS = 6 };
    struct wf_list_builder items = {.arena = arena};
    for (++*at; **at && **at != '}'; *at += **at == type->delimiter) {
        const struct wf_value *item = **at == '{' && depth < MOST_DIMENSIONS
                                          ? decode_array(arena, type, at, depth + 1, err)
                                          : decode_element(arena, type, at, err);
        if (!item)
            return NULL;
        wf_list_add(&items, item);
    }
    *at += **at == '}';
    return wf_list_done(&items);
}

const struct wf_value *wf_pg_decode(struct wf_arena *arena, const struct wf_pg_type *type,
                                    const char *text, struct wf_error *err) {
    /* Bounds other than 1 stand before the brace. */
    const char *brace = type->element ? strchr(text, '{') : NULL;
    if (brace)
        return decode_array(arena, type, &brace, 1, err);
    const struct wf_value *number = NULL;
    switch (type->oid) {
    case WF_PG_BOOL:
        return wf_bool(*text == 't');
    case WF_PG_JSON:
    case WF_PG_JSONB:
        return decode_json(arena, text, err);
    case WF_PG_TIMESTAMP:
    case WF_PG_TIMESTAMPTZ:
        return decode_time(arena, text, type->oid == WF_PG_TIMESTAMPTZ);
    case WF_PG_INT2:
    case WF_PG_INT4:
    case WF_PG_INT8:
    case WF_PG_OID:
    case WF_PG_NUMERIC:
        number = exact_number(arena, text);
        break;
    case WF_PG_FLOAT4:
    case WF_PG_FLOAT8:
        number = isfinite(strtod(text, NULL)) ? wf_float(arena, strtod(text, NULL)) : NULL;
        break;
    default:
        break;
    }
    return number ? number : wf_string(arena, text);
}

static void encode_array(struct wf_arena *arena, const struct wf_pg_type *type,
                         const struct wf_value *list, struct wf_buf *out) {
    wf_buf_putc(out, '{');
    for (size_t i = 0; i < list->count; i++) {
        const struct wf_value *item = list->items[i];
        wf_buf_add(out, &type->delimiter, i > 0);
        if (item->type == WF_NULL) {
            wf_buf_puts(out, "NULL");
        } else if (item->type == WF_LIST && !is_json(type->element) && !type->element->element) {
            encode_array(arena, type, item, out);
        } else {
            const struct wf_str text = is_json(type->element)
                                           ? wf_str_of(wf_json(arena, item))
                                           : wf_pg_encode(arena, type->element, item);
            wf_buf_putc(out, '"');
            for (size_t k = 0; k < text.len; k++) {
                wf_buf_add(out, "\\", text.ptr[k] == '"' || text.ptr[k] == '\\');
                wf_buf_putc(out, text.ptr[k]);
            }
            wf_buf_putc(out, '"');
        }
    }
    wf_buf_putc(out, '}');
}

struct wf_str wf_pg_encode(struct wf_arena *arena, const struct wf_pg_type *type,
                           const struct wf_value *value) {
    /* 20.0 is a whole number here, and to the server only 20 is. */
    if (value->type == WF_FLOAT && fabs(value->number) < 0x1p53 &&
        value->number == trunc(value->number))
        return wf_str_of(wf_format(arena, "%.0f", value->number));
    if (value->type != WF_LIST || !type->element)
        return wf_value_text(arena, value);
    struct wf_buf text = {0};
    encode_array(arena, type, value, &text);
    return wf_buf_finish_str(&text, arena);
}
