#include "app/runs/owned.h"
#include "app/load/programs.h"
#include "backend/host.h"
#include "base/secrets.h"
#include "journal/signals.h"

#include <errno.h>
#include <stdlib.h>

struct wf_owned_run *wf_owned_new(struct wf_app *app, struct wf_error *err) {
    struct wf_owned_run *owned = wf_calloc(1, sizeof *owned);
    owned->app = app;
    owned->real_world = wf_host_world;
    owned->world = &owned->real_world;
    owned->mode = &wf_mode_live;
    owned->mcp = wf_mcp_new(app->keepers, app->http);
    owned->tool_lists = (struct wf_tool_lists){.starts_servers = true,
                                               .needs_all = true,
                                               .state_folder = app->state_folder,
                                               .mcp = owned->mcp};
    pthread_mutex_init(&owned->seclusion_mutex, NULL);
    owned->lock = WF_NO_RUN_LOCK;
    owned->grace_ms = WF_GRACE_MS;
    owned->warnings.arena = &owned->arena;
    for (size_t i = 0; i < WF_COUNT(owned->stops); i++) {
        owned->stops[i] = (struct wf_stop_flags){wf_cancel_new(), wf_cancel_new()};
        if (!owned->stops[i].stop || !owned->stops[i].abort) {
            wf_error_set(err, WF_ERR_STATE, "cannot start a run: %s", strerror(errno));
            wf_owned_close(owned);
            return NULL;
        }
    }
    return owned;
}

void wf_owned_close(struct wf_owned_run *owned) {
    if (!owned)
        return;
    wf_mcp_free(owned->mcp);
    wf_run_lock_release(&owned->lock);
    for (size_t i = 0; i < WF_COUNT(owned->stops); i++) {
        wf_cancel_free(owned->stops[i].stop);
        wf_cancel_free(owned->stops[i].abort);
    }
    pthread_mutex_destroy(&owned->seclusion_mutex);
    wf_arena_release(&owned->seclusion_arena);
    wf_arena_release(&owned->arena);
    wf_secrets_free(owned->secrets);
    free(owned);
}

const char *wf_owned_id(const struct wf_owned_run *owned) { return owned->record.name; }

void wf_owned_interrupt(struct wf_owned_run *owned) {
    const bool again = atomic_fetch_add(&owned->interrupts, 1) > 0;
    for (size_t i = 0; i < WF_COUNT(owned->stops); i++)
        wf_cancel_raise(again ? owned->stops[i].abort : owned->stops[i].stop);
}

void wf_owned_set_grace(struct wf_owned_run *owned, int64_t milliseconds) {
    owned->grace_ms = milliseconds;
}

bool wf_owned_load(struct wf_owned_run *owned, bool from_disk, struct wf_diags *diags,
                   struct wf_error *err) {
    const struct wf_value *definition = owned->record.definition;
    const struct wf_load_request request = {.target = wf_get(definition, "target"),
                                            .folder = wf_get_text(definition, "folder"),
                                            .pinned =
                                                from_disk ? NULL : wf_get(definition, "sources"),
                                            .lists = owned->tool_lists};
    struct wf_loaded loaded;
    if (!wf_owned_enter_tenant(owned, err))
        return false;
    struct wf_diags of_pinned = {.arena = &owned->arena};
    const bool is_stored = owned->resumed && !from_disk;
    if (!wf_programs_load(owned->app->programs, &owned->arena, &request, &loaded,
                          is_stored ? &of_pinned : diags, err)) {
        if (is_stored)
            wf_refuse_pinned(owned->record.name, &of_pinned, err);
        return false;
    }
    owned->loaded = loaded;
    owned->program = loaded.program;
    owned->record.workflow = loaded.program->workflow->name;
    owned->record.definition = wf_with(&owned->arena, definition, "sources", loaded.sources);
    return true;
}

bool wf_owned_mark_events(struct wf_owned_run *owned, struct wf_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < owned->program->secret_event_count; i++) {
        const struct wf_secret_event *event = &owned->program->secret_events[i];
        ok = wf_journal_mark_signals(owned->journal, owned->record.tenant, event->name,
                                     event->schema, err);
    }
    return ok;
}

const struct wf_value *wf_owned_setting(const struct wf_owned_run *owned, const char *name) {
    return wf_get(owned->record.settings, name);
}

void wf_owned_set(struct wf_owned_run *owned, const char *name, const struct wf_value *value) {
    owned->record.settings = wf_with(&owned->arena, owned->record.settings, name, value);
}

const char *wf_owned_model(const struct wf_owned_run *owned) {
    const char *chosen = wf_text(wf_owned_setting(owned, "model"));
    return chosen ? chosen : wf_text(wf_owned_setting(owned, "default_model"));
}

void wf_owned_warn(struct wf_owned_run *owned, const char *hint, const char *format, ...) {
    struct wf_arena *arena = &owned->arena;
    va_list args;
    va_start(args, format);
    const char *message = wf_vformat(arena, format, args);
    va_end(args);
    wf_list_add(&owned->warnings, WF_OBJECT_OF(arena, {"message", wf_string(arena, message)},
                                               {"hint", wf_string(arena, hint)}));
}
