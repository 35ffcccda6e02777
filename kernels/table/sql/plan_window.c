/* Ranks, and running or moving sums, that all share one PARTITION BY and ORDER BY of plain columns.
 * Each call becomes a column that is computed as the sorted rows go by. */
#include "table/sql/planner.h"

enum { MAX_FRAME = 10000 };

struct window {
    struct wf_span partition, order, frame;
};

static bool find_window(const struct wf_select *select, const struct wf_token *after_over,
                        struct window *window) {
    const struct wf_token *open = after_over;
    for (struct wf_span rest = select->windows, named; wf_span_take_item(&rest, &named);)
        if (wf_token_is_name(after_over) && wf_token_spells(named.from, after_over->text))
            open = named.from + 2;
    if (!wf_token_is(open, "("))
        return false;
    const struct wf_span all = wf_span_inside(open);
    const struct wf_token *const frame = wf_span_find(all, "ROWS RANGE GROUPS");
    const struct wf_token *const order = wf_span_find((struct wf_span){all.from, frame}, "ORDER");
    *window = (struct window){.partition = {all.from < order ? all.from + 2 : order, order},
                              .order = {order < frame ? order + 2 : frame, frame},
                              .frame = {frame, all.to}};
    return all.from == order ||
           (wf_token_is(all.from, "PARTITION") && wf_token_is(all.from + 1, "BY"));
}

static bool read_frame(const struct wf_planner *planner, struct wf_span span, int64_t *frame) {
    *frame = WF_FRAME_TO_PEERS;
    if (span.from == span.to)
        return true;
    if (!wf_token_is(span.from++, "ROWS"))
        return false;
    const bool has_end = wf_token_is(span.from, "BETWEEN");
    span.from += has_end;
    struct wf_sql_value rows = {.integer = WF_FRAME_TO_ROW};
    if (wf_token_is(span.from, "UNBOUNDED"))
        span.from++;
    else if (!wf_planner_take_constant(planner, &span, &rows) || rows.type != SQLITE_INTEGER ||
             rows.integer < 0 || rows.integer > MAX_FRAME)
        return false;
    *frame = rows.integer;
    return wf_token_is(span.from, "PRECEDING") && span.from + (has_end ? 4 : 1) == span.to &&
           (!has_end || wf_token_is(span.from + 2, "CURRENT"));
}

static bool read_terms(struct wf_planner *planner, struct wf_span terms) {
    for (struct wf_span term; wf_span_take_item(&terms, &term);) {
        const struct wf_direction direction = wf_select_take_direction(&term);
        const int column = wf_select_column(&planner->select, term);
        if (column < 0 || direction.nulls_first == direction.descending)
            return false;
        WF_APPEND(planner->arena, planner->plan.order, planner->plan.order_count,
                  ((struct wf_sql_order){(size_t)column, direction}));
    }
    return true;
}

static bool replace_call(struct wf_planner *planner, const struct wf_token *name,
                         struct window *first) {
    const struct wf_token *const after_over = name[1].next + 1;
    struct window window;
    struct wf_sql_measure measure;
    if (!find_window(&planner->select, after_over, &window) ||
        !wf_planner_read_measure(planner, name, &measure) || measure.figure == WF_SQL_MIN ||
        measure.figure == WF_SQL_MAX || !read_frame(planner, window.frame, &measure.frame))
        return false;
    if (measure.figure >= WF_SQL_ROW_NUMBER)
        measure.frame = WF_FRAME_TO_ROW;
    if (!planner->plan.measure_count)
        *first = window;
    wf_planner_edit(planner, (struct wf_span){name, after_over->next},
                    wf_format(planner->arena, "(+" WF_ADDED_COLUMN "%zu)",
                              wf_planner_add_measure(planner, measure)));
    return wf_span_same(window.partition, first->partition) &&
           wf_span_same(window.order, first->order);
}

static void choose_carried(struct wf_planner *planner) {
    const struct wf_select *select = &planner->select;
    struct wf_sql_plan *plan = &planner->plan;
    const struct wf_columns read = planner->input->read;
    bool *is_named = WF_NEW_ARRAY(planner->arena, bool, wf_table_width(select->table) + 1) + 1;
    bool has_star = false;
    const struct wf_edit *edit = planner->edits, *const end = edit + planner->edit_count;
    for (const struct wf_token *token = select->all.from; token < select->all.to; token++) {
        if (edit < end && token == edit->span.from)
            token = edit++->span.to - 1;
        else if (token < select->windows.from || token >= select->windows.to)
            is_named[wf_select_may_name(select, token)] = true;
        has_star |= wf_token_is(token, "*") && wf_token_is(token + 1, ", FROM");
    }
    for (size_t i = 0; i < plan->measure_count; i++)
        is_named[plan->measures[i].column] = is_named[plan->measures[i].factor] = true;
    size_t *carried = WF_NEW_ARRAY(planner->arena, size_t, read.count + 1);
    plan->keys.items = carried;
    for (size_t i = 0; i < read.count; i++)
        if (has_star || is_named[read.items[i]])
            carried[plan->keys.count++] = read.items[i];
}

bool wf_plan_window(struct wf_planner *planner) {
    const struct wf_select *select = &planner->select;
    struct window window = {0};
    if (!select->is_alone || planner->untested_count || select->group_by.from < select->group_by.to)
        return false;
    for (const struct wf_token *token = select->all.from; token < select->all.to; token++) {
        const enum wf_call call = wf_planner_call(planner, token);
        if (call == WF_WINDOW_CALL ? !replace_call(planner, token, &window) : call > WF_SCALAR_CALL)
            return false;
    }
    if (!planner->plan.measure_count || !read_terms(planner, window.partition))
        return false;
    choose_carried(planner);
    planner->plan.partition_count = planner->plan.order_count;
    /* This keeps it from being merged into a join, which would read it over and over. */
    if (select->all.from->within && select->limit.from == select->limit.to)
        wf_planner_edit(planner, (struct wf_span){select->all.to, select->all.to},
                        " LIMIT -1 OFFSET 0");
    planner->plan.way = WF_SQL_WINDOW;
    return read_terms(planner, window.order) && wf_planner_rewrite(planner);
}
