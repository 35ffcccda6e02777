/* Says why a value was refused, in words from which a person or a small model can mend it. */
#include "lang/schema/private.h"

#include <ctype.h>

enum { LONGEST_VALUE = 80, LONGEST_LIST = 400, MOST_FORMS_SHOWN = 4 };

/* A value that a schema refuses, and what to call it. */
struct refusal {
    struct wf_arena *arena;
    const struct wf_schema *schema;
    const struct wf_value *value;
    const char *path;
    const char *message, *hint;
    bool is_one_of_several; /* its message will stand beside those of other branches */
};

static void explain(struct refusal *r);

static const char *brief(const struct refusal *r, const struct wf_value *value) {
    return wf_json_brief(r->arena, value, LONGEST_VALUE);
}

static WF_PRINTF(2, 3) void say(struct refusal *r, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = wf_vformat(r->arena, format, args);
    va_end(args);
    r->message = *r->path ? wf_format(r->arena, "%s: %s", r->path, text) : text;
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
    bool is_plain = member->key.len > 0 && member->key.len <= LONGEST_VALUE;
    for (size_t i = 0; is_plain && i < member->key.len; i++)
        is_plain = isalnum((unsigned char)member->key.ptr[i]) || member->key.ptr[i] == '_' ||
                   member->key.ptr[i] == '-';
    if (is_plain)
        r->path = wf_format(r->arena, "%s%s%s", r->path, *r->path ? "." : "", member->key.ptr);
    else
        r->path =
            wf_format(r->arena, "%s[%s]", r->path, brief(r, wf_string_n(r->arena, member->key)));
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

static void say_type(struct refusal *r, unsigned types) {
    if (!types) {
        say(r, "no value is allowed here");
        return;
    }
    say(r, "%s is not %s", brief(r, r->value), wf_schema_types_phrase(r->arena, types));
    const struct wf_value *other = requoted(r);
    if (other && wf_type_bit(other) & types)
        hint_at_quotes(r, other);
    else if (types & WF_T_LIST && !wf_is(r->value, WF_NULL) && !wf_is(r->value, WF_OBJECT))
        r->hint = wf_format(r->arena, "for one item, write [%s]", brief(r, r->value));
}

static void say_choices(struct refusal *r, const struct wf_value *choices) {
    if (choices->count == 0) {
        say(r, "%s is refused, since there is no value to choose from", brief(r, r->value));
        return;
    }
    say(r, "%s is not %s%s", brief(r, r->value), choices->count > 1 ? "one of " : "",
        listed(r, choices));
    const struct wf_value *other = requoted(r);
    const char *nearest = nearest_among(r, wf_text(r->value), choices);
    if (other && wf_list_has(choices, other))
        hint_at_quotes(r, other);
    else if (nearest)
        r->hint = wf_format(r->arena, "did you mean %s?", nearest);
}

static void say_range(struct refusal *r) {
    const struct wf_schema *s = r->schema;
    const char *value = brief(r, r->value);
    if (s->above && wf_value_compare(r->value, s->above) <= 0)
        say(r, "%s is not greater than %s", value, brief(r, s->above));
    else if (s->below && wf_value_compare(r->value, s->below) >= 0)
        say(r, "%s is not less than %s", value, brief(r, s->below));
    else if (s->minimum && wf_value_compare(r->value, s->minimum) < 0)
        say(r, "%s is less than the minimum, %s", value, brief(r, s->minimum));
    else
        say(r, "%s is greater than the maximum, %s", value, brief(r, s->maximum));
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

static void say_missing(struct refusal *r, const struct wf_value *names, const char *because) {
    struct wf_list_builder builder = {.arena = r->arena};
    for (size_t i = 0; i < names->count; i++)
        if (!wf_get_n(r->value, names->items[i]->string))
            wf_list_add(&builder, names->items[i]);
    const struct wf_value *missing = wf_list_done(&builder), *first = wf_at(missing, 0);
    say(r, "missing the field%s %s%s", plural(missing->count), listed(r, missing), because);
    const char *misspelled = nearest_among(r, wf_text(first), stray_fields(r));
    if (misspelled)
        r->hint =
            wf_format(r->arena, "did you mean %s where you wrote %s?", brief(r, first), misspelled);
}

static void say_unknown_field(struct refusal *r, struct wf_str name) {
    const struct wf_value *known = wf_schema_property_names(r->arena, r->schema);
    const char *nearest = nearest_among(r, name.ptr, known);
    say(r, "unknown field %s", brief(r, wf_string_n(r->arena, name)));
    if (nearest)
        r->hint = wf_format(r->arena, "did you mean %s?", nearest);
    else if (wf_count(known))
        r->hint = wf_format(r->arena, "the fields are %s", listed(r, known));
}

/* The values that a branch allows for a field that tells branches apart, or NULL. */
static const struct wf_value *tag_values(const struct refusal *r, const struct wf_schema *branch,
                                         const struct wf_member *member) {
    const struct wf_schema *field = wf_schema_property(branch, member->key.ptr);
    if (field && field->constant)
        return WF_LIST_OF(r->arena, field->constant);
    return field ? field->options : NULL;
}

/* Keeps the branches whose tag the value has. False, after saying so, when it has nobody's. */
static bool narrow_by_tags(struct refusal *r, struct wf_subschemas *branches) {
    for (size_t i = 0; i < r->value->count && branches->count > 1; i++) {
        const struct wf_member *member = &r->value->members[i];
        struct wf_list_builder tags = {.arena = r->arena};
        size_t kept = 0;
        for (size_t b = 0; b < branches->count; b++) {
            const struct wf_value *allowed = tag_values(r, branches->items[b], member);
            if (!allowed || wf_list_has(allowed, member->value))
                branches->items[kept++] = branches->items[b];
            for (size_t t = 0; t < wf_count(allowed); t++)
                wf_list_add(&tags, allowed->items[t]);
        }
        if (kept == 0) {
            enter_field(r, member);
            say_choices(r, wf_list_done(&tags));
            return false;
        }
        branches->count = kept;
    }
    return true;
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

static void say_forms(struct refusal *r, const struct wf_subschemas *branches) {
    struct wf_buf reasons = {0};
    for (size_t i = 0; i < branches->count && i < MOST_FORMS_SHOWN; i++) {
        struct refusal branch = {r->arena, branches->items[i], r->value, "", NULL, NULL, true};
        explain(&branch);
        wf_buf_printf(&reasons, "%s(%zu) %s", i ? "; " : "", i + 1, branch.message);
    }
    if (branches->count > MOST_FORMS_SHOWN)
        wf_buf_printf(&reasons, "; and %zu more", branches->count - MOST_FORMS_SHOWN);
    say(r, "fits none of the allowed forms: %s", wf_buf_finish(&reasons, r->arena));
}

/* Either says what is wrong, or moves on to the branch that the value was meant for. */
static void choose_branch(struct refusal *r, const struct wf_subschemas *all) {
    const struct wf_value *choices = wf_schema_choices(r->arena, r->schema);
    if (choices && r->schema->types & WF_T_STRING) {
        say_choices(r, choices);
        return;
    }
    struct wf_subschemas likely = {0};
    unsigned types = 0;
    for (size_t i = 0; i < all->count; i++) {
        types |= all->items[i]->types;
        if (all->items[i]->types & wf_type_bit(r->value))
            WF_APPEND(r->arena, likely.items, likely.count, all->items[i]);
    }
    if (likely.count == 0) {
        say_type(r, types);
        return;
    }
    if (wf_is(r->value, WF_OBJECT)) {
        if (!narrow_by_tags(r, &likely))
            return;
        narrow_by_fields(r, &likely);
    }
    if (likely.count == 1 || r->is_one_of_several)
        r->schema = likely.items[0];
    else
        say_forms(r, &likely);
}

static void say_field_name(struct refusal *r, const struct wf_schema_fault *fault) {
    struct refusal name = *r;
    name.schema = fault->inner;
    name.value = wf_string_n(r->arena, r->value->members[fault->index].key);
    name.path = "";
    explain(&name);
    say(r, "bad field name: %s", name.message);
    r->hint = name.hint;
}

/* Sets the message, or moves `r` one step closer to the fault. */
static void follow(struct refusal *r, const struct wf_schema_fault *fault) {
    const struct wf_schema *s = r->schema;
    const struct wf_value *value = r->value;
    switch (fault->kind) {
    case WF_FAULT_INNER:
        r->schema = fault->inner;
        break;
    case WF_FAULT_ITEM:
        if (!fault->inner->declared && fault->inner == s->items) {
            say(r, "%s",
                size_against(r, value->count, "item", (struct wf_size_range){0, fault->index}));
            break;
        }
        r->path = wf_format(r->arena, "%s[%zu]", r->path, fault->index);
        r->value = value->items[fault->index];
        r->schema = fault->inner;
        break;
    case WF_FAULT_FIELD:
        if (!fault->inner->declared && fault->inner == s->additional) {
            say_unknown_field(r, value->members[fault->index].key);
            break;
        }
        enter_field(r, &value->members[fault->index]);
        r->schema = fault->inner;
        break;
    case WF_FAULT_FIELD_NAME:
        say_field_name(r, fault);
        break;
    case WF_FAULT_TYPE:
        say_type(r, s->declared);
        break;
    case WF_FAULT_CONST:
        say_choices(r, WF_LIST_OF(r->arena, s->constant));
        break;
    case WF_FAULT_ENUM:
        say_choices(r, s->options);
        break;
    case WF_FAULT_RANGE:
        say_range(r);
        break;
    case WF_FAULT_MULTIPLE:
        say(r, "%s is not a multiple of %s", brief(r, value), brief(r, s->multiple_of));
        break;
    case WF_FAULT_LENGTH:
        say(r, "%s %s", brief(r, value),
            size_against(r, wf_utf8_count(value->string), "character", s->length));
        break;
    case WF_FAULT_PATTERN:
        say(r, "%s does not match the pattern %s", brief(r, value),
            wf_text_clip(r->arena, wf_get_text(s->source, "pattern"), LONGEST_LIST));
        break;
    case WF_FAULT_FORMAT:
        say(r, "%s is not %s", brief(r, value), s->format->noun);
        r->hint = wf_format(r->arena, "write it like \"%s\"", s->format->example);
        break;
    case WF_FAULT_ITEM_COUNT:
        say(r, "%s", size_against(r, value->count, "item", s->item_count));
        break;
    case WF_FAULT_REPEAT:
        say(r, "the items must differ, but [%zu] and [%zu] are both %s", fault->other, fault->index,
            brief(r, value->items[fault->index]));
        break;
    case WF_FAULT_CONTAINS:
        say(r, "%s", size_against(r, fault->index, "matching item", s->contains_count));
        r->hint = wf_format(r->arena, "an item matches when it fits %s",
                            wf_json_brief(r->arena, s->contains->source, LONGEST_LIST));
        break;
    case WF_FAULT_FIELD_COUNT:
        say(r, "%s", size_against(r, value->count, "field", s->field_count));
        break;
    case WF_FAULT_REQUIRED:
        say_missing(r, s->required, "");
        break;
    case WF_FAULT_DEPENDENT:
        say_missing(r, s->dependents.items[fault->index].required,
                    wf_format(r->arena, ", which must come with \"%s\"",
                              s->dependents.items[fault->index].name.ptr));
        break;
    case WF_FAULT_ANY_OF:
        choose_branch(r, &s->any_of);
        break;
    case WF_FAULT_ONE_OF:
        choose_branch(r, &s->one_of);
        break;
    case WF_FAULT_AMBIGUOUS:
        say(r, "%s must fit exactly one form, but fits both %s and %s", brief(r, value),
            brief(r, s->one_of.items[fault->other]->source),
            brief(r, s->one_of.items[fault->index]->source));
        break;
    case WF_FAULT_NOT:
        say(r, "%s is not allowed: it must not fit %s", brief(r, value),
            wf_json_brief(r->arena, s->negated->source, LONGEST_LIST));
        break;
    }
}

static void say_too_costly(struct refusal *r, const struct wf_checker *checker) {
    if (checker->costly_text.ptr) {
        say(r, "%s takes too much work to match against its pattern, so it is refused",
            brief(r, wf_string_n(r->arena, checker->costly_text)));
        r->hint = "give shorter text, or simplify the pattern: nested repeats like (a+)+ are slow";
    } else {
        say(r, "the value takes too much work to check, so it is refused");
        r->hint = "give a smaller value, or nest fewer 'anyOf', 'oneOf' and '$ref' in the schema";
    }
}

/* Judges again at each level, so that a check that passes never pays for keeping a path. */
static void explain(struct refusal *r) {
    while (!r->message) {
        struct wf_checker checker = wf_checker_for(r->schema, r->value);
        struct wf_schema_fault fault = {0};
        if (wf_schema_judge(&checker, r->schema, r->value, &fault) || checker.gave_up)
            say_too_costly(r, &checker);
        else
            follow(r, &fault);
    }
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
    if (checker.gave_up)
        say_too_costly(&r, &checker);
    else
        follow(&r, &fault);
    explain(&r);
    wf_error_set(err, WF_ERR_GUARD, "%s", r.message);
    if (r.hint)
        wf_error_hint(err, "%s", r.hint);
    wf_arena_release(&scratch);
    return false;
}
