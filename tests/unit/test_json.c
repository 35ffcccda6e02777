#include "unit.h"

#include "base/digest.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct json_case {
    const char *name, *text, *written, *refusal;
} cases[] = {
    {"big_integer", "3544790567247868102", "3544790567247868102", NULL},
    {"smallest_integer", "[-9223372036854775808]", "[-9223372036854775808]", NULL},
    {"floats", "[0.30000000000000004,1.0,1e2,-0.5]", "[0.30000000000000004,1.0,100.0,-0.5]", NULL},
    {"nul", "{\"a\\u0000b\":\"c\\u0000\"}", "{\"a\\u0000b\":\"c\\u0000\"}", NULL},
    {"escaped_backslash_before_u", "\"\\\\u0000\"", "\"\\\\u0000\"", NULL},
    {"surrogate_pair", "\"\\ud83d\\ude00\"", "\"\xF0\x9F\x98\x80\"", NULL},
    {"bom_and_space", "\xEF\xBB\xBF {\"a\" : [true, null]}\r\n", "{\"a\":[true,null]}", NULL},
    {"integer_too_big", "9223372036854775808", NULL, "beyond 64 bits"},
    {"float_too_big", "1e999", NULL, "out of range"},
    {"repeated_key", "{\"a\":1,\"b\":2,\"b\":3,\"c\":4}", NULL, "\"b\" stands twice"},
    {"trailing_text", "{} {}", NULL, "more text"},
    {"leading_zero", "[01]", NULL, "malformed number"},
    {"bare_point", "1.", NULL, "malformed number"},
    {"lone_surrogate", "\"\\ud800\"", NULL, "lone surrogate"},
    {"bad_escape", "\"\\uZZZZ\"", NULL, "unknown escape"},
    {"raw_newline", "\"a\nb\"", NULL, "control character"},
    {"not_utf8", "\n \"\xFF\"", NULL, "not UTF-8 at line 2, column 3"},
    {"unfinished", "[1,", NULL, "unfinished"},
    {"escapes", "\"a\\n\\/\\u00e9\\u20ACb\"",
     "\"a\\n/\xC3\xA9\xE2\x82\xAC"
     "b\"",
     NULL},
    {"integer_too_small", "-9223372036854775809", NULL, "beyond 64 bits"},
    {"trailing_comma", "[1,\n2,]", NULL, "malformed or unfinished JSON at line 2, column 3"},
    {"missing_colon", "{\"a\" 1}", NULL, "malformed or unfinished JSON at line 1, column 6"},
    {"wrong_bracket", "[1}", NULL, "malformed or unfinished JSON at line 1, column 3"},
    {"prose", "not JSON", NULL, "unexpected text at line 1, column 2"},
    {"prose_after", "{}\nDone", NULL, "unexpected text at line 2, column 1"},
    {"open_string", "[\"a\\n", NULL, "never ends at line 1, column 2"},
    {"empty", " ", NULL, "empty"},
};

static void test_case(void **state) {
    const struct json_case *row = *state;
    struct wf_arena arena = {0};
    struct wf_error err = {0};
    const struct wf_value *value = wf_json_parse(&arena, wf_str_of(row->text), &err);
    assert_int_equal(value != NULL, row->written != NULL);
    if (value)
        assert_string_equal(wf_json(&arena, value), row->written);
    else
        assert_contains(err.message, row->refusal);
    wf_arena_release(&arena);
}

static void test_depth_limit(void **state) {
    (void)state;
    for (size_t depth = WF_MAX_DEPTH; depth <= WF_MAX_DEPTH + 1; depth++) {
        struct wf_arena arena = {0};
        struct wf_error err;
        char *text = WF_NEW_ARRAY(&arena, char, depth * 2 + 1);
        memset((char *)memset(text, '[', depth) + depth, ']', depth);
        assert_int_equal(wf_json_parse(&arena, wf_str_of(text), &err) != NULL,
                         depth == WF_MAX_DEPTH);
        wf_arena_release(&arena);
    }
}

static void test_large_object_keeps_first_place_and_last_value(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_object_builder builder = {.arena = &arena};
    for (int i = 0; i < 300; i++)
        wf_object_put(&builder, wf_format(&arena, "k%d", i % 100), wf_int(&arena, i));
    const struct wf_value *object = wf_value_copy(&arena, wf_object_done(&builder));
    assert_int_equal(object->count, 100);
    for (int i = 0; i < 100; i++) {
        assert_string_equal(object->members[i].key.ptr, wf_format(&arena, "k%d", i));
        assert_int_equal(wf_get_int(object, object->members[i].key.ptr, -1), 200 + i);
    }
    wf_arena_release(&arena);
}

/* Long enough for repeated spellings to share a value, with objects wide enough for an index. */
static void test_rows_read_back_whole(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_buf text = {0};
    for (int row = 0; row < 20000; row++) {
        wf_buf_printf(&text, "%c{\"pair\":[%d,\"%d\"]", row ? ',' : '[', row % 7, row % 7);
        for (int i = 0; i < 10 + row / 3 % 9; i++)
            wf_buf_printf(&text, ",\"k%d\":%d", (i * 7 + row / 100) % 23, row % 50 + i);
        wf_buf_putc(&text, '}');
    }
    wf_buf_putc(&text, ']');
    const struct wf_value *rows = json_of(&arena, text.data);
    assert_true(strcmp(wf_json(&arena, rows), text.data) == 0);
    for (size_t i = 0; i < rows->count; i++)
        for (size_t j = 0; j < rows->items[i]->count; j++)
            assert_ptr_equal(wf_get_n(rows->items[i], rows->items[i]->members[j].key),
                             rows->items[i]->members[j].value);
    wf_buf_free(&text);
    wf_arena_release(&arena);
}

static void test_equality_and_digest(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_value *a = json_of(&arena, "{\"a\":1,\"b\":[2]}");
    assert_true(wf_value_equal(a, json_of(&arena, "{\"b\":[2.0],\"a\":1}")));
    assert_false(
        wf_value_equal(json_of(&arena, "9007199254740993"), json_of(&arena, "9007199254740992.0")));
    const struct wf_digest reordered = wf_digest_value(json_of(&arena, "{\"b\":[2],\"a\":1}"));
    const struct wf_digest spelled = wf_digest_bytes(wf_str_of("{\"a\":1,\"b\":[2]}"));
    assert_string_equal(reordered.hex, spelled.hex);
    wf_arena_release(&arena);
}

/* Wraps each 1 in a list, and refuses a 0. */
static const struct wf_value *wrap_ones(void *arena, const struct wf_value *value) {
    if (!wf_is(value, WF_INT))
        return wf_value_map(arena, value, wrap_ones, arena);
    return value->integer == 0 ? NULL : value->integer == 1 ? WF_LIST_OF(arena, value) : value;
}

static void test_map_copies_only_what_changes(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_value *before = json_quoted(&arena, "{'same':[2,{}],'changed':[2,1,3]}");
    const struct wf_value *after = wrap_ones(&arena, before);
    assert_string_equal(wf_json(&arena, after), "{\"same\":[2,{}],\"changed\":[2,[1],3]}");
    assert_ptr_equal(wf_get(after, "same"), wf_get(before, "same"));
    assert_int_equal(wrap_ones(&arena, json_quoted(&arena, "{'a':1}"))->depth, 2);
    assert_null(wrap_ones(&arena, json_quoted(&arena, "[1,{'a':0}]")));
    wf_arena_release(&arena);
}

/* Fingerprints are digests of this text, so a number's spelling must never change. */
static void test_numbers_are_spelt_as_by_printf(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    unsigned short seed[3] = {1, 2, 3};
    char want[32];
    for (int i = 0; i < 100000; i++) {
        const int64_t units = (int64_t)((erand48(seed) - 0.5) * pow(10, i % 16));
        snprintf(want, sizeof want, "%lld", (long long)units);
        assert_string_equal(wf_json(&arena, wf_int(&arena, units)), want);
        const double number = (double)units / pow(10, i / 16 % 9);
        const int length = snprintf(want, sizeof want, "%.15g", number);
        snprintf(want + length, sizeof want - (size_t)length, "%s",
                 strpbrk(want, ".e") ? "" : ".0");
        assert_string_equal(wf_json(&arena, wf_float(&arena, number)), want);
    }
    static const char edges[] = "[-9223372036854775808,9223372036854775807,-0.0,0.0001,9.9e-05]";
    assert_string_equal(wf_json(&arena, json_of(&arena, edges)), edges);
    wf_arena_release(&arena);
}

static void test_a_message_loses_only_its_bad_characters(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_error err;
    const char *text = "[\"\\ud83d\\u0041\", \"\\udc00\\ud83d\\ude00\", \"\xFF\", \"\\ud83d\"]";
    assert_string_equal(wf_json(&arena, wf_json_parse_message(&arena, wf_str_of(text), &err)),
                        "[\"\uFFFDA\",\"\uFFFD😀\",\"\uFFFD\",\"\uFFFD\"]");
    const struct wf_str odd = wf_str_of("{\"a\": 1, \"a\": 18446744073709551615}");
    assert_null(wf_json_parse_message(&arena, odd, &err));
    assert_true(wf_number(wf_get(wf_json_parse_loosely(&arena, odd, &err), "a"), 0) > 1.8e19);
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(rows, cases, test_case);
    const struct CMUnitTest others[] = {
        cmocka_unit_test(test_depth_limit),
        cmocka_unit_test(test_a_message_loses_only_its_bad_characters),
        cmocka_unit_test(test_numbers_are_spelt_as_by_printf),
        cmocka_unit_test(test_large_object_keeps_first_place_and_last_value),
        cmocka_unit_test(test_rows_read_back_whole),
        cmocka_unit_test(test_equality_and_digest),
        cmocka_unit_test(test_map_copies_only_what_changes),
    };
    return cmocka_run_group_tests(rows, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}
