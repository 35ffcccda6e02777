#include "lang/backends/sql_query.h"

#include <ctype.h>
#include <strings.h>

enum token_kind { END, WORD, NUMBER, STRING, QUOTED_NAME, PLACEHOLDER, MARK };

struct token {
    enum token_kind kind;
    struct wf_query_part at;
};

struct reader {
    struct wf_arena *arena;
    const char *text;
    enum wf_dialect dialect;
    const struct wf_params *params;
    struct token *tokens;
    size_t count;
    int open_brackets;
    struct wf_query_part *fault;
    struct wf_error *err;
};

enum wf_dialect wf_dialect_of(const char *url) {
    if (strncasecmp(url, "sqlite:", 7) == 0 || strncasecmp(url, "sqlite3:", 8) == 0)
        return WF_DIALECT_SQLITE;
    const size_t scheme = strcspn(url, "+:");
    const bool is_postgres = (scheme == 8 || scheme == 10) &&
                             strncasecmp(url, "postgresql", scheme) == 0 &&
                             wf_starts_with(url + wf_word_length(url, "+"), "://");
    return is_postgres ? WF_DIALECT_POSTGRES : WF_DIALECT_UNKNOWN;
}

static bool refuse(const struct reader *reader, struct wf_query_part at, const char *message,
                   const char *hint) {
    *reader->fault = at;
    wf_error_set(reader->err, WF_ERR_COMPILE, "%s", message);
    wf_error_hint(reader->err, "%s", hint);
    return false;
}

static bool is_name_byte(char byte) { return wf_is_word_byte(byte) || (byte & 0x80); }
static bool is_digit(char byte) { return isdigit((unsigned char)byte); }
static bool starts_name(char byte) { return is_name_byte(byte) && !is_digit(byte); }

static const char *past_name(const char *at) {
    while (is_name_byte(*at))
        at++;
    return at;
}

/* Each of these gives NULL for one that never ends. */
static const char *past_quotes(const char *at, bool has_escapes) {
    const char quote = *at++;
    for (; *at; at++) {
        if ((has_escapes && *at == '\\' && at[1]) || (*at == quote && at[1] == quote))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return NULL;
}

static const char *past_comment(const char *at, bool nests) {
    int depth = 1;
    for (at += 2; *at && depth; at++) {
        const int change = wf_starts_with(at, "*/") ? -1 : nests && wf_starts_with(at, "/*");
        depth += change;
        at += change != 0;
    }
    return depth ? NULL : at;
}

static const char *past(const char *from, struct wf_str closer) {
    const char *found = memmem(from, strlen(from), closer.ptr, closer.len);
    return found ? found + closer.len : NULL;
}

static struct token token_at(const struct reader *reader, size_t index) {
    return index < reader->count ? reader->tokens[index] : (struct token){END, {0, 0}};
}

/* Whether the token is that keyword or mark. An index below 0 has wrapped around, and is none. */
static bool is(const struct reader *reader, size_t index, const char *word) {
    const struct token token = token_at(reader, index);
    return (token.kind == WORD || token.kind == MARK) &&
           token.at.end - token.at.start == strlen(word) &&
           strncasecmp(reader->text + token.at.start, word, strlen(word)) == 0;
}

/* In `a[lo:hi]` and `'key':value` the colon belongs to what stands before it. */
static bool follows_operand(const struct reader *reader, size_t colon) {
    const size_t last = reader->count - 1;
    const struct token before = token_at(reader, last);
    if (before.kind == WORD)
        return reader->open_brackets > 0 && before.at.end == colon;
    if (before.kind == STRING)
        return before.at.end == colon;
    return reader->open_brackets > 0 &&
           (before.kind != MARK || is(reader, last, ")") || is(reader, last, "]"));
}

static const char *scan(const struct reader *reader, const char *at, enum token_kind *kind) {
    const bool is_sqlite = reader->dialect == WF_DIALECT_SQLITE;
    *kind = STRING;
    if (*at == '\'')
        return past_quotes(at, false);
    if (!is_sqlite && (*at | 0x20) == 'e' && at[1] == '\'')
        return past_quotes(at + 1, true);
    if (!is_sqlite && *at == '$' && !is_digit(at[1]) && *past_name(at + 1) == '$') {
        const char *body = past_name(at + 1) + 1;
        return past(body, (struct wf_str){at, (size_t)(body - at)});
    }
    *kind = QUOTED_NAME;
    if (*at == '"' || (*at == '`' && reader->dialect != WF_DIALECT_POSTGRES))
        return past_quotes(at, false);
    if (is_sqlite && *at == '[')
        return past(at, wf_str_of("]"));
    *kind = is_digit(*at) ? NUMBER : WORD;
    if (is_name_byte(*at)) {
        while (is_name_byte(*at) || *at == '$')
            at++;
        return at;
    }
    *kind = PLACEHOLDER;
    if (*at == ':' && starts_name(at[1]) && !follows_operand(reader, (size_t)(at - reader->text)))
        return past_name(at + 1);
    *kind = MARK;
    return at + (wf_starts_with(at, "::") ? 2 : 1);
}

static const struct wf_param *param_at(const struct reader *reader, const char *name) {
    return wf_params_find(reader->params,
                          wf_strndup(reader->arena, name, (size_t)(past_name(name) - name)));
}

/* What the database would take for a parameter, or the author may have meant as one. */
static bool check_mark(const struct reader *reader, size_t start) {
    const char *at = reader->text + start;
    const struct wf_query_part whole = {start, (size_t)(past_name(at + 1) - reader->text)};
    if ((*at == '$' && is_name_byte(at[1])) ||
        (reader->dialect == WF_DIALECT_SQLITE && strchr("?@:", *at)))
        return refuse(reader, whole, "this is not how a parameter is written",
                      "write :name, with a name from `params`");
    const struct wf_param *param = *at == ':' ? param_at(reader, at + 1) : NULL;
    return !param ||
           refuse(reader, whole,
                  wf_format(reader->arena, "'%s' could be the parameter or a column", param->name),
                  wf_format(reader->arena,
                            "write ': :%s' for the parameter, or ': %s' for a column", param->name,
                            param->name));
}

static bool read_tokens(struct reader *reader) {
    for (const char *at = reader->text, *end; *at; at = end) {
        const size_t start = (size_t)(at - reader->text);
        enum token_kind kind = END;
        if (isspace((unsigned char)*at))
            end = at + 1;
        else if (wf_starts_with(at, "--"))
            end = at + strcspn(at, reader->dialect == WF_DIALECT_SQLITE ? "\n" : "\r\n");
        else if (wf_starts_with(at, "/*"))
            end = past_comment(at, reader->dialect != WF_DIALECT_SQLITE);
        else
            end = scan(reader, at, &kind);
        if (!end)
            return refuse(reader, (struct wf_query_part){start, start + 1},
                          kind == END ? "this comment never ends" : "this quote is never closed",
                          kind == END ? "close it with */" : "a quote inside it is written twice");
        if (kind == MARK && !check_mark(reader, start))
            return false;
        reader->open_brackets += kind == MARK ? (*at == '[') - (*at == ']') : 0;
        const struct token token = {kind, {start, (size_t)(end - reader->text)}};
        if (kind != END)
            WF_APPEND(reader->arena, reader->tokens, reader->count, token);
    }
    return true;
}

static bool add_placeholder(const struct reader *reader, size_t index,
                            struct wf_statement *statement) {
    const struct wf_query_part at = reader->tokens[index].at;
    const char *name =
        wf_strndup(reader->arena, reader->text + at.start + 1, at.end - at.start - 1);
    struct wf_placeholder found = {.param = wf_params_find(reader->params, name), .at = at};
    if (!found.param)
        return refuse(reader, at, wf_format(reader->arena, "there is no parameter '%s'", name),
                      is(reader, index - 1, "[") && !is(reader, index - 2, "array")
                          ? "declare it under `params`; for a slice, put a space after the colon"
                          : wf_params_hint(reader->arena, reader->params, name, "parameter"));
    const size_t wrapped = is(reader, index - 1, "(") && is(reader, index + 1, ")");
    if (is(reader, index - wrapped - 1, "in") && !is(reader, index - wrapped - 4, "position")) {
        found.is_negated = is(reader, index - wrapped - 2, "not");
        found.in_test =
            (struct wf_query_part){reader->tokens[index - wrapped - 1 - found.is_negated].at.start,
                                   reader->tokens[index + wrapped].at.end};
    }
    found.is_null_test =
        is(reader, index + 1, "is") && is(reader, index + 2 + is(reader, index + 2, "not"), "null");
    WF_APPEND(reader->arena, statement->placeholders, statement->placeholder_count, found);
    return true;
}

static bool controls_transaction(const struct reader *reader, size_t first) {
    const size_t after =
        first + 1 + (is(reader, first + 1, "transaction") || is(reader, first + 1, "work"));
    return is(reader, first, "begin") || is(reader, first, "start") ||
           is(reader, first, "commit") || is(reader, first, "end") || is(reader, first, "abort") ||
           (is(reader, first, "rollback") && !is(reader, after, "to")) ||
           (is(reader, first, "prepare") && is(reader, first + 1, "transaction"));
}

/* Moves `*index` to the statement's semicolon. The body of a trigger or a function has its own. */
static bool read_statement(const struct reader *reader, size_t *index,
                           struct wf_statement *statement) {
    const size_t first = *index;
    if (controls_transaction(reader, first))
        return refuse(reader, reader->tokens[first].at,
                      "a query may not begin or end a transaction",
                      "remove this: all the statements of a call are one transaction already");
    statement->creates = is(reader, first, "create");
    const bool is_trigger = is(reader, first + 1, "trigger") || is(reader, first + 2, "trigger");
    int parentheses = 0;
    bool in_body = false;
    size_t i = first;
    for (; i < reader->count && (parentheses > 0 || in_body || !is(reader, i, ";")); i++) {
        parentheses += is(reader, i, "(") - is(reader, i, ")");
        if (statement->creates && is(reader, i, "begin") &&
            (is(reader, i + 1, "atomic") || (is_trigger && reader->dialect != WF_DIALECT_POSTGRES)))
            in_body = true;
        if (is(reader, i, "end") && (is(reader, i - 1, ";") || is(reader, i - 1, "atomic")))
            in_body = false;
        statement->compares_expressions |= is(reader, i, "group") || is(reader, i, "distinct");
        if (reader->tokens[i].kind == PLACEHOLDER && !add_placeholder(reader, i, statement))
            return false;
    }
    statement->at =
        (struct wf_query_part){reader->tokens[first].at.start, reader->tokens[i - 1].at.end};
    *index = i;
    return true;
}

bool wf_query_binds(const struct wf_statements *statements, const struct wf_param *param) {
    for (size_t i = 0; i < statements->count; i++)
        for (size_t k = 0; k < statements->items[i].placeholder_count; k++)
            if (statements->items[i].placeholders[k].param == param)
                return true;
    return false;
}

/* LIKE '%:name%' would quietly match nothing. */
static bool check_strings(const struct reader *reader, const struct wf_statements *statements) {
    for (size_t i = 0; i < reader->count; i++) {
        const struct wf_query_part string = reader->tokens[i].at;
        for (size_t at = string.start + 1; reader->tokens[i].kind == STRING && at < string.end;
             at++) {
            const char *colon = reader->text + at;
            const struct wf_param *param =
                *colon == ':' && colon[-1] != ':' ? param_at(reader, colon + 1) : NULL;
            if (param && !wf_query_binds(statements, param))
                return refuse(
                    reader, (struct wf_query_part){at, at + 1 + strlen(param->name)},
                    wf_format(reader->arena, "inside quotes, :%s is only text", param->name),
                    wf_format(reader->arena,
                              "write it without quotes, or join: '%%' || :%s || '%%'",
                              param->name));
        }
    }
    return true;
}

bool wf_query_read(struct wf_arena *arena, const char *query, enum wf_dialect dialect,
                   const struct wf_params *params, struct wf_statements *statements,
                   struct wf_query_part *fault, struct wf_error *err) {
    struct reader reader = {arena, query, dialect, params, .fault = fault, .err = err};
    *statements = (struct wf_statements){0};
    if (!read_tokens(&reader))
        return false;
    for (size_t i = 0; i < reader.count; i++) {
        struct wf_statement statement = {0};
        if (is(&reader, i, ";"))
            continue;
        if (!read_statement(&reader, &i, &statement))
            return false;
        WF_APPEND(arena, statements->items, statements->count, statement);
    }
    if (!statements->count)
        return refuse(&reader, (struct wf_query_part){0, 0}, "'query' has no statement",
                      "write one, such as: SELECT id FROM orders WHERE status = :status");
    return check_strings(&reader, statements);
}
