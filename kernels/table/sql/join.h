/* The keys of a join's smaller table, so that the larger one loads only rows that have a partner,
 * and the smaller one only rows that were met. Keys whose rows look alike share a class. Text keys
 * are compared by a 96-bit hash. It lives in the arena; threads may use it at once. */
#ifndef WF_TABLE_SQL_JOIN_H
#define WF_TABLE_SQL_JOIN_H

#include "table/sql/plan.h"

struct wf_sql_keys;

/* `*keys` is NULL when there are too many to hold. */
bool wf_sql_keys_read(struct wf_arena *arena, const struct wf_sql_join *join,
                      struct wf_sql_keys **keys, struct wf_error *err);
/* False when the join does not fold its keys, or they are too varied for that. */
bool wf_sql_keys_have_classes(const struct wf_sql_keys *keys);

/* Of the larger table's picks, leaves those that the join keeps, and sets each one's class: 0 for
 * no partner. Without classes, this marks their keys as met. */
void wf_sql_keys_match(struct wf_sql_keys *keys, struct wf_column_survey *column,
                       struct wf_picks *picks, int32_t *classes);
/* Makes this row's key the example of its class, and marks it as met, unless the class has one. */
void wf_sql_keys_offer(struct wf_sql_keys *keys, struct wf_column_survey *column,
                       const struct wf_row *row, int32_t class);
/* The cell that was offered for the class; an empty one for class 0. */
struct wf_str wf_sql_keys_example(const struct wf_sql_keys *keys, int32_t class);
/* Of the smaller table's picks, leaves those whose key was met. */
void wf_sql_keys_keep_met(const struct wf_sql_keys *keys, struct wf_column_survey *column,
                          struct wf_picks *picks);

#endif
