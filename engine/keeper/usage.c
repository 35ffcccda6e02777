/* Looks at what a command's tree takes. The kernel's own limits count for each process, or for
 * each user, and control groups are seldom ours to make. */
#include "keeper/keeper.h"

#include "base/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct tree {
    pid_t pids[WF_KEEPER_MOST_PROCESSES + 1];
    size_t count;
};

static void add_children(struct tree *tree, pid_t parent) {
    char path[320], *word = NULL;
    size_t size = 0;
    snprintf(path, sizeof path, "/proc/%d/task", parent);
    DIR *threads = opendir(path);
    for (const struct dirent *thread; threads && (thread = readdir(threads));) {
        snprintf(path, sizeof path, "/proc/%d/task/%s/children", parent, thread->d_name);
        FILE *children = thread->d_name[0] == '.' ? NULL : fopen(path, "re");
        while (children && tree->count <= WF_KEEPER_MOST_PROCESSES &&
               getdelim(&word, &size, ' ', children) > 0)
            tree->pids[tree->count++] = (pid_t)strtol(word, NULL, 10);
        if (children)
            fclose(children);
    }
    if (threads)
        closedir(threads);
    free(word);
}

/* Over the tree, of the numbers after `labels` in a file of each process. */
static int64_t sum(const struct tree *tree, const char *file, const char *const *labels) {
    int64_t total = 0;
    for (size_t i = 0; i < tree->count; i++) {
        char text[4096];
        snprintf(text, sizeof text, "/proc/%d/%s", tree->pids[i], file);
        const int fd = open(text, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        const ssize_t length = read(fd, text, sizeof text - 1);
        close(fd);
        text[length > 0 ? length : 0] = '\0';
        for (const char *const *label = labels; *label; label++) {
            const char *found = strstr(text, *label);
            total += found ? strtoll(found + strlen(*label), NULL, 10) : 0;
        }
    }
    return total;
}

/* The first count is quick, but has what forked processes share once for each. */
static bool takes_too_much_memory(const struct tree *tree, int64_t limit) {
    static const char *const rough[] = {"\nRssAnon:", "\nRssShmem:", NULL};
    static const char *const exact[] = {"\nPss_Anon:", "\nPss_Shmem:", NULL};
    return sum(tree, "status", rough) > limit / 1024 &&
           sum(tree, "smaps_rollup", exact) > limit / 1024;
}

/* Whether, at its pace, it is about to eat into the reserve. The lock lies on the state's disk. */
static bool fills_the_disk(const struct tree *tree, int lock, struct wf_usage *usage) {
    enum { NOTABLE_BYTES = 256 << 10, LOOKS_AHEAD = 2 };
    struct statvfs disk;
    if (fstatvfs(lock, &disk) != 0)
        return false;
    const struct wf_usage before = *usage;
    *usage = (struct wf_usage){wf_disk_free(&disk),
                               sum(tree, "io", (const char *const[]){"wchar:", NULL})};
    const int64_t lost = before.free_bytes - usage->free_bytes;
    const int64_t written = usage->written_bytes - before.written_bytes;
    const int64_t pace = lost < written ? lost : written;
    return pace > NOTABLE_BYTES && usage->free_bytes - LOOKS_AHEAD * pace < wf_disk_reserve(&disk);
}

bool wf_usage_is_fair(const struct wf_job *job, struct wf_usage *usage,
                      struct wf_keeper_report *report) {
    struct tree tree;
    tree.count = 0;
    add_children(&tree, getpid());
    for (size_t i = 0; i < tree.count && tree.count <= WF_KEEPER_MOST_PROCESSES; i++)
        add_children(&tree, tree.pids[i]);
    if (tree.count > WF_KEEPER_MOST_PROCESSES)
        report->outcome = WF_KEEPER_TOO_MANY_PROCESSES;
    else if (job->max_memory && takes_too_much_memory(&tree, job->max_memory))
        report->outcome = WF_KEEPER_TOO_MUCH_MEMORY;
    else if (job->spares_disk && fills_the_disk(&tree, job->fds[WF_KEEPER_LOCK], usage))
        report->outcome = WF_KEEPER_TOO_MUCH_DISK;
    else
        return true;
    return false;
}
