/* Transactions that wait for each other, and so share a commit. */
#include "base/file.h"
#include "journal/connection.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

enum { WRITERS = 8 };

struct writer {
    pthread_t thread;
    int64_t number;
    bool gives_up, ok, was_visible;
    struct wf_error err;
};

static char folder[64];
static struct wf_journal *journal;
static struct writer writers[WRITERS];

static int set_up(void **state) {
    (void)state;
    strcpy(folder, "/tmp/wfrun-group-XXXXXX");
    journal = mkdtemp(folder) ? wf_journal_open(folder, true, &(struct wf_error){0}) : NULL;
    return !journal;
}

static int tear_down(void **state) {
    (void)state;
    wf_journal_close(journal);
    return !wf_remove_tree(folder, &(struct wf_error){0});
}

static const char insert[] = "INSERT INTO notes(run, key, value) VALUES (?, '', '')";

/* As another process would. */
static bool is_stored(int64_t number) {
    sqlite3 *db;
    sqlite3_stmt *query;
    sqlite3_open(journal->path, &db);
    sqlite3_busy_timeout(db, 30000);
    sqlite3_prepare_v2(db, "SELECT 1 FROM notes WHERE run = ?", -1, &query, NULL);
    sqlite3_bind_int64(query, 1, number);
    const bool found = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    sqlite3_close(db);
    return found;
}

static void *write_note(void *argument) {
    struct writer *writer = argument;
    wf_db_defer(journal, SQL(insert, SQL_INT(-writer->number)));
    struct wf_tx tx = wf_tx_begin(journal, &writer->err);
    wf_tx_run(&tx, SQL(insert, SQL_INT(writer->number)));
    if (writer->gives_up)
        wf_tx_run(&tx, SQL(insert, SQL_INT(writer->number)));
    writer->ok = wf_tx_commit(&tx, writer->number % 2 ? WF_SURVIVE_KILL : WF_SURVIVE_POWER_CUT);
    writer->was_visible = is_stored(writer->number);
    return NULL;
}

/* Returns how the transaction ended behind which they all queued. */
static bool write_together(void) {
    struct wf_error err;
    struct wf_tx tx = wf_tx_begin(journal, &err);
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){.number = i + 1, .gives_up = i % 3 == 1};
        pthread_create(&writers[i].thread, NULL, write_note, &writers[i]);
    }
    while (atomic_load(&journal->coming_writers) < WRITERS)
        usleep(1000);
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_KILL);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(writers[i].thread, NULL);
    return ok;
}

static void test_they_share_one_commit_and_each_fails_alone(void **state) {
    (void)state;
    assert_true(write_together());
    assert_int_equal(atomic_load(&journal->commits), 1);
    for (int i = 0; i < WRITERS; i++) {
        assert_int_equal(writers[i].ok, !writers[i].gives_up);
        assert_int_equal(writers[i].was_visible, writers[i].ok);
        assert_true(is_stored(-writers[i].number));
    }
}

static int refuse(void *context) { return context == NULL; }

static void test_a_failed_commit_fails_them_all_and_loses_nothing_deferred(void **state) {
    (void)state;
    sqlite3_commit_hook(journal->db, refuse, NULL);
    assert_false(write_together());
    sqlite3_commit_hook(journal->db, NULL, NULL);
    assert_true(wf_journal_flush(journal, &(struct wf_error){0}));
    for (int i = 0; i < WRITERS; i++) {
        assert_false(writers[i].ok || is_stored(writers[i].number));
        assert_int_equal(writers[i].err.kind, WF_ERR_STATE);
        assert_true(is_stored(-writers[i].number));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_they_share_one_commit_and_each_fails_alone, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            test_a_failed_commit_fails_them_all_and_loses_nothing_deferred, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
