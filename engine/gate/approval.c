#include "gate/approval.h"

#include "base/clock.h"
#include "gate/copied_mask.h"
#include "gate/files.h"
#include "gate/places.h"
#include "gate/request.h"
#include "gate/rules.h"
#include "journal/edits.h"
#include "journal/notes.h"
#include "lang/backends/http.h"

struct wf_edit {
    const char *origin;           /* a digest of the call as it was first made up */
    const char *request;          /* NULL until a person has edited it */
    const struct wf_value *value; /* likewise */
    bool is_outdated;             /* a newer one has come since it was looked up */
};

static struct wf_tool_call changed(struct wf_arena *arena, struct wf_tool_call call,
                                   const struct wf_value *changes) {
    struct wf_list_builder untrusted = {.arena = arena};
    wf_list_add_all(&untrusted, call.untrusted);
    for (size_t i = 0; i < wf_count(changes); i++) {
        const struct wf_member *change = &changes->members[i];
        call.args = wf_with(arena, call.args, change->key.ptr, change->value);
        wf_list_add(&untrusted, wf_string_n(arena, change->key));
    }
    call.untrusted = wf_list_done(&untrusted);
    return call;
}

static bool find_edit(const struct wf_caller *caller, const struct wf_tool_call *call,
                      struct wf_edit *edit, struct wf_error *err) {
    struct wf_arena *arena = caller->arena;
    const bool has_pages = call->tool->http && call->tool->http->pages;
    const struct wf_value *rows = wf_journal_last_edit(
        caller->run->journal, arena, caller->run->id,
        has_pages ? wf_key_numbered(arena, caller->key, WF_KEY_PAGE, 1) : caller->key, edit->origin,
        err);
    *edit = (struct wf_edit){edit->origin, wf_get_text(wf_at(rows, 0), "name"),
                             wf_get(wf_at(rows, 0), "value"), false};
    return rows != NULL;
}

enum wf_outcome wf_call_as_edited(wf_gate_pass *pass, const struct wf_caller *caller,
                                  const struct wf_tool_call *call, struct wf_result *result) {
    struct wf_arena *arena = caller->arena;
    struct wf_bound_call bound;
    struct wf_error err;
    /* The gate tells why a call cannot be bound. */
    if (!call->approval || !call->approval->written->edit.count ||
        !wf_bind_call(&bound, caller, call, &err))
        return wf_call_pages(pass, caller, call, result);
    struct wf_edit edit = {.origin = wf_caller_fingerprint(
                               caller,
                               WF_LIST_OF(arena, wf_string(arena, call->tool->backend_digest.hex),
                                          bound.args, wf_object_done(&bound.env_used)),
                               false)};
    const struct wf_result before = *result;
    enum wf_outcome outcome;
    do {
        *result = before;
        if (!find_edit(caller, call, &edit, &err))
            return wf_caller_fail(caller, &err, result);
        result->edited = wf_get(edit.value, "args");
        struct wf_tool_call edited = changed(arena, *call, result->edited);
        edited.edit = &edit;
        outcome = wf_call_pages(pass, caller, &edited, result);
    } while (edit.is_outdated);
    if (result->edited)
        result->decided_by = WF_BY_PERSON;
    return outcome;
}

enum wf_outcome wf_approval_read(const struct wf_bound_call *bound, struct wf_approval_terms *terms,
                                 struct wf_result *result) {
    const struct wf_tool_call *call = bound->call;
    *terms = (struct wf_approval_terms){0};
    const enum wf_outcome outcome =
        call->approval ? call->approval->read(bound, terms, result) : WF_DONE;
    terms->asks |= call->edit && call->edit->request;
    return outcome;
}

static int64_t earlier_call(const struct wf_bound_call *bound) {
    return bound->earlier_effect ? bound->earlier_effect->id : 0;
}

const char *wf_approval_by_edit(const struct wf_bound_call *bound,
                                const struct wf_approval_terms *terms) {
    const struct wf_edit *edit = bound->call->edit;
    if (!edit || !edit->request)
        return NULL;
    const struct wf_value *files = wf_get(edit->value, "files"), *name = wf_get(edit->value, "as");
    const struct wf_value *asking = wf_get(bound->objection, "rules");
    for (size_t i = 0; i < wf_count(asking); i++)
        if (!wf_list_has(wf_get(edit->value, "rules"), wf_at(asking, i)))
            return NULL;
    return wf_get_int(edit->value, "earlier", 0) == earlier_call(bound) &&
                   (!terms->to || !name || wf_list_has(terms->to, name)) &&
                   (!files || wf_value_equal(files, wf_files_contents(bound)))
               ? edit->request
               : NULL;
}

/* At a redirect, whose request has a key of its own, or at a later page, the call is under way. */
static struct wf_edit *edit_open_to(const struct wf_bound_call *bound,
                                    const struct wf_request *request) {
    return wf_text_equal(request->key.text, bound->caller->key.text) && !bound->call->cursor
               ? bound->call->edit
               : NULL;
}

/* Name -> schema, for a form. */
static const struct wf_value *editable_schemas(const struct wf_bound_call *bound) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_names names = bound->call->approval->written->edit;
    struct wf_object_builder schemas = {.arena = arena};
    for (size_t i = 0; i < names.count; i++) {
        const struct wf_param *param = wf_params_find(bound->params, names.items[i]);
        const struct wf_value *own = wf_schema_source(param->schema);
        const struct wf_value *guard = wf_get(bound->call->guards, param->name);
        wf_object_put(&schemas, param->name, guard ? wf_schema_intersect(arena, own, guard) : own);
    }
    return wf_object_done(&schemas);
}

static struct wf_request on_terms(const struct wf_bound_call *bound,
                                  const struct wf_approval_terms *terms, struct wf_request request,
                                  int64_t epoch) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_edit *edit = edit_open_to(bound, &request);
    const int64_t timeout_ms = bound->call->approval->written->timeout_ms;
    const struct wf_digest shown = wf_digest_value(
        WF_LIST_OF(arena, wf_string(arena, request.fingerprint), wf_or_null(terms->about),
                   wf_or_null(terms->to), wf_int(arena, epoch),
                   wf_string(arena, edit ? edit->request : NULL)));
    request.fingerprint = wf_format(arena, "%s.%.32s", edit ? edit->origin : "", shown.hex);
    request.due_ms = timeout_ms ? wf_wall_ms() + timeout_ms : 0;
    struct wf_object_builder detail = {.arena = arena};
    wf_object_put(&detail, "about", terms->about);
    wf_object_put_all(&detail, request.detail);
    wf_object_put(&detail, "to", terms->to);
    wf_object_put(&detail, "edit", edit ? editable_schemas(bound) : NULL);
    request.detail = wf_object_done(&detail);
    return request;
}

/* A person's decision stands. A timeout does not outlast a resume of the failed run, so a request
 * with a deadline is a new one in each epoch. Leaves `*request` as it is to be asked. */
static bool find_on_terms(const struct wf_bound_call *bound, const struct wf_approval_terms *terms,
                          struct wf_request *request, struct wf_decision *decision,
                          struct wf_error *err) {
    const struct wf_run *run = bound->caller->run;
    const struct wf_request plain = *request;
    const int64_t last = bound->call->approval->written->timeout_ms ? run->past.epoch : 0;
    for (int64_t epoch = 0; epoch <= last; epoch++) {
        *request = on_terms(bound, terms, plain, epoch);
        if (!wf_journal_find_decision(run->journal, bound->caller->arena, request, decision, err))
            return false;
        if (decision->verdict && decision->verdict != WF_VERDICT_TIMEOUT)
            break;
    }
    return true;
}

bool wf_approval_find(const struct wf_bound_call *bound, const struct wf_approval_terms *terms,
                      struct wf_request request, struct wf_decision *decision,
                      struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    return bound->call->approval ? find_on_terms(bound, terms, &request, decision, err)
                                 : wf_journal_find_decision(caller->run->journal, caller->arena,
                                                            &request, decision, err);
}

/* All that the check of an edit needs, in a process that does not execute the run. */
static bool store_call(const struct wf_bound_call *bound, const struct wf_request *request,
                       struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_tool_call *call = bound->call;
    struct wf_arena *arena = caller->arena;
    const struct wf_value *stored = WF_OBJECT_OF(
        arena, {"tool", wf_string(arena, call->tool->name)},
        {"digest", wf_string(arena, call->tool->backend_digest.hex)},
        {"line", wf_int(arena, call->tool->loc.line)}, {"args", bound->args},
        {"untrusted", call->untrusted}, {"guards", call->guards},
        {"untrusted_guards", call->untrusted_guards}, {"offered", call->offered},
        {"follows_model", wf_bool(caller->follows_model)},
        {"trusted_paths", wf_places_trusted(caller)}, {"files", wf_get(request->detail, "files")},
        {"changes", wf_get(call->edit->value, "args")},
        {"rules", wf_get(bound->objection, "rules")}, {"skills", wf_rules_of_skills(caller)},
        {"unanswered", wf_string(arena, bound->unanswered_key)},
        {"earlier", wf_int(arena, earlier_call(bound))});
    return wf_journal_put_note(caller->run->journal, caller->run->id,
                               wf_editable_key(arena, request->key, request->fingerprint), stored,
                               err);
}

static enum wf_outcome fail_undecided(const struct wf_bound_call *bound,
                                      const struct wf_decision *decision,
                                      struct wf_result *result) {
    struct wf_error err;
    wf_error_set(&err, WF_ERR_TIMEOUT, "%s was not called: nobody decided %s in time",
                 bound->tool->name, decision->name);
    wf_error_hint(&err, "a resume asks again");
    const enum wf_outcome outcome = wf_caller_fail(bound->caller, &err, result);
    result->error = wf_with(bound->caller->arena, result->error, "request",
                            wf_string(bound->caller->arena, decision->name));
    result->final = true;
    return outcome;
}

enum wf_outcome wf_approval_ask(const struct wf_bound_call *bound,
                                const struct wf_approval_terms *terms, struct wf_request request,
                                struct wf_decision *decision, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    if (!bound->call->approval)
        return wf_caller_ask(caller, request, decision, result);
    struct wf_edit *edit = edit_open_to(bound, &request);
    struct wf_error err;
    if (!find_on_terms(bound, terms, &request, decision, &err) ||
        (edit && !decision->pending && !decision->verdict && caller->mode->does_work &&
         !store_call(bound, &request, &err)))
        return wf_caller_fail(caller, &err, result);
    const enum wf_outcome outcome = wf_caller_ask(caller, request, decision, result);
    if (outcome != WF_DONE)
        return outcome;
    if (edit && decision->verdict == WF_VERDICT_APPROVE && decision->value) {
        edit->is_outdated = true;
        return WF_WAITING;
    }
    return decision->verdict == WF_VERDICT_TIMEOUT ? fail_undecided(bound, decision, result)
                                                   : WF_DONE;
}

/* Steps that are written in place share names. */
const struct wf_toolspec *wf_stored_call_tool(const struct wf_program *program,
                                              const struct wf_value *stored) {
    const struct wf_toolspec *found = NULL;
    for (size_t i = 0; i < program->tool_count; i++) {
        const struct wf_toolspec *tool = program->tools[i];
        if (wf_text_equal(tool->name, wf_get_text(stored, "tool")) &&
            wf_text_equal(tool->backend_digest.hex, wf_get_text(stored, "digest")) &&
            (!found || tool->loc.line == wf_get_int(stored, "line", 0)))
            found = tool;
    }
    return found;
}

const struct wf_value *wf_edit_of(struct wf_arena *arena, const struct wf_value *stored,
                                  const struct wf_value *changes) {
    struct wf_object_builder all = {.arena = arena};
    wf_object_put_all(&all, wf_get(stored, "changes"));
    wf_object_put_all(&all, changes);
    return WF_OBJECT_OF(arena, {"args", wf_object_done(&all)},
                        {"earlier", wf_get(stored, "earlier")}, {"rules", wf_get(stored, "rules")});
}

/* A file that the approver was shown counts as it was then. */
static const struct wf_value *files_as_known(const struct wf_bound_call *bound,
                                             const struct wf_value *shown) {
    const struct wf_value *files = wf_files_contents(bound);
    struct wf_list_builder known = {.arena = bound->caller->arena};
    for (size_t i = 0; i < files->count; i++) {
        const struct wf_value *file = files->items[i];
        for (size_t k = 0; k < wf_count(shown); k++)
            if (wf_value_equal(wf_get(shown->items[k], "path"), wf_get(file, "path")))
                file = shown->items[k];
        wf_list_add(&known, file);
    }
    return wf_list_done(&known);
}

const struct wf_value *wf_edit_check(const struct wf_caller *caller, const struct wf_value *stored,
                                     const struct wf_value *changes, struct wf_error *err) {
    const struct wf_tool_call call =
        changed(caller->arena,
                (struct wf_tool_call){.tool = wf_stored_call_tool(caller->run->program, stored),
                                      .args = wf_get(stored, "args"),
                                      .untrusted = wf_get(stored, "untrusted"),
                                      .guards = wf_get(stored, "guards"),
                                      .untrusted_guards = wf_get(stored, "untrusted_guards"),
                                      .offered = wf_get(stored, "offered")},
                changes);
    if (!call.tool) {
        wf_error_set(err, WF_ERR_CONFLICT,
                     "the run has been edited, and no longer makes this call");
        return NULL;
    }
    struct wf_caller own = *caller;
    own.follows_model = wf_get_bool(stored, "follows_model", false);
    wf_rules_reenter(&own, wf_get(stored, "skills"));
    wf_places_trust_again(caller->run, wf_get(stored, "trusted_paths"));
    struct wf_bound_call bound;
    if (!wf_bind_call(&bound, &own, &call, err) ||
        !wf_places_confine(&bound, call.tool->risk != WF_RISK_READ, err) ||
        !wf_has_no_copied_mask(&bound, err))
        return NULL;
    bound.unanswered_key = wf_get_text(stored, "unanswered");
    if (!wf_rules_foresee(&bound, err))
        return NULL;
    const struct wf_named_place *outside = wf_places_off_hosts(&bound);
    if (!outside || !wf_get(changes, outside->param))
        return files_as_known(&bound, wf_get(stored, "files"));
    wf_error_set(err, WF_ERR_GUARD, "%s: '%s' is not on one of its `hosts`", outside->param,
                 outside->place.text.ptr);
    return NULL;
}
