/* An entry of a workflow's `on`, as compiled. It lives in its program's arena. Only the triggers of
 * the workflow that is served count, and not those of its skills. */
#ifndef WF_LANG_PROGRAM_TRIGGER_H
#define WF_LANG_PROGRAM_TRIGGER_H

#include "lang/program/cron.h"
#include "lang/program/toolspec.h"

/* What `when` and `inputs` see as `trigger`; each has `time` too.
 *   schedule, every: date
 *   webhook:         body, headers (by their names in lower case), query, id (or null)
 *   files:           path, name, bytes, sha256
 *   event:           name, key, value */
enum wf_trigger_kind {
    WF_TRIGGER_SCHEDULE,
    WF_TRIGGER_EVERY,
    WF_TRIGGER_WEBHOOK,
    WF_TRIGGER_FILES,
    WF_TRIGGER_EVENT,
    WF_TRIGGER_KIND_COUNT
};
extern const char *const wf_trigger_kind_names[WF_TRIGGER_KIND_COUNT];

/* Both are in the order of their choices in syntax/trigger_keys.c. */
enum wf_missed { WF_MISSED_LATEST, WF_MISSED_ALL, WF_MISSED_SKIP };
enum wf_verify_scheme {
    WF_VERIFY_GITHUB,
    WF_VERIFY_STRIPE,
    WF_VERIFY_SLACK,
    WF_VERIFY_STANDARD,
    WF_VERIFY_TOKEN,
    WF_VERIFY_NONE
};

struct wf_trigger {
    enum wf_trigger_kind kind;
    struct wf_loc loc;
    const char *name;   /* as written: the cron line, the interval, the pattern, or a name */
    const char *tenant; /* or NULL */
    const struct wf_template *when; /* or NULL */
    struct wf_bindings inputs;
    /* What it listens to, however that was spelt; and a digest of its `when` and `inputs`. */
    const char *subject, *detail;

    struct wf_cron cron;
    const struct wf_zone *zone; /* UTC for `every` */
    const char *timezone;       /* of a schedule; else NULL */
    int64_t every_ms;
    enum wf_missed missed;

    enum wf_verify_scheme scheme;
    const struct wf_template *secret; /* NULL with WF_VERIFY_NONE */
};

static inline bool wf_trigger_is_timed(enum wf_trigger_kind kind) {
    return kind == WF_TRIGGER_SCHEDULE || kind == WF_TRIGGER_EVERY;
}

/* Of a timed one: its first time after `after_ms`, or INT64_MAX. Intervals count from 1970, so
 * every server agrees on them. */
int64_t wf_trigger_next(const struct wf_trigger *trigger, int64_t after_ms);

#endif
