/* The `when` and `guards` that read the history are computed before each turn. Other steps add to
 * the history meanwhile, and a resume finds it whole, so what they gave is noted. */
#include "agent/loop/state.h"
#include "base/memory.h"
#include "gate/history.h"
#include "gate/note.h"
#include "lang/kinds/agent.h"
#include "run/choose.h"

static const struct wf_tool_use *use_of(const struct wf_agent *agent, size_t offer) {
    const struct wf_tool_use *use = agent->step->agent->tools.items;
    while (use->tool != agent->box.offers[offer].tool)
        use++;
    return use;
}

/* All that its value rests on, but for the history. */
static void add_basis(struct wf_list_builder *basis, const struct wf_scope *scope,
                      const struct wf_template *template) {
    if (!wf_template_reads_history(template))
        return;
    struct wf_reader reader = {.scope = scope};
    const struct wf_env env = wf_reader_env(&reader);
    wf_list_add(basis, template->source);
    wf_list_add(basis, wf_template_definitions(basis->arena, template));
    for (size_t i = 0; i < template->ref_count; i++)
        wf_list_add(basis, env.read(env.context, basis->arena, template->refs[i]));
}

/* A long history names the same values again and again, and each turn would store them all. */
static const struct wf_value *without_repeats(struct wf_arena *arena,
                                              const struct wf_value *guard) {
    const struct wf_value *values = wf_get(guard, "enum");
    struct wf_map seen = {.arena = arena};
    struct wf_list_builder kept = {.arena = arena};
    for (size_t i = 0; wf_at(values, i); i++)
        if (!wf_text(values->items[i]) || !wf_map_entry(&seen, values->items[i]->string)->number++)
            wf_list_add(&kept, values->items[i]);
    return kept.count ? wf_with(arena, guard, "enum", wf_list_done(&kept)) : guard;
}

/* The guards that read the history, or null if the tool is not on offer; NULL after an error. */
static const struct wf_value *compute(struct wf_reader *reader, const struct wf_tool_use *use,
                                      struct wf_error *err) {
    struct wf_arena *arena = reader->scope->caller.arena;
    const struct wf_value *holds = wf_template_reads_history(use->when)
                                       ? wf_reader_eval(reader, use->when, err)
                                       : wf_bool(true);
    if (!wf_is(holds, WF_BOOL) && !wf_is_nothing(holds)) {
        wf_error_set(err, WF_ERR_EXPRESSION, "`when` must be true or false");
        return NULL;
    }
    if (!wf_is(holds, WF_BOOL) || !holds->boolean)
        return holds ? wf_null() : NULL;
    struct wf_object_builder guards = {.arena = arena};
    for (size_t i = 0; i < use->guards.count; i++) {
        const struct wf_binding *guard = &use->guards.items[i];
        if (!wf_template_reads_history(guard->value))
            continue;
        const struct wf_value *value = wf_reader_eval(reader, guard->value, err);
        if (!value)
            return NULL;
        wf_object_put(&guards, guard->name, without_repeats(arena, value));
    }
    const struct wf_tool_call offer = {.tool = use->tool, .guards = wf_object_done(&guards)};
    bool is_usable = true;
    if (!wf_offer_vet_guards(arena, &offer, &is_usable, err))
        return NULL;
    return is_usable ? offer.guards : wf_null();
}

/* As a rule refuses when it cannot be computed, so such a tool is withheld. */
static enum wf_outcome note_offers(struct wf_agent *agent, const struct wf_scope *scope,
                                   struct wf_note *note, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_object_builder offers = {.arena = caller->arena};
    for (size_t i = 0; i < agent->box.count; i++) {
        const struct wf_tool_use *use = use_of(agent, i);
        if (!wf_use_reads_history(use))
            continue;
        struct wf_error err = {0};
        struct wf_reader reader = {.scope = scope, .history = wf_run_history_hold(caller->run)};
        const struct wf_value *guards = compute(&reader, use, &err);
        wf_run_history_release(caller->run);
        if (!guards && (err.kind == WF_ERR_CANCELLED || wf_memory_refused(&err)))
            return wf_caller_fail(caller, &err, result);
        if (!guards && !agent->records[i].was_incomputable)
            wf_caller_say(caller, WF_EVENT_WARNING,
                          "%s is not offered while its `when` or `guards` cannot be computed: %s",
                          use->tool->name, err.message);
        agent->records[i].was_incomputable = !guards;
        wf_object_put(&offers, use->tool->name, wf_or_null(guards));
    }
    return wf_note_put(caller, note, wf_object_done(&offers));
}

/* `scope` is the agent's own, since the guards outlive the turn. */
static void narrow(const struct wf_scope *scope, const struct wf_tool_use *use,
                   const struct wf_value *guards, struct wf_tool_call *offer) {
    struct wf_object_builder all = {.arena = scope->caller.arena};
    wf_object_put_all(&all, offer->guards);
    wf_object_put_all(&all, guards);
    const struct wf_value *narrowed = wf_object_done(&all);
    if (wf_value_equal(narrowed, offer->guards))
        return;
    offer->guards = wf_value_copy(scope->caller.arena, narrowed);
    wf_weigh_guards(scope, use, offer);
}

enum wf_outcome wf_agent_renew_offers(struct wf_agent *agent, const struct wf_scope *scope,
                                      struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_list_builder basis = {.arena = caller->arena};
    for (size_t i = 0; caller->run->program->has_history && i < agent->box.count; i++) {
        const struct wf_tool_use *use = use_of(agent, i);
        add_basis(&basis, scope, use->when);
        for (size_t k = 0; k < use->guards.count; k++)
            add_basis(&basis, scope, use->guards.items[k].value);
    }
    if (!basis.count)
        return WF_DONE;
    wf_list_add(&basis, agent->supplied);
    struct wf_note note;
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_OFFERS, wf_list_done(&basis), &note);
    if (outcome == WF_DONE && !note.value)
        outcome = wf_caller_begin_work(caller);
    if (outcome == WF_DONE && !note.value)
        outcome = note_offers(agent, scope, &note, result);
    if (outcome != WF_DONE)
        return outcome;
    struct wf_tool_call *offers = WF_NEW_ARRAY(agent->arena, struct wf_tool_call, agent->box.count);
    for (size_t i = 0; i < agent->box.count; i++) {
        offers[i] = agent->box.offers[i];
        const struct wf_value *guards = wf_get(note.value, offers[i].tool->name);
        agent->records[i].is_off_offer = wf_is(guards, WF_NULL);
        if (wf_is(guards, WF_OBJECT))
            narrow(agent->scope, use_of(agent, i), guards, &offers[i]);
    }
    agent->box.offers = offers;
    agent->supplied = wf_supplied_after(agent->arena, agent->supplied, note.value);
    return WF_DONE;
}
