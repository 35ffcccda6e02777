/* Locks of open file descriptions behave like flock, and can also be tested without being taken. */
#include "journal/lock.h"

#include "base/file.h"
#include "io/cancel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* Byte 0 stands for the calls. The owner locks from byte 1 for as many bytes as its process id, so
 * the lock itself tells who holds it, and taking it writes nothing to a disk that may be full. */
enum { CALLS_BYTE, OWNER_BYTE };
enum { POLL_MS = 5, DYING_OWNER_MS = 150, DYING_CALLS_MS = 30000 };

const char *wf_run_folder(const struct wf_journal *journal, struct wf_arena *arena, int64_t run) {
    return wf_format(arena, "%s/runs/%" PRId64, wf_journal_folder(journal), run);
}

static int open_lock(const struct wf_journal *journal, int64_t run, bool create) {
    struct wf_arena scratch = {0};
    struct wf_error ignored;
    const char *folder = wf_run_folder(journal, &scratch, run);
    int fd = -1;
    if (!create || wf_make_folders(folder, 0700, &ignored))
        fd = open(wf_path_join(&scratch, folder, "lock"),
                  O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600);
    wf_arena_release(&scratch);
    return fd;
}

static bool take(int fd, off_t start, off_t length, int64_t patience_ms) {
    const struct wf_wait wait = wf_wait_within((struct wf_wait){0}, patience_ms);
    struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    while (fcntl(fd, F_OFD_SETLK, &range) != 0)
        if (!wf_sleep(wait, POLL_MS))
            return false;
    return true;
}

static int64_t owner_of(int fd) {
    struct flock range = {.l_type = F_WRLCK, .l_start = OWNER_BYTE, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK ? range.l_len : 0;
}

bool wf_run_lock_take(const struct wf_journal *journal, int64_t run, struct wf_run_lock *lock,
                      struct wf_error *err) {
    lock->owner_fd = open_lock(journal, run, true);
    lock->calls_fd = lock->owner_fd < 0 ? -1 : open_lock(journal, run, false);
    if (lock->calls_fd < 0) {
        wf_error_set(err, WF_ERR_STATE, "cannot lock the run in '%s': %s",
                     wf_journal_folder(journal), strerror(errno));
        wf_error_hint(err, "check that the folder is writable and that its disk has room");
    } else if (!take(lock->owner_fd, OWNER_BYTE, getpid(), DYING_OWNER_MS)) {
        wf_error_set(err, WF_ERR_CONFLICT, "it is still running: process %" PRId64 " owns it",
                     owner_of(lock->owner_fd));
    } else if (!take(lock->calls_fd, CALLS_BYTE, 1, DYING_CALLS_MS)) {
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
    const int fd = open_lock(journal, run, false);
    if (fd < 0)
        return 0;
    const int64_t owner = owner_of(fd);
    close(fd);
    return owner;
}

static int open_server_lock(const struct wf_journal *journal, int flags) {
    struct wf_arena scratch = {0};
    const int fd = open(wf_path_join(&scratch, wf_journal_folder(journal), "server.lock"),
                        flags | O_RDONLY | O_CLOEXEC, 0600);
    wf_arena_release(&scratch);
    return fd;
}

bool wf_server_lock_take(const struct wf_journal *journal, int *fd, struct wf_error *err) {
    struct flock range = {.l_type = F_RDLCK, .l_start = OWNER_BYTE, .l_len = 1};
    *fd = open_server_lock(journal, O_CREAT);
    return (*fd >= 0 && fcntl(*fd, F_OFD_SETLK, &range) == 0) ||
           WF_FAIL(err, WF_ERR_STATE, "cannot lock the state in '%s': %s",
                   wf_journal_folder(journal), strerror(errno));
}

bool wf_server_is_present(const struct wf_journal *journal) {
    const int fd = open_server_lock(journal, 0);
    if (fd < 0)
        return false;
    const bool present = owner_of(fd) != 0;
    close(fd);
    return present;
}
