/* The second half of the migration from format 1, which knew a model's answer by the whole request.
 * What the author supplied is known only to the workflow, so format.c marks each run that has such
 * records, and app/runs/migrate.c replays it once to file them anew. Nothing else uses this. */
#ifndef WF_JOURNAL_FORMAT_1_H
#define WF_JOURNAL_FORMAT_1_H

#include "journal/journal.h"
#include "journal/key.h"

bool wf_format_1_is_marked(struct wf_journal *journal, int64_t run, bool *is_marked,
                           struct wf_error *err);
bool wf_format_1_unmark(struct wf_journal *journal, int64_t run, struct wf_error *err);

/* [{id, fingerprint}] of the model calls at `key` as format 1 left them: the last attempt of each
 * request. Those likeliest to be the ones that `attempt` asks for come first. */
const struct wf_value *wf_format_1_calls(struct wf_journal *journal, struct wf_arena *arena,
                                         int64_t run, struct wf_call_key key, const char *attempt,
                                         struct wf_error *err);
/* Gives the attempts of one of those their new fingerprint. */
bool wf_format_1_refile_call(struct wf_journal *journal, int64_t run, struct wf_call_key key,
                             const char *old, const char *fingerprint, struct wf_error *err);
/* Moves a note whose key starts as `old` does, and whose value is the JSON `value` unless that is
 * NULL, to `key`. */
bool wf_format_1_refile_note(struct wf_journal *journal, int64_t run, struct wf_call_key old,
                             const char *value, struct wf_call_key key, struct wf_error *err);

#endif
