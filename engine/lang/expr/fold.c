#include "lang/expr/fold.h"

#include "base/calendar.h"
#include "lang/expr/functions/exact.h"
#include "lang/expr/functions/functions.h"
#include "lang/expr/history_parts.h"
#include "lang/expr/loops.h"

#include <stdlib.h>

/* Up to MOST_DECIMALS no sum of a history can overflow, so its order does not matter. */
enum { FEWEST_TALLIED = 8, LARGEST_OUTSIDE = 512, BATCH = 256, MOST_DECIMALS = 9 };

struct fold {
    struct wf_chain chain;
    bool is_usable;
    size_t filed;          /* how many of the history's `succeeded` */
    struct wf_map buckets; /* keys -> wf_positions */
    struct wf_map tallies; /* the outside values -> tally */
};

/* Of the items that some calls give at the end of the stages. */
struct tally {
    size_t taken; /* of its bucket */
    size_t count;
    size_t first, last; /* the positions of the calls that gave any */
    struct wf_exact total;
    bool has_float;
    unsigned orders;             /* a bit for each order_of that they have */
    size_t changes;              /* of `best` */
    const struct wf_value *best; /* of the call `first`; it lasts for one evaluation */
    struct wf_map *distinct;     /* the keys of those of its bucket */
    struct wf_map passing;       /* of the others, for one evaluation; none is in `distinct` */
};

struct folding {
    struct wf_evaluator *e;
    struct wf_history *history;
    struct fold *fold;
    const struct wf_chain *chain;
    bool lenient, is_path;
};

static const struct wf_value *run_stage(const struct folding *f, const struct wf_expr_node *stage,
                                        const struct wf_value *list) {
    struct wf_evaluator *e = f->e;
    if (stage->function->takes_condition) {
        struct wf_list_builder kept = {.arena = e->arena};
        struct wf_search search = {.for_false = stage->function->body == wf_fn_all, .items = &kept};
        return wf_loop_search(e, stage, list, f->lenient, &search) ? wf_list_done(&kept) : NULL;
    }
    const struct wf_value *args[WF_TYPED_PARAMS] = {list};
    for (size_t i = 1; i < stage->count; i++)
        if (!(args[i] = wf_node_eval(e, stage->operands[i].node, f->lenient)))
            return NULL;
    struct wf_call call = {
        e->arena, e->err, e, stage, .count = stage->count, .lenient = f->lenient};
    list = wf_function_apply(&call, args);
    return wf_is(list, WF_LIST) && list->depth <= WF_MAX_DEPTH ? list : NULL;
}

/* What the first `stages` make of those calls. */
static const struct wf_value *run(const struct folding *f, const size_t *positions, size_t count,
                                  size_t stages) {
    const struct wf_value **calls = WF_NEW_ARRAY(f->e->arena, const struct wf_value *, count);
    for (size_t i = 0; i < count; i++)
        calls[i] = f->history->calls[positions[i]].value;
    const struct wf_value *list = wf_list(f->e->arena, calls, count);
    for (size_t i = 0; list && i < stages; i++)
        list = list->depth <= WF_MAX_DEPTH ? run_stage(f, f->chain->stages.items[i], list) : NULL;
    return list && list->depth <= WF_MAX_DEPTH ? list : NULL;
}

static const struct wf_value *key_of(const struct folding *f, const struct wf_key_test *test,
                                     const struct wf_value *item) {
    if (f->chain->ending == WF_END_MEMBER)
        return item;
    const struct wf_expr_node *stage = f->chain->stages.items[f->chain->keyed];
    if (test->key)
        return wf_at(
            wf_loop_map_part(f->e, stage, WF_LIST_OF(f->e->arena, item), test->key, f->lenient), 0);
    const struct wf_expr_node *name = stage->operands[1].node;
    const struct wf_value *field = wf_get_n(item, wf_node_literal(name)->string);
    const bool may_lack = item->type == WF_NULL ||
                          (item->type == WF_OBJECT && (f->lenient || name->names_declared_field));
    return may_lack ? wf_or_null(field) : field;
}

static void add_to_bucket(const struct folding *f, const struct wf_buf *key, size_t position) {
    struct wf_arena *arena = &f->history->arena;
    struct wf_map_entry *entry =
        wf_map_entry(&f->fold->buckets, (struct wf_str){wf_buf_text(key), key->length});
    struct wf_positions *bucket = entry->pointer =
        entry->pointer ? entry->pointer : WF_NEW(arena, struct wf_positions);
    if (!bucket->count || bucket->items[bucket->count - 1] != position)
        WF_APPEND(arena, bucket->items, bucket->count, position);
}

static bool file_item(const struct folding *f, const struct wf_value *item, size_t position,
                      struct wf_buf *key) {
    wf_buf_truncate(key, 0);
    for (size_t i = 0; i < f->chain->test_count; i++) {
        struct wf_key_test *test = &f->chain->tests[i];
        const struct wf_value *value = key_of(f, test, item);
        if (!value || (!test->sought && value->type != WF_BOOL && value->type != WF_NULL))
            return false;
        if (test->is_passed_over)
            test->key_types |= wf_types_of(value);
        else if (test->sought)
            wf_put_value_key(key, value);
        else if ((value->type == WF_BOOL && value->boolean) == f->chain->is_reversed)
            return true;
    }
    add_to_bucket(f, key, position);
    return true;
}

/* Files the calls that have succeeded since the last time. */
static bool catch_up(const struct folding *f) {
    const struct wf_positions *succeeded = &f->history->succeeded;
    struct wf_arena *arena = f->e->arena, scratch = {0};
    struct wf_buf key = {0};
    bool ok = true;
    f->e->arena = &scratch;
    while (ok && f->fold->filed < succeeded->count) {
        const size_t position = succeeded->items[f->fold->filed++];
        if (!wf_is_call_of(&f->history->calls[position], f->chain->tools))
            continue;
        if (!f->chain->test_count) {
            add_to_bucket(f, &key, position);
            continue;
        }
        const struct wf_value *items = run(f, &position, 1, f->chain->keyed);
        ok = items != NULL;
        for (size_t i = 0; ok && i < items->count; i++)
            ok = file_item(f, items->items[i], position, &key);
        wf_arena_release(&scratch);
    }
    f->e->arena = arena;
    wf_buf_free(&key);
    return f->fold->is_usable = ok;
}

static bool compares_with_all(const struct wf_key_test *test, const struct wf_value *sought) {
    for (unsigned type = 1; type <= test->key_types; type <<= 1)
        if ((type & test->key_types) &&
            !(test->is_key_first ? wf_op_types(test->op, type, wf_types_of(sought))
                                 : wf_op_types(test->op, wf_types_of(sought), type)))
            return false;
    return true;
}

/* NULL if a test could fail. */
static const struct wf_positions *find_bucket(const struct folding *f) {
    static const struct wf_positions none;
    struct wf_buf key = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < f->chain->test_count; i++) {
        const struct wf_key_test *test = &f->chain->tests[i];
        if (!test->sought)
            continue;
        const struct wf_value *value = wf_node_eval(f->e, test->sought, f->lenient);
        ok = value && (!test->is_passed_over || compares_with_all(test, value));
        if (ok && !test->is_passed_over)
            wf_put_value_key(&key, value);
    }
    const struct wf_map_entry *entry =
        wf_map_find(&f->fold->buckets, (struct wf_str){wf_buf_text(&key), key.length});
    wf_buf_free(&key);
    return !ok ? NULL : entry ? entry->pointer : &none;
}

static struct wf_positions open_calls(const struct folding *f) {
    struct wf_positions open = {0};
    for (size_t i = 0; i < f->history->open_count; i++) {
        const struct wf_past_call *call = &f->history->calls[f->history->open[i]];
        if (call->counts && wf_is_call_of(call, f->chain->tools))
            WF_APPEND(f->e->arena, open.items, open.count, f->history->open[i]);
    }
    return open;
}

static bool add_number(struct tally *tally, const struct wf_value *number) {
    struct wf_exact exact;
    tally->has_float |= number->type == WF_FLOAT;
    return wf_is_number(number) && wf_exact_of(number, &exact) && exact.decimals <= MOST_DECIMALS &&
           wf_exact_apply(&tally->total, WF_OP_ADD, exact);
}

static bool is_extreme(const struct wf_chain *chain) {
    return chain->ending == WF_END_LEAST || chain->ending == WF_END_GREATEST;
}

/* Values of one such kind are in a total order. Among several, the best depends on their turns. */
static unsigned order_of(const struct wf_value *value) {
    enum { NUMBERS = 1, TEXTS = 2, DATES = 4, TIMES = 8 };
    struct wf_time time;
    if (value->type != WF_STRING)
        return wf_is_number(value) ? NUMBERS : NUMBERS | TEXTS;
    return !wf_time_read(value->string, &time) ? TEXTS : time.has_clock ? TIMES : DATES;
}

/* Of equals, the earliest in the list is the best. */
static bool add_rival(const struct folding *f, struct tally *tally, const struct wf_value *rival,
                      bool is_earlier) {
    tally->orders |= order_of(rival);
    if (tally->orders & (tally->orders - 1))
        return false;
    const int order = tally->best ? wf_order(rival, tally->best) : 0;
    if (order ? (order > 0) == (f->chain->ending == WF_END_GREATEST) : is_earlier || !tally->best) {
        tally->best = rival;
        tally->changes++;
    }
    return true;
}

static void add_distinct(struct tally *tally, const struct wf_value *item) {
    struct wf_buf key = {0};
    wf_put_value_key(&key, item);
    const struct wf_str name = {key.data, key.length};
    if (!wf_map_find(tally->distinct, name))
        wf_map_entry(tally->passing.arena ? &tally->passing : tally->distinct, name);
    wf_buf_free(&key);
}

/* `is_earlier`: they stand before the best so far. */
static bool add_items(const struct folding *f, struct tally *tally, const struct wf_value *items,
                      bool is_earlier) {
    const size_t changes = tally->changes;
    bool ok = true;
    for (size_t i = 0; ok && i < items->count; i++) {
        if (f->chain->ending == WF_END_SUM)
            ok = add_number(tally, items->items[i]);
        else if (f->chain->ending == WF_END_DISTINCT)
            add_distinct(tally, items->items[i]);
        else if (is_extreme(f->chain))
            ok = add_rival(f, tally, items->items[i], is_earlier && tally->changes == changes);
    }
    tally->count += items->count;
    return ok;
}

/* A search must know which call gave an item, so it takes them one by one. */
static bool add_calls(const struct folding *f, struct tally *tally, const size_t *positions,
                      size_t count) {
    const enum wf_ending ending = f->chain->ending;
    const size_t batch =
        ending == WF_END_FIRST || ending == WF_END_LAST || is_extreme(f->chain) ? 1 : BATCH;
    struct wf_arena *arena = f->e->arena, scratch = {0};
    bool ok = true;
    f->e->arena = &scratch;
    for (size_t at = 0; ok && at < count; at += batch) {
        const struct wf_value *items =
            run(f, positions + at, count - at < batch ? count - at : batch, f->chain->stages.count);
        const size_t changes = tally->changes;
        const bool is_earlier = !tally->count || positions[at] < tally->first;
        ok = items && add_items(f, tally, items, is_earlier);
        if (ok && items->count) {
            if (is_extreme(f->chain) ? tally->changes != changes : is_earlier)
                tally->first = positions[at];
            tally->last = tally->last > positions[at] ? tally->last : positions[at];
        }
        if (tally->changes != changes)
            tally->best = wf_value_copy(arena, tally->best);
        wf_arena_release(&scratch);
    }
    f->e->arena = arena;
    return ok;
}

/* Unlike a key, it tells 1 from 1.0, and one order of fields from another. */
static void put_identity(struct wf_buf *out, const struct wf_value *value) {
    wf_buf_putc(out, (char)('0' + value->type));
    if (value->type == WF_FLOAT)
        wf_buf_add(out, (const char *)&value->number, sizeof value->number);
    else if (value->type == WF_LIST || value->type == WF_OBJECT)
        wf_buf_add(out, (const char *)&value->count, sizeof value->count);
    else
        wf_put_value_key(out, value);
    for (size_t i = 0; i < wf_count(value); i++) {
        if (value->type == WF_OBJECT) {
            const struct wf_str *key = &value->members[i].key;
            wf_buf_add(out, (const char *)&key->len, sizeof key->len);
            wf_buf_add(out, key->ptr, key->len);
        }
        put_identity(out, wf_child(value, i));
    }
}

/* The outside values decide the bucket too. NULL where none is worth keeping. */
static struct tally *kept_tally(const struct folding *f) {
    struct wf_buf name = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < f->chain->outside_count; i++) {
        const struct wf_outside *outside = &f->chain->outside[i];
        const struct wf_value *value = wf_node_eval(f->e, outside->node, outside->lenient);
        ok = value && wf_value_fits(value, LARGEST_OUTSIDE);
        if (ok)
            put_identity(&name, value);
    }
    f->e->gap = NULL;
    struct wf_map_entry *entry =
        ok ? wf_map_entry(&f->fold->tallies, (struct wf_str){wf_buf_text(&name), name.length})
           : NULL;
    wf_buf_free(&name);
    if (entry && !entry->pointer)
        entry->pointer = WF_NEW(&f->history->arena, struct tally);
    return entry ? entry->pointer : NULL;
}

static const struct wf_value *conclude(const struct folding *f, const struct tally *tally) {
    struct wf_arena *arena = f->e->arena;
    const enum wf_ending ending = f->chain->ending;
    if (ending == WF_END_COUNT)
        return wf_int(arena, (int64_t)tally->count);
    if (ending == WF_END_ANY || ending == WF_END_NONE)
        return wf_bool((tally->count > 0) == (ending == WF_END_ANY));
    if (ending == WF_END_SUM && tally->has_float)
        return wf_float(arena, wf_exact_value(tally->total));
    if (ending == WF_END_SUM)
        return tally->total.units >= INT64_MIN && tally->total.units <= INT64_MAX
                   ? wf_int(arena, (int64_t)tally->total.units)
                   : NULL;
    if (ending == WF_END_DISTINCT)
        return wf_int(arena, (int64_t)(tally->distinct->count + tally->passing.count));
    if (is_extreme(f->chain))
        return wf_or_null(tally->best);
    if (!tally->count)
        return f->is_path && !f->lenient ? NULL : wf_null();
    const struct wf_value *items =
        run(f, ending == WF_END_FIRST ? &tally->first : &tally->last, 1, f->chain->stages.count);
    return wf_at(items, ending == WF_END_FIRST ? 0 : wf_count(items) - 1);
}

/* A tally to go on with, from one that was kept, or NULL. */
static bool take_up(const struct folding *f, struct tally *kept, struct tally *tally) {
    struct wf_arena *arena = kept ? &f->history->arena : f->e->arena;
    *tally = kept ? *kept : (struct tally){0};
    if (f->chain->ending == WF_END_DISTINCT && !tally->distinct) {
        tally->distinct = WF_NEW(arena, struct wf_map);
        tally->distinct->arena = arena;
        if (kept)
            kept->distinct = tally->distinct;
    }
    if (!tally->best)
        return true;
    const struct wf_value *items = run(f, &tally->first, 1, f->chain->stages.count);
    tally->best = NULL;
    return items && add_items(f, tally, items, false);
}

static bool add_other_list(const struct folding *f, struct tally *tally) {
    if (!f->chain->added)
        return true;
    const struct wf_value *items = wf_node_eval(f->e, f->chain->added, f->lenient);
    return wf_is(items, WF_LIST) && add_items(f, tally, items, f->chain->is_added_first);
}

static const struct wf_value *sum_up(const struct folding *f, const struct wf_positions *bucket,
                                     struct wf_positions open) {
    struct tally *kept = bucket->count >= FEWEST_TALLIED ? kept_tally(f) : NULL;
    struct tally tally;
    /* The arguments of a stage are computed, and may fail, even for no items. */
    if (!take_up(f, kept, &tally) || !run(f, NULL, 0, f->chain->stages.count) ||
        (tally.taken < bucket->count &&
         !add_calls(f, &tally, bucket->items + tally.taken, bucket->count - tally.taken)))
        return NULL;
    tally.taken = bucket->count;
    if (kept)
        *kept = tally;
    tally.passing.arena = f->e->arena;
    return add_calls(f, &tally, open.items, open.count) && add_other_list(f, &tally)
               ? conclude(f, &tally)
               : NULL;
}

static int by_position(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static const struct wf_value *list_up(const struct folding *f, const struct wf_positions *bucket,
                                      struct wf_positions all) {
    for (size_t i = 0; i < bucket->count; i++)
        WF_APPEND(f->e->arena, all.items, all.count, bucket->items[i]);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_position);
    return run(f, all.items, all.count, f->chain->stages.count);
}

static const struct wf_value *has_member(const struct folding *f, const struct wf_positions *bucket,
                                         struct wf_positions open) {
    const size_t stages = f->chain->stages.count;
    const struct wf_value *sought = wf_node_eval(f->e, f->chain->tests[0].sought, f->lenient);
    const struct wf_value *items = sought ? run(f, open.items, open.count, stages) : NULL;
    for (size_t i = 0; items && !wf_list_has(items, sought) && i < bucket->count; i++)
        items = run(f, &bucket->items[i], 1, stages);
    return items ? wf_bool(wf_list_has(items, sought)) : NULL;
}

static const struct wf_value *fold(const struct folding *f) {
    struct wf_evaluator *e = f->e;
    for (size_t i = 0; i < f->chain->uses.count; i++) {
        const struct wf_expr_node *use = f->chain->uses.items[i];
        for (size_t k = 0; k < (size_t)use->arity; k++)
            if (!(e->slots[use->slot + k] = wf_node_eval(e, use->operands[k].node, f->lenient)))
                return NULL;
    }
    const struct wf_positions *bucket = catch_up(f) ? find_bucket(f) : NULL;
    if (!bucket)
        return NULL;
    return (f->chain->ending == WF_END_LIST     ? list_up
            : f->chain->ending == WF_END_MEMBER ? has_member
                                                : sum_up)(f, bucket, open_calls(f));
}

const struct wf_value *wf_fold(struct wf_evaluator *e, const struct wf_expr_node *node,
                               bool lenient) {
    struct wf_history *history = e->env->history;
    if (history->forgoes_indexes || !wf_is_chain(node))
        return NULL;
    const uintptr_t name = (uintptr_t)node + lenient;
    struct wf_map_entry *entry =
        wf_map_entry(&history->folds, (struct wf_str){(const char *)&name, sizeof name});
    struct fold *own = entry->pointer;
    if (!own) {
        own = entry->pointer = WF_NEW(&history->arena, struct fold);
        own->buckets.arena = own->tallies.arena = &history->arena;
        own->is_usable = wf_chain_plan(&history->arena, node, lenient, &own->chain);
    }
    if (!own->is_usable)
        return NULL;
    const bool was_folding = e->is_folding;
    e->is_folding = true;
    const struct wf_value *value =
        fold(&(struct folding){e, history, own, &own->chain, lenient, node->kind == WF_NODE_PATH});
    e->is_folding = was_folding;
    e->gap = NULL;
    return value;
}
