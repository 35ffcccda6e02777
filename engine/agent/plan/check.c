/* A model's plan through the workflow compiler. */
#include "agent/plan/planner.h"
#include "agent/tools/quoting.h"
#include "base/json.h"
#include "lang/compiler/compile.h"
#include "lang/yaml/write.h"
#include "run/fill.h"

enum { MOST_ERRORS_TOLD = 4 };

/* To the compiler a stage is an effect: it waits for the steps above, and those below for it. */
static const struct wf_toolspec stage_tool = {.name = "(stage)", .risk = WF_RISK_WRITE};
/* An input that admits anything stands for each value that the compiler need not know. */
static const char anything[] = "inputs.any";

const struct wf_planned *wf_planner_find(const struct wf_planner *planner, const char *id) {
    for (size_t i = 0; i < planner->history_count; i++)
        if (planner->history[i]->result.output && wf_text_equal(planner->history[i]->id, id))
            return planner->history[i];
    return NULL;
}

static const struct wf_value *find_output(const void *planner, const char *id) {
    const struct wf_planned *done = wf_planner_find(planner, id);
    return done ? done->result.output : NULL;
}

struct translation {
    const struct wf_planner *planner;
    struct wf_arena *arena;
    const struct wf_value *steps;
    size_t at;
    struct wf_error *err;
    bool ok;
};

static bool has_id(const struct wf_value *steps, size_t count, const char *id) {
    for (size_t i = 0; i < count; i++)
        if (wf_text_equal(wf_get_text(wf_at(steps, i), "id"), id))
            return true;
    return false;
}

static const char *lift_reference(void *context, const struct wf_value *value) {
    struct translation *t = context;
    const char *text = wf_reference_text(value);
    if (!text || !t->ok)
        return NULL;
    const struct wf_value *parts = wf_reference_parse(t->arena, text, t->err);
    const char *id = wf_text(wf_at(parts, 0));
    if (parts && wf_planner_find(t->planner, id)) {
        const struct wf_outputs outputs = {find_output, t->planner};
        t->ok = wf_resolve_references(t->arena, value, outputs, t->err) != NULL;
        return anything;
    }
    t->ok = parts && has_id(t->steps, t->at, id);
    if (parts && !t->ok) {
        wf_error_set(t->err, WF_ERR_GUARD, "the reference '%s' names no step above it",
                     wf_text_clip(t->arena, text, 100));
        wf_error_hint(t->err, "start it with the id of an earlier step, or write the value itself");
    }
    const char *expression = wf_format(t->arena, "steps.%s.output", t->ok ? id : "");
    for (size_t i = 1; t->ok && i < parts->count; i++) {
        /* In `rows.0` and `codes.500`, only the data tells an index from a key. */
        const char *name = wf_text(parts->items[i]);
        if (name && !name[strspn(name, "0123456789")])
            return wf_format(t->arena, "[%s, %s][0]", anything, expression);
        expression = wf_quote_access(t->arena, expression, parts->items[i]);
    }
    return expression;
}

static const char *quote_plan(struct translation *t) {
    struct wf_arena *arena = t->arena;
    struct wf_list_builder steps = {.arena = arena};
    for (t->at = 0; t->at < t->steps->count; t->at++) {
        const struct wf_value *step = t->steps->items[t->at], *args = wf_get(step, "args");
        const struct wf_value *tool = wf_get(step, "tool");
        /* As the call will have them: every name known and open, and each enum respelt. */
        struct wf_tool_call call = {0};
        t->ok =
            !tool || wf_toolbox_bind(arena, &t->planner->box, wf_text(tool), args, &call, t->err);
        struct wf_object_builder with = {.arena = arena};
        for (size_t i = 0; t->ok && i < wf_count(args); i++)
            wf_object_put_n(&with, args->members[i].key,
                            wf_quote_template(arena, wf_get_n(call.args, args->members[i].key),
                                              (struct wf_lifter){lift_reference, t}));
        if (!t->ok) {
            wf_error_prefix(t->err, "step %s: ", wf_get_text(step, "id"));
            return NULL;
        }
        wf_list_add(&steps, WF_OBJECT_OF(arena, {"id", wf_get(step, "id")},
                                         {"tool", tool ? tool : wf_string(arena, stage_tool.name)},
                                         {"with", wf_object_done(&with)}));
    }
    struct wf_buf yaml = {0};
    wf_buf_puts(&yaml, "name: plan\ninputs: {any: {}}\nsteps:\n");
    wf_yaml_write(&yaml, wf_list_done(&steps));
    return wf_buf_finish(&yaml, arena);
}

/* With the parameters that the author left open, as their guards narrow them. */
static struct wf_lent_tool lend(struct wf_arena *arena, const struct wf_tool_call *offer) {
    const struct wf_params *all = &offer->tool->params;
    struct wf_param *open = WF_NEW_ARRAY(arena, struct wf_param, all->count);
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct wf_param param = all->items[i];
        const struct wf_value *guard = wf_get(offer->guards, param.name);
        struct wf_error ignored; /* the toolbox has loaded it before */
        if (guard)
            param.schema = wf_hole_load(arena, offer->tool, &param, guard, &ignored);
        if (!wf_get(offer->args, param.name))
            open[count++] = param;
    }
    return (struct wf_lent_tool){offer->tool, {open, count}};
}

/* The model never saw the YAML, so an error names the step and not the line. */
static const char *step_at(const char *yaml, int line, const struct wf_value *steps) {
    size_t count = 0;
    for (const char *at = yaml; at && line-- > 0; at = strchr(at + 1, '\n'))
        count += wf_starts_with(at, "\n- ");
    return wf_get_text(wf_at(steps, count ? count - 1 : 0), "id");
}

static bool tell_errors(const struct wf_diags *diags, const char *yaml,
                        const struct wf_value *steps, struct wf_error *err) {
    struct wf_buf text = {0};
    for (size_t i = 0, told = 0; i < diags->count && told < MOST_ERRORS_TOLD; i++) {
        const struct wf_diag *diag = &diags->items[i];
        if (diag->is_warning)
            continue;
        wf_buf_printf(&text, "%sstep %s: %s", told++ ? "\n" : "",
                      step_at(yaml, diag->loc.line, steps), diag->message);
        if (diag->hint && !strstr(diag->hint, "line") && !strstr(diag->hint, "${{") &&
            !strstr(diag->hint, "'with'"))
            wf_buf_printf(&text, " (%s)", diag->hint);
    }
    wf_error_set(err, WF_ERR_GUARD, "%s", wf_buf_text(&text));
    wf_buf_free(&text);
    return false;
}

/* Models tend to write the whole plan again, finished steps and all. */
static const struct wf_value *drop_finished(const struct wf_planner *planner,
                                            struct wf_arena *arena, const struct wf_value *steps,
                                            struct wf_error *err) {
    struct wf_list_builder left = {.arena = arena};
    for (size_t i = 0; i < wf_count(steps); i++) {
        const struct wf_value *step = wf_at(steps, i);
        const char *id = wf_get_text(step, "id");
        const struct wf_planned *done = wf_planner_find(planner, id);
        if (done ? !wf_value_equal(done->written, step)
                 : has_id(planner->enclosing, wf_count(planner->enclosing), id)) {
            wf_error_set(err, WF_ERR_GUARD, "the id '%s' belongs to a step of an earlier plan", id);
            wf_error_hint(err, "give a new step a new id");
            return NULL;
        }
        wf_list_add(&left, done ? NULL : step);
    }
    return wf_list_done(&left);
}

bool wf_plan_compile(const struct wf_planner *planner, struct wf_arena *arena,
                     const struct wf_value *steps, struct wf_plan *plan, struct wf_error *err) {
    *plan = (struct wf_plan){drop_finished(planner, arena, steps, err), NULL};
    if (wf_count(plan->steps) == 0)
        return plan->steps != NULL;
    const char *yaml = quote_plan(&(struct translation){planner, arena, plan->steps, 0, err, true});
    if (!yaml)
        return false;
    const struct wf_toolbox *box = &planner->box;
    struct wf_lent_tool *tools = WF_NEW_ARRAY(arena, struct wf_lent_tool, box->count + 1);
    for (size_t i = 0; i < box->count; i++)
        tools[i] = lend(arena, &box->offers[i]);
    tools[box->count].tool = &stage_tool;
    struct wf_diags diags = {.arena = arena};
    plan->block = wf_compile_steps(arena, wf_str_of(yaml), tools, box->count + 1, &diags);
    return plan->block || tell_errors(&diags, yaml, plan->steps, err);
}

bool wf_plan_try_guards(const struct wf_planner *planner, const struct wf_caller *caller,
                        const struct wf_plan *plan, struct wf_error *err) {
    for (size_t i = 0; i < plan->steps->count; i++) {
        const struct wf_value *step = plan->steps->items[i], *args = wf_get(step, "args");
        if (args)
            args = wf_resolve_references(caller->arena, args,
                                         (struct wf_outputs){find_output, planner}, err);
        struct wf_tool_call call;
        if (args && !(wf_toolbox_bind(caller->arena, &planner->box, wf_get_text(step, "tool"), args,
                                      &call, err) &&
                      wf_gate_check(caller, &call, err))) {
            wf_error_prefix(err, "step %s: ", wf_get_text(step, "id"));
            return false;
        }
    }
    return true;
}
