/* Opening and closing the state folder. */
#include "base/file.h"
#include "journal/connection.h"
#include "journal/folder.h"
#include "journal/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUSY_TIMEOUT_MS = 30000,
    SHORT_LOG_BYTES = 1024 * 1024,
    LONG_LOG_PAGES = 4000,
    SAVEPOINT_BYTES = 120 * 1024
};

static bool open_descriptor(struct wf_journal *journal, const char *name, int flags, int *fd,
                            struct wf_error *err) {
    *fd = open(wf_path_join(&journal->arena, journal->folder, name), flags | O_CLOEXEC, 0600);
    return *fd >= 0 || wf_db_state_error(journal, strerror(errno), err);
}

static bool open_database(struct wf_journal *journal, struct wf_error *err) {
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    /* Counting its memory costs SQLite a lock at each allocation. Only the first call counts. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* The pages that a savepoint keeps stay in memory. */
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, SAVEPOINT_BYTES);
    if (sqlite3_open_v2(journal->path, &journal->db, flags, NULL) != SQLITE_OK)
        return wf_db_sql_error(journal, err);
    sqlite3_busy_timeout(journal->db, BUSY_TIMEOUT_MS);
    const enum wf_format_result format = wf_format_upgrade(journal->db, &wf_state_format);
    if (format == WF_FORMAT_FAILED)
        return wf_db_sql_error(journal, err);
    if (format != WF_FORMAT_READY) {
        sqlite3_db_config(journal->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        const bool newer = format == WF_FORMAT_NEWER;
        wf_db_state_error(journal,
                          newer ? "a newer wfrun wrote it" : "state.db is another program's", err);
        wf_error_hint(err, "%schoose another folder with --state",
                      newer ? "upgrade wfrun, or " : "");
        return false;
    }
    wf_state_make_private(&journal->arena, journal->folder);
    /* SQLite takes no lock on the log, so a descriptor of our own drops none. */
    if (!open_descriptor(journal, "state.db-wal", O_RDONLY, &journal->log_fd, err))
        return false;
    /* A new state's pages go to the disk beside its first run, and not at that run's end. */
    sync_file_range(journal->log_fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

/* The state holds prompts and data, and usually lies in a project's checkout. */
static void hide_from_git(struct wf_journal *journal) {
    struct wf_error ignored;
    int fd;
    if (open_descriptor(journal, ".gitignore", O_WRONLY | O_CREAT | O_EXCL, &fd, &ignored)) {
        wf_fd_write(fd, wf_str_of("*\n"));
        close(fd);
    }
}

static bool prepare_folder(struct wf_journal *journal, bool create, struct wf_error *err) {
    struct wf_arena *arena = &journal->arena;
    if (access(wf_path_join(arena, journal->folder, "state.db"), F_OK) != 0) {
        if (!create && errno == ENOENT)
            return WF_FAIL(err, WF_ERR_NOT_FOUND, "there are no runs in '%s'", journal->folder);
        const bool is_new = access(journal->folder, F_OK) != 0;
        if (!wf_make_folders(journal->folder, 0700, err))
            return wf_db_state_error(journal, strerror(errno), err);
        if (is_new)
            hide_from_git(journal);
        /* SQLite would let everyone read it, and gives its other files the same mode. */
        mknod(wf_path_join(arena, journal->folder, "state.db"), S_IFREG | 0600, 0);
    }
    const char *resolved = wf_path_resolve(arena, journal->folder);
    if (!resolved)
        return wf_db_state_error(journal, strerror(errno), err);
    journal->folder = journal->keys.state_folder = resolved;
    journal->path = wf_path_join(arena, resolved, "state.db");
    return open_descriptor(journal, "state.lock", O_RDWR | O_CREAT, &journal->writer_lock, err);
}

struct wf_journal *wf_journal_open(const char *folder, bool create, struct wf_error *err) {
    struct wf_journal *journal = wf_calloc(1, sizeof *journal);
    journal->folder = wf_strdup(&journal->arena, folder);
    journal->statements.arena = journal->pile_texts.arena = &journal->arena;
    journal->writer_lock = journal->log_fd = -1;
    pthread_mutex_init(&journal->mutex, NULL);
    pthread_mutex_init(&journal->backlog_mutex, NULL);
    pthread_mutex_init(&journal->sync_mutex, NULL);
    pthread_cond_init(&journal->synced, NULL);
    pthread_mutex_init(&journal->guarded.mutex, NULL);
    pthread_mutex_init(&journal->keys.mutex, NULL);
    if (prepare_folder(journal, create, err)) {
        wf_db_lock_writer(journal);
        const bool connected = open_database(journal, err);
        wf_db_unlock_writer(journal);
        if (connected)
            return journal;
    } else if (err->kind == WF_ERR_STATE) {
        wf_error_hint(err, "choose a writable folder with --state or WFRUN_STATE");
    }
    wf_journal_close(journal);
    return NULL;
}

void wf_journal_close(struct wf_journal *journal) {
    if (!journal)
        return;
    struct wf_error ignored;
    wf_journal_flush(journal, &ignored);
    /* The last connection to close checkpoints, at the price of four more fsyncs for each command.
     * A short log is quicker for the next one to read again. */
    struct stat log;
    if (journal->log_fd >= 0 && fstat(journal->log_fd, &log) == 0 && log.st_size < SHORT_LOG_BYTES)
        sqlite3_db_config(journal->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    wf_db_lock_writer(journal);
    for (size_t i = 0; i < journal->statements.capacity; i++)
        sqlite3_finalize(journal->statements.entries[i].pointer);
    sqlite3_close(journal->db);
    wf_db_unlock_writer(journal);
    if (journal->writer_lock >= 0)
        close(journal->writer_lock);
    if (journal->log_fd >= 0)
        close(journal->log_fd);
    pthread_mutex_destroy(&journal->mutex);
    pthread_mutex_destroy(&journal->backlog_mutex);
    pthread_mutex_destroy(&journal->sync_mutex);
    pthread_cond_destroy(&journal->synced);
    pthread_mutex_destroy(&journal->guarded.mutex);
    pthread_mutex_destroy(&journal->keys.mutex);
    free(journal->guarded.items);
    wf_backlog_clear(&journal->backlog);
    wf_arena_release(&journal->arena);
    free(journal);
}

void wf_journal_lengthen_log(struct wf_journal *journal) {
    wf_db_lock_writer(journal);
    sqlite3_wal_autocheckpoint(journal->db, LONG_LOG_PAGES);
    wf_db_unlock_writer(journal);
}

const char *wf_journal_folder(const struct wf_journal *journal) { return journal->folder; }
