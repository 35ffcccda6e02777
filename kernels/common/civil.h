/* Gregorian dates as days since 1970-01-01, with no time zone. Years run from 1 to 9999. The
 * readers of logs and of tables share it. Nothing here keeps state. */
#ifndef WF_COMMON_CIVIL_H
#define WF_COMMON_CIVIL_H

#include <stdbool.h>
#include <stdint.h>

struct wf_civil {
    int year, month, day;
};

bool wf_civil_is_valid(struct wf_civil date);
int32_t wf_civil_to_days(struct wf_civil date);
struct wf_civil wf_civil_from_days(int32_t days);

/* 1 to 12 for the first three letters of an English month's name, in any case; else 0. */
int wf_month_number(const char letters[3]);

#endif
