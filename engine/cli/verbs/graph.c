#include "cli/render/drawing.h"
#include "cli/verbs/verbs.h"
#include "explain/sketch.h"

static const struct wf_flag flags[] = {
    {.name = "format",
     .excludes = "json",
     .value = "text|mermaid|dot",
     .help = "The language of the drawing [text]"},
    {0},
};

/* A trigger is drawn as a step before those that wait for nothing. */
static const struct wf_value *with_triggers_as_steps(struct wf_arena *arena,
                                                     const struct wf_value *sketch) {
    const struct wf_value *triggers = wf_get(sketch, "triggers"), *steps = wf_get(sketch, "steps");
    struct wf_list_builder all = {.arena = arena}, ids = {.arena = arena};
    for (size_t i = 0; i < wf_count(triggers); i++) {
        const struct wf_value *trigger = triggers->items[i],
                              *id = wf_stringf(arena, "on:%zu", i + 1);
        const struct wf_value *mark =
            wf_get(trigger, "when") ? wf_string(arena, "conditional") : NULL;
        wf_list_add(&ids, id);
        wf_list_add(&all,
                    WF_OBJECT_OF(arena, {"id", id},
                                 {"kind", wf_stringf(arena, "%s %s", wf_field(trigger, "kind"),
                                                     wf_field(trigger, "name"))},
                                 {"risk", wf_string(arena, "read")},
                                 {"marks", WF_LIST_OF(arena, mark)}, {"after", wf_empty_list()}));
    }
    const struct wf_value *after = wf_list_done(&ids);
    for (size_t i = 0; i < steps->count; i++)
        wf_list_add(&all, wf_count(wf_get(steps->items[i], "after"))
                              ? steps->items[i]
                              : wf_with(arena, steps->items[i], "after", after));
    return wf_with(arena, sketch, "steps", wf_list_done(&all));
}

static enum wf_exit graph(struct wf_cli *cli) {
    static const char *const names[] = {"text", "mermaid", "dot"};
    static wf_drawer *const drawers[] = {wf_draw_lanes, wf_draw_mermaid, wf_draw_dot};
    const char *name = wf_cli_text(cli, "format");
    const int format = name ? wf_name_index(name, names, WF_COUNT(names)) : 0;
    struct wf_error err;
    if (format < 0) {
        wf_error_set(&err, WF_ERR_INPUT, "--format takes text, mermaid or dot, not '%s'", name);
        return wf_cli_refuse(cli, &err);
    }
    const struct wf_program *program = wf_cli_load(cli, cli->words[0]);
    if (!program)
        return WF_EXIT_REFUSED;
    const struct wf_value *sketch = wf_sketch(cli->arena, program->workflow, &err);
    if (!sketch)
        return wf_cli_refuse(cli, &err);
    struct wf_page page = {.stream = &cli->out};
    if (cli->json)
        wf_cli_print_json(cli, sketch);
    else
        drawers[format](&page, with_triggers_as_steps(cli->arena, sketch));
    wf_page_flush(&page);
    return WF_EXIT_OK;
}

const struct wf_verb wf_verb_graph = {
    .name = "graph",
    .group = WF_VERBS_WRITE,
    .usage = "FILE|SKILL",
    .summary = "Draw a workflow's steps and what each waits for",
    .examples =
        "wfrun graph triage.yaml\nwfrun graph sales-report --format dot | dot -Tsvg > graph.svg",
    .min_words = 1,
    .max_words = 1,
    .flags = {flags, wf_looking_flags},
    .run = graph,
};
