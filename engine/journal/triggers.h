/* What a state knows of triggers: a row for each, the keys of the deliveries that made a run, and a
 * log of the latest firings. None of it belongs to a run, so all of it outlives runs.
 *
 * Invariants:
 * - A firing is recorded in the commit that creates its run.
 * - A trigger's `position` (a time, or an event's id) only grows, and a firing must raise it; a key
 *   is taken once. So of all the servers that try one firing, one makes a run.
 * - The log keeps WF_KEPT_DELIVERIES of each trigger and outcome. */
#ifndef WF_JOURNAL_TRIGGERS_H
#define WF_JOURNAL_TRIGGERS_H

#include "journal/runs.h"

enum { WF_KEPT_DELIVERIES = 200 };

struct wf_trigger_row {
    const char *tenant, *workflow, *file, *kind, *name;
    const char *subject, *detail; /* as in lang/program/trigger.h */
    int64_t position;             /* at which it starts, if it is new */
    int64_t id;                   /* set by wf_journal_adopt_triggers */
};

struct wf_folder_triggers {
    const char *folder;
    struct wf_trigger_row *rows;
    size_t count;
    const struct wf_value *broken_files; /* a list; their rows stay as they are */
    int64_t now_ms;
};

/* Gives each its row. One that was edited keeps the row of its workflow that is most like it, with
 * its keys and its pause; it starts anew at `position` if its subject has changed, or it was gone
 * for long. The folder's other rows are marked as gone. */
bool wf_journal_adopt_triggers(struct wf_journal *journal, struct wf_folder_triggers *found,
                               struct wf_error *err);

/* Only sets the `id` of those that have a row, as adopting them would. */
bool wf_journal_match_triggers(struct wf_journal *journal, struct wf_folder_triggers *found,
                               struct wf_error *err);

/* [{id, tenant, workflow, folder, file, kind, name, subject, detail, position, paused, gone?,
 * held_by? (its last run, while that goes on)}] */
const struct wf_value *wf_journal_triggers(struct wf_journal *journal, struct wf_arena *arena,
                                           struct wf_error *err);

/* A resume raises its position to `position`. */
bool wf_journal_pause_trigger(struct wf_journal *journal, int64_t id, bool paused, int64_t position,
                              struct wf_error *err);

enum wf_fate {
    WF_FATE_ACCEPTED,
    WF_FATE_REPEATED,
    WF_FATE_FILTERED,
    WF_FATE_REFUSED,
    WF_FATE_COUNT
};
extern const char *const wf_fate_names[WF_FATE_COUNT];

struct wf_firing {
    int64_t trigger;
    int64_t position;    /* that it raises its trigger's to; or 0 */
    const char *key;     /* or NULL */
    const char *label;   /* which delivery it is, for people; or NULL */
    const char *reason;  /* or NULL */
    bool waits_for_last; /* it makes no run while its trigger's last one goes on */
    int64_t now_ms;
    /* What it is to be, and afterwards what it was. */
    enum wf_fate outcome;
    bool is_paused, is_held; /* so it was put off: refused, with its position and key untouched */
    const char *run;         /* the new one, or that of the delivery which it repeats; or NULL */
};

/* Records one that makes no run. */
bool wf_journal_record_firing(struct wf_journal *journal, struct wf_arena *arena,
                              struct wf_firing *firing, struct wf_error *err);

/* For runs.c, around the creation of a run: whether it may be made, and then what became of it. */
struct wf_tx;
bool wf_tx_admit_firing(struct wf_tx *tx, struct wf_arena *arena, struct wf_firing *firing);
void wf_tx_record_firing(struct wf_tx *tx, struct wf_firing *firing,
                         const struct wf_run_record *run);

/* False too when it cannot be read. */
bool wf_journal_has_firing(struct wf_journal *journal, const char *key);
/* Stores a key that no run goes with, for that function alone. A fault loses it. */
void wf_journal_remember_key(struct wf_journal *journal, const char *key);

struct wf_delivery_query {
    const char *tenant;
    int64_t trigger;      /* or 0 */
    const char *workflow; /* or NULL */
    const char *outcomes; /* their names between commas; or NULL */
    int64_t limit;
};
/* Newest first: [{trigger, workflow, kind, name, outcome, time, delivery?, reason?, run?,
 * status? (of that run, while it is kept)}] */
const struct wf_value *wf_journal_deliveries(struct wf_journal *journal, struct wf_arena *arena,
                                             struct wf_delivery_query query, struct wf_error *err);

#endif
