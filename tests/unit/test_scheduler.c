/* The order of steps, items, rounds and tries, on the simulation's fakes. */
#include "base/clock.h"
#include "story_rows.h"

#define EACH(tool, ...)                                                                            \
    "{id: each, for_each: [a, b, c], tool: " #tool ", with: {what: '${{ item }}'}, " __VA_ARGS__ "}"
#define ASK "{id: q, ask: Well}"
#define USING(step) "{tool: look, with: {what: user, words: '${{ steps." #step ".output.seen }}'}}"

/* clang-format off */
static const struct sim_story stories[] = {
    {"needs_come_before_written_order", STEPS(CALL(look, a, "needs: [b]") AND CALL(look, b)),
     "run", "b a [succeeded]"},
    {"a_step_waits_for_what_it_reads", STEPS(USING(a) AND CALL(look, a)),
     "run", "a user [succeeded]"},
    {"a_waiting_step_holds_up_only_what_needs_it",
     STEPS(ASK AND CALL(look, a, "needs: [q]") AND CALL(look, b)),
     "run answer", "b [question] a [succeeded]"},
    {"an_effect_waits_for_all_above_it", STEPS(ASK AND CALL(pay, a)),
     "run answer", "[question] a [succeeded]"},
    {"empty_needs_free_an_effect", STEPS(ASK AND CALL(pay, a, "needs: []")),
     "run answer", "a [question] [succeeded]"},
    {"a_failure_starts_nothing_new", STEPS(CALL(look, a) AND CALL(look, b)),
     "a=fails run run", "a [failed] a b [succeeded]"},
    {"on_error_continue_ends_partial", STEPS(CALL(look, a, "on_error: continue") AND CALL(pay, b)),
     "a=fails run run", "a b [partial] a [succeeded]"},
    {"the_user_of_a_failed_step_is_skipped", STEPS(CALL(look, a, "on_error: continue") AND USING(a)),
     "a=fails run run", "a [partial] a user [succeeded]"},
    {"the_user_of_a_skipped_step_is_skipped",
     STEPS(CALL(look, a, "when: false") AND USING(a) AND CALL(look, b)),
     "run", "b [succeeded]"},
    {"a_resume_starts_where_the_kill_was", STEPS(CALL(look, a) AND CALL(pay, b) AND CALL(look, c)),
     "c=kill_after run run", "a b c [killed] c [succeeded]"},
    {"a_failure_stands_through_a_kill", STEPS(CALL(look, a, "on_error: continue") AND CALL(look, b)),
     "a=fails b=kill_before run run", "a b [killed] b [partial]"},
    {"a_failed_item_stops_the_rest", STEPS(EACH(pay)),
     "b=fails run run", "a b [failed] b c [succeeded]"},
    {"a_failed_item_can_be_passed", STEPS(EACH(pay, "on_error: continue")),
     "b=fails run run", "a b c [partial] b [succeeded]"},
    {"a_waiting_item_blocks_only_itself", STEPS(EACH(pay)),
     "a=unanswered run done", "a b c [in_doubt] [succeeded]"},
    {"an_item_is_known_by_its_value", STEPS(EACH(pay)),
     "run edit", "a b c [succeeded] d [succeeded]", "[a, b, c]", "[c, d, b, a]"},
    {"rounds_go_on_after_a_kill",
     STEPS("{tool: look, with: {what: 'r${{ round }}'}, repeat: {until: '${{ round == 3 }}', max: 5}}"),
     "r2=kill_before run run", "r1 r2 [killed] r2 r3 [succeeded]"},
    {"rounds_fail_at_max",
     STEPS("{tool: look, with: {what: 'r${{ round }}'}, repeat: {until: '${{ round == 3 }}', max: 2}}"),
     "run", "r1 r2 [failed]"},
    {"a_retry_replays_what_succeeded",
     STEPS("{retry: {max_attempts: 2}, " STEPS(CALL(pay, a) AND CALL(look, b)) "}"),
     "b=fails run", "a b b [succeeded]"},
    {"tries_are_counted_across_a_kill", STEPS(CALL(look, a, "retry: {max_attempts: 2}")),
     "a=fails a=kill_before a=fails run run", "a a [killed] a [failed]"},
    {"a_failed_check_asks_reads_anew_and_keeps_effects",
     STEPS("{retry: {max_attempts: 2}, check: [{that: '${{ output.ok }}'}], steps: ["
           "{tool: pay, with: {what: g/a}}, {tool: look, with: {what: 'g?'}}]}"),
     "g?=not_ok run", "g/a g? g? [succeeded]"},
    {"finally_runs_after_a_failure", STEPS(CALL(look, a)) "\nfinally: [" CALL(look, z) "]",
     "a=fails run", "a z [failed]"},
    {"finally_does_not_run_while_waiting", STEPS(ASK) "\nfinally: [" CALL(look, z) "]",
     "run answer", "[question] z [succeeded]"},
    {"from_redoes_a_step_and_what_waits_for_it",
     STEPS(CALL(look, a) AND CALL(look, b) AND CALL(look, c, "needs: [b]")),
     "run from=b", "a b c [succeeded] b c [succeeded]"},
};
/* clang-format on */

enum { SEEDS = 24, MOST_ORDERS = 6 };

static const struct orders {
    const char *name, *flow;
    const char *possible[MOST_ORDERS];
} orders[] = {
    {"the_sides_of_a_diamond_run_in_any_order",
     STEPS(CALL(look, a) AND CALL(look, b, "needs: [a]") AND CALL(look, c, "needs: [a]")
               AND CALL(look, d, "needs: [b, c]")),
     {"a b c d [succeeded]", "a c b d [succeeded]"}},
    {"reads_do_not_pass_an_effect",
     STEPS(CALL(look, a) AND CALL(look, b) AND CALL(pay, c) AND CALL(look, d)),
     {"a b c d [succeeded]", "b a c d [succeeded]"}},
    {"max_parallel_1_keeps_items_in_order",
     STEPS(EACH(pay, "max_parallel: 1")),
     {"a b c [succeeded]"}},
};

/* Each possible order comes up, and no other. */
static void test_orders(void **state) {
    const struct orders *row = *state;
    bool came_up[MOST_ORDERS] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const char *told =
            sim_tell(&(struct sim_story){.flow = row->flow, .script = "run"}, seed, 50);
        const int index = wf_name_index(told, row->possible, MOST_ORDERS);
        if (index < 0)
            fail_msg("seed %d gives %s", (int)seed, told);
        else
            came_up[index] = true;
    }
    for (size_t i = 0; i < MOST_ORDERS; i++)
        assert_int_equal(came_up[i], row->possible[i] != NULL);
}

static const struct timing {
    const char *name, *flow, *script, *expected;
    int64_t seconds; /* on the fake clock, where a call takes some milliseconds */
} timings[] = {
    {"the_backoff_doubles", STEPS(CALL(look, a, "retry: {max_attempts: 4, backoff: 10s}")),
     "a=fails a=fails a=fails run", "a a a a [succeeded]", 10 + 20 + 40},
    {"the_backoff_stays_under_five_minutes",
     STEPS(CALL(look, a, "retry: {max_attempts: 4, backoff: 2m}")), "a=fails a=fails a=fails run",
     "a a a a [succeeded]", 120 + 240 + 240},
    {"a_replayed_failure_has_had_its_wait",
     STEPS(CALL(look, a, "retry: {max_attempts: 2, backoff: 10s}")),
     "a=fails a=kill_before run run", "a a [killed] a [succeeded]", 10},
    {"a_timeout_cuts_the_backoff_inside_it",
     STEPS("{timeout: 5s, " STEPS(CALL(look, a, "retry: {max_attempts: 2, backoff: 1m}")) "}"),
     "a=fails run", "a [failed]", 5},
};

static void test_timing(void **state) {
    const struct timing *row = *state;
    assert_string_equal(
        sim_tell(&(struct sim_story){.flow = row->flow, .script = row->script}, 1, 0),
        row->expected);
    assert_int_equal(wf_monotonic_ms() / 1000, row->seconds);
}

int main(void) {
    sim_machine_open();
    ROW_TESTS(story_tests, stories, test_story);
    ROW_TESTS(order_tests, orders, test_orders);
    ROW_TESTS(timing_tests, timings, test_timing);
    return cmocka_run_group_tests(story_tests, NULL, NULL) +
           cmocka_run_group_tests(order_tests, NULL, NULL) +
           cmocka_run_group_tests(timing_tests, NULL, NULL);
}
