/* "Refund it if it was delivered": a small model refunds whatever it has read. It can say which
 * fact a condition is about, but it cannot compare. So the comparison is made here. */
#include "agent/guide/clause.h"
#include "agent/guide/prospect.h"
#include "base/json.h"
#include "gate/model_gate.h"
#include "run/choose.h"

enum { MOST_FACTS = 30, LONGEST_FACT = 60 };

struct facts {
    const struct wf_outlook *outlook;
    const struct wf_clause *clause;
    struct wf_object_builder found; /* by the name of their field */
    struct wf_map parts;            /* likewise */
    bool are_ambiguous;
};

static bool was_an_argument(const struct wf_agent *agent, const struct wf_value *value) {
    for (size_t i = 0; i < agent->action_count; i++)
        for (size_t k = 0; agent->actions[i].output && k < wf_count(agent->actions[i].args); k++)
            if (wf_value_equal(wf_child(agent->actions[i].args, k), value))
                return true;
    return false;
}

static void add_fact(struct facts *facts, const struct wf_part *source) {
    const struct wf_value *part = source->value;
    const bool is_of_kind = facts->clause->limit ? wf_is_number(part)
                            : wf_text(part)
                                ? !strpbrk(wf_text(part), "0123456789@") && part->string.len
                                : wf_is(part, WF_BOOL);
    if (!is_of_kind || !wf_value_fits(part, LONGEST_FACT) ||
        (wf_text(part) && was_an_argument(facts->outlook->agent, part)))
        return;
    const char *name = source->name[0] ? source->name : "result";
    const struct wf_part *before = wf_map_get(&facts->parts, name);
    facts->are_ambiguous |=
        (before && !wf_value_equal(before->value, part)) || facts->found.count >= MOST_FACTS;
    wf_map_put(&facts->parts, name, source);
    wf_object_put(&facts->found, name, part);
}

static double mention_of(struct wf_arena *arena, const struct wf_terms *terms,
                         const struct wf_member *fact) {
    const double of_name = wf_mention(arena, terms, wf_string_n(arena, fact->key));
    return wf_text(fact->value) && wf_mention(arena, terms, fact->value) >= WF_NAMED
               ? 2 * WF_NAMED_EXACTLY
               : of_name;
}

/* The name of the one fact that the clause speaks of most; or NULL. */
static const char *named_fact(struct wf_arena *arena, const struct wf_terms *terms,
                              const struct wf_value *facts) {
    const char *best = NULL;
    double most = 0;
    for (size_t i = 0; i < facts->count; i++) {
        const double mention = mention_of(arena, terms, &facts->members[i]);
        best = mention > most ? facts->members[i].key.ptr : mention == most ? NULL : best;
        most = mention > most ? mention : most;
    }
    return best;
}

static void add_example(struct wf_list_builder *messages, const char *question,
                        const char *answer) {
    struct wf_arena *arena = messages->arena;
    wf_list_add(messages, wf_user_message(arena, question));
    wf_list_add(messages, WF_OBJECT_OF(arena, {"role", wf_string(arena, "assistant")},
                                       {"content", wf_string(arena, answer)}));
}

/* Leaves `*name` NULL where the model cannot say. */
static enum wf_outcome ask_for_fact(const struct wf_outlook *outlook,
                                    const struct wf_clause *clause, const struct wf_value *facts,
                                    const char **name, struct wf_result *result) {
    struct wf_arena *arena = outlook->arena;
    struct wf_list_builder names = {.arena = arena}, messages = {.arena = arena};
    struct wf_buf fields = {0};
    for (size_t i = 0; i < facts->count; i++) {
        wf_list_add(&names, wf_string_n(arena, facts->members[i].key));
        wf_buf_printf(&fields, "%s%s", i ? ", " : "", facts->members[i].key.ptr);
    }
    add_example(&messages, "the tank holds below 40 litres\nFields: fuel_price, litres",
                "{\"field\": \"litres\"}");
    add_example(&messages, "it is a draft\nFields: stage, author", "{\"field\": \"stage\"}");
    wf_list_add(&messages, wf_user_message(arena, wf_format(arena, "%s\nFields: %s", clause->text,
                                                            wf_buf_finish(&fields, arena))));
    const struct wf_value *field =
        WF_OBJECT_OF(arena, {"field", WF_OBJECT_OF(arena, {"enum", wf_list_done(&names)})});
    const struct wf_question question = {
        .model = outlook->agent->step->model,
        .supplied = wf_supplied_after(arena, outlook->agent->supplied, field),
        .request = {.system = "Name the field that tells whether the condition holds.",
                    .messages = wf_list_done(&messages),
                    .schema = wf_schema_of_object(arena, field,
                                                  WF_LIST_OF(arena, wf_string(arena, "field")))}};
    const struct wf_caller caller = wf_scope_under(outlook->scope, WF_KEY_CONDITION).caller;
    struct wf_model_reply reply;
    const enum wf_outcome outcome = wf_model_call(&caller, &question, &reply, result);
    if (outcome == WF_DONE)
        *name = wf_get_text(reply.value, "field");
    if (outcome != WF_SKIPPED &&
        !(outcome == WF_FAILED && wf_error_is(result->error, WF_ERR_CONTEXT)))
        return outcome;
    *result = (struct wf_result){0};
    return WF_DONE;
}

static bool holds(struct wf_arena *arena, const struct wf_clause *clause,
                  const struct wf_terms *terms, const struct wf_value *fact) {
    if (clause->limit) {
        const int order = wf_value_compare(fact, clause->limit);
        return (order < 0   ? clause->below
                : order > 0 ? clause->above
                            : clause->at) != clause->is_negated;
    }
    if (wf_is(fact, WF_BOOL))
        return fact->boolean != clause->is_negated;
    const bool is_so =
        wf_mention(arena, terms, fact) >= WF_NAMED && !wf_is_negation(arena, wf_text(fact));
    return is_so != clause->is_negated;
}

static const char *against(struct wf_arena *arena, const struct wf_value *fact,
                           const struct wf_value *limit) {
    const int order = limit ? wf_value_compare(fact, limit) : 0;
    return order ? wf_format(arena, ", which is %s than %s", order < 0 ? "less" : "more",
                             wf_json(arena, limit))
                 : "";
}

/* Whether the goal orders it in a place of its own, and the condition is about another effect. */
static bool stands_apart(const struct wf_outlook *outlook, const struct wf_clause *clause,
                         const struct wf_prospect *effect) {
    const struct wf_value *governed = wf_words_of(outlook->arena, clause->governed);
    const struct wf_value *apart = wf_words_of(outlook->arena, clause->apart);
    const double own = wf_weight_of_words(effect, governed);
    for (size_t i = 0; wf_weight_of_words(effect, apart) > own && i < outlook->count; i++) {
        const struct wf_prospect *other = &outlook->prospects[i];
        if (!wf_only_reads(other) && wf_weight_of_words(other, governed) > own &&
            wf_weight_of_words(other, apart) < wf_weight_of_words(effect, apart))
            return true;
    }
    return false;
}

enum wf_outcome wf_weigh_condition(const struct wf_outlook *outlook,
                                   const struct wf_prospect *effect, const char **why,
                                   struct wf_result *result) {
    struct wf_arena *arena = outlook->arena;
    struct wf_clause clause;
    if (!wf_read_condition(arena, outlook->goal.text, &clause) ||
        stands_apart(outlook, &clause, effect))
        return WF_DONE;
    struct facts found = {outlook, &clause, {.arena = arena}, {.arena = arena}, false};
    for (size_t i = 0; i < outlook->part_count; i++)
        add_fact(&found, &outlook->parts[i]);
    const struct wf_value *facts = wf_object_done(&found.found);
    if (!facts->count || found.are_ambiguous)
        return WF_DONE;
    const struct wf_terms terms = wf_terms_of(arena, clause.text);
    const char *name =
        facts->count == 1 ? facts->members[0].key.ptr : named_fact(arena, &terms, facts);
    const enum wf_outcome outcome =
        name ? WF_DONE : ask_for_fact(outlook, &clause, facts, &name, result);
    const struct wf_part *fact = name ? wf_map_get(&found.parts, name) : NULL;
    /* Whether "free" is true says nothing of "if it is taken". */
    if (!fact ||
        (wf_is(fact->value, WF_BOOL) && !wf_mention(arena, &terms, wf_string(arena, name))) ||
        holds(arena, &clause, &terms, fact->value))
        return outcome;
    *why = fact->is_private ? WF_UNMET_CONDITION
                            : wf_format(arena, WF_UNMET_CONDITION ", since %s is %s%s", name,
                                        wf_value_text(arena, fact->value).ptr,
                                        against(arena, fact->value, clause.limit));
    return WF_DONE;
}
