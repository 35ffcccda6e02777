/* Finds the secrets in a value that enters a run: what its schema marks, what the program will use
 * as one, and what stands under a usual name. Each function adds them to the set, and returns an
 * equal value to be used from then on. The value need not have passed its schema yet. */
#ifndef WF_GATE_NOTICE_H
#define WF_GATE_NOTICE_H

#include "base/secrets.h"
#include "gate/secret_origins.h"

struct wf_noticer {
    struct wf_arena *arena;
    struct wf_secrets *secrets;       /* NULL notices nothing */
    const struct wf_origins *origins; /* or NULL */
};

/* The arguments of a call of `tool`; or inputs, where that is NULL. */
const struct wf_value *wf_notice_args(const struct wf_noticer *noticer,
                                      const struct wf_params *params, const struct wf_value *args,
                                      const struct wf_toolspec *tool);
/* The pinned `env`. */
const struct wf_value *wf_notice_variables(const struct wf_noticer *noticer,
                                           const struct wf_value *env);
/* `step` is the path of the step that called it. `tool` may be NULL. */
const struct wf_value *wf_notice_output(const struct wf_noticer *noticer,
                                        const struct wf_toolspec *tool, const char *step,
                                        const struct wf_value *output);
/* For an output that an expression made of an HTTP `response`, where a secret may have lost the
 * name that marked it. The response's secrets are added only if the output holds one of them.
 * With no `tool`, the same for the inputs that were made of what a trigger brought. */
void wf_notice_response(const struct wf_noticer *noticer, const struct wf_toolspec *tool,
                        const struct wf_value *response, const struct wf_value *output);
/* A person's answer to the step of that path, whose id counts as its name. */
const struct wf_value *wf_notice_answer(const struct wf_noticer *noticer,
                                        const struct wf_schema *schema, const char *step,
                                        const struct wf_value *answer);
/* Only what the schema marks. */
const struct wf_value *wf_notice_marked(const struct wf_noticer *noticer,
                                        const struct wf_schema *schema,
                                        const struct wf_value *value);

/* Whether a text that was typed for this schema, under this name, may hold a secret. */
bool wf_may_be_secret(const struct wf_schema *schema, const char *name);
/* Masks an error that may quote such a text, which could not be read. */
void wf_hide_refused_text(const char *text, struct wf_error *err);

/* Whether an answer of that schema to that step is a secret, whatever it is. */
bool wf_asks_for_secret(const struct wf_value *schema, const char *step);
/* The schema with `secret: true` wherever only a name says so, for a form to hide what is typed. */
const struct wf_value *wf_mark_secret_fields(struct wf_arena *arena, const struct wf_value *schema,
                                             const char *step);

/* For a value that another run stored: adds what its masked copy hides to `secrets`, which may be
 * NULL, and returns the value to use. */
const struct wf_value *wf_recover_secrets(struct wf_arena *arena, struct wf_secrets *secrets,
                                          const struct wf_value *whole,
                                          const struct wf_value *shown);

#endif
