#include "explain/rules.h"

#include "base/map.h"

/* A source is one of these bytes, a tool's name and a space, after which flows add fields. */
enum { AS_GIVEN = 'g', RETOLD = 'r' };

static const char *tool_of(struct wf_arena *arena, const struct wf_taint *taint) {
    return wf_strndup(arena, taint->source + 1, strcspn(taint->source + 1, " "));
}

static bool binds(const struct wf_rule *rule, const struct wf_toolspec *tool) {
    return !wf_is_result_reader(tool) && wf_rule_binds(rule, tool->name, tool->risk);
}

const struct wf_value *wf_rule_names(struct wf_arena *arena, const struct wf_sink *sink) {
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < sink->rules.count; i++)
        if (binds(sink->rules.items[i], sink->tool))
            wf_list_add(&names, wf_string(arena, sink->rules.items[i]->name));
    return names.count ? wf_list_done(&names) : NULL;
}

bool wf_is_read_by_rule(const struct wf_sink *sink, const char *param) {
    for (size_t i = 0; i < sink->rules.count; i++)
        if (binds(sink->rules.items[i], sink->tool) && wf_rule_reads(sink->rules.items[i], param))
            return true;
    return false;
}

const struct wf_value *wf_describe_rules(const struct wf_walk *walk,
                                         const struct wf_toolspec *tool) {
    struct wf_arena *arena = walk->arena;
    struct wf_list_builder rules = {.arena = arena};
    struct wf_map seen = {.arena = arena};
    for (const struct wf_sink *sink = walk->sinks; sink < walk->sinks + walk->sink_count; sink++) {
        for (size_t i = 0; sink->tool == tool && i < sink->rules.count; i++) {
            const struct wf_rule *rule = sink->rules.items[i];
            if (binds(rule, tool) && !wf_map_entry(&seen, wf_str_of(rule->digest.hex))->number++)
                wf_list_add(&rules,
                            WF_OBJECT_OF(arena, {"name", wf_string(arena, rule->name)},
                                         {"require", rule->require->source},
                                         {"else", wf_string(arena, rule->asks ? "ask" : "deny")},
                                         {"file", wf_string(arena, rule->loc.file)},
                                         {"line", wf_int(arena, rule->loc.line)}));
        }
    }
    return rules.count ? wf_list_done(&rules) : NULL;
}

const struct wf_flow *wf_flow_of_tool(struct wf_arena *arena, const struct wf_toolspec *tool) {
    return wf_is_result_reader(tool)
               ? NULL
               : wf_flow_hole(arena, wf_format(arena, "%c%s ", AS_GIVEN, tool->name),
                              tool->returns ? wf_schema_source(tool->returns) : NULL);
}

const struct wf_flow *wf_flow_retold(struct wf_arena *arena, const struct wf_flow *read,
                                     const struct wf_value *schema) {
    const struct wf_taints taints = wf_flow_taints(read);
    const struct wf_flow *flow = NULL;
    for (size_t i = 0; i < taints.count; i++) {
        if (taints.items[i].freedom != WF_FREE_TEXT)
            continue;
        const char *source = wf_format(arena, "%c%s ", RETOLD, tool_of(arena, &taints.items[i]));
        const struct wf_flow *own = wf_flow_hole(arena, source, schema);
        flow = flow ? wf_flow_merge(arena, flow, own) : own;
    }
    return flow ? flow : wf_flow_held(arena, NULL, schema);
}

static const char *joined(struct wf_arena *arena, const struct wf_list_builder *names,
                          const char *quote) {
    struct wf_buf text = {0};
    for (size_t i = 0; i < names->count; i++)
        wf_buf_printf(&text, "%s%s%s%s",
                      !i                     ? ""
                      : i + 1 < names->count ? ", "
                                             : " or ",
                      quote, wf_text(names->items[i]), quote);
    return wf_buf_finish(&text, arena);
}

/* A choice is among values that the author gave. A tool's own reply comes too late for its call. */
const struct wf_value *wf_warn_of_tool_text(struct wf_arena *arena, const struct wf_sink *sink) {
    struct wf_list_builder params = {.arena = arena}, tools = params;
    struct wf_map seen = {.arena = arena};
    for (size_t i = 0; i < sink->tool->params.count; i++) {
        const char *param = sink->tool->params.items[i].name;
        const struct wf_taints taints = wf_flow_taints(wf_flow_part(arena, sink->args, param));
        bool is_exposed = false;
        for (const struct wf_taint *taint = taints.items;
             taint && taint < taints.items + taints.count; taint++) {
            const char *tool = tool_of(arena, taint);
            if (taint->source[0] != RETOLD || taint->freedom == WF_FREE_CHOICE ||
                wf_text_equal(tool, sink->tool->name))
                continue;
            is_exposed = true;
            if (!wf_map_entry(&seen, wf_str_of(tool))->number++)
                wf_list_add(&tools, wf_string(arena, tool));
        }
        wf_list_add(&params, is_exposed ? wf_string(arena, param) : NULL);
    }
    if (!params.count)
        return NULL;
    const struct wf_value *message =
        wf_stringf(arena,
                   "a model may take %s of the %s tool %s from text that %s returned, with no rule "
                   "or approval in the way",
                   joined(arena, &params, "'"), wf_risk_names[sink->tool->risk], sink->tool->name,
                   joined(arena, &tools, ""));
    const struct wf_value *first = params.items[0],
                          *from = wf_string(arena, joined(arena, &tools, ""));
    return WF_OBJECT_OF(
        arena, {"kind", wf_string(arena, "tool_text")}, {"unattended", wf_bool(true)},
        {"step", wf_string(arena, sink->step)}, {"tool", wf_string(arena, sink->tool->name)},
        {"param", first}, {"params", wf_list_done(&params)}, {"trail", WF_LIST_OF(arena, from)},
        {"from", wf_list_done(&tools)}, {"message", message},
        {"hint", wf_stringf(arena,
                            "add a rule for %s, such as one that requires said(args.%s); or have a "
                            "person approve it",
                            sink->tool->name, wf_text(first))},
        {"file", wf_string(arena, sink->loc.file)}, {"line", wf_int(arena, sink->loc.line)});
}
