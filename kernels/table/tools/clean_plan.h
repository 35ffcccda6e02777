/* What data.clean is to do with each column, worked out from its arguments. A wrong argument is
 * refused here, before a row is written. The plan lives in the call's arena. */
#ifndef WF_TABLE_TOOLS_CLEAN_PLAN_H
#define WF_TABLE_TOOLS_CLEAN_PLAN_H

#include "table/read/survey.h"

enum wf_missing_rule { WF_KEEP, WF_DROP, WF_FILL_MEAN, WF_FILL_MEDIAN, WF_FILL };

struct wf_column_plan {
    struct wf_column_survey *survey;
    enum wf_column_type type; /* as declared, else as found */
    bool rewritten;           /* named in `dates` or `numbers` */
    bool is_key;              /* for `dedupe` */
    enum wf_missing_rule rule;
    struct wf_str filling;
};

struct wf_clean_plan {
    struct wf_column_plan *columns;
    size_t width;
    bool dedupes, averages;
    bool keeps_commas; /* as the decimal mark of a column that is not rewritten */
};

/* Reads the table once, to settle how its dates and numbers are written. */
bool wf_clean_plan_make(struct wf_kernel_call *call, struct wf_table *table,
                        struct wf_clean_plan *plan, struct wf_error *err);

#endif
