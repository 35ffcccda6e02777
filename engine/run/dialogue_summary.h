/* Keeps what a model is shown of a conversation within its room, by summing up the older exchanges.
 * Where the model cannot do that, they are cut instead, so no message can block the later ones. */
#ifndef WF_RUN_DIALOGUE_SUMMARY_H
#define WF_RUN_DIALOGUE_SUMMARY_H

#include "run/dialogue.h"

/* The first of the newest exchanges that keep to both limits. */
size_t wf_dialogue_first_to_fit(const struct wf_dialogue *dialogue, size_t most, size_t max_bytes);
/* The summary's share of `room`. */
size_t wf_summary_room(size_t room);
enum wf_outcome wf_dialogue_compact(struct wf_dialogue *dialogue, struct wf_result *result);

#endif
