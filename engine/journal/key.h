/* What a call, a note or a request is known by within its run. A key is a path of parts from the
 * top of the workflow, such as a step, its item, an agent's turn. This module alone spells them.
 *
 * Invariants:
 * - A replay comes to the same key for the same call, and no two calls share one.
 * - Spellings are part of the state's format, and of idempotency keys: they never change.
 *
 * A key borrows its text, from the arena that it was built in or from the row that it was read
 * from.
 */
#ifndef WF_JOURNAL_KEY_H
#define WF_JOURNAL_KEY_H

#include "base/text.h"

struct wf_call_key {
    const char *text;
};
#define WF_RUN_KEY ((struct wf_call_key){""})

/* Each with what follows it, if anything does. */
enum wf_key_part {
    WF_KEY_STEP,    /* its id */
    WF_KEY_ITEM,    /* see wf_key_item */
    WF_KEY_ROUND,   /* its number */
    WF_KEY_BESIDE,  /* leads to what is no step of the body: the next three */
    WF_KEY_FINALLY, /* see wf_key_finally */
    WF_KEY_UNDO,    /* see wf_key_undo */
    WF_KEY_NOTIFY,  /* its occasion and entry: see run/notify.c */
    WF_KEY_CHECK,   /* its number */
    WF_KEY_ANSWER,  /* 1 for a model's first, then each repair */
    WF_KEY_ROUTE_TOOL,
    WF_KEY_ROUTE_ARGS,
    WF_KEY_TURN,        /* its number */
    WF_KEY_TURN_NOTES,  /* the call in which an agent sums up its conversation */
    WF_KEY_CONDITION,   /* the call in which it says what its goal's condition is about */
    WF_KEY_AGENT_CALL,  /* see wf_key_agent_call */
    WF_KEY_PLAN,        /* its number */
    WF_KEY_PLAN_DETAIL, /* how much the model was shown, as a number */
    WF_KEY_PLAN_ANSWER,
    WF_KEY_LOOKUP, /* a digest: see run/choices.h */
    WF_KEY_PAGE,   /* its number */

    /* Of requests. */
    WF_KEY_BUDGET,
    WF_KEY_REDIRECT,
    WF_KEY_REVIEW,
    WF_KEY_PAUSE, /* after a round */
    WF_KEY_AGAIN, /* see run/handled.h */

    /* Of notes; gate/note.h tells them apart further. */
    WF_NOTE_TRIES,       /* {count, epoch, last_call, failures} of a step's discarded tries */
    WF_NOTE_ROUNDS,      /* the same, of its `repeat` */
    WF_NOTE_ITEMS,       /* {list, last_call}: the digest of a loop's items, and when it changed */
    WF_NOTE_ENDING,      /* {} once a workflow with a `finally` began, then how its body ended */
    WF_NOTE_REJECTIONS,  /* how often an undo was rejected */
    WF_NOTE_FALLBACK,    /* why one stood in */
    WF_NOTE_VERDICT,     /* {} or the error, from the guards, for the call that a route chose */
    WF_NOTE_OBSERVED,    /* the error that a model was told of */
    WF_NOTE_WINDOW,      /* see find_limit in agent/loop/agent.c */
    WF_NOTE_GAVE_UP,     /* [epoch, attempt] in which an agent did */
    WF_NOTE_CALLS,       /* see agent/loop/agent.c */
    WF_NOTE_PLAN,        /* {steps, basis, edited_at, last_call}, or {fell_back_at} */
    WF_NOTE_PLAN_ENDS,   /* of a plan that was given up: id -> true or its error */
    WF_NOTE_PLAN_IN_USE, /* {plan, last_call}: the digest of the last to run, and since when */
    WF_NOTE_MOVED,       /* the call that had this key's effect under another key */
    WF_NOTE_KEPT,        /* the earlier call that is kept in place of this one */
    WF_NOTE_COMMIT,      /* {transaction, output} of the call of that id: see gate/commit.h */
    WF_NOTE_EDITABLE,    /* the call that a request lets a person edit: see gate/approval.h */
    WF_NOTE_NOTIFIED,    /* whether the notification was sent, once that is over */
    WF_NOTE_RULING,      /* what the rules made of a call: see gate/rules.c */
    WF_NOTE_OFFERS,      /* the `when` and `guards` that read the history, for one turn */
    WF_NOTE_STATE,       /* {values, trusted, version, workflow}: the state that the run read */
    WF_NOTE_SAVED,       /* {values, trusted}: as the run left it */
    WF_NOTE_ONCE,        /* see run/once.c */
    WF_NOTE_ATTACHED,    /* {files, epoch}: see gate/attachments.h */
    WF_NOTE_RECALL,      /* the memories that were recalled */
    WF_NOTE_REFLECTION,  /* those that were kept */
    WF_NOTE_BEGAN,       /* {at, ended} of a wait, or {at, epoch} of a `timeout` around waits */
    WF_NOTE_HAZARDS,     /* see run/dialogue.h */
    WF_NOTE_FAILED,      /* see run/handled.c */
    WF_NOTE_INHERITED,   /* {from, step, output} of another run's call: see run/unsaved.h */
    WF_KEY_PART_COUNT
};

struct wf_call_key wf_key_add(struct wf_arena *arena, struct wf_call_key key,
                              enum wf_key_part part);
struct wf_call_key wf_key_named(struct wf_arena *arena, struct wf_call_key key,
                                enum wf_key_part part, const char *name);
struct wf_call_key wf_key_numbered(struct wf_arena *arena, struct wf_call_key key,
                                   enum wf_key_part part, int64_t number);

/* An item is known by its value, so an edit that reorders the list keeps its results. */
enum { WF_ITEM_HASH_DIGITS = 16 };
struct wf_item_name {
    char hash[WF_ITEM_HASH_DIGITS];
    uint32_t occurrence; /* among equal items, from 0 */
};
struct wf_call_key wf_key_item(struct wf_arena *arena, struct wf_call_key loop,
                               struct wf_item_name item);
/* As wf_key_follows gives it. */
struct wf_str wf_key_item_name(struct wf_arena *arena, struct wf_item_name item);
/* What people see of an item: `loop[index]`. It is no key, since a list may change its order. */
const char *wf_item_path(struct wf_arena *arena, const char *loop, size_t index);
/* By what it calls and not by its turn, so an agent that is asked anew finds it. */
struct wf_call_key wf_key_agent_call(struct wf_arena *arena, struct wf_call_key agent,
                                     const char *digest, int64_t occurrence);
/* `last_call` is the body's newest: `finally` runs again only if the body has done more. */
struct wf_call_key wf_key_finally(struct wf_arena *arena, struct wf_call_key workflow,
                                  int64_t last_call, const char *status);
struct wf_call_key wf_key_undo(struct wf_arena *arena, struct wf_call_key undone, int64_t call);

static inline bool wf_key_is_run(struct wf_call_key key) { return !key.text[0]; }
/* Whether `key` is `outer`, or goes on from it. */
bool wf_key_within(struct wf_call_key key, struct wf_call_key outer);
/* Whether `part` is what follows `outer` in `key`. `name`, unless NULL, gets the part's name. */
bool wf_key_follows(struct wf_call_key key, struct wf_call_key outer, enum wf_key_part part,
                    struct wf_str *name);
/* Whether `part` stands anywhere in it. */
bool wf_key_has(struct wf_call_key key, enum wf_key_part part);
/* `key` without its last part. */
struct wf_call_key wf_key_outer(struct wf_arena *arena, struct wf_call_key key);
/* Of the innermost item that it lies in; or the run's. */
struct wf_call_key wf_key_item_of(struct wf_arena *arena, struct wf_call_key key);

/* For the journal's queries: the bytes with which a part starts. */
#define WF_KEY_MARKS "/[#@~!"
#define WF_KEY_LOOKUP_SPELLING "@choices."

#endif
