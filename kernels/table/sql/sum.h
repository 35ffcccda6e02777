/* Exact sums for data.query. SQLite adds doubles, so ten times 0.1 falls short of 1. */
#ifndef WF_TABLE_SQL_SUM_H
#define WF_TABLE_SQL_SUM_H

#include "table/sql/value.h"

/* Zero when zeroed. SQLite does not align its memory for an __int128. */
struct __attribute__((packed, aligned(8))) wf_sql_sum {
    __int128 units;
    int64_t count;
    int64_t reals : 56; /* of the terms; or any number above zero, where none is ever taken away */
    int64_t scale : 8;
};

/* These are false when the sum has more than 38 digits. A number counts `times` times. */
bool wf_sql_sum_add(struct wf_sql_sum *sum, struct wf_sql_value number, int64_t times);
bool wf_sql_sum_merge(struct wf_sql_sum *into, const struct wf_sql_sum *from);
#define WF_SUM_TOO_LARGE "a sum has more than 38 digits"

/* Each sets the result of the SQL function that it is named for. */
void wf_sql_give_sum(sqlite3_context *context, const struct wf_sql_sum *sum);
void wf_sql_give_total(sqlite3_context *context, const struct wf_sql_sum *sum);
void wf_sql_give_avg(sqlite3_context *context, const struct wf_sql_sum *sum);

/* Replaces sum, total and avg with ones that add in decimal, and pass over text as over NULL. */
bool wf_sql_use_exact_sums(sqlite3 *db);
/* Adds wf_sum, wf_total, wf_avg and wf_count, for rows that stand for many. Each takes the bytes of
 * a wf_sql_sum, or a value and how many rows have it. */
bool wf_sql_use_folded_sums(sqlite3 *db);

#endif
