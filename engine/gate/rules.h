/* The rules in the gate. A call is judged before anyone is asked about it, and again just before it
 * is made, in one step with its entry into the history. A run without rules does none of this.
 *
 * An intent is the record that a call was allowed. A refusal is a note, which a replay finds, as is
 * the need for a person's word: once a rule has asked, the call goes on only with an approval. */
#ifndef WF_GATE_RULES_H
#define WF_GATE_RULES_H

#include "gate/bound_call.h"

/* The workflows with rules that a caller is in, from the innermost. */
struct wf_rulebook {
    const struct wf_rulebook *outer;
    const struct wf_workflow *workflow;
    const struct wf_value *inputs;
};

/* The workflow's rules hold for the caller and its copies, beside those that do already. */
void wf_rules_enter(struct wf_caller *caller, const struct wf_workflow *workflow,
                    const struct wf_value *inputs);
/* The skills whose rules hold, as a value to store; NULL for none. And back. */
const struct wf_value *wf_rules_of_skills(const struct wf_caller *caller);
void wf_rules_reenter(struct wf_caller *caller, const struct wf_value *skills);

/* WF_DONE to go on. `bound->objection` then says whether a rule needs a person to approve. */
enum wf_outcome wf_rules_consult(struct wf_bound_call *bound, struct wf_result *result);

/* Whether no rule would refuse the call, as the history is now. It records nothing. */
bool wf_rules_foresee(struct wf_bound_call *bound, struct wf_error *err);

/* Why a person is asked: `reason`, which may be empty or NULL, and what the rules have to say. */
const char *wf_rules_add_reason(const struct wf_bound_call *bound, const char *reason);

/* Judges the call for good and, unless it is refused, makes it. WF_SKIPPED when a further rule now
 * needs an approval: the call must be cleared again. */
enum wf_outcome wf_rules_make(struct wf_bound_call *bound, const char *allowed_by,
                              struct wf_result *result);

/* Whether an error is a rule's refusal. It then has `rule` beside the usual fields, and `saw`
 * unless a model may read it. */
static inline bool wf_is_rule_refusal(const struct wf_value *error) {
    return wf_get(error, "rule") != NULL;
}

#endif
