/* Locks of open file descriptions behave like flock, and can also be tested without being taken. */
#include "journal/lock.h"

#include "base/file.h"
#include "io/cancel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Each run has a stretch of state.lock, so that owning one makes no file. Its byte 0 stands for the
 * calls. The owner locks from byte 1 for as many bytes as its process id, so the lock itself tells
 * who holds it, and taking it writes nothing to a disk that may be full. */
enum { CALLS_BYTE, OWNER_BYTE, STRETCH_BYTES = 1 << 23 };
enum { REMOVAL_BYTE = 0 }; /* in the stretch that no run has */
/* In server.lock. Servers before format 3 lock one byte. */
enum { SERVER_BYTES = 2 };
enum { POLL_MS = 5, DYING_OWNER_MS = 150, DYING_CALLS_MS = 30000 };

const char *wf_run_folder(const struct wf_journal *journal, struct wf_arena *arena, int64_t run) {
    return wf_format(arena, "%s/runs/%" PRId64, wf_journal_folder(journal), run);
}

static int open_in_state(const struct wf_journal *journal, const char *name, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", wf_journal_folder(journal), name);
    return open(path, flags | O_CLOEXEC, 0600);
}

/* A run from before format 3 has a file of its own, which a process of that time may still hold. */
static int open_lock(const struct wf_journal *journal, int64_t run, off_t *stretch) {
    char name[64];
    snprintf(name, sizeof name, "runs/%" PRId64 "/lock", run);
    const int own = open_in_state(journal, name, O_RDWR);
    *stretch = own < 0 ? run * STRETCH_BYTES : 0;
    return own < 0 && errno == ENOENT ? open_in_state(journal, "state.lock", O_RDWR) : own;
}

static bool take(int fd, off_t start, off_t length, int64_t patience_ms) {
    const struct wf_wait wait = wf_wait_within((struct wf_wait){0}, patience_ms);
    struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    while (fcntl(fd, F_OFD_SETLK, &range) != 0)
        if (!wf_sleep(wait, POLL_MS))
            return false;
    return true;
}

static int64_t owner_of(int fd, off_t stretch) {
    struct flock range = {.l_type = F_WRLCK, .l_start = stretch + OWNER_BYTE, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK ? range.l_len : 0;
}

bool wf_run_lock_take(const struct wf_journal *journal, int64_t run, struct wf_run_lock *lock,
                      struct wf_error *err) {
    off_t stretch;
    lock->owner_fd = open_lock(journal, run, &stretch);
    lock->calls_fd = lock->owner_fd < 0 ? -1 : open_lock(journal, run, &stretch);
    if (lock->calls_fd < 0) {
        wf_error_set(err, WF_ERR_STATE, "cannot lock the run in '%s': %s",
                     wf_journal_folder(journal), strerror(errno));
        wf_error_hint(err, "check that the folder is writable and that its disk has room");
    } else if (!take(lock->owner_fd, stretch + OWNER_BYTE, getpid(), DYING_OWNER_MS)) {
        wf_error_set(err, WF_ERR_CONFLICT, "it is still running: process %" PRId64 " owns it",
                     owner_of(lock->owner_fd, stretch));
    } else if (!take(lock->calls_fd, stretch + CALLS_BYTE, 1, DYING_CALLS_MS)) {
        wf_error_set(err, WF_ERR_CONFLICT, "a tool that its last owner started has not ended yet");
    } else {
        return true;
    }
    wf_run_lock_release(lock);
    return false;
}

void wf_run_lock_release(struct wf_run_lock *lock) {
    if (lock->calls_fd >= 0)
        close(lock->calls_fd);
    if (lock->owner_fd >= 0)
        close(lock->owner_fd);
    *lock = WF_NO_RUN_LOCK;
}

int64_t wf_run_owner(const struct wf_journal *journal, int64_t run) {
    off_t stretch;
    const int fd = open_lock(journal, run, &stretch);
    if (fd < 0)
        return 0;
    const int64_t owner = owner_of(fd, stretch);
    close(fd);
    return owner;
}

static bool cannot_lock(const struct wf_journal *journal, struct wf_error *err) {
    return WF_FAIL(err, WF_ERR_STATE, "cannot lock the state in '%s': %s",
                   wf_journal_folder(journal), strerror(errno));
}

bool wf_server_lock_take(const struct wf_journal *journal, int *fd, struct wf_error *err) {
    struct flock range = {.l_type = F_RDLCK, .l_start = OWNER_BYTE, .l_len = SERVER_BYTES};
    *fd = open_in_state(journal, "server.lock", O_RDONLY | O_CREAT);
    if (*fd < 0 || fcntl(*fd, F_OFD_SETLK, &range) != 0)
        return cannot_lock(journal, err);
    if (owner_of(*fd, 0) != 1)
        return true;
    wf_error_set(err, WF_ERR_CONFLICT, "an older wfrun is serving the state in '%s'",
                 wf_journal_folder(journal));
    wf_error_hint(err, "stop it first: it would not see which runs this one owns");
    return false;
}

bool wf_server_is_present(const struct wf_journal *journal) {
    const int fd = open_in_state(journal, "server.lock", O_RDONLY);
    if (fd < 0)
        return false;
    const bool present = owner_of(fd, 0) != 0;
    close(fd);
    return present;
}

int wf_removal_lock_take(const struct wf_journal *journal, enum wf_removal_lock purpose,
                         struct wf_error *err) {
    const bool forbids = purpose == WF_TO_FORBID_REMOVAL;
    struct flock range = {
        .l_type = forbids ? F_WRLCK : F_RDLCK, .l_start = REMOVAL_BYTE, .l_len = 1};
    const int fd = open_in_state(journal, "state.lock", O_RDWR);
    if (fd >= 0 && fcntl(fd, forbids ? F_OFD_SETLKW : F_OFD_SETLK, &range) == 0)
        return fd;
    if (errno == EAGAIN) {
        wf_error_set(err, WF_ERR_CONFLICT, "a backup of the state is being taken");
        wf_error_hint(err, "try again when it is done");
    } else {
        cannot_lock(journal, err);
    }
    if (fd >= 0)
        close(fd);
    return -1;
}
