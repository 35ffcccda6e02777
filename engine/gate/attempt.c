#include "gate/attempt.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "gate/artifacts.h"
#include "gate/commit.h"
#include "gate/files.h"
#include "gate/history.h"
#include "gate/patience.h"
#include "gate/places.h"
#include "gate/policy.h"
#include "gate/request.h"
#include "gate/secrets.h"
#include "gate/world.h"

#include <assert.h>

enum { LONGEST_SUMMARY = 4000 };

static bool needs_fsync(const struct wf_toolspec *tool) {
    return tool->risk != WF_RISK_READ || !tool->idempotent;
}

/* Of a page, only each item can be judged. */
static bool fits_returns(const struct wf_bound_call *bound, const struct wf_value *output,
                         struct wf_error *err) {
    const struct wf_schema *returns = bound->tool->returns;
    if (!bound->call->page)
        return !returns || wf_schema_check(returns, output, "output", err);
    const struct wf_schema *schema = wf_schema_items(returns);
    const struct wf_value *items = wf_get(output, "items");
    for (size_t i = 0; schema && wf_at(items, i); i++)
        if (!wf_schema_check(schema, items->items[i], "item", err))
            return false;
    return wf_is(items, WF_LIST) || WF_FAIL(err, WF_ERR_OUTPUT, "a page must be {items, next}");
}

static bool admit_output(const struct wf_bound_call *bound, const struct wf_value *output,
                         struct wf_error *err) {
    const struct wf_toolspec *tool = bound->tool;
    if (fits_returns(bound, output, err))
        return true;
    err->kind = WF_ERR_OUTPUT;
    wf_error_prefix(err, "%s gave what its `returns` does not allow: ", tool->name);
    return false;
}

static const struct wf_value *notice(const struct wf_bound_call *bound,
                                     const struct wf_value *output) {
    const struct wf_noticer noticer = wf_caller_noticer(bound->caller);
    const struct wf_value *items = bound->call->page ? wf_get(output, "items") : NULL;
    const struct wf_value *noticed =
        wf_notice_output(&noticer, bound->tool, bound->caller->step, items ? items : output);
    return items ? wf_with(noticer.arena, output, "items", noticed) : noticed;
}

static void fill_result(const struct wf_bound_call *bound, int64_t call,
                        const struct wf_value *output, struct wf_result *result) {
    struct wf_arena *arena = bound->caller->arena;
    result->call = call;
    result->output = output;
    /* A summary that cannot be worked out is not worth failing a finished call for. */
    struct wf_error ignored;
    const struct wf_backend_env env = {.bound = bound, .output = output};
    const struct wf_value *summary = bound->tool->summary && !bound->call->page
                                         ? wf_backend_eval(&env, bound->tool->summary, &ignored)
                                         : NULL;
    if (!wf_is_nothing(summary))
        result->summary = wf_text_clip(arena, wf_text_whole(arena, wf_value_text(arena, summary)),
                                       LONGEST_SUMMARY);
    result->summary = wf_result_summary(arena, result);
}

bool wf_attempt_replay(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                       struct wf_result *result, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_value *output = notice(
        bound, wf_journal_call_output(caller->run->journal, caller->arena, attempt->id, err));
    /* A person may have vouched for an effect without knowing its output. */
    const bool vouched = attempt->effect && wf_is_nothing(output);
    if (!output || (!vouched && !admit_output(bound, output, err)))
        return false;
    fill_result(bound, attempt->id, output, result);
    return true;
}

bool wf_attempt_accept(const struct wf_bound_call *bound, const struct wf_value *output,
                       struct wf_result *result, struct wf_error *err) {
    if (!admit_output(bound, output, err))
        return false;
    fill_result(bound, 0, output, result);
    return true;
}

static struct wf_dispatch plan_dispatch(const struct wf_bound_call *bound,
                                        const struct wf_attempt *attempt) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_toolspec *tool = bound->tool;
    const bool declared = tool->folder && wf_get(tool->source, "timeout");
    const int64_t timeout_ms =
        bound->call->timeout_ms && !declared ? bound->call->timeout_ms : tool->timeout_ms;
    struct wf_wait wait = wf_wait_within(wf_caller_wait(caller), timeout_ms);
    if (needs_fsync(tool))
        wait.cancel = caller->run->abort;
    return (struct wf_dispatch){bound,
                                attempt->idempotency_key,
                                wf_artifacts_folder(caller, attempt->id),
                                wait,
                                timeout_ms,
                                attempt->remote,
                                WF_AIM_START,
                                attempt->id};
}

/* Notices and hides secrets, holds the output to `returns`, and applies the toolspec's `hints`. */
static void vet_reply(const struct wf_bound_call *bound, struct wf_reply *reply) {
    const struct wf_toolspec *tool = bound->tool;
    if (reply->answer == WF_ANSWER_SUCCESS) {
        reply->output =
            notice(bound, wf_mask_value(bound->caller, WF_HIDE_FROM_STEPS, reply->output));
        if (admit_output(bound, reply->output, &reply->err))
            return;
        reply->answer = WF_ANSWER_UNREADABLE;
    }
    wf_mask_error(bound->caller, &reply->err);
    for (size_t i = 0; i < tool->hint_count; i++) {
        const struct wf_regex *pattern = tool->hints[i].pattern;
        if (wf_regex_search(pattern, wf_str_of(reply->err.message)) == WF_MATCH_YES ||
            (reply->log && wf_regex_search(pattern, wf_str_of(reply->log)) == WF_MATCH_YES)) {
            wf_error_hint(&reply->err, "%s", tool->hints[i].text);
            return;
        }
    }
}

/* Journals the attempt's status and error. `files` are the versions that a read saw. */
static bool record(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                   const struct wf_result *result, const struct wf_value *files,
                   struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    struct wf_call_end end = {.run = caller->run->id,
                              .id = attempt->id,
                              .status = attempt->status,
                              .unanswered = attempt->effect && attempt->unanswered,
                              .epoch = caller->run->past.epoch,
                              .summary = result->summary,
                              .output = result->output,
                              .error = attempt->error,
                              .durable = needs_fsync(bound->tool)};
    /* A probe may yet need the folder of a call in doubt. */
    if (bound->backend->makes_artifacts && attempt->status != WF_CALL_IN_DOUBT) {
        end.folder = wf_artifacts_folder(caller, attempt->id);
        end.artifacts = wf_artifacts_collect(caller, attempt->id, err);
        if (!end.artifacts)
            return false;
    }
    if (attempt->status == WF_CALL_SUCCEEDED)
        end.files = attempt->effect ? wf_files_named(bound) : files;
    else
        end.artifacts = NULL;
    if (caller->is_lookup)
        end.files = end.artifacts = NULL;
    const struct wf_effect_listener *listener = bound->call->listener;
    if (listener && attempt->status == WF_CALL_SUCCEEDED &&
        wf_text_equal(attempt->effect, bound->effect))
        listener->succeeded(listener->context, &(struct wf_result){.call = attempt->id,
                                                                   .args = bound->args,
                                                                   .output = result->output});
    return wf_journal_end_call(caller->run->journal, &end, err) &&
           wf_run_history_record(bound, attempt, result->output, err);
}

const char *wf_attempt_idempotency_key(const struct wf_bound_call *bound) {
    const struct wf_caller *caller = bound->caller;
    struct wf_arena *arena = caller->arena;
    if (bound->unanswered_key)
        return bound->unanswered_key;
    const struct wf_digest key = wf_digest_value(
        WF_LIST_OF(arena, wf_string(arena, caller->run->about.uuid),
                   wf_string(arena, caller->key.text), wf_string(arena, bound->fingerprint),
                   wf_int(arena, bound->earlier_effect ? bound->earlier_effect->id : 0)));
    return wf_strndup(arena, key.hex, 32);
}

bool wf_attempt_in_doubt(const struct wf_attempt *attempt) {
    return !attempt->idempotent &&
           (attempt->status == WF_CALL_STARTED || attempt->status == WF_CALL_IN_DOUBT ||
            attempt->status == WF_CALL_ABANDONED);
}

/* Leaves the status as it was unless the probe knows. `*doubt` then says why it does not. */
static void probe(const struct wf_bound_call *bound, struct wf_attempt *attempt,
                  struct wf_result *found, const char **doubt) {
    const struct wf_caller *caller = bound->caller;
    struct wf_dispatch dispatch = plan_dispatch(bound, attempt);
    /* The step's own time may be what ran out. */
    dispatch.wait = wf_wait_within((struct wf_wait){caller->run->stop, 0}, dispatch.timeout_ms);
    struct wf_reply reply = {0};
    caller->run->world->probe(&dispatch, &reply);
    vet_reply(bound, &reply);
    if (reply.answer == WF_ANSWER_SUCCESS) {
        attempt->status = WF_CALL_SUCCEEDED;
        fill_result(bound, attempt->id, reply.output, found);
    } else if (reply.answer == WF_ANSWER_FAILURE && wf_error_is(attempt->error, WF_ERR_CLUSTER)) {
        *doubt = "; its probe found no effect, but a worker that is only paused could yet have one";
    } else if (reply.answer == WF_ANSWER_FAILURE) {
        attempt->status = WF_CALL_INTERRUPTED;
    } else {
        *doubt = wf_format(caller->arena, "; its %s could not tell (%s)",
                           bound->backend->inquire ? "database" : "probe", reply.err.message);
    }
}

static bool build_doubt(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                        const char *doubt, struct wf_request *request, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    struct wf_arena *arena = caller->arena;
    const struct wf_toolspec *tool = bound->tool;
    const char *cause = wf_get_text(attempt->error, "message");
    /* One that was given up on is asked about again in each later epoch. */
    const int64_t round = attempt->status == WF_CALL_ABANDONED ? attempt->epoch + 1 : 0;
    *request = (struct wf_request){
        .run = caller->run->id,
        .kind = WF_REQUEST_IN_DOUBT,
        .key = attempt->key,
        .fingerprint = wf_format(arena, "%lld.%lld", (long long)attempt->id, (long long)round),
        .tool = tool->name,
        .args = wf_journal_call_args(caller->run->journal, arena, attempt->id, err),
        .detail = WF_OBJECT_OF(
            arena,
            {"message", wf_stringf(arena, "%s may or may not have had its effect: %s%s", tool->name,
                                   cause ? cause : "the run was killed while it ran", doubt)},
            {"idempotency_key", wf_string(arena, attempt->idempotency_key)},
            {"needs_output", tool->returns && !bound->call->drops_output ? wf_bool(true) : NULL},
            {"schema", tool->returns ? wf_schema_source(tool->returns) : NULL}),
    };
    return request->args != NULL;
}

static void apply_decision(const struct wf_bound_call *bound, const struct wf_decision *decision,
                           struct wf_attempt *attempt, struct wf_result *found) {
    if (decision->verdict == WF_VERDICT_DONE) {
        attempt->status = WF_CALL_SUCCEEDED;
        fill_result(bound, attempt->id, notice(bound, wf_or_null(decision->value)), found);
    } else if (decision->verdict == WF_VERDICT_RETRY) {
        attempt->status = WF_CALL_INTERRUPTED;
    } else {
        struct wf_error err;
        wf_error_set(&err, WF_ERR_REJECTED, "%s was in doubt, and %s resolved it as failed",
                     bound->tool->name, decision->by ? decision->by : "a person");
        attempt->status = WF_CALL_ABANDONED;
        attempt->error = wf_error_to_value(bound->caller->arena, &err);
    }
}

static enum wf_outcome fail_for_good(const struct wf_caller *caller,
                                     const struct wf_attempt *attempt, struct wf_result *result) {
    const enum wf_outcome outcome = wf_caller_fail_again(caller, attempt->error, result);
    result->final = true;
    return outcome;
}

enum wf_outcome wf_attempt_settle(const struct wf_bound_call *bound, struct wf_attempt *attempt,
                                  struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_run *run = caller->run;
    assert(wf_attempt_in_doubt(attempt));
    if (attempt->status == WF_CALL_ABANDONED && !run->past.rolling_back &&
        (attempt->epoch == run->past.epoch || caller->keep_failures))
        return fail_for_good(caller, attempt, result);
    if (!caller->mode->settles_doubts)
        return WF_UNKNOWN;
    struct wf_error err;
    struct wf_request request;
    struct wf_decision decision;
    struct wf_result found = {0};
    const char *doubt = "";
    if (!build_doubt(bound, attempt, doubt, &request, &err) ||
        !wf_journal_find_decision(run->journal, caller->arena, &request, &decision, &err))
        return wf_caller_fail(caller, &err, result);
    if (!decision.verdict && run->world->probe &&
        (bound->tool->probe.count ? wf_value_equal(request.args, bound->args)
                                  : wf_commit_can_inquire(bound, attempt, request.args)))
        probe(bound, attempt, &found, &doubt);
    if (wf_attempt_in_doubt(attempt)) {
        if (wf_run_stopping(run))
            return WF_STOPPED;
        if (!build_doubt(bound, attempt, doubt, &request, &err))
            return wf_caller_fail(caller, &err, result);
        const enum wf_outcome outcome = wf_caller_ask(caller, request, &decision, result);
        if (outcome != WF_DONE)
            return outcome;
        apply_decision(bound, &decision, attempt, &found);
    } else {
        const struct wf_decision answer = {
            .verdict = attempt->status == WF_CALL_SUCCEEDED ? WF_VERDICT_DONE : WF_VERDICT_RETRY,
            .value = found.output,
            .by = "its probe"};
        if (wf_caller_answer(caller, &request, answer) != WF_DONE)
            return WF_STOPPED;
    }
    wf_caller_mark_work(caller);
    attempt->unanswered = attempt->status == WF_CALL_ABANDONED;
    if (attempt->status == WF_CALL_SUCCEEDED)
        attempt->error = NULL;
    if (!record(bound, attempt, &found, NULL, &err))
        return wf_caller_fail(caller, &err, result);
    return attempt->status == WF_CALL_ABANDONED ? fail_for_good(caller, attempt, result) : WF_DONE;
}

static enum wf_call_status status_of(const struct wf_toolspec *tool, const struct wf_reply *reply) {
    if (reply->answer == WF_ANSWER_SUCCESS)
        return WF_CALL_SUCCEEDED;
    if (reply->answer == WF_ANSWER_NONE && !tool->idempotent)
        return WF_CALL_IN_DOUBT;
    if (reply->answer == WF_ANSWER_UNREADABLE && !tool->idempotent)
        return WF_CALL_ABANDONED;
    const bool cut_short = reply->answer == WF_ANSWER_HELD || reply->err.kind == WF_ERR_CANCELLED ||
                           reply->err.kind == WF_ERR_STATE || wf_memory_refused(&reply->err);
    return cut_short ? WF_CALL_INTERRUPTED : WF_CALL_FAILED;
}

/* False with a WF_ERR_CANCELLED when the cluster is out of reach, which has stopped the run. */
static bool begin(const struct wf_bound_call *bound, const char *allowed_by,
                  const struct wf_value *files, struct wf_attempt *attempt, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_toolspec *tool = bound->tool;
    struct wf_arena *arena = caller->arena;
    struct wf_list_builder paths = {.arena = arena};
    for (size_t i = 0; i < files->count; i++)
        wf_list_add(&paths, wf_get(files->items[i], "path"));
    *attempt = (struct wf_attempt){.key = caller->key,
                                   .idempotency_key = wf_attempt_idempotency_key(bound),
                                   .epoch = caller->run->past.epoch,
                                   .effect = bound->effect,
                                   .idempotent = tool->idempotent};
    const struct wf_world *world = caller->run->world;
    if (world->issue_ticket &&
        !world->issue_ticket(caller, tool, attempt->idempotency_key, &attempt->remote))
        return WF_FAIL(err, WF_ERR_CANCELLED, "the run has stopped");
    const struct wf_intent intent = {.run = caller->run->id,
                                     .key = caller->key,
                                     .step = caller->step,
                                     .name = tool->name,
                                     .fingerprint = bound->fingerprint,
                                     .epoch = attempt->epoch,
                                     .attempt = caller->tries.attempt,
                                     .effect = bound->effect,
                                     .idempotent = tool->idempotent,
                                     .idempotency_key = attempt->idempotency_key,
                                     .allowed_by = allowed_by,
                                     .args = bound->args,
                                     .files = wf_list_done(&paths),
                                     .remote = attempt->remote,
                                     .durable = needs_fsync(tool)};
    return wf_journal_begin_call(caller->run->journal, &intent, &attempt->id, err);
}

static void announce(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                     const struct wf_reply *reply, int64_t duration_ms) {
    struct wf_arena *arena = bound->caller->arena;
    const char *status = attempt->status == WF_CALL_SUCCEEDED  ? "succeeded"
                         : attempt->status == WF_CALL_IN_DOUBT ? "in_doubt"
                                                               : "failed";
    wf_caller_emit(bound->caller, WF_EVENT_CALL,
                   WF_OBJECT_OF(arena, {"tool", wf_string(arena, bound->tool->name)},
                                {"paths", wf_places_listed(bound)},
                                {"status", wf_string(arena, status)},
                                {"ms", wf_int(arena, duration_ms)}, {"error", attempt->error},
                                {"stderr", wf_string(arena, reply->log)}));
}

/* A call that has just ended without an answer. If it did not happen, it simply failed. */
static enum wf_outcome resolve_silence(const struct wf_bound_call *bound,
                                       struct wf_attempt *attempt, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    struct wf_error err;
    const enum wf_outcome outcome = wf_attempt_settle(bound, attempt, result);
    if (outcome != WF_DONE)
        return outcome;
    if (attempt->status == WF_CALL_SUCCEEDED)
        return wf_attempt_replay(bound, attempt, result, &err)
                   ? WF_DONE
                   : wf_caller_fail(caller, &err, result);
    attempt->status = WF_CALL_FAILED;
    if (!record(bound, attempt, result, NULL, &err))
        return wf_caller_fail(caller, &err, result);
    return wf_caller_fail_again(caller, attempt->error, result);
}

static enum wf_delivery reach_tool(const struct wf_bound_call *bound,
                                   const struct wf_attempt *attempt, enum wf_aim aim,
                                   struct wf_reply *reply) {
    const struct wf_caller *caller = bound->caller;
    assert(attempt->id > 0);
    if (bound->backend->makes_artifacts &&
        !wf_artifacts_prepare(caller, attempt->id, &reply->err)) {
        wf_run_halt(caller->run, &reply->err);
        return aim == WF_AIM_START ? WF_DELIVERED : WF_DELIVERY_PENDING;
    }
    struct wf_dispatch dispatch = plan_dispatch(bound, attempt);
    dispatch.aim = aim;
    return caller->run->world->call_tool(&dispatch, reply);
}

/* Sends it, and journals how it ended. WF_DELIVERY_PENDING means that the run has stopped. */
static enum wf_delivery carry_out(const struct wf_bound_call *bound, struct wf_attempt *attempt,
                                  enum wf_aim aim, bool is_ready, const struct wf_value *files,
                                  struct wf_reply *reply, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const int64_t started_ms = wf_monotonic_ms();
    wf_caller_mark_work(caller);
    const enum wf_delivery end = is_ready ? reach_tool(bound, attempt, aim, reply) : WF_DELIVERED;
    if (end == WF_DELIVERY_PENDING)
        return end;
    vet_reply(bound, reply);
    const int64_t patience_ms = wf_patience_ms(bound, reply);
    result->was_turned_away = patience_ms >= 0;
    result->retry_after_ms = result->was_turned_away ? patience_ms : reply->retry_after_ms;
    if (reply->retry_after_ms > WF_LONGEST_BACKOFF_MS && reply->err.status && !reply->err.hint[0])
        wf_error_hint(&reply->err, "the server asks for a wait of %s; resume the run after that",
                      wf_format_duration(caller->arena, reply->retry_after_ms));
    attempt->status = end == WF_NOT_DELIVERED || result->was_turned_away
                          ? WF_CALL_INTERRUPTED
                          : status_of(bound->tool, reply);
    attempt->unanswered = end == WF_DELIVERED && (reply->answer == WF_ANSWER_NONE ||
                                                  reply->answer == WF_ANSWER_UNREADABLE);
    attempt->epoch = caller->run->past.epoch;
    if (attempt->status == WF_CALL_SUCCEEDED)
        fill_result(bound, attempt->id, reply->output, result);
    else if (reply->answer != WF_ANSWER_HELD)
        attempt->error = wf_error_to_value(caller->arena, &reply->err);
    if (reply->answer != WF_ANSWER_HELD && end == WF_DELIVERED)
        announce(bound, attempt, reply, wf_monotonic_ms() - started_ms);
    struct wf_error err;
    if (record(bound, attempt, result, files, &err)) {
        if (attempt->status == WF_CALL_SUCCEEDED)
            wf_tell_progress(caller->run->progress);
        return end;
    }
    wf_run_halt(caller->run, &err);
    return WF_DELIVERY_PENDING;
}

enum wf_outcome wf_attempt_rejoin(const struct wf_bound_call *bound, struct wf_attempt *attempt) {
    const struct wf_caller *caller = bound->caller;
    const bool is_wanted = caller->mode->does_work &&
                           wf_text_equal(attempt->fingerprint, bound->fingerprint) &&
                           wf_text_equal(caller->queue, wf_get_text(attempt->remote, "queue")) &&
                           !wf_policy_denies(caller->run->given.deny, bound->tool);
    struct wf_reply reply = {.answer = WF_ANSWER_FAILURE};
    return carry_out(bound, attempt, is_wanted ? WF_AIM_REJOIN : WF_AIM_WITHDRAW, true,
                     wf_files_named(bound), &reply, &(struct wf_result){0}) == WF_DELIVERY_PENDING
               ? WF_STOPPED
               : WF_DONE;
}

enum wf_outcome wf_attempt_make(const struct wf_bound_call *bound, const char *allowed_by,
                                struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_value *files = wf_files_named(bound);
    struct wf_attempt attempt;
    struct wf_reply reply;
    struct wf_error err;
    const struct wf_world *world = caller->run->world;
    assert(caller->mode->does_work && allowed_by);
    for (enum wf_delivery end = WF_NOT_DELIVERED; end != WF_DELIVERED;) {
        reply = (struct wf_reply){.answer = WF_ANSWER_FAILURE};
        /* Before the intent, so that a kill meanwhile leaves nothing in doubt. */
        const bool is_ready = !world->prepare || world->prepare(bound, &reply);
        if (!is_ready && reply.err.kind == WF_ERR_CANCELLED)
            return WF_STOPPED;
        if (!begin(bound, allowed_by, files, &attempt, &err))
            return wf_caller_fail(caller, &err, result);
        result->attempts++;
        end = carry_out(bound, &attempt, WF_AIM_START, is_ready, files, &reply, result);
        if (end == WF_DELIVERY_PENDING || (end == WF_NOT_DELIVERED && wf_run_stopping(caller->run)))
            return WF_STOPPED;
    }
    if (attempt.status == WF_CALL_SUCCEEDED)
        return WF_DONE;
    if (attempt.status == WF_CALL_IN_DOUBT)
        return wf_run_stopping(caller->run) ? WF_STOPPED : resolve_silence(bound, &attempt, result);
    if (attempt.status == WF_CALL_ABANDONED)
        return fail_for_good(caller, &attempt, result);
    if (reply.answer == WF_ANSWER_HELD) {
        result->error = reply.held_result.error;
        result->final = true;
        return reply.held;
    }
    return wf_caller_fail(caller, &reply.err, result);
}
