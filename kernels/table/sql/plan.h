/* What can be done for a statement while its table is scanned. SQLite still runs the statement, on
 * fewer rows or with some of its work done, and must give what it would have given on all of them:
 * the same rows in the same order. A plan lives in the arena. */
#ifndef WF_TABLE_SQL_PLAN_H
#define WF_TABLE_SQL_PLAN_H

#include "table/sql/input.h"
#include "table/sql/select.h"

/* The columns that a plan adds are wf_0, wf_1, ... */
#define WF_ADDED_COLUMN "wf_"

struct wf_sql_statement {
    struct wf_arena *arena;
    sqlite3 *db;
    const char *text;
    struct wf_span tokens;
    const struct wf_value *params;
    struct wf_sql_input *inputs;
    size_t input_count;
};

/* Of any of its tables. */
bool wf_sql_is_column(const struct wf_sql_statement *statement, const char *name);
/* The value for a placeholder; or NULL. */
const struct wf_value *wf_sql_parameter(const struct wf_sql_statement *statement,
                                        const struct wf_token *token);

enum { WF_SQL_LESS = 1, WF_SQL_EQUAL = 2, WF_SQL_GREATER = 4 };

/* A cell passes by standing in one of `relations` to any of the constants, or to `all`. */
struct wf_sql_condition {
    size_t column;
    unsigned relations;
    struct wf_sql_value *constants; /* doubles for a number column, else text */
    size_t count;
    bool all, passes_null;
};

/* A join on one equal column with a smaller table. */
struct wf_sql_join {
    struct wf_sql_input *partner; /* NULL when there is none */
    size_t column, partner_column;
    bool keeps_unmatched;
    struct wf_span condition;
    /* Nothing else reads the two columns, so keys whose partner rows look alike can fold. */
    bool folds_keys;
};

enum wf_sql_figure {
    WF_SQL_SUM,
    WF_SQL_TOTAL,
    WF_SQL_AVG,
    WF_SQL_COUNT,
    WF_SQL_MIN,
    WF_SQL_MAX,
    WF_SQL_ROW_NUMBER,
    WF_SQL_RANK,
    WF_SQL_DENSE_RANK,
    WF_SQL_FIGURES,
};
extern const char *const wf_sql_figure_names[WF_SQL_FIGURES];

struct wf_sql_measure {
    enum wf_sql_figure figure;
    int column, factor; /* or -1 */
    int64_t frame;      /* of a window: the rows before this one, or one of these two */
};
enum { WF_FRAME_TO_PEERS = -1, WF_FRAME_TO_ROW = -2 };

struct wf_sql_order {
    size_t column;
    struct wf_direction direction;
};

enum wf_sql_way {
    WF_SQL_ROWS,   /* each that passes */
    WF_SQL_TOP,    /* those that may be among the first `top` by `order` */
    WF_SQL_FOLD,   /* one for all that are alike in `keys`, with their measures and their count */
    WF_SQL_WINDOW, /* each, sorted by `order`, with its `keys` and its measures */
};

struct wf_sql_plan {
    enum wf_sql_way way;
    const char *sql; /* to run in place of the statement */
    struct wf_sql_condition *conditions;
    size_t condition_count;
    struct wf_sql_join join;

    struct wf_columns keys;
    struct wf_sql_measure *measures;
    size_t measure_count;
    struct wf_sql_order *order;
    size_t order_count, partition_count; /* the latter are the first of them */
    size_t top;
};

/* For an input whose types are known or guessed, as those of the others must be. Only the
 * `largest` gets more than conditions. */
struct wf_sql_plan wf_sql_plan(const struct wf_sql_statement *statement, struct wf_sql_input *input,
                               bool largest);
/* For a join whose keys turn out too varied to fold. */
void wf_sql_plan_unfold_join(struct wf_arena *arena, struct wf_sql_plan *plan);

#endif
