/* The earlier messages of a conversation, as a test's `earlier` has them:
 * [{message?, inputs?, calls?: [{tool, args?, output?}], reply?}]. */
#ifndef WF_REPLAY_EARLIER_H
#define WF_REPLAY_EARLIER_H

#include "journal/runs.h"

/* Makes them the past of a test's run. WF_ERR_INPUT when it is in no conversation. */
bool wf_give_earlier_messages(struct wf_journal *journal, struct wf_arena *arena,
                              const struct wf_run_record *record, const struct wf_value *earlier,
                              struct wf_error *err);
/* What the rules of a stored run saw of them, without their secrets; NULL on failure. */
const struct wf_value *wf_recorded_earlier_messages(struct wf_journal *journal,
                                                    struct wf_arena *arena,
                                                    const struct wf_run_record *run,
                                                    struct wf_error *err);

#endif
