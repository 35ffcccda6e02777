#include "gate/rules.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "gate/attempt.h"
#include "gate/grounds.h"
#include "gate/history.h"
#include "gate/note.h"
#include "gate/request.h"
#include "gate/secrets.h"
#include "gate/world.h"

void wf_rules_enter(struct wf_caller *caller, const struct wf_workflow *workflow,
                    const struct wf_value *inputs) {
    if (!workflow->rules.count)
        return;
    struct wf_rulebook *book = WF_NEW(caller->arena, struct wf_rulebook);
    *book = (struct wf_rulebook){caller->rules, workflow, inputs};
    caller->rules = book;
}

const struct wf_value *wf_rules_of_skills(const struct wf_caller *caller) {
    struct wf_arena *arena = caller->arena;
    struct wf_list_builder skills = {.arena = arena};
    for (const struct wf_rulebook *book = caller->rules; book; book = book->outer)
        if (book->workflow != caller->run->program->workflow)
            wf_list_add(&skills,
                        WF_OBJECT_OF(arena, {"file", wf_string(arena, book->workflow->loc.file)},
                                     {"inputs", book->inputs}));
    return skills.count ? wf_list_done(&skills) : NULL;
}

void wf_rules_reenter(struct wf_caller *caller, const struct wf_value *skills) {
    const struct wf_program *program = caller->run->program;
    for (size_t i = wf_count(skills); i-- > 0;) {
        for (size_t k = 0; k < program->tool_count; k++) {
            const struct wf_workflow *skill = program->tools[k]->skill;
            if (skill && wf_text_equal(skill->loc.file, wf_get_text(skills->items[i], "file")))
                wf_rules_enter(caller, skill, wf_get(skills->items[i], "inputs"));
        }
    }
}

/* One call before the rules that bind it. */
struct hearing {
    struct wf_bound_call *bound;
    struct binding {
        const struct wf_rule *rule;
        const struct wf_value *inputs;
    } * bindings;
    size_t count;
    struct wf_proposal proposal;
    struct wf_breach *objections; /* of the last judgement; only the last one can refuse */
    size_t objection_count;
    bool was_unsure;
};

/* A rule that a skill shares with its caller is tried once, with the skill's inputs. */
static void add_bindings(struct hearing *hearing, const struct wf_rulebook *book) {
    if (!book)
        return;
    add_bindings(hearing, book->outer);
    const struct wf_toolspec *tool = hearing->bound->tool;
    for (size_t i = 0; i < book->workflow->rules.count; i++) {
        const struct binding binding = {book->workflow->rules.items[i], book->inputs};
        size_t at = 0;
        while (at < hearing->count && hearing->bindings[at].rule != binding.rule)
            at++;
        if (at < hearing->count)
            hearing->bindings[at] = binding;
        else if (wf_rule_binds(binding.rule, tool->name, tool->risk))
            WF_APPEND(hearing->bound->caller->arena, hearing->bindings, hearing->count, binding);
    }
}

/* An effect that was let through and then cut off by a kill has counted ever since. */
static bool was_admitted(const struct wf_bound_call *bound) {
    const struct wf_attempts *attempts = &bound->attempts;
    const struct wf_attempt *last = attempts->count ? &attempts->items[attempts->count - 1] : NULL;
    return last && last->status == WF_CALL_STARTED &&
           last->id > bound->caller->run->past.edited_at &&
           wf_text_equal(last->idempotency_key, bound->unanswered_key);
}

static struct hearing open_hearing(struct wf_bound_call *bound) {
    const struct wf_run *run = bound->caller->run;
    struct wf_arena *arena = bound->caller->arena;
    struct hearing hearing = {.bound = bound};
    if (!bound->call->cursor && !wf_is_result_reader(bound->tool))
        add_bindings(&hearing, bound->caller->rules);
    hearing.proposal = (struct wf_proposal){
        .tool = bound->tool->name,
        .risk = bound->tool->risk,
        .args = bound->args,
        .time =
            wf_format_time(arena, run->world->is_scripted ? run->about.created_ms : wf_wall_ms()),
        .env = run->given.env,
        .state = hearing.count ? wf_run_history_state(run) : NULL,
        .secrets = wf_run_secrets(run),
        .run = hearing.count ? WF_OBJECT_OF(arena, {"id", wf_run_field(run, arena, "id")},
                                            {"started", wf_run_field(run, arena, "started")},
                                            {"date", wf_run_field(run, arena, "date")})
                             : NULL};
    return hearing;
}

static const struct wf_breach *refusal_of(const struct hearing *hearing) {
    const struct wf_breach *last =
        hearing->objection_count ? &hearing->objections[hearing->objection_count - 1] : NULL;
    return last && last->refuses ? last : NULL;
}

/* The history is held. */
static void judge(struct hearing *hearing) {
    const struct wf_bound_call *bound = hearing->bound;
    struct wf_arena *arena = bound->caller->arena;
    hearing->objections = NULL;
    hearing->objection_count = 0;
    if (was_admitted(bound))
        return;
    wf_run_history_count_own(bound, false);
    for (size_t i = 0; i < hearing->count && !refusal_of(hearing); i++) {
        struct wf_breach objection;
        hearing->proposal.inputs = hearing->bindings[i].inputs;
        if (!wf_rule_holds(arena, hearing->bindings[i].rule, &hearing->proposal, &objection))
            WF_APPEND(arena, hearing->objections, hearing->objection_count, objection);
    }
    wf_run_history_count_own(bound, true);
    hearing->was_unsure = hearing->objection_count && wf_run_history_is_unsure(bound->caller->run);
}

/* A read counts only once it has succeeded, since a rule may need what it gives. So that reads
 * cannot pass a limit together, one waits for the others where they could change its verdict. */
static bool must_await_reads(const struct hearing *hearing) {
    const struct wf_run *run = hearing->bound->caller->run;
    if (hearing->bound->effect || !hearing->count || refusal_of(hearing) ||
        !wf_run_history_count_reads(run, true))
        return false;
    struct hearing other = *hearing;
    judge(&other);
    wf_run_history_count_reads(run, false);
    return refusal_of(&other) || other.objection_count > hearing->objection_count;
}

/* All that a verdict rests on, but for the call and the history. */
static const struct wf_value *basis_of(const struct hearing *hearing) {
    struct wf_arena *arena = hearing->bound->caller->arena;
    struct wf_list_builder parts = {.arena = arena};
    wf_list_add(&parts, wf_string(arena, wf_run_history_basis(hearing->bound->caller->run)));
    for (size_t i = 0; i < hearing->count; i++) {
        const struct binding *binding = &hearing->bindings[i];
        const struct wf_template *require = binding->rule->require;
        wf_list_add(&parts, wf_string(arena, binding->rule->digest.hex));
        for (size_t k = 0; k < require->ref_count; k++) {
            const char *name = require->refs[k]->name;
            if (require->refs[k]->kind == WF_REF_INPUT)
                wf_list_add(&parts, name ? wf_get(binding->inputs, name) : binding->inputs);
            else if (require->refs[k]->kind == WF_REF_LOCAL && wf_text_equal(name, "state"))
                wf_list_add(&parts, hearing->proposal.state);
        }
    }
    return wf_string(arena, wf_digest_value(wf_list_done(&parts)).hex);
}

/* Its note is {objection?, refusal?: {error, basis, salt, epoch, was_unsure}}. Like an approval,
 * an objection holds whatever tries were discarded, unless the call itself is then a new one. */
static enum wf_outcome find_note(const struct wf_bound_call *bound, struct wf_note *note) {
    struct wf_caller caller = *bound->caller;
    caller.tries.salt = "";
    return wf_note_find(&caller, WF_NOTE_RULING, wf_string(caller.arena, bound->fingerprint), note);
}

static enum wf_outcome note_ruling(const struct wf_bound_call *bound,
                                   const struct wf_value *refusal) {
    const struct wf_caller *caller = bound->caller;
    struct wf_note note;
    if (caller->is_lookup)
        return WF_DONE;
    const enum wf_outcome outcome = find_note(bound, &note);
    return outcome == WF_DONE ? wf_note_put(caller, &note,
                                            WF_OBJECT_OF(caller->arena, {"refusal", refusal},
                                                         {"objection", bound->objection}))
                              : outcome;
}

static enum wf_outcome refuse(const struct hearing *hearing, struct wf_result *result) {
    const struct wf_bound_call *bound = hearing->bound;
    const struct wf_caller *caller = bound->caller;
    const struct wf_breach *objection = refusal_of(hearing);
    struct wf_arena *arena = caller->arena;
    if (objection->why && wf_memory_refused(objection->why))
        return wf_caller_fail(caller, objection->why, result);
    const struct wf_value *saw = wf_shown_grounds(caller, objection->saw);
    const struct wf_value *rule = wf_string(arena, objection->rule->name);
    struct wf_error err;
    wf_error_set(&err, WF_ERR_DENIED, "%s",
                 wf_breach_reason(caller, wf_format(arena, "%s was refused by", bound->tool->name),
                                  objection));
    const char *account = wf_breach_account(caller, objection, saw);
    if (!caller->follows_model)
        wf_error_hint(&err, "%s", account);
    err.loc = objection->rule->loc;
    wf_caller_fail(caller, &err, result);
    result->error = wf_with(arena, wf_with(arena, result->error, "rule", rule), "saw",
                            caller->follows_model ? NULL : saw);
    if (caller->is_lookup)
        return WF_FAILED;
    wf_caller_mark_work(caller);
    wf_caller_emit(caller, WF_EVENT_REFUSAL,
                   WF_OBJECT_OF(arena, {"tool", wf_string(arena, bound->tool->name)},
                                {"rule", rule}, {"message", wf_get(result->error, "message")},
                                {"hint", account[0] ? wf_string(arena, account) : NULL},
                                {"saw", saw}, {"args", wf_shown_grounds(caller, bound->args)},
                                {"by_model", wf_bool(caller->follows_model)}));
    const struct wf_value *refusal =
        WF_OBJECT_OF(arena, {"error", result->error}, {"basis", basis_of(hearing)},
                     {"salt", wf_string(arena, caller->tries.salt)},
                     {"epoch", wf_int(arena, caller->run->past.epoch)},
                     {"was_unsure", wf_bool(hearing->was_unsure)});
    return note_ruling(bound, refusal) == WF_DONE ? WF_FAILED : WF_STOPPED;
}

/* A refusal ends with the try that is discarded, since the next may come to the call another way.
 * A resume that tries failures again judges a call again only if something has changed since: a
 * lookup that had failed is done, say, or an effect that counted against it came to nothing. */
static bool stands(const struct hearing *hearing, const struct wf_value *refusal) {
    const struct wf_caller *caller = hearing->bound->caller;
    const struct wf_run_past *past = &caller->run->past;
    if (!wf_text_equal(wf_get_text(refusal, "salt"), caller->tries.salt) ||
        !wf_value_equal(wf_get(refusal, "basis"), basis_of(hearing)))
        return false;
    if (wf_get_int(refusal, "epoch", 0) == past->epoch || caller->keep_failures)
        return true;
    wf_run_history_hold(caller->run);
    const bool has_news = wf_run_history_newest(caller->run) > past->retried_at;
    wf_run_history_release(caller->run);
    return !has_news && !wf_get_bool(refusal, "was_unsure", false);
}

/* Adds the rules that ask and have not yet to `bound->objection`. Returns whether there were any.
 * Two files may each have a `rule-1`, so `askers` knows a rule by its file too. */
static bool add_askers(const struct hearing *hearing) {
    struct wf_bound_call *bound = hearing->bound;
    const struct wf_caller *caller = bound->caller;
    struct wf_arena *arena = caller->arena;
    const struct wf_value *before = bound->objection;
    for (size_t i = 0; i < hearing->objection_count; i++) {
        const struct wf_breach *objection = &hearing->objections[i];
        const struct wf_value *known = wf_get(bound->objection, "rules");
        const struct wf_value *asker =
            wf_stringf(arena, "%s: %s", objection->rule->loc.file, objection->rule->name);
        if (objection->refuses || wf_list_has(wf_get(bound->objection, "askers"), asker))
            continue;
        struct wf_list_builder rules = {.arena = arena}, askers = {.arena = arena};
        struct wf_object_builder saw = {.arena = arena};
        const struct wf_value *own = wf_shown_grounds(caller, objection->saw);
        wf_list_add_all(&askers, wf_get(bound->objection, "askers"));
        wf_list_add(&askers, asker);
        wf_list_add_all(&rules, known);
        wf_list_add(&rules, wf_string(arena, objection->rule->name));
        wf_object_put_all(&saw, wf_get(bound->objection, "saw"));
        wf_object_put_all(&saw, own);
        const char *start =
            known ? wf_format(arena, "%s; and by", wf_get_text(bound->objection, "message"))
                  : wf_format(arena, "%s needs approval by", bound->tool->name);
        const char *reason = wf_breach_reason(caller, start, objection);
        bound->objection = WF_OBJECT_OF(
            arena, {"rules", wf_list_done(&rules)}, {"saw", wf_object_done(&saw)},
            {"askers", wf_list_done(&askers)},
            {"message", own->count ? wf_stringf(arena, "%s (%s)", reason,
                                                wf_breach_account(caller, objection, own))
                                   : wf_string(arena, reason)});
    }
    return bound->objection != before;
}

/* To keep the earlier result makes no call, so no rule stands in the way of that question. */
static bool may_keep_earlier(const struct wf_bound_call *bound) {
    return bound->earlier_effect && bound->earlier_effect->status == WF_CALL_SUCCEEDED &&
           !bound->caller->follows_model;
}

enum wf_outcome wf_rules_consult(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    struct hearing hearing = caller->rules ? open_hearing(bound) : (struct hearing){0};
    struct wf_note note = {0};
    if (!hearing.count)
        return WF_DONE;
    if (!caller->is_lookup && find_note(bound, &note) != WF_DONE)
        return WF_STOPPED;
    const struct wf_value *refusal = wf_get(note.value, "refusal");
    bound->objection = wf_get(note.value, "objection");
    if (refusal && stands(&hearing, refusal)) {
        const int64_t epoch = caller->run->past.epoch;
        if (wf_get_int(refusal, "epoch", 0) != epoch &&
            note_ruling(bound, wf_with(caller->arena, refusal, "epoch",
                                       wf_int(caller->arena, epoch))) != WF_DONE)
            return WF_STOPPED;
        result->error = wf_get(refusal, "error");
        result->final = true;
        return WF_FAILED;
    }
    if (!caller->mode->does_work)
        return WF_DONE;
    hearing.proposal.history = wf_run_history_hold(caller->run);
    judge(&hearing);
    wf_run_history_release(caller->run);
    if (refusal_of(&hearing) && !may_keep_earlier(bound))
        return refuse(&hearing, result);
    if (refusal_of(&hearing))
        bound->foreseen_refusal =
            wf_breach_reason(caller, "running it again would be refused by", refusal_of(&hearing));
    return add_askers(&hearing) || refusal ? note_ruling(bound, NULL) : WF_DONE;
}

bool wf_rules_foresee(struct wf_bound_call *bound, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    struct hearing hearing = open_hearing(bound);
    if (!hearing.count)
        return true;
    hearing.proposal.history = wf_run_history_hold(caller->run);
    judge(&hearing);
    wf_run_history_release(caller->run);
    const struct wf_breach *objection = refusal_of(&hearing);
    if (!objection)
        return true;
    wf_error_set(err, WF_ERR_GUARD, "%s",
                 wf_breach_reason(caller, "the call would be refused by", objection));
    wf_error_hint(err, "%s",
                  wf_breach_account(caller, objection, wf_shown_grounds(caller, objection->saw)));
    return false;
}

const char *wf_rules_add_reason(const struct wf_bound_call *bound, const char *reason) {
    const char *more = bound->foreseen_refusal ? bound->foreseen_refusal
                                               : wf_get_text(bound->objection, "message");
    if (!reason || !more)
        return reason;
    return reason[0] ? wf_format(bound->caller->arena, "%s; %s", reason, more) : more;
}

enum wf_outcome wf_rules_make(struct wf_bound_call *bound, const char *allowed_by,
                              struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    if (!caller->run->program->has_history)
        return wf_attempt_make(bound, allowed_by, result);
    struct hearing hearing = open_hearing(bound);
    struct wf_error err;
    bool is_open = true;
    hearing.proposal.history = wf_run_history_hold(caller->run);
    for (judge(&hearing); is_open && must_await_reads(&hearing); judge(&hearing)) {
        wf_run_history_await(caller->run);
        is_open = wf_wait_open(wf_caller_wait(caller), &err);
    }
    const bool is_admitted = is_open && !refusal_of(&hearing) && !add_askers(&hearing);
    if (is_admitted)
        wf_run_history_enter(bound, hearing.proposal.time);
    wf_run_history_release(caller->run);
    if (!is_open)
        return wf_caller_fail(caller, &err, result);
    if (refusal_of(&hearing))
        return refuse(&hearing, result);
    if (!is_admitted && caller->is_lookup)
        return wf_caller_ask(caller, (struct wf_request){0}, &(struct wf_decision){0}, result);
    if (!is_admitted)
        return note_ruling(bound, NULL) == WF_DONE ? WF_SKIPPED : WF_STOPPED;
    const enum wf_outcome outcome = wf_attempt_make(bound, allowed_by, result);
    wf_run_history_leave(bound, outcome);
    return outcome;
}
