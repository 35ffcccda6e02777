/* A SELECT that groups cannot tell apart the rows that are alike in every column which it reads
 * outside its sums. Those rows fold into one, and the sums are rewritten to add up the folds. */
#include "table/sql/planner.h"

struct folding {
    struct wf_planner *planner;
    const struct wf_select *select;
    bool *is_key; /* by column */
    bool aggregates, has_extremes;
    /* A column that is neither grouped nor in an aggregate takes its value from some one row. */
    bool has_bare, has_own_bare;
    bool reads_join_key;
};

static bool is_any_column(const struct folding *folding, const struct wf_token *token) {
    const struct wf_sql_statement *statement = folding->planner->statement;
    for (size_t i = 0; i < statement->input_count; i++)
        if (wf_select_may_name(&(struct wf_select){.table = statement->inputs[i].table}, token) >=
            0)
            return true;
    return false;
}

static bool is_grouped(const struct folding *folding, struct wf_span span) {
    for (struct wf_span rest = folding->select->group_by, term, result;
         wf_span_take_item(&rest, &term);)
        if (wf_span_same(term, span) ||
            (!is_any_column(folding, term.from) &&
             wf_select_result_named(folding->select, term, &result) && wf_span_same(result, span)))
            return true;
    return false;
}

static void note_bare(struct folding *folding, const struct wf_token *name, int own) {
    const bool is_qualified = wf_token_is(name - 1, ".");
    const struct wf_span whole = {is_qualified ? name - 2 : name, name + 1};
    struct wf_span result;
    if (!is_any_column(folding, name) &&
        (!wf_token_is_plain_name(name) || wf_select_result_named(folding->select, whole, &result)))
        return;
    if (!is_grouped(folding, whole)) {
        folding->has_bare = true;
        folding->has_own_bare |= own >= 0;
    }
}

static void note_name(struct folding *folding, const struct wf_token *name, bool may_be_bare) {
    const struct wf_sql_join *join = &folding->planner->plan.join;
    if (wf_token_is(name + 1, ". (") || wf_token_is(name - 1, "AS") ||
        (join->partner && name >= join->condition.from && name < join->condition.to))
        return;
    const bool is_foreign =
        wf_token_is(name - 1, ".") && !wf_token_spells(name - 2, folding->select->alias);
    const int own = is_foreign ? -1 : wf_select_may_name(folding->select, name);
    if (own >= 0)
        folding->is_key[own] = true;
    folding->reads_join_key |=
        join->partner &&
        wf_token_spells(name, wf_table_name(join->partner->table, join->partner_column));
    if (may_be_bare)
        note_bare(folding, name, own);
}

static bool walk(struct folding *folding, struct wf_span span, bool may_be_bare);

/* Of a fold's columns, wf_0 is how many rows it stands for, and its measures follow. */
static bool fold_call(struct folding *folding, const struct wf_token *name) {
    struct wf_planner *planner = folding->planner;
    const struct wf_span arguments = wf_span_inside(name + 1), call = {name, arguments.to + 1};
    struct wf_sql_measure measure;
    const bool is_measure = wf_planner_read_measure(planner, name, &measure);
    const enum wf_sql_figure figure = measure.figure;
    const bool is_extreme = figure == WF_SQL_MIN || figure == WF_SQL_MAX;
    folding->aggregates = true;
    folding->has_extremes |= is_extreme;
    if (figure > WF_SQL_MAX)
        return false;
    const char *const function =
        wf_format(planner->arena, "%s%s", is_extreme ? "" : "wf_", wf_sql_figure_names[figure]);
    if (is_measure && measure.column < 0) {
        wf_planner_edit(planner, call, "wf_count(1, " WF_ADDED_COLUMN "0)");
        return true;
    }
    if (is_measure) {
        measure.figure = figure <= WF_SQL_AVG ? WF_SQL_SUM : figure;
        wf_planner_edit(planner, call,
                        wf_format(planner->arena, "%s(" WF_ADDED_COLUMN "%zu)", function,
                                  1 + wf_planner_add_measure(planner, measure)));
        folding->reads_join_key |= (size_t)measure.column == planner->plan.join.column ||
                                   (size_t)measure.factor == planner->plan.join.column;
        return true;
    }
    if (is_extreme || wf_token_is(arguments.from, "DISTINCT"))
        return walk(folding, arguments, false);
    if (arguments.from == arguments.to || wf_token_is(arguments.from, "*"))
        return false;
    wf_planner_edit(planner, (struct wf_span){name, name + 1}, function);
    const bool folds = walk(folding, arguments, false);
    wf_planner_edit(planner, (struct wf_span){arguments.to, call.to}, ", " WF_ADDED_COLUMN "0)");
    return folds;
}

static bool walk(struct folding *folding, struct wf_span span, bool may_be_bare) {
    for (const struct wf_token *token = span.from; token < span.to; token++) {
        const enum wf_call call = wf_planner_call(folding->planner, token);
        if (call == WF_OTHER_CALL || (call == WF_AGGREGATE_CALL && !fold_call(folding, token)))
            return false;
        if (call == WF_AGGREGATE_CALL)
            token = token[1].next - 1;
        else if (wf_token_is_name(token) || (token->kind == WF_TOKEN_STRING && token->within &&
                                             wf_token_is(token->within - 1, "USING")))
            note_name(folding, token, may_be_bare);
    }
    return true;
}

static bool walk_results(struct folding *folding) {
    for (struct wf_span rest = folding->select->results, result;
         wf_span_take_item(&rest, &result);) {
        wf_select_take_alias(&result);
        if (wf_token_is(result.to - 1, "*") || !walk(folding, result, !is_grouped(folding, result)))
            return false;
    }
    return true;
}

static bool walk_order(struct folding *folding) {
    for (struct wf_span rest = folding->select->order_by, term, result;
         wf_span_take_item(&rest, &term);) {
        wf_select_take_direction(&term);
        if (!wf_select_result_named(folding->select, term, &result) &&
            !walk(folding, term, !is_grouped(folding, term)))
            return false;
    }
    return true;
}

static bool walk_all(struct folding *folding) {
    const struct wf_select *select = folding->select;
    const struct wf_planner *planner = folding->planner;
    for (size_t i = 0; i < planner->untested_count; i++)
        if (!walk(folding, planner->untested[i], false))
            return false;
    return walk_results(folding) && walk(folding, select->from, false) &&
           walk(folding, select->group_by, false) && walk(folding, select->having, true) &&
           walk(folding, select->windows, true) && walk_order(folding);
}

static void choose_keys(struct folding *folding, bool depends_on_order) {
    struct wf_sql_plan *plan = &folding->planner->plan;
    struct wf_sql_join *join = &plan->join;
    for (size_t i = 0; i < plan->condition_count; i++)
        folding->reads_join_key |= plan->conditions[i].column == join->column;
    if (join->partner) {
        join->folds_keys =
            !folding->is_key[join->column] && !folding->reads_join_key && !depends_on_order;
        folding->is_key[join->column] = !join->folds_keys;
    }
    const struct wf_columns read = folding->planner->input->read;
    size_t *keys = WF_NEW_ARRAY(folding->planner->arena, size_t, read.count + 1);
    plan->keys.items = keys;
    for (size_t i = 0; i < read.count; i++)
        if (folding->is_key[read.items[i]])
            keys[plan->keys.count++] = read.items[i];
}

bool wf_plan_fold(struct wf_planner *planner) {
    const struct wf_select *select = &planner->select;
    struct folding folding = {
        .planner = planner,
        .select = select,
        .is_key = WF_NEW_ARRAY(planner->arena, bool, wf_table_width(select->table))};
    if (!walk_all(&folding))
        return false;
    const bool groups = folding.aggregates || select->group_by.from < select->group_by.to;
    if (!groups && (!select->distinct || wf_span_has(select->all, "OVER")))
        return false;
    /* A fold stands where its first row stood, which is the row that a bare column shows. A join or
     * an extreme may choose another. */
    const bool collates = wf_span_has(select->all, "COLLATE");
    if ((folding.has_extremes && folding.has_bare) ||
        (!select->is_alone && (folding.has_own_bare || collates)))
        return false;
    choose_keys(&folding, folding.has_bare);
    planner->plan.way = WF_SQL_FOLD;
    return wf_planner_rewrite(planner);
}
