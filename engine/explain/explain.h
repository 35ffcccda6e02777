/* What a model can make a program do, worked out without running it.
 *
 * It calls nothing, and errs towards more: no run goes past its counts. The answer lives in `arena`
 * and borrows from the program. docs/explain.md has its fields, and what it does not see. */
#ifndef WF_EXPLAIN_EXPLAIN_H
#define WF_EXPLAIN_EXPLAIN_H

#include "lang/program/workflow.h"

/* `allow` and `deny` are the lists of the flags that the run would have, or NULL. NULL, with a
 * WF_ERR_LIMIT, when skills and rounds unfold into too many steps. */
const struct wf_value *wf_explain(struct wf_arena *arena, const struct wf_program *program,
                                  const struct wf_value *allow, const struct wf_value *deny,
                                  struct wf_error *err);

#endif
