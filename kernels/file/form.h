/* The bytes that file.write stores for a text. file.read takes a file's byte order mark, UTF-16 and
 * gzip off; this puts them on again, so that a file which is read and written back keeps its form.
 * The bytes are the same before and after the write, which its probe relies on. */
#ifndef WF_FILE_FORM_H
#define WF_FILE_FORM_H

#include "kernel.h"

/* From the arguments of file.write. Fails on a character that the encoding lacks. */
bool wf_file_stored_bytes(const struct wf_kernel_call *call, struct wf_str *bytes,
                          struct wf_error *err);

#endif
