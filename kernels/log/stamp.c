#include "log/stamp.h"

#include "log/ascii.h"

enum { DAY_SECONDS = 86400 };

static int value_of(const char *at, ptrdiff_t digits) {
    int value = 0;
    while (digits--)
        value = value * 10 + (*at++ - '0');
    return value;
}

static bool two_digits(const char *at) { return is_digit(at[0]) && is_digit(at[1]); }

static int full_year(int year) { return year + (year < 70 ? 2000 : 1900); }

/* A number of one or two digits. Like the readers below, it passes a NULL on. */
static const char *read_small(const char *at, int *value) {
    const ptrdiff_t digits = at ? past_digits(at) - at : 0;
    if (digits < 1 || digits > 2)
        return NULL;
    *value = value_of(at, digits);
    return at + digits;
}

static const char *read_year(const char *at, int *year) {
    if (!at || past_digits(at) - at != 4)
        return NULL;
    *year = value_of(at, 4);
    return at + 4;
}

static const char *read_month_name(const char *at, int *month) {
    *month = wf_month_number(at);
    if (!*month)
        return NULL;
    const char *start = at;
    while (is_letter(*at) && at - start < 9)
        at++;
    return at;
}

static const char *past_text(const char *at, const char *text) {
    return at && strncmp(at, text, strlen(text)) == 0 ? at + strlen(text) : NULL;
}

static const char *past_byte(const char *at, char byte) {
    return at && *at == byte ? at + 1 : NULL;
}

static const char *past_weekday(const char *at) {
    static const char names[7][4] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    for (size_t day = 0; day < WF_COUNT(names); day++)
        if (memcmp(at, names[day], 3) == 0) {
            for (at += 3; is_lower(*at);)
                at++;
            return past_blanks(at + (*at == ','));
        }
    return at;
}

/* "Dec  4", "December 4, 2005" */
static const char *read_month_first(const char *at, struct wf_log_minute *out) {
    at = past_byte(read_month_name(at, &out->date.month), ' ');
    at = read_small(at ? past_blanks(at) : NULL, &out->date.day);
    if (!at)
        return NULL;
    const char *after_year = read_year(past_byte(at + (*at == ','), ' '), &out->date.year);
    out->traits |= after_year ? 0 : WF_STAMP_NO_YEAR;
    return after_year ? after_year : at;
}

/* "2026-03-01", "2026/3/1", "2026-Mar-01", "2026年3月1日" */
static const char *read_year_first(const char *at, struct wf_log_minute *out) {
    struct wf_civil *date = &out->date;
    date->year = value_of(at, 4);
    const char mark = at[4];
    if (mark != '-' && mark != '/' && mark != '.') {
        at = past_text(read_small(past_text(at + 4, "年"), &date->month), "月");
        return past_text(read_small(at, &date->day), "日");
    }
    at =
        is_letter(at[5]) ? read_month_name(at + 5, &date->month) : read_small(at + 5, &date->month);
    return read_small(past_byte(at, mark), &date->day);
}

/* "17/May/2015", "03/04/2026", "17/06/09", "03-17" */
static const char *read_small_first(enum wf_log_date_order order, const char *at,
                                    struct wf_log_minute *out) {
    int first = 0, second = 0, year = 0;
    at = read_small(at, &first);
    if (!at || (*at != '-' && *at != '/' && *at != '.' && *at != ' '))
        return NULL;
    const char mark = *at++;
    const bool named = is_letter(*at);
    at = named ? read_month_name(at, &second) : mark == ' ' ? NULL : read_small(at, &second);
    if (at && *at != mark && mark != '.') {
        out->traits |= WF_STAMP_NO_YEAR;
    } else {
        at = past_byte(at, mark);
        const char *after_year = read_year(at, &year);
        at = after_year ? after_year : read_small(at, &year);
        if (!after_year && !named)
            out->traits |= WF_STAMP_SHORT_YEAR | WF_STAMP_USES_ORDER;
        if (!after_year && !named && order == WF_LOG_YMD) {
            out->date = wf_civil_date(full_year(first), second, year);
            return at;
        }
        year = after_year ? year : full_year(year);
    }
    const bool logcat = mark == '-' && (out->traits & WF_STAMP_NO_YEAR) && order != WF_LOG_DMY;
    const bool day_first = named || mark == '.';
    out->traits |= day_first || logcat ? 0 : WF_STAMP_USES_ORDER;
    out->date = day_first || order == WF_LOG_DMY ? wf_civil_date(year, second, first)
                                                 : wf_civil_date(year, first, second);
    return at;
}

static const char *read_date(enum wf_log_date_order order, const char *at,
                             struct wf_log_minute *out) {
    at = is_letter(*at) ? past_weekday(at) : at;
    const ptrdiff_t digits = past_digits(at) - at;
    if (digits == 0)
        return read_month_first(at, out);
    if (digits <= 2)
        return read_small_first(order, at, out);
    if (digits == 4 && at[4] != ' ')
        return read_year_first(at, out);
    if (digits != 4 && digits != 6 && digits != 8)
        return NULL;
    /* "0301" as in glog, "260301", "20260301". Most such numbers are no dates at all. */
    const int year = value_of(at, digits - 4);
    out->date = wf_civil_date(digits == 8 ? year : full_year(year), value_of(at + digits - 4, 2),
                              value_of(at + digits - 2, 2));
    if (!wf_civil_exists(out->date))
        return NULL;
    out->traits |= digits == 4 ? WF_STAMP_NO_YEAR : 0;
    return at + digits;
}

static const char *read_hour_and_minute(const char *at, bool may_be_packed,
                                        struct wf_log_minute *out) {
    if (may_be_packed && past_digits(at) - at == 6) {
        out->hour = value_of(at, 2);
        at += 2;
    } else {
        at = past_byte(read_small(at, &out->hour), ':');
    }
    if (!at || !two_digits(at))
        return NULL;
    out->minute = value_of(at, 2);
    return out->hour < 24 && out->minute < 60 ? at + 2 : NULL;
}

static void settle_date(const struct wf_log_calendar *calendar, struct wf_log_minute *out) {
    if (out->traits & WF_STAMP_NO_YEAR) {
        const int months_on = out->date.month - calendar->from.month;
        out->date.year = calendar->from.year + (months_on < -1) - (months_on == 11);
    }
    out->traits &= ~(unsigned)WF_STAMP_INVALID;
    /* Such as the year 1 or 9999, which programs write for "no time". */
    const bool far_off = out->date.year < 1900 || out->date.year > 2099;
    if (wf_civil_exists(out->date) && !far_off)
        out->days = wf_civil_to_days(out->date);
    else
        out->traits |= WF_STAMP_INVALID;
}

static const char *read_minute(const struct wf_log_calendar *calendar, const char *start,
                               struct wf_log_minute *out) {
    *out = (struct wf_log_minute){.traits = WF_STAMP_FOUND};
    const char *at = read_date(calendar->order, start, out);
    if (!at) {
        *out = (struct wf_log_minute){.traits = WF_STAMP_FOUND | WF_STAMP_NO_DATE};
        at = read_hour_and_minute(start, false, out);
        return at && *at == ':' ? at : NULL;
    }
    const bool packed = at == past_digits(start) && at - start > 4;
    at = past_blanks(at);
    if (*at && strchr("T:_-,|;", *at))
        at = past_blanks(at + 1);
    settle_date(calendar, out);
    return read_hour_and_minute(at, packed, out);
}

static const char *read_zone(const char *start, struct wf_log_stamp *stamp) {
    const char *at = start + (*start == ' ');
    const char *name_end = at;
    if (*start == 'Z')
        name_end = at + 1;
    else if (memcmp(at, "UTC", 3) == 0 || memcmp(at, "GMT", 3) == 0)
        name_end = at + 3;
    const char *end = name_end != at && !is_letter(*name_end) ? name_end : start;
    at = end == start ? at : end;
    if ((*at == '+' || *at == '-') && two_digits(at + 1) && value_of(at + 1, 2) <= 14) {
        const char *minutes = at + 3 + (at[3] == ':');
        const bool whole_hours = !two_digits(minutes);
        const char *after = whole_hours ? at + 3 : minutes + 2;
        const int rest = whole_hours ? 0 : value_of(minutes, 2);
        if (!is_digit(*after) && !is_letter(*after) && rest % 15 == 0) {
            stamp->zone_seconds = (*at == '-' ? -60 : 60) * (value_of(at + 1, 2) * 60 + rest);
            end = after;
        }
    }
    stamp->traits |= end != start ? WF_STAMP_ZONED : 0;
    return end;
}

/* "Sun Dec 04 04:47:44 2005", with perhaps a zone's name before the year. */
static const char *read_late_year(const struct wf_log_calendar *calendar, const char *start,
                                  struct wf_log_minute *minute) {
    const char *at = past_byte(start, ' ');
    if (at && is_upper(*at)) {
        while (is_upper(*at))
            at++;
        at = past_byte(at, ' ');
    }
    at = read_year(at, &minute->date.year);
    if (!at)
        return start;
    minute->traits &= ~(unsigned)WF_STAMP_NO_YEAR;
    settle_date(calendar, minute);
    return at;
}

/* Seconds since 1970 from 2001 to 2039, or thousandths, millionths or billionths of them. */
static const char *read_epoch(const struct wf_log_calendar *calendar, const char *start,
                              struct wf_log_stamp *stamp) {
    const char *at = past_digits(start);
    const ptrdiff_t digits = at - start;
    if (digits < 10 || digits > 19 || digits % 3 != 1 || *start == '0' || value_of(start, 2) > 21)
        return NULL;
    const int64_t seconds = (int64_t)value_of(start, 5) * 100000 + value_of(start + 5, 5);
    *stamp = (struct wf_log_stamp){.seconds = seconds + calendar->zone_seconds,
                                   .traits = WF_STAMP_FOUND | WF_STAMP_ZONED};
    return *at == '.' ? past_digits(at + 1) : at;
}

static bool shares_last_minute(const struct wf_log_clock *clock, const char *at) {
    uint64_t differences = 0;
#pragma GCC unroll 3
    for (size_t i = 0; i < WF_COUNT(clock->text); i++) {
        uint64_t word;
        memcpy(&word, at + i * sizeof word, sizeof word);
        differences |= (word ^ clock->text[i]) & clock->mask[i];
    }
    return clock->length && !differences;
}

const char *wf_log_read_stamp(struct wf_log_clock *clock, const char *start,
                              struct wf_log_stamp *stamp) {
    const char *at = start + clock->length;
    struct wf_log_minute minute = clock->last;
    if (!shares_last_minute(clock, start)) {
        at = read_minute(clock->calendar, start, &minute);
        if (!at)
            return read_epoch(clock->calendar, start, stamp);
        /* The colon after the minute has a say in how it is read, so it is remembered too. */
        const size_t length = (size_t)(at - start);
        clock->length = *at == ':' && length < sizeof clock->text ? length : 0;
        memcpy(clock->text, start, clock->length + 1);
        memset(clock->mask, 0, sizeof clock->mask);
        memset(clock->mask, 0xFF, clock->length + 1);
        clock->last = minute;
    }
    *stamp = (struct wf_log_stamp){0};
    int second = 0;
    if (two_digits(at + (*at == ':'))) {
        at += (*at == ':') + 2;
        stamp->seconds_text = at - 2;
        second = value_of(at - 2, 2);
        second = second < 60 ? second : 59;
        if ((*at == '.' || *at == ',' || *at == ':') && is_digit(at[1]))
            at = past_digits(at + 1);
    }
    const char *half = at + (*at == ' ');
    if ((half[1] | 0x20) == 'm' && ((*half | 0x20) == 'a' || (*half | 0x20) == 'p') &&
        !is_letter(half[2]) && minute.hour <= 12) {
        minute.hour = minute.hour % 12 + ((*half | 0x20) == 'p' ? 12 : 0);
        at = half + 2;
    }
    at = read_zone(at, stamp);
    if ((minute.traits & WF_STAMP_NO_YEAR) && past_weekday(start) != start)
        at = read_late_year(clock->calendar, at, &minute);
    stamp->traits |= minute.traits;
    stamp->seconds =
        (int64_t)minute.days * DAY_SECONDS + minute.hour * 3600 + minute.minute * 60 + second;
    if ((stamp->traits & (WF_STAMP_ZONED | WF_STAMP_NO_DATE)) == WF_STAMP_ZONED)
        stamp->seconds += clock->calendar->zone_seconds - stamp->zone_seconds;
    return at;
}

bool wf_log_read_time_field(struct wf_log_clock *clock, struct wf_str field,
                            struct wf_log_stamp *stamp) {
    if (wf_log_read_stamp(clock, field.ptr, stamp))
        return true;
    struct wf_log_minute day = {.traits = WF_STAMP_FOUND | WF_STAMP_NO_TIME};
    if (read_date(clock->calendar->order, field.ptr, &day) != end_of(field))
        return false;
    settle_date(clock->calendar, &day);
    *stamp =
        (struct wf_log_stamp){.seconds = (int64_t)day.days * DAY_SECONDS, .traits = day.traits};
    return true;
}

bool wf_log_stamp_join(const struct wf_log_calendar *calendar, struct wf_log_stamp *stamp,
                       const struct wf_log_stamp *other) {
    const unsigned halves = WF_STAMP_NO_DATE | WF_STAMP_NO_TIME,
                   traits = stamp->traits | other->traits;
    if ((traits & halves) != halves)
        return false;
    stamp->traits = traits & ~halves;
    stamp->seconds += other->seconds;
    stamp->zone_seconds += other->zone_seconds;
    if (traits & WF_STAMP_ZONED)
        stamp->seconds += calendar->zone_seconds - stamp->zone_seconds;
    return true;
}
