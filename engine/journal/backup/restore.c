/* Restoring a backup. All is unpacked into a folder of its own and then moved up, state.db last. */
#include "base/clock.h"
#include "base/file.h"
#include "journal/backup/archive.h"
#include "journal/backup/backup.h"
#include "journal/db.h"
#include "journal/folder.h"
#include "journal/queue.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_NAME ".restoring"
enum { PATH, MODE, SECONDS, NANOSECONDS, DATA };
#define FILES "SELECT path, mode, seconds, nanoseconds, data FROM backup_files"

struct restoring {
    const struct wf_restore *restore;
    struct wf_arena *arena;
    struct wf_archive archive;
    const char *folder, *draft;
    bool has_key;
    struct wf_seal_key key; /* of the tenants' secrets */
    int64_t files, paused;
};

static bool fail_to_write(struct restoring *restoring, const char *path) {
    if (restoring->archive.ok)
        restoring->archive.ok = wf_file_error(restoring->archive.err, "write", path);
    return false;
}

static bool is_damaged(struct restoring *restoring) {
    if (restoring->archive.ok)
        restoring->archive.ok = WF_FAIL(restoring->archive.err, WF_ERR_INPUT, "'%s' is damaged",
                                        restoring->restore->file);
    return false;
}

static bool is_key_at_hand(const struct wf_seal_keys *keys, struct wf_arena *arena,
                           struct wf_str text) {
    for (int place = 0; place < WF_KEY_PLACE_COUNT; place++)
        if (wf_str_equal(wf_seal_key_text(keys, arena, (enum wf_key_place)place), text))
            return true;
    return false;
}

/* The state's folder has room for one key, and the home for another. */
static void place_key(struct restoring *restoring, const struct wf_seal_keys *keys,
                      struct wf_str text) {
    struct wf_arena *arena = restoring->arena;
    for (int place = WF_KEY_IN_STATE; place >= WF_KEY_AT_HOME; place--) {
        const char *path = wf_seal_key_path(keys, arena, (enum wf_key_place)place);
        if (!path || !wf_make_folders(wf_path_folder(arena, path), 0700, &(struct wf_error){0}) ||
            mknod(path, S_IFREG | 0600, 0) != 0)
            continue;
        restoring->archive.ok = wf_file_replace(path, text, restoring->archive.err);
        return;
    }
    restoring->archive.ok = WF_FAIL(restoring->archive.err, WF_ERR_INPUT,
                                    "the backup has more keys than there are places for here");
    wf_error_hint(restoring->archive.err, "restore it as a user who has no key of wfrun's yet");
}

static void find_key(struct restoring *restoring, struct wf_str proof) {
    struct wf_archive *archive = &restoring->archive;
    struct wf_seal_keys keys = {restoring->draft, .mutex = PTHREAD_MUTEX_INITIALIZER};
    sqlite3_stmt *rows = wf_archive_prepare(archive, "SELECT text FROM backup_keys");
    while (wf_archive_step(archive, rows))
        if (!is_key_at_hand(&keys, restoring->arena, wf_archive_bytes(rows, 0)))
            place_key(restoring, &keys, wf_archive_bytes(rows, 0));
    sqlite3_finalize(rows);
    for (int place = 0; !restoring->has_key && place < WF_KEY_PLACE_COUNT; place++)
        restoring->has_key =
            wf_seal_key_at(&keys, (enum wf_key_place)place, &restoring->key) &&
            wf_archive_unseal(restoring->arena, &restoring->key, "", proof, &(struct wf_str){0});
    if (!archive->ok || !proof.len || restoring->has_key || restoring->restore->without_secrets)
        return;
    archive->ok = WF_FAIL(archive->err, WF_ERR_INPUT,
                          "the key that sealed the secrets in '%s' is not here", archive->name);
    wf_error_hint(archive->err, "put its text in WFRUN_SECRET_KEY, or its file at "
                                "~/.config/wfrun/secret.key; if it is lost, add --without-secrets");
}

/* Nothing in a backup can lead out of the folder: no path does, and links are made last. */
static const char *place_of(struct restoring *restoring, struct wf_arena *arena,
                            sqlite3_stmt *row) {
    const char *name = wf_archive_bytes(row, PATH).ptr;
    const char *path = wf_format(arena, "%s/%s", restoring->draft, name);
    if (name[0] && wf_text_equal(wf_path_tidy(arena, path), path))
        return path;
    is_damaged(restoring);
    return NULL;
}

static void add_part(struct restoring *restoring, struct wf_arena *arena, const char *path,
                     sqlite3_stmt *row) {
    const char *name = wf_archive_bytes(row, PATH).ptr;
    struct wf_str data = wf_archive_bytes(row, DATA);
    if (wf_is_tenants_secret(name) &&
        (!restoring->has_key ||
         (!wf_archive_unseal(arena, &restoring->key, name, data, &data) && !is_damaged(restoring))))
        return;
    restoring->files += access(path, F_OK) != 0;
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0 || !wf_fd_write(fd, data))
        fail_to_write(restoring, path);
    if (fd >= 0)
        close(fd);
}

static void unpack(struct restoring *restoring, struct wf_arena *arena, const char *path,
                   sqlite3_stmt *row) {
    const mode_t mode = (mode_t)sqlite3_column_int(row, MODE);
    if (S_ISREG(mode))
        add_part(restoring, arena, path, row);
    else if (S_ISDIR(mode) && mkdir(path, 0700) != 0)
        fail_to_write(restoring, path);
}

/* A resume knows a large file by its size and time. */
static void finish(struct restoring *restoring, struct wf_arena *arena, const char *path,
                   sqlite3_stmt *row) {
    const mode_t mode = (mode_t)sqlite3_column_int(row, MODE);
    const struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {sqlite3_column_int64(row, SECONDS), sqlite3_column_int64(row, NANOSECONDS)}};
    const char *folder = wf_path_folder(arena, path);
    if (!wf_text_equal(wf_path_entry(arena, path), path) ||
        (S_ISLNK(mode) && wf_text_equal(folder, restoring->draft)))
        is_damaged(restoring);
    else if (S_ISLNK(mode) ? symlink(wf_archive_bytes(row, DATA).ptr, path) != 0
                           : (utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) != 0 ||
                              fchmodat(AT_FDCWD, path, mode & 0777, AT_SYMLINK_NOFOLLOW) != 0) &&
                                 errno != ENOENT)
        fail_to_write(restoring, path);
}

static void for_each_row(struct restoring *restoring, const char *sql,
                         void (*visit)(struct restoring *restoring, struct wf_arena *arena,
                                       const char *path, sqlite3_stmt *row)) {
    sqlite3_stmt *rows = wf_archive_prepare(&restoring->archive, sql);
    while (wf_archive_step(&restoring->archive, rows)) {
        struct wf_arena scratch = {0};
        const char *path = place_of(restoring, &scratch, rows);
        if (path)
            visit(restoring, &scratch, path, rows);
        wf_arena_release(&scratch);
    }
    sqlite3_finalize(rows);
}

static bool unpack_database(struct restoring *restoring) {
    struct wf_archive *archive = &restoring->archive;
    const char *path = wf_path_join(restoring->arena, restoring->draft, "state.db");
    if (archive->ok && mknod(path, S_IFREG | 0600, 0) != 0)
        fail_to_write(restoring, path);
    sqlite3_stmt *copy = wf_archive_prepare(archive, "VACUUM INTO ?");
    sqlite3_bind_text(copy, 1, path, -1, SQLITE_STATIC);
    wf_archive_step(archive, copy);
    sqlite3_finalize(copy);
    if (!archive->ok)
        return false;
    struct wf_archive state = wf_archive_open(path, path, true, archive->err);
    wf_archive_run(&state, WF_DROP_ARCHIVE);
    return wf_archive_close(&state);
}

/* Whatever such a run did after the backup is unknown here, and it would do that again. So would
 * one whose wait has ended since. */
static int64_t set_aside(struct restoring *restoring, struct wf_journal *journal, const char *taken,
                         struct wf_error *err) {
    struct wf_arena *arena = restoring->arena;
    struct wf_error why;
    wf_error_set(&why, WF_ERR_CONFLICT,
                 "the run was restored from a backup of %s, and may have gone further since",
                 taken);
    wf_error_hint(&why, "resume it, which repeats what it did after that time, or cancel it");
    struct wf_tx tx = wf_tx_begin(journal, err);
    const int64_t count = wf_tx_run(
        &tx,
        SQL("UPDATE runs SET status = 'interrupted', crashes = ?, error = ? WHERE served AND"
            " (status IN ('running', 'interrupted') OR status = 'waiting' AND id IN"
            " (SELECT run FROM requests WHERE status = 'pending' AND due <= ?))",
            SQL_INT(WF_CRASHES_TO_SET_ASIDE),
            SQL_TEXT(wf_db_json(arena, wf_error_to_value(arena, &why))), SQL_INT(wf_wall_ms())));
    /* These would fire again for the times and files since, or for the events that they had yet to
     * take, and with an older `state`. */
    restoring->paused = wf_tx_run(
        &tx, (struct wf_sql){
                 .text = "UPDATE triggers SET paused = 1 WHERE NOT paused AND"
                         " gone ISNULL AND (kind IN ('schedule', 'every', 'files') OR"
                         " kind = 'event' AND EXISTS (SELECT 1 FROM signals WHERE id > position"
                         " AND signals.tenant = triggers.tenant AND signals.name = subject))"});
    return wf_tx_commit(&tx, WF_SURVIVE_KILL) ? count : -1;
}

/* Opening it proves that this version can, and compacting drops the archive's pages. Returns the
 * runs set aside, or -1. */
static int64_t settle(struct restoring *restoring, const char *taken, struct wf_error *err) {
    struct wf_journal *journal = wf_journal_open(restoring->draft, false, err);
    const int64_t count = !journal                      ? -1
                          : restoring->restore->goes_on ? 0
                                                        : set_aside(restoring, journal, taken, err);
    const bool ok = count >= 0 && wf_journal_compact(journal, err);
    wf_journal_close(journal);
    return ok ? count : -1;
}

static bool move_up(const struct restoring *restoring, const char *name, struct wf_error *err) {
    const char *path = wf_path_join(restoring->arena, restoring->folder, name);
    return rename(wf_path_join(restoring->arena, restoring->draft, name), path) == 0 ||
           errno == ENOENT || wf_file_error(err, "write", path);
}

static bool move_all_up(const struct restoring *restoring, struct wf_error *err) {
    const int fd = open(restoring->draft, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && syncfs(fd) == 0) || wf_file_error(err, "write", restoring->folder);
    if (fd >= 0)
        close(fd);
    for (const char *const *name = wf_state_folders; ok && *name; name++)
        ok = move_up(restoring, *name, err);
    return ok && move_up(restoring, "secret.key", err) && move_up(restoring, ".gitignore", err) &&
           move_up(restoring, "state.db", err) &&
           (wf_path_sync(restoring->folder) || wf_file_error(err, "write", restoring->folder));
}

static bool check_places(const struct wf_restore *restore, struct wf_error *err) {
    if (access(restore->file, R_OK) != 0)
        return wf_file_error(err, "read", restore->file);
    if (!wf_is_backup(restore->file))
        return WF_FAIL(err, WF_ERR_INPUT, "'%s' is not a whole backup that `wfrun backup` made",
                       restore->file);
    DIR *listing = opendir(restore->folder);
    bool is_empty = true;
    for (const struct dirent *entry; is_empty && listing && (entry = readdir(listing));)
        is_empty = WF_IS_ONE_OF(entry->d_name, ".", "..", "lost+found", DRAFT_NAME);
    if (listing)
        closedir(listing);
    if (is_empty)
        return true;
    wf_error_set(err, WF_ERR_CONFLICT, "'%s' is not empty, and a restore replaces nothing",
                 restore->folder);
    wf_error_hint(err, "stop its server and move it away, or name another folder with --state");
    return false;
}

static const struct wf_value *restore_into_draft(struct restoring *restoring,
                                                 struct wf_error *err) {
    struct wf_arena *arena = restoring->arena;
    struct wf_archive *archive = &restoring->archive;
    const char *taken = NULL, *origin = NULL;
    const int64_t runs = wf_archive_number(archive, "SELECT count(*) FROM runs");
    sqlite3_stmt *label = wf_archive_prepare(archive, "SELECT taken, folder, proof FROM backup");
    if (wf_archive_step(archive, label) || is_damaged(restoring)) {
        taken = wf_format_time(arena, sqlite3_column_int64(label, 0));
        origin = wf_strdup(arena, wf_archive_bytes(label, 1).ptr);
        find_key(restoring, wf_archive_bytes(label, 2));
    }
    sqlite3_finalize(label);
    archive->ok = unpack_database(restoring);
    for_each_row(restoring, FILES " ORDER BY rowid", unpack);
    for_each_row(restoring, FILES " ORDER BY rowid DESC", finish);
    const int64_t stopped = archive->ok ? settle(restoring, taken, err) : -1;
    if (stopped < 0 || !wf_file_replace(wf_path_join(arena, restoring->draft, ".gitignore"),
                                        wf_str_of("*\n"), err))
        return NULL;
    return WF_OBJECT_OF(
        arena, {"state", wf_string(arena, restoring->folder)}, {"taken", wf_string(arena, taken)},
        {"taken_from", wf_string(arena, origin)}, {"runs", wf_int(arena, runs)},
        {"files", wf_int(arena, restoring->files)}, {"set_aside", wf_int(arena, stopped)},
        {"paused", wf_int(arena, restoring->paused)});
}

const struct wf_value *wf_journal_restore(struct wf_arena *arena, const struct wf_restore *restore,
                                          struct wf_error *err) {
    const char *folder = wf_path_resolve(arena, restore->folder);
    if (!folder)
        wf_file_error(err, "write", restore->folder);
    if (!folder || !check_places(restore, err))
        return NULL;
    struct restoring restoring = {restore, arena, .folder = folder,
                                  .draft = wf_path_join(arena, folder, DRAFT_NAME)};
    if (!wf_remove_tree(restoring.draft, err) || !wf_make_folders(restoring.draft, 0700, err))
        return NULL;
    restoring.archive = wf_archive_open(restore->file, restore->file, false, err);
    const struct wf_value *result = restore_into_draft(&restoring, err);
    wf_archive_close(&restoring.archive);
    const bool ok = result && move_all_up(&restoring, err);
    wf_remove_tree(restoring.draft, &(struct wf_error){0});
    return ok ? result : NULL;
}
