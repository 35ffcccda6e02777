/* In most text logs a header is the one above it but for its seconds and its level. The shortcut
 * remembers the last header that was parsed in full, and checks a line against it in a few vector
 * operations. What it accepts, the full parser would read the same way. */
#ifndef WF_LOG_SHORTCUT_H
#define WF_LOG_SHORTCUT_H

#include "log/layout.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef unsigned char wf_bytes16 __attribute__((vector_size(16), aligned(1), may_alias));

enum { WF_SHORTCUT_VECTORS = 3, WF_SHORTCUT_SLOTS = 32 };

/* Ready for use when zeroed. */
struct wf_log_shortcut {
    /* A byte of a line, XORed with `text`, may be up to `slack`: 0 if fixed, 9 for any digit. */
    wf_bytes16 text[WF_SHORTCUT_VECTORS], slack[WF_SHORTCUT_VECTORS];
    size_t seconds_at, level_at;
    struct wf_log_stamp minute;
    struct wf_log_spelling {
        uint64_t bytes, mask; /* of a level's field, and the byte that ends it */
        const struct wf_log_level *level;
        uint8_t length, level_index;
        bool is_problem;
    } spellings[WF_SHORTCUT_SLOTS];
};

/* `entry` is what the text layout made of `line`, and has a `level_field`. */
void wf_log_shortcut_learn(struct wf_log_shortcut *shortcut, struct wf_str line,
                           const struct wf_log_entry *entry);

static inline size_t wf_log_spelling_slot(const char *field) {
    return (size_t)(field[0] + field[1] + 3 * field[4]) % WF_SHORTCUT_SLOTS;
}

/* Not zero where a byte of `bytes` is above its limit. */
static inline wf_bytes16 wf_bytes_above(wf_bytes16 bytes, wf_bytes16 limits) {
#ifdef __SSE2__
    return (wf_bytes16)_mm_subs_epu8((__m128i)bytes, (__m128i)limits);
#else
    return (wf_bytes16)(bytes > limits);
#endif
}

/* The line's level, or NULL when it has to be parsed in full. */
static inline const struct wf_log_spelling *
wf_log_shortcut_match(const struct wf_log_shortcut *shortcut, const char *line) {
    wf_bytes16 misfits = {0};
#pragma GCC unroll 3
    for (int i = 0; i < WF_SHORTCUT_VECTORS; i++)
        misfits |=
            wf_bytes_above(((const wf_bytes16 *)line)[i] ^ shortcut->text[i], shortcut->slack[i]);
    uint64_t halves[2], field;
    memcpy(halves, &misfits, sizeof halves);
    memcpy(&field, line + shortcut->level_at, sizeof field);
    const struct wf_log_spelling *spelling =
        &shortcut->spellings[wf_log_spelling_slot(line + shortcut->level_at)];
    const bool differs = halves[0] | halves[1] | ((field & spelling->mask) ^ spelling->bytes);
    return differs || !spelling->level ? NULL : spelling;
}

static inline int wf_log_shortcut_second(const struct wf_log_shortcut *shortcut, const char *line) {
    const char *digits = line + shortcut->seconds_at;
    return (digits[0] - '0') * 10 + (digits[1] - '0');
}

#endif
