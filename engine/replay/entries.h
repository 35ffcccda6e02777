/* What a run's journal holds, as the entries of a test's `calls`. */
#ifndef WF_REPLAY_ENTRIES_H
#define WF_REPLAY_ENTRIES_H

#include "journal/journal.h"
#include "lang/program/workflow.h"

/* What a resume has replaced is left out, but some entries may still be to spare. */
const struct wf_value *wf_recorded_entries(struct wf_journal *journal, struct wf_arena *arena,
                                           int64_t run, const struct wf_program *program,
                                           struct wf_error *err);

#endif
