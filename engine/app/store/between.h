/* What a person can see and change of what a workflow keeps between its runs. Each returns NULL on
 * failure, and values come back in the caller's arena. */
#ifndef WF_APP_STORE_BETWEEN_H
#define WF_APP_STORE_BETWEEN_H

#include "app/app.h"
#include "journal/once.h"
#include "lang/program/workflow.h"

/* As the next run would read it, masked: {workflow, state: {NAME: VALUE}, run?, updated?}. */
const struct wf_value *wf_app_saved_state(struct wf_app *app, struct wf_arena *arena,
                                          const char *tenant, const struct wf_workflow *workflow,
                                          struct wf_error *err);

/* `texts` maps names to text that is read by their schemas, or to null for the default. Without
 * `texts`, all is forgotten. Returns the state as above. */
const struct wf_value *wf_app_change_state(struct wf_app *app, struct wf_arena *arena,
                                           const char *tenant, const struct wf_workflow *workflow,
                                           const struct wf_value *texts, struct wf_error *err);

/* As wf_journal_list_once, without the ids. */
const struct wf_value *wf_app_once_keys(struct wf_app *app, struct wf_arena *arena,
                                        const struct wf_once_query *query, struct wf_error *err);
/* As wf_journal_decide_once, for the one record that the query finds. Returns it as it was. */
const struct wf_value *wf_app_decide_once(struct wf_app *app, struct wf_arena *arena,
                                          const struct wf_once_query *query,
                                          const struct wf_value *output, struct wf_error *err);

#endif
