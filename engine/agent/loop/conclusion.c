/* What an agent leaves when its turns have ended: a result, lessons, and a note of its calls. */
#include "agent/loop/loop.h"
#include "agent/memory/memory.h"
#include "base/json.h"
#include "lang/kinds/agent.h"
#include "run/checks.h"
#include "run/step.h"

enum { STORY_BYTES = 2000 };

const struct wf_value *wf_agent_output(struct wf_arena *arena, const struct wf_agent *agent,
                                       const struct wf_value *answer) {
    const struct wf_list_builder *files = &agent->files.paths;
    return WF_OBJECT_OF(arena, {"answer", wf_or_null(answer)},
                        {"files", wf_list(arena, files->items, files->count)});
}

static enum wf_outcome fall_back(const struct wf_agent_loop *loop, struct wf_result *result) {
    const struct wf_agent *agent = &loop->agent;
    const struct wf_scope *scope = agent->scope;
    const struct wf_value *answer = NULL;
    struct wf_error err;
    if (!agent->step->fallback)
        return wf_caller_fail(&scope->caller, &loop->why, result);
    wf_caller_say_once(&scope->caller, WF_EVENT_FALLBACK,
                       loop->turn ? loop->why.message : "no model is configured");
    const enum wf_outcome outcome = wf_eval(scope, agent->step->fallback, &answer, result);
    if (outcome != WF_DONE)
        return outcome;
    if (agent->returns && !wf_schema_check(agent->returns, answer, "fallback", &err)) {
        wf_error_prefix(&err, "the fallback is not accepted: ");
        err.loc = agent->step->fallback->loc;
        return wf_caller_fail(&scope->caller, &err, result);
    }
    result->decided_by = WF_BY_FALLBACK;
    result->output = wf_agent_output(agent->arena, agent, answer);
    return wf_apply_checks(scope, agent->step, WF_CHECKS_ALL, result->output, result);
}

/* It still delivers the files. The answer, where it may be text, says that the work is not done. */
static enum wf_outcome wind_down(struct wf_agent_loop *loop, struct wf_result *result) {
    const struct wf_agent *agent = &loop->agent;
    struct wf_arena *arena = agent->arena;
    const struct wf_value *undone = wf_left_undone(arena, agent);
    const char *done = wf_tell_successes(arena, agent);
    struct wf_buf text = {0};
    wf_buf_printf(
        &text, "%s. Done: %s%s. Left undone: ", loop->why.message, done[0] ? done : "nothing",
        agent->earlier.effects.count ? " in this attempt, and the effects of an earlier one stand"
                                     : "");
    for (size_t i = 0; i < undone->count; i++)
        wf_buf_printf(&text, "%s; ", wf_text(undone->items[i]));
    wf_buf_puts(&text, "the answer.");
    const struct wf_value *account = wf_string(arena, wf_buf_finish(&text, arena));
    wf_caller_fail(&agent->scope->caller, &loop->why, result);
    result->error =
        wf_with(arena, wf_with(arena, result->error, "message", account), "undone", undone);
    result->summary = wf_format(arena, "Not finished: %s", wf_text(account));
    result->output =
        wf_agent_output(arena, agent, agent->returns ? NULL : wf_string(arena, result->summary));
    result->lacking = WF_LIST_OF(arena, wf_string(arena, "answer"));
    result->partial = true;
    result->final = false;
    return WF_DONE;
}

/* An agent that finishes leaves a note, for `wfrun learn`, of the kind WF_NOTE_CALLS:
 *   {step, goal, answer, calls: [{id, alias?, tool, args, succeeded, key?, output?}]}
 * `args` are as the model wrote them. A `$from` names the first call with that `id` or `alias`.
 * `key` is the journal's, for a call that came to the gate. Only a skill's `output` is here. */
static enum wf_outcome note_calls(const struct wf_agent_loop *loop) {
    const struct wf_agent *agent = &loop->agent;
    const struct wf_caller *caller = &agent->scope->caller;
    struct wf_arena *arena = agent->arena;
    struct wf_list_builder calls = {.arena = arena};
    for (size_t i = 0; i < agent->action_count; i++) {
        const struct wf_action *action = &agent->actions[i];
        struct wf_error ignored;
        const struct wf_tool_call *offer =
            wf_toolbox_find(arena, &agent->box, action->tool, &ignored);
        const char *alias = wf_text_equal(action->id, action->wire_id) ? NULL : action->wire_id;
        wf_list_add(&calls,
                    WF_OBJECT_OF(arena, {"id", wf_string(arena, action->id)},
                                 {"alias", wf_string(arena, alias)},
                                 {"tool", wf_string(arena, action->tool)}, {"args", action->args},
                                 {"output", offer && offer->tool->skill ? action->output : NULL},
                                 {"succeeded", wf_bool(action->output != NULL)},
                                 {"key", wf_string(arena, action->key.text)}));
    }
    struct wf_note note = {wf_key_add(arena, caller->key, WF_NOTE_CALLS), NULL};
    return wf_note_put(caller, &note,
                       WF_OBJECT_OF(arena, {"step", wf_string(arena, caller->step)},
                                    {"goal", wf_string(arena, agent->goal)},
                                    {"answer", loop->answer}, {"calls", wf_list_done(&calls)}));
}

static enum wf_outcome reflect(const struct wf_agent_loop *loop, struct wf_result *result) {
    const struct wf_agent *agent = &loop->agent;
    if (!agent->step->agent->memory || !loop->turn)
        return WF_DONE;
    struct wf_buf story = {0};
    wf_tell_notes(&story, agent->conversation.notes, STORY_BYTES / 2);
    wf_tell_actions(&story, agent, 0, STORY_BYTES);
    if (loop->ending == WF_AGENT_ANSWERED)
        wf_buf_printf(&story, "The answer: %s", wf_json_brief(agent->arena, loop->answer, 400));
    else
        wf_buf_printf(&story, "It did not finish: %s", loop->why.message);
    return wf_memory_reflect(
        agent->scope, agent->step, agent->goal,
        WF_LIST_OF(agent->arena, agent->supplied, wf_int(agent->arena, loop->turn)),
        wf_buf_finish(&story, agent->arena), result);
}

enum wf_outcome wf_agent_conclude(struct wf_agent_loop *loop, struct wf_result *result) {
    const struct wf_agent *agent = &loop->agent;
    enum wf_outcome outcome = reflect(loop, result);
    if (outcome == WF_DONE && loop->ending == WF_AGENT_ANSWERED)
        outcome = note_calls(loop);
    if (outcome != WF_DONE)
        return outcome;
    result->decided_by = WF_BY_MODEL;
    if (loop->ending != WF_AGENT_ANSWERED)
        return loop->ending == WF_AGENT_WOUND_DOWN ? wind_down(loop, result)
                                                   : fall_back(loop, result);
    result->summary = wf_result_summary(agent->arena, &(struct wf_result){.output = loop->answer});
    result->output = wf_agent_output(agent->arena, agent, loop->answer);
    return wf_apply_checks(agent->scope, agent->step, WF_CHECKS_THAT_WARN_OR_ASK, result->output,
                           result);
}
