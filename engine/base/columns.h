/* How many columns of a terminal some text takes. Safe to call from any thread: the process keeps
 * the C locale. */
#ifndef WF_BASE_COLUMNS_H
#define WF_BASE_COLUMNS_H

#include "base/text.h"

/* The longest prefix of printable `text` that takes at most `max_columns`. */
struct wf_fit {
    size_t bytes, columns;
};
struct wf_fit wf_fit_columns(const char *text, size_t max_columns);

#endif
