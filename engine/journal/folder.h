/* What lies in a state folder, and who may see it. All that wfrun keeps there is its owner's alone.
 * The folder may be the user's own, as with `--state .`, so nothing else in it is touched. */
#ifndef WF_JOURNAL_FOLDER_H
#define WF_JOURNAL_FOLDER_H

#include "base/value.h"

#define WF_RUNS_FOLDER "runs"
/* Holds the tenants' working folders, unless the operator names another. */
#define WF_TENANTS_FOLDER "tenants"
#define WF_UPLOADS_FOLDER "uploads" /* in each of those */
#define WF_SECRETS_FOLDER "tenant-secrets"
#define WF_TOOL_LISTS_FOLDER "tool-lists"
#define WF_RECEIPTS_FOLDER "delivered"
#define WF_GRANTS_FOLDER "oauth-grants"
#define WF_CONVERSATIONS_FOLDER "conversation-files"

/* All of them, which a backup takes. It ends with NULL. */
extern const char *const wf_state_folders[];

/* Takes every right from the group and from others. Returns a path that keeps some, or NULL. */
const char *wf_state_make_private(struct wf_arena *arena, const char *folder);

/* Adds the paths to close so that nothing of the state can be reached: the folder itself, or, if
 * the user keeps other things there, each entry that is wfrun's. */
void wf_state_list_paths(const char *folder, struct wf_list_builder *paths);

#endif
