/* Runs that take turns. Each key of a tenant has a line, and the first `limit` runs in it hold its
 * turn. A run joins all of its lines in the commit that creates it, and takes all of its turns at
 * once, so none holds a turn while it waits to begin. A step may join one more line later.
 *
 * Invariants:
 * - A run keeps its turns until it has succeeded, failed, been cancelled or been removed. One that
 *   waits, was interrupted or was killed is not over, and keeps them.
 * - A run that is taken up after its end, to be resumed or rolled back, joins the same lines again
 *   at their ends, whatever its `on_conflict` was.
 * - The commit that frees a turn hands it on. A run that is `behind` is in no server's queue. */
#ifndef WF_JOURNAL_TURNS_H
#define WF_JOURNAL_TURNS_H

#include "journal/journal.h"

enum wf_on_conflict {
    WF_CONFLICT_QUEUE,
    WF_CONFLICT_SKIP,    /* the new run is recorded as cancelled, and does nothing */
    WF_CONFLICT_REPLACE, /* the oldest runs are cancelled, and the new one waits for their end */
};

/* Turns with the same kind, workflow and key are one line. */
struct wf_turn {
    const char *kind;     /* a word for people too: "concurrency", "schedule", "conversation" */
    const char *workflow; /* its name */
    const char *key;      /* or NULL; it is stored as a digest, and masked */
    int64_t limit;
    enum wf_on_conflict on_conflict; /* only of a new run */
};
struct wf_turns {
    const struct wf_turn *items;
    size_t count;
    bool has_late_conversation; /* a step takes that turn */
};

/* The kinds that follow from a workflow's own keys. An edit works them out anew. */
#define WF_TURN_CONCURRENCY "concurrency"
#define WF_TURN_STATE "state"
#define WF_TURN_CONVERSATION "conversation"

/* What its line is stored as. */
const char *wf_turn_line(struct wf_arena *arena, const char *tenant, const struct wf_turn *turn);

/* For a step: joins the line, unless the run is in it, and tells whether the turn is the run's. If
 * not, the step ends with WF_WAITING, and the run is executed again when it is. WF_ERR_CONFLICT
 * when runs would wait for each other for ever. With `wakes`, a run that gets the turn at once is
 * woken all the same. */
bool wf_journal_take_turn(struct wf_journal *journal, int64_t run, const struct wf_turn *turn,
                          bool wakes, bool *is_held, struct wf_error *err);

/* Whether it lacks a turn without which it may not be executed. */
bool wf_journal_lacks_turn(struct wf_journal *journal, int64_t run, bool *lacks,
                           struct wf_error *err);
/* Gives up its places, if it has yet to get its turn. */
bool wf_journal_leave_lines(struct wf_journal *journal, int64_t run, struct wf_error *err);
/* Whether it has been given a turn since it was last executed. False too when it cannot be read. */
bool wf_journal_is_woken(struct wf_journal *journal, int64_t run);

/* The runs at the head of each line that it waits in, or some of them:
 * [{id, run, status (as stored), served, cancelling, behind, turn (in words)}]. */
const struct wf_value *wf_journal_runs_ahead(struct wf_journal *journal, struct wf_arena *arena,
                                             int64_t run, struct wf_error *err);

/* The rest is for the files of this folder. */

struct wf_run_record;
struct wf_tx;

/* For a new run. Sets its `is_behind`; or, when it is skipped, its `status`. WF_ERR_LIMIT when more
 * than `longest` would wait in a line, unless that is 0. */
void wf_tx_join_lines(struct wf_tx *tx, struct wf_arena *arena, struct wf_run_record *run,
                      int64_t longest);
/* For one that is taken up again. After an edit, the record's turns replace its workflow's. */
void wf_tx_rejoin_lines(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run,
                        bool edited);
/* Whether a run that is about to wait has just been given a turn, and so must go on instead. */
bool wf_tx_take_waking(struct wf_tx *tx, int64_t run);
/* After the record's status is stored. With `awaits_more`, it waits for something else too. */
void wf_tx_settle_turns(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run,
                        bool awaits_more);
void wf_tx_forget_turns(struct wf_tx *tx, struct wf_arena *arena, int64_t run);

/* {id, name} of a run that holds it, or NULL. */
const struct wf_value *wf_tx_holder(struct wf_tx *tx, struct wf_arena *arena, const char *tenant,
                                    const struct wf_turn *turn);

/* For the line of a claim (once.h), which hands no turn on. Dissolving it wakes all who wait. */
void wf_tx_stand_in_line(struct wf_tx *tx, int64_t run, const char *line, const char *words,
                         bool is_holder);
void wf_tx_dissolve_line(struct wf_tx *tx, struct wf_arena *arena, const char *line);

#endif
