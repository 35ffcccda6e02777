/* Folds the rows whose keys are written alike. A full table is written out and starts afresh, since
 * SQLite adds up the folds of one group, however many there are. */
#include "table/sql/worker.h"

#include "table/sql/sum.h"

enum { SLACK = 8 };

union part {
    struct wf_sql_sum sum;
    struct wf_sql_value extreme; /* zeroed, it has no type */
};

struct group {
    int64_t line, rows; /* the first one's, and how many */
    union part parts[];
};

struct fold {
    struct wf_keyed groups;
    struct wf_sql_value *added;
    /* A fold must pass WHERE again, so it borrows the tested cells of a row that did. */
    struct wf_buf witness;
    bool has_witness;
};

static void release(void *object) {
    struct fold *fold = object;
    wf_keyed_free(&fold->groups);
    wf_buf_free(&fold->witness);
}

static void begin(struct wf_sql_worker *worker, struct wf_arena *arena) {
    struct fold *fold = worker->state = WF_NEW(arena, struct fold);
    const size_t measures = worker->plan->measure_count;
    fold->groups.record_size = sizeof(struct group) + measures * sizeof(union part);
    fold->added = WF_NEW_ARRAY(arena, struct wf_sql_value, 1 + measures);
    wf_arena_defer(arena, release, fold);
}

static void keep_witness(struct wf_sql_worker *worker, const struct wf_row *row) {
    struct fold *fold = worker->state;
    const struct wf_sql_plan *plan = worker->plan;
    size_t bytes = SLACK;
    for (size_t i = 0; i < plan->condition_count; i++)
        bytes += row->cells[plan->conditions[i].column].len;
    char *at = memset(wf_buf_reserve(&fold->witness, bytes), 0, bytes);
    for (size_t i = 0; i < plan->condition_count; i++) {
        const struct wf_str cell = row->cells[plan->conditions[i].column];
        worker->cells[plan->conditions[i].column] = (struct wf_str){at, cell.len};
        at = mempcpy(at, cell.ptr, cell.len);
    }
    fold->has_witness = true;
}

static bool too_large(struct wf_error *err) {
    return WF_FAIL(err, WF_ERR_INPUT, "the query failed: " WF_SUM_TOO_LARGE);
}

static void keep_extreme(struct wf_sql_value *kept, struct wf_sql_value value, bool wants_least) {
    if (!value.type || value.type == SQLITE_NULL)
        return;
    const bool are_whole = value.type == SQLITE_INTEGER && kept->type == SQLITE_INTEGER;
    const bool is_less =
        are_whole ? value.integer < kept->integer : wf_sql_double(value) < wf_sql_double(*kept);
    if (!kept->type || is_less == wants_least)
        *kept = value;
}

static bool add_any(struct wf_sql_worker *worker, const struct wf_sql_measure *measure,
                    const struct wf_row *row, union part *part) {
    char buffer[WF_DATE_TEXT];
    struct wf_sql_value value = wf_sql_cell(&worker->readers[measure->column], row, buffer);
    if (measure->factor >= 0)
        value = wf_sql_product(value, wf_sql_cell(&worker->readers[measure->factor], row, buffer));
    if (value.type == SQLITE_NULL)
        return true;
    if (measure->figure == WF_SQL_SUM)
        return wf_sql_sum_add(&part->sum, value, 1);
    if (measure->figure == WF_SQL_COUNT)
        part->sum.count++;
    else
        keep_extreme(&part->extreme, value, measure->figure == WF_SQL_MIN);
    return true;
}

/* A plain number, or a product of under 15 digits, is what its double would turn back into. */
static bool add_sums(struct wf_sql_worker *worker, size_t at, const struct wf_picks *picks,
                     void *const *groups) {
    const struct wf_sql_measure *measure = &worker->plan->measures[at];
    const bool multiplies = measure->factor >= 0;
    const bool is_real = worker->readers[measure->column].has_fractions ||
                         (multiplies && worker->readers[measure->factor].has_fractions);
    struct wf_plain_number numbers[WF_BATCH_ROWS], factors[WF_BATCH_ROWS];
    wf_sql_plain_numbers(&worker->readers[measure->column], picks, numbers);
    if (multiplies)
        wf_sql_plain_numbers(&worker->readers[measure->factor], picks, factors);
    for (size_t i = 0; i < picks->count; i++) {
        union part *part = &((struct group *)groups[i])->parts[at];
        const int64_t units = (int64_t)numbers[i].units * (multiplies ? factors[i].units : 1);
        const int scale = (int)(numbers[i].scale + (multiplies ? factors[i].scale : 0));
        if (scale > WF_MAX_SCALE || units >= wf_powers_of_ten[15]) {
            if (!add_any(worker, measure, &picks->rows[picks->at[i]], part))
                return false;
            continue;
        }
        struct wf_decimal sum = {part->sum.units, part->sum.scale};
        if (!wf_decimal_add(&sum, &(struct wf_decimal){units, scale}))
            return false;
        part->sum = (struct wf_sql_sum){sum.units, part->sum.count + 1, part->sum.reals + is_real,
                                        sum.scale};
    }
    return true;
}

static bool write_groups(struct wf_sql_worker *worker, struct wf_error *err) {
    struct fold *fold = worker->state;
    const struct wf_sql_plan *plan = worker->plan;
    for (struct group *group = NULL; (group = wf_keyed_next(&fold->groups, group));) {
        wf_keyed_cells(&fold->groups, group, plan->keys, worker->cells);
        if (plan->join.folds_keys)
            worker->cells[plan->join.column] =
                wf_sql_keys_example(worker->keys, wf_keyed_tag(&fold->groups, group));
        fold->added[0] = (struct wf_sql_value){SQLITE_INTEGER, .integer = group->rows};
        for (size_t i = 0; i < plan->measure_count; i++) {
            const union part *part = &group->parts[i];
            if (plan->measures[i].figure < WF_SQL_MIN)
                fold->added[1 + i] = (struct wf_sql_value){
                    SQLITE_BLOB, .text = {(const char *)part, sizeof part->sum}};
            else
                fold->added[1 + i] =
                    part->extreme.type ? part->extreme : (struct wf_sql_value){.type = SQLITE_NULL};
        }
        if (!wf_sql_write(worker->writer, &(struct wf_row){worker->cells, group->line, NULL},
                          fold->added, err))
            return false;
    }
    wf_keyed_clear(&fold->groups);
    return true;
}

static bool take(struct wf_sql_worker *worker, const struct wf_picks *picks, const int32_t *classes,
                 struct wf_error *err) {
    struct fold *fold = worker->state;
    const struct wf_sql_plan *plan = worker->plan;
    void *groups[WF_BATCH_ROWS];
    if (!fold->has_witness)
        keep_witness(worker, &picks->rows[picks->at[0]]);
    wf_keyed_find(&fold->groups, picks, plan->keys, classes, groups);
    for (size_t i = 0; i < picks->count; i++) {
        struct group *group = groups[i];
        if (group->rows++)
            continue;
        group->line = picks->rows[picks->at[i]].line;
        if (classes)
            wf_sql_keys_offer(worker->keys, &worker->readers[plan->join.column],
                              &picks->rows[picks->at[i]], classes[i]);
    }
    for (size_t at = 0; at < plan->measure_count; at++) {
        const bool is_sum = plan->measures[at].figure == WF_SQL_SUM;
        if (is_sum && !add_sums(worker, at, picks, groups))
            return too_large(err);
        for (size_t i = 0; !is_sum && i < picks->count; i++)
            add_any(worker, &plan->measures[at], &picks->rows[picks->at[i]],
                    &((struct group *)groups[i])->parts[at]);
    }
    return wf_keyed_bytes(&fold->groups) < worker->budget || write_groups(worker, err);
}

static bool merge_group(const struct wf_sql_plan *plan, struct group *into,
                        const struct group *from) {
    into->line = into->rows && into->line < from->line ? into->line : from->line;
    into->rows += from->rows;
    for (size_t i = 0; i < plan->measure_count; i++) {
        if (plan->measures[i].figure >= WF_SQL_MIN)
            keep_extreme(&into->parts[i].extreme, from->parts[i].extreme,
                         plan->measures[i].figure == WF_SQL_MIN);
        else if (!wf_sql_sum_merge(&into->parts[i].sum, &from->parts[i].sum))
            return false;
    }
    return true;
}

/* That costs far less than for SQLite to store and sort a group twice. */
static bool merge(struct wf_sql_worker *worker, struct fold *from, struct wf_error *err) {
    struct fold *into = worker->state;
    void *next = wf_keyed_next(&from->groups, NULL);
    while (next) {
        void *others[WF_BATCH_ROWS], *groups[WF_BATCH_ROWS];
        size_t count = 0;
        for (; next && count < WF_BATCH_ROWS; next = wf_keyed_next(&from->groups, next))
            others[count++] = next;
        wf_keyed_find_like(&into->groups, others, count, groups);
        for (size_t i = 0; i < count; i++)
            if (!merge_group(worker->plan, groups[i], others[i]))
                return too_large(err);
        if (wf_keyed_bytes(&into->groups) > worker->budget * 5 / 4 && !write_groups(worker, err))
            return false;
    }
    wf_keyed_free(&from->groups);
    return true;
}

static bool finish(struct wf_sql_worker *const *workers, size_t count, sqlite3 *db,
                   struct wf_error *err) {
    (void)db;
    struct wf_sql_worker *first = NULL;
    for (size_t i = 0; i < count; i++) {
        struct fold *fold = workers[i]->state;
        if (first && !merge(first, fold, err))
            return false;
        first = !first && fold->has_witness ? workers[i] : first;
    }
    return !first || write_groups(first, err);
}

const struct wf_sql_method wf_sql_fold = {begin, take, finish};
