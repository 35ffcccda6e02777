/* Requests that ended in a 5xx and were logged as routine, as most frameworks log every request.
 * They keep their level, and are counted on the side. Routine lines are not read to their end, so a
 * search for the text that starts such a status finds the few that need it. */
#ifndef WF_LOG_ROUTINE_FAILURES_H
#define WF_LOG_ROUTINE_FAILURES_H

#include "log/count.h"

/* Sets `reading->failure_mark` if routine entries among the lines have a request's status. */
void wf_log_learn_failure_mark(struct wf_log_reading *reading, const struct wf_str *lines,
                               size_t count);
/* Among whole lines. */
int64_t wf_log_count_routine_failures(const struct wf_log_reading *reading, struct wf_str lines,
                                      struct wf_buf *scratch);

#endif
