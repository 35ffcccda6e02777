/* cJSON reads the structure. It is lax about tokens, rounds integers and cuts strings at a NUL, so
 * a first pass checks each token and keeps the spelling of each number. */
#include "base/json.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Stands for \u0000 on the way through cJSON. It is not UTF-8, so no checked text holds it. */
#define NUL_MARK "\xC0\x80"

enum { LONGEST_NUMBER = 63, RECORD_DEPTH = WF_MAX_DEPTH + 32 };

struct reader {
    struct wf_arena *arena;
    struct wf_str text;
    size_t at;
    struct wf_list_builder numbers; /* in the order of the text */
    size_t numbers_used;
    struct wf_buf marked; /* the text up to `marked_to`, once it has shown a \u0000 */
    size_t marked_to;
    struct wf_error *err;
};

static bool refuse(const struct reader *reader, size_t offset, const char *problem) {
    size_t line = 1, start = 0;
    for (size_t i = 0; i < offset; i++) {
        if (reader->text.ptr[i] == '\n') {
            line++;
            start = i + 1;
        }
    }
    const size_t column = wf_utf8_count((struct wf_str){reader->text.ptr + start, offset - start});
    return WF_FAIL(reader->err, WF_ERR_INPUT, "%s at line %zu, column %zu", problem, line,
                   column + 1);
}

static char peek(const struct reader *reader, size_t ahead) {
    return reader->at + ahead < reader->text.len ? reader->text.ptr[reader->at + ahead] : '\0';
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

static bool scan_escape(struct reader *reader) {
    const char letter = peek(reader, 1);
    if (letter && strchr("\"\\/bfnrt", letter)) {
        reader->at += 2;
        return true;
    }
    const long unit = escaped_unit(reader, 0);
    if (unit < 0)
        return refuse(reader, reader->at, "an unknown escape");
    if (unit >= 0xD800 && unit <= 0xDFFF) {
        const long low = escaped_unit(reader, 6);
        if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
            return refuse(reader, reader->at, "a lone surrogate");
        reader->at += 6;
    } else if (unit == 0) {
        wf_buf_add(&reader->marked, reader->text.ptr + reader->marked_to,
                   reader->at - reader->marked_to);
        wf_buf_puts(&reader->marked, NUL_MARK);
        reader->marked_to = reader->at + 6;
    }
    reader->at += 6;
    return true;
}

static bool scan_string(struct reader *reader) {
    const size_t start = reader->at++;
    while (reader->at < reader->text.len) {
        const unsigned char byte = (unsigned char)reader->text.ptr[reader->at];
        if (byte < 0x20)
            return refuse(reader, reader->at, "a raw control character in a string");
        if (byte != '\\')
            reader->at++;
        else if (!scan_escape(reader))
            return false;
        if (byte == '"')
            return true;
    }
    return refuse(reader, start, "a string that never ends");
}

static bool scan_digits(struct reader *reader) {
    const size_t start = reader->at;
    while (isdigit((unsigned char)peek(reader, 0)))
        reader->at++;
    return reader->at > start;
}

static bool scan_number(struct reader *reader) {
    const size_t start = reader->at;
    reader->at += peek(reader, 0) == '-';
    bool well_formed =
        !(peek(reader, 0) == '0' && isdigit((unsigned char)peek(reader, 1))) && scan_digits(reader);
    const size_t integer_end = reader->at;
    if (well_formed && peek(reader, 0) == '.') {
        reader->at++;
        well_formed = scan_digits(reader);
    }
    if (well_formed && (peek(reader, 0) == 'e' || peek(reader, 0) == 'E')) {
        reader->at += peek(reader, 1) == '+' || peek(reader, 1) == '-' ? 2 : 1;
        well_formed = scan_digits(reader);
    }
    if (!well_formed)
        return refuse(reader, start, "a malformed number");
    if (reader->at - start > LONGEST_NUMBER)
        return refuse(reader, start, "a number of more than 63 characters");
    char digits[LONGEST_NUMBER + 1] = {0};
    memcpy(digits, reader->text.ptr + start, reader->at - start);
    if (reader->at == integer_end) {
        errno = 0;
        wf_list_add(&reader->numbers, wf_int(reader->arena, strtoll(digits, NULL, 10)));
        return errno == 0 || refuse(reader, start, "an integer beyond 64 bits (quote it)");
    }
    const double number = strtod(digits, NULL);
    wf_list_add(&reader->numbers, wf_float(reader->arena, number));
    return isfinite(number) || refuse(reader, start, "a number out of range");
}

static bool scan_tokens(struct reader *reader, int max_depth) {
    const size_t valid = wf_utf8_valid_length(reader->text);
    if (valid < reader->text.len)
        return refuse(reader, valid, "a byte that is not UTF-8");
    int depth = 0;
    while (reader->at < reader->text.len) {
        const char byte = peek(reader, 0);
        if (byte == '"' || byte == '-' || isdigit((unsigned char)byte)) {
            if (!(byte == '"' ? scan_string(reader) : scan_number(reader)))
                return false;
            continue;
        }
        if (!byte || !strchr(" ,:\n{}[]\r\ttruefalsn", byte))
            return refuse(reader, reader->at, "unexpected text");
        depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
        if (depth > max_depth)
            return refuse(reader, reader->at, "nesting deeper than 128 levels");
        reader->at++;
    }
    return true;
}

static struct wf_str restore_nuls(const struct reader *reader, char *text) {
    if (!reader->marked.data)
        return wf_str_of(text);
    size_t length = 0;
    for (const char *from = text; *from; from++) {
        const bool is_mark = *from == NUL_MARK[0];
        text[length++] = is_mark ? '\0' : *from;
        from += is_mark;
    }
    return (struct wf_str){text, length};
}

static const struct wf_value *convert(struct reader *reader, const cJSON *node);

static const struct wf_value *convert_object(struct reader *reader, const cJSON *node) {
    struct wf_object_builder builder = {.arena = reader->arena};
    for (const cJSON *child = node->child; child; child = child->next) {
        const struct wf_value *value = convert(reader, child);
        if (!value)
            return NULL;
        wf_object_put_n(&builder, restore_nuls(reader, child->string), value);
    }
    const struct wf_value *object = wf_object_done(&builder);
    if (object->count == builder.count)
        return object;
    /* The first key that did not keep a place of its own is the repeated one. */
    const cJSON *child = node->child;
    for (size_t i = 0; i < object->count && child && child->next; i++, child = child->next)
        if (strcmp(child->string, object->members[i].key.ptr) != 0)
            break;
    wf_error_set(reader->err, WF_ERR_INPUT, "the key \"%s\" stands twice in one object",
                 child ? child->string : "");
    return NULL;
}

static const struct wf_value *convert(struct reader *reader, const cJSON *node) {
    if (cJSON_IsNumber(node))
        return reader->numbers_used < reader->numbers.count
                   ? reader->numbers.items[reader->numbers_used++]
                   : NULL;
    if (cJSON_IsString(node))
        return wf_string_n(reader->arena, restore_nuls(reader, node->valuestring));
    if (cJSON_IsObject(node))
        return convert_object(reader, node);
    if (!cJSON_IsArray(node))
        return cJSON_IsNull(node) ? wf_null() : wf_bool(cJSON_IsTrue(node));
    const size_t count = (size_t)cJSON_GetArraySize(node);
    const struct wf_value **items = WF_NEW_ARRAY(reader->arena, const struct wf_value *, count);
    size_t filled = 0;
    for (const cJSON *child = node->child; child; child = child->next) {
        items[filled] = convert(reader, child);
        if (!items[filled++])
            return NULL;
    }
    return wf_list(reader->arena, items, count);
}

static const struct wf_value *read_structure(struct reader *reader) {
    if (reader->marked.data) {
        wf_buf_add(&reader->marked, reader->text.ptr + reader->marked_to,
                   reader->text.len - reader->marked_to);
        reader->text = (struct wf_str){reader->marked.data, reader->marked.length};
    }
    const struct wf_str text = reader->text;
    const char *end = text.ptr;
    cJSON *root = cJSON_ParseWithLengthOpts(text.ptr, text.len, &end, false);
    const size_t offset = (size_t)(end - text.ptr);
    const struct wf_value *value = NULL;
    if (!root)
        refuse(reader, offset, "malformed or unfinished JSON");
    else if (wf_str_trim((struct wf_str){end, text.len - offset}).len)
        refuse(reader, offset, "more text after the value");
    else
        value = convert(reader, root);
    cJSON_Delete(root);
    return value;
}

static const struct wf_value *parse(struct wf_arena *arena, struct wf_str text, int max_depth,
                                    struct wf_error *err) {
    if (wf_str_starts_with(text, wf_str_of("\xEF\xBB\xBF")))
        text = (struct wf_str){text.ptr + 3, text.len - 3};
    if (wf_str_trim(text).len == 0) {
        wf_error_set(err, WF_ERR_INPUT, "empty text where JSON was expected");
        return NULL;
    }
    struct wf_arena scratch = {0};
    struct reader reader = {.arena = arena, .text = text, .numbers.arena = &scratch, .err = err};
    const struct wf_value *value = scan_tokens(&reader, max_depth) ? read_structure(&reader) : NULL;
    wf_buf_free(&reader.marked);
    wf_arena_release(&scratch);
    return value;
}

const struct wf_value *wf_json_parse(struct wf_arena *arena, struct wf_str text,
                                     struct wf_error *err) {
    return parse(arena, text, WF_MAX_DEPTH, err);
}

const struct wf_value *wf_json_parse_record(struct wf_arena *arena, struct wf_str text,
                                            struct wf_error *err) {
    return parse(arena, text, RECORD_DEPTH, err);
}
