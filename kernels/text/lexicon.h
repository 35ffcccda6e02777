/* Words and phrases with their scores and roles, and the score of a text. A lexicon is constant
 * once loaded, and lives in its arena. Scores are integers, so sums of them do not depend on their
 * order. */
#ifndef WF_TEXT_LEXICON_H
#define WF_TEXT_LEXICON_H

#include "kernel.h"
#include "text/token_map.h"

enum wf_role {
    WF_ROLE_NONE,     /* only the start of longer phrases */
    WF_ROLE_SCORE,    /* "good"; a score of 0 keeps a phrase's words from counting */
    WF_ROLE_NEGATE,   /* "not": the weight is how far it reaches */
    WF_ROLE_BOOST,    /* "very": scales the next score */
    WF_ROLE_EXCESS,   /* "too": the same, and a complaint before a word that has no score */
    WF_ROLE_NEEDED,   /* "fit": nothing alone, a complaint when negated */
    WF_ROLE_CLAUSE,   /* "although": scales the rest of the clause */
    WF_ROLE_CONTRAST, /* "but": what follows counts for more than what came before */
};

struct wf_term {
    enum wf_role role;
    uint32_t id; /* the parent of the next token of longer phrases; 0 when there are none */
    double weight;
};

/* Safe to read from many threads. */
struct wf_lexicon {
    struct wf_token_map terms;      /* a tree of phrases, whose root is the parent 0 */
    struct wf_token_map simplified; /* traditional Chinese characters to the tokens in `terms` */
    double bare_negation;           /* the score of a negation that reaches no term */
};

/* The built-in lexicon when `path` is NULL. A file's words replace the built-in scores, or with
 * `extend` are added to them. Negations and the other roles stay either way. */
bool wf_lexicon_load(struct wf_lexicon *lexicon, struct wf_arena *arena, const char *path,
                     bool extend, struct wf_error *err);
/* Rewrites the tokens in `words`, which were split by character, as `terms` spells them. */
void wf_lexicon_simplify(const struct wf_lexicon *lexicon, struct wf_words *words);

/* In hundredths; above zero is positive. */
int64_t wf_lexicon_score(const struct wf_lexicon *lexicon, struct wf_words *words);

enum wf_mood { WF_POSITIVE, WF_NEGATIVE, WF_NEUTRAL, WF_MOODS };
extern const char *const wf_mood_names[WF_MOODS];
static inline enum wf_mood wf_mood_of(int64_t score) {
    return score > 0 ? WF_POSITIVE : score < 0 ? WF_NEGATIVE : WF_NEUTRAL;
}

#endif
