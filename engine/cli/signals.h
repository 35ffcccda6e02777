/* What SIGINT, SIGTERM and SIGHUP do: interrupt the watched run, or else exit with 130. */
#ifndef WF_CLI_SIGNALS_H
#define WF_CLI_SIGNALS_H

#include "app/app.h"

void wf_signals_install(void);
/* NULL stops watching; after that no handler holds the run. */
void wf_signals_watch(struct wf_live *live);
bool wf_signals_interrupted(void);

#endif
