/* `wfkeeper` runs one command at a time for the engine. It is a subreaper, so every process that
 * the command starts stays its descendant, and it reports only once it has no child left. It holds
 * the run's lock until then, so a resume cannot begin beside a tool that still runs. It has one
 * thread and uses libc alone. */
#ifndef WF_KEEPER_KEEPER_H
#define WF_KEEPER_KEEPER_H

#include "io/keeper_wire.h"

#include <stdbool.h>
#include <sys/types.h>

struct wf_job {
    char **lists[WF_KEEPER_LIST_COUNT]; /* each ends with NULL */
    int fds[WF_KEEPER_FD_COUNT];        /* -1 for none */
    bool confined, offline, secluded, spares_disk, is_lenient;
    int64_t max_memory;
    bool can_mount; /* of a secluded one */
};

/* The command leads a new process group. -1, with the reason in `report`, when nothing ran. */
pid_t wf_job_start(const struct wf_job *job, struct wf_keeper_report *report);

/* Moves this process into new namespaces of these kinds. */
bool wf_enter_namespaces(int kinds);

/* Whether this system lets a command have mounts of its own. It finds out once, in a child. */
bool wf_can_mount(void);
/* Gives this process a view in which the closed paths are covered. Both lists are sorted. Call it
 * before entering a folder, which would stay as it was. */
bool wf_cover(char *const *closed, char *const *open, bool may_list);

/* Confines this process for good; `program` stays readable. On failure it fills `report`. It runs
 * between vfork and exec, so it allocates nothing. */
bool wf_job_confine(const struct wf_job *job, const char *program, struct wf_keeper_report *report);

/* Whether `leader` has ended, and then how. It is left unreaped while others of its tree may live,
 * so that its group's id cannot pass to a stranger. Orphans that have ended are reaped. */
bool wf_tree_leader_ended(pid_t leader, struct wf_keeper_report *report);
/* Asks the leader's group to end, and gives the leader a moment to clean up. */
void wf_tree_warn(pid_t leader);
/* Kills and reaps every descendant. */
void wf_tree_end(pid_t leader);

/* What is known of a command from the last look at it. Starts zeroed. */
struct wf_usage {
    int64_t free_bytes, written_bytes;
};
/* False, with the reason in `report`, when the keeper's descendants take more than they may. */
bool wf_usage_is_fair(const struct wf_job *job, struct wf_usage *usage,
                      struct wf_keeper_report *report);

#endif
