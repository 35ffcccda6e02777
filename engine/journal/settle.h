/* The ways in which a pending request ends, within a transaction. For this folder alone. */
#ifndef WF_JOURNAL_SETTLE_H
#define WF_JOURNAL_SETTLE_H

#include "journal/db.h"
#include "journal/requests.h"

/* requests.c */
/* What follows each decision: it is logged, and a served run that waits is queued. */
void wf_tx_follow_decision(struct wf_tx *tx, int64_t request, bool through_server);
/* Decides it as timed out, if it is pending and due. */
void wf_tx_time_out(struct wf_tx *tx, int64_t request, int64_t now_ms);

/* signals.c */
/* Gives a pending request the first signal that it can take, or else makes it listen. */
void wf_tx_listen(struct wf_tx *tx, struct wf_arena *arena, int64_t id,
                  const struct wf_request *request);

#endif
