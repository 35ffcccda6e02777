/* The backends, a row each, and what they share. gate/backend.h says what one must do. They run
 * only in the real world, whose parts they get from host.h. */
#ifndef WF_BACKEND_BACKEND_H
#define WF_BACKEND_BACKEND_H

#include "gate/backend.h"
#include "lang/backends/process.h"

#define WF_BACKEND(ID, name) extern const struct wf_backend wf_##name##_backend;
#include "lang/program/backends.def"
extern const struct wf_backend *const wf_backends[WF_BACKEND_COUNT];

/* Asks the tool's `probe`: WF_ANSWER_SUCCESS if it happened, WF_ANSWER_FAILURE if it did not. */
void wf_run_probe(const struct wf_dispatch *dispatch, struct wf_reply *reply);

/* Whether a process gets this NAME=value of wfrun's own environment. */
bool wf_is_inherited(const struct wf_process_spec *spec, const char *entry);
/* The trimmed end of a log, of at most about `max_bytes`. */
const char *wf_log_tail(struct wf_arena *arena, struct wf_str text, size_t max_bytes);

/* Sets the reply from a successful tool's bytes: JSON when `as_json`, else text. */
void wf_reply_read(const struct wf_bound_call *bound, struct wf_str bytes, bool as_json,
                   struct wf_reply *reply);
/* WF_ERR_TIMEOUT, for the tool's own timeout or for its step's. */
void wf_reply_timed_out(const struct wf_dispatch *dispatch, struct wf_reply *reply);

/* Whether the providers' keys that these templates read may go to `url`. Each may be NULL. */
bool wf_keys_may_go_to(const struct wf_template *const *templates, size_t count, const char *url,
                       struct wf_error *err);

#endif
