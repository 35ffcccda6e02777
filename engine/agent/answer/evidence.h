/* What the calls of an agent or a plan bear out, so that a model's word alone never makes a
 * success. A verdict depends only on what a replay finds the same. */
#ifndef WF_AGENT_ANSWER_EVIDENCE_H
#define WF_AGENT_ANSWER_EVIDENCE_H

#include "base/error.h"
#include "base/value.h"

/* A call that a model asked for. */
struct wf_witness {
    const char *tool;
    const struct wf_value *args;           /* as the model wrote them */
    const struct wf_value *output, *error; /* exactly one */
    const char *told;                      /* what the model was told of its output */
    bool was_refused;                      /* by a person or by policy */
    bool is_search;                        /* for more tools */
};

struct wf_evidence {
    const char *goal;
    struct wf_witness *calls;
    size_t count;
    const struct wf_value *files; /* the paths of those that the calls made */
    bool had_effects;
    bool is_order; /* the goal is no question, and an effect was on offer */
};

/* False, with a WF_ERR_CHECK, when calls failed and none succeeded or was refused. */
bool wf_evidence_shows_work(struct wf_arena *arena, const struct wf_evidence *evidence,
                            struct wf_error *err);
/* False, with a WF_ERR_CHECK in words for the model, when the answer has a figure or a file that
 * comes neither from a result nor from the goal, or tells of an effect when there was none. */
bool wf_evidence_bears_out(struct wf_arena *arena, const struct wf_evidence *evidence,
                           const char *answer, struct wf_error *err);

#endif
