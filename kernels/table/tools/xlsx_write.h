/* A workbook of one sheet, written row by row through libxlsxwriter, which is loaded on demand.
 * Text is stored as text, never as a formula, a number or a date. */
#ifndef WF_TABLE_TOOLS_XLSX_WRITE_H
#define WF_TABLE_TOOLS_XLSX_WRITE_H

#include "base/error.h"
#include "base/value.h"

struct wf_xlsx_writer;

/* Lives in `arena`, which closes it if wf_xlsx_finish never does. NULL on failure. */
struct wf_xlsx_writer *wf_xlsx_create(struct wf_arena *arena, const char *path,
                                      struct wf_error *err);
/* `cells` is a list or an object of strings, numbers and nulls. The first row is the header. */
bool wf_xlsx_row(struct wf_xlsx_writer *writer, const struct wf_value *cells, struct wf_error *err);
bool wf_xlsx_finish(struct wf_xlsx_writer *writer, struct wf_error *err);

#endif
