#include "gate/run.h"

#include "base/clock.h"
#include "gate/artifacts.h"
#include "gate/budget.h"
#include "gate/history.h"
#include "gate/secrets.h"
#include "gate/shared.h"
#include "gate/world.h"
#include "journal/sealing.h"

#include <stdlib.h>

bool wf_run_open(struct wf_run *run, struct wf_error *err) {
    struct wf_shared *shared = run->shared = wf_calloc(1, sizeof *shared);
    pthread_mutex_init(&shared->mutex, NULL);
    shared->awaited.arena = shared->unheeded.arena = shared->trusted_paths.arena =
        shared->allowed_calls.arena = shared->allowance_takers.arena = shared->kept_effects.arena =
            &shared->arena;
    shared->secrets = run->secrets;
    if (!run->secrets && run->world->needs_credentials) {
        shared->secrets = wf_secrets_new();
        wf_secrets_add_environment(shared->secrets, run->world, run->program);
    }
    if (run->journal)
        wf_journal_guard(run->journal, run->id, shared->secrets);
    return wf_budget_open(run, err) && wf_run_history_open(run, err);
}

void wf_run_close(struct wf_run *run) {
    wf_run_history_close(run);
    wf_artifacts_close(run);
    if (run->journal)
        wf_journal_guard(run->journal, run->id, NULL);
    if (!run->secrets)
        wf_secrets_free(run->shared->secrets);
    pthread_mutex_destroy(&run->shared->mutex);
    wf_arena_release(&run->shared->arena);
    free(run->shared);
    run->shared = NULL;
}

void wf_run_halt(const struct wf_run *run, const struct wf_error *err) {
    struct wf_shared *shared = run->shared;
    if (err->kind == WF_ERR_CANCELLED)
        return;
    pthread_mutex_lock(&shared->mutex);
    if (!atomic_load(&shared->faulted))
        shared->fault = *err;
    atomic_store(&shared->faulted, true);
    pthread_mutex_unlock(&shared->mutex);
}

bool wf_run_stopping(const struct wf_run *run) {
    return wf_cancel_raised(run->stop) || atomic_load(&run->shared->faulted);
}

const struct wf_error *wf_run_fault(const struct wf_run *run) {
    return atomic_load(&run->shared->faulted) ? &run->shared->fault : NULL;
}

const struct wf_value *wf_run_awaited(const struct wf_run *run, struct wf_arena *arena,
                                      size_t skipped) {
    struct wf_shared *shared = run->shared;
    struct wf_list_builder ids = {.arena = arena};
    pthread_mutex_lock(&shared->mutex);
    for (size_t i = skipped; i < shared->awaited.count; i++)
        wf_list_add(&ids, wf_int(arena, shared->awaited.items[i]->integer));
    pthread_mutex_unlock(&shared->mutex);
    return wf_list_done(&ids);
}

const struct wf_value *wf_run_field(const struct wf_run *run, struct wf_arena *arena,
                                    const char *name) {
    if (strcmp(name, "id") == 0)
        return wf_string(arena, run->about.name);
    if (strcmp(name, "url") == 0 && run->about.site)
        return wf_stringf(arena, "%s/#/runs/%s", run->about.site, run->about.name);
    const char *started = wf_format_time(arena, run->about.created_ms);
    if (strcmp(name, "date") == 0)
        return wf_stringf(arena, "%.10s", started);
    return strcmp(name, "started") == 0 ? wf_string(arena, started) : NULL;
}
