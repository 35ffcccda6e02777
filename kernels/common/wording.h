/* Figures as they stand in a summary, the same in every tool and every locale. The texts live in
 * `arena`. */
#ifndef WF_COMMON_WORDING_H
#define WF_COMMON_WORDING_H

#include "base/text.h"

/* "12,345" */
const char *wf_grouped(struct wf_arena *arena, int64_t number);
/* "1 line", "2,000 lines" */
const char *wf_counted(struct wf_arena *arena, int64_t count, const char *noun);

#endif
