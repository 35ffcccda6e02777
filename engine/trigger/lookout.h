/* Fires the triggers that nobody calls: schedules, files and events. It keeps only what saves work,
 * so any number of lookouts may share a state, and any may die. For one thread at a time. */
#ifndef WF_TRIGGER_LOOKOUT_H
#define WF_TRIGGER_LOOKOUT_H

#include "trigger/table.h"

struct wf_lookout_owner {
    void *context;
    /* A firing was refused; or with a NULL `trigger`, the state cannot be read. */
    void (*complain)(void *context, const struct wf_live_trigger *trigger,
                     const struct wf_error *err);
    /* It wants wf_lookout_notice_files after each change in this folder. */
    void (*watch)(void *context, const char *folder);
};

struct wf_lookout;

struct wf_lookout *wf_lookout_new(struct wf_lookout_owner owner);
void wf_lookout_free(struct wf_lookout *lookout); /* accepts NULL */

void wf_lookout_notice_files(struct wf_lookout *lookout);

/* Fires what is due at `now_ms`, and returns when more will be: `now_ms` after a long backlog, and
 * INT64_MAX for never. Call it again then, and after each commit and each reload. It writes nothing
 * when nothing is due. */
int64_t wf_lookout_fire_due(struct wf_lookout *lookout, const struct wf_trigger_table *table,
                            int64_t now_ms);

#endif
