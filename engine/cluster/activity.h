/* One call as a standalone activity, from the side that waits for it. Its id is what makes it
 * happen once: the cluster refuses a second start, so a resumed run joins the same activity again.
 * An activity that may have begun is reported as not run only if it is `repeatable`. The answer
 * lives in the caller's arena. */
#ifndef WF_CLUSTER_ACTIVITY_H
#define WF_CLUSTER_ACTIVITY_H

#include "cluster/cluster.h"

struct wf_activity {
    const char *id, *queue, *name;
    /* With a NULL `ptr` it is rejoined: an earlier process may or may not have started it. */
    struct wf_str input;
    bool unwanted;         /* as if `stop` were raised */
    bool repeatable;       /* another worker may take over from a lost one */
    bool may_be_forgotten; /* of a rejoined one: the cluster's not knowing it proves nothing */
    const struct wf_cancel *stop; /* withdraws it, unless a worker has it */
    struct wf_wait wait;          /* its end cancels it; `cancel` is never raised before `stop` */
};

enum wf_activity_end {
    WF_ACTIVITY_ANSWERED,
    WF_ACTIVITY_NOT_RUN,  /* it never began, and never will */
    WF_ACTIVITY_DESERTED, /* the same, because nobody polls its queue */
    WF_ACTIVITY_LOST,     /* it may have begun, and no answer will come */
    WF_ACTIVITY_PENDING,  /* it may be out there still: ask again by its id */
};

/* `*answer` comes with WF_ACTIVITY_ANSWERED, and `err` with the others. */
enum wf_activity_end wf_activity_run(const struct wf_cluster *cluster, struct wf_arena *arena,
                                     const struct wf_activity *activity, struct wf_str *answer,
                                     struct wf_error *err);

/* Those that have polled `queue` lately. -1 when the cluster does not tell. */
int64_t wf_count_workers(const struct wf_cluster *cluster, struct wf_arena *arena,
                         const char *queue, struct wf_wait wait, struct wf_error *err);

#endif
