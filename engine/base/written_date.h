/* Dates as people write them: 2024-01-31T09:30Z  31/01/24  1.31.2024 9:30 PM  31 Jan 2024 January
 * 31st, 2024  2024年1月31日. A date is taken as written, whatever its time zone. Where a spelling
 * fits several orders the result says so. */
#ifndef WF_BASE_WRITTEN_DATE_H
#define WF_BASE_WRITTEN_DATE_H

#include "base/calendar.h"

/* The first three are the orders; a spelling shows one of them, or fits several, or needs none. */
enum wf_date_order { WF_DMY, WF_MDY, WF_YMD, WF_ORDER_EITHER, WF_ORDER_NONE };
extern const char *const wf_date_order_names[WF_ORDER_EITHER];

struct wf_date_rules {
    enum wf_date_order order; /* for 01/02/03 */
    bool strict;              /* and 31/01/03 must fit it too */
    bool numbers;             /* 20240131, spreadsheet serials and Unix times are dates */
};

struct wf_date {
    int32_t days, seconds; /* since 1970, and since midnight */
    char rest[32];         /* a fraction of a second and a zone, as in ISO 8601 */
    enum wf_date_order shows;
    int short_first, short_last; /* of 24/01/31, whose year may be at either end; else -1 */
    bool lacks_day;              /* it is a month, and stands for its first day */
};

bool wf_date_parse(struct wf_str text, struct wf_date_rules rules, struct wf_date *out);

enum { WF_DATE_TEXT = 64 };
/* "2024-01-31", or "2024-01-31 09:30:00" and the rest. */
struct wf_str wf_date_text(const struct wf_date *date, bool with_time, char buffer[WF_DATE_TEXT]);
const char *wf_day_text(struct wf_arena *arena, int32_t days);

#endif
