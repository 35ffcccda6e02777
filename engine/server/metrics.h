/* Counters for each tenant, since the server started. Safe to use from any thread. */
#ifndef WF_SERVER_METRICS_H
#define WF_SERVER_METRICS_H

#include "gate/event.h"

struct wf_metrics;

struct wf_metrics *wf_metrics_new(struct wf_arena *arena);
void wf_metrics_count_event(struct wf_metrics *metrics, const char *tenant,
                            const struct wf_event *event);
void wf_metrics_count_reply(struct wf_metrics *metrics, const char *tenant, unsigned status);

#endif
