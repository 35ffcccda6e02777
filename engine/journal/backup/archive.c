#include "journal/backup/archive.h"

#include "journal/folder.h"

#include <nettle/siv-cmac.h>

static const uint8_t purpose[] = "wfrun backup";

static bool check(struct wf_archive *archive, bool has_worked) {
    if (archive->ok && !has_worked)
        archive->ok = WF_FAIL(archive->err, WF_ERR_STATE, "cannot use '%s': %s", archive->name,
                              sqlite3_errmsg(archive->db));
    return archive->ok;
}

struct wf_archive wf_archive_open(const char *path, const char *name, bool writes,
                                  struct wf_error *err) {
    struct wf_archive archive = {.name = name, .err = err, .ok = true};
    check(&archive,
          sqlite3_open_v2(path, &archive.db, writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY,
                          NULL) == SQLITE_OK);
    /* What is written to is a draft, which is synced before it gets its name. */
    if (writes)
        wf_archive_run(&archive, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    return archive;
}

bool wf_archive_close(struct wf_archive *archive) {
    sqlite3_close(archive->db);
    return archive->ok;
}

bool wf_is_backup(const char *path) {
    struct wf_error ignored;
    struct wf_archive archive = wf_archive_open(path, path, false, &ignored);
    wf_archive_number(&archive, "SELECT taken FROM backup");
    wf_archive_number(&archive, "SELECT mode FROM backup_files LIMIT 1");
    return wf_archive_close(&archive);
}

bool wf_archive_run(struct wf_archive *archive, const char *sql) {
    return archive->ok &&
           check(archive, sqlite3_exec(archive->db, sql, NULL, NULL, NULL) == SQLITE_OK);
}

sqlite3_stmt *wf_archive_prepare(struct wf_archive *archive, const char *sql) {
    sqlite3_stmt *statement = NULL;
    if (archive->ok)
        check(archive, sqlite3_prepare_v2(archive->db, sql, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

bool wf_archive_step(struct wf_archive *archive, sqlite3_stmt *statement) {
    const int code = archive->ok ? sqlite3_step(statement) : SQLITE_DONE;
    if (code == SQLITE_ROW)
        return true;
    check(archive, code == SQLITE_DONE);
    sqlite3_reset(statement);
    return false;
}

int64_t wf_archive_number(struct wf_archive *archive, const char *sql) {
    sqlite3_stmt *statement = wf_archive_prepare(archive, sql);
    const int64_t number =
        wf_archive_step(archive, statement) ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return number;
}

struct wf_str wf_archive_bytes(sqlite3_stmt *row, int column) {
    const char *bytes = (const char *)sqlite3_column_text(row, column);
    return (struct wf_str){bytes ? bytes : "", (size_t)sqlite3_column_bytes(row, column)};
}

bool wf_is_tenants_secret(const char *path) { return wf_starts_with(path, WF_SECRETS_FOLDER "/"); }

struct wf_str wf_archive_seal(struct wf_arena *arena, const struct wf_seal_key *key,
                              const char *path, struct wf_str plain) {
    struct siv_cmac_aes256_ctx cipher;
    siv_cmac_aes256_set_key(&cipher, key->bytes);
    const size_t length = plain.len + SIV_DIGEST_SIZE;
    uint8_t *sealed = wf_arena_reserve(arena, length);
    siv_cmac_aes256_encrypt_message(&cipher, sizeof purpose, purpose, strlen(path),
                                    (const uint8_t *)path, length, sealed,
                                    (const uint8_t *)plain.ptr);
    return (struct wf_str){(const char *)sealed, length};
}

bool wf_archive_unseal(struct wf_arena *arena, const struct wf_seal_key *key, const char *path,
                       struct wf_str sealed, struct wf_str *plain) {
    if (sealed.len < SIV_DIGEST_SIZE)
        return false;
    struct siv_cmac_aes256_ctx cipher;
    siv_cmac_aes256_set_key(&cipher, key->bytes);
    uint8_t *bytes = wf_arena_reserve(arena, sealed.len);
    *plain = (struct wf_str){(const char *)bytes, sealed.len - SIV_DIGEST_SIZE};
    return siv_cmac_aes256_decrypt_message(&cipher, sizeof purpose, purpose, strlen(path),
                                           (const uint8_t *)path, plain->len, bytes,
                                           (const uint8_t *)sealed.ptr);
}
