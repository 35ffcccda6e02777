/* Takes the arguments that an approver has changed: reads them, and holds them to what the gate
 * will. It needs no lock, so the run may be executing meanwhile. For decide.c. */
#ifndef WF_APP_STORE_EDIT_H
#define WF_APP_STORE_EDIT_H

#include "app/state.h"

/* Sets `*edit` to the value of the decision (gate/approval.h), or to NULL if no argument changes.
 * `secrets`, the run's, may be NULL; those among the new arguments are added. */
bool wf_read_edit(struct wf_app *app, struct wf_arena *arena, const struct wf_new_decision *given,
                  const struct wf_value *request, struct wf_secrets *secrets,
                  const struct wf_value **edit, struct wf_error *err);

#endif
