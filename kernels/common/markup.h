/* What charts and reports share: escaping, numbers as they show them, and writing the finished
 * file. Data reaches SVG or HTML only through wf_markup_escape, and a file only lands among the
 * call's artifacts. */
#ifndef WF_COMMON_MARKUP_H
#define WF_COMMON_MARKUP_H

#include "base/buf.h"
#include "kernel.h"

/* Safe in XML and HTML, as text or inside a quoted attribute. Control characters become spaces. */
void wf_markup_escape(struct wf_buf *out, struct wf_str text);
void wf_markup_base64(struct wf_buf *out, struct wf_str bytes);

struct wf_number_style {
    int decimals;
    const char *prefix, *suffix; /* or NULL */
    bool plain;                  /* no thousands separators */
    bool plus;                   /* "+" before a positive number */
};
/* "-$1,234.50". An integer stays exact. */
const char *wf_number_text(struct wf_arena *arena, const struct wf_value *number,
                           struct wf_number_style style);
/* The fewest decimals that show `number`: at most two, or two significant digits below 0.1. */
int wf_number_decimals(double number);

/* Fails, naming the fields that exist, unless there are no `rows` or one of them has `field`. */
bool wf_rows_have_field(const struct wf_value *rows, const char *field, struct wf_error *err);

/* Writes `name` + `extension` among the call's artifacts and returns its path; NULL on failure. */
const char *wf_artifact_write(const struct wf_kernel_call *call, const char *name,
                              const char *extension, struct wf_str contents, struct wf_error *err);

/* A chart carries a second drawing of itself for phones, in base64 after this tag. */
#define WF_CHART_NARROW_TAG "<metadata id=\"narrow\">"

#endif
