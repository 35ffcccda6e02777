/* A built-in tool. `wfkernel NAME` reads its arguments as a JSON object on stdin and prints its
 * output as JSON. On failure it prints the message, then "hint: ...", on stderr, and exits 1. Each
 * call is a process of its own, with one arena that lasts until it exits. A tool is a function of
 * this type, a row in main.c and a toolspec. */
#ifndef WF_KERNEL_H
#define WF_KERNEL_H

#include "base/error.h"
#include "base/file.h"
#include "base/value.h"

struct wf_kernel_call {
    struct wf_arena *arena;
    const struct wf_value *args; /* checked against the toolspec, with its defaults filled in */
    const char *artifacts;       /* an empty folder for the files that this call makes */
    bool in_doubt; /* set with a failure whose effect may have happened: the exit code is 75 */
};

/* The output, or NULL with `err` set. */
typedef const struct wf_value *wf_kernel(struct wf_kernel_call *call, struct wf_error *err);

/* Everything under a kernel folder's assets/, by its path in the repository. */
extern const struct wf_embedded wf_kernel_files[];

#endif
