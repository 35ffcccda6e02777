/* Which of the files under a folder are wfrun's own: workflows, toolspecs and tests. A folder also
 * holds data and other programs' YAML, which is passed over. A file that may be ours is kept, so
 * that a broken one is reported and not missed. */
#ifndef WF_APP_LOAD_SOURCES_H
#define WF_APP_LOAD_SOURCES_H

#include "base/error.h"
#include "base/value.h"

/* Adds the paths of those under `name`, in order; or `name` itself, if that is no folder. It is
 * relative to `workdir`. False when a folder holds none, or cannot be read. */
bool wf_find_sources(const char *name, const char *workdir, struct wf_list_builder *files,
                     struct wf_error *err);

#endif
