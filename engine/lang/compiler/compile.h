/* From YAML to a checked program: the ways into the compiler.
 *
 * It reads nothing but through its catalog, keeps no state between calls, and reports every error
 * that it can find. A program and its diagnostics live in the caller's arena, and borrow the
 * catalog's bytes. */
#ifndef WF_LANG_COMPILER_COMPILE_H
#define WF_LANG_COMPILER_COMPILE_H

#include "lang/backends/mcp.h"
#include "lang/program/workflow.h"
#include "lang/source/diag.h"

/* Built-in files have paths too: "builtin:toolspecs/log.analyze.yaml" for a tool, and
 * "builtin:workflows/log-report.yaml" for a skill. Other paths are relative to `folder`, or
 * absolute, and are shown in messages as they are. */
#define WF_BUILTIN_PREFIX "builtin:"

/* Where either may stand: whether a word is the path of a file or folder, and not a name. */
bool wf_is_source_path(const char *word);

struct wf_catalog {
    void *context;
    const char *folder; /* absolute */
    /* The bytes outlive the program. A missing file is WF_ERR_NOT_FOUND. */
    bool (*read)(void *context, const char *path, struct wf_str *bytes, struct wf_error *err);
    /* The sorted list of the paths of a folder's .yaml and .yml files, tests (*.test.yaml) aside.
     * NULL when `path` is not a folder. "builtin:toolspecs" and "builtin:workflows" are folders. */
    const struct wf_value *(*list)(void *context, const char *path);
    /* The list of the tools that an MCP server has, as it words them, or NULL with `err`. With
     * WF_ERR_DENIED that is a warning, and its tools are taken on trust. It may be NULL itself
     * where no server can be asked. */
    const struct wf_value *(*list_tools)(void *context, const struct wf_mcp_server *server,
                                         struct wf_error *err);
    bool lists_are_kept; /* they come from earlier, and may be out of date */
    /* An operation of the OpenAPI description at `path` (lang/openapi/description.h), or null if it
     * has none of that name. With no `name`, the list of all their names. NULL, with `err`, when
     * the file cannot be used. It may be NULL itself. */
    const struct wf_value *(*find_operation)(void *context, const char *path, const char *name,
                                             struct wf_error *err);
};

enum {
    WF_MAX_SOURCE_FILES = 1000,
    WF_MAX_PROGRAM_BYTES = 64 << 20, /* of all its files */
    WF_MAX_SKILL_DEPTH = 16,         /* of skills that call skills */
    WF_MAX_PARAMS = 1000,            /* of a tool; inputs of a workflow */
    WF_MAX_COMMAND_WORDS = 1000,
    WF_MAX_STEPS = 100000, /* as written, in all its files */
};

/* The program lives in `arena`, as do the diagnostics. NULL when any of them is an error. */
const struct wf_program *wf_compile(struct wf_arena *arena, const struct wf_catalog *catalog,
                                    const char *path, struct wf_diags *diags);

/* For judging calls that were made elsewhere: only its `tools` and its workflow's `rules` count.
 * The file needs no steps, and its rules may name tools that it does not declare, which are
 * untyped. */
const struct wf_program *wf_compile_rules(struct wf_arena *arena, const struct wf_catalog *catalog,
                                          const char *path, struct wf_diags *diags);

/* A program whose one step, `call`, passes its inputs to the tool or skill `name`: its inputs are
 * that tool's parameters, and its one output, `output`, is the tool's. `imports` are files or
 * folders of toolspecs and skills; a workflow among them lends its inline tools too. */
const struct wf_program *wf_compile_call(struct wf_arena *arena, const struct wf_catalog *catalog,
                                         const char *name, const struct wf_names *imports,
                                         struct wf_diags *diags);

/* A program with no steps, for a worker: the built-in tools, and every tool that `imports` (a list
 * of files and folders, or NULL) hold or reach. Its `models` are those of all their workflows. */
const struct wf_program *wf_compile_library(struct wf_arena *arena,
                                            const struct wf_catalog *catalog,
                                            const struct wf_value *imports, struct wf_diags *diags);

#define WF_GOAL_FILE "<do>"
struct wf_goal {
    /* A list of names, files and folders; "read" stands for each built-in tool and skill that only
     * reads, as does an empty list or NULL. */
    const struct wf_value *tools;
    bool plan;
    int64_t max_steps; /* 0 for the default */
};
/* A program whose one step, `do`, is an agent or a plan. Its inputs are `goal` and `paths`, and its
 * outputs `answer` and `files`. */
const struct wf_program *wf_compile_goal(struct wf_arena *arena, const struct wf_catalog *catalog,
                                         const struct wf_goal *goal, struct wf_diags *diags);

/* A tool of a compiled program, with the parameters that some other steps may give it. One without
 * a `source` stands for something that is no tool, and nothing is known of its output. */
struct wf_lent_tool {
    const struct wf_toolspec *tool;
    struct wf_params params;
};
/* The steps of a workflow that was written while a program runs. It reads no file, and sees only
 * `tools`. The steps' tools are copies, good for their names and risks alone. */
const struct wf_block *wf_compile_steps(struct wf_arena *arena, struct wf_str yaml,
                                        const struct wf_lent_tool *tools, size_t tool_count,
                                        struct wf_diags *diags);

/* Each tool and skill that wf_compile_call could call, by name, and each operation of an API that
 * has a `problem`. NULL on an error. */
const struct wf_toolspec *const *wf_compile_tools(struct wf_arena *arena,
                                                  const struct wf_catalog *catalog,
                                                  const struct wf_names *imports, size_t *count,
                                                  struct wf_diags *diags);

/* Checks a file of either kind, a workflow or toolspecs, and even the tools that nothing calls. */
bool wf_check_file(struct wf_arena *arena, const struct wf_catalog *catalog, const char *path,
                   struct wf_diags *diags);

/* Plain data, such as an inputs file: JSON or YAML, with no expressions. NULL on an error. */
const struct wf_value *wf_read_data(struct wf_arena *arena, const char *path, struct wf_str bytes,
                                    struct wf_diags *diags);

#endif
