/* The agent loop: ask, act, observe, until the model answers or the work must be wound down. */
#include "lang/kinds/agent.h"
#include "agent/guide/guide.h"
#include "agent/loop/loop.h"
#include "agent/memory/memory.h"
#include "gate/attachments.h"
#include "gate/deltas.h"
#include "gate/model_gate.h"
#include "gate/world.h"
#include "lang/compiler/compile.h"
#include "run/checks.h"
#include "run/choose.h"
#include "run/step.h"

#include <inttypes.h>

enum { MOST_TROUBLES_IN_A_ROW = 3 };

/* A replay would come to this same end for ever, and to ask anew from the start could repeat
 * effects. So the next try, by `retry` or a resume, goes on from here with fresh patience. */
static enum wf_outcome give_up(struct wf_agent_loop *loop, const struct wf_caller *caller,
                               enum wf_agent_ending ending) {
    struct wf_arena *arena = caller->arena;
    const struct wf_value *now = WF_LIST_OF(arena, wf_int(arena, caller->run->past.epoch),
                                            wf_string(arena, caller->tries.attempt));
    struct wf_note then;
    const enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_GAVE_UP, wf_null(), &then);
    if (outcome != WF_DONE)
        return outcome;
    /* Other steps may have built on a fallback, or an outer agent on this end. */
    const bool stands = (ending == WF_AGENT_NO_ANSWER && loop->agent.step->fallback) ||
                        loop->agent.scope->caller.keep_failures;
    if (then.value && !stands && !wf_value_equal(then.value, now)) {
        loop->troubles = loop->agent.refused_answers = 0;
        loop->agent.nudged = loop->was_sent_back = false;
        loop->agent.conversation.limit = loop->agent.conversation.first_limit;
        return WF_DONE;
    }
    loop->ending = ending;
    return then.value ? WF_DONE : wf_note_put(caller, &then, now);
}

static enum wf_outcome meet_trouble(struct wf_agent_loop *loop, const struct wf_caller *caller,
                                    enum wf_error_kind kind, const char *what, const char *remark) {
    if (kind == WF_ERR_CONTEXT)
        wf_conversation_shrink(&loop->agent);
    wf_conversation_compact(&loop->agent, remark);
    if (++loop->troubles < MOST_TROUBLES_IN_A_ROW) {
        wf_caller_say_once(caller, WF_EVENT_COMPACTION, what);
        return WF_DONE;
    }
    wf_error_set(&loop->why, kind, "%s, and %d fresh starts did not help", what,
                 MOST_TROUBLES_IN_A_ROW - 1);
    wf_error_hint(&loop->why, kind == WF_ERR_CONTEXT
                                  ? "shorten the goal or offer fewer tools; or resume with a "
                                    "--model that has a larger window"
                                  : "resume to go on from here, perhaps with another --model");
    return give_up(loop, caller, WF_AGENT_WOUND_DOWN);
}

static void tell_objection(struct wf_agent_loop *loop, const struct wf_caller *caller) {
    struct wf_agent *agent = &loop->agent;
    const struct wf_error *why = &loop->why;
    const char *text = wf_format(caller->arena, "That answer was not accepted: %s%s%s",
                                 why->message, why->hint[0] ? "\n" : "", why->hint);
    wf_conversation_add(agent, wf_user_message(agent->arena, text));
}

/* Sends `loop->why` back to the model, and ends as `ending` after too many of these. */
static enum wf_outcome refuse_answer(struct wf_agent_loop *loop, const struct wf_caller *caller,
                                     enum wf_agent_ending ending) {
    const struct wf_agent *agent = &loop->agent;
    struct wf_error *why = &loop->why;
    tell_objection(loop, caller);
    if (loop->agent.refused_answers++ < agent->step->max_repairs) {
        wf_caller_say_once(caller, WF_EVENT_REPAIR, why->message);
        return WF_DONE;
    }
    wf_error_set(why, why->kind == WF_ERR_CHECK ? WF_ERR_CHECK : WF_ERR_MODEL,
                 "the model gave no acceptable answer in %" PRId64 " tr%s; the last: %s",
                 loop->agent.refused_answers, loop->agent.refused_answers > 1 ? "ies" : "y",
                 why->message);
    wf_error_hint(why, "resume to go on from here, perhaps with another --model");
    return give_up(loop, caller, ending);
}

/* Once is enough: a model that then says again that it cannot go on is most often right. */
static enum wf_outcome refuse_idle_answer(struct wf_agent_loop *loop,
                                          const struct wf_caller *caller) {
    const struct wf_step *step = loop->agent.step;
    wf_error_hint(&loop->why, "Call a tool again with other arguments, or call another tool.");
    tell_objection(loop, caller);
    if (!loop->was_sent_back && step->max_repairs && loop->steps < step->agent->max_steps) {
        loop->was_sent_back = true;
        wf_caller_say_once(caller, WF_EVENT_REPAIR, loop->why.message);
        return WF_DONE;
    }
    wf_error_hint(&loop->why, "mend what made the calls fail, and resume to go on from here, "
                              "perhaps with another --model");
    const enum wf_outcome outcome = give_up(loop, caller, WF_AGENT_WOUND_DOWN);
    loop->agent.may_retry = true;
    return outcome;
}

/* An answer that a stored run accepted without evidence stands, since later steps have built on it.
 * So the window's note says from which turn on the answers are held to the evidence. */
static bool is_vetted(const struct wf_agent_loop *loop) {
    return loop->turn >= wf_get_int(loop->window.value, "vetted_from", INT64_MAX);
}

static enum wf_outcome vet_from_here(struct wf_agent_loop *loop) {
    struct wf_arena *arena = loop->agent.arena;
    return wf_note_put(
        &loop->agent.scope->caller, &loop->window,
        wf_with(arena, loop->window.value, "vetted_from", wf_int(arena, loop->turn)));
}

/* It comes after the author's checks and adds nothing to `supplied`, so that no stored turn is
 * known by its verdict. */
static enum wf_outcome vet_answer(struct wf_agent_loop *loop, const struct wf_caller *caller,
                                  const struct wf_value *answer) {
    const struct wf_agent *agent = &loop->agent;
    struct wf_arena *arena = caller->arena;
    struct wf_evidence evidence = wf_agent_evidence(arena, agent);
    if (is_vetted(loop) && !wf_evidence_shows_work(arena, &evidence, &loop->why))
        return refuse_idle_answer(loop, caller);
    if (is_vetted(loop) && wf_text_equal(agent->step->loc.file, WF_GOAL_FILE)) {
        if (!wf_evidence_bears_out(arena, &evidence, wf_text(answer), &loop->why)) {
            loop->calls_at_invention = agent->action_count;
            return refuse_answer(loop, caller, WF_AGENT_WOUND_DOWN);
        }
        /* A model that failed to find the figure that it had invented may just leave it out. */
        evidence.calls += loop->calls_at_invention;
        evidence.count -= loop->calls_at_invention;
        if (!strpbrk(wf_text(answer), "0123456789") &&
            !wf_evidence_shows_work(arena, &evidence, &loop->why)) {
            wf_error_prefix(&loop->why, "since an answer was sent back, ");
            return refuse_idle_answer(loop, caller);
        }
    }
    loop->answer = wf_value_copy(agent->arena, answer);
    loop->ending = WF_AGENT_ANSWERED;
    return WF_DONE;
}

static const char *owed_tools(struct wf_arena *arena, const struct wf_agent *agent) {
    struct wf_buf names = {0};
    for (size_t i = 0; i < agent->box.count; i++)
        if (wf_agent_owes(agent, i))
            wf_buf_printf(&names, "%s%s", names.length ? " and " : "",
                          agent->box.offers[i].tool->name);
    return wf_buf_finish(&names, arena);
}

static enum wf_outcome weigh_answer(struct wf_agent_loop *loop, const struct wf_scope *scope,
                                    const struct wf_model_reply *reply, struct wf_result *result) {
    struct wf_agent *agent = &loop->agent;
    struct wf_arena *arena = scope->caller.arena;
    const char *owed = owed_tools(arena, agent);
    if (owed[0]) {
        wf_error_set(&loop->why, WF_ERR_CHECK, "a call of %s must succeed first", owed);
        return refuse_answer(loop, &scope->caller, WF_AGENT_WOUND_DOWN);
    }
    const struct wf_value *answer = wf_read_answer(arena, agent->returns, reply, &loop->why);
    if (!answer)
        return refuse_answer(loop, &scope->caller, WF_AGENT_NO_ANSWER);
    const enum wf_outcome outcome = wf_apply_checks(scope, agent->step, WF_CHECKS_THAT_FAIL,
                                                    wf_agent_output(arena, agent, answer), result);
    if (outcome == WF_FAILED && wf_error_is(result->error, WF_ERR_CHECK)) {
        wf_error_from_value(&loop->why, result->error);
        agent->supplied = wf_supplied_after(agent->arena, agent->supplied, result->failed_check);
        *result = (struct wf_result){0};
        return refuse_answer(loop, &scope->caller, WF_AGENT_NO_ANSWER);
    }
    return outcome == WF_DONE ? vet_answer(loop, &scope->caller, answer) : outcome;
}

static enum wf_outcome act(struct wf_agent_loop *loop, const struct wf_scope *scope,
                           const struct wf_value *calls, struct wf_result *result) {
    struct wf_agent *agent = &loop->agent;
    bool looping = false;
    loop->agent.refused_answers = 0;
    const enum wf_outcome outcome = wf_agent_act(agent, scope, calls, &looping, result);
    if (outcome != WF_DONE || !looping)
        return outcome;
    wf_error_set(&loop->why, WF_ERR_LIMIT, "the model kept repeating the same call of %s",
                 agent->actions[agent->action_count - 1].tool);
    wf_error_hint(&loop->why, "make the goal or the tools' descriptions clearer; or resume to go "
                              "on from here, perhaps with another --model");
    return give_up(loop, &scope->caller, WF_AGENT_WOUND_DOWN);
}

static enum wf_outcome take_reply(struct wf_agent_loop *loop, const struct wf_scope *scope,
                                  const struct wf_model_reply *reply, struct wf_result *result) {
    struct wf_agent *agent = &loop->agent;
    const struct wf_caller *caller = &scope->caller;
    const char *text = wf_get_text(reply->message, "content");
    const bool has_calls = wf_count(wf_get(reply->message, "tool_calls")) > 0;
    loop->steps++;
    if (reply->finish == WF_FINISH_REFUSED)
        return meet_trouble(loop, caller, WF_ERR_MODEL, "the model refused to go on", NULL);
    if (reply->finish == WF_FINISH_CUT_OFF)
        return meet_trouble(loop, caller, WF_ERR_MODEL, "the model's reply was cut off",
                            "Your last reply was too long. Be brief, and pass data with $from.");
    if (!has_calls && (!text || !wf_str_trim(wf_str_of(text)).len))
        return meet_trouble(loop, caller, WF_ERR_MODEL, "the model's reply was empty",
                            "Your last reply was empty. Call a tool, or give the answer.");
    loop->troubles = 0;
    const struct wf_value *message = wf_value_copy(agent->arena, reply->message);
    wf_conversation_add(agent, message);
    wf_conversation_measure(agent, reply);
    return has_calls ? act(loop, scope, wf_get(message, "tool_calls"), result)
                     : weigh_answer(loop, scope, reply, result);
}

/* How full the conversation is depends on wfrun's wording. So a turn that has its answer asks for
 * no notes, whatever a later release makes of its size. */
static enum wf_outcome make_room(struct wf_agent *agent, const struct wf_scope *scope,
                                 bool is_answered, struct wf_result *result) {
    const struct wf_conversation *conversation = &agent->conversation;
    const int64_t before = conversation->tokens;
    const enum wf_outcome outcome = wf_conversation_take_notes(agent, scope, is_answered, result);
    if (outcome != WF_DONE)
        return outcome;
    const struct wf_value *last = conversation->messages.items[conversation->messages.count - 1];
    wf_conversation_compact(agent, wf_text_equal(wf_get_text(last, "role"), "user")
                                       ? wf_get_text(last, "content")
                                       : NULL);
    wf_caller_say_once(&scope->caller, WF_EVENT_COMPACTION,
                       wf_format(scope->caller.arena, "from about %" PRId64 " tokens to %" PRId64,
                                 before, conversation->tokens));
    return WF_DONE;
}

static void tell_of_earlier_attempts(struct wf_agent *agent, int64_t answer) {
    const struct wf_effects *all = &agent->earlier.effects;
    const size_t known = all->count;
    wf_attempts_reach(&agent->earlier, answer ? answer : INT64_MAX);
    if (all->count == known)
        return;
    struct wf_buf text = {0};
    wf_tell_earlier_effects(&text, &agent->scope->caller, &agent->box,
                            (struct wf_effects){all->items + known, all->count - known});
    wf_conversation_tell(agent, wf_buf_finish(&text, agent->arena));
}

static enum wf_outcome take_turn(struct wf_agent_loop *loop, const struct wf_scope *scope,
                                 struct wf_result *result) {
    struct wf_agent *agent = &loop->agent;
    const struct wf_conversation *conversation = &agent->conversation;
    const struct wf_caller *caller = &scope->caller;
    struct wf_question question = {.model = agent->step->model, .supplied = agent->supplied};
    int64_t answer;
    enum wf_outcome outcome = wf_model_answered(caller, &question, &answer);
    if (outcome == WF_DONE && !answer && !is_vetted(loop))
        outcome = vet_from_here(loop);
    if (outcome == WF_DONE && wf_conversation_is_full(agent))
        outcome = make_room(agent, scope, answer != 0, result);
    if (outcome != WF_DONE)
        return outcome;
    tell_of_earlier_attempts(agent, answer);
    question.request = (struct wf_model_request){
        .messages =
            wf_list(caller->arena, conversation->messages.items, conversation->messages.count),
        .schema = agent->returns ? wf_schema_source(agent->returns) : NULL};
    if (!answer && caller->mode->does_work && wf_guide_turn(agent, scope, &question) != WF_DONE)
        return WF_STOPPED;
    wf_conversation_frame(agent, caller->arena, &question);
    struct wf_model_reply reply;
    outcome = wf_model_call(caller, &question, &reply, result);
    if (outcome == WF_DONE) {
        outcome = take_reply(loop, scope, &reply, result);
        if (loop->ending != WF_AGENT_ANSWERED)
            wf_deltas_withdraw(caller, &reply);
        return outcome;
    }
    if (outcome == WF_SKIPPED) {
        wf_no_model_error(&loop->why);
        return wf_caller_fail(caller, &loop->why, result);
    }
    if (outcome != WF_FAILED || !wf_error_is(result->error, WF_ERR_CONTEXT))
        return outcome;
    *result = (struct wf_result){0};
    return meet_trouble(loop, caller, WF_ERR_CONTEXT, "the prompt was too long for the model",
                        NULL);
}

/* Each turn has memory of its own: only what the agent keeps outlives it. */
static enum wf_outcome run_turns(struct wf_agent_loop *loop, struct wf_result *result) {
    const struct wf_scope *scope = loop->agent.scope;
    const int64_t max_steps = loop->agent.step->agent->max_steps;
    enum wf_outcome outcome = WF_DONE;
    while (outcome == WF_DONE && loop->ending == WF_AGENT_UNDER_WAY && loop->steps < max_steps) {
        struct wf_arena scratch = {0};
        struct wf_work work;
        struct wf_scope inner = *scope;
        inner.caller.arena = &scratch;
        inner.caller.key = wf_key_numbered(&scratch, scope->caller.key, WF_KEY_TURN, ++loop->turn);
        wf_caller_count_work(&inner.caller, &work);
        inner.caller.keep_failures = true;
        wf_scope_heed_halt(&inner);
        struct wf_result fresh = {0};
        outcome = wf_agent_renew_offers(&loop->agent, &inner, &fresh);
        if (outcome == WF_DONE)
            outcome = take_turn(loop, &inner, &fresh);
        *result = wf_result_copy(scope->caller.arena, &fresh);
        if (outcome == WF_UNKNOWN)
            outcome = wf_caller_past_unknown(&scope->caller);
        wf_arena_release(&scratch);
    }
    if (outcome == WF_DONE && loop->ending == WF_AGENT_UNDER_WAY) {
        loop->ending = WF_AGENT_WOUND_DOWN;
        wf_error_set(&loop->why, WF_ERR_LIMIT,
                     "the agent had not finished after `max_steps`, %" PRId64 " turn%s", max_steps,
                     max_steps == 1 ? "" : "s");
        wf_error_hint(&loop->why, wf_text_equal(loop->agent.step->loc.file, WF_GOAL_FILE)
                                      ? "give it more with --max-steps"
                                      : "to go on, raise `max_steps` and resume with --edited");
    }
    return outcome;
}

/* The room for a prompt, or 0 without a model. It shapes the conversation, so it is noted: a resume
 * with another model must rebuild the same one. */
static enum wf_outcome find_limit(const struct wf_scope *scope, const struct wf_step *step,
                                  struct wf_note *note, int64_t *limit, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_WINDOW, wf_null(), note);
    *limit = wf_get_int(note->value, "tokens", 0);
    if (outcome == WF_DONE && !note->value)
        outcome = wf_caller_begin_work(caller);
    if (outcome != WF_DONE || note->value)
        return outcome;
    const struct wf_value *settings = wf_caller_model_settings(caller, step->model);
    struct wf_error err;
    const struct wf_model *model =
        settings ? caller->run->world->find_model(caller, settings, &err) : NULL;
    if (settings && !model)
        return wf_caller_fail(caller, &err, result);
    if (model) {
        const int64_t window = model->context_tokens, left = window - model->max_tokens;
        *limit = 1 + (left > window * 3 / 4 ? window * 3 / 4
                      : left < window / 2   ? window / 2
                                            : left);
    }
    return wf_note_put(
        caller, note,
        WF_OBJECT_OF(caller->arena, {"tokens", wf_int(caller->arena, *limit)},
                     {"is_small", wf_bool(model && model->context_tokens < WF_SMALL_WINDOW)},
                     {"vetted_from", wf_int(caller->arena, 1)}));
}

static const struct wf_value *open_arguments(const void *box, struct wf_arena *arena,
                                             const char *tool, const struct wf_value *args) {
    const struct wf_tool_call *offer = wf_toolbox_find(arena, box, tool, &(struct wf_error){0});
    return offer ? wf_offer_open_part(arena, offer, args) : NULL;
}

static enum wf_outcome join_dialogue(struct wf_agent *agent, struct wf_result *result) {
    agent->dialogue = (struct wf_dialogue){.scope = agent->scope,
                                           .step = agent->step,
                                           .prompt = agent->goal,
                                           .attachments = agent->attachments,
                                           .filter = open_arguments,
                                           .context = &agent->box};
    return wf_dialogue_open(&agent->dialogue, result);
}

/* A result loses its id, which a later run could give to another call. */
static enum wf_outcome leave_dialogue(const struct wf_agent *agent, const struct wf_value *answer) {
    struct wf_list_builder calls = {.arena = agent->arena};
    for (size_t i = 0; agent->dialogue.line && i < agent->action_count; i++) {
        const struct wf_action *action = &agent->actions[i];
        const char *told = action->observation,
                   *mark = wf_format(agent->arena, "[%s] ", action->id);
        const char *outline = strstr(told, wf_format(agent->arena, "\nNot shown: %s.", action->id));
        told = outline ? wf_strndup(agent->arena, told, (size_t)(outline - told)) : told;
        if (action->key.text)
            wf_dialogue_add_call(&calls, action->tool, action->args,
                                 told + (wf_starts_with(told, mark) ? strlen(mark) : 0),
                                 action->error != NULL);
    }
    return wf_dialogue_close(&agent->dialogue, wf_list_done(&calls), !agent->earlier.effects.count,
                             answer);
}

enum wf_outcome wf_run_agent(const struct wf_scope *scope, const struct wf_step *step,
                             struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    const struct wf_map empty = {.arena = arena};
    struct wf_agent_loop loop = {.agent = {.scope = scope,
                                           .arena = arena,
                                           .step = step,
                                           .outputs = empty,
                                           .occurrences = empty,
                                           .rejections = empty,
                                           .files = {.paths.arena = arena, .seen = empty}}};
    struct wf_agent *agent = &loop.agent;
    int64_t limit = 0;
    enum wf_outcome outcome = wf_agent_prepare(agent, result);
    if (outcome == WF_DONE)
        outcome = join_dialogue(agent, result);
    if (outcome == WF_DONE)
        outcome = find_limit(scope, step, &loop.window, &limit, result);
    if (outcome == WF_DONE && limit)
        outcome = wf_memory_recall(scope, step, agent->goal, &agent->lessons, result);
    if (outcome == WF_DONE && limit) {
        wf_conversation_open(
            agent, limit,
            wf_get_bool(loop.window.value, "is_small", limit <= WF_SMALL_WINDOW * 3 / 4));
        outcome = run_turns(&loop, result);
    } else if (outcome == WF_DONE) {
        loop.ending = WF_AGENT_NO_ANSWER;
        wf_no_model_error(&loop.why);
    }
    if (outcome == WF_DONE)
        outcome = wf_agent_conclude(&loop, result);
    if (outcome == WF_DONE && !result->partial)
        outcome = leave_dialogue(agent, wf_get(result->output, "answer"));
    else if (outcome == WF_FAILED && !agent->action_count)
        outcome = wf_dialogue_fail(&agent->dialogue, result->error);
    result->checked = true;
    result->discard &= !agent->had_effects;
    return outcome;
}
