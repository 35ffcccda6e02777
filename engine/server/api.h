/* The routes and their handlers, for this folder alone; web/openapi.yaml describes them to callers.
 * A route is one row of routes.c. Its handler runs on the connection's thread, after the token and
 * its scope have been checked, and works only as that token's tenant. */
#ifndef WF_SERVER_API_H
#define WF_SERVER_API_H

#include "app/store/tokens.h"
#include "server/exchange.h"

/* Either sets the reply, or fails, and the error becomes the reply. */
typedef bool wf_handler(struct wf_exchange *exchange, struct wf_error *err);

struct wf_route {
    const char *method;
    const char *pattern; /* {} matches one part of the path, and * the rest */
    wf_handler *handle;
    const char *query; /* the parameters that it takes, as in "limit, cursor"; or NULL */
    enum wf_access needs;
    bool is_open;      /* it needs no token */
    bool is_hook;      /* its sender chooses the query, and shows a signature */
    bool takes_link;   /* a signed link can stand for the token */
    bool takes_upload; /* its body goes to disk */
};

/* routes.c. Finds the route and checks the caller; else sets the reply and returns false. */
bool wf_route_admit(struct wf_exchange *exchange);

/* auth.c */
/* Sets the token and the tenant. WF_ERR_NOT_FOUND for a missing or bad token. */
bool wf_authenticate(struct wf_exchange *exchange, struct wf_error *err);
bool wf_authorize(const struct wf_exchange *exchange, struct wf_error *err);
bool wf_is_from_another_site(const struct wf_exchange *exchange);
/* The URL of `path` that opens without a header, for an hour, while the caller's token is good. */
const char *wf_signed_link(struct wf_exchange *exchange, const char *path);

/* api_runs.c */
wf_handler wf_api_start, wf_api_runs, wf_api_run, wf_api_graph, wf_api_calls, wf_api_logs,
    wf_api_cancel, wf_api_resume, wf_api_workflows;
enum { WF_DEFAULT_PAGE = 100, WF_LARGEST_PAGE = 1000 };
bool wf_read_page_size(const struct wf_exchange *exchange, int64_t *size, struct wf_error *err);
/* Takes up to `size` + 1 items, and replies {NAME: [...], next}: null, or the last one's `key`. */
bool wf_reply_page(struct wf_exchange *exchange, const char *name, const struct wf_value *items,
                   const char *key, int64_t size);

/* api_requests.c */
wf_handler wf_api_requests, wf_api_decide;

/* api_signals.c */
wf_handler wf_api_signal;

/* api_triggers.c */
wf_handler wf_api_triggers, wf_api_pause_trigger, wf_api_resume_trigger, wf_api_deliveries;

/* api_watch.c */
wf_handler wf_api_events;
/* Returns once the run is no longer running, or the time is up. */
bool wf_await_run(struct wf_exchange *exchange, int64_t milliseconds, struct wf_error *err);

/* api_artifacts.c */
wf_handler wf_api_artifacts, wf_api_artifact;

/* api_uploads.c */
wf_handler wf_api_upload;
/* Both fail with WF_ERR_LIMIT past the tenant's quota. `stated_bytes` is 0 when unknown. */
bool wf_upload_begin(struct wf_exchange *exchange, int64_t stated_bytes, struct wf_error *err);
bool wf_upload_add(struct wf_exchange *exchange, struct wf_str bytes, struct wf_error *err);

/* api_hooks.c */
wf_handler wf_api_hook;
/* For the log of deliveries, of one that never reaches the handler. */
void wf_hook_note_refusal(struct wf_exchange *exchange, const struct wf_error *err);

/* api_about.c */
wf_handler wf_api_health, wf_api_me, wf_api_openapi, wf_api_page;

/* metrics.c */
wf_handler wf_api_metrics;

#endif
