/* result.read: a slice of a value, small enough to show to a model. Its toolspec describes the
 * arguments and the output. */
#ifndef WF_RESULT_READ_H
#define WF_RESULT_READ_H

#include "kernel.h"

wf_kernel wf_kernel_result_read;

#endif
