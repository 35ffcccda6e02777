/* Preloaded into wfrun by test_crashes.py, to make its Nth write or sync go wrong.
 *   WRITE_FAULT=kill   SIGKILL just before it
 *   WRITE_FAULT=error  EIO, once
 *   WRITE_FAULT=full   ENOSPC, from then on
 * WRITE_FAULT_AT is N. Reaching it creates the file that WRITE_FAULT_MARK names. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long writes;

/* The keepers and the tools are not under test. */
__attribute__((constructor)) static void stay_in_this_process(void) { unsetenv("LD_PRELOAD"); }

static bool goes_wrong(void) {
    const char *fault = getenv("WRITE_FAULT"), *at = getenv("WRITE_FAULT_AT");
    const char *mark = getenv("WRITE_FAULT_MARK");
    if (!fault || !at || !mark)
        return false;
    const long past = atomic_fetch_add(&writes, 1) + 1 - strtol(at, NULL, 10);
    if (past == 0)
        close(open(mark, O_WRONLY | O_CREAT, 0600));
    if (past == 0 && strcmp(fault, "kill") == 0)
        kill(getpid(), SIGKILL);
    const bool full = strcmp(fault, "full") == 0;
    errno = full ? ENOSPC : EIO;
    return full ? past >= 0 : past == 0;
}

ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t offset) {
    return goes_wrong() ? -1 : syscall(SYS_pwrite64, fd, bytes, count, offset);
}

int fsync(int fd) { return goes_wrong() ? -1 : (int)syscall(SYS_fsync, fd); }

int fdatasync(int fd) { return goes_wrong() ? -1 : (int)syscall(SYS_fdatasync, fd); }
