/* `command` and `shell`: a tool that is a child process. It has one of `argv` and `script`, and no
 * expression in either can choose the program or become part of a script.
 * A spec lives in the program, and never changes once compiled. */
#ifndef WF_LANG_BACKENDS_PROCESS_H
#define WF_LANG_BACKENDS_PROCESS_H

#include "lang/backends/script.h"

struct wf_sandbox {
    const struct wf_template *read, *write; /* each gives a list of paths; or NULL */
    bool network;
};

struct wf_process_spec {
    struct wf_argv argv; /* of `command` */
    const char *script;  /* of `shell` */
    struct wf_bindings env;
    bool inherit_all;
    struct wf_names inherit;
    const struct wf_template *cwd, *stdin_value; /* or NULL */
    const struct wf_value *ok_exit;              /* a list of integers; [0] unless declared */
    const struct wf_value *doubt_exit; /* exit codes that mean "it may have happened"; or NULL */
    const struct wf_sandbox *sandbox;  /* or NULL */
    struct wf_script_facts facts;      /* empty for a built-in tool */
};

/* Empty for a tool of another backend, whose `probe` runs with the defaults. */
static inline const struct wf_process_spec *wf_process_of(const struct wf_toolspec *tool) {
    static const struct wf_process_spec defaults;
    return tool->process ? tool->process : &defaults;
}

#endif
