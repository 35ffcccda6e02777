/* The condition of an English order: "if it has not shipped", "unless over 200 are left". Only a
 * single, plain one is read. */
#ifndef WF_AGENT_GUIDE_CLAUSE_H
#define WF_AGENT_GUIDE_CLAUSE_H

#include "base/value.h"

struct wf_clause {
    const char *text; /* without the word that leads it */
    /* The rest of the order: what may hang on the condition, and what plainly stands apart. */
    const char *governed, *apart;
    bool is_negated;
    const struct wf_value *limit; /* the number that it compares with; or NULL */
    bool below, at, above;        /* where a value may lie, against that */
};

/* Whether anything in it is to be done only in some case. */
bool wf_has_condition(struct wf_arena *arena, const char *order);
/* False where there is none, or more than one, or an "otherwise" that asks for something. */
bool wf_read_condition(struct wf_arena *arena, const char *order, struct wf_clause *clause);
/* Sets the limit and its sides, if the clause's `text` compares with a number. */
void wf_read_comparison(struct wf_arena *arena, struct wf_clause *clause);
bool wf_is_negation(struct wf_arena *arena, const char *text);

#endif
