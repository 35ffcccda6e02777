/* The address at which people reach the server's page, with which `run.url` starts. */
#ifndef WF_APP_SITE_H
#define WF_APP_SITE_H

#include "base/error.h"

#define WF_DEFAULT_LISTEN "127.0.0.1:8080"
#define WF_SITE_VARIABLE "WFRUN_PUBLIC_URL"

/* `given`, or else the variable, or else `otherwise`; with no slash at its end. */
const char *wf_site(struct wf_arena *arena, const char *given, const char *otherwise);
/* Accepts NULL. */
bool wf_check_site(const char *site, struct wf_error *err);

#endif
