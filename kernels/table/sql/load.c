/* The largest table is loaded by the types of its first rows, while it is surveyed. Where the rest
 * shows other types, which is rare, it is loaded again. */
#include "table/sql/load.h"

#include "common/cpu.h"
#include "table/read/reader.h"
#include "table/sql/dialect.h"
#include "table/sql/sieve.h"
#include "table/sql/sum.h"
#include "table/sql/worker.h"

#include <sys/stat.h>

enum { BUDGET_BYTES = 32 << 20, BUDGET_BESIDE_JOIN = 12 << 20 };

struct loader {
    struct wf_sql_worker worker;
    const struct wf_sql_method *method;
    const struct wf_sql_keys *met; /* for a join's smaller table */
    size_t met_column;
    /* Rows of JSON may share a line, so those of a spool are numbered here. */
    bool numbers_rows;
    int64_t last_line;
    struct wf_row rows[WF_BATCH_ROWS];
};

/* One load of one table. */
struct pass {
    struct wf_sql_statement *statement;
    struct wf_sql_input *input;
    struct wf_sql_plan plan;
    struct wf_arena arena;
    struct wf_sql_keys *keys;
    const struct pass *larger; /* for a join's smaller table */
    struct loader *loaders;
    struct wf_scan scan;
};

static bool take_each(struct wf_sql_worker *worker, const struct wf_picks *picks,
                      const int32_t *classes, struct wf_error *err) {
    (void)classes;
    for (size_t i = 0; i < picks->count; i++)
        if (!wf_sql_write(worker->writer, &picks->rows[picks->at[i]], NULL, err))
            return false;
    return true;
}

static bool visit(void *context, const struct wf_row *rows, size_t count, struct wf_error *err) {
    struct loader *loader = context;
    struct wf_sql_worker *worker = &loader->worker;
    const struct wf_sql_join *join = &worker->plan->join;
    for (size_t i = 0; loader->numbers_rows && i < count; i++)
        loader->rows[i] = (struct wf_row){rows[i].cells, ++loader->last_line, rows[i].problems};
    struct wf_picks picks;
    int32_t classes[WF_BATCH_ROWS];
    wf_pick_all(&picks, loader->numbers_rows ? loader->rows : rows, count);
    wf_sql_sieve(worker->plan, worker->readers, &picks);
    if (worker->keys)
        wf_sql_keys_match(worker->keys, &worker->readers[join->column], &picks, classes);
    if (loader->met)
        wf_sql_keys_keep_met(loader->met, &worker->readers[loader->met_column], &picks);
    return !picks.count ||
           loader->method->take(worker, &picks, join->folds_keys ? classes : NULL, err);
}

static bool keeps_every_row(const struct pass *pass) {
    return pass->plan.way == WF_SQL_ROWS && !pass->plan.condition_count &&
           !pass->plan.join.partner && !pass->larger;
}

static void begin_loader(struct pass *pass, struct wf_sql_store *store, struct loader *loader) {
    static const struct wf_sql_method each = {.take = take_each};
    static const struct wf_sql_method *const methods[] = {[WF_SQL_ROWS] = &each,
                                                          [WF_SQL_TOP] = &wf_sql_top,
                                                          [WF_SQL_FOLD] = &wf_sql_fold,
                                                          [WF_SQL_WINDOW] = &wf_sql_window};
    struct wf_arena *arena = &pass->arena;
    const struct wf_table *table = pass->input->table;
    struct wf_column_survey *readers = wf_sql_input_readers(pass->input, arena);
    loader->worker = (struct wf_sql_worker){
        .plan = &pass->plan,
        .input = pass->input,
        .keys = pass->keys,
        .readers = readers,
        .writer = wf_sql_writer_new(arena, store, readers),
        .cells = WF_NEW_ARRAY(arena, struct wf_str, table->width + 1),
        .budget = (pass->keys ? BUDGET_BESIDE_JOIN : BUDGET_BYTES) / (size_t)pass->scan.threads};
    loader->method = methods[pass->plan.way];
    loader->numbers_rows = table->spooled;
    if (pass->larger) {
        loader->met = pass->larger->keys;
        loader->met_column = pass->larger->plan.join.partner_column;
    }
    if (loader->method->begin)
        loader->method->begin(&loader->worker, arena);
}

static bool begin(struct pass *pass, struct wf_error *err) {
    struct wf_sql_plan *plan = &pass->plan;
    if (plan->join.partner && !wf_sql_keys_read(&pass->arena, &plan->join, &pass->keys, err))
        return false;
    if (!pass->keys || !wf_sql_keys_have_classes(pass->keys))
        wf_sql_plan_unfold_join(pass->statement->arena, plan);
    /* SQLite takes rows on one thread, and fastest in order. */
    const bool in_order = keeps_every_row(pass);
    const int threads = in_order || pass->input->table->spooled ? 1 : wf_cpu_threads();
    struct wf_sql_store *store =
        wf_sql_store_open(&pass->arena, pass->statement->db, pass->input,
                          plan->way == WF_SQL_FOLD ? 1 + plan->measure_count : 0, in_order, err);
    if (!store)
        return false;
    pass->loaders = WF_NEW_ARRAY(&pass->arena, struct loader, (size_t)threads);
    pass->scan = (struct wf_scan){.visit_batch = visit,
                                  .contexts = pass->loaders,
                                  .context_size = sizeof *pass->loaders,
                                  .threads = threads,
                                  .columns = pass->input->read};
    for (int i = 0; i < threads; i++)
        begin_loader(pass, store, &pass->loaders[i]);
    return true;
}

static bool finish(struct pass *pass, struct wf_error *err) {
    struct wf_sql_worker *workers[WF_MAX_THREADS] = {0};
    const size_t count = (size_t)pass->scan.threads;
    const struct wf_sql_method *method = pass->loaders->method;
    for (size_t i = 0; i < count; i++)
        workers[i] = &pass->loaders[i].worker;
    if (method->finish && !method->finish(workers, count, pass->statement->db, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!wf_sql_flush(workers[i]->writer, err))
            return false;
    return true;
}

static bool load_known(struct pass *pass, bool largest, struct wf_error *err) {
    wf_arena_release(&pass->arena);
    pass->keys = NULL;
    pass->plan = wf_sql_plan(pass->statement, pass->input, largest);
    return begin(pass, err) && wf_table_scan(pass->input->table, &pass->scan, err) &&
           finish(pass, err);
}

static bool load_largest(struct pass *pass, struct wf_error *err) {
    struct wf_sql_input *input = pass->input;
    if (!wf_sql_input_guess(input, err))
        return false;
    const struct wf_column_survey *guessed = input->columns;
    const struct wf_sql_statement written = *pass->statement;
    (void)wf_sql_fit_to_types(pass->statement, &(struct wf_error){0}); /* a guess refuses nothing */
    pass->plan = wf_sql_plan(pass->statement, input, true);
    const bool goes_along = !keeps_every_row(pass);
    if ((goes_along && !begin(pass, err)) ||
        !wf_sql_input_survey(input, goes_along ? &pass->scan : NULL, err))
        return false;
    *pass->statement = written;
    if (!wf_sql_fit_to_types(pass->statement, err))
        return false;
    bool is_loaded = goes_along;
    for (size_t i = 0; i < input->read.count; i++)
        is_loaded &= wf_sql_reads_alike(&guessed[input->read.items[i]],
                                        &input->columns[input->read.items[i]]);
    return is_loaded ? finish(pass, err) : load_known(pass, true, err);
}

static uint64_t size_of(const struct wf_table *table) {
    struct stat status;
    if (table->spooled)
        return wf_scratch_size(&table->spool);
    return stat(table->path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static bool blame(const struct wf_sql_statement *statement, const struct wf_sql_input *input,
                  struct wf_error *err) {
    if (input != statement->inputs)
        wf_error_prefix(err, "table '%s': ", input->name);
    return false;
}

static bool load_all(struct pass *largest, struct wf_error *err) {
    struct wf_sql_statement *statement = largest->statement;
    struct wf_sql_input *const end = statement->inputs + statement->input_count;
    for (struct wf_sql_input *input = statement->inputs; input < end; input++)
        if (input != largest->input && !wf_sql_input_survey(input, NULL, err))
            return blame(statement, input, err);
    if (!load_largest(largest, err))
        return blame(statement, largest->input, err);
    for (struct wf_sql_input *input = statement->inputs; input < end; input++) {
        const bool is_partner = largest->keys && input == largest->plan.join.partner;
        struct pass pass = {
            .statement = statement, .input = input, .larger = is_partner ? largest : NULL};
        const bool done = input == largest->input || load_known(&pass, false, err);
        wf_arena_release(&pass.arena);
        if (!done)
            return blame(statement, input, err);
    }
    const bool ready = largest->plan.way != WF_SQL_FOLD || wf_sql_use_folded_sums(statement->db);
    return (ready && sqlite3_exec(statement->db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK) ||
           wf_sql_failed(statement->db, err);
}

const char *wf_sql_load(const struct wf_sql_statement *statement, struct wf_error *err) {
    struct wf_sql_statement fitted = *statement;
    struct pass largest = {.statement = &fitted, .input = statement->inputs};
    for (size_t i = 1; i < statement->input_count; i++)
        if (size_of(statement->inputs[i].table) > size_of(largest.input->table))
            largest.input = &statement->inputs[i];
    const bool done = load_all(&largest, err);
    wf_arena_release(&largest.arena);
    return done ? largest.plan.sql : NULL;
}
