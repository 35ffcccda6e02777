/* Two short questions, the tool and then its arguments: the first needs no schema of any tool, so
 * a router over many tools fits a small model. */
#include "agent/tools/attempts.h"
#include "base/buf.h"
#include "gate/note.h"
#include "run/checks.h"
#include "run/choose.h"
#include "run/fill.h"
#include "run/step.h"

struct router {
    const struct wf_value *attachments; /* or NULL */
    const struct wf_step *step;
    const char *prompt;
    struct wf_toolbox box;
    struct wf_effects earlier; /* all that it has done before */
    const char *tool;          /* once it is picked */
};

/* {tool, args}. The fallback stands in for both answers at once. */
static const struct wf_value *decision_of(struct wf_arena *arena, const struct router *router,
                                          const struct wf_value *value, enum wf_decider decider) {
    if (decider == WF_BY_FALLBACK)
        return value;
    return WF_OBJECT_OF(arena, {"tool", wf_string(arena, router->tool)}, {"args", value});
}

static bool bind(struct wf_arena *arena, const struct router *router,
                 const struct wf_value *decision, struct wf_tool_call *call, struct wf_error *err) {
    return wf_toolbox_bind(arena, &router->box, wf_get_text(decision, "tool"),
                           wf_get(decision, "args"), call, err);
}

/* A refusal may depend on the files of its day, so each verdict is noted. */
static enum wf_outcome test_call(const struct wf_scope *scope, const void *context,
                                 const struct wf_value *value, struct wf_result *result) {
    const struct router *router = context;
    const struct wf_caller *caller = &scope->caller;
    if (!router->tool && result->decided_by != WF_BY_FALLBACK)
        return WF_DONE;
    struct wf_tool_call call;
    struct wf_error err;
    if (!bind(caller->arena, router, decision_of(caller->arena, router, value, result->decided_by),
              &call, &err))
        return wf_caller_fail(caller, &err, result);
    const struct wf_value *subject = WF_LIST_OF(caller->arena, call.args, call.guards);
    struct wf_note verdict;
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_VERDICT, subject, &verdict);
    if (outcome == WF_DONE && !verdict.value)
        outcome = wf_note_put(caller, &verdict,
                              wf_gate_check(caller, &call, &err)
                                  ? wf_empty_object()
                                  : wf_error_to_value(caller->arena, &err));
    return outcome == WF_DONE && wf_count(verdict.value)
               ? wf_caller_fail_again(caller, verdict.value, result)
               : outcome;
}

static enum wf_outcome ask(const struct wf_scope *scope, const struct router *router,
                           const char *system, const struct wf_value *source,
                           const struct wf_tool_call *offer, struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_buf told = {0};
    wf_buf_puts(&told, system);
    wf_tell_earlier_effects(&told, &scope->caller, &router->box, router->earlier);
    struct wf_error err;
    /* The parameters of a built-in tool are wfrun's own, and a later release may add to them. */
    const struct wf_value *supplied =
        offer && !offer->tool->folder ? wf_toolbox_supplied(arena, &(struct wf_toolbox){offer, 1})
                                      : wf_schema_essence(arena, source);
    const struct wf_choice choice = {
        .step = router->step,
        .supplied = WF_OBJECT_OF(arena, {"prompt", wf_string(arena, router->prompt)},
                                 {"tool", wf_string(arena, router->tool)}, {"schema", supplied}),
        .system = wf_buf_finish(&told, arena),
        .prompt = router->prompt,
        .attachments = router->attachments,
        .schema = wf_schema_load(arena, source, WF_SCHEMA_FOREIGN, &err),
        .arguments = {offer, offer ? wf_offer_schema(arena, offer,
                                                     (struct wf_showing){.hides_advanced = true})
                                   : NULL},
        .purpose = offer ? wf_tool_purpose(arena, offer->tool) : NULL,
        .test = test_call,
        .context = router,
        .fallback = router->step->fallback,
        .test_covers_schema = true,
    };
    const struct wf_scope inner =
        wf_scope_under(scope, router->tool ? WF_KEY_ROUTE_ARGS : WF_KEY_ROUTE_TOOL);
    return choice.schema ? wf_choose(&inner, &choice, result)
                         : wf_caller_fail(&scope->caller, &err, result);
}

static enum wf_outcome pick_tool(const struct wf_scope *scope, const struct router *router,
                                 struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_list_builder names = {.arena = arena};
    struct wf_buf system = {0};
    wf_buf_puts(&system, "You pick the one tool that best serves the request. The tools:");
    for (size_t i = 0; i < router->box.count; i++) {
        const struct wf_toolspec *tool = router->box.offers[i].tool;
        wf_list_add(&names, wf_string(arena, tool->name));
        wf_buf_printf(&system, "\n- %s: %s", tool->name, wf_tool_purpose(arena, tool));
    }
    const struct wf_value *name = WF_OBJECT_OF(arena, {"enum", wf_list_done(&names)});
    return ask(scope, router, wf_buf_finish(&system, arena),
               wf_schema_of_object(arena, WF_OBJECT_OF(arena, {"tool", name}),
                                   WF_LIST_OF(arena, wf_string(arena, "tool"))),
               NULL, result);
}

static enum wf_outcome decide(const struct wf_scope *scope, struct router *router,
                              struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_error err;
    if (!router->box.count) {
        wf_error_set(&err, WF_ERR_GUARD, "no tool is left to route to");
        wf_error_hint(&err, "`when` or an empty guard withholds each one; skip the step with its "
                            "own `when` in that case");
        err.loc = router->step->loc;
        return wf_caller_fail(&scope->caller, &err, result);
    }
    const struct wf_tool_call *offer = router->box.offers;
    if (router->box.count > 1) {
        const enum wf_outcome outcome = pick_tool(scope, router, result);
        if (outcome != WF_DONE || result->decided_by == WF_BY_FALLBACK)
            return outcome;
        offer = wf_toolbox_find(arena, &router->box, wf_get_text(result->output, "tool"), &err);
    }
    router->tool = offer->tool->name;
    const struct wf_value *schema = wf_offer_schema(arena, offer, (struct wf_showing){0});
    result->output = wf_empty_object();
    if (!wf_count(wf_get(schema, "properties")))
        return WF_DONE;
    return ask(scope, router, "", schema, offer, result);
}

static bool is_of_a_skill(const void *key, const struct wf_effect *effect) {
    return wf_key_follows(effect->key, *(const struct wf_call_key *)key, WF_KEY_STEP, NULL);
}

enum wf_outcome wf_run_route(const struct wf_scope *scope, const struct wf_step *step,
                             struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct router router = {.step = step};
    enum wf_outcome outcome = wf_eval_text(scope, step->prompt, &router.prompt, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_attach(scope, step, &router.attachments, result);
    if (outcome == WF_DONE)
        outcome = wf_toolbox_open(scope, step, &router.box, result);
    if (outcome == WF_DONE)
        outcome = wf_effects_up_to(&scope->caller, INT64_MAX, &router.earlier);
    if (outcome == WF_DONE)
        outcome = decide(scope, &router, result);
    if (outcome != WF_DONE)
        return outcome;

    const enum wf_decider decider = result->decided_by;
    struct wf_tool_call call;
    struct wf_error err;
    if (!bind(arena, &router, decision_of(arena, &router, result->output, decider), &call, &err))
        return wf_caller_fail(&scope->caller, &err, result);
    *result = (struct wf_result){0};
    call.timeout_ms = step->timeout_ms;
    struct wf_scope calling = *scope;
    calling.caller.earlier.model_chooses = calling.caller.follows_model = true;
    /* The gate compares what lies at its own key, and a skill's block what lies further in. */
    if (!call.tool->skill)
        wf_earlier_leave(&calling.caller,
                         wf_effects_where(arena, router.earlier, is_of_a_skill, &scope->caller.key),
                         true);
    outcome = wf_toolbox_call(&calling, &call, result);
    result->decided_by = decider;
    if (outcome != WF_DONE)
        return outcome;

    result->summary = wf_result_summary(arena, result);
    result->output = WF_OBJECT_OF(arena, {"tool", wf_string(arena, call.tool->name)},
                                  {"args", result->args}, {"output", wf_or_null(result->output)});
    result->trusted = false;
    result->lacking = NULL;
    result->checked = true;
    outcome = wf_check_returns(scope, step, result->output, result);
    if (outcome == WF_DONE)
        outcome = wf_apply_checks(scope, step, WF_CHECKS_ALL, result->output, result);
    /* To ask anew would be to have a second effect. */
    if (outcome == WF_FAILED && call.tool->risk != WF_RISK_READ) {
        result->discard = false;
        result->final = true;
    }
    return outcome;
}
