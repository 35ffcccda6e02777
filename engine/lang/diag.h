/* Everything that the compiler has to say about some files. */
#ifndef WF_LANG_DIAG_H
#define WF_LANG_DIAG_H

#include "base/buf.h"
#include "base/error.h"
#include "base/value.h"

struct wf_diag {
    bool is_warning;
    struct wf_loc loc;
    const char *message, *hint; /* `hint` may be NULL */
    const char *source_line;    /* or NULL */
};

/* Starts as {.arena = arena}. */
struct wf_diags {
    struct wf_arena *arena;
    struct wf_diag *items;
    size_t count, error_count;
};

/* In the order of the files: "FILE:LINE:COL: error: ...", the line, a caret and the hint. */
void wf_diags_render(struct wf_buf *out, const struct wf_diags *diags, bool color);
/* A list of {severity, file, line, col, message, hint}. */
const struct wf_value *wf_diags_to_value(struct wf_arena *arena, const struct wf_diags *diags);

#endif
