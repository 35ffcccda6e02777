/* The tools and the model that a simulated run reaches. Each tool takes `what` and `words` (see
 * ledger.h):
 *
 *   look  reads, and never sees the same twice: {seen, items, ok}. For a `what` that ends in "?",
 *         `ok` is the verdict of a check.
 *   pay   has an effect each time that it is called, and gives {receipt}
 *   send  is the same, with a probe
 *   put   is idempotent: it honours the idempotency key
 *   wipe  is as pay, but destructive, so each call needs a person */
#ifndef WF_SIM_WORLD_H
#define WF_SIM_WORLD_H

#include "gate/world.h"

/* How a call goes. */
enum sim_fate {
    SIM_WELL,
    SIM_FAILS,       /* it says so, and does nothing */
    SIM_UNHEARD,     /* it never arrives */
    SIM_UNANSWERED,  /* it is carried out, and the answer is lost */
    SIM_GARBLED,     /* it is carried out, and its output is of no use */
    SIM_NOT_OK,      /* it is a verdict, and bad */
    SIM_KILL_BEFORE, /* these strike wfrun, just before or after the call is carried out */
    SIM_KILL_AFTER,
    SIM_CUT_AFTER,
    SIM_FATE_COUNT
};

/* In percent. */
struct sim_weather {
    int mishaps; /* of calls and probes */
    int bad_verdicts;
    int whims; /* of the model: to look first, or to use words that it has used before */
};

extern const struct wf_world sim_world;

void sim_world_reset(void);
void sim_world_set_weather(struct sim_weather weather);
/* The next call of `what` that has no fate yet gets this one. */
void sim_world_doom(const char *what, enum sim_fate fate);
/* The `what` of each call since it was last asked, with "~" before a model's. */
const char *sim_world_calls(void);

/* Writes tools.yaml with the tools that `steps` names. `edition` is part of each description. */
void sim_write_toolspecs(const char *steps, int edition);
const struct wf_value *sim_receipt(struct wf_arena *arena, const char *receipt);

/* For the model and the tools alike. */

/* Lets time pass and other jobs run. False when wfrun has died meanwhile. */
bool sim_world_wait(const struct wf_caller *caller);
/* The start of a call. */
enum sim_fate sim_world_receive(const char *what, bool is_model);
/* Its end. False when the answer does not get back. */
bool sim_world_reply(const struct wf_caller *caller, enum sim_fate fate);
bool sim_world_has_whim(void);
int sim_world_vary(int bound); /* 0 where there are no whims */
const struct wf_value *sim_fresh_words(struct wf_arena *arena);
/* The items a and b, in any order and with a new `note`. */
const struct wf_value *sim_fresh_items(struct wf_arena *arena);

enum wf_delivery sim_call_tool(const struct wf_dispatch *dispatch, struct wf_reply *reply);
void sim_probe(const struct wf_dispatch *dispatch, struct wf_reply *reply);
/* It takes its orders from "<WHAT>", or "<WHAT TOOL COUNT>" for the effects WHAT/1 to WHAT/COUNT,
 * in the prompt. It pays no heed to what it is told of earlier attempts. */
enum wf_delivery sim_ask_model(const struct wf_model_dispatch *dispatch,
                               struct wf_model_reply *reply, struct wf_error *err);

#endif
