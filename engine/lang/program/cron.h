/* A cron line, and the times at which it fires in a zone. Nothing here reads a clock.
 *
 * A line whose minute or hour starts with '*', or that names all hours, follows the clocks on the
 * wall. Any other names fixed times: one that a clock change skips fires at the change, and one
 * that it repeats fires the first time. */
#ifndef WF_LANG_PROGRAM_CRON_H
#define WF_LANG_PROGRAM_CRON_H

#include "base/zone.h"

enum wf_cron_field {
    WF_CRON_MINUTE,
    WF_CRON_HOUR,
    WF_CRON_DAY,
    WF_CRON_MONTH,
    WF_CRON_WEEKDAY,
    WF_CRON_FIELDS
};

struct wf_cron {
    uint64_t values[WF_CRON_FIELDS]; /* a bit for each; Sunday is 0; others stand for L, W and # */
    bool follows_clock;
    bool takes_either_day; /* both the day and the weekday are named, and one is enough */
};

/* On failure `*fault` is the part of `line` that is wrong. A line that never fires is refused. */
bool wf_cron_read(const char *line, struct wf_cron *cron, struct wf_str *fault,
                  struct wf_error *err);

/* As "1-7 * mon" does, which is often written for the first Monday. */
bool wf_cron_seems_to_mean_both_days(const struct wf_cron *cron);

/* The first time after `utc_seconds`; INT64_MAX for none. */
int64_t wf_cron_next(const struct wf_cron *cron, const struct wf_zone *zone, int64_t utc_seconds);

#endif
