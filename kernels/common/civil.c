#include "common/civil.h"

#include <time.h>

static bool is_leap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

static int days_before_month(int year, int month) {
    static const short before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    return before[month - 1] + (month > 2 && is_leap(year));
}

bool wf_civil_is_valid(struct wf_civil date) {
    return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 &&
           date.day <= days_before_month(date.year, date.month + 1) -
                           days_before_month(date.year, date.month);
}

int32_t wf_civil_to_days(struct wf_civil date) {
    enum { DAYS_BEFORE_1970 = 719162 };
    const int years = date.year - 1;
    return years * 365 + years / 4 - years / 100 + years / 400 +
           days_before_month(date.year, date.month) + date.day - 1 - DAYS_BEFORE_1970;
}

struct wf_civil wf_civil_from_days(int32_t days) {
    const time_t seconds = (time_t)days * 86400;
    struct tm parts;
    gmtime_r(&seconds, &parts);
    return (struct wf_civil){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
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
