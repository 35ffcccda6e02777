/* A checked workflow: blocks of steps, each a graph.
 *
 * A program exists only if it has no error. So each block has a step and no cycle, each step an id,
 * each reference its step, and each call its tool, whose risk is at most the step's. It lives in
 * the arena that it was compiled in. Only the compiler writes to it; then threads may share it. */
#ifndef WF_LANG_PROGRAM_WORKFLOW_H
#define WF_LANG_PROGRAM_WORKFLOW_H

#include "lang/program/between.h"
#include "lang/program/rules.h"
#include "lang/source/source.h"

struct wf_yaml;
struct wf_trigger;

enum wf_step_kind {
#define WF_KIND(ID, name) WF_STEP_##ID,
#include "lang/program/kinds.def"
    WF_STEP_KIND_COUNT
};
extern const char *const wf_step_kind_names[WF_STEP_KIND_COUNT];

/* A place in a block's graph. The first `step_count` nodes are its steps. The others do no work:
 * they join many edges into one, which keeps the written order of effects linear in size. */
struct wf_node {
    size_t waits_for;   /* how many edges lead here */
    const size_t *next; /* the nodes that wait for this one */
    size_t next_count;
};

/* The steps of a workflow, a group or `finally`. A reference from inside a group to a step outside
 * it is an edge of the group. Edges never leave a block: `finally` starts after all the rest. */
struct wf_block {
    const struct wf_step *steps;
    size_t step_count;
    const struct wf_node *nodes;
    size_t node_count;
    bool pauses; /* some step does */
};

/* Its nodes, each after those that it waits for, and else as they were written. */
const size_t *wf_block_order(struct wf_arena *arena, const struct wf_block *block);

/* Its templates see the local `args`, and each may be NULL. */
struct wf_approval {
    const struct wf_template *about, *to, *when;
    struct wf_names edit; /* parameters of the tool */
    int64_t timeout_ms;   /* or 0 */
};

/* A tool with the author's part of its arguments: of a step, an `undo`, or an entry of `tools`. */
struct wf_tool_use {
    const struct wf_toolspec *tool;
    struct wf_loc loc;
    struct wf_bindings with;
    struct wf_bindings guards;          /* each gives the source of a narrower schema */
    const struct wf_template *when;     /* of an entry of `tools`; or NULL */
    const struct wf_approval *approval; /* or NULL */
};

/* Whether its `when` or one of its guards does. */
bool wf_use_reads_history(const struct wf_tool_use *use);

/* The entries of a step's `tools`. */
struct wf_offers {
    const struct wf_tool_use *items;
    size_t count;
};

enum wf_on_fail { WF_ON_FAIL_FAIL, WF_ON_FAIL_WARN, WF_ON_FAIL_ASK };

/* Its templates see the local `output`. */
struct wf_check {
    struct wf_loc loc;
    const struct wf_template *that, *judge; /* exactly one */
    const struct wf_template *message;      /* or NULL */
    enum wf_on_fail on_fail;
};

/* A round sees the locals `previous` and `round` (from 1); `until` sees `output` too. */
struct wf_repeat {
    const struct wf_template *until; /* NULL: all `max` rounds run */
    const struct wf_template *every; /* a duration, which sees the same; or NULL */
    int64_t max;
    bool continue_on_max;
};

struct wf_step {
    /* A step without an `id` is named after its tool or kind, and numbered among its like. */
    const char *id;
    struct wf_loc loc;
    enum wf_step_kind kind;
    const struct wf_block *block; /* that holds it */
    size_t index;                 /* in that block */
    enum wf_risk risk;            /* the highest that it can reach, `undo` aside */
    /* It is or holds a `wait` or a `repeat.every`, and so keeps its written order as an effect
     * does. */
    bool pauses;
    bool holds_pause; /* among its steps or skills */

    /* The steps whose `output`, `summary` or `rounds` its own keys use outside `??`; it may be
     * skipped with one of them (run/lacks.h). A group's inner steps and `output` do not count. */
    const struct wf_step *const *uses;
    size_t use_count;
    const struct wf_template *const *templates; /* all of its own that are not constant */
    size_t template_count;

    const struct wf_template *when;     /* or NULL; under `for_each` it is asked of each item */
    const struct wf_template *for_each; /* or NULL; items see the locals `item_name` and `index` */
    const char *item_name;
    int64_t max_parallel;                 /* 0: no limit of its own */
    const struct wf_repeat *repeat;       /* or NULL */
    bool is_read;                         /* a template, or its group, takes its result */
    bool is_watched;                      /* a template can tell that it, or an item, failed */
    bool keeps_rounds;                    /* some template reads its `rounds` */
    bool keeps_args;                      /* something reads `steps.ID.args` */
    int64_t timeout_ms;                   /* of one attempt; 0: none */
    const struct wf_template *on_timeout; /* of a kind that waits; or NULL */
    int64_t max_attempts, backoff_ms;     /* 1 without `retry` */
    bool has_retry;
    const struct wf_value *retry_on; /* a list of statuses and of kinds of error, or NULL */
    bool continue_on_error;
    bool ignores_error;                /* and going on does not make the run partial */
    const struct wf_template *returns; /* gives a schema's source, which may be computed; or NULL */
    const struct wf_schema *returns_schema; /* that schema, when it is not computed */
    const struct wf_check *checks;
    size_t check_count;
    const struct wf_template *once; /* its key; or NULL */
    struct wf_span once_span;
    const char *queue; /* or NULL */

    /* Of a step that asks a model. */
    const char *model; /* a name under `models`, or PROVIDER/NAME; NULL for the run's own */
    const struct wf_template *prompt;   /* what the model, or a person, is asked; or NULL */
    const struct wf_template *fallback; /* or NULL */
    const struct wf_template *attach;   /* gives a path or a list of them; or NULL */
    int64_t max_repairs;
    const struct wf_template *conversation; /* the key, if it takes part in one; or NULL */

    /* What only its kind has, as declared in lang/kinds/. Those of other kinds are NULL. */
#define WF_KIND(ID, name) const struct wf_##name##_step *name;
#include "lang/program/kinds.def"
};

struct wf_allow {
    const char *tool;
    const struct wf_template *when; /* sees the call's arguments as `params` or `args`; or NULL */
    int64_t max_calls;              /* -1: any number */
};

/* Its arguments see the local `request`, and `run.status`, `run.error` and `run.url`. */
struct wf_notification {
    struct wf_tool_use call;
    bool on_waiting, on_failed;
};
#define WF_NOTIFY_STEP "@notify" /* the path that people see; no step's id is like it */

/* 0 where there is no limit. */
struct wf_budget {
    int64_t model_calls, tokens;
    double cost;
};

struct wf_workflow {
    const char *name, *description; /* the latter may be NULL */
    struct wf_loc loc;
    const struct wf_yaml *source; /* its whole file */
    struct wf_params inputs;
    const struct wf_trigger *triggers; /* of the top workflow alone */
    size_t trigger_count;
    const struct wf_block *body;
    const struct wf_block *finally; /* or NULL; sees the body's steps, `run.status`, `run.error` */
    struct wf_bindings outputs;     /* see the body's steps */
    const struct wf_shape *output;  /* of the object of `outputs` */
    const struct wf_allow *allow;
    size_t allow_count;
    const struct wf_notification *notifications; /* of the top workflow alone */
    size_t notification_count;
    struct wf_rules rules; /* with those of the files that it imports */
    struct wf_budget budget;
    const struct wf_concurrency *concurrency; /* or NULL */
    const struct wf_template *conversation;   /* its steps' key, from `inputs` and `env`; or NULL */
    bool joins_at_step;                       /* that key is not known before the run */
    const struct wf_state_spec *state;        /* or NULL; its templates see the local `state` */
    const struct wf_value *models; /* name -> its settings as written and checked; or NULL */
};

/* The providers' names for a message, as in "openai/NAME, anthropic/NAME or ollama/NAME". */
const char *wf_providers_phrase(struct wf_arena *arena, const char *after_each,
                                const char *after_first, const char *before_last);

/* An environment variable that `env` or `secrets` names. */
struct wf_variable {
    const char *name;
    struct wf_loc loc;
    bool is_secret;
    bool required; /* some reference to it stands outside `??` */
};

/* A workflow with all that it reaches. */
struct wf_program {
    const struct wf_workflow *workflow;
    const struct wf_toolspec **tools; /* each tool and skill that can be called, once */
    size_t tool_count;
    struct wf_variable *variables; /* of the workflow, its skills and its toolspec files */
    size_t variable_count;
    /* Each step that asks a model, to fill, to answer or to judge, with the workflow it is in. */
    struct wf_model_step {
        const struct wf_step *step;
        const struct wf_workflow *workflow;
    } * model_steps;
    size_t model_step_count;
    /* The MCP servers whose tools are taken on trust. With any, it is only for looking at. */
    const char **unlisted;
    size_t unlisted_count;
    bool has_history; /* it has a rule, or something else that reads the history */
    bool recalls_all; /* the calls of every tool are read there; else those of these: */
    const char **recalled;
    size_t recalled_count;
    bool has_queues; /* some step sets `queue` */
    /* The events that a step waits for under a `returns` that marks secrets. */
    struct wf_secret_event {
        const char *name;
        const struct wf_value *schema;
    } * secret_events;
    size_t secret_event_count;
};

#endif
