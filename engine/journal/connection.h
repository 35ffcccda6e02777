/* The fields of a journal, which open.c sets up and db.c and commit.c use. */
#ifndef WF_JOURNAL_CONNECTION_H
#define WF_JOURNAL_CONNECTION_H

#include "base/map.h"
#include "journal/backlog.h"
#include "journal/seal_key.h"

#include <pthread.h>
#include <stdatomic.h>

struct wf_guarded_run {
    int64_t run;
    struct wf_secrets *secrets;
};
struct wf_guarded_runs {
    pthread_mutex_t mutex;
    struct wf_guarded_run *items;
    size_t count;
};

struct wf_journal {
    struct wf_arena arena;
    const char *folder, *path;
    struct wf_guarded_runs guarded;
    struct wf_seal_keys keys;
    atomic_bool lacks_key; /* a value could not be sealed, so the next commit fails */

    pthread_mutex_t mutex; /* of the connection and all that follows, up to `backlog_mutex` */
    sqlite3 *db;
    /* Held around each write. It queues processes without polling, and keeps one's checkpoint from
     * meeting another's commit, which can corrupt the log in SQLite before 3.51.3. */
    int writer_lock;
    struct wf_map statements;
    struct wf_map pile_texts; /* see rows.c */
    /* Of the open group of transactions. One is open outside the mutex only for a coming writer. */
    int group_size;
    struct wf_group_member *members;
    struct wf_backlog riders;
    atomic_int coming_writers;

    pthread_mutex_t backlog_mutex; /* taken after `mutex` */
    struct wf_backlog backlog;

    /* The log is synced outside the connection, so that one fsync serves all who wait for it. */
    pthread_mutex_t sync_mutex;
    pthread_cond_t synced;
    bool is_syncing;
    int log_fd;
    atomic_int_fast64_t commits, written_back_commits;
    int64_t synced_commits;
};

/* Takes `mutex`, with no transaction open; the second takes `writer_lock` too. */
void wf_db_lock_reader(struct wf_journal *journal);
void wf_db_lock_writer(struct wf_journal *journal);
void wf_db_unlock_writer(struct wf_journal *journal);

/* Each returns false. The second tells of the connection's last error. */
bool wf_db_state_error(const struct wf_journal *journal, const char *cause, struct wf_error *err);
bool wf_db_sql_error(const struct wf_journal *journal, struct wf_error *err);

#endif
