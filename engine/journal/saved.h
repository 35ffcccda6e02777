/* What a workflow keeps from one run to the next: its `state`. There is one for each tenant and
 * workflow's name. It belongs to no run, so `gc` leaves it.
 *
 * Only the run that holds the state's turn (turns.h) changes it, in the commit that ends the run;
 * or a person, while no run does. */
#ifndef WF_JOURNAL_SAVED_H
#define WF_JOURNAL_SAVED_H

#include "journal/journal.h"
#include "journal/key.h"

struct wf_run_record;
struct wf_secrets;
struct wf_tx;

/* Its contents are {values: {NAME: VALUE}, trusted: [NAME...]}. */
struct wf_saved {
    const struct wf_value *contents, *shown; /* NULL before the first save; the second is masked */
    int64_t version;                         /* grows with each change; 0 before the first */
    const char *run;                         /* that saved it last; NULL for a person */
    const char *time;
};

/* Without `is_whole` it needs no key, and `contents` are masked too. */
bool wf_journal_saved(struct wf_journal *journal, struct wf_arena *arena, const char *tenant,
                      const char *workflow, bool is_whole, struct wf_saved *saved,
                      struct wf_error *err);

struct wf_state_change {
    const char *tenant, *workflow;
    const struct wf_value *contents;
    struct wf_secrets *secrets; /* or NULL */
    int64_t version;            /* that the change was made from */
    int64_t for_run;            /* a run that holds the turn and has yet to begin; or 0 */
};
/* For a person. WF_ERR_CONFLICT while a run has the turn, or if one has saved meanwhile. */
bool wf_journal_set_saved(struct wf_journal *journal, const struct wf_state_change *change,
                          struct wf_error *err);

/* {state?, trusted?, saved?}, masked: what a run read, and the values that it left. */
const struct wf_value *wf_journal_state_of_run(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, struct wf_error *err);

/* Sets `*runs` to the JSON list of the ids of the workflow's runs before `run`, and since the last
 * that succeeded, whose effects stand though they saved nothing; or to NULL. */
bool wf_journal_unsaved_runs(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                             const char **runs, struct wf_error *err);
/* Whether it is such a run, and later ones need the effects of its items: nothing has been saved
 * since, so the next would repeat them, or one that is still stored has kept a result. */
bool wf_journal_needs_unsaved(struct wf_journal *journal, int64_t run, bool *is_needed,
                              struct wf_error *err);

struct wf_unsaved_query {
    const char *runs;
    struct wf_call_key within;
    const char *tool, *effect;
};
/* [{id, run, rollback?}] of the newest call of the tool that may have happened there; of one with
 * this very effect, if there is any. */
const struct wf_value *wf_journal_unsaved_effect(struct wf_journal *journal, struct wf_arena *arena,
                                                 struct wf_unsaved_query query,
                                                 struct wf_error *err);

/* For the files of this folder: stores the record's `state`. */
void wf_tx_save_state(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run);

#endif
