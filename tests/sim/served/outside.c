#include "outside.h"

#include "../machine.h"
#include "../sim.h"
#include "../threads.h"
#include "../world.h"
#include "base/clock.h"
#include "base/map.h"

enum { MOMENTS_OF_A_WAIT = 4, LONGEST_CALL_MS = 20 };

#define TOOL(keys)                                                                                 \
    "- {" keys ", risk: write, description: A tool., command: [tool], returns: object, params: {"  \
    "what: {type: string, default: ''}, n: {type: integer, default: 0},"                           \
    " words: {type: string, default: ''}, cents: {type: integer, default: 0}}}\n"

const char sim_outside_toolspecs[] = TOOL("name: mark, idempotent: true") TOOL("name: pay")
    TOOL("name: ping, idempotent: true, rate_limit: 3/10s");

static struct outside {
    struct sim_listener listener;
    struct wf_map receipts; /* by idempotency key */
    int effect_count, mishap_percent;
} outside;

void sim_outside_reset(struct sim_listener listener) {
    outside = (struct outside){.listener = listener, .receipts.arena = sim_arena()};
}

void sim_outside_set_mishaps(int percent) { outside.mishap_percent = percent; }

bool sim_outside_has_mishap(void) { return sim_chance(outside.mishap_percent); }

const char *sim_outside_receipt(const char *key) { return wf_map_get(&outside.receipts, key); }

/* Gives its receipt, or NULL if it fails. */
static const char *carry_out(const struct wf_dispatch *dispatch) {
    const struct wf_bound_call *bound = dispatch->bound;
    const char *key = dispatch->idempotency_key;
    const char *earlier = bound->tool->idempotent ? sim_outside_receipt(key) : NULL;
    const struct sim_call call = {
        .tool = bound->tool->name,
        .what = wf_get_text(bound->args, "what"),
        .words = wf_get_text(bound->args, "words"),
        .n = (int)wf_get_int(bound->args, "n", 0),
        .cents = (int)wf_get_int(bound->args, "cents", 0),
        .receipt = earlier ? earlier : wf_format(sim_arena(), "R%d", ++outside.effect_count),
        .is_repeat = earlier != NULL};
    sim_trace("    %s %s(%s, n %d, \"%s\", %d cents)%s",
              wf_format_time(bound->caller->arena, wf_wall_ms()), call.tool, call.what, call.n,
              call.words, call.cents, earlier ? " again" : "");
    if (!outside.listener.receive(&call) && !earlier)
        return NULL;
    wf_map_put(&outside.receipts, key, call.receipt);
    return call.receipt;
}

/* No time passes before it arrives, so that the world sees the rate at which calls start. */
static enum wf_delivery call_tool(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    reply->answer = WF_ANSWER_NONE;
    wf_error_set(&reply->err, WF_ERR_TIMEOUT, "no answer came");
    if (sim_failure() && !sim_machine_is_dead())
        sim_machine_strike(SIM_KILL);
    sim_machine_pass(MOMENTS_OF_A_WAIT);
    const bool may_get_lost = !bound->tool->idempotent;
    if (sim_machine_is_dead())
        return WF_DELIVERED;
    const char *receipt = carry_out(dispatch);
    sim_machine_advance_clock(sim_below(LONGEST_CALL_MS));
    sim_machine_pass(MOMENTS_OF_A_WAIT);
    outside.listener.meanwhile();
    sim_threads_wake_parked(bound->caller->run);
    sim_threads_yield();
    if (sim_machine_is_dead() || (may_get_lost && sim_outside_has_mishap()))
        return WF_DELIVERED;
    if (receipt) {
        *reply = (struct wf_reply){.answer = WF_ANSWER_SUCCESS,
                                   .output = sim_receipt(bound->caller->arena, receipt)};
    } else {
        reply->answer = WF_ANSWER_FAILURE;
        wf_error_set(&reply->err, WF_ERR_TOOL, "it went wrong");
    }
    return WF_DELIVERED;
}

static bool sleep_at_once(struct wf_wait wait, int64_t milliseconds) {
    sim_machine_advance_clock(milliseconds);
    sim_machine_pass(MOMENTS_OF_A_WAIT);
    return wf_wait_open(wait, &(struct wf_error){0});
}

static const char *no_variable(const struct wf_world *unused, const char *name) {
    (void)unused, (void)name;
    return NULL;
}

const struct wf_world sim_outside = {.call_tool = call_tool,
                                     .sleep = sleep_at_once,
                                     .variable = no_variable,
                                     .how_to_set = "",
                                     .how_to_set_end = "",
                                     .is_scripted = true};
