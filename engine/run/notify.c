#include "run/notify.h"

#include "base/map.h"
#include "gate/note.h"
#include "gate/secrets.h"
#include "journal/calls.h"
#include "journal/requests.h"

#include <inttypes.h>

struct occasion {
    const char *name;  /* a part of a key */
    const char *about; /* for a person */
    const struct wf_value *request, *error;
};

/* Its arguments may have changed since, as the server's address does. */
static enum wf_outcome find_ending(const struct wf_caller *caller, struct wf_note *note,
                                   bool *has_ended) {
    struct wf_attempts attempts = {0};
    struct wf_error err;
    if (wf_note_find(caller, WF_NOTE_NOTIFIED, NULL, note) != WF_DONE)
        return WF_STOPPED;
    if (!note->value && !wf_journal_attempts(caller->run->journal, caller->arena, caller->run->id,
                                             caller->key, &attempts, &err))
        return wf_caller_halt(caller, &err);
    *has_ended = note->value != NULL;
    for (size_t i = 0; i < attempts.count; i++)
        *has_ended |= attempts.items[i].status == WF_CALL_SUCCEEDED;
    return WF_DONE;
}

/* Without its place: a file's name would be judged as an untrusted path. */
static const struct wf_value *told_error(const struct wf_caller *caller,
                                         const struct wf_value *error) {
    return error
               ? wf_mask_record(caller, WF_OBJECT_OF(caller->arena, {"kind", wf_get(error, "kind")},
                                                     {"message", wf_get(error, "message")},
                                                     {"hint", wf_get(error, "hint")},
                                                     {"step", wf_get(error, "step")},
                                                     {"status", wf_get(error, "status")}))
               : NULL;
}

static enum wf_outcome send(struct wf_scope *scope, const struct wf_notification *entry,
                            const struct occasion *occasion) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    struct wf_note note;
    bool has_ended = false;
    enum wf_outcome outcome = find_ending(caller, &note, &has_ended);
    if (outcome != WF_DONE || has_ended)
        return outcome;
    scope->ending =
        WF_OBJECT_OF(arena, {"status", wf_string(arena, occasion->request ? "waiting" : "failed")},
                     {"error", wf_or_null(told_error(caller, occasion->error))});
    wf_scope_bind(scope, "request", wf_or_null(occasion->request), false);
    struct wf_tool_call call;
    struct wf_result result = {0};
    outcome = wf_eval_use(scope, &entry->call, &call, &result);
    call.drops_output = true;
    if (outcome == WF_DONE)
        outcome = wf_gate_call(caller, &call, &result);
    if (outcome == WF_STOPPED)
        return outcome;
    const char *why =
        outcome == WF_WAITING ? "it would have to wait" : wf_get_text(result.error, "message");
    if (why)
        wf_caller_emit(
            caller, WF_EVENT_WARNING,
            WF_OBJECT_OF(arena,
                         {"message", wf_stringf(arena, "the notification of %s failed: %s",
                                                occasion->about, why)},
                         {"hint", wf_string(arena, wf_get_text(result.error, "hint"))}));
    return wf_note_put(caller, &note, wf_bool(outcome == WF_DONE));
}

static bool tell_of(const struct wf_scope *outer, const struct occasion *occasion) {
    const struct wf_workflow *workflow = outer->caller.workflow;
    struct wf_arena scratch = {0};
    /* An entry is known by its tool, so an edit that adds another sends nothing twice. */
    struct wf_map seen = {.arena = &scratch};
    bool ok = true;
    for (size_t i = 0; ok && i < workflow->notification_count; i++) {
        const struct wf_notification *entry = &workflow->notifications[i];
        if (!(occasion->request ? entry->on_waiting : entry->on_failed))
            continue;
        const struct wf_str tool = wf_str_of(entry->call.tool->name);
        struct wf_scope scope = *outer;
        scope.caller.arena = &scratch;
        scope.caller.key =
            wf_key_named(&scratch, WF_RUN_KEY, WF_KEY_NOTIFY,
                         wf_format(&scratch, "%s.%.12s.%" PRId64, occasion->name,
                                   wf_digest_bytes(tool).hex, wf_map_entry(&seen, tool)->number++));
        scope.caller.step = WF_NOTIFY_STEP;
        scope.caller.is_notice = true;
        scope.in_items = true; /* the steps of a skill get no rows */
        ok = send(&scope, entry, occasion) == WF_DONE;
    }
    wf_arena_release(&scratch);
    return ok;
}

/* As it is stored, so with its secrets masked; and with each field that a template may read. */
static const struct wf_value *as_told(struct wf_arena *arena, const struct wf_value *request) {
    static const char *const fields[] = {"id",      "run",  "kind", "step", "message",
                                         "created", "tool", "args", "due"};
    struct wf_object_builder told = {.arena = arena};
    for (size_t i = 0; i < WF_COUNT(fields); i++)
        wf_object_put(&told, fields[i], wf_or_null(wf_get(request, fields[i])));
    const struct wf_value *about = wf_get(request, "about"), *to = wf_get(request, "to");
    wf_object_put(&told, "about", about ? about : wf_get(request, "message"));
    wf_object_put(&told, "to", to ? to : wf_empty_list());
    return wf_object_done(&told);
}

static bool tell_of_requests(const struct wf_scope *scope) {
    const struct wf_run *run = scope->caller.run;
    struct wf_arena *arena = scope->caller.arena;
    struct wf_error err;
    const struct wf_value *pending = wf_journal_pending(
        run->journal, arena,
        (struct wf_pending_query){
            .tenant = run->about.tenant, .run = run->id, .among = wf_run_awaited(run, arena)},
        &err);
    if (!pending)
        wf_run_halt(run, &err);
    bool ok = pending != NULL;
    for (size_t i = 0; ok && i < pending->count; i++) {
        const char *id = wf_get_text(pending->items[i], "id");
        const struct occasion occasion = {strrchr(id, '.') + 1, wf_format(arena, "request %s", id),
                                          .request = as_told(arena, pending->items[i])};
        ok = tell_of(scope, &occasion);
    }
    return ok;
}

bool wf_notify(const struct wf_scope *scope, enum wf_outcome outcome,
               const struct wf_value *error) {
    const struct wf_caller *caller = &scope->caller;
    if (!caller->workflow->notification_count || !caller->mode->does_work)
        return true;
    if (outcome == WF_WAITING)
        return tell_of_requests(scope);
    return outcome != WF_FAILED ||
           tell_of(scope, &(struct occasion){
                              wf_format(caller->arena, "failed%" PRId64, caller->run->past.epoch),
                              "the run's failure", .error = error});
}
