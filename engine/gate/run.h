/* One execution of a run: what all of its calls share. The app fills it in and opens it. From then
 * on it is constant, but for `shared`, and safe to use from any thread. It borrows everything. */
#ifndef WF_GATE_RUN_H
#define WF_GATE_RUN_H

#include "gate/result.h"
#include "gate/span.h"
#include "io/http.h"
#include "journal/journal.h"
#include "lang/program/workflow.h"

struct wf_backend;
struct wf_caller;
struct wf_tool_call;
struct wf_world;

struct wf_run_about {
    const char *name, *uuid, *tenant;
    int64_t created_ms;
    const char *site; /* where people reach the server's page */
    bool is_triggered;
    bool is_served; /* so a server wakes it from a wait */
};

/* Absolute, and through links. */
struct wf_run_folders {
    const char *work, *artifacts;
    const struct wf_value *own_files; /* the list of the files that define the run */
};

/* What whoever started it gave. */
struct wf_run_given {
    const struct wf_value *inputs;       /* of the top workflow */
    const struct wf_value *env;          /* name -> text, as pinned */
    const struct wf_value *allow, *deny; /* lists from the command line */
    const char *model;                   /* or NULL */
};

/* What came before this execution. All zero for the first. */
struct wf_run_past {
    bool resumed, rolling_back;
    bool is_overtaken; /* so another run may have had the effects that it has yet to have */
    /* Counts the times that a failed run was resumed. A failure replays within its epoch. */
    int64_t epoch;
    int64_t edited_at;            /* the newest call before the last edit; 0 without one */
    int64_t retried_at;           /* the same, for the last resume that tried failures again */
    const struct wf_value *redos; /* a top-level step's id -> times redone on purpose */
    const struct wf_value *stale_files;   /* path -> the newest call that saw an older version */
    const struct wf_value *changed_files; /* path -> true, for those that no new call may read */
};

/* `call->args` are bound and guarded. */
typedef enum wf_outcome wf_skill_runner(const struct wf_caller *caller,
                                        const struct wf_tool_call *call, struct wf_result *result);

struct wf_run {
    int64_t id;
    const struct wf_program *program;
    struct wf_run_about about;
    struct wf_run_folders folders;
    struct wf_run_given given;
    struct wf_run_past past;

    struct wf_journal *journal; /* NULL in a worker */
    const struct wf_world *world;
    const struct wf_backend *const *backends; /* by kind */
    wf_skill_runner *run_skill;
    struct wf_http *http;
    struct wf_observer observer; /* `notify` may be NULL */
    struct wf_progress_hook progress;
    const struct wf_tracer *tracer;
    struct wf_secrets *secrets;       /* those known before it opens, which it adds to; or NULL */
    const struct wf_origins *origins; /* or NULL */
    const struct wf_cancel *stop;     /* nothing new starts, and reads end */
    const struct wf_cancel *abort;    /* effects end too */

    struct wf_shared *shared; /* what changes while it runs */
};

/* Close it even after a failure. */
bool wf_run_open(struct wf_run *run, struct wf_error *err);
void wf_run_close(struct wf_run *run);

/* Stops it, resumable, for `err`; but not for WF_ERR_CANCELLED, which has done so. */
void wf_run_halt(const struct wf_run *run, const struct wf_error *err);
/* True once it is interrupted, or halted. */
bool wf_run_stopping(const struct wf_run *run);
/* What halted it, or NULL. */
const struct wf_error *wf_run_fault(const struct wf_run *run);
/* The list of the ids of the requests that it has waited on, but for the first `skipped`. */
const struct wf_value *wf_run_awaited(const struct wf_run *run, struct wf_arena *arena,
                                      size_t skipped);

/* What `run.NAME` is, wherever it stands; NULL for another name. */
const struct wf_value *wf_run_field(const struct wf_run *run, struct wf_arena *arena,
                                    const char *name);

#endif
