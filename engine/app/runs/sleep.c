/* Sleeping through a short wait, for an owner that has no server to wake its run. */
#include "app/runs/owned.h"
#include "base/clock.h"
#include "journal/deadlines.h"
#include "journal/watch.h"

/* Under a minute, with room for the time that parking took: `wait: 1m` is never slept through. */
enum { LONGEST_SLEEP_MS = 59000 };

static bool look(const struct wf_owned_run *owned, struct wf_outlook *outlook) {
    /* The next execution, or the report, meets a fault of the state. */
    return wf_journal_outlook(owned->journal, owned->awaited, outlook, &(struct wf_error){0});
}

bool wf_owned_wakes_soon(const struct wf_owned_run *owned) {
    struct wf_outlook outlook;
    return owned->record.status == WF_RUN_WAITING && owned->awaited &&
           !atomic_load(&owned->interrupts) && look(owned, &outlook) &&
           (outlook.is_decided ||
            (outlook.due_ms && outlook.due_ms - wf_wall_ms() < LONGEST_SLEEP_MS));
}

bool wf_owned_sleep(struct wf_owned_run *owned) {
    struct wf_run_record *record = &owned->record;
    struct wf_state_watch *watch = wf_state_watch_open(owned->journal);
    const struct wf_cancel *stop = owned->stops[record->cancelling && !record->rollback].stop;
    bool is_awake = false;
    for (struct wf_outlook outlook; !is_awake;) {
        if (!record->cancelling && wf_journal_is_cancelling(owned->journal, record->id))
            is_awake = record->cancelling = true;
        else if (!look(owned, &outlook) || outlook.is_decided || outlook.due_ms <= wf_wall_ms())
            is_awake = true;
        else if (!wf_state_watch_wait(watch, stop, outlook.due_ms))
            break;
    }
    wf_state_watch_close(watch);
    return is_awake;
}
