/* A log repeats a few messages with other digits in them. The memo remembers how each was masked.
 * It is only a cache: with it or without, the result is the same. */
#ifndef WF_LOG_MEMO_H
#define WF_LOG_MEMO_H

#include "log/message.h"

struct wf_log_memo;

/* For one thread at a time. */
struct wf_log_memo *wf_log_memo_new(struct wf_arena *arena);

/* Trims `*message`, strips its source if `after_source`, and gives what wf_log_mask gives for it.
 * The 64 bytes after it must be readable, unless `memo` is NULL. */
struct wf_log_masked wf_log_memo_mask(struct wf_log_memo *memo, struct wf_str *message,
                                      bool after_source, char pattern[WF_LOG_MAX_PATTERN_BYTES]);

/* Two messages with the same `family` and `code_start` have the same pattern and code. */
struct wf_log_kinship {
    uint64_t code_start;
    uint32_t family;    /* 0 when the memo does not know the message */
    struct wf_str text; /* the message as wf_log_memo_mask leaves it */
};
/* Of a message that may start with its source. Cheaper than its pattern. */
void wf_log_memo_kinship(const struct wf_log_memo *memo, struct wf_str message,
                         struct wf_log_kinship *kinship);

#endif
