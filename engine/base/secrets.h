/* A growing set of secret values, and the one search for them. Values travel through a run as they
 * are; a masker replaces the secrets in a copy that is about to leave. Safe to use from any thread.
 *
 * How widely a value is looked for depends on how likely other data is to look like it:
 * - A distinct one is found anywhere: escaped, in base64 or hex, and in part.
 * - A word, or a short mix of letters and digits, is found in a result only as a whole word.
 * - A common one ("admin", 1234) is found in a result only where it is known to have gone. The set
 *   has a value of its own to stand for it, and learns the words around it in each text. */
#ifndef WF_BASE_SECRETS_H
#define WF_BASE_SECRETS_H

#include "base/error.h"
#include "base/value.h"

#define WF_MASK "[secret]"

struct wf_secrets;

struct wf_secrets *wf_secrets_new(void);
void wf_secrets_free(struct wf_secrets *secrets); /* accepts NULL */

/* One of the environment, which is never stored. With `is_withheld`, no step may have it. */
void wf_secrets_add_variable(struct wf_secrets *secrets, const char *text, bool is_withheld);
/* A string or a number of the run, under the name `key` or NULL. Returns an equal value, to be used
 * in its place, which lives as long as the set. */
const struct wf_value *wf_secrets_add(struct wf_secrets *secrets, const char *key,
                                      const struct wf_value *value);
/* The list of the texts that wf_secrets_add has been given since the last call; NULL for none. */
const struct wf_value *wf_secrets_take_new(struct wf_secrets *secrets, struct wf_arena *arena);

bool wf_is_common_text(struct wf_str text);
/* False for NULL. While it is false, wf_secrets_trace does nothing. */
bool wf_secrets_have_common(struct wf_secrets *secrets);
/* Says that `part`, which lies within `text`, was made from `source`. */
void wf_secrets_trace(struct wf_secrets *secrets, const struct wf_value *source, struct wf_str text,
                      struct wf_str part);

/* Each hides what those above it do. */
enum wf_hiding {
    WF_HIDE_FROM_STEPS,  /* withheld variables */
    WF_HIDE_VARIABLES,   /* in any form: for what leaves a worker */
    WF_HIDE_IN_RESULTS,  /* all that is surely a secret: for outputs and prompts */
    WF_HIDE_IN_ACCOUNTS, /* all that may be one: for the state, logs, errors and approvals */
};

struct wf_masker {
    struct wf_arena *arena;
    struct wf_secrets *secrets; /* NULL hides nothing */
    enum wf_hiding hiding;
};

/* Each gives back its very argument when there is nothing to hide. */
struct wf_str wf_hide_in_text(const struct wf_masker *masker, struct wf_str text);
const char *wf_hide_in_string(const struct wf_masker *masker, const char *text /* or NULL */);
const struct wf_value *wf_hide_in_value(const struct wf_masker *masker,
                                        const struct wf_value *value);
/* For an event, an error or a request: its numbers and its own vocabulary stay. */
const struct wf_value *wf_hide_in_record(const struct wf_masker *masker,
                                         const struct wf_value *record);
/* The summary of `output`, which may be that value as text. Either may be NULL. */
const char *wf_shown_summary(const struct wf_masker *masker, const char *summary,
                             const struct wf_value *output);
void wf_hide_in_error(const struct wf_masker *masker, struct wf_error *err);

/* For a text that is still growing: gives what follows `*settled`, masked, as far as no more text
 * can make a secret of it, and moves `*settled` there. */
struct wf_str wf_hide_in_growing_text(const struct wf_masker *masker, struct wf_str text,
                                      size_t *settled);

#endif
