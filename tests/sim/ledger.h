/* What has really happened, as the world saw it, and the promises that are checked against that.
 * It never reads wfrun's journal.
 *
 * Every call carries `what`, which names what is meant, and `words`, which may be anything. A
 * `what` is a path, such as "n1/a/n4" for the step n4 in the item a of the loop n1. Two effects
 * with one `what` are the same effect, however they are worded. */
#ifndef WF_SIM_LEDGER_H
#define WF_SIM_LEDGER_H

#include "base/value.h"

void sim_ledger_reset(void);

/* Effects */

struct sim_effect {
    const char *what, *key;
    const char *receipt;
    bool is_idempotent;
    bool is_acknowledged; /* wfrun was given its result, and had the time to record it */
};

/* Of all effects together; and of the lengths of their `words`, apart for each `what` of even
 * length and each of odd. 0 for none. */
struct sim_limits {
    int count, sum;
};
void sim_ledger_set_limits(struct sim_limits limits);

/* Has the effect. It breaks a promise if that is a second time which nobody approved as one, or
 * if it passes a limit. */
const struct sim_effect *sim_ledger_apply(const struct wf_value *args, const char *key,
                                          bool is_idempotent);
const struct sim_effect *sim_ledger_find_key(const char *key); /* or NULL */
int sim_ledger_times(const char *what);
bool sim_ledger_has_any_within(const char *what);
const struct sim_effect *sim_ledger_effect(size_t index); /* oldest first; NULL after the last */

/* A person has approved one call with these arguments, knowing that it could be a repeat. */
void sim_ledger_permit_repeat(const struct wf_value *args);
/* A person or a model has chosen to do without this effect, and all within it. */
void sim_ledger_waive(const char *what);
bool sim_ledger_is_waived(const char *what);

/* Answers: of tools, models and people */

struct sim_answer {
    const char *what, *part; /* together they name the question */
    bool is_read;            /* a power cut may take it */
    const char *effect_key;  /* or NULL */
};
/* It breaks a promise if the question has had its answer, and nothing has excused asking again. */
void sim_ledger_ask(struct sim_answer question);
/* The answer is on its way to the journal. */
void sim_ledger_answer(struct sim_answer answer);
/* wfrun has come back to the world, or its command has ended: the last answer is recorded by now,
 * unless the machine failed. */
void sim_ledger_settle(bool is_recorded);
/* What lies within `what` may be asked once more: a check has failed, or ("") a file has changed.
 */
void sim_ledger_excuse(const char *what);
/* There are two calls that mean `what` now, so its answers can no longer be counted. */
void sim_ledger_excuse_always(const char *what);
void sim_ledger_forget_reads(void);

#endif
