/* The limits of one Markdown text. */
#ifndef WF_REPORT_PROSE_LIMITS_H
#define WF_REPORT_PROSE_LIMITS_H

#include "base/error.h"
#include "base/text.h"

/* Before it is parsed. `text` is NUL-terminated. */
bool wf_prose_is_bounded(struct wf_str text, struct wf_error *err);
bool wf_prose_is_shallow(size_t nesting, struct wf_error *err);

#endif
