/* Turns a run into a test. */
#ifndef WF_REPLAY_RECORD_H
#define WF_REPLAY_RECORD_H

#include "app/app.h"

struct wf_recording {
    const char *yaml;
    const char *path; /* where it belongs */
    size_t call_count;
    /* NULL, or where a replay against the run's own files does not go as the run did. */
    const struct wf_value *difference;
};

struct wf_record_request {
    const char *tenant, *run;
    /* Where the test will be, absolute; NULL for NAME.test.yaml beside the workflow, or for a run
     * without a file in `folder`. */
    const char *path, *folder;
    wf_watcher *watch;
};
bool wf_app_record(struct wf_app *app, struct wf_arena *arena,
                   const struct wf_record_request *request, struct wf_recording *recording,
                   struct wf_error *err);

#endif
