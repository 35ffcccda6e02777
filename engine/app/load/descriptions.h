/* Where the compiler gets the operations of OpenAPI descriptions, and what is noted of them.
 *
 * A description is large, and a workflow uses little of it. So a load notes only a record:
 *   {SPEC: {files: {PATH: MARK}, operations: {NAME: OPERATION or null}}}
 * A run pins that, and the state folder keeps it for the next load. A mark tells whether a file has
 * changed. What is kept is a cache: it may be missing, and counts only while every mark holds. */
#ifndef WF_APP_LOAD_DESCRIPTIONS_H
#define WF_APP_LOAD_DESCRIPTIONS_H

#include "base/error.h"
#include "base/value.h"

/* Of one load, on one thread. It lives in `arena`, with all that it gives. */
struct wf_descriptions;

/* With `pinned`, a record, it reads nothing. `state_folder` may be NULL. */
struct wf_descriptions *wf_descriptions_new(struct wf_arena *arena, const char *folder,
                                            const char *state_folder,
                                            const struct wf_value *pinned);
/* As a catalog's `find_operation`. */
const struct wf_value *wf_descriptions_find(struct wf_descriptions *descriptions, const char *path,
                                            const char *name, struct wf_error *err);
/* Frees what was parsed, and keeps what was learnt. Returns the record; NULL if it is empty.
 * `*unkept` is for wf_descriptions_keep, when there was no state yet; else NULL. */
const struct wf_value *wf_descriptions_close(struct wf_descriptions *descriptions,
                                             const struct wf_value **unkept);
/* False where there is no state. It is no fault if that cannot be written. */
bool wf_descriptions_keep(const struct wf_value *unkept, const char *state_folder);

/* Both accept a NULL record. The first file that has changed, as an absolute path; or NULL. */
const char *wf_descriptions_changed(const struct wf_value *record);
void wf_descriptions_list_files(const struct wf_value *record, struct wf_list_builder *paths);

/* Whether a large YAML file is a description, found out without parsing it. */
bool wf_is_large_description(const char *path);

#endif
