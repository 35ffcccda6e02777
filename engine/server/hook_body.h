/* What a webhook's body says: JSON, a form or text. Nothing is mended or guessed at. */
#ifndef WF_SERVER_HOOK_BODY_H
#define WF_SERVER_HOOK_BODY_H

#include "base/error.h"
#include "base/value.h"

/* `headers` are by their names in lower case. NULL, with WF_ERR_INPUT and the HTTP status in `err`,
 * for one that is malformed or of another kind. */
const struct wf_value *wf_hook_body(struct wf_arena *arena, const struct wf_value *headers,
                                    struct wf_str bytes, struct wf_error *err);

#endif
