/* A tool with `paginate`. Each page is a call of its own, under the key of the whole and its
 * number, so a resume fetches no page twice. Its stored output is {items, next?}.
 *
 * The first page is judged for them all: the rest are reads from the same origin. The whole has no
 * record, as a skill has none, and its output is every page's items or a failure, never a part. */
#ifndef WF_GATE_PAGES_H
#define WF_GATE_PAGES_H

#include "gate/patience.h"

/* Calls any other tool just once. */
enum wf_outcome wf_call_pages(wf_gate_pass *pass, const struct wf_caller *caller,
                              const struct wf_tool_call *call, struct wf_result *result);

#endif
