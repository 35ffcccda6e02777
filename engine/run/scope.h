/* What a running step can see, and how it evaluates its templates. A scope is a small value that
 * each level copies and changes. All that it points at outlives it, and only the scheduler writes
 * to a frame: a step's slot, before any step that waits for it starts. */
#ifndef WF_RUN_SCOPE_H
#define WF_RUN_SCOPE_H

#include "gate/gate.h"
#include "io/pool.h"
#include "lang/kinds/kind.h"

struct wf_scope;

/* Runs one attempt of a step to its end, or until it must wait for a person. `when`, `for_each`,
 * `repeat`, `retry`, `returns` and `check` are applied around it. */
typedef enum wf_outcome wf_step_runner(const struct wf_scope *scope, const struct wf_step *step,
                                       struct wf_result *result);

/* One running block, with the results of its steps. */
struct wf_frame {
    const struct wf_block *block;
    const struct wf_frame *outer; /* the block around it in the same workflow, or NULL */
    struct wf_slot {
        bool ended;
        enum wf_outcome outcome;
        struct wf_result result;
    } * slots;
    struct wf_arena arena; /* the slots and their values, until the block ends */
};

struct wf_local {
    const struct wf_local *outer;
    const char *name;
    const struct wf_value *value;
    bool trusted;
    const struct wf_value *trusted_members; /* a list of names that are trusted anyway; or NULL */
};

/* Raised by a failure: no new step starts here, or anywhere inside. */
struct wf_halt {
    const struct wf_halt *outer;
    atomic_bool raised;
};

struct wf_unsaved;

/* A running step, and the key under which its block runs. */
struct wf_trail {
    const struct wf_trail *outer; /* through skills too */
    const struct wf_step *step;
    struct wf_call_key block;
};

/* A step that runs others gives each a changed copy. */
struct wf_scope {
    struct wf_caller caller;
    const struct wf_unsaved *unsaved; /* see unsaved.h; or NULL */
    wf_step_runner *const *runners;   /* by kind of step */
    struct wf_pool *pool;
    const struct wf_value *inputs;
    const struct wf_value *untrusted_inputs; /* a list of names, or NULL */
    struct wf_run_state *state;              /* see state.h */
    struct wf_notifier *notifier;            /* see notify.h; or NULL */
    const struct wf_value *shared_output;    /* stands in for the step's work (once.h); or NULL */
    const struct wf_frame *frame;
    const struct wf_local *locals;
    const struct wf_halt *halt;
    const struct wf_trail *trail;
    int64_t due_ms;         /* on the wall clock, when a `timeout` ends the waits inside; or 0 */
    int64_t stays_until_ms; /* likewise: a wait that is due by then does not unwind the run */
    const struct wf_value *ending; /* in `finally`: {status, error} */
    int64_t round;                 /* the highest among the `repeat`s around it, or 0 */
    bool in_items;                 /* inside a `for_each`, whose steps get no row of their own */
};

/* A copy whose key has one more part. */
struct wf_scope wf_scope_under(const struct wf_scope *scope, enum wf_key_part part);
struct wf_scope wf_scope_numbered(const struct wf_scope *scope, enum wf_key_part part,
                                  int64_t number);
/* Makes `name` visible in `scope`, from the scope's arena. */
void wf_scope_bind(struct wf_scope *scope, const char *name, const struct wf_value *value,
                   bool trusted);
bool wf_scope_halted(const struct wf_scope *scope);
/* Once it is halted, the scope only replays: see wf_mode_after_failure. */
void wf_scope_heed_halt(struct wf_scope *scope);

/* NULL when the step is in no enclosing block. */
const struct wf_slot *wf_scope_slot(const struct wf_scope *scope, const struct wf_step *step);
/* Whether a replay could not tell what the slot's step gives. Accepts NULL. */
bool wf_slot_is_unknown(const struct wf_scope *scope, const struct wf_slot *slot);
const char *wf_status_name(enum wf_outcome outcome, const struct wf_result *result);

/* Reads references for one template. What lacks (lacks.h), or is unknown to a replay, has no value.
 */
struct wf_reader {
    const struct wf_scope *scope;
    bool takes_stand_ins; /* what lacks is null, or whatever else stands in for it */
    bool met_unknown;
    struct wf_history *history; /* held for it; or NULL */
};
struct wf_env wf_reader_env(struct wf_reader *reader);
/* As wf_template_eval, and it notes the secrets in the value. */
const struct wf_value *wf_reader_eval(struct wf_reader *reader, const struct wf_template *template,
                                      struct wf_error *err);

/* Each returns WF_DONE, or the outcome that the step must end with. A NULL template leaves the
 * destination as it is. */
enum wf_outcome wf_eval(const struct wf_scope *scope, const struct wf_template *template,
                        const struct wf_value **value, struct wf_result *result);
enum wf_outcome wf_eval_text(const struct wf_scope *scope, const struct wf_template *template,
                             const char **text, struct wf_result *result);
enum wf_outcome wf_eval_condition(const struct wf_scope *scope, const struct wf_template *template,
                                  bool *holds, struct wf_result *result);
/* Gives an object. */
enum wf_outcome wf_eval_bindings(const struct wf_scope *scope, const struct wf_bindings *bindings,
                                 const struct wf_value **object, struct wf_result *result);
/* The author's part of a call: its pinned arguments, their trust, and its guards, but for those
 * that read the history. */
enum wf_outcome wf_eval_use(const struct wf_scope *scope, const struct wf_tool_use *use,
                            struct wf_tool_call *call, struct wf_result *result);
/* Works out how far the call's guards are trusted. */
void wf_weigh_guards(const struct wf_scope *scope, const struct wf_tool_use *use,
                     struct wf_tool_call *call);
/* The step's `returns`; `*schema` is NULL without one. */
enum wf_outcome wf_eval_returns(const struct wf_scope *scope, const struct wf_step *step,
                                const struct wf_schema **schema, struct wf_result *result);

/* Whether it is built only from the author's literals, `env` and trusted inputs. */
bool wf_trusts(const struct wf_scope *scope, const struct wf_template *template);

#endif
