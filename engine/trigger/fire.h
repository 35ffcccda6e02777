/* Turns what a trigger brings into a run. Safe to call from any thread; results are in the caller's
 * arena. What a trigger brings is untrusted. */
#ifndef WF_TRIGGER_FIRE_H
#define WF_TRIGGER_FIRE_H

#include "journal/triggers.h"
#include "trigger/table.h"

struct wf_arrival {
    const struct wf_value *brings; /* `trigger`, as lang/program/trigger.h lists it */
    const char *key;   /* one that has made a run makes no other; or NULL. A webhook's is its id */
    int64_t position;  /* of a timed trigger its time, and of an event its id; else 0 */
    const char *label; /* for people; NULL for the key */
    const char *note;  /* for the log, if it makes a run; or NULL */
    int64_t now_ms;
};

struct wf_fired {
    enum wf_fate outcome;
    const char *run; /* the new one, or that of the delivery which this repeats; else NULL */
    /* It was refused for no fault of its own: a broken workflow, a pause, a full queue, a missing
     * secret, the state. It is not used up, and its sender should bring it again. */
    bool is_put_off;
};

/* Evaluates `when` and `inputs`; then one commit records the firing and queues its run, durably.
 * `err` says why one was refused. The caller wakes its dispatcher. */
struct wf_fired wf_trigger_fire(const struct wf_trigger_host *host, struct wf_arena *arena,
                                const struct wf_live_trigger *trigger,
                                const struct wf_arrival *delivery, struct wf_error *err);

/* Only logs one that the caller has turned away, as for a bad signature. `label` may be NULL. */
void wf_trigger_log(const struct wf_trigger_host *host, const struct wf_live_trigger *trigger,
                    enum wf_fate outcome, const char *label, const char *reason, int64_t now_ms);

/* The secret of a sound webhook's `verify`, from its tenant's secrets or the environment. NULL,
 * with the reason, when it is not set or is empty. */
const char *wf_trigger_secret(const struct wf_trigger_host *host, struct wf_arena *arena,
                              const struct wf_live_trigger *trigger, struct wf_error *err);

/* False, with the reason, when a secret or a variable that each firing needs is not set, or its
 * files cannot be reached. */
bool wf_trigger_is_ready(const struct wf_trigger_host *host, struct wf_arena *arena,
                         const struct wf_live_trigger *trigger, struct wf_error *err);

/* The inputs of the run that `brings` would start; null when `when` is false; NULL on failure. */
const struct wf_value *wf_trigger_inputs(const struct wf_trigger_host *host, struct wf_arena *arena,
                                         const struct wf_live_trigger *trigger,
                                         const struct wf_value *brings, struct wf_error *err);

/* What a run shows of it: {id?, kind, name, delivery?}. */
const struct wf_value *wf_trigger_about(struct wf_arena *arena,
                                        const struct wf_live_trigger *trigger, const char *label);

/* As `trigger.time` is spelt: in UTC, with milliseconds only if it has any. */
const struct wf_value *wf_trigger_time(struct wf_arena *arena, int64_t time_ms);

#endif
