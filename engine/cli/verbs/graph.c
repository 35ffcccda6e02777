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
        drawers[format](&page, sketch);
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
