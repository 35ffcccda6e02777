/* What the readers of written numbers and dates share. Nothing here reads the locale. */
#ifndef WF_BASE_SPELLING_H
#define WF_BASE_SPELLING_H

#include "base/text.h"

enum { WF_LONGEST_SPELLING = 80 };

/* A trimmed, NUL-terminated copy with ASCII for full-width forms, special spaces, the minus sign
 * and the curly apostrophe. False when it is too long to be a number or a date. */
bool wf_spelling_fold(struct wf_str text, char out[WF_LONGEST_SPELLING]);

/* wf_str_trim, inline for the usual cell that has nothing to trim. */
static inline struct wf_str wf_cell_trim(struct wf_str text) {
    const bool tight =
        text.len && (unsigned char)text.ptr[0] > ' ' && (unsigned char)text.ptr[text.len - 1] > ' ';
    return tight ? text : wf_str_trim(text);
}

/* Whether `text` is one of the NULL-terminated `words`, in any ASCII letter case. */
bool wf_is_one_of(struct wf_str text, const char *const *words);

static inline bool wf_is_digit(char byte) { return byte >= '0' && byte <= '9'; }
static inline bool wf_is_letter(char byte) { return (byte | 32) >= 'a' && (byte | 32) <= 'z'; }

#endif
