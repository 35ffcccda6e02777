#include "table/sql/select.h"

#include <stdlib.h>

static struct wf_span *clause_at(struct wf_select *select, const struct wf_token *token) {
    if (wf_token_is(token, "FROM"))
        return wf_token_is(token - 1, "DISTINCT") ? NULL : &select->from;
    if (wf_token_is(token, "WINDOW"))
        return wf_token_is(token + 2, "AS") ? &select->windows : NULL;
    return wf_token_is(token, "WHERE")    ? &select->where
           : wf_token_is(token, "GROUP")  ? &select->group_by
           : wf_token_is(token, "HAVING") ? &select->having
           : wf_token_is(token, "ORDER")  ? &select->order_by
           : wf_token_is(token, "LIMIT")  ? &select->limit
                                          : NULL;
}

bool wf_select_around(struct wf_span statement, const struct wf_token *token,
                      struct wf_select *select) {
    const struct wf_span level = token->within ? wf_span_inside(token->within) : statement;
    const struct wf_token *const start = wf_span_find(level, "SELECT");
    if (start > token || wf_span_find(level, "UNION INTERSECT EXCEPT") < level.to)
        return false;
    const struct wf_span none = {level.to, level.to};
    *select = (struct wf_select){
        .all = {start + 1, level.to},
        .results = {start + 1 + wf_token_is(start + 1, "DISTINCT ALL"), level.to},
        .from = none,
        .where = none,
        .group_by = none,
        .having = none,
        .windows = none,
        .order_by = none,
        .limit = none,
        .distinct = wf_token_is(start + 1, "DISTINCT")};
    struct wf_span *open = &select->results;
    for (const struct wf_token *at = open->from; at < level.to; at = at->next) {
        struct wf_span *clause = clause_at(select, at);
        if (clause) {
            open->to = at;
            open = clause;
            open->from = at + 1 + wf_token_is(at, "GROUP ORDER");
        }
    }
    return true;
}

/* The table's one mention; or NULL. */
static const struct wf_token *find_mention(struct wf_span statement, const char *name) {
    const struct wf_token *found = NULL;
    for (const struct wf_token *token = statement.from; token < statement.to; token++) {
        const bool is_dotted = wf_token_is(token + 1, ".") || wf_token_is(token - 1, ".");
        if ((token->kind == WF_TOKEN_STRING && is_dotted) || wf_token_spells(token, "rowid") ||
            wf_token_spells(token, "oid") || wf_token_spells(token, "_rowid_"))
            return NULL;
        if (!wf_token_spells(token, name) || wf_token_is(token + 1, "."))
            continue;
        if (found)
            return NULL;
        found = token;
    }
    return found;
}

bool wf_select_of_table(struct wf_span statement, const char *name, const struct wf_table *table,
                        struct wf_select *select) {
    const struct wf_token *const mention = find_mention(statement, name);
    if (!mention || !wf_token_is(statement.from, "SELECT WITH") ||
        !wf_token_is(mention - 1, "FROM JOIN ,") || !wf_select_around(statement, mention, select) ||
        mention < select->from.from || mention >= select->from.to ||
        wf_span_has(select->from, "RIGHT FULL NATURAL"))
        return false;
    const struct wf_token *joiner = mention - 1;
    for (; wf_token_is(joiner, "JOIN LEFT OUTER"); joiner--)
        select->is_optional |= !wf_token_is(joiner, "JOIN");
    for (const struct wf_token *open = mention->within; open; open = open->within)
        if (!wf_token_is(open - 1, "FROM JOIN AS") || wf_token_is(open - 2, "DISTINCT"))
            return false;
    const struct wf_token *after = mention + 1 + wf_token_is(mention + 1, "AS");
    const bool has_alias = after < select->from.to && wf_token_is_plain_name(after);
    select->table = table;
    select->alias = has_alias ? after->text : name;
    select->is_first = mention == select->from.from;
    select->is_alone = select->is_first && after + has_alias == select->from.to;
    for (const struct wf_token *at = select->from.from; at < select->from.to; at++)
        if (at != (has_alias ? after : mention) && wf_token_spells(at, select->alias) &&
            !wf_token_is(at + 1, "."))
            return false; /* two tables may have one alias */
    after += has_alias;
    select->source = (struct wf_span){mention, after};
    return after == select->from.to || wf_token_is(after, ", JOIN INNER LEFT CROSS ON USING");
}

int wf_select_may_name(const struct wf_select *select, const struct wf_token *token) {
    for (size_t i = 0; i < wf_table_width(select->table); i++)
        if (wf_token_spells(token, wf_table_name(select->table, i)))
            return (int)i;
    return -1;
}

/* A column that USING lists stands for the leftmost table's. */
static bool is_shared(const struct wf_select *select, const char *name) {
    for (const struct wf_token *at = select->from.from; at < select->from.to; at++)
        if (at->within && wf_token_is(at->within - 1, "USING") && wf_token_spells(at, name))
            return true;
    return false;
}

int wf_select_take_column(const struct wf_select *select, struct wf_span *span) {
    const struct wf_token *name = span->from;
    if (name >= span->to)
        return -1;
    if (wf_token_is(name + 1, ".")) {
        if (!wf_token_spells(name, select->alias))
            return -1;
        name += 2;
    } else if (!select->is_first && is_shared(select, name->text)) {
        return -1;
    }
    if (!wf_token_is_plain_name(name) || wf_token_is(name + 1, ". (") ||
        name[1].kind == WF_TOKEN_STRING)
        return -1;
    span->from = name + 1;
    return wf_select_may_name(select, name);
}

int wf_select_column(const struct wf_select *select, struct wf_span span) {
    const int column = wf_select_take_column(select, &span);
    return span.from == span.to ? column : -1;
}

const struct wf_token *wf_select_take_alias(struct wf_span *result) {
    const struct wf_token *const last = result->to - 1, *const before = last - 1;
    if (last == result->from || (!wf_token_is_name(last) && last->kind != WF_TOKEN_STRING))
        return NULL;
    if (wf_token_is(before, "AS")) {
        result->to = before;
        return last;
    }
    const bool awaits_more =
        (before->kind == WF_TOKEN_SIGN && !wf_token_is(before, ")")) ||
        wf_token_is(before, "AND OR NOT IS IN LIKE GLOB REGEXP MATCH ESCAPE COLLATE OVER FROM");
    if (awaits_more || wf_token_is(last, "NULL ISNULL NOTNULL") ||
        (wf_token_is(last, "END") && wf_span_has(*result, "CASE")))
        return NULL;
    result->to = last;
    return last;
}

struct wf_direction wf_select_take_direction(struct wf_span *term) {
    const bool places_nulls = term->to - term->from > 2 && wf_token_is(term->to - 2, "NULLS");
    const bool nulls_first = places_nulls && wf_token_is(term->to - 1, "FIRST");
    term->to -= places_nulls ? 2 : 0;
    const bool directed = term->to - term->from > 1 && wf_token_is(term->to - 1, "ASC DESC");
    const bool descending = directed && wf_token_is(term->to - 1, "DESC");
    term->to -= directed;
    return (struct wf_direction){descending, places_nulls ? nulls_first : !descending};
}

bool wf_select_result_named(const struct wf_select *select, struct wf_span term,
                            struct wf_span *result) {
    if (term.to - term.from != 1)
        return false;
    const char *const text = term.from->text;
    const bool is_place = term.from->kind == WF_TOKEN_NUMBER && !text[strspn(text, "0123456789")];
    long place = is_place ? strtol(text, NULL, 10) : 0;
    for (struct wf_span rest = select->results; wf_span_take_item(&rest, result);) {
        if (is_place && wf_token_is(result->to - 1, "*"))
            return false;
        const struct wf_token *alias = wf_select_take_alias(result);
        if (--place == 0 || (alias && wf_token_is_name(term.from) && wf_token_spells(alias, text)))
            return true;
    }
    return false;
}

bool wf_select_take_condition(struct wf_span *where, struct wf_span *condition) {
    if (where->from >= where->to)
        return false;
    *condition = *where;
    const bool is_chain = wf_span_find(*where, "OR CASE") == where->to;
    int betweens = 0;
    for (const struct wf_token *at = where->from; is_chain && at < condition->to; at = at->next) {
        betweens += wf_token_is(at, "BETWEEN");
        if (wf_token_is(at, "AND") && betweens-- == 0)
            condition->to = at;
    }
    where->from = condition->to + 1;
    return true;
}
