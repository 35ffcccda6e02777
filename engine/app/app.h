/* Everything that the command line and the server do to runs: start, resume, cancel, decide, look
 * and tidy. Safe to call from any thread. Only the process that owns a run executes it, and a run
 * has one owner at a time. Another tenant's run or request is WF_ERR_NOT_FOUND. Values come back in
 * the caller's arena. */
#ifndef WF_APP_APP_H
#define WF_APP_APP_H

#include "gate/event.h"
#include "journal/status.h"
#include "lang/source/diag.h"

#define WF_DEFAULT_TENANT "default"

/* One to a process. The state folder is opened by the first call that needs it, and created only
 * by a run that has passed its checks. */
struct wf_app;

struct wf_app *wf_app_new(const char *state_folder);
void wf_app_free(struct wf_app *app); /* accepts NULL; close its runs first */
/* For a server, before it has threads: from now on runs share their programs (load/programs.h). */
struct wf_programs *wf_app_share_programs(struct wf_app *app);
/* Sends the last spans and traces no more. No run may be executing. False if any span was lost. */
bool wf_app_finish_traces(struct wf_app *app, struct wf_error *err);

/* Starting and continuing */

/* A run that this process owns. */
struct wf_owned_run;
struct wf_firing;
struct wf_tool_lists;
struct wf_turn;
struct wf_world;

/* What a person sets for a run. Each field may be NULL or 0. */
struct wf_run_options {
    const struct wf_value *allow, *deny; /* lists of tool names and risks; a resume adds to them */
    const char *model;                   /* from --model; else the run's own, else WFRUN_MODEL */
    int64_t jobs, max_memory;
    const char *out;    /* absolute: where files among the outputs are copied */
    bool shared_policy; /* `allow` and `deny` serve many workflows, and may name others' tools */
};

struct wf_start {
    const char *tenant;
    const char *id;  /* NULL for a new one */
    const char *key; /* or NULL; one that is used again counts as the id of its first run */
    const struct wf_value *target; /* see load.h */
    const struct wf_value
        *sources;                  /* to compile in place of the disk, outliving the run; or NULL */
    const char *folder;            /* absolute: where the target's paths start */
    const char *workdir;           /* absolute: where data paths start */
    const struct wf_value *inputs; /* name -> value; or NULL */
    const struct wf_value *texts;  /* name -> text to read by its schema, which wins; or NULL */
    bool inputs_trusted;
    /* One more turn that the run takes (journal/turns.h), or NULL. Its `workflow` may be NULL. */
    const struct wf_turn *turn;
    /* Of a test, and they outlive its run; else NULL and 0. */
    const struct wf_world *world;
    const struct wf_tool_lists *tool_lists;
    int64_t started_ms;
    /* Above 0, the run goes into a server's queue (service.h), unless its tenant has that many
     * there (WF_ERR_LIMIT). The caller closes it without executing it. */
    int64_t queue_limit;
    const struct wf_value *trigger; /* what the run shows of the one that started it; or NULL */
    const struct wf_value *brought; /* by that trigger; its secrets stay secret in the inputs */
    struct wf_firing *firing; /* is recorded with the run, and says whether one was made; or NULL */
    struct wf_run_options options;
};

/* Checks everything, then records the run. NULL, and nothing has run, with errors in `diags` or
 * else in `err`. `diags` may hold warnings either way. An `id` that exists gives that run if the
 * request is the same (executing it goes on with it, unless it has ended), else WF_ERR_CONFLICT. */
struct wf_owned_run *wf_app_start(struct wf_app *app, const struct wf_start *start,
                                  struct wf_diags *diags, struct wf_error *err);

struct wf_resume {
    const char *tenant;
    const char *id; /* NULL for the newest run that can go on, and is not overtaken */
    bool edited, dry_run;
    bool starts_servers; /* for a dry run of an edit; any other asks its MCP servers anyway */
    const char *from;    /* a step's id, or NULL */
    const struct wf_world *world; /* as in wf_start */
    bool rollback;                /* undo the run's finished effects instead of going on */
    struct wf_run_options options;
};

/* Fails as wf_app_start does; WF_ERR_CONFLICT names the process that owns the run. */
struct wf_owned_run *wf_app_resume(struct wf_app *app, const struct wf_resume *resume,
                                   struct wf_diags *diags, struct wf_error *err);

const char *wf_owned_id(const struct wf_owned_run *owned);

/* Runs until the run ends, must wait, or is interrupted; call it again once a request
 * is decided. False when the state or the cluster fails it: the run is then resumable. A finished
 * rollback leaves the run cancelled, with `rollback: "succeeded"` in its report. */
bool wf_owned_execute(struct wf_owned_run *owned, const struct wf_observer *observer,
                      enum wf_run_status *status, struct wf_error *err);

/* For a run that is waiting: stays with it while the runs that it is behind are at work. True when
 * it is to be executed again. Before the first pause, `tell`, unless NULL, gets its `behind`. */
bool wf_owned_await_turn(struct wf_owned_run *owned, void (*tell)(void *, const struct wf_value *),
                         void *context);

/* Of a run that has just been started: its `behind`, or NULL when it need not wait for a turn. */
const struct wf_value *wf_owned_behind(const struct wf_owned_run *owned, struct wf_arena *arena);

/* Whether it waits, and something that it waits for has come or is due in under a minute. */
bool wf_owned_wakes_soon(const struct wf_owned_run *owned);
/* For such a run: returns once it can be executed again, or false when it is interrupted. */
bool wf_owned_sleep(struct wf_owned_run *owned);

/* Safe in a signal handler. Nothing new starts and reads are cut short. An effect in flight has
 * WF_GRACE_MS to finish, or until a second call. */
enum { WF_GRACE_MS = 2000 };
void wf_owned_interrupt(struct wf_owned_run *owned);
/* Another grace for interrupts. Call it before executing. */
void wf_owned_set_grace(struct wf_owned_run *owned, int64_t milliseconds);

/* For a function that owns its run: it is given the run, to interrupt it, and at the end NULL. */
typedef void wf_watcher(struct wf_owned_run *owned);

void wf_owned_close(struct wf_owned_run *owned); /* accepts NULL */

struct wf_cancel_request {
    const char *tenant, *run;
    bool skip_finally;
    const struct wf_observer *observer; /* or NULL */
    wf_watcher *watch;                  /* or NULL */
    bool spares_rollback;               /* a run that is being rolled back is left as it is */
    bool sleeps;                        /* through the short waits of its `finally` */
};

/* Ends a run for good and runs its `finally`; if it cannot be replayed, its error says that this
 * was left out. A run with another owner is told to stop, and this returns at once with `*status`
 * WF_RUN_RUNNING. WF_ERR_CONFLICT when it has succeeded. */
bool wf_app_cancel(struct wf_app *app, const struct wf_cancel_request *request,
                   enum wf_run_status *status, struct wf_error *err);

/* Deciding */

struct wf_new_decision {
    const char *tenant, *request;
    /* An approval takes approve or reject; a question answer or reject; an in_doubt done, retry or
     * fail; a budget approve (as much again), answer (new limits) or reject. */
    const char *decision;
    const struct wf_value *value; /* of an answer, or the output of `done`; or NULL */
    const char *text;             /* instead of `value`: to be read by the request's schema */
    const char *reason;           /* of a rejection; or NULL */
    /* Of an approval: name -> a new argument, and name -> a text to read as one. Or NULL. */
    const struct wf_value *args, *arg_texts;
    const char *by;      /* as it is recorded */
    const char *name;    /* as `to` knows them: a login name, or a token's. NULL matches no `to` */
    bool is_scripted;    /* by a test, which has no secrets */
    bool through_server; /* a server then carries the run on, whoever started it */
};

/* Returns the request as decided; after an edit with the new `args`, and those that differ as
 * `edited`. WF_ERR_INPUT, WF_ERR_GUARD and WF_ERR_DENIED (by `to`) leave it pending;
 * WF_ERR_CONFLICT says who decided it first. */
const struct wf_value *wf_app_decide(struct wf_app *app, struct wf_arena *arena,
                                     const struct wf_new_decision *decision, struct wf_error *err);

/* Looking. Each returns NULL on failure. Times are ISO text. */

enum wf_report_depth {
    WF_REPORT_NO_STEPS,
    WF_REPORT_STEPS,
    WF_REPORT_STEP_OUTPUTS, /* each step has its `output` too, unless that is large; a loop, `each`
                             */
};

/* {run, workflow, status, outputs, error, steps, pending, usage, inputs, created, updated,
 * artifacts, owner?, rollback?, overtaken_by?, trigger?, call? (its tool, if it is one call)}.
 *   served: there, and true, when a live server carries the run on; and queued, likewise, when it
 *           is running but waits for its turn
 *   behind: of one that waits in a line (journal/turns.h), the first there: [{run, status, turn}]
 *   state, saved: with the steps, the saved values that it read, and those that it left
 *   error: null, or {kind, message, hint, step?, file?, line?, col?}
 *   steps: [{id (its path), kind, tool?, status, attempts, decided_by, summary?, error?, started,
 *           ms, items?: {done, failed, waiting, total}}], in the order in which they started.
 *           status: running, succeeded, partial, failed, skipped, waiting or interrupted
 *   warnings: with the steps, [{message, step?, hint?}]: the first 100 that differ
 *   usage: {model_calls, input_tokens, output_tokens, cost, tool_calls}
 *   artifacts: [{path, step, bytes}] */
const struct wf_value *wf_app_report(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                     const char *run, enum wf_report_depth depth,
                                     struct wf_error *err);

/* The status of that report alone. */
bool wf_app_status(struct wf_app *app, const char *tenant, const char *run,
                   enum wf_run_status *status, struct wf_error *err);

struct wf_run_filter {
    const char *tenant;
    const char *status, *workflow; /* or NULL */
    const char *before;            /* a run's id: only older ones; or NULL */
    int64_t limit;
    int64_t since_ms, until_ms; /* of its start; 0 for no bound */
    const char *search; /* its id, or a part of an input's value that is no secret; or NULL */
    bool with_detail;   /* adds inputs? and error? where they are small */
};
/* Newest first: [{run, workflow, status, created, updated, pending (a count), queued?, trigger?}].
 */
const struct wf_value *wf_app_runs(struct wf_app *app, struct wf_arena *arena,
                                   const struct wf_run_filter *filter, struct wf_error *err);

struct wf_request_filter {
    const char *tenant;
    const char *run, *tool; /* or NULL */
    const char *after;      /* a request's id: only newer ones; or NULL */
    int64_t limit;          /* 0 for none */
};
/* The pending ones, oldest first: [{id, run, workflow, kind, step, tool, args, created, ...}].
 * `tool` and `args` may be null. Each has a `message`: the question, or why a person is needed. An
 * approval may add risk, description, action (the command or HTTP request that would run, secrets
 * as their templates) and files ([{path, bytes, sha256}]); a question adds schema; a budget adds
 * used and limits. Under `approval` or `to` it may have about, to (a list) and edit (name ->
 * schema). */
const struct wf_value *wf_app_requests(struct wf_app *app, struct wf_arena *arena,
                                       const struct wf_request_filter *filter,
                                       struct wf_error *err);

/* [{seq, time, type, step?, ...its data}]: at most `limit`, after `after_seq`. */
const struct wf_value *wf_app_events(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                     const char *run, int64_t after_seq, int64_t limit,
                                     struct wf_error *err);

struct wf_call_filter {
    const char *tenant, *run;
    const char *step;     /* and the steps inside it; or NULL */
    int64_t after, limit; /* a call's id, and the size of a page; each may be 0 */
};
/* Every attempt of each call, oldest first:
 *   {id, step, kind: "tool", tool, status, started, ms, args, summary?, output?, error?}
 *   {id, step, kind: "model", model, status, started, ms, request: {system?, messages, schema?,
 *    tools?}, reply?: {message, value?}, error?, input_tokens, output_tokens}
 * status: started (no answer yet), succeeded, failed or in_doubt. One that did not succeed, and was
 * made again, has `retried: true`.
 * A request that repeats more than 8 messages of an earlier one in the list has `continues: {call,
 * messages (a count)}` in their place, and of its other fields only those that differ.
 * `has_more` may be NULL. */
const struct wf_value *wf_app_calls(struct wf_app *app, struct wf_arena *arena,
                                    const struct wf_call_filter *filter, bool *has_more,
                                    struct wf_error *err);

/* The events of the filter's step, or of the run; `after` is a `seq`. */
const struct wf_value *wf_app_log(struct wf_app *app, struct wf_arena *arena,
                                  const struct wf_call_filter *filter, struct wf_error *err);

/* Tidying */

struct wf_gc {
    const char *tenant;
    /* The ids of the runs to remove, of any age or status; or NULL. If one is unknown
     * (WF_ERR_NOT_FOUND) or has an owner (WF_ERR_CONFLICT), none is removed. */
    const struct wf_value *runs;
    int64_t older_than_ms; /* since their last change */
    bool failed;     /* also failed and partial runs with no loose end (journal/retention.h) */
    bool unfinished; /* also runs that could still go on; never one with an owner */
    bool uploads;    /* also the uploads as old that no run names any longer */
    bool dry_run;
    const char *workdir; /* holds the tenants' working folders; NULL for that of the state */
};
/* Removes runs with their artifacts, and gives the space back: {runs: [ID...], uploads (a count),
 * freed_bytes, failed_kept (how many failed or partial runs of that age stay)}. */
const struct wf_value *wf_app_gc(struct wf_app *app, struct wf_arena *arena, const struct wf_gc *gc,
                                 struct wf_error *err);

#endif
