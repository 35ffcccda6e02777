#include "log/memo.h"

#include "base/map.h"
#include "log/ascii.h"

#include <endian.h>

/* Messages are compared a stride at a time, so that most take one round of a loop and no guess. */
enum { STRIDE = 64, MAX_BYTES = 255, VECTOR = 16, VECTORS = (MAX_BYTES + 1) / VECTOR };
enum { MAX_SHAPES = 512, SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS, FAMILY_SLOTS = 256 };

typedef unsigned char bytes16 __attribute__((vector_size(VECTOR), aligned(1), may_alias));
typedef uint64_t halves __attribute__((vector_size(VECTOR)));

/* A message with each digit turned to 0, and what masking makes of all such messages. */
struct shape {
    uint8_t length, text_at, text_length, code_at, code_length, pattern_length, code_in_pattern;
    bool after_source;
    uint32_t family;
    bytes16 folded[VECTORS];
    char pattern[WF_LOG_MAX_PATTERN_BYTES];
};

struct wf_log_memo {
    /* Each holds one more than a position in `shapes`: by its message, and by its pattern. */
    uint16_t slots[SLOTS], by_pattern[FAMILY_SLOTS];
    uint32_t last_family;
    size_t count;
    struct shape shapes[MAX_SHAPES];
};

struct wf_log_memo *wf_log_memo_new(struct wf_arena *arena) {
    return WF_NEW(arena, struct wf_log_memo);
}

/* Fills whole strides of `folded`, with zeros after the message. Returns its slot. */
static inline size_t fold_digits(struct wf_str message, bytes16 folded[VECTORS]) {
    const bytes16 lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    halves sum = {0};
    for (size_t at = 0; at < message.len; at += STRIDE) {
        const bytes16 left = (bytes16){0} + (unsigned char)(message.len - at);
#pragma GCC unroll 4
        for (size_t i = 0; i < STRIDE; i += VECTOR) {
            const bytes16 bytes = *(const bytes16 *)(message.ptr + at + i);
            const bytes16 digits = (bytes16)((bytes ^ '0') <= 9);
            const bytes16 inside = (bytes16)(lanes + (unsigned char)i < left);
            const bytes16 kept = bytes & ~(digits & 0x0F) & inside;
            folded[(at + i) / VECTOR] = kept;
            sum = (sum << 7 | sum >> 57) + (halves)kept;
        }
    }
    const uint64_t mixed = sum[0] * 0x9E3779B97F4A7C15U + sum[1];
    return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U >> (64 - SLOT_BITS);
}

static inline bool has_shape(const struct shape *shape, size_t length, bool after_source,
                             const bytes16 *folded) {
    if (shape->length != length || shape->after_source != after_source)
        return false;
    halves differences = {0};
    for (size_t at = 0; at * VECTOR < length; at += STRIDE / VECTOR)
#pragma GCC unroll 4
        for (size_t i = 0; i < STRIDE / VECTOR; i++)
            differences |= (halves)(shape->folded[at + i] ^ folded[at + i]);
    return !(differences[0] | differences[1]);
}

/* NULL when it is new; `*slot` is then free for it. */
static inline const struct shape *find_shape(const struct wf_log_memo *memo, struct wf_str message,
                                             bool after_source, bytes16 folded[VECTORS],
                                             size_t *slot) {
    for (*slot = fold_digits(message, folded); memo->slots[*slot]; *slot = (*slot + 1) % SLOTS) {
        const struct shape *shape = &memo->shapes[memo->slots[*slot] - 1];
        if (has_shape(shape, message.len, after_source, folded))
            return shape;
    }
    return NULL;
}

void wf_log_memo_kinship(const struct wf_log_memo *memo, struct wf_str message,
                         struct wf_log_kinship *kinship) {
    bytes16 folded[VECTORS];
    size_t slot;
    const struct shape *shape = message.len && message.len <= MAX_BYTES
                                    ? find_shape(memo, message, true, folded, &slot)
                                    : NULL;
    if (!shape) {
        *kinship = (struct wf_log_kinship){0};
        return;
    }
    uint64_t code;
    memcpy(&code, message.ptr + shape->code_at, sizeof code);
    const uint64_t beyond =
        shape->code_length < sizeof code ? UINT64_MAX << 8 * shape->code_length : 0;
    *kinship = (struct wf_log_kinship){
        le64toh(code) & ~beyond, shape->family, {message.ptr + shape->text_at, shape->text_length}};
}

/* Shapes whose patterns differ only in their codes' digits, which have to be in the first 8 bytes.
 */
static uint32_t family_of(struct wf_log_memo *memo, struct shape *shape) {
    char *code = shape->pattern + shape->code_in_pattern;
    for (size_t i = 0; i < shape->code_length; i++) {
        if (is_digit(code[i]) && i >= sizeof(uint64_t))
            return 0;
        code[i] = is_digit(code[i]) ? '0' : code[i];
    }
    const struct wf_str pattern = {shape->pattern, shape->pattern_length};
    uint16_t *slot = &memo->by_pattern[wf_quick_hash(pattern) % FAMILY_SLOTS];
    const struct shape *other = *slot ? &memo->shapes[*slot - 1] : NULL;
    if (other && other->code_in_pattern == shape->code_in_pattern &&
        other->code_length == shape->code_length &&
        wf_str_equal(pattern, (struct wf_str){other->pattern, other->pattern_length}))
        return other->family;
    *slot = (uint16_t)(shape - memo->shapes + 1);
    return memo->last_family < UINT32_MAX ? ++memo->last_family : 0;
}

/* Where the code stands in the pattern, provided that other digits would change only that; else -1.
 * Masking looks at the value of a digit only in "0x". */
static int code_in_pattern(struct wf_str message, struct wf_str pattern, struct wf_str code) {
    for (size_t i = 1; i < message.len; i++)
        if (message.ptr[i] == 'x' && is_digit(message.ptr[i - 1]))
            return -1;
    const char *found =
        code.len ? memmem(pattern.ptr, pattern.len, code.ptr, code.len) : pattern.ptr;
    for (const char *at = pattern.ptr; found && at < end_of(pattern); at++)
        if (is_digit(*at) && (at < found || at >= found + code.len))
            return -1;
    return found ? (int)(found - pattern.ptr) : -1;
}

static struct wf_log_masked mask(struct wf_str *message, bool after_source, char *pattern) {
    *message = wf_str_trim(after_source ? wf_log_strip_source(*message) : *message);
    return wf_log_mask(*message, pattern);
}

struct wf_log_masked wf_log_memo_mask(struct wf_log_memo *memo, struct wf_str *message,
                                      bool after_source, char pattern[WF_LOG_MAX_PATTERN_BYTES]) {
    const struct wf_str raw = *message;
    if (!memo || !raw.len || raw.len > MAX_BYTES)
        return mask(message, after_source, pattern);
    if (memo->count == MAX_SHAPES) {
        memset(memo->slots, 0, sizeof memo->slots);
        memset(memo->by_pattern, 0, sizeof memo->by_pattern);
        memo->count = 0;
    }
    bytes16 folded[VECTORS];
    size_t slot;
    const struct shape *known = find_shape(memo, raw, after_source, folded, &slot);
    if (known) {
        const struct wf_str code = {raw.ptr + known->code_at, known->code_length};
        *message = (struct wf_str){raw.ptr + known->text_at, known->text_length};
        memcpy(pattern, known->pattern, sizeof known->pattern);
        for (size_t i = 0; i < code.len; i++)
            pattern[known->code_in_pattern + i] = code.ptr[i];
        return (struct wf_log_masked){known->pattern_length, code};
    }
    const struct wf_log_masked masked = mask(message, after_source, pattern);
    const int place = code_in_pattern(raw, (struct wf_str){pattern, masked.length}, masked.code);
    if (place < 0)
        return masked;
    struct shape *shape = &memo->shapes[memo->count++];
    memo->slots[slot] = (uint16_t)memo->count;
    /* Field by field, as clearing the arrays would be wasted. */
    shape->length = (uint8_t)raw.len;
    shape->text_at = (uint8_t)(message->ptr - raw.ptr);
    shape->text_length = (uint8_t)message->len;
    shape->code_at = (uint8_t)(masked.code.len ? masked.code.ptr - raw.ptr : 0);
    shape->code_length = (uint8_t)masked.code.len;
    shape->pattern_length = (uint8_t)masked.length;
    shape->code_in_pattern = (uint8_t)place;
    shape->after_source = after_source;
    memcpy(shape->folded, folded, (raw.len + STRIDE - 1) / STRIDE * STRIDE);
    memcpy(shape->pattern, pattern, masked.length);
    shape->family = family_of(memo, shape);
    return masked;
}
