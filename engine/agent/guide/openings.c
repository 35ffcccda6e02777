/* Where the values of a parameter can come from: a lookup, the goal, or a result. */
#include "agent/guide/prospect.h"
#include "base/json.h"
#include "run/choices.h"
#include "run/fill.h"

enum {
    MOST_WEIGHED_CHOICES = 1000,
    MOST_CANDIDATES = 24,
    MOST_TRIED_VALUES = 6,
    LONGEST_CODE = 200,
    SHORTEST_CODE = 4, /* of digits alone; a shorter number is a quantity or a year */
    LISTED_DEPTH = 3,
};

bool wf_is_founded(const struct wf_outlook *outlook, const struct wf_value *value) {
    const char *text = wf_value_text(outlook->arena, value).ptr;
    if (wf_list_has(outlook->goal.numbers, value) ||
        (wf_text(value) && wf_spells_out(outlook->agent->goal, text)))
        return true;
    for (size_t i = 0; i < outlook->agent->action_count; i++) {
        const struct wf_action *action = &outlook->agent->actions[i];
        if (action->output &&
            (wf_spells_out(action->observation, text) ||
             wf_spells_out(action->observation, wf_format(outlook->arena, "%s.0", text))))
            return true;
    }
    return false;
}

struct search {
    const struct wf_outlook *outlook;
    const struct wf_opening *opening;
    const struct wf_schema *schema;
    const struct wf_value *name; /* its words */
    struct wf_list_builder found, references;
    size_t most_named;
    bool only_reads; /* so a number is a key, and no amount */
};

static bool has_form(const struct wf_opening *opening) {
    return wf_get(opening->source, "pattern") ||
           WF_IS_ONE_OF(wf_get_text(opening->source, "format"), "uri", "email", "uuid");
}

static bool is_numeric(const struct wf_opening *opening) {
    return !(wf_schema_types(opening->param->schema) & ~(unsigned)(WF_T_NUMBER | WF_T_NULL));
}

static bool fits(const struct search *search, const struct wf_value *value) {
    return wf_schema_check(search->schema, value, "", &(struct wf_error){0});
}

static void add_new(struct wf_list_builder *list, const struct wf_value *value) {
    if (list->count < MOST_CANDIDATES &&
        !wf_list_has(wf_list(list->arena, list->items, list->count), value))
        wf_list_add(list, value);
}

/* Of several lists, only those whose fields the goal names most. */
static void add_reference(struct search *search, const struct wf_part *part) {
    struct wf_arena *arena = search->outlook->arena;
    const struct wf_value *row = wf_at(part->value, 0);
    size_t named = 0;
    for (size_t i = 0; wf_is(row, WF_OBJECT) && i < row->count; i++)
        named += wf_mention(arena, &search->outlook->goal,
                            wf_string_n(arena, row->members[i].key)) >= WF_NAMED;
    if (named > search->most_named)
        search->references = (struct wf_list_builder){.arena = arena};
    if (named >= search->most_named)
        add_new(&search->references,
                WF_OBJECT_OF(arena, {"$from", wf_string(arena, part->reference)}));
    search->most_named = named > search->most_named ? named : search->most_named;
}

static void search_results(struct search *search, struct wf_opening *opening) {
    const struct wf_outlook *outlook = search->outlook;
    const unsigned types = wf_schema_types(search->schema);
    const bool takes_any_name =
        has_form(search->opening) || (is_numeric(search->opening) && !search->only_reads);
    struct wf_list_builder *found = &search->found;
    for (size_t i = 0; i < outlook->part_count && found->count < MOST_CANDIDATES; i++) {
        const struct wf_part *part = &outlook->parts[i];
        const struct wf_value *value = part->value;
        if (wf_count(value)) {
            if (!(types & WF_T_STRING) && (types & 1U << value->type) && fits(search, value))
                add_reference(search, part);
            continue;
        }
        const bool is_namesake = part->words->count && wf_value_equal(part->words, search->name);
        if (!(takes_any_name || is_namesake ||
              wf_text_equal(part->name, search->opening->param->name)) ||
            wf_is_nothing(value) || !wf_value_fits(value, LONGEST_CODE) ||
            wf_text_equal(wf_text(value), "") || !fits(search, value))
            continue;
        if (part->is_private)
            opening->may_refer = true;
        else
            add_new(found, value);
    }
}

static bool has_digit(const char *text) { return strpbrk(text, "0123456789") != NULL; }

/* Such as the number of an order, where this parameter is that of its parcel. */
static bool is_for_another(const struct wf_outlook *outlook, const struct wf_value *code) {
    for (size_t i = 0; i < outlook->agent->box.count; i++) {
        const struct wf_params *params = &outlook->agent->box.offers[i].tool->params;
        for (size_t k = 0; k < params->count; k++)
            if (params->items[k].required &&
                wf_get(wf_schema_source(params->items[k].schema), "pattern") &&
                wf_schema_check(params->items[k].schema, code, "", &(struct wf_error){0}))
                return true;
    }
    return false;
}

/* Whether it is named like a key, and a tool that does not need it gives it. */
static bool is_key_from_elsewhere(const struct wf_outlook *outlook, const struct search *search) {
    const char *name = search->opening->param->name;
    if (!WF_IS_ONE_OF(wf_text(wf_at(search->name, search->name->count - 1)), "id", "number", "no",
                      "code", "ref", "refer", "kei"))
        return false;
    for (size_t i = 0; i < outlook->agent->box.count; i++) {
        const struct wf_toolspec *tool = outlook->agent->box.offers[i].tool;
        if (tool->risk == WF_RISK_READ && wf_schema_names_property(tool->returns, name) &&
            !wf_params_find(&tool->params, name))
            return true;
    }
    return false;
}

static void weigh_choices(const struct wf_outlook *outlook, struct wf_opening *opening,
                          const struct wf_value *choices) {
    struct wf_list_builder named = {.arena = outlook->arena};
    opening->choices = choices;
    opening->mention = 0;
    const size_t count =
        wf_count(choices) < MOST_WEIGHED_CHOICES ? wf_count(choices) : MOST_WEIGHED_CHOICES;
    double *mentions = WF_NEW_ARRAY(outlook->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        mentions[i] = wf_mention(outlook->arena, &outlook->goal, choices->items[i]);
        opening->mention = mentions[i] > opening->mention ? mentions[i] : opening->mention;
    }
    /* Each filter that it names counts, but only the likeliest of values that rule each other out.
     */
    for (size_t i = 0; i < count; i++)
        if (mentions[i] > 0 &&
            (mentions[i] >= opening->mention || wf_is(choices->items[i], WF_OBJECT)))
            wf_list_add(&named, choices->items[i]);
    opening->named = wf_list_done(&named);
}

static const struct wf_value *files_named(const struct wf_outlook *outlook) {
    struct wf_list_builder files = {.arena = outlook->arena};
    for (size_t i = 0; i < outlook->goal.literals->count; i++)
        if (wf_looks_like_path(wf_text(outlook->goal.literals->items[i])))
            add_new(&files, outlook->goal.literals->items[i]);
    return wf_list_done(&files);
}

/* A listing covers only the top of the working folder. */
static bool lies_further_off(const struct wf_value *paths) {
    for (size_t i = 0; i < wf_count(paths); i++) {
        const char *path = wf_text(paths->items[i]);
        size_t depth = 0;
        for (const char *at = path; (at = strchr(at, '/')); at++)
            depth++;
        if (*path == '/' || wf_starts_with(path, "..") || depth >= LISTED_DEPTH)
            return true;
    }
    return false;
}

static void find_values(const struct wf_outlook *outlook, const struct wf_prospect *prospect,
                        struct wf_opening *opening) {
    struct wf_arena *arena = outlook->arena;
    const struct wf_param *param = opening->param;
    struct search search = {outlook,
                            opening,
                            wf_hole_load(arena, prospect->offer->tool, param,
                                         wf_get(prospect->offer->guards, param->name),
                                         &(struct wf_error){0}),
                            wf_words_of(arena, param->name),
                            {.arena = arena},
                            {.arena = arena},
                            0,
                            wf_only_reads(prospect)};
    if (!search.schema)
        return;
    if (wf_get(opening->source, "enum"))
        weigh_choices(outlook, opening, wf_get(opening->source, "enum"));
    search_results(&search, opening);
    opening->found = wf_list_done(&search.found);
    opening->references = wf_list_done(&search.references);
    if (opening->choices)
        return;
    if (wf_text_equal(wf_get_text(opening->source, "format"), "path")) {
        opening->given = files_named(outlook);
        return;
    }
    const bool is_key = !has_form(opening) && is_key_from_elsewhere(outlook, &search);
    const struct wf_value *said =
        is_numeric(opening) ? outlook->goal.numbers : outlook->goal.literals;
    struct wf_list_builder given = {.arena = arena};
    for (size_t i = 0; (is_key || has_form(opening) || is_numeric(opening)) && i < said->count;
         i++) {
        const struct wf_value *value = said->items[i];
        /* A pattern that ordinary words pass says nothing of which one is meant. */
        if (wf_text(value) && !strpbrk(wf_text(value), "0123456789@/_-"))
            continue;
        if (is_numeric(opening) ||
            (fits(&search, value) &&
             (!is_key || (has_digit(wf_text(value)) &&
                          (value->string.len > SHORTEST_CODE ||
                           strspn(wf_text(value), "0123456789") < value->string.len) &&
                          !is_for_another(outlook, value)))))
            add_new(&given, value);
    }
    opening->given = wf_list_done(&given);
    const bool is_code = is_key || (has_form(opening) && !fits(&search, wf_string(arena, "word")) &&
                                    !fits(&search, wf_string(arena, "WOR")) &&
                                    !fits(&search, wf_string(arena, "WO")));
    const bool takes_rows =
        wf_text_equal(wf_get_text(wf_get(opening->source, "items"), "type"), "object");
    opening->is_blocked =
        !given.count && !search.found.count && !search.references.count && !opening->may_refer &&
        (is_code || takes_rows || (is_numeric(opening) && !wf_only_reads(prospect)));
}

static void sum_up(const struct wf_outlook *outlook, struct wf_prospect *prospect) {
    prospect->is_ready = true;
    prospect->takes_result = false;
    for (size_t i = 0; i < prospect->count; i++) {
        const struct wf_opening *opening = &prospect->openings[i];
        if (!opening->is_required)
            continue;
        prospect->is_ready &= !opening->is_blocked;
        prospect->takes_result |=
            wf_count(opening->references) || (opening->may_refer && !wf_count(opening->given));
        for (size_t k = 0;
             !wf_count(opening->given) && !opening->param->choices && k < wf_count(opening->found);
             k++)
            prospect->takes_result |=
                !wf_mention(outlook->arena, &outlook->goal, opening->found->items[k]);
    }
}

/* Of hundreds of tools, most take the same few parameters. */
static void find_values_once(const struct wf_outlook *outlook, const struct wf_prospect *prospect,
                             struct wf_opening *opening, struct wf_map *alike) {
    const struct wf_opening own = *opening;
    const char *key = wf_format(outlook->arena, "%d %d %s %s", wf_only_reads(prospect),
                                (int)prospect->offer->tool->origin, own.param->name,
                                wf_json(outlook->arena, own.source));
    const struct wf_opening *other = wf_map_get(alike, key);
    if (!other) {
        find_values(outlook, prospect, opening);
        wf_map_put(alike, key, opening);
        return;
    }
    *opening = *other;
    opening->param = own.param;
    opening->is_required = own.is_required;
}

void wf_prospect_open(const struct wf_outlook *outlook, struct wf_prospect *prospect,
                      struct wf_map *alike) {
    const struct wf_tool_call *offer = prospect->offer;
    prospect->openings = WF_NEW_ARRAY(outlook->arena, struct wf_opening, offer->tool->params.count);
    for (size_t i = 0; i < offer->tool->params.count; i++) {
        const struct wf_param *param = &offer->tool->params.items[i];
        if (wf_get(offer->args, param->name))
            continue;
        struct wf_opening *opening = &prospect->openings[prospect->count++];
        const struct wf_value *guard = wf_get(offer->guards, param->name);
        *opening =
            (struct wf_opening){.param = param,
                                .source = wf_hole_schema(outlook->arena, param, guard),
                                .is_required = wf_must_be_given(outlook->arena, param, guard)};
        if (outlook->agent->conversation.is_small && !param->is_advanced)
            find_values_once(outlook, prospect, opening, alike);
        if (outlook->agent->conversation.is_terse &&
            wf_text_equal(param->name, outlook->comparison)) {
            opening->choices = opening->named = WF_LIST_OF(outlook->arena, outlook->limit);
            opening->mention = WF_NAMED_EXACTLY;
        }
    }
    sum_up(outlook, prospect);
}

static bool is_depended_on(const struct wf_prospect *prospect, const char *name) {
    for (size_t i = 0; i < prospect->count; i++) {
        const struct wf_choices *choices = prospect->openings[i].param->choices;
        if (choices &&
            wf_name_index(name, choices->depends_on.items, choices->depends_on.count) >= 0)
            return true;
    }
    return false;
}

/* What the model last gave for a parameter of this name, whatever the tool. */
static const struct wf_value *last_given(const struct wf_agent *agent, const char *name) {
    for (size_t i = agent->action_count; i--;)
        if (wf_get(agent->actions[i].args, name))
            return wf_get(agent->actions[i].args, name);
    return NULL;
}

static enum wf_outcome find_choices(const struct wf_outlook *outlook,
                                    const struct wf_tool_call *known, struct wf_opening *opening) {
    struct wf_scope scope = *outlook->scope;
    scope.caller.key = outlook->agent->scope->caller.key;
    int64_t effects = 0;
    for (size_t i = 0; i < outlook->agent->box.count; i++)
        if (outlook->agent->box.offers[i].tool->risk != WF_RISK_READ)
            effects += outlook->agent->records[i].successes;
    const struct wf_value *values;
    const enum wf_outcome outcome =
        wf_find_choices(&scope, known, opening->param, effects, &values);
    if (values)
        weigh_choices(outlook, opening, values);
    return outcome;
}

/* A goal that names no file may still name a column of one, or a value in it. */
static enum wf_outcome find_by_contents(const struct wf_outlook *outlook,
                                        const struct wf_prospect *prospect,
                                        const struct wf_tool_call *known,
                                        struct wf_opening *opening) {
    const struct wf_value *tried = wf_count(opening->named) ? opening->named : opening->choices;
    double best = 0;
    for (size_t i = 0; i < wf_count(tried) && tried->count <= MOST_TRIED_VALUES; i++) {
        const struct wf_tool_call call =
            wf_call_with(outlook->arena, known,
                         WF_OBJECT_OF(outlook->arena, {opening->param->name, tried->items[i]}));
        double sum = 0;
        for (size_t k = 0; k < prospect->count; k++) {
            struct wf_opening other = prospect->openings[k];
            if (&prospect->openings[k] == opening || !other.param->choices)
                continue;
            if (find_choices(outlook, &call, &other) == WF_STOPPED)
                return WF_STOPPED;
            sum += other.mention >= WF_NAMED ? 1 : 0;
        }
        if (sum > best) {
            opening->named = WF_LIST_OF(outlook->arena, tried->items[i]);
            opening->mention = opening->mention > 1 ? opening->mention : 1;
        } else if (sum == best && sum > 0) {
            struct wf_list_builder named = {.arena = outlook->arena};
            wf_list_add_all(&named, opening->named);
            wf_list_add(&named, tried->items[i]);
            opening->named = wf_list_done(&named);
        }
        best = sum > best ? sum : best;
    }
    return WF_DONE;
}

/* The value that it will have, where that can be told; else NULL. */
static const struct wf_value *likely_value(const struct wf_outlook *outlook,
                                           const struct wf_opening *opening) {
    const struct wf_agent *agent = outlook->agent;
    const struct wf_value *last = last_given(agent, opening->param->name);
    if (wf_count(opening->references))
        return wf_agent_resolve(outlook->arena, agent, opening->references->items[0],
                                &(struct wf_error){0});
    /* A large model may well turn to the next file, whose columns are others. */
    if (wf_count(opening->choices) == 1 ||
        (wf_count(opening->named) == 1 &&
         opening->mention >= (agent->conversation.is_small ? 0 : WF_NAMED_EXACTLY)))
        return wf_at(wf_count(opening->choices) == 1 ? opening->choices : opening->named, 0);
    if (wf_text(last))
        return last;
    return wf_count(opening->given) == 1 ? opening->given->items[0] : NULL;
}

enum wf_outcome wf_prospect_look_up(const struct wf_outlook *outlook,
                                    struct wf_prospect *prospect) {
    struct wf_arena *arena = outlook->arena;
    struct wf_tool_call known = *prospect->offer;
    for (size_t i = 0; i < prospect->count; i++) {
        struct wf_opening *opening = &prospect->openings[i];
        const char *name = opening->param->name;
        const bool is_path = wf_text_equal(wf_get_text(opening->source, "format"), "path");
        if (opening->param->choices && !(is_path && lies_further_off(files_named(outlook))) &&
            find_choices(outlook, &known, opening) == WF_STOPPED)
            return WF_STOPPED;
        if (opening->param->choices && opening->choices) {
            opening->is_blocked = !opening->choices->count;
            opening->given = opening->found = NULL;
        }
        const bool is_subject = is_depended_on(prospect, name);
        if (is_subject && outlook->agent->conversation.is_terse && wf_count(opening->choices) > 1 &&
            wf_count(opening->named) != 1 &&
            find_by_contents(outlook, prospect, &known, opening) == WF_STOPPED)
            return WF_STOPPED;
        if (is_subject)
            known = wf_call_with(arena, &known,
                                 WF_OBJECT_OF(arena, {name, likely_value(outlook, opening)}));
        if (is_path && opening->param->choices && outlook->agent->conversation.is_small)
            opening->unlisted = wf_files_unlisted(arena, &outlook->goal, opening->choices);
    }
    sum_up(outlook, prospect);
    return WF_DONE;
}
