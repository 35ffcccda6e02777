/* Bounds the memory and time of work with cmark-gfm. It pads every row of a table, and copies a
 * link's definition to each use, so 40 KB of Markdown can take gigabytes. */
#ifndef WF_COMMON_BOUNDED_H
#define WF_COMMON_BOUNDED_H

#include "base/error.h"

#include <cmark-gfm.h>

/* What it takes from `memory` is released when it ends. Any allocation may be its end, so it must
 * hold nothing else that needs releasing. */
typedef bool wf_bounded_work(cmark_mem *memory, void *context, struct wf_error *err);

bool wf_run_bounded(wf_bounded_work *work, void *context, struct wf_error *err);

#endif
