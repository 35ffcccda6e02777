/* The compiled programs of a server, shared between its requests and runs. A workflow is compiled
 * once for each version of its files, however many threads ask at once. Safe from any thread.
 *
 * Invariants:
 * - What is given for the disk's version has just been compared with the disk, byte for byte, so
 *   an edit counts at once, whatever the files' times say.
 * - A version that the disk no longer holds is freed with its last user.
 * - Of the versions that nobody uses, only the most recent keep their programs, and the others
 *   their outlines; both within a fixed size.
 *
 * A result is borrowed, and stays valid until the `arena` that was given is released. Release each
 * such arena before wf_programs_free. */
#ifndef WF_APP_LOAD_PROGRAMS_H
#define WF_APP_LOAD_PROGRAMS_H

#include "app/load/load.h"

struct wf_programs;

struct wf_programs *wf_programs_new(void);
void wf_programs_free(struct wf_programs *programs); /* accepts NULL */

/* As wf_load. For the disk's version it asks the MCP servers anew, if it may. With a NULL
 * `programs` it compiles into `arena`. What it adds to `diags`, which may be NULL, borrows nothing;
 * the warnings of pinned sources are left out. */
bool wf_programs_load(struct wf_programs *programs, struct wf_arena *arena,
                      const struct wf_load_request *request, struct wf_loaded *loaded,
                      struct wf_diags *diags, struct wf_error *err);

/* What a list of workflows shows of one. */
struct wf_outline {
    bool is_workflow; /* or may be one: a file of toolspecs or data is not */
    bool has_triggers;
    const char *name; /* NULL when it cannot be read */
    /* {description, inputs: a schema, tools: [{name, risk}]}, or {error} when it does not compile
     */
    const struct wf_value *about;
    const struct wf_value *sources; /* as in wf_loaded */
    struct wf_diags diags;
};
/* Of the disk's version of `target`. It starts no MCP server. With `retry`, it forgets the errors
 * that one gave to a run. */
const struct wf_outline *wf_programs_outline(struct wf_programs *programs, struct wf_arena *arena,
                                             const struct wf_value *target, const char *folder,
                                             bool retry);

#endif
