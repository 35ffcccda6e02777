/* Numbers as people write them: 1,234.50, 1.234,50, 1 234,5, $12, 12 EUR, (12.00), 12-, 12.00 DR,
 * 1e3 and 5%. Where a spelling fits both decimal marks the result says so, and the column decides
 * (see table/read/column.h). The quick readers accept only what wf_number_parse reads the same way.
 */
#ifndef WF_TABLE_CELL_NUMBER_H
#define WF_TABLE_CELL_NUMBER_H

#include "table/cell/decimal.h"

/* What a spelling shows of the decimal mark. */
enum wf_mark {
    WF_MARK_POINT,
    WF_MARK_COMMA,
    WF_MARK_EITHER, /* 1.234 and 1,234: a decimal mark or a thousands separator */
    WF_MARK_NONE,
};

struct wf_number {
    struct wf_decimal value;
    enum wf_mark mark;
    const char *currency; /* static; or NULL */
    bool has_side;        /* a statement's CR, or its DR, which is below zero */
};

/* `assumed` (point or comma) decides only what could be either. */
bool wf_number_parse(struct wf_str text, enum wf_mark assumed, struct wf_number *out);

/* Plain digits with at most one point, in up to 8 bytes, with no branch on their count. 8 bytes
 * must be readable at `text.ptr`. False leaves the question to wf_number_parse. */
static inline bool wf_number_quick(struct wf_str text, struct wf_decimal *out) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    const uint64_t each = 0x0101010101010101U;
    if (text.len - 1 >= 8 || text.ptr[0] == '.')
        return false;
    uint64_t word;
    memcpy(&word, text.ptr, sizeof word);
    word = (word ^ each * '0') << (8 - text.len) * 8; /* digit values, after leading zeros */
    const uint64_t others = word ^ each * ('.' ^ '0');
    const uint64_t points = (others - each) & ~others & each * 0x80;
    const uint64_t point = (points & (0 - points)) >> 7, has_point = 0 - (uint64_t)(point != 0);
    const uint64_t before = (point - 1) & has_point, after = ~((point << 8) - 1) | ~has_point;
    word = (word & before) << 8 | (word & after);
    if ((word | (word + each * 0x76)) & each * 0x80)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
    out->units = (uint32_t)(word * 10000 + (word >> 32));
    out->scale = (int)((after & has_point & each) * each >> 56);
    return true;
#else
    (void)text, (void)out;
    return false;
#endif
}

struct wf_plain_number {
    uint32_t units, scale;
};
enum { WF_NOT_PLAIN = 31 }; /* as the scale, where wf_number_quick is false */

/* wf_number_quick of `count` cells that lie `step` apart. */
typedef void wf_run_reader(const struct wf_str *cells, size_t step, size_t count,
                           struct wf_plain_number *out);
wf_run_reader *wf_best_run_reader(void);
wf_run_reader wf_read_run_portable;

#endif
