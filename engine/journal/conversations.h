/* What the runs of one conversation leave to each other. A conversation is known by its line of
 * turns (turns.h). It holds a row for each run, one for each exchange between a step and its model,
 * and summaries of older exchanges.
 *
 * Invariants:
 * - A run is entered in the commit that creates it, or by the step that works out its key. It
 * counts from when it first has the turn.
 * - An exchange is stored before its model is asked, and again when it has its answer.
 * - Calls are never copied. A removed run leaves its tool calls, answers and secrets behind, and
 *   only forgetting the conversation removes those. */
#ifndef WF_JOURNAL_CONVERSATIONS_H
#define WF_JOURNAL_CONVERSATIONS_H

#include "base/secrets.h"
#include "journal/journal.h"
#include "journal/key.h"
#include "journal/turns.h"

/* Sets `*line`; to NULL for a run that is in no conversation. */
bool wf_journal_conversation_of(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                                const char **line, struct wf_error *err);
/* Holds the files that its messages attached, by their digests. It is made by whoever adds one. */
const char *wf_conversation_folder(const struct wf_journal *journal, struct wf_arena *arena,
                                   const char *line);
/* For a step, whose key may be NULL. Sets `*line`, and takes no turn. WF_ERR_CONFLICT if the run
 * has had another key. */
bool wf_journal_enter_conversation(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                                   const struct wf_turn *turn, const char **line,
                                   struct wf_error *err);
/* The run has the turn. From now on later runs hear its inputs. */
bool wf_journal_begin_message(struct wf_journal *journal, int64_t run,
                              const struct wf_value *inputs, struct wf_error *err);
/* Of the other runs that have begun, whole: [{run, time, inputs}], in the order of their coming.
 * Without `is_whole`, as people see them. */
const struct wf_value *wf_journal_other_messages(struct wf_journal *journal, struct wf_arena *arena,
                                                 const char *line, int64_t run, bool is_whole,
                                                 struct wf_error *err);
/* [{value, decided}] of the questions that people answered in those runs. */
const struct wf_value *wf_journal_other_answers(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *line, int64_t run,
                                                struct wf_error *err);
/* Adds the secrets that those runs came upon. */
bool wf_journal_load_other_secrets(struct wf_journal *journal, const char *line, int64_t run,
                                   struct wf_secrets *secrets, struct wf_error *err);

/* The newest summary, and the exchanges that it does not cover or that follow the id `since`,
 * oldest first: {summary?: TEXT, through?: ID, exchanges: [{id, run, part, answered, undone,
 * failed, value}]}. `failed`: its run has not come to its outputs. */
const struct wf_value *wf_journal_exchanges(struct wf_journal *journal, struct wf_arena *arena,
                                            const char *line, int64_t since, struct wf_error *err);
/* The run's own, in that form, whether a summary covers it or not: a list of one or none. */
const struct wf_value *wf_journal_own_exchange(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, struct wf_call_key part,
                                               struct wf_error *err);

struct wf_exchange_row {
    const char *line;
    int64_t run;
    struct wf_call_key part;
    const struct wf_value *value; /* {prompt, files?, calls?, tells_all, answer?, refused?}; or the
                                     text of a summary */
    bool is_answered;
    int64_t through; /* of a summary: the last exchange that it covers; else 0 */
};
/* In place of the same part of the same run, and after all others. */
bool wf_journal_put_exchange(struct wf_journal *journal, const struct wf_exchange_row *row,
                             struct wf_error *err);

/* For a test: makes up a run before `run`, from {inputs, exchange?, calls: [{tool, args,
 * output}]}. `number` counts them from 1. */
bool wf_journal_make_up_message(struct wf_journal *journal, int64_t run, int64_t number,
                                const struct wf_value *message, struct wf_error *err);

/* Newest first: [{line, workflow, key, messages, created, updated}]. `workflow` may be NULL. */
const struct wf_value *wf_journal_conversations(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *tenant, const char *workflow,
                                                int64_t limit, struct wf_error *err);
/* As people see them, oldest first: [{id (of the run), run, status?, time, inputs?, exchange?}]. A
 * run has a row for each of its exchanges, and no status once it is removed. */
const struct wf_value *wf_journal_transcript(struct wf_journal *journal, struct wf_arena *arena,
                                             const char *line, struct wf_error *err);
/* All that its removed runs have left, down to the bytes in the files. */
bool wf_journal_forget_conversation(struct wf_journal *journal, const char *line,
                                    struct wf_error *err);

/* The rest is for the files of this folder. */

struct wf_run_record;
struct wf_tx;

/* Follows FROM: the table's rows for the runs of the line ?1 that have begun, but for ?2. */
#define WF_OF_OTHER_RUNS(table)                                                                    \
    "exchanges AS own CROSS JOIN " table " ON " table ".run = own.run WHERE line = ?1 AND"         \
    " part = '' AND time NOTNULL AND own.run <> ?2"

/* For a new or an edited run, by its turns. */
void wf_tx_enter_conversation(struct wf_tx *tx, struct wf_arena *arena,
                              const struct wf_run_record *run, bool edited);
void wf_tx_undo_exchanges(struct wf_tx *tx, int64_t run);
/* Removes the run's calls, blobs, requests, notes and secrets, but for a conversation's needs. */
void wf_tx_remove_past(struct wf_tx *tx, struct wf_arena *arena, int64_t run);

#endif
