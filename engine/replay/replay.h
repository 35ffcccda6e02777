/* Runs a test case with the real scheduler and guards, in a state and a folder of its own. */
#ifndef WF_REPLAY_REPLAY_H
#define WF_REPLAY_REPLAY_H

#include "app/app.h"
#include "app/load/test_case.h"
#include "app/load/tool_lists.h"

struct wf_replay {
    wf_watcher *watch;
    struct wf_tool_lists tool_lists; /* for the MCP servers that the case gives no list of */

    /* For `record`: the files to compile and where they were, and whether the case is a draft. */
    const struct wf_value *sources, *target;
    const char *folder;
    bool is_draft;

    /* NULL when it passed, or {message, file, line, step?, at?, expected?, actual?, hint?}. */
    const struct wf_value *difference;
    const struct wf_value *used;   /* the entries of `calls`, as they were needed */
    const struct wf_value *ending; /* {status, outputs, error}, with portable paths */
};

/* False when it could not be run, with errors in `diags` or else in `err`. */
bool wf_test_replay(struct wf_arena *arena, const struct wf_test_case *test,
                    struct wf_replay *replay, struct wf_diags *diags, struct wf_error *err);

#endif
