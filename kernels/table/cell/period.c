#include "table/cell/period.h"

#include "table/cell/date.h"

const char *const wf_period_names[WF_PERIOD_COUNT] = {"day", "week", "month", "quarter", "year"};

enum { MONDAY_OF_YEAR_ONE = -719162, ALL_WEEKDAYS = 0x7F };

static int months_in(enum wf_period period) {
    return period == WF_MONTH ? 1 : period == WF_QUARTER ? 3 : 12;
}

int32_t wf_period_of(enum wf_period period, int32_t days) {
    if (period <= WF_WEEK)
        return period == WF_DAY ? days : (days - MONDAY_OF_YEAR_ONE) / 7;
    const struct wf_civil date = wf_civil_from_days(days);
    return (date.year * 12 + date.month - 1) / months_in(period);
}

int32_t wf_period_start(enum wf_period period, int32_t number) {
    if (period <= WF_WEEK)
        return period == WF_DAY ? number : number * 7 + MONDAY_OF_YEAR_ONE;
    const int months = number * months_in(period);
    return wf_civil_to_days(wf_civil_date(months / 12, months % 12 + 1, 1));
}

const char *wf_period_label(struct wf_arena *arena, enum wf_period period, int32_t number) {
    if (period == WF_DAY)
        return wf_day_text(arena, number);
    if (period == WF_MONTH)
        return wf_format(arena, "%d-%02d", number / 12, number % 12 + 1);
    if (period == WF_QUARTER)
        return wf_format(arena, "%d-Q%d", number / 4, number % 4 + 1);
    if (period == WF_YEAR)
        return wf_format(arena, "%d", number);
    const int32_t thursday = wf_period_start(WF_WEEK, number) + 3; /* decides the year */
    const int year = wf_civil_from_days(thursday).year;
    return wf_format(arena, "%d-W%02d", year, (thursday - wf_period_start(WF_YEAR, year)) / 7 + 1);
}

static unsigned weekday_bit(int32_t days) { return 1U << (days - MONDAY_OF_YEAR_ONE) % 7; }

void wf_coverage_add(struct wf_coverage *coverage, int32_t days) {
    const bool mid_month = coverage->mid_month || wf_civil_from_days(days).day > 1;
    wf_coverage_merge(coverage, &(struct wf_coverage){days, days, weekday_bit(days), mid_month});
}

void wf_coverage_merge(struct wf_coverage *into, const struct wf_coverage *from) {
    if (!from->weekdays)
        return;
    if (!into->weekdays || from->first < into->first)
        into->first = from->first;
    if (!into->weekdays || from->last > into->last)
        into->last = from->last;
    into->weekdays |= from->weekdays;
    into->mid_month |= from->mid_month;
}

bool wf_period_is_partial(const struct wf_coverage *coverage, enum wf_period period,
                          int32_t number) {
    const int32_t start = wf_period_start(period, number),
                  next = wf_period_start(period, number + 1);
    const bool long_enough = coverage->last - coverage->first >= 14;
    if (long_enough && !coverage->mid_month && period >= WF_MONTH) /* one date stands for a month */
        return coverage->first > start ||
               wf_period_of(WF_MONTH, coverage->last) < wf_period_of(WF_MONTH, next - 1);
    const unsigned open = long_enough ? coverage->weekdays : ALL_WEEKDAYS;
    for (int32_t day = start; day < coverage->first && day < next; day++)
        if (open & weekday_bit(day))
            return true;
    for (int32_t day = next - 1; day > coverage->last && day >= start; day--)
        if (open & weekday_bit(day))
            return true;
    return false;
}
