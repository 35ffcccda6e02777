/* Numbers as people write them: 0.1 is one tenth here, and not the double nearest to it. So
 * `multipleOf: 0.01` admits 19.99. Nothing here keeps state. */
#ifndef WF_LANG_SCHEMA_DECIMAL_H
#define WF_LANG_SCHEMA_DECIMAL_H

#include "base/value.h"

/* A magnitude as digits * 10^exponent, where the digits do not end in 0. */
struct wf_digits {
    uint64_t digits;
    int exponent;
};
/* A float counts as the shortest decimal that names it, which is what its writer typed. */
struct wf_digits wf_digits_of(const struct wf_value *number);

/* A decimal with an optional sign and exponent, and nothing else. NULL for any other text, and for
 * a number that does not fit in 64 bits. */
const struct wf_value *wf_read_decimal(struct wf_arena *arena, const char *text);

#endif
