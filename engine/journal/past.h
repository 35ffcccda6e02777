/* What a run has done and been told, whole and with its secrets, for the history that rules read.
 * Lookups of choices are no part of it. */
#ifndef WF_JOURNAL_PAST_H
#define WF_JOURNAL_PAST_H

#include "journal/journal.h"
#include "journal/key.h"

/* An attempt of a tool that succeeded, or of an effect that got no definite answer. */
struct wf_past_attempt {
    int64_t id, run;
    const char *tool, *step, *started;
    struct wf_call_key key;
    const char *idempotency_key;
    bool is_effect, is_unanswered;
    const struct wf_value *args;
    const struct wf_value *output; /* NULL unless it succeeded */
};

struct wf_past_reader {
    bool (*wants)(void *context, const char *tool); /* NULL for all; must not use the journal */
    void (*take)(void *context, const struct wf_past_attempt *attempt); /* which it borrows */
    void *context;
    bool wants_failures; /* every other attempt of a tool, too */
};

/* Oldest first. With `only`, just the attempt of that id. */
bool wf_journal_read_past(struct wf_journal *journal, int64_t run, int64_t only,
                          const struct wf_past_reader *reader, struct wf_error *err);

/* The same, of the other runs of a conversation (conversations.h). */
bool wf_journal_read_other_past(struct wf_journal *journal, const char *line, int64_t run,
                                const struct wf_past_reader *reader, struct wf_error *err);

/* [{id, value, decided}] of the questions that people have answered, in that order. */
const struct wf_value *wf_journal_answers(struct wf_journal *journal, struct wf_arena *arena,
                                          int64_t run, struct wf_error *err);

#endif
