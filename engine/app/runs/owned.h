/* A run that this process owns, for engine/app alone. It holds the run's lock and its program until
 * it is closed. One thread prepares and executes it; others may only interrupt it.
 *
 * Its record pins two objects:
 *   definition: {target, folder, sources}
 *   settings:   {workdir, trusted, env, allow, deny, model, default_model, jobs, max_memory, out,
 * epoch, retried_at, edited_at, redos, stale_files, overtaken}; gate/run.h explains the last six. A
 * run with `state` may have edited_in, the epoch of its last --edited. A
 * server adds tenants, unconfined and max_tool_memory, as in app/service.h. */
#ifndef WF_APP_RUNS_OWNED_H
#define WF_APP_RUNS_OWNED_H

#include "app/load/load.h"
#include "app/state.h"
#include "gate/mode.h"
#include "gate/world.h"
#include "io/seclusion.h"

#include <stdatomic.h>

/* What ends one execution early. */
struct wf_stop_flags {
    struct wf_cancel *stop, *abort;
};

struct wf_owned_run {
    struct wf_app *app;
    struct wf_journal *journal;
    struct wf_arena arena;
    struct wf_run_record record;
    struct wf_run_lock lock;
    const struct wf_program *program;
    struct wf_loaded loaded; /* of that program */
    struct wf_mcp *mcp;      /* a server that listed its tools stays up for the first execution */
    const struct wf_world *world; /* a test's, or else `real_world` */
    struct wf_world real_world;   /* wf_host_world, with the tenant's secrets */
    struct wf_secluder secluder;  /* of a served run */
    struct wf_tool_lists tool_lists;
    const struct wf_value *inputs;        /* bound, with defaults */
    const struct wf_value *changed_files; /* as in gate/run.h */
    struct wf_secrets *secrets;           /* once its inputs are read; NULL in a test */
    const struct wf_origins *origins;
    struct wf_list_builder warnings;     /* [{message, hint}], for the next execution */
    const struct wf_mode *mode;          /* of a run that goes on */
    const struct wf_value *cancel_error; /* of a cancel without a replay; or NULL */
    const char *awaited; /* as JSON, the ids of the requests that it last came to rest on */
    struct wf_progress_hook progress;
    bool resumed, edited;
    bool ended; /* executing it does nothing */

    pthread_mutex_t seclusion_mutex; /* of the next two */
    struct wf_arena seclusion_arena;
    const struct wf_seclusion *seclusion; /* NULL until a process needs it */

    /* A cancel raises the first pair, and its `finally` runs under the second. */
    struct wf_stop_flags stops[2];
    atomic_int interrupts;
    int64_t grace_ms; /* after an interrupt */
};

/* NULL when no descriptor is left. */
struct wf_owned_run *wf_owned_new(struct wf_app *app, struct wf_error *err);

/* Reads the tenant's secrets, and sets the secluder. wf_owned_load begins with this. */
bool wf_owned_enter_tenant(struct wf_owned_run *owned, struct wf_error *err);

/* Compiles the record's definition, from its pinned sources unless `from_disk`, and pins those. */
bool wf_owned_load(struct wf_owned_run *owned, bool from_disk, struct wf_diags *diags,
                   struct wf_error *err);

/* Takes the run's lock and reads its record. One of the other two follows. */
bool wf_owned_take_over(struct wf_owned_run *owned, const char *tenant, const char *name,
                        struct wf_error *err);
bool wf_owned_prepare_resume(struct wf_owned_run *owned, const struct wf_resume *resume,
                             struct wf_diags *diags, struct wf_error *err);
bool wf_owned_prepare_cancel(struct wf_owned_run *owned, bool with_finally, struct wf_error *err);

/* Has the events that its program waits for sealed as their `returns` say, from now on. */
bool wf_owned_mark_events(struct wf_owned_run *owned, struct wf_error *err);

/* Sends the notifications of a run that was set aside, as far as it can be loaded. */
void wf_owned_tell_of_fault(struct wf_owned_run *owned, const struct wf_value *fault);

/* Finishes the migration of a run that format 1 stored. It does nothing for any other.
 * With `may_edit`, the files on the disk stand in for a pinned workflow that is now refused. */
bool wf_owned_migrate(struct wf_owned_run *owned, bool may_edit, struct wf_error *err);

const struct wf_value *wf_owned_setting(const struct wf_owned_run *owned, const char *name);
void wf_owned_set(struct wf_owned_run *owned, const char *name, const struct wf_value *value);
/* The run's own model, or NULL. */
const char *wf_owned_model(const struct wf_owned_run *owned);
WF_PRINTF(3, 4)
void wf_owned_warn(struct wf_owned_run *owned, const char *hint, const char *format, ...);

/* Gathers the secrets that are known before it executes, and opens what its record has sealed. */
bool wf_owned_open_secrets(struct wf_owned_run *owned, struct wf_error *err);

/* The checks before anything runs. Each fails with what to do. */
bool wf_preflight_inputs(struct wf_owned_run *owned, struct wf_error *err);
/* Also stores them among the settings. */
bool wf_preflight_options(struct wf_owned_run *owned, const struct wf_run_options *options,
                          struct wf_error *err);
/* With `pin`, takes the values of `env` from this process. */
bool wf_preflight_environment(struct wf_owned_run *owned, bool pin, struct wf_error *err);
bool wf_preflight_models(struct wf_owned_run *owned, struct wf_error *err);

struct wf_caller;
/* Copies the artifacts among `outputs` to `folder`, and returns the outputs with the new paths. */
const struct wf_value *wf_deliver(const struct wf_caller *caller, const struct wf_value *outputs,
                                  const char *folder, struct wf_error *err);

#endif
