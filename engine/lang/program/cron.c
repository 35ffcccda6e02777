#include "lang/program/cron.h"

#include "base/calendar.h"

#include <ctype.h>
#include <strings.h>

enum { SUNDAY_AGAIN = 7, SHORT_NAME = 3, MOST_YEARS_AHEAD = 50 };
/* Bits beyond the plain values. Of days: L is bit 0, and W adds WORKDAY. Of weekdays: #N adds N
 * times WEEK, and L counts as LAST_WEEK. */
enum { LAST_DAY = 0, WORKDAY = 32, WEEK = 8, MOST_WEEKS = 5, LAST_WEEK = 6 };
enum { MONDAY, FRIDAY = 4, SATURDAY }; /* as in wf_civil */
enum { CALENDAR_CYCLE_DAYS = 28 * 365 + 7 };
#define EVERY_HOUR ((UINT64_C(1) << 24) - 1)
#define SPACES " \t\r\n"

static const char *const month_names[] = {"january",  "february", "march",  "april",     "may",
                                          "june",     "july",     "august", "september", "october",
                                          "november", "december", NULL};
static const char *const weekday_names[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                            "thursday", "friday", "saturday", NULL};

static const struct field {
    const char *noun, *values;
    int least, most;
    const char *const *names;
} fields[WF_CRON_FIELDS] = {
    {"minute", "0 to 59", 0, 59, NULL},
    {"hour", "0 to 23", 0, 23, NULL},
    {"day of the month", "1 to 31, L for the last, or LW for the last workday", 1, 31, NULL},
    {"month", "1 to 12, or jan to dec", 1, 12, month_names},
    {"weekday",
     "mon to sun, 0 to 7 with Sunday at both ends, mon#1 for the first, or friL for the last", 0,
     SUNDAY_AGAIN, weekday_names},
};

static bool has(const struct wf_cron *cron, enum wf_cron_field field, int value) {
    return cron->values[field] >> value & 1;
}

static bool take(struct wf_str *text, char sign) {
    if (!text->len || toupper((unsigned char)text->ptr[0]) != sign)
        return false;
    *text = (struct wf_str){text->ptr + 1, text->len - 1};
    return true;
}

static bool take_value(const struct field *field, struct wf_str *text, int *value) {
    size_t length = 0;
    while (length < text->len && isalpha((unsigned char)text->ptr[length]))
        length++;
    for (int i = 0; length >= SHORT_NAME && field->names && field->names[i]; i++) {
        if (strncasecmp(field->names[i], text->ptr, length) == 0) {
            *text = (struct wf_str){text->ptr + length, text->len - length};
            *value = field->least + i;
            return true;
        }
    }
    return wf_take_digits(text, 1, 4, value) && *value >= field->least && *value <= field->most;
}

/* L, LW, 15W, mon#2 or friL. */
static bool read_special_day(const struct field *field, struct wf_str text, uint64_t *values) {
    int value = LAST_DAY, week = LAST_WEEK;
    if (field == &fields[WF_CRON_DAY]) {
        if (!take(&text, 'L') && !take_value(field, &text, &value))
            return false;
        value += take(&text, 'W') ? WORKDAY : 0;
    } else if (field == &fields[WF_CRON_WEEKDAY] && text.len) {
        const bool is_last = toupper((unsigned char)text.ptr[text.len - 1]) == 'L';
        text.len -= is_last;
        if (!take_value(field, &text, &value) ||
            !(is_last || (take(&text, '#') && wf_take_digits(&text, 1, 1, &week) && week >= 1 &&
                          week <= MOST_WEEKS)))
            return false;
        value = value % SUNDAY_AGAIN + WEEK * week;
    } else {
        return false;
    }
    *values |= text.len ? 0 : UINT64_C(1) << value;
    return !text.len;
}

static bool read_range(const struct field *field, struct wf_str whole, uint64_t *values,
                       struct wf_error *err) {
    struct wf_str text = whole;
    int first = field->least, last = field->most, step = 1;
    bool ok = true;
    if (read_special_day(field, whole, values))
        return true;
    const bool is_of_days = field == &fields[WF_CRON_DAY] || field == &fields[WF_CRON_WEEKDAY];
    if (!take(&text, '*') && !(is_of_days && take(&text, '?'))) {
        ok = take_value(field, &text, &first);
        if (take(&text, '-'))
            ok = ok && take_value(field, &text, &last);
        else if (!text.len)
            last = first;
    }
    if (ok && take(&text, '/'))
        ok = wf_take_digits(&text, 1, 4, &step);
    if (!ok || text.len) {
        wf_error_set(err, WF_ERR_COMPILE, "'%.*s' is no %s", (int)whole.len, whole.ptr,
                     field->noun);
        wf_error_hint(err, "write %s; or *, a list (1,3), a range (1-5) or a step (*/2)",
                      field->values);
        return false;
    }
    if (field->names == weekday_names && last == 0 && first > 0)
        last = SUNDAY_AGAIN;
    if (last < first) {
        wf_error_set(err, WF_ERR_COMPILE, "the range '%.*s' runs backwards", (int)whole.len,
                     whole.ptr);
        wf_error_hint(err, "write it as two: %d-%d,%d-%d", first, field->most, field->least, last);
        return false;
    }
    if (step < 1 || step > field->most - field->least + 1) {
        wf_error_set(err, WF_ERR_COMPILE, "the %s cannot go in steps of %d", field->noun, step);
        wf_error_hint(err, "for an even interval, write it as in 'every: 90m'");
        return false;
    }
    for (int value = first; value <= last; value += step)
        *values |= UINT64_C(1) << (field->names == weekday_names ? value % SUNDAY_AGAIN : value);
    return true;
}

static bool read_field(const struct field *field, struct wf_str text, uint64_t *values,
                       struct wf_str *fault, struct wf_error *err) {
    for (const char *at = text.ptr, *end = text.ptr + text.len; at <= end; at += fault->len + 1) {
        *fault = (struct wf_str){at, strcspn(at, "," SPACES)};
        if (!read_range(field, *fault, values, err))
            return false;
    }
    return true;
}

static const char *spelt_out(const char *line) {
    static const char *const macros[][2] = {{"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},
                                            {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
                                            {"@monthly", "0 0 1 * *"},  {"@yearly", "0 0 1 1 *"},
                                            {"@annually", "0 0 1 1 *"}};
    const struct wf_str text = wf_str_trim(wf_str_of(line));
    for (size_t i = 0; i < WF_COUNT(macros); i++)
        if (text.len == strlen(macros[i][0]) && strncasecmp(text.ptr, macros[i][0], text.len) == 0)
            return macros[i][1];
    return line;
}

/* W is the workday that is nearest to the named day, within its month. */
static bool is_named_workday(const struct wf_cron *cron, struct wf_civil day, int length) {
    int first = day.day, last = day.day;
    if (day.weekday == MONDAY)
        first -= day.day == 3 ? 2 : day.day > 1;
    if (day.weekday == FRIDAY)
        last += day.day == length - 2 ? 2 : day.day < length;
    for (int named = first; day.weekday < SATURDAY && named <= last; named++)
        if (has(cron, WF_CRON_DAY, WORKDAY + named) ||
            (named == length && has(cron, WF_CRON_DAY, WORKDAY + LAST_DAY)))
            return true;
    return false;
}

static bool fires_on(const struct wf_cron *cron, struct wf_civil day) {
    const int length = wf_month_length(day.year, day.month), weekday = (day.weekday + 1) % 7;
    const bool by_date = has(cron, WF_CRON_DAY, day.day) ||
                         (day.day == length && has(cron, WF_CRON_DAY, LAST_DAY)) ||
                         is_named_workday(cron, day, length);
    const bool by_weekday =
        has(cron, WF_CRON_WEEKDAY, weekday) ||
        has(cron, WF_CRON_WEEKDAY, weekday + WEEK * ((day.day + 6) / 7)) ||
        (day.day + 7 > length && has(cron, WF_CRON_WEEKDAY, weekday + WEEK * LAST_WEEK));
    return has(cron, WF_CRON_MONTH, day.month) &&
           (cron->takes_either_day ? by_date || by_weekday : by_date && by_weekday);
}

static bool has_some_day(const struct wf_cron *cron) {
    for (int64_t day = 0; day < CALENDAR_CYCLE_DAYS; day++)
        if (fires_on(cron, wf_civil_of(day * WF_DAY_SECONDS)))
            return true;
    return false;
}

static bool is_open(struct wf_str word) { return word.ptr[0] == '*' || word.ptr[0] == '?'; }

/* Six fields mean other things to each scheduler, and may be a slip, so none is guessed at. */
static void refuse_count(const struct wf_str *words, size_t count, struct wf_error *err) {
    wf_error_set(err, WF_ERR_COMPILE, "a schedule has 5 fields, and this has %zu", count);
    const char *line = count ? words[0].ptr : "";
    const bool has_more = count > WF_CRON_FIELDS;
    const bool has_year = has_more && (words[2].ptr[0] == '?' || words[4].ptr[0] == '?');
    const bool has_seconds =
        has_more && !has_year &&
        (words[WF_CRON_FIELDS].ptr[0] == '?' ||
         read_field(&fields[WF_CRON_WEEKDAY], words[WF_CRON_FIELDS], &(uint64_t){0},
                    &(struct wf_str){0}, &(struct wf_error){0}));
    if (wf_starts_with(line, "CRON_TZ=") || wf_starts_with(line, "TZ="))
        wf_error_hint(err, "put the zone under 'timezone'");
    else if (line[0] == '@')
        wf_error_hint(err, "the short forms are @hourly, @daily, @weekly, @monthly and @yearly, "
                           "alone; an interval is written as in 'every: 5m'");
    else if (strstr(line, ", "))
        wf_error_hint(err, "write a list without spaces, as in 9,17");
    else if (has_seconds && strcspn(line, "*/,-") < words[0].len)
        wf_error_hint(err, "if the first is seconds, write an interval as in 'every: 30s'");
    else if (has_more) {
        const char *start = has_seconds ? words[1].ptr : line + (strncmp(line, "cron(", 5) ? 0 : 5);
        const struct wf_str last = words[WF_CRON_WEEKDAY + has_seconds];
        wf_error_hint(err, "%s, write \"%.*s\"",
                      has_seconds ? "if the first is seconds, as in n8n, Spring and Quartz"
                      : has_year  ? "if the last is a year, as on AWS"
                                  : "with nothing after the weekday",
                      (int)(last.ptr + last.len - start), start);
    } else
        wf_error_hint(err, "write minute, hour, day, month and weekday, as in \"0 7 * * mon-fri\"; "
                           "a zone goes under 'timezone', and an interval under 'every'");
}

/* A '?' tells of Quartz or AWS, whose weekdays start with 1 for Sunday. */
static bool is_weekday_in_doubt(const struct wf_str *words) {
    const struct wf_str weekday = words[WF_CRON_WEEKDAY];
    for (size_t i = 0; words[WF_CRON_DAY].ptr[0] == '?' && i < weekday.len; i++)
        if (isdigit((unsigned char)weekday.ptr[i]) && !(i && weekday.ptr[i - 1] == '#'))
            return true;
    return false;
}

bool wf_cron_read(const char *line, struct wf_cron *cron, struct wf_str *fault,
                  struct wf_error *err) {
    struct wf_str words[WF_CRON_FIELDS + 1];
    size_t count = 0;
    *cron = (struct wf_cron){0};
    *fault = wf_str_of(line);
    for (const char *at = spelt_out(line); *(at += strspn(at, SPACES)); count++) {
        const size_t length = strcspn(at, SPACES);
        if (count < WF_COUNT(words))
            words[count] = (struct wf_str){at, length};
        at += length;
    }
    if (count != WF_CRON_FIELDS) {
        refuse_count(words, count, err);
        return false;
    }
    if (is_weekday_in_doubt(words)) {
        *fault = words[WF_CRON_WEEKDAY];
        wf_error_set(err, WF_ERR_COMPILE, "beside '?', 1 may mean Sunday, as in Quartz, or Monday");
        wf_error_hint(err, "write the weekdays by name, as in mon-fri");
        return false;
    }
    for (size_t i = 0; i < WF_CRON_FIELDS; i++)
        if (!read_field(&fields[i], words[i], &cron->values[i], fault, err))
            return false;
    cron->follows_clock = is_open(words[WF_CRON_MINUTE]) || is_open(words[WF_CRON_HOUR]) ||
                          cron->values[WF_CRON_HOUR] == EVERY_HOUR;
    cron->takes_either_day = !is_open(words[WF_CRON_DAY]) && !is_open(words[WF_CRON_WEEKDAY]);
    if (has_some_day(cron))
        return true;
    *fault = words[WF_CRON_DAY];
    wf_error_set(err, WF_ERR_COMPILE, "this schedule never fires: its months have no such day");
    wf_error_hint(err, "the third field is the day, and the fourth the month");
    return false;
}

bool wf_cron_seems_to_mean_both_days(const struct wf_cron *cron) {
    const uint64_t days = cron->values[WF_CRON_DAY];
    return cron->takes_either_day && days >> __builtin_ctzll(days) == (1U << 7) - 1 &&
           __builtin_popcountll(cron->values[WF_CRON_WEEKDAY]) == 1;
}

/* The first whole minute on the wall that fits, from `wall` on. 29 February on a given weekday can
 * be forty years away. */
static int64_t next_on_wall(const struct wf_cron *cron, int64_t wall) {
    wall += (60 - wf_civil_of(wall).second) % 60;
    for (;;) {
        const struct wf_civil at = wf_civil_of(wall);
        if (!fires_on(cron, at))
            wall += WF_DAY_SECONDS - at.hour * 3600 - at.minute * 60;
        else if (!has(cron, WF_CRON_HOUR, at.hour))
            wall += 3600 - at.minute * 60;
        else if (!has(cron, WF_CRON_MINUTE, at.minute))
            wall += 60;
        else
            return wall;
    }
}

/* The first second from `from` to `to` at which the zone has another offset; or INT64_MAX. */
static int64_t next_change(const struct wf_zone *zone, int32_t offset, int64_t from, int64_t to) {
    int64_t same = from - 1, other = same;
    do {
        if (other == to)
            return INT64_MAX;
        same = other;
        other = same + WF_DAY_SECONDS < to ? same + WF_DAY_SECONDS : to;
    } while (wf_zone_at(zone, other).offset == offset);
    while (other - same > 1) {
        const int64_t middle = same + (other - same) / 2;
        *(wf_zone_at(zone, middle).offset == offset ? &same : &other) = middle;
    }
    return other;
}

int64_t wf_cron_next(const struct wf_cron *cron, const struct wf_zone *zone, int64_t utc_seconds) {
    const int64_t horizon = utc_seconds + (int64_t)MOST_YEARS_AHEAD * 366 * WF_DAY_SECONDS;
    int32_t offset = wf_zone_at(zone, utc_seconds).offset;
    for (int64_t from = utc_seconds + 1; from < horizon;) {
        const int64_t wall = next_on_wall(cron, from + offset), time = wall - offset;
        const int64_t change = next_change(zone, offset, from, time);
        if (change == INT64_MAX) {
            if (cron->follows_clock || wf_zone_instant(zone, wall, WF_NO_OFFSET) == time)
                return time;
            from = time + 1;
            continue;
        }
        offset = wf_zone_at(zone, change).offset;
        if (!cron->follows_clock && wall < change + offset)
            return change;
        from = change;
    }
    return INT64_MAX;
}
