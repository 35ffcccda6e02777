/* A hole that a model fills: ask, validate, send back for repair, fall back. No value leaves here
 * that has not passed its schema and its test, whatever the provider enforces. */
#ifndef WF_RUN_CHOOSE_H
#define WF_RUN_CHOOSE_H

#include "model/model.h"
#include "run/arguments.h"

/* More than a schema can say. A failure of the kind `guard` or `check` goes back to the model. */
typedef enum wf_outcome wf_choice_test(const struct wf_scope *scope, const void *context,
                                       const struct wf_value *value, struct wf_result *result);

struct wf_dialogue;

struct wf_choice {
    const struct wf_step *step;      /* for its `model` and `max_repairs` */
    const struct wf_value *supplied; /* what it is known by: see wf_question */
    const char *system, *prompt;
    const struct wf_dialogue *dialogue; /* or NULL */
    const struct wf_value *attachments; /* from wf_eval_attach, or NULL */
    const struct wf_schema *schema;     /* NULL for free text */
    const struct wf_value *shown;       /* a narrower source, which `test` enforces; or NULL */
    struct wf_open_call arguments;      /* where the answer is those of a tool; else zeroes */
    const char *purpose;                /* of that tool; or NULL */
    /* Gives a new answer without the slips that need no repair, before it is stored; or NULL. */
    const struct wf_value *(*mend)(struct wf_arena *arena, const struct wf_choice *choice,
                                   const struct wf_value *value);
    wf_choice_test *test; /* or NULL */
    const void *context;
    const struct wf_template *fallback; /* or NULL */
    /* The fallback has another shape than an answer: only `test` sees it. */
    bool test_covers_schema;
};

/* The result gets the value as its output, and who decided it. Where the schema leaves one value,
 * no model is called. The scope's key names the choice. */
enum wf_outcome wf_choose(const struct wf_scope *scope, const struct wf_choice *choice,
                          struct wf_result *result);

/* The reply's answer, respelt and valid; else NULL, and `err` says why in words for the model. */
const struct wf_value *wf_read_answer(struct wf_arena *arena, const struct wf_schema *schema,
                                      const struct wf_model_reply *reply, struct wf_error *err);

/* `supplied` for the next question of a conversation, once `news` has been added to it. */
const struct wf_value *wf_supplied_after(struct wf_arena *arena, const struct wf_value *supplied,
                                         const struct wf_value *news);

/* The files of the step's `attach`, as gate/attachments.h has them; NULL for none. */
enum wf_outcome wf_eval_attach(const struct wf_scope *scope, const struct wf_step *step,
                               const struct wf_value **attachments, struct wf_result *result);

const struct wf_value *wf_user_message(struct wf_arena *arena, const char *text);

#endif
