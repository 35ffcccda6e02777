/* Tests a plan's conditions on a batch of rows. */
#ifndef WF_TABLE_SQL_SIEVE_H
#define WF_TABLE_SQL_SIEVE_H

#include "table/sql/plan.h"

/* Leaves the picks that pass. `readers` are the thread's own. */
void wf_sql_sieve(const struct wf_sql_plan *plan, struct wf_column_survey *readers,
                  struct wf_picks *picks);

#endif
