#include "table/sql/tokens.h"

#include "base/map.h"
#include "table/cell/spelling.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <strings.h>

enum { MARGIN = 2 };

static const char *past_space(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n\f");
        if (wf_starts_with(at, "--")) {
            at += strcspn(at, "\n");
        } else if (wf_starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (wf_starts_with(at, "\xEF\xBB\xBF")) {
            at += 3;
        } else {
            return at;
        }
    }
}

static const char *past_word(const char *at) {
    while (wf_is_word_byte(*at) || *at == '$' || *at & 0x80)
        at++;
    return at;
}

static const char *past_number(const char *at) {
    at += strspn(at, "0123456789.");
    const bool has_sign = (*at | 32) == 'e' && (at[1] == '+' || at[1] == '-');
    return past_word(at + (has_sign ? 2 : 0));
}

static const char *take_quoted(struct wf_arena *arena, const char *at, struct wf_token *token) {
    const char close = *at == '[' ? ']' : *at, *const first = ++at;
    while (*at && (*at != close || (close != ']' && at[1] == close)))
        at += *at == close ? 2 : 1;
    char *text = wf_arena_alloc(arena, (size_t)(at - first) + 1, 1);
    token->text = text;
    token->kind = close == '\'' ? WF_TOKEN_STRING : WF_TOKEN_QUOTED;
    for (const char *from = first; from < at; from += *from == close ? 2 : 1)
        *text++ = *from;
    return at + (*at != '\0');
}

static struct wf_token read_token(struct wf_arena *arena, const char *at) {
    static const char *const long_signs[] = {"->>", "->", "<=", ">=", "<>",
                                             "!=",  "==", "||", "<<", ">>"};
    struct wf_token token = {.kind = WF_TOKEN_SIGN};
    const char *end = at + 1;
    if (strchr("'\"`[", *at)) {
        end = take_quoted(arena, at, &token);
    } else if (wf_is_digit(at[*at == '.'])) {
        token.kind = WF_TOKEN_NUMBER;
        end = past_number(at);
    } else if (strchr("?:@$", *at)) {
        token.kind = WF_TOKEN_PARAMETER;
        end = *at == '?' ? end + strspn(end, "0123456789") : past_word(end);
    } else if (past_word(at) > at) {
        token.kind = WF_TOKEN_WORD;
        end = past_word(at);
    }
    for (size_t i = WF_COUNT(long_signs); token.kind == WF_TOKEN_SIGN && i-- > 0;)
        if (wf_starts_with(at, long_signs[i]))
            end = at + strlen(long_signs[i]);
    token.written = (struct wf_str){at, (size_t)(end - at)};
    token.text = token.text ? token.text : wf_strndup(arena, at, token.written.len);
    return token;
}

static void number_parameters(struct wf_arena *arena, struct wf_token *token) {
    struct wf_map named = {.arena = arena};
    for (size_t highest = 0; token->kind != WF_TOKEN_END; token++) {
        if (token->kind != WF_TOKEN_PARAMETER)
            continue;
        if (token->text[0] == '?') {
            token->parameter = token->text[1] ? strtoul(token->text + 1, NULL, 10) : highest + 1;
        } else {
            struct wf_map_entry *entry = wf_map_entry(&named, token->written);
            entry->number = entry->number ? entry->number : (int64_t)highest + 1;
            token->parameter = (size_t)entry->number;
        }
        highest = token->parameter > highest ? token->parameter : highest;
    }
}

struct wf_span wf_sql_tokens(struct wf_arena *arena, const char *sql) {
    const struct wf_token end = {.written = {sql + strlen(sql), 0}, .text = ""};
    struct wf_token *tokens = NULL;
    size_t count = 0;
    for (int i = 0; i < MARGIN; i++)
        WF_APPEND(arena, tokens, count, end);
    while (*(sql = past_space(sql)) && *sql != ';') {
        const struct wf_token token = read_token(arena, sql);
        WF_APPEND(arena, tokens, count, token);
        sql += token.written.len;
    }
    for (int i = 0; i < MARGIN; i++)
        WF_APPEND(arena, tokens, count, end);
    const struct wf_token *open = NULL;
    for (struct wf_token *token = tokens; token < tokens + count; token++) {
        token->within = open;
        token->next = token + 1;
        if (wf_token_is(token, "(")) {
            open = token;
        } else if (open && wf_token_is(token, ")")) {
            tokens[open - tokens].next = token + 1;
            open = open->within;
        }
    }
    number_parameters(arena, tokens + MARGIN);
    return (struct wf_span){tokens + MARGIN, tokens + count - MARGIN};
}

bool wf_token_is(const struct wf_token *token, const char *words) {
    if (token->kind != WF_TOKEN_WORD && token->kind != WF_TOKEN_SIGN)
        return false;
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (length == token->written.len && strncasecmp(words, token->text, length) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool wf_token_is_plain_name(const struct wf_token *token) {
    return token->kind == WF_TOKEN_QUOTED ||
           (token->kind == WF_TOKEN_WORD &&
            !sqlite3_keyword_check(token->text, (int)token->written.len));
}

bool wf_token_spells(const struct wf_token *token, const char *name) {
    return (wf_token_is_name(token) || token->kind == WF_TOKEN_STRING) &&
           strcasecmp(token->text, name) == 0;
}

const struct wf_token *wf_span_find(struct wf_span span, const char *words) {
    for (const struct wf_token *token = span.from; token < span.to; token = token->next)
        if (wf_token_is(token, words))
            return token;
    return span.to;
}

bool wf_span_has(struct wf_span span, const char *words) {
    for (const struct wf_token *token = span.from; token < span.to; token++)
        if (wf_token_is(token, words))
            return true;
    return false;
}

bool wf_span_same(struct wf_span a, struct wf_span b) {
    if (a.to - a.from != b.to - b.from)
        return false;
    for (; a.from < a.to; a.from++, b.from++)
        if (!wf_str_equal(a.from->written, b.from->written) ||
            a.from->parameter != b.from->parameter)
            return false;
    return true;
}

bool wf_span_take_item(struct wf_span *list, struct wf_span *item) {
    if (list->from >= list->to)
        return false;
    *item = (struct wf_span){list->from, wf_span_find(*list, ",")};
    list->from = item->to + 1;
    return true;
}
