#include "table/sql/window.h"

#include "common/cpu.h"
#include "table/read/sorter.h"
#include "table/sql/worker.h"

#include <endian.h>

enum { WORD = 8, VALUE_BYTES = WF_DATE_TEXT + 16 }; /* beside the text of its cell */

struct sorting {
    struct wf_runs runs;
    char apart[64]; /* from the next thread's counter */
};

static void release(void *object) { wf_runs_free(&((struct sorting *)object)->runs); }

static void begin(struct wf_sql_worker *worker, struct wf_arena *arena) {
    worker->state = WF_NEW(arena, struct sorting);
    wf_arena_defer(arena, release, worker->state);
}

/* Its low `count` bytes, the highest first. */
static inline char *put_bytes(char *at, uint64_t word, size_t count) {
    word = count ? htobe64(word << (WORD - count) * 8) : 0;
    memcpy(at, &word, sizeof word);
    return at + count;
}

/* Its sign and length in one byte, then no more bytes than it needs. */
static inline char *put_integer(char *at, int64_t integer) {
    const uint64_t size = integer < 0 ? ~(uint64_t)integer : (uint64_t)integer;
    const int count = size ? (71 - __builtin_clzll(size)) / 8 : 0;
    *at = (char)(integer < 0 ? 0x7F - count : 0x80 + count);
    return put_bytes(at + 1, (uint64_t)integer, (size_t)count);
}

/* Null is a zero. UTF-8 has no byte of 255, so each byte of text can make room for that. */
static inline char *put_key(char *at, struct wf_column_survey *column, const struct wf_row *row) {
    char buffer[WF_DATE_TEXT];
    const struct wf_sql_value value = wf_sql_cell(column, row, buffer);
    if (value.type == SQLITE_INTEGER)
        return put_integer(at, value.integer);
    if (value.type == SQLITE_FLOAT) {
        *at = (char)(column->has_fractions || value.real < 0 ? 1 : 0xFF); /* past all integers */
        return put_bytes(at + 1, wf_key_of_double(value.real), WORD);
    }
    const size_t length = value.type == SQLITE_TEXT ? value.text.len : 0;
    if (column->type == WF_COLUMN_DATE && length >= 10 && value.text.ptr[4] == '-') {
        const char *const text = value.text.ptr;
        static const uint8_t pairs[] = {0, 2, 5, 8};
        for (size_t i = 0; i < WF_COUNT(pairs); i++)
            *at++ = (char)((text[pairs[i]] << 4 | (text[pairs[i] + 1] & 15)) + 1);
        if (!column->has_times)
            return at;
        at = mempcpy(at, text + 10, length - 10);
    } else {
        for (size_t i = 0; i < length; i++)
            *at++ = (char)(value.text.ptr[i] + 1);
    }
    *at = 0;
    return at + 1;
}

static inline char *put_value(char *at, struct wf_sql_value value) {
    *at++ = (char)value.type;
    if (value.type == SQLITE_NULL)
        return at;
    if (value.type != SQLITE_TEXT)
        return mempcpy(at, &value.integer, sizeof value.integer);
    const uint32_t length = (uint32_t)value.text.len;
    return mempcpy(mempcpy(at, &length, sizeof length), value.text.ptr, length);
}

static void add_row(struct wf_sql_worker *worker, struct wf_runs *runs, const struct wf_row *row) {
    const struct wf_sql_plan *plan = worker->plan;
    size_t room = (plan->order_count + plan->keys.count + 1) * VALUE_BYTES;
    for (size_t i = 0; i < plan->order_count; i++)
        room += row->cells[plan->order[i].column].len;
    for (size_t i = 0; i < plan->keys.count; i++)
        room += row->cells[plan->keys.items[i]].len;
    char *const record = wf_buf_reserve(&runs->unsorted, room);
    char *const key = record + sizeof(struct wf_run_head), *at = key, buffer[WF_DATE_TEXT];
    uint32_t partition_size = 0;
    for (size_t i = 0; i < plan->order_count; i++) {
        char *start = at;
        at = put_key(at, &worker->readers[plan->order[i].column], row);
        for (; plan->order[i].direction.descending && start < at; start++)
            *start = (char)~*start;
        partition_size = i < plan->partition_count ? (uint32_t)(at - key) : partition_size;
    }
    at = put_bytes(at, (uint64_t)row->line, WF_LINE_BYTES);
    const uint32_t key_size = (uint32_t)(at - key);
    at = mempcpy(at, &partition_size, sizeof partition_size);
    for (size_t i = 0; i < plan->keys.count; i++)
        at = put_value(at, wf_sql_cell(&worker->readers[plan->keys.items[i]], row, buffer));
    *(struct wf_run_head *)record = (struct wf_run_head){(uint32_t)(at - record), key_size};
    runs->unsorted.length += (size_t)(at - record);
    runs->count++;
}

static bool take(struct wf_sql_worker *worker, const struct wf_picks *picks, const int32_t *classes,
                 struct wf_error *err) {
    (void)classes;
    struct wf_runs *runs = &((struct sorting *)worker->state)->runs;
    for (size_t i = 0; i < picks->count; i++)
        add_row(worker, runs, &picks->rows[picks->at[i]]);
    return wf_runs_bytes(runs) < worker->budget / 2 || wf_runs_cut(runs, err);
}

static bool finish(struct wf_sql_worker *const *workers, size_t count, sqlite3 *db,
                   struct wf_error *err) {
    struct wf_runs all[WF_MAX_THREADS];
    for (size_t i = 0; i < count; i++)
        if (!wf_runs_cut(&((struct sorting *)workers[i]->state)->runs, err))
            return false;
    for (size_t i = 0; i < count; i++) {
        struct wf_runs *runs = &((struct sorting *)workers[i]->state)->runs;
        wf_buf_free(&runs->unsorted);
        all[i] = *runs;
        *runs = (struct wf_runs){0};
    }
    return wf_sql_window_table(db, workers[0]->input, workers[0]->plan, all, count, err);
}

const struct wf_sql_method wf_sql_window = {begin, take, finish};
