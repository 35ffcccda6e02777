/* Calendar periods, numbered so that each is one more than the last. Weeks are those of ISO 8601.
 * So a gap or a previous period is found by arithmetic. */
#ifndef WF_TABLE_CELL_PERIOD_H
#define WF_TABLE_CELL_PERIOD_H

#include "base/text.h"

enum wf_period { WF_DAY, WF_WEEK, WF_MONTH, WF_QUARTER, WF_YEAR, WF_PERIOD_COUNT };
extern const char *const wf_period_names[WF_PERIOD_COUNT];

int32_t wf_period_of(enum wf_period period, int32_t days);
int32_t wf_period_start(enum wf_period period, int32_t number);
/* "2026-03-01", "2026-W09", "2026-03", "2026-Q1", "2026" */
const char *wf_period_label(struct wf_arena *arena, enum wf_period period, int32_t number);

/* The days that a table's rows fall on. Ready for use when zeroed. */
struct wf_coverage {
    int32_t first, last;
    unsigned weekdays; /* a bit for each that was seen */
    bool mid_month;    /* a day other than the first of its month */
};
void wf_coverage_add(struct wf_coverage *coverage, int32_t days);
void wf_coverage_merge(struct wf_coverage *into, const struct wf_coverage *from);
/* Whether the rows start late or end early in this period. A shop that never opens on Sundays has
 * a whole week without one. */
bool wf_period_is_partial(const struct wf_coverage *coverage, enum wf_period period,
                          int32_t number);

#endif
