#include "app/state.h"
#include "app/store/edit.h"
#include "base/json.h"
#include "gate/notice.h"
#include "journal/requests.h"
#include "journal/sealing.h"
#include "lang/schema/schema.h"

#define BIT(verdict) (1U << (verdict))

static const struct {
    unsigned verdicts;
    const char *what, *how;
} kinds[WF_REQUEST_KIND_COUNT] = {
    [WF_REQUEST_APPROVAL] = {BIT(WF_VERDICT_APPROVE) | BIT(WF_VERDICT_REJECT), "an approval",
                             "`approve` or `reject`"},
    [WF_REQUEST_QUESTION] = {BIT(WF_VERDICT_ANSWER) | BIT(WF_VERDICT_REJECT), "a question",
                             "`answer` with a value, or `reject`"},
    [WF_REQUEST_IN_DOUBT] = {BIT(WF_VERDICT_DONE) | BIT(WF_VERDICT_RETRY) | BIT(WF_VERDICT_FAIL),
                             "an effect in doubt", "`resolve` with done, retry or fail"},
    [WF_REQUEST_BUDGET] = {BIT(WF_VERDICT_APPROVE) | BIT(WF_VERDICT_ANSWER) |
                               BIT(WF_VERDICT_REJECT),
                           "a spent budget", "`approve`, `answer` with new limits, or `reject`"},
    [WF_REQUEST_TIMER] = {0, "a timer", "`cancel` to end the run, or wait"},
    [WF_REQUEST_EVENT] = {0, "a wait for an event", "`signal` to send the event"},
};

static bool still_pending(const struct wf_value *request, struct wf_error *err) {
    const char *id = wf_get_text(request, "id"), *by = wf_get_text(request, "by");
    if (wf_text_equal(wf_get_text(request, "decision"), wf_verdict_names[WF_VERDICT_TIMEOUT]))
        return WF_FAIL(err, WF_ERR_CONFLICT, "it is too late: %s timed out at %s", id,
                       wf_get_text(request, "due"));
    if (wf_get(request, "decision"))
        return WF_FAIL(err, WF_ERR_CONFLICT, "%s was decided already: %s, by %s", id,
                       wf_get_text(request, "decision"), by ? by : "a person");
    if (!wf_get(request, "status"))
        return true;
    wf_error_set(err, WF_ERR_CONFLICT, "%s was withdrawn: its run no longer waits for it", id);
    wf_error_hint(err, "`wfrun pending` lists what is waiting");
    return false;
}

static bool may_decide(struct wf_arena *arena, const struct wf_new_decision *given,
                       const struct wf_value *request, struct wf_error *err) {
    const struct wf_value *to = wf_get(request, "to");
    if (!to || (given->name ? wf_list_has_text(to, given->name) : given->is_scripted))
        return true;
    struct wf_buf names = {0};
    for (size_t i = 0; i < to->count; i++)
        wf_buf_printf(&names, "%s%s",
                      i == 0              ? ""
                      : i + 1 < to->count ? ", "
                                          : " or ",
                      wf_text(to->items[i]));
    wf_error_set(err, WF_ERR_DENIED, "only %s may decide %s, and you are %s",
                 wf_buf_finish(&names, arena), given->request, given->by ? given->by : "not named");
    wf_error_hint(err, "`to` goes by the name of an API token (`wfrun token create --name`), and "
                       "on the command line by the login name");
    return false;
}

/* A bare number raises the one limit of a budget that was reached. */
static const struct wf_value *read_value(struct wf_arena *arena,
                                         const struct wf_new_decision *given,
                                         const struct wf_value *request,
                                         const struct wf_schema *schema, struct wf_error *err) {
    const struct wf_value *spent = wf_get(request, "spent"), *value = given->value;
    if (given->text)
        value = wf_schema_read_text(arena, spent ? NULL : schema, given->text, err);
    if (wf_is_number(value) && wf_count(spent) == 1)
        return WF_OBJECT_OF(arena, {wf_text(wf_at(spent, 0)), value});
    return value ? wf_schema_respell(arena, schema, value) : NULL;
}

static bool make_decision(struct wf_arena *arena, const struct wf_new_decision *given,
                          struct wf_secrets *secrets, const struct wf_value *request,
                          struct wf_decision *decision, struct wf_error *err) {
    const int kind =
        wf_name_index(wf_get_text(request, "kind"), wf_request_kind_names, WF_REQUEST_KIND_COUNT);
    const int verdict = wf_name_index(given->decision, wf_verdict_names, WF_VERDICT_COUNT);
    if (kind < 0)
        return WF_FAIL(err, WF_ERR_STATE, "the request %s is damaged", given->request);
    /* A test also stands in for the clock, and for whoever sends an event. */
    const unsigned scripted = (wf_get(request, "due") ? BIT(WF_VERDICT_TIMEOUT) : 0) |
                              (kind == WF_REQUEST_EVENT ? BIT(WF_VERDICT_EVENT) : 0);
    if (verdict == WF_VERDICT_TIMEOUT && given->is_scripted && !wf_get(request, "due"))
        return WF_FAIL(err, WF_ERR_INPUT, "the step has no `timeout`");
    if (verdict < 0 ||
        !((kinds[kind].verdicts | (given->is_scripted ? scripted : 0)) & BIT(verdict))) {
        wf_error_set(err, WF_ERR_INPUT, "%s is %s, and cannot take the decision '%s'",
                     given->request, kinds[kind].what, given->decision);
        wf_error_hint(err, "use %s", kinds[kind].how);
        return false;
    }
    *decision = (struct wf_decision){.name = given->request,
                                     .verdict = (enum wf_verdict)verdict,
                                     .reason = given->reason,
                                     .by = given->by,
                                     .through_server = given->through_server,
                                     .secrets = secrets};
    if ((given->args || given->arg_texts) &&
        (kind != WF_REQUEST_APPROVAL || verdict != WF_VERDICT_APPROVE))
        return WF_FAIL(err, WF_ERR_INPUT, "only the approval of a call takes new arguments");
    const bool has_value = given->text || given->value;
    if (verdict == WF_VERDICT_ANSWER && !has_value && wf_get(request, "default")) {
        decision->value = wf_get(request, "default");
        return true;
    }
    if (verdict == WF_VERDICT_ANSWER && !has_value)
        return WF_FAIL(err, WF_ERR_INPUT, "an answer needs a value");
    /* A test's `done` reaches no real tool. */
    if (verdict == WF_VERDICT_DONE && !has_value && !given->is_scripted &&
        wf_get(request, "needs_output")) {
        wf_error_set(err, WF_ERR_INPUT, "the run goes on with the output of %s, so `done` needs it",
                     wf_get_text(request, "tool"));
        wf_error_hint(err, "give what the call returned (`resolve` takes --output JSON), as in %s",
                      wf_json_brief(arena, wf_or_null(wf_get(request, "schema")), 300));
        return false;
    }
    if (!has_value ||
        (verdict != WF_VERDICT_ANSWER && verdict != WF_VERDICT_DONE && verdict != WF_VERDICT_EVENT))
        return true;
    const struct wf_value *source = wf_get(request, "schema");
    const struct wf_schema *schema =
        wf_schema_load(arena, source ? source : wf_empty_object(), WF_SCHEMA_AUTHORED, err);
    /* The output of an MCP tool has its server's schema. */
    if (!schema && verdict == WF_VERDICT_DONE)
        schema = wf_schema_load(arena, source, WF_SCHEMA_FOREIGN, err);
    decision->value = schema ? read_value(arena, given, request, schema, err) : NULL;
    const char *step = wf_get_text(request, "step");
    if (!decision->value && given->text && wf_may_be_secret(schema, step ? step : ""))
        wf_hide_refused_text(given->text, err);
    decision->value =
        wf_notice_answer(&(struct wf_noticer){arena, secrets, NULL}, schema, step, decision->value);
    return decision->value &&
           wf_schema_check(schema, decision->value,
                           verdict == WF_VERDICT_ANSWER ? "answer" : "output", err);
}

/* A value may hold what the run knows as a secret, and must be sealed under the run's key. */
static bool load_secrets(struct wf_journal *journal, struct wf_arena *arena,
                         const struct wf_new_decision *given, const struct wf_value *request,
                         struct wf_secrets *secrets, struct wf_error *err) {
    struct wf_run_record run;
    return !secrets || (wf_journal_find_run(journal, arena, given->tenant,
                                            wf_get_text(request, "run"), &run, err) &&
                        (wf_journal_load_secrets(journal, run.id, secrets, err) ||
                         !(given->text || given->value || given->args || given->arg_texts)));
}

static const struct wf_value *as_edited(struct wf_arena *arena, const struct wf_value *request) {
    const struct wf_value *edited = wf_get(wf_get(request, "value"), "args");
    if (!edited || !wf_text_equal(wf_get_text(request, "decision"), "approve"))
        return request;
    struct wf_object_builder args = {.arena = arena}, whole = args;
    wf_object_put_all(&args, wf_get(request, "args"));
    wf_object_put_all(&args, edited);
    /* Its `action` is that of the call as it was. */
    wf_object_put_all(&whole,
                      wf_with(arena, wf_with(arena, request, "value", NULL), "action", NULL));
    wf_object_put(&whole, "args", wf_object_done(&args));
    wf_object_put(&whole, "edited", edited);
    return wf_object_done(&whole);
}

const struct wf_value *wf_app_decide(struct wf_app *app, struct wf_arena *arena,
                                     const struct wf_new_decision *given, struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    const struct wf_value *request =
        journal ? wf_journal_request(journal, arena, given->tenant, given->request, err) : NULL;
    if (!request && err->kind == WF_ERR_NOT_FOUND) {
        wf_error_set(err, WF_ERR_NOT_FOUND, "there is no request '%s'", given->request);
        wf_error_hint(err, "`wfrun pending` lists what is waiting");
    }
    struct wf_decision decision;
    bool recorded;
    struct wf_secrets *secrets = given->is_scripted ? NULL : wf_secrets_new();
    const bool ok = request && may_decide(arena, given, request, err) &&
                    load_secrets(journal, arena, given, request, secrets, err) &&
                    make_decision(arena, given, secrets, request, &decision, err) &&
                    still_pending(request, err) &&
                    (!(given->args || given->arg_texts) ||
                     wf_read_edit(app, arena, given, request, secrets, &decision.value, err)) &&
                    wf_journal_decide(journal, given->tenant, &decision, &recorded, err);
    if (!ok)
        wf_hide_in_error(&(struct wf_masker){arena, secrets, WF_HIDE_IN_ACCOUNTS}, err);
    wf_secrets_free(secrets);
    if (!ok)
        return NULL;
    request = wf_journal_request(journal, arena, given->tenant, given->request, err);
    if (request && !recorded && still_pending(request, err))
        wf_error_set(err, WF_ERR_CONFLICT, "%s changed meanwhile; try again", given->request);
    return recorded ? as_edited(arena, request) : NULL;
}
