/* What a kind of step is, for code that treats all kinds alike. Each file of this folder fills one
 * wf_kind, and has a row in lang/program/kinds.def. Code outside a kind's own files asks these
 * properties, and does not test which kind a step is.
 *
 * Kinds are constant. A step's parts borrow from its program. */
#ifndef WF_LANG_KINDS_KIND_H
#define WF_LANG_KINDS_KIND_H

#include "lang/program/workflow.h"
#include "lang/syntax/syntax.h"

struct wf_step_builder;

/* Each is NULL or 0 where a step has no such thing. */
struct wf_step_parts {
    const struct wf_tool_use *call, *undo; /* the calls that the author wrote */
    struct wf_names fill;                  /* the parameters of `call` that a model sets */
    struct wf_offers tools;                /* those that a model picks from */
    const struct wf_block *body;
    const struct wf_template *value; /* its output; it sees the steps of `body` */
    const struct wf_template *system, *memory;
    const struct wf_template *suggestion; /* what a person may take as its output */

    /* For `wfrun explain`: the most that one attempt can come to. These mirror the runners, and
     * tests/e2e/test_explain.py holds runs against them. */
    const char *question; /* what a person does, as in "answers a question" */
    double model_calls;   /* aside from judges, and from the skills that it calls */
    double tool_calls;    /* of `tools` */
    double repairs;       /* how often a failed check can send an answer back */
};

struct wf_kind {
    struct wf_syntax keys; /* those that select it, and its own; `variants` is left out */
    bool is_pure;          /* it only computes, so it needs no journal and no thread */
    bool asks_model;       /* always, and so `retry` and `--from` can ask it anew */
    bool waits;            /* for a person, a time or an event, and makes no call */
    bool has_turns; /* before each, the `when` and `guards` of its tools may read the history */
    bool has_goal;  /* its output is {answer, files}, and `returns` is about the answer */

    /* Compiles its keys, and sets the step's field of this kind and its `risk`. It is called for a
     * step with errors too, so any key may be missing. */
    void (*build)(const struct wf_step_builder *b);
    /* What is known of a round's output before its templates are checked. Without this hook, it is
     * what `returns` says. */
    const struct wf_shape *(*shape)(const struct wf_step_builder *b);
    /* Holds its keys to the shapes that they read, and may set the draft's `round_shape`; or NULL.
     */
    void (*check)(const struct wf_step_builder *b);
    struct wf_step_parts (*parts)(const struct wf_step *step);
};

#define WF_KIND(ID, name) extern const struct wf_kind wf_##name##_kind;
#include "lang/program/kinds.def"

const struct wf_kind *wf_kind_of(const struct wf_step *step);
struct wf_step_parts wf_parts_of(const struct wf_step *step);
/* The tool or skill that the author calls; or NULL. */
const struct wf_toolspec *wf_step_tool(const struct wf_step *step);
/* What a person is shown: the name of its kind, or "skill". */
const char *wf_step_kind_word(const struct wf_step *step);
/* Whether a model decides its output or its arguments. A judge does not count. */
bool wf_step_asks_model(const struct wf_step *step);
/* The most requests for one answer. */
static inline double wf_step_tries(const struct wf_step *step) {
    return 1 + (double)step->max_repairs;
}

#endif
