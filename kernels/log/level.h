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
    bool weak; /* as often the name of a program's part, such as SYSTEM */
};

enum { WF_LOG_MAX_LEVELS = 80 };
extern const struct wf_log_level wf_log_levels[WF_LOG_MAX_LEVELS]; /* unused rows have no name */

/* In any case; NULL for another word. The 8 bytes from `word.ptr` on must be readable. */
const struct wf_log_level *wf_log_level_find(struct wf_str word);
/* V, D, I, W, E, F and the like, as Android and MongoDB write them; or NULL. */
const struct wf_log_level *wf_log_level_of_letter(char letter);

enum wf_log_scale {
    WF_SCALE_UNKNOWN,
    WF_SCALE_SYSLOG,
    WF_SCALE_PINO,
    WF_SCALE_PYTHON,
    WF_SCALE_OTEL
};
/* NULL for a number that is not on the scale. */
const struct wf_log_level *wf_log_level_of_number(enum wf_log_scale scale, long number);

/* What the caller says that a log's own names and numbers mean. */
struct wf_log_level_names {
    struct wf_log_level_name {
        struct wf_str written;
        const struct wf_log_level *level;
    } * items;
    size_t count;
};
/* In any case; or NULL. */
const struct wf_log_level *wf_log_level_named(const struct wf_log_level_names *names,
                                              struct wf_str written);

/* 100 to 599. */
bool wf_log_is_status(struct wf_str text);
/* A 5xx is an error and a 4xx a warning. */
const struct wf_log_level *wf_log_level_of_status(const char status[3]);

#endif
