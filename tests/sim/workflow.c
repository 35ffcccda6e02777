#include "workflow.h"

#include "sim.h"

enum { MOST_DEPTH = 2, MOST_ITEMS = 3 };

struct place {
    int depth;
    bool in_rounds, in_skill;
};

struct generator {
    struct sim_workflow *workflow;
    bool has_kind[SIM_KIND_COUNT]; /* few kinds at a time meet each other more often */
    int nodes_left;
};

static bool has_children(enum sim_kind kind) { return kind >= SIM_LOOP; }

static enum sim_kind pick_kind(const struct generator *generator, struct place place) {
    for (;;) {
        const enum sim_kind kind = sim_below(SIM_KIND_COUNT);
        if (generator->has_kind[kind] && !(kind == SIM_ROUNDS && place.in_rounds) &&
            !(has_children(kind) && (place.depth >= MOST_DEPTH || generator->nodes_left <= 0)))
            return kind;
    }
}

/* A branch and a list that is read anew move their effects, so see `edits_move`. */
static enum sim_source pick_source(const struct sim_workflow *workflow, enum sim_kind kind,
                                   struct place place) {
    static const enum sim_source of_words[] = {SIM_AUTHOR, SIM_AUTHOR, SIM_LLM,   SIM_LLM,
                                               SIM_FILL,   SIM_FILL,   SIM_PERSON},
                                 of_items[] = {SIM_AUTHOR, SIM_LLM, SIM_LOOK};
    if (kind == SIM_LOOP)
        return of_items[sim_below((int)WF_COUNT(of_items) - !workflow->edits_move)];
    if (place.in_skill && (kind != SIM_BRANCH || workflow->edits_move) && sim_chance(50))
        return SIM_INPUT;
    return of_words[sim_below(WF_COUNT(of_words))];
}

static int generate_block(struct generator *generator, struct place place, int length);

static int generate_node(struct generator *generator, struct place place) {
    static const char *const tools[] = {"pay", "pay", "pay", "send", "send", "put", "put", "wipe"};
    struct sim_workflow *workflow = generator->workflow;
    const int index = ++workflow->node_count;
    struct sim_node *node = &workflow->nodes[index];
    generator->nodes_left--;
    node->kind = pick_kind(generator, place);
    const bool calls_skill =
        workflow->skill && sim_chance(50) && (node->kind != SIM_BRANCH || workflow->edits_move);
    node->tool = calls_skill ? "job" : tools[sim_below(WF_COUNT(tools))];
    node->source = pick_source(workflow, node->kind, place);
    node->count = node->kind == SIM_ROUTE ? 1 : 1 + sim_below(2);
    node->has_retry = sim_chance(node->kind == SIM_CHECKED_GROUP ? 70 : 30);
    node->has_undo = node->kind <= SIM_BRANCH && !calls_skill && sim_chance(60);
    node->has_review = sim_chance(15);
    node->is_unordered = sim_chance(30);
    node->goes_on = !place.in_skill && sim_chance(10);
    node->is_one_by_one = sim_chance(25);
    node->is_nameless = workflow->edits_move && sim_chance(30);
    place.depth++;
    place.in_rounds |= node->kind == SIM_ROUNDS;
    if (has_children(node->kind))
        node->first_child = generate_block(generator, place, 1 + sim_below(2));
    return index;
}

static int generate_block(struct generator *generator, struct place place, int length) {
    const int first = generate_node(generator, place);
    if (length > 1 && generator->nodes_left > 0)
        generator->workflow->nodes[first].next = generate_block(generator, place, length - 1);
    return first;
}

void sim_workflow_generate(struct sim_workflow *workflow) {
    *workflow = (struct sim_workflow){.edits_move = sim_chance(60)};
    struct generator generator = {.workflow = workflow, .nodes_left = 2};
    for (int kind = 0; kind < SIM_KIND_COUNT; kind++)
        generator.has_kind[kind] = kind == SIM_EFFECT || sim_chance(60);
    if (sim_chance(25))
        workflow->skill = generate_block(&generator, (struct place){.depth = 1, .in_skill = true},
                                         1 + sim_below(2));
    generator.nodes_left = sim_chance(10) ? 8 : 3;
    workflow->body = generate_block(&generator, (struct place){0}, 1 + sim_below(3));
}

static bool edit_list(const struct sim_workflow *workflow, struct sim_node *node) {
    if (node->kind != SIM_LOOP || node->source != SIM_AUTHOR)
        return false;
    if (workflow->edits_move && sim_chance(50))
        node->list++;
    else
        node->count = 1 + (node->count + sim_below(MOST_ITEMS - 1)) % MOST_ITEMS;
    return true;
}

/* It takes the number of the first nameless step of that tool. */
static void insert_step(struct sim_workflow *workflow, const char *tool) {
    const int index = ++workflow->node_count;
    workflow->nodes[index] = (struct sim_node){.kind = SIM_EFFECT,
                                               .next = workflow->body,
                                               .tool = tool,
                                               .is_nameless = true,
                                               .since = workflow->version};
    workflow->body = index;
    sim_trace("the author puts n%d first", index);
}

bool sim_workflow_edit(struct sim_workflow *workflow) {
    const int index = 1 + sim_below(workflow->node_count);
    struct sim_node *node = &workflow->nodes[index];
    const char *edit;
    if (sim_chance(15)) {
        workflow->descriptions++;
        sim_trace("the author edits the tools' descriptions");
        return false;
    }
    if (workflow->edits_move && sim_chance(20)) {
        insert_step(workflow, node->tool);
        return true;
    }
    if (sim_chance(70) && edit_list(workflow, node)) {
        edit = "list";
    } else if (workflow->edits_move && sim_chance(50)) {
        edit = "name";
        node->name++;
    } else if (!workflow->edits_move && node->kind == SIM_EFFECT && node->source == SIM_AUTHOR) {
        edit = "pinned argument";
        node->pinned++;
    } else {
        edit = "goal";
        node->goal++;
    }
    sim_trace("the author edits the %s of n%d", edit, index);
    return true;
}

const char *sim_step_id(const struct sim_workflow *workflow, int node) {
    const int name = workflow->nodes[node].name;
    return name ? wf_format(sim_arena(), "n%d_v%d", node, name)
                : wf_format(sim_arena(), "n%d", node);
}

const char *sim_node_label(const struct sim_workflow *workflow, int node) {
    if (workflow->nodes[node].since)
        return wf_format(sim_arena(), "n%d_of_%d", node, workflow->nodes[node].since);
    return wf_format(sim_arena(), "%c%d", workflow->nodes[node].has_undo ? 'u' : 'n', node);
}

struct visitor {
    const struct sim_workflow *workflow;
    void (*visit)(const char *what);
};

static void visit_block(const struct visitor *visitor, int first, const char *within);

static void visit_call(const struct visitor *visitor, const struct sim_node *node,
                       const char *what) {
    if (wf_text_equal(node->tool, "job"))
        visit_block(visitor, visitor->workflow->skill, wf_format(sim_arena(), "%s/", what));
    else
        visitor->visit(what);
}

static void visit_node(const struct visitor *visitor, const struct sim_node *node,
                       const char *what) {
    struct wf_arena *arena = sim_arena();
    const int count = node->kind == SIM_LOOP && node->source != SIM_AUTHOR ? 2 : node->count;
    if (node->kind == SIM_EFFECT || node->kind == SIM_BRANCH)
        visit_call(visitor, node, what);
    else if (node->kind == SIM_CHECKED_GROUP)
        visit_block(visitor, node->first_child, wf_format(arena, "%s/", what));
    for (int i = 0; i < count; i++) {
        if (node->kind == SIM_ROUTE || node->kind == SIM_AGENT || node->kind == SIM_PLAN)
            visit_call(visitor, node, wf_format(arena, "%s/%d", what, i + 1));
        else if (node->kind == SIM_LOOP || node->kind == SIM_ROUNDS)
            visit_block(visitor, node->first_child,
                        wf_format(arena, "%s/%c/", what, (node->kind == SIM_LOOP ? 'a' : '1') + i));
    }
}

static void visit_block(const struct visitor *visitor, int first, const char *within) {
    const struct sim_workflow *workflow = visitor->workflow;
    for (int node = first; node; node = workflow->nodes[node].next)
        visit_node(visitor, &workflow->nodes[node],
                   wf_format(sim_arena(), "%s%s", within, sim_node_label(workflow, node)));
}

void sim_workflow_effects(const struct sim_workflow *workflow, void (*visit)(const char *what)) {
    visit_block(&(struct visitor){workflow, visit}, workflow->body, "");
}
