/* The steps in which a model chooses the tools, one call at a time. */
#ifndef WF_AGENT_LOOP_AGENT_H
#define WF_AGENT_LOOP_AGENT_H

#include "run/scope.h"

/* An agent that finishes leaves a note, for `wfrun learn`, of the kind WF_NOTE_CALLS:
 *   {step, goal, answer, calls: [{id, alias?, tool, args, succeeded, key?, output?}]}
 * `args` are as the model wrote them. A `$from` names the first call with that `id` or `alias`.
 * `key` is the journal's, for a call that came to the gate. Only a skill's `output` is here. */

#endif
