/* The effects of a run that have happened, or may have: what nothing may repeat unasked.
 *
 * One may have happened when its tool gave no definite answer. If the tool is idempotent, a later
 * attempt with the same idempotency key takes its place. */
#ifndef WF_JOURNAL_EFFECTS_H
#define WF_JOURNAL_EFFECTS_H

#include "journal/journal.h"
#include "journal/key.h"

struct wf_effect {
    int64_t call;
    struct wf_call_key key;
    const char *step, *tool;
    const char *digest;  /* of the tool's name and the arguments */
    const char *summary; /* or NULL */
    bool is_certain;
};

/* Oldest first. */
struct wf_effects {
    struct wf_effect *items;
    size_t count;
};

struct wf_effect_query {
    int64_t run;
    struct wf_call_key within;
    int64_t last_call;  /* none newer; 0 for no bound */
    const char *digest; /* only these; or NULL */
};
bool wf_journal_effects(struct wf_journal *journal, struct wf_arena *arena,
                        struct wf_effect_query query, struct wf_effects *effects,
                        struct wf_error *err);
/* Whether there is any within the key. */
bool wf_journal_has_effect(struct wf_journal *journal, int64_t run, struct wf_call_key within,
                           bool *has, struct wf_error *err);

#endif
