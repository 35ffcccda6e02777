/* Twins are a tenant's runs of one request: the same workflow file with the same inputs. A run is
 * overtaken once a twin has started after it, or has succeeded while it had not. The mark is for
 * good, and outlives that twin. */
#ifndef WF_JOURNAL_TWINS_H
#define WF_JOURNAL_TWINS_H

#include "journal/key.h"
#include "journal/runs.h"

struct wf_tx;

/* For runs.c, in the transaction in which `run` starts or succeeds. */
void wf_tx_overtake_twins(struct wf_tx *tx, const struct wf_run_record *run, bool has_succeeded);

/* [{run, status}] of the twins that `run` has overtaken, and that stopped halfway with effects. */
const struct wf_value *wf_journal_unfinished_twins(struct wf_journal *journal,
                                                   struct wf_arena *arena,
                                                   const struct wf_run_record *run,
                                                   struct wf_error *err);

struct wf_twin_query {
    int64_t run;
    struct wf_call_key key;
    const char *tool, *digest; /* the latter as in wf_effect */
    bool any_call;             /* of that tool, and not only this call or one at this key */
};
/* Sets `*twin` to the name of one that may have had the effect since `run` began, or to NULL. One
 * that was rolled back has had none, and one that is removed may have had any. */
bool wf_journal_twin_effect(struct wf_journal *journal, struct wf_arena *arena,
                            struct wf_twin_query query, const char **twin, struct wf_error *err);

#endif
