/* Line ends as Windows and mail write them. */
#ifndef WF_COMMON_CRLF_H
#define WF_COMMON_CRLF_H

#include "base/text.h"

/* A copy of `text` with a carriage return before each line feed that has none. */
struct wf_str wf_with_crlf(struct wf_arena *arena, struct wf_str text);

#endif
