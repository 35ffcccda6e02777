#include "table/tools/aggregate_summary.h"

#include "base/buf.h"
#include "base/map.h"
#include "table/cell/date.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SHOWN_PARTS = WF_SHOWN_PARTS, SHOWN_TIES = WF_SHOWN_TIES, NAME_BYTES = 60 };

struct teller {
    struct wf_arena *arena;
    const struct wf_table *table;
    const struct wf_grouping *grouping;
    const struct wf_buckets *buckets;
    struct wf_buf text;
};

/* A group over all periods, or a period over all groups. */
struct part {
    const char *name;
    struct wf_tally tally;
    struct wf_decimal size; /* its sum, or count */
    int64_t distinct;       /* negative where it has several buckets, whose values may repeat */
};

/* With separators: a small model that puts them in itself gets the digits wrong. */
static void put_number(struct teller *t, const char *before, struct wf_decimal number) {
    wf_buf_printf(&t->text, "%s%s", before, wf_decimal_pretty(t->arena, number));
}

/* With the decimals of the total, unless it has more. */
static void put_amount(struct teller *t, const char *before, struct wf_decimal amount) {
    struct wf_decimal padded = {0, t->buckets->total.tally.sum.scale};
    amount = wf_decimal_reduce(amount);
    put_number(t, before, wf_decimal_add_any(&padded, &amount) ? padded : amount);
}

static void put_count(struct teller *t, const char *before, int64_t count, const char *noun) {
    wf_buf_printf(&t->text, "%s%" PRId64 " %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void put_names(struct teller *t, const char *before, struct wf_columns columns,
                      const char *between) {
    for (size_t i = 0; i < columns.count; i++)
        wf_buf_printf(&t->text, "%s%s", i ? between : before,
                      wf_table_name(t->table, columns.items[i]));
}

static struct wf_decimal mean_of(const struct teller *t, const struct wf_tally *tally) {
    return wf_buckets_mean(t->buckets, tally->sum, tally->count - tally->missing);
}

static void put_distinct(struct teller *t, const char *before, int64_t distinct) {
    if (t->grouping->distinct.count && distinct >= 0)
        wf_buf_printf(&t->text, "%s%" PRId64 " distinct %s", before, distinct,
                      wf_table_name(t->table, t->grouping->distinct.items[0]));
}

static void put_total(struct teller *t) {
    const struct wf_grouping *grouping = t->grouping;
    const struct wf_tally *tally = &t->buckets->total.tally;
    put_count(t, "", tally->count, "row");
    if (grouping->filter)
        wf_buf_printf(&t->text, " where %s", wf_filter_phrase(grouping->filter));
    if (grouping->date.count && tally->count)
        wf_buf_printf(&t->text, "%s from %s to %s", grouping->filter ? "," : "",
                      wf_day_text(t->arena, t->buckets->coverage.first),
                      wf_day_text(t->arena, t->buckets->coverage.last));
    if (tally->has_range) {
        put_names(t, ": the sum of ", grouping->factors, " * ");
        put_amount(t, " is ", tally->sum);
        put_amount(t, ", the mean ", mean_of(t, tally));
        put_amount(t, ", the smallest ", tally->min);
        put_amount(t, " and the largest ", tally->max);
    }
    if (grouping->factors.count && tally->missing) {
        put_count(t, " (no value in ", tally->missing, "row");
        wf_buf_putc(&t->text, ')');
    }
    put_distinct(t, "; ", t->buckets->total.distinct);
    wf_buf_putc(&t->text, '.');
}

static int largest_first(const void *left, const void *right) {
    const struct part *a = *(const struct part *const *)left,
                      *b = *(const struct part *const *)right;
    const int order = wf_decimal_compare(b->size, a->size);
    return order ? order : strcmp(a->name, b->name);
}

/* NULL when the sum of one is too large to keep. */
static struct part **gather(const struct teller *t, struct wf_arena *arena, bool by_group,
                            size_t *count) {
    struct wf_map known = {.arena = arena};
    struct part **parts = NULL;
    for (size_t i = 0; i < (by_group ? t->buckets->count : t->buckets->period_count); i++) {
        const struct wf_bucket *bucket = &(by_group ? t->buckets->items : t->buckets->periods)[i];
        const struct wf_str period = {(const char *)&bucket->period, sizeof bucket->period};
        struct wf_map_entry *entry = wf_map_entry(&known, by_group ? bucket->group : period);
        struct part *part = entry->pointer;
        if (part) {
            part->distinct = -1;
        } else {
            entry->pointer = part = WF_NEW(arena, struct part);
            part->name = !by_group ? wf_period_label(arena, t->grouping->period, bucket->period)
                         : bucket->group.len ? bucket->group.ptr
                                             : "(empty)";
            part->distinct = bucket->distinct;
            WF_APPEND(arena, parts, *count, part);
        }
        if (!wf_tally_add(&part->tally, &bucket->tally))
            return NULL;
        part->size = t->grouping->factors.count ? part->tally.sum
                                                : (struct wf_decimal){part->tally.count, 0};
    }
    if (parts)
        qsort((void *)parts, *count, sizeof(struct part *), largest_first);
    return parts;
}

static void put_extreme(struct teller *t, struct part *const *parts, size_t count, bool by_group,
                        bool highest) {
    const struct wf_decimal size = parts[highest ? 0 : count - 1]->size;
    size_t tied = 0;
    for (size_t i = 0; i < count; i++)
        if (wf_decimal_compare(parts[i]->size, size) == 0 && tied++ < SHOWN_TIES)
            wf_buf_printf(&t->text, "%s%s", tied > 1 ? " and " : "",
                          wf_text_clip(t->arena, parts[i]->name, NAME_BYTES));
    if (by_group)
        tied = highest ? t->buckets->tied_highest : t->buckets->tied_lowest;
    if (tied > SHOWN_TIES)
        wf_buf_printf(&t->text, " and %zu more", tied - SHOWN_TIES);
    wf_buf_printf(&t->text, " %s the %s %s", tied > 1 ? "share" : "has",
                  highest ? "highest" : "lowest", t->grouping->factors.count ? "sum" : "count");
    put_amount(t, " (", size);
    wf_buf_putc(&t->text, ')');
}

static void put_part(struct teller *t, const char *before, const struct part *part) {
    wf_buf_printf(&t->text, "%s%s", before, wf_text_clip(t->arena, part->name, NAME_BYTES));
    put_count(t, ": ", part->tally.count, "row");
    if (part->tally.has_range) {
        put_amount(t, ", sum ", part->tally.sum);
        put_amount(t, ", mean ", mean_of(t, &part->tally));
    }
    put_distinct(t, ", ", part->distinct);
}

static void put_parts(struct teller *t, bool by_group, bool with_figures) {
    struct wf_arena scratch = {0};
    size_t count = 0;
    struct part *const *parts = gather(t, &scratch, by_group, &count);
    const size_t all = by_group ? t->buckets->group_count : count;
    if (parts) {
        put_count(t, count > 1 ? " Of " : " There is ", (int64_t)all,
                  by_group ? "group" : wf_period_names[t->grouping->period]);
        put_names(t, " by ", by_group ? t->grouping->by : (struct wf_columns){0}, " / ");
        wf_buf_puts(&t->text, ", ");
    }
    if (parts && count == 1) {
        wf_buf_printf(&t->text, "%s.", wf_text_clip(t->arena, parts[0]->name, NAME_BYTES));
    } else if (parts) {
        put_extreme(t, parts, count, by_group, true);
        wf_buf_puts(&t->text, ", and ");
        put_extreme(t, parts, count, by_group, false);
        for (size_t i = 0; with_figures && i < count && i < SHOWN_PARTS; i++)
            put_part(t, i ? "; " : ". ", parts[i]);
        if (with_figures && count > SHOWN_PARTS)
            wf_buf_printf(&t->text, "; and %zu more", all - SHOWN_PARTS);
        wf_buf_putc(&t->text, '.');
    }
    wf_arena_release(&scratch);
}

const struct wf_value *wf_aggregate_summary(struct wf_arena *arena, const struct wf_table *table,
                                            const struct wf_grouping *grouping,
                                            const struct wf_buckets *buckets) {
    struct teller t = {arena, table, grouping, buckets, {0}};
    put_total(&t);
    if (grouping->by.count)
        put_parts(&t, true, true);
    if (grouping->date.count)
        put_parts(&t, false, !grouping->by.count);
    wf_buf_puts(&t.text, wf_table_warning(table));
    return wf_string(arena, wf_buf_finish(&t.text, arena));
}
