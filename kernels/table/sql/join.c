#include "table/sql/join.h"

#include "table/read/sorter.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_KEYS = 1000000, MAX_CLASS_BYTES = 6 << 20, SLACK = 8 };
enum { NO_KEY, INTEGER_KEY, REAL_KEY, TEXT_KEY };

struct slot {
    uint64_t high;
    uint32_t low; /* NO_KEY in a free slot */
    int32_t class;
};

struct wf_sql_keys {
    struct wf_sql_join join;
    struct slot *slots;
    atomic_bool *met; /* by slot */
    size_t slot_count;

    /* While it is read. A class is a row's other cells, after the class of the key's rows so far.
     */
    struct wf_column_survey *readers;
    struct wf_columns others;
    struct wf_keyed classes;
    int32_t class_count;
    bool has_classes;

    pthread_mutex_t lock; /* over the rest */
    struct wf_arena arena;
    struct wf_str *examples;
};

static struct slot key_of(struct wf_sql_value value) {
    if (value.type == SQLITE_TEXT) {
        struct wf_record hash = {0};
        wf_record_hash(&hash, value.text);
        return (struct slot){hash.high, (uint32_t)hash.low | TEXT_KEY, 0};
    }
    if (value.type == SQLITE_FLOAT && value.real >= -0x1p63 && value.real < 0x1p63 &&
        value.real == (double)(int64_t)value.real)
        return (struct slot){(uint64_t)(int64_t)value.real, INTEGER_KEY, 0};
    if (value.type == SQLITE_FLOAT)
        return (struct slot){wf_key_of_double(value.real), REAL_KEY, 0};
    return value.type == SQLITE_NULL ? (struct slot){0}
                                     : (struct slot){(uint64_t)value.integer, INTEGER_KEY, 0};
}

static inline size_t home_of(const struct wf_sql_keys *keys, struct slot key) {
    const uint64_t mixed = key.high * 0x9E3779B97F4A7C15U;
    return (size_t)((unsigned __int128)((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U) *
                        keys->slot_count >>
                    64);
}

/* Its own, or the free one where it would be. */
static inline size_t slot_of(const struct wf_sql_keys *keys, struct slot key) {
    size_t at = home_of(keys, key);
    while (keys->slots[at].low &&
           (keys->slots[at].high != key.high || keys->slots[at].low != key.low))
        at = at + 1 == keys->slot_count ? 0 : at + 1;
    return at;
}

static void read_keys(const struct wf_sql_keys *keys, struct wf_column_survey *column,
                      const struct wf_picks *picks, struct slot *out) {
    struct wf_plain_number plain[WF_BATCH_ROWS];
    const bool is_number = column->type == WF_COLUMN_NUMBER;
    char buffer[WF_DATE_TEXT];
    if (is_number)
        wf_sql_plain_numbers(column, picks, plain);
    for (size_t i = 0; i < picks->count; i++) {
        out[i] = is_number && !plain[i].scale
                     ? (struct slot){plain[i].units, INTEGER_KEY, 0}
                     : key_of(wf_sql_cell(column, &picks->rows[picks->at[i]], buffer));
        __builtin_prefetch(&keys->slots[home_of(keys, out[i])]);
    }
}

static int32_t next_class(struct wf_sql_keys *keys, const struct wf_row *row, int32_t before) {
    if (!keys->has_classes)
        return 1;
    void *record;
    wf_keyed_find(&keys->classes, &(struct wf_picks){row, 1, {0}}, keys->others, &before, &record);
    int32_t *class = record;
    *class = *class ? *class : ++keys->class_count;
    keys->has_classes = wf_keyed_bytes(&keys->classes) < MAX_CLASS_BYTES;
    return *class;
}

static bool add_rows(void *context, const struct wf_row *rows, size_t count, struct wf_error *err) {
    (void)err;
    struct wf_sql_keys *keys = context;
    struct wf_picks picks;
    struct slot found[WF_BATCH_ROWS];
    wf_pick_all(&picks, rows, count);
    read_keys(keys, &keys->readers[keys->join.partner_column], &picks, found);
    for (size_t i = 0; i < picks.count; i++) {
        if (!found[i].low)
            continue;
        struct slot *slot = &keys->slots[slot_of(keys, found[i])];
        found[i].class = next_class(keys, &rows[i], slot->class);
        *slot = found[i];
    }
    return true;
}

static void release(void *object) {
    struct wf_sql_keys *keys = object;
    free(keys->slots);
    free((void *)keys->met);
    wf_arena_release(&keys->arena);
}

bool wf_sql_keys_read(struct wf_arena *arena, const struct wf_sql_join *join,
                      struct wf_sql_keys **out, struct wf_error *err) {
    const struct wf_sql_input *partner = join->partner;
    *out = NULL;
    if (partner->rows > MAX_KEYS)
        return true;
    struct wf_sql_keys *keys = *out = WF_NEW(arena, struct wf_sql_keys);
    size_t *others = WF_NEW_ARRAY(arena, size_t, partner->read.count + 1);
    *keys = (struct wf_sql_keys){.join = *join,
                                 .slot_count = (size_t)partner->rows * 7 / 4 + WF_BATCH_ROWS,
                                 .readers = wf_sql_input_readers(partner, arena),
                                 .others.items = others,
                                 .classes.record_size = sizeof(int64_t),
                                 .has_classes = join->folds_keys,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < partner->read.count; i++)
        if (partner->read.items[i] != join->partner_column)
            others[keys->others.count++] = partner->read.items[i];
    keys->slots = wf_calloc(keys->slot_count, sizeof *keys->slots);
    keys->met = wf_calloc(keys->slot_count, sizeof *keys->met);
    wf_arena_defer(arena, release, keys);
    const struct wf_scan scan = {
        .visit_batch = add_rows, .contexts = keys, .columns = partner->read};
    const bool done = wf_table_scan(partner->table, &scan, err);
    wf_keyed_free(&keys->classes);
    keys->examples = WF_NEW_ARRAY(&keys->arena, struct wf_str, (size_t)keys->class_count + 1);
    keys->examples->ptr = wf_arena_alloc(&keys->arena, SLACK, 1);
    return done;
}

bool wf_sql_keys_have_classes(const struct wf_sql_keys *keys) { return keys->has_classes; }

void wf_sql_keys_match(struct wf_sql_keys *keys, struct wf_column_survey *column,
                       struct wf_picks *picks, int32_t *classes) {
    struct slot found[WF_BATCH_ROWS];
    read_keys(keys, column, picks, found);
    size_t kept = 0;
    for (size_t i = 0; i < picks->count; i++) {
        const size_t at = slot_of(keys, found[i]);
        const int32_t class = keys->slots[at].class;
        if (!keys->has_classes && class)
            atomic_store_explicit(&keys->met[at], true, memory_order_relaxed);
        picks->at[kept] = picks->at[i];
        classes[kept] = class;
        kept += class || keys->join.keeps_unmatched;
    }
    picks->count = kept;
}

void wf_sql_keys_offer(struct wf_sql_keys *keys, struct wf_column_survey *column,
                       const struct wf_row *row, int32_t class) {
    pthread_mutex_lock(&keys->lock);
    if (!keys->examples[class].ptr) {
        const struct wf_str cell = row->cells[column->number.index];
        char buffer[WF_DATE_TEXT], *copy = wf_arena_alloc(&keys->arena, cell.len + SLACK, 1);
        keys->examples[class] = (struct wf_str){memcpy(copy, cell.ptr, cell.len), cell.len};
        atomic_store(&keys->met[slot_of(keys, key_of(wf_sql_cell(column, row, buffer)))], true);
    }
    pthread_mutex_unlock(&keys->lock);
}

struct wf_str wf_sql_keys_example(const struct wf_sql_keys *keys, int32_t class) {
    return keys->examples[class];
}

void wf_sql_keys_keep_met(const struct wf_sql_keys *keys, struct wf_column_survey *column,
                          struct wf_picks *picks) {
    struct slot found[WF_BATCH_ROWS];
    read_keys(keys, column, picks, found);
    size_t kept = 0;
    for (size_t i = 0; i < picks->count; i++) {
        picks->at[kept] = picks->at[i];
        kept += atomic_load_explicit(&keys->met[slot_of(keys, found[i])], memory_order_relaxed);
    }
    picks->count = kept;
}
