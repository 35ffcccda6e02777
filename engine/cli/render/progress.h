/* A run's events on stderr: a line for each step that ends and, on a terminal, the running
 * ones. Events may come from any thread. On a terminal a thread of its own does the writing,
 * so a paused terminal does not hold up the run. The caller owns the `wf_progress`, which
 * borrows the stream. */
#ifndef WF_CLI_RENDER_PROGRESS_H
#define WF_CLI_RENDER_PROGRESS_H

#include "cli/render/page.h"
#include "gate/event.h"

enum wf_verbosity {
    WF_SHOW_NOTHING,
    WF_SHOW_WARNINGS, /* and fallbacks */
    WF_SHOW_ANSWERS,  /* the running steps with their text, and the calls that models choose */
    WF_SHOW_STEPS,
};

struct wf_progress;

struct wf_progress *wf_progress_new(struct wf_stream *stream, const char *run,
                                    enum wf_verbosity verbosity);
/* The stream is the observer's alone until wf_progress_end. A later pass over the same run does
 * not repeat the lines of an earlier one. */
struct wf_observer wf_progress_begin(struct wf_progress *progress);
void wf_progress_end(struct wf_progress *progress);
void wf_progress_free(struct wf_progress *progress);

#endif
