/* UTF-8 text, and the small spellings that people type. A `struct wf_str` owns nothing and need
 * not end in a NUL. A function that takes an arena puts its result there, or returns its argument
 * when there is nothing to change. */
#ifndef WF_BASE_TEXT_H
#define WF_BASE_TEXT_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Borrowed, counted bytes. */
struct wf_str {
    const char *ptr;
    size_t len;
};

static inline struct wf_str wf_str_of(const char *text) {
    return (struct wf_str){text, strlen(text)};
}
static inline bool wf_str_equal(struct wf_str a, struct wf_str b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}
/* By bytes, which for UTF-8 is by code point. */
int wf_str_compare(struct wf_str a, struct wf_str b);
static inline bool wf_str_starts_with(struct wf_str text, struct wf_str prefix) {
    return text.len >= prefix.len && wf_str_equal((struct wf_str){text.ptr, prefix.len}, prefix);
}
/* False when either is NULL. */
static inline bool wf_text_equal(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}
bool wf_starts_with(const char *text, const char *prefix);
bool wf_ends_with(const char *text, const char *suffix);
struct wf_str wf_str_trim(struct wf_str text); /* ASCII white space */
struct wf_str wf_without_bom(struct wf_str text);

/* A NUL-terminated copy without the white space around it. */
const char *wf_trimmed(struct wf_arena *arena, struct wf_str text);

/* A word is ASCII letters, digits, '_' and the bytes of `also`. A whole one starts with a letter or
 * '_'. */
static inline bool wf_is_word_byte(char byte) {
    return (unsigned)((byte | 0x20) - 'a') < 26 || (unsigned)(byte - '0') < 10 || byte == '_';
}
size_t wf_word_length(const char *text, const char *also);
bool wf_is_word(const char *text, const char *also);

static inline bool wf_continues_character(char byte) { return (byte & 0xC0) == 0x80; }
/* Reads one character and returns its length in bytes; 0 when the bytes are not UTF-8. */
size_t wf_utf8_decode(struct wf_str text, uint32_t *code_point);
/* The length of the longest prefix that is ASCII, and that is UTF-8. */
size_t wf_ascii_length(struct wf_str text);
size_t wf_utf8_valid_length(struct wf_str text);
size_t wf_utf8_count(struct wf_str text);
/* The largest length up to `max_bytes` that splits no character. */
size_t wf_utf8_cut(struct wf_str text, size_t max_bytes);
/* `text` itself, or a NUL-terminated copy with U+FFFD for each byte that is not UTF-8. */
struct wf_str wf_utf8_repair(struct wf_arena *arena, struct wf_str text);

/* `text.ptr` itself, or a copy with U+2400 for each NUL, which would end it early. */
const char *wf_text_whole(struct wf_arena *arena, struct wf_str text);
/* `text` itself, or a copy of at most `max_bytes` that ends in "...". */
const char *wf_text_clip(struct wf_arena *arena, const char *text, size_t max_bytes);
/* How many bytes at its start are printable ASCII, and so take one column each. */
static inline size_t wf_plain_length(const char *text) {
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}
/* Safe to show on a terminal: control and direction characters become escapes. */
const char *wf_text_printable(struct wf_arena *arena, const char *text, bool keep_newlines);
/* A copy with its %XX escapes decoded. "%00" stays as it is, since a NUL would cut the text. */
char *wf_percent_decode(struct wf_arena *arena, struct wf_str text);
/* One word of a POSIX shell command, quoted only where it has to be. */
const char *wf_shell_quote(struct wf_arena *arena, const char *word);

/* The position of `name` in `names`, or -1. Both accept NULL. */
int wf_name_index(const char *name, const char *const *names, size_t count);
#define WF_IS_ONE_OF(name, ...)                                                                    \
    (wf_name_index(name, (const char *const[]){__VA_ARGS__},                                       \
                   WF_COUNT(((const char *const[]){__VA_ARGS__}))) >= 0)

/* Finds the "did you mean" for `word`: set it, offer each candidate, then read `best`. */
struct wf_nearest {
    const char *word;
    const char *best; /* NULL when nothing is close */
    size_t distance;
};
void wf_nearest_offer(struct wf_nearest *nearest, const char *candidate);
/* The same among `names`. */
const char *wf_nearest_name(const char *word, const char *const *names, size_t count);
/* The hint that suggests `meant`. NULL gives NULL. */
const char *wf_did_you_mean(struct wf_arena *arena, const char *meant);

/* "250ms", "10s", "1.5m", "1h30m", "7d", "2 weeks". A bare number is seconds. */
bool wf_parse_duration(const char *text, int64_t *milliseconds);
const char *wf_format_duration(struct wf_arena *arena, int64_t milliseconds);
/* "512", "64KiB", "16 MiB", "1GB". */
bool wf_parse_size(const char *text, int64_t *bytes);
const char *wf_format_size(struct wf_arena *arena, int64_t bytes);
/* "12,345", in every locale. */
const char *wf_grouped(struct wf_arena *arena, int64_t number);
/* "1 line", "2,000 lines" */
const char *wf_counted(struct wf_arena *arena, int64_t count, const char *noun);

#endif
