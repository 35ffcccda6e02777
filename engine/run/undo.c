#include "run/undo.h"

#include "base/map.h"
#include "base/memory.h"
#include "gate/earlier.h"
#include "gate/note.h"
#include "gate/rules.h"
#include "journal/calls.h"
#include "journal/notes.h"
#include "lang/kinds/tool.h"
#include "run/report.h"

#include <inttypes.h>

enum wf_outcome wf_plan_undo(const struct wf_scope *scope, const struct wf_step *step,
                             const struct wf_tool_call *call, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_run *run = caller->run;
    struct wf_arena *arena = caller->arena;
    struct wf_error err;
    int64_t last_call = result->call;
    if (!caller->mode->keeps_history)
        return WF_DONE;
    if (!last_call && !wf_journal_last_call(run->journal, run->id, caller->key,
                                            WF_CALLS_THAT_HAD_EFFECT, &last_call, &err))
        return wf_caller_fail(caller, &err, result);
    if (!last_call)
        return WF_DONE;

    struct wf_scope inner = *scope;
    wf_scope_bind(&inner, "output", result->output, false);
    wf_scope_bind(&inner, "args", result->args,
                  wf_count(call->untrusted) == 0 && !result->edited &&
                      result->decided_by != WF_BY_PERSON);
    struct wf_tool_call undo;
    struct wf_result failure = {0};
    /* The effect has happened, so a faulty `undo` fails the rollback, not the step. */
    struct wf_memory *memory = wf_memory_current();
    wf_memory_enter(NULL); /* nor may its output, by filling the memory, cost it its `undo` */
    const enum wf_outcome planned = wf_eval_use(&inner, step->tool->undo, &undo, &failure);
    wf_memory_enter(memory);
    if (planned == WF_UNKNOWN)
        return WF_DONE;
    /* An effect that a person chose to keep is undone as it was made, not as it is written now. */
    const struct wf_digest asked_for = wf_digest_value(call->args);
    wf_journal_put_undo(
        run->journal, run->id, last_call, caller->key, caller->step,
        WF_OBJECT_OF(
            arena, {"tool", wf_string(arena, undo.tool->name)},
            {"file", wf_string(arena, undo.tool->loc.file)}, {"args", undo.args},
            {"untrusted", undo.untrusted}, {"guards", undo.guards},
            {"untrusted_guards", undo.untrusted_guards}, {"queue", wf_string(arena, caller->queue)},
            {"skills", wf_rules_of_skills(caller)}, {"for", wf_string(arena, asked_for.hex)},
            {"partial", wf_bool(result->partial)}, {"error", failure.error}));
    return WF_DONE;
}

static const struct wf_toolspec *find_tool(const struct wf_program *program,
                                           const struct wf_value *plan) {
    const struct wf_toolspec *found = NULL;
    for (size_t i = 0; i < program->tool_count; i++) {
        const struct wf_toolspec *tool = program->tools[i];
        if (wf_text_equal(tool->name, wf_get_text(plan, "tool")) &&
            (!found || wf_text_equal(tool->loc.file, wf_get_text(plan, "file"))))
            found = tool;
    }
    return found;
}

static enum wf_outcome call_undo(const struct wf_scope *scope, const struct wf_value *plan,
                                 struct wf_result *result) {
    const struct wf_tool_call call = {.tool = find_tool(scope->caller.run->program, plan),
                                      .args = wf_get(plan, "args"),
                                      .untrusted = wf_get(plan, "untrusted"),
                                      .guards = wf_get(plan, "guards"),
                                      .untrusted_guards = wf_get(plan, "untrusted_guards"),
                                      .scope = scope};
    if (wf_get(plan, "error"))
        return wf_caller_fail_again(&scope->caller, wf_get(plan, "error"), result);
    if (call.tool)
        return wf_gate_call(&scope->caller, &call, result);
    struct wf_error err;
    wf_error_set(&err, WF_ERR_NOT_FOUND, "an edit has removed %s, which would undo this step",
                 wf_get_text(plan, "tool"));
    return wf_caller_fail(&scope->caller, &err, result);
}

/* A rejection stands for its call. A note counts them, and the count makes the call a new one, so
 * that a later rollback asks again and is not blocked for good. */
static enum wf_outcome call_undo_anew(struct wf_scope *scope, const struct wf_value *plan,
                                      struct wf_result *result) {
    struct wf_note note;
    enum wf_outcome outcome = wf_note_find(&scope->caller, WF_NOTE_REJECTIONS, NULL, &note);
    if (outcome != WF_DONE)
        return outcome;
    wf_rules_reenter(&scope->caller, wf_get(plan, "skills"));
    scope->caller.tries.redo = note.value ? note.value->integer : 0;
    outcome = call_undo(scope, plan, result);
    if (outcome != WF_FAILED ||
        !(wf_is_rejection(result->error) || wf_is_rule_refusal(result->error)))
        return outcome;
    outcome = wf_note_put(&scope->caller, &note,
                          wf_int(scope->caller.arena, scope->caller.tries.redo + 1));
    return outcome == WF_DONE ? WF_FAILED : outcome;
}

static enum wf_outcome run_undo(const struct wf_scope *outer, const struct wf_value *record,
                                struct wf_result *result) {
    struct wf_arena scratch = {0};
    struct wf_work work;
    struct wf_scope scope = *outer;
    scope.caller.arena = &scratch;
    wf_caller_count_work(&scope.caller, &work);
    scope.caller.key = wf_key_undo(&scratch, (struct wf_call_key){wf_get_text(record, "key")},
                                   wf_get_int(record, "call", 0));
    scope.caller.step = wf_format(&scratch, "rollback/%s", wf_get_text(record, "step"));
    const struct wf_value *plan = wf_get(record, "plan");
    scope.caller.queue = wf_get_text(plan, "queue");
    struct wf_step_report report =
        wf_report_begin(&scope.caller, "tool", wf_get_text(plan, "tool"));
    wf_report_start(&report);
    struct wf_result undone = {0};
    const enum wf_outcome outcome = call_undo_anew(&scope, plan, &undone);
    wf_report_end(&report, outcome, &undone);
    if (outcome != WF_DONE)
        *result = wf_result_copy(outer->caller.arena, &undone);
    wf_arena_release(&scratch);
    return outcome;
}

/* Whether an `undo` of a skill around `key` stands in for whatever is inside it. */
static bool is_inside_undone(const struct wf_map *keys, struct wf_call_key key) {
    for (struct wf_call_key outer = key; !wf_key_is_run(outer);) {
        outer = wf_key_outer(keys->arena, outer);
        if (wf_map_find(keys, wf_str_of(outer.text)) &&
            wf_key_follows(key, outer, WF_KEY_STEP, NULL))
            return true;
    }
    return false;
}

/* Whether a newer record stands for the same effect: that of a step which has moved, or of a skill
 * which a resume has finished. */
static bool is_superseded(struct wf_map *seen, const struct wf_value *record) {
    const struct wf_value *plan = wf_get(record, "plan");
    const char *call = wf_format(seen->arena, "%" PRId64, wf_get_int(record, "call", 0));
    const char *use =
        wf_format(seen->arena, "%s %s", wf_get_text(record, "key"), wf_get_text(plan, "for"));
    const bool same_call = wf_map_entry(seen, wf_str_of(call))->number++ > 0;
    const bool same_use = wf_map_entry(seen, wf_str_of(use))->number++ > 0;
    return same_call || (same_use && wf_get_bool(plan, "partial", false));
}

static void warn_of_lasting_effects(const struct wf_caller *caller, struct wf_effects effects,
                                    const struct wf_map *keys) {
    for (size_t i = effects.count; i-- > 0;) {
        const struct wf_effect *effect = &effects.items[i];
        if (effect->is_certain && !wf_key_has(effect->key, WF_KEY_BESIDE) &&
            !wf_map_find(keys, wf_str_of(effect->key.text)) && !is_inside_undone(keys, effect->key))
            wf_caller_say(caller, WF_EVENT_WARNING, "step %s has no `undo`: the effect of %s stays",
                          effect->step, effect->tool);
    }
}

enum wf_outcome wf_run_undos(const struct wf_scope *scope, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_run *run = caller->run;
    struct wf_error err;
    const struct wf_value *undos = wf_journal_undos(run->journal, caller->arena, run->id, &err);
    if (!undos)
        return wf_caller_fail(caller, &err, result);
    struct wf_effects effects;
    if (wf_effects_up_to(caller, INT64_MAX, &effects) != WF_DONE)
        return WF_STOPPED;
    struct wf_map keys = {.arena = caller->arena}, seen = {.arena = caller->arena};
    for (size_t i = 0; i < undos->count; i++)
        wf_map_put(&keys, wf_get_text(undos->items[i], "key"), NULL);
    for (size_t i = 0; i < undos->count; i++) {
        const struct wf_call_key key = {wf_get_text(undos->items[i], "key")};
        if (wf_key_follows(key, WF_RUN_KEY, WF_KEY_UNDO, NULL) || is_inside_undone(&keys, key) ||
            is_superseded(&seen, undos->items[i]))
            continue;
        const enum wf_outcome outcome = run_undo(scope, undos->items[i], result);
        if (outcome != WF_DONE)
            return outcome;
    }
    warn_of_lasting_effects(caller, effects, &keys);
    return WF_DONE;
}
