/* Transactions, and how they reach the disk. A commit rewrites the same dozen pages whatever it
 * holds, so a transaction that ends while others wait to begin stays open for them, and the last of
 * such a group commits for all. Each is a savepoint, and fails alone; none returns, and nothing is
 * read, before the commit. With one writer, a group is a plain transaction. */
#include "base/clock.h"
#include "journal/connection.h"
#include "journal/db.h"
#include "journal/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/file.h>
#include <unistd.h>

enum { LARGEST_GROUP = 64, COMMITS_WORTH_WRITING_BACK = 64 };

/* On the stack of a thread that waits for its group's end. */
struct wf_group_member {
    struct wf_group_member *next;
    sem_t ended;
    struct wf_error *err; /* NULL for a reader */
    int64_t commit;       /* its number, or 0 after a failure */
};

static void lock_file(struct wf_journal *journal) {
    while (flock(journal->writer_lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
}

/* What rode a failed commit waits for the next, ahead of what came since. But on a disk that stays
 * full, rows that can be worked out again are not worth the memory. */
static void put_riders_back(struct wf_journal *journal) {
    if (!journal->riders.count || wf_backlog_is_full(&journal->riders))
        return;
    pthread_mutex_lock(&journal->backlog_mutex);
    wf_backlog_move(&journal->riders, &journal->backlog);
    wf_backlog_move(&journal->backlog, &journal->riders);
    journal->backlog.is_urgent = true;
    pthread_mutex_unlock(&journal->backlog_mutex);
}

/* Commits the group, or rolls it back unless `tx->ok`. Returns the commit's number, or 0. */
static int64_t end_group(struct wf_tx *tx) {
    struct wf_journal *journal = tx->journal;
    wf_tx_run(tx, (struct wf_sql){.text = "COMMIT"});
    if (!sqlite3_get_autocommit(journal->db))
        sqlite3_exec(journal->db, "ROLLBACK", NULL, NULL, NULL);
    if (!tx->ok)
        put_riders_back(journal);
    wf_backlog_clear(&journal->riders);
    const int64_t commit = tx->ok ? atomic_fetch_add(&journal->commits, 1) + 1 : 0;
    flock(journal->writer_lock, LOCK_UN);
    for (struct wf_group_member *member = journal->members, *next; member; member = next) {
        next = member->next;
        member->commit = commit;
        if (!commit && member->err)
            *member->err = *tx->err;
        sem_post(&member->ended);
    }
    journal->members = NULL;
    journal->group_size = 0;
    return commit;
}

/* Gives up the mutex. */
static int64_t await_group(struct wf_journal *journal, struct wf_error *err) {
    struct wf_group_member member = {.next = journal->members, .err = err};
    sem_init(&member.ended, 0, 0);
    journal->members = &member;
    pthread_mutex_unlock(&journal->mutex);
    while (sem_wait(&member.ended) != 0)
        continue;
    sem_destroy(&member.ended);
    return member.commit; /* NOLINT(clang-analyzer-core.StackAddressEscape): end_group unlinks it */
}

/* It lets one group grow to its end, and cuts the next short. */
void wf_db_lock_reader(struct wf_journal *journal) {
    pthread_mutex_lock(&journal->mutex);
    if (!journal->group_size)
        return;
    await_group(journal, NULL);
    pthread_mutex_lock(&journal->mutex);
    struct wf_error for_members;
    if (journal->group_size)
        end_group(&(struct wf_tx){.journal = journal, .err = &for_members, .ok = true});
}

void wf_db_lock_writer(struct wf_journal *journal) {
    wf_db_lock_reader(journal);
    lock_file(journal);
}

void wf_db_unlock_writer(struct wf_journal *journal) {
    flock(journal->writer_lock, LOCK_UN);
    pthread_mutex_unlock(&journal->mutex);
}

static void take_riders(struct wf_tx *tx, bool may_travel_light) {
    struct wf_journal *journal = tx->journal;
    const size_t first = journal->riders.count;
    pthread_mutex_lock(&journal->backlog_mutex);
    if (!may_travel_light || wf_backlog_takes_ride(&journal->backlog, wf_monotonic_ms()))
        wf_backlog_move(&journal->riders, &journal->backlog);
    pthread_mutex_unlock(&journal->backlog_mutex);
    if (first < journal->riders.count)
        wf_tx_run_all(tx, journal->riders.statements + first, journal->riders.count - first);
}

static struct wf_tx begin(struct wf_journal *journal, bool may_travel_light, struct wf_error *err) {
    struct wf_tx tx = {.journal = journal, .err = err, .ok = true};
    atomic_fetch_add(&journal->coming_writers, 1);
    pthread_mutex_lock(&journal->mutex);
    atomic_fetch_sub(&journal->coming_writers, 1);
    const bool is_first = journal->group_size++ == 0;
    if (is_first) {
        lock_file(journal);
        wf_tx_run(&tx, (struct wf_sql){.text = "BEGIN IMMEDIATE"});
    }
    take_riders(&tx, may_travel_light);
    if (!is_first)
        wf_tx_run(&tx, (struct wf_sql){.text = "SAVEPOINT member"});
    tx.has_savepoint = !is_first && tx.ok;
    return tx;
}

struct wf_tx wf_tx_begin(struct wf_journal *journal, struct wf_error *err) {
    return begin(journal, false, err);
}

struct wf_tx wf_tx_begin_light(struct wf_journal *journal, struct wf_error *err) {
    return begin(journal, true, err);
}

/* Those whom a sync has covered leave at once, and the first of the rest begins the next. */
static bool sync_through(struct wf_journal *journal, int64_t commit, struct wf_error *err) {
    bool ok = true;
    pthread_mutex_lock(&journal->sync_mutex);
    while (journal->is_syncing && journal->synced_commits < commit)
        pthread_cond_wait(&journal->synced, &journal->sync_mutex);
    if (journal->synced_commits < commit) {
        journal->is_syncing = true;
        pthread_mutex_unlock(&journal->sync_mutex);
        const int64_t written = atomic_load(&journal->commits);
        ok = fdatasync(journal->log_fd) == 0 || wf_db_state_error(journal, strerror(errno), err);
        pthread_mutex_lock(&journal->sync_mutex);
        journal->synced_commits = ok ? written : journal->synced_commits;
        journal->is_syncing = false;
        pthread_cond_broadcast(&journal->synced);
    }
    pthread_mutex_unlock(&journal->sync_mutex);
    return ok;
}

/* Returns the group's side of it, which is sound after a failure that could be undone. */
static struct wf_tx leave_savepoint(const struct wf_tx *tx) {
    struct wf_tx group = *tx;
    if (!tx->has_savepoint || sqlite3_get_autocommit(tx->journal->db))
        return group;
    group.ok = true;
    if (!tx->ok)
        wf_tx_run(&group, (struct wf_sql){.text = "ROLLBACK TO member"});
    wf_tx_run(&group, (struct wf_sql){.text = "RELEASE member"});
    return group;
}

bool wf_tx_commit(struct wf_tx *tx, enum wf_durability durability) {
    struct wf_journal *journal = tx->journal;
    if (atomic_exchange(&journal->lacks_key, false))
        tx->ok = wf_db_state_error(journal, "no key for its secrets can be written", tx->err);
    struct wf_tx group = leave_savepoint(tx);
    int64_t commit;
    /* Even one that has failed waits: what it read, and tells its caller, may be the group's. */
    if (group.ok && journal->group_size < LARGEST_GROUP && atomic_load(&journal->coming_writers)) {
        commit = await_group(journal, tx->err);
    } else {
        commit = end_group(&group);
        pthread_mutex_unlock(&journal->mutex);
    }
    tx->ok = tx->ok && commit;
    return tx->ok && (durability == WF_SURVIVE_KILL || sync_through(journal, commit, tx->err));
}

bool wf_db_write(struct wf_journal *journal, struct wf_sql sql, enum wf_durability durability,
                 struct wf_error *err) {
    struct wf_tx tx = wf_tx_begin(journal, err);
    wf_tx_run(&tx, sql);
    return wf_tx_commit(&tx, durability);
}

void wf_db_defer(struct wf_journal *journal, struct wf_sql sql) {
    pthread_mutex_lock(&journal->backlog_mutex);
    wf_backlog_add(&journal->backlog, sql);
    const bool full = wf_backlog_is_full(&journal->backlog);
    pthread_mutex_unlock(&journal->backlog_mutex);
    struct wf_error ignored; /* the next commit that matters meets the same fault */
    if (full)
        wf_journal_flush(journal, &ignored);
}

void wf_db_hasten(struct wf_journal *journal) {
    pthread_mutex_lock(&journal->backlog_mutex);
    journal->backlog.is_urgent = true;
    pthread_mutex_unlock(&journal->backlog_mutex);
}

/* It looks under the connection's lock, when nothing is riding a commit that may yet fail. */
bool wf_journal_flush(struct wf_journal *journal, struct wf_error *err) {
    wf_db_lock_reader(journal);
    pthread_mutex_lock(&journal->backlog_mutex);
    const bool waiting = journal->backlog.count > 0;
    pthread_mutex_unlock(&journal->backlog_mutex);
    pthread_mutex_unlock(&journal->mutex);
    if (!waiting)
        return true;
    struct wf_tx tx = wf_tx_begin(journal, err);
    return wf_tx_commit(&tx, WF_SURVIVE_KILL);
}

void wf_journal_tend(struct wf_journal *journal) {
    struct wf_error ignored;
    wf_journal_flush(journal, &ignored);
    const int64_t commits = atomic_load(&journal->commits);
    if (commits - atomic_load(&journal->written_back_commits) < COMMITS_WORTH_WRITING_BACK)
        return;
    /* Sent on its way now, the log holds up no step when it has to be synced. */
    atomic_store(&journal->written_back_commits, commits);
    sync_file_range(journal->log_fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}
