/* The visit of each step in its order, with skills unfolded. For the files of this folder alone.
 *
 * A step is visited after all that it reads. One walk gathers the findings, in its arena; a view is
 * copied on the way down, so nothing that a step binds is seen beside it. */
#ifndef WF_EXPLAIN_WALK_H
#define WF_EXPLAIN_WALK_H

#include "explain/flow.h"
#include "lang/kinds/kind.h"

/* One place from which a tool can be called. */
struct wf_sink {
    const struct wf_toolspec *tool;
    const char *step;
    const char *by; /* "step", "undo", or the kind of step whose model picks it */
    struct wf_loc loc;
    const struct wf_approval *approval; /* or NULL */
    struct wf_rules rules;              /* of the workflows that it is in */
    bool is_notice;
    struct wf_bound calls;
    const struct wf_flow *steering; /* what decides whether, or how often, it is called */
    const struct wf_flow *args;     /* a field for each argument, past its guards */
    const struct wf_value *schemas; /* parameter -> what it is held to */
};

struct wf_cost {
    struct wf_bound model_calls, tool_calls;
};

struct wf_walk {
    struct wf_arena *arena;
    const struct wf_value *deny;
    bool follows_tools; /* it is the second walk of rules.h */
    size_t visits;
    int trial_rounds; /* while above 0, a loop is being settled and nothing is noted */
    struct wf_list_builder holes, lengths, questions, waits, queues, once, lookups;
    struct wf_sink *sinks;
    size_t sink_count;
    struct wf_cost cost;
    struct wf_bound asked; /* the most questions to people */
};

struct wf_known_step {
    const struct wf_flow *output, *rounds;
    const struct wf_flow *summary, *quotable; /* the latter is what an error may quote */
    const struct wf_flow *steering;           /* what decides whether it runs */
};

/* What is visible at a step. Steps pass changed copies down. */
struct wf_view {
    struct wf_walk *walk;
    const char *path;
    const struct wf_flow *inputs;
    const struct wf_known_block {
        const struct wf_block *block;
        struct wf_known_step *steps;
        const struct wf_known_block *outer;
    } * blocks;
    const struct wf_known_local {
        const char *name;
        const struct wf_flow *flow;
        const struct wf_known_local *outer;
    } * locals;
    struct wf_bound times; /* how often this place is reached */
    const struct wf_flow *steering;
    const struct wf_flow **quotable; /* gathers all that a model wrote at and under this step */
    const struct wf_flow **lacks; /* gathers what decides whether the step has an output; or NULL */
    const struct wf_flow *run_error;
    struct wf_rules rules;
    const struct wf_flow *results; /* in the second walk: of the tools that a model may call here */
    bool in_notify;
};

/* walk.c */

enum { WF_MOST_VISITS = 300000 };

/* Returns its outputs. */
const struct wf_flow *wf_walk_workflow(const struct wf_view *caller,
                                       const struct wf_workflow *workflow,
                                       const struct wf_flow *inputs);
const struct wf_flow *wf_view_read(const struct wf_view *view, const struct wf_template *template);
void wf_view_bind(struct wf_view *view, const char *name, const struct wf_flow *flow);
/* Notes that an error from here may quote `flow`. */
void wf_view_may_quote(const struct wf_view *view, const struct wf_flow *flow);

/* steps.c: one attempt of a step that is no group, and what any step's checks cost. */

const struct wf_flow *wf_walk_leaf(const struct wf_view *view, const struct wf_step *step);
/* After the top workflow, with its view. */
void wf_walk_notifications(const struct wf_view *top, const struct wf_workflow *workflow);
void wf_walk_checks(const struct wf_view *view, const struct wf_step *step);

#endif
