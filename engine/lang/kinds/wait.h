/* `wait`: for a time or an event; and what `ask` and `repeat.every` share with it. */
#ifndef WF_LANG_KINDS_WAIT_H
#define WF_LANG_KINDS_WAIT_H

#include "lang/kinds/kind.h"

struct wf_awaited_event {
    const char *name;
    const struct wf_template *key; /* NULL for any */
};

/* It has a duration, a time, or events. */
struct wf_wait_step {
    const struct wf_template *duration, *until;
    const struct wf_awaited_event *events;
    size_t event_count;
};

/* What a constant or a computed value means. Both fail with WF_ERR_EXPRESSION and a hint, in which
 * `key` names the place. */
bool wf_read_pause(struct wf_arena *arena, const char *key, const struct wf_value *value,
                   int64_t *milliseconds, struct wf_error *err);
bool wf_read_until(struct wf_arena *arena, const struct wf_value *value, int64_t *wall_ms,
                   struct wf_error *err);

/* What follows the word "waits", as in "for 3d"; NULL for a step with no wait or deadline. */
const char *wf_describe_waiting(struct wf_arena *arena, const struct wf_step *step);

/* For lang/ alone. */
struct wf_compiler;
void wf_check_pause(struct wf_compiler *c, const struct wf_template *duration, const char *key);
/* clang-format off */
#define ON_TIMEOUT_KEY {KEY("on_timeout", ANY, "The output when `timeout` passes, in place of a failure.")}
/* clang-format on */
void wf_build_on_timeout(const struct wf_step_builder *b);
/* Holds it to `returns`, and widens the output's shape to it. */
void wf_check_on_timeout(const struct wf_step_builder *b);

#endif
