#include "log/tally.h"

#include <stdlib.h>

enum { MAX_PART_ITEMS = 1024, MAX_TOTAL_ITEMS = 10000, MAX_EXAMPLE_BYTES = 300 };
enum { CANDIDATES = 1024, VOTES_NEEDED = 16 };

struct wf_log_candidate {
    uint64_t hash;
    int votes;
};

static struct wf_log_item *item_of(struct wf_log_tally *tally, struct wf_str key) {
    tally->map.arena = &tally->arena;
    struct wf_map_entry *entry = wf_map_entry(&tally->map, key);
    if (!entry->pointer) {
        struct wf_log_item *item = entry->pointer = WF_NEW(&tally->arena, struct wf_log_item);
        item->key = entry->key;
    }
    return entry->pointer;
}

static void enlist(struct wf_log_tally *tally, struct wf_log_item *item, struct wf_str example) {
    if (tally->count == tally->capacity) {
        tally->capacity = tally->capacity * 2 + 16;
        tally->items = wf_realloc(tally->items, tally->capacity, sizeof *tally->items);
    }
    tally->items[tally->count++] = item;
    item->span = (struct wf_log_span){0};
    item->example_offset = (uint32_t)tally->examples.length;
    const bool fits = example.len <= MAX_EXAMPLE_BYTES;
    wf_buf_add(&tally->examples, example.ptr,
               fits ? example.len : wf_utf8_cut(example, MAX_EXAMPLE_BYTES - 3));
    if (!fits)
        wf_buf_puts(&tally->examples, "...");
    item->example_length = (uint32_t)tally->examples.length - item->example_offset;
}

static inline void add_uses(struct wf_log_tally *tally, struct wf_log_item *item, int64_t count,
                            struct wf_log_span span, struct wf_str example) {
    if (!item->count)
        enlist(tally, item, example);
    item->count += count;
    wf_log_span_add(&item->span, span);
}

/* A full tally still takes a key that keeps coming. Each slot holds a majority vote among the keys
 * that fall on it, so rare ones cancel out. Returns the uses that it is sure of, or 0. */
static int64_t uses_once_elected(struct wf_log_tally *tally, struct wf_str key) {
    if (!tally->candidates)
        tally->candidates = WF_NEW_ARRAY(&tally->arena, struct wf_log_candidate, CANDIDATES);
    const uint64_t hash = wf_quick_hash(key);
    struct wf_log_candidate *candidate = &tally->candidates[hash % CANDIDATES];
    if (!candidate->votes)
        candidate->hash = hash;
    candidate->votes += candidate->hash == hash ? 1 : -1;
    if (candidate->votes < VOTES_NEEDED)
        return 0;
    candidate->votes = 0;
    return VOTES_NEEDED;
}

struct wf_log_item *wf_log_tally_add(struct wf_log_tally *tally, struct wf_str key,
                                     struct wf_str example, struct wf_log_span when) {
    int64_t uses = 1;
    if (tally->count >= MAX_PART_ITEMS && !tally->exact) {
        const struct wf_map_entry *entry = wf_map_find(&tally->map, key);
        if (!entry || !((const struct wf_log_item *)entry->pointer)->count) {
            tally->lossy = true;
            uses = uses_once_elected(tally, key);
        }
    }
    struct wf_log_item *item = uses ? item_of(tally, key) : NULL;
    if (item)
        add_uses(tally, item, uses, when, example);
    return item;
}

void wf_log_tally_add_again(struct wf_log_tally *tally, struct wf_log_item *item,
                            struct wf_str example, struct wf_log_span when) {
    if (tally->count < MAX_PART_ITEMS)
        add_uses(tally, item, 1, when, example);
    else
        wf_log_tally_add(tally, item->key, example, when);
}

static void forget_rarer_half(struct wf_log_tally *tally) {
    wf_log_tally_sort(tally);
    struct wf_log_tally old = *tally;
    *tally = (struct wf_log_tally){.era = old.era + 1, .lossy = true};
    for (size_t i = 0; i < MAX_TOTAL_ITEMS / 2; i++)
        add_uses(tally, item_of(tally, old.items[i]->key), old.items[i]->count, old.items[i]->span,
                 wf_log_tally_example(&old, old.items[i]));
    wf_log_tally_free(&old);
}

/* A part keeps its keys for the next chunk, which mostly has the same ones. */
void wf_log_tally_drain(struct wf_log_tally *total, struct wf_log_tally *part) {
    for (size_t i = 0; i < part->count; i++) {
        struct wf_log_item *item = part->items[i];
        if (!item->in_total || item->total_era != total->era) {
            item->in_total = item_of(total, item->key);
            item->total_era = total->era;
        }
        add_uses(total, item->in_total, item->count, item->span, wf_log_tally_example(part, item));
        item->count = 0;
    }
    total->lossy |= part->lossy;
    total->exact |= part->exact;
    part->count = 0;
    part->examples.length = 0;
    if (part->map.count > MAX_PART_ITEMS * 3 / 4)
        wf_log_tally_free(part);
    if (total->count > MAX_TOTAL_ITEMS && !total->exact)
        forget_rarer_half(total);
}

static int compare_items(const void *left, const void *right) {
    const struct wf_log_item *a = *(struct wf_log_item *const *)left;
    const struct wf_log_item *b = *(struct wf_log_item *const *)right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->key.ptr, b->key.ptr);
}

void wf_log_tally_sort(struct wf_log_tally *tally) {
    if (tally->count)
        qsort(tally->items, tally->count, sizeof *tally->items, compare_items);
}

struct wf_str wf_log_tally_example(const struct wf_log_tally *tally,
                                   const struct wf_log_item *item) {
    return (struct wf_str){wf_buf_text(&tally->examples) + item->example_offset,
                           item->example_length};
}

void wf_log_tally_free(struct wf_log_tally *tally) {
    wf_arena_release(&tally->arena);
    wf_buf_free(&tally->examples);
    free(tally->items);
    *tally = (struct wf_log_tally){.era = tally->era + 1};
}
