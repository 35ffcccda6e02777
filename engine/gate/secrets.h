/* Keeps secrets and providers' keys out of whatever a tool prints. It is masked before anything is
 * journaled or shown. */
#ifndef WF_GATE_SECRETS_H
#define WF_GATE_SECRETS_H

#include "gate/caller.h"

/* The list of the texts to hide: the program's secrets, and the keys of providers. */
const struct wf_value *wf_secret_masks(struct wf_arena *arena, const struct wf_program *program);

/* The secrets that the tool's backend reads: name -> whether it cannot do without it. */
const struct wf_value *wf_tool_secrets(struct wf_arena *arena, const struct wf_toolspec *tool);

/* For where there may be no run yet. */
struct wf_masker {
    struct wf_arena *arena;
    const struct wf_value *masks; /* a list of texts */
};
struct wf_masker wf_masker_of(struct wf_arena *arena, const struct wf_value *secret_names);
struct wf_masker wf_caller_masker(const struct wf_caller *caller);

/* A mask is found in its URL and JSON spellings too. Text without one is given back as it is. */
struct wf_str wf_hide_in_text(const struct wf_masker *masker, struct wf_str text);
const struct wf_value *wf_hide_in_value(const struct wf_masker *masker,
                                        const struct wf_value *value);
struct wf_str wf_mask_text(const struct wf_caller *caller, struct wf_str text);
const struct wf_value *wf_mask_value(const struct wf_caller *caller, const struct wf_value *value);
void wf_mask_error(const struct wf_caller *caller, struct wf_error *err);

#endif
