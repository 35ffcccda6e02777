/* The answer that a model is writing, under its step's row on a terminal. Only its last lines are
 * shown, and only until the step ends: the run's output has the whole of it. */
#ifndef WF_CLI_RENDER_LIVE_TEXT_H
#define WF_CLI_RENDER_LIVE_TEXT_H

#include "cli/render/page.h"
#include "gate/event.h"

/* Ready for use when zeroed. */
struct wf_live_text {
    struct wf_buf step; /* whose it is: of the items of a loop, one is shown at a time */
    struct wf_buf tail;
    bool is_whole;
};

/* Takes a delta, a discard or a call. True when a new text has begun. */
bool wf_live_text_take(struct wf_live_text *live, const struct wf_event *event);
/* Returns how many rows it drew. */
size_t wf_live_text_draw(const struct wf_live_text *live, struct wf_page *page, size_t columns,
                         size_t most_rows);
void wf_live_text_free(struct wf_live_text *live);

#endif
