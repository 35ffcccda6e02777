/* What people read about a run: its steps, events and artifacts. No replay depends on these, so
 * their rows ride a later commit. Events and summaries come with their secrets masked. */
#ifndef WF_JOURNAL_HISTORY_H
#define WF_JOURNAL_HISTORY_H

#include "journal/journal.h"

struct wf_step_row {
    int64_t run;
    const char *path, *kind, *tool, *status, *decided_by, *summary;
    int64_t attempts, started_ms, duration_ms;
    const struct wf_value *error, *items, *output;
    bool kept;        /* it was only replayed: its earlier times stand */
    bool is_outdated; /* the replay of a try that failed: it does not replace a success */
};
/* Only `run`, `path`, `kind`, `tool` and `started_ms` count. */
void wf_journal_step_started(struct wf_journal *journal, const struct wf_step_row *row);
/* Only the row's `items`, of a loop that is still running. */
void wf_journal_step_items(struct wf_journal *journal, const struct wf_step_row *row);
void wf_journal_step_finished(struct wf_journal *journal, const struct wf_step_row *row);

void wf_journal_add_event(struct wf_journal *journal, int64_t run, const char *type,
                          const char *step, const struct wf_value *data);

/* These three give what app.h describes. Steps that were running show as `unfinished`. */
const struct wf_value *wf_journal_steps(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, const char *unfinished, bool with_outputs,
                                        struct wf_error *err);
const struct wf_value *wf_journal_events(struct wf_journal *journal, struct wf_arena *arena,
                                         int64_t run, int64_t after, int64_t limit,
                                         struct wf_error *err);
/* Of a step and those inside it; of all, for NULL. */
const struct wf_value *wf_journal_step_events(struct wf_journal *journal, struct wf_arena *arena,
                                              int64_t run, const char *step, int64_t after,
                                              int64_t limit, struct wf_error *err);
const struct wf_value *wf_journal_warnings(struct wf_journal *journal, struct wf_arena *arena,
                                           int64_t run, struct wf_error *err);
const struct wf_value *wf_journal_refusals(struct wf_journal *journal, struct wf_arena *arena,
                                           int64_t run, struct wf_error *err);
const struct wf_value *wf_journal_artifacts(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_error *err);
/* Where the artifact lies that is listed as `shown`, in which a secret may be masked. */
const char *wf_journal_artifact_path(struct wf_journal *journal, struct wf_arena *arena,
                                     int64_t run, const char *shown, struct wf_error *err);

#endif
