/* One call on its way through the gate, for the files of this folder alone. */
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
};

struct wf_bound_call {
    const struct wf_caller *caller;
    const struct wf_tool_call *call;
    const struct wf_toolspec *tool;
    const struct wf_value *args;    /* bound */
    const char *cwd, *resolved_cwd; /* where the tool opens relative paths; NULL without `cwd` */
    struct wf_named_place *places;
    size_t place_count;
    const struct wf_value *action; /* what would run, in words for a person */
    struct wf_object_builder env_used;
    const char *fingerprint;
    const char *effect; /* names what it does, wherever it stands; NULL for a read */
    struct wf_attempts attempts;
    const struct wf_attempt *earlier_effect; /* that this call would repeat, or NULL */
};

/* Binds the arguments and applies the guards, save those that confine paths. */
bool wf_bind_call(struct wf_bound_call *bound, const struct wf_caller *caller,
                  const struct wf_tool_call *call, struct wf_error *err);

static inline bool wf_bound_call_trusts(const struct wf_bound_call *bound, const char *param) {
    return !wf_list_has_text(bound->call->untrusted, param);
}

#endif
