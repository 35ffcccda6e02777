/* Files that were uploaded to a server. Each lies alone in a folder with a random name, under
 * uploads/ in its tenant's working folder, so none replaces another. The journal has no record of
 * them: they stay until `gc --uploads`, `conversations forget` or a person removes them. */
#ifndef WF_APP_STORE_UPLOADS_H
#define WF_APP_STORE_UPLOADS_H

#include "base/map.h"
#include "journal/journal.h"

/* What an upload counts for beyond its bytes, so that empty ones fill a quota too. */
enum { WF_UPLOAD_OVERHEAD_BYTES = 4096 };

/* A path that no upload has had, from the working folder. */
const char *wf_new_upload_path(struct wf_arena *arena, const char *name);

struct wf_stored_upload {
    const char *id, *folder;
    int64_t bytes, changed_ms;
};
struct wf_stored_uploads {
    struct wf_stored_upload *items;
    size_t count;
};
/* What cannot be read is left out. */
struct wf_stored_uploads wf_list_uploads(struct wf_arena *arena, const char *workdir);

/* Adds to `ids` that of each upload whose path stands anywhere in `text`, which may be NULL. */
void wf_find_upload_ids(const char *text, struct wf_map *ids);
/* The same for each that a stored run names, but for the runs with the names in the list `gone`. */
bool wf_find_needed_uploads(struct wf_journal *journal, const char *tenant,
                            const struct wf_value *gone, struct wf_map *ids, struct wf_error *err);

#endif
