/* The versions of the files that calls name, by which an edit finds what is stale and an approval
 * is held to what the person saw. */
#ifndef WF_GATE_FILES_H
#define WF_GATE_FILES_H

#include "gate/bound_call.h"

/* A program that has a slash is relative to `folder`, unless that is NULL. */
const char *wf_program_path(struct wf_arena *arena, const char *folder, const char *program);
/* The file that a user's `command` names by a relative path, or NULL. */
const char *wf_tool_script(struct wf_arena *arena, const struct wf_toolspec *tool);

/* Of its contents; NULL when it cannot be read. */
const char *wf_file_digest(struct wf_arena *arena, const char *path);

/* Changes when the file does: a digest of a small one, else its size and time. NULL for anything
 * that is neither an ordinary file nor absent. */
const char *wf_file_version(struct wf_arena *arena, const char *path);

/* Stands for the version of a folder that a read named. No call waits for a walk of it: an edit
 * tells from the times of its files whether it has changed. */
#define WF_FOLDER_VERSION "folder"

/* [{path, version, is_data}]: its path arguments as they are now, and its program. */
const struct wf_value *wf_files_named(const struct wf_bound_call *bound);
/* [{path, bytes, sha256}], or {path} alone for what is no readable file: what an approval is of. */
const struct wf_value *wf_files_contents(const struct wf_bound_call *bound);

/* Whether `resume --edited` has taken a newer version of a file that the attempt named. */
bool wf_files_stale(const struct wf_run *run, const struct wf_attempt *attempt);
/* WF_ERR_CONFLICT when the call would read another version than finished calls did. */
bool wf_files_consistent(const struct wf_bound_call *bound, struct wf_error *err);

#endif
