/* The one connection to state.db, for the files of this folder alone. Statements are prepared once.
 * One mutex guards the connection, and a transaction holds it from its start to its end. Several
 * may share a commit (commit.c). */
#ifndef WF_JOURNAL_DB_H
#define WF_JOURNAL_DB_H

#include "journal/journal.h"
#include "journal/key.h"
#include "journal/sealing.h"

#include <sqlite3.h>

enum wf_sql_type { WF_SQL_INT, WF_SQL_REAL, WF_SQL_TEXT, WF_SQL_BYTES };

struct wf_sql_arg {
    enum wf_sql_type type;
    union {
        int64_t integer;
        double real;
        const char *text; /* NULL is SQL's null */
        struct wf_str bytes;
    };
};
#define SQL_INT(value) ((struct wf_sql_arg){WF_SQL_INT, .integer = (value)})
#define SQL_REAL(value) ((struct wf_sql_arg){WF_SQL_REAL, .real = (value)})
#define SQL_TEXT(value) ((struct wf_sql_arg){WF_SQL_TEXT, .text = (value)})
#define SQL_BYTES(value) ((struct wf_sql_arg){WF_SQL_BYTES, .bytes = (value)})

enum wf_row_table { WF_NO_ROW, WF_ROW_OF_STEPS, WF_ROW_OF_EVENTS, WF_ROW_TABLE_COUNT };

/* `text` is a literal: its address names the prepared statement. */
struct wf_sql {
    const char *text;
    const struct wf_sql_arg *args;
    size_t count;
    enum wf_row_table table;
};
/* One that touches only that table, and has all its arguments in one "VALUES (?, ...)", unnumbered.
 * Where many are deferred, they go in together. */
#define SQL_ROW(table, text, ...)                                                                  \
    ((struct wf_sql){text, (const struct wf_sql_arg[]){__VA_ARGS__},                               \
                     WF_COUNT(((const struct wf_sql_arg[]){__VA_ARGS__})), table})
#define SQL(text, ...) SQL_ROW(WF_NO_ROW, text, __VA_ARGS__)

/* A list with an object for each row; null columns are left out. A column whose name ends in
 * ":json" or ":whole" (see sealing.h) is parsed, one in ":time" is spelt as ISO text, and the
 * ending is dropped. */
const struct wf_value *wf_db_rows(struct wf_journal *journal, struct wf_arena *arena,
                                  struct wf_sql sql, struct wf_error *err);

/* For more rows than are worth making values of. `visit` must not use the journal. */
bool wf_db_scan(struct wf_journal *journal, struct wf_sql sql,
                void (*visit)(void *context, sqlite3_stmt *row), void *context,
                struct wf_error *err);

/* The first column of the last row; 0 without one. */
bool wf_db_number(struct wf_journal *journal, struct wf_sql sql, int64_t *number,
                  struct wf_error *err);

/* wf_key_within, for the column `key`, in a form that can use an index. */
#define KEY_WITHIN(outer)                                                                          \
    "key >= " outer " AND key < " outer " || char(127) AND"                                        \
    " instr('" WF_KEY_MARKS "', substr(key, length(" outer ") + 1, 1))"

/* A write transaction. After a failure each function does nothing, and the commit reports it. */
struct wf_tx {
    struct wf_journal *journal;
    struct wf_error *err;
    bool ok, has_savepoint;
};
struct wf_tx wf_tx_begin(struct wf_journal *journal, struct wf_error *err);
/* One that may leave what was deferred to a later transaction. */
struct wf_tx wf_tx_begin_light(struct wf_journal *journal, struct wf_error *err);
/* Returns the number of rows changed. */
int64_t wf_tx_run(struct wf_tx *tx, struct wf_sql sql);
/* Returns the new row's id. */
int64_t wf_tx_insert(struct wf_tx *tx, struct wf_sql sql);
const struct wf_value *wf_tx_rows(struct wf_tx *tx, struct wf_arena *arena, struct wf_sql sql);

enum wf_durability { WF_SURVIVE_KILL, WF_SURVIVE_POWER_CUT };
/* Rolls back instead when `tx->ok` is false. */
bool wf_tx_commit(struct wf_tx *tx, enum wf_durability durability);

/* One statement as a transaction of its own. */
bool wf_db_write(struct wf_journal *journal, struct wf_sql sql, enum wf_durability durability,
                 struct wf_error *err);
/* Runs it at the start of the next transaction that is not a light one, or sooner. */
void wf_db_defer(struct wf_journal *journal, struct wf_sql sql);
/* Makes even a light transaction take what has been deferred so far. */
void wf_db_hasten(struct wf_journal *journal);

/* A value ready for a column. A large one goes into `blobs`, once for each run, and the column
 * holds its hash. Read such a column through STORED(). */
struct wf_stored {
    const char *column; /* NULL for an absent value */
    const char *blob;   /* NULL for a small one */
};
struct wf_stored wf_db_pack(const struct wf_sealer *sealer, const struct wf_value *value);
/* For text that is sealed or masked already, or NULL. */
struct wf_stored wf_db_pack_text(struct wf_arena *arena, const char *text);
/* Into `blobs` whatever its size. */
struct wf_stored wf_db_pack_blob(const struct wf_sealer *sealer, const struct wf_value *value);
/* Both return the column's text. */
const char *wf_tx_store(struct wf_tx *tx, int64_t run, struct wf_stored stored);
const char *wf_db_defer_store(struct wf_journal *journal, int64_t run, struct wf_stored stored);
/* For a call's output. A large one is written in place, where a statement would first copy it. It
 * is then a BLOB, which SQL's JSON functions do not read. */
void wf_tx_store_output(struct wf_tx *tx, int64_t run, struct wf_stored stored);
#define STORED(run, column)                                                                        \
    "coalesce((SELECT data FROM blobs WHERE blobs.run = " run " AND hash = " column "), " column ")"

/* JSON for a column that is always small, and holds no secret; NULL for an absent value. */
const char *wf_db_json(struct wf_arena *arena, const struct wf_value *value);

#endif
