/* Facts other than calls that a replay must find as they were, and the plans of `undo`. A note is
 * committed at once, and is durable by the time that any later effect begins. */
#ifndef WF_JOURNAL_NOTES_H
#define WF_JOURNAL_NOTES_H

#include "journal/journal.h"
#include "journal/key.h"

/* `*value` is NULL when there is no such note. */
bool wf_journal_note(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                     struct wf_call_key key, const struct wf_value **value, struct wf_error *err);
bool wf_journal_put_note(struct wf_journal *journal, int64_t run, struct wf_call_key key,
                         const struct wf_value *value, struct wf_error *err);
/* For an effect that has begun already. */
bool wf_journal_put_durable_note(struct wf_journal *journal, int64_t run, struct wf_call_key key,
                                 const struct wf_value *value, struct wf_error *err);

/* How to undo the effect that ended with the call `call`. It rides the next commit. It replaces a
 * plan only if their field `for` is the same. */
void wf_journal_put_undo(struct wf_journal *journal, int64_t run, int64_t call,
                         struct wf_call_key key, const char *step, const struct wf_value *plan);
/* [{call, key, step, plan}], newest first. */
const struct wf_value *wf_journal_undos(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, struct wf_error *err);

#endif
