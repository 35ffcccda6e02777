/* Paths that mean the same on any machine. In a test file "${{ workdir }}" is the run's working
 * folder, "${{ artifacts }}/N" the folder of some call's files, and "$${{" those characters. */
#ifndef WF_REPLAY_PORTABLE_H
#define WF_REPLAY_PORTABLE_H

#include "base/map.h"
#include "base/value.h"

#define WF_WORKDIR_MARK "${{ workdir }}"
#define WF_ARTIFACTS_MARK "${{ artifacts }}"

struct wf_portable {
    const char *workdir, *artifacts; /* absolute */
    struct wf_map folders, labels;   /* a file's N -> the name of a call's folder, and back */
};
struct wf_portable wf_portable_new(struct wf_arena *arena, const char *workdir,
                                   const char *artifacts);

/* Says that the N of `path`, "${{ artifacts }}/N/...", is this call's `folder`. False for any other
 * path. */
bool wf_portable_bind(struct wf_portable *paths, const char *path, const char *folder);

/* Both accept NULL. The first numbers each folder that it has not met. */
const struct wf_value *wf_to_portable(struct wf_portable *paths, struct wf_arena *arena,
                                      const struct wf_value *value);
const struct wf_value *wf_from_portable(struct wf_portable *paths, struct wf_arena *arena,
                                        const struct wf_value *value);

#endif
