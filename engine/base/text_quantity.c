/* Durations, sizes and counts, as people type and read them. */
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

struct unit {
    const char *name;
    double scale;
};

/* Reads a number and its unit, and moves `*text` past them. */
static bool read_quantity(const char **text, const struct unit *units, size_t count, double *sum) {
    const size_t digits = strspn(*text, "0123456789.");
    char *end;
    const double amount = strtod(*text, &end);
    if (digits == 0 || end != *text + digits)
        return false;
    end += strspn(end, " ");
    size_t letters = 0;
    while (isalpha((unsigned char)end[letters]))
        letters++;
    for (size_t i = 0; i < count; i++) {
        if (strlen(units[i].name) == letters && strncasecmp(end, units[i].name, letters) == 0) {
            *sum += amount * units[i].scale;
            *text = end + letters + strspn(end + letters, " ");
            return *sum < 1e15;
        }
    }
    return false;
}

bool wf_parse_duration(const char *text, int64_t *milliseconds) {
    static const struct unit units[] = {
        {"ms", 1},         {"s", 1e3},         {"m", 60e3},         {"h", 3600e3},
        {"d", 86400e3},    {"w", 604800e3},    {"sec", 1e3},        {"second", 1e3},
        {"seconds", 1e3},  {"min", 60e3},      {"mins", 60e3},      {"minute", 60e3},
        {"minutes", 60e3}, {"hour", 3600e3},   {"hours", 3600e3},   {"day", 86400e3},
        {"days", 86400e3}, {"week", 604800e3}, {"weeks", 604800e3}, {"", 1e3}};
    double sum = 0;
    /* Only a lone number may lack its unit: "1h30" could mean minutes or seconds. */
    const bool is_lone = !text[strspn(text, "0123456789. ")];
    /* "6M" is months to many, and read as minutes would make `--keep` delete nearly all. */
    if (wf_text_equal(text + strspn(text, "0123456789. "), "M"))
        return false;
    do {
        if (!read_quantity(&text, units, WF_COUNT(units) - !is_lone, &sum))
            return false;
    } while (*text && !is_lone);
    *milliseconds = (int64_t)(sum + 0.5);
    return !*text;
}

const char *wf_format_duration(struct wf_arena *arena, int64_t milliseconds) {
    const long long seconds = milliseconds / 1000;
    if (milliseconds < 1000)
        return wf_format(arena, "%dms", (int)milliseconds);
    if (seconds < 60)
        return wf_format(arena, "%gs", (double)(int)(milliseconds / 100) / 10);
    const long long days = seconds / 86400, more_hours = seconds / 3600 % 24;
    if (days >= 2 && seconds % 3600 == 0)
        return more_hours ? wf_format(arena, "%lldd%lldh", days, more_hours)
                          : wf_format(arena, "%lldd", days);
    const bool hours = seconds >= 3600;
    const long long large = seconds / (hours ? 3600 : 60),
                    small = (hours ? seconds / 60 : seconds) % 60;
    if (small == 0)
        return wf_format(arena, "%lld%c", large, hours ? 'h' : 'm');
    return wf_format(arena, "%lld%c%lld%c", large, hours ? 'h' : 'm', small, hours ? 'm' : 's');
}

bool wf_parse_size(const char *text, int64_t *bytes) {
    static const struct unit units[] = {{"", 1},          {"B", 1},        {"KB", 1e3},
                                        {"KiB", 1 << 10}, {"MB", 1e6},     {"MiB", 1 << 20},
                                        {"GB", 1e9},      {"GiB", 1 << 30}};
    double sum = 0;
    if (!read_quantity(&text, units, WF_COUNT(units), &sum) || *text)
        return false;
    *bytes = (int64_t)sum;
    return true;
}

const char *wf_format_size(struct wf_arena *arena, int64_t bytes) {
    static const char *const names[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < WF_COUNT(names); unit++)
        amount /= 1024;
    return wf_format(arena, "%g %s", (double)(int64_t)(amount * 10 + 0.5) / 10, names[unit]);
}

const char *wf_grouped(struct wf_arena *arena, int64_t number) {
    if (number > -1000 && number < 1000)
        return wf_format(arena, "%d", (int)number);
    const int rest = (int)(number % 1000);
    return wf_format(arena, "%s,%03d", wf_grouped(arena, number / 1000), rest < 0 ? -rest : rest);
}

const char *wf_counted(struct wf_arena *arena, int64_t count, const char *noun) {
    return wf_format(arena, "%s %s%s", wf_grouped(arena, count), noun, count == 1 ? "" : "s");
}
