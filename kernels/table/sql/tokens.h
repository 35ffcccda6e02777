/* SQL split into tokens as SQLite splits it. Mistakes are for SQLite to report: in a text that it
 * has not compiled, a bracket may lack its other half. Everything lives in the arena. */
#ifndef WF_TABLE_SQL_TOKENS_H
#define WF_TABLE_SQL_TOKENS_H

#include "base/text.h"

enum wf_token_kind {
    WF_TOKEN_END,
    WF_TOKEN_WORD,   /* a keyword or a name */
    WF_TOKEN_QUOTED, /* a name */
    WF_TOKEN_STRING,
    WF_TOKEN_NUMBER,
    WF_TOKEN_PARAMETER,
    WF_TOKEN_SIGN,
};

struct wf_token {
    enum wf_token_kind kind;
    struct wf_str written;
    const char *text; /* without its quotes */
    /* The bracket that it stands in, which for a closing one is its own opening one; or NULL. */
    const struct wf_token *within;
    const struct wf_token *next; /* past all that it opens */
    size_t parameter;            /* its number, from 1 */
};

/* From `from` up to before `to`. */
struct wf_span {
    const struct wf_token *from, *to;
};

/* Without a last semicolon. Two tokens of WF_TOKEN_END stand before them, and two after. */
struct wf_span wf_sql_tokens(struct wf_arena *arena, const char *sql);

/* Whether it is one of these keywords or signs, which stand between spaces. */
bool wf_token_is(const struct wf_token *token, const char *words);
static inline bool wf_token_is_name(const struct wf_token *token) {
    return token->kind == WF_TOKEN_WORD || token->kind == WF_TOKEN_QUOTED;
}
/* A name that is no keyword. */
bool wf_token_is_plain_name(const struct wf_token *token);
/* Whether it may be that name. In some places SQLite takes a string for one. */
bool wf_token_spells(const struct wf_token *token, const char *name);

/* The first of `words` that is in no bracket of the span; else its `to`. */
const struct wf_token *wf_span_find(struct wf_span span, const char *words);
/* Whether one of `words` is anywhere in it. */
bool wf_span_has(struct wf_span span, const char *words);
bool wf_span_same(struct wf_span a, struct wf_span b);
/* Takes the next item off a list with commas. False when there is none. */
bool wf_span_take_item(struct wf_span *list, struct wf_span *item);
/* What stands between `open` and its closing bracket. */
static inline struct wf_span wf_span_inside(const struct wf_token *open) {
    return (struct wf_span){open + 1, open->next - 1};
}

#endif
