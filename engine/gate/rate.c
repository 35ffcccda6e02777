#include "gate/rate.h"

#include "base/clock.h"
#include "gate/shared.h"
#include "gate/world.h"
#include "journal/calls.h"

/* The times at which a tool's calls started, or are booked to. */
struct window {
    int64_t *starts;
    size_t count;
};

static struct window *find_window(const struct wf_caller *caller, const struct wf_toolspec *tool,
                                  struct wf_error *err) {
    const struct wf_run *run = caller->run;
    struct wf_shared *shared = run->shared;
    struct window *window = wf_map_get(&shared->rate_windows, tool->name);
    if (window)
        return window;
    const struct wf_value *recent = wf_journal_recent_starts(
        run->journal, caller->arena, run->id, tool->name, wf_wall_ms() - tool->rate_period_ms, err);
    if (!recent)
        return NULL;
    window = WF_NEW(&shared->arena, struct window);
    for (size_t i = 0; i < recent->count; i++)
        WF_APPEND(&shared->arena, window->starts, window->count,
                  wf_get_int(recent->items[i], "started", 0));
    wf_map_put(&shared->rate_windows, tool->name, window);
    return window;
}

bool wf_rate_wait(const struct wf_caller *caller, const struct wf_toolspec *tool,
                  struct wf_error *err) {
    if (!tool->rate_calls)
        return true;
    struct wf_shared *shared = caller->run->shared;
    const size_t calls = (size_t)tool->rate_calls;
    pthread_mutex_lock(&shared->mutex);
    struct window *window = find_window(caller, tool, err);
    const int64_t now = wf_wall_ms();
    int64_t start = now;
    if (window) {
        if (window->count >= calls &&
            window->starts[window->count - calls] + tool->rate_period_ms >= now)
            start = window->starts[window->count - calls] + tool->rate_period_ms + 1;
        WF_APPEND(&shared->arena, window->starts, window->count, start);
    }
    pthread_mutex_unlock(&shared->mutex);
    return window && (caller->run->world->sleep(wf_caller_wait(caller), start - now) ||
                      wf_wait_open(wf_caller_wait(caller), err));
}
