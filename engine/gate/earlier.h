/* Keeps a new try from repeating what an earlier one did. A call's key finds the same call again.
 * But after an edit, a mended failure or a model that is asked anew, an effect can come under
 * another key and in other words. So each level of the run lists the effects that it has left
 * behind: those of a step or an item that is gone, of a branch that may not be taken, of an agent's
 * earlier conversation.
 *
 * A new effect then waits for a person if
 * - its own key has had another effect, or was once found to stand for one that had moved, or
 * - the very same effect was had under any key, before the edit or in an earlier try, or
 * - its tool is among those left behind, and a model may have worded its arguments.
 * So does one that could repeat an effect of another run of its conversation: see run/dialogue.h.
 * For the items that an earlier run did before it failed to save its state, see run/unsaved.h.
 * A model that asks for the very same call as in its own earlier try gets the stored result. */
#ifndef WF_GATE_EARLIER_H
#define WF_GATE_EARLIER_H

#include "gate/bound_call.h"
#include "journal/effects.h"

struct wf_effect_list {
    const struct wf_effect_list *outer;
    struct wf_effects effects;
    bool is_own; /* of the agent, route or plan that is calling */
};

/* The calls within the caller's key, up to `last_call`, were an earlier try's. */
void wf_earlier_try(struct wf_caller *caller, int64_t last_call);
/* The newest call of any earlier try or epoch, or 0. */
int64_t wf_earlier_last_call(const struct wf_caller *caller);

/* The effects within the caller's key, up to `last_call`; none when that is 0. WF_DONE or
 * WF_STOPPED. */
enum wf_outcome wf_effects_up_to(const struct wf_caller *caller, int64_t last_call,
                                 struct wf_effects *effects);

typedef bool wf_effect_filter(const void *context, const struct wf_effect *effect);
struct wf_effects wf_effects_where(struct wf_arena *arena, struct wf_effects effects,
                                   wf_effect_filter *filter, const void *context);

/* An effect that is replayed after an edit is still its step's, whatever the edit did to the ids.
 */
void wf_earlier_keep(const struct wf_run *run, int64_t call);
bool wf_earlier_is_kept(const struct wf_run *run, int64_t call);

/* Lists them for the caller and its copies. */
void wf_earlier_leave(struct wf_caller *caller, struct wf_effects effects, bool is_own);

/* For an effect that its key does not replay. WF_SKIPPED to go on with it, with `earlier_effect`
 * and `unanswered_key` set; anything else is the call's outcome. */
enum wf_outcome wf_earlier_compare(struct wf_bound_call *bound, struct wf_result *result);
/* A person has chosen `earlier_effect` in place of this call. WF_DONE or WF_STOPPED. */
enum wf_outcome wf_earlier_note_kept(const struct wf_bound_call *bound);
/* Of a call with `keeps_earlier`: warns once, and leaves `wfrun record` a stub for its step. */
enum wf_outcome wf_earlier_note_inherited(const struct wf_bound_call *bound,
                                          const struct wf_value *output);

#endif
