#include "run/notify.h"

#include "base/map.h"
#include "base/memory.h"
#include "gate/note.h"
#include "gate/secrets.h"
#include "journal/calls.h"
#include "journal/requests.h"

#include <inttypes.h>

struct occasion {
    const char *name;  /* a part of a key */
    const char *about; /* for a person */
    enum wf_run_status status;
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

static void send(struct wf_scope *scope, const struct wf_notification *entry,
                 const struct occasion *occasion) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    struct wf_note note;
    bool has_ended = false;
    enum wf_outcome outcome = find_ending(caller, &note, &has_ended);
    if (outcome != WF_DONE || has_ended)
        return;
    scope->ending =
        WF_OBJECT_OF(arena, {"status", wf_string(arena, wf_run_status_names[occasion->status])},
                     {"error", wf_or_null(told_error(caller, occasion->error))});
    wf_scope_bind(scope, "request", wf_or_null(occasion->request), false);
    struct wf_tool_call call;
    struct wf_result result = {0};
    outcome = wf_eval_use(scope, &entry->call, &call, &result);
    call.drops_output = true;
    if (outcome == WF_DONE)
        outcome = wf_gate_call(caller, &call, &result);
    if (outcome == WF_STOPPED)
        return;
    const char *why =
        outcome == WF_WAITING ? "it would have to wait" : wf_get_text(result.error, "message");
    if (why)
        wf_caller_emit(
            caller, WF_EVENT_WARNING,
            WF_OBJECT_OF(arena,
                         {"message", wf_stringf(arena, "the notification of %s failed: %s",
                                                occasion->about, why)},
                         {"hint", wf_string(arena, wf_get_text(result.error, "hint"))}));
    wf_note_put(caller, &note, wf_bool(outcome == WF_DONE));
}

static void tell_of(const struct wf_scope *outer, const struct occasion *occasion) {
    const struct wf_workflow *workflow = outer->caller.workflow;
    struct wf_arena scratch = {0};
    /* An entry is known by its tool, so an edit that adds another sends nothing twice. */
    struct wf_map seen = {.arena = &scratch};
    /* A run that has filled its memory must still tell of that. */
    struct wf_memory *memory = wf_memory_current();
    wf_memory_enter(NULL);
    for (size_t i = 0; i < workflow->notification_count && !wf_run_stopping(outer->caller.run);
         i++) {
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
        scope.notifier = NULL;
        send(&scope, entry, occasion);
    }
    wf_arena_release(&scratch);
    wf_memory_enter(memory);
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

static void tell_of_news(struct wf_notifier *notifier) {
    const struct wf_run *run = notifier->scope->caller.run;
    struct wf_arena scratch = {0};
    struct wf_error err;
    const struct wf_value *news = wf_run_awaited(run, &scratch, notifier->told);
    notifier->told += news->count;
    const struct wf_value *pending = wf_journal_pending(
        run->journal, &scratch,
        (struct wf_pending_query){.tenant = run->about.tenant, .among = news}, &err);
    if (!pending)
        wf_run_halt(run, &err);
    for (size_t i = 0; i < wf_count(pending); i++) {
        const char *id = wf_get_text(pending->items[i], "id");
        tell_of(notifier->scope,
                &(struct occasion){strrchr(id, '.') + 1, wf_format(&scratch, "request %s", id),
                                   WF_RUN_WAITING,
                                   .request = as_told(&scratch, pending->items[i])});
    }
    wf_arena_release(&scratch);
}

static bool has_audience(const struct wf_scope *scope) {
    const struct wf_caller *outermost = scope->notifier ? &scope->notifier->scope->caller : NULL;
    return outermost && outermost->workflow->notification_count && outermost->mode->does_work;
}

void wf_notify_of_requests(const struct wf_scope *scope) {
    struct wf_notifier *notifier = scope->notifier;
    if (!has_audience(scope) || atomic_fetch_add(&notifier->callers, 1))
        return;
    size_t served;
    do {
        served = atomic_load(&notifier->callers);
        tell_of_news(notifier);
    } while (atomic_fetch_sub(&notifier->callers, served) != served);
}

void wf_notify_of_ending(const struct wf_scope *scope, enum wf_run_status status,
                         const struct wf_value *error) {
    if (!has_audience(scope))
        return;
    /* A server tries again and again after some faults, within one epoch. */
    const char *name = wf_format(scope->caller.arena, "%s%" PRId64 "%s",
                                 wf_run_status_names[status], scope->caller.run->past.epoch,
                                 status == WF_RUN_INTERRUPTED ? wf_get_text(error, "kind") : "");
    tell_of(scope, &(struct occasion){name, "the run's failure", status, .error = error});
}
