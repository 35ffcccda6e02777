#include "table/sql/planner.h"

#include "common/cpu.h"

#include <strings.h>

enum { MAX_TOP = 100000, MAX_MEASURES = 64, MAX_WIDTH = 1000, MAX_TOKENS = 5000 };

const char *const wf_sql_figure_names[WF_SQL_FIGURES] = {
    "sum", "total", "avg", "count", "min", "max", "row_number", "rank", "dense_rank"};

static bool is_aggregate(sqlite3 *db, const char *name) {
    sqlite3_stmt *find = NULL;
    sqlite3_prepare_v2(db,
                       "SELECT 1 FROM pragma_function_list WHERE type <> 's' AND name = lower(?)",
                       -1, &find, NULL);
    sqlite3_bind_text(find, 1, name, -1, SQLITE_STATIC);
    const bool found = sqlite3_step(find) != SQLITE_DONE;
    sqlite3_finalize(find);
    return found;
}

enum wf_call wf_planner_call(const struct wf_planner *planner, const struct wf_token *token) {
    if (!wf_token_is_name(token) || !wf_token_is(token + 1, "("))
        return WF_NO_CALL;
    const struct wf_span arguments = wf_span_inside(token + 1);
    if (wf_token_is(token[1].next, "OVER"))
        return WF_WINDOW_CALL;
    if (wf_token_is(token[1].next, "FILTER") || wf_token_spells(token, "random") ||
        wf_token_spells(token, "randomblob"))
        return WF_OTHER_CALL;
    if (wf_figure_named(token) < WF_SQL_FIGURES)
        return wf_span_find(arguments, ",") < arguments.to ? WF_SCALAR_CALL : WF_AGGREGATE_CALL;
    return is_aggregate(planner->statement->db, token->text) ? WF_AGGREGATE_CALL : WF_SCALAR_CALL;
}

enum wf_sql_figure wf_figure_named(const struct wf_token *name) {
    enum wf_sql_figure figure = WF_SQL_SUM;
    while (figure < WF_SQL_FIGURES && !wf_token_spells(name, wf_sql_figure_names[figure]))
        figure++;
    return figure;
}

static bool is_number(const struct wf_planner *planner, int column) {
    return column >= 0 && planner->input->columns[column].type == WF_COLUMN_NUMBER;
}

bool wf_planner_read_measure(const struct wf_planner *planner, const struct wf_token *name,
                             struct wf_sql_measure *measure) {
    struct wf_span rest = wf_span_inside(name + 1);
    *measure = (struct wf_sql_measure){wf_figure_named(name), -1, -1, 0};
    if (measure->figure == WF_SQL_FIGURES || planner->plan.measure_count == MAX_MEASURES)
        return false;
    if (rest.from == rest.to || wf_token_is(rest.from, "*"))
        return true;
    measure->column = wf_select_take_column(&planner->select, &rest);
    if (measure->figure == WF_SQL_COUNT)
        return measure->column >= 0 && rest.from == rest.to;
    if (!is_number(planner, measure->column) || rest.from == rest.to)
        return is_number(planner, measure->column);
    if (measure->figure > WF_SQL_AVG || !wf_token_is(rest.from++, "*"))
        return false;
    measure->factor = wf_select_column(&planner->select, rest);
    return is_number(planner, measure->factor);
}

size_t wf_planner_add_measure(struct wf_planner *planner, struct wf_sql_measure measure) {
    struct wf_sql_plan *plan = &planner->plan;
    for (size_t i = 0; i < plan->measure_count; i++) {
        const struct wf_sql_measure *known = &plan->measures[i];
        if (known->figure == measure.figure && known->column == measure.column &&
            known->factor == measure.factor && known->frame == measure.frame)
            return i;
    }
    WF_APPEND(planner->arena, plan->measures, plan->measure_count, measure);
    return plan->measure_count - 1;
}

void wf_planner_edit(struct wf_planner *planner, struct wf_span span, const char *text) {
    WF_APPEND(planner->arena, planner->edits, planner->edit_count, ((struct wf_edit){span, text}));
}

bool wf_sql_is_column(const struct wf_sql_statement *statement, const char *name) {
    for (size_t i = 0; i < statement->input_count; i++)
        for (size_t j = 0; j < wf_table_width(statement->inputs[i].table); j++)
            if (strcasecmp(wf_table_name(statement->inputs[i].table, j), name) == 0)
                return true;
    return false;
}

const struct wf_value *wf_sql_parameter(const struct wf_sql_statement *statement,
                                        const struct wf_token *token) {
    const bool by_name = wf_is(statement->params, WF_OBJECT) && token->text[0] != '?';
    return by_name ? wf_get(statement->params, token->text + 1)
                   : wf_at(statement->params, token->parameter - 1);
}

struct rewriting {
    struct wf_buf sql;
    const char *done; /* in the statement's text */
    const struct wf_edit *edit, *end;
};

/* Whether it made an edit on the way. */
static bool rewrite_up_to(struct rewriting *rewriting, const char *stop) {
    const struct wf_edit *const first = rewriting->edit;
    for (; rewriting->edit < rewriting->end; rewriting->edit++) {
        const struct wf_span span = rewriting->edit->span;
        const char *const to = span.to[-1].written.ptr + span.to[-1].written.len;
        const char *const from = span.from == span.to ? to : span.from->written.ptr;
        if (to > stop)
            break;
        wf_buf_add(&rewriting->sql, rewriting->done, (size_t)(from - rewriting->done));
        wf_buf_puts(&rewriting->sql, rewriting->edit->text);
        rewriting->done = to;
    }
    wf_buf_add(&rewriting->sql, rewriting->done, (size_t)(stop - rewriting->done));
    rewriting->done = stop;
    return rewriting->edit != first;
}

bool wf_planner_rewrite(struct wf_planner *planner) {
    const char *const text = planner->statement->text;
    struct rewriting rewriting = {.done = text};
    if (planner->edit_count) {
        rewriting.edit = planner->edits;
        rewriting.end = planner->edits + planner->edit_count;
    }
    bool is_safe = true;
    struct wf_span result;
    for (struct wf_span rest = planner->select.results; wf_span_take_item(&rest, &result);) {
        const char *const from = result.from->written.ptr, *const to = result.to->written.ptr;
        if (!rewrite_up_to(&rewriting, to) || wf_select_take_alias(&result))
            continue;
        const char *name = wf_trimmed(planner->arena, (struct wf_str){from, (size_t)(to - from)});
        is_safe =
            is_safe && !wf_sql_is_column(planner->statement, name); /* an alias would hide it */
        wf_sql_put_name(&rewriting.sql, " AS ", name);
        wf_buf_putc(&rewriting.sql, ' ');
    }
    rewrite_up_to(&rewriting, text + strlen(text));
    const char *sql = wf_buf_finish(&rewriting.sql, planner->arena);
    planner->plan.sql = is_safe ? sql : planner->plan.sql;
    return is_safe;
}

static bool take_count(const struct wf_planner *planner, struct wf_span *span, size_t *sum) {
    struct wf_sql_value value;
    if (!wf_planner_take_constant(planner, span, &value) || value.type != SQLITE_INTEGER ||
        value.integer < 0 || value.integer > MAX_TOP)
        return false;
    *sum += (size_t)value.integer;
    return true;
}

/* ORDER BY column ... LIMIT n. A row that n others beat on that column is not needed. */
static bool plan_top(struct wf_planner *planner) {
    const struct wf_select *select = &planner->select;
    struct wf_span limit = select->limit, terms = select->order_by, term, result;
    size_t top = 0;
    if (!select->is_alone || select->distinct || planner->untested_count ||
        select->group_by.from < select->group_by.to || !wf_span_take_item(&terms, &term) ||
        !take_count(planner, &limit, &top) ||
        (limit.from < limit.to && (!wf_token_is(limit.from++, "OFFSET ,") ||
                                   !take_count(planner, &limit, &top) || limit.from < limit.to)))
        return false;
    for (const struct wf_token *token = select->all.from; token < select->all.to; token++)
        if (wf_planner_call(planner, token) > WF_SCALAR_CALL)
            return false;
    const struct wf_direction direction = wf_select_take_direction(&term);
    const int column =
        wf_select_column(select, wf_select_result_named(select, term, &result) ? result : term);
    if (column < 0 || !top)
        return false;
    WF_APPEND(planner->arena, planner->plan.order, planner->plan.order_count,
              ((struct wf_sql_order){(size_t)column, direction}));
    planner->plan.top = top;
    planner->plan.way = WF_SQL_TOP;
    return true;
}

static bool read_equality(const struct wf_select *own, const struct wf_select *other,
                          struct wf_span span, struct wf_sql_join *join) {
    const struct wf_token *const sign = wf_span_find(span, "= ==");
    const struct wf_span sides[] = {{span.from, sign}, {sign + 1, span.to}};
    for (int side = 0; side < 2 && sign < span.to; side++) {
        const int column = wf_select_column(own, sides[side]);
        const int partner_column = wf_select_column(other, sides[!side]);
        if (column >= 0 && partner_column >= 0) {
            *join = (struct wf_sql_join){.column = (size_t)column,
                                         .partner_column = (size_t)partner_column,
                                         .condition = span};
            return true;
        }
    }
    return false;
}

/* The two must be the first in FROM. */
static bool read_join(const struct wf_select *own, const struct wf_select *other,
                      struct wf_sql_join *join) {
    const struct wf_select *first = own->is_first ? own : other,
                           *second = own->is_first ? other : own;
    const struct wf_token *at = first->source.to;
    while (wf_token_is(at, "INNER CROSS LEFT OUTER JOIN"))
        at++;
    if (!first->is_first || at != second->source.from)
        return false;
    at = second->source.to;
    if (wf_token_is(at, "USING") && wf_token_is(at + 3, ")")) {
        *join = (struct wf_sql_join){.column = (size_t)wf_select_may_name(own, at + 2),
                                     .partner_column = (size_t)wf_select_may_name(other, at + 2),
                                     .condition = {at + 2, at + 3}};
        return true;
    }
    struct wf_span rest = {at + 1, own->from.to}, condition;
    rest.to = wf_span_find(rest, ", JOIN INNER CROSS LEFT");
    if (wf_token_is(rest.to, "INNER CROSS LEFT") && !wf_token_is(rest.to + 1, "JOIN OUTER"))
        return false;
    while (wf_token_is(at, "ON") && wf_select_take_condition(&rest, &condition))
        if (read_equality(own, other, condition, join))
            return true;
    return false;
}

static bool compares_as_stored(const struct wf_column_survey *a, const struct wf_column_survey *b) {
    return a->type != WF_COLUMN_EMPTY && b->type != WF_COLUMN_EMPTY &&
           (a->type == WF_COLUMN_NUMBER) == (b->type == WF_COLUMN_NUMBER);
}

static void plan_join(struct wf_planner *planner) {
    const struct wf_sql_statement *statement = planner->statement;
    for (size_t i = 0; i < statement->input_count; i++) {
        struct wf_sql_input *partner = &statement->inputs[i];
        struct wf_select other;
        struct wf_sql_join join;
        if (partner == planner->input ||
            !wf_select_of_table(statement->tokens, partner->name, partner->table, &other) ||
            !read_join(&planner->select, &other, &join) ||
            !compares_as_stored(&planner->input->columns[join.column],
                                &partner->columns[join.partner_column]))
            continue;
        join.partner = partner;
        join.keeps_unmatched = other.is_optional;
        planner->plan.join = join;
    }
}

static bool has_name_of_ours(const struct wf_planner *planner) {
    const struct wf_sql_statement *statement = planner->statement;
    for (size_t i = 0; i < statement->input_count; i++) {
        for (size_t j = 0; j < wf_table_width(statement->inputs[i].table); j++) {
            const char *name = wf_table_name(statement->inputs[i].table, j);
            if (strncasecmp(name, WF_ADDED_COLUMN, strlen(WF_ADDED_COLUMN)) == 0 ||
                strcasecmp(name, "_rowid_") == 0)
                return true;
        }
    }
    return strcasestr(statement->text, WF_ADDED_COLUMN) || strcasestr(statement->text, "sqlite_");
}

struct wf_sql_plan wf_sql_plan(const struct wf_sql_statement *statement, struct wf_sql_input *input,
                               bool largest) {
    struct wf_planner planner = {.statement = statement,
                                 .arena = statement->arena,
                                 .input = input,
                                 .plan.sql = statement->text};
    if (wf_cpu_portable_only() || wf_table_width(input->table) - 1 >= MAX_WIDTH ||
        statement->tokens.to - statement->tokens.from > MAX_TOKENS || has_name_of_ours(&planner) ||
        !wf_select_of_table(statement->tokens, input->name, input->table, &planner.select) ||
        planner.select.is_optional)
        return planner.plan;
    wf_plan_conditions(&planner);
    if (!largest)
        return planner.plan;
    plan_join(&planner);
    bool (*const ways[])(struct wf_planner *) = {plan_top, wf_plan_window, wf_plan_fold};
    for (size_t i = 0; i < WF_COUNT(ways) && !wf_span_has(planner.select.all, "SELECT VALUES");
         i++) {
        struct wf_planner attempt = planner;
        if (ways[i](&attempt))
            return attempt.plan;
    }
    return planner.plan;
}

void wf_sql_plan_unfold_join(struct wf_arena *arena, struct wf_sql_plan *plan) {
    if (!plan->join.folds_keys)
        return;
    size_t *keys = WF_NEW_ARRAY(arena, size_t, plan->keys.count + 1);
    memcpy(keys, plan->keys.items, plan->keys.count * sizeof *keys);
    keys[plan->keys.count++] = plan->join.column;
    plan->keys.items = keys;
    plan->join.folds_keys = false;
}
