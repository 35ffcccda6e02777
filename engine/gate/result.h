/* How a call or a step ends: an outcome, and an envelope with what it gave. */
#ifndef WF_GATE_RESULT_H
#define WF_GATE_RESULT_H

#include "base/value.h"

enum wf_outcome {
    WF_DONE,
    WF_FAILED,
    WF_SKIPPED,
    WF_WAITING, /* for a person: the request is recorded, and a replay comes back to it */
    WF_STOPPED, /* by an interrupt, a fault of the state, or a failure elsewhere */
    WF_UNKNOWN, /* in a replay alone: the journal does not hold it */
};

enum wf_decider { WF_BY_AUTHOR, WF_BY_MODEL, WF_BY_FALLBACK, WF_BY_PERSON, WF_DECIDER_COUNT };
extern const char *const wf_decider_names[WF_DECIDER_COUNT];

/* It starts zeroed, and lives in the caller's arena. */
struct wf_result {
    const struct wf_value *output;
    const char *summary; /* NULL: the output, cut short */
    /* With WF_FAILED: {kind, message, hint, step, file?, line?, col?}. */
    const struct wf_value *error;
    const struct wf_value *failed_check;            /* as its author wrote it, rendered */
    const struct wf_value *errors, *rounds, *items; /* of `for_each` and `repeat` */
    const struct wf_value *args;                    /* of a tool call, as bound */
    const struct wf_value *edited;    /* those of them that an approver changed; or NULL */
    const struct wf_value *kept_args; /* for `steps.ID.args`, if something reads that */
    /* What stands in `output` for want of a real value: true for all of it, or the list of such
     * fields; or NULL. See run/lacks.h. */
    const struct wf_value *lacking;
    enum wf_decider decided_by;
    int64_t attempts;
    int64_t began_ms;       /* on the wall clock, if it began in an earlier execution; else 0 */
    int64_t call;           /* the journal's id of a tool call */
    int64_t retry_after_ms; /* the least wait that the other side asked for */
    bool trusted;           /* built only from what the author and the command line gave */
    bool partial;           /* done, but past a failure or with work left undone */
    bool final;             /* a failure that `retry` must not try again */
    bool discard;     /* the answers were the fault: trying again must ask anew, not replay them */
    bool checked;     /* the step's runner has applied `returns` and `check` itself */
    bool in_doubt;    /* it waits on an effect in doubt, which no failure beside it may hide */
    bool keeps_place; /* with WF_WAITING: for a rate limit, so no later item may pass it */
    bool depends;     /* it is unknown only because a step that it reads is */
    bool was_turned_away; /* by a busy server; only the gate sees this (patience.h) */
    bool replaced; /* the call was not made: a person chose to keep an earlier one's result */
};

const char *wf_result_summary(struct wf_arena *arena, const struct wf_result *result);
/* Empties `scratch`, and leaves the result valid as long as `arena`, as wf_values_keep does. It
 * loses its `items` and `args`. */
void wf_result_keep(struct wf_arena *arena, struct wf_arena *scratch, struct wf_result *result);
/* A deep copy without those, for a result that must outlive all that it borrows from. */
struct wf_result wf_result_copy(struct wf_arena *arena, const struct wf_result *result);

/* Whether it failed for want of a person's yes: by a rejection, or an approval's timeout. */
bool wf_is_unapproved(const struct wf_value *error);
/* Whether an error is a person's rejection, and not a doubt that was resolved as failed. */
bool wf_is_rejection(const struct wf_value *error);

#endif
