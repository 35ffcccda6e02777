#include "run/taken.h"

#include "base/map.h"
#include "journal/signals.h"

#include <stdlib.h>

/* The ids of the steps of its block that `step` waits for, however far back. */
static struct wf_map find_earlier_steps(struct wf_arena *arena, const struct wf_step *step) {
    const struct wf_block *block = step->block;
    const size_t *order = wf_block_order(arena, block);
    bool *leads_here = WF_NEW_ARRAY(arena, bool, block->node_count);
    struct wf_map ids = {.arena = arena};
    leads_here[step->index] = true;
    for (size_t i = block->node_count; i-- > 0;) {
        const size_t node = order[i];
        for (size_t k = 0; k < block->nodes[node].next_count; k++)
            leads_here[node] |= leads_here[block->nodes[node].next[k]];
        if (leads_here[node] && node < block->step_count && node != step->index)
            wf_map_entry(&ids, wf_str_of(block->steps[node].id));
    }
    return ids;
}

/* Whether the two keys part where things go one at a time: at an earlier round of one `repeat` or
 * an earlier plan of one step, or at two calls of one agent. */
static bool is_earlier_in_turn(struct wf_arena *arena, struct wf_call_key other,
                               struct wf_call_key own) {
    struct wf_call_key shared = own;
    while (!wf_key_within(other, shared))
        shared = wf_key_outer(arena, shared);
    if (wf_key_follows(own, shared, WF_KEY_AGENT_CALL, NULL))
        return true;
    const enum wf_key_part part =
        wf_key_follows(own, shared, WF_KEY_PLAN, NULL) ? WF_KEY_PLAN : WF_KEY_ROUND;
    struct wf_str theirs, ours;
    return wf_key_follows(other, shared, part, &theirs) &&
           wf_key_follows(own, shared, part, &ours) &&
           strtoll(theirs.ptr, NULL, 10) < strtoll(ours.ptr, NULL, 10);
}

const struct wf_value *wf_taken_before(const struct wf_scope *scope, const char *own,
                                       struct wf_error *err) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena scratch = {0};
    const struct wf_value *taken =
        wf_journal_taken_signals(caller->run->journal, &scratch, caller->run->id, err);
    const size_t count = wf_count(taken);
    bool *is_before = WF_NEW_ARRAY(&scratch, bool, count);
    for (const struct wf_trail *at = scope->trail; count && at; at = at->outer) {
        const struct wf_map earlier = find_earlier_steps(&scratch, at->step);
        /* `finally` comes after all the steps of its workflow. */
        const struct wf_call_key outer = wf_key_outer(&scratch, at->block);
        const bool is_finally = wf_key_follows(at->block, outer, WF_KEY_BESIDE, NULL);
        for (size_t i = 0; i < count; i++) {
            const struct wf_call_key key = {wf_get_text(taken->items[i], "key")};
            struct wf_str id;
            is_before[i] |=
                (wf_key_follows(key, at->block, WF_KEY_STEP, &id) && wf_map_find(&earlier, id)) ||
                (is_finally && wf_key_within(key, outer) &&
                 !wf_key_follows(key, outer, WF_KEY_BESIDE, NULL));
        }
    }
    struct wf_list_builder ids = {.arena = caller->arena};
    for (size_t i = 0; i < count; i++) {
        const struct wf_value *row = taken->items[i];
        const struct wf_call_key key = {wf_get_text(row, "key")};
        if (is_before[i] || is_earlier_in_turn(&scratch, key, caller->key) ||
            (own && wf_text_equal(key.text, caller->key.text) &&
             !wf_starts_with(wf_get_text(row, "fingerprint"), own)))
            wf_list_add(&ids, wf_int(caller->arena, wf_get_int(row, "signal", 0)));
    }
    wf_arena_release(&scratch);
    return taken ? wf_list_done(&ids) : NULL;
}
