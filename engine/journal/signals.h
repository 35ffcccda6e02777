/* The events that come from outside a run. They are signals here, since a run's log has events too.
 *
 * Invariants:
 * - A tenant's signals are one log, in the order of their ids. An id is never used again.
 * - A signal counts for the runs that had been recorded before it, and for those that an earlier
 * signal started, however late they were recorded. No clock decides that.
 * - Sending one and opening a request for one are each a transaction that looks for the other, so
 *   none is lost between them.
 * - A request takes the first that came before its deadline and fits its schema. */
#ifndef WF_JOURNAL_SIGNALS_H
#define WF_JOURNAL_SIGNALS_H

#include "base/secrets.h"
#include "journal/journal.h"

enum { WF_LARGEST_SIGNAL_BYTES = 1 << 20 };

struct wf_signal {
    const char *tenant, *name;
    const char *key;              /* "" for none */
    const struct wf_value *value; /* never NULL */
    const char *once;             /* the sender's idempotency key; or NULL */
    const char *by;
    bool through_server;        /* as in a decision */
    struct wf_secrets *secrets; /* those that the value holds; or NULL */
};

/* Stores it durably, and decides the requests that wait for it. Gives
 * {id, name, key, time, repeated, woke: [RUN...], refused: [{run, message}]}. One whose `once` was
 * used before changes nothing, or is WF_ERR_CONFLICT if it differs from the first. */
const struct wf_value *wf_journal_signal(struct wf_journal *journal, struct wf_arena *arena,
                                         const struct wf_signal *signal, struct wf_error *err);

/* An event can come before its wait, and so must be sealed by what was said beforehand. From now
 * on, `schema` is among those that mark the secrets of the events of that name. */
bool wf_journal_mark_signals(struct wf_journal *journal, const char *tenant, const char *name,
                             const struct wf_value *schema, struct wf_error *err);
/* [{schema}] */
const struct wf_value *wf_journal_signal_schemas(struct wf_journal *journal, struct wf_arena *arena,
                                                 const char *tenant, const char *name,
                                                 struct wf_error *err);

struct wf_signal_query {
    const char *tenant, *name;
    int64_t after, limit; /* an id, and a count */
};
/* Oldest first: [{id, name, key, value, time}]. The value has its secrets. */
const struct wf_value *wf_journal_signals(struct wf_journal *journal, struct wf_arena *arena,
                                          struct wf_signal_query query, struct wf_error *err);
/* The newest id of any tenant, for a reader that starts now; 0 when none was ever sent. */
bool wf_journal_last_signal(struct wf_journal *journal, int64_t *id, struct wf_error *err);

/* [{key, fingerprint, signal}]: the requests of a run that took one. */
const struct wf_value *wf_journal_taken_signals(struct wf_journal *journal, struct wf_arena *arena,
                                                int64_t run, struct wf_error *err);

/* Removes those sent before `before_ms` and over a week ago, which no run that can go on may take,
 * and for which no trigger has yet to fire. Their `once` stays in use for good. */
bool wf_journal_forget_signals(struct wf_journal *journal, const char *tenant, int64_t before_ms,
                               struct wf_error *err);

#endif
