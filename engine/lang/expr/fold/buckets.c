/* Files each call under the keys of its items. A bucket may hold too many, since the stages are run
 * on it in the end, but never too few. */
#include "base/calendar.h"
#include "lang/expr/fold/folding.h"

struct filing {
    const struct wf_folding *f;
    size_t position;
    struct wf_buf keys;
};

static struct wf_period join(struct wf_period a, struct wf_period b) {
    if (b.earliest && (!a.earliest || wf_order(b.earliest, a.earliest) < 0))
        a.earliest = b.earliest;
    if (b.latest && (!a.latest || wf_order(b.latest, a.latest) > 0))
        a.latest = b.latest;
    a.is_unknown |= b.is_unknown;
    return a;
}

/* Only on one clock do times keep their order against a date, or against other text. */
static struct wf_period period_of(const struct wf_folding *f, const struct wf_value *value) {
    struct wf_time time;
    if (!wf_is(value, WF_STRING) || !wf_time_read(value->string, &time) || !time.has_clock ||
        time.offset || !strchr(value->string.ptr, 'T'))
        return (struct wf_period){.is_unknown = true};
    value = wf_value_copy(&f->history->arena, value);
    return (struct wf_period){value, value, false};
}

static void add_to_block(struct wf_arena *arena, struct wf_bucket *bucket,
                         struct wf_period period) {
    const size_t number = (bucket->calls.count - 1) / WF_BLOCK_CALLS + 1;
    if (number > bucket->block_count) {
        for (size_t step = 1; step < wf_lowest_bit(number); step *= 2)
            period = join(period, bucket->blocks[number - step - 1].period);
        WF_APPEND(arena, bucket->blocks, bucket->block_count, (struct wf_call_block){0});
    }
    bucket->blocks[number - 1].period = join(bucket->blocks[number - 1].period, period);
}

static void add_to_bucket(struct filing *filing, struct wf_period period) {
    const struct wf_folding *f = filing->f;
    struct wf_arena *arena = &f->history->arena;
    struct wf_map_entry *entry = wf_map_entry(&f->fold->buckets, wf_buf_str(&filing->keys));
    struct wf_bucket *bucket = entry->pointer =
        entry->pointer ? entry->pointer : WF_NEW(arena, struct wf_bucket);
    struct wf_positions *calls = &bucket->calls;
    if (!calls->count || calls->items[calls->count - 1] != filing->position)
        WF_APPEND(arena, calls->items, calls->count, filing->position);
    if (f->chain->window_count)
        add_to_block(arena, bucket, period);
}

/* `sort` orders times as such only if all are, so a bucket by itself might come out otherwise. */
static bool sorts_like_all(const struct wf_folding *f, const struct wf_stage *stage,
                           const struct wf_value *item) {
    const enum wf_ending ending = f->chain->ending;
    if (!wf_is_call(stage->call, wf_fn_sort) || (ending != WF_END_LIST && ending < WF_END_FIRST))
        return true;
    f->fold->orders |= wf_order_of(wf_stage_key(f, stage, NULL, item));
    return f->fold->orders == WF_ORDER_NUMBERS || f->fold->orders == WF_ORDER_TIMES;
}

static bool file_item(struct filing *filing, const struct wf_value *item, size_t at,
                      struct wf_period period) {
    const struct wf_folding *f = filing->f;
    if (at == f->chain->filed_stages) {
        if (f->chain->member)
            wf_put_value_key(&filing->keys, item);
        add_to_bucket(filing, period);
        return true;
    }
    const struct wf_stage *stage = &f->chain->stages[at];
    if (stage->is_closed) {
        const struct wf_value *items = wf_stages_run(f, WF_LIST_OF(f->e->arena, item), at, at + 1);
        const size_t length = filing->keys.length;
        bool ok = items && sorts_like_all(f, stage, item);
        for (size_t i = 0; ok && i < items->count; i++) {
            wf_buf_truncate(&filing->keys, length);
            ok = file_item(filing, items->items[i], at + 1, period);
        }
        return ok;
    }
    for (size_t i = 0; i < stage->test_count; i++) {
        const struct wf_chain_test *test = &stage->tests[i];
        const struct wf_value *value = wf_stage_key(f, stage, test->of_item, item);
        if (test->kind == WF_TEST_WINDOW)
            period = join(period, period_of(f, value));
        else if (test->kind == WF_TEST_KEY && value)
            wf_put_value_key(&filing->keys, value);
        else if (test->kind == WF_TEST_KEY)
            return false;
        else if ((wf_is(value, WF_BOOL) || wf_is(value, WF_NULL)) &&
                 (value->type == WF_BOOL && value->boolean) != test->wanted)
            return true;
    }
    return file_item(filing, item, at + 1, period);
}

static bool catch_up(const struct wf_folding *f) {
    const struct wf_positions *succeeded = &f->history->succeeded;
    struct wf_arena *arena = f->e->arena, scratch = {0};
    struct filing filing = {.f = f};
    bool ok = true;
    f->e->arena = &scratch;
    while (ok && f->fold->filed < succeeded->count) {
        filing.position = succeeded->items[f->fold->filed++];
        const struct wf_past_call *call = &f->history->calls[filing.position];
        wf_buf_truncate(&filing.keys, 0);
        ok = !wf_is_call_of(call, f->chain->tools) ||
             file_item(&filing, call->value, 0, (struct wf_period){0});
        wf_arena_release(&scratch);
    }
    f->e->arena = arena;
    wf_buf_free(&filing.keys);
    return f->fold->is_usable = ok;
}

static bool put_sought(const struct wf_folding *f, struct wf_buf *keys,
                       const struct wf_expr_node *node, bool lenient) {
    const struct wf_value *value = wf_node_eval(f->e, node, lenient);
    if (value)
        wf_put_value_key(keys, value);
    return value != NULL;
}

struct wf_bucket *wf_bucket_find(const struct wf_folding *f) {
    const struct wf_chain *chain = f->chain;
    struct wf_buf keys = {0};
    bool ok = catch_up(f);
    for (size_t i = 0; i < chain->filed_stages; i++) {
        const struct wf_stage *stage = &chain->stages[i];
        for (size_t k = 0; ok && k < stage->test_count; k++)
            ok = stage->tests[k].kind != WF_TEST_KEY ||
                 put_sought(f, &keys, stage->tests[k].of_outside, stage->lenient);
    }
    ok = ok && (!chain->member || put_sought(f, &keys, chain->member, f->lenient));
    const struct wf_map_entry *entry = wf_map_find(&f->fold->buckets, wf_buf_str(&keys));
    wf_buf_free(&keys);
    return !ok ? NULL : entry ? entry->pointer : WF_NEW(f->e->arena, struct wf_bucket);
}
