/* A run's turns (journal/turns.h), for engine/app alone: which ones its workflow asks for, and whom
 * it waits for. */
#ifndef WF_APP_RUNS_TURNS_H
#define WF_APP_RUNS_TURNS_H

#include "app/runs/owned.h"

/* Sets the record's turns: its workflow's, and `extra` unless that is NULL. It needs the inputs. */
bool wf_owned_find_turns(struct wf_owned_run *owned, const struct wf_turn *extra,
                         struct wf_error *err);

/* The `behind` of a report. */
const struct wf_value *wf_runs_ahead(struct wf_journal *journal, struct wf_arena *arena,
                                     int64_t run, struct wf_error *err);

#endif
