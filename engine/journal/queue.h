/* The runs that servers carry on. A served run whose stored status is `running` is in the queue:
 * either some process owns it, or the next server with room takes it. So a crash queues a run
 * again with no write at all, and a decision does in the transaction that records it. One that
 * waits for its turn (turns.h) is left out until it has it, or is to be cancelled.
 *
 * A crash cannot write, so a run's `crashes` is raised before a server or a cancel executes it, and
 * cleared by any end that is recorded. Of a run without an owner it is thus the number of crashes
 * that it was in flight at, since it last made progress. Only the run's owner changes it. */
#ifndef WF_JOURNAL_QUEUE_H
#define WF_JOURNAL_QUEUE_H

#include "journal/runs.h"

/* After so many a run is executed apart from the others; and no more, until it is resumed. */
enum { WF_CRASHES_TO_ISOLATE = 2, WF_CRASHES_TO_SET_ASIDE = 3 };

bool wf_journal_set_crashes(struct wf_journal *journal, int64_t run, int64_t crashes,
                            struct wf_error *err);

/* [{id, tenant, run, cancelling, crashes}], owned ones too. Cancels come first, then the runs to
 * isolate, and then tenants take turns. */
const struct wf_value *wf_journal_queue(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t limit, struct wf_error *err);

/* Durably, unless it has succeeded or was cancelled. With `cancel`, it is queued to be ended. */
bool wf_journal_enqueue(struct wf_journal *journal, int64_t run, bool cancel, struct wf_error *err);
/* Never one that was set aside for its crashes. With `error_kind`, only those with such an error.
 */
bool wf_journal_enqueue_interrupted(struct wf_journal *journal, const char *error_kind,
                                    struct wf_error *err);

/* Takes a run out of the queue as interrupted, with the reason. The caller owns it. */
bool wf_journal_set_aside(struct wf_journal *journal, int64_t run, const struct wf_value *error,
                          struct wf_error *err);

/* Sets only `id`, `status` and `served`, for those who ask often. False when there is no such run,
 * or it cannot be read. */
bool wf_journal_glance(struct wf_journal *journal, const char *tenant, const char *name,
                       struct wf_run_record *run);

/* A durable write that changes nothing, to learn whether the disk takes one. */
bool wf_journal_try_write(struct wf_journal *journal, struct wf_error *err);

/* {runs: {STORED STATUS: count}, pending: a count of requests}. */
const struct wf_value *wf_journal_census(struct wf_journal *journal, struct wf_arena *arena,
                                         const char *tenant, struct wf_error *err);

#endif
