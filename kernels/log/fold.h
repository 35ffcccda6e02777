/* Puts each record of a JSON log on a line of its own, where they are spread over lines or stand in
 * a list. Only white space and the list's own marks change, and the length stays. */
#ifndef WF_LOG_FOLD_H
#define WF_LOG_FOLD_H

#include "common/source.h"

/* Whether a text that starts with these lines, of which the second may be empty, needs it. */
bool wf_log_needs_folding(struct wf_str first, struct wf_str second);
/* Before the first read. Its state lives in `arena`. */
void wf_log_fold_records(struct wf_arena *arena, struct wf_source *source);

#endif
