/* Reads one chat transcript, as other frameworks save them.
 *
 * Invariant: whatever could be a call or a result is either understood or an error. To pass over
 * one would be to report that no rule refused it. */
#ifndef WF_AUDIT_TRANSCRIPT_H
#define WF_AUDIT_TRANSCRIPT_H

#include "audit/chronicle.h"
#include "base/error.h"

/* `transcript` is {id?, messages, inputs?, started?}; `chronicle->source` stays NULL without an id.
 * The chronicle lives in `arena`, and borrows from `transcript`. */
bool wf_transcript_read(struct wf_arena *arena, const struct wf_value *transcript,
                        struct wf_chronicle *chronicle, struct wf_error *err);

#endif
