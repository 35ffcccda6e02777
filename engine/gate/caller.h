/* Who makes a call: a step, or an item, a round or a turn of one. A caller is a small value that
 * each level copies, changes and passes down, and it belongs to one thread. It says where the call
 * stands in the run, and has the functions with which a step fails and reports. */
#ifndef WF_GATE_CALLER_H
#define WF_GATE_CALLER_H

#include "gate/mode.h"
#include "gate/run.h"

#include <stdatomic.h>

/* Which try a call belongs to. */
struct wf_tries {
    const char *attempt; /* of each enclosing `retry` */
    int64_t redo;        /* deliberate redos, which make every call new */
    const char *salt;    /* discarded tries, which make reads and model calls new */
    bool has_more;       /* an enclosing `retry` has tries left */
};

/* What earlier tries did, that this one could do again under other keys; see earlier.h. */
struct wf_earlier {
    struct wf_call_key within; /* their calls lie within this key, */
    int64_t last_call;         /* up to this one; 0 when there was no such try */
    const struct wf_effect_list *effects;
    const struct wf_value *hazards; /* of its conversation (run/dialogue.h); or NULL */
    const char *unsaved_runs;       /* see wf_journal_unsaved_runs; or NULL */
    bool is_same_work;              /* as theirs, where a call is the same: see run/unsaved.h */
    bool model_chooses; /* the calls from here on are an agent's, a route's or a plan's */
};

/* Whether anything new was done inside some part of the run, rather than replayed. */
struct wf_work {
    struct wf_work *outer;
    atomic_bool is_new;
};

struct wf_caller {
    const struct wf_run *run;
    struct wf_arena *arena; /* of this thread */
    const struct wf_workflow *workflow;
    const struct wf_rulebook *rules; /* or NULL */
    struct wf_call_key key;
    const char *step; /* the path that people see */
    struct wf_tries tries;
    struct wf_earlier earlier;
    const struct wf_mode *mode;
    const char *queue;   /* or NULL */
    int64_t deadline_ms; /* monotonic; 0 for none */
    bool follows_model;  /* the calls from here on were picked by an agent, a route or a plan */
    bool comes_back; /* the run has been here before, or may have: it is resumed, or was parked */
    bool keep_failures; /* a failed tool call or an overflow was observed: it replays for good */
    /* The calls from here on only find a parameter's choices. No replay comes to them, so they ask
     * nobody, tell of nothing, and leave no trust, file versions or artifacts behind. */
    bool is_lookup;
    /* They are the author's notification, which needs no approval and can ask for none. */
    bool is_notice;
    struct wf_open_span *span; /* NULL unless the run is traced */
    struct wf_work *work;
};

/* The outermost one. */
struct wf_caller wf_caller_of_run(const struct wf_run *run, struct wf_arena *arena,
                                  const struct wf_mode *mode);

struct wf_wait wf_caller_wait(const struct wf_caller *caller);

/* From here on wf_caller_has_worked tells of this caller and its copies alone. `work` must outlive
 * them. */
void wf_caller_count_work(struct wf_caller *caller, struct wf_work *work);
void wf_caller_mark_work(const struct wf_caller *caller);
bool wf_caller_has_worked(const struct wf_caller *caller);
/* For what the journal does not hold: WF_DONE, to do it now, or WF_UNKNOWN in a replay. */
enum wf_outcome wf_caller_begin_work(const struct wf_caller *caller);
/* How it ends when something inside it was unknown: likewise, or stopped. */
enum wf_outcome wf_caller_past_unknown(const struct wf_caller *caller);

/* Puts `err` into the result and returns WF_FAILED; but a WF_ERR_STATE stops the whole run, and
 * that and WF_ERR_CANCELLED return WF_STOPPED. */
enum wf_outcome wf_caller_fail(const struct wf_caller *caller, const struct wf_error *err,
                               struct wf_result *result);
/* The same, for an error that the journal holds. */
enum wf_outcome wf_caller_fail_again(const struct wf_caller *caller, const struct wf_value *error,
                                     struct wf_result *result);
/* For a fault of the journal: halts the run, and returns WF_STOPPED. */
enum wf_outcome wf_caller_halt(const struct wf_caller *caller, const struct wf_error *err);
/* WF_DONE if the run has memory for `bytes` more. Else it fails, and drops the result's output. */
enum wf_outcome wf_caller_afford(const struct wf_caller *caller, size_t bytes,
                                 struct wf_result *result);

void wf_caller_emit(const struct wf_caller *caller, enum wf_event_type type,
                    const struct wf_value *data);
/* To the observer alone. */
void wf_caller_show(const struct wf_caller *caller, enum wf_event_type type,
                    const struct wf_value *data);
/* An event with just a `message`. */
WF_PRINTF(3, 4)
void wf_caller_say(const struct wf_caller *caller, enum wf_event_type type, const char *format,
                   ...);
/* The same, unless it is only replaying and has said so before. */
void wf_caller_say_once(const struct wf_caller *caller, enum wf_event_type type,
                        const char *message);

/* A digest of `parts` and of the caller's redos. With `salted`, of its discarded tries too. */
const char *wf_caller_fingerprint(const struct wf_caller *caller, const struct wf_value *parts,
                                  bool salted);

#endif
