/* What is told of a rule that does not hold. All of it is masked. A model is told the reason; the
 * values that the rule saw are for people alone, since they tell what else the history holds. */
#ifndef WF_GATE_GROUNDS_H
#define WF_GATE_GROUNDS_H

#include "gate/caller.h"
#include "lang/program/rules.h"

/* `start`, the rule's name, and its message. */
const char *wf_breach_reason(const struct wf_caller *caller, const char *start,
                             const struct wf_breach *breach);
/* An object with its long values cut. */
const struct wf_value *wf_shown_grounds(const struct wf_caller *caller, const struct wf_value *saw);
/* Those values in words, and why the rule could not be computed. It may be empty. */
const char *wf_breach_account(const struct wf_caller *caller, const struct wf_breach *breach,
                              const struct wf_value *shown);

/* An error or a request, as a model may read it. Accepts NULL. */
const struct wf_value *wf_without_grounds(struct wf_arena *arena, const struct wf_value *record);

#endif
