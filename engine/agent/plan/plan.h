/* The `plan` step: a model writes steps for a goal, the compiler checks them, and the scheduler
 * runs them. A plan is journaled, so a resume follows the same one. */
#ifndef WF_AGENT_PLAN_PLAN_H
#define WF_AGENT_PLAN_PLAN_H

#include "run/scope.h"

wf_step_runner wf_run_plan;

#endif
