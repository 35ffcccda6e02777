/* Keeps the rows that too few others beat. A row is ranked by a number that never contradicts the
 * order of its value, so rows of the same rank all stay, and SQLite tells them apart. */
#include "table/sql/worker.h"

#include "table/read/sorter.h"

#include <math.h>

struct candidate {
    int64_t line;
    uint64_t rank; /* the lowest is the best */
};

struct top {
    uint64_t *best; /* a heap with the worst first */
    struct wf_keyed rows, spare;
};

static void release(void *object) {
    struct top *top = object;
    wf_keyed_free(&top->rows);
    wf_keyed_free(&top->spare);
}

static void begin(struct wf_sql_worker *worker, struct wf_arena *arena) {
    struct top *top = worker->state = WF_NEW(arena, struct top);
    top->best = WF_NEW_ARRAY(arena, uint64_t, worker->plan->top);
    memset(top->best, 0xFF, worker->plan->top * sizeof *top->best);
    top->rows.record_size = top->spare.record_size = sizeof(struct candidate);
    wf_arena_defer(arena, release, top);
}

/* Half a byte is enough for each character of a date. */
static uint64_t rank_of_text(struct wf_str text, bool is_date) {
    uint64_t rank = 0;
    for (size_t i = 0; i < (is_date ? 16 : 8); i++) {
        const unsigned char byte = i < text.len ? (unsigned char)text.ptr[i] : 0;
        rank = is_date ? rank << 4 | (byte < '-' ? 0 : byte - '-') : rank << 8 | byte;
    }
    return rank;
}

static void rank_picks(struct wf_sql_worker *worker, const struct wf_picks *picks,
                       uint64_t *ranks) {
    const struct wf_sql_order order = worker->plan->order[0];
    struct wf_column_survey *column = &worker->readers[order.column];
    const uint64_t flip = order.direction.descending ? UINT64_MAX : 0;
    const uint64_t of_null = order.direction.nulls_first ? 0 : UINT64_MAX;
    if (column->type == WF_COLUMN_NUMBER) {
        double numbers[WF_BATCH_ROWS];
        wf_sql_doubles(column, picks, numbers);
        for (size_t i = 0; i < picks->count; i++)
            ranks[i] = isnan(numbers[i]) ? of_null : wf_key_of_double(numbers[i]) ^ flip;
        return;
    }
    for (size_t i = 0; i < picks->count; i++) {
        char buffer[WF_DATE_TEXT];
        const struct wf_sql_value value = wf_sql_cell(column, &picks->rows[picks->at[i]], buffer);
        ranks[i] = value.type == SQLITE_NULL
                       ? of_null
                       : rank_of_text(value.text, column->type == WF_COLUMN_DATE) ^ flip;
    }
}

static void replace_worst(uint64_t *heap, size_t count, uint64_t rank) {
    size_t at = 0;
    for (size_t child; (child = at * 2 + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= rank)
            break;
        heap[at] = heap[child];
    }
    heap[at] = rank;
}

static bool write_rows(struct wf_sql_worker *worker, uint64_t worst, struct wf_error *err) {
    struct top *top = worker->state;
    for (struct candidate *row = NULL; (row = wf_keyed_next(&top->rows, row));) {
        if (row->rank > worst)
            continue;
        wf_keyed_cells(&top->rows, row, worker->input->read, worker->cells);
        if (!wf_sql_write(worker->writer, &(struct wf_row){worker->cells, row->line, NULL}, NULL,
                          err))
            return false;
    }
    wf_keyed_clear(&top->rows);
    return true;
}

static bool prune(struct wf_sql_worker *worker, struct wf_error *err) {
    struct top *top = worker->state;
    for (struct candidate *row = NULL; (row = wf_keyed_next(&top->rows, row));) {
        void *copy;
        if (row->rank <= top->best[0]) {
            wf_keyed_find_like(&top->spare, (void *[]){row}, 1, &copy);
            *(struct candidate *)copy = *row;
        }
    }
    const struct wf_keyed kept = top->spare;
    top->spare = top->rows;
    top->rows = kept;
    wf_keyed_clear(&top->spare);
    return top->rows.entries.length < worker->budget / 8 || write_rows(worker, top->best[0], err);
}

static bool take(struct wf_sql_worker *worker, const struct wf_picks *picks, const int32_t *classes,
                 struct wf_error *err) {
    (void)classes;
    struct top *top = worker->state;
    uint64_t ranks[WF_BATCH_ROWS];
    int32_t tags[WF_BATCH_ROWS]; /* keep equal rows apart */
    struct wf_picks kept = {.rows = picks->rows};
    rank_picks(worker, picks, ranks);
    for (size_t i = 0; i < picks->count; i++) {
        if (ranks[i] > top->best[0])
            continue;
        replace_worst(top->best, worker->plan->top, ranks[i]);
        tags[kept.count] = (int32_t)(uint32_t)picks->rows[picks->at[i]].line;
        ranks[kept.count] = ranks[i];
        kept.at[kept.count++] = picks->at[i];
    }
    if (!kept.count)
        return true;
    void *records[WF_BATCH_ROWS];
    wf_keyed_find(&top->rows, &kept, worker->input->read, tags, records);
    for (size_t i = 0; i < kept.count; i++)
        *(struct candidate *)records[i] = (struct candidate){kept.rows[kept.at[i]].line, ranks[i]};
    return top->rows.entries.length < worker->budget / 4 || prune(worker, err);
}

static bool finish(struct wf_sql_worker *const *workers, size_t count, sqlite3 *db,
                   struct wf_error *err) {
    (void)db;
    uint64_t worst = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const struct top *top = workers[i]->state;
        worst = top->best[0] < worst ? top->best[0] : worst;
    }
    for (size_t i = 0; i < count; i++)
        if (!write_rows(workers[i], worst, err))
            return false;
    return true;
}

const struct wf_sql_method wf_sql_top = {begin, take, finish};
