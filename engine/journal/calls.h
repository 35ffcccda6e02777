/* Tool and model calls: an intent, then a result. Attempts are appended, never replaced. */
#ifndef WF_JOURNAL_CALLS_H
#define WF_JOURNAL_CALLS_H

#include "journal/journal.h"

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
    const char *key, *step, *name, *fingerprint;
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
    int64_t epoch;
    const char *summary;                   /* or NULL */
    const struct wf_value *output, *error; /* or NULL */
    int64_t input_tokens, output_tokens;
    double cost;
    const struct wf_value *files;     /* [{path, version, is_data}], or NULL */
    const struct wf_value *artifacts; /* [{path, bytes}], already on disk; or NULL */
    bool durable;
};
bool wf_journal_end_call(struct wf_journal *journal, const struct wf_call_end *end,
                         struct wf_error *err);

struct wf_attempt {
    int64_t id;
    enum wf_call_status status;
    const char *fingerprint, *attempt, *idempotency_key, *allowed_by;
    int64_t epoch;
    bool is_effect, idempotent;
    const struct wf_value *error, *files, *remote;
};
/* Oldest first. */
struct wf_attempts {
    struct wf_attempt *items;
    size_t count;
};
bool wf_journal_attempts(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                         const char *key, struct wf_attempts *attempts, struct wf_error *err);
/* The attempts, up to the id `last`, that had or may have had this effect under a key that starts
 * with `prefix`. */
bool wf_journal_same_effect(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                            const char *effect, const char *prefix, int64_t last,
                            struct wf_attempts *attempts, struct wf_error *err);

/* Null when it has none. */
const struct wf_value *wf_journal_call_output(struct wf_journal *journal, struct wf_arena *arena,
                                              int64_t id, struct wf_error *err);
const struct wf_value *wf_journal_call_args(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t id, struct wf_error *err);

/* The newest id, or 0, among the calls whose key starts with `prefix` and not with `except`. */
bool wf_journal_last_call(struct wf_journal *journal, int64_t run, const char *prefix,
                          const char *except, int64_t *id, struct wf_error *err);

/* The same among the effects that succeeded. */
bool wf_journal_last_effect(struct wf_journal *journal, int64_t run, const char *prefix,
                            int64_t *id, struct wf_error *err);

/* {model_calls, input_tokens, output_tokens, cost, tool_calls} */
const struct wf_value *wf_journal_usage(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, struct wf_error *err);
/* How many calls of `tool` were let through by `allowed_by`. */
bool wf_journal_count_allowed(struct wf_journal *journal, int64_t run, const char *tool,
                              const char *allowed_by, int64_t *count, struct wf_error *err);
/* [{started}] of the attempts of `tool` since `since_ms`, oldest first. */
const struct wf_value *wf_journal_recent_starts(struct wf_journal *journal, struct wf_arena *arena,
                                                int64_t run, const char *tool, int64_t since_ms,
                                                struct wf_error *err);
/* [{path, version, call, is_data, before_effect}]; the last is 1 when an effect came after. */
const struct wf_value *wf_journal_files(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, struct wf_error *err);
/* [{id, key, step, tool, certain}] of the effects that happened or may have, newest first. */
const struct wf_value *wf_journal_effects(struct wf_journal *journal, struct wf_arena *arena,
                                          int64_t run, bool only_doubts, struct wf_error *err);

/* [{path}] of the artifacts under `folder`, by name. */
const struct wf_value *wf_journal_artifacts_in(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, const char *folder,
                                               struct wf_error *err);

/* As wf_app_calls describes them. */
const struct wf_value *wf_journal_list_calls(struct wf_journal *journal, struct wf_arena *arena,
                                             int64_t run, const char *step, struct wf_error *err);

/* In the same order: [{id, key, epoch, attempt, status, idempotent}], with the status as stored. */
const struct wf_value *wf_journal_call_keys(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_error *err);

#endif
