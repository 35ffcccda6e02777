/* Where the threads of data.aggregate put what they have counted. It takes any number of groups in
 * bounded memory: they go to a temporary file in parts, by their names, and of each part only the
 * groups that a result can show are kept. It lives in the arena. */
#ifndef WF_TABLE_TOOLS_BUCKET_STORE_H
#define WF_TABLE_TOOLS_BUCKET_STORE_H

#include "table/tools/buckets.h"

struct wf_bucket_store;
struct wf_bucket_store *wf_bucket_store_new(struct wf_arena *arena);

/* Adds some of a bucket's rows to a thread's own `staged`. `rest` may be NULL. */
void wf_bucket_stage(struct wf_buf *staged, int32_t period, struct wf_str group,
                     const struct wf_quick_tally *quick, const struct wf_tally *rest);
/* Empties `staged` into the store, for one thread at a time. */
bool wf_bucket_store_add(struct wf_bucket_store *store, struct wf_buf *staged,
                         struct wf_error *err);
/* Sets the buckets, the total and the counts of groups, in `arena`. Nothing is `distinct` yet. */
bool wf_bucket_store_finish(struct wf_bucket_store *store, struct wf_arena *arena,
                            const struct wf_grouping *grouping, struct wf_buckets *buckets,
                            struct wf_error *err);

#endif
