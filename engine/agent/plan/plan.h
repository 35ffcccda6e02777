/* The `plan` step: a model writes steps, the compiler checks them, and the scheduler runs them. */
#ifndef WF_AGENT_PLAN_PLAN_H
#define WF_AGENT_PLAN_PLAN_H

#include "run/scope.h"

wf_step_runner wf_run_plan;

#endif
