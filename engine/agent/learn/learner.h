/* What the files of `wfrun learn` share. They build the source of a workflow, as values. */
#ifndef WF_AGENT_LEARN_LEARNER_H
#define WF_AGENT_LEARN_LEARNER_H

#include "agent/learn/learn.h"
#include "base/map.h"

/* The whole file. */
struct wf_learner {
    struct wf_arena *arena;
    const struct wf_learning *learning;
    const char *workdir, *artifacts;
    const struct wf_value *input_values, *step_rows;
    const struct wf_value *inputs; /* name -> schema, with those that were lifted */
    struct wf_map lifted;          /* a resolved path -> the name of its new input */
    struct wf_map ids;             /* that are taken */
    struct wf_list_builder notes;
    size_t learned;
};

/* A value that the goal told the model of, and the expression that gives it. */
struct wf_given {
    const char *expression, *name; /* the latter: of the input, or "output" */
    const struct wf_value *value;
};

struct wf_learned_call {
    const struct wf_value *noted; /* as the agent or plan noted it */
    const struct wf_toolspec *tool;
    const struct wf_value *offer; /* its entry in `tools`, as written */
    const struct wf_value *output;
    struct wf_learned_call *same_as; /* the call that it stands for; or NULL */
    bool informed;                   /* its arguments were written after a result was seen */
    bool kept;
    const char *id; /* of its step */

    /* From wf_lift_arguments. */
    const struct wf_value *with, *open; /* the source of its arguments; those left to a model */
    struct wf_learned_call **needs;
    size_t need_count;
    struct wf_list_builder givens; /* the expressions of those that it uses */
};

/* One agent or plan. */
struct wf_lesson {
    struct wf_learner *learner;
    const char *goal; /* as the model read it */
    struct wf_given *givens;
    size_t given_count;
    struct wf_learned_call *calls; /* those that succeeded, in order */
    size_t call_count;
};

WF_PRINTF(2, 3) void wf_learner_note(struct wf_learner *learner, const char *format, ...);

/* learn_step.c */

/* The source of the group that takes the place of `step`, which was written as `source`. */
const struct wf_value *wf_learn_step(struct wf_learner *learner, const struct wf_step *step,
                                     const struct wf_value *source, const struct wf_value *note,
                                     struct wf_error *err);

/* learn_lift.c */

/* Turns arguments into inputs and references wherever it can tell what they came from. New inputs
 * are declared only for a call that has its `id`. */
void wf_lift_arguments(const struct wf_lesson *lesson, struct wf_learned_call *call);
/* Adds the expression of each artifact in the call's output. */
void wf_list_artifacts(const struct wf_lesson *lesson, const struct wf_learned_call *call,
                       struct wf_list_builder *templates);
/* The call that a `$from` or a `same_as` means by `id`, or NULL. */
struct wf_learned_call *wf_lesson_find(const struct wf_lesson *lesson, const char *id);
/* Declares a path input, with `stem` as its name or the start of it. Returns its expression. */
const char *wf_declare_path(struct wf_learner *learner, const char *stem, const char *path);

/* learn_source.c */

/* The value of a workflow's file, with each path to another file as `new_folder` sees it. */
const struct wf_value *wf_moved_source(struct wf_arena *arena, const struct wf_learning *learning);
/* `path` as `new_folder` sees it. */
const struct wf_value *wf_moved_path(struct wf_arena *arena, const struct wf_learning *learning,
                                     const char *path);

#endif
