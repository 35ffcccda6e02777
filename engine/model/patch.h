/* A JSON value that is put together from the pieces of a stream. For model/ alone.
 *
 * A patch lives in the arena of its root, and copies what it is given. Joining costs only as much
 * as the piece, however much has come before. */
#ifndef WF_MODEL_PATCH_H
#define WF_MODEL_PATCH_H

#include "base/value.h"

struct wf_patch;

struct wf_patch *wf_patch_new(struct wf_arena *arena);
/* Each of these adds the child if it is new. A child that is never given a value is left out. */
struct wf_patch *wf_patch_member(struct wf_patch *object, const char *key);
struct wf_patch *wf_patch_item(struct wf_patch *list, int64_t index);
/* From now on `index` stands for a new item, at the end. */
struct wf_patch *wf_patch_new_item(struct wf_patch *list, int64_t index);

/* Objects merge at every level, and all else replaces. A null changes nothing, here or below. */
void wf_patch_set(struct wf_patch *patch, const struct wf_value *value);
/* The same, but text is appended, save for labels such as `role`; and so are a list's items, save
 * those that join the one with their `index`. */
void wf_patch_join(struct wf_patch *patch, const struct wf_value *piece);

/* Replaces it with the value as it is, nulls and all. */
void wf_patch_put(struct wf_patch *patch, const struct wf_value *value);

/* Of a member; "" unless that is a text. Valid until it next changes. */
struct wf_str wf_patch_text(const struct wf_patch *object, const char *key);
/* NULL while it has been given nothing. */
const struct wf_value *wf_patch_value(const struct wf_patch *patch);

#endif
