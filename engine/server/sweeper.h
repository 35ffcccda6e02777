/* `serve --keep`: a thread that removes the finished runs of every tenant as they grow too old. It
 * takes them one by one and rests between batches, so no request waits for it. Their space is used
 * again, and the file never shrinks. */
#ifndef WF_SERVER_SWEEPER_H
#define WF_SERVER_SWEEPER_H

#include "app/app.h"

struct wf_sweeper;

struct wf_sweeper *wf_sweeper_start(struct wf_app *app, int64_t keep_ms, struct wf_error *err);
void wf_sweeper_free(struct wf_sweeper *sweeper); /* accepts NULL */

#endif
