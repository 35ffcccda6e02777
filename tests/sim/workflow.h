/* Generated workflows. One is a tree of nodes, each a step or a few that belong together, and a
 * plain value: an edit changes a copy. It is written as flow.yaml, with job.yaml for its skill. */
#ifndef WF_SIM_WORKFLOW_H
#define WF_SIM_WORKFLOW_H

#include "ledger.h"

enum sim_kind {
    SIM_EFFECT,
    SIM_BRANCH, /* a model picks one of two steps that mean the same effect */
    SIM_READ,
    SIM_ROUTE,
    SIM_AGENT,
    SIM_PLAN,
    SIM_LOOP,
    SIM_ROUNDS,
    SIM_CHECKED_GROUP,
    SIM_KIND_COUNT
};

/* Where an effect's words, or a loop's items, come from. */
enum sim_source { SIM_AUTHOR, SIM_LLM, SIM_FILL, SIM_PERSON, SIM_LOOK, SIM_INPUT };

struct sim_node {
    enum sim_kind kind;
    int first_child, next; /* indexes; 0 for none */
    const char *tool;      /* of its effects; "job" is the skill */
    enum sim_source source;
    int count; /* of a model's effects, of rounds, or of the author's items */
    bool has_retry, has_undo, has_review, is_unordered, goes_on, is_one_by_one;
    bool is_nameless; /* its step has no `id`, so it is known by its number */
    int since;        /* the version that added it */
    /* Each counts the edits of one thing. */
    int name, goal, pinned, list;
};

enum { SIM_MOST_NODES = 24 };
struct sim_workflow {
    struct sim_node nodes[SIM_MOST_NODES]; /* from 1 */
    int node_count;
    int body, skill; /* the first node of each; the second may be 0 */
    int descriptions;
    /* A step whose name and whose pinned words have both changed is a new one to anybody. So the
     * edits of one workflow either move its effects or reword them. */
    bool edits_move;
    struct sim_limits limits; /* that its rules set */
    int version;              /* its only output */
};

void sim_workflow_generate(struct sim_workflow *workflow);
/* False when the edit must make no call new. */
bool sim_workflow_edit(struct sim_workflow *workflow);

void sim_workflow_write(const struct sim_workflow *workflow);
const char *sim_step_id(const struct sim_workflow *workflow, int node);
/* The last part of the `what` of its calls. That of an effect with an `undo` starts with 'u'. */
const char *sim_node_label(const struct sim_workflow *workflow, int node);

/* Visits the `what` of each effect that a run which succeeds must have had. */
void sim_workflow_effects(const struct sim_workflow *workflow, void (*visit)(const char *what));

#endif
