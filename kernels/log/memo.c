#include "log/memo.h"

#include "log/ascii.h"

#include <endian.h>

enum { MAX_WORDS = 31, MAX_SHAPES = 512, SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS };

/* A message with each digit turned to 0, and what masking makes of all such messages. */
struct shape {
    uint8_t length, text_at, text_length, code_at, code_length, pattern_length, code_in_pattern;
    bool after_source;
    uint64_t words[MAX_WORDS];
    char pattern[WF_LOG_MAX_PATTERN_BYTES];
};

struct wf_log_memo {
    uint16_t slots[SLOTS]; /* one more than a position in `shapes` */
    size_t count;
    struct shape shapes[MAX_SHAPES];
};

struct wf_log_memo *wf_log_memo_new(struct wf_arena *arena) {
    return WF_NEW(arena, struct wf_log_memo);
}

/* Returns a hash of the words. */
static uint64_t fold_digits(struct wf_str message, uint64_t words[MAX_WORDS]) {
    const uint64_t ones = UINT64_MAX / 255, tops = ones * 0x80;
    uint64_t hash = message.len;
    for (size_t at = 0; at < message.len; at += 8) {
        uint64_t bytes;
        memcpy(&bytes, message.ptr + at, sizeof bytes);
        const size_t left = message.len - at;
        bytes = le64toh(bytes) & UINT64_MAX >> (left < 8 ? 64 - 8 * left : 0);
        const uint64_t offset = bytes ^ ones * '0';
        const uint64_t digits = ~(((offset & ~tops) + ones * (0x80 - 10)) | offset) & tops;
        words[at / 8] = bytes & ~((digits >> 7) * 0x0F);
        hash = (hash ^ hash >> 29 ^ words[at / 8]) * 0x9E3779B97F4A7C15U;
    }
    return hash;
}

static bool has_shape(const struct shape *shape, size_t length, bool after_source,
                      const uint64_t *words) {
    uint64_t differences = shape->length != length || shape->after_source != after_source;
    for (size_t i = 0; i * 8 < length; i++)
        differences |= shape->words[i] ^ words[i];
    return !differences;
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
    uint64_t words[MAX_WORDS];
    if (!memo || !raw.len || raw.len > sizeof words)
        return mask(message, after_source, pattern);
    if (memo->count == MAX_SHAPES) {
        memset(memo->slots, 0, sizeof memo->slots);
        memo->count = 0;
    }
    size_t slot = fold_digits(raw, words) >> (64 - SLOT_BITS);
    for (; memo->slots[slot]; slot = (slot + 1) % SLOTS) {
        const struct shape *shape = &memo->shapes[memo->slots[slot] - 1];
        if (!has_shape(shape, raw.len, after_source, words))
            continue;
        const struct wf_str code = {raw.ptr + shape->code_at, shape->code_length};
        *message = (struct wf_str){raw.ptr + shape->text_at, shape->text_length};
        memcpy(pattern, shape->pattern, sizeof shape->pattern);
        for (size_t i = 0; i < code.len; i++)
            pattern[shape->code_in_pattern + i] = code.ptr[i];
        return (struct wf_log_masked){shape->pattern_length, code};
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
    memcpy(shape->words, words, (raw.len + 7) / 8 * sizeof *words);
    memcpy(shape->pattern, pattern, masked.length);
    return masked;
}
