#include "run/approval.h"

#include "base/json.h"

struct scoped_approval {
    struct wf_approval_use use; /* first, so that the call leads back here */
    struct wf_scope scope;
};

enum wf_outcome wf_eval_deciders(const struct wf_scope *scope, const struct wf_template *to,
                                 const struct wf_value **names, struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    const struct wf_value *value = NULL;
    const enum wf_outcome outcome = wf_eval(scope, to, &value, result);
    if (!value)
        return outcome;
    *names = wf_is(value, WF_LIST) ? value : WF_LIST_OF(arena, value);
    bool are_names = wf_count(*names) > 0;
    for (size_t i = 0; i < wf_count(*names); i++)
        are_names &= wf_text(wf_at(*names, i)) && wf_at(*names, i)->string.len;
    if (are_names)
        return WF_DONE;
    struct wf_error err;
    wf_error_set(&err, WF_ERR_EXPRESSION, "`to` needs a name or a list of names, not %s",
                 wf_json_brief(arena, value, 80));
    wf_error_hint(&err, "name someone for that case too, as in `... ?? 'admin'`");
    err.loc = to->loc;
    return wf_caller_fail(&scope->caller, &err, result);
}

static enum wf_outcome read_terms(const struct wf_bound_call *bound,
                                  struct wf_approval_terms *terms, struct wf_result *result) {
    const struct scoped_approval *own = (const struct scoped_approval *)bound->call->approval;
    const struct wf_approval *written = own->use.written;
    struct wf_scope scope = own->scope;
    scope.caller = *bound->caller;
    wf_scope_bind(&scope, "args", bound->args, false);
    const char *about = NULL;
    terms->asks = true;
    enum wf_outcome outcome = wf_eval_condition(&scope, written->when, &terms->asks, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_text(&scope, written->about, &about, result);
    terms->about = wf_string(scope.caller.arena, about);
    return outcome == WF_DONE ? wf_eval_deciders(&scope, written->to, &terms->to, result) : outcome;
}

const struct wf_approval_use *wf_approval_in(const struct wf_scope *scope,
                                             const struct wf_tool_use *use) {
    if (!use->approval)
        return NULL;
    struct scoped_approval *own = WF_NEW(scope->caller.arena, struct scoped_approval);
    *own = (struct scoped_approval){{use->approval, read_terms}, *scope};
    return &own->use;
}
