#include "journal/key.h"
#include "unit.h"

#define KEY(text) ((struct wf_call_key){text})

/* Stored runs are found by these spellings. */
static void test_spellings(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_call_key step = wf_key_named(&arena, WF_RUN_KEY, WF_KEY_STEP, "pay");
    struct wf_item_name item = {.occurrence = 2};
    memcpy(item.hash, "0123456789abcdef", sizeof item.hash);
    assert_string_equal(step.text, "/pay");
    assert_string_equal(wf_key_item(&arena, step, item).text, "/pay[0123456789abcdef.2]");
    assert_string_equal(wf_key_numbered(&arena, step, WF_KEY_ROUND, 3).text, "/pay#3");
    assert_string_equal(wf_key_numbered(&arena, step, WF_KEY_TURN, 12).text, "/pay@turn12");
    assert_string_equal(wf_key_numbered(&arena, step, WF_KEY_PLAN, 1).text, "/pay~plan1");
    assert_string_equal(wf_key_agent_call(&arena, step, "ab", 1).text, "/pay@call.ab.1");
    assert_string_equal(wf_key_add(&arena, step, WF_NOTE_TRIES).text, "/pay!try");
    assert_string_equal(wf_key_finally(&arena, step, 7, "failed").text, "/pay/@finally.7.failed");
    assert_string_equal(wf_key_undo(&arena, step, 7).text, "/@rollback/pay@7");
    wf_arena_release(&arena);
}

static void test_each_part_is_its_own_and_lies_within_its_key(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    for (int part = 0; part < WF_KEY_PART_COUNT; part++) {
        const struct wf_call_key key = wf_key_add(&arena, KEY("/a"), part);
        assert_true(wf_key_within(key, KEY("/a")));
        assert_true(wf_key_follows(key, KEY("/a"), part, NULL));
        assert_string_equal(wf_key_outer(&arena, key).text, "/a");
        for (int other = 0; other < part; other++)
            assert_string_not_equal(key.text, wf_key_add(&arena, KEY("/a"), other).text);
    }
    wf_arena_release(&arena);
}

static void test_follows_gives_the_name(void **state) {
    (void)state;
    struct wf_str name;
    assert_true(wf_key_follows(KEY("/a/file.write:1#2"), KEY("/a"), WF_KEY_STEP, &name));
    assert_true(wf_str_equal(name, wf_str_of("file.write:1")));
    assert_false(wf_key_follows(KEY("/a#2/b"), KEY("/a"), WF_KEY_STEP, NULL));
    assert_false(wf_key_follows(KEY("/ab/c"), KEY("/a"), WF_KEY_STEP, NULL));
}

static const struct nesting {
    const char *name, *key, *outer;
    bool is_within;
} nestings[] = {
    {"itself", "/a", "/a", true},
    {"all_is_within_the_run", "/a/b", "", true},
    {"a_step_of_an_item", "/a[00.0]/b", "/a", true},
    {"not_a_longer_id", "/ab", "/a", false},
    {"not_an_id_with_a_dash", "/a-b", "/a", false},
    {"not_a_later_round", "/a#10", "/a#1", false},
    {"not_its_own_outer", "/a", "/a/b", false},
    {"an_undo_is_not_within_its_step", "/@rollback/a@7", "/a", false},
};

static void test_nesting(void **state) {
    const struct nesting *row = *state;
    assert_int_equal(wf_key_within(KEY(row->key), KEY(row->outer)), row->is_within);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spellings),
        cmocka_unit_test(test_each_part_is_its_own_and_lies_within_its_key),
        cmocka_unit_test(test_follows_gives_the_name),
    };
    ROW_TESTS(nesting_tests, nestings, test_nesting);
    return cmocka_run_group_tests(tests, NULL, NULL) +
           cmocka_run_group_tests(nesting_tests, NULL, NULL);
}
