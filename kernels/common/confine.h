/* A built-in tool holds itself to the files of its call, where the system has Landlock. It stands
 * behind the gate's own check of paths, for a file that exploits a parser. It cannot be undone. */
#ifndef WF_COMMON_CONFINE_H
#define WF_COMMON_CONFINE_H

#include "kernel.h"

/* What it needs beyond reading the argument `path` and writing its artifacts. */
struct wf_kernel_needs {
    /* Further arguments that name files, between spaces: "images.*.path", where `*` is any item. */
    const char *reads;
    bool changes_folder; /* of `path` */
    bool spills;         /* into temporary files */
    bool sends_mail;
};

/* Call it before any thread starts. False when the process stays unconfined. */
bool wf_kernel_confine(const struct wf_kernel_call *call, const struct wf_kernel_needs *needs);

#endif
