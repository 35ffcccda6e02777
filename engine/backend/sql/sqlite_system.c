#include "backend/sql/sqlite_system.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* SQLite counts on all of a process's connections to a file sharing their locks. */
struct locked_file {
    struct locked_file *next;
    dev_t device;
    ino_t inode;
    int holder; /* the descriptor that has the locks; -1 until the first is taken */
    size_t users;
};
static pthread_mutex_t files_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct locked_file *locked_files;
static _Thread_local struct locked_file *own_file;

static bool is_file(const struct locked_file *file, const struct stat *status) {
    return file->device == status->st_dev && file->inode == status->st_ino;
}

static void join_file(const struct stat *status) {
    pthread_mutex_lock(&files_mutex);
    for (own_file = locked_files; own_file && !is_file(own_file, status);)
        own_file = own_file->next;
    if (!own_file) {
        own_file = wf_calloc(1, sizeof *own_file);
        *own_file = (struct locked_file){locked_files, status->st_dev, status->st_ino, -1, 0};
        locked_files = own_file;
    }
    own_file->users++;
    pthread_mutex_unlock(&files_mutex);
}

static void leave_file(void) {
    pthread_mutex_lock(&files_mutex);
    if (own_file && --own_file->users == 0) {
        struct locked_file **link = &locked_files;
        while (*link != own_file)
            link = &(*link)->next;
        *link = own_file->next;
        if (own_file->holder >= 0)
            close(own_file->holder);
        free(own_file);
    }
    own_file = NULL;
    pthread_mutex_unlock(&files_mutex);
}

static int control_file(int fd, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    struct stat status;
    if (!own_file || (command != F_SETLK && command != F_GETLK) || fstat(fd, &status) != 0 ||
        !is_file(own_file, &status))
        return fcntl(fd, command, argument);
    pthread_mutex_lock(&files_mutex);
    if (own_file->holder < 0)
        own_file->holder = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int holder = own_file->holder;
    pthread_mutex_unlock(&files_mutex);
    struct flock *lock = argument;
    lock->l_pid = 0;
    return fcntl(holder, command == F_SETLK ? F_OFD_SETLK : F_OFD_GETLK, lock);
}

/* SQLite opens and deletes the files beside a database by name, long after that was checked. */
static _Thread_local bool follows_no_link;

static int open_file(const char *path, int flags, int mode) {
    /* Only a temporary file is made with O_EXCL. */
    if (!follows_no_link || (flags & O_EXCL))
        return open(path, flags, mode);
    const struct open_how how = {.flags = (unsigned)flags,
                                 .mode = flags & O_CREAT ? (unsigned)mode & ALLPERMS : 0,
                                 .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

static int delete_file(const char *path) {
    if (!follows_no_link)
        return unlink(path);
    struct wf_arena scratch = {0};
    const int folder = open_file(wf_path_folder(&scratch, path), O_PATH | O_CLOEXEC, 0);
    const int status = folder < 0 ? -1 : unlinkat(folder, wf_path_name(path), 0), cause = errno;
    if (folder >= 0)
        close(folder);
    wf_arena_release(&scratch);
    errno = cause;
    return status;
}

static sqlite3_vfs *usual_files, users_files;

/* A journal can name any file as its super-journal, which SQLite would read and then delete. */
static int open_own_file(sqlite3_vfs *files, const char *path, sqlite3_file *file, int flags,
                         int *flags_used) {
    (void)files;
    file->pMethods = NULL;
    return flags & SQLITE_OPEN_SUPER_JOURNAL
               ? SQLITE_CANTOPEN
               : usual_files->xOpen(usual_files, path, file, flags, flags_used);
}

static void set_up(void) {
    usual_files = sqlite3_vfs_find(NULL);
    usual_files->xSetSystemCall(usual_files, "fcntl", (sqlite3_syscall_ptr)control_file);
    usual_files->xSetSystemCall(usual_files, "open", (sqlite3_syscall_ptr)open_file);
    usual_files->xSetSystemCall(usual_files, "unlink", (sqlite3_syscall_ptr)delete_file);
    users_files = *usual_files;
    users_files.zName = "wfrun";
    users_files.xOpen = open_own_file;
    sqlite3_vfs_register(&users_files, 0);
}

int wf_sqlite_system_open(const char *path, int flags, bool is_secluded, sqlite3 **db) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    follows_no_link = is_secluded;
    const int code = sqlite3_open_v2(path, db, flags, users_files.zName);
    struct stat status;
    if (code != SQLITE_OK || stat(path, &status) != 0)
        return code != SQLITE_OK ? code : SQLITE_CANTOPEN;
    join_file(&status);
    return SQLITE_OK;
}

void wf_sqlite_close(sqlite3 *db) {
    sqlite3_close(db);
    leave_file();
    follows_no_link = false;
}
