/* The conditions of WHERE that compare one column with constants of its own kind. */
#include "table/sql/planner.h"

#include <math.h>

enum { MAX_CONSTANTS = 64 };

static bool read_parameter(const struct wf_planner *planner, const struct wf_token *token,
                           struct wf_sql_value *value) {
    const struct wf_value *given = wf_sql_parameter(planner->statement, token);
    if (wf_is(given, WF_INT))
        *value = (struct wf_sql_value){SQLITE_INTEGER, .integer = given->integer};
    else if (wf_is(given, WF_FLOAT))
        *value = (struct wf_sql_value){SQLITE_FLOAT, .real = given->number};
    else if (wf_is(given, WF_STRING))
        *value = (struct wf_sql_value){SQLITE_TEXT, .text = given->string};
    return value->type != SQLITE_NULL;
}

/* SQLite rounds some numbers its own way. */
static bool read_number(const struct wf_planner *planner, const char *sign, const char *digits,
                        struct wf_sql_value *value) {
    sqlite3_stmt *select = NULL;
    sqlite3_prepare_v2(planner->statement->db,
                       wf_format(planner->arena, "SELECT %s%s", sign, digits), -1, &select, NULL);
    if (sqlite3_step(select) == SQLITE_ROW)
        value->type = sqlite3_column_type(select, 0);
    if (value->type == SQLITE_INTEGER)
        value->integer = sqlite3_column_int64(select, 0);
    else
        value->real = sqlite3_column_double(select, 0);
    sqlite3_finalize(select);
    return value->type != SQLITE_NULL;
}

bool wf_planner_take_constant(const struct wf_planner *planner, struct wf_span *span,
                              struct wf_sql_value *value) {
    const char *const sign = wf_token_is(span->from, "-") ? "-" : "";
    const struct wf_token *const token = span->from + strlen(sign);
    *value = (struct wf_sql_value){.type = SQLITE_NULL};
    if (token >= span->to)
        return false;
    span->from = token + 1;
    if (token->kind == WF_TOKEN_NUMBER)
        return read_number(planner, sign, token->text, value);
    if (*sign)
        return false;
    if (token->kind == WF_TOKEN_PARAMETER)
        return read_parameter(planner, token, value);
    *value = (struct wf_sql_value){SQLITE_TEXT, .text = wf_str_of(token->text)};
    return token->kind == WF_TOKEN_STRING;
}

/* Below 2 to the 53rd, doubles compare with any integer as SQLite does. */
static bool add_constant(const struct wf_planner *planner, struct wf_span *span,
                         struct wf_sql_condition *condition) {
    const bool wants_number = planner->input->columns[condition->column].type == WF_COLUMN_NUMBER;
    struct wf_sql_value value;
    if (!wf_planner_take_constant(planner, span, &value) ||
        wants_number == (value.type == SQLITE_TEXT) || condition->count == MAX_CONSTANTS)
        return false;
    if (wants_number)
        value = (struct wf_sql_value){SQLITE_FLOAT, .real = wf_sql_double(value)};
    WF_APPEND(planner->arena, condition->constants, condition->count, value);
    return !wants_number || fabs(value.real) < 0x1p53;
}

static bool add_list(const struct wf_planner *planner, struct wf_span list,
                     struct wf_sql_condition *condition) {
    for (struct wf_span item; wf_span_take_item(&list, &item);)
        if (!add_constant(planner, &item, condition) || item.from < item.to)
            return false;
    return condition->count > 0;
}

static unsigned relations_of(const struct wf_token *sign) {
    return (wf_token_is(sign, "< <= <> !=") ? WF_SQL_LESS : 0) |
           (wf_token_is(sign, "= == <= >=") ? WF_SQL_EQUAL : 0) |
           (wf_token_is(sign, "> >= <> !=") ? WF_SQL_GREATER : 0);
}

/* How many conditions it takes to say the same; 0 when that cannot be done. */
static size_t read_condition(const struct wf_planner *planner, struct wf_span span,
                             struct wf_sql_condition found[2]) {
    const int column = wf_select_take_column(&planner->select, &span);
    if (column < 0 || span.from >= span.to)
        return 0;
    found[0] = found[1] = (struct wf_sql_condition){.column = (size_t)column};
    const struct wf_token *const word = span.from++;
    const bool negated = wf_token_is(word, "NOT") || wf_token_is(span.from, "NOT");
    span.from += negated;
    if (wf_token_is(word, "IS")) {
        found->all = negated;
        found->passes_null = !negated;
        return wf_token_is(span.from, "NULL") && span.from + 1 == span.to;
    }
    if (wf_token_is(span.from - 1, "IN") && wf_token_is(span.from, "(")) {
        found->all = negated;
        found->relations = negated ? WF_SQL_LESS | WF_SQL_GREATER : WF_SQL_EQUAL;
        return span.from->next == span.to && add_list(planner, wf_span_inside(span.from), found);
    }
    if (negated || !add_constant(planner, &span, found))
        return 0;
    if (!wf_token_is(word, "BETWEEN")) {
        found->relations = relations_of(word);
        return found->relations && span.from == span.to;
    }
    found[0].relations = WF_SQL_GREATER | WF_SQL_EQUAL;
    found[1].relations = WF_SQL_LESS | WF_SQL_EQUAL;
    return wf_token_is(span.from++, "AND") && add_constant(planner, &span, &found[1]) &&
                   span.from == span.to
               ? 2
               : 0;
}

void wf_plan_conditions(struct wf_planner *planner) {
    struct wf_sql_plan *plan = &planner->plan;
    for (struct wf_span rest = planner->select.where, span;
         wf_select_take_condition(&rest, &span);) {
        struct wf_sql_condition found[2];
        const size_t count = read_condition(planner, span, found);
        for (size_t i = 0; i < count; i++)
            WF_APPEND(planner->arena, plan->conditions, plan->condition_count, found[i]);
        if (!count)
            WF_APPEND(planner->arena, planner->untested, planner->untested_count, span);
    }
}
