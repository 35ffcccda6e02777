/* What every call of one execution of a run shares, and how a call ends. */
#ifndef WF_GATE_CALLER_H
#define WF_GATE_CALLER_H

#include "gate/span.h"
#include "io/http.h"
#include "io/process.h"
#include "journal/requests.h"
#include "lang/program/workflow.h"
#include "mcp/client.h"

#include <stdatomic.h>

enum wf_outcome {
    WF_DONE,
    WF_FAILED,
    WF_SKIPPED,
    WF_WAITING, /* for a person: the request is recorded, and a replay comes back to it */
    WF_STOPPED, /* by an interrupt, a fault of the state, or a failure elsewhere */
    WF_UNKNOWN, /* in a replay alone: the journal does not hold it */
};

enum wf_decider { WF_BY_AUTHOR, WF_BY_MODEL, WF_BY_FALLBACK, WF_BY_PERSON, WF_DECIDER_COUNT };
extern const char *const wf_decider_names[WF_DECIDER_COUNT];

/* The envelope of a call or a step. It starts zeroed, and lives in the caller's arena. */
struct wf_result {
    const struct wf_value *output;
    const char *summary; /* NULL: the output, cut short */
    /* With WF_FAILED: {kind, message, hint, step, file?, line?, col?}. */
    const struct wf_value *error;
    const struct wf_value *errors, *rounds, *items; /* of `for_each` and `repeat` */
    const struct wf_value *args;                    /* of a tool call, as bound */
    enum wf_decider decided_by;
    int64_t attempts;
    int64_t call;           /* the journal's id of a tool call */
    int64_t retry_after_ms; /* the least wait that the other side asked for */
    bool trusted;           /* built only from what the author and the command line gave */
    bool partial;           /* done, but past a failure or with work left undone */
    bool final;             /* a failure that `retry` must not try again */
    bool discard;  /* the answers were the fault: trying again must ask anew, not replay them */
    bool checked;  /* the step's runner has applied `returns` and `check` itself */
    bool in_doubt; /* it waits on an effect in doubt, which no failure beside it may hide */
    bool depends;  /* it is unknown only because a step that it reads is */
};

struct wf_caller;
struct wf_stand_in;
struct wf_tool_call;

/* `call->args` are bound and guarded. */
typedef enum wf_outcome wf_skill_runner(const struct wf_caller *caller,
                                        const struct wf_tool_call *call, struct wf_result *result);

struct wf_harness {
    /* Set by the app before wf_harness_open, and constant from then on. */
    struct wf_journal *journal; /* NULL in a worker */
    struct wf_keepers *keepers;
    struct wf_http *http;
    const struct wf_tracer *tracer;
    struct wf_mcp *mcp;
    struct wf_observer observer; /* `notify` may be NULL */
    wf_skill_runner *run_skill;
    const struct wf_stand_in *stand_in; /* NULL outside a test */
    const struct wf_program *program;
    int64_t run;
    const char *name, *uuid, *tenant;
    int64_t created_ms;
    const char *workdir, *artifacts, *helpers; /* absolute, through links */
    const struct wf_value *own_files;          /* the list of the files that define the run */
    int calls_lock;
    const struct wf_value *allow, *deny; /* lists from the command line */
    const char *model;                   /* or NULL */
    const struct wf_value *env;          /* name -> text, as pinned */
    const struct wf_value *inputs;       /* of the top workflow */
    /* Counts the times that a failed run was resumed. A failure replays within its epoch. */
    int64_t epoch;
    bool resumed, dry_run;
    bool rolling_back;
    int64_t edited_at;                    /* the newest call before the last edit; 0 without one */
    const struct wf_value *redos;         /* a top-level step's id -> times redone on purpose */
    const struct wf_value *stale_files;   /* path -> the newest call that saw an older version */
    const struct wf_value *changed_files; /* path -> true, for those that no new call may read */
    const struct wf_cancel *stop;         /* nothing new starts, and reads end */
    const struct wf_cancel *abort;        /* effects end too */

    struct wf_shared *shared; /* what changes while it runs */
};

/* Calls under `key`, up to `last_call`, may come again under other keys. */
struct wf_shift {
    const char *key;
    int64_t last_call; /* 0 for none */
};

/* Where a call stands in its run. Steps pass changed copies down. */
struct wf_caller {
    const struct wf_harness *harness;
    struct wf_arena *arena; /* of this thread */
    const struct wf_workflow *workflow;
    const char *key;     /* the same in every replay, and unique to this call */
    const char *step;    /* the path that people see */
    const char *attempt; /* which try of each enclosing `retry` this is */
    int64_t redo;        /* deliberate redos, which make every call new */
    const char *salt;    /* discarded tries, which make reads and model calls new */
    const char *queue;   /* or NULL */
    struct wf_shift shift;
    int64_t deadline_ms; /* monotonic; 0 for none */
    bool replay_only;    /* make no new call */
    bool settle_doubts;  /* even in a replay, ask the probe or a person about a call in doubt */
    bool keep_failures;  /* a failed tool call or an overflow was observed: it replays for good */
    struct wf_open_span *span; /* NULL unless the run is traced */
    atomic_bool *worked;       /* raised when anything new is done */
};

bool wf_harness_open(struct wf_harness *harness, struct wf_error *err);
void wf_harness_close(struct wf_harness *harness);

/* True once it is interrupted, or its state has failed. */
bool wf_harness_stopping(const struct wf_harness *harness);
/* The fault of the state that stopped it, or NULL. Read it once no step runs. */
const struct wf_error *wf_harness_fault(const struct wf_harness *harness);
/* The list of the ids of the requests that it has waited on. */
const struct wf_value *wf_harness_awaited(const struct wf_harness *harness, struct wf_arena *arena);

/* A copy whose key ends in the formatted text. */
WF_PRINTF(2, 3)
struct wf_caller wf_caller_under(const struct wf_caller *caller, const char *format, ...);
/* From here on, an effect that was had under its key up to `last_call` is not had again unasked. */
void wf_caller_shift(struct wf_caller *caller, int64_t last_call);
struct wf_wait wf_caller_wait(const struct wf_caller *caller);

/* Puts `err` into the result and returns WF_FAILED; but a WF_ERR_STATE stops the whole run, and
 * that and WF_ERR_CANCELLED return WF_STOPPED. */
enum wf_outcome wf_caller_fail(const struct wf_caller *caller, const struct wf_error *err,
                               struct wf_result *result);
/* Stops the whole run, resumable, for `err`; but not for WF_ERR_CANCELLED, which has done so. */
void wf_caller_halt(const struct wf_caller *caller, const struct wf_error *err);
/* As wf_caller_fail, for an error that the journal holds. */
enum wf_outcome wf_caller_fail_again(const struct wf_caller *caller, const struct wf_value *error,
                                     struct wf_result *result);

void wf_caller_emit(const struct wf_caller *caller, enum wf_event_type type,
                    const struct wf_value *data);
/* To the observer alone. */
void wf_caller_show(const struct wf_caller *caller, enum wf_event_type type,
                    const struct wf_value *data);
/* An event with just a `message`. */
WF_PRINTF(3, 4)
void wf_caller_say(const struct wf_caller *caller, enum wf_event_type type, const char *format,
                   ...);

/* WF_DONE with the decision, or WF_WAITING once the request is recorded. The caller gives the
 * request its run, its step and, unless it has one, its key. */
enum wf_outcome wf_caller_ask(const struct wf_caller *caller, struct wf_request request,
                              struct wf_decision *decision, struct wf_result *result);
/* Fails with who rejected `what`, and why. */
enum wf_outcome wf_caller_rejected(const struct wf_caller *caller, const char *what,
                                   const struct wf_decision *decision, struct wf_result *result);
/* Whether an error is one of those, and not that of a doubt which was resolved as failed. */
bool wf_is_rejection(const struct wf_value *error);

/* Journals something nondeterministic under the caller's key. `*value` is NULL until it is put. */
enum wf_outcome wf_caller_note(const struct wf_caller *caller, const struct wf_value **value,
                               struct wf_result *result);
enum wf_outcome wf_caller_put_note(const struct wf_caller *caller, const struct wf_value *value,
                                   struct wf_result *result);

/* A digest of `parts` and of the caller's redos. With `salted`, of its discarded tries too. */
const char *wf_caller_fingerprint(const struct wf_caller *caller, const struct wf_value *parts,
                                  bool salted);

/* What `run.NAME` is, wherever it stands; NULL for another name. */
const struct wf_value *wf_run_field(const struct wf_harness *harness, struct wf_arena *arena,
                                    const char *name);
const char *wf_result_summary(struct wf_arena *arena, const struct wf_result *result);

#endif
