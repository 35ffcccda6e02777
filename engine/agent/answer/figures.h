/* Whether the figures of an answer follow from what a model was shown. A figure does if it was
 * there, perhaps rounded or in another unit; if it counts or adds up what was there; or if one step
 * of arithmetic gives it. This finds inventions: it does not prove an answer right. */
#ifndef WF_AGENT_ANSWER_FIGURES_H
#define WF_AGENT_ANSWER_FIGURES_H

#include "base/value.h"

/* The figures of `answer` that follow neither from `goal` nor from `shown`, a list of values that
 * are each small enough for a prompt. */
const struct wf_value *wf_unfounded_figures(struct wf_arena *arena, const char *answer,
                                            const char *goal, const struct wf_value *shown);

#endif
