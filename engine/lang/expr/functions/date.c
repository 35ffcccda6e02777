/* The date functions. A time is on the clock of the zone that the call names, or else of its own
 * offset. Days and longer units move along the calendar of that clock; shorter ones are elapsed. */
#include "base/zone.h"
#include "lang/expr/functions/date_format.h"
#include "lang/expr/functions/functions.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum unit { MILLISECOND, SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER, YEAR, UNIT_COUNT };

static const struct {
    const char *name, *symbol;
    int64_t milliseconds;
    int months;
} units[UNIT_COUNT] = {
    {"millisecond", "ms", 1, 0}, {"second", "s", 1000, 0},  {"minute", "m", 60000, 0},
    {"hour", "h", 3600000, 0},   {"day", "d", 86400000, 0}, {"week", "w", 604800000, 0},
    {"month", "mo", 0, 1},       {"quarter", "q", 0, 3},    {"year", "y", 0, 12},
};

struct amount {
    int64_t months, days, milliseconds;
    bool has_clock;
};

/* What the arguments of a call say. */
struct arguments {
    struct wf_time times[2];
    size_t time_count;
    const struct wf_zone *zone; /* or NULL */
    struct amount amount;
    enum unit unit;
};

static const char *shown(struct wf_arena *arena, struct wf_str text) {
    return wf_text_clip(arena, text.ptr, 60);
}

/* By its symbol, or by its name with or without an 's'. UNIT_COUNT for none. */
static enum unit unit_named(struct wf_str word) {
    const struct wf_str singular = {word.ptr,
                                    word.len - (word.len && word.ptr[word.len - 1] == 's')};
    enum unit unit = 0;
    while (unit < UNIT_COUNT && !wf_str_equal(word, wf_str_of(units[unit].symbol)) &&
           !wf_str_equal(singular, wf_str_of(units[unit].name)))
        unit++;
    return unit;
}

static bool add_term(const char **at, int sign, struct amount *amount) {
    char *end;
    const double count = strtod(*at, &end);
    if (!isdigit((unsigned char)**at) || end != *at + strspn(*at, "0123456789."))
        return false;
    const char *word = end + strspn(end, " ");
    const size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz");
    const enum unit unit = unit_named((struct wf_str){word, length});
    *at = word + length + strspn(word + length, " ");
    /* Ten thousand years and more lead out of the calendar from anywhere. */
    if (unit == UNIT_COUNT || (unit >= DAY && count != floor(count)) ||
        count * (unit >= MONTH ? units[unit].months * 2.6e9 : (double)units[unit].milliseconds) >
            4e14)
        return false;
    if (unit >= MONTH)
        amount->months += sign * (int64_t)count * units[unit].months;
    else if (unit >= DAY)
        amount->days += sign * (int64_t)count * (unit == WEEK ? 7 : 1);
    else
        amount->milliseconds += sign * llround(count * (double)units[unit].milliseconds);
    amount->has_clock |= unit < DAY;
    return true;
}

static struct wf_fault read_amount(struct wf_arena *arena, struct wf_str text,
                                   struct amount *amount) {
    const char *at = text.ptr;
    const int sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    bool sound = text.len <= 64 && add_term(&at, sign, amount);
    while (sound && at < text.ptr + text.len)
        sound = add_term(&at, sign, amount);
    return (struct wf_fault){
        sound ? NULL : wf_format(arena, "'%s' is not an amount of time", shown(arena, text)),
        "write '-7d' or '1h30m': s, m and h, or whole d, w, mo and y"};
}

static struct wf_fault read_zone(struct wf_arena *arena, struct wf_str name,
                                 const struct wf_zone **zone) {
    struct wf_error err;
    *zone = wf_zone_find(name, &err);
    return *zone ? (struct wf_fault){0}
                 : (struct wf_fault){wf_strdup(arena, err.message), wf_strdup(arena, err.hint)};
}

/* What each argument of each function is. */
enum { TIME, AMOUNT, UNIT, ZONE, WRITTEN, READ, TEXT };
static const char add_kinds[WF_TYPED_PARAMS] = {TIME, AMOUNT, ZONE},
                  diff_kinds[WF_TYPED_PARAMS] = {TIME, TIME, UNIT, ZONE},
                  trunc_kinds[WF_TYPED_PARAMS] = {TIME, UNIT, ZONE},
                  format_kinds[WF_TYPED_PARAMS] = {TIME, WRITTEN, ZONE},
                  parse_kinds[WF_TYPED_PARAMS] = {TEXT, READ, ZONE};

static struct wf_fault read_argument(struct wf_arena *arena, char kind, struct wf_str text,
                                     struct arguments *args) {
    switch (kind) {
    case TIME:
        if (wf_time_read(text, &args->times[args->time_count++]))
            return (struct wf_fault){0};
        return (struct wf_fault){
            wf_format(arena, "'%s' is not a date or a time", shown(arena, text)),
            "write '2026-03-01' or '2026-03-01T09:30:00Z'; parse_date reads "
            "other spellings"};
    case AMOUNT:
        return read_amount(arena, text, &args->amount);
    case UNIT:
        args->unit = unit_named(text);
        if (args->unit < UNIT_COUNT)
            return (struct wf_fault){0};
        return (struct wf_fault){wf_format(arena, "'%s' is not a unit of time", shown(arena, text)),
                                 "the units are second, minute, hour, day, week, month, quarter "
                                 "and year"};
    case ZONE:
        return read_zone(arena, text, &args->zone);
    case TEXT:
        return (struct wf_fault){0};
    default:
        return wf_date_format_check(arena, text, kind == READ);
    }
}

#define LITERAL_CHECK(function, kinds)                                                             \
    struct wf_fault function(struct wf_arena *arena, size_t index, struct wf_str text) {           \
        return read_argument(arena, (kinds)[index], text, &(struct arguments){0});                 \
    }
LITERAL_CHECK(wf_check_date_add, add_kinds)
LITERAL_CHECK(wf_check_date_diff, diff_kinds)
LITERAL_CHECK(wf_check_date_trunc, trunc_kinds)
LITERAL_CHECK(wf_check_format_date, format_kinds)
LITERAL_CHECK(wf_check_parse_date, parse_kinds)

static int64_t wall_of(struct wf_time time) { return time.seconds + time.offset; }

/* The same instant on the zone's clock. */
static struct wf_time in_zone(struct wf_time time, const struct wf_zone *zone) {
    if (zone) {
        time.offset = wf_zone_at(zone, time.seconds).offset;
        time.has_offset = true;
    }
    return time;
}

/* `time`, moved to when its clock shows `wall`. */
static struct wf_time at_wall(struct wf_time time, int64_t wall, const struct wf_zone *zone,
                              int32_t preferred_offset) {
    if (!time.has_clock)
        zone = NULL;
    time.seconds = zone ? wf_zone_instant(zone, wall, preferred_offset) : wall - time.offset;
    return in_zone(time, zone);
}

/* A date becomes the time at which it starts. */
static struct wf_time with_clock(struct wf_time time, const struct wf_zone *zone) {
    if (time.has_clock)
        return time;
    time.has_clock = time.has_offset = true;
    return at_wall(time, wall_of(time), zone, WF_NO_OFFSET);
}

static bool read_arguments(const struct wf_call *call, const char *kinds, struct arguments *args) {
    *args = (struct arguments){0};
    for (size_t i = 0; i < call->count && i < WF_TYPED_PARAMS; i++) {
        const struct wf_fault fault =
            read_argument(call->arena, kinds[i], call->args[i]->string, args);
        if (fault.message)
            return wf_call_fault(call, fault);
    }
    for (size_t i = 0; i < args->time_count; i++)
        if (args->times[i].has_clock)
            args->times[i] = in_zone(args->times[i], args->zone);
    return true;
}

static const struct wf_value *time_value(const struct wf_call *call, struct wf_time time) {
    const char *text = wf_time_text(call->arena, time);
    return text ? wf_string_borrowed(call->arena, wf_str_of(text))
                : wf_call_fail(call, "the result lies outside the years 1 to 9999");
}

/* A day that the new month lacks becomes its last. */
static int64_t months_later(int64_t wall, int64_t months) {
    struct wf_civil civil = wf_civil_of(wall);
    const struct wf_civil first = wf_civil_of(
        wf_civil_seconds((struct wf_civil){civil.year, civil.month + (int)months, .day = 1}));
    const int length = wf_month_length(first.year, first.month);
    civil.year = first.year;
    civil.month = first.month;
    civil.day = civil.day < length ? civil.day : length;
    return wf_civil_seconds(civil);
}

const struct wf_value *wf_fn_date_add(const struct wf_call *call) {
    struct arguments args;
    if (!read_arguments(call, add_kinds, &args))
        return NULL;
    const struct amount amount = args.amount;
    struct wf_time time = args.times[0];
    if (amount.months || amount.days)
        time =
            at_wall(time, months_later(wall_of(time), amount.months) + amount.days * WF_DAY_SECONDS,
                    args.zone, WF_NO_OFFSET);
    if (!amount.has_clock)
        return time_value(call, time);
    time = with_clock(time, args.zone);
    const int64_t billion = 1000000000;
    const int64_t nanoseconds = time.nanoseconds + amount.milliseconds % 1000 * 1000000 + billion;
    time.seconds += amount.milliseconds / 1000 + nanoseconds / billion - 1;
    time.nanoseconds = (int32_t)(nanoseconds % billion);
    if (amount.milliseconds % 1000 && time.decimals < 3)
        time.decimals = 3;
    return time_value(call, in_zone(time, args.zone));
}

/* How many months can be added to the earlier without passing the later. */
static int64_t whole_months(int64_t later, int64_t earlier) {
    if (later < earlier)
        return -whole_months(earlier, later);
    const struct wf_civil to = wf_civil_of(later), from = wf_civil_of(earlier);
    const int64_t months = (to.year - from.year) * 12 + to.month - from.month;
    return months - (months_later(earlier, months) > later);
}

const struct wf_value *wf_fn_date_diff(const struct wf_call *call) {
    struct arguments args;
    if (!read_arguments(call, diff_kinds, &args))
        return NULL;
    const struct wf_time a = with_clock(args.times[0], args.zone),
                         b = with_clock(args.times[1], args.zone);
    /* On the calendar, both are read from one clock: the zone's, or else that of `b`. */
    const bool by_wall = args.zone && args.unit >= DAY;
    const int64_t to = by_wall ? wall_of(args.times[0]) : a.seconds + b.offset,
                  from = by_wall ? wall_of(args.times[1]) : wall_of(b);
    if (args.unit >= MONTH)
        return wf_int(call->arena, whole_months(to, from) / units[args.unit].months);
    const __int128 span = (__int128)(to - from) * 1000000000 + a.nanoseconds - b.nanoseconds;
    const int64_t unit = units[args.unit].milliseconds * 1000000;
    return span % unit ? wf_float(call->arena, (double)span / (double)unit)
                       : wf_int(call->arena, (int64_t)(span / unit));
}

const struct wf_value *wf_fn_date_trunc(const struct wf_call *call) {
    struct arguments args;
    if (!read_arguments(call, trunc_kinds, &args))
        return NULL;
    const enum unit unit = args.unit;
    struct wf_time time = args.times[0];
    struct wf_civil civil = wf_civil_of(wall_of(time));
    time.nanoseconds -= unit == MILLISECOND ? time.nanoseconds % 1000000 : time.nanoseconds;
    time.decimals = unit == MILLISECOND && time.has_clock ? 3 : 0;
    civil.second = unit >= MINUTE ? 0 : civil.second;
    civil.minute = unit >= HOUR ? 0 : civil.minute;
    civil.hour = unit >= DAY ? 0 : civil.hour;
    civil.day = unit >= MONTH ? 1 : civil.day - (unit == WEEK ? civil.weekday : 0);
    if (unit >= MONTH)
        civil.month -= (civil.month - 1) % units[unit].months;
    /* Of an hour that the clock shows twice, it stays in its own. A day starts only once. */
    return time_value(call, at_wall(time, wf_civil_seconds(civil), args.zone,
                                    unit < DAY ? time.offset : WF_NO_OFFSET));
}

const struct wf_value *wf_fn_format_date(const struct wf_call *call) {
    struct arguments args;
    if (!read_arguments(call, format_kinds, &args))
        return NULL;
    const struct wf_time time = with_clock(args.times[0], args.zone);
    struct wf_buf out = {0};
    wf_date_format_write(&out, call->args[1]->string, time,
                         args.zone ? wf_zone_at(args.zone, time.seconds).abbreviation : NULL);
    return wf_call_text(call, &out);
}

const struct wf_value *wf_fn_parse_date(const struct wf_call *call) {
    struct arguments args;
    struct wf_time time;
    if (!read_arguments(call, parse_kinds, &args))
        return NULL;
    const struct wf_fault fault =
        wf_date_format_read(call->arena, call->args[1]->string, call->args[0]->string, &time);
    if (fault.message)
        return wf_call_fault(call, fault);
    if (time.has_offset)
        return time_value(call, in_zone(time, args.zone));
    time.has_offset = time.has_clock;
    return time_value(call, at_wall(time, time.seconds, args.zone, WF_NO_OFFSET));
}
