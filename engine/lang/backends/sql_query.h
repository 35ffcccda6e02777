/* Finds the statements of a query, and the `:name` in each. It knows as much SQL as it takes to
 * tell those from strings, comments, casts and slices; the database judges the rest. The result
 * lives in the arena, and its places are byte offsets in the query. */
#ifndef WF_LANG_BACKENDS_SQL_QUERY_H
#define WF_LANG_BACKENDS_SQL_QUERY_H

#include "lang/program/toolspec.h"

enum wf_dialect { WF_DIALECT_UNKNOWN, WF_DIALECT_POSTGRES, WF_DIALECT_SQLITE };

/* By the start of a URL. */
enum wf_dialect wf_dialect_of(const char *url);

struct wf_query_part {
    size_t start, end;
};

struct wf_placeholder {
    const struct wf_param *param;
    struct wf_query_part at;
    struct wf_query_part in_test; /* all of `[NOT] IN (:name)` where it stands so; else empty */
    bool is_negated;              /* that test */
    bool is_null_test;            /* IS NULL or IS NOT NULL follows */
};

struct wf_statement {
    struct wf_query_part at;
    struct wf_placeholder *placeholders;
    size_t placeholder_count;
    bool creates;
    bool compares_expressions; /* with GROUP BY or DISTINCT, where two must be spelt alike */
};

struct wf_statements {
    struct wf_statement *items;
    size_t count;
};

/* False with a WF_ERR_COMPILE about the part `*fault`. An unknown dialect is read as PostgreSQL
 * with SQLite's backticks. */
bool wf_query_read(struct wf_arena *arena, const char *query, enum wf_dialect dialect,
                   const struct wf_params *params, struct wf_statements *statements,
                   struct wf_query_part *fault, struct wf_error *err);

bool wf_query_binds(const struct wf_statements *statements, const struct wf_param *param);

#endif
