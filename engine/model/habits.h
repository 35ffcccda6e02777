/* How a model at one address streams. Its other quirks last for one execution, but these last as
 * long as the process: a server's every run would else show reasoning, or pay for a reply twice.
 * Safe to use from any thread. For model/ alone. */
#ifndef WF_MODEL_HABITS_H
#define WF_MODEL_HABITS_H

#include "model/model.h"

#include <stdatomic.h>

/* Whether its text begins with reasoning that has a closing tag, and no opening one. */
enum wf_unmarked { WF_UNMARKED_UNKNOWN, WF_UNMARKED_UNLIKELY, WF_UNMARKED_LIKELY };

struct wf_model_habits {
    atomic_int unmarked;       /* an enum wf_unmarked */
    atomic_int failed_streams; /* in a row, where the reply then came without one */
};

/* Past a limit of models, they live in `arena` and are shared with nobody. */
struct wf_model_habits *wf_habits_of(struct wf_arena *arena, const struct wf_model *model);

#endif
