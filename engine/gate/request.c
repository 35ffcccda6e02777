#include "gate/request.h"

#include "base/clock.h"
#include "gate/shared.h"
#include "gate/world.h"
#include "journal/deadlines.h"

/* So that a look costs little, however many items wait. */
enum { MOST_LOOKED_AT = 1000 };

static const int64_t end_of_9999_ms = 253402300799000;

static struct wf_str map_key(const int64_t *id) {
    return (struct wf_str){(const char *)id, sizeof *id};
}

static void await(struct wf_shared *shared, int64_t id) {
    pthread_mutex_lock(&shared->mutex);
    if (!wf_map_find(&shared->unheeded, map_key(&id)))
        wf_list_add(&shared->awaited, wf_int(&shared->arena, id));
    wf_map_entry(&shared->unheeded, map_key(&id))->number = 1;
    pthread_mutex_unlock(&shared->mutex);
}

static bool is_awaited(struct wf_shared *shared, int64_t id) {
    pthread_mutex_lock(&shared->mutex);
    const bool is_found = wf_map_find(&shared->unheeded, map_key(&id)) != NULL;
    pthread_mutex_unlock(&shared->mutex);
    return is_found;
}

static void heed(struct wf_shared *shared, int64_t id) {
    pthread_mutex_lock(&shared->mutex);
    if (wf_map_find(&shared->unheeded, map_key(&id)))
        wf_map_entry(&shared->unheeded, map_key(&id))->number = 0;
    pthread_mutex_unlock(&shared->mutex);
}

enum wf_outcome wf_caller_ask(const struct wf_caller *caller, struct wf_request request,
                              struct wf_decision *decision, struct wf_result *result) {
    const struct wf_run *run = caller->run;
    struct wf_arena *arena = caller->arena;
    struct wf_error err;
    if (caller->is_lookup) {
        wf_error_set(&err, WF_ERR_DENIED, "a lookup of choices does not wait for a person");
        return wf_caller_fail(caller, &err, result);
    }
    if (caller->is_notice) {
        wf_error_set(&err, WF_ERR_DENIED, "%s",
                     request.kind == WF_REQUEST_IN_DOUBT
                         ? "it was cut off, and may or may not have been sent"
                         : wf_get_text(request.detail, "message"));
        wf_error_hint(
            &err, "a notification waits for nobody%s",
            request.kind == WF_REQUEST_IN_DOUBT
                ? "; it is sent again only if its tool is `idempotent`, or its `probe` says so"
                : "");
        return wf_caller_fail(caller, &err, result);
    }
    request.run = run->id;
    request.step = caller->step;
    if (request.due_ms && run->world->clock)
        request.due_ms = end_of_9999_ms;
    request.key = request.key.text ? request.key : caller->key;
    if (!wf_journal_find_decision(run->journal, arena, &request, decision, &err))
        return wf_caller_fail(caller, &err, result);
    if (decision->verdict) {
        heed(run->shared, decision->id);
        return WF_DONE;
    }
    if (!(request.kind == WF_REQUEST_IN_DOUBT ? caller->mode->settles_doubts
                                              : caller->mode->does_work))
        return WF_UNKNOWN;
    const bool is_new = !decision->pending;
    if (is_new || (decision->due_ms && decision->due_ms <= wf_wall_ms())) {
        if (!wf_journal_open_request(run->journal, arena, &request, decision, &err))
            return wf_caller_fail(caller, &err, result);
        wf_caller_mark_work(caller);
        if (decision->verdict) {
            heed(run->shared, decision->id);
            return WF_DONE;
        }
    }
    if (is_new) {
        wf_caller_emit(
            caller, WF_EVENT_REQUEST,
            WF_OBJECT_OF(arena, {"id", wf_string(arena, decision->name)},
                         {"kind", wf_string(arena, wf_request_kind_names[request.kind])},
                         {"tool", wf_string(arena, request.tool)},
                         {"due", decision->due_ms
                                     ? wf_string(arena, wf_format_time(arena, decision->due_ms))
                                     : NULL}));
    }
    await(run->shared, decision->id);
    result->in_doubt = request.kind == WF_REQUEST_IN_DOUBT;
    return WF_WAITING;
}

void wf_run_offer_settled(const struct wf_run *run,
                          bool (*take)(void *context, struct wf_call_key key), void *context) {
    struct wf_shared *shared = run->shared;
    struct wf_arena scratch = {0};
    struct wf_list_builder ids = {.arena = &scratch};
    pthread_mutex_lock(&shared->mutex);
    for (size_t left = shared->awaited.count; left && ids.count < MOST_LOOKED_AT; left--) {
        shared->next_looked_at %= shared->awaited.count;
        const struct wf_value *id = shared->awaited.items[shared->next_looked_at++];
        if (wf_map_find(&shared->unheeded, map_key(&id->integer))->number)
            wf_list_add(&ids, id);
    }
    pthread_mutex_unlock(&shared->mutex);
    /* The run itself meets a fault of the state. */
    const struct wf_value *settled =
        ids.count ? wf_journal_settled(run->journal, &scratch, wf_list_done(&ids), wf_wall_ms(),
                                       &(struct wf_error){0})
                  : NULL;
    for (size_t i = 0; i < wf_count(settled); i++)
        if (take(context, (struct wf_call_key){wf_get_text(settled->items[i], "key")}))
            heed(shared, wf_get_int(settled->items[i], "id", 0));
    wf_arena_release(&scratch);
}

enum wf_outcome wf_caller_answer(const struct wf_caller *caller, const struct wf_request *request,
                                 struct wf_decision answer) {
    const struct wf_run *run = caller->run;
    struct wf_decision asked;
    struct wf_error err;
    bool ok = wf_journal_find_decision(run->journal, caller->arena, request, &asked, &err);
    if (ok && asked.pending && is_awaited(run->shared, asked.id)) {
        answer.name = asked.name;
        ok = wf_journal_decide(run->journal, run->about.tenant, &answer, &(bool){0}, &err);
    }
    if (!ok)
        wf_run_halt(run, &err);
    return ok ? WF_DONE : WF_STOPPED;
}

enum wf_outcome wf_caller_rejected(const struct wf_caller *caller, const char *what,
                                   const struct wf_decision *decision, struct wf_result *result) {
    struct wf_error err;
    wf_error_set(&err, WF_ERR_REJECTED, "%s was rejected by %s%s%s", what,
                 decision->by ? decision->by : "a person", decision->reason ? ": " : "",
                 decision->reason ? decision->reason : "");
    if (caller->run->past.rolling_back)
        wf_error_hint(&err, "to be asked again, roll back once more");
    else if (wf_key_follows(caller->key, WF_RUN_KEY, WF_KEY_BESIDE, NULL))
        wf_error_hint(&err, "a decision stands");
    else
        wf_error_hint(&err, "a decision stands; to be asked again, resume with --from %.*s",
                      (int)strcspn(caller->step, "/[#"), caller->step);
    return wf_caller_fail(caller, &err, result);
}
