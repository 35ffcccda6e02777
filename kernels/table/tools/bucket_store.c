#include "table/tools/bucket_store.h"

#include "base/map.h"
#include "table/read/scratch.h"

#include <stdlib.h>

enum {
    PARTS = 256,
    PART_BYTES = 15 << 10, /* that wait in memory */
    MAX_PERIODS = 100000,
    PRUNED_AT_BYTES = 6 << 20,
    LEAST_KEPT = 1000, /* groups, among which lookalikes are pointed out */
};

/* A wf_tally follows if it `has_rest`, and then the group's name. */
struct entry {
    struct wf_quick_tally quick;
    int32_t period;
    uint32_t name_length : 31, has_rest : 1;
};

struct extent {
    uint64_t offset, length;
};

struct wf_bucket_store {
    struct wf_arena *arena;
    struct wf_scratch file;
    struct part {
        struct wf_buf pending;
        struct extent *extents;
        size_t extent_count;
    } parts[PARTS];
};

struct link {
    struct wf_bucket bucket;
    struct link *next;
};

struct group {
    struct wf_decimal size; /* its sum, or count */
    struct wf_str name;
    struct link *links;
    size_t count;
};

struct gathering {
    const struct wf_grouping *grouping;
    struct wf_buckets *buckets;
    struct wf_arena *arena;
    struct wf_map periods; /* -> its place in the buckets' `periods` + 1 */
    struct wf_decimal highest, lowest;

    struct wf_arena kept; /* holds the groups */
    struct group *groups;
    size_t count, pruned_bytes;
    /* After pruning, no group that ranks between these two is wanted. */
    const struct group *last_high, *last_low;
};

static void release(void *object) {
    struct wf_bucket_store *store = object;
    wf_scratch_free(&store->file);
    for (size_t i = 0; i < PARTS; i++)
        wf_buf_free(&store->parts[i].pending);
}

struct wf_bucket_store *wf_bucket_store_new(struct wf_arena *arena) {
    struct wf_bucket_store *store = WF_NEW(arena, struct wf_bucket_store);
    store->arena = arena;
    wf_arena_defer(arena, release, store);
    return store;
}

void wf_bucket_stage(struct wf_buf *staged, int32_t period, struct wf_str group,
                     const struct wf_quick_tally *quick, const struct wf_tally *rest) {
    const struct entry entry = {*quick, period, (uint32_t)group.len, rest != NULL};
    wf_buf_add(staged, &entry, sizeof entry);
    if (rest)
        wf_buf_add(staged, rest, sizeof *rest);
    wf_buf_add(staged, group.ptr, group.len);
}

/* Gives its name, after which the next one starts. */
static struct wf_str read_entry(const char *at, struct entry *entry) {
    memcpy(entry, at, sizeof *entry);
    return (struct wf_str){at + sizeof *entry + entry->has_rest * sizeof(struct wf_tally),
                           entry->name_length};
}

bool wf_bucket_store_add(struct wf_bucket_store *store, struct wf_buf *staged,
                         struct wf_error *err) {
    for (size_t at = 0, size; at < staged->length; at += size) {
        const struct wf_str name = read_entry(staged->data + at, &(struct entry){0});
        struct part *part = &store->parts[(wf_quick_hash(name) >> 40) % PARTS];
        size = (size_t)(name.ptr + name.len - staged->data) - at;
        wf_buf_add(&part->pending, staged->data + at, size);
        if (part->pending.length < PART_BYTES)
            continue;
        const struct extent extent = {store->file.written, part->pending.length};
        WF_APPEND(store->arena, part->extents, part->extent_count, extent);
        if (!wf_scratch_write(&store->file, part->pending.data, part->pending.length, err))
            return false;
        part->pending.length = 0;
    }
    staged->length = 0;
    return true;
}

static bool too_many_periods(struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "there are more periods than the limit of %d", MAX_PERIODS);
    wf_error_hint(err, "use a longer `period`");
    return false;
}

/* The groups of one part. */
struct merging {
    struct wf_arena arena;
    struct wf_map groups, links; /* by name; by group and period */
    bool is_dated;
};

static bool merge_entries(struct merging *merging, struct wf_str bytes, struct wf_error *err) {
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len;) {
        struct entry entry;
        struct wf_tally rest = {0};
        const struct wf_str name = read_entry(at, &entry);
        memcpy(&rest, at + sizeof entry, entry.has_rest * sizeof rest);
        at = name.ptr + name.len;
        struct wf_map_entry *named = wf_map_entry(&merging->groups, name);
        struct group *group = named->pointer;
        if (!group) {
            group = named->pointer = WF_NEW(&merging->arena, struct group);
            group->name = named->key;
        }
        const int64_t key[] = {(intptr_t)group, entry.period};
        struct wf_map_entry *dated =
            merging->is_dated
                ? wf_map_entry(&merging->links, (struct wf_str){(const char *)key, sizeof key})
                : NULL;
        struct link *link = dated ? dated->pointer : group->links;
        if (!link) {
            link = WF_NEW(&merging->arena, struct link);
            link->bucket.period = entry.period;
            link->next = group->links;
            group->links = link;
            if (++group->count > MAX_PERIODS)
                return too_many_periods(err);
        }
        if (dated)
            dated->pointer = link;
        link->bucket.tally.count += entry.quick.count;
        link->bucket.tally.missing += entry.quick.missing;
        if (!wf_quick_tally_fold(&entry.quick, &link->bucket.tally) ||
            (entry.has_rest && !wf_tally_add(&link->bucket.tally, &rest)))
            return wf_sum_too_large(err);
    }
    return true;
}

static int largest_first(const void *left, const void *right) {
    const struct group *a = left, *b = right;
    const int order = wf_decimal_compare(b->size, a->size);
    return order ? order : wf_str_compare(a->name, b->name);
}

static int smallest_first(const void *left, const void *right) {
    const struct group *a = left, *b = right;
    const int order = wf_decimal_compare(a->size, b->size);
    return order ? order : wf_str_compare(a->name, b->name);
}

static void keep(struct gathering *job, const struct group *group) {
    struct group copy = *group;
    copy.name.ptr = wf_strndup(&job->kept, group->name.ptr, group->name.len);
    copy.links = NULL;
    for (const struct link *link = group->links; link; link = link->next) {
        struct link *made = WF_NEW(&job->kept, struct link);
        *made = (struct link){link->bucket, copy.links};
        copy.links = made;
    }
    WF_APPEND(&job->kept, job->groups, job->count, copy);
}

/* Keeps the largest that a result may hold, and the smallest that a summary may name. Where the
 * larger ones already have too many rows, the call fails whichever others follow. */
static void prune(struct gathering *job) {
    struct wf_arena old = job->kept;
    struct group *const groups = job->groups;
    const size_t count = job->count;
    const size_t wanted = job->grouping->top > LEAST_KEPT ? job->grouping->top : LEAST_KEPT;
    job->kept = (struct wf_arena){0};
    job->groups = NULL;
    job->count = 0;
    qsort(groups, count, sizeof *groups, largest_first);
    size_t high = 0;
    for (size_t rows = 0;
         high < count && (high < WF_SHOWN_PARTS || (high < wanted && rows <= WF_MAX_BUCKET_ROWS));
         high++) {
        keep(job, &groups[high]);
        rows += groups[high].count;
    }
    qsort(groups + high, count - high, sizeof *groups, smallest_first);
    for (size_t i = high; i < count && i < high + WF_SHOWN_TIES; i++)
        keep(job, &groups[i]);
    job->last_high = job->last_low = NULL;
    if (job->count < count) {
        struct group *bounds = WF_NEW_ARRAY(&job->kept, struct group, 2);
        bounds[0] = job->groups[high - 1];
        bounds[1] = job->groups[job->count - 1];
        job->last_high = &bounds[0];
        job->last_low = &bounds[1];
    }
    wf_arena_release(&old);
    job->pruned_bytes = job->kept.bytes;
}

static bool add_to_period(struct gathering *job, const struct wf_bucket *bucket,
                          struct wf_error *err) {
    struct wf_buckets *buckets = job->buckets;
    struct wf_map_entry *place = wf_map_entry(
        &job->periods, (struct wf_str){(const char *)&bucket->period, sizeof bucket->period});
    if (!place->number) {
        if (buckets->period_count == MAX_PERIODS)
            return too_many_periods(err);
        WF_APPEND(job->arena, buckets->periods, buckets->period_count,
                  ((struct wf_bucket){.period = bucket->period}));
        place->number = (int64_t)buckets->period_count;
    }
    return wf_tally_add(&buckets->periods[place->number - 1].tally, &bucket->tally) ||
           wf_sum_too_large(err);
}

static void count_tie(struct wf_decimal size, int sign, struct wf_decimal *extreme, size_t *tied) {
    const int order = *tied ? sign * wf_decimal_compare(size, *extreme) : 1;
    if (order > 0)
        *extreme = size;
    *tied = order > 0 ? 1 : *tied + (order == 0);
}

static bool add_group(struct gathering *job, struct group *group, struct wf_error *err) {
    struct wf_buckets *buckets = job->buckets;
    const struct wf_grouping *grouping = job->grouping;
    for (const struct link *link = group->links; link; link = link->next) {
        const struct wf_tally *tally = &link->bucket.tally;
        const struct wf_decimal size =
            grouping->factors.count ? tally->sum : (struct wf_decimal){tally->count, 0};
        if (!wf_tally_add(&buckets->total.tally, tally) || !wf_decimal_add(&group->size, &size))
            return wf_sum_too_large(err);
        if (grouping->date.count && grouping->by.count && !add_to_period(job, &link->bucket, err))
            return false;
    }
    buckets->group_count++;
    count_tie(group->size, 1, &job->highest, &buckets->tied_highest);
    count_tie(group->size, -1, &job->lowest, &buckets->tied_lowest);
    if (job->last_high && largest_first(group, job->last_high) > 0 &&
        smallest_first(group, job->last_low) > 0)
        return true;
    keep(job, group);
    if (job->kept.bytes > job->pruned_bytes + PRUNED_AT_BYTES)
        prune(job);
    return true;
}

static bool gather_part(struct gathering *job, const struct wf_scratch *file, struct part *part,
                        struct wf_error *err) {
    struct merging merging = {.is_dated = job->grouping->date.count};
    merging.groups.arena = merging.links.arena = &merging.arena;
    bool done = merge_entries(&merging, wf_buf_str(&part->pending), err);
    for (const struct extent *extent = part->extents; done && part->extent_count;
         part->extent_count--, extent++) {
        part->pending.length = 0;
        char *bytes = wf_buf_reserve(&part->pending, extent->length);
        done = wf_scratch_read(file, extent->offset, bytes, extent->length, err) &&
               merge_entries(&merging, (struct wf_str){bytes, extent->length}, err);
    }
    wf_buf_free(&part->pending);
    for (size_t i = 0; done && i < merging.groups.capacity; i++)
        if (merging.groups.entries[i].key.ptr)
            done = add_group(job, merging.groups.entries[i].pointer, err);
    wf_arena_release(&merging.arena);
    return done;
}

static void list_buckets(const struct gathering *job) {
    struct wf_buckets *buckets = job->buckets;
    size_t count = 0;
    for (size_t i = 0; i < job->count; i++)
        count += job->groups[i].count;
    buckets->items = WF_NEW_ARRAY(job->arena, struct wf_bucket, count + 1);
    for (size_t i = 0; i < job->count; i++) {
        struct wf_str name = job->groups[i].name;
        name.ptr = wf_strndup(job->arena, name.ptr, name.len);
        for (const struct link *link = job->groups[i].links; link; link = link->next) {
            buckets->items[buckets->count] = link->bucket;
            buckets->items[buckets->count++].group = name;
        }
    }
    if (!job->grouping->by.count) {
        buckets->periods = buckets->items;
        buckets->period_count = count;
    }
}

bool wf_bucket_store_finish(struct wf_bucket_store *store, struct wf_arena *arena,
                            const struct wf_grouping *grouping, struct wf_buckets *buckets,
                            struct wf_error *err) {
    struct gathering job = {
        .grouping = grouping, .buckets = buckets, .arena = arena, .periods.arena = store->arena};
    bool done = true;
    for (struct part *part = store->parts; done && part < store->parts + PARTS; part++)
        done = gather_part(&job, &store->file, part, err);
    if (done && job.last_high)
        prune(&job);
    if (done)
        list_buckets(&job);
    wf_arena_release(&job.kept);
    return done;
}
