/* Arenas, the spellings that people type, and paths. */
#include "base/file.h"
#include "unit.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <unistd.h>

enum { REFUSED = -1 };

static const struct quantity_case {
    const char *name, *text;
    bool (*parse)(const char *text, int64_t *amount);
    int64_t want;
} quantities[] = {
    {"lone_number_is_seconds", "1.5", wf_parse_duration, 1500},
    {"several_units", "1h 30 min", wf_parse_duration, 5400000},
    {"milliseconds_are_not_minutes", "250ms", wf_parse_duration, 250},
    {"units_in_words", "1 week 2 Days 1 hour", wf_parse_duration, 781200000},
    {"capital_m_may_be_months", "6M", wf_parse_duration, REFUSED},
    {"last_number_lacks_its_unit", "1h30", wf_parse_duration, REFUSED},
    {"first_number_lacks_its_unit", "1 30m", wf_parse_duration, REFUSED},
    {"two_lone_numbers", "1 30", wf_parse_duration, REFUSED},
    {"decimal_comma", "1,5s", wf_parse_duration, REFUSED},
    {"exponent", "1e3", wf_parse_duration, REFUSED},
    {"no_duration", "", wf_parse_duration, REFUSED},
    {"binary_size", "16 MiB", wf_parse_size, 16 << 20},
    {"decimal_size", "1.5kb", wf_parse_size, 1500},
    {"size_of_unclear_unit", "16M", wf_parse_size, REFUSED},
};

static void test_quantity(void **state) {
    const struct quantity_case *row = *state;
    int64_t amount;
    assert_int_equal(row->parse(row->text, &amount) ? amount : REFUSED, row->want);
}

static void test_objects_are_aligned_and_apart(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    char **texts = NULL;
    size_t count = 0;
    for (size_t length = 1; length < 1500; length++) {
        WF_APPEND(&arena, texts, count,
                  memset(WF_NEW_ARRAY(&arena, char, length + 1), 'x', length));
        assert_int_equal((uintptr_t)WF_NEW(&arena, long double) % alignof(long double), 0);
        wf_strdup(&arena, "odd.");
        assert_int_equal((uintptr_t)WF_NEW(&arena, int64_t) % alignof(int64_t), 0);
    }
    for (size_t i = 0; i < count; i++)
        assert_int_equal(strlen(texts[i]), i + 1);
    wf_arena_release(&arena);
}

static void test_bad_bytes_at_each_offset(void **state) {
    (void)state;
    for (size_t at = 2; at < 22; at++) {
        char text[] = "é4567890123456789012345";
        text[at] = '\xC3';
        assert_int_equal(wf_utf8_valid_length(wf_str_of(text)), at);
        assert_int_equal(wf_ascii_length(wf_str_of(text + 2)), at - 2);
    }
}

static void test_a_brief_is_the_start_of_the_whole(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_value *value = json_quoted(&arena, "[{'é':'中\\n中中'},[1,[]],'中中中中']");
    const struct wf_value *const values[] = {value, value->items[2]};
    for (size_t i = 0; i < WF_COUNT(values); i++)
        for (size_t bytes = 0; bytes < 60; bytes++)
            assert_string_equal(wf_json_brief(&arena, values[i], bytes),
                                wf_text_clip(&arena, wf_json(&arena, values[i]), bytes));
    /* Written whole, this would never end. */
    for (int level = 0; level < 100; level++)
        value = WF_LIST_OF(&arena, value, value);
    assert_string_equal(wf_json_brief(&arena, value, 6), "[[[...");
    wf_arena_release(&arena);
}

static void test_paths_resolve_through_links_and_missing_parts(void **state) {
    (void)state;
    struct wf_arena arena = {0}, *a = &arena;
    struct wf_error err;
    char made[] = "/tmp/wfrun-test-XXXXXX";
    assert_non_null(mkdtemp(made));
    const char *root = wf_path_resolve(a, made);
    assert_true(wf_make_folders(wf_path_join(a, root, "real/inner"), 0700, &err));
    static const char *const links[][2] = {
        {"real/inner", "link"}, {"real/gone", "dangling"}, {"loop", "loop"}};
    for (size_t i = 0; i < WF_COUNT(links); i++)
        assert_int_equal(symlink(links[i][0], wf_path_join(a, root, links[i][1])), 0);
    static const char *const paths[][2] = {{"link/../new", "real/new"},
                                           {"missing/../link/./new/", "real/inner/new"},
                                           {"dangling/new", "real/gone/new"}};
    for (size_t i = 0; i < WF_COUNT(paths); i++)
        assert_string_equal(wf_path_resolve(a, wf_path_join(a, root, paths[i][0])),
                            wf_path_join(a, root, paths[i][1]));
    assert_null(wf_path_resolve(a, wf_path_join(a, root, "missing/../loop")));
    assert_int_equal(errno, ELOOP);
    assert_false(wf_path_within(wf_format(a, "%s-beside", root), root));
    assert_true(wf_remove_tree(root, &err));
    wf_arena_release(a);
}

int main(void) {
    ROW_TESTS(rows, quantities, test_quantity);
    const struct CMUnitTest others[] = {
        cmocka_unit_test(test_objects_are_aligned_and_apart),
        cmocka_unit_test(test_bad_bytes_at_each_offset),
        cmocka_unit_test(test_a_brief_is_the_start_of_the_whole),
        cmocka_unit_test(test_paths_resolve_through_links_and_missing_parts),
    };
    const int failed = cmocka_run_group_tests(rows, NULL, NULL);
    return failed + cmocka_run_group_tests(others, NULL, NULL);
}
