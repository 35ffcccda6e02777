/* A walk over the system's processes. Inline, because `wfkeeper` links none of the engine.
 * Processes come and go meanwhile, so a row is only a hint. The caller opens and closes the
 * table. */
#ifndef WF_IO_PROCESS_TABLE_H
#define WF_IO_PROCESS_TABLE_H

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct wf_process_row {
    pid_t pid, parent, group, session;
    bool is_zombie;
};

/* `table` is opendir("/proc"). False at its end. */
static inline bool wf_process_table_next(DIR *table, struct wf_process_row *row) {
    for (const struct dirent *entry; table && (entry = readdir(table));) {
        char line[256];
        row->pid = (pid_t)strtol(entry->d_name, NULL, 10);
        snprintf(line, sizeof line, "%d/stat", row->pid);
        const int fd = row->pid > 0 ? openat(dirfd(table), line, O_RDONLY | O_CLOEXEC) : -1;
        if (fd < 0)
            continue;
        const ssize_t length = read(fd, line, sizeof line - 1);
        close(fd);
        line[length > 0 ? length : 0] = '\0';
        /* "PID (NAME) STATE PARENT GROUP SESSION", and NAME may hold anything. */
        char *field = strrchr(line, ')');
        if (!field || strlen(field) < 4)
            continue;
        row->is_zombie = field[2] == 'Z';
        row->parent = (pid_t)strtol(field + 3, &field, 10);
        row->group = (pid_t)strtol(field, &field, 10);
        row->session = (pid_t)strtol(field, &field, 10);
        return true;
    }
    return false;
}

#endif
