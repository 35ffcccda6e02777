#include "table/sql/operand.h"

#include <ctype.h>

enum { MAX_DEPTH = 8, NAME_BYTES = 256 };

static struct wf_str folded(const char *name, char buffer[NAME_BYTES]) {
    size_t length = 0;
    for (; name[length] && length < NAME_BYTES; length++)
        buffer[length] = (char)tolower((unsigned char)name[length]);
    return (struct wf_str){buffer, length};
}

static void define(struct wf_map *names, const char *name, enum wf_operand_kind kind) {
    char *const key = wf_arena_alloc(names->arena, strlen(name) + 1, 1);
    struct wf_map_entry *entry = wf_map_entry(names, folded(name, key));
    if (entry->number && entry->number != kind)
        kind = entry->number >= WF_OPERAND_DATE && kind >= WF_OPERAND_DATE ? WF_OPERAND_DATE
                                                                           : WF_OPERAND_UNKNOWN;
    entry->number = kind;
}

static struct wf_operand read_operand(const struct wf_map *names, const struct wf_token *token,
                                      int depth);

/* Of a bracket's first operand, if one of `enders` follows that. */
static enum wf_operand_kind kind_inside(const struct wf_map *names, const struct wf_token *first,
                                        const char *enders, int depth) {
    if (depth == MAX_DEPTH)
        return WF_OPERAND_UNKNOWN;
    const struct wf_operand inner = read_operand(names, first, depth + 1);
    return wf_token_is(inner.span.to, enders) ? inner.kind : WF_OPERAND_UNKNOWN;
}

static enum wf_operand_kind kind_of_call(const struct wf_map *names, const struct wf_token *name,
                                         int depth) {
    const struct wf_token *const first = name + 2;
    if (wf_token_is(name, "date datetime"))
        return wf_token_is(name, "date") ? WF_OPERAND_DAY : WF_OPERAND_MOMENT;
    if (wf_token_is(name, "date_trunc") && first->kind == WF_TOKEN_STRING)
        return wf_token_spells(first, "hour") || wf_token_spells(first, "minute") ||
                       wf_token_spells(first, "second")
                   ? WF_OPERAND_MOMENT
                   : WF_OPERAND_DAY;
    const enum wf_operand_kind kind =
        wf_token_is(name, "min max lag lead first_value last_value coalesce ifnull")
            ? kind_inside(names, first, ", )", depth)
            : WF_OPERAND_UNKNOWN;
    if (kind < WF_OPERAND_DATE)
        return WF_OPERAND_UNKNOWN;
    const struct wf_span arguments = wf_span_inside(name + 1);
    return wf_span_find(arguments, ",") < arguments.to ? WF_OPERAND_DATE : kind;
}

static struct wf_operand read_operand(const struct wf_map *names, const struct wf_token *token,
                                      int depth) {
    struct wf_operand operand = {WF_OPERAND_UNKNOWN, {token, token->next}};
    if (wf_token_is(token, "(")) {
        const bool selects = wf_token_is(token + 1, "SELECT");
        if (!wf_token_is_plain_name(token - 1) && !wf_token_is(token - 1, "IN EXISTS"))
            operand.kind = kind_inside(names, token + 1 + selects, selects ? "FROM" : ")", depth);
    } else if (wf_token_is(token, "CURRENT_DATE CURRENT_TIMESTAMP")) {
        operand.kind = wf_token_is(token, "CURRENT_DATE") ? WF_OPERAND_DAY : WF_OPERAND_MOMENT;
    } else if (wf_token_is_name(token) && wf_token_is(token + 1, "(")) {
        const struct wf_token *end = token[1].next;
        end = wf_token_is(end, "FILTER") ? end[1].next : end;
        operand.span.to = wf_token_is(end, "OVER") ? end[1].next : end;
        operand.kind = kind_of_call(names, token, depth);
    } else if (wf_token_is_plain_name(token) && !wf_token_is(token - 1, ".")) {
        const struct wf_token *name = wf_token_is(token + 1, ".") ? token + 2 : token;
        char buffer[NAME_BYTES];
        const struct wf_map_entry *entry = wf_map_find(names, folded(name->text, buffer));
        operand.span.to = name + 1;
        operand.kind = entry ? (enum wf_operand_kind)entry->number : WF_OPERAND_UNKNOWN;
    }
    return operand;
}

struct wf_operand wf_operand_at(const struct wf_map *names, const struct wf_token *token) {
    return read_operand(names, token, 0);
}

static enum wf_operand_kind kind_of_column(const struct wf_column_survey *column) {
    if (column->type == WF_COLUMN_DATE)
        return column->has_times ? WF_OPERAND_MOMENT : WF_OPERAND_DAY;
    if (column->type == WF_COLUMN_NUMBER && column->has_fractions)
        return WF_OPERAND_FRACTION;
    return column->type == WF_COLUMN_TEXT ? WF_OPERAND_TEXT : WF_OPERAND_UNKNOWN;
}

static void define_aliases(struct wf_map *names, struct wf_span results) {
    for (struct wf_span result; wf_span_take_item(&results, &result);) {
        const struct wf_token *const alias = wf_select_take_alias(&result);
        const struct wf_operand operand = wf_operand_at(names, result.from);
        if (alias)
            define(names, alias->text,
                   operand.span.to == result.to ? operand.kind : WF_OPERAND_UNKNOWN);
    }
}

struct wf_map wf_operand_names(const struct wf_sql_statement *statement) {
    struct wf_map names = {.arena = statement->arena};
    const struct wf_span all = statement->tokens;
    for (size_t at = 0; at < statement->input_count; at++) {
        const struct wf_sql_input *input = &statement->inputs[at];
        for (size_t i = 0; i < input->read.count; i++)
            define(&names, wf_table_name(input->table, input->read.items[i]),
                   kind_of_column(&input->columns[input->read.items[i]]));
    }
    for (const struct wf_token *token = all.from; token < all.to; token++) {
        const struct wf_token *const open = token->within;
        /* WITH t(a, b) AS (...) */
        if (open && wf_token_is_name(token) && wf_token_is(open->next, "AS") &&
            wf_token_is(open->next + 1, "( NOT MATERIALIZED"))
            define(&names, token->text, WF_OPERAND_UNKNOWN);
    }
    /* By their ends, so that a subquery's names are known to the SELECT around it. */
    for (const struct wf_token *end = all.from; end <= all.to; end++) {
        if (end < all.to && !wf_token_is(end, ")"))
            continue;
        struct wf_span level = end < all.to ? wf_span_inside(end->within) : all;
        while ((level.from = wf_span_find(level, "SELECT")) < level.to) {
            level.from += 1 + wf_token_is(level.from + 1, "DISTINCT ALL");
            const char *const enders = "FROM WHERE UNION INTERSECT EXCEPT";
            define_aliases(&names, (struct wf_span){level.from, wf_span_find(level, enders)});
        }
    }
    return names;
}
