#include "gate/mode.h"

const struct wf_mode wf_mode_live = {
    .does_work = true, .settles_doubts = true, .keeps_history = true};
const struct wf_mode wf_mode_dry_run = {0};
const struct wf_mode wf_mode_cancel = {.keeps_history = true, .winds_down = true};
const struct wf_mode wf_mode_rollback = {.settles_doubts = true, .keeps_history = true};

const struct wf_mode *wf_mode_replaying(const struct wf_mode *mode) {
    static const struct wf_mode replay = {.keeps_history = true};
    return mode->does_work ? &replay : mode;
}

const struct wf_mode *wf_mode_after_failure(const struct wf_mode *mode) {
    static const struct wf_mode after_failure = {
        .settles_doubts = true, .keeps_history = true, .winds_down = true};
    return mode->does_work ? &after_failure : mode;
}

const struct wf_mode *wf_mode_of_finally(const struct wf_mode *mode) {
    return mode->winds_down ? &wf_mode_live : mode;
}
