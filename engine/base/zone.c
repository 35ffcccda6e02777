#include "base/zone.h"

#include "base/calendar.h"
#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

enum { HOUR = 3600, LARGEST_FILE = 1 << 20, LONGEST_NAME = 64, HEADER_BYTES = 44 };

/* "The `week`th `weekday` of `month`, at `seconds` on the wall". Week 5 is the last. */
struct change {
    int month, week, weekday; /* Sunday is 0 */
    int32_t seconds;
};

struct wf_zone {
    const unsigned char *times, *types; /* of each transition: 8 bytes, and 1 */
    size_t count;
    struct wf_zone_period *periods;
    /* What holds after the last transition. Where clocks do not change, `summer` has no name. */
    struct wf_zone_period standard, summer;
    struct change to_summer, to_standard;
};

static int64_t read_signed(const unsigned char *bytes, size_t width) {
    uint64_t bits = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < width; i++)
        bits = bits << 8 | bytes[i];
    return (int64_t)bits;
}

static bool skip(const char **at, char wanted) { return **at == wanted && ++*at; }

static int take_number(const char **at) {
    struct wf_str rest = wf_str_of(*at);
    int number;
    wf_take_digits(&rest, 1, 3, &number);
    *at = rest.ptr;
    return number;
}

/* [+-]h[:mm[:ss]] */
static int32_t take_hours(const char **at) {
    const bool negative = !skip(at, '+') && skip(at, '-');
    int32_t seconds = take_number(at) * HOUR;
    for (int unit = 60; unit && skip(at, ':'); unit /= 60)
        seconds += take_number(at) * unit;
    return negative ? -seconds : seconds;
}

static const char *take_name(struct wf_arena *arena, const char **at) {
    const bool is_quoted = skip(at, '<');
    const size_t length = strcspn(*at, is_quoted ? ">" : "+-0123456789,\n");
    const char *name = wf_strndup(arena, *at, length);
    *at += length;
    skip(at, '>');
    return length ? name : NULL;
}

static bool take_change(const char **at, struct change *change) {
    if (!skip(at, ',') || !skip(at, 'M'))
        return false;
    change->month = take_number(at);
    change->week = skip(at, '.') ? take_number(at) : 0;
    change->weekday = skip(at, '.') ? take_number(at) : 0;
    change->seconds = skip(at, '/') ? take_hours(at) : 2 * HOUR;
    return change->month >= 1 && change->month <= 12 && change->week >= 1;
}

/* The TZ string that ends a file, such as "CET-1CEST,M3.5.0,M10.5.0/3". It counts west of UTC. */
static bool read_rule(struct wf_arena *arena, const char *at, struct wf_zone *zone) {
    zone->standard.abbreviation = take_name(arena, &at);
    zone->standard.offset = -take_hours(&at);
    zone->summer.abbreviation = take_name(arena, &at);
    if (!zone->summer.abbreviation)
        return true;
    zone->summer.offset = *at == ',' ? zone->standard.offset + HOUR : -take_hours(&at);
    if (!wf_starts_with(at, ",0/"))
        return take_change(&at, &zone->to_summer) && take_change(&at, &zone->to_standard);
    /* That is how a file says "summer time all year". */
    zone->standard = zone->summer;
    zone->summer.abbreviation = NULL;
    return true;
}

struct counts {
    size_t universal, standard, leaps, transitions, periods, letters;
};

/* Returns where the block that starts at `at` ends, or 0 if it is not whole. */
static size_t read_header(struct wf_str file, size_t at, size_t time_bytes, struct counts *counts) {
    if (file.len < at + HEADER_BYTES || memcmp(file.ptr + at, "TZif", 4) != 0)
        return 0;
    size_t n[6];
    for (size_t i = 0; i < WF_COUNT(n); i++)
        n[i] = (uint32_t)read_signed((const unsigned char *)file.ptr + at + 20 + 4 * i, 4);
    *counts = (struct counts){n[0], n[1], n[2], n[3], n[4], n[5]};
    const size_t end = at + HEADER_BYTES + counts->transitions * (time_bytes + 1) +
                       counts->periods * 6 + counts->letters + counts->leaps * (time_bytes + 4) +
                       counts->standard + counts->universal;
    return end < file.len && counts->periods ? end : 0;
}

/* A file holds its data twice: with times of 4 bytes, and then of 8. */
static const struct wf_zone *read_zone(struct wf_arena *arena, struct wf_str file) {
    struct counts counts;
    const size_t start = read_header(file, 0, 4, &counts);
    const size_t end = start ? read_header(file, start, 8, &counts) : 0;
    if (!end || counts.leaps)
        return NULL;
    struct wf_zone *zone = WF_NEW(arena, struct wf_zone);
    zone->count = counts.transitions;
    zone->times = (const unsigned char *)file.ptr + start + HEADER_BYTES;
    zone->types = zone->times + 8 * zone->count;
    zone->periods = WF_NEW_ARRAY(arena, struct wf_zone_period, counts.periods);
    const unsigned char *period = zone->types + zone->count, *letters = period + 6 * counts.periods;
    for (size_t i = 0; i < counts.periods; i++, period += 6) {
        if (period[5] >= counts.letters)
            return NULL;
        zone->periods[i] = (struct wf_zone_period){(int32_t)read_signed(period, 4),
                                                   (const char *)letters + period[5]};
    }
    for (size_t i = 0; i < zone->count; i++)
        if (zone->types[i] >= counts.periods)
            return NULL;
    return read_rule(arena, file.ptr + end + 1, zone) ? zone : NULL;
}

static const char *zone_path(struct wf_arena *arena, const char *name) {
    const char *folder = getenv("TZDIR");
    return wf_format(arena, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
}

/* The folder's other files, such as `localtime`, start in lower case. */
static bool is_zone_name(struct wf_str name) {
    return name.len && name.len <= LONGEST_NAME && name.ptr[0] >= 'A' && name.ptr[0] <= 'Z' &&
           wf_word_length(name.ptr, "/+-") == name.len && !strstr(name.ptr, "//");
}

/* tzdata.zi has a line "Z NAME ..." for each zone, and "L TARGET NAME" for each other name. */
static const char *nearest_zone(struct wf_arena *arena, char *names, const char *wanted) {
    struct wf_nearest nearest = {.word = wanted};
    char *rest = NULL;
    for (char *line = strtok_r(names, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (!wf_starts_with(line, "Z ") && !wf_starts_with(line, "L "))
            continue;
        const char *name = line[0] == 'Z' ? wf_strndup(arena, line + 2, strcspn(line + 2, " "))
                                          : strrchr(line, ' ') + 1;
        const char *city = strrchr(name, '/');
        if (strcasecmp(name, wanted) == 0 || (city && strcasecmp(city + 1, wanted) == 0))
            return name;
        if (city && strchr(wanted, '/'))
            wf_nearest_offer(&nearest, name);
    }
    return nearest.best;
}

static void refuse(struct wf_arena *arena, const char *name, struct wf_error *err) {
    struct wf_str names;
    const bool has_names =
        wf_file_read(arena, zone_path(arena, "tzdata.zi"), LARGEST_FILE, &names, err);
    const char *meant = has_names ? nearest_zone(arena, (char *)names.ptr, name) : NULL;
    wf_error_set(err, WF_ERR_NOT_FOUND, "there is no time zone '%s'", name);
    /* The nearest name for GMT+2 is Etc/GMT+2, which lies two hours west. */
    if (strpbrk(name, "+-") && strpbrk(name, "0123456789"))
        wf_error_hint(err, "name a place, as in 'Europe/Berlin'; a fixed offset has its sign "
                           "reversed, so that UTC+2 is 'Etc/GMT-2'");
    else if (meant && strcmp(meant, name) != 0)
        wf_error_hint(err, "%s", wf_did_you_mean(arena, meant));
    else
        wf_error_hint(err, "name it as in 'Europe/Berlin' or 'UTC'%s",
                      has_names && !meant ? "" : "; the system needs its tzdata packages");
}

static const struct wf_zone *load(struct wf_map *known, struct wf_arena *scratch, const char *name,
                                  struct wf_error *err) {
    struct wf_str file;
    const struct wf_zone *zone =
        wf_file_read(scratch, zone_path(scratch, name), LARGEST_FILE, &file, err)
            ? read_zone(scratch, file)
            : NULL;
    if (zone) {
        wf_arena_adopt(known->arena, scratch);
        wf_map_put(known, name, zone);
    }
    return zone;
}

const struct wf_zone *wf_zone_find(struct wf_str name, struct wf_error *err) {
    static struct wf_zone_period universal = {0, "UTC"};
    static const struct wf_zone utc = {.periods = &universal};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct wf_arena arena;
    static struct wf_map known = {.arena = &arena};
    if (wf_str_equal(name, wf_str_of("UTC")))
        return &utc;
    /* A zone belongs to no run. */
    struct wf_memory *memory = wf_memory_current();
    wf_memory_enter(NULL);
    struct wf_arena scratch = {0};
    pthread_mutex_lock(&lock);
    const struct wf_map_entry *entry = wf_map_find(&known, name);
    const struct wf_zone *zone = entry ? entry->pointer : NULL;
    const char *text = zone ? "" : wf_strndup(&scratch, name.ptr, wf_utf8_cut(name, LONGEST_NAME));
    if (!zone && is_zone_name((struct wf_str){text, name.len}))
        zone = load(&known, &scratch, text, err);
    pthread_mutex_unlock(&lock);
    if (!zone)
        refuse(&scratch, text, err);
    wf_arena_release(&scratch);
    wf_memory_enter(memory);
    return zone;
}

static int64_t wall_seconds_of(struct change change, int year) {
    const int64_t first = wf_civil_seconds((struct wf_civil){year, change.month, .day = 1});
    int day = (change.weekday + 6 - wf_civil_of(first).weekday) % 7 + 7 * (change.week - 1);
    if (day >= wf_month_length(year, change.month))
        day -= 7;
    return first + (int64_t)day * WF_DAY_SECONDS + change.seconds;
}

static struct wf_zone_period by_rule(const struct wf_zone *zone, int64_t seconds) {
    if (!zone->summer.abbreviation)
        return zone->standard;
    const int year = wf_civil_of(seconds + zone->standard.offset).year;
    const int64_t start = wall_seconds_of(zone->to_summer, year) - zone->standard.offset,
                  end = wall_seconds_of(zone->to_standard, year) - zone->summer.offset;
    const bool is_summer =
        start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return is_summer ? zone->summer : zone->standard;
}

struct wf_zone_period wf_zone_at(const struct wf_zone *zone, int64_t utc_seconds) {
    size_t passed = 0;
    for (size_t high = zone->count; passed < high;) {
        const size_t middle = passed + (high - passed) / 2;
        if (read_signed(zone->times + 8 * middle, 8) <= utc_seconds)
            passed = middle + 1;
        else
            high = middle;
    }
    if (passed == zone->count && zone->standard.abbreviation)
        return by_rule(zone, utc_seconds);
    return zone->periods[passed ? zone->types[passed - 1] : 0];
}

int64_t wf_zone_instant(const struct wf_zone *zone, int64_t wall_seconds,
                        int32_t preferred_offset) {
    /* No offset reaches a day, so these two lie on both sides of the instant. */
    const int32_t before = wf_zone_at(zone, wall_seconds - WF_DAY_SECONDS).offset,
                  after = wf_zone_at(zone, wall_seconds + WF_DAY_SECONDS).offset;
    const bool fits_before = wf_zone_at(zone, wall_seconds - before).offset == before,
               fits_after = wf_zone_at(zone, wall_seconds - after).offset == after;
    return wall_seconds -
           (fits_after && (!fits_before || after == preferred_offset) ? after : before);
}
