/* The secrets of a run. Those of the environment reach only the tools that name them. Those that
 * the run comes upon (gate/notice.h) travel through it like any value. Both are masked where
 * something leaves: in gate/caller.c for events, in gate/model_gate.c for models, and in the
 * journal for all that is stored, and so for all that is later read from it.
 *
 * To make a new value a secret, such as a token that a backend has fetched, give it to
 * wf_secrets_add before anything stores it. */
#ifndef WF_GATE_SECRETS_H
#define WF_GATE_SECRETS_H

#include "gate/caller.h"
#include "gate/notice.h"

/* Adds wfrun's own credentials and, unless it is NULL, those of the program. Without a world, they
 * are the process's. */
void wf_secrets_add_environment(struct wf_secrets *secrets, const struct wf_world *world,
                                const struct wf_program *program);

/* The secrets that the tool's backend reads: name -> whether it cannot do without it. */
const struct wf_value *wf_tool_secrets(struct wf_arena *arena, const struct wf_toolspec *tool);

/* NULL in a world without credentials. */
struct wf_secrets *wf_run_secrets(const struct wf_run *run);
struct wf_noticer wf_caller_noticer(const struct wf_caller *caller);
struct wf_masker wf_caller_masker(const struct wf_caller *caller, enum wf_hiding hiding);

/* For logs and errors. */
struct wf_str wf_mask_text(const struct wf_caller *caller, struct wf_str text);
const struct wf_value *wf_mask_record(const struct wf_caller *caller,
                                      const struct wf_value *record);
void wf_mask_error(const struct wf_caller *caller, struct wf_error *err);

const struct wf_value *wf_mask_value(const struct wf_caller *caller, enum wf_hiding hiding,
                                     const struct wf_value *value);

/* Follows the common secrets that `template` read into the texts of `value`, which it gave. */
void wf_trace_template(const struct wf_caller *caller, const struct wf_template *template,
                       const struct wf_env *env, const struct wf_value *value);

#endif
