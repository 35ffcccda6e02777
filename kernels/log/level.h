/* The level names that logs use, and how bad each is. A level is a pointer to a row of one static
 * table, so levels compare and index by address. */
#ifndef WF_LOG_LEVEL_H
#define WF_LOG_LEVEL_H

#include "base/text.h"

enum wf_log_severity { WF_LOG_ROUTINE, WF_LOG_UNRATED, WF_LOG_WARNING, WF_LOG_ERROR };

struct wf_log_level {
    char name[16]; /* upper case */
    size_t length;
    enum wf_log_severity severity;
};

enum { WF_LOG_MAX_LEVELS = 64 };
extern const struct wf_log_level wf_log_levels[WF_LOG_MAX_LEVELS]; /* unused rows have no name */

/* In any case; NULL for another word. The 8 bytes from `word.ptr` on must be readable. */
const struct wf_log_level *wf_log_level_find(struct wf_str word);
/* V, D, I, W, E, F and the like, as Android and MongoDB write them; or NULL. */
const struct wf_log_level *wf_log_level_of_letter(char letter);
/* 0 to 7 as in syslog, or 10 to 60 as in pino and bunyan; or NULL. */
const struct wf_log_level *wf_log_level_of_number(long number);
/* A 5xx is an error and a 4xx a warning. */
const struct wf_log_level *wf_log_level_of_status(const char status[3]);

#endif
