/* The counters behind /metrics, for each tenant, since the server started. They only grow, and are
 * not stored. Safe to use from any thread. They live in the arena that they were given. */
#ifndef WF_SERVER_METRICS_H
#define WF_SERVER_METRICS_H

#include "gate/event.h"

struct wf_metrics;

struct wf_metrics *wf_metrics_new(struct wf_arena *arena);
void wf_metrics_count_event(struct wf_metrics *metrics, const char *tenant,
                            const struct wf_event *event);
void wf_metrics_count_reply(struct wf_metrics *metrics, const char *tenant, unsigned status);

#endif
