#include "server/triggering.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdlib.h>

struct wf_triggering {
    struct wf_triggers *triggers;
};

struct wf_triggering *wf_triggering_start(struct wf_app *app, const struct wf_server_config *config,
                                          struct wf_dispatcher *dispatcher, struct wf_error *err) {
    (void)dispatcher;
    struct wf_triggering *triggering = wf_calloc(1, sizeof *triggering);
    triggering->triggers = wf_triggers_new(
        &(struct wf_trigger_host){.app = app,
                                  .programs = config->programs,
                                  .folder = config->folder,
                                  .tenants = config->workdir,
                                  .options = config->options,
                                  .queue_limit = config->max_active + config->max_queued});
    if (wf_triggers_reload(triggering->triggers, wf_wall_ms(), err))
        return triggering;
    wf_triggering_free(triggering);
    return NULL;
}

void wf_triggering_free(struct wf_triggering *triggering) {
    if (!triggering)
        return;
    wf_triggers_free(triggering->triggers);
    free(triggering);
}

const struct wf_trigger_table *wf_triggering_table(struct wf_triggering *triggering,
                                                   struct wf_arena *arena) {
    return wf_triggers_table(triggering->triggers, arena);
}
