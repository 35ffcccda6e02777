/* What a goal says, as far as that can be told without a model: its words, the codes and numbers in
 * it, and which real values it names. These only order and narrow what a model is shown. */
#ifndef WF_RUN_TERMS_H
#define WF_RUN_TERMS_H

#include "base/map.h"
#include "base/value.h"

struct wf_terms {
    const char *text;
    const struct wf_value *words;    /* a list of stems */
    const struct wf_value *literals; /* what stands between spaces, without punctuation around it */
    const struct wf_value *numbers;
    bool is_question; /* in English */
};

struct wf_terms wf_terms_of(struct wf_arena *arena, const char *text);
/* The list of its stems. `orderId` is two words. It accepts NULL. */
const struct wf_value *wf_words_of(struct wf_arena *arena, const char *text);

#define WF_NAMED 1.5
#define WF_NAMED_EXACTLY 3.0
/* 0 if the terms do not speak of `value`, WF_NAMED if they have all its words, and
 * WF_NAMED_EXACTLY if they spell it out. Of an object, it is the values that count. */
double wf_mention(struct wf_arena *arena, const struct wf_terms *terms,
                  const struct wf_value *value);
/* By a slash, or an ending such as .csv. */
bool wf_looks_like_path(const char *literal);
/* The files that the terms name in place of any of `listed`: of a listed kind, yet not listed. A
 * model that was held to the list would answer about another file. */
const struct wf_value *wf_files_unlisted(struct wf_arena *arena, const struct wf_terms *terms,
                                         const struct wf_value *listed);
/* Whether `phrase` stands in `text` as whole words, in any letter case. */
bool wf_spells_out(const char *text, const char *phrase);

#endif
