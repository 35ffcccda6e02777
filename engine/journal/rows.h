/* Runs deferred statements. A statement costs more to begin and end than a row does to insert, so
 * like rows go in together. They keep their order within each table, and against all that are no
 * rows. */
#ifndef WF_JOURNAL_ROWS_H
#define WF_JOURNAL_ROWS_H

#include "journal/db.h"

void wf_tx_run_all(struct wf_tx *tx, const struct wf_sql *statements, size_t count);

#endif
