/* Writes a run's workflow again, with the calls that worked in place of each agent and plan. */
#ifndef WF_AGENT_LEARN_LEARN_H
#define WF_AGENT_LEARN_LEARN_H

#include "journal/runs.h"
#include "lang/program/workflow.h"

struct wf_learning {
    struct wf_journal *journal;
    const struct wf_run_record *run;
    const struct wf_workflow *workflow; /* the run's own */
    const struct wf_value *goal;        /* of `wfrun do`: its target; else NULL */
    const char *old_folder;             /* absolute: where the workflow's own paths start */
    const char *new_folder;             /* absolute: where the new file's will */
    const char *name;                   /* of the new workflow */
    bool keep_all;                      /* every call that succeeded */
};

/* {yaml, notes}: the text of the file, and a list of what a person should know about it. NULL, with
 * a WF_ERR_INPUT, when there is nothing to learn from. */
const struct wf_value *wf_learn(struct wf_arena *arena, const struct wf_learning *learning,
                                struct wf_error *err);

#endif
