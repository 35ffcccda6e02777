/* What a model is shown in one turn of an agent, and what wfrun withholds of its reply.
 *
 * Every model is offered real values as enums, and references where they fit. One with a small
 * window is taken for a small model: it is asked again under a schema after a call fails. Where its
 * tools are many, the conversation is terse, and each turn has only the few that fit.
 *
 * Invariants:
 * - It works only for a turn that is really asked, and all that it decides ends up in the stored
 *   reply. So a replay never comes here, and any release may change any of it.
 * - It never holds a reply to an effect: only the model chooses one.
 * - What it leaves out can still be asked for. */
#ifndef WF_AGENT_GUIDE_GUIDE_H
#define WF_AGENT_GUIDE_GUIDE_H

#include "agent/loop/state.h"
#include "gate/model_gate.h"

/* Fills in the question's request and review, from the scope's arena. WF_DONE or WF_STOPPED. */
enum wf_outcome wf_guide_turn(struct wf_agent *agent, const struct wf_scope *scope,
                              struct wf_question *question);

#endif
