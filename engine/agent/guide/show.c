/* A tool as one turn shows it. In a terse conversation that is only what the goal gives a reason
 * for, since a small model fills in whatever it is shown. */
#include "agent/guide/clause.h"
#include "agent/guide/prospect.h"
#include "agent/tools/reference.h"
#include "run/arguments.h"

enum {
    MOST_SHOWN_CHOICES = 60,
    MOST_TERSE_CHOICES = 12,
    FEW_OPTIONAL = 2,
    LONGEST_TERSE_TEXT = 320
};

static const struct wf_action *last_call_of(const struct wf_agent *agent, const char *tool) {
    for (size_t i = agent->action_count; i--;)
        if (wf_text_equal(agent->actions[i].tool, tool))
            return &agent->actions[i];
    return NULL;
}

/* The list of its advanced parameters that an error has named. */
static const struct wf_value *revealed(const struct wf_outlook *outlook,
                                       const struct wf_prospect *prospect) {
    const struct wf_agent *agent = outlook->agent;
    struct wf_list_builder names = {.arena = outlook->arena};
    for (size_t i = 0; i < agent->action_count; i++) {
        const struct wf_action *action = &agent->actions[i];
        if (!action->error || !wf_text_equal(action->tool, prospect->offer->tool->name))
            continue;
        for (size_t k = 0; k < prospect->count; k++) {
            const struct wf_param *param = prospect->openings[k].param;
            if (param->is_advanced && wf_error_names(action->error, param->name))
                wf_list_add(&names, wf_string(outlook->arena, param->name));
        }
    }
    return wf_list_done(&names);
}

static bool has_failed_with(const struct wf_outlook *outlook, const struct wf_prospect *prospect,
                            const struct wf_opening *opening, const struct wf_value *value) {
    const struct wf_action *last = last_call_of(outlook->agent, prospect->offer->tool->name);
    return last && last->error && wf_text(value) &&
           wf_value_equal(wf_or_null(wf_get(last->args, opening->param->name)), value) &&
           wf_error_names(last->error, wf_text(value));
}

/* So that a small model can ask for the goal's own file, and hear that it is not there. */
static const struct wf_value *with_unlisted(struct wf_arena *arena,
                                            const struct wf_opening *opening,
                                            const struct wf_value *values) {
    struct wf_list_builder all = {.arena = arena};
    wf_list_add_all(&all, opening->unlisted);
    wf_list_add_all(&all, values);
    return wf_list_done(&all);
}

/* The values that it could take, the likeliest first. */
static const struct wf_value *candidates(const struct wf_outlook *outlook,
                                         const struct wf_opening *opening) {
    struct wf_list_builder all = {.arena = outlook->arena};
    if ((opening->param->choices && opening->choices) ||
        wf_text_equal(opening->param->name, outlook->comparison)) {
        const bool is_clear = opening->mention >= WF_NAMED || opening->is_required;
        wf_list_add_all(&all, with_unlisted(outlook->arena, opening, opening->named));
        wf_list_add_all(&all, is_clear && all.count ? NULL : opening->choices);
    } else if (!opening->choices && (wf_count(opening->given) || opening->is_required)) {
        wf_list_add_all(&all, opening->given);
        wf_list_add_all(&all, opening->found);
        all.count = all.count && wf_text(all.items[0]) ? all.count : 0;
    }
    return wf_list_done(&all);
}

/* Those that have not just failed, if they are few; else NULL, to leave it open. */
static const struct wf_value *terse_values(const struct wf_outlook *outlook,
                                           const struct wf_prospect *prospect,
                                           const struct wf_opening *opening) {
    struct wf_list_builder values = {.arena = outlook->arena};
    const struct wf_value *all = candidates(outlook, opening);
    for (size_t i = 0; i < all->count && values.count <= MOST_TERSE_CHOICES; i++) {
        const struct wf_value *value = all->items[i];
        if (!has_failed_with(outlook, prospect, opening, value) &&
            !wf_list_has(wf_list(values.arena, values.items, values.count), value))
            wf_list_add(&values, value);
    }
    return values.count && values.count <= MOST_TERSE_CHOICES ? wf_list_done(&values) : NULL;
}

static const struct wf_value *terse_schema(const struct wf_outlook *outlook,
                                           const struct wf_prospect *prospect,
                                           const struct wf_opening *opening) {
    static const char *const untold[] = {"default",  "examples", "minLength", "maxLength",
                                         "minItems", "maxItems", "title",     "format"};
    struct wf_arena *arena = outlook->arena;
    const struct wf_value *source = opening->source,
                          *values = terse_values(outlook, prospect, opening);
    const struct wf_value *description = wf_get(source, "description");
    if (wf_count(opening->references) && opening->is_required) {
        struct wf_list_builder texts = {.arena = arena};
        for (size_t i = 0; i < opening->references->count; i++)
            wf_list_add(&texts, wf_get(opening->references->items[i], "$from"));
        const struct wf_value *from =
            WF_OBJECT_OF(arena, {"$from", WF_OBJECT_OF(arena, {"enum", wf_list_done(&texts)})});
        return wf_with(
            arena, wf_schema_of_object(arena, from, WF_LIST_OF(arena, wf_string(arena, "$from"))),
            "description", description);
    }
    if (values && wf_text(values->items[0]) &&
        (wf_schema_types(opening->param->schema) & WF_T_STRING))
        source =
            WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")}, {"description", description});
    for (size_t i = 0; wf_is(source, WF_OBJECT) && i < WF_COUNT(untold); i++)
        source = wf_with(arena, source, untold[i], NULL);
    source = wf_schema_with_choices(arena, source, values);
    if (opening->may_refer)
        return WF_OBJECT_OF(arena,
                            {"anyOf", WF_LIST_OF(arena, source, wf_reference_schema(arena))});
    const struct wf_value *fields = wf_get(source, "properties");
    if (!wf_is(wf_at(values, 0), WF_OBJECT) || !wf_is(fields, WF_OBJECT))
        return source;
    /* Only these fields; and each of them, unless the goal may be ruling one out. */
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; wf_count(opening->named) && !wf_is_negation(arena, outlook->goal.text) &&
                       i < wf_count(fields);
         i++)
        wf_list_add(&names, wf_string_n(arena, fields->members[i].key));
    return wf_with(arena, wf_schema_of_object(arena, fields, wf_list_done(&names)), "description",
                   description);
}

static bool is_spoken_of(const struct wf_outlook *outlook, const struct wf_opening *opening) {
    const char *code = wf_text(wf_at(opening->given, 0));
    return opening->mention >= WF_NAMED || (code && code[strspn(code, "0123456789.,")]) ||
           wf_mention(outlook->arena, &outlook->goal,
                      wf_string(outlook->arena, opening->param->name)) >= WF_NAMED;
}

/* As "Needs `date`" in the description of one that the goal speaks of. */
static bool is_needed_by_another(const struct wf_outlook *outlook,
                                 const struct wf_prospect *prospect, const struct wf_param *param) {
    for (size_t i = 0; i < prospect->count; i++) {
        const char *description = wf_get_text(prospect->openings[i].source, "description");
        if (description && prospect->openings[i].mention >= WF_NAMED &&
            strcasestr(description, wf_format(outlook->arena, "needs `%s`", param->name)))
            return true;
    }
    return false;
}

/* Given no column to add up, a small model takes the count of rows for the revenue. But a goal that
 * groups by a column may well be after counts. */
static bool asks_for_figure(const struct wf_outlook *outlook, const struct wf_prospect *prospect) {
    for (size_t i = 0; i < prospect->count; i++)
        if (!prospect->openings[i].is_required && prospect->openings[i].mention >= WF_NAMED &&
            wf_text(wf_at(prospect->openings[i].named, 0)))
            return false;
    const char *goal = outlook->goal.text;
    return wf_only_reads(prospect) && !wf_spells_out(goal, "how many") &&
           !wf_spells_out(goal, "count") && !wf_spells_out(goal, "number of");
}

static const struct wf_value *terse_parameters(const struct wf_outlook *outlook,
                                               const struct wf_prospect *prospect) {
    struct wf_arena *arena = outlook->arena;
    const struct wf_value *named_by_errors = revealed(outlook, prospect);
    struct wf_object_builder properties = {.arena = arena};
    struct wf_list_builder required = {.arena = arena};
    const struct wf_toolspec *tool = prospect->offer->tool;
    size_t unasked = tool->folder ? FEW_OPTIONAL : 1;
    for (size_t i = 0; i < prospect->count; i++) {
        const struct wf_opening *opening = &prospect->openings[i];
        const struct wf_param *param = opening->param;
        const bool is_hidden = param->is_advanced && !wf_get(prospect->offer->guards, param->name);
        const bool is_needed = opening->is_required ||
                               wf_text_equal(param->name, outlook->comparison) ||
                               is_needed_by_another(outlook, prospect, param);
        const bool is_asked = is_needed || wf_list_has_text(named_by_errors, param->name) ||
                              (!is_hidden && is_spoken_of(outlook, opening));
        const bool is_spare = !opening->is_required && !is_hidden && unasked && unasked--;
        /* A built-in tool that only reads has good defaults for all but its subject. */
        const bool is_useful =
            param->choices ? !opening->is_blocked : tool->folder || !wf_only_reads(prospect);
        if (!is_asked && !(is_spare && is_useful))
            continue;
        wf_object_put(&properties, param->name, terse_schema(outlook, prospect, opening));
        if (is_needed || (is_spare && param->choices && asks_for_figure(outlook, prospect)) ||
            (param->choices && wf_count(opening->named) && opening->mention >= WF_NAMED))
            wf_list_add(&required, wf_string(arena, param->name));
    }
    return wf_schema_of_object(arena, wf_object_done(&properties), wf_list_done(&required));
}

static const struct wf_value *describe(const struct wf_outlook *outlook,
                                       const struct wf_prospect *prospect,
                                       struct wf_showing showing) {
    struct wf_arena *arena = outlook->arena;
    const struct wf_toolspec *tool = prospect->offer->tool;
    if (outlook->agent->conversation.is_terse && !wf_is_result_reader(tool)) {
        const char *purpose =
            wf_format(arena, "%s%s%s", tool->description ? tool->description : "",
                      tool->use_when ? " Use when: " : "", tool->use_when ? tool->use_when : "");
        return WF_OBJECT_OF(
            arena, {"name", wf_string(arena, tool->name)},
            {"description", wf_string(arena, wf_text_clip(arena, purpose, LONGEST_TERSE_TEXT))},
            {"parameters", terse_parameters(outlook, prospect)});
    }
    struct wf_object_builder choices = {.arena = arena};
    for (size_t i = 0; i < prospect->count; i++) {
        const struct wf_opening *opening = &prospect->openings[i];
        const struct wf_value *values =
            wf_count(opening->choices) <= MOST_SHOWN_CHOICES ? opening->choices : opening->named;
        if (opening->param->choices && wf_count(values) && values->count <= MOST_SHOWN_CHOICES)
            wf_object_put(&choices, opening->param->name, with_unlisted(arena, opening, values));
        /* A small model finds the id that a result gave more easily in an enum. */
        else if (!opening->choices && !opening->may_refer && opening->is_required &&
                 wf_text(wf_at(opening->found, 0)) && wf_text_equal(outlook->bound, tool->name))
            wf_object_put(&choices, opening->param->name, terse_values(outlook, prospect, opening));
    }
    showing.choices = wf_object_done(&choices);
    showing.revealed = revealed(outlook, prospect);
    return wf_offer_describe(arena, prospect->offer, showing);
}

const struct wf_value *wf_prospect_show(const struct wf_outlook *outlook,
                                        const struct wf_prospect *prospect,
                                        struct wf_showing showing) {
    struct wf_arena *arena = outlook->arena;
    const struct wf_value *shown = describe(outlook, prospect, showing),
                          *schema = wf_get(shown, "parameters");
    if (outlook->agent->conversation.is_small)
        schema = wf_require_named(arena, schema, &outlook->goal);
    if (outlook->advice.param)
        schema = wf_with(arena, schema, "properties",
                         wf_with(arena, wf_get(schema, "properties"), outlook->advice.param,
                                 outlook->advice.schema));
    return wf_with(arena, shown, "parameters", schema);
}

/* An effect must not fall on a listed value because the one that was meant is missing. */
static bool may_miss_its_subject(const struct wf_prospect *prospect) {
    for (size_t i = 0; !wf_only_reads(prospect) && i < prospect->count; i++)
        if (prospect->openings[i].param->choices &&
            prospect->openings[i].mention < WF_NAMED_EXACTLY)
            return true;
    return false;
}

const struct wf_value *wf_prospect_enforced(const struct wf_outlook *outlook,
                                            const struct wf_prospect *prospect,
                                            struct wf_showing showing) {
    if (outlook->agent->conversation.is_small && !may_miss_its_subject(prospect))
        return wf_get(wf_prospect_show(outlook, prospect, showing), "parameters");
    showing.revealed = revealed(outlook, prospect);
    return wf_offer_schema(outlook->arena, prospect->offer, showing);
}
