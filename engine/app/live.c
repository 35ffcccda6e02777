#include "app/live.h"

#include "harness/stand_in.h"

#include <errno.h>
#include <stdlib.h>

struct wf_live *wf_live_new(struct wf_app *app, struct wf_error *err) {
    struct wf_live *live = wf_calloc(1, sizeof *live);
    live->app = app;
    live->mcp = wf_mcp_new(app->keepers, app->http);
    live->lock = WF_NO_RUN_LOCK;
    live->grace_ms = WF_GRACE_MS;
    live->warnings.arena = &live->arena;
    for (size_t i = 0; i < WF_COUNT(live->brakes); i++) {
        live->brakes[i] = (struct wf_brakes){wf_cancel_new(), wf_cancel_new()};
        if (!live->brakes[i].stop || !live->brakes[i].abort) {
            wf_error_set(err, WF_ERR_STATE, "cannot start a run: %s", strerror(errno));
            wf_live_close(live);
            return NULL;
        }
    }
    return live;
}

void wf_live_close(struct wf_live *live) {
    if (!live)
        return;
    wf_mcp_free(live->mcp);
    wf_run_lock_release(&live->lock);
    for (size_t i = 0; i < WF_COUNT(live->brakes); i++) {
        wf_cancel_free(live->brakes[i].stop);
        wf_cancel_free(live->brakes[i].abort);
    }
    wf_arena_release(&live->arena);
    free(live);
}

const char *wf_live_id(const struct wf_live *live) { return live->record.name; }

void wf_live_interrupt(struct wf_live *live) {
    const bool again = atomic_fetch_add(&live->interrupts, 1) > 0;
    for (size_t i = 0; i < WF_COUNT(live->brakes); i++)
        wf_cancel_raise(again ? live->brakes[i].abort : live->brakes[i].stop);
}

void wf_live_set_grace(struct wf_live *live, int64_t milliseconds) {
    live->grace_ms = milliseconds;
}

/* The caller's diagnostics outlive a run that is refused. */
static void copy_diags(struct wf_diags *to, const struct wf_diags *from) {
    for (size_t i = 0; i < from->count; i++) {
        struct wf_diag diag = from->items[i];
        diag.loc.file = wf_strdup(to->arena, diag.loc.file);
        diag.message = wf_strdup(to->arena, diag.message);
        diag.hint = wf_strdup(to->arena, diag.hint);
        diag.source_line = wf_strdup(to->arena, diag.source_line);
        WF_APPEND(to->arena, to->items, to->count, diag);
    }
    to->error_count += from->error_count;
}

bool wf_live_load(struct wf_live *live, bool from_disk, struct wf_diags *diags,
                  struct wf_error *err) {
    const struct wf_value *definition = live->record.definition;
    struct wf_diags found = {.arena = &live->arena};
    struct wf_loaded loaded;
    const struct wf_tool_lists lists = {live->stand_in ? live->stand_in->tool_lists : NULL,
                                        live->mcp};
    const bool ok = wf_load_with(
        lists, &live->arena, wf_get(definition, "target"), wf_get_text(definition, "folder"),
        from_disk ? NULL : wf_get(definition, "sources"), &loaded, &found, err);
    if (diags && (from_disk || !ok))
        copy_diags(diags, &found);
    if (!ok)
        return false;
    live->program = loaded.program;
    live->record.workflow = loaded.program->workflow->name;
    live->record.definition = wf_with(&live->arena, definition, "sources", loaded.sources);
    return true;
}

const struct wf_value *wf_live_setting(const struct wf_live *live, const char *name) {
    return wf_get(live->record.settings, name);
}

void wf_live_set(struct wf_live *live, const char *name, const struct wf_value *value) {
    live->record.settings = wf_with(&live->arena, live->record.settings, name, value);
}

const char *wf_live_model(const struct wf_live *live) {
    const char *chosen = wf_text(wf_live_setting(live, "model"));
    return chosen ? chosen : wf_text(wf_live_setting(live, "default_model"));
}

void wf_live_warn(struct wf_live *live, const char *hint, const char *format, ...) {
    struct wf_arena *arena = &live->arena;
    va_list args;
    va_start(args, format);
    const char *message = wf_vformat(arena, format, args);
    va_end(args);
    wf_list_add(&live->warnings, WF_OBJECT_OF(arena, {"message", wf_string(arena, message)},
                                              {"hint", wf_string(arena, hint)}));
}
