/* The journal on the simulation's disk, which can lose what was not synced. */
#include "../sim/machine.h"
#include "../sim/sim.h"
#include "journal/calls.h"
#include "journal/effects.h"
#include "journal/history.h"
#include "journal/notes.h"
#include "journal/requests.h"
#include "journal/runs.h"
#include "unit.h"

#define KEY(text) ((struct wf_call_key){text})

static struct wf_journal *journal;
static struct wf_run_record run;
static struct wf_error err;

static void open_journal(void) {
    journal = wf_journal_open(SIM_STATE_FOLDER, true, &err);
    assert_non_null(journal);
}

static void restart(void) {
    wf_journal_close(journal);
    sim_machine_end_command(true);
    open_journal();
}

static void begin(uint64_t seed) {
    wf_journal_close(journal);
    sim_begin(seed, false);
    sim_machine_reset((struct sim_setup){0});
    open_journal();
    struct wf_run_lock lock;
    run = (struct wf_run_record){.tenant = "t",
                                 .uuid = "u",
                                 .workflow = "w",
                                 .request = "r",
                                 .definition = wf_empty_object(),
                                 .inputs = wf_empty_object(),
                                 .settings = wf_empty_object()};
    assert_true(wf_journal_create_run(journal, sim_arena(), &run, 0, &lock, &err));
    wf_run_lock_release(&lock);
}

/* These two give 0 and false when the write fails. */
static int64_t intend(const char *key, const char *effect, bool is_idempotent) {
    const struct wf_intent intent = {.run = run.id,
                                     .key = KEY(key),
                                     .step = "s",
                                     .name = "tool",
                                     .fingerprint = "f",
                                     .attempt = "",
                                     .effect = effect,
                                     .idempotent = is_idempotent,
                                     .idempotency_key = key,
                                     .allowed_by = "flag",
                                     .args = wf_empty_object(),
                                     .durable = effect != NULL};
    int64_t id;
    return wf_journal_begin_call(journal, &intent, &id, &err) ? id : 0;
}

static bool end(int64_t id, enum wf_call_status status, const struct wf_value *output) {
    const struct wf_call_end call = {.run = run.id,
                                     .id = id,
                                     .status = status,
                                     .output = output,
                                     .unanswered = status == WF_CALL_IN_DOUBT,
                                     .durable = true};
    return wf_journal_end_call(journal, &call, &err);
}

static struct wf_attempts attempts_at(const char *key) {
    struct wf_attempts attempts;
    assert_true(wf_journal_attempts(journal, sim_arena(), run.id, KEY(key), &attempts, &err));
    return attempts;
}

/* Their keys, with "?" after each that is not certain. */
static const char *effects(struct wf_effect_query query) {
    struct wf_effects found;
    struct wf_buf text = {0};
    query.run = run.id;
    assert_true(wf_journal_effects(journal, sim_arena(), query, &found, &err));
    for (size_t i = 0; i < found.count; i++)
        wf_buf_printf(&text, "%s%s%s", i ? " " : "", found.items[i].key.text,
                      found.items[i].is_certain ? "" : "?");
    return wf_buf_finish(&text, sim_arena());
}

static void test_attempts_are_appended(void **state) {
    (void)state;
    begin(1);
    const struct wf_value *output = json_quoted(sim_arena(), "{'id': 7}");
    assert_true(end(intend("/a", "e", false), WF_CALL_FAILED, NULL));
    assert_true(end(intend("/a", "e", false), WF_CALL_SUCCEEDED, output));
    assert_true(intend("/a/b", NULL, true));
    const struct wf_attempts attempts = attempts_at("/a");
    assert_int_equal(attempts.count, 2);
    assert_int_equal(attempts.items[0].status, WF_CALL_FAILED);
    assert_int_equal(attempts.items[1].status, WF_CALL_SUCCEEDED);
    assert_true(wf_value_equal(
        wf_journal_call_output(journal, sim_arena(), attempts.items[1].id, &err), output));
}

static void test_effects_are_what_happened_or_may_have(void **state) {
    (void)state;
    begin(1);
    end(intend("/done", "e", false), WF_CALL_SUCCEEDED, NULL);
    end(intend("/failed", "e", false), WF_CALL_FAILED, NULL);
    end(intend("/read", NULL, true), WF_CALL_SUCCEEDED, NULL);
    end(intend("/doubt", "e", false), WF_CALL_IN_DOUBT, NULL);
    intend("/killed", "e", false);
    intend("/sent_again", "e", true);
    end(intend("/sent_again", "e", true), WF_CALL_SUCCEEDED, NULL);
    assert_string_equal(effects((struct wf_effect_query){.within = WF_RUN_KEY}),
                        "/done /doubt? /killed? /sent_again");
}

static void test_effects_are_found_by_key_age_and_digest(void **state) {
    (void)state;
    begin(1);
    const char *const keys[] = {"/a", "/a-b", "/a[00.0]/c", "/ab", "/a~plan1/d"};
    int64_t ids[WF_COUNT(keys)];
    for (size_t i = 0; i < WF_COUNT(keys); i++) {
        ids[i] = intend(keys[i], i % 2 ? "odd" : "even", false);
        end(ids[i], WF_CALL_SUCCEEDED, NULL);
    }
    assert_string_equal(effects((struct wf_effect_query){.within = KEY("/a")}),
                        "/a /a[00.0]/c /a~plan1/d");
    assert_string_equal(effects((struct wf_effect_query){.within = KEY("/a"), .last_call = ids[2]}),
                        "/a /a[00.0]/c");
    assert_string_equal(effects((struct wf_effect_query){.within = WF_RUN_KEY, .digest = "odd"}),
                        "/a-b /ab");
}

static struct wf_request approval(const char *fingerprint) {
    return (struct wf_request){.run = run.id,
                               .kind = WF_REQUEST_APPROVAL,
                               .key = KEY("/a"),
                               .fingerprint = fingerprint,
                               .step = "a",
                               .detail = wf_empty_object()};
}

static struct wf_decision ask(const char *fingerprint) {
    const struct wf_request request = approval(fingerprint);
    struct wf_decision decision;
    assert_true(wf_journal_open_request(journal, sim_arena(), &request, &decision, &err));
    return decision;
}

static bool decide(struct wf_decision decision, enum wf_verdict verdict) {
    bool is_recorded;
    decision.verdict = verdict;
    assert_true(wf_journal_decide(journal, "t", &decision, &is_recorded, &err));
    return is_recorded;
}

static void test_the_first_decision_wins_and_survives_a_power_cut(void **state) {
    (void)state;
    begin(1);
    const struct wf_decision pending = ask("ten");
    assert_true(decide(pending, WF_VERDICT_REJECT));
    sim_machine_strike(SIM_POWER_CUT);
    restart();
    assert_false(decide(pending, WF_VERDICT_APPROVE));
    const struct wf_request request = approval("ten");
    struct wf_decision found;
    assert_true(wf_journal_find_decision(journal, sim_arena(), &request, &found, &err));
    assert_int_equal(found.verdict, WF_VERDICT_REJECT);
}

static void test_a_new_request_withdraws_the_one_in_its_place(void **state) {
    (void)state;
    begin(1);
    const struct wf_decision old = ask("ten"), new = ask("thousand");
    assert_false(decide(old, WF_VERDICT_APPROVE));
    assert_true(decide(new, WF_VERDICT_APPROVE));
}

static size_t event_count(void) {
    return wf_count(wf_journal_events(journal, sim_arena(), run.id, 0, 10, &err));
}

static void test_rows_that_go_in_together_keep_their_order(void **state) {
    enum { STEPS = 150 };
    (void)state;
    begin(1);
    struct wf_arena *arena = sim_arena();
    for (int i = 0; i < 3 * STEPS; i++) {
        /* Each step ends twice in a row, and later a replay of it fails. */
        const bool is_replay = i >= 2 * STEPS;
        const struct wf_step_row row = {.run = run.id,
                                        .path =
                                            wf_format(arena, "s%d", is_replay ? i % STEPS : i / 2),
                                        .kind = "set",
                                        .status = is_replay || i % 2 == 0 ? "failed" : "succeeded",
                                        .duration_ms = i,
                                        .kept = is_replay,
                                        .is_outdated = is_replay};
        if (i % 50 == 0)
            wf_journal_step_started(journal, &row);
        wf_journal_step_finished(journal, &row);
        wf_journal_add_event(journal, run.id, "e", NULL,
                             WF_OBJECT_OF(arena, {"i", wf_int(arena, i)}));
    }
    assert_true(wf_journal_flush(journal, &err));
    const struct wf_value *steps = wf_journal_steps(journal, arena, run.id, "running", false, &err),
                          *events = wf_journal_events(journal, arena, run.id, 0, 0, &err);
    assert_int_equal(wf_count(steps), STEPS);
    assert_int_equal(wf_count(events), 3 * STEPS);
    for (size_t i = 0; i < steps->count; i++) {
        assert_string_equal(wf_get_text(steps->items[i], "status"), "succeeded");
        assert_int_equal(wf_get_int(steps->items[i], "ms", 0), 2 * i + 1);
    }
    for (size_t i = 0; i < events->count; i++)
        assert_int_equal(wf_get_int(events->items[i], "i", -1), i);
}

static void test_events_ride_the_next_commit(void **state) {
    (void)state;
    begin(1);
    wf_journal_add_event(journal, run.id, "warning", NULL, wf_empty_object());
    assert_true(intend("/a", "e", false));
    wf_journal_add_event(journal, run.id, "warning", NULL, wf_empty_object());
    sim_machine_strike(SIM_KILL);
    restart();
    assert_int_equal(event_count(), 1);
}

/* The fake disk does lose writes, and a later effect keeps a read from being among them. */
static void test_a_power_cut_takes_only_reads_after_the_last_effect(void **state) {
    (void)state;
    size_t kept = 0, seeds = 0;
    for (; seeds < 10; seeds++) {
        begin(seeds);
        assert_true(intend("/before", NULL, true) && intend("/effect", "e", false) &&
                    intend("/after", NULL, true));
        sim_machine_strike(SIM_POWER_CUT);
        restart();
        assert_int_equal(attempts_at("/before").count + attempts_at("/effect").count, 2);
        kept += attempts_at("/after").count;
    }
    assert_true(kept < seeds);
}

static const struct fault {
    const char *name;
    enum sim_fault fault;
} faults[] = {{"a_kill_at_each_write", SIM_KILL},
              {"a_power_cut_at_each_write", SIM_POWER_CUT},
              {"a_full_disk_at_each_write", SIM_FULL_DISK}};

/* Whatever was said to be recorded is there, and nothing is there in part. */
static void test_fault_at_each_write(void **state) {
    const struct fault *row = *state;
    char text[3000] = {0};
    memset(text, 'x', sizeof text - 1);
    int moment = 0;
    for (bool has_ended = false; !has_ended; moment++) {
        begin((uint64_t)moment);
        const struct wf_value *output = wf_string(sim_arena(), text), *note = NULL;
        assert_true(wf_journal_put_note(journal, run.id, KEY("/a!try"), wf_bool(true), &err));
        sim_machine_plan_fault(row->fault, moment);
        const int64_t id = intend("/a", "e", false);
        has_ended = id && end(id, WF_CALL_SUCCEEDED, output);
        assert_true(has_ended || err.kind == WF_ERR_STATE);
        restart();
        const struct wf_attempts attempts = attempts_at("/a");
        const bool is_whole = attempts.count && attempts.items[0].status == WF_CALL_SUCCEEDED;
        assert_true(wf_journal_note(journal, sim_arena(), run.id, KEY("/a!try"), &note, &err));
        assert_true(!id || (attempts.count == 1 && note));
        assert_true(!has_ended || is_whole);
        assert_true(!is_whole ||
                    wf_value_equal(wf_journal_call_output(journal, sim_arena(), id, &err), output));
    }
    assert_true(moment > 10);
}

int main(void) {
    sim_machine_open();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_attempts_are_appended),
        cmocka_unit_test(test_effects_are_what_happened_or_may_have),
        cmocka_unit_test(test_effects_are_found_by_key_age_and_digest),
        cmocka_unit_test(test_the_first_decision_wins_and_survives_a_power_cut),
        cmocka_unit_test(test_a_new_request_withdraws_the_one_in_its_place),
        cmocka_unit_test(test_rows_that_go_in_together_keep_their_order),
        cmocka_unit_test(test_events_ride_the_next_commit),
        cmocka_unit_test(test_a_power_cut_takes_only_reads_after_the_last_effect),
    };
    ROW_TESTS(fault_tests, faults, test_fault_at_each_write);
    const int failures =
        cmocka_run_group_tests(tests, NULL, NULL) + cmocka_run_group_tests(fault_tests, NULL, NULL);
    wf_journal_close(journal);
    return failures;
}
