/* Finds and compiles what a user names, and records each file, folder, MCP server and
 * operation of an API that the
 * compiler read. Compiling those sources again gives the same program and reads nothing else, which
 * is how a run keeps the version that it started with. Results are in the caller's arena. */
#ifndef WF_APP_LOAD_LOAD_H
#define WF_APP_LOAD_LOAD_H

#include "app/load/tool_lists.h"
#include "lang/compiler/compile.h"

/* What a run executes. It is stored with the run, so it is a value:
 *   {workflow: FILE or the name of a shipped skill}
 *   {goal: TEXT, tools?: [NAME, FILE or FOLDER, ...], plan?: BOOL, max_steps?: N}, whose text
 *     becomes the input `goal`; its other input, `paths`, is a list
 *   {call: TOOL, imports: [FILE or FOLDER, ...]} */

struct wf_loaded {
    const struct wf_program *program;
    const struct wf_value *sources; /* all that the compiler read, to compile it again later */
    const struct wf_value *absent;  /* {files, folders}: the paths that it tried in vain */
    const struct wf_mcp_server **servers; /* those whose tools it asked for */
    size_t server_count;
    const struct wf_value *unkept; /* of OpenAPI descriptions, for want of a state; or NULL */
};

struct wf_load_request {
    const struct wf_value *target;
    const struct wf_value
        *pinned;                /* the `sources` of an earlier load, and no other file; or NULL */
    const char *folder;         /* absolute: where relative paths start */
    struct wf_tool_lists lists; /* of the servers that `pinned` lacks */
};
/* False with errors in `diags`, or else in `err`. */
bool wf_load(struct wf_arena *arena, const struct wf_load_request *request,
             struct wf_loaded *loaded, struct wf_diags *diags, struct wf_error *err);

/* Whether the disk would give the compiler just what it gave that load. */
bool wf_same_files(const struct wf_loaded *loaded, const char *folder);
/* The same of the lists of its MCP servers' tools. */
bool wf_same_tool_lists(const struct wf_loaded *loaded, const char *folder,
                        const struct wf_tool_lists *lists);
/* For the load that came before there was a state to keep them in. */
void wf_keep_tool_lists(const struct wf_loaded *loaded, const char *state_folder);

/* Adds those of `from` to `to`, where they borrow nothing. */
void wf_diags_copy(struct wf_diags *to, const struct wf_diags *from);

/* The program of a stored run, from its record's `definition`. NULL on failure. */
const struct wf_program *wf_load_pinned(struct wf_arena *arena, const char *run,
                                        const struct wf_value *definition, struct wf_error *err);
/* Turns the errors in what a run has pinned into advice: no edit can mend that copy. */
void wf_refuse_pinned(const char *run, const struct wf_diags *diags, struct wf_error *err);

/* `wfrun check`: a workflow, toolspecs, a test or a shipped skill. Fails as wf_load does. */
bool wf_load_check(struct wf_arena *arena, const char *name, const char *folder,
                   struct wf_tool_lists lists, struct wf_diags *diags, struct wf_error *err);

/* `wfrun audit`: a file as wf_compile_rules takes it. NULL where wf_load would fail. */
const struct wf_program *wf_load_rules(struct wf_arena *arena, const char *name, const char *folder,
                                       struct wf_tool_lists lists, struct wf_diags *diags,
                                       struct wf_error *err);

/* The list of the resolved paths of the user's files among `sources`. */
const struct wf_value *wf_source_files(struct wf_arena *arena, const struct wf_value *sources,
                                       const char *folder);
/* The first of them that now holds something else, or NULL. */
const char *wf_changed_source(struct wf_arena *arena, const struct wf_value *sources,
                              const char *folder);
/* All that defines a run: those files, its imported folders as FOLDER/, and the files that its
 * commands name. */
const struct wf_value *wf_own_files(struct wf_arena *arena, const struct wf_value *definition,
                                    const struct wf_program *program, const char *workdir);

/* Reads the disk and the built-in files, and knows no MCP server's tools. It lives in `arena`. */
struct wf_catalog wf_disk_catalog(struct wf_arena *arena, const char *folder);
struct wf_catalog wf_disk_catalog_with(struct wf_arena *arena, const char *folder,
                                       struct wf_tool_lists lists);

/* Sorted lists of names. */
const struct wf_value *wf_shipped_skills(struct wf_arena *arena);
const struct wf_value *wf_builtin_tools(struct wf_arena *arena);

/* A list of texts, or NULL, as the compiler takes it. */
struct wf_names wf_names_of(struct wf_arena *arena, const struct wf_value *list);

#endif
