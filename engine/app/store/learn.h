/* `wfrun learn`: a run that succeeded, as a skill that needs no planning. It only reads the state,
 * and writing the file is left to the caller, whose arena holds the result. */
#ifndef WF_APP_STORE_LEARN_H
#define WF_APP_STORE_LEARN_H

#include "app/app.h"

struct wf_learn_request {
    const char *tenant, *run;
    const char *folder; /* absolute: where the file is to be kept */
    const char *name;   /* of the skill; NULL to name it after the run's workflow */
    bool keep_all;      /* also the reads that nothing came of */
};

/* {name, yaml, notes}. The text has passed the checks of `wfrun check`; nothing is written. NULL
 * with errors in `diags`, or else in `err`. */
const struct wf_value *wf_app_learn(struct wf_app *app, struct wf_arena *arena,
                                    const struct wf_learn_request *request, struct wf_diags *diags,
                                    struct wf_error *err);

#endif
