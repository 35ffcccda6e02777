/* Line ends as Windows and mail write them. Converting twice changes nothing more. The copy lives
 * in `arena`. */
#ifndef WF_COMMON_CRLF_H
#define WF_COMMON_CRLF_H

#include "base/text.h"

/* A copy of `text` with a carriage return before each line feed that has none. */
struct wf_str wf_with_crlf(struct wf_arena *arena, struct wf_str text);

#endif
