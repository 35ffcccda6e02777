/* Adds up a text's terms, longest phrase first, under negation, boosts and contrast. */
#include "text/lexicon.h"

#include <math.h>

/* Reach is counted in Chinese characters; a word counts as two. */
enum { BOOST_REACH = 3 };
static const double NEGATED_PRAISE = -0.8; /* "not good" is nearly "bad" */
static const double NEGATED_BLAME = -0.5;  /* "not bad" is faint praise */
static const double BEFORE_CONTRAST = 0.5, EXCESS = -1.2, SHORTFALL = -1.2;

const char *const wf_mood_names[WF_MOODS] = {"positive", "negative", "neutral"};

struct reading {
    double total, sentence, clause, boost;
    int negation_left, boost_left;
};

/* The longest term that starts at `tokens`; `*count` becomes its length. */
static const struct wf_term *match(const struct wf_lexicon *lexicon, const struct wf_token *tokens,
                                   size_t *count) {
    const size_t available = *count;
    const struct wf_term *found = NULL;
    uint32_t parent = 0;
    *count = 1;
    for (size_t used = 0; used < available;) {
        const struct wf_term *term = wf_token_map_get(&lexicon->terms, parent, &tokens[used++]);
        if (term && term->role != WF_ROLE_NONE) {
            found = term;
            *count = used;
        }
        if (!term || !term->id)
            break;
        parent = term->id;
    }
    return found;
}

static bool is_word(const struct wf_token *token, const char *word) {
    return wf_str_equal(wf_token_text(token), wf_str_of(word));
}

/* The "no" of "order no. A13" and "item no 5" is short for "number"; not so in "has no 24 h desk".
 */
static bool means_number(const struct wf_words *words, size_t at) {
    static const char *const before_negation[] = {"is",  "was",  "are", "were", "has",     "have",
                                                  "had", "with", "and", "but",  "there's", "got"};
    const struct wf_token *token = &words->tokens[at];
    if (at + 1 == words->count || !is_word(token, "no"))
        return false;
    const bool dotted =
        token[1].kind >= WF_TOKEN_PAUSE && token[1].ptr[0] != ',' && at + 2 < words->count;
    const struct wf_token *next = token + 1 + dotted;
    size_t digits = 0;
    for (size_t i = 0; i < next->len; i++)
        digits += next->ptr[i] >= '0' && next->ptr[i] <= '9';
    if (digits == next->len &&
        (next + 1 == words->tokens + words->count || next[1].kind >= WF_TOKEN_PAUSE))
        return true; /* nothing follows that it could deny */
    if (dotted || digits < next->len || !at || token[-1].kind != WF_TOKEN_WORD)
        return dotted && digits;
    for (size_t i = 0; i < WF_COUNT(before_negation); i++)
        if (is_word(token - 1, before_negation[i]))
            return false;
    return true;
}

static void count_in(struct reading *reading, double score) {
    reading->total += score * reading->sentence * reading->clause;
    reading->negation_left = reading->boost_left = 0;
}

static void end_clause(const struct wf_lexicon *lexicon, struct reading *reading) {
    count_in(reading, reading->negation_left > 0 ? lexicon->bare_negation : 0);
    reading->clause = 1;
}

static void pass_over(const struct wf_lexicon *lexicon, struct reading *reading, int distance) {
    if (reading->negation_left > 0 && reading->negation_left <= distance)
        count_in(reading, lexicon->bare_negation);
    reading->negation_left -= reading->negation_left > 0 ? distance : 0;
    reading->boost_left -= reading->boost_left > 0 ? distance : 0;
}

static void apply(const struct wf_lexicon *lexicon, struct reading *reading,
                  const struct wf_term *term) {
    const bool negated = reading->negation_left > 0;
    const double boost = reading->boost_left > 0 ? reading->boost : 1;
    switch (term->role) {
    case WF_ROLE_SCORE:
        if (!negated)
            count_in(reading, term->weight * boost);
        else if (term->weight > 0)
            count_in(reading, fmin(term->weight * NEGATED_PRAISE, SHORTFALL));
        else
            count_in(reading, term->weight * NEGATED_BLAME);
        break;
    case WF_ROLE_NEGATE:
        reading->negation_left = (int)term->weight;
        break;
    case WF_ROLE_BOOST:
    case WF_ROLE_EXCESS:
        reading->boost = term->weight;
        reading->boost_left = BOOST_REACH;
        break;
    case WF_ROLE_NEEDED:
        count_in(reading, negated ? term->weight : 0);
        break;
    case WF_ROLE_CLAUSE:
        reading->clause = term->weight;
        break;
    case WF_ROLE_CONTRAST:
        end_clause(lexicon, reading);
        reading->total *= BEFORE_CONTRAST;
        reading->sentence = term->weight;
        break;
    case WF_ROLE_NONE:
        break;
    }
}

int64_t wf_lexicon_score(const struct wf_lexicon *lexicon, struct wf_words *words) {
    wf_lexicon_simplify(lexicon, words);
    struct reading reading = {.sentence = 1, .clause = 1};
    bool after_excess = false;
    for (size_t at = 0, count; at < words->count; at += count) {
        const struct wf_token *token = &words->tokens[at];
        const bool ends = token->kind >= WF_TOKEN_PAUSE;
        count = ends ? 1 : words->count - at;
        const struct wf_term *term = ends ? NULL : match(lexicon, token, &count);
        if (term && term->role == WF_ROLE_NEGATE && means_number(words, at))
            term = NULL;
        if (ends) {
            end_clause(lexicon, &reading);
            reading.sentence = token->kind == WF_TOKEN_STOP ? 1 : reading.sentence;
        } else if (term && (term->role != WF_ROLE_SCORE || term->weight != 0)) {
            apply(lexicon, &reading, term);
        } else if (after_excess && lexicon->bare_negation != 0) {
            count_in(&reading, reading.negation_left > 0 ? 0 : EXCESS);
        } else {
            pass_over(lexicon, &reading, token->kind == WF_TOKEN_HAN ? (int)count : 2);
        }
        after_excess = term && term->role == WF_ROLE_EXCESS;
    }
    end_clause(lexicon, &reading);
    return (int64_t)floor(reading.total * 100 + 0.5);
}
