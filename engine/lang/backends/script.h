/* What a process tool's own text tells of it: which parameters it takes for paths, which of them a
 * shell would split into words, and which files it runs. It reads simple commands, and is no
 * parser of the shell: what it cannot tell, it leaves out. */
#ifndef WF_LANG_BACKENDS_SCRIPT_H
#define WF_LANG_BACKENDS_SCRIPT_H

#include "lang/program/toolspec.h"

struct wf_unquoted {
    const char *param;
    size_t offset, length; /* in the script */
};

struct wf_script_facts {
    const struct wf_value *path_params; /* a list of those that it gives to `cat`, `>` and so on */
    const struct wf_value *programs;    /* a list of the paths that it runs, as written */
    const struct wf_value *words;       /* a list of all its literal words */
    struct wf_unquoted *unquoted;
    size_t unquoted_count;
    bool may_pass_on; /* it starts code that is not in its text, which could read any variable */
};

/* `script` is NULL for a `command`. The facts live in `arena`. */
struct wf_script_facts wf_script_read(struct wf_arena *arena, const char *script,
                                      struct wf_argv argv);

#endif
