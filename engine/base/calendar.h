/* Dates and times as ISO 8601 writes them, in the Gregorian calendar and with no leap seconds.
 * Nothing here keeps state or reads the process's time zone. */
#ifndef WF_BASE_CALENDAR_H
#define WF_BASE_CALENDAR_H

#include "base/text.h"

enum { WF_DAY_SECONDS = 86400 };

/* What a calendar and a clock on the wall show. */
struct wf_civil {
    int year, month, day; /* the last two from 1 */
    int hour, minute, second;
    int weekday, yearday; /* from 0, at Monday and 1 January; only ever read */
};
/* "Wall seconds" count from when that clock showed 1970: UTC's seconds plus the offset. */
struct wf_civil wf_civil_of(int64_t wall_seconds);
/* A month or a day that is out of range runs on into the next. */
int64_t wf_civil_seconds(struct wf_civil civil);
bool wf_civil_exists(struct wf_civil civil); /* in the years 1 to 9999 */
/* Days since 1970, of a date that exists; and back. */
int32_t wf_civil_to_days(struct wf_civil date);
static inline struct wf_civil wf_civil_from_days(int32_t days) {
    return wf_civil_of((int64_t)days * WF_DAY_SECONDS);
}
static inline struct wf_civil wf_civil_date(int year, int month, int day) {
    return (struct wf_civil){.year = year, .month = month, .day = day};
}

int wf_month_length(int year, int month);
/* 1 to 12 for the first three letters of an English month's name, in any case; else 0. */
int wf_month_number(const char letters[3]);

struct wf_time {
    int64_t seconds; /* since 1970, in UTC */
    int32_t nanoseconds;
    int32_t offset;  /* seconds east of UTC */
    int decimals;    /* of its seconds, as written */
    bool has_clock;  /* else it is a date, and stands at midnight */
    bool has_offset; /* else it is taken for UTC */
};

static inline int64_t wf_time_ms(struct wf_time time) {
    return time.seconds * 1000 + time.nanoseconds / 1000000;
}

/* "2026-03-01", or that with "T09:30", ":00", ".25" and "Z" or "+01:00". A space may stand for the
 * 'T', and an offset may be "+0100" or "+01". */
bool wf_time_read(struct wf_str text, struct wf_time *time);
/* Takes "Z" or such an offset off the start of `text`. */
bool wf_take_offset(struct wf_str *text, int32_t *offset);
/* Takes from `least` to `most` digits, which is at most 9. */
bool wf_take_digits(struct wf_str *text, int least, int most, int *number);
/* Takes the digits that follow a point, into the time. */
bool wf_take_fraction(struct wf_str *text, struct wf_time *time);
/* NULL outside the years 1 to 9999. */
const char *wf_time_text(struct wf_arena *arena, struct wf_time time);

#endif
