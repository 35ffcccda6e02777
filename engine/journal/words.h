/* The words by which a memory without a vector, or a tool among many, is found. */
#ifndef WF_JOURNAL_WORDS_H
#define WF_JOURNAL_WORDS_H

#include "base/error.h"
#include "base/value.h"

/* The list of the distinct words of `text`, in order of appearance: without case, accents, English
 * endings or the commonest English words. Scripts written without spaces give each pair of
 * neighbouring characters. NULL on failure. */
const struct wf_value *wf_search_words(struct wf_arena *arena, const char *text,
                                       struct wf_error *err);

#endif
