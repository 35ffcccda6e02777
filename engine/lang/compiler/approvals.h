/* `approval` on a call, and `to`, which a question takes too. For the kinds of step. */
#ifndef WF_LANG_COMPILER_APPROVALS_H
#define WF_LANG_COMPILER_APPROVALS_H

#include "lang/compiler/compiler.h"

extern const struct wf_syntax wf_approval_syntax;

/* clang-format off */
#define APPROVAL_KEY {KEY("approval", RECORD, "Has a person approve the call, and on what terms."), \
    .table = &wf_approval_syntax, .mistaken = " approve confirm needs_approval "}
#define TO_KEY {KEY("to", ANY, "Who may decide: names of API tokens, or login names."),            \
    .mistaken = " approvers who by assignee "}
/* clang-format on */

/* Sets `use->approval` if `record` has the key. The use has its tool already, if it has any. */
void wf_build_approval(struct wf_compiler *c, struct wf_visible scope,
                       const struct wf_record *record, struct wf_tool_use *use);
void wf_check_approval(struct wf_compiler *c, const struct wf_tool_use *use);
/* Holds `to` to a name or a list of them. It accepts NULL. */
void wf_check_deciders(struct wf_compiler *c, const struct wf_template *to);

#endif
