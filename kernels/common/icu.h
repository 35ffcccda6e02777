/* Case folding and word breaks, by ICU. It takes longer to load than most tools take to finish, so
 * it is loaded on demand. The caller closes what it opens. */
#ifndef WF_COMMON_ICU_H
#define WF_COMMON_ICU_H

#include "base/buf.h"
#include "base/error.h"
#include "base/text.h"

/* For one thread at a time. */
struct wf_icu;

struct wf_icu *wf_icu_open(struct wf_error *err); /* NULL on failure */
void wf_icu_close(struct wf_icu *icu);            /* accepts NULL */

/* Replaces `out` with `text` in NFKC and with its case folded. */
bool wf_icu_fold(struct wf_icu *icu, struct wf_str text, struct wf_buf *out, struct wf_error *err);

/* Visits the pieces of `text` between word breaks. `is_word` is false for punctuation. */
typedef void wf_piece_visitor(void *context, struct wf_str piece, bool is_word);
bool wf_icu_break(struct wf_icu *icu, struct wf_str text, wf_piece_visitor *visit, void *context,
                  struct wf_error *err);

#endif
