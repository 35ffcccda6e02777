/* What is legal JSON Schema, but not what its author meant; and hints for what is not legal. */
#include "lang/schema/private.h"

#include <strings.h>

static bool is_under(const struct wf_schema *schema, const char *keyword) {
    return wf_text_equal(schema->under, keyword);
}

static const char *const conditions[] = {"not", "if", "contains"};
static const char *const refinements[] = {"allOf", "then", "else", "dependentSchemas",
                                          "dependencies"};

static bool lies_under(const struct wf_schema *schema, const char *const *keywords, size_t count) {
    for (; schema; schema = schema->parent)
        if (wf_name_index(schema->under, keywords, count) >= 0)
            return true;
    return false;
}

/* Whether something around it may already have said what type its value has. */
static bool is_typed_elsewhere(const struct wf_schema *schema) {
    while (schema->types == WF_T_ANY &&
           (is_under(schema, "anyOf") || is_under(schema, "oneOf") ||
            wf_name_index(schema->under, refinements, WF_COUNT(refinements)) >= 0))
        schema = schema->parent;
    return schema->types != WF_T_ANY || is_under(schema, "propertyNames") ||
           lies_under(schema, refinements, WF_COUNT(refinements));
}

static const struct wf_trail *trail_of(struct wf_schema_compiler *compiler,
                                       const struct wf_schema *schema, const char *keyword) {
    return wf_trail_to(compiler->arena, schema->trail, keyword, 0);
}

/* The keyword that bounds a value of the schema's type from below or above. */
static const char *bound_keyword(const struct wf_schema *schema, bool upper) {
    const unsigned types = wf_type_mask(wf_get_text(schema->source, "type"));
    if (types == WF_T_STRING)
        return upper ? "maxLength" : "minLength";
    if (types == WF_T_LIST)
        return upper ? "maxItems" : "minItems";
    if (types == WF_T_OBJECT)
        return upper ? "maxProperties" : "minProperties";
    return upper ? "maximum" : "minimum";
}

static const char *look_up(const char *word, const char *const (*pairs)[2], size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, pairs[i][0]) == 0)
            return pairs[i][1];
    return NULL;
}

const char *wf_schema_keyword_hint(struct wf_arena *arena, const struct wf_schema *schema,
                                   const struct wf_member *unknown) {
    static const char *const synonyms[][2] = {
        {"regex", "pattern"},       {"regexp", "pattern"},   {"match", "pattern"},
        {"matches", "pattern"},     {"values", "enum"},      {"choices", "enum"},
        {"options", "enum"},        {"allowed", "enum"},     {"fields", "properties"},
        {"props", "properties"},    {"desc", "description"}, {"help", "description"},
        {"unique", "uniqueItems"},  {"step", "multipleOf"},  {"gt", "exclusiveMinimum"},
        {"lt", "exclusiveMaximum"}, {"ge", "minimum"},       {"le", "maximum"},
        {"gte", "minimum"},         {"lte", "maximum"},      {"of", "items"},
        {"domains", "hosts"},       {"inside", "within"},
    };
    const char *word = unknown->key.ptr;
    if (wf_text_equal(word, "nullable"))
        return "add \"null\" to the type, as in type: [string, \"null\"]";
    if (wf_text_equal(word, "min") || wf_text_equal(word, "max"))
        return wf_did_you_mean(arena, bound_keyword(schema, wf_text_equal(word, "max")));
    const bool looks_like_field = wf_get(unknown->value, "type") || wf_get(unknown->value, "enum");
    const char *meant = look_up(word, synonyms, WF_COUNT(synonyms));
    meant = meant ? meant : wf_keyword_nearest(word);
    const struct wf_keyword *keyword = meant ? wf_keyword_find(wf_str_of(meant)) : NULL;
    if (keyword && (!looks_like_field || keyword->holds != WF_HOLDS_DATA))
        return wf_did_you_mean(arena, meant);
    if (looks_like_field || wf_type_mask(wf_text(unknown->value)))
        return "the fields of an object go under 'properties', beside 'type: object'";
    if (wf_is(unknown->value, WF_NULL))
        return "inside { }, put text that holds a comma in quotes";
    return NULL;
}

const char *wf_schema_type_hint(struct wf_arena *arena, const struct wf_value *unknown) {
    static const char *const synonyms[][2] = {
        {"int", "integer"},  {"long", "integer"},  {"str", "string"},     {"text", "string"},
        {"list", "array"},   {"tuple", "array"},   {"dict", "object"},    {"map", "object"},
        {"float", "number"}, {"double", "number"}, {"decimal", "number"}, {"bool", "boolean"},
        {"none", "null"},
    };
    const char *word = wf_text(unknown);
    if (wf_is(unknown, WF_NULL))
        return "put it in quotes: \"null\"";
    if (word) {
        if (wf_string_format_find(word))
            return wf_format(arena, "write 'type: string' with 'format: %s'", word);
        if (wf_text_equal(word, "any") || wf_text_equal(word, "enum"))
            return "leave 'type' out";
        struct wf_nearest nearest = {.word = word};
        const struct wf_value *names = wf_type_names(arena, WF_T_ANY);
        for (size_t i = 0; i < names->count; i++)
            wf_nearest_offer(&nearest, wf_text(names->items[i]));
        wf_nearest_offer(&nearest, "integer");
        const char *meant = look_up(word, synonyms, WF_COUNT(synonyms));
        if (meant || nearest.best)
            return wf_did_you_mean(arena, meant ? meant : nearest.best);
    }
    return "the types are string, integer, number, boolean, array, object and null";
}

static void refuse_misplaced(struct wf_schema_compiler *compiler, const struct wf_schema *schema,
                             const struct wf_keyword *keyword) {
    struct wf_schema_problem *problem = WF_SCHEMA_ERROR(
        compiler, trail_of(compiler, schema, keyword->name), "'%s' applies to %s, but this is %s",
        keyword->name, wf_schema_types_phrase(compiler->scratch, keyword->applies_to),
        wf_schema_types_phrase(compiler->scratch, schema->declared));
    problem->at_key = true;
    const bool upper = wf_starts_with(keyword->name, "max");
    const char *bound = bound_keyword(schema, upper);
    if ((upper || wf_starts_with(keyword->name, "min")) &&
        wf_keyword_find(wf_str_of(bound))->applies_to & schema->declared)
        problem->hint = wf_did_you_mean(compiler->arena, bound);
    else if (schema->declared & WF_T_LIST)
        problem->hint = "to guard each item, put it under 'items'";
}

static void lint_applicability(struct wf_schema_compiler *compiler, const struct wf_schema *schema,
                               bool is_condition) {
    bool warned = is_condition || wf_get(schema->source, "type") || is_typed_elsewhere(schema);
    for (size_t i = 0; i < schema->source->count; i++) {
        const struct wf_keyword *keyword = wf_keyword_find(schema->source->members[i].key);
        if (!keyword || !keyword->applies_to)
            continue;
        if (wf_text_equal(keyword->name, "required") && !schema->required)
            continue; /* `required: true` has its own error */
        if (!(keyword->applies_to & schema->declared)) {
            refuse_misplaced(compiler, schema, keyword);
        } else if (!warned) {
            warned = true;
            struct wf_schema_problem *problem = WF_SCHEMA_WARNING(
                compiler, trail_of(compiler, schema, keyword->name),
                "without a 'type', anything that is not %s gets past '%s'",
                wf_schema_types_phrase(compiler->scratch, keyword->applies_to), keyword->name);
            problem->at_key = problem->lacks_type = true;
            problem->hint =
                wf_format(compiler->arena, "add 'type: %s'",
                          wf_text(wf_at(wf_type_names(compiler->scratch, keyword->applies_to), 0)));
        }
    }
}

static void refuse_idle(struct wf_schema_compiler *compiler, const struct wf_schema *schema,
                        const char *keyword, bool is_idle, const char *reason) {
    if (is_idle && wf_get(schema->source, keyword))
        WF_SCHEMA_ERROR(compiler, trail_of(compiler, schema, keyword), "'%s' has no effect %s",
                        keyword, reason)
            ->at_key = true;
}

static void lint_idle_keywords(struct wf_schema_compiler *compiler,
                               const struct wf_schema *schema) {
    refuse_idle(compiler, schema, "then", !schema->condition, "without 'if'");
    refuse_idle(compiler, schema, "else", !schema->condition, "without 'if'");
    refuse_idle(compiler, schema, "if", !schema->then && !schema->otherwise,
                "without 'then' or 'else'");
    refuse_idle(compiler, schema, "minContains", !schema->contains, "without 'contains'");
    refuse_idle(compiler, schema, "maxContains", !schema->contains, "without 'contains'");
    refuse_idle(compiler, schema, "additionalItems",
                !wf_is(wf_get(schema->source, "items"), WF_LIST), "unless 'items' is a list");
    static const char *const tests[] = {"not", "if"};
    const bool decides = lies_under(schema, tests, WF_COUNT(tests));
    refuse_idle(compiler, schema, "within", decides, "on the outcome of 'not' or 'if'");
    refuse_idle(compiler, schema, "hosts", decides, "on the outcome of 'not' or 'if'");
}

const char *wf_schema_empty_range(const struct wf_value *source, const char **lower) {
    static const char *const ranges[][2] = {
        {"minimum", "maximum"},
        {"minimum", "exclusiveMaximum"},
        {"exclusiveMinimum", "maximum"},
        {"exclusiveMinimum", "exclusiveMaximum"},
        {"minLength", "maxLength"},
        {"minItems", "maxItems"},
        {"minProperties", "maxProperties"},
        {"minContains", "maxContains"},
    };
    for (size_t i = 0; i < WF_COUNT(ranges); i++) {
        const struct wf_value *low = wf_get(source, ranges[i][0]);
        const struct wf_value *high = wf_get(source, ranges[i][1]);
        if (!wf_is_number(low) || !wf_is_number(high))
            continue;
        const int order = wf_value_compare(low, high);
        const bool is_open =
            wf_starts_with(ranges[i][0], "exclusive") || wf_starts_with(ranges[i][1], "exclusive");
        if (order > 0 || (order == 0 && is_open)) {
            *lower = ranges[i][0];
            return ranges[i][1];
        }
    }
    return NULL;
}

static void lint_range(struct wf_schema_compiler *compiler, const struct wf_schema *schema) {
    const char *lower, *upper = wf_schema_empty_range(schema->source, &lower);
    if (upper)
        WF_SCHEMA_ERROR(compiler, trail_of(compiler, schema, upper),
                        "nothing lies between '%s: %s' and '%s: %s'", lower,
                        wf_json(compiler->scratch, wf_get(schema->source, lower)), upper,
                        wf_json(compiler->scratch, wf_get(schema->source, upper)));
}

/* Only warnings: a list that is computed at run time may well come out empty. */
static void lint_enum(struct wf_schema_compiler *compiler, const struct wf_schema *schema) {
    const struct wf_trail *trail = trail_of(compiler, schema, "enum");
    if (schema->options->count == 0)
        WF_SCHEMA_WARNING(compiler, trail, "'enum' is empty, so no value can pass");
    for (size_t i = 0; i < schema->options->count; i++) {
        const struct wf_value *option = schema->options->items[i];
        if (wf_type_bit(option) & schema->declared)
            continue;
        WF_SCHEMA_WARNING(compiler, wf_trail_to(compiler->arena, trail, NULL, i),
                          "%s can never pass, since it is not %s",
                          wf_json_brief(compiler->scratch, option, 60),
                          wf_schema_types_phrase(compiler->scratch, schema->declared))
            ->hint = schema->declared & WF_T_STRING ? "put it in quotes" : NULL;
        break;
    }
}

static void lint_required(struct wf_schema_compiler *compiler, const struct wf_schema *schema) {
    const struct wf_value *properties = wf_get(schema->source, "properties");
    if (!wf_is(properties, WF_OBJECT) || schema->pattern_properties.count)
        return;
    const bool is_closed = schema->additional && !schema->additional->declared;
    for (size_t i = 0; i < schema->required->count; i++) {
        const struct wf_str name = schema->required->items[i]->string;
        if (wf_get_n(properties, name))
            continue;
        struct wf_nearest nearest = {.word = name.ptr};
        for (size_t known = 0; known < properties->count; known++)
            wf_nearest_offer(&nearest, properties->members[known].key.ptr);
        if (nearest.best || is_closed)
            WF_SCHEMA_WARNING(
                compiler,
                wf_trail_to(compiler->arena, trail_of(compiler, schema, "required"), NULL, i),
                "the required field '%s' is not under 'properties'", name.ptr)
                ->hint = wf_did_you_mean(compiler->arena, nearest.best);
        return;
    }
}

void wf_schema_lint(struct wf_schema_compiler *compiler, const struct wf_schema *schema) {
    if (!wf_is(schema->source, WF_OBJECT))
        return;
    const bool is_condition = lies_under(schema, conditions, WF_COUNT(conditions));
    lint_applicability(compiler, schema, is_condition);
    lint_idle_keywords(compiler, schema);
    lint_range(compiler, schema);
    if (schema->options)
        lint_enum(compiler, schema);
    if (schema->required)
        lint_required(compiler, schema);
    if (schema->pattern && !is_condition && !wf_regex_is_anchored(schema->pattern))
        WF_SCHEMA_WARNING(compiler, trail_of(compiler, schema, "pattern"),
                          "the pattern is not anchored, so any text that contains a match passes")
            ->hint = "write ^(...)$ to match the whole text";
}
