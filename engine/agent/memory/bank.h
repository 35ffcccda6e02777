/* A tenant's memories: what counts as similar, and what is worth keeping. Steps and
 * `wfrun memory` both come through here. */
#ifndef WF_AGENT_MEMORY_BANK_H
#define WF_AGENT_MEMORY_BANK_H

#include "journal/memories.h"
#include "model/model.h"

enum { WF_MAX_MEMORY_BYTES = 2000, WF_MAX_IMPORTANCE = 10, WF_RECALLED_MEMORIES = 5 };

struct wf_memory_bank {
    struct wf_journal *journal;
    struct wf_arena *arena;
    const char *tenant;
    struct wf_http *http;
    struct wf_wait wait;

    const struct wf_model *embedder; /* NULL: memories are found by their words */
    double threshold;                /* negative for the default */
};

/* Sets the last two fields. `settings` are an embedding model's, or NULL for the environment's. */
bool wf_bank_configure(struct wf_memory_bank *bank, const struct wf_value *settings,
                       struct wf_error *err);

/* A list of texts as tags: trimmed, in lower case, sorted and distinct. NULL on failure. */
const struct wf_value *wf_memory_tags(struct wf_arena *arena, const struct wf_value *list,
                                      struct wf_error *err);

/* When only the embedding fails, with another kind than WF_ERR_STATE, `cue` is good without it. */
bool wf_bank_cue(const struct wf_memory_bank *bank, const char *text, const struct wf_value *tags,
                 struct wf_cue *cue, struct wf_error *err);

const struct wf_value *wf_bank_search(const struct wf_memory_bank *bank, const struct wf_cue *cue,
                                      size_t limit, struct wf_error *err);

/* Gives the new memory; or, with `*is_new` false, the one that says the same already. */
const struct wf_value *wf_bank_keep(const struct wf_memory_bank *bank, const struct wf_cue *cue,
                                    int64_t importance, const char *run, bool *is_new,
                                    struct wf_error *err);

/* The settings of the embedding model that the environment names, or NULL. */
const struct wf_value *wf_default_embedder(struct wf_arena *arena);

#endif
