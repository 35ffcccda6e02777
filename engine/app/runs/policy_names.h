/* Checks the names in --allow and --deny before anything runs. A misspelt --deny would deny
 * nothing, so a name that nearly is a tool's or a risk's is refused. Warnings go into the arena of
 * the caller's list. */
#ifndef WF_APP_RUNS_POLICY_NAMES_H
#define WF_APP_RUNS_POLICY_NAMES_H

#include "app/app.h"
#include "lang/program/workflow.h"

/* `tools` is the list of the names of the tools of `whose`, as in "this workflow". A name like no
 * other may be meant for another workflow: it only adds a {message} to `warnings`. */
bool wf_check_policy_names(const struct wf_run_options *options, const struct wf_value *tools,
                           const char *whose, struct wf_list_builder *warnings,
                           struct wf_error *err);

/* The same for one program. Its warnings may have a `hint` too. */
bool wf_check_program_policy(const struct wf_run_options *options, const struct wf_program *program,
                             struct wf_list_builder *warnings, struct wf_error *err);

#endif
