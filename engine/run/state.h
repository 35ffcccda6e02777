/* A workflow's `state` and `save`. A run reads the state once, when it has its turn, and keeps that
 * in a note, so a replay sees the same. It never saves over what it has not read. */
#ifndef WF_RUN_STATE_H
#define WF_RUN_STATE_H

#include "run/scope.h"

/* One for an execution. Its values live in the arena of the outermost scope. */
struct wf_run_state {
    bool may_read_anew; /* after an edit, if the state has changed since the run read it */

    const struct wf_value *read;    /* contents, as in journal/saved.h */
    const struct wf_value *to_save; /* likewise; NULL unless the body has ended well */
    bool has_saved;                 /* in an earlier execution */
    bool is_stale;                  /* another has changed it since */
};

/* Binds the local `state`. */
enum wf_outcome wf_read_state(struct wf_scope *scope, struct wf_result *result);
/* Works out `to_save`, in the scope of the workflow's `outputs`. It sets `result` only to fail. */
enum wf_outcome wf_plan_save(const struct wf_scope *scope, struct wf_result *result);
/* What a finished rollback puts back; or NULL. */
const struct wf_value *wf_state_to_restore(const struct wf_scope *scope);

#endif
