/* Statements that wait to ride a later commit. Not safe between threads. */
#ifndef WF_JOURNAL_BACKLOG_H
#define WF_JOURNAL_BACKLOG_H

#include "journal/db.h"

struct wf_backlog {
    struct wf_arena arena;
    struct wf_sql *statements;
    size_t count;
    bool is_urgent;
    int64_t paid_until_ms; /* each ride moves this on, and time catches up with it */
};

/* Copies the arguments. */
void wf_backlog_add(struct wf_backlog *backlog, struct wf_sql sql);
/* Adds all of `from`, and leaves that empty. */
void wf_backlog_move(struct wf_backlog *backlog, struct wf_backlog *from);
void wf_backlog_clear(struct wf_backlog *backlog);
bool wf_backlog_is_full(const struct wf_backlog *backlog);

/* Whether it rides a commit that could go without it. The backlog is two thirds of the pages of a
 * read's commits, so in a long burst of them it rides only now and then. */
bool wf_backlog_takes_ride(struct wf_backlog *backlog, int64_t now_ms);

#endif
