/* A date whose year, month and day stand in three columns. */
#ifndef WF_TABLE_SALES_SPLIT_DATE_H
#define WF_TABLE_SALES_SPLIT_DATE_H

#include "table/sales/sample.h"

/* Where the sample's table has such a date, or `given` names one as "Year + Month + Day", replaces
 * `sample->table` by a copy with the whole date in a last column of that name. The sample is then
 * to be taken again. */
bool wf_join_split_date(struct wf_sample *sample, const char *given, struct wf_error *err);

#endif
