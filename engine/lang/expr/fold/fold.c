#include "lang/expr/fold/fold.h"

#include "lang/expr/fold/folding.h"

#include <stdlib.h>

static struct wf_positions open_calls(const struct wf_folding *f) {
    struct wf_positions open = {0};
    for (size_t i = 0; i < f->history->open_count; i++) {
        const struct wf_past_call *call = &f->history->calls[f->history->open[i]];
        if (call->counts && wf_is_call_of(call, f->chain->tools))
            WF_APPEND(f->e->arena, open.items, open.count, f->history->open[i]);
    }
    return open;
}

static int by_position(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static const struct wf_value *list_up(const struct wf_folding *f, struct wf_positions filed,
                                      struct wf_positions all) {
    for (size_t i = 0; i < filed.count; i++)
        WF_APPEND(f->e->arena, all.items, all.count, filed.items[i]);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_position);
    const struct wf_value *list = wf_stages_run_calls(f, all, f->chain->stage_count);
    if (wf_count(list) || !f->chain->may_be_null)
        return list;
    return list && f->is_path && f->lenient ? wf_null() : NULL;
}

/* It tries the newest first, which a window of time is likeliest to hold. */
static const struct wf_value *has_member(const struct wf_folding *f, struct wf_positions filed,
                                         struct wf_positions open) {
    const size_t stages = f->chain->stage_count;
    const struct wf_value *sought = wf_node_eval(f->e, f->chain->member, f->lenient);
    const struct wf_value *items = sought ? wf_stages_run_calls(f, open, stages) : NULL;
    for (size_t i = filed.count; items && !wf_list_has(items, sought) && i-- > 0;)
        items = wf_stages_run_calls(f, (struct wf_positions){&filed.items[i], 1}, stages);
    const bool is_found = items && wf_list_has(items, sought);
    return is_found || (items && !f->chain->may_be_null) ? wf_bool(is_found) : NULL;
}

static const struct wf_value *fold(const struct wf_folding *f) {
    const struct wf_chain *chain = f->chain;
    for (size_t i = 0; i < chain->uses.count; i++)
        if (!wf_bind_arguments(f->e, chain->uses.items[i].node, chain->uses.items[i].lenient))
            return NULL;
    struct wf_bucket *bucket = wf_bucket_find(f);
    if (!bucket)
        return NULL;
    if (chain->ending == WF_END_LIST || chain->ending == WF_END_MEMBER)
        return (chain->member ? has_member : list_up)(f, bucket->calls, open_calls(f));
    return wf_tally_up(f, bucket, open_calls(f));
}

const struct wf_value *wf_fold(struct wf_evaluator *e, const struct wf_expr_node *node,
                               bool lenient) {
    struct wf_history *history = e->env->history;
    if (history->forgoes_indexes || !wf_is_chain(node))
        return NULL;
    const uintptr_t name = (uintptr_t)node + lenient;
    struct wf_map_entry *entry =
        wf_map_entry(&history->folds, (struct wf_str){(const char *)&name, sizeof name});
    struct wf_fold *own = entry->pointer;
    if (!own) {
        own = entry->pointer = WF_NEW(&history->arena, struct wf_fold);
        own->buckets.arena = own->tallies.arena = &history->arena;
        own->is_usable = wf_chain_plan(&history->arena, node, lenient, &own->chain);
    }
    if (!own->is_usable)
        return NULL;
    const bool was_folding = e->is_folding;
    e->is_folding = true;
    const struct wf_value *value = fold(
        &(struct wf_folding){e, history, own, &own->chain, lenient, node->kind == WF_NODE_PATH});
    e->is_folding = was_folding;
    e->gap = NULL;
    return value;
}
