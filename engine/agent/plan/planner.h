/* What the files of the `plan` step share.
 *
 * A plan is a list of steps, each {id, tool, args} or {id, stage: GOAL}. The compiler sees a quoted
 * copy, checks it and makes its graph; the arguments of a call come from the plan itself, so no
 * text of a model is ever evaluated. */
#ifndef WF_AGENT_PLAN_PLANNER_H
#define WF_AGENT_PLAN_PLANNER_H

#include "agent/tools/attempts.h"
#include "agent/tools/reference.h"
#include "run/choose.h"

/* A step of some plan that has ended. Its id stays taken only if it succeeded. */
struct wf_planned {
    const struct wf_value *written;
    const char *id;
    const struct wf_value *effect; /* the tool and the bound arguments; NULL for a read */
    struct wf_result result;       /* without an `output` when it failed */
    struct wf_call_key key;        /* the journal's */
    const char *same_as;           /* the step whose output it took: a stage's last, or an effect */
    bool informed;                 /* it was written after some result had been seen */
};

/* One execution of a `plan` step. A stage runs alone, so only one thread changes it at a time. */
struct wf_planner {
    const struct wf_step *step;
    const struct wf_scope *scope; /* the step's own */
    const char *goal, *lessons;
    struct wf_toolbox box;
    struct wf_earlier_attempts earlier;
    struct wf_arena arena; /* of `history` */
    const struct wf_planned **history;
    size_t history_count;
    int64_t replans_left;
    const struct wf_value *enclosing; /* the steps of the plan whose stage is running; or NULL */
    const struct wf_value *fallback;  /* the answer, when there was no plan */
};

/* What one plan is written for. */
struct wf_brief {
    const char *stage;       /* the stage's goal; NULL for the whole */
    const char *setback;     /* why the last plan did not do; NULL for the first */
    bool is_for_small_model; /* which copies examples, and puts everything off to a stage */
};

struct wf_plan {
    const struct wf_value *steps; /* without those that have succeeded already */
    const struct wf_block *block; /* NULL when none are left */
};

/* check.c */

/* The step of this id that succeeded, or NULL. */
const struct wf_planned *wf_planner_find(const struct wf_planner *planner, const char *id);
/* False, with a WF_ERR_GUARD in words for the model. */
bool wf_plan_compile(const struct wf_planner *planner, struct wf_arena *arena,
                     const struct wf_value *steps, struct wf_plan *plan, struct wf_error *err);
/* Holds each call whose arguments are known by now to the gate's guards, before any is made. */
bool wf_plan_try_guards(const struct wf_planner *planner, const struct wf_caller *caller,
                        const struct wf_plan *plan, struct wf_error *err);

/* prompt.c */

/* The choice of a plan, without its test. */
struct wf_choice wf_plan_question(const struct wf_planner *planner, struct wf_arena *arena,
                                  struct wf_brief brief, enum wf_detail detail);
/* The choice of the answer, without its schema and its test. */
struct wf_choice wf_answer_question(const struct wf_planner *planner, struct wf_arena *arena,
                                    enum wf_detail detail);
/* What its next question is known by: the goal, and how each step so far ended. */
const struct wf_value *wf_planner_supplied(const struct wf_planner *planner,
                                           struct wf_arena *arena);
/* A paragraph for each step that has ended. */
const char *wf_planner_story(const struct wf_planner *planner, struct wf_arena *arena,
                             enum wf_detail detail);
/* For a person to review: every argument in full. */
const char *wf_plan_listing(const struct wf_planner *planner, struct wf_arena *arena,
                            const struct wf_plan *plan);

/* execute.c */

/* Plans for `stage` (NULL: the whole goal), and runs plans until one succeeds. The output is that
 * of its last step. */
enum wf_outcome wf_planner_pursue(struct wf_planner *planner, const struct wf_scope *scope,
                                  const char *stage, struct wf_result *result);

/* write.c */

/* The journal's plan for the scope's key, or else a new one from the model. With no steps, and
 * `planner->fallback` set, when the author's fallback stood in. */
enum wf_outcome wf_plan_obtain(struct wf_planner *planner, const struct wf_scope *scope,
                               struct wf_brief brief, struct wf_plan *plan,
                               struct wf_result *result);

/* Asks in less detail each time that the prompt is too long for the model. */
typedef enum wf_outcome wf_detailed_asker(const struct wf_scope *scope, enum wf_detail detail,
                                          void *context, struct wf_result *result);
enum wf_outcome wf_ask_to_fit(const struct wf_scope *scope, wf_detailed_asker *ask, void *context,
                              struct wf_result *result);

#endif
