/* The data.* tools. Their toolspecs describe the arguments and the outputs. They read through
 * table/read/, which reads cells through table/cell/, and never the other way round. */
#ifndef WF_TABLE_TOOLS_TOOLS_H
#define WF_TABLE_TOOLS_TOOLS_H

#include "kernel.h"

wf_kernel wf_data_inspect, wf_data_clean, wf_data_aggregate, wf_data_analyze, wf_data_outliers,
    wf_data_query;

#endif
