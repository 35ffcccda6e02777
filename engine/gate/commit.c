#include "gate/commit.h"

#include "gate/secrets.h"
#include "journal/notes.h"

static struct wf_call_key key_of(const struct wf_caller *caller, int64_t call) {
    return wf_key_numbered(caller->arena, WF_RUN_KEY, WF_NOTE_COMMIT, call);
}

static bool find(const struct wf_caller *caller, int64_t call, const struct wf_value **note,
                 struct wf_error *err) {
    return wf_journal_note(caller->run->journal, caller->arena, caller->run->id,
                           key_of(caller, call), note, err);
}

bool wf_commit_is_tracked(const struct wf_dispatch *dispatch) {
    return !dispatch->bound->tool->idempotent;
}

bool wf_commit_announce(const struct wf_dispatch *dispatch, const struct wf_value *transaction,
                        const struct wf_value *output, struct wf_error *err) {
    const struct wf_caller *caller = dispatch->bound->caller;
    const struct wf_toolspec *tool = dispatch->bound->tool;
    const struct wf_noticer noticer = wf_caller_noticer(caller);
    output = wf_notice_output(&noticer, tool, caller->step ? caller->step : "",
                              wf_mask_value(caller, WF_HIDE_FROM_STEPS, output));
    if (tool->returns && !wf_schema_check(tool->returns, output, "output", err)) {
        err->kind = WF_ERR_OUTPUT;
        wf_error_prefix(err, "it gave what its `returns` does not allow, and was rolled back: ");
        return false;
    }
    /* A worker has no journal. */
    return !transaction || !caller->run->journal ||
           wf_journal_put_durable_note(
               caller->run->journal, caller->run->id, key_of(caller, dispatch->call),
               WF_OBJECT_OF(caller->arena, {"transaction", transaction}, {"output", output}), err);
}

bool wf_commit_can_inquire(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                           const struct wf_value *args) {
    const struct wf_caller *caller = bound->caller;
    if (!bound->backend->inquire || attempt->remote)
        return false;
    if (wf_text_equal(attempt->fingerprint, bound->fingerprint))
        return true;
    /* Before an edit, a tool of this name may have had a backend that leaves no record. */
    const struct wf_digest effect = wf_digest_value(
        WF_LIST_OF(caller->arena, wf_string(caller->arena, bound->tool->name), args));
    const struct wf_value *note = NULL;
    return attempt->effect && wf_starts_with(effect.hex, attempt->effect) &&
           (attempt->id > caller->run->past.edited_at ||
            (find(caller, attempt->id, &note, &(struct wf_error){0}) && note));
}

void wf_commit_inquire(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_value *note;
    reply->answer = WF_ANSWER_NONE;
    if (!find(dispatch->bound->caller, dispatch->call, &note, &reply->err))
        return;
    reply->answer =
        note ? dispatch->bound->backend->inquire(dispatch, wf_get(note, "transaction"), &reply->err)
             : WF_ANSWER_FAILURE;
    reply->output = wf_get(note, "output");
}
