/* Dates as people write them: 2024-01-31T09:30Z  31/01/24  1.31.2024 9:30 PM  31 Jan 2024 January
 * 31st, 2024  2024年1月31日. A date is taken as written, whatever its time zone. Where a spelling
 * fits several orders the result says so, and the column decides (see table/read/column.h). */
#ifndef WF_TABLE_CELL_DATE_H
#define WF_TABLE_CELL_DATE_H

#include "base/calendar.h"
#include "base/text.h"

/* The first three are the orders; a spelling shows one of them, or fits several, or needs none. */
enum wf_date_order { WF_DMY, WF_MDY, WF_YMD, WF_ORDER_EITHER, WF_ORDER_NONE };
extern const char *const wf_date_order_names[WF_ORDER_EITHER];

struct wf_date_rules {
    enum wf_date_order order; /* for 01/02/03 */
    bool strict;              /* and 31/01/03 must fit it too */
    bool numbers;             /* 20240131, spreadsheet serials and Unix times are dates */
};

struct wf_date {
    int32_t days, seconds; /* since 1970, and since midnight */
    char rest[32];         /* a fraction of a second and a zone, as in ISO 8601 */
    enum wf_date_order shows;
    int short_first, short_last; /* of 24/01/31, whose year may be at either end; else -1 */
};

bool wf_date_parse(struct wf_str text, struct wf_date_rules rules, struct wf_date *out);

/* YYYY-MM-DD from 1601 on, perhaps with HH:MM:SS. False leaves the question to wf_date_parse. */
static inline bool wf_date_quick(struct wf_str text, int32_t *days) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    static const uint8_t lengths[13] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const uint16_t since_march[13] = {0,   306, 337, 0,   31,  61, 92,
                                             122, 153, 184, 214, 245, 275};
    const uint64_t high = 0x8080808080808080U;
    uint64_t head, time;
    if (text.len == 19 && (text.ptr[10] == ' ' || text.ptr[10] == 'T')) {
        memcpy(&time, text.ptr + 11, sizeof time);
        time ^= 0x30303A30303A3030U; /* 00:00:00; each byte is then held to its own limit */
        if ((time | (time + 0x767A7F767A7F767DU)) & high ||
            (time & 0xFF) * 10 + (time >> 8 & 0xFF) > 23)
            return false;
    } else if (text.len != 10) {
        return false;
    }
    memcpy(&head, text.ptr, sizeof head);
    head ^= 0x2D30302D30303030U; /* 0000-00- */
    const uint64_t pairs = head * 10 + (head >> 8);
    const unsigned month = pairs >> 40 & 0xFF, units = (unsigned char)text.ptr[9] - (unsigned)'0';
    const unsigned day = ((unsigned char)text.ptr[8] - (unsigned)'0') * 10 + units;
    const unsigned year = (pairs & 0xFF) * 100 + (pairs >> 16 & 0xFF);
    if ((head | (head + 0x7F76767F76767676U)) & high || units > 9 || month > 12 ||
        day - 1 >= lengths[month] || year < 1601)
        return false;
    const unsigned years = year - (month < 3);
    *days =
        (int32_t)(years * 365 + years / 4 - years / 100 + years / 400 + since_march[month] + day) -
        719469;
    return true;
#else
    (void)text, (void)days;
    return false;
#endif
}

enum { WF_DATE_TEXT = 64 };
/* "2024-01-31", or "2024-01-31 09:30:00" and the rest. */
struct wf_str wf_date_text(const struct wf_date *date, bool with_time, char buffer[WF_DATE_TEXT]);
const char *wf_day_text(struct wf_arena *arena, int32_t days);

#endif
