/* A step's part in its run's conversation: what its model is shown of the earlier messages, and
 * what it leaves for the later ones. For a step without `conversation`, and for a run whose key is
 * empty, each function here does nothing.
 *
 * Invariants:
 * - The earlier messages are no part of what an answer is known by, so a run that is resumed after
 *   later ones keeps its answers, and its new questions see all that has been said since.
 * - Only a whole exchange is stored with its calls. Any other is retold from the journal's effects.
 * - Attached files are linked into the conversation's folder, so they outlast their run.
 * - What a model is shown is bounded: a summary, and the newest exchanges. */
#ifndef WF_RUN_DIALOGUE_H
#define WF_RUN_DIALOGUE_H

#include "gate/model_gate.h"
#include "journal/effects.h"
#include "run/scope.h"

/* The arguments of a call that a model may be shown, or NULL for none. */
typedef const struct wf_value *wf_args_filter(const void *context, struct wf_arena *arena,
                                              const char *tool, const struct wf_value *args);

/* The step sets the first fields. All else lives in its arena. */
struct wf_dialogue {
    const struct wf_scope *scope;
    const struct wf_step *step;
    const char *prompt;
    const struct wf_value *attachments; /* or NULL */
    wf_args_filter *filter;             /* or NULL */
    const void *context;

    const char *line;
    const struct wf_value *own; /* as it was stored before; or NULL */
    const char *summary;        /* or NULL */
    struct wf_told_exchange {
        int64_t id;
        const struct wf_value *messages;
    } * told;
    size_t count;
    size_t room; /* in bytes, for the summary and those */
    /* [{call, tool, same, in_any_words}]: the effects of other runs that the call with the digest
     * `same`, or with `in_any_words` any call of that tool, could repeat. NULL for none. */
    const struct wf_value *hazards;
    bool is_refused;
};

/* It may wait for the turn, and ask the model for a summary. */
enum wf_outcome wf_dialogue_open(struct wf_dialogue *dialogue, struct wf_result *result);
/* About how many bytes the next function adds. */
size_t wf_dialogue_bytes(const struct wf_dialogue *dialogue, size_t max_bytes);
/* Puts the earlier messages before the question's own, or the newest that fit. Accepts NULL. */
void wf_dialogue_recall(struct wf_arena *arena, const struct wf_dialogue *dialogue,
                        struct wf_question *question, size_t max_bytes);
/* The step has failed before any call. A message that the model's server refused is not shown
 * again, since it would have each later one refused too. WF_FAILED or WF_STOPPED. */
enum wf_outcome wf_dialogue_fail(struct wf_dialogue *dialogue, const struct wf_value *error);
/* Adds a call and its result to `messages`, in a form that any provider takes. */
void wf_dialogue_add_call(struct wf_list_builder *messages, const char *tool,
                          const struct wf_value *args, const char *result, bool is_error);
/* `messages` are from that function, or NULL. Without `tells_all`, the step had effects that they
 * do not show. WF_DONE or WF_STOPPED. */
enum wf_outcome wf_dialogue_close(const struct wf_dialogue *dialogue,
                                  const struct wf_value *messages, bool tells_all,
                                  const struct wf_value *answer);

#endif
