/* What a backend is before it runs, for code that treats all backends alike. Each fills one
 * wf_backend_type in a file of this folder, and has a row in lang/program/backends.def. How a call
 * is made is in backend/.
 *
 * Types are constant. All that they make lives in the compiler's arena. */
#ifndef WF_LANG_BACKENDS_BACKENDS_H
#define WF_LANG_BACKENDS_BACKENDS_H

#include "lang/program/toolspec.h"
#include "lang/syntax/syntax.h"

struct wf_tool_builder;

struct wf_backend_type {
    struct wf_syntax keys; /* those that select it, and its own; all count in `backend_digest` */
    bool gives_text;       /* without `returns`, its output is sure to be text */
    bool is_local;         /* no worker can make its calls */
    enum wf_risk default_risk; /* where the author may leave `risk` out */

    /* For tools whose parameters are not written under `params`; or NULL. False after a report. */
    bool (*build_params)(const struct wf_tool_builder *b);
    /* Compiles and checks its keys, any of which may be missing, and sets the toolspec's field. */
    void (*build)(const struct wf_tool_builder *b);
    /* After all the keys that any toolspec has; or NULL. */
    void (*finish)(const struct wf_tool_builder *b);
    /* What `wfrun explain` shows under `runs`: a string. */
    const struct wf_value *(*describe)(struct wf_arena *arena, const struct wf_toolspec *tool);
};

#define WF_BACKEND(ID, name) extern const struct wf_backend_type wf_##name##_backend_type;
#include "lang/program/backends.def"

/* That of a skill is empty. */
const struct wf_backend_type *wf_backend_type_of(const struct wf_toolspec *tool);

#endif
