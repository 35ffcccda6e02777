/* The world of a test (gate/world.h). It answers a run's calls from a test case, and notes the
 * first one that the case did not expect. It starts no process, sends no request and never sleeps.
 */
#ifndef WF_REPLAY_SCRIPT_H
#define WF_REPLAY_SCRIPT_H

#include "app/app.h"
#include "app/load/test_case.h"
#include "gate/world.h"
#include "replay/portable.h"

#include <pthread.h>

struct wf_script {
    const struct wf_test_case *test;
    struct wf_world world;
    int64_t now_ms;             /* the run's start, and what its waits have skipped */
    const struct wf_value *env; /* name -> text; set by the caller */
    struct wf_owned_run *owned; /* set by the caller: a difference interrupts it */
    bool is_draft;              /* it may hold entries to spare, in any order */

    pthread_mutex_t mutex; /* of all that follows */
    struct wf_arena *arena;
    struct wf_portable paths;
    struct wf_map queues; /* a kind and a step's path -> its entries */
    struct wf_map stubbed;
    int64_t *uses_left; /* of each entry */
    const struct wf_test_entry *last_effect;
    struct wf_list_builder used; /* the entries, as they were needed */
    const char *unanswered;      /* the last step that was told that there is no model */
    const struct wf_value *difference;
};

/* Nothing else may use `arena` while the run executes. The caller sets `paths.artifacts`. */
void wf_script_open(struct wf_script *script, struct wf_arena *arena,
                    const struct wf_test_case *test, const char *workdir);

/* The rest is for the times when the run does not execute. */

/* Keeps the first difference: {message, file, line, step?} and the fields of `mismatch`. */
void wf_script_differ(struct wf_script *script, const struct wf_yaml *place, const char *step,
                      const char *message, const struct wf_value *mismatch);
/* What the test expects, spelt as wf_to_portable would. */
const struct wf_value *wf_script_expected(struct wf_script *script, const struct wf_value *value);
/* The entry that decides a pending request, or NULL. */
const struct wf_test_entry *wf_script_decision(struct wf_script *script,
                                               const struct wf_value *request);
/* Notes a difference if an entry or a stub was never needed. */
void wf_script_check_all_used(struct wf_script *script);

/* A step's path without its items and rounds. */
const char *wf_bare_step_path(struct wf_arena *arena, const char *step);
/* Leaves out the arguments that equal their defaults, so that a new parameter breaks no test. */
const struct wf_value *wf_without_defaults(struct wf_arena *arena, const struct wf_toolspec *tool,
                                           const struct wf_value *args);

#endif
