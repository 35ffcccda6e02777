/* data.reconcile: the revenue of a sales export, with every step from the total as written; or the
 * question that must be answered first. */
#ifndef WF_TABLE_SALES_RECONCILE_H
#define WF_TABLE_SALES_RECONCILE_H

#include "kernel.h"

wf_kernel wf_data_reconcile;

#endif
