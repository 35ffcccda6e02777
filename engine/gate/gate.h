/* The one way to call a tool: guards, replay, policy, approval, rate limit, timeout and journal.
 *
 * Invariants:
 * - No call starts unless its intent is committed, and no finished call is made again.
 * - Nothing follows a call in doubt until a probe or a person has settled it.
 * - An effect that could repeat an earlier one waits for a person, whatever allows it. */
#ifndef WF_GATE_GATE_H
#define WF_GATE_GATE_H

#include "gate/caller.h"

/* Told of an effect just before its success is committed, so what it defers goes with that commit.
 */
struct wf_effect_listener {
    void (*succeeded)(const void *context, const struct wf_result *result);
    const void *context;
};

struct wf_tool_call {
    const struct wf_toolspec *tool;
    const struct wf_value *args;      /* an object */
    const struct wf_value *untrusted; /* the list of the names of the untrusted ones, or NULL */
    const struct wf_value *guards;    /* name -> the source of a narrower schema; or NULL */
    /* The names of the guards whose `within` or `hosts` is untrusted: they open nothing. */
    const struct wf_value *untrusted_guards;
    const struct wf_value *offered; /* the list of the guards' trusted choices, or NULL */
    int64_t timeout_ms; /* replaces the timeout of a built-in tool, or the default one; or 0 */
    const void *scope;  /* for the run's `run_skill` */
    const struct wf_effect_listener *listener; /* or NULL */
    const struct wf_approval_use *approval;    /* or NULL */
    bool has_retry;    /* its step has `retry`, so the gate does not wait for a busy server */
    bool drops_output; /* nothing will read it */

    /* The gate's own; see pages.h and patience.h. */
    struct wf_edit *edit;          /* NULL unless an approver may change it; see approval.h */
    int64_t page;                  /* from 1; 0 for a tool without `paginate` */
    const struct wf_value *cursor; /* the `next` of the page before, or NULL */
    int turned_away;               /* how often the server has said that it is busy */
};

/* The caller's key names the call: a finished one is replayed, and anything else is made. */
enum wf_outcome wf_gate_call(const struct wf_caller *caller, const struct wf_tool_call *call,
                             struct wf_result *result);

/* Whether the arguments would pass the guards, with no call and no record. */
bool wf_gate_check(const struct wf_caller *caller, const struct wf_tool_call *call,
                   struct wf_error *err);

/* The same for the arguments of only some `params`. Returns them bound, or NULL. */
const struct wf_value *wf_gate_check_part(const struct wf_caller *caller,
                                          const struct wf_tool_call *call,
                                          const struct wf_params *params);

/* Holds a workflow's inputs to the same rules of paths and hosts as a skill's arguments. */
bool wf_gate_admit_inputs(const struct wf_caller *caller, const struct wf_params *inputs,
                          const struct wf_value *values, const struct wf_value *untrusted,
                          struct wf_error *err);

#endif
