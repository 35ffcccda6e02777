/* A cell's date. Where a spelling fits several orders, the column decides (table/read/column.h). */
#ifndef WF_TABLE_CELL_DATE_H
#define WF_TABLE_CELL_DATE_H

#include "base/written_date.h"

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

#endif
