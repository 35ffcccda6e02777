#include "base/calendar.h"

#include "base/buf.h"

#include <ctype.h>
#include <stdlib.h>

/* timegm and gmtime_r would do, but they take one lock for the whole process, and follow TZ in
 * counting leap seconds. */
enum { DAYS_FROM_YEAR_1_TO_1970 = 719162, DAYS_IN_400_YEARS = 146097 };

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

static int days_before_month(int year, int month) {
    static const short before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return before[month - 1] + (month > 2 && is_leap);
}

int wf_month_length(int year, int month) {
    return days_before_month(year, month + 1) - days_before_month(year, month);
}

int wf_month_number(const char letters[3]) {
    static const char names[12][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                      "jul", "aug", "sep", "oct", "nov", "dec"};
    for (int month = 0; month < 12; month++)
        if ((letters[0] | 0x20) == names[month][0] && (letters[1] | 0x20) == names[month][1] &&
            (letters[2] | 0x20) == names[month][2])
            return month + 1;
    return 0;
}

static int64_t first_day_of(int64_t year) {
    const int64_t past = year - 1;
    return past * 365 + floor_divide(past, 4) - floor_divide(past, 100) + floor_divide(past, 400) -
           DAYS_FROM_YEAR_1_TO_1970;
}

int32_t wf_civil_to_days(struct wf_civil date) {
    return (int32_t)first_day_of(date.year) + days_before_month(date.year, date.month) + date.day -
           1;
}

int64_t wf_civil_seconds(struct wf_civil civil) {
    const int years = (int)floor_divide(civil.month - 1, 12), year = civil.year + years;
    const int64_t days =
        first_day_of(year) + days_before_month(year, civil.month - 12 * years) + civil.day - 1;
    return ((days * 24 + civil.hour) * 60 + civil.minute) * 60 + civil.second;
}

struct wf_civil wf_civil_of(int64_t wall_seconds) {
    const int64_t days = floor_divide(wall_seconds, WF_DAY_SECONDS);
    const int seconds = (int)(wall_seconds - days * WF_DAY_SECONDS);
    int year = 1971 + (int)floor_divide(days * 400, DAYS_IN_400_YEARS);
    while (first_day_of(year) > days)
        year--;
    struct wf_civil civil = {.year = year,
                             .month = 1,
                             .hour = seconds / 3600,
                             .minute = seconds / 60 % 60,
                             .second = seconds % 60,
                             .weekday = (int)(days + 3 - 7 * floor_divide(days + 3, 7)),
                             .yearday = (int)(days - first_day_of(year))};
    for (civil.day = civil.yearday + 1; civil.day > wf_month_length(year, civil.month);)
        civil.day -= wf_month_length(year, civil.month++);
    return civil;
}

bool wf_civil_exists(struct wf_civil civil) {
    return civil.year >= 1 && civil.year <= 9999 && civil.month >= 1 && civil.month <= 12 &&
           civil.day >= 1 && civil.day <= wf_month_length(civil.year, civil.month) &&
           civil.hour < 24 && civil.minute < 60 && civil.second <= 60;
}

static bool take(struct wf_str *text, const char *any_of) {
    if (!text->len || !*text->ptr || !strchr(any_of, *text->ptr))
        return false;
    text->ptr++, text->len--;
    return true;
}

bool wf_take_digits(struct wf_str *text, int least, int most, int *number) {
    int count = 0;
    for (*number = 0; count < most && text->len && isdigit((unsigned char)*text->ptr); count++) {
        *number = *number * 10 + *text->ptr - '0';
        text->ptr++, text->len--;
    }
    return count >= least;
}

bool wf_take_fraction(struct wf_str *text, struct wf_time *time) {
    const size_t before = text->len;
    int digits;
    if (!wf_take_digits(text, 1, 9, &digits))
        return false;
    time->decimals = (int)(before - text->len);
    for (int i = time->decimals; i < 9; i++)
        digits *= 10;
    time->nanoseconds = digits;
    while (take(text, "0123456789"))
        continue;
    return true;
}

bool wf_take_offset(struct wf_str *text, int32_t *offset) {
    *offset = 0;
    if (take(text, "Zz"))
        return true;
    const bool is_west = take(text, "-");
    if (!is_west && !take(text, "+"))
        return false;
    int parts[3] = {0};
    for (size_t i = 0; i < WF_COUNT(parts); i++) {
        const bool follows =
            !i || take(text, ":") || (text->len && isdigit((unsigned char)*text->ptr));
        if (follows && (!wf_take_digits(text, 2, 2, &parts[i]) || parts[i] > (i ? 59 : 23)))
            return false;
    }
    *offset = ((parts[0] * 60 + parts[1]) * 60 + parts[2]) * (is_west ? -1 : 1);
    return true;
}

static bool take_clock(struct wf_str *text, struct wf_civil *civil, struct wf_time *time) {
    if (!take(text, "Tt ") || !wf_take_digits(text, 2, 2, &civil->hour) || !take(text, ":") ||
        !wf_take_digits(text, 2, 2, &civil->minute))
        return false;
    if (take(text, ":") && (!wf_take_digits(text, 2, 2, &civil->second) ||
                            (take(text, ".,") && !wf_take_fraction(text, time))))
        return false;
    time->has_clock = true;
    time->has_offset = text->len > 0;
    take(text, " ");
    return !time->has_offset || wf_take_offset(text, &time->offset);
}

bool wf_time_read(struct wf_str text, struct wf_time *time) {
    struct wf_civil civil = {0};
    *time = (struct wf_time){0};
    if (!wf_take_digits(&text, 4, 4, &civil.year) || !take(&text, "-") ||
        !wf_take_digits(&text, 2, 2, &civil.month) || !take(&text, "-") ||
        !wf_take_digits(&text, 2, 2, &civil.day) ||
        (text.len && !take_clock(&text, &civil, time)) || text.len || !wf_civil_exists(civil))
        return false;
    time->seconds = wf_civil_seconds(civil) - time->offset;
    return true;
}

const char *wf_time_text(struct wf_arena *arena, struct wf_time time) {
    const struct wf_civil civil = wf_civil_of(time.seconds + time.offset);
    if (!wf_civil_exists(civil))
        return NULL;
    struct wf_buf out = {0};
    wf_buf_printf(&out, "%04d-%02d-%02d", civil.year, civil.month, civil.day);
    if (time.has_clock)
        wf_buf_printf(&out, "T%02d:%02d:%02d", civil.hour, civil.minute, civil.second);
    if (time.decimals) {
        wf_buf_printf(&out, ".%09d", time.nanoseconds);
        wf_buf_truncate(&out, out.length - (size_t)(9 - time.decimals));
    }
    const int east = abs(time.offset);
    if (time.has_offset && !east)
        wf_buf_putc(&out, 'Z');
    else if (time.has_offset)
        wf_buf_printf(&out, "%c%02d:%02d", time.offset < 0 ? '-' : '+', east / 3600,
                      east / 60 % 60);
    if (east % 60)
        wf_buf_printf(&out, ":%02d", east % 60);
    return wf_buf_finish(&out, arena);
}
