/* A whole workflow, at the top of a run or as a skill: its steps, its outputs and its `finally`. */
#ifndef WF_RUN_WORKFLOW_H
#define WF_RUN_WORKFLOW_H

#include "run/scope.h"

/* The output is the object of its `outputs`. `scope` holds its inputs. */
enum wf_outcome wf_run_workflow(const struct wf_scope *scope, const struct wf_workflow *workflow,
                                struct wf_result *result);

/* For the run. A call's `caller` is its wf_scope. */
wf_skill_runner wf_run_skill;

#endif
