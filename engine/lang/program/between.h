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

/* A key of `concurrency` or `once` as text, so that 42 and "42" are one key. NULL for a null or
 * empty one, which would make one of things that have nothing in common. */
const char *wf_key_text(struct wf_arena *arena, const struct wf_value *key, const char *name,
                        struct wf_error *err);

#endif
