/* A schedule that is written out by hand, for the unit tests. */
#ifndef WF_SIM_STORY_H
#define WF_SIM_STORY_H

#include <stdint.h>

struct sim_story {
    const char *name;
    const char *flow; /* YAML that has `steps`, with the tools of world.h */
    /* Words, each one thing that happens:
     *   run, rollback, from=STEP   the command; the first starts the run
     *   edit, next, unedit         resume --edited, with `new`, `newer` or `old` in place of `old`
     *   approve, reject, answer, done, retry, fail
     *                              decides the oldest request, and resumes
     *   WHAT=FATE                  how the next call of WHAT goes, or of the model for ~WHAT:
     * fails, unheard, unanswered, garbled, not_ok, kill_before, kill_after or cut_after */
    const char *script;
    /* The `what` of each call, and how each command ended: "a b [killed] [in_doubt] c [succeeded]".
     * For a run that waits these are the kinds of its requests, or `repeat`. */
    const char *expected;
    const char *old, *new, *newer;
};

/* Gives what happened, in the form of `expected`, and then any promise that the ledger saw broken.
 * `overlap_percent` is as in threads.h. The machine must be open. */
const char *sim_tell(const struct sim_story *story, uint64_t seed, int overlap_percent);

#endif
