/* What the earlier attempts of an agent or a plan did, for one that is asked anew: by a `retry`, a
 * failed check, an edit or `--from`. The model is told of those effects, and the gate is given them
 * (gate/earlier.h), so the same call gets its stored result and another of its tool needs a person.
 *
 * A replay walks the present attempt's answers in order. An effect is the present attempt's own if
 * it came after the answer that asks for it. So a replay sorts them as the first execution did. */
#ifndef WF_AGENT_TOOLS_ATTEMPTS_H
#define WF_AGENT_TOOLS_ATTEMPTS_H

#include "agent/tools/toolbox.h"
#include "base/buf.h"
#include "gate/earlier.h"

struct wf_earlier_attempts {
    const struct wf_caller *caller; /* the step's; all else lives in its arena */
    struct wf_effects unsorted;     /* what the journal held when the step began, less the next */
    struct wf_effects effects;      /* known to be of earlier attempts */
    struct wf_effects unanswered;   /* of the present one */
    struct wf_map asked_for;        /* the keys of the calls of the newest answer */
};

/* Each function with an outcome gives WF_DONE or WF_STOPPED. */
enum wf_outcome wf_attempts_open(struct wf_earlier_attempts *attempts,
                                 const struct wf_caller *caller);
/* Before each answer: `last_call` is the newest call before it, or INT64_MAX if it is still to
 * come. */
void wf_attempts_reach(struct wf_earlier_attempts *attempts, int64_t last_call);
/* For each call that the answer asks for. */
void wf_attempts_claim(struct wf_earlier_attempts *attempts, struct wf_call_key key);
/* Makes `caller` one of a model, which must not repeat those effects. */
void wf_attempts_guard(const struct wf_earlier_attempts *attempts, struct wf_caller *caller);
/* After a call has failed: an effect that got no answer is not to be tried in other words. */
enum wf_outcome wf_attempts_note_failure(struct wf_earlier_attempts *attempts,
                                         const struct wf_caller *caller);

/* A paragraph for the model about `effects`; nothing when there are none. */
void wf_tell_earlier_effects(struct wf_buf *out, const struct wf_caller *caller,
                             const struct wf_toolbox *box, struct wf_effects effects);

#endif
