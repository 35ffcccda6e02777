/* Tool and model calls. Each attempt is a row: an intent, which its result then completes.
 *
 * Invariants:
 * - Attempts are appended, never replaced, and their ids grow.
 * - An attempt that succeeded never changes again.
 * - An effect's intent and its result are durable. */
#ifndef WF_JOURNAL_CALLS_H
#define WF_JOURNAL_CALLS_H

#include "journal/journal.h"
#include "journal/key.h"

enum wf_call_status {
    WF_CALL_STARTED, /* no answer yet, or its process died */
    WF_CALL_SUCCEEDED,
    WF_CALL_FAILED,      /* for certain, or it is safe to make again */
    WF_CALL_INTERRUPTED, /* safe to make again, and no failure to replay */
    WF_CALL_IN_DOUBT,
    WF_CALL_ABANDONED, /* it failed its step, but its effect may have happened */
    WF_CALL_STATUS_COUNT
};

struct wf_intent {
    int64_t run;
    struct wf_call_key key;
    const char *step, *name, *fingerprint;
    int64_t epoch;
    const char *attempt;
    const char *effect; /* NULL for a read */
    bool idempotent, is_model;
    const char *idempotency_key, *allowed_by; /* or NULL */
    /* A tool's arguments, or a model's {messages, ...}, whose messages are each stored once. */
    const struct wf_value *args;
    const struct wf_value *files;  /* the list of the paths that it names, or NULL */
    const struct wf_value *remote; /* what names it to a cluster, or NULL */
    bool durable;
};
bool wf_journal_begin_call(struct wf_journal *journal, const struct wf_intent *intent, int64_t *id,
                           struct wf_error *err);

struct wf_call_end {
    int64_t run, id;
    enum wf_call_status status;
    bool unanswered; /* an effect that may have happened, though it did not succeed */
    int64_t epoch;
    const char *summary;                   /* or NULL */
    const struct wf_value *output, *error; /* or NULL */
    int64_t input_tokens, output_tokens;
    double cost;
    const struct wf_value *files;     /* [{path, version, is_data}], or NULL */
    const struct wf_value *artifacts; /* [{path, bytes}], already on disk; or NULL */
    const char *folder;               /* in which they lie */
    bool durable;
};
bool wf_journal_end_call(struct wf_journal *journal, const struct wf_call_end *end,
                         struct wf_error *err);

struct wf_attempt {
    int64_t id;
    enum wf_call_status status;
    struct wf_call_key key;
    const char *fingerprint, *attempt, *idempotency_key, *allowed_by;
    const char *effect; /* as in its intent */
    int64_t epoch;
    bool idempotent, unanswered;
    const struct wf_value *error, *files, *remote;
};
/* Oldest first. */
struct wf_attempts {
    struct wf_attempt *items;
    size_t count;
};
bool wf_journal_attempts(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                         struct wf_call_key key, struct wf_attempts *attempts,
                         struct wf_error *err);
bool wf_journal_attempt(struct wf_journal *journal, struct wf_arena *arena, int64_t id,
                        struct wf_attempt *attempt, struct wf_error *err);

/* Null when it has none. */
const struct wf_value *wf_journal_call_output(struct wf_journal *journal, struct wf_arena *arena,
                                              int64_t id, struct wf_error *err);
const struct wf_value *wf_journal_call_args(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t id, struct wf_error *err);
/* The same, without their secrets. */
const struct wf_value *wf_journal_shown_args(struct wf_journal *journal, struct wf_arena *arena,
                                             int64_t id, struct wf_error *err);

enum wf_call_set {
    WF_CALLS_ALL,
    WF_CALLS_OF_MODELS,
    WF_CALLS_ANSWERED,        /* by a model */
    WF_CALLS_OF_BODY,         /* of a workflow's steps, and not of its `finally` or an undo */
    WF_CALLS_THAT_HAD_EFFECT, /* for certain */
};
/* The newest id among those within a key, or 0. */
bool wf_journal_last_call(struct wf_journal *journal, int64_t run, struct wf_call_key within,
                          enum wf_call_set set, int64_t *id, struct wf_error *err);

/* {model_calls, input_tokens, output_tokens, cost, tool_calls} */
const struct wf_value *wf_journal_usage(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, struct wf_error *err);
/* How many calls of `tool` were let through by `allowed_by`. */
bool wf_journal_count_allowed(struct wf_journal *journal, int64_t run, const char *tool,
                              const char *allowed_by, int64_t *count, struct wf_error *err);
/* [{started, until}] of its effects, oldest first; `until` is the latest end of any so far. */
const struct wf_value *wf_journal_effect_times(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, struct wf_error *err);
/* [{path, version, call, started, is_data, before_effect}]; the last is 1 when an effect came
 * after. Without `is_whole` the paths are masked, and no key is needed. */
const struct wf_value *wf_journal_files(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, bool is_whole, struct wf_error *err);

/* [{path}] of the artifacts under `folder`, by name. */
const struct wf_value *wf_journal_artifacts_in(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, const char *folder,
                                               struct wf_error *err);

struct wf_call_query {
    const char *step; /* or NULL */
    int64_t after;    /* a call's id, or 0 */
    int64_t limit;    /* 0 for none. With one, the list also ends once it has some megabytes */
    bool is_brief;    /* a long conversation is not repeated */
};
/* As wf_app_calls describes them. `has_more` may be NULL. */
const struct wf_value *wf_journal_list_calls(struct wf_journal *journal, struct wf_arena *arena,
                                             int64_t run, struct wf_call_query query,
                                             bool *has_more, struct wf_error *err);

/* In the same order: [{id, key, epoch, attempt, status, idempotent}], with the status as stored. */
const struct wf_value *wf_journal_call_keys(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_error *err);

#endif
