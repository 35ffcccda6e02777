/* Reads a stored run for an audit. The attempts of a call, and the pages of a list, are one call,
 * which stands where the first of them began. Values are whole, so that a rule sees what it would
 * have seen; the chronicle's `secrets` must mask whatever is shown of them. */
#ifndef WF_AUDIT_STORED_H
#define WF_AUDIT_STORED_H

#include "app/app.h"
#include "audit/chronicle.h"

/* All of the chronicle lives in `arena`. */
bool wf_stored_run_read(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                        const char *name, struct wf_chronicle *chronicle, struct wf_error *err);

#endif
