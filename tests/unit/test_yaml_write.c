#include "base/json.h"
#include "lang/compiler/compile.h"
#include "lang/yaml/write.h"
#include "unit.h"

static const char *yaml_of(struct wf_arena *arena, const struct wf_value *value) {
    struct wf_buf out = {0};
    wf_yaml_write(&out, value);
    return wf_buf_finish(&out, arena);
}

static void test_layout(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_error err;
    const char *json = "{\"a\":[{\"b\":\"x\\ny\\n\",\"c\":[1,\"no\"]}],\"d\":\"007\",\"e\":{}}";
    assert_string_equal(yaml_of(&arena, wf_json_parse(&arena, wf_str_of(json), &err)),
                        "a:\n  - b: |\n      x\n      y\n    c: [1, \"no\"]\nd: \"007\"\ne: {}\n");
    wf_arena_release(&arena);
}

static size_t draw(uint64_t *seed, size_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % bound;
}

static struct wf_str random_text(struct wf_arena *arena, uint64_t *seed) {
    static const char *const pieces[] = {
        "a",  "b c", "\n",  "\n", " ",  "\t",   "\r",   ":",        "#",      "-",  "---",   "...",
        "<<", "'",   "\"",  "\\", ",",  "[",    "}",    "1",        "0x",     "e3", ".",     "null",
        "~",  "|",   "${{", "?",  "中", "\x7F", "\x01", "\xC2\x85", "\u2028", "😀",  "\uFEFF"};
    struct wf_buf text = {0};
    for (size_t n = draw(seed, 200) ? draw(seed, 6) : 900; n > 0; n--)
        wf_buf_puts(&text, pieces[draw(seed, WF_COUNT(pieces))]);
    if (draw(seed, 50) == 0)
        wf_buf_putc(&text, '\0');
    const size_t length = text.length;
    return (struct wf_str){wf_buf_finish(&text, arena), length};
}

static const struct wf_value *random_value(struct wf_arena *arena, uint64_t *seed, int depth) {
    const size_t kind = draw(seed, depth ? 8 : 4);
    if (kind == 0)
        return draw(seed, 2) ? wf_float(arena, 1e21 / (double)(1 + draw(seed, 9))) : wf_null();
    if (kind < 4)
        return wf_string_n(arena, random_text(arena, seed));
    struct wf_list_builder list = {.arena = arena};
    struct wf_object_builder object = {.arena = arena};
    for (size_t n = draw(seed, 4); n > 0; n--) {
        const struct wf_value *item = random_value(arena, seed, depth - 1);
        wf_list_add(&list, item);
        wf_object_put(&object, random_text(arena, seed).ptr, item); /* a key holds no NUL */
    }
    return kind < 6 ? wf_list_done(&list) : wf_object_done(&object);
}

static void test_any_value_reads_back(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        struct wf_arena arena = {0};
        struct wf_diags diags = {.arena = &arena};
        const struct wf_value *value = random_value(&arena, &seed, 4);
        const char *yaml = yaml_of(&arena, value);
        const struct wf_value *read = wf_read_data(&arena, "t.yaml", wf_str_of(yaml), &diags);
        if (!read || !wf_value_equal(read, value))
            fail_msg("%s was written as:\n%s", wf_json(&arena, value), yaml);
        wf_arena_release(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_layout),
                                       cmocka_unit_test(test_any_value_reads_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
