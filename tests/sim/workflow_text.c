/* A generated workflow as YAML. */
#include "machine.h"
#include "sim.h"
#include "workflow.h"
#include "world.h"

struct writer {
    struct wf_buf *out;
    const struct sim_workflow *workflow;
    int indent;
    /* Of the node that is being written. */
    const struct sim_node *node;
    const char *id, *what;
};

static void write_block(struct writer writer, int first, const char *within);

WF_PRINTF(2, 3) static void line(const struct writer *writer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    wf_buf_printf(writer->out, "%*s%s\n", writer->indent, "",
                  wf_vformat(sim_arena(), format, args));
    va_end(args);
}

static void open_step(const struct writer *writer, const char *suffix) {
    if (writer->node->is_nameless)
        line(writer, "-");
    else
        line(writer, "- id: %s%s", writer->id, suffix);
    if (writer->node->has_retry)
        line(writer, "  retry: {max_attempts: 3}");
    if (writer->node->is_unordered)
        line(writer, "  needs: []");
    if (writer->node->goes_on)
        line(writer, "  on_error: continue");
}

/* Writes the step that gives the node its words or items, if one does. Returns their template. */
static const char *write_source(const struct writer *writer, const char *returns) {
    const struct sim_node *node = writer->node;
    const char *id = writer->id, *what = writer->what;
    if (node->source == SIM_AUTHOR)
        return wf_format(sim_arena(), "wording %d", node->pinned);
    if (node->source == SIM_INPUT)
        return "${{ inputs.words }}";
    if (node->source == SIM_LLM)
        line(writer, "- {id: %s_source, llm: \"<%s/source> Goal %d.\"%s}", id, what, node->goal,
             returns);
    else if (node->source == SIM_PERSON)
        line(writer, "- {id: %s_source, ask: \"%s/source\"}", id, what);
    else if (node->source == SIM_LOOK)
        line(writer, "- {id: %s_source, tool: look, with: {what: \"%s/source\"}}", id, what);
    return wf_format(sim_arena(), "${{ steps.%s_source.output%s }}", id,
                     node->source == SIM_LOOK ? ".items" : "");
}

static void write_call(const struct writer *writer, const char *suffix, const char *words) {
    const struct sim_node *node = writer->node;
    open_step(writer, suffix);
    line(writer, "  %s: %s", wf_text_equal(node->tool, "job") ? "skill" : "tool", node->tool);
    if (node->source == SIM_FILL) {
        line(writer, "  with: {what: \"%s\"}", writer->what);
        line(writer, "  fill: [words]");
        line(writer, "  prompt: \"<%s> Goal %d.\"", writer->what, node->goal);
    } else {
        line(writer, "  with: {what: \"%s\", words: \"%s\"}", writer->what, words);
    }
    if (node->has_undo)
        line(writer, "  undo: {tool: %s, with: {what: \"undo-${{ output.receipt }}\"}}",
             node->tool);
}

static void write_effect(const struct writer *writer) {
    write_call(writer, "", write_source(writer, ""));
}

static void write_branch(const struct writer *writer) {
    const char *words = write_source(writer, "");
    line(writer, "- {id: %s_way, llm: \"<%s/way> Goal %d.\", returns: {enum: [left, right]}}",
         writer->id, writer->what, writer->node->goal);
    write_call(writer, "", words);
    line(writer, "  when: ${{ steps.%s_way.output == 'left' }}", writer->id);
    write_call(writer, "_right", words);
    line(writer, "  when: ${{ steps.%s_way.output == 'right' }}", writer->id);
}

static void write_read(const struct writer *writer) {
    open_step(writer, "");
    line(writer, "  tool: look");
    line(writer, "  with: {what: \"%s\"}", writer->what);
}

static void write_model_step(const struct writer *writer) {
    const struct sim_node *node = writer->node;
    const char *key = node->kind == SIM_ROUTE   ? "route"
                      : node->kind == SIM_AGENT ? "agent"
                                                : "plan";
    open_step(writer, "");
    line(writer, "  %s: \"<%s %s %d> Goal %d.\"", key, writer->what, node->tool, node->count,
         node->goal);
    line(writer, "  tools: [look, %s]", node->tool);
    if (node->kind == SIM_PLAN && node->has_review)
        line(writer, "  review: true");
}

static void write_children(const struct writer *writer, const char *part) {
    struct writer inner = *writer;
    inner.indent += 4;
    line(writer, "  steps:");
    write_block(inner, writer->node->first_child,
                wf_format(sim_arena(), "%s/%s", writer->what, part));
}

static void write_loop(const struct writer *writer) {
    struct wf_arena *arena = sim_arena();
    const struct sim_node *node = writer->node;
    struct wf_buf list = {0};
    for (int i = 0; node->source == SIM_AUTHOR && i < node->count; i++)
        wf_buf_printf(&list, "%c{id: %c, note: %d}%s", i ? ' ' : '[',
                      'a' + (i + node->list) % node->count, node->list,
                      i + 1 < node->count ? "," : "]");
    if (node->source != SIM_AUTHOR)
        wf_buf_puts(&list, write_source(writer, ", returns: array"));
    open_step(writer, "");
    line(writer, "  for_each: %s", wf_buf_finish(&list, arena));
    line(writer, "  as: of_%s", writer->id);
    if (node->is_one_by_one)
        line(writer, "  max_parallel: 1");
    write_children(writer, wf_format(arena, "${{ of_%s.id }}/", writer->id));
}

static void write_rounds(const struct writer *writer) {
    open_step(writer, "");
    line(writer, "  repeat: {until: \"${{ round == %d }}\", max: 3}", writer->node->count);
    write_children(writer, "${{ round }}/");
}

static void write_checked_group(const struct writer *writer) {
    open_step(writer, "");
    write_children(writer, "");
    line(writer, "    - {id: %s_verdict, tool: look, with: {what: \"%s?\"}}", writer->id,
         writer->what);
    line(writer, "  check: [{that: \"${{ output.ok }}\"}]");
}

static void write_block(struct writer writer, int first, const char *within) {
    static void (*const writers[SIM_KIND_COUNT])(const struct writer *) = {
        [SIM_EFFECT] = write_effect,
        [SIM_BRANCH] = write_branch,
        [SIM_READ] = write_read,
        [SIM_ROUTE] = write_model_step,
        [SIM_AGENT] = write_model_step,
        [SIM_PLAN] = write_model_step,
        [SIM_LOOP] = write_loop,
        [SIM_ROUNDS] = write_rounds,
        [SIM_CHECKED_GROUP] = write_checked_group};
    for (int node = first; node; node = writer.node->next) {
        writer.node = &writer.workflow->nodes[node];
        writer.id = sim_step_id(writer.workflow, node);
        writer.what = wf_format(sim_arena(), "%s%s", within, sim_node_label(writer.workflow, node));
        writers[writer.node->kind](&writer);
    }
}

static const char *write_file(const struct sim_workflow *workflow, const char *name,
                              const char *head, int first, const char *within) {
    struct wf_buf out = {0};
    wf_buf_printf(&out, "%ssteps:\n", head);
    write_block((struct writer){.out = &out, .workflow = workflow, .indent = 2}, first, within);
    sim_trace("--- %s\n%s---", name, out.data);
    sim_machine_write_file(name, out.data);
    return wf_buf_finish(&out, sim_arena());
}

static const char *rules_of(struct sim_limits limits) {
    if (!limits.count)
        return "";
    return wf_format(
        sim_arena(),
        "define:\n"
        "  made: ${{ filter(calls(), c => c.tool != 'look') }}\n"
        "  alike: ${{ what => filter(made, c => len(c.args.what) %% 2 == len(what) %% 2) }}\n"
        "rules:\n"
        "  - {tool: write, require: '${{ len(made) < %d }}'}\n"
        "  - tool: write\n"
        "    require: ${{ sum(map(alike(args.what), c => len(c.args.words))) + len(args.words)"
        " <= %d }}\n",
        limits.count, limits.sum);
}

void sim_workflow_write(const struct sim_workflow *workflow) {
    struct wf_arena *arena = sim_arena();
    const char *head = wf_format(
        arena, "name: flow\nimport: [tools.yaml%s]\noutputs: {version: %d}\n%s",
        workflow->skill ? ", job.yaml" : "", workflow->version, rules_of(workflow->limits));
    const char *flow = write_file(workflow, "flow.yaml", head, workflow->body, ""), *skill = "";
    head = "name: job\nimport: [tools.yaml]\ninputs: {what: string, words: string}\n";
    if (workflow->skill)
        skill = write_file(workflow, "job.yaml", head, workflow->skill, "${{ inputs.what }}/");
    sim_write_toolspecs(
        wf_format(arena, "%s%s%s", flow, skill, workflow->limits.count ? "pay" : ""),
        workflow->descriptions);
}
