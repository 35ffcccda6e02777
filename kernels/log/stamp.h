/* Timestamps, in the spellings that logs use. A stamp's traits record what it left unsaid, such as
 * its year or its zone, so that the output can say what was assumed. */
#ifndef WF_LOG_STAMP_H
#define WF_LOG_STAMP_H

#include "base/calendar.h"
#include "base/text.h"

enum wf_log_date_order { WF_LOG_YMD, WF_LOG_MDY, WF_LOG_DMY, WF_LOG_DATE_ORDERS };

/* What a stamp may leave unsaid. */
struct wf_log_calendar {
    enum wf_log_date_order order;
    int zone_seconds;     /* a stamp that names an offset is moved to this one */
    struct wf_civil from; /* one without a year falls in the year from a month before this on */
};

enum wf_log_stamp_trait {
    WF_STAMP_FOUND = 1 << 0,
    WF_STAMP_INVALID = 1 << 1, /* shaped like a time, but there is no such date */
    WF_STAMP_ZONED = 1 << 2,
    WF_STAMP_NO_YEAR = 1 << 3,
    WF_STAMP_NO_DATE = 1 << 4,    /* it falls on day 0 */
    WF_STAMP_USES_ORDER = 1 << 5, /* such as 03/04/2026 */
    WF_STAMP_SHORT_YEAR = 1 << 6, /* with that, the year may come first too */
    WF_STAMP_NO_TIME = 1 << 7,
};

struct wf_log_stamp {
    int64_t seconds;
    const char *seconds_text; /* its two digits; or NULL */
    unsigned traits;
    int zone_seconds; /* as written */
};

/* A stamp as far as its minute. */
struct wf_log_minute {
    struct wf_civil date;
    int32_t days;
    int hour, minute;
    unsigned traits;
};

/* One thread's reader. It remembers the last minute, which most lines share with the one above. */
struct wf_log_clock {
    const struct wf_log_calendar *calendar;
    uint64_t text[3], mask[3];
    size_t length;
    struct wf_log_minute last;
};

/* Returns the end of the stamp at `at`, or NULL. The text ends in a byte that no stamp has,
 * such as a newline, and 32 readable bytes follow that. */
const char *wf_log_read_stamp(struct wf_log_clock *clock, const char *at,
                              struct wf_log_stamp *stamp);
/* Also takes a date alone, for a field that is known to be the time. */
bool wf_log_read_time_field(struct wf_log_clock *clock, struct wf_str field,
                            struct wf_log_stamp *stamp);
/* Completes a date alone with a time of day, or the other way round. False for any other two. */
bool wf_log_stamp_join(const struct wf_log_calendar *calendar, struct wf_log_stamp *stamp,
                       const struct wf_log_stamp *other);

#endif
