/* What a workflow says of its other runs. It lives in the program, and never changes. */
#ifndef WF_LANG_PROGRAM_BETWEEN_H
#define WF_LANG_PROGRAM_BETWEEN_H

#include "lang/program/toolspec.h"

enum wf_overlap { WF_OVERLAP_QUEUE, WF_OVERLAP_SKIP, WF_OVERLAP_REPLACE };

struct wf_concurrency {
    const struct wf_template *key; /* reads only `inputs` and `env`; or NULL */
    int64_t limit;
    enum wf_overlap on_conflict;
};

struct wf_state_spec {
    struct wf_params params; /* none is `required`: without a default, it starts as null */
    struct wf_bindings save; /* of some of them; they see what `outputs` do */
};

bool wf_state_admits(const struct wf_param *param, const struct wf_value *value,
                     struct wf_error *err);
/* `contents` are {values, trusted}, or NULL. A NULL `value` removes the name. */
const struct wf_value *wf_state_with(struct wf_arena *arena, const struct wf_value *contents,
                                     const char *name, const struct wf_value *value,
                                     bool is_trusted);

/* A key of `concurrency` or `once` as text, so that 42 and "42" are one key. NULL for a null or
 * empty one, which would make one of things that have nothing in common. */
const char *wf_key_text(struct wf_arena *arena, const struct wf_value *key, const char *name,
                        struct wf_error *err);

#endif
