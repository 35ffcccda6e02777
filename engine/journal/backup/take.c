/* Taking a backup. Tools may be at work in the folders that it reads, so it follows no link that
 * one of them could have made, and passes over what has gone meanwhile. */
#include "base/clock.h"
#include "base/file.h"
#include "journal/backup/archive.h"
#include "journal/backup/backup.h"
#include "journal/connection.h"
#include "journal/folder.h"
#include "journal/lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PART_BYTES = 1 << 20 };

struct taking {
    struct wf_journal *journal;
    struct wf_archive archive;
    sqlite3_stmt *insert;
    char *part;
    struct stat own[2]; /* the draft and the backup that it replaces, which may lie in the state */
    int64_t last_run, files;
    bool needs_key;
};

static void fail_to_read(struct taking *taking, const char *path) {
    if (taking->archive.ok && errno != ENOENT) {
        taking->archive.ok = wf_file_error(taking->archive.err, "read", path);
        wf_error_prefix(taking->archive.err, "in '%s': ", taking->journal->folder);
    }
}

static struct wf_str seal(struct taking *taking, struct wf_arena *arena, const char *path,
                          struct wf_str plain) {
    struct wf_seal_key key = {0};
    taking->needs_key = true;
    if (taking->archive.ok && !wf_seal_key_for_writing(&taking->journal->keys, &key))
        taking->archive.ok = wf_db_state_error(
            taking->journal, "no key for its secrets can be written", taking->archive.err);
    return wf_archive_seal(arena, &key, path, plain);
}

static void add_row(struct taking *taking, const char *path, const struct stat *status,
                    struct wf_str data) {
    struct wf_arena scratch = {0};
    if (S_ISREG(status->st_mode) && wf_is_tenants_secret(path))
        data = seal(taking, &scratch, path, data);
    sqlite3_bind_text(taking->insert, 1, path, -1, SQLITE_STATIC);
    sqlite3_bind_int64(taking->insert, 2, status->st_mode);
    sqlite3_bind_int64(taking->insert, 3, status->st_mtim.tv_sec);
    sqlite3_bind_int64(taking->insert, 4, status->st_mtim.tv_nsec);
    sqlite3_bind_blob64(taking->insert, 5, data.ptr, data.len, SQLITE_STATIC);
    wf_archive_step(&taking->archive, taking->insert);
    wf_arena_release(&scratch);
}

/* No further than it reached at first: a tool may go on writing. */
static void add_file(struct taking *taking, int fd, const char *path, const struct stat *status) {
    for (size_t i = 0; i < WF_COUNT(taking->own); i++)
        if (taking->own[i].st_dev == status->st_dev && taking->own[i].st_ino == status->st_ino)
            return;
    off_t left = status->st_size;
    ssize_t got;
    do {
        got = read(fd, taking->part, left < PART_BYTES ? (size_t)left : PART_BYTES);
        if (got < 0)
            fail_to_read(taking, path);
        else
            add_row(taking, path, status, (struct wf_str){taking->part, (size_t)got});
    } while (taking->archive.ok && got > 0 && (left -= got) > 0);
    taking->files++;
}

/* The number of a run that started after the copy will be given again, perhaps to another tenant.
 */
static bool belongs(const struct taking *taking, const char *folder, const char *name) {
    if (wf_text_equal(folder, WF_RUNS_FOLDER))
        return !name[strspn(name, "0123456789")] && strtoll(name, NULL, 10) <= taking->last_run;
    return !WF_IS_ONE_OF(name, ".", "..");
}

static void add_entry(struct taking *taking, int folder, const char *name, const char *path);

static void add_contents(struct taking *taking, int fd, const char *path) {
    DIR *listing = fdopendir(fd);
    if (!listing) {
        fail_to_read(taking, path);
        close(fd);
        return;
    }
    for (const struct dirent *entry; taking->archive.ok && (entry = readdir(listing));) {
        struct wf_arena scratch = {0};
        if (belongs(taking, path, entry->d_name))
            add_entry(taking, fd, entry->d_name, wf_path_join(&scratch, path, entry->d_name));
        wf_arena_release(&scratch);
    }
    closedir(listing);
}

static void add_entry(struct taking *taking, int folder, const char *name, const char *path) {
    /* These links are the operator's, or a secret manager's. */
    const bool follows = !strchr(path, '/') || wf_is_tenants_secret(path);
    struct stat status;
    if (fstatat(folder, name, &status, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
        fail_to_read(taking, path);
        return;
    }
    if (S_ISLNK(status.st_mode)) {
        const ssize_t length = readlinkat(folder, name, taking->part, PATH_MAX);
        if (length > 0)
            add_row(taking, path, &status, (struct wf_str){taking->part, (size_t)length});
        return;
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return;
    const int fd =
        openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | (follows ? 0 : O_NOFOLLOW));
    if (fd < 0 || fstat(fd, &status) != 0) {
        fail_to_read(taking, path);
    } else if (S_ISREG(status.st_mode)) {
        add_file(taking, fd, path, &status);
    } else if (S_ISDIR(status.st_mode)) {
        add_row(taking, path, &status, wf_str_of(""));
        add_contents(taking, fd, path);
        return;
    }
    if (fd >= 0)
        close(fd);
}

static void add_folders(struct taking *taking, struct wf_arena *arena) {
    taking->insert = wf_archive_prepare(
        &taking->archive,
        "INSERT INTO backup_files(path, mode, seconds, nanoseconds, data) VALUES (?, ?, ?, ?, ?)");
    taking->part = wf_arena_reserve(arena, PART_BYTES);
    for (const char *const *name = wf_state_folders; *name && taking->archive.ok; name++)
        add_entry(taking, AT_FDCWD, wf_path_join(arena, taking->journal->folder, *name), *name);
    sqlite3_finalize(taking->insert);
}

/* Any column may be sealed, with any key. Returns where those are that it left out, or NULL. */
static const char *add_keys(struct taking *taking, struct wf_arena *arena, bool with_key) {
    const char *places = NULL;
    sqlite3_stmt *insert =
        wf_archive_prepare(&taking->archive, "INSERT INTO backup_keys VALUES (?)");
    for (int place = 0; place < WF_KEY_PLACE_COUNT; place++) {
        const struct wf_seal_keys *keys = &taking->journal->keys;
        const struct wf_str text = wf_seal_key_text(keys, arena, (enum wf_key_place)place);
        const char *path = wf_seal_key_path(keys, arena, (enum wf_key_place)place);
        if (text.len && with_key) {
            sqlite3_bind_blob64(insert, 1, text.ptr, text.len, SQLITE_STATIC);
            wf_archive_step(&taking->archive, insert);
        } else if (text.len) {
            places = wf_format(arena, "%s%s%s", places ? places : "", places ? " and " : "",
                               path ? path : "WFRUN_SECRET_KEY");
        }
    }
    sqlite3_finalize(insert);
    return places;
}

/* Another user may be taking it, who has no key to the runs' secrets, and must not make one. */
static void add_label(struct taking *taking, struct wf_arena *arena, int64_t taken_ms) {
    struct wf_seal_key key;
    bool has_key = false;
    for (int place = 0; taking->needs_key && !has_key && place < WF_KEY_PLACE_COUNT; place++)
        has_key = wf_seal_key_at(&taking->journal->keys, (enum wf_key_place)place, &key);
    const struct wf_str proof =
        has_key ? wf_archive_seal(arena, &key, "", wf_str_of("")) : wf_str_of("");
    sqlite3_stmt *insert =
        wf_archive_prepare(&taking->archive, "INSERT INTO backup VALUES (?, ?, ?)");
    sqlite3_bind_int64(insert, 1, taken_ms);
    sqlite3_bind_text(insert, 2, taking->journal->folder, -1, SQLITE_STATIC);
    sqlite3_bind_blob64(insert, 3, proof.ptr, proof.len, SQLITE_STATIC);
    wf_archive_step(&taking->archive, insert);
    sqlite3_finalize(insert);
}

/* A run's files are on the disk before the journal names them, so the database is copied first. */
static const struct wf_value *fill(struct wf_journal *journal, struct wf_arena *arena,
                                   const char *draft, const char *file, bool with_key,
                                   struct wf_error *err) {
    const int64_t taken_ms = wf_wall_ms();
    if (!wf_db_rows(journal, arena, SQL("VACUUM INTO ?", SQL_TEXT(draft)), err)) {
        wf_error_prefix(err, "cannot write '%s': ", file);
        return NULL;
    }
    struct taking taking = {journal, .archive = wf_archive_open(draft, file, true, err)};
    struct wf_archive *archive = &taking.archive;
    stat(draft, &taking.own[0]);
    stat(file, &taking.own[1]);
    wf_archive_run(archive, "BEGIN;" WF_DROP_ARCHIVE "CREATE TABLE backup(taken, folder, proof);"
                            "CREATE TABLE backup_keys(text);"
                            "CREATE TABLE backup_files(path, mode, seconds, nanoseconds, data)");
    const int64_t runs = wf_archive_number(archive, "SELECT count(*) FROM runs");
    taking.last_run = wf_archive_number(archive, "SELECT max(id) FROM runs");
    taking.needs_key = wf_archive_number(archive, "SELECT EXISTS (SELECT 1 FROM secrets)");
    add_folders(&taking, arena);
    add_label(&taking, arena, taken_ms);
    const char *lacking = add_keys(&taking, arena, with_key);
    wf_archive_run(archive, "COMMIT");
    if (!wf_archive_close(archive))
        return NULL;
    stat(draft, &taking.own[0]);
    return WF_OBJECT_OF(arena, {"file", wf_string(arena, file)}, {"runs", wf_int(arena, runs)},
                        {"files", wf_int(arena, taking.files)},
                        {"bytes", wf_int(arena, taking.own[0].st_size)},
                        {"needs_key", wf_string(arena, lacking)});
}

static bool may_replace(const char *path, const char *file, struct wf_error *err) {
    struct stat status;
    if (wf_starts_with(wf_path_name(path), "state.db")) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' has the name of a state's own database", file);
    } else if (stat(path, &status) != 0 ||
               (S_ISREG(status.st_mode) && (!status.st_size || wf_is_backup(path)))) {
        return true;
    } else {
        wf_error_set(err, WF_ERR_INPUT, "'%s' exists, and is no backup", file);
    }
    wf_error_hint(err, "name a new file, such as monday.backup");
    return false;
}

const struct wf_value *wf_journal_back_up(struct wf_journal *journal, struct wf_arena *arena,
                                          const char *file, bool with_key, struct wf_error *err) {
    const char *path = wf_path_resolve(arena, file);
    if (path && !may_replace(path, file, err))
        return NULL;
    if (!path)
        wf_file_error(err, "write", file);
    const int lock = path ? wf_removal_lock_take(journal, WF_TO_FORBID_REMOVAL, err) : -1;
    if (lock < 0)
        return NULL;
    /* Under the lock, one that is there already is what a kill has left. */
    const char *draft = wf_format(arena, "%s.wfrun-partial", path);
    unlink(draft);
    const int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        wf_file_error(err, "write", file);
    const struct wf_value *result =
        fd < 0 ? NULL : fill(journal, arena, draft, file, with_key, err);
    if (result && (fsync(fd) != 0 || rename(draft, path) != 0 ||
                   !wf_path_sync(wf_path_folder(arena, path)))) {
        wf_file_error(err, "write", file);
        result = NULL;
    }
    if (!result)
        unlink(draft);
    if (fd >= 0)
        close(fd);
    close(lock);
    return result;
}
