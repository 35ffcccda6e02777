/* A call under `approval`: what the approver is told, who may decide, until when, and what they
 * may change.
 *
 * An edit is the value of an approval: {args, earlier, rules?, files?, as?}. It holds all the
 * arguments that differ from the call as it was first made up, the earlier effect, rules and files
 * that the approver knew of, and their name. It is looked up before anything else is done with the
 * call, so the rest of the gate, in the first execution and in each replay, sees only the edited
 * call.
 *
 * Invariants:
 * - Once an edit is recorded, the call is never made with its first arguments.
 * - What a person typed is untrusted.
 * - An edit approves the edited call only if its author could have approved that call too. */
#ifndef WF_GATE_APPROVAL_H
#define WF_GATE_APPROVAL_H

#include "gate/bound_call.h"
#include "gate/pages.h"
#include "journal/requests.h"

struct wf_approval_terms {
    bool asks;                         /* whatever allows the call */
    const struct wf_value *about, *to; /* text, and a list of names; each may be NULL */
};

/* The author's `approval`, with the means to work it out for some arguments. */
struct wf_approval_use {
    const struct wf_approval *written;
    enum wf_outcome (*read)(const struct wf_bound_call *bound, struct wf_approval_terms *terms,
                            struct wf_result *result);
};

/* wf_call_pages, for the call as a person has edited it. */
enum wf_outcome wf_call_as_edited(wf_gate_pass *pass, const struct wf_caller *caller,
                                  const struct wf_tool_call *call, struct wf_result *result);

/* All zero for a call without `approval`. */
enum wf_outcome wf_approval_read(const struct wf_bound_call *bound, struct wf_approval_terms *terms,
                                 struct wf_result *result);
/* The name of the request whose edit approves this call as it now is; or NULL. */
const char *wf_approval_by_edit(const struct wf_bound_call *bound,
                                const struct wf_approval_terms *terms);
/* wf_caller_ask, on those terms. A timeout is a failure. */
enum wf_outcome wf_approval_ask(const struct wf_bound_call *bound,
                                const struct wf_approval_terms *terms, struct wf_request request,
                                struct wf_decision *decision, struct wf_result *result);
/* The same without asking: the verdict may be none. */
bool wf_approval_find(const struct wf_bound_call *bound, const struct wf_approval_terms *terms,
                      struct wf_request request, struct wf_decision *decision,
                      struct wf_error *err);

/* For whoever takes a decision. `stored` is the call that the request has in the journal. */

const struct wf_toolspec *wf_stored_call_tool(const struct wf_program *program,
                                              const struct wf_value *stored);
/* The edit that makes these `changes`, with neither `files` nor `as`. */
const struct wf_value *wf_edit_of(struct wf_arena *arena, const struct wf_value *stored,
                                  const struct wf_value *changes);
/* Holds the changed call to its schemas, guards, hosts, paths and rules, and gives the files that
 * it names. The caller's run is open and executes nothing. */
const struct wf_value *wf_edit_check(const struct wf_caller *caller, const struct wf_value *stored,
                                     const struct wf_value *changes, struct wf_error *err);

#endif
