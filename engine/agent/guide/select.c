/* Which tools a turn has, and whether its reply is held to one of them. */
#include "agent/guide/prospect.h"
#include "base/json.h"
#include "gate/rules.h"

#include <stdlib.h>

enum { MOST_TERSE_TOOLS = 3, MOST_FOUND_TOOLS = 3, MOST_REFILLS = 2 };
/* Of a prospect's fit: one rare word gives about 1. */
static const double some_fit = 0.45, good_fit = 1.5, clear_lead = 1.25, rival_share = 0.6,
                    effect_share = 0.8;

static bool can_be_shown(const struct wf_outlook *outlook, const struct wf_prospect *prospect) {
    return !wf_is_result_reader(prospect->offer->tool) || outlook->agent->has_unshown;
}

static void select_tool(struct wf_selection *selection, const struct wf_prospect *prospect) {
    for (size_t i = 0; i < selection->count; i++)
        if (selection->items[i] == prospect)
            return;
    if (prospect && can_be_shown(selection->outlook, prospect))
        WF_APPEND(selection->outlook->arena, selection->items, selection->count, prospect);
}

static const struct wf_action *only_action_of_last_turn(const struct wf_agent *agent) {
    const struct wf_list_builder *messages = &agent->conversation.messages;
    return agent->action_count == agent->last_turn + 1 &&
                   wf_get(messages->items[messages->count - 1], "call_id")
               ? &agent->actions[agent->last_turn]
               : NULL;
}

static const char *advice_of(const struct wf_value *error) {
    return wf_get_text(error, wf_is_rule_refusal(error) ? "message" : "hint");
}

/* The one other tool that the hint of a failed call names; or NULL. */
static const struct wf_prospect *advised_instead(const struct wf_outlook *outlook,
                                                 const struct wf_action *action) {
    const char *hint = action->is_search ? NULL : advice_of(action->error);
    const struct wf_prospect *advised = NULL;
    size_t count = 0;
    for (size_t i = 0; hint && i < outlook->count; i++) {
        const char *name = outlook->prospects[i].offer->tool->name;
        /* A name that is a plain word is most often just that word. */
        if (!wf_text_equal(name, action->tool) && strpbrk(name, "._-") &&
            wf_spells_out(hint, name)) {
            advised = &outlook->prospects[i];
            count++;
        }
    }
    return count == 1 ? advised : NULL;
}

/* After an error a small model apologises, unless all that it can do is try again. */
static const struct wf_prospect *to_refill(struct wf_outlook *outlook) {
    const struct wf_agent *agent = outlook->agent;
    const struct wf_action *last = only_action_of_last_turn(agent);
    if (!last || !last->error || last->was_withheld || agent->nudged)
        return NULL;
    size_t failures = 0;
    for (size_t i = agent->action_count; i-- && agent->actions[i].error;)
        failures++;
    const struct wf_prospect *advised = advised_instead(outlook, last);
    if (wf_is_refusal(last->error) &&
        !(advised && wf_is_rule_refusal(last->error) && !advised->record->successes))
        return NULL;
    const struct wf_prospect *prospect = advised ? advised : wf_prospect_of(outlook, last->tool);
    if (!prospect || !wf_only_reads(prospect) || !prospect->is_ready || !prospect->count ||
        failures > MOST_REFILLS)
        return NULL;
    /* Without advice or other values, it could only make up another id. */
    bool has_way = advised || wf_get_text(last->error, "hint") || !last->key.text ||
                   wf_error_is(last->error, WF_ERR_GUARD);
    for (size_t i = 0; i < prospect->count; i++)
        has_way |= prospect->openings[i].param->choices != NULL;
    /* Another file is not the one that the goal asks for. */
    for (size_t i = 0; !advised && i < wf_count(last->args); i++) {
        const char *path = wf_text(wf_child(last->args, i));
        has_way &= !path || !wf_looks_like_path(path) || !wf_spells_out(agent->goal, path) ||
                   wf_list_has(prospect->openings->choices, wf_child(last->args, i));
    }
    if (has_way)
        outlook->advice = advised ? (struct wf_advice){.hint = wf_get_text(last->error, "hint")}
                                  : wf_advice_after(outlook->arena, prospect, last, failures == 1);
    return has_way ? prospect : NULL;
}

static bool is_untried(const struct wf_prospect *prospect) {
    return prospect->is_ready && !prospect->record->successes && !prospect->record->last_failed;
}

/* A read that plainly comes next: the goal's clear first one, or one that takes what a result gave
 * and has what the goal still asks for. */
static const struct wf_prospect *next_read(const struct wf_outlook *outlook,
                                           const struct wf_selection *selection) {
    const struct wf_agent *agent = outlook->agent;
    const struct wf_prospect *first = selection->count ? selection->items[0] : NULL;
    if (!first || !wf_only_reads(first) || !is_untried(first))
        return NULL;
    if (outlook->has_read || outlook->has_acted)
        return first->takes_result && first->news >= some_fit ? first : NULL;
    const bool was_sent_back = agent->conversation.messages.count > 1;
    return first->fit >= good_fit && (was_sent_back || selection->count == 1 ||
                                      first->fit >= clear_lead * selection->items[1]->fit)
               ? first
               : NULL;
}

/* A question that fits no tool is most often about something that is written down. */
static const struct wf_prospect *first_resort(const struct wf_outlook *outlook) {
    const struct wf_prospect *reader = wf_prospect_of(outlook, "file.read");
    return reader && wf_only_reads(reader) && reader->count && outlook->goal.is_question &&
                   !outlook->agent->action_count &&
                   outlook->prospects[0].fit <
                       (wf_count(reader->openings->named) ? good_fit : some_fit) &&
                   wf_count(reader->openings->choices)
               ? reader
               : NULL;
}

static bool has_ready_read(const struct wf_outlook *outlook) {
    for (size_t i = 0; i < outlook->count; i++)
        if (wf_only_reads(&outlook->prospects[i]) && is_untried(&outlook->prospects[i]) &&
            outlook->prospects[i].fit >= 1)
            return true;
    return false;
}

/* Whether it fits nearly as well as the first. */
static bool is_rival(const struct wf_selection *selection, const struct wf_prospect *prospect) {
    const double share = wf_only_reads(prospect) ? rival_share : effect_share;
    return !selection->count || prospect->fit >= share * selection->items[0]->fit;
}

/* It has no word of the goal, and works on what a better one does. */
static bool adds_nothing(const struct wf_selection *selection, const struct wf_prospect *prospect) {
    const struct wf_opening *own = prospect->count ? prospect->openings : NULL;
    for (size_t i = 0; own && prospect->news < some_fit && i < selection->count; i++)
        if (selection->items[i]->count &&
            wf_list_has(selection->items[i]->openings->choices,
                        wf_or_null(wf_at(wf_count(own->named) ? own->named : own->choices, 0))))
            return true;
    return !prospect->fit;
}

static void select_to_begin(struct wf_selection *selection) {
    const struct wf_outlook *outlook = selection->outlook;
    const bool can_read = has_ready_read(outlook);
    for (size_t i = 0; i < outlook->count && selection->count < MOST_TERSE_TOOLS; i++) {
        const struct wf_prospect *prospect = &outlook->prospects[i];
        if (!is_rival(selection, prospect) ||
            (selection->count && adds_nothing(selection, prospect)))
            continue;
        if (!can_read ||
            (prospect->is_ready && (wf_only_reads(prospect) || !outlook->is_conditional)))
            select_tool(selection, prospect);
    }
}

/* Whether the goal has a value for it. */
static bool is_anchored(const struct wf_prospect *prospect) {
    return !prospect->count || wf_count(prospect->openings->given) ||
           prospect->openings->mention >= WF_NAMED;
}

static bool is_called_for(const struct wf_outlook *outlook, const struct wf_prospect *prospect) {
    if (wf_only_reads(prospect))
        return prospect->takes_result ? prospect->news >= some_fit
                                      : prospect->news >= 2 * some_fit && is_anchored(prospect);
    const bool owes_effect = !outlook->goal.is_question && !outlook->has_acted;
    return prospect->news >= 1 ||
           (owes_effect && prospect->news >= some_fit && prospect->fit >= good_fit &&
            prospect->fit >= rival_share * outlook->prospects[0].fit);
}

static void select_to_go_on(struct wf_selection *selection) {
    const struct wf_outlook *outlook = selection->outlook;
    const struct wf_agent *agent = outlook->agent;
    for (size_t i = 0; i < outlook->count && selection->count < MOST_TERSE_TOOLS; i++) {
        const struct wf_prospect *prospect = &outlook->prospects[i];
        if (!prospect->is_ready || prospect->record->successes || prospect->record->is_ruled_out ||
            prospect->record->refused)
            continue;
        if (is_called_for(outlook, prospect) && is_rival(selection, prospect))
            select_tool(selection, prospect);
    }
    for (size_t i = agent->action_count; i-- && !selection->count;)
        if (agent->actions[i].output)
            select_tool(selection, wf_prospect_of(outlook, agent->actions[i].tool));
}

/* Those that the author requires, an error advises or the model has asked for. */
static void select_wanted(struct wf_selection *selection, struct wf_outlook *outlook) {
    const struct wf_agent *agent = outlook->agent;
    struct wf_list_builder names = {.arena = outlook->arena};
    const size_t first = agent->conversation.is_terse ? agent->last_turn : 0;
    for (size_t i = agent->action_count;
         i-- > first && names.count < 4 * (size_t)MOST_FOUND_TOOLS;) {
        const struct wf_action *action = &agent->actions[i];
        if (action->is_search)
            wf_outlook_search(
                outlook,
                wf_value_text(outlook->arena, wf_or_null(wf_get(action->args, "need"))).ptr, &names,
                MOST_FOUND_TOOLS);
        else if (action->error ? !action->was_withheld : !agent->conversation.is_terse)
            wf_list_add(&names, wf_string(outlook->arena, action->tool));
        select_tool(selection, advised_instead(outlook, action));
    }
    for (size_t i = 0; i < names.count; i++)
        select_tool(selection, wf_prospect_of(outlook, wf_text(names.items[i])));
    for (size_t i = 0; i < agent->box.count; i++)
        if (wf_agent_owes(agent, i) || wf_is_result_reader(agent->box.offers[i].tool))
            select_tool(selection, wf_prospect_of(outlook, agent->box.offers[i].tool->name));
}

static int in_offered_order(const void *a, const void *b) {
    return (*(const struct wf_prospect *const *)a)->offer <
                   (*(const struct wf_prospect *const *)b)->offer
               ? -1
               : 1;
}

bool wf_repeated_a_success(const struct wf_agent *agent) {
    if (!agent->nudged || agent->action_count < 2)
        return false;
    const struct wf_action *last = &agent->actions[agent->action_count - 1];
    return last[-1].output && wf_text_equal(last[-1].subject, last->subject);
}

/* It has asked again for what it has, or keeps misreading it. What helps then is the results alone.
 */
static bool is_going_round(const struct wf_outlook *outlook) {
    const struct wf_agent *agent = outlook->agent;
    for (size_t i = 0; i < agent->box.count; i++)
        if (wf_agent_owes(agent, i))
            return false;
    return wf_repeated_a_success(agent) ||
           (agent->refused_answers > 1 && (outlook->has_read || outlook->has_acted));
}

struct wf_selection wf_select_tools(struct wf_outlook *outlook) {
    const struct wf_conversation *conversation = &outlook->agent->conversation;
    struct wf_selection selection = {outlook, NULL, 0};
    outlook->only_answers = conversation->is_terse && is_going_round(outlook);
    if (outlook->only_answers)
        return selection;
    const struct wf_prospect *bound = conversation->is_small ? to_refill(outlook) : NULL;
    outlook->erases_failure = bound && (conversation->is_terse || outlook->advice.param);
    if (!bound && conversation->is_terse) {
        (outlook->has_read || outlook->has_acted ? select_to_go_on : select_to_begin)(&selection);
        const struct wf_action *last = only_action_of_last_turn(outlook->agent);
        bound = last && last->is_search ? NULL : next_read(outlook, &selection);
        bound = bound ? bound : first_resort(outlook);
    }
    if (bound) {
        outlook->bound = bound->offer->tool->name;
        selection.count = 0;
        select_tool(&selection, bound);
        return selection;
    }
    for (size_t i = 0; !conversation->is_terse && i < outlook->count &&
                       selection.count < conversation->most_tools;
         i++)
        select_tool(&selection, &outlook->prospects[i]);
    if (conversation->most_tools < outlook->count)
        select_wanted(&selection, outlook);
    /* The same order each turn keeps a provider's cache of the prompt. */
    if (!conversation->is_terse && selection.count)
        qsort((void *)selection.items, selection.count, sizeof(const struct wf_prospect *),
              in_offered_order);
    return selection;
}
