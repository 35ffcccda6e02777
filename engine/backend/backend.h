/* How a call reaches its tool. Each kind of backend is a row of a table. */
#ifndef WF_BACKEND_BACKEND_H
#define WF_BACKEND_BACKEND_H

#include "gate/bound_call.h"

/* One attempt, whose intent is in the journal. */
struct wf_dispatch {
    const struct wf_bound_call *bound;
    const char *idempotency_key, *artifacts;
    struct wf_wait wait;
    int64_t timeout_ms; /* for messages */
};

enum wf_answer {
    WF_ANSWER_SUCCESS,
    WF_ANSWER_FAILURE,    /* it said that it failed, or never started */
    WF_ANSWER_UNREADABLE, /* it said that it succeeded, but its output is of no use */
    WF_ANSWER_NONE,       /* nobody knows what it did */
    WF_ANSWER_HELD,       /* it changed nothing, and `held` is the call's outcome */
};

struct wf_reply {
    enum wf_answer answer;
    const struct wf_value *output; /* not yet masked */
    struct wf_error err;
    const char *log; /* the end of its stderr, masked; or NULL */
    int64_t retry_after_ms;
    enum wf_outcome held;
    struct wf_result held_result;
};

struct wf_backend {
    /* What would run, as text with secrets left as their templates. NULL when the arguments cannot
     * be passed safely. It notes in the bound each `env` value that it uses. */
    const struct wf_value *(*describe)(struct wf_bound_call *bound, struct wf_error *err);
    void (*run)(const struct wf_dispatch *dispatch, struct wf_reply *reply);
    bool makes_artifacts;
    /* What has to be ready first, and is no part of the call or of its time; or NULL. */
    bool (*prepare)(const struct wf_bound_call *bound, struct wf_reply *reply);
};
extern const struct wf_backend wf_process_backend, wf_http_backend, wf_mcp_backend;
const struct wf_backend *wf_backend_of(const struct wf_toolspec *tool);

/* Asks the tool's `probe`: WF_ANSWER_SUCCESS if it happened, WF_ANSWER_FAILURE if it did not. */
void wf_run_probe(const struct wf_dispatch *dispatch, struct wf_reply *reply);

/* The file that a user's `command` names by a relative path, or NULL. */
const char *wf_tool_script(struct wf_arena *arena, const struct wf_toolspec *tool);

/* A program that has a slash is relative to `folder`, unless that is NULL. */
const char *wf_program_path(struct wf_arena *arena, const char *folder, const char *program);
/* Whether a process gets this NAME=value of wfrun's own environment. */
bool wf_is_inherited(const struct wf_process_spec *spec, const char *entry);
/* The trimmed end of a log, of at most about `max_bytes`. */
const char *wf_log_tail(struct wf_arena *arena, struct wf_str text, size_t max_bytes);

/* What a toolspec's templates see. */
struct wf_backend_env {
    const struct wf_bound_call *bound;
    bool reveal_secrets;
    const struct wf_value *output;      /* for `summary` */
    struct wf_object_builder *env_used; /* or NULL */
};
struct wf_env wf_backend_references(const struct wf_backend_env *env);
const struct wf_value *wf_backend_eval(const struct wf_backend_env *env,
                                       const struct wf_template *template, struct wf_error *err);

/* The first parameter that `template` reads and the call does not trust, or NULL. */
const char *wf_untrusted_source(const struct wf_bound_call *bound,
                                const struct wf_template *template);

/* Sets the reply from a successful tool's bytes: JSON when `as_json`, else text. */
void wf_reply_read(const struct wf_bound_call *bound, struct wf_str bytes, bool as_json,
                   struct wf_reply *reply);
/* WF_ERR_TIMEOUT, for the tool's own timeout or for its step's. */
void wf_reply_timed_out(const struct wf_dispatch *dispatch, struct wf_reply *reply);

#endif
