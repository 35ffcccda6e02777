/* What is taken out of a reply before it is stored: blanks that stand for no argument, and effects
 * that the model could only have guessed. */
#include "agent/guide/prospect.h"
#include "agent/tools/reference.h"
#include "base/json.h"
#include "run/arguments.h"

static const struct wf_prospect *prospect_of(const struct wf_outlook *outlook,
                                             const struct wf_value *call) {
    return wf_get(call, "arguments") ? wf_prospect_of(outlook, wf_get_text(call, "name")) : NULL;
}

static bool only_makes_file(const struct wf_prospect *prospect) {
    const struct wf_toolspec *tool = prospect->offer->tool;
    return !tool->folder && WF_IS_ONE_OF(tool->name, "chart.render", "report.generate");
}

static bool is_read(const struct wf_outlook *outlook, const struct wf_value *call) {
    const struct wf_prospect *prospect = prospect_of(outlook, call);
    return prospect && wf_only_reads(prospect) && !only_makes_file(prospect);
}

static bool refers_to(const struct wf_value *value, const char *id) {
    const char *reference = wf_reference_text(value);
    bool refers = reference && wf_starts_with(reference, id);
    for (size_t i = 0; !refers && i < wf_count(value); i++)
        refers = refers_to(wf_child(value, i), id);
    return refers;
}

/* An id or a number that neither the goal nor a result has; or NULL. */
static const char *unfounded_argument(const struct wf_outlook *outlook,
                                      const struct wf_value *call) {
    const struct wf_prospect *prospect = prospect_of(outlook, call);
    for (size_t i = 0; i < prospect->count; i++) {
        const struct wf_opening *opening = &prospect->openings[i];
        const struct wf_value *value = wf_get(wf_get(call, "arguments"), opening->param->name);
        const bool is_code =
            wf_text(value) && (opening->is_blocked || wf_get(opening->source, "pattern"));
        if ((wf_is_number(value) || is_code) && !wf_is_founded(outlook, value))
            return opening->param->name;
    }
    return NULL;
}

/* The tool of a read in the same reply, whose result the effect at `index` had to know. */
static const char *unseen_read(const struct wf_outlook *outlook, const struct wf_value *calls,
                               size_t index) {
    const struct wf_value *effect = calls->items[index];
    const bool is_unsure = outlook->is_conditional || unfounded_argument(outlook, effect);
    for (size_t i = 0; i < calls->count; i++) {
        const struct wf_value *call = calls->items[i];
        /* A read that comes later is most often a look at what the effect did. */
        if (is_read(outlook, call) && (i < index || is_unsure) &&
            (outlook->is_conditional ||
             !refers_to(wf_get(effect, "arguments"), wf_get_text(call, "id"))))
            return wf_get_text(call, "name");
    }
    return NULL;
}

static bool could_look_first(const struct wf_outlook *outlook) {
    for (size_t i = 0; !outlook->has_read && i < outlook->count; i++) {
        const struct wf_prospect *prospect = &outlook->prospects[i];
        if (wf_only_reads(prospect) && prospect->is_ready && prospect->fit >= 1.5 &&
            !prospect->record->last_failed)
            return true;
    }
    return false;
}

static bool was_withheld_before(const struct wf_agent *agent, const struct wf_value *call) {
    for (size_t i = 0; i < agent->action_count; i++)
        if (agent->actions[i].was_withheld &&
            wf_text_equal(agent->actions[i].tool, wf_get_text(call, "name")) &&
            wf_value_equal(agent->actions[i].args, wf_get(call, "arguments")))
            return true;
    return false;
}

static const char *sign_of_guess(const struct wf_outlook *outlook, const struct wf_value *calls,
                                 size_t index) {
    const struct wf_value *call = calls->items[index];
    const char *read = unseen_read(outlook, calls, index);
    if (read)
        return wf_format(
            outlook->arena,
            "you had not yet seen the result of %s. If that result calls for it, ask again", read);
    if (!outlook->agent->conversation.is_terse)
        return NULL;
    const char *guessed = unfounded_argument(outlook, call);
    if (could_look_first(outlook) && !was_withheld_before(outlook->agent, call) &&
        (guessed || outlook->is_conditional))
        return wf_format(outlook->arena, "look up %s first",
                         guessed ? guessed : "whether the condition holds");
    return NULL;
}

static enum wf_outcome find_objection(const struct wf_outlook *outlook,
                                      const struct wf_value *calls, size_t index, const char **why,
                                      struct wf_result *result) {
    const struct wf_prospect *effect = prospect_of(outlook, calls->items[index]);
    *why = sign_of_guess(outlook, calls, index);
    /* A model that asks again, having been told, knows better. */
    return !*why && outlook->agent->conversation.is_terse && outlook->is_conditional &&
                   outlook->has_read && !effect->record->is_ruled_out
               ? wf_weigh_condition(outlook, effect, why, result)
               : WF_DONE;
}

static bool has_id(const struct wf_value *calls, const char *id) {
    for (size_t i = 0; i < wf_count(calls); i++)
        if (wf_text_equal(wf_get_text(calls->items[i], "id"), id))
            return true;
    return false;
}

static bool is_taken(const struct wf_outlook *outlook, const char *id) {
    const struct wf_list_builder *messages = &outlook->agent->conversation.messages;
    for (size_t i = 0; i < messages->count; i++)
        if (has_id(wf_get(messages->items[i], "tool_calls"), id))
            return true;
    return false;
}

/* A call that this turn left out comes back in the next, and servers refuse an id twice. */
static const struct wf_value *with_new_id(const struct wf_outlook *outlook,
                                          const struct wf_value *calls, size_t index) {
    const char *given = wf_get_text(calls->items[index], "id"), *id = given;
    for (int n = 2;
         outlook->erases_failure && (is_taken(outlook, id) || (id != given && has_id(calls, id)));
         n++)
        id = wf_format(outlook->arena, "%s_%d", given, n);
    return wf_with(outlook->arena, calls->items[index], "id", wf_string(outlook->arena, id));
}

/* A tool that was not shown in this turn comes by its name on the wire. */
static const struct wf_value *with_known_name(const struct wf_outlook *outlook,
                                              const struct wf_value *call) {
    const char *name = wf_get_text(call, "name"), *meant = NULL;
    for (size_t i = 0; i < outlook->count; i++) {
        const char *own = outlook->prospects[i].offer->tool->name;
        if (wf_text_equal(own, name))
            return call;
        if (wf_text_equal(wf_wire_name(outlook->arena, own, false), name))
            meant = meant ? name : own;
    }
    return meant ? wf_with(outlook->arena, call, "name", wf_string(outlook->arena, meant)) : call;
}

enum wf_outcome wf_review_reply(const void *context, struct wf_model_reply *reply,
                                struct wf_result *result) {
    const struct wf_outlook *outlook = context;
    struct wf_arena *arena = outlook->arena;
    const struct wf_value *written = wf_get(reply->message, "tool_calls");
    struct wf_list_builder named = {.arena = arena}, reviewed = {.arena = arena};
    for (size_t i = 0; i < wf_count(written); i++)
        wf_list_add(&named, with_known_name(outlook, with_new_id(outlook, written, i)));
    const struct wf_value *calls = wf_list_done(&named);
    const struct wf_sight sight = {outlook->goal.text, outlook->request,
                                   outlook->agent->conversation.is_small};
    for (size_t i = 0; i < wf_count(calls); i++) {
        const struct wf_value *call = calls->items[i];
        const struct wf_prospect *prospect = prospect_of(outlook, call);
        if (prospect)
            call = wf_with(
                arena, call, "arguments",
                wf_without_slips(arena, prospect->offer->tool, &sight, wf_get(call, "arguments")));
        /* It gives another path each time, which is no change to wait for. */
        if (prospect && only_makes_file(prospect))
            call = wf_with(arena, call, "again", NULL);
        const char *why = NULL;
        const enum wf_outcome outcome = prospect && !wf_only_reads(prospect)
                                            ? find_objection(outlook, calls, i, &why, result)
                                            : WF_DONE;
        if (outcome != WF_DONE)
            return outcome;
        wf_list_add(&reviewed, wf_with(arena, call, "withheld", wf_string(arena, why)));
    }
    if (reviewed.count)
        reply->message = wf_with(arena, reply->message, "tool_calls", wf_list_done(&reviewed));
    return WF_DONE;
}
