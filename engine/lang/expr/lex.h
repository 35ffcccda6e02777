/* The tokens of an expression, one at a time, for the parser alone. The lexer borrows the text.
 * After the first syntax error every token is the end, so one slip gives one message. */
#ifndef WF_LANG_EXPR_LEX_H
#define WF_LANG_EXPR_LEX_H

#include "lang/expr/tree.h"

enum wf_token_kind {
    WF_TOKEN_END, /* of the text; also all that follows a syntax error */
    WF_TOKEN_NAME,
    WF_TOKEN_NUMBER,
    WF_TOKEN_STRING,
    WF_TOKEN_OPERATOR,
    WF_TOKEN_MARK, /* any other single character */
};

struct wf_token {
    enum wf_token_kind kind;
    size_t offset, end;
    enum wf_op op;
    const struct wf_value *string;
};

struct wf_lexer {
    struct wf_arena *arena;
    struct wf_str text;
    struct wf_expr_problems *problems;
    struct wf_token token;
    size_t previous_end;
    bool failed;
};

void wf_lex_next(struct wf_lexer *lexer);
size_t wf_lex_skip_space(const struct wf_lexer *lexer, size_t at);
/* Lets the current name run on through hyphens. */
void wf_lex_take_hyphens(struct wf_lexer *lexer);
/* The value of the current number. NULL after reporting that it is malformed or too large. */
const struct wf_value *wf_lex_number(struct wf_lexer *lexer, bool negative);

static inline bool wf_lex_has(const struct wf_lexer *lexer, size_t offset, const char *spelling) {
    const size_t length = strlen(spelling);
    return offset + length <= lexer->text.len &&
           memcmp(lexer->text.ptr + offset, spelling, length) == 0;
}
/* Whether that is the whole current token. */
static inline bool wf_lex_is(const struct wf_lexer *lexer, const char *spelling) {
    return lexer->token.end - lexer->token.offset == strlen(spelling) &&
           memcmp(lexer->text.ptr + lexer->token.offset, spelling, strlen(spelling)) == 0;
}
const char *wf_lex_spelling(const struct wf_lexer *lexer);

/* Reports the first syntax error, and no later one. Both return NULL. */
void *wf_lex_fail(struct wf_lexer *lexer, size_t offset, size_t end, const char *message,
                  const char *hint);
/* For a current token that does not belong; knows the habits that other languages teach. */
void *wf_lex_unexpected(struct wf_lexer *lexer, const char *expected, const char *hint);

#endif
