/* The folder that each attempt gets for the files that it makes. It is empty when the tool starts,
 * and on disk before the journal names what it holds. */
#ifndef WF_GATE_ARTIFACTS_H
#define WF_GATE_ARTIFACTS_H

#include "gate/caller.h"

const char *wf_artifacts_folder(const struct wf_caller *caller, int64_t call);

/* Makes a run's `artifacts`, inside a folder that is its owner's alone. */
bool wf_make_artifacts_folder(const char *artifacts, struct wf_error *err);
/* Makes an attempt's, empty. */
bool wf_artifacts_prepare(const struct wf_caller *caller, int64_t call, struct wf_error *err);
/* Syncs what it holds and lists it as [{path, bytes}]. An empty one is taken back. */
const struct wf_value *wf_artifacts_collect(const struct wf_caller *caller, int64_t call,
                                            struct wf_error *err);
/* Removes the folders that were taken back. */
void wf_artifacts_close(const struct wf_run *run);

#endif
