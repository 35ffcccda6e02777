#include "table/cell/date_cache.h"

#include "table/cell/spelling.h"

/* Of a time whose day is short enough to be cached. */
enum { FIRST_COLON = 9, USUAL_COLON = 13, LAST_COLON = 18, LONGEST_FRACTION = 9 };

static bool is_separator(char byte) { return byte == ' ' || byte == 'T'; }

static bool is_pair(const char *at) { return wf_is_digit(at[0]) & wf_is_digit(at[1]); }

static bool is_sixtieth(const char *at) { return (at[0] == ':') & is_pair(at + 1) & (at[1] < '6'); }

/* Z, UTC, +01, +0100 or +01:00; or AM or PM. */
static bool is_zone(const char *at, const char *end) {
    at += *at == ' ';
    const ptrdiff_t length = end - at;
    if (length < 3)
        return length == 1 ? *at == 'Z' : length == 2 && (*at == 'A' || *at == 'P') && at[1] == 'M';
    if (*at != '+' && *at != '-')
        return length == 3 && memcmp(at, "UTC", 3) == 0;
    return is_pair(at + 1) && is_pair(end - 2) &&
           (length == 3 || length == 5 || (length == 6 && at[3] == ':'));
}

/* What follows a time's minutes. */
static bool is_rest_of_time(const char *at, const char *end) {
    if (end - at >= 3 && is_sixtieth(at)) {
        at += 3;
        if (end - at >= 2 && *at == '.' && wf_is_digit(at[1]))
            for (const char *const point = at++;
                 at < end && at - point <= LONGEST_FRACTION && wf_is_digit(*at);)
                at++;
    }
    return at == end || is_zone(at, end);
}

static inline struct wf_str without_time(struct wf_str text) {
    size_t colon = USUAL_COLON;
    if (text.len < colon + 3 || text.ptr[colon] != ':')
        for (colon = FIRST_COLON; colon < text.len && text.ptr[colon] != ':'; colon++)
            if (colon == LAST_COLON)
                return text;
    if (colon + 3 > text.len)
        return text;
    const char *const at = text.ptr + colon;
    const bool is_short = is_separator(at[-2]);
    const bool has_hour = is_short ? wf_is_digit(at[-1])
                                   : is_separator(at[-3]) & is_pair(at - 2) &
                                         ((at[-2] - '0') * 10 + at[-1] - '0' < 24);
    return has_hour & is_sixtieth(at) && is_rest_of_time(at + 3, text.ptr + text.len)
               ? (struct wf_str){text.ptr, colon - 2 + is_short}
               : text;
}

void wf_date_cache_cut_times(struct wf_str *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        texts[i].len = without_time(texts[i]).len;
}

void wf_date_cache_put(struct wf_date_cache *cache, struct wf_str text, int32_t number) {
    if (cache->count == WF_CACHED_DATES)
        return;
    const struct wf_str day = without_time(text);
    const bool is_cut = day.len < text.len;
    /* An entry that ends in a separator promises that any time may follow it. */
    if (!wf_date_is_cacheable(day) ||
        (is_cut ? memchr(day.ptr, ':', day.len) != NULL : is_separator(day.ptr[day.len - 1])))
        return;
    cache->has_times |= is_cut;
    struct wf_cached_date *entry = &cache->entries[++cache->count];
    *entry = wf_date_cache_key(day);
    entry->number = number;
    size_t at = wf_date_cache_home(*entry);
    while (cache->places[at])
        at = (at + 1) % WF_COUNT(cache->places);
    cache->places[at] = cache->count;
}
