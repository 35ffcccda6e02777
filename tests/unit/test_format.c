#include "unit.h"

#include "journal/format.h"

static const char *const schemas[] = {
    "CREATE TABLE notes(text); INSERT INTO notes VALUES ('kept')",
    "CREATE TABLE notes(text, added DEFAULT 7)",
    "CREATE TABLE notes(text, added DEFAULT 7)",
};
static const char *const migrations[] = {
    "ALTER TABLE notes ADD COLUMN added DEFAULT 7",
    "UPDATE notes SET text = 'lost'; SELECT no_such_column FROM notes",
};

/* In memory, and alive for as long as the test's own connection. */
static sqlite3 *connect_to_state(void) {
    sqlite3 *db;
    assert_int_equal(sqlite3_open_v2("file:/state?vfs=memdb", &db,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI,
                                     NULL),
                     SQLITE_OK);
    return db;
}

static int set_up(void **state) {
    *state = connect_to_state();
    return 0;
}

static int tear_down(void **state) { return sqlite3_close(*state); }

static enum wf_format_result open_as(size_t version) {
    sqlite3 *db = connect_to_state();
    const enum wf_format_result result =
        wf_format_upgrade(db, &(struct wf_format){schemas[version - 1], migrations, version});
    sqlite3_close(db);
    return result;
}

static void assert_query(sqlite3 *db, const char *sql, const char *want) {
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    assert_string_equal((const char *)sqlite3_column_text(statement, 0), want);
    sqlite3_finalize(statement);
}

static void test_an_older_state_is_migrated_once(void **state) {
    assert_int_equal(open_as(1), WF_FORMAT_READY);
    assert_int_equal(open_as(2), WF_FORMAT_READY);
    assert_int_equal(open_as(2), WF_FORMAT_READY);
    assert_query(*state, "SELECT group_concat(text || added) FROM notes", "kept7");
    assert_query(*state, "PRAGMA user_version", "2");
}

static void test_a_failed_migration_leaves_the_old_version_whole(void **state) {
    assert_int_equal(open_as(1), WF_FORMAT_READY);
    assert_int_equal(open_as(3), WF_FORMAT_FAILED);
    assert_query(*state, "SELECT group_concat(name) FROM pragma_table_info('notes')", "text");
    assert_query(*state, "SELECT text FROM notes", "kept");
    assert_query(*state, "PRAGMA user_version", "1");
}

static void test_a_newer_state_is_refused(void **state) {
    assert_int_equal(open_as(2), WF_FORMAT_READY);
    assert_int_equal(open_as(1), WF_FORMAT_NEWER);
    assert_query(*state, "PRAGMA user_version", "2");
}

static void test_the_database_of_another_program_is_refused(void **state) {
    assert_int_equal(sqlite3_exec(*state, "CREATE TABLE theirs(x)", NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(open_as(1), WF_FORMAT_FOREIGN);
    assert_query(*state, "SELECT group_concat(name) FROM sqlite_master", "theirs");
}

#define STATE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        STATE_TEST(test_an_older_state_is_migrated_once),
        STATE_TEST(test_a_failed_migration_leaves_the_old_version_whole),
        STATE_TEST(test_a_newer_state_is_refused),
        STATE_TEST(test_the_database_of_another_program_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
