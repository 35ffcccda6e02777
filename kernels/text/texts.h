/* The texts of a call: a column of a table, or the lines of a .txt file. It hides which of the two
 * the file is from the tools. All of it lives in the call's arena. */
#ifndef WF_TEXT_TEXTS_H
#define WF_TEXT_TEXTS_H

#include "table/read/table.h"

struct wf_texts {
    struct wf_kernel_call *call;
    struct wf_table *table; /* NULL for a file of lines, whose one column is "text" */
    size_t width, column;
};

/* Leaves `column` to wf_texts_choose. */
bool wf_texts_open(struct wf_texts *texts, struct wf_kernel_call *call, struct wf_error *err);
const char *wf_texts_name(const struct wf_texts *texts, size_t column);
bool wf_texts_find(const struct wf_texts *texts, const char *name, size_t *column,
                   struct wf_error *err);
/* As wf_table_each, wf_table_report and wf_table_warning. */
bool wf_texts_each(const struct wf_texts *texts, wf_row_visitor *visit, void *context,
                   struct wf_error *err);
void wf_texts_report(const struct wf_texts *texts, struct wf_object_builder *output);
const char *wf_texts_warning(const struct wf_texts *texts);

/* Sets `column` to the call's, or to the evident one. */
bool wf_texts_choose(struct wf_texts *texts, struct wf_error *err);
/* Whether a header such as "Comment" says that the column holds the text. */
bool wf_is_text_header(struct wf_str name);

#endif
