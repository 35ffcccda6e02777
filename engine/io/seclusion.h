/* Where a seclusion (io/process.h) comes from. Working one out reads many folders, and most runs of
 * a busy server start no process, so it is asked for only by whoever is about to need it. */
#ifndef WF_IO_SECLUSION_H
#define WF_IO_SECLUSION_H

#include "base/error.h"

struct wf_seclusion;

/* Zeroed, it stands for none. */
struct wf_secluder {
    /* Safe to call from any thread. NULL is a failure, and nothing may then start. */
    const struct wf_seclusion *(*find)(void *context, struct wf_error *err);
    void *context;
};

/* For one that is known, and outlives the result. */
struct wf_secluder wf_secluder_of(const struct wf_seclusion *seclusion);
bool wf_secluder_find(struct wf_secluder secluder, const struct wf_seclusion **seclusion,
                      struct wf_error *err);

#endif
