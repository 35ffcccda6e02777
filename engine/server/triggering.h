/* The thread that fires a server's triggers, and keeps their table in step with the folder. It
 * sleeps until something is due or has changed. Safe to call from any thread. */
#ifndef WF_SERVER_TRIGGERING_H
#define WF_SERVER_TRIGGERING_H

#include "server/server.h"
#include "trigger/table.h"

struct wf_triggering;

struct wf_triggering *wf_triggering_start(struct wf_app *app, const struct wf_server_config *config,
                                          struct wf_error *err);
/* It fires nothing more. Accepts NULL. */
void wf_triggering_interrupt(struct wf_triggering *triggering);
/* Accepts NULL. No table may be in use. */
void wf_triggering_free(struct wf_triggering *triggering);

/* It has each edit that was made before the call, and is valid until `arena` is released. */
const struct wf_trigger_table *wf_triggering_table(struct wf_triggering *triggering,
                                                   struct wf_arena *arena);

#endif
