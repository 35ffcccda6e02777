/* The nesting and timing of a run's work, for a tracer. Without one these do nothing. */
#ifndef WF_GATE_SPAN_H
#define WF_GATE_SPAN_H

#include "gate/event.h"

/* The tracer's own record of a step or an item that has begun. */
struct wf_open_span;

struct wf_span_end {
    const char *path, *id, *kind;
    const char *tool; /* or NULL */
    const char *status, *decided_by;
    const struct wf_value *error; /* or NULL */
    int64_t attempts;
    bool is_item, is_loop;
    bool replayed; /* an earlier execution did all of its work */
};

/* Called on the run's threads, several at once. A span closes after all those inside it. */
struct wf_tracer {
    struct wf_open_span *(*open)(struct wf_open_span *parent);
    void (*note)(struct wf_open_span *span, enum wf_event_type type, const char *step,
                 const struct wf_value *data);
    void (*close)(struct wf_open_span *span, const struct wf_span_end *end);
};

#endif
