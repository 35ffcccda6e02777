#include "lang/compiler/compile.h"
#include "lang/yaml/yaml.h"
#include "unit.h"

/* The value as JSON, or else the first line of the messages. */
static const char *outcome(struct wf_arena *arena, const char *path, struct wf_str bytes) {
    struct wf_diags diags = {.arena = arena};
    const struct wf_value *value = wf_read_data(arena, path, bytes, &diags);
    struct wf_buf text = {0};
    wf_diags_render(&text, &diags, false);
    assert_int_equal(value == NULL, text.length > 0);
    if (value)
        return wf_json(arena, value);
    wf_buf_truncate(&text, strcspn(text.data, "\n"));
    return wf_buf_finish(&text, arena);
}

static const struct data_case {
    const char *name, *yaml, *want;
} cases[] = {
    {"yes_and_no_are_text", "[Yes, No, on, off, y, 12:30, 2026-03-01, 1_000, 0b1, 1.2.3, ., -.]",
     "[\"Yes\",\"No\",\"on\",\"off\",\"y\",\"12:30\",\"2026-03-01\",\"1_000\",\"0b1\",\"1.2.3\","
     "\".\",\"-.\"]"},
    {"core_scalars", "[~, Null, TRUE, false, -12, +7, 0x1F, 0o17, 010, .5, -25e-1, '1']",
     "[null,null,true,false,-12,7,31,15,10,0.5,-2.5,\"1\"]"},
    {"exact_integers", "[3544790567247868102, -9223372036854775808]",
     "[3544790567247868102,-9223372036854775808]"},
    {"keys_are_text", "{1: a, true: b, 0x10: c}", "{\"1\":\"a\",\"true\":\"b\",\"0x10\":\"c\"}"},
    {"nul_is_kept", "\"a\\0b\"", "\"a\\u0000b\""},
    {"expressions_are_text", "a: ${{ x }}", "{\"a\":\"${{ x }}\"}"},
    {"empty", "# nothing\n", "null"},
    {"one_marked_document", "%YAML 1.2\n---\na: 1\n...\n", "{\"a\":1}"},
    {"merge", "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {<<: [*a, *b], x: 3, '<<': 4}",
     "[{\"x\":1,\"y\":1},{\"y\":2,\"z\":2},{\"x\":3,\"<<\":4,\"y\":1,\"z\":2}]"},
    {"lone_carriage_returns", "a: |\r x\r\n y\rb: 1\r", "{\"a\":\"x\\ny\\n\",\"b\":1}"},
    {"same_key_among_many", "{a, b, c, d, e, f, g, h, i, j, k, a}",
     "d.yaml:1:35: error: duplicate key 'a'"},
    {"pasted_with_its_fence", "```yaml\na: 1\n```\n",
     "d.yaml:1:1: error: this is the fence of a Markdown block, and no part of the YAML"},
    {"merge_of_text", "<<: a", "d.yaml:1:5: error: '<<' merges a mapping or a list of them"},
    {"alias_cycle", "&a [*a]", "d.yaml:1:5: error: no anchor '&a' is complete above this alias"},
    {"same_key_in_quotes", "1: a\n'1': b", "d.yaml:2:1: error: duplicate key '1'"},
    {"list_as_key", "[a]: 1", "d.yaml:1:1: error: a key must be text, not a list or a mapping"},
    {"nul_in_key", "\"a\\0\": 1", "d.yaml:1:1: error: a key cannot hold a NUL character"},
    {"tag_on_list", "a: !!set [1]", "d.yaml:1:4: error: YAML tags are not supported"},
    {"huge_float", "1e999", "d.yaml:1:1: error: this number is too large"},
    {"latin_1", "a: 1\nb: caf\xE9\n", "d.yaml:2:7: error: the file is not UTF-8 text"},
    {"raw_control", "\xC3\xA9: \x01", "d.yaml:1:4: error: a control character"},
    {"hidden_break", "# a\xE2\x80\xA8x: 1", "d.yaml:1:4: error: an invisible line break, U+2028"},
};

static void test_data(void **state) {
    const struct data_case *row = *state;
    struct wf_arena arena = {0};
    assert_string_equal(outcome(&arena, "d.yaml", wf_str_of(row->yaml)), row->want);
    wf_arena_release(&arena);
}

enum { WITH_BOM = 1, WITH_CRLF = 2, AS_UTF16 = 4, BIG_END = 8, SPELLINGS = 16 };

static void put_unit(struct wf_buf *out, unsigned spelling, uint32_t code) {
    wf_buf_putc(out, (char)(spelling & BIG_END ? code >> 8 : code));
    wf_buf_putc(out, (char)(spelling & BIG_END ? code : code >> 8));
}

static struct wf_str respell(struct wf_arena *arena, const char *clean, unsigned spelling) {
    struct wf_buf text = {0}, wide = {0};
    wf_buf_puts(&text, spelling & (WITH_BOM | AS_UTF16) ? "\xEF\xBB\xBF" : "");
    for (; *clean; clean++)
        wf_buf_printf(&text, "%s%c", *clean == '\n' && (spelling & WITH_CRLF) ? "\r" : "", *clean);
    for (size_t at = 0; at < text.length;) {
        uint32_t code;
        at += wf_utf8_decode((struct wf_str){text.data + at, text.length - at}, &code);
        put_unit(&wide, spelling, code);
    }
    struct wf_buf *chosen = spelling & AS_UTF16 ? &wide : &text;
    const struct wf_str bytes = {wf_strndup(arena, chosen->data, chosen->length), chosen->length};
    wf_buf_free(&text);
    wf_buf_free(&wide);
    return bytes;
}

static void test_as_editors_save_it(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    for (unsigned spelling = 0; spelling < SPELLINGS; spelling++) {
        assert_string_equal(outcome(&arena, "d.yaml", respell(&arena, "é: |\n a\n b\n", spelling)),
                            "{\"é\":\"a\\nb\\n\"}");
        assert_string_equal(
            outcome(&arena, "d.JSON", respell(&arena, "{\n\"é\": \"\\ud83d\\ude00\"}\n", spelling)),
            "{\"é\":\"😀\"}");
        struct wf_diags diags = {.arena = &arena};
        struct wf_buf text = {0};
        wf_read_data(&arena, "d.yaml", respell(&arena, "a: 1\né: {b: 1, b: 2}\n", spelling),
                     &diags);
        wf_diags_render(&text, &diags, false);
        assert_string_equal(wf_buf_finish(&text, &arena), "d.yaml:2:11: error: duplicate key 'b'\n"
                                                          "   2 | é: {b: 1, b: 2}\n"
                                                          "     |           ^\n"
                                                          "hint: it is first given on line 2\n");
    }
    assert_string_equal(outcome(&arena, "d.yaml", (struct wf_str){"a\0:\0", 4}),
                        "d.yaml:1:2: error: the file is not UTF-8 text");
    assert_string_equal(outcome(&arena, "d.yaml", (struct wf_str){"\xFF\xFEx\0\0\xD8", 6}),
                        "d.yaml:1:2: error: the file is not valid UTF-16 text");
    assert_contains(outcome(&arena, "d.json", wf_str_of("{\n \"é\": 1, \"b\": x}")),
                    "d.json:2:15: error: not valid JSON: ");
    wf_arena_release(&arena);
}

static const char *times(struct wf_arena *arena, char byte, size_t count) {
    return memset(WF_NEW_ARRAY(arena, char, count + 1), byte, count);
}

static const char *nested(struct wf_arena *arena, size_t depth, const char *inside) {
    return wf_format(arena, "%s%s%s", times(arena, '[', depth), inside, times(arena, ']', depth));
}

static const char *alias_bomb(struct wf_arena *arena, const char *leaf, int levels) {
    const char *text = wf_format(arena, "- &a0 %s\n", leaf);
    for (int i = 0; i < levels; i++)
        text = wf_format(arena, "%s- &a%d [*a%d, *a%d]\n", text, i + 1, i, i);
    return text;
}

static void test_limits(void **state) {
    (void)state;
    struct wf_arena arena = {0}, *a = &arena;
    const struct {
        const char *yaml, *want;
    } rows[] = {
        {nested(a, WF_MAX_YAML_DEPTH, "1"), "[[1]]"},
        {nested(a, 100000, ""), "d.yaml:1:65: error: lists and mappings nest more than 64 deep"},
        {wf_format(a, "- &a %s\n- %s", nested(a, 40, ""), nested(a, 40, "*a")),
         "more than 64 deep"},
        {alias_bomb(a, "x", 40), "aliases expand to more than 1000000 values or 16 MiB"},
        {alias_bomb(a, times(a, 'x', 100000), 9), "aliases expand to more than"},
        {times(a, ' ', WF_MAX_SOURCE_BYTES + 1), "d.yaml: error: the file is larger than 16 MiB"},
    };
    for (size_t i = 0; i < WF_COUNT(rows); i++)
        assert_contains(outcome(a, "d.yaml", wf_str_of(rows[i].yaml)), rows[i].want);
    wf_arena_release(a);
}

static void test_long_line_is_windowed(void **state) {
    (void)state;
    struct wf_arena arena = {0}, *a = &arena;
    struct wf_diags diags = {.arena = a};
    struct wf_buf text = {0};
    const char *line = wf_format(a, "[%s, .nan, %s]", times(a, 'a', 5000), times(a, 'b', 5000));
    assert_null(wf_read_data(a, "d.yaml", wf_str_of(line), &diags));
    wf_diags_render(&text, &diags, false);
    assert_contains(wf_buf_finish(&text, a),
                    wf_format(a,
                              "d.yaml:1:5004: error: a number must be finite\n"
                              "   1 | ...%s, .nan, %s...\n     | %63s^^^^\n",
                              times(a, 'a', 58), times(a, 'b', 94), ""));
    assert_string_equal(wf_json(a, wf_diags_to_value(a, &diags)),
                        "[{\"severity\":\"error\",\"file\":\"d.yaml\",\"line\":1,\"col\":5004,"
                        "\"message\":\"a number must be finite\","
                        "\"hint\":\"put it in quotes to keep it as text\"}]");
    wf_arena_release(a);
}

/* The short cut for text that stands as it was written must agree with the walk. */
static void test_places_in_verbatim_text(void **state) {
    (void)state;
    static const char *const scalars[] = {"k: é ${{ a  中 }} b", "k: ' é ${{ \\ }}  '",
                                          "k: \"  \""};
    for (size_t i = 0; i < WF_COUNT(scalars); i++) {
        struct wf_arena arena = {0};
        struct wf_diags diags = {.arena = &arena};
        const struct wf_source *source =
            wf_source_decode(&arena, "d.yaml", wf_str_of(scalars[i]), &diags);
        const struct wf_yaml *node = wf_yaml_get(wf_yaml_parse(&arena, source, &diags), "k");
        struct wf_yaml walked = *node;
        assert_true(node->is_verbatim);
        walked.is_verbatim = false;
        struct wf_yaml_cursor fast = {.scalar = node}, slow = {.scalar = &walked};
        for (size_t offset = 0; offset <= node->text.len; offset++) {
            for (size_t length = 0; offset + length <= node->text.len; length++) {
                const struct wf_span got = wf_yaml_locate(&fast, offset, length),
                                     want = wf_yaml_locate(&slow, offset, length);
                assert_int_equal(got.start, want.start);
                assert_int_equal(got.end, want.end);
            }
        }
        wf_arena_release(&arena);
    }
}

int main(void) {
    ROW_TESTS(rows, cases, test_data);
    const struct CMUnitTest others[] = {
        cmocka_unit_test(test_as_editors_save_it),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_long_line_is_windowed),
        cmocka_unit_test(test_places_in_verbatim_text),
    };
    const int failed = cmocka_run_group_tests(rows, NULL, NULL);
    return failed + cmocka_run_group_tests(others, NULL, NULL);
}
