/* All that one agent has done so far. Each execution rebuilds it from the journal, so nothing here
 * may depend on what a replay could find changed. For the agent loop's own files. */
#ifndef WF_AGENT_LOOP_STATE_H
#define WF_AGENT_LOOP_STATE_H

#include "agent/answer/evidence.h"
#include "agent/tools/attempts.h"
#include "base/buf.h"
#include "model/model.h"
#include "run/dialogue.h"

/* One call that the model asked for, made or refused. */
struct wf_action {
    const char *id;                        /* as the model is shown it */
    const char *wire_id;                   /* as its provider named it */
    const char *tool;                      /* as the model wrote it */
    const struct wf_value *args;           /* likewise */
    const char *subject;                   /* the same for identical calls */
    struct wf_call_key key;                /* without text when it never came to the gate */
    const struct wf_value *output, *error; /* exactly one */
    const struct wf_value *masked; /* the output without its secrets; or NULL if it has none */
    const char *observation;
    const struct wf_value *images; /* that it made, as attachments; or NULL */
    bool is_summed_up; /* by a user's `summary`, which is all that a model is to be shown unasked */
    bool was_withheld; /* by the guide */
    bool is_search;    /* for more tools */
};

/* How the reason starts for which a call is ruled out. */
#define WF_UNMET_CONDITION "the condition does not hold"

/* What has become of the calls of one tool on offer. */
struct wf_tool_record {
    int64_t successes;
    bool is_required;
    bool last_failed;
    bool refused;          /* by a person or by policy, the last time */
    bool awaits_news;      /* a rule refused it, which any other call that succeeds may change */
    bool barred;           /* a failed call may have had its effect */
    bool is_ruled_out;     /* its last call was withheld, though nothing was left to look up */
    bool is_off_offer;     /* in this turn, by a `when` or a guard that reads the history */
    bool was_incomputable; /* and a warning has said so */
    struct wf_map words;   /* a stem -> its weight, for the guide */
};

/* The conversation that the model sees now. It only grows, until a compaction starts another. */
struct wf_conversation {
    int64_t limit;       /* the tokens at which it is compacted */
    int64_t first_limit; /* before the server refused any prompt */
    int64_t tokens;      /* an estimate */
    struct wf_showing showing;
    size_t most_tools; /* that a turn shows */
    bool is_small;     /* the window is, and so most likely the model */
    bool is_terse;     /* and its tools are many */
    struct wf_list_builder messages;
    const struct wf_value *notes; /* the model's own {story, problems, todo, risks}, or NULL */
    size_t noted_actions;         /* how many they cover */
};

struct wf_agent {
    const struct wf_scope *scope;
    struct wf_arena *arena; /* the step's */
    const struct wf_step *step;
    const char *goal, *lessons;
    const char *system; /* the author's; or NULL */
    struct wf_dialogue dialogue;
    const struct wf_value *attachments; /* of the goal; or NULL */
    const struct wf_schema *returns;    /* or NULL */
    struct wf_toolbox box;
    const char *search_tool; /* by which a model that is shown only some tools asks for others */
    struct wf_earlier_attempts earlier;
    /* What its next turn is known by: the goal, the tools, and how each call so far ended. */
    const struct wf_value *supplied;
    struct wf_tool_record *records; /* of each offer */

    struct wf_action *actions;
    size_t action_count, last_turn; /* the latter: the first action of the newest turn */
    struct wf_map outputs;          /* by id */
    struct wf_map occurrences;      /* by subject */
    struct wf_map rejections;       /* the error, by subject */
    struct wf_file_list files;
    int64_t refused_answers; /* in a row */
    bool nudged;             /* the newest turn held a repeat */
    bool
        may_retry; /* the newest calls failed before a resume, so to make them again is no repeat */
    bool has_unshown; /* some output is not in the conversation whole */
    bool had_effects; /* or may have */

    struct wf_conversation conversation;
};

/* actions.c */

/* Whether the model must still call this offer before it may finish. */
bool wf_agent_owes(const struct wf_agent *agent, size_t offer);
/* Makes the calls of one reply, and adds their results to the conversation. `*looping` when it held
 * nothing but repeats, after a nudge. The scope's arena may be short-lived. */
enum wf_outcome wf_agent_act(struct wf_agent *agent, const struct wf_scope *scope,
                             const struct wf_value *calls, bool *looping, struct wf_result *result);

/* The goal with its secrets masked, as it must be before it is cut or taken apart. */
const char *wf_agent_told_goal(const struct wf_agent *agent, const struct wf_caller *caller);
/* `value` with each reference replaced; as wf_resolve_references. */
const struct wf_value *wf_agent_resolve(struct wf_arena *arena, const struct wf_agent *agent,
                                        const struct wf_value *value, struct wf_error *err);

struct wf_evidence wf_agent_evidence(struct wf_arena *arena, const struct wf_agent *agent);

/* offers.c */

/* Before a turn, whose scope this is. */
enum wf_outcome wf_agent_renew_offers(struct wf_agent *agent, const struct wf_scope *scope,
                                      struct wf_result *result);

/* observation.c */

/* What the model is told of a call, in at most about `max_bytes`. */
const char *wf_observe_success(struct wf_arena *arena, const char *id,
                               const struct wf_toolspec *tool, const struct wf_result *made,
                               size_t max_bytes, bool *has_unshown);
/* The same, for a terse conversation. */
const char *wf_observe_tersely(struct wf_arena *arena, const char *id,
                               const struct wf_toolspec *tool, const struct wf_result *made,
                               size_t max_bytes, bool *has_unshown);
/* For a conversation from which the call itself is left out. */
const char *wf_tell_failure(struct wf_arena *arena, const struct wf_value *error, const char *hint);
const char *wf_observe_failure(struct wf_arena *arena, const char *id,
                               const struct wf_value *error);

/* By a person or by policy. */
bool wf_is_refusal(const struct wf_value *error);

/* conversation.c */

/* Starts the first conversation, for a model that has room for `limit` tokens of prompt. */
void wf_conversation_open(struct wf_agent *agent, int64_t limit, bool is_small);
/* The message must live as long as the agent. */
void wf_conversation_add(struct wf_agent *agent, const struct wf_value *message);
/* Adds the text as the user's, to the last message if that is the user's too. */
void wf_conversation_tell(struct wf_agent *agent, const char *text);
/* Corrects the estimate by the provider's count. */
void wf_conversation_measure(struct wf_agent *agent, const struct wf_model_reply *reply);
size_t wf_conversation_observation_bytes(const struct wf_agent *agent);
bool wf_conversation_is_full(const struct wf_agent *agent);
/* After the server has refused a prompt of the present size. */
void wf_conversation_shrink(struct wf_agent *agent);
/* Has the model bring its notes up to date, under the scope's key. With `only_replay` it
 * takes those that the journal holds, if any. */
enum wf_outcome wf_conversation_take_notes(struct wf_agent *agent, const struct wf_scope *scope,
                                           bool only_replay, struct wf_result *result);
/* Starts a fresh conversation, which ends with `remark` unless that is NULL. */
void wf_conversation_compact(struct wf_agent *agent, const char *remark);

/* What the model is asked: the author's system prompt and the earlier runs' messages come first. */
void wf_conversation_frame(const struct wf_agent *agent, struct wf_arena *arena,
                           struct wf_question *question);

/* briefing.c */

/* The first message of a conversation. Past the goal and what is open, it keeps to `max_bytes`. */
const char *wf_briefing(struct wf_arena *arena, const struct wf_agent *agent, size_t max_bytes);
/* The calls from `first` on, the newest for certain, and with no more than two errors in full. */
void wf_tell_actions(struct wf_buf *out, const struct wf_agent *agent, size_t first,
                     size_t max_bytes);
/* Each of them, with the results cut alike to fit. */
void wf_tell_all_actions(struct wf_buf *out, const struct wf_agent *agent, size_t first,
                         size_t max_bytes);
void wf_tell_notes(struct wf_buf *out, const struct wf_value *notes, size_t max_bytes);
/* A list of texts: the tools still owed, the model's to-dos, and the open problems. */
const struct wf_value *wf_left_undone(struct wf_arena *arena, const struct wf_agent *agent);
/* "log.analyze, ledger (3 times)"; "" when no call has succeeded. */
const char *wf_tell_successes(struct wf_arena *arena, const struct wf_agent *agent);

#endif
