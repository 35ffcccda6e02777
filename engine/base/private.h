/* What is private in a folder, and so closed to a path that nobody vouches for: hidden names, key
 * files and state folders. The gate, the built-in tools and the transfer to workers all ask here,
 * so that a listing shows what can be opened. */
#ifndef WF_BASE_PRIVATE_H
#define WF_BASE_PRIVATE_H

#include "base/text.h"

/* The argument in which the gate tells a built-in tool where its untrusted paths led. No parameter
 * can have this name. */
#define WF_CHECKED_PATHS "=paths"

bool wf_is_state_folder(const char *path);

/* What the last part of `path` is, such as "hidden" or "a key file". NULL when it is not
 * private. It need not exist, and a link is judged by its own name. */
const char *wf_private_kind(const char *path);

/* The length of the shortest start of `path` that is private, looking only past its first `from`
 * bytes; 0 when there is none. `path` has no "." or ".." part there. `*kind` is set as above. */
size_t wf_private_part(const char *path, size_t from, const char **kind);

#endif
