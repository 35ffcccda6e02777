/* One evaluation of a chain, and what a history keeps for the next; private to this folder.
 * Whatever gives NULL or false here leaves the chain to plain evaluation. */
#ifndef WF_LANG_EXPR_FOLD_FOLDING_H
#define WF_LANG_EXPR_FOLD_FOLDING_H

#include "lang/expr/evaluator.h"
#include "lang/expr/fold/chain.h"
#include "lang/expr/history_parts.h"

enum { WF_BLOCK_CALLS = 8 };

/* The times in some calls that windows are about. */
struct wf_period {
    const struct wf_value *earliest, *latest; /* NULL while there is none */
    bool is_unknown;                          /* one is no time in UTC */
};

/* A bucket's blocks are a Fenwick tree. Block n, from 1, has the nth run of WF_BLOCK_CALLS calls,
 * and the blocks n - 1, n - 2, n - 4 and so on, while the step is less than n's lowest bit. */
struct wf_call_block {
    struct wf_period period;
    struct wf_tally *tally; /* with all of them inside the windows; or NULL */
    uint64_t edition;       /* of the bucket, when that was taken */
};
static inline size_t wf_lowest_bit(size_t number) { return number & (~number + 1); }

/* The calls that may have an item with certain keys, in the order of their ends. */
struct wf_bucket {
    struct wf_positions calls;
    struct wf_call_block *blocks; /* of a chain with windows */
    size_t block_count;
    struct wf_str outside; /* names the values that the blocks' tallies hold for */
    uint64_t edition;      /* counts the changes of those */
};

struct wf_fold {
    struct wf_chain chain;
    bool is_usable;
    size_t filed;          /* how many of the history's `succeeded` */
    unsigned orders;       /* of the keys of a sort that filing goes through */
    struct wf_map buckets; /* by their keys */
    struct wf_map tallies; /* by a bucket and the outside values */
};

struct wf_folding {
    struct wf_evaluator *e;
    struct wf_history *history;
    struct wf_fold *fold;
    const struct wf_chain *chain;
    bool lenient, is_path;
};

/* stages.c */
const struct wf_value *wf_stage_apply(const struct wf_folding *f, const struct wf_stage *stage,
                                      const struct wf_value *list);
/* What the stages from `first` to just before `end` make of a list, or of those calls. */
const struct wf_value *wf_stages_run(const struct wf_folding *f, const struct wf_value *list,
                                     size_t first, size_t end);
const struct wf_value *wf_stages_run_calls(const struct wf_folding *f, struct wf_positions calls,
                                           size_t end);
/* A part of the stage's function, for one item. Without a part, what it sorts or selects by. */
const struct wf_value *wf_stage_key(const struct wf_folding *f, const struct wf_stage *stage,
                                    const struct wf_expr_node *part, const struct wf_value *item);
/* Values of one such kind are in a total order. Among several, the best depends on their turns. */
enum { WF_ORDER_NUMBERS = 1, WF_ORDER_TEXTS = 2, WF_ORDER_DATES = 4, WF_ORDER_TIMES = 8 };
unsigned wf_order_of(const struct wf_value *value);

/* buckets.c. Files the calls that have succeeded since the last time, and gives the bucket of the
 * keys that are sought. */
struct wf_bucket *wf_bucket_find(const struct wf_folding *f);

/* tally.c. The result of an ending, for the bucket's calls and the open ones. */
const struct wf_value *wf_tally_up(const struct wf_folding *f, struct wf_bucket *bucket,
                                   struct wf_positions open);

#endif
