/* What the plan_*.c files share. Each wf_plan_* function looks for one form of statement, and
 * leaves the plan's `way` and `sql` alone when it does not find it. */
#ifndef WF_TABLE_SQL_PLANNER_H
#define WF_TABLE_SQL_PLANNER_H

#include "table/sql/plan.h"

struct wf_planner {
    const struct wf_sql_statement *statement;
    struct wf_arena *arena;
    const struct wf_sql_input *input;
    struct wf_select select;
    struct wf_sql_plan plan;

    struct wf_span *untested; /* the conditions of WHERE that only SQLite can test */
    size_t untested_count;
    struct wf_edit {
        struct wf_span span;
        const char *text;
    } * edits; /* in order */
    size_t edit_count;
};

void wf_plan_conditions(struct wf_planner *planner);
bool wf_plan_fold(struct wf_planner *planner);
bool wf_plan_window(struct wf_planner *planner);

/* Takes a number, a string or a parameter off the span. False for anything else, and for null. */
bool wf_planner_take_constant(const struct wf_planner *planner, struct wf_span *span,
                              struct wf_sql_value *value);

enum wf_call { WF_NO_CALL, WF_SCALAR_CALL, WF_AGGREGATE_CALL, WF_WINDOW_CALL, WF_OTHER_CALL };
/* What starts at this token. The last kind gives another result each time, or has a FILTER. */
enum wf_call wf_planner_call(const struct wf_planner *planner, const struct wf_token *token);
/* Or WF_SQL_FIGURES. */
enum wf_sql_figure wf_figure_named(const struct wf_token *name);
/* Whether the call's arguments are a number column or a product of two, or for count any column or
 * none. */
bool wf_planner_read_measure(const struct wf_planner *planner, const struct wf_token *name,
                             struct wf_sql_measure *measure);
/* Its place in the plan, where it is added if it is new. */
size_t wf_planner_add_measure(struct wf_planner *planner, struct wf_sql_measure measure);

void wf_planner_edit(struct wf_planner *planner, struct wf_span span, const char *text);
/* Makes the edits, with each result keeping its name. False when that cannot be done. */
bool wf_planner_rewrite(struct wf_planner *planner);

#endif
