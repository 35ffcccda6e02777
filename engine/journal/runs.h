/* The runs themselves: what each pins, and how it stands. Only the holder of a run's lock changes
 * its record, but for a cancel and the queue's own marks. */
#ifndef WF_JOURNAL_RUNS_H
#define WF_JOURNAL_RUNS_H

#include "journal/lock.h"
#include "journal/status.h"
#include "journal/turns.h"

struct wf_firing;

struct wf_run_record {
    int64_t id;
    const char *tenant, *name, *uuid, *workflow;
    const char *request;         /* a digest of what was asked for */
    const char *start_key;       /* of a new one, or NULL; unique within the tenant */
    struct wf_firing *firing;    /* of a new one, or NULL; it may admit none (triggers.h) */
    const char *removed_request; /* of the run that a new one repeats, if that is gone; or NULL */
    enum wf_run_status status;
    const struct wf_value *definition, *inputs, *settings; /* all that the run pins */
    const struct wf_value *outputs, *error;                /* or NULL */
    const struct wf_value *state; /* to store with its end (saved.h); or NULL */
    struct wf_secrets *secrets;   /* those that the pins and the ending may hold; or NULL */
    bool is_masked;               /* its pins are as people see them, and are not stored again */
    bool is_blank;                /* when it was found, it had not begun and held nothing sealed */
    bool cancelling;
    bool served;              /* see queue.h */
    int64_t crashes;          /* see queue.h */
    const char *overtaken_by; /* or NULL; see twins.h */
    const char *rollback;     /* NULL, or how the rollback stands */
    struct wf_turns turns;    /* of a new or an edited one */
    bool is_behind;           /* it waits for a turn, and for nothing else */
    int64_t created_ms, updated_ms;
};

/* Records a run, and takes its lock unless it is served. Sets `id`, and `name` when it is NULL.
 * When the tenant already has a run of that key or name, `id` stays 0, with no error, and `name` is
 * that run's. A served run is recorded durably, or refused with WF_ERR_LIMIT when its tenant has
 * `queue_limit` in the queue. */
bool wf_journal_create_run(struct wf_journal *journal, struct wf_arena *arena,
                           struct wf_run_record *run, int64_t queue_limit, struct wf_run_lock *lock,
                           struct wf_error *err);

/* WF_ERR_NOT_FOUND when there is none. */
bool wf_journal_find_run(struct wf_journal *journal, struct wf_arena *arena, const char *tenant,
                         const char *name, struct wf_run_record *run, struct wf_error *err);
/* The same, but it may lack the `definition`, with all its sources, unless its target is a call. */
bool wf_journal_find_run_to_report(struct wf_journal *journal, struct wf_arena *arena,
                                   const char *tenant, const char *name, struct wf_run_record *run,
                                   struct wf_error *err);

/* Gives a record that was found its inputs and `env` as they were, and adds the run's secrets to
 * the record's. It fails when their key is not at hand. */
bool wf_journal_unmask_run(struct wf_journal *journal, struct wf_arena *arena,
                           struct wf_run_record *run, struct wf_error *err);

/* Marks it running, with the record's workflow, definition, inputs, settings and rollback. After
 * an edit its step rows are dropped; the replay writes those that still exist. */
bool wf_journal_reopen_run(struct wf_journal *journal, const struct wf_run_record *run, bool edited,
                           struct wf_error *err);

/* Stores the record's status, outputs, error and rollback, durably, and clears its
 * crashes. Unless `awaited` is NULL, the
 * pending requests whose ids it does not list are withdrawn, and `*decided` tells whether one that
 * it lists was decided meanwhile; the run then stays running, to go on. */
bool wf_journal_end_run(struct wf_journal *journal, const struct wf_run_record *run,
                        const struct wf_value *awaited, bool *decided, struct wf_error *err);

bool wf_journal_request_cancel(struct wf_journal *journal, int64_t run, struct wf_error *err);
/* False too when it cannot be read. */
bool wf_journal_is_cancelling(struct wf_journal *journal, int64_t run);

struct wf_run_query {
    const char *tenant;
    const struct wf_value *statuses;      /* a list of names, as stored; or NULL */
    const char *workflow;                 /* or NULL */
    int64_t before_id, updated_before_ms; /* 0 for no bound */
    int64_t limit;                        /* -1 for none */
    int64_t since_ms, until_ms;           /* of its start; 0 for no bound */
    const char *search;                   /* in its name, or in an input as it is shown; or NULL */
    bool with_detail; /* its `inputs` and `error`, unless they are large, and its `trigger` */
};
/* Newest first: [{id, run, workflow, status, served, overtaken_by?, created, updated, pending}]. */
const struct wf_value *wf_journal_list_runs(struct wf_journal *journal, struct wf_arena *arena,
                                            const struct wf_run_query *query, struct wf_error *err);

/* Its rows and its folder, but for what its conversation needs. The caller owns the run. The ids
 * of a served run go on stopping repeats (retention.h), and with `keeps_ids` those of any. */
bool wf_journal_delete_run(struct wf_journal *journal, int64_t run, bool keeps_ids,
                           struct wf_error *err);

#endif
