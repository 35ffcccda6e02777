/* Counts, sums or picks from the items of a bucket's calls, and keeps that for the next time. */
#include "lang/expr/fold/folding.h"
#include "lang/expr/functions/exact.h"

/* Up to MOST_DECIMALS no sum of a history can overflow, so its order does not matter. */
enum { FEWEST_TALLIED = 8, LARGEST_OUTSIDE = 512, BATCH = 256, MOST_DECIMALS = 9 };

/* Of the items that some calls give at the end of the stages. */
struct wf_tally {
    size_t taken; /* of its bucket */
    size_t count;
    struct wf_exact total;
    bool has_float;
    unsigned orders;             /* of what the items are picked by */
    size_t chosen;               /* the position, from 1, of the call that has the item to pick */
    const struct wf_value *best; /* what that is picked by, if anything; for one evaluation */
    struct wf_map *distinct;     /* the keys of those of its bucket */
    struct wf_map *passing;      /* of the others, for one evaluation; none is in `distinct` */
};

static bool picks(const struct wf_chain *chain) { return chain->ending >= WF_END_FIRST; }

static bool is_extreme(const struct wf_chain *chain) { return chain->ending >= WF_END_LEAST; }

static bool add_order(struct wf_tally *tally, unsigned orders) {
    tally->orders |= orders;
    return !(tally->orders & (tally->orders - 1));
}

static bool add_number(struct wf_tally *tally, const struct wf_value *number) {
    struct wf_exact exact;
    tally->has_float |= number->type == WF_FLOAT;
    return wf_is_number(number) && wf_exact_of(number, &exact) && exact.decimals <= MOST_DECIMALS &&
           wf_exact_apply(&tally->total, WF_OP_ADD, exact);
}

static void add_distinct(struct wf_tally *tally, const struct wf_value *item) {
    struct wf_buf key = {0};
    wf_put_value_key(&key, item);
    if (!wf_map_find(tally->distinct, wf_buf_str(&key)))
        wf_map_entry(tally->passing ? tally->passing : tally->distinct, wf_buf_str(&key));
    wf_buf_free(&key);
}

/* Of equals, `min` and `max` give the first, and a sort keeps their order. */
static void add_rival(const struct wf_chain *chain, struct wf_tally *tally,
                      const struct wf_value *rank, size_t place) {
    const int order = rank && tally->count ? wf_order(rank, tally->best) : 0;
    const bool wins_tie =
        chain->takes_end && !is_extreme(chain) ? place > tally->chosen : place < tally->chosen;
    if (!tally->count++ || (order ? (order > 0) == chain->takes_end : wins_tie)) {
        tally->best = rank;
        tally->chosen = place;
    }
}

/* The items are those before the chain's sort, if it has one. `place` is as `chosen` is. */
static bool add_items(const struct wf_folding *f, struct wf_tally *tally,
                      const struct wf_value *items, size_t place) {
    const struct wf_chain *chain = f->chain;
    bool ok = true;
    for (size_t i = 0; ok && i < items->count; i++) {
        const struct wf_value *item = items->items[i];
        if (chain->sort < chain->stage_count) {
            const struct wf_value *rank = wf_stage_key(f, &chain->stages[chain->sort], NULL, item);
            const struct wf_value *rest =
                wf_stages_run(f, WF_LIST_OF(f->e->arena, item), chain->sort, chain->stage_count);
            ok = rest && add_order(tally, wf_order_of(rank));
            if (ok && rest->count)
                add_rival(chain, tally, rank, place);
        } else if (picks(chain)) {
            ok = !is_extreme(chain) || add_order(tally, wf_order_of(item));
            if (ok)
                add_rival(chain, tally, is_extreme(chain) ? item : NULL, place);
        } else {
            ok = chain->ending != WF_END_SUM || add_number(tally, item);
            if (chain->ending == WF_END_DISTINCT)
                add_distinct(tally, item);
            tally->count++;
        }
    }
    return ok;
}

/* To pick, it must know which call gave an item, so it takes them one by one. */
static bool add_calls(const struct wf_folding *f, struct wf_tally *tally,
                      struct wf_positions calls) {
    const size_t batch = picks(f->chain) ? 1 : BATCH;
    struct wf_arena *arena = f->e->arena, scratch = {0};
    bool ok = true;
    f->e->arena = &scratch;
    for (size_t at = 0; ok && at < calls.count; at += batch) {
        const size_t left = calls.count - at;
        const struct wf_positions some = {calls.items + at, left < batch ? left : batch};
        const struct wf_value *items = wf_stages_run_calls(f, some, f->chain->sort),
                              *best = tally->best;
        ok = items && add_items(f, tally, items, calls.items[at] + 1);
        if (tally->best != best)
            tally->best = wf_value_copy(arena, tally->best);
        wf_arena_release(&scratch);
    }
    f->e->arena = arena;
    return ok;
}

/* `other` may be from an earlier evaluation. */
static bool add_tally(const struct wf_folding *f, struct wf_tally *tally,
                      const struct wf_tally *other) {
    size_t chosen = other->chosen - 1;
    if (picks(f->chain))
        return add_order(tally, other->orders) &&
               add_calls(f, tally, (struct wf_positions){&chosen, other->count > 0});
    tally->count += other->count;
    tally->has_float |= other->has_float;
    return wf_exact_apply(&tally->total, WF_OP_ADD, other->total);
}

/* Adds the calls of a bucket from `first` to just before `end`. */
static bool add_run(const struct wf_folding *f, struct wf_tally *tally,
                    const struct wf_bucket *bucket, size_t first, size_t end) {
    return first == end ||
           add_calls(f, tally, (struct wf_positions){bucket->calls.items + first, end - first});
}

enum place { INSIDE, ACROSS, OUTSIDE };

/* NULL if the window cannot be computed for that time. */
static const struct wf_value *probe(const struct wf_folding *f, const struct wf_chain_test *window,
                                    const struct wf_value *time, bool lenient) {
    window->hole->value = time;
    const struct wf_value *holds = wf_node_eval(f->e, window->of_outside, lenient);
    f->e->gap = NULL;
    return wf_is(holds, WF_BOOL) ? holds : NULL;
}

static enum place place_of(const struct wf_folding *f, struct wf_period period) {
    enum place place = INSIDE;
    if (period.is_unknown)
        return ACROSS;
    for (size_t i = 0; i < f->chain->filed_stages; i++) {
        const struct wf_stage *stage = &f->chain->stages[i];
        for (size_t k = 0; k < stage->test_count; k++) {
            const struct wf_chain_test *test = &stage->tests[k];
            if (test->kind != WF_TEST_WINDOW)
                continue;
            const struct wf_value *early = probe(f, test, period.earliest, stage->lenient),
                                  *late = probe(f, test, period.latest, stage->lenient);
            if (!early || !late || early->boolean != late->boolean)
                place = ACROSS;
            else if (early->boolean != test->wanted)
                return OUTSIDE;
        }
    }
    return place;
}

static bool add_block(const struct wf_folding *f, struct wf_tally *tally,
                      const struct wf_bucket *bucket, size_t number, enum place around) {
    struct wf_call_block *block = &bucket->blocks[number - 1];
    const enum place place = around == INSIDE ? INSIDE : place_of(f, block->period);
    if (place == OUTSIDE)
        return true;
    if (place == INSIDE && block->tally && block->edition == bucket->edition)
        return add_tally(f, tally, block->tally);
    struct wf_tally own = {0}, *into = place == INSIDE ? &own : tally;
    bool ok = add_run(f, into, bucket, (number - 1) * WF_BLOCK_CALLS, number * WF_BLOCK_CALLS);
    for (size_t step = 1; ok && step < wf_lowest_bit(number); step *= 2)
        ok = add_block(f, into, bucket, number - step, place);
    if (!ok || place != INSIDE)
        return ok;
    block->tally = block->tally ? block->tally : WF_NEW(&f->history->arena, struct wf_tally);
    *block->tally = own;
    block->edition = bucket->edition;
    return add_tally(f, tally, &own);
}

/* The blocks serve one set of outside values at a time, so that their memory stays linear. */
static bool add_blocks(const struct wf_folding *f, struct wf_tally *tally, struct wf_bucket *bucket,
                       struct wf_str outside) {
    const size_t whole = bucket->calls.count / WF_BLOCK_CALLS;
    if (!wf_str_equal(outside, bucket->outside)) {
        bucket->outside =
            (struct wf_str){wf_strndup(&f->history->arena, outside.ptr, outside.len), outside.len};
        bucket->edition++;
    }
    bool ok = add_run(f, tally, bucket, whole * WF_BLOCK_CALLS, bucket->calls.count);
    for (size_t number = whole; ok && number; number -= wf_lowest_bit(number))
        ok = add_block(f, tally, bucket, number, ACROSS);
    return ok;
}

static struct wf_map *new_set(struct wf_arena *arena) {
    struct wf_map *set = WF_NEW(arena, struct wf_map);
    set->arena = arena;
    return set;
}

/* Goes on from the tally that was kept under `name`. */
static bool add_since_kept(const struct wf_folding *f, struct wf_tally *tally,
                           const struct wf_bucket *bucket, struct wf_str name) {
    struct wf_arena *arena = &f->history->arena;
    struct wf_map_entry *entry = wf_map_entry(&f->fold->tallies, name);
    struct wf_tally *kept = entry->pointer =
        entry->pointer ? entry->pointer : WF_NEW(arena, struct wf_tally);
    if (tally->distinct)
        tally->distinct = kept->distinct = kept->distinct ? kept->distinct : new_set(arena);
    if (!add_tally(f, tally, kept) || !add_run(f, tally, bucket, kept->taken, bucket->calls.count))
        return false;
    *kept = *tally;
    kept->taken = bucket->calls.count;
    return true;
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

/* What a tally of the bucket is known by. False where none is worth keeping. */
static bool name_tally(const struct wf_folding *f, const struct wf_bucket *bucket,
                       struct wf_buf *name) {
    const uintptr_t address = (uintptr_t)bucket;
    bool ok = f->chain->is_tallied && bucket->calls.count >= FEWEST_TALLIED;
    wf_buf_add(name, (const char *)&address, sizeof address);
    for (size_t i = 0; ok && i < f->chain->outside.count; i++) {
        const struct wf_chain_part *outside = &f->chain->outside.items[i];
        const struct wf_value *value = wf_node_eval(f->e, outside->node, outside->lenient);
        ok = value && wf_value_fits(value, LARGEST_OUTSIDE);
        if (ok)
            put_identity(name, value);
    }
    f->e->gap = NULL;
    return ok;
}

static bool add_bucket(const struct wf_folding *f, struct wf_tally *tally,
                       struct wf_bucket *bucket) {
    struct wf_buf name = {0};
    const bool ok = !name_tally(f, bucket, &name) ? add_calls(f, tally, bucket->calls)
                    : f->chain->window_count      ? add_blocks(f, tally, bucket, wf_buf_str(&name))
                                             : add_since_kept(f, tally, bucket, wf_buf_str(&name));
    wf_buf_free(&name);
    return ok;
}

static bool add_other_list(const struct wf_folding *f, struct wf_tally *tally) {
    if (!f->chain->added)
        return true;
    const struct wf_value *items = wf_node_eval(f->e, f->chain->added, f->lenient);
    return wf_is(items, WF_LIST) &&
           add_items(f, tally, items, f->chain->is_added_first ? 0 : SIZE_MAX);
}

static const struct wf_value *conclude(const struct wf_folding *f, const struct wf_tally *tally) {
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
        return wf_int(arena, (int64_t)(tally->distinct->count + tally->passing->count));
    if (is_extreme(f->chain))
        return wf_or_null(tally->best);
    if (!tally->count)
        return f->is_path && !f->lenient ? NULL : wf_null();
    size_t chosen = tally->chosen - 1;
    const struct wf_value *items =
        wf_stages_run_calls(f, (struct wf_positions){&chosen, 1}, f->chain->stage_count);
    return wf_at(items, ending == WF_END_FIRST ? 0 : wf_count(items) - 1);
}

const struct wf_value *wf_tally_up(const struct wf_folding *f, struct wf_bucket *bucket,
                                   struct wf_positions open) {
    const bool is_distinct = f->chain->ending == WF_END_DISTINCT;
    struct wf_tally tally = {.distinct = is_distinct ? new_set(f->e->arena) : NULL};
    /* The arguments of a stage are computed, and may fail, even for no items. */
    if (!wf_stages_run(f, wf_empty_list(), 0, f->chain->stage_count) ||
        !add_bucket(f, &tally, bucket))
        return NULL;
    tally.passing = is_distinct ? new_set(f->e->arena) : NULL;
    return add_calls(f, &tally, open) && (tally.count || !f->chain->may_be_null) &&
                   add_other_list(f, &tally)
               ? conclude(f, &tally)
               : NULL;
}
