#include "gate/model_gate.h"

#include "backend/remote/remote.h"
#include "base/clock.h"
#include "base/json.h"
#include "gate/budget.h"
#include "gate/secrets.h"
#include "gate/shared.h"
#include "gate/world.h"
#include "journal/calls.h"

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
    wf_error_hint(err, "pass --model PROVIDER/NAME or set WFRUN_MODEL (openai/..., anthropic/... "
                       "or ollama/...), or give the step a `fallback`");
    return false;
}

const struct wf_model *wf_caller_model(const struct wf_caller *caller,
                                       const struct wf_value *settings, struct wf_error *err) {
    struct wf_shared *shared = caller->harness->shared;
    /* Nothing is sent to it, and a server of one's own needs no key. */
    if (caller->harness->stand_in)
        settings = wf_with(caller->arena, settings, "base_url",
                           wf_string(caller->arena, "https://stand-in.invalid"));
    if (wf_is_remote(caller, NULL))
        return wf_model_outline(caller->arena, settings, err);
    const char *key = wf_json(caller->arena, settings);
    pthread_mutex_lock(&shared->mutex);
    const struct wf_model *model = wf_map_get(&shared->models, key);
    if (!model) {
        model = wf_model_configure(&shared->arena, wf_value_copy(&shared->arena, settings), err);
        wf_map_put(&shared->models, key, model);
    }
    pthread_mutex_unlock(&shared->mutex);
    return model;
}

const struct wf_value *wf_model_reply_to_value(struct wf_arena *arena,
                                               const struct wf_model_reply *reply) {
    return WF_OBJECT_OF(arena, {"message", reply->message}, {"value", reply->value},
                        {"finish", wf_string(arena, finish_names[reply->finish])},
                        {"unreadable", wf_string(arena, reply->unreadable)},
                        {"input_tokens", wf_int(arena, reply->input_tokens)},
                        {"output_tokens", wf_int(arena, reply->output_tokens)});
}

struct wf_model_reply wf_model_reply_from_value(const struct wf_value *value) {
    const int finish =
        wf_name_index(wf_get_text(value, "finish"), finish_names, WF_COUNT(finish_names));
    return (struct wf_model_reply){.message = wf_get(value, "message"),
                                   .finish = finish < 0 ? WF_FINISH_DONE : (enum wf_finish)finish,
                                   .value = wf_get(value, "value"),
                                   .unreadable = wf_get_text(value, "unreadable"),
                                   .input_tokens = wf_get_int(value, "input_tokens", 0),
                                   .output_tokens = wf_get_int(value, "output_tokens", 0)};
}

static bool failure_replays(const struct wf_caller *caller, const struct wf_attempt *attempt) {
    return attempt->status == WF_CALL_FAILED && wf_text_equal(attempt->attempt, caller->attempt) &&
           (attempt->epoch == caller->harness->epoch ||
            (caller->keep_failures && wf_error_is(attempt->error, WF_ERR_CONTEXT)));
}

/* WF_UNKNOWN when the journal does not hold it; `*unheard` may then be one that a worker has. */
static enum wf_outcome replay(const struct wf_caller *caller, const char *fingerprint,
                              struct wf_model_reply *reply, const struct wf_attempt **unheard,
                              struct wf_result *result) {
    struct wf_journal *journal = caller->harness->journal;
    struct wf_attempts attempts;
    struct wf_error err;
    if (!wf_journal_attempts(journal, caller->arena, caller->harness->run, caller->key, &attempts,
                             &err))
        return wf_caller_fail(caller, &err, result);
    for (size_t i = 0; i < attempts.count; i++) {
        const struct wf_attempt *attempt = &attempts.items[i];
        if (!wf_text_equal(attempt->fingerprint, fingerprint))
            continue;
        *unheard = attempt->remote && attempt->status == WF_CALL_STARTED ? attempt : NULL;
        if (failure_replays(caller, attempt))
            return wf_caller_fail_again(caller, attempt->error, result);
        if (attempt->status == WF_CALL_SUCCEEDED) {
            const struct wf_value *stored =
                wf_journal_call_output(journal, caller->arena, attempt->id, &err);
            *reply = wf_model_reply_from_value(stored);
            return stored ? WF_DONE : wf_caller_fail(caller, &err, result);
        }
    }
    return WF_UNKNOWN;
}

static void tell_of_retry(void *context, const char *reason, int64_t wait_ms) {
    const struct wf_caller *caller = context;
    const struct wf_str message = wf_mask_text(caller, wf_str_of(reason));
    wf_caller_emit(caller, WF_EVENT_RETRY,
                   WF_OBJECT_OF(caller->arena, {"message", wf_string_n(caller->arena, message)},
                                {"wait_ms", wf_int(caller->arena, wait_ms)}));
}

struct question {
    const struct wf_model *model;
    const struct wf_value *settings;
    const struct wf_model_request *request; /* NULL when a worker has it already */
    const struct wf_value *ticket;          /* NULL unless it goes to a worker */
};

static enum wf_remote_end reach_model(const struct wf_caller *caller,
                                      const struct question *question, struct wf_model_reply *reply,
                                      bool *answered, struct wf_error *err) {
    const struct wf_stand_in *stand_in = caller->harness->stand_in;
    const struct wf_model_listener listener = {tell_of_retry, (void *)caller};
    if (question->ticket) {
        const enum wf_remote_end end = wf_remote_ask(caller, question->ticket, question->settings,
                                                     question->request, reply, err);
        *answered = reply->message != NULL;
        return end;
    }
    *answered =
        stand_in ? stand_in->ask_model(stand_in->context, caller, question->request, reply, err)
                 : wf_model_ask(caller->harness->http, caller->arena, question->model,
                                question->request, wf_caller_wait(caller), &listener, reply, err);
    return WF_REMOTE_ENDED;
}

/* WF_UNKNOWN when no worker asked it after all. */
static enum wf_outcome ask(const struct wf_caller *caller, const struct question *question,
                           struct wf_call_end *end, struct wf_model_reply *reply,
                           struct wf_result *result) {
    const struct wf_harness *harness = caller->harness;
    struct wf_arena *arena = caller->arena;
    const struct wf_model *model = question->model;
    const int64_t started_ms = wf_monotonic_ms();
    struct wf_error err, fault;
    bool answered;
    const enum wf_remote_end way = reach_model(caller, question, reply, &answered, &err);
    if (way == WF_REMOTE_PENDING)
        return WF_STOPPED;
    if (answered) {
        end->status = WF_CALL_SUCCEEDED;
        end->output = wf_model_reply_to_value(arena, reply);
        end->input_tokens = reply->input_tokens;
        end->output_tokens = reply->output_tokens;
        end->cost = ((double)reply->input_tokens * model->input_price +
                     (double)reply->output_tokens * model->output_price) /
                    1e6;
        end->durable = true;
    } else {
        wf_mask_error(caller, &err);
        end->status = err.kind == WF_ERR_CANCELLED || way == WF_REMOTE_NOT_RUN ? WF_CALL_INTERRUPTED
                                                                               : WF_CALL_FAILED;
        end->error = wf_error_to_value(arena, &err);
    }
    wf_budget_spend(harness, answered ? 0 : -1, end->input_tokens + end->output_tokens, end->cost);
    wf_caller_emit(caller, WF_EVENT_CALL,
                   WF_OBJECT_OF(arena, {"model", wf_string(arena, model->id)},
                                {"status", wf_string(arena, answered ? "succeeded" : "failed")},
                                {"ms", wf_int(arena, wf_monotonic_ms() - started_ms)},
                                {"error", end->error},
                                {"input_tokens", wf_int(arena, end->input_tokens)},
                                {"output_tokens", wf_int(arena, end->output_tokens)}));
    if (!wf_journal_end_call(harness->journal, end, &fault))
        return wf_caller_fail(caller, &fault, result);
    if (way == WF_REMOTE_NOT_RUN)
        return WF_UNKNOWN;
    return answered ? WF_DONE : wf_caller_fail(caller, &err, result);
}

static enum wf_outcome attempt_once(const struct wf_caller *caller, struct question question,
                                    struct wf_intent intent, const struct wf_attempt *unheard,
                                    struct wf_model_reply *reply, struct wf_result *result) {
    const struct wf_harness *harness = caller->harness;
    if (wf_harness_stopping(harness))
        return WF_STOPPED;
    const enum wf_outcome outcome = wf_budget_reserve(caller, result);
    if (outcome != WF_DONE)
        return outcome;
    struct wf_call_end end = {.run = harness->run, .epoch = harness->epoch};
    struct wf_error err;
    if (unheard) {
        end.id = unheard->id;
        question.ticket = unheard->remote;
        question.request = NULL;
    } else if (wf_is_remote(caller, NULL)) {
        intent.remote = question.ticket = wf_remote_ticket(caller, intent.fingerprint);
        if (!question.ticket)
            return WF_STOPPED;
    }
    if (!unheard && !wf_journal_begin_call(harness->journal, &intent, &end.id, &err))
        return wf_caller_fail(caller, &err, result);
    atomic_store(caller->worked, true);
    return ask(caller, &question, &end, reply, result);
}

enum wf_outcome wf_model_call(const struct wf_caller *caller, const char *name,
                              const struct wf_model_request *request, struct wf_model_reply *reply,
                              struct wf_result *result) {
    const struct wf_harness *harness = caller->harness;
    struct wf_arena *arena = caller->arena;
    const struct wf_value *asked = WF_OBJECT_OF(
        arena, {"system", wf_string(arena, request->system)}, {"messages", request->messages},
        {"schema", request->schema}, {"tools", request->tools});
    const struct wf_value *settings =
        wf_model_settings(arena, harness->program, caller->workflow, name, harness->model);
    const char *fingerprint = wf_caller_fingerprint(
        caller, WF_LIST_OF(arena, asked, name ? wf_get(settings, "model") : NULL), true);
    const struct wf_attempt *unheard = NULL;
    enum wf_outcome outcome = replay(caller, fingerprint, reply, &unheard, result);
    if (outcome != WF_UNKNOWN)
        return outcome;
    const struct wf_stand_in *stand_in = harness->stand_in;
    if (!settings || (stand_in && !stand_in->has_model(stand_in->context, caller)))
        return WF_SKIPPED;
    if (caller->replay_only)
        return WF_UNKNOWN;

    struct wf_error err;
    const struct wf_model *model = wf_caller_model(caller, settings, &err);
    if (!model)
        return wf_harness_stopping(harness) ? WF_STOPPED : wf_caller_fail(caller, &err, result);
    const struct wf_intent intent = {.run = harness->run,
                                     .key = caller->key,
                                     .step = caller->step,
                                     .name = model->id,
                                     .fingerprint = fingerprint,
                                     .epoch = harness->epoch,
                                     .attempt = caller->attempt,
                                     .idempotent = true,
                                     .is_model = true,
                                     .args = asked};
    for (; outcome == WF_UNKNOWN; unheard = NULL)
        outcome = attempt_once(caller, (struct question){model, settings, request, NULL}, intent,
                               unheard, reply, result);
    return outcome;
}
