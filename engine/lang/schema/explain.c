/* Says why a value was refused, in words from which a person or a small model can mend it. */
#include "base/written_date.h"
#include "lang/schema/private.h"

enum { LONGEST_VALUE = 80, LONGEST_LIST = 400, MOST_FORMS_SHOWN = 4 };

static const char *doubt_about(const struct wf_string_format *format,
                               const struct wf_value *value) {
    struct wf_date date;
    return wf_starts_with(format->name, "date") &&
                   wf_date_parse(value->string, (struct wf_date_rules){0}, &date) &&
                   date.shows == WF_ORDER_EITHER
               ? ": nothing shows whether its day or its month comes first"
               : "";
}

/* A value that a schema refuses, and what to call it. */
struct refusal {
    struct wf_arena *arena;
    const struct wf_schema *schema;
    const struct wf_value *value;
    const char *path;
    const char *hint;
    bool is_one_of_several; /* its message will stand beside those of other branches */
};

static const char *explain(struct refusal *r);

static const char *brief(const struct refusal *r, const struct wf_value *value) {
    return wf_json_brief(r->arena, value, LONGEST_VALUE);
}

/* The message, after the path of the value. Each say_ function returns one, and may set the hint.
 */
static WF_PRINTF(2, 3) const char *say(const struct refusal *r, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = wf_vformat(r->arena, format, args);
    va_end(args);
    return *r->path ? wf_format(r->arena, "%s: %s", r->path, text) : text;
}

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static const char *listed(const struct refusal *r, const struct wf_value *values) {
    struct wf_buf out = {0};
    size_t shown = 0;
    for (; shown < wf_count(values) && out.length < LONGEST_LIST; shown++)
        wf_buf_printf(&out, "%s%s", shown ? ", " : "", brief(r, values->items[shown]));
    if (shown < wf_count(values))
        wf_buf_printf(&out, " and %zu more", values->count - shown);
    return wf_buf_finish(&out, r->arena);
}

static const char *nearest_among(const struct refusal *r, const char *word,
                                 const struct wf_value *values) {
    struct wf_nearest nearest = {.word = word};
    for (size_t i = 0; word && i < wf_count(values); i++)
        if (wf_text(values->items[i]))
            wf_nearest_offer(&nearest, wf_text(values->items[i]));
    return nearest.best ? brief(r, wf_string(r->arena, nearest.best)) : NULL;
}

static void enter_field(struct refusal *r, const struct wf_member *member) {
    const struct wf_str key = member->key;
    if (key.len && key.len <= LONGEST_VALUE && wf_word_length(key.ptr, "-") == key.len)
        r->path = wf_format(r->arena, "%s%s%s", r->path, *r->path ? "." : "", member->key.ptr);
    else
        r->path = wf_format(r->arena, "%s[%s]", r->path, brief(r, wf_string_n(r->arena, key)));
    r->value = member->value;
}

/* What a string would be without its quotes, or anything else with them. */
static const struct wf_value *requoted(const struct refusal *r) {
    struct wf_error ignored;
    if (wf_is(r->value, WF_STRING))
        return wf_json_parse(r->arena, r->value->string, &ignored);
    return wf_is_number(r->value) || wf_is(r->value, WF_BOOL)
               ? wf_string(r->arena, brief(r, r->value))
               : NULL;
}

static void hint_at_quotes(struct refusal *r, const struct wf_value *other) {
    r->hint = wf_format(r->arena, "write %s, %s quotes", brief(r, other),
                        wf_is(other, WF_STRING) ? "with" : "without");
}

static const char *say_type(struct refusal *r, unsigned types) {
    if (!types)
        return say(r, "no value is allowed here");
    const struct wf_value *other = requoted(r);
    if (other && wf_type_bit(other) & types)
        hint_at_quotes(r, other);
    else if (types & WF_T_LIST && !wf_is(r->value, WF_NULL) && !wf_is(r->value, WF_OBJECT))
        r->hint = wf_format(r->arena, "for one item, write [%s]", brief(r, r->value));
    return say(r, "%s is not %s", brief(r, r->value), wf_schema_types_phrase(r->arena, types));
}

static const char *say_choices(struct refusal *r, const struct wf_value *choices) {
    if (choices->count == 0)
        return say(r, "%s is refused, since there is no value to choose from", brief(r, r->value));
    const struct wf_value *other = requoted(r);
    const char *nearest = nearest_among(r, wf_text(r->value), choices);
    if (other && wf_list_has(choices, other))
        hint_at_quotes(r, other);
    else if (nearest)
        r->hint = wf_format(r->arena, "did you mean %s?", nearest);
    return say(r, "%s is not %s%s", brief(r, r->value), choices->count > 1 ? "one of " : "",
               listed(r, choices));
}

static const char *say_range(const struct refusal *r) {
    const struct wf_schema *s = r->schema;
    const char *value = brief(r, r->value);
    if (s->above && wf_value_compare(r->value, s->above) <= 0)
        return say(r, "%s is not greater than %s", value, brief(r, s->above));
    if (s->below && wf_value_compare(r->value, s->below) >= 0)
        return say(r, "%s is not less than %s", value, brief(r, s->below));
    if (s->minimum && wf_value_compare(r->value, s->minimum) < 0)
        return say(r, "%s is less than the minimum, %s", value, brief(r, s->minimum));
    return say(r, "%s is greater than the maximum, %s", value, brief(r, s->maximum));
}

static const char *size_against(const struct refusal *r, size_t size, const char *unit,
                                struct wf_size_range range) {
    const size_t limit = size < range.min ? range.min : range.max;
    const char *side = range.min == range.max ? "exactly"
                       : size < range.min     ? "at least"
                                              : "at most";
    return wf_format(r->arena, "has %zu %s%s, but must have %s %zu", size, unit, plural(size), side,
                     limit);
}

/* The value's fields that the schema does not name. */
static const struct wf_value *stray_fields(const struct refusal *r) {
    struct wf_list_builder strays = {.arena = r->arena};
    for (size_t i = 0; i < r->value->count; i++)
        if (!wf_schema_own_property(r->schema, r->value->members[i].key))
            wf_list_add(&strays, wf_string_n(r->arena, r->value->members[i].key));
    return wf_list_done(&strays);
}

static const char *say_missing(struct refusal *r, const struct wf_value *names,
                               const char *because) {
    struct wf_list_builder builder = {.arena = r->arena};
    for (size_t i = 0; i < names->count; i++)
        if (!wf_get_n(r->value, names->items[i]->string))
            wf_list_add(&builder, names->items[i]);
    const struct wf_value *missing = wf_list_done(&builder), *first = wf_at(missing, 0);
    const char *misspelled = nearest_among(r, wf_text(first), stray_fields(r));
    if (misspelled)
        r->hint =
            wf_format(r->arena, "did you mean %s where you wrote %s?", brief(r, first), misspelled);
    return say(r, "missing the field%s %s%s", plural(missing->count), listed(r, missing), because);
}

static const char *say_unknown_field(struct refusal *r, struct wf_str name) {
    const struct wf_value *known = wf_schema_property_names(r->arena, r->schema);
    const char *nearest = nearest_among(r, name.ptr, known);
    if (nearest)
        r->hint = wf_format(r->arena, "did you mean %s?", nearest);
    else if (wf_count(known))
        r->hint = wf_format(r->arena, "the fields are %s", listed(r, known));
    return say(r, "unknown field %s", brief(r, wf_string_n(r->arena, name)));
}

/* The values that a branch allows for a field that tells branches apart, or NULL. */
static const struct wf_value *tag_values(const struct refusal *r, const struct wf_schema *branch,
                                         const struct wf_member *member) {
    const struct wf_schema *field = wf_schema_property(branch, member->key.ptr);
    if (field && field->constant)
        return WF_LIST_OF(r->arena, field->constant);
    return field ? field->options : NULL;
}

/* Keeps the branches whose tag the value has. A message when it has nobody's, else NULL. */
static const char *narrow_by_tags(struct refusal *r, struct wf_subschemas *branches) {
    for (size_t i = 0; i < r->value->count && branches->count > 1; i++) {
        const struct wf_member *member = &r->value->members[i];
        struct wf_list_builder tags = {.arena = r->arena};
        size_t kept = 0;
        for (size_t b = 0; b < branches->count; b++) {
            const struct wf_value *allowed = tag_values(r, branches->items[b], member);
            if (!allowed || wf_list_has(allowed, member->value))
                branches->items[kept++] = branches->items[b];
            wf_list_add_all(&tags, allowed);
        }
        if (kept == 0) {
            enter_field(r, member);
            return say_choices(r, wf_list_done(&tags));
        }
        branches->count = kept;
    }
    return NULL;
}

/* Keeps the branches that know most of the value's fields. */
static void narrow_by_fields(const struct refusal *r, struct wf_subschemas *branches) {
    size_t kept = 0, best = 0;
    for (size_t b = 0; b < branches->count; b++) {
        size_t known = 0;
        for (size_t i = 0; i < r->value->count; i++)
            known += wf_schema_property(branches->items[b], r->value->members[i].key.ptr) != NULL;
        if (known > best)
            kept = 0, best = known;
        if (known == best)
            branches->items[kept++] = branches->items[b];
    }
    branches->count = kept;
}

static const char *say_forms(struct refusal *r, const struct wf_subschemas *branches) {
    struct wf_buf reasons = {0};
    for (size_t i = 0; i < branches->count && i < MOST_FORMS_SHOWN; i++) {
        struct refusal branch = {r->arena, branches->items[i], r->value, "", NULL, true};
        wf_buf_printf(&reasons, "%s(%zu) %s", i ? "; " : "", i + 1, explain(&branch));
    }
    if (branches->count > MOST_FORMS_SHOWN)
        wf_buf_printf(&reasons, "; and %zu more", branches->count - MOST_FORMS_SHOWN);
    return say(r, "fits none of the allowed forms: %s", wf_buf_finish(&reasons, r->arena));
}

/* Either says what is wrong, or moves on to the branch that the value was meant for. */
static const char *choose_branch(struct refusal *r, const struct wf_subschemas *all) {
    const struct wf_value *choices = wf_schema_choices(r->arena, r->schema);
    if (choices && r->schema->types & WF_T_STRING)
        return say_choices(r, choices);
    struct wf_subschemas likely = {0};
    unsigned types = 0;
    for (size_t i = 0; i < all->count; i++) {
        types |= all->items[i]->types;
        if (all->items[i]->types & wf_type_bit(r->value))
            WF_APPEND(r->arena, likely.items, likely.count, all->items[i]);
    }
    if (likely.count == 0)
        return say_type(r, types);
    if (wf_is(r->value, WF_OBJECT)) {
        const char *message = narrow_by_tags(r, &likely);
        if (message)
            return message;
        narrow_by_fields(r, &likely);
    }
    if (likely.count > 1 && !r->is_one_of_several)
        return say_forms(r, &likely);
    r->schema = likely.items[0];
    return NULL;
}

static const char *say_field_name(struct refusal *r, const struct wf_schema_fault *fault) {
    struct refusal name = *r;
    name.schema = fault->inner;
    name.value = wf_string_n(r->arena, r->value->members[fault->index].key);
    name.path = "";
    const char *message = explain(&name);
    r->hint = name.hint;
    return say(r, "bad field name: %s", message);
}

/* Gives the message, or else NULL after moving `r` one step closer to the fault. */
static const char *follow(struct refusal *r, const struct wf_schema_fault *fault) {
    const struct wf_schema *s = r->schema;
    const struct wf_value *value = r->value;
    switch (fault->kind) {
    case WF_FAULT_INNER:
        break;
    case WF_FAULT_ITEM:
        if (!fault->inner->declared && fault->inner == s->items)
            return say(
                r, "%s",
                size_against(r, value->count, "item", (struct wf_size_range){0, fault->index}));
        r->path = wf_format(r->arena, "%s[%zu]", r->path, fault->index);
        r->value = value->items[fault->index];
        break;
    case WF_FAULT_FIELD:
        if (!fault->inner->declared && fault->inner == s->additional)
            return say_unknown_field(r, value->members[fault->index].key);
        enter_field(r, &value->members[fault->index]);
        break;
    case WF_FAULT_FIELD_NAME:
        return say_field_name(r, fault);
    case WF_FAULT_TYPE:
        return say_type(r, s->declared);
    case WF_FAULT_CONST:
        return say_choices(r, WF_LIST_OF(r->arena, s->constant));
    case WF_FAULT_ENUM:
        return say_choices(r, s->options);
    case WF_FAULT_RANGE:
        return say_range(r);
    case WF_FAULT_MULTIPLE:
        return say(r, "%s is not a multiple of %s", brief(r, value), brief(r, s->multiple_of));
    case WF_FAULT_LENGTH:
        return say(r, "%s %s", brief(r, value),
                   size_against(r, wf_utf8_count(value->string), "character", s->length));
    case WF_FAULT_PATTERN:
        return say(r, "%s does not match the pattern %s", brief(r, value),
                   wf_text_clip(r->arena, wf_get_text(s->source, "pattern"), LONGEST_LIST));
    case WF_FAULT_FORMAT:
        r->hint = s->format->form ? wf_format(r->arena, "write it as %s", s->format->form) : NULL;
        return say(r, "%s is not %s%s", brief(r, value), s->format->noun,
                   doubt_about(s->format, value));
    case WF_FAULT_ITEM_COUNT:
        return say(r, "%s", size_against(r, value->count, "item", s->item_count));
    case WF_FAULT_REPEAT:
        return say(r, "the items must differ, but [%zu] and [%zu] are both %s", fault->other,
                   fault->index, brief(r, value->items[fault->index]));
    case WF_FAULT_CONTAINS:
        r->hint = wf_format(r->arena, "an item matches when it fits %s",
                            wf_json_brief(r->arena, s->contains->source, LONGEST_LIST));
        return say(r, "%s", size_against(r, fault->index, "matching item", s->contains_count));
    case WF_FAULT_FIELD_COUNT:
        return say(r, "%s", size_against(r, value->count, "field", s->field_count));
    case WF_FAULT_REQUIRED:
        return say_missing(r, s->required, "");
    case WF_FAULT_DEPENDENT:
        return say_missing(r, s->dependents.items[fault->index].required,
                           wf_format(r->arena, ", which must come with \"%s\"",
                                     s->dependents.items[fault->index].name.ptr));
    case WF_FAULT_ANY_OF:
        return choose_branch(r, &s->any_of);
    case WF_FAULT_ONE_OF:
        return choose_branch(r, &s->one_of);
    case WF_FAULT_AMBIGUOUS:
        return say(r, "%s must fit exactly one form, but fits both %s and %s", brief(r, value),
                   brief(r, s->one_of.items[fault->other]->source),
                   brief(r, s->one_of.items[fault->index]->source));
    case WF_FAULT_NOT:
        return say(r, "%s is not allowed: it must not fit %s", brief(r, value),
                   wf_json_brief(r->arena, s->negated->source, LONGEST_LIST));
    }
    r->schema = fault->inner;
    return NULL;
}

static const char *say_too_costly(struct refusal *r, const struct wf_checker *checker) {
    if (!checker->costly_text.ptr) {
        r->hint = "give a smaller value, or nest fewer 'anyOf', 'oneOf' and '$ref' in the schema";
        return say(r, "the value takes too much work to check, so it is refused");
    }
    r->hint = "give shorter text, or simplify the pattern: nested repeats like (a+)+ are slow";
    return say(r, "%s takes too much work to match against its pattern, so it is refused",
               brief(r, wf_string_n(r->arena, checker->costly_text)));
}

/* Judges again at each level, so that a check that passes never pays for keeping a path. */
static const char *explain(struct refusal *r) {
    const char *message = NULL;
    while (!message) {
        struct wf_checker checker = wf_checker_for(r->schema, r->value);
        struct wf_schema_fault fault = {0};
        if (wf_schema_judge(&checker, r->schema, r->value, &fault) || checker.gave_up)
            return say_too_costly(r, &checker);
        message = follow(r, &fault);
    }
    return message;
}

bool wf_schema_check(const struct wf_schema *schema, const struct wf_value *value, const char *name,
                     struct wf_error *err) {
    if (!schema)
        return true;
    value = wf_or_null(value);
    struct wf_checker checker = wf_checker_for(schema, value);
    struct wf_schema_fault fault = {0};
    if (wf_schema_judge(&checker, schema, value, &fault))
        return true;
    struct wf_arena scratch = {0};
    struct refusal r = {
        .arena = &scratch, .schema = schema, .value = value, .path = name ? name : ""};
    const char *message = checker.gave_up ? say_too_costly(&r, &checker) : follow(&r, &fault);
    wf_error_set(err, WF_ERR_GUARD, "%s", message ? message : explain(&r));
    if (r.hint)
        wf_error_hint(err, "%s", r.hint);
    wf_arena_release(&scratch);
    return false;
}
