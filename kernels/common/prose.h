/* Markdown from an author or a model, for reports and mail. It is parsed, made inert, and written
 * again: HTML in it becomes text, and nothing in the result runs or is fetched. */
#ifndef WF_COMMON_PROSE_H
#define WF_COMMON_PROSE_H

#include "base/buf.h"
#include "base/error.h"

struct wf_prose {
    struct wf_arena *arena;
    struct wf_str text;
    const char *title;              /* a first heading that repeats it is dropped; or NULL */
    int level;                      /* that its highest heading gets */
    struct wf_buf *html, *markdown; /* appended to; the second may be NULL */
};

enum { WF_MAX_PROSE_BYTES = 1 << 20 };

bool wf_prose_write(const struct wf_prose *prose, struct wf_error *err);

#endif
