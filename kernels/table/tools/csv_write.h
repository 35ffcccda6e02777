/* CSV that is safe to open in a spreadsheet: UTF-8 with a BOM, and an apostrophe in front of text
 * that would run as a formula. The table reader takes that apostrophe off again. */
#ifndef WF_TABLE_TOOLS_CSV_WRITE_H
#define WF_TABLE_TOOLS_CSV_WRITE_H

#include "base/error.h"
#include "base/text.h"

struct wf_csv_writer;

/* Lives in `arena`, which closes it if wf_csv_finish never does. NULL on failure. */
struct wf_csv_writer *wf_csv_create(struct wf_arena *arena, const char *path, struct wf_error *err);
void wf_csv_cell(struct wf_csv_writer *writer, struct wf_str text);
void wf_csv_end_row(struct wf_csv_writer *writer);
/* Flushes and closes. Reports any write that failed on the way. */
bool wf_csv_finish(struct wf_csv_writer *writer, struct wf_error *err);

#endif
