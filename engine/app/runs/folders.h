/* Whether a folder has changed since a call read it, by the change times of what it holds. What the
 * run's own effects did is no change, or a job that empties its inbox would lose its list; nor is
 * an edit of the workflow, or anything hidden. */
#ifndef WF_APP_RUNS_FOLDERS_H
#define WF_APP_RUNS_FOLDERS_H

#include "base/value.h"

struct wf_own_changes {
    const struct wf_value *effects; /* from wf_journal_effect_times */
    const struct wf_value *sources; /* from wf_source_files */
};

bool wf_folder_changed(const char *folder, int64_t since_ms, const struct wf_own_changes *own);

#endif
