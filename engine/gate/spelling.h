/* Holds a test of a path's text, in a `pattern` or in `allow`, to the file that an untrusted path
 * really names: "out/../notes" and a link in out/ do not pass for what starts with "out/". */
#ifndef WF_GATE_SPELLING_H
#define WF_GATE_SPELLING_H

#include "gate/bound_call.h"

typedef bool wf_arguments_test(const void *context, const struct wf_value *args);

/* For arguments that have passed `test` as they are written. */
bool wf_spelling_passes(const struct wf_bound_call *bound, wf_arguments_test *test,
                        const void *context);

/* WF_ERR_GUARD for a path that fits a `pattern` only as it is written. */
bool wf_spelling_fits_patterns(const struct wf_bound_call *bound, struct wf_error *err);

#endif
