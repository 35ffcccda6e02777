#include "agent/guide/clause.h"

#include "lang/schema/regex.h"
#include "run/terms.h"

#include <strings.h>

/* After "check" and its like, "if" means "whether". A clause ends with its part of the sentence. */
static const char clause_pattern[] =
    "(?i)(?<!check |see |know |tell me |ask |out |even )"
    "\\b(?:if|unless|only when|provided(?: that)?|providing|(?:as|so) long as|in case|assuming"
    "|should(?= it| there| the))\\b((?:(?! then\\b)[^,;.?!\\n]|[,.](?=[0-9]))*)";
static const char short_clause_pattern[] =
    "(?i)^\\s*(?:so|not|yes|no|(?:it|that|they|there|we|he|she)(?:['’]s)?"
    "(?: (?:is|are|has|have|was|were|does|do|did|the case|true|not)(?:n['’]t)?)*)\\s*$";
static const char negation_pattern[] =
    "(?i)\\b(?:not|never|no longer|no(?= (?:more|less|fewer)))\\b|n['’]t\\b";
static const char compound_pattern[] =
    "(?i)\\b(?:and|between|or(?! "
    "(?:less|fewer|more|lower|higher|under|over|below|above|equal)))\\b";
static const char alternative_pattern[] = "(?i)\\b(?:otherwise|else)\\b";
static const char idle_alternative_pattern[] =
    "(?i)\\b(?:otherwise|(?:or )?else|if not),? (?:just |please )?"
    "(?:leave|do nothing|don['’]t|do not|skip|keep|ignore|stop|tell me|let me know|say)\\b";
static const char courtesy_pattern[] = "(?i)^\\s*(?:you|possible|necessary|needed|any)\\b";
/* Between two orders. "Refund it and tell her if ..." may mean both, so a bare "and" is none. */
static const char break_pattern[] =
    "(?i)(?:[.!?;]\\s+|\\n+)(?!then\\b|and\\b|after|in that case)|,? (?:and|but)(?: then| "
    "also)?(?=,? "
    "(?:if|unless|only)\\b)|, (?:and|but)(?= .*\\b(?:if|unless|either way|in any "
    "case|regardless|anyway)\\b)";

#define NUMBER "[^\\s0-9]{0,3}([0-9](?:[0-9,.]*[0-9])?)"
#define OR_WORD(words) NUMBER "(?: ?[^\\s0-9]+){0,2} or (?:" words ")\\b"
static const struct comparison {
    const char *pattern;
    bool below, at, above;
} comparisons[] = {
    {"(?i)" OR_WORD("less|fewer|lower|under|below"), true, true, false},
    {"(?i)" OR_WORD("more|higher|over|above"), false, true, true},
    {"(?i)\\b(?:at most|up to|within|at or below) " NUMBER, true, true, false},
    {"(?i)\\b(?:at least|at or above|reach(?:es|ed)?) " NUMBER, false, true, true},
    {"(?i)(?:\\b(?:(?:less|fewer|lower|smaller|cheaper|shorter|younger) than|under|below)|<) "
     "?" NUMBER,
     true, false, false},
    {"(?i)(?:\\b(?:(?:more|greater|higher|larger|bigger|longer|older) "
     "than|over|above|exceed(?:s|ed)?)|>) ?" NUMBER,
     false, false, true},
};

struct matches {
    size_t count;
    struct wf_str whole, group; /* of the first */
};

static bool note_match(void *context, struct wf_str whole, struct wf_str group) {
    struct matches *matches = context;
    if (!matches->count++)
        *matches = (struct matches){1, whole, group};
    return true;
}

static struct matches find(struct wf_arena *arena, const char *pattern, const char *text) {
    struct matches matches = {0};
    wf_regex_each(wf_regex_compile(arena, wf_str_of(pattern), &(struct wf_error){0}),
                  wf_str_of(text), note_match, &matches);
    return matches;
}

bool wf_is_negation(struct wf_arena *arena, const char *text) {
    return find(arena, negation_pattern, text).count % 2;
}

bool wf_has_condition(struct wf_arena *arena, const char *order) {
    const struct matches found = find(arena, clause_pattern, order);
    return found.count > 1 ||
           (found.count && !find(arena, courtesy_pattern, wf_trimmed(arena, found.group)).count);
}

/* What "if so" stands for: the first sentence before it, or the first part of that. */
static const char *antecedent(struct wf_arena *arena, struct wf_str before) {
    const char *text = wf_trimmed(arena, before), *end = strchr(text, '?');
    end = end ? end : strstr(text, " and ");
    return end ? wf_strndup(arena, text, (size_t)(end - text)) : text;
}

struct span {
    struct wf_str condition;
    const char *start, *end;
};

static bool narrow_span(void *context, struct wf_str whole, struct wf_str group) {
    (void)group;
    struct span *span = context;
    const bool is_after = whole.ptr >= span->condition.ptr + span->condition.len;
    if (is_after)
        span->end = whole.ptr;
    else if (whole.ptr < span->condition.ptr)
        span->start = whole.ptr;
    return !is_after;
}

static void divide(struct wf_arena *arena, const char *order, struct wf_str condition,
                   struct wf_clause *clause) {
    struct span span = {condition, order, order + strlen(order)};
    wf_regex_each(wf_regex_compile(arena, wf_str_of(break_pattern), &(struct wf_error){0}),
                  wf_str_of(order), narrow_span, &span);
    const char *after = condition.ptr + condition.len;
    clause->governed = wf_format(arena, "%.*s %.*s", (int)(condition.ptr - span.start), span.start,
                                 (int)(span.end - after), after);
    clause->apart = wf_format(arena, "%.*s %s", (int)(span.start - order), order, span.end);
}

void wf_read_comparison(struct wf_arena *arena, struct wf_clause *clause) {
    for (size_t i = 0; i < WF_COUNT(comparisons) && !clause->limit; i++) {
        const struct matches number = find(arena, comparisons[i].pattern, clause->text);
        if (!number.count)
            continue;
        clause->limit = wf_at(wf_terms_of(arena, wf_trimmed(arena, number.group)).numbers, 0);
        clause->below = comparisons[i].below;
        clause->at = comparisons[i].at;
        clause->above = comparisons[i].above;
    }
}

bool wf_read_condition(struct wf_arena *arena, const char *order, struct wf_clause *clause) {
    const struct matches idle = find(arena, idle_alternative_pattern, order);
    order = idle.count ? wf_strndup(arena, order, (size_t)(idle.whole.ptr - order)) : order;
    const struct matches found = find(arena, clause_pattern, order);
    if (found.count != 1 || find(arena, alternative_pattern, order).count)
        return false;
    *clause = (struct wf_clause){.text = wf_trimmed(arena, found.group)};
    divide(arena, order, found.whole, clause);
    clause->is_negated =
        wf_is_negation(arena, clause->text) != (strncasecmp(found.whole.ptr, "unless", 6) == 0);
    if (find(arena, short_clause_pattern, clause->text).count)
        clause->text = antecedent(arena, (struct wf_str){order, (size_t)(found.whole.ptr - order)});
    wf_read_comparison(arena, clause);
    return !find(arena, compound_pattern, clause->text).count;
}
