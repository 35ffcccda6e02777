/* Tries what a run depends on. */
#ifndef WF_APP_DOCTOR_H
#define WF_APP_DOCTOR_H

#include "app/app.h"

/* [{name, status: ok | note | failed, message, hint?}]. It creates no state. It asks `model`, or
 * else that of WFRUN_MODEL, one short question. It looks for the workers of each of `queues`, a
 * list or NULL. */
const struct wf_value *wf_app_doctor(struct wf_app *app, struct wf_arena *arena, const char *model,
                                     const struct wf_value *queues);

#endif
