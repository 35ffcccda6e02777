/* What the gate makes of an untrusted string for which the toolspec declares no `format`, from the
 * parameter's name and from what the tool's command does with it. */
#ifndef WF_GATE_PLAIN_H
#define WF_GATE_PLAIN_H

#include "gate/bound_call.h"

/* Adds a place for each string of the argument that plainly is a path. */
void wf_plain_add_paths(struct wf_bound_call *bound, const struct wf_param *param,
                        const struct wf_value *value);

/* WF_ERR_GUARD for a value that an unquoted $PARAM_name would make into other words. */
bool wf_plain_stays_one_word(const struct wf_bound_call *bound, struct wf_error *err);

#endif
