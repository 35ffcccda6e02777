/* What runs have put outside their own rows: the uploads that they name, the events that they took,
 * and the memories that they drew. A conversation that is forgotten takes those with it.
 *
 * A removed run of a conversation leaves a note of the first two, so they are still found. */
#ifndef WF_JOURNAL_TRACES_H
#define WF_JOURNAL_TRACES_H

#include "journal/journal.h"

/* [{run, mentions}] of the tenant's stored runs that may name an upload: in their inputs, in a
 * request, or among the files of their calls. `mentions` is all such text. */
const struct wf_value *wf_journal_upload_mentions(struct wf_journal *journal,
                                                  struct wf_arena *arena, const char *tenant,
                                                  struct wf_error *err);

/* For each run of the conversation, removed or not: [{trace?: {mentions, workdir, events}}].
 * `workdir` is null unless a server gave it. */
const struct wf_value *wf_journal_traces(struct wf_journal *journal, struct wf_arena *arena,
                                         const char *line, struct wf_error *err);

/* Removes the events and the memories of the conversation's runs, and the labels of the deliveries
 * that started them. Gives their numbers: {events, memories}. The bytes stay until a scrub. */
const struct wf_value *wf_journal_remove_traces(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *tenant, const char *line,
                                                const struct wf_value *traces,
                                                struct wf_error *err);

/* For this folder. Puts that note in place of all the run's others, before its other rows go. */
struct wf_tx;
void wf_tx_leave_trace(struct wf_tx *tx, int64_t run);

#endif
