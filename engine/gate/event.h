/* What happens in a run, as it happens. `wfrun logs` prints the stored ones. */
#ifndef WF_GATE_EVENT_H
#define WF_GATE_EVENT_H

#include "base/value.h"

/* Each with the fields of its `data`. Those marked ? may be absent. */
enum wf_event_type {
    WF_EVENT_RUN_STARTED,   /* workflow, resumed (bool) */
    WF_EVENT_RUN_FINISHED,  /* status, error? */
    WF_EVENT_STEP_STARTED,  /* kind, tool?. Not stored, and not sent from inside a `for_each` */
    WF_EVENT_STEP_FINISHED, /* kind, tool?, status, ms, summary?, decided_by?, error?, and kept:
                             * true when the journal already held all of its work; and outdated?:
                             * it replays a failure that `retry` went past. Not sent from
                             * inside a `for_each`. In a dry run the status is would_run (it makes
                             * a call), may_run (that depends on one) or the usual one. */
    WF_EVENT_ITEMS,         /* done, failed, waiting, total, of a `for_each`. Not stored */
    WF_EVENT_CALL,          /* tool or model, status, ms, paths?, error?, stderr?, input_tokens?,
                             * output_tokens?; only for a call that was really made */
    WF_EVENT_RETRY,         /* message, wait_ms */
    WF_EVENT_REPAIR,        /* message: why the model's answer went back to it */
    WF_EVENT_COMPACTION,    /* message: why an agent began a fresh conversation */
    WF_EVENT_FALLBACK,      /* message: why the author's fallback was used */
    WF_EVENT_WARNING,       /* message, hint? */
    WF_EVENT_REFUSAL,       /* tool, args, rule, message, hint, saw, by_model (bool) */
    WF_EVENT_REQUEST,       /* id, kind, tool? */
    WF_EVENT_DECISION,      /* id, decision, by, edited?. Stored only */
    WF_EVENT_DELTA,         /* text: the next words of a model's answer; see deltas.h. Not stored */
    WF_EVENT_DISCARD,       /* the step's deltas so far are void. Not stored */
    WF_EVENT_TYPE_COUNT
};
extern const char *const wf_event_names[WF_EVENT_TYPE_COUNT];

struct wf_event {
    enum wf_event_type type;
    /* A step's path, or NULL: "ticket", "group/inner", "refunds[3]/pay" (an item), "draft#2/write"
     * (a round), "finally/tidy", "rollback/ticket". */
    const char *step;
    const struct wf_value *data;
};

/* Whether it adds to a step's text, voids it or ends it. */
static inline bool wf_event_is_about_text(const struct wf_event *event) {
    return event->type == WF_EVENT_DELTA || event->type == WF_EVENT_DISCARD ||
           (event->type == WF_EVENT_CALL && wf_get(event->data, "model"));
}

/* Called on the run's threads, several at once. The event is borrowed for the call. A delta or a
 * discard may come on the HTTP client's one thread, and must not block it. */
struct wf_observer {
    void (*notify)(void *context, const struct wf_event *event);
    void *context;
};

/* Told when a new call has succeeded and its result is stored. Its event comes before that. */
struct wf_progress_hook {
    void (*notify)(void *context); /* or NULL */
    void *context;
    bool (*is_crowded)(void *context); /* whether other runs wait for its place; or NULL */
};

static inline void wf_tell_progress(struct wf_progress_hook hook) {
    if (hook.notify)
        hook.notify(hook.context);
}

#endif
