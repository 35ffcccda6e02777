/* The file.* tools. The gate has checked their paths before they start. Their toolspecs describe
 * the arguments and the outputs. */
#ifndef WF_FILE_TOOLS_H
#define WF_FILE_TOOLS_H

#include "kernel.h"

wf_kernel wf_kernel_file_read, wf_kernel_file_text, wf_kernel_file_list, wf_kernel_file_write,
    wf_kernel_file_edit, wf_kernel_file_delete;

/* Succeeds only when the call's effect is there to see. Its absence proves nothing: another
 * program may have taken the file away since. */
wf_kernel wf_kernel_file_write_probe;

/* Replacing a file asks leave only of its folder; this respects a file that is read-only. */
bool wf_file_may_change(const char *path, struct wf_error *err);

#endif
