#include "app/runs/policy_names.h"

#include "app/load/load.h"

static bool check_name(const char *flag, const char *name, const struct wf_value *tools,
                       const char *whose, struct wf_list_builder *warnings, struct wf_error *err) {
    struct wf_arena *arena = warnings->arena;
    if (wf_name_index(name, wf_risk_names, WF_RISK_COUNT) >= 0 || wf_list_has_text(tools, name) ||
        wf_list_has_text(wf_builtin_tools(arena), name))
        return true;
    struct wf_nearest nearest = {.word = name};
    for (size_t i = 0; i < WF_RISK_COUNT; i++)
        wf_nearest_offer(&nearest, wf_risk_names[i]);
    for (size_t i = 0; i < tools->count; i++)
        wf_nearest_offer(&nearest, wf_text(tools->items[i]));
    const struct wf_value *message =
        wf_stringf(arena, "--%s %s names no tool of %s, and no risk", flag, name, whose);
    if (!nearest.best) {
        wf_list_add(warnings, WF_OBJECT_OF(arena, {"message", message}));
        return true;
    }
    wf_error_set(err, WF_ERR_INPUT, "%s", wf_text(message));
    wf_error_hint(err, "did you mean '%s'?", nearest.best);
    return false;
}

bool wf_check_policy_names(const struct wf_run_options *options, const struct wf_value *tools,
                           const char *whose, struct wf_list_builder *warnings,
                           struct wf_error *err) {
    if (wf_list_has_text(options->allow, wf_risk_names[WF_RISK_DESTRUCTIVE])) {
        wf_error_set(err, WF_ERR_INPUT, "destructive tools cannot be allowed all at once");
        wf_error_hint(err, "name each one: --allow TOOL");
        return false;
    }
    for (size_t i = 0; i < wf_count(options->allow); i++)
        if (!check_name("allow", wf_text(wf_at(options->allow, i)), tools, whose, warnings, err))
            return false;
    for (size_t i = 0; i < wf_count(options->deny); i++)
        if (!check_name("deny", wf_text(wf_at(options->deny, i)), tools, whose, warnings, err))
            return false;
    return true;
}

bool wf_check_program_policy(const struct wf_run_options *options, const struct wf_program *program,
                             struct wf_list_builder *warnings, struct wf_error *err) {
    struct wf_arena *arena = warnings->arena;
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < program->tool_count; i++) {
        const struct wf_toolspec *tool = program->tools[i];
        wf_list_add(&names, wf_string(arena, tool->name));
        if (!tool->skill || !wf_list_has_text(options->allow, tool->name))
            continue;
        const struct wf_value *message =
            wf_stringf(arena, "--allow %s names a skill, and allows nothing", tool->name);
        wf_list_add(warnings,
                    WF_OBJECT_OF(arena, {"message", message},
                                 {"hint", wf_string(arena, "allow the tools that it calls")}));
    }
    return wf_check_policy_names(options, wf_list_done(&names), "this workflow", warnings, err);
}
