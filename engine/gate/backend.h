/* What the gate asks of a backend, and what a backend answers. A backend never journals, retries or
 * judges a call: it says whether the tool succeeded, failed, or left that unknown. */
#ifndef WF_GATE_BACKEND_H
#define WF_GATE_BACKEND_H

#include "gate/bound_call.h"

enum wf_aim {
    WF_AIM_START,
    WF_AIM_REJOIN,   /* an earlier execution sent it to a worker */
    WF_AIM_WITHDRAW, /* the same, but it is not to begin if it has not yet */
};

/* One attempt, whose intent is in the journal. */
struct wf_dispatch {
    const struct wf_bound_call *bound;
    const char *idempotency_key, *artifacts;
    struct wf_wait wait;
    int64_t timeout_ms;            /* for messages */
    const struct wf_value *ticket; /* NULL unless it goes to a worker */
    enum wf_aim aim;
    int64_t call; /* the attempt's id in the journal; 0 on a worker */
};

enum wf_answer {
    WF_ANSWER_SUCCESS,
    WF_ANSWER_FAILURE,    /* it said that it failed, or never started */
    WF_ANSWER_UNREADABLE, /* it said that it succeeded, but its output is of no use */
    WF_ANSWER_NONE,       /* nobody knows what it did */
    WF_ANSWER_HELD,       /* it changed nothing, and `held` is the call's outcome */
};

struct wf_reply {
    enum wf_answer answer;
    const struct wf_value *output; /* not yet masked */
    struct wf_error err;
    const char *log; /* the end of its stderr, masked; or NULL */
    bool is_busy;    /* it turned the call away for now, and the call is safe to make again */
    int64_t retry_after_ms;
    enum wf_outcome held;
    struct wf_result held_result;
};

struct wf_backend {
    /* What would run, as text with secrets left as their templates. NULL when the arguments cannot
     * be passed safely. It notes in the bound each `env` value that it uses. */
    const struct wf_value *(*describe)(struct wf_bound_call *bound, struct wf_error *err);
    void (*run)(const struct wf_dispatch *dispatch, struct wf_reply *reply);
    bool makes_artifacts;
    /* What has to be ready first, and is no part of the call or of its time; or NULL. */
    bool (*prepare)(const struct wf_bound_call *bound, struct wf_reply *reply);
    /* Whether a transaction that `run` announced (commit.h) was committed: WF_ANSWER_SUCCESS,
     * WF_ANSWER_FAILURE, or WF_ANSWER_NONE with the reason. NULL for one that has none. */
    enum wf_answer (*inquire)(const struct wf_dispatch *dispatch,
                              const struct wf_value *transaction, struct wf_error *err);
};

#endif
