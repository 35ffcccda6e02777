/* The errors and warnings about some files, gathered so that one check reports them all. Each keeps
 * a copy of its message and its line, but borrows its file's path. The list lives in its arena, and
 * is for one thread at a time. */
#ifndef WF_LANG_SOURCE_DIAG_H
#define WF_LANG_SOURCE_DIAG_H

#include "base/buf.h"
#include "base/error.h"
#include "base/value.h"
#include "lang/source/source.h"

struct wf_diag {
    bool is_warning;
    struct wf_loc loc;
    const char *message, *hint; /* `hint` may be NULL */
    const char *source_line;    /* or NULL; of a very long line, the part around `loc` */
    int cut_before;             /* characters of the line that come before that part */
    bool cut_after;
};

/* Of errors, and of warnings. Those past it are counted and not kept. */
enum { WF_MAX_DIAGS = 100 };

/* Starts as {.arena = arena}. */
struct wf_diags {
    struct wf_arena *arena;
    struct wf_diag *items;
    size_t count, error_count;
    size_t warning_count;
    bool last_was_dropped;
};

/* The same message at the same place is kept once: an alias repeats its anchor's faults. */
WF_PRINTF(3, 4)
void wf_diags_error(struct wf_diags *diags, struct wf_span span, const char *format, ...);
WF_PRINTF(3, 4)
void wf_diags_warn(struct wf_diags *diags, struct wf_span span, const char *format, ...);
/* An error with the message and the hint of `err`. */
void wf_diags_report(struct wf_diags *diags, struct wf_span span, const struct wf_error *err);
/* These give the newest diagnostic its hint, unless it has one; the last two accept NULL. */
WF_PRINTF(2, 3) void wf_diags_hint(struct wf_diags *diags, const char *format, ...);
void wf_diags_advise(struct wf_diags *diags, const char *hint);
void wf_diags_suggest(struct wf_diags *diags, const char *meant);
/* Whether a hint would be kept, and so is worth a search. */
bool wf_diags_wants_hint(const struct wf_diags *diags);

/* Sets `err` to the first error, with its place in the message; leaves it alone if there is none.
 */
void wf_diags_first_error(const struct wf_diags *diags, struct wf_error *err);

/* In the order of the files: "FILE:LINE:COL: error: ...", the line, a caret and the hint. */
void wf_diags_render(struct wf_buf *out, const struct wf_diags *diags, bool color);
/* A list of {severity, file, line, col, message, hint}. */
const struct wf_value *wf_diags_to_value(struct wf_arena *arena, const struct wf_diags *diags);

#endif
