/* Byte classes without the locale lookups of <ctype.h>, for loops that see every line. Only ASCII
 * belongs to a class. For log/ alone, hence the short names. */
#ifndef WF_LOG_ASCII_H
#define WF_LOG_ASCII_H

#include "base/text.h"

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
static inline bool is_letter(char c) { return is_upper(c) || is_lower(c); }
static inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

/* These stop at the end of a line by themselves, as a newline follows each. */
static inline const char *past_digits(const char *at) {
    while (is_digit(*at))
        at++;
    return at;
}
static inline const char *past_blanks(const char *at) {
    while (is_blank(*at))
        at++;
    return at;
}

static inline struct wf_str between(const char *start, const char *end) {
    return (struct wf_str){start, (size_t)(end - start)};
}
static inline const char *end_of(struct wf_str text) { return text.ptr + text.len; }
static inline const char *find_byte(const char *at, const char *end, char byte) {
    return at < end ? memchr(at, byte, (size_t)(end - at)) : NULL;
}
static inline bool has_prefix(struct wf_str text, const char *prefix) {
    return text.len >= strlen(prefix) && memcmp(text.ptr, prefix, strlen(prefix)) == 0;
}
static inline bool has_suffix(struct wf_str text, const char *suffix) {
    const size_t length = strlen(suffix);
    return text.len >= length && memcmp(end_of(text) - length, suffix, length) == 0;
}
static inline struct wf_str without_return(struct wf_str line) {
    while (line.len && line.ptr[line.len - 1] == '\r')
        line.len--;
    return line;
}
static inline bool is_all_upper(struct wf_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (!is_upper(text.ptr[i]))
            return false;
    return text.len > 0;
}

/* For tables of words whose lengths are known when they are compiled. */
#define WORD(text)                                                                                 \
    { text, sizeof(text) - 1 }

#endif
