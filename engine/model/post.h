/* One request to a model's server, tried again while that is worth it. For model/ alone.
 *
 * An endpoint borrows all its fields for one question. Replies live in the arena that is passed. */
#ifndef WF_MODEL_POST_H
#define WF_MODEL_POST_H

#include "model/preview.h"

struct wf_endpoint {
    struct wf_http *http;
    const struct wf_model *model;
    struct wf_wait wait;
    const struct wf_model_listener *listener; /* or NULL */
    struct wf_preview *preview;               /* or NULL */
    bool sends_files;
};

/* The JSON of a successful reply, or NULL. `extra_body` is merged in here. */
const struct wf_value *wf_endpoint_post(const struct wf_endpoint *to, struct wf_arena *arena,
                                        const char *path, const struct wf_value *body,
                                        struct wf_objection *objection, struct wf_error *err);
/* The same for a question, whose reply is streamed where the server can. */
const struct wf_value *wf_endpoint_ask(const struct wf_endpoint *to, struct wf_arena *arena,
                                       const struct wf_value *body, struct wf_objection *objection,
                                       struct wf_error *err);
/* One GET, or a POST of `body`, beside the API's "/v1". NULL for any failure. */
const struct wf_value *wf_endpoint_peek(const struct wf_endpoint *to, struct wf_arena *arena,
                                        const char *path, const struct wf_value *body);
/* For JSON that is not what was asked for. Returns false. */
bool wf_endpoint_misunderstood(const struct wf_endpoint *to, struct wf_arena *arena,
                               const struct wf_value *reply, struct wf_error *err);

#endif
