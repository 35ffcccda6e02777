/* What a run does where its journal has no answer. It normally does the work. A dry run, a cancel,
 * a rollback and the steps beside a failure only replay, and each is one constant mode here. A
 * caller carries its mode, and the functions of caller.h, note.h and the two gates act on it, so
 * that a step's code is the same in all of them. */
#ifndef WF_GATE_MODE_H
#define WF_GATE_MODE_H

#include "base/error.h"
#include "base/value.h"
#include "journal/key.h"

struct wf_caller;

/* An answer or a note that is about to be looked up. */
struct wf_lookup {
    enum wf_key_part part; /* of a note; else WF_KEY_ANSWER */
    struct wf_call_key key;
    const struct wf_value *about; /* what the author supplied; or NULL */
    const char *fingerprint;      /* of an answer, or of what a plan was built on */
};

struct wf_mode {
    bool does_work;      /* makes calls, asks people and writes notes */
    bool settles_doubts; /* asks the probe or a person about a call in doubt */
    bool keeps_history;  /* stores events, steps and undo plans, and hears from workers */
    /* Runs the `finally` of what had begun, and goes no further than a failure or the journal. */
    bool winds_down;
    /* Lets a migration file an older record where it will be looked for; or NULL. */
    bool (*refile)(const struct wf_caller *caller, const struct wf_lookup *lookup,
                   struct wf_error *err);
};

extern const struct wf_mode wf_mode_live, wf_mode_dry_run, wf_mode_cancel, wf_mode_rollback;

/* For a part of the run that has ended already. */
const struct wf_mode *wf_mode_replaying(const struct wf_mode *mode);
/* After a failure nothing new starts, but what an earlier execution began is still looked up: a
 * call in doubt must be asked about, and a skill's `finally` must run. */
const struct wf_mode *wf_mode_after_failure(const struct wf_mode *mode);
const struct wf_mode *wf_mode_of_finally(const struct wf_mode *mode);

/* Whether it goes on past what it cannot know, for the later steps that the journal holds. */
static inline bool wf_mode_looks_ahead(const struct wf_mode *mode) {
    return !mode->does_work && !mode->winds_down;
}

#endif
