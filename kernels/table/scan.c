/* Reading the rows. Threads take turns to read and index the next chunk, which settles its quotes
 * and its line numbers, then split and visit its rows side by side. */
#include "table/reader.h"

#include "table/csv_cell.h"
#include "table/csv_chunk.h"
#include "table/number.h"
#include "table/spelling.h"

#include <pthread.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 128 << 10 }; /* with its index, it stays in a core's own cache */

struct reading {
    const struct wf_table *table;
    const struct wf_scan *scan;
    bool suspect[256]; /* first bytes of rows that may be empty, totals or a header */

    pthread_mutex_t lock; /* over the rest */
    struct wf_source *source;
    uint64_t spool_offset;
    struct wf_buf rest; /* read, but part of the next chunk */
    int64_t next_line;
    bool ended;
};

struct worker {
    struct reading *reading;
    void *context;
    pthread_t thread;
    struct wf_csv_chunk chunk;
    int64_t chunk_line;
    bool last_chunk, failed;
    struct wf_str *cells;
    struct wf_problems unreadable, asides;
    struct wf_error err;
};

static bool read_more(struct reading *reading, char *buffer, size_t capacity, size_t *length,
                      struct wf_error *err) {
    if (reading->source)
        return wf_source_read(reading->source, buffer, capacity, length, err);
    const struct wf_scratch *spool = &reading->table->spool;
    const uint64_t offset = reading->spool_offset, left = wf_scratch_size(spool) - offset;
    *length = left < capacity ? left : capacity;
    reading->spool_offset += *length;
    return wf_scratch_read(spool, offset, buffer, *length, err);
}

static bool fill_chunk(struct worker *worker) {
    struct reading *reading = worker->reading;
    struct wf_csv_chunk *chunk = &worker->chunk;
    worker->chunk_line = reading->next_line;
    size_t length = reading->rest.length;
    wf_csv_chunk_reserve(chunk, length + CHUNK_BYTES);
    memcpy(chunk->text, wf_buf_text(&reading->rest), length);
    for (size_t wanted = CHUNK_BYTES, got;; wanted = length < (1 << 20) ? length : 1 << 20) {
        wf_csv_chunk_reserve(chunk, length + wanted);
        if (!read_more(reading, chunk->text + length, wanted, &got, &worker->err))
            return false;
        chunk->length = length += got;
        worker->last_chunk = got < wanted;
        if (wf_csv_chunk_cut(chunk, reading->table->delimiter, worker->last_chunk))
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
    reading->next_line += (int64_t)(chunk->totals.ends + chunk->totals.quoted_ends);
    return true;
}

static bool take_chunk(struct worker *worker) {
    struct reading *reading = worker->reading;
    pthread_mutex_lock(&reading->lock);
    const bool wanted = !reading->ended && !worker->failed;
    if (wanted)
        worker->failed = !fill_chunk(worker);
    reading->ended = !wanted || worker->failed || worker->last_chunk || reading->scan->sample;
    pthread_mutex_unlock(&reading->lock);
    return wanted && !worker->failed;
}

static const char *const total_words[] = {
    "total",  "totals",        "grand total",    "subtotal", "sub-total", "sub total",
    "sum",    "total general", "total général",  "totale",   "totaal",    "summe",
    "gesamt", "gesamtsumme",   "gesamtergebnis", "合计",     "总计",      "小计",
    "合計",   "總計",          "総計",           "小計",     "汇总",      NULL};

static bool only_separators_follow(const struct worker *worker, uint32_t offset) {
    const struct wf_csv_chunk *chunk = &worker->chunk;
    while (offset < chunk->length && (chunk->text[offset] == worker->reading->table->delimiter ||
                                      strchr(" \"\r\n", chunk->text[offset])))
        offset++;
    return worker->last_chunk && offset == chunk->length;
}

/* A label such as "Total", then only numbers. Total may also be a customer, so a row with every
 * cell filled has to be the last. */
static bool is_totals_row(const struct worker *worker, size_t first, uint32_t end) {
    struct wf_str label = worker->cells[first];
    label.len -= label.ptr[label.len - 1] == ':';
    if (label.len > 3 && memcmp(label.ptr + label.len - 3, "：", 3) == 0)
        label.len -= 3;
    if (!wf_is_one_of(label, total_words))
        return false;
    const size_t width = worker->reading->table->width;
    size_t numbers = 0;
    for (size_t i = first + 1; i < width; i++) {
        struct wf_number number;
        if (wf_number_parse(worker->cells[i], WF_MARK_POINT, &number))
            numbers++;
        else if (!wf_is_missing(worker->cells[i]))
            return false;
    }
    return numbers && (numbers < width - 1 || only_separators_follow(worker, end));
}

static bool repeats_header(const struct wf_table *table, const struct wf_str *cells) {
    for (size_t i = 0; i < table->width; i++)
        if (!wf_str_equal(cells[i], wf_str_of(table->names[i])))
            return false;
    return table->width > 1;
}

/* A stray quote swallows the lines after it, and leaves a cell that is not properly quoted. */
static bool has_runaway_quote(const struct wf_csv_chunk *chunk, const struct wf_csv_cursor *raw) {
    for (size_t i = 0, length; i <= raw->delimiter_count; i++) {
        const char *field = wf_csv_field(chunk, raw, i, &length);
        if (memchr(field, '\n', length) && !wf_csv_is_quoted((struct wf_str){field, length}))
            return true;
    }
    return chunk->unclosed && raw->index == chunk->offsets.end_count;
}

static void reject_runaway(struct worker *worker, const struct wf_csv_cursor *raw,
                           const struct wf_row *row, int64_t inner_lines) {
    inner_lines -= raw->end && worker->chunk.text[raw->end - 1] == '\n';
    wf_row_reject(row, "a quote is not closed, and takes in everything up to line %lld",
                  (long long)row->line + inner_lines);
    worker->unreadable.count += inner_lines;
}

/* Decodes every cell of a row that is out of the ordinary; true when it holds data. */
static bool examine_row(struct worker *worker, const struct wf_csv_cursor *raw, struct wf_row *row,
                        int64_t inner_lines) {
    const struct wf_table *table = worker->reading->table;
    const struct wf_csv_chunk *chunk = &worker->chunk;
    if (table->spooled)
        row->line = strtoll(chunk->text + raw->start, NULL, 10);
    if (row->line < table->first_line || raw->start == raw->end)
        return false;
    if ((inner_lines || chunk->unclosed) && has_runaway_quote(chunk, raw)) {
        reject_runaway(worker, raw, row, inner_lines);
        return false;
    }
    size_t count = 0, first = SIZE_MAX, used = 0;
    for (size_t i = table->skipped_fields, length; i <= raw->delimiter_count; i++, count++) {
        char *field = wf_csv_field(chunk, raw, i, &length);
        const struct wf_str cell = wf_csv_text(field, length);
        if (count < table->width)
            worker->cells[count] = cell;
        if (cell.len) {
            first = first < count ? first : count;
            used = count + 1;
        }
    }
    for (size_t i = count; i < table->width; i++)
        worker->cells[i] = (struct wf_str){chunk->text, 0};
    if (!used)
        return !table->is_sheet;
    if (used <= table->width && table->is_sheet) {
        const bool totals = is_totals_row(worker, first, raw->end);
        if (totals || repeats_header(table, worker->cells)) {
            wf_problems_add(&worker->asides, row->line,
                            totals ? "is a totals row" : "repeats the header");
            return false;
        }
    }
    if (used <= table->width && (count >= table->width || table->pads))
        return true;
    wf_row_reject(row, "it has %zu cell%s where the header has %zu", count, count == 1 ? "" : "s",
                  table->width);
    return false;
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

static bool visit_rows(struct worker *worker) {
    const struct wf_table *table = worker->reading->table;
    const struct wf_scan scan = *worker->reading->scan;
    const bool *const suspect = worker->reading->suspect;
    const size_t expected = table->skipped_fields + table->width - (table->width > 0);
    wf_csv_chunk_list(&worker->chunk, expected);
    const struct wf_csv_chunk chunk = worker->chunk; /* a copy that no visitor can change */
    const bool plain = !table->spooled && !chunk.unclosed;
    const int64_t first_line = table->first_line;
    struct wf_str *const cells = worker->cells;
    struct wf_row row = {.cells = cells, .problems = &worker->unreadable};
    int64_t line = worker->chunk_line;
    for (struct wf_csv_cursor raw = wf_csv_rows(&chunk); wf_csv_next_row(&chunk, &raw, expected);) {
        const unsigned char *start = (const unsigned char *)chunk.text + raw.start;
        const bool ordinary = plain && raw.delimiter_count == expected && line >= first_line &&
                              !suspect[start[*start == '"']];
        row.line = line++;
        if (__builtin_expect(!ordinary || chunk.totals.quoted_ends, 0)) {
            const struct wf_csv_cursor held = raw; /* so that `raw` can stay in registers */
            const int64_t inner =
                chunk.totals.quoted_ends ? wf_csv_inner_lines(&worker->chunk, &held) : 0;
            line += inner;
            if (!ordinary || inner) {
                if (examine_row(worker, &held, &row, inner) &&
                    !scan.visit(worker->context, &row, &worker->err))
                    return false;
                continue;
            }
        }
        for (size_t i = 0, length; i < scan.columns.count; i++) {
            const size_t column = scan.columns.items[i];
            char *field = wf_csv_field(&chunk, &raw, column, &length);
            cells[column] = wf_csv_text(field, length);
        }
        if (!scan.visit(worker->context, &row, &worker->err))
            return false;
    }
    return true;
}

static void finish_chunks(struct worker *worker) {
    do
        worker->failed = !check_encoding(worker) || !visit_rows(worker);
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

static void mark_suspects(struct reading *reading) {
    for (int byte = 0; byte <= ' '; byte++)
        reading->suspect[byte] = true;
    for (const char *const *word = total_words; *word; word++) {
        const unsigned char first = (unsigned char)**word;
        reading->suspect[first] = reading->suspect[first < 0x80 ? first ^ 32 : first] = true;
    }
    reading->suspect['"'] = reading->suspect[(unsigned char)reading->table->delimiter] = true;
    if (reading->table->width)
        reading->suspect[(unsigned char)reading->table->names[0][0]] = true;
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
    table->unreadable = table->unspooled;
    table->asides = (struct wf_problems){0};
    for (struct worker *worker = workers; worker < workers + count; worker++) {
        if (worker != workers)
            pthread_join(worker->thread, NULL);
        wf_problems_merge(&table->unreadable, &worker->unreadable);
        wf_problems_merge(&table->asides, &worker->asides);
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
        workers[i].context =
            i ? (char *)scan->contexts + (size_t)i * scan->context_size : scan->contexts;
        workers[i].chunk.engine = wf_csv_engine();
        /* The spare cells keep two threads off one cache line. */
        workers[i].cells = WF_NEW_ARRAY(arena, struct wf_str, table->width + 8);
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
    /* Decoding works in place, so no column may be listed twice. */
    scan.columns = wf_columns_once(&arena, table->width, asked->columns);
    struct reading reading = {
        .table = table, .scan = &scan, .next_line = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    mark_suspects(&reading);
    bool done = true;
    if (!table->spooled) {
        reading.source = wf_table_source(table, &arena, err);
        done = reading.source && (scan.sample || check_unchanged(table, reading.source, err));
    }
    done = done && run_workers(table, &reading, &arena, err);
    wf_buf_free(&reading.rest);
    wf_arena_release(&arena);
    return done;
}

bool wf_table_each(struct wf_table *table, wf_row_visitor *visit, void *context,
                   struct wf_error *err) {
    return wf_table_scan(table, &(struct wf_scan){.visit = visit, .contexts = context}, err);
}
