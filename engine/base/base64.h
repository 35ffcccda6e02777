/* Base64 with padding, in an arena. */
#ifndef WF_BASE_BASE64_H
#define WF_BASE_BASE64_H

#include "base/text.h"

/* NUL-terminated. */
struct wf_str wf_base64(struct wf_arena *arena, struct wf_str bytes);
/* White space is skipped. `ptr` is NULL for text that is not base64. */
struct wf_str wf_from_base64(struct wf_arena *arena, struct wf_str text);

#endif
