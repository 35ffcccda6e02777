/* What the sheets of an .xlsx share: their names, their strings and their number formats. Shared
 * strings can outgrow memory, so they are kept in scratch files. */
#ifndef WF_TABLE_READ_WORKBOOK_H
#define WF_TABLE_READ_WORKBOOK_H

#include "table/read/package.h"
#include "table/read/scratch.h"

struct wf_sheet {
    const char *name, *part;
    bool hidden;
};

enum wf_cell_format { WF_FORMAT_NUMBER, WF_FORMAT_DATE, WF_FORMAT_TIME };

struct wf_workbook {
    struct wf_package *package;
    struct wf_sheet *sheets;
    size_t sheet_count;
    bool from_1904;               /* its dates count from then, and not from 1900 */
    enum wf_cell_format *formats; /* by style */
    size_t format_count;
    struct wf_scratch strings, string_ends; /* the ends are uint64_t */
};

/* Closed when `arena` is released. NULL on failure. */
struct wf_workbook *wf_workbook_open(struct wf_arena *arena, const char *path,
                                     struct wf_error *err);
/* Adds a shared string to `out`. */
bool wf_workbook_string(const struct wf_workbook *book, uint64_t index, struct wf_buf *out,
                        struct wf_error *err);
/* Adds `text` with its _x000D_ escapes undone. */
void wf_workbook_unescape(struct wf_buf *out, struct wf_str text);

#endif
