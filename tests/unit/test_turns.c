/* The lines in which runs take turns, on the journal alone. */
#include "base/file.h"
#include "journal/runs.h"
#include "unit.h"

#include <stdlib.h>

static struct wf_arena arena;
static struct wf_journal *journal;
static const char *folder;
static struct wf_error err;

static struct wf_run_record start(struct wf_turns turns) {
    struct wf_run_record run = {.tenant = "t",
                                .uuid = "u",
                                .workflow = "w",
                                .request = "r",
                                .definition = wf_empty_object(),
                                .inputs = wf_empty_object(),
                                .settings = wf_empty_object(),
                                .turns = turns};
    struct wf_run_lock lock = WF_NO_RUN_LOCK;
    assert_true(wf_journal_create_run(journal, &arena, &run, 0, &lock, &err));
    wf_run_lock_release(&lock);
    return run;
}

/* Returns whether it must go on instead. */
static bool end(struct wf_run_record *run, enum wf_run_status status) {
    bool again;
    run->status = status;
    assert_true(wf_journal_end_run(journal, run, wf_empty_list(), &again, &err));
    return again;
}

static bool has_turn(const struct wf_run_record *run) {
    bool lacks;
    assert_true(wf_journal_lacks_turn(journal, run->id, &lacks, &err));
    return !lacks;
}

static bool take(const struct wf_run_record *run, const char *key, bool *is_held) {
    const struct wf_turn turn = {"conversation", "w", key, 1, WF_CONFLICT_QUEUE};
    return wf_journal_take_turn(journal, run->id, &turn, false, is_held, &err);
}

static void test_a_step_waits_for_its_turn_unless_that_would_never_come(void **state) {
    (void)state;
    struct wf_run_record a = start((struct wf_turns){0}), b = start((struct wf_turns){0});
    bool is_held;
    assert_true(take(&a, "x", &is_held) && is_held);
    assert_true(take(&a, "x", &is_held) && is_held);
    assert_true(take(&b, "y", &is_held) && is_held);
    assert_true(take(&b, "x", &is_held) && !is_held);
    assert_false(take(&a, "y", &is_held));
    assert_int_equal(err.kind, WF_ERR_CONFLICT);
    /* The turn comes before `b` has recorded that it waits. */
    end(&a, WF_RUN_FAILED);
    assert_true(end(&b, WF_RUN_WAITING));
    assert_true(take(&b, "x", &is_held) && is_held);
    assert_false(end(&b, WF_RUN_WAITING));
}

enum { KEYS = 3, RUNS = 40 };

/* Runs in their order of arrival. Key k has the limit k + 1. */
struct lines {
    struct wf_run_record runs[RUNS];
    unsigned keys[RUNS];
    size_t count;
};

/* A run has its turn just when it is among the first of each of its lines. */
static void check_lines(const struct lines *lines) {
    int ahead[KEYS] = {0};
    for (size_t i = 0; i < lines->count; i++) {
        bool is_first = true;
        for (int k = 0; k < KEYS; k++)
            if (lines->keys[i] >> k & 1)
                is_first &= ahead[k]++ <= k;
        assert_int_equal(has_turn(&lines->runs[i]), is_first);
    }
}

static void arrive(struct lines *lines, unsigned keys) {
    static const char *const names[KEYS] = {"a", "b", "c"};
    struct wf_turn *turns = WF_NEW_ARRAY(&arena, struct wf_turn, KEYS);
    size_t count = 0;
    for (int k = 0; k < KEYS; k++)
        if (keys >> k & 1)
            turns[count++] = (struct wf_turn){"test", "w", names[k], k + 1, WF_CONFLICT_QUEUE};
    lines->keys[lines->count] = keys;
    lines->runs[lines->count++] = start((struct wf_turns){.items = turns, .count = count});
}

static void test_any_mix_of_keys_goes_in_order_and_within_the_limits(void **state) {
    (void)state;
    struct lines lines = {0};
    unsigned seed = 1;
    for (int step = 0; step < 300; step++, check_lines(&lines)) {
        const unsigned choice = (unsigned)rand_r(&seed) % 5, pick = (unsigned)rand_r(&seed);
        if (!lines.count || (choice < 2 && lines.count < RUNS)) {
            arrive(&lines, pick % 7 + 1);
            continue;
        }
        const size_t i = pick % lines.count;
        struct wf_run_record run = lines.runs[i];
        const unsigned keys = lines.keys[i];
        for (size_t k = i + 1; k < lines.count; k++) {
            lines.runs[k - 1] = lines.runs[k];
            lines.keys[k - 1] = lines.keys[k];
        }
        lines.count--;
        if (choice == 2) {
            assert_true(wf_journal_delete_run(journal, run.id, false, &err));
            continue;
        }
        end(&run, WF_RUN_FAILED);
        if (choice == 3)
            continue;
        assert_true(wf_journal_reopen_run(journal, &run, false, &err));
        lines.keys[lines.count] = keys;
        lines.runs[lines.count++] = run;
    }
}

int main(void) {
    folder = mkdtemp(wf_format(&arena, "/tmp/wfrun-turns-XXXXXX"));
    journal = folder ? wf_journal_open(folder, true, &err) : NULL;
    if (!journal)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_step_waits_for_its_turn_unless_that_would_never_come),
        cmocka_unit_test(test_any_mix_of_keys_goes_in_order_and_within_the_limits),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    wf_journal_close(journal);
    wf_remove_tree(folder, &err);
    wf_arena_release(&arena);
    return failures;
}
