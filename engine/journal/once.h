/* The record of each key of `once`. It outlives the run that made it.
 *
 * Invariants:
 * - A step claims its key before anything of it starts, and one step at a time has the claim.
 * - A claim is settled from the calls that were made under it: by its step, or else by the commit
 *   that ends or removes its run. Until then the others wait.
 * - Two steps of a workflow never share a record. A step without one takes over that of a step with
 *   its subject which never stood beside it, since that may be itself under an older id.
 * - Only a claim under which no effect was tried leaves nothing behind. */
#ifndef WF_JOURNAL_ONCE_H
#define WF_JOURNAL_ONCE_H

#include "journal/journal.h"
#include "journal/key.h"

struct wf_tx;

enum wf_once_status {
    WF_ONCE_OPEN, /* claimed */
    WF_ONCE_DONE,
    WF_ONCE_FAILED,  /* for certain */
    WF_ONCE_DOUBT,   /* its effect may have happened */
    WF_ONCE_PARTIAL, /* a step of several calls had some of its effects */
    WF_ONCE_UNDONE,  /* by a rollback */
    WF_ONCE_STATUS_COUNT
};

struct wf_once_claim {
    int64_t run, epoch;
    const char *tenant, *workflow, *run_name;
    const char *subject, *place; /* as in lang/kinds/once.h */
    const struct wf_value *peers;
    const char *key;
    struct wf_call_key within;
    const char *step;
    bool only_looks;
    bool may_retry; /* another run's definite failure */
};

struct wf_once {
    int64_t id; /* 0 when there is none */
    enum wf_once_status status;
    bool is_own; /* of this very step */
    const char *run, *step, *place, *error;
    const struct wf_value *output, *shown; /* the second is masked */
    const struct wf_value *lacking;        /* as in a result; or NULL */
};

/* Takes the claim if it can be had: it is then open and own. If it is open and another's, the run
 * is woken (turns.h) when that is settled. */
bool wf_journal_claim_once(struct wf_journal *journal, struct wf_arena *arena,
                           const struct wf_once_claim *claim, struct wf_once *once,
                           struct wf_error *err);
/* `output` and `lacking` are the step's, if it has succeeded. Without `is_over`, only a success
 * settles it. */
bool wf_journal_settle_once(struct wf_journal *journal, int64_t run, int64_t id,
                            const struct wf_value *output, const struct wf_value *lacking,
                            bool is_over, struct wf_error *err);

struct wf_once_query {
    const char *tenant, *workflow;
    const char *key, *step; /* or NULL; the latter is a place, or the id at its end */
    int64_t limit;
};
/* Those that need a person first, and then the newest:
 * [{id, key, tool, status, run, step, time, error?}]. */
const struct wf_value *wf_journal_list_once(struct wf_journal *journal, struct wf_arena *arena,
                                            const struct wf_once_query *query,
                                            struct wf_error *err);
/* For a person: with `output` the effect has happened, and without it the key is free again.
 * WF_ERR_CONFLICT while it is open. */
bool wf_journal_decide_once(struct wf_journal *journal, int64_t id, const struct wf_value *output,
                            struct wf_error *err);

/* STEP -> OUTPUT, masked, for each step of the run that got another run's output. */
const struct wf_value *wf_journal_shared_outputs(struct wf_journal *journal, struct wf_arena *arena,
                                                 int64_t run, struct wf_error *err);

/* The rest is for the files of this folder. */

/* For a line of turns.h whose holder leaves it. */
void wf_tx_close_once(struct wf_tx *tx, struct wf_arena *arena, const char *line);
void wf_tx_undo_once(struct wf_tx *tx, int64_t run);

#endif
