#include "lang/program/trigger.h"

const char *const wf_trigger_kind_names[WF_TRIGGER_KIND_COUNT] = {"schedule", "every", "webhook",
                                                                  "files", "event"};

static int64_t floor_of(int64_t number, int64_t unit) {
    return number / unit - (number % unit < 0);
}

int64_t wf_trigger_next(const struct wf_trigger *trigger, int64_t after_ms) {
    if (trigger->kind == WF_TRIGGER_EVERY)
        return (floor_of(after_ms, trigger->every_ms) + 1) * trigger->every_ms;
    const int64_t seconds = wf_cron_next(&trigger->cron, trigger->zone, floor_of(after_ms, 1000));
    return seconds == INT64_MAX ? INT64_MAX : seconds * 1000;
}
