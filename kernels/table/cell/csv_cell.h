/* How one cell is spelt in CSV. Decoding undoes encoding exactly. Text that a spreadsheet would run
 * as a formula is written with an apostrophe in front. */
#ifndef WF_TABLE_CELL_CSV_CELL_H
#define WF_TABLE_CELL_CSV_CELL_H

#include "base/buf.h"
#include "base/text.h"

void wf_csv_encode(struct wf_buf *out, struct wf_str text);

/* Whether the field has quotes, and they close at its end. */
bool wf_csv_is_quoted(struct wf_str field);
/* Takes off outer spaces, quotes and the guard against formulas, in place. */
struct wf_str wf_csv_decode(char *field, size_t length);

/* The same, inline for the usual field that needs none of that. field[-1] must be readable. */
static inline struct wf_str wf_csv_text(char *field, size_t length) {
    if ((unsigned char)field[0] > '\'' && (unsigned char)(field + length)[-1] > ' ')
        return (struct wf_str){field, length};
    return wf_csv_decode(field, length);
}

#endif
