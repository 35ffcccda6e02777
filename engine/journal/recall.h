/* Makes a history's texts and calls of what past.h reads. The gate and an audit both do it here, so
 * that an audit sees what the gate saw. */
#ifndef WF_JOURNAL_RECALL_H
#define WF_JOURNAL_RECALL_H

#include "base/secrets.h"
#include "journal/past.h"

/* Takes what people gave. It borrows `text` and `time`, which may be NULL. */
struct wf_listener {
    void (*hear)(void *context, struct wf_str text, const char *time);
    void *context;
};

/* Each string, at any depth; and of an answer, each number too. */
void wf_recall_inputs(const struct wf_listener *listener, const struct wf_value *inputs);
void wf_recall_answer(const struct wf_listener *listener, const struct wf_value *answer);

/* The other runs of the conversation of `run`, if it has one: their texts in order of time, their
 * secrets (unless `secrets` is NULL), and then their attempts. */
bool wf_recall_conversation(struct wf_journal *journal, int64_t run,
                            const struct wf_listener *listener, const struct wf_past_reader *reader,
                            struct wf_secrets *secrets, struct wf_error *err);

/* What the attempts of one call share. */
const char *wf_attempt_name(const struct wf_past_attempt *attempt);
/* Its number if it fetched a page, and then `*whole` is the key of the list; else 0. */
size_t wf_attempt_page(struct wf_arena *arena, const struct wf_past_attempt *attempt,
                       const char **whole);
/* `pages` has those of one list as each was last fetched, and copies `page` if more follow. Gives
 * the whole list, which borrows from both, if this page is its last; else NULL. */
const struct wf_value *wf_recall_page(struct wf_arena *arena, struct wf_list_builder *pages,
                                      size_t number, const struct wf_value *page);

#endif
