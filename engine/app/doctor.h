/* Tries what a run depends on. */
#ifndef WF_APP_DOCTOR_H
#define WF_APP_DOCTOR_H

#include "app/app.h"

/* [{name, status: ok | note | failed, message, hint?}]. It creates no state. It asks `model`, or
 * else that of WFRUN_MODEL, one short question. It looks for the workers of each of `queues`, a
 * list or NULL. */
const struct wf_value *wf_app_doctor(struct wf_app *app, struct wf_arena *arena, const char *model,
                                     const struct wf_value *queues);

enum wf_seclusion_grade {
    WF_SECLUSION_NONE,
    WF_SECLUSION_COARSE, /* by Landlock alone: see io/process.h */
    WF_SECLUSION_EXACT,
};
/* How well this system keeps a served run's tools from the state. Short of exact, `err` says why.
 */
enum wf_seclusion_grade wf_app_try_seclusion(struct wf_app *app, struct wf_arena *arena,
                                             struct wf_error *err);

#endif
