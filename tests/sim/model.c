/* The model. Within one conversation it asks for each effect once; asked anew, it asks for them all
 * again, nearly always in other words. */
#include "base/json.h"
#include "ledger.h"
#include "sim.h"
#include "world.h"

#include <stdlib.h>

enum { MOST_FAILURES_OF_A_CALL = 2 };

struct order {
    struct wf_arena *arena;
    const struct wf_model_request *request;
    const char *prompt, *what, *tool;
    int count;
};

static struct order read_order(struct wf_arena *arena, const struct wf_model_request *request) {
    struct order order = {arena, request,
                          .prompt = wf_get_text(wf_at(request->messages, 0), "content")};
    const char *start = strchr(order.prompt, '<') + 1;
    char *rest = wf_strndup(arena, start, strcspn(start, ">"));
    order.what = strsep(&rest, " ");
    order.tool = strsep(&rest, " ");
    order.count = rest ? (int)strtol(rest, NULL, 10) : 0;
    return order;
}

static const char *nth_effect(const struct order *order, int index) {
    return wf_format(order->arena, "%s/%d", order->what, index + 1);
}

static const struct wf_value *arguments(struct wf_arena *arena, const char *what) {
    return WF_OBJECT_OF(
        arena, {"what", wf_string(arena, what)},
        {"words", sim_world_has_whim() ? wf_string(arena, "as ever") : sim_fresh_words(arena)});
}

/* How the calls of `what` have gone in this conversation. Results follow in the calls' order. */
static bool has_succeeded(const struct order *order, const char *what, int *failures) {
    const struct wf_value *messages = order->request->messages;
    for (size_t i = 0; i < messages->count; i++) {
        const struct wf_value *calls = wf_get(messages->items[i], "tool_calls");
        for (size_t c = 0; c < wf_count(calls); c++) {
            if (!wf_text_equal(wf_get_text(wf_get(wf_at(calls, c), "arguments"), "what"), what))
                continue;
            if (!wf_get(wf_at(messages, i + 1 + c), "is_error"))
                return true;
            ++*failures;
        }
    }
    return false;
}

static void add_call(struct wf_list_builder *calls, const char *tool, const char *what) {
    struct wf_arena *arena = calls->arena;
    wf_list_add(calls, WF_OBJECT_OF(arena, {"id", wf_stringf(arena, "c%d", sim_below(1000000))},
                                    {"name", wf_string(arena, tool)},
                                    {"arguments", arguments(arena, what)}));
}

/* An agent's next calls; NULL once it has none to make. */
static const struct wf_value *take_turn(const struct order *order) {
    struct wf_list_builder calls = {.arena = order->arena};
    if (order->request->messages->count == 1 && sim_world_has_whim())
        add_call(&calls, "look", wf_format(order->arena, "%s/look", order->what));
    const int first = sim_below(order->count);
    for (int i = 0; i < order->count && (!calls.count || sim_chance(50)); i++) {
        const char *what = nth_effect(order, (first + i) % order->count);
        int failures = 0;
        if (has_succeeded(order, what, &failures))
            continue;
        if (failures)
            sim_ledger_excuse_always(what); /* a skill that it calls again starts afresh */
        if (failures < MOST_FAILURES_OF_A_CALL)
            add_call(&calls, order->tool, what);
        else
            sim_ledger_waive(what);
    }
    /* An agent cannot finish with nothing but failures. */
    const struct wf_value *messages = order->request->messages;
    const char *last = wf_get_text(messages->items[messages->count - 1], "content");
    if (!calls.count && last && strstr(last, "no call has succeeded"))
        add_call(&calls, "look", wf_format(order->arena, "%s/look", order->what));
    return calls.count ? wf_list_done(&calls) : NULL;
}

static bool is_replanning(const struct order *order) {
    return strstr(order->prompt, "Plan what is left") != NULL;
}

/* Its ids say nothing of what a step does. A second plan leaves out what has been begun. */
static const struct wf_value *write_plan(const struct order *order) {
    struct wf_arena *arena = order->arena;
    struct wf_list_builder steps = {.arena = arena};
    const int first = sim_world_vary(order->count);
    const int first_id = is_replanning(order) ? 10 : sim_world_vary(2);
    for (int i = 0; i < order->count; i++) {
        const char *what = nth_effect(order, (first + i) % order->count);
        if (is_replanning(order))
            sim_ledger_excuse_always(what); /* a skill that it calls again starts afresh */
        if (is_replanning(order) && sim_ledger_has_any_within(what))
            sim_ledger_waive(what);
        else
            wf_list_add(&steps, WF_OBJECT_OF(arena, {"id", wf_stringf(arena, "s%d", first_id + i)},
                                             {"tool", wf_string(arena, order->tool)},
                                             {"args", arguments(arena, what)}));
    }
    if (!steps.count)
        wf_list_add(&steps,
                    WF_OBJECT_OF(arena, {"id", wf_string(arena, "last")},
                                 {"tool", wf_string(arena, "look")},
                                 {"args", arguments(arena, nth_effect(order, order->count))}));
    return WF_OBJECT_OF(arena, {"steps", wf_list_done(&steps)});
}

/* The schema tells what is wanted. `*part` names that. NULL for text. */
static const struct wf_value *fill_schema(const struct order *order, const char **part) {
    struct wf_arena *arena = order->arena;
    const struct wf_value *schema = order->request->schema, *choices = wf_get(schema, "enum");
    const struct wf_value *fields = wf_get(schema, "properties");
    *part = !wf_count(fields) ? "the answer" : fields->members[0].key.ptr;
    if (wf_get(fields, "steps")) {
        *part = is_replanning(order) ? "the second plan" : "the plan";
        return write_plan(order);
    }
    if (wf_get(fields, "tool"))
        return WF_OBJECT_OF(arena, {"tool", wf_string(arena, order->tool)});
    if (wf_get(fields, "what"))
        return arguments(arena, nth_effect(order, 0));
    if (fields)
        return WF_OBJECT_OF(arena, {"words", sim_fresh_words(arena)});
    if (choices)
        return wf_at(choices, (size_t)sim_below((int)choices->count));
    return schema ? sim_fresh_items(arena) : NULL;
}

enum wf_delivery sim_ask_model(const struct wf_model_dispatch *dispatch,
                               struct wf_model_reply *reply, struct wf_error *err) {
    const struct wf_caller *caller = dispatch->caller;
    struct wf_arena *arena = caller->arena;
    const struct order order = read_order(arena, dispatch->request);
    wf_error_set(err, WF_ERR_MODEL, "the model's server is down");
    if (!sim_world_wait(caller))
        return WF_DELIVERED;
    sim_counts[SIM_MODEL_CALLS]++;
    const enum sim_fate fate = sim_world_receive(order.what, true);
    const bool fails = fate >= SIM_FAILS && fate <= SIM_GARBLED;
    const char *part = "a turn";
    const struct wf_value *calls = order.request->tools ? take_turn(&order) : NULL;
    const struct wf_value *value = order.request->tools ? NULL : fill_schema(&order, &part);
    const struct wf_value *text =
        value ? wf_string(arena, wf_json(arena, value)) : sim_fresh_words(arena);
    const struct sim_answer answer = {
        .what = order.what,
        .part = wf_format(arena, "%s (message %zu)", part, order.request->messages->count)};
    sim_trace("  %s asks the model for %s: %s", caller->step, answer.part,
              fails ? "it is down" : wf_value_text(arena, calls ? calls : text).ptr);
    sim_ledger_ask(answer);
    if (!sim_world_reply(caller, fate) || fails)
        return WF_DELIVERED;
    *reply = (struct wf_model_reply){
        .message = WF_OBJECT_OF(arena, {"role", wf_string(arena, "assistant")}, {"content", text},
                                {"tool_calls", calls}),
        .value = value};
    sim_ledger_answer(answer);
    return WF_DELIVERED;
}
