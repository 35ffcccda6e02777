/* Mermaid and Graphviz. Nodes are numbered, so that no id can be taken for a keyword. */
#include "cli/render/drawing.h"

#include "base/map.h"

const char *wf_step_caption(struct wf_arena *arena, const struct wf_value *step) {
    const char *kind = wf_field(step, "kind");
    if (wf_get(step, "tools"))
        return wf_format(arena, "%s: %s", kind, wf_joined(arena, wf_get(step, "tools"), ", "));
    if (strcmp(kind, "skill") == 0)
        return wf_format(arena, "skill %s", wf_field(step, "tool"));
    return wf_get(step, "tool") ? wf_field(step, "tool") : wf_get(step, "steps") ? "group" : kind;
}

struct node {
    size_t number;
    size_t anchor; /* of a group: a step inside it, for a language whose edges need one */
};

struct language {
    const char *line_break;
    void (*escape)(struct wf_buf *out, char byte);
    void (*node)(struct wf_page *page, size_t number, const char *label,
                 const struct wf_value *step);
    void (*group)(struct wf_page *page, size_t number, const char *label);
    const char *group_end;
    void (*edge)(struct wf_page *page, struct node from, struct node to);
};

struct drawing {
    struct wf_page *page;
    const struct language *language;
    size_t nodes;
};

static const char *label_of(const struct drawing *drawing, const struct wf_value *step) {
    struct wf_arena *arena = &drawing->page->scratch;
    const char *risk = wf_field(step, "risk");
    const char *lines[] = {
        wf_field(step, "id"), wf_get(step, "steps") ? "" : wf_step_caption(arena, step),
        strcmp(risk, "read") == 0 ? "" : risk, wf_joined(arena, wf_get(step, "marks"), ", ")};
    struct wf_buf label = {0};
    for (size_t i = 0; i < WF_COUNT(lines); i++) {
        wf_buf_puts(&label, i && lines[i][0] ? drawing->language->line_break : "");
        for (const char *at = lines[i]; *at; at++)
            drawing->language->escape(&label, *at);
    }
    return wf_buf_finish(&label, arena);
}

static size_t draw_steps(struct drawing *drawing, const struct wf_value *steps, size_t indent);

static struct node draw_step(struct drawing *drawing, const struct wf_value *step, size_t indent) {
    struct wf_page *page = drawing->page;
    struct node node = {.number = ++drawing->nodes};
    wf_page_pad(page, indent);
    if (!wf_get(step, "steps")) {
        drawing->language->node(page, node.number, label_of(drawing, step), step);
        return node;
    }
    drawing->language->group(page, node.number, label_of(drawing, step));
    node.anchor = draw_steps(drawing, wf_get(step, "steps"), indent + 2);
    wf_page_pad(page, indent);
    WF_PAGE_LINE(page, WF_PLAIN, "%s", drawing->language->group_end);
    return node;
}

/* Returns the number of the last step that is no group. */
static size_t draw_steps(struct drawing *drawing, const struct wf_value *steps, size_t indent) {
    struct wf_arena *arena = &drawing->page->scratch;
    struct node *nodes = WF_NEW_ARRAY(arena, struct node, steps->count);
    struct wf_map by_id = {.arena = arena};
    size_t last = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const struct wf_value *after = wf_get(steps->items[i], "after");
        nodes[i] = draw_step(drawing, steps->items[i], indent);
        last = nodes[i].anchor ? nodes[i].anchor : nodes[i].number;
        wf_map_put(&by_id, wf_field(steps->items[i], "id"), &nodes[i]);
        for (size_t k = 0; k < wf_count(after); k++) {
            const struct node *from = wf_map_get(&by_id, wf_text(wf_at(after, k)));
            wf_page_pad(drawing->page, indent);
            drawing->language->edge(drawing->page, *from, nodes[i]);
        }
    }
    return last;
}

/* `finally` is a group after each step that nothing else waits for. */
static void draw(struct wf_page *page, const struct language *language,
                 const struct wf_value *sketch) {
    struct wf_arena *arena = &page->scratch;
    const struct wf_value *steps = wf_get(sketch, "steps"), *finally = wf_get(sketch, "finally");
    struct wf_list_builder all = {.arena = arena}, ends = {.arena = arena};
    struct wf_map awaited = {.arena = arena};
    for (size_t i = 0; i < steps->count; i++) {
        wf_list_add(&all, steps->items[i]);
        for (size_t k = 0; wf_at(wf_get(steps->items[i], "after"), k); k++)
            wf_map_entry(&awaited, wf_get(steps->items[i], "after")->items[k]->string);
    }
    for (size_t i = 0; i < steps->count; i++)
        if (!wf_map_find(&awaited, wf_get(steps->items[i], "id")->string))
            wf_list_add(&ends, wf_get(steps->items[i], "id"));
    wf_list_add_all(&all, wf_get(sketch, "notify"));
    if (finally->count)
        wf_list_add(&all, WF_OBJECT_OF(arena, {"id", wf_string(arena, "finally")},
                                       {"steps", finally}, {"after", wf_list_done(&ends)}));
    draw_steps(&(struct drawing){page, language, 0}, wf_list_done(&all), 2);
}

static void mermaid_escape(struct wf_buf *out, char byte) {
    if (strchr("\"<>&#`", byte))
        wf_buf_printf(out, "#%d;", byte);
    else
        wf_buf_putc(out, byte);
}

static void mermaid_node(struct wf_page *page, size_t number, const char *label,
                         const struct wf_value *step) {
    const bool model = wf_get_bool(step, "model", false);
    WF_PAGE_LINE(page, WF_PLAIN, "s%zu%s\"%s\"%s:::%s", number, model ? "{{" : "[", label,
                 model ? "}}" : "]", wf_field(step, "risk"));
}

static void mermaid_group(struct wf_page *page, size_t number, const char *label) {
    WF_PAGE_LINE(page, WF_PLAIN, "subgraph s%zu[\"%s\"]", number, label);
}

static void mermaid_edge(struct wf_page *page, struct node from, struct node to) {
    WF_PAGE_LINE(page, WF_PLAIN, "s%zu --> s%zu", from.number, to.number);
}

void wf_draw_mermaid(struct wf_page *page, const struct wf_value *sketch) {
    static const struct language mermaid = {"<br/>",       mermaid_escape, mermaid_node,
                                            mermaid_group, "end",          mermaid_edge};
    WF_PAGE_LINE(page, WF_PLAIN, "flowchart TD");
    draw(page, &mermaid, sketch);
    WF_PAGE_LINE(page, WF_PLAIN, "  classDef write stroke:#d97706,stroke-width:2px");
    WF_PAGE_LINE(page, WF_PLAIN, "  classDef destructive stroke:#dc2626,stroke-width:3px");
}

static void dot_escape(struct wf_buf *out, char byte) {
    wf_buf_printf(out, "%s%c", strchr("\"\\", byte) ? "\\" : "", byte);
}

static void dot_node(struct wf_page *page, size_t number, const char *label,
                     const struct wf_value *step) {
    const char *risk = wf_field(step, "risk");
    WF_PAGE_LINE(page, WF_PLAIN, "s%zu [label=\"%s\"%s%s];", number, label,
                 wf_get_bool(step, "model", false) ? ", shape=hexagon" : "",
                 strcmp(risk, "read") == 0    ? ""
                 : strcmp(risk, "write") == 0 ? ", color=\"#d97706\", penwidth=2"
                                              : ", color=\"#dc2626\", penwidth=3");
}

static void dot_group(struct wf_page *page, size_t number, const char *label) {
    WF_PAGE_LINE(page, WF_PLAIN, "subgraph cluster_%zu { label=\"%s\"; style=dashed;", number,
                 label);
}

static void dot_edge(struct wf_page *page, struct node from, struct node to) {
    wf_page_put(page, WF_PLAIN, "s%zu -> s%zu", from.anchor ? from.anchor : from.number,
                to.anchor ? to.anchor : to.number);
    if (from.anchor)
        wf_page_put(page, WF_PLAIN, " [ltail=cluster_%zu]", from.number);
    if (to.anchor)
        wf_page_put(page, WF_PLAIN, " [lhead=cluster_%zu]", to.number);
    WF_PAGE_LINE(page, WF_PLAIN, ";");
}

void wf_draw_dot(struct wf_page *page, const struct wf_value *sketch) {
    static const struct language dot = {"\\n", dot_escape, dot_node, dot_group, "}", dot_edge};
    WF_PAGE_LINE(page, WF_PLAIN, "digraph {");
    WF_PAGE_LINE(
        page, WF_PLAIN,
        "  compound=true; fontname=\"sans-serif\"; node [shape=box, fontname=\"sans-serif\"];");
    draw(page, &dot, sketch);
    WF_PAGE_LINE(page, WF_PLAIN, "}");
}
