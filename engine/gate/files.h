/* The versions of the files that calls name. */
#ifndef WF_GATE_FILES_H
#define WF_GATE_FILES_H

#include "gate/bound_call.h"

/* Of its contents; NULL when it cannot be read. */
const char *wf_file_digest(struct wf_arena *arena, const char *path);

/* Changes when the file does: a digest of a small one, else its size and time. NULL for anything
 * that is neither an ordinary file nor absent. */
const char *wf_file_version(struct wf_arena *arena, const char *path);

/* [{path, version, is_data}]: its path arguments as they are now, and its program. */
const struct wf_value *wf_files_named(const struct wf_bound_call *bound);
/* [{path, bytes, sha256}], or {path} alone for what is no readable file: what an approval is of. */
const struct wf_value *wf_files_contents(const struct wf_bound_call *bound);

/* Whether `resume --edited` has taken a newer version of a file that the attempt named. */
bool wf_files_stale(const struct wf_harness *harness, const struct wf_attempt *attempt);
/* WF_ERR_CONFLICT when the call would read another version than finished calls did. */
bool wf_files_consistent(const struct wf_bound_call *bound, struct wf_error *err);

#endif
