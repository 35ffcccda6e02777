/* What a listener is shown of a reply that is still coming: the words of its answer, without the
 * model's reasoning, its calls, or the JSON around them. For model/ alone.
 *
 * What could still turn out to be one of those is held back, if need be for good: the gate makes up
 * the rest from the whole reply. */
#ifndef WF_MODEL_PREVIEW_H
#define WF_MODEL_PREVIEW_H

#include "model/question.h"

/* Zero all but the first two fields to start. */
struct wf_preview {
    const struct wf_question *question;
    const struct wf_model_listener *listener;
    struct wf_buf text;
    struct wf_thoughts thoughts;
    size_t restarts; /* of `thoughts`, that the listener has been told of */
    enum wf_preview_stage { WF_UNDECIDED, WF_IN_PROSE, WF_IN_STRING, WF_WITHHELD } stage;
    size_t shown; /* of what `thoughts` has kept */
    bool thinks_apart;
};

/* What the server calls the model, which may say more than the name it was asked by; or NULL. */
void wf_preview_name(const struct wf_preview *preview, const char *model);
/* With `thinks_apart`, the server has given this reply's reasoning outside its text. */
void wf_preview_add(struct wf_preview *preview, struct wf_str piece, bool thinks_apart);
/* Of a reply that came whole: what it showed of how this model marks its reasoning. */
void wf_preview_learn(const struct wf_preview *preview);
/* Frees it, and leaves it ready for another reply. */
void wf_preview_clear(struct wf_preview *preview);
/* The same, and has the listener discard what it was shown. Accepts NULL. */
void wf_preview_withdraw(struct wf_preview *preview);

#endif
