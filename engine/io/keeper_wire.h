/* What the engine and a `wfkeeper` say over their stream socket. Each RUN gets one report. A STOP
 * or a HOLD gets none, and is ignored when it comes too late. Needs nothing but libc. Both programs
 * come from one build, so the structs travel as they are. */
#ifndef WF_IO_KEEPER_WIRE_H
#define WF_IO_KEEPER_WIRE_H

#include <stdint.h>

enum { WF_KEEPER_SOCKET = 3, WF_KEEPER_MOST_PROCESSES = 4096 };

/* The descriptors that come with a RUN. The lock may be absent. */
enum { WF_KEEPER_STDIN, WF_KEEPER_STDOUT, WF_KEEPER_STDERR, WF_KEEPER_LOCK, WF_KEEPER_FD_COUNT };

/* After a RUN come `size` bytes: the NUL-terminated strings of these lists, in this order. */
enum {
    WF_KEEPER_CWD,
    WF_KEEPER_ARGV,
    WF_KEEPER_ENV,
    WF_KEEPER_READ,
    WF_KEEPER_WRITE,
    WF_KEEPER_CLOSED,
    WF_KEEPER_OPEN,
    WF_KEEPER_LIST_COUNT
};

/* A HOLD comes with one descriptor: the lock of a command that was started without one. */
enum wf_keeper_verb { WF_KEEPER_RUN, WF_KEEPER_STOP, WF_KEEPER_HOLD };

struct wf_keeper_order {
    uint64_t size;
    int64_t max_memory; /* 0 for no limit */
    uint32_t verb;
    uint32_t counts[WF_KEEPER_LIST_COUNT];
    uint32_t confined, offline, secluded, spares_disk, is_lenient;
};

enum wf_keeper_outcome {
    WF_KEEPER_EXITED,
    WF_KEEPER_SIGNALLED,
    WF_KEEPER_STOPPED,
    /* It was ended for what its tree took. */
    WF_KEEPER_TOO_MANY_PROCESSES,
    WF_KEEPER_TOO_MUCH_MEMORY,
    WF_KEEPER_TOO_MUCH_DISK,
    /* Nothing ran, and `code` is an errno. */
    WF_KEEPER_NO_PROCESS,
    WF_KEEPER_NO_CWD,
    WF_KEEPER_NO_PROGRAM,
    WF_KEEPER_NO_EXEC,
    WF_KEEPER_NO_LANDLOCK,
    WF_KEEPER_NO_NAMESPACE,
    WF_KEEPER_NO_SECLUSION,
    WF_KEEPER_NO_READ_PATH,
    WF_KEEPER_NO_WRITE_PATH,
};

struct wf_keeper_report {
    uint32_t outcome;
    int32_t code;
    uint32_t path; /* which one of its list could not be opened */
};

#endif
