/* The approvals that came with changed arguments; gate/approval.h says what they mean. They are
 * rows of `requests`, whose fingerprint starts with that of the call as it was first made up. */
#ifndef WF_JOURNAL_EDITS_H
#define WF_JOURNAL_EDITS_H

#include "journal/journal.h"
#include "journal/key.h"

/* A list of {name, value}, with the newest one or none. */
const struct wf_value *wf_journal_last_edit(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_call_key key, const char *origin,
                                            struct wf_error *err);

/* Of the note that holds a request's call. */
struct wf_call_key wf_editable_key(struct wf_arena *arena, struct wf_call_key key,
                                   const char *fingerprint);
/* That note, with its secrets opened, for the request of that name. */
const struct wf_value *wf_journal_editable_call(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *tenant, const char *request,
                                                struct wf_error *err);

#endif
