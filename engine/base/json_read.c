/* One pass of recursive descent, which builds each value at its final size. */
#include "base/json.h"
#include "base/map.h"
#include "base/memory.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 63, RECORD_DEPTH = WF_MAX_DEPTH + 32 };
enum { LONGEST_SHARED = 48, TEXT_PER_SLOT = 64, MOST_SLOTS = 16384 };

/* Rows repeat their keys, and often their values. A short spelling that comes again gets the value
 * that it got before, unless another has taken its slot. */
struct slot {
    struct wf_str spelling;
    const struct wf_value *value;
};

struct reader {
    struct wf_arena *arena;
    struct wf_error *err;
    const char *start, *at, *end;
    int levels_left;
    bool is_limited, mends_text, is_loose;
    size_t unplaced_bytes; /* the children of lists and objects that are still open */
    struct slot *slots, spare;
    size_t slot_count;
    const struct wf_value *wide_object; /* the last one with an index of its keys */
};

static void *refuse(const struct reader *reader, const char *at, const char *problem) {
    size_t line = 1;
    const char *start = reader->start;
    for (const char *end; (end = memchr(start, '\n', (size_t)(at - start))); line++)
        start = end + 1;
    wf_error_set(reader->err, WF_ERR_INPUT, "%s at line %zu, column %zu", problem, line,
                 wf_utf8_count((struct wf_str){start, (size_t)(at - start)}) + 1);
    return NULL;
}

static char peek(const struct reader *reader, size_t ahead) {
    return ahead < (size_t)(reader->end - reader->at) ? reader->at[ahead] : '\0';
}

static char next_token(struct reader *reader) {
    char byte;
    while ((byte = peek(reader, 0)) == ' ' || byte == '\n' || byte == '\r' || byte == '\t')
        reader->at++;
    return byte;
}

static bool accept(struct reader *reader, char mark) {
    const bool found = next_token(reader) == mark;
    reader->at += found;
    return found;
}

/* For a token that does not belong here, or for text that is no token at all. */
static void *refuse_token(struct reader *reader, const char *problem) {
    const char *at = reader->at;
    while (next_token(reader) && strchr("truefalsn", *reader->at))
        reader->at++;
    if (reader->at < reader->end && !(*reader->at && strchr(",:{}[]\"-0123456789", *reader->at)))
        return refuse(reader, reader->at, "unexpected text");
    return refuse(reader, at < reader->end ? at : at - 1, problem);
}

static void *malformed(struct reader *reader) {
    return refuse_token(reader, "malformed or unfinished JSON");
}

/* Of the text from `from` to here. Its value is NULL when it is still to be built. */
static struct slot *slot_of(struct reader *reader, const char *from) {
    const struct wf_str spelling = {from, (size_t)(reader->at - from)};
    struct slot *slot = reader->slots && spelling.len <= LONGEST_SHARED
                            ? &reader->slots[wf_quick_hash(spelling) & (reader->slot_count - 1)]
                            : &reader->spare;
    if (!wf_str_equal(slot->spelling, spelling))
        *slot = (struct slot){spelling, NULL};
    return slot;
}

/* The UTF-16 unit of the \uXXXX at `ahead`, or -1. */
static long escaped_unit(const struct reader *reader, size_t ahead) {
    char hex[5] = {0};
    if (peek(reader, ahead) != '\\' || peek(reader, ahead + 1) != 'u')
        return -1;
    for (size_t i = 0; i < 4; i++) {
        hex[i] = peek(reader, ahead + 2 + i);
        if (!isxdigit((unsigned char)hex[i]))
            return -1;
    }
    return strtol(hex, NULL, 16);
}

static bool read_escape(struct reader *reader, struct wf_buf *out) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, peek(reader, 1), sizeof letters - 1);
    long code = letter ? meanings[letter - letters] : escaped_unit(reader, 0);
    if (code < 0)
        return refuse(reader, reader->at, "an unknown escape");
    if (code >= 0xD800 && code <= 0xDFFF) {
        const long low = escaped_unit(reader, 6);
        const bool is_pair = code <= 0xDBFF && low >= 0xDC00 && low <= 0xDFFF;
        if (!is_pair && !reader->mends_text)
            return refuse(reader, reader->at, "a lone surrogate");
        code = is_pair ? 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00) : 0xFFFD;
        reader->at += is_pair ? 6 : 0;
    }
    wf_buf_put_character(out, (uint32_t)code);
    reader->at += letter ? 2 : 6;
    return true;
}

static struct wf_str read_plain_text(struct reader *reader) {
    const char *from = reader->at, *at = from;
    while (at < reader->end && (unsigned char)*at >= 0x20 && *at != '"' && *at != '\\')
        at++;
    reader->at = at;
    return (struct wf_str){from, (size_t)(at - from)};
}

static const struct wf_value *read_string(struct reader *reader) {
    const char *from = reader->at++;
    struct wf_buf decoded = {0};
    struct wf_str text = read_plain_text(reader);
    for (; peek(reader, 0) == '\\'; text = read_plain_text(reader)) {
        wf_buf_add(&decoded, text.ptr, text.len);
        if (!read_escape(reader, &decoded)) {
            wf_buf_free(&decoded);
            return NULL;
        }
    }
    if (peek(reader, 0) != '"') {
        wf_buf_free(&decoded);
        return reader->at == reader->end
                   ? refuse(reader, from, "a string that never ends")
                   : refuse(reader, reader->at, "a raw control character in a string");
    }
    reader->at++;
    struct slot *slot = slot_of(reader, from);
    if (decoded.data && !slot->value) {
        wf_buf_add(&decoded, text.ptr, text.len);
        slot->value = wf_string_finish(reader->arena, &decoded);
    } else if (!slot->value) {
        text.ptr = wf_strndup(reader->arena, text.ptr, text.len);
        slot->value = wf_string_borrowed(reader->arena, text);
    }
    wf_buf_free(&decoded);
    return slot->value;
}

static bool skip_digits(struct reader *reader) {
    const char *from = reader->at;
    while ((unsigned)(peek(reader, 0) - '0') < 10)
        reader->at++;
    return reader->at > from;
}

static const struct wf_value *nearest_number(struct reader *reader, const char *from) {
    const double number =
        strtod(wf_strndup(reader->arena, from, (size_t)(reader->at - from)), NULL);
    return wf_float(reader->arena, fmax(-DBL_MAX, fmin(number, DBL_MAX)));
}

static const struct wf_value *out_of_range(struct reader *reader, const char *from,
                                           const char *problem) {
    return reader->is_loose ? nearest_number(reader, from) : refuse(reader, from, problem);
}

static const struct wf_value *integer_at(struct reader *reader, const char *from) {
    const int64_t sign = *from == '-' ? -1 : 1;
    int64_t integer = 0;
    for (const char *at = from + (sign < 0); at < reader->at; at++)
        if (__builtin_mul_overflow(integer, 10, &integer) ||
            __builtin_add_overflow(integer, sign * (*at - '0'), &integer))
            return out_of_range(reader, from, "an integer beyond 64 bits (quote it)");
    return wf_int(reader->arena, integer);
}

static const struct wf_value *float_at(struct reader *reader, const char *from) {
    char digits[LONGEST_NUMBER + 1] = {0};
    const double number = strtod(memcpy(digits, from, (size_t)(reader->at - from)), NULL);
    return isfinite(number) ? wf_float(reader->arena, number)
                            : out_of_range(reader, from, "a number out of range");
}

static const struct wf_value *read_number(struct reader *reader) {
    const char *from = reader->at;
    reader->at += *from == '-';
    const char *digits = reader->at;
    bool well_formed = skip_digits(reader) && (*digits != '0' || reader->at == digits + 1);
    const char *integer_end = reader->at;
    if (well_formed && peek(reader, 0) == '.') {
        reader->at++;
        well_formed = skip_digits(reader);
    }
    if (well_formed && (peek(reader, 0) | 0x20) == 'e') {
        reader->at += peek(reader, 1) == '+' || peek(reader, 1) == '-' ? 2 : 1;
        well_formed = skip_digits(reader);
    }
    if (!well_formed)
        return refuse(reader, from, "a malformed number");
    if (reader->at - from > LONGEST_NUMBER)
        return out_of_range(reader, from, "a number of more than 63 characters");
    struct slot *slot = slot_of(reader, from);
    if (!slot->value)
        slot->value = reader->at == integer_end ? integer_at(reader, from) : float_at(reader, from);
    return slot->value;
}

/* Of one list or object: the last few on the stack, and any before them on the heap. */
struct children {
    struct wf_buf earlier;
    size_t count, recent_bytes;
    char recent[16 * sizeof(struct wf_member)];
};

static bool add_child(struct reader *reader, struct children *children, const void *child,
                      size_t size) {
    if (children->recent_bytes == sizeof children->recent) {
        wf_buf_add(&children->earlier, children->recent, sizeof children->recent);
        children->recent_bytes = 0;
    }
    memcpy(children->recent + children->recent_bytes, child, size);
    children->recent_bytes += size;
    children->count++;
    reader->unplaced_bytes += size;
    return !reader->is_limited || wf_memory_allows(reader->unplaced_bytes) ||
           wf_memory_refuse(reader->err);
}

static const struct wf_value *read_value(struct reader *reader);

static bool read_item(struct reader *reader, struct children *children) {
    const struct wf_value *item = read_value(reader);
    return item && add_child(reader, children, (const void *)&item, sizeof(void *));
}

static bool read_member(struct reader *reader, struct children *children) {
    const struct wf_value *key =
        next_token(reader) == '"' ? read_string(reader) : malformed(reader);
    if (!key)
        return false;
    const struct wf_member member = {key->string,
                                     accept(reader, ':') ? read_value(reader) : malformed(reader)};
    return member.value && add_child(reader, children, &member, sizeof member);
}

static const struct wf_value *build(struct reader *reader, struct children *children,
                                    bool is_list) {
    void *array;
    if (children->earlier.data) {
        wf_buf_add(&children->earlier, children->recent, children->recent_bytes);
        array = wf_buf_finish(&children->earlier, reader->arena);
    } else {
        array = memcpy(wf_arena_reserve(reader->arena, children->recent_bytes), children->recent,
                       children->recent_bytes);
    }
    if (is_list)
        return wf_list(reader->arena, (const struct wf_value *const *)array, children->count);
    struct wf_object_builder builder = {.arena = reader->arena,
                                        .members = array,
                                        .count = children->count,
                                        .similar = reader->wide_object};
    const struct wf_value *object = wf_object_done(&builder);
    if (object->count > WF_SMALL_OBJECT)
        reader->wide_object = object;
    if (!builder.repeated || reader->is_loose)
        return object;
    wf_error_set(reader->err, WF_ERR_INPUT, "the key \"%s\" stands twice in one object",
                 builder.repeated);
    return NULL;
}

/* Not inlined, so that a scalar does not pay for its frame. */
static __attribute__((noinline)) const struct wf_value *read_container(struct reader *reader) {
    if (reader->levels_left == 0)
        return refuse(reader, reader->at, "nesting deeper than 128 levels");
    const char *from = reader->at++;
    const bool is_list = *from == '[';
    if (accept(reader, is_list ? ']' : '}'))
        return is_list ? wf_empty_list() : wf_empty_object();
    struct children children; /* `recent` is not worth zeroing */
    children.earlier = (struct wf_buf){0};
    children.count = children.recent_bytes = 0;
    reader->levels_left--;
    bool ok;
    do
        ok = is_list ? read_item(reader, &children) : read_member(reader, &children);
    while (ok && accept(reader, ','));
    reader->levels_left++;
    reader->unplaced_bytes -= children.earlier.length + children.recent_bytes;
    struct slot *slot = NULL;
    if (ok)
        slot = accept(reader, is_list ? ']' : '}') ? slot_of(reader, from) : malformed(reader);
    if (slot && !slot->value)
        slot->value = build(reader, &children, is_list);
    wf_buf_free(&children.earlier);
    return slot ? slot->value : NULL;
}

static bool accept_word(struct reader *reader, const char *word) {
    const struct wf_str rest = {reader->at, (size_t)(reader->end - reader->at)};
    const bool found = wf_str_starts_with(rest, wf_str_of(word));
    reader->at += found ? strlen(word) : 0;
    return found;
}

static const struct wf_value *read_value(struct reader *reader) {
    const char byte = next_token(reader);
    if (byte == '"')
        return read_string(reader);
    if (byte == '-' || (byte >= '0' && byte <= '9'))
        return read_number(reader);
    if (byte == '[' || byte == '{')
        return read_container(reader);
    if (accept_word(reader, "true") || accept_word(reader, "false"))
        return wf_bool(byte == 't');
    return accept_word(reader, "null") ? wf_null() : malformed(reader);
}

static const struct wf_value *parse(struct reader reader, struct wf_str text) {
    text = wf_without_bom(text);
    if (wf_str_trim(text).len == 0) {
        wf_error_set(reader.err, WF_ERR_INPUT, "empty text where JSON was expected");
        return NULL;
    }
    if (reader.mends_text)
        text = wf_utf8_repair(reader.arena, text);
    reader.start = reader.at = text.ptr;
    reader.end = text.ptr + text.len;
    const size_t valid = reader.mends_text ? text.len : wf_utf8_valid_length(text);
    if (valid < text.len)
        return refuse(&reader, text.ptr + valid, "a byte that is not UTF-8");
    for (size_t count = 16; count <= MOST_SLOTS && count <= text.len / TEXT_PER_SLOT; count *= 2)
        reader.slot_count = count;
    reader.slots = reader.slot_count ? wf_calloc(reader.slot_count, sizeof(struct slot)) : NULL;
    const struct wf_value *value = read_value(&reader);
    free(reader.slots);
    const char *value_end = reader.at;
    if (!value || (!next_token(&reader) && reader.at == reader.end))
        return value;
    reader.at = value_end;
    return refuse_token(&reader, "more text after the value");
}

const struct wf_value *wf_json_parse(struct wf_arena *arena, struct wf_str text,
                                     struct wf_error *err) {
    return parse((struct reader){arena, err, .levels_left = WF_MAX_DEPTH}, text);
}

const struct wf_value *wf_json_parse_limited(struct wf_arena *arena, struct wf_str text,
                                             struct wf_error *err) {
    return parse((struct reader){arena, err, .levels_left = WF_MAX_DEPTH, .is_limited = true},
                 text);
}

const struct wf_value *wf_json_parse_message(struct wf_arena *arena, struct wf_str text,
                                             struct wf_error *err) {
    return parse((struct reader){arena, err, .levels_left = WF_MAX_DEPTH, .mends_text = true},
                 text);
}

const struct wf_value *wf_json_parse_loosely(struct wf_arena *arena, struct wf_str text,
                                             struct wf_error *err) {
    return parse((struct reader){arena, err, .levels_left = WF_MAX_DEPTH, .mends_text = true,
                                 .is_loose = true},
                 text);
}

const struct wf_value *wf_json_parse_record(struct wf_arena *arena, struct wf_str text,
                                            struct wf_error *err) {
    return parse((struct reader){arena, err, .levels_left = RECORD_DEPTH}, text);
}
