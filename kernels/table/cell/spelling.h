/* A cell's text, and the words for no value. Like all of cell/, it looks at one cell and knows
 * nothing of files or tables. */
#ifndef WF_TABLE_CELL_SPELLING_H
#define WF_TABLE_CELL_SPELLING_H

#include "base/spelling.h"

/* Empty, or what people and programs put for "no value": NA, n/a, null, NaN, - and the like. */
bool wf_is_missing(struct wf_str text);

#endif
