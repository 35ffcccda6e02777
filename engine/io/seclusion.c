#include "io/seclusion.h"

static const struct wf_seclusion *itself(void *seclusion, struct wf_error *err) {
    (void)err;
    return seclusion;
}

struct wf_secluder wf_secluder_of(const struct wf_seclusion *seclusion) {
    return (struct wf_secluder){seclusion ? itself : NULL, (void *)seclusion};
}

bool wf_secluder_find(struct wf_secluder secluder, const struct wf_seclusion **seclusion,
                      struct wf_error *err) {
    *seclusion = secluder.find ? secluder.find(secluder.context, err) : NULL;
    return *seclusion || !secluder.find;
}
