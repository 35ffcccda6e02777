/* Formats of dates, spelt as for strftime. Names are English, whatever the locale. Each function
 * gives a fault, which has no message when all is well. */
#ifndef WF_LANG_EXPR_FUNCTIONS_DATE_FORMAT_H
#define WF_LANG_EXPR_FUNCTIONS_DATE_FORMAT_H

#include "base/calendar.h"
#include "lang/expr/tree.h"

struct wf_fault wf_date_format_check(struct wf_arena *arena, struct wf_str format,
                                     bool for_reading);
/* These two take a format that has passed. `zone_name` is what %Z shows, or NULL for the offset. */
void wf_date_format_write(struct wf_buf *out, struct wf_str format, struct wf_time time,
                          const char *zone_name);
/* A time with no offset is left as if it were UTC's. */
struct wf_fault wf_date_format_read(struct wf_arena *arena, struct wf_str format,
                                    struct wf_str text, struct wf_time *time);

#endif
