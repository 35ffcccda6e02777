/* The tools that world.h describes. No backend of theirs ever runs. */
#include "ledger.h"
#include "machine.h"
#include "sim.h"
#include "world.h"

static const char *const fate_remarks[SIM_FATE_COUNT] = {[SIM_FAILS] = ": it fails",
                                                         [SIM_UNHEARD] = ": it never arrives",
                                                         [SIM_UNANSWERED] = ": no answer comes",
                                                         [SIM_GARBLED] = ": its output is garbled",
                                                         [SIM_NOT_OK] = ": not ok"};

void sim_write_toolspecs(const char *steps, int edition) {
    static const struct {
        const char *name, *keys;
    } tools[] = {{"look", "risk: read"},
                 {"pay", "risk: write"},
                 {"send", "risk: write, probe: [probe]"},
                 {"put", "risk: write, idempotent: true"},
                 {"wipe", "risk: destructive"}};
    struct wf_buf text = {0};
    for (size_t i = 0; i < WF_COUNT(tools); i++)
        if (strstr(steps, tools[i].name))
            wf_buf_printf(
                &text,
                "- {name: %s, %s, description: Edition %d., command: [tool], returns: "
                "object, params: {what: string, words: {type: string, default: as ever}}}\n",
                tools[i].name, tools[i].keys, edition);
    sim_machine_write_file("tools.yaml", text.length ? text.data : "tools: []");
    wf_buf_free(&text);
}

const struct wf_value *sim_receipt(struct wf_arena *arena, const char *receipt) {
    return WF_OBJECT_OF(arena, {"receipt", wf_string(arena, receipt)});
}

static const struct wf_value *look(struct wf_arena *arena, const char *what, enum sim_fate fate) {
    if (fate == SIM_NOT_OK)
        sim_ledger_excuse(wf_strndup(arena, what, strlen(what) - 1));
    return WF_OBJECT_OF(arena, {"seen", sim_fresh_words(arena)}, {"items", sim_fresh_items(arena)},
                        {"ok", wf_bool(fate != SIM_NOT_OK)});
}

static const struct wf_value *have_effect(const struct wf_dispatch *dispatch) {
    const struct wf_bound_call *bound = dispatch->bound;
    const char *key = dispatch->idempotency_key;
    const struct sim_effect *effect = bound->tool->idempotent ? sim_ledger_find_key(key) : NULL;
    if (!effect)
        effect = sim_ledger_apply(bound->args, key, bound->tool->idempotent);
    return sim_receipt(bound->caller->arena, effect->receipt);
}

static void answer_badly(struct wf_reply *reply, enum wf_answer answer) {
    reply->answer = answer;
    wf_error_set(&reply->err, answer == WF_ANSWER_NONE ? WF_ERR_TIMEOUT : WF_ERR_TOOL, "%s",
                 answer == WF_ANSWER_NONE ? "no answer came" : "it went wrong");
}

enum wf_delivery sim_call_tool(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    const bool is_read = bound->tool->risk == WF_RISK_READ;
    const struct sim_answer answer = {wf_get_text(bound->args, "what"), bound->tool->name, is_read,
                                      is_read ? NULL : dispatch->idempotency_key};
    answer_badly(reply, WF_ANSWER_NONE);
    if (!sim_world_wait(bound->caller))
        return WF_DELIVERED;
    const enum sim_fate fate = sim_world_receive(answer.what, false);
    sim_trace("  %s calls %s(%s, \"%s\") with the key %.6s%s", bound->caller->step, answer.part,
              answer.what, wf_get_text(bound->args, "words"), dispatch->idempotency_key,
              fate_remarks[fate] ? fate_remarks[fate] : "");
    sim_ledger_ask(answer);
    const struct wf_value *output = NULL;
    if (fate != SIM_FAILS && fate != SIM_UNHEARD)
        output = is_read ? look(bound->caller->arena, answer.what, fate) : have_effect(dispatch);
    if (!sim_world_reply(bound->caller, fate))
        return WF_DELIVERED;
    if (fate == SIM_FAILS || fate == SIM_GARBLED) {
        answer_badly(reply, fate == SIM_FAILS ? WF_ANSWER_FAILURE : WF_ANSWER_UNREADABLE);
    } else {
        *reply = (struct wf_reply){.answer = WF_ANSWER_SUCCESS, .output = output};
        sim_ledger_answer(answer);
    }
    return WF_DELIVERED;
}

/* It tells the truth, or nothing. */
void sim_probe(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    const char *key = dispatch->idempotency_key;
    const struct sim_answer answer = {wf_get_text(bound->args, "what"), "the probe", false, key};
    answer_badly(reply, WF_ANSWER_NONE);
    if (!sim_world_wait(bound->caller))
        return;
    const bool can_tell = sim_world_receive("probe", false) == SIM_WELL;
    const struct sim_effect *effect = sim_ledger_find_key(key);
    sim_trace("  %s probes the key %.6s: %s", bound->caller->step, key,
              !can_tell ? "no answer"
              : effect  ? "it happened"
                        : "it did not happen");
    sim_ledger_ask(answer);
    if (can_tell && effect) {
        *reply = (struct wf_reply){.answer = WF_ANSWER_SUCCESS,
                                   .output = sim_receipt(bound->caller->arena, effect->receipt)};
        sim_ledger_answer(answer);
    } else if (can_tell) {
        answer_badly(reply, WF_ANSWER_FAILURE);
    }
}
