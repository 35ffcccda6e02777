/* Values in columns: small ones in place, large ones once for each run. */
#include "base/digest.h"
#include "base/json.h"
#include "journal/db.h"

enum { LARGEST_INLINE_BYTES = 512 };

const char *wf_db_json(struct wf_arena *arena, const struct wf_value *value) {
    return value ? wf_json(arena, value) : NULL;
}

static struct wf_stored as_blob(struct wf_arena *arena, const char *json) {
    /* No JSON starts with '#'. */
    return (struct wf_stored){wf_format(arena, "#%.40s", wf_digest_bytes(wf_str_of(json)).hex),
                              json};
}

struct wf_stored wf_db_pack(struct wf_arena *arena, const struct wf_value *value) {
    const char *json = wf_db_json(arena, value);
    if (!json || strlen(json) <= LARGEST_INLINE_BYTES)
        return (struct wf_stored){.column = json};
    return as_blob(arena, json);
}

struct wf_stored wf_db_pack_blob(struct wf_arena *arena, const struct wf_value *value) {
    return as_blob(arena, wf_json(arena, value));
}

static const char insert_blob[] = "INSERT OR IGNORE INTO blobs(run, hash, data) VALUES (?, ?, ?)";

const char *wf_tx_store(struct wf_tx *tx, int64_t run, struct wf_stored stored) {
    if (stored.blob)
        wf_tx_run(tx,
                  SQL(insert_blob, SQL_INT(run), SQL_TEXT(stored.column), SQL_TEXT(stored.blob)));
    return stored.column;
}

const char *wf_db_defer_store(struct wf_journal *journal, int64_t run, struct wf_stored stored) {
    if (stored.blob)
        wf_db_defer(journal,
                    SQL(insert_blob, SQL_INT(run), SQL_TEXT(stored.column), SQL_TEXT(stored.blob)));
    return stored.column;
}
