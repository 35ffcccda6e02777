#ifndef WF_RESULT_READ_H
#define WF_RESULT_READ_H

#include "kernel.h"

wf_kernel wf_kernel_result_read;

#endif
