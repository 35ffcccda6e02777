/* Holds a value to what a test expects: an equal value, or in any place one of {$has: {...}},
 * {$contains: X}, {$matches: REGEX}, {$any: true} and {$is: X}. */
#ifndef WF_REPLAY_MATCH_H
#define WF_REPLAY_MATCH_H

#include "base/value.h"

/* NULL when it fits. Else the first place that does not: {at, expected?, actual?}, where `at`
 * starts with `name`, and a side that has nothing there is left out. */
const struct wf_value *wf_match(struct wf_arena *arena, const char *name,
                                const struct wf_value *expected, const struct wf_value *actual);

/* What only `value` fits, even where it looks like a matcher. */
const struct wf_value *wf_match_exactly(struct wf_arena *arena, const struct wf_value *value);

#endif
