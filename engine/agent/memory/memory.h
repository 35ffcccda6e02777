/* The `memory` of an agent or a plan. Both functions do nothing for a step without it. Give them
 * the step's own scope: they journal under keys of their own, so a replay recalls the same lessons
 * and stores none twice. Any outcome but WF_DONE is the one that the step must end with. */
#ifndef WF_AGENT_MEMORY_MEMORY_H
#define WF_AGENT_MEMORY_MEMORY_H

#include "run/scope.h"

/* Before the work. `*text` is a paragraph for the prompt, or "" when nothing was recalled. */
enum wf_outcome wf_memory_recall(const struct wf_scope *scope, const struct wf_step *step,
                                 const char *goal, const char **text, struct wf_result *result);

/* After the work, whether it succeeded or not. `story` tells in a few lines which calls were made,
 * what failed and how it ended; `history` is the same in data, by which a replay finds the
 * reflection. A model that fails here costs a warning. With WF_DONE, `result` is untouched. */
enum wf_outcome wf_memory_reflect(const struct wf_scope *scope, const struct wf_step *step,
                                  const char *goal, const struct wf_value *history,
                                  const char *story, struct wf_result *result);

#endif
