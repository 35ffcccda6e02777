/* What each tenant remembers. A memory is {id, text, tags, importance, created, run?, model?}. */
#ifndef WF_JOURNAL_MEMORIES_H
#define WF_JOURNAL_MEMORIES_H

#include "journal/journal.h"
#include "journal/vector.h"

/* A text, ready to be stored or searched for. */
struct wf_cue {
    const char *tenant, *text;
    const struct wf_value *tags;  /* a sorted list; a search takes NULL for any */
    const struct wf_value *words; /* from wf_search_words */
    const char *model;            /* that gave `vector`; NULL without one */
    struct wf_vector vector;
};

/* `run` is a run's name, or NULL. The same text under the same tags is stored once: `*is_new` is
 * then false, and the memory is the earlier one. */
const struct wf_value *wf_journal_add_memory(struct wf_journal *journal, struct wf_arena *arena,
                                             const struct wf_cue *cue, int64_t importance,
                                             const char *run, bool *is_new, struct wf_error *err);

struct wf_memory_search {
    /* For a memory that says the same: it has all of the tags, where one is otherwise enough, and
     * words count against the longer text, not the shorter. */
    bool for_twin;
    double least_cosine; /* of memories that have a vector from the cue's model */
    double least_share;  /* of words in common, for the others */
    size_t limit;
};
/* The most similar first, each with its `score`. */
const struct wf_value *wf_journal_find_memories(struct wf_journal *journal, struct wf_arena *arena,
                                                const struct wf_cue *cue,
                                                const struct wf_memory_search *search,
                                                struct wf_error *err);

/* Those with one of `tags` (NULL: all), newest first. */
const struct wf_value *wf_journal_list_memories(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *tenant, const struct wf_value *tags,
                                                int64_t limit, struct wf_error *err);

/* All of the list `ids`, or none: WF_ERR_NOT_FOUND names one that the tenant does not have. */
bool wf_journal_forget_memories(struct wf_journal *journal, const char *tenant,
                                const struct wf_value *ids, struct wf_error *err);

/* The rest is for the files of this folder. */

struct wf_tx;
void wf_tx_forget_memory(struct wf_tx *tx, struct wf_arena *arena, const char *tenant,
                         const struct wf_value *id);
/* The tags of forgotten memories, and their words in the index, stay until this. */
void wf_tx_purge_memories(struct wf_tx *tx);

#endif
