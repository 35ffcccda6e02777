/* The one place where child processes start. The engine never forks: each command goes to a reused
 * `wfkeeper`, which ends the command's whole tree when it exits, when it is told to, or when the
 * engine dies. A result tells "could not start" from "ran and failed". The command and its lock are
 * borrowed for the call, and the output lives in the caller's arena. */
#ifndef WF_IO_PROCESS_H
#define WF_IO_PROCESS_H

#include "base/buf.h"
#include "base/error.h"
#include "base/text.h"
#include "io/cancel.h"

/* The idle keepers. Safe to use from any thread. None starts before it is needed. */
struct wf_keepers;

struct wf_keepers *wf_keepers_new(const char *keeper_path);
void wf_keepers_free(struct wf_keepers *keepers); /* accepts NULL */

/* Lists end with NULL, and their paths are absolute. */
struct wf_confinement {
    const char *const *read, *const *write;
    bool network;
};

/* Everything but some paths, with or without a confinement. The command also cannot look into
 * processes that it did not start, or gain rights. Lists end with NULL, and their paths are
 * absolute and through links. A path that does not exist when the command starts is passed over.
 *
 * Mounts cover the closed paths. Where the system allows none, Landlock alone does it, and a folder
 * above a closed path can then be neither listed nor added to. Without Landlock nothing starts. */
struct wf_seclusion {
    const char *const *closed; /* files and folders */
    const char *const *open;   /* up to 16 folders inside closed ones; or NULL */
    int64_t max_memory;        /* of its whole tree; 0 for no limit */
    bool spares_disk;          /* it is ended before it fills the disk of its lock */
    /* A closed folder looks empty, any folder can be listed, and it starts on any system. */
    bool is_lenient;
};

struct wf_command {
    const char *const *argv; /* argv[0] without a slash is looked up in the PATH of `env` */
    const char *const *env;  /* the whole environment, as NAME=value */
    const char *cwd;
    int lock_fd; /* the keeper holds a copy until the whole tree is dead; -1 for none */
    const struct wf_confinement *confinement; /* or NULL */
    const struct wf_seclusion *seclusion;     /* or NULL */
};

enum wf_process_end {
    WF_PROCESS_NOT_STARTED, /* nothing ran; `err` says why */
    WF_PROCESS_EXITED,
    WF_PROCESS_SIGNALLED,
    WF_PROCESS_TIMED_OUT,
    WF_PROCESS_CANCELLED,
    WF_PROCESS_OVERFLOWED, /* stdout passed `max_output` */
    WF_PROCESS_EXHAUSTED,  /* it took too many processes, or too much else; `err` says what */
    WF_PROCESS_LOST,       /* its keeper died, or could not kill it; `err` says which */
};

struct wf_process_result {
    enum wf_process_end end;
    int code;             /* the exit code, or the signal */
    struct wf_str output; /* raw bytes, NUL-terminated */
    struct wf_str errors; /* the last 64 KiB of stderr, likewise */
};

/* Returns once the command and everything that it started are dead. One that is stopped gets
 * SIGTERM, and SIGKILL 250 ms later. When `wait` is over already, it is NOT_STARTED, with
 * WF_ERR_CANCELLED or WF_ERR_TIMEOUT. */
void wf_process_run(struct wf_keepers *keepers, struct wf_arena *arena,
                    const struct wf_command *command, struct wf_str input, size_t max_output,
                    struct wf_wait wait, struct wf_process_result *result, struct wf_error *err);

/* What to do next with a long-lived command. */
struct wf_process_input {
    struct wf_buf *input; /* empty; add what is to be written to its stdin */
    int lock_fd;          /* -1, or, once, a lock for its keeper to hold before that is written */
    bool hang_up;         /* close its stdin after that */
};

struct wf_process_io {
    void *context;
    int wake_fd; /* an eventfd: raise it when `on_wake` has something new */
    void (*on_wake)(void *context, struct wf_process_input *next);
    void (*on_output)(void *context, struct wf_str output);
};

/* As wf_process_run, for a command that is talked to while it runs. It blocks for the command's
 * whole life, so it wants a thread of its own. Its stdout goes to `on_output` alone. */
void wf_process_run_interactive(struct wf_keepers *keepers, struct wf_arena *arena,
                                const struct wf_command *command, const struct wf_process_io *io,
                                struct wf_wait wait, struct wf_process_result *result,
                                struct wf_error *err);

#endif
