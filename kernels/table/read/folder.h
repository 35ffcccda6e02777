/* The table files of a folder as one table. Each is read by its own separator and header, columns
 * are matched by name, and a last column tells the file. */
#ifndef WF_TABLE_READ_FOLDER_H
#define WF_TABLE_READ_FOLDER_H

#include "table/read/table.h"

/* As wf_table_open, and `path` may be a folder, of which `pattern` chooses the files. */
struct wf_table *wf_table_open_any(struct wf_kernel_call *call, struct wf_error *err);

#endif
