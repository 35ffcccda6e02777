/* A block's graph: references, `needs`, the written order of effects, and cycles. */
#include "lang/compiler/compiler.h"

enum { MAX_CYCLES_REPORTED = 10, MAX_CYCLE_STEPS_SHOWN = 12 };

struct edge {
    size_t from, to;
    struct wf_span span; /* no place for an edge of the written order */
    bool is_cut;
};

struct indexes {
    size_t *items;
    size_t count;
};

struct graph {
    struct wf_compiler *c;
    struct wf_arena scratch;
    struct wf_draft_block *block;
    size_t step_count, node_count;
    struct edge *edges;
    size_t edge_count;
    size_t *last_waiter;      /* of each node, from 1: keeps an edge from being added twice */
    struct indexes *in, *out; /* of each node: positions in `edges` */
};

static void add_edge(struct graph *graph, size_t from, size_t to, struct wf_span span) {
    if (graph->last_waiter[from] == to + 1)
        return;
    graph->last_waiter[from] = to + 1;
    const struct edge edge = {from, to, span, false};
    WF_APPEND(&graph->scratch, graph->out[from].items, graph->out[from].count, graph->edge_count);
    WF_APPEND(&graph->scratch, graph->in[to].items, graph->in[to].count, graph->edge_count);
    WF_APPEND(&graph->scratch, graph->edges, graph->edge_count, edge);
}

static void wait_for_all(struct graph *graph, const struct indexes *nodes, size_t waiter) {
    for (size_t i = 0; i < nodes->count; i++)
        add_edge(graph, nodes->items[i], waiter, (struct wf_span){0});
}

static void add_edges(struct graph *graph) {
    /* Waiting for these is waiting for every step so far, and for every effect so far. */
    struct indexes steps = {0}, effects = {0};
    for (size_t i = 0; i < graph->step_count; i++) {
        const struct wf_draft *draft = &graph->block->drafts[i];
        const bool is_effect = draft->step->risk != WF_RISK_READ || draft->step->pauses;
        const bool keeps_order = !wf_record_key(&draft->record, "needs");
        if (keeps_order && !is_effect && effects.count > 1) {
            wait_for_all(graph, &effects, graph->node_count);
            effects.items[0] = graph->node_count++;
            effects.count = 1;
        }
        for (size_t k = 0; k < draft->wait_count; k++)
            add_edge(graph, draft->waits[k].from, i, draft->waits[k].span);
        if (keeps_order)
            wait_for_all(graph, is_effect ? &steps : &effects, i);
        if (keeps_order && is_effect)
            steps.count = effects.count = 0;
        WF_APPEND(&graph->scratch, steps.items, steps.count, i);
        if (is_effect)
            WF_APPEND(&graph->scratch, effects.items, effects.count, i);
    }
}

/* Fills `order` with the nodes that no cycle holds up, and returns how many they are. */
static size_t sort(const struct graph *graph, size_t *order, size_t *unmet) {
    size_t count = 0;
    for (size_t node = 0; node < graph->node_count; node++) {
        unmet[node] = 0;
        for (size_t i = 0; i < graph->in[node].count; i++)
            unmet[node] += !graph->edges[graph->in[node].items[i]].is_cut;
        if (!unmet[node])
            order[count++] = node;
    }
    for (size_t done = 0; done < count; done++) {
        const struct indexes *out = &graph->out[order[done]];
        for (size_t i = 0; i < out->count; i++) {
            const struct edge *edge = &graph->edges[out->items[i]];
            if (!edge->is_cut && --unmet[edge->to] == 0)
                order[count++] = edge->to;
        }
    }
    return count;
}

/* An edge that holds `node` up. Following such edges backwards must end in a cycle. */
static struct edge *blocker(const struct graph *graph, const size_t *unmet, size_t node) {
    const size_t *at = graph->in[node].items;
    while (graph->edges[*at].is_cut || !unmet[graph->edges[*at].from])
        at++;
    return &graph->edges[*at];
}

/* The written order only leads down, so each cycle has an edge to a step from one below it. */
static struct edge *find_cycle(struct graph *graph, const size_t *unmet) {
    bool *seen = WF_NEW_ARRAY(&graph->scratch, bool, graph->node_count);
    size_t node = 0;
    while (!unmet[node])
        node++;
    for (; !seen[node]; node = blocker(graph, unmet, node)->from)
        seen[node] = true;
    struct edge *edge = blocker(graph, unmet, node);
    while (!edge->span.source || edge->from < edge->to)
        edge = blocker(graph, unmet, edge->from);
    return edge;
}

static void report_cycle(const struct graph *graph, const size_t *unmet, const struct edge *start) {
    const struct wf_step *steps = graph->block->block.steps;
    const struct edge *edge = start, *ordered = NULL;
    struct wf_buf chain = {0};
    size_t length = 0;
    do {
        if (edge->to < graph->step_count && ++length <= MAX_CYCLE_STEPS_SHOWN + 1)
            wf_buf_printf(&chain, "%s -> ",
                          length > MAX_CYCLE_STEPS_SHOWN ? "..." : steps[edge->to].id);
        if (!edge->span.source && !ordered)
            ordered = edge;
        edge = blocker(graph, unmet, edge->from);
    } while (edge != start);

    struct wf_diags *diags = graph->c->diags;
    wf_diags_error(diags, start->span, "steps wait for each other in a cycle: %s%s",
                   wf_buf_text(&chain), steps[start->to].id);
    wf_buf_free(&chain);
    if (!ordered) {
        wf_diags_hint(diags, "a reference or a 'needs' makes a step wait; remove one of them");
        return;
    }
    const size_t waiter = ordered->to;
    for (edge = ordered; edge->from >= graph->step_count;)
        edge = blocker(graph, unmet, edge->from);
    wf_diags_hint(diags,
                  "effects keep their written order, so '%s' waits for '%s' above it; move '%s' "
                  "above '%s', or give '%s' its own 'needs'",
                  steps[waiter].id, steps[edge->from].id, steps[start->from].id,
                  steps[start->to].id, steps[waiter].id);
}

static const size_t *order_steps(struct graph *graph) {
    size_t *nodes = WF_NEW_ARRAY(&graph->scratch, size_t, graph->node_count);
    size_t *unmet = WF_NEW_ARRAY(&graph->scratch, size_t, graph->node_count);
    size_t sorted = sort(graph, nodes, unmet);
    for (int cycles = 0; sorted < graph->node_count && cycles < MAX_CYCLES_REPORTED; cycles++) {
        struct edge *edge = find_cycle(graph, unmet);
        report_cycle(graph, unmet, edge);
        edge->is_cut = true;
        sorted = sort(graph, nodes, unmet);
    }
    size_t *order = WF_NEW_ARRAY(graph->c->arena, size_t, graph->step_count), count = 0;
    for (size_t i = 0; i < sorted; i++)
        if (nodes[i] < graph->step_count)
            order[count++] = nodes[i];
    for (size_t step = 0; step < graph->step_count; step++)
        if (unmet[step])
            order[count++] = step;
    return order;
}

void wf_build_graph(struct wf_compiler *c, struct wf_draft_block *block) {
    const size_t count = block->block.step_count;
    struct graph graph = {.c = c, .block = block, .step_count = count, .node_count = count};
    /* Each step adds at most one joining node. */
    graph.last_waiter = WF_NEW_ARRAY(&graph.scratch, size_t, 2 * count);
    graph.in = WF_NEW_ARRAY(&graph.scratch, struct indexes, 2 * count);
    graph.out = WF_NEW_ARRAY(&graph.scratch, struct indexes, 2 * count);
    add_edges(&graph);
    block->order = order_steps(&graph);

    struct wf_node *nodes = WF_NEW_ARRAY(c->arena, struct wf_node, graph.node_count);
    size_t *next = WF_NEW_ARRAY(c->arena, size_t, graph.edge_count);
    for (size_t i = 0; i < graph.node_count; i++) {
        nodes[i] = (struct wf_node){graph.in[i].count, next, graph.out[i].count};
        for (size_t k = 0; k < graph.out[i].count; k++)
            *next++ = graph.edges[graph.out[i].items[k]].to;
    }
    block->block.nodes = nodes;
    block->block.node_count = graph.node_count;
    wf_arena_release(&graph.scratch);
}
