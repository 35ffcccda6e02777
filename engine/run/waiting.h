/* Waiting for a time, an event or a person, for the steps that do. A wait is a request
 * (gate/request.h), so the run unwinds and holds nothing.
 *
 * The moment at which a wait began is journaled, and its deadline follows from that alone. */
#ifndef WF_RUN_WAITING_H
#define WF_RUN_WAITING_H

#include "gate/request.h"
#include "run/scope.h"

/* As wf_caller_ask. But while other branches of the run work, it stays and looks out for the
 * decision if the pool lets it, which spares a poll the replay of its rounds (parked.h). */
enum wf_outcome wf_await(const struct wf_scope *scope, struct wf_request request,
                         struct wf_decision *decision, struct wf_result *result);

/* One of a duration, a time and events. */
struct wf_awaited {
    int64_t duration_ms, until_ms;
    const struct wf_value *events, *schema; /* as in a request's detail; or NULL */
    const struct wf_step *step;             /* whose `timeout` counts; NULL between rounds */
};
/* An event's value is the output, and its name the summary. */
enum wf_outcome wf_wait_out(const struct wf_scope *scope, struct wf_awaited awaited,
                            struct wf_result *result);
/* The same, for the duration that a template under `key` gives. */
enum wf_outcome wf_pause(const struct wf_scope *scope, const struct wf_step *step, const char *key,
                         const struct wf_template *duration, struct wf_result *result);

/* How a step ends whose own `timeout` has passed before `what` came: as its `on_timeout` says. */
enum wf_outcome wf_time_out(const struct wf_scope *scope, const struct wf_step *step,
                            const char *what, struct wf_result *result);

/* Applies the `timeout` of a step that has waits inside. It runs on while the run is parked. */
enum wf_outcome wf_limit_waits(struct wf_scope *scope, const struct wf_step *step);

#endif
