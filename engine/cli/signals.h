/* What SIGINT, SIGTERM and SIGHUP do: interrupt the watched run, or else exit with 130. One run is
 * watched at a time, and it is borrowed: stop watching it before it is closed. */
#ifndef WF_CLI_SIGNALS_H
#define WF_CLI_SIGNALS_H

#include "app/app.h"

#include <signal.h>

void wf_signals_install(void);
/* From now on a first signal ends nothing by itself: the verb has something to tidy, and asks
 * wf_signals_interrupted when to stop. */
void wf_signals_defer(void);
/* NULL stops watching; after that no handler holds the run. */
void wf_signals_watch(struct wf_owned_run *owned);
bool wf_signals_interrupted(void);
/* The last of them, or 0; the next one then counts as the first. */
int wf_signals_take(void);

/* For a verb that waits for them itself: blocks them, in later threads too, and gives their set. */
void wf_signals_block(sigset_t *signals);

#endif
