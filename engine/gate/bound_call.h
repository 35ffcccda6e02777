/* A call whose arguments are bound to its tool's parameters and have passed their guards: what the
 * gate's parts and the backends work on. It lives in its caller's arena, for one pass of the gate.
 */
#ifndef WF_GATE_BOUND_CALL_H
#define WF_GATE_BOUND_CALL_H

#include "gate/gate.h"
#include "journal/calls.h"

/* A string of an argument that names a file or a URL. */
struct wf_named_place {
    struct wf_place place;
    const char *param;
    bool trusted, guard_trusted;
    const char *resolved; /* of a path; NULL when it cannot be resolved */
    const char *entry;    /* the same, but for a link that is its last part */
    bool is_offered;      /* untrusted, but among choices that the author wrote */
    bool is_plain;        /* its schema does not say that it is a path */
};

struct wf_bound_call {
    const struct wf_caller *caller;
    const struct wf_tool_call *call;
    const struct wf_toolspec *tool;
    const struct wf_backend *backend; /* NULL for a skill */
    const struct wf_params *params;   /* the tool's, or a workflow's inputs */
    const struct wf_value *args;      /* bound */
    const char *cwd, *resolved_cwd;   /* where the tool opens relative paths; NULL without `cwd` */
    struct wf_named_place *places;
    size_t place_count;
    const struct wf_value *action; /* what would run, in words for a person */
    struct wf_object_builder env_used;
    const char *fingerprint;
    const char *effect; /* names what it does, wherever it stands; NULL for a read */
    struct wf_attempts attempts;
    const struct wf_attempt *earlier_effect; /* that this call could repeat, or NULL */
    bool keeps_earlier;                      /* its result serves, and nobody is asked */
    const char *unsaved_run;                 /* that had it, if it is of such a run; or NULL */
    /* The idempotency key of the same effect, sent before and never answered; or NULL. */
    const char *unanswered_key;
    int64_t unanswered_call;
    const struct wf_value *objection; /* {rules, message, saw} of the rules that ask; or NULL */
    const char *foreseen_refusal; /* should a person choose to repeat `earlier_effect`; or NULL */
};

/* Binds the arguments and applies the guards, save those that confine paths. */
bool wf_bind_call(struct wf_bound_call *bound, const struct wf_caller *caller,
                  const struct wf_tool_call *call, struct wf_error *err);

static inline bool wf_bound_call_trusts(const struct wf_bound_call *bound, const char *param) {
    return !wf_list_has_text(bound->call->untrusted, param);
}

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

#endif
