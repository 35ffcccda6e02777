/* What the gate makes, replays and asks a person about, on the simulation's fakes. Each row is also
 * held to the promises of tests/sim/ledger.h. */
#include "story_rows.h"

#define RETRY "retry: {max_attempts: 3}"
#define UNDO(what) "undo: {tool: pay, with: {what: un" #what "}}"
#define WORDED "{id: a, tool: pay, with: {what: a, words: ten}}"
#define FILLED(tool) "{id: a, tool: " #tool ", with: {what: a}, fill: [words], prompt: <a>}"
/* Its one effect is g/1. */
#define BY(kind, tool) "{id: work, " #kind ": '<g " #tool " 1> Goal.', tools: [look, " #tool "]}"
#define CHECKED(step, ...)                                                                         \
    STEPS("{check: [{that: '${{ output.ok }}'}], steps: [" step                                    \
          ", {tool: look, with: {what: 'g?'}}], " __VA_ARGS__ "}")

/* clang-format off */
static const struct sim_story stories[] = {
    /* Approvals */
    {"a_destructive_call_waits", STEPS(CALL(wipe, a)), "run run approve", "[approval] [approval] a [succeeded]"},
    {"a_rejection_stands", STEPS(CALL(wipe, a, RETRY)), "run reject run", "[approval] [failed] [failed]"},
    {"an_approval_covers_the_retries", STEPS(CALL(wipe, a, RETRY)),
     "a=fails run approve", "[approval] a a [succeeded]"},
    {"an_approval_is_of_its_arguments", STEPS("{tool: wipe, with: {what: a, words: ten}}"),
     "a=fails run approve edit", "[approval] a [failed] [approval]", "ten", "thousand"},
    {"a_guard_refuses_before_any_call",
     STEPS(CALL(look, a) AND "{tool: pay, with: {what: '${{ steps.a.output.seen }}'}, guards: {what: {enum: [b]}}}"),
     "run", "a [failed]"},

    /* Calls in doubt */
    {"a_killed_effect_that_happened", STEPS(CALL(pay, a) AND CALL(pay, b)),
     "a=kill_after run run done", "a [killed] [in_doubt] b [succeeded]"},
    {"a_killed_effect_that_did_not", STEPS(CALL(pay, a)),
     "a=kill_before run run retry", "a [killed] [in_doubt] a [succeeded]"},
    {"an_intent_survives_a_power_cut", STEPS(CALL(pay, a)),
     "a=cut_after run run", "a [killed] [in_doubt]"},
    {"nothing_gets_past_a_doubt", STEPS(CALL(pay, a, "on_error: continue, " RETRY) AND CALL(pay, b)),
     "a=unanswered run run", "a [in_doubt] [in_doubt]"},
    {"a_doubt_resolved_as_failed_is_asked_again", STEPS(CALL(pay, a, RETRY)),
     "a=unanswered run fail run", "a [in_doubt] [failed] [in_doubt]"},
    {"a_garbled_output_is_not_retried", STEPS(CALL(pay, a, RETRY)),
     "a=garbled run run done", "a [failed] [in_doubt] [succeeded]"},
    {"a_probe_finds_the_effect", STEPS(CALL(send, a)),
     "a=kill_after run run", "a [killed] probe [succeeded]"},
    {"a_probe_finds_none", STEPS(CALL(send, a)),
     "a=kill_before run run", "a [killed] probe a [succeeded]"},
    {"a_probe_cannot_tell", STEPS(CALL(send, a)),
     "a=unanswered probe=fails run", "a probe [in_doubt]"},
    {"an_idempotent_call_keeps_its_key", STEPS(CALL(put, a, RETRY)),
     "a=unanswered a=kill_after run run", "a a [killed] a [succeeded]"},

    /* Models and people */
    {"a_finished_answer_is_kept", STEPS(FILLED(put)),
     "a=cut_after run run", "~a a [killed] a [succeeded]"},
    {"an_unfinished_answer_is_asked_again", STEPS(FILLED(pay)),
     "~a=kill_after run run", "~a [killed] ~a a [succeeded]"},
    {"a_question_is_asked_once", STEPS("{id: q, ask: Well}" AND CALL(look, a, "needs: [q]")),
     "a=cut_after run answer run", "[question] a [killed] a [succeeded]"},
    {"a_budget_waits", "budget: {model_calls: 1}\n" STEPS("{llm: <a>}, {llm: <b>}"),
     "run approve", "~a [budget] ~b [succeeded]"},

    /* Edits */
    {"a_new_argument_asks", STEPS(WORDED),
     "run edit approve", "a [succeeded] [repeat] a [succeeded]", "ten", "thousand"},
    {"a_rejected_repeat_keeps_the_result", STEPS(WORDED),
     "run edit reject", "a [succeeded] [repeat] [succeeded]", "ten", "thousand"},
    {"an_argument_that_is_taken_back_asks", STEPS(WORDED),
     "run edit approve unedit", "a [succeeded] [repeat] a [succeeded] [repeat]", "ten", "thousand"},
    {"a_renamed_step_asks", STEPS(WORDED), "run edit", "a [succeeded] [repeat]", "id: a", "id: b"},
    {"a_renamed_fill_asks", STEPS(FILLED(pay)),
     "run edit", "~a a [succeeded] ~a [repeat]", "id: a", "id: b"},
    {"old_words_that_an_edit_brings_back_ask", STEPS(FILLED(pay)),
     "a=fails run edit unedit", "~a a [failed] ~a a [succeeded] [repeat]", "id: a", "id: b"},
    {"a_renamed_step_asks_when_its_argument_changes_later", STEPS(WORDED),
     "run edit reject next", "a [succeeded] [repeat] [succeeded] [repeat]",
     "id: a, tool: pay, with: {what: a, words: ten", "id: b, tool: pay, with: {what: a, words: ten",
     "id: b, tool: pay, with: {what: a, words: thousand"},
    {"a_renamed_step_settles_its_doubt_first", STEPS(WORDED),
     "a=kill_before run edit retry", "a [killed] [in_doubt] a [succeeded]", "id: a", "id: b"},
    {"a_renamed_idempotent_call_keeps_its_key", STEPS(CALL(put, a)),
     "a=unanswered run edit", "a [failed] a [succeeded]", "id: a", "id: b"},
    {"a_call_that_was_finished_under_another_name_is_not_sent_again", STEPS(CALL(put, a)),
     "a=unanswered run edit unedit", "a [failed] a [succeeded] [repeat]", "id: a", "id: b"},
    {"an_unanswered_call_that_was_reworded_since_asks", STEPS(FILLED(put)),
     "a=unheard run edit approve unedit", "~a a [failed] ~a [repeat] a [succeeded] [repeat]",
     "id: a", "id: b"},
    {"an_unanswered_call_that_has_moved_far_asks",
     STEPS("{id: g, steps: [{id: a, tool: put, with: {what: a}}]}"),
     "a=unanswered run edit", "a [failed] b [repeat]",
     "{id: a, tool: put", "{tool: pay, with: {what: b}}]}, {steps: [{id: a, tool: put"},
    {"a_probe_answers_what_another_step_has_asked",
     STEPS("{id: a, for_each: [1], tool: send, with: {what: a}}"),
     "a=kill_after run probe=fails edit", "a [killed] probe probe [repeat repeat]", "[1]", "[2, 3]"},
    {"from_asks_before_an_effect", STEPS(WORDED), "run from=a", "a [succeeded] [repeat]"},

    /* A model that is asked anew, and words its effect differently */
    {"an_agent_under_retry", CHECKED(BY(agent, pay), RETRY),
     "g?=not_ok run reject", "~g g/1 ~g g? ~g [repeat] ~g g? [succeeded]"},
    {"an_agent_on_resume", CHECKED(BY(agent, pay)),
     "g?=not_ok run run approve", "~g g/1 ~g g? [failed] ~g [repeat] g/1 ~g g? [succeeded]"},
    {"an_agent_with_a_new_goal", STEPS(BY(agent, pay)),
     "run edit", "~g g/1 ~g [succeeded] ~g [repeat]", "Goal", "Aim"},
    {"an_agent_under_from", STEPS(BY(agent, pay)),
     "run from=work", "~g g/1 ~g [succeeded] ~g [repeat]"},
    {"an_agent_whose_call_got_no_answer", STEPS(BY(agent, put)),
     "g/1=unanswered run", "~g g/1 ~g [repeat]"},
    {"an_agent_that_is_only_killed_asks_nobody", STEPS(BY(agent, pay)),
     "~g=well ~g=kill_after run run", "~g g/1 ~g [killed] ~g [succeeded]"},
    {"a_route_under_retry", CHECKED(BY(route, pay), RETRY),
     "g?=not_ok run reject", "~g ~g g/1 g? ~g ~g [repeat] g? [succeeded]"},
    {"a_plan_with_a_new_goal", STEPS(BY(plan, pay)),
     "run edit", "~g g/1 ~g [succeeded] ~g [repeat]", "Goal", "Aim"},

    {"a_plan_that_an_edit_brings_back", STEPS("{plan: '<g wipe 2> Goal.', tools: [wipe]}"),
     "run edit approve unedit reject", "~g [approval] ~g [approval] g/1 [approval] [repeat] [repeat]", "Goal", "Aim"},

    /* Rollbacks */
    {"undos_go_newest_first", STEPS(CALL(pay, a, UNDO(a)) AND CALL(pay, b, UNDO(b))),
     "run rollback rollback", "a b [succeeded] unb una [cancelled] [cancelled]"},
    {"a_rollback_goes_on_after_a_failure", STEPS(CALL(pay, a, UNDO(a)) AND CALL(pay, b, UNDO(b))),
     "una=fails run rollback rollback", "a b [succeeded] unb una [failed] una [cancelled]"},
    {"an_undo_is_as_durable_as_its_effect", STEPS(CALL(pay, a, UNDO(a)) AND CALL(look, b)),
     "b=cut_after run edit rollback", "a b [killed] [repeat] una [cancelled]", "id: a", "id: c"},
    {"a_rollback_settles_doubts_first", STEPS(CALL(pay, a, UNDO(a)) AND CALL(pay, b, UNDO(b))),
     "a=kill_after run rollback done", "a [killed] [in_doubt] una [cancelled]"},
};
/* clang-format on */

int main(void) {
    sim_machine_open();
    ROW_TESTS(tests, stories, test_story);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
