/* Reading the rows. Threads take turns to read and index the next chunk, which settles its quotes
 * and its line numbers, then split and visit its rows side by side. */
#include "common/mapping.h"
#include "table/read/rows.h"

#include <pthread.h>
#include <sched.h>

enum { CHUNK_BYTES = 128 << 10 }; /* with its index, it stays in a core's own cache */
/* A table's last row is known only in the last chunk, so what follows it must be there too:
 * remarks, or the thousands of empty rows that a spreadsheet may write. */
enum { MAX_REMARK_BYTES = 2 << 10, MAX_EMPTY_BYTES = 2 << 20 };
enum { TRIES_BEFORE_SLEEP = 200 };

struct reading {
    struct wf_table *table;
    const struct wf_scan *scan;

    pthread_mutex_t lock; /* over the rest */
    struct wf_source *source;
    struct wf_mapping *mapping; /* read in place of `source`; or NULL */
    uint64_t offset;            /* in that, or in the spool */
    struct wf_buf rest;         /* read, but part of the next chunk */
    int64_t next_line;
    bool ended;
};

struct worker {
    struct reading *reading;
    pthread_t thread;
    struct wf_csv_chunk chunk;
    int64_t chunk_line;
    bool last_chunk, failed;
    struct wf_splitter splitter;
    struct wf_error err;
};

static bool read_more(struct reading *reading, char *buffer, size_t capacity, size_t *length,
                      struct wf_error *err) {
    if (reading->source && !reading->mapping)
        return wf_source_read(reading->source, buffer, capacity, length, err);
    const struct wf_scratch *spool = &reading->table->spool;
    const uint64_t offset = reading->offset;
    const uint64_t size =
        reading->mapping ? wf_mapping_text(reading->mapping).len : wf_scratch_size(spool);
    *length = size - offset < capacity ? size - offset : capacity;
    reading->offset += *length;
    if (!reading->mapping)
        return wf_scratch_read(spool, offset, buffer, *length, err);
    memcpy(buffer, wf_mapping_text(reading->mapping).ptr + offset, *length);
    return true;
}

static bool leaves_only_empty_rows(const struct wf_csv_chunk *chunk, size_t length,
                                   char delimiter) {
    const char separators[] = {' ', '"', '\r', '\n', delimiter};
    size_t at = chunk->length;
    while (at < length && memchr(separators, chunk->text[at], sizeof separators))
        at++;
    return length < MAX_EMPTY_BYTES && at == length;
}

/* False leaves the chunk to be copied, as at the ends of the file and for a very long row. */
static bool borrow_chunk(struct reading *reading, struct wf_csv_chunk *chunk) {
    const struct wf_str text = wf_mapping_text(reading->mapping);
    const size_t start = reading->offset - reading->rest.length;
    const char delimiter = reading->table->delimiter;
    wf_mapping_advance(reading->mapping, start);
    if (start < WF_CSV_SLACK || start + CHUNK_BYTES + WF_CSV_SLACK > text.len)
        return false;
    wf_csv_chunk_borrow(chunk, (struct wf_str){text.ptr + start, CHUNK_BYTES});
    if (!wf_csv_chunk_cut(chunk, delimiter, false) ||
        leaves_only_empty_rows(chunk, CHUNK_BYTES, delimiter))
        return false;
    reading->offset = start + chunk->length;
    wf_buf_truncate(&reading->rest, 0);
    return true;
}

static bool copy_chunk(struct worker *worker) {
    struct reading *reading = worker->reading;
    struct wf_csv_chunk *chunk = &worker->chunk;
    const char delimiter = reading->table->delimiter;
    size_t length = reading->rest.length;
    wf_csv_chunk_reserve(chunk, length + CHUNK_BYTES);
    memcpy(chunk->text, wf_buf_text(&reading->rest), length);
    for (size_t wanted = CHUNK_BYTES, got;; wanted = length < (1 << 20) ? length : 1 << 20) {
        wf_csv_chunk_reserve(chunk, length + wanted);
        if (!read_more(reading, chunk->text + length, wanted, &got, &worker->err))
            return false;
        chunk->length = length += got;
        worker->last_chunk = got < wanted;
        if (wf_csv_chunk_cut(chunk, delimiter, worker->last_chunk) &&
            (worker->last_chunk || !leaves_only_empty_rows(chunk, length, delimiter)))
            break;
        if (length > WF_MAX_ROW_BYTES) {
            wf_error_set(&worker->err, WF_ERR_INPUT, "line %lld starts a row of more than %d MiB",
                         (long long)reading->next_line, WF_MAX_ROW_BYTES >> 20);
            wf_error_hint(&worker->err, "look there for a quote that is never closed");
            return false;
        }
    }
    wf_buf_truncate(&reading->rest, 0);
    if (!worker->last_chunk)
        wf_buf_add(&reading->rest, chunk->text + chunk->length, length - chunk->length);
    return true;
}

static bool fill_chunk(struct worker *worker) {
    struct reading *reading = worker->reading;
    struct wf_csv_chunk *chunk = &worker->chunk;
    worker->chunk_line = reading->next_line;
    if (!(reading->mapping && borrow_chunk(reading, chunk)) && !copy_chunk(worker))
        return false;
    reading->next_line += (int64_t)(chunk->totals.ends + chunk->totals.quoted_ends);
    return true;
}

/* A turn is over sooner than a sleeping thread wakes. */
static void await_turn(struct reading *reading) {
    for (int i = 0; i < TRIES_BEFORE_SLEEP; i++, sched_yield())
        if (pthread_mutex_trylock(&reading->lock) == 0)
            return;
    pthread_mutex_lock(&reading->lock);
}

static bool take_chunk(struct worker *worker) {
    struct reading *reading = worker->reading;
    await_turn(reading);
    const bool wanted = !reading->ended && !worker->failed;
    if (wanted)
        worker->failed = !fill_chunk(worker);
    reading->ended = !wanted || worker->failed || worker->last_chunk || reading->scan->sample;
    pthread_mutex_unlock(&reading->lock);
    return wanted && !worker->failed;
}

static bool check_encoding(struct worker *worker) {
    const struct wf_str text = {worker->chunk.text, worker->chunk.length};
    const size_t valid = worker->chunk.ascii ? text.len : wf_utf8_valid_length(text);
    if (valid == text.len || !worker->reading->source)
        return true;
    int64_t line = worker->chunk_line;
    for (size_t i = 0; i < valid; i++)
        line += text.ptr[i] == '\n' || (text.ptr[i] == '\r' && text.ptr[i + 1] != '\n');
    return wf_source_undecodable(worker->reading->source, line, &worker->err);
}

static void finish_chunks(struct worker *worker) {
    do
        worker->failed = !check_encoding(worker) ||
                         !wf_splitter_visit(&worker->splitter, &worker->chunk, worker->chunk_line,
                                            worker->last_chunk, &worker->err);
    while (take_chunk(worker));
}

static void *help(void *worker) {
    if (take_chunk(worker))
        finish_chunks(worker);
    return NULL;
}

struct wf_columns wf_columns_once(struct wf_arena *arena, size_t width, struct wf_columns wanted) {
    bool *chosen = WF_NEW_ARRAY(arena, bool, width + 1);
    for (size_t i = 0; i < wanted.count; i++)
        chosen[wanted.items[i]] = true;
    size_t *items = WF_NEW_ARRAY(arena, size_t, width + 1), count = 0;
    for (size_t i = 0; i < width; i++)
        if (chosen[i] || !wanted.items)
            items[count++] = i;
    return (struct wf_columns){items, count};
}

/* What one reading learns, such as which lines are duplicates, must hold in the next. */
static bool check_unchanged(struct wf_table *table, const struct wf_source *source,
                            struct wf_error *err) {
    const struct stat *now = wf_source_status(source), *then = &table->status;
    if (table->was_read && (now->st_size != then->st_size || now->st_ino != then->st_ino ||
                            now->st_mtim.tv_sec != then->st_mtim.tv_sec ||
                            now->st_mtim.tv_nsec != then->st_mtim.tv_nsec)) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' changed while it was being read", table->path);
        wf_error_hint(err, "try again when it is written, or work on a copy");
        return false;
    }
    table->status = *now;
    table->was_read = true;
    return true;
}

/* Of several failures, the first in the file is reported. */
static bool gather(struct wf_table *table, struct worker *workers, int count,
                   struct wf_error *err) {
    const struct worker *failed = NULL;
    for (int i = 1; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    table->unreadable = table->unspooled;
    table->left_out = (struct wf_problems){0};
    for (struct worker *worker = workers; worker < workers + count; worker++) {
        wf_problems_merge(&table->unreadable, &worker->splitter.unreadable);
        wf_problems_merge(&table->left_out, &worker->splitter.left_out);
        wf_csv_chunk_free(&worker->chunk);
        if (worker->failed && (!failed || worker->chunk_line < failed->chunk_line))
            failed = worker;
    }
    if (failed)
        *err = failed->err;
    return !failed;
}

static bool run_workers(struct wf_table *table, struct reading *reading, struct wf_arena *arena,
                        struct wf_error *err) {
    const struct wf_scan *scan = reading->scan;
    const int wanted = scan->threads > 1 ? scan->threads : 1;
    struct worker *workers = WF_NEW_ARRAY(arena, struct worker, (size_t)wanted);
    for (int i = 0; i < wanted; i++) {
        workers[i].reading = reading;
        workers[i].chunk.engine = wf_csv_engine();
        workers[i].chunk.extra_held_back = scan->sample ? 0 : MAX_REMARK_BYTES;
        struct wf_splitter *splitter = &workers[i].splitter;
        splitter->table = table;
        splitter->scan = scan;
        splitter->context = (char *)scan->contexts + (size_t)i * scan->context_size;
        wf_splitter_prepare(splitter, arena);
    }
    int started = 1;
    if (take_chunk(workers)) {
        while (started < wanted && !workers->last_chunk &&
               pthread_create(&workers[started].thread, NULL, help, &workers[started]) == 0)
            started++;
        finish_chunks(workers);
    }
    return gather(table, workers, started, err);
}

bool wf_table_scan(struct wf_table *table, const struct wf_scan *asked, struct wf_error *err) {
    struct wf_arena arena = {0};
    struct wf_scan scan = *asked;
    scan.columns = wf_columns_once(&arena, table->width, asked->columns);
    struct reading reading = {
        .table = table, .scan = &scan, .next_line = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool done = true;
    if (!table->spooled) {
        reading.source = wf_table_source(table, &arena, err);
        done = reading.source && (scan.sample || check_unchanged(table, reading.source, err));
    }
    /* Only a skim leaves the text as it is, and so gains by not copying it. */
    if (done && reading.source && scan.skim)
        reading.mapping = wf_mapping_open(&arena, reading.source);
    done = done && run_workers(table, &reading, &arena, err);
    wf_buf_free(&reading.rest);
    wf_arena_release(&arena);
    return done;
}

bool wf_table_each(struct wf_table *table, wf_row_visitor *visit, void *context,
                   struct wf_error *err) {
    return wf_table_scan(table, &(struct wf_scan){.visit = visit, .contexts = context}, err);
}
