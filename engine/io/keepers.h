/* The engine's end of its keepers: the idle ones, and the orders that they take. A keeper that was
 * taken belongs to that one call until it is returned, discarded or abandoned, and is returned only
 * after it has reported. For io/ alone. */
#ifndef WF_IO_KEEPERS_H
#define WF_IO_KEEPERS_H

#include "io/keeper_wire.h"
#include "io/process.h"

#include <sys/types.h>

struct wf_keeper {
    pid_t pid;
    int socket;
    bool is_new; /* it has served no call yet */
};

/* An idle keeper, which may have died since, or a new one. It goes back through one of the next
 * three functions. */
bool wf_keeper_take(struct wf_keepers *keepers, struct wf_keeper *keeper, struct wf_error *err);
void wf_keeper_return(struct wf_keepers *keepers, struct wf_keeper keeper);
/* For one that died, or must: kills what can be found of its command, whose stdout and stderr are
 * the other ends of these pipes. */
void wf_keeper_discard(struct wf_keeper keeper, int output_pipe, int errors_pipe);
/* For one that cannot end its command: it goes on trying, and holding the lock, on its own. */
void wf_keeper_abandon(struct wf_keeper keeper);

/* `streams` become the command's stdin, stdout and stderr. False, with errno set, when the keeper
 * did not get the order. */
bool wf_keeper_run(struct wf_keeper keeper, const struct wf_command *command, const int streams[3]);
void wf_keeper_stop(struct wf_keeper keeper);
bool wf_keeper_hold(struct wf_keeper keeper, int lock_fd);

/* False unless the report says that the command took too much. */
bool wf_keeper_explain_excess(const struct wf_keeper_report *report,
                              const struct wf_command *command, struct wf_error *err);
/* Words a report that says that nothing ran. */
void wf_keeper_explain(const struct wf_keeper_report *report, const struct wf_command *command,
                       struct wf_error *err);

#endif
