#include "app/load/programs.h"
#include "app/runs/watch.h"
#include "app/state.h"
#include "base/file.h"
#include "journal/sealing.h"

#include <stdlib.h>
#include <unistd.h>

/* Beside the program in a build folder, and in ../libexec/wfrun once installed. */
static const char *find_helpers(struct wf_arena *arena) {
    const char *self = wf_path_resolve(arena, "/proc/self/exe");
    const char *folder = wf_path_folder(arena, self ? self : "");
    if (access(wf_path_join(arena, folder, "wfkeeper"), X_OK) == 0)
        return folder;
    return wf_path_join(arena, wf_path_folder(arena, folder), "libexec/wfrun");
}

struct wf_app *wf_app_new(const char *state_folder) {
    struct wf_app *app = wf_calloc(1, sizeof *app);
    pthread_mutex_init(&app->mutex, NULL);
    app->state_folder = wf_strdup(&app->arena, state_folder);
    app->helpers = find_helpers(&app->arena);
    app->keepers = wf_keepers_new(wf_path_join(&app->arena, app->helpers, "wfkeeper"));
    app->http = wf_http_new();
    app->exporter = wf_exporter_new(app->http);
    app->watch = wf_watch_new();
    app->server_lock = -1;
    return app;
}

struct wf_programs *wf_app_share_programs(struct wf_app *app) {
    if (!app->programs)
        app->programs = wf_programs_new();
    return app->programs;
}

bool wf_app_finish_traces(struct wf_app *app, struct wf_error *err) {
    struct wf_exporter *exporter = app->exporter;
    app->exporter = NULL;
    return wf_exporter_close(exporter, err);
}

void wf_app_free(struct wf_app *app) {
    if (!app)
        return;
    wf_app_finish_traces(app, &(struct wf_error){0});
    wf_watch_free(app->watch);
    wf_programs_free(app->programs);
    wf_http_free(app->http);
    wf_keepers_free(app->keepers);
    wf_journal_close(app->journal);
    if (app->server_lock >= 0)
        close(app->server_lock);
    pthread_mutex_destroy(&app->mutex);
    wf_arena_release(&app->arena);
    free(app);
}

struct wf_journal *wf_app_journal(struct wf_app *app, bool create, struct wf_error *err) {
    pthread_mutex_lock(&app->mutex);
    if (!app->journal) {
        app->journal = wf_journal_open(app->state_folder, create, err);
        if (app->journal && app->lacks_mounts)
            wf_journal_spare_home(app->journal);
    }
    struct wf_journal *journal = app->journal;
    pthread_mutex_unlock(&app->mutex);
    return journal;
}

struct wf_journal *wf_app_find_run(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                   const char *name, struct wf_run_record *run,
                                   struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (journal && wf_journal_find_run(journal, arena, tenant, name, run, err))
        return journal;
    if (err->kind == WF_ERR_NOT_FOUND) {
        wf_error_set(err, WF_ERR_NOT_FOUND, "there is no run '%s'", name);
        wf_error_hint(err, "`wfrun runs` lists them; --state names another state folder");
    }
    return NULL;
}
