/* What the text of a message says: its pattern and its error code. Messages that differ only in
 * numbers, ids and the like get one pattern, so they are counted together. Results point into the
 * message, or into the caller's buffer. */
#ifndef WF_LOG_MESSAGE_H
#define WF_LOG_MESSAGE_H

#include "base/text.h"

enum { WF_LOG_MAX_PATTERN_BYTES = 160, WF_LOG_MAX_CODE_BYTES = 80 };

struct wf_log_masked {
    size_t length;
    struct wf_str code; /* in the message; empty when it has none */
};

/* Writes `message` to `pattern` with <*> for numbers, ids, paths, addresses and quoted names. */
struct wf_log_masked wf_log_mask(struct wf_str message, char pattern[WF_LOG_MAX_PATTERN_BYTES]);
/* "404 GET /orders/<*>": the path is kept, but for its ids. `method` is empty where
 * `request` starts with it. Returns the length. */
size_t wf_log_mask_request(struct wf_str status, struct wf_str method, struct wf_str request,
                           char pattern[WF_LOG_MAX_PATTERN_BYTES]);

/* Without the thread, process and logger that come before it. */
struct wf_str wf_log_strip_source(struct wf_str message);

/* Whether it has a word such as "failed". That is no level, but tells that one is missed. */
bool wf_log_speaks_of_failure(struct wf_str message);

/* Whether a line that starts no entry looks like a part of one, such as a stack frame. */
bool wf_log_continues_entry(struct wf_str line);
/* The exception that such a line announces; empty when it announces none. */
struct wf_str wf_log_exception_named(struct wf_str line);

#endif
