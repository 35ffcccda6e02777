/* Values in columns: small ones in place, large ones once for each run. */
#include "base/digest.h"
#include "base/json.h"
#include "journal/connection.h"
#include "journal/db.h"

enum { LARGEST_INLINE_BYTES = 512, LARGEST_COPIED_BYTES = 1 << 20 };

const char *wf_db_json(struct wf_arena *arena, const struct wf_value *value) {
    return value ? wf_json(arena, value) : NULL;
}

static struct wf_stored as_blob(struct wf_arena *arena, const char *json) {
    /* No JSON starts with '#'. */
    return (struct wf_stored){wf_format(arena, "#%.40s", wf_digest_bytes(wf_str_of(json)).hex),
                              json};
}

struct wf_stored wf_db_pack(const struct wf_sealer *sealer, const struct wf_value *value) {
    return wf_db_pack_text(sealer->masker.arena, wf_seal(sealer, value));
}

struct wf_stored wf_db_pack_text(struct wf_arena *arena, const char *json) {
    if (!json || strlen(json) <= LARGEST_INLINE_BYTES)
        return (struct wf_stored){.column = json};
    return as_blob(arena, json);
}

struct wf_stored wf_db_pack_blob(const struct wf_sealer *sealer, const struct wf_value *value) {
    return as_blob(sealer->masker.arena, wf_seal(sealer, value));
}

static const char insert_blob[] = "INSERT OR IGNORE INTO blobs(run, hash, data) VALUES (?, ?, ?)";

const char *wf_tx_store(struct wf_tx *tx, int64_t run, struct wf_stored stored) {
    if (stored.blob)
        wf_tx_run(tx,
                  SQL(insert_blob, SQL_INT(run), SQL_TEXT(stored.column), SQL_TEXT(stored.blob)));
    return stored.column;
}

void wf_tx_store_output(struct wf_tx *tx, int64_t run, struct wf_stored stored) {
    const size_t length = stored.blob ? strlen(stored.blob) : 0;
    if (length <= LARGEST_COPIED_BYTES) {
        wf_tx_store(tx, run, stored);
        return;
    }
    const int64_t row = wf_tx_insert(
        tx, SQL("INSERT OR IGNORE INTO blobs(run, hash, data) VALUES (?, ?, zeroblob(?))",
                SQL_INT(run), SQL_TEXT(stored.column), SQL_INT((int64_t)length)));
    sqlite3_blob *blob = NULL;
    if (row &&
        (sqlite3_blob_open(tx->journal->db, "main", "blobs", "data", row, 1, &blob) != SQLITE_OK ||
         sqlite3_blob_write(blob, stored.blob, (int)length, 0) != SQLITE_OK))
        tx->ok = wf_db_sql_error(tx->journal, tx->err);
    sqlite3_blob_close(blob);
}

const char *wf_db_defer_store(struct wf_journal *journal, int64_t run, struct wf_stored stored) {
    if (stored.blob)
        wf_db_defer(journal,
                    SQL(insert_blob, SQL_INT(run), SQL_TEXT(stored.column), SQL_TEXT(stored.blob)));
    return stored.column;
}
