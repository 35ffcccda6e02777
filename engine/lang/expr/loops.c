#include "lang/expr/loops.h"

#include "lang/expr/evaluator.h"
#include "lang/expr/functions/functions.h"

#include <stdlib.h>

/* What a loop may leave lying in its scratch arena. A list is not worth an index until it has been
 * searched a few times. */
enum { SCRATCH_BYTES = 128 * 1024, SEARCHES_BEFORE_INDEX = 8, SHORTEST_INDEXED = 16 };

struct loop {
    struct wf_evaluator *e;
    const struct wf_expr_node *call, *function;
    const struct wf_value *list;
    struct wf_arena *outer, scratch;
};

static void enter(struct loop *loop, struct wf_evaluator *e, const struct wf_expr_node *call,
                  const struct wf_value *list) {
    *loop = (struct loop){e, call, call->operands[1].node, list, .outer = e->arena};
    e->arena = e->frames[loop->function->level].arena = &loop->scratch;
}

static void leave(struct loop *loop) {
    for (int i = 0; i < loop->function->arity; i++)
        loop->e->slots[loop->function->slot + (size_t)i] = NULL;
    loop->e->frames[loop->function->level] = (struct wf_frame){0};
    loop->e->arena = loop->outer;
    wf_arena_release(&loop->scratch);
}

/* Outer loops say where they were only while the message has room. */
static bool blame_item(const struct loop *loop, size_t position) {
    struct wf_evaluator *e = loop->e;
    if (!e->gap && e->work <= WF_EXPR_MAX_WORK && !wf_memory_refused(e->err) &&
        strlen(e->err->message) < sizeof e->err->message / 2)
        wf_error_prefix(e->err, "item %zu of %s: ", position,
                        wf_node_text(e->arena, loop->call->operands[0].node));
    return false;
}

static bool go_to(const struct loop *loop, size_t position) {
    struct wf_evaluator *e = loop->e;
    const struct wf_value *item = loop->list->items[position];
    const struct wf_expr_node *function = loop->function;
    e->frames[function->level].turn = ++e->turns;
    if (function->arity == 1) {
        e->slots[function->slot] = item;
    } else if (item->type == WF_LIST && item->count == 2) {
        e->slots[function->slot] = item->items[0];
        e->slots[function->slot + 1] = item->items[1];
    } else {
        wf_node_fail(e, function, wf_fault_no_pair(e->arena, "the item", wf_types_of(item)));
        return false;
    }
    return wf_spend(e, loop->call, 1);
}

/* Moves what `values` need out of the scratch arena, and empties that. */
static void keep(struct loop *loop, const struct wf_value **values, size_t count) {
    if (!loop->scratch.bytes)
        return;
    const struct wf_value ***places = wf_calloc(count, sizeof(const struct wf_value **));
    for (size_t i = 0; i < count; i++)
        places[i] = &values[i];
    wf_values_keep(loop->outer, &loop->scratch, places, count);
    free((void *)places);
}

const struct wf_value *wf_loop_map_part(struct wf_evaluator *e, const struct wf_expr_node *call,
                                        const struct wf_value *list,
                                        const struct wf_expr_node *part, bool lenient) {
    if (!wf_memory_allows(2 * list->count * sizeof(void *)) && !wf_memory_refuse(e->err))
        return wf_node_blame(e, call);
    const struct wf_value **values = WF_NEW_ARRAY(e->arena, const struct wf_value *, list->count);
    struct loop loop;
    enter(&loop, e, call, list);
    bool sound = true;
    for (size_t i = 0, kept = 0; sound && i < list->count; i++) {
        values[i] = go_to(&loop, i) ? wf_node_eval(e, part, lenient) : NULL;
        sound = values[i] || blame_item(&loop, i);
        if (sound && (loop.scratch.bytes > SCRATCH_BYTES || i + 1 == list->count)) {
            keep(&loop, values + kept, i + 1 - kept);
            kept = i + 1;
        }
    }
    leave(&loop);
    return sound ? wf_list(e->arena, values, list->count) : NULL;
}

const struct wf_value *wf_loop_map(struct wf_evaluator *e, const struct wf_expr_node *call,
                                   const struct wf_value *list, bool lenient) {
    return wf_loop_map_part(e, call, list, call->operands[1].node->operands[0].node, lenient);
}

/* The index of `list` for `node`, or NULL where the list is to be read through. That is also so
 * when a key cannot be computed, since a search may end before it comes to that item. */
static const struct wf_kept *index_of(struct wf_evaluator *e, const struct wf_expr_node *node,
                                      const struct wf_value *list, const struct wf_value *field,
                                      bool lenient) {
    if (!node->index || e->is_folding || list->count < SHORTEST_INDEXED ||
        !e->frames[node->index_level].turn)
        return NULL;
    struct wf_kept *index = &e->kept[node->index];
    const struct wf_frame *frame = &e->frames[node->index_level];
    if (index->turn != frame->turn)
        *index = (struct wf_kept){.turn = frame->turn};
    if (++index->searches != SEARCHES_BEFORE_INDEX)
        return index->ranking ? index : NULL;
    struct wf_arena *arena = e->arena;
    e->arena = frame->arena;
    index->value = node->key ? wf_loop_map_part(e, node, list, node->key, lenient) : list;
    if (field)
        index->value = wf_fn_pluck(&(struct wf_call){
            e->arena, e->err, e, node, (const struct wf_value *const[]){list, field}, 2, lenient});
    e->arena = arena;
    e->gap = NULL;
    if (!index->value || !wf_memory_allows(2 * list->count * sizeof(size_t)) ||
        !wf_spend(e, node, 8 * (list->count + wf_work_of(index->value))))
        return NULL;
    size_t *ranking = WF_NEW_ARRAY(frame->arena, size_t, list->count);
    wf_list_ranking(index->value, ranking);
    index->ranking = ranking;
    return index;
}

bool wf_loop_has_index(const struct wf_evaluator *e, const struct wf_expr_node *node) {
    return node->index && !e->is_folding && e->kept[node->index].ranking &&
           e->kept[node->index].turn == e->frames[node->index_level].turn;
}

/* How many keys come before `key`; with `or_equal`, also those that equal it. */
static size_t rank_of(struct wf_evaluator *e, const struct wf_kept *index,
                      const struct wf_value *key, bool or_equal) {
    size_t low = 0, high = index->value->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const struct wf_value *other = index->value->items[index->ranking[middle]];
        e->work += 1 + wf_work_of(wf_value_size(other) < wf_value_size(key) ? other : key);
        if (wf_value_compare(other, key) < or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct wf_value *wf_loop_contains(struct wf_evaluator *e, const struct wf_expr_node *node,
                                        const struct wf_value *part, const struct wf_value *list) {
    const struct wf_kept *index = index_of(e, node, list, NULL, false);
    if (index)
        return wf_bool(rank_of(e, index, part, false) != rank_of(e, index, part, true));
    return wf_spend(e, node, list->count + (wf_count(part) ? wf_work_of(list) : 0))
               ? wf_bool(wf_list_has(list, part))
               : NULL;
}

static struct wf_candidates equal_to(struct wf_evaluator *e, const struct wf_kept *index,
                                     const struct wf_value *sought) {
    const size_t first = rank_of(e, index, sought, false);
    return (struct wf_candidates){index->ranking + first, rank_of(e, index, sought, true) - first};
}

struct wf_candidates wf_loop_where(const struct wf_call *call) {
    const struct wf_kept *index =
        index_of(call->evaluator, call->node, call->args[0], call->args[1], call->lenient);
    return index ? equal_to(call->evaluator, index, call->args[2])
                 : (struct wf_candidates){NULL, call->args[0]->count};
}

static struct wf_candidates candidates_of(struct wf_evaluator *e, const struct wf_expr_node *call,
                                          const struct wf_value *list, bool lenient) {
    const struct wf_kept *index = index_of(e, call, list, NULL, lenient);
    const struct wf_value *sought = index ? wf_node_eval(e, call->sought, lenient) : NULL;
    e->gap = NULL;
    return sought ? equal_to(e, index, sought) : (struct wf_candidates){NULL, list->count};
}

bool wf_loop_search(struct wf_evaluator *e, const struct wf_expr_node *call,
                    const struct wf_value *list, bool lenient, struct wf_search *search) {
    const struct wf_candidates candidates = search->for_false
                                                ? (struct wf_candidates){NULL, list->count}
                                                : candidates_of(e, call, list, lenient);
    struct loop loop;
    enter(&loop, e, call, list);
    bool sound = true;
    for (size_t i = 0; sound && i < candidates.count; i++) {
        const size_t nth = search->backwards ? candidates.count - 1 - i : i;
        const size_t at = candidates.positions ? candidates.positions[nth] : nth;
        const struct wf_value *holds =
            go_to(&loop, at) ? wf_node_holds(e, loop.function->operands[0].node, lenient) : NULL;
        sound = holds || blame_item(&loop, at);
        if (loop.scratch.bytes > SCRATCH_BYTES)
            wf_arena_release(&loop.scratch);
        if (!holds || holds->boolean == search->for_false)
            continue;
        search->count++;
        search->last = list->items[at];
        if (search->items)
            wf_list_add(search->items, search->last);
        if (search->stops_at_first)
            break;
    }
    leave(&loop);
    return sound;
}
