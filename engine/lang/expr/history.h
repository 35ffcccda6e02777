/* What `calls`, `messages`, `said` and `shown` read: the calls and the people's texts so far. It
 * knows no journal and no run, so a transcript can fill one as well as the gate can.
 *
 * A call is open from its start until it succeeds or is dropped, and after that it never changes.
 * A history copies what it is given, and values that are computed from it borrow from it. An
 * evaluation adds to its indexes, so one thread at a time may use it, and each expression that has
 * read it must outlive it. */
#ifndef WF_LANG_EXPR_HISTORY_H
#define WF_LANG_EXPR_HISTORY_H

#include "base/value.h"

struct wf_history;

struct wf_history *wf_history_new(void);
void wf_history_free(struct wf_history *history); /* accepts NULL */
/* From now on each evaluation reads through all of it: the same results, slowly. */
void wf_history_forgo_indexes(struct wf_history *history);

void wf_history_add_message(struct wf_history *history, struct wf_str text);

/* Opens a call, and returns its position. `time` is ISO text, or NULL. */
size_t wf_history_begin(struct wf_history *history, const char *tool, const struct wf_value *args,
                        const char *time);
/* Whether `calls` lists an open call, with a null output. At first it does not. */
void wf_history_count(struct wf_history *history, size_t call, bool counts);
void wf_history_succeed(struct wf_history *history, size_t call, const struct wf_value *output);
void wf_history_drop(struct wf_history *history, size_t call);

static inline void wf_history_add_call(struct wf_history *history, const char *tool,
                                       const struct wf_value *args, const struct wf_value *output,
                                       const char *time) {
    wf_history_succeed(history, wf_history_begin(history, tool, args, time), output);
}

/* The output of the call that was just added was read from `text`, and may have been meant as that.
 * So `shown` finds either. */
void wf_history_add_spelling(struct wf_history *history, const struct wf_value *text);

#endif
