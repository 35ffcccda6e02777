#include "gate/model_gate.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/setting.h"
#include "gate/attachments.h"
#include "gate/budget.h"
#include "gate/deltas.h"
#include "gate/secrets.h"
#include "gate/world.h"
#include "journal/calls.h"

#include <assert.h>

static const char *const finish_names[] = {
    [WF_FINISH_DONE] = "done", [WF_FINISH_CUT_OFF] = "cut_off", [WF_FINISH_REFUSED] = "refused"};

const struct wf_value *wf_model_settings(struct wf_arena *arena, const struct wf_program *program,
                                         const struct wf_workflow *workflow, const char *name,
                                         const char *run_model) {
    const char *chosen = name ? name : run_model;
    const char *alias = chosen ? chosen : "default";
    const struct wf_value *entry = wf_get(workflow->models, alias);
    if (!entry)
        entry = wf_get(program->workflow->models, alias);
    if (!entry)
        entry = wf_string(arena, chosen);
    return wf_is(entry, WF_STRING) ? WF_OBJECT_OF(arena, {"model", entry}) : entry;
}

bool wf_no_model_error(struct wf_error *err) {
    wf_error_set(err, WF_ERR_MODEL, "it needs a model, and none is configured");
    struct wf_arena scratch = {0};
    wf_error_hint(
        err, "pass --model PROVIDER/NAME or set WFRUN_MODEL (%s), or give the step a `fallback`",
        wf_providers_phrase(&scratch, "/...", "", " or "));
    wf_arena_release(&scratch);
    return false;
}

const struct wf_value *wf_caller_model_settings(const struct wf_caller *caller, const char *name) {
    return wf_model_settings(caller->arena, caller->run->program, caller->workflow, name,
                             caller->run->given.model);
}

const struct wf_value *wf_model_reply_to_value(struct wf_arena *arena,
                                               const struct wf_model_reply *reply) {
    return WF_OBJECT_OF(
        arena, {"message", reply->message}, {"value", reply->value},
        {"finish", wf_string(arena, finish_names[reply->finish])},
        {"unreadable", wf_string(arena, reply->unreadable)},
        {"input_tokens", wf_int(arena, reply->input_tokens)},
        {"output_tokens", wf_int(arena, reply->output_tokens)},
        {"cached_tokens", reply->cached_tokens ? wf_int(arena, reply->cached_tokens) : NULL},
        {"cache_write_tokens",
         reply->cache_write_tokens ? wf_int(arena, reply->cache_write_tokens) : NULL});
}

struct wf_model_reply wf_model_reply_from_value(const struct wf_value *value) {
    const int finish =
        wf_name_index(wf_get_text(value, "finish"), finish_names, WF_COUNT(finish_names));
    return (struct wf_model_reply){.message = wf_get(value, "message"),
                                   .finish = finish < 0 ? WF_FINISH_DONE : (enum wf_finish)finish,
                                   .value = wf_get(value, "value"),
                                   .unreadable = wf_get_text(value, "unreadable"),
                                   .input_tokens = wf_get_int(value, "input_tokens", 0),
                                   .output_tokens = wf_get_int(value, "output_tokens", 0),
                                   .cached_tokens = wf_get_int(value, "cached_tokens", 0),
                                   .cache_write_tokens =
                                       wf_get_int(value, "cache_write_tokens", 0)};
}

static struct wf_model_request without_secrets(const struct wf_caller *caller,
                                               struct wf_model_request request) {
    const struct wf_masker masker = wf_caller_masker(caller, WF_HIDE_IN_RESULTS);
    request.system = wf_hide_in_string(&masker, request.system);
    request.messages = wf_hide_in_value(&masker, request.messages);
    request.schema = wf_hide_in_value(&masker, request.schema);
    request.tools = wf_hide_in_value(&masker, request.tools);
    request.callee = wf_hide_in_value(&masker, request.callee);
    request.choices = wf_hide_in_value(&masker, request.choices);
    return request;
}

/* A server may echo its key, and an answer may be a secret by its schema. */
static void vet_reply(const struct wf_caller *caller, const struct wf_model_request *request,
                      struct wf_model_reply *reply) {
    const struct wf_masker masker = wf_caller_masker(caller, WF_HIDE_FROM_STEPS);
    reply->message = wf_hide_in_value(&masker, reply->message);
    reply->value = wf_hide_in_value(&masker, reply->value);
    reply->unreadable = wf_hide_in_string(&masker, reply->unreadable);
    if (!request || !reply->value ||
        !strstr(wf_json(caller->arena, request->schema), "\"secret\":true"))
        return;
    const struct wf_noticer noticer = wf_caller_noticer(caller);
    struct wf_error ignored;
    wf_notice_marked(&noticer,
                     wf_schema_load(caller->arena, request->schema, WF_SCHEMA_FOREIGN, &ignored),
                     reply->value);
}

bool wf_is_refused_request(const struct wf_value *error) {
    const int64_t status = wf_get_int(error, "status", 0);
    return wf_error_is(error, WF_ERR_MODEL) && (status == 400 || status == 422);
}

static bool failure_replays(const struct wf_caller *caller, const struct wf_attempt *attempt) {
    return attempt->status == WF_CALL_FAILED &&
           wf_text_equal(attempt->attempt, caller->tries.attempt) &&
           (attempt->epoch == caller->run->past.epoch ||
            (caller->keep_failures && wf_error_is(attempt->error, WF_ERR_CONTEXT)));
}

/* Gives its fingerprint, and the attempt that ended it or that a worker may still have, or NULL. */
static bool look_up(const struct wf_caller *caller, const struct wf_question *question,
                    const char **fingerprint, const struct wf_attempt **found,
                    struct wf_error *err) {
    assert(wf_is(question->supplied, WF_OBJECT));
    const struct wf_value *model =
        question->model ? wf_get(wf_caller_model_settings(caller, question->model), "model") : NULL;
    const struct wf_value *about =
        model ? wf_with(caller->arena, question->supplied, "model", model) : question->supplied;
    const struct wf_lookup lookup = {WF_KEY_ANSWER, caller->key, about,
                                     wf_caller_fingerprint(caller, about, true)};
    struct wf_attempts attempts;
    *fingerprint = lookup.fingerprint;
    *found = NULL;
    if ((caller->mode->refile && !caller->mode->refile(caller, &lookup, err)) ||
        !wf_journal_attempts(caller->run->journal, caller->arena, caller->run->id, caller->key,
                             &attempts, err))
        return false;
    for (size_t i = 0; i < attempts.count; i++) {
        const struct wf_attempt *attempt = &attempts.items[i];
        if (!wf_text_equal(attempt->fingerprint, *fingerprint))
            continue;
        const bool has_ended =
            attempt->status == WF_CALL_SUCCEEDED || failure_replays(caller, attempt);
        *found =
            has_ended || (attempt->remote && attempt->status == WF_CALL_STARTED) ? attempt : NULL;
        if (has_ended)
            break;
    }
    return true;
}

enum wf_outcome wf_model_answered(const struct wf_caller *caller,
                                  const struct wf_question *question, int64_t *call) {
    const char *fingerprint;
    const struct wf_attempt *found;
    struct wf_error err;
    const bool ok = look_up(caller, question, &fingerprint, &found, &err);
    *call = found && found->status != WF_CALL_STARTED ? found->id : 0;
    return ok ? WF_DONE : wf_caller_halt(caller, &err);
}

static enum wf_outcome replay(const struct wf_caller *caller, const struct wf_attempt *attempt,
                              struct wf_model_reply *reply, struct wf_result *result) {
    if (attempt->status == WF_CALL_FAILED)
        return wf_caller_fail_again(caller, attempt->error, result);
    struct wf_error err;
    const struct wf_value *stored =
        wf_journal_call_output(caller->run->journal, caller->arena, attempt->id, &err);
    *reply = wf_model_reply_from_value(stored);
    return stored ? WF_DONE : wf_caller_fail(caller, &err, result);
}

/* WF_UNKNOWN when no worker asked it after all. */
static enum wf_outcome ask(const struct wf_question *question,
                           const struct wf_model_dispatch *dispatch, struct wf_call_end *end,
                           struct wf_model_reply *reply, struct wf_result *result) {
    const struct wf_caller *caller = dispatch->caller;
    const struct wf_run *run = caller->run;
    struct wf_arena *arena = caller->arena;
    const struct wf_model *model = dispatch->model;
    const int64_t started_ms = wf_monotonic_ms();
    struct wf_error err, fault;
    *reply = (struct wf_model_reply){0};
    const enum wf_delivery way = run->world->ask_model(dispatch, reply, &err);
    const bool answered = reply->message != NULL;
    if (way == WF_DELIVERY_PENDING)
        return WF_STOPPED;
    enum wf_outcome reviewed = WF_DONE;
    if (answered) {
        vet_reply(caller, dispatch->request, reply);
        if (question->review)
            reviewed = question->review(question->context, reply, result);
        end->status = reviewed == WF_DONE ? WF_CALL_SUCCEEDED : WF_CALL_INTERRUPTED;
        end->output = reviewed == WF_DONE ? wf_model_reply_to_value(arena, reply) : NULL;
        end->input_tokens = reply->input_tokens;
        end->output_tokens = reply->output_tokens;
        end->cost = wf_model_cost(model, reply);
        end->durable = true;
        wf_attachments_record(caller, question->request.messages, end);
    } else {
        wf_mask_error(caller, &err);
        end->status = err.kind == WF_ERR_CANCELLED || way == WF_NOT_DELIVERED ? WF_CALL_INTERRUPTED
                                                                              : WF_CALL_FAILED;
        end->error = wf_error_to_value(arena, &err);
    }
    if (dispatch->deltas)
        wf_deltas_end(dispatch->deltas, answered && reviewed == WF_DONE ? reply : NULL);
    wf_budget_spend(run, answered ? 0 : -1, end->input_tokens + end->output_tokens, end->cost);
    wf_caller_emit(caller, WF_EVENT_CALL,
                   WF_OBJECT_OF(arena, {"model", wf_string(arena, model->id)},
                                {"status", wf_string(arena, answered ? "succeeded" : "failed")},
                                {"ms", wf_int(arena, wf_monotonic_ms() - started_ms)},
                                {"error", end->error},
                                {"input_tokens", wf_int(arena, end->input_tokens)},
                                {"output_tokens", wf_int(arena, end->output_tokens)}));
    if (!wf_journal_end_call(run->journal, end, &fault))
        return wf_caller_fail(caller, &fault, result);
    if (answered)
        wf_tell_progress(run->progress);
    if (way == WF_NOT_DELIVERED)
        return WF_UNKNOWN;
    return answered ? reviewed : wf_caller_fail(caller, &err, result);
}

static enum wf_outcome attempt_once(const struct wf_question *question,
                                    struct wf_model_dispatch dispatch, struct wf_intent intent,
                                    const struct wf_attempt *unheard, struct wf_model_reply *reply,
                                    struct wf_result *result) {
    const struct wf_caller *caller = dispatch.caller;
    const struct wf_run *run = caller->run;
    if (wf_run_stopping(run))
        return WF_STOPPED;
    const enum wf_outcome outcome = wf_budget_reserve(caller, result);
    if (outcome != WF_DONE)
        return outcome;
    struct wf_call_end end = {.run = run->id, .epoch = run->past.epoch};
    struct wf_error err;
    if (unheard) {
        end.id = unheard->id;
        intent.remote = unheard->remote;
        dispatch.request = NULL;
    } else if (run->world->issue_ticket &&
               !run->world->issue_ticket(caller, NULL, intent.fingerprint, &intent.remote)) {
        return WF_STOPPED;
    }
    dispatch.ticket = intent.remote;
    if (!unheard && !wf_journal_begin_call(run->journal, &intent, &end.id, &err))
        return wf_caller_fail(caller, &err, result);
    wf_caller_mark_work(caller);
    struct wf_deltas deltas = {.caller = caller};
    dispatch.deltas = wf_deltas_wanted(caller, &question->request) ? &deltas : NULL;
    return ask(question, &dispatch, &end, reply, result);
}

/* A variable that was exported long ago is easily forgotten, whereas --model was just typed. */
static void warn_of_unused_default(const struct wf_caller *caller, const struct wf_model *model) {
    const struct wf_run *run = caller->run;
    if (!wf_text_equal(run->given.model, wf_setting("WFRUN_MODEL", NULL)))
        return;
    const struct wf_value *own =
        wf_model_settings(caller->arena, run->program, caller->workflow, NULL, NULL);
    if (!own || wf_value_equal(own, wf_caller_model_settings(caller, NULL)) ||
        !wf_model_is_first_use(model))
        return;
    const struct wf_value *message =
        wf_stringf(caller->arena,
                   "WFRUN_MODEL chooses %s, so `models.default` (%s) and its settings are not used",
                   model->id, wf_get_text(own, "model"));
    const struct wf_value *hint =
        wf_string(caller->arena, "to use it, pass --model default or unset WFRUN_MODEL");
    wf_caller_emit(caller, WF_EVENT_WARNING,
                   WF_OBJECT_OF(caller->arena, {"message", message}, {"hint", hint}));
}

enum wf_outcome wf_model_call(const struct wf_caller *caller, const struct wf_question *question,
                              struct wf_model_reply *reply, struct wf_result *result) {
    const struct wf_run *run = caller->run;
    const char *fingerprint;
    const struct wf_attempt *found;
    struct wf_error err;
    if (!look_up(caller, question, &fingerprint, &found, &err))
        return wf_caller_fail(caller, &err, result);
    if (found && found->status != WF_CALL_STARTED)
        return replay(caller, found, reply, result);
    const struct wf_value *settings = wf_caller_model_settings(caller, question->model);
    if (!settings || (run->world->has_model && !run->world->has_model(caller)))
        return WF_SKIPPED;
    if (!caller->mode->does_work)
        return WF_UNKNOWN;

    struct wf_model_request masked = without_secrets(caller, question->request);
    const struct wf_model_request *request = &masked;
    const size_t recalled = question->recalled;
    const struct wf_value *asked = WF_OBJECT_OF(
        caller->arena, {"system", wf_string(caller->arena, request->system)},
        {"earlier_messages", recalled ? wf_int(caller->arena, (int64_t)recalled) : NULL},
        {"messages", recalled ? wf_list(caller->arena, request->messages->items + recalled,
                                        request->messages->count - recalled)
                              : request->messages},
        {"schema", request->schema},
        {"tools", request->callee ? WF_LIST_OF(caller->arena, request->callee) : request->tools});
    const struct wf_model *model = run->world->find_model(caller, settings, &err);
    if (!model)
        return wf_run_stopping(run) ? WF_STOPPED : wf_caller_fail(caller, &err, result);
    if (!question->model)
        warn_of_unused_default(caller, model);
    struct wf_arena files = {0};
    struct wf_caller loader = *caller;
    loader.arena = &files;
    masked.messages =
        wf_attachments_load(&loader, model, question->request.messages, masked.messages, &err);
    const struct wf_intent intent = {.run = run->id,
                                     .key = caller->key,
                                     .step = caller->step,
                                     .name = model->id,
                                     .fingerprint = fingerprint,
                                     .epoch = run->past.epoch,
                                     .attempt = caller->tries.attempt,
                                     .idempotent = true,
                                     .is_model = true,
                                     .args = asked};
    enum wf_outcome outcome = masked.messages ? WF_UNKNOWN : wf_caller_fail(caller, &err, result);
    for (; outcome == WF_UNKNOWN; found = NULL)
        outcome = attempt_once(
            question, (struct wf_model_dispatch){caller, model, settings, request, NULL, NULL},
            intent, found, reply, result);
    wf_arena_release(&files);
    return outcome;
}
