/* The calls of one turn: which are refused, which are made, and what the agent learns. */
#include "agent/loop/state.h"
#include "agent/tools/reference.h"
#include "base/json.h"
#include "gate/attachments.h"
#include "gate/rules.h"
#include "gate/secrets.h"
#include "lang/kinds/agent.h"
#include "run/choose.h"
#include "run/tally.h"
#include "run/terms.h"

#include <ctype.h>

enum { LONGEST_KEPT_ID = 12, LARGEST_SLICE = 3500, RECALLED_BYTES = 400, EDIT_BYTES = 2000 };

/* A call on its way, in the turn's own memory. */
struct attempt {
    struct wf_action action;
    const struct wf_tool_call *offer; /* NULL for an unknown tool */
    struct wf_tool_call call;
    struct wf_error refusal;
    bool is_bound, is_repeat;
    const struct wf_value *polled; /* of a read that is made again: what it gave last */
};

struct turn {
    struct wf_agent *agent;
    const struct wf_scope *scope;
    size_t first_action;
    struct wf_map subjects;
    struct wf_tool_record *records; /* as the model knew them when it chose these calls */
    bool is_held;                   /* an earlier effect of this turn has not ended */
};

bool wf_agent_owes(const struct wf_agent *agent, size_t offer) {
    return agent->records[offer].is_required && !agent->records[offer].successes;
}

const char *wf_agent_told_goal(const struct wf_agent *agent, const struct wf_caller *caller) {
    const struct wf_masker masker = wf_caller_masker(caller, WF_HIDE_IN_RESULTS);
    return wf_hide_in_string(&masker, agent->goal);
}

static const struct wf_value *find_output(const void *agent, const char *id) {
    return wf_map_get(&((const struct wf_agent *)agent)->outputs, id);
}

const struct wf_value *wf_agent_resolve(struct wf_arena *arena, const struct wf_agent *agent,
                                        const struct wf_value *value, struct wf_error *err) {
    return wf_resolve_references(arena, value, (struct wf_outputs){find_output, agent}, err);
}

static bool is_handy_id(const char *id) {
    for (const char *at = id; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            return false;
    return id[0] && strlen(id) <= LONGEST_KEPT_ID;
}

/* The provider's id where it is short and new: each conversation may count from the start again. */
static const char *choose_id(struct wf_agent *agent, const char *wire_id) {
    const char *id = is_handy_id(wire_id) ? wire_id : NULL;
    for (size_t n = agent->action_count + 1; !id || wf_map_find(&agent->outputs, wf_str_of(id));
         n++)
        id = wf_format(agent->arena, "call_%zu", n);
    wf_map_entry(&agent->outputs, wf_str_of(id));
    return id;
}

/* Models often write the reference of result.read as plain text. */
static const struct wf_value *arguments_of(const struct turn *turn, const struct attempt *attempt,
                                           const struct wf_value *call) {
    struct wf_arena *arena = turn->agent->arena;
    const struct wf_value *args = wf_get(call, "arguments"), *from = wf_get(args, "from");
    if (attempt->offer && wf_is_result_reader(attempt->offer->tool) && wf_is(from, WF_STRING))
        return wf_with(arena, args, "from", WF_OBJECT_OF(arena, {"$from", from}));
    return args ? args : wf_empty_object();
}

static void bind(const struct turn *turn, struct attempt *attempt, const struct wf_value *call) {
    const char *invalid = wf_get_text(call, "invalid"), *withheld = wf_get_text(call, "withheld");
    const struct wf_agent *agent = turn->agent;
    struct wf_arena *arena = turn->scope->caller.arena;
    struct wf_action *action = &attempt->action;
    const struct wf_value *args = NULL;
    if (invalid)
        wf_error_set(&attempt->refusal, WF_ERR_GUARD, "the call could not be read: %s", invalid);
    else if (withheld)
        wf_error_set(&attempt->refusal, WF_ERR_GUARD, "%s was not called: %s", action->tool,
                     withheld);
    else if (attempt->offer)
        args = wf_agent_resolve(arena, agent, action->args, &attempt->refusal);
    action->was_withheld = withheld != NULL;
    attempt->is_bound = args && wf_toolbox_bind(arena, &agent->box, action->tool, args,
                                                &attempt->call, &attempt->refusal);
    /* With the defaults filled in, so that spelling one out does not make another call. */
    struct wf_error ignored;
    args = attempt->is_bound ? attempt->call.args : action->args;
    const struct wf_value *whole =
        attempt->is_bound
            ? wf_params_bind(arena, &attempt->call.tool->params, args, "parameter", &ignored)
            : NULL;
    const struct wf_digest subject =
        wf_digest_value(WF_LIST_OF(arena, wf_string(arena, action->tool), whole ? whole : args,
                                   wf_string(arena, invalid ? invalid : withheld)));
    action->subject = wf_strndup(agent->arena, subject.hex, 24);
}

/* Only the names of the tools that a turn offers are turned back from their spelling on the wire.
 */
static const char *tool_named(const struct turn *turn, const char *name) {
    const struct wf_agent *agent = turn->agent;
    for (size_t i = 0; i < agent->box.count; i++) {
        const char *own = agent->box.offers[i].tool->name;
        if (agent->records[i].is_off_offer &&
            wf_text_equal(wf_wire_name(turn->scope->caller.arena, own, false), name) &&
            !wf_toolbox_find(turn->scope->caller.arena, &agent->box, name, &(struct wf_error){0}))
            return own;
    }
    return name;
}

static struct attempt *read_call(const struct turn *turn, const struct wf_value *call) {
    struct wf_agent *agent = turn->agent;
    struct attempt *attempt = WF_NEW(turn->scope->caller.arena, struct attempt);
    struct wf_action *action = &attempt->action;
    action->wire_id = wf_get_text(call, "id");
    action->id = choose_id(agent, action->wire_id);
    action->tool = tool_named(turn, wf_get_text(call, "name"));
    attempt->offer =
        wf_toolbox_find(turn->scope->caller.arena, &agent->box, action->tool, &attempt->refusal);
    action->args = arguments_of(turn, attempt, call);
    action->is_search = !attempt->offer && wf_text_equal(action->tool, agent->search_tool);
    bind(turn, attempt, call);
    return attempt;
}

/* The same call as the one before it, or as another of its turn. */
static bool is_repeat(struct turn *turn, const char *subject) {
    const struct wf_agent *agent = turn->agent;
    return wf_map_entry(&turn->subjects, wf_str_of(subject))->number++ ||
           (agent->action_count && !agent->may_retry &&
            wf_text_equal(agent->actions[agent->action_count - 1].subject, subject));
}

static bool repeats_last_turn(const struct wf_agent *agent, const struct wf_value *calls) {
    bool same = calls->count == agent->action_count - agent->last_turn;
    for (size_t i = 0; same && i < calls->count; i++) {
        const struct wf_action *earlier = &agent->actions[agent->last_turn + i];
        same = (!earlier->was_withheld || wf_get(calls->items[i], "withheld")) &&
               wf_text_equal(earlier->tool, wf_get_text(calls->items[i], "name")) &&
               wf_value_equal(earlier->args, wf_or_null(wf_get(calls->items[i], "arguments")));
    }
    return same;
}

/* What a read gave last, if the model now asks for it again to see whether that has changed. */
static const struct wf_value *polled_output(const struct turn *turn, const struct attempt *attempt,
                                            const struct wf_value *call) {
    const struct wf_toolspec *tool = attempt->is_bound ? attempt->call.tool : NULL;
    if (!attempt->is_repeat || !wf_get_bool(call, "again", false) || !tool ||
        tool->risk != WF_RISK_READ || tool->skill || wf_is_result_reader(tool))
        return NULL;
    for (size_t i = turn->agent->action_count; i--;) {
        const struct wf_action *earlier = &turn->agent->actions[i];
        if (wf_text_equal(earlier->subject, attempt->action.subject) &&
            (earlier->output || i >= turn->first_action))
            return i < turn->first_action ? earlier->output : NULL;
    }
    return NULL;
}

/* Why the call is not to come to the gate, or NULL. */
static const struct wf_value *objection(const struct turn *turn, struct attempt *attempt) {
    const struct wf_agent *agent = turn->agent;
    struct wf_error *err = &attempt->refusal;
    if (agent->action_count - turn->first_action >= WF_MAX_CALLS_IN_A_TURN) {
        wf_error_set(err, WF_ERR_LIMIT, "not made: a turn may hold %d calls",
                     WF_MAX_CALLS_IN_A_TURN);
    } else if (attempt->is_repeat && !attempt->polled) {
        wf_error_set(err, WF_ERR_LIMIT, "not made: you have just made this same call");
        wf_error_hint(err, "use the result that you have; to repeat it once more ends the work");
    } else if (attempt->offer && turn->records[attempt->offer - agent->box.offers].barred) {
        wf_error_set(err, WF_ERR_DENIED, "not made: an earlier call of %s may have had its effect",
                     attempt->action.tool);
    } else if (attempt->offer && turn->records[attempt->offer - agent->box.offers].is_off_offer) {
        wf_error_set(err, WF_ERR_GUARD, "not made: %s is not on offer just now",
                     attempt->action.tool);
    } else if (attempt->is_bound) {
        return wf_map_get(&agent->rejections, attempt->action.subject);
    }
    return wf_error_to_value(turn->scope->caller.arena, err);
}

/* The key tells what the call is, not where it stands: if the model is ever asked anew, an effect
 * that it asks for again is found, and not repeated. */
static enum wf_outcome make(const struct turn *turn, struct attempt *attempt,
                            struct wf_result *made) {
    struct wf_agent *agent = turn->agent;
    struct wf_action *action = &attempt->action;
    const struct wf_toolspec *tool = attempt->call.tool;
    struct wf_scope scope = *turn->scope;
    scope.caller.key = action->key =
        wf_key_agent_call(agent->arena, agent->scope->caller.key, action->subject,
                          ++wf_map_entry(&agent->occurrences, wf_str_of(action->subject))->number);
    if (tool->skill)
        scope.caller.step = wf_format(scope.caller.arena, "%s/%s#%zu", scope.caller.step,
                                      tool->name, agent->action_count + 1);
    if (wf_is_result_reader(tool) && wf_is_nothing(wf_get(attempt->call.args, "max_bytes"))) {
        const size_t room = wf_conversation_observation_bytes(agent);
        attempt->call.args = wf_with(
            scope.caller.arena, attempt->call.args, "max_bytes",
            wf_int(scope.caller.arena, room < LARGEST_SLICE ? (int64_t)room : LARGEST_SLICE));
    }
    scope.caller.follows_model = true;
    scope.caller.earlier.hazards = agent->dialogue.hazards;
    wf_attempts_claim(&agent->earlier, action->key);
    if (tool->risk != WF_RISK_READ)
        wf_attempts_guard(&agent->earlier, &scope.caller);
    enum wf_outcome outcome = wf_toolbox_call(&scope, &attempt->call, made);
    if (outcome == WF_DONE)
        outcome = wf_caller_afford(&scope.caller, wf_value_size(made->output), made);
    if (outcome == WF_FAILED && tool->risk != WF_RISK_READ &&
        wf_attempts_note_failure(&agent->earlier, &scope.caller) != WF_DONE)
        return WF_STOPPED;
    if (outcome == WF_DONE)
        outcome = wf_collect_files(&scope.caller, made, &agent->files, made);
    /* A user's `summary` is all that they want a model to be shown. */
    if (outcome == WF_DONE && made->call && agent->files.paths.count &&
        !(tool->summary && tool->folder))
        outcome = wf_images_made(&scope.caller, made->call, &action->images);
    action->images = action->images ? wf_value_copy(agent->arena, action->images) : NULL;
    return outcome;
}

static void keep_success(const struct turn *turn, struct attempt *attempt,
                         const struct wf_result *made) {
    struct wf_agent *agent = turn->agent;
    struct wf_action *action = &attempt->action;
    const struct wf_toolspec *tool = attempt->call.tool;
    struct wf_arena *scratch = turn->scope->caller.arena;
    action->output = wf_value_copy(agent->arena, wf_or_null(made->output));
    /* A secret that is a common word is known only by its place, which a copy loses. */
    const struct wf_value *masked =
        wf_mask_value(&turn->scope->caller, WF_HIDE_IN_RESULTS, made->output);
    action->masked = masked == made->output ? NULL : wf_value_copy(agent->arena, masked);
    action->is_summed_up = tool->summary && tool->folder;
    const char *told = (agent->conversation.is_terse ? wf_observe_tersely : wf_observe_success)(
        scratch, action->id, tool, made, wf_conversation_observation_bytes(agent),
        &agent->has_unshown);
    wf_secrets_trace(wf_run_secrets(turn->scope->caller.run), made->output, wf_str_of(told),
                     wf_str_of(told));
    const char *gap = made->partial ? wf_get_text(made->error, "message") : NULL;
    action->observation = wf_format(agent->arena, "%s%s%s%s",
                                    made->replaced ? "Not made: a person chose to keep the earlier "
                                                     "call of this tool instead. Its result was:\n"
                                                   : "",
                                    told, gap ? "\nA part of it failed: " : "",
                                    gap ? wf_text_clip(scratch, gap, 300) : "");
    wf_map_put(&agent->outputs, action->id, action->output);
    if (!wf_map_find(&agent->outputs, wf_str_of(action->wire_id)))
        wf_map_put(&agent->outputs, action->wire_id, action->output);
    struct wf_tool_record *record = &agent->records[attempt->offer - agent->box.offers];
    for (struct wf_tool_record *other = agent->records; other < agent->records + agent->box.count;
         other++)
        if (other->awaits_news)
            other->last_failed = other->refused = other->awaits_news = false;
    record->successes++;
    record->last_failed = record->refused = record->is_ruled_out = false;
    agent->had_effects |= tool->risk != WF_RISK_READ;
}

static void keep_failure(const struct turn *turn, struct attempt *attempt,
                         const struct wf_value *error) {
    struct wf_agent *agent = turn->agent;
    struct wf_action *action = &attempt->action;
    action->error = wf_value_copy(agent->arena, error);
    action->observation = wf_observe_failure(agent->arena, action->id, error);
    if (action->is_search && !attempt->is_repeat)
        action->observation = "The tools that fit best are now on offer.";
    else if (action->was_withheld)
        action->observation = wf_format(agent->arena, "%s.", wf_get_text(error, "message"));
    const struct wf_action *before =
        attempt->is_repeat ? &agent->actions[agent->action_count - 1] : NULL;
    /* A small model echoes what it read last, so this ends with what it needs, and is no error
     * text. */
    if (before && before->output && wf_text_equal(before->subject, action->subject))
        action->observation =
            wf_format(agent->arena,
                      "Not made: you have just made this same call, and once more ends the work. "
                      "Its result was:\n%s\n\nGo on from that result. %s",
                      wf_text_clip(agent->arena, before->observation, RECALLED_BYTES),
                      wf_text_clip(agent->arena, wf_agent_told_goal(agent, &turn->scope->caller),
                                   RECALLED_BYTES));
    if (!attempt->offer || attempt->is_repeat)
        return;
    struct wf_tool_record *record = &agent->records[attempt->offer - agent->box.offers];
    if (action->was_withheld) {
        record->is_ruled_out = strstr(action->observation, WF_UNMET_CONDITION) != NULL;
        return;
    }
    record->last_failed = true;
    record->refused = wf_is_refusal(error);
    record->awaits_news = wf_is_rule_refusal(error);
    record->barred |= wf_get_bool(error, "unsafe_to_repeat", false);
    agent->had_effects |= record->barred;
    if (wf_error_is(error, WF_ERR_REJECTED))
        wf_map_put(&agent->rejections, action->subject, action->error);
}

/* The model must go on from what was done, and not from what it asked for. */
static void tell_of_edit(const struct turn *turn, struct wf_action *action,
                         const struct wf_value *edited) {
    struct wf_arena *arena = turn->agent->arena;
    if (!edited)
        return;
    const struct wf_value *shown = wf_mask_value(&turn->scope->caller, WF_HIDE_IN_RESULTS, edited);
    action->observation =
        wf_format(arena,
                  "A person changed the call before approving it. It was made with %s, and that "
                  "is final.\n%s",
                  wf_json_brief(arena, shown, EDIT_BYTES), action->observation);
}

/* WF_DONE once the model has something to be told. */
static enum wf_outcome try_call(const struct turn *turn, struct attempt *attempt,
                                struct wf_result *made) {
    const struct wf_caller *caller = &turn->scope->caller;
    made->error = objection(turn, attempt);
    /* A read must see the effects written before it, and a reference may be to one of them. */
    if (turn->is_held && (made->error || attempt->call.tool->risk == WF_RISK_READ))
        return WF_SKIPPED;
    const enum wf_outcome outcome = made->error ? WF_FAILED : make(turn, attempt, made);
    if (attempt->polled && outcome == WF_DONE &&
        wf_value_equal(attempt->polled, wf_or_null(made->output))) {
        attempt->polled = NULL;
        keep_failure(turn, attempt, objection(turn, attempt));
        *made = (struct wf_result){0};
        return WF_DONE;
    }
    attempt->is_repeat &= !attempt->polled || outcome != WF_DONE;
    if (outcome == WF_DONE) {
        keep_success(turn, attempt, made);
        tell_of_edit(turn, &attempt->action, made->edited);
        *made = (struct wf_result){0};
    }
    if (outcome != WF_FAILED ||
        (attempt->action.key.text && !wf_is_observation(turn->scope, made->error)))
        return outcome;
    keep_failure(turn, attempt, made->error);
    if (made->attempts)
        tell_of_edit(turn, &attempt->action, made->edited);
    /* The gate tells of the calls that it made. */
    if (!made->attempts && !attempt->action.is_search && !wf_is_rule_refusal(made->error))
        wf_caller_say_once(caller, WF_EVENT_REPAIR, wf_get_text(made->error, "message"));
    *made = (struct wf_result){0};
    return WF_DONE;
}

static void tell_results(struct wf_agent *agent) {
    struct wf_arena *arena = agent->arena;
    for (size_t i = agent->last_turn; i < agent->action_count; i++) {
        const struct wf_action *action = &agent->actions[i];
        wf_conversation_add(
            agent,
            WF_OBJECT_OF(arena, {"role", wf_string(arena, "tool")},
                         {"call_id", wf_string(arena, action->wire_id)},
                         {"content", wf_string(arena, action->observation)},
                         {"attachments", action->images},
                         {"is_error", action->error && !action->is_search ? wf_bool(true) : NULL}));
    }
}

/* A later turn rests on what each call gave, and not on the words in which it was told. The size of
 * a slice is wfrun's own choice, too. */
static void add_to_supplied(struct wf_agent *agent, struct wf_arena *scratch) {
    struct wf_list_builder ends = {.arena = scratch};
    for (size_t i = agent->last_turn; i < agent->action_count; i++) {
        const struct wf_action *action = &agent->actions[i];
        const bool is_slice = wf_text_equal(action->tool, "result.read");
        wf_list_add(&ends, action->output ? WF_LIST_OF(scratch, is_slice ? NULL : action->output)
                                          : wf_null());
    }
    agent->supplied = wf_supplied_after(agent->arena, agent->supplied, wf_list_done(&ends));
}

enum wf_outcome wf_agent_act(struct wf_agent *agent, const struct wf_scope *scope,
                             const struct wf_value *calls, bool *looping,
                             struct wf_result *result) {
    struct wf_arena *scratch = scope->caller.arena;
    struct turn turn = {agent,
                        scope,
                        agent->action_count,
                        {.arena = scratch},
                        WF_NEW_ARRAY(scratch, struct wf_tool_record, agent->box.count),
                        false};
    memcpy(turn.records, agent->records, agent->box.count * sizeof *turn.records);
    struct wf_tally tally = {0};
    const bool is_same_turn = !agent->may_retry && repeats_last_turn(agent, calls);
    size_t repeats = 0;
    for (size_t i = 0; i < calls->count && !tally.stopped && !tally.failure; i++) {
        struct attempt *attempt = read_call(&turn, calls->items[i]);
        attempt->is_repeat = is_repeat(&turn, attempt->action.subject) || is_same_turn;
        attempt->polled = polled_output(&turn, attempt, calls->items[i]);
        /* An effect that waits holds up no other, so that a person sees all the requests. */
        struct wf_result made = {0};
        const enum wf_outcome tried = try_call(&turn, attempt, &made);
        repeats += attempt->is_repeat;
        turn.is_held |=
            tried != WF_DONE && attempt->is_bound && attempt->call.tool->risk != WF_RISK_READ;
        wf_tally_add(&tally, tried, &made, NULL);
        WF_APPEND(agent->arena, agent->actions, agent->action_count, attempt->action);
    }
    const enum wf_outcome outcome = wf_tally_outcome(&tally, &scope->caller, result);
    if (outcome != WF_DONE)
        return outcome;
    *looping = agent->nudged && repeats == calls->count;
    agent->nudged = repeats > 0;
    agent->may_retry = false;
    agent->last_turn = turn.first_action;
    tell_results(agent);
    add_to_supplied(agent, scratch);
    return WF_DONE;
}

/* A call that never came to the gate was refused by no person and no rule. */
struct wf_evidence wf_agent_evidence(struct wf_arena *arena, const struct wf_agent *agent) {
    struct wf_witness *calls = WF_NEW_ARRAY(arena, struct wf_witness, agent->action_count);
    for (size_t i = 0; i < agent->action_count; i++) {
        const struct wf_action *action = &agent->actions[i];
        calls[i] = (struct wf_witness){
            action->tool,     action->args,        action->output,
            action->error,    action->observation, action->key.text && wf_is_refusal(action->error),
            action->is_search};
    }
    const struct wf_list_builder *files = &agent->files.paths;
    return (struct wf_evidence){agent->goal,
                                calls,
                                agent->action_count,
                                wf_list(arena, files->items, files->count),
                                agent->had_effects,
                                agent->step->risk != WF_RISK_READ &&
                                    !agent->earlier.effects.count &&
                                    !wf_terms_of(arena, agent->goal).is_question};
}
