/* Decides whether a value passes, within a budget of work. explain.c says why not. */
#include "base/secrets.h"
#include "lang/schema/decimal.h"
#include "lang/schema/private.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A step is what the regex meter counts. A schema without repeated references meets each part of
 * the value about once, so the allowances below stop only what grows faster than that. */
enum {
    BASE_STEPS = 10 * 1000 * 1000,
    STEPS_PER_VISIT = 8,
    ALLOWED_PER_PAIR = 8 * STEPS_PER_VISIT, /* of a subschema and a part of the value */
    ALLOWED_PER_BYTE = 32,                  /* of text, for each pattern and once more */
    MOST_PARTS_COUNTED = 100 * 1000 * 1000,
    DEEPEST_CHECK = 5 * WF_MAX_DEPTH,
};

struct wf_checker wf_checker_for(const struct wf_schema *schema, const struct wf_value *value) {
    return (struct wf_checker){.document = schema->document, .whole = value, .budget = BASE_STEPS};
}

static void measure(const struct wf_value *value, size_t *parts, size_t *bytes) {
    *parts += 1;
    *bytes += wf_is(value, WF_STRING) ? value->string.len : 0;
    for (size_t i = 0; i < wf_count(value) && *parts < MOST_PARTS_COUNTED; i++) {
        *bytes += value->type == WF_OBJECT ? value->members[i].key.len : 0;
        measure(wf_child(value, i), parts, bytes);
    }
}

/* Few checks use up the base, so only those pay for measuring the value. */
static void extend_budget(struct wf_checker *checker) {
    size_t parts = 0, bytes = 0;
    measure(checker->whole, &parts, &bytes);
    const double nodes = (double)checker->document->nodes.count;
    const double patterns = (double)checker->document->pattern_count;
    const double extra = ALLOWED_PER_PAIR * (double)parts * nodes +
                         (ALLOWED_PER_BYTE * (patterns + 1) + nodes) * (double)bytes;
    checker->budget += (int64_t)fmin(extra, 0x1p60);
    checker->extended = true;
}

bool wf_checker_spend(struct wf_checker *checker, size_t steps) {
    checker->spent += (int64_t)steps;
    if (checker->spent > checker->budget && !checker->extended)
        extend_budget(checker);
    checker->gave_up |= checker->spent > checker->budget;
    return !checker->gave_up;
}

bool wf_checker_enter(struct wf_checker *checker) {
    checker->gave_up |= checker->depth >= DEEPEST_CHECK;
    if (!wf_checker_spend(checker, STEPS_PER_VISIT))
        return false;
    checker->depth++;
    return true;
}

static bool fail(struct wf_schema_fault *fault, enum wf_fault_kind kind) {
    fault->kind = kind;
    return false;
}

static bool fail_at(struct wf_schema_fault *fault, enum wf_fault_kind kind,
                    const struct wf_schema *inner, size_t index) {
    fault->inner = inner;
    fault->index = index;
    return fail(fault, kind);
}

static bool matches(struct wf_checker *checker, const struct wf_regex *regex, struct wf_str text) {
    if (checker->gave_up)
        return false;
    const enum wf_match match = wf_regex_search_counted(regex, text, &checker->spent);
    if (match == WF_MATCH_TOO_COSTLY) {
        checker->gave_up = true;
        checker->costly_text = text;
    }
    return wf_checker_spend(checker, 1) && match == WF_MATCH_YES;
}

const struct wf_value **wf_sorted_items(struct wf_arena *arena, const struct wf_value *list) {
    const struct wf_value **sorted = WF_NEW_ARRAY(arena, const struct wf_value *, list->count);
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = list->items[i];
    qsort(sorted, list->count, sizeof *sorted, wf_value_order);
    return sorted;
}

bool wf_sorted_has(const struct wf_value *const *sorted, size_t count,
                   const struct wf_value *item) {
    return bsearch(&item, sorted, count, sizeof *sorted, wf_value_order) != NULL;
}

static bool is_multiple(const struct wf_value *number, const struct wf_value *of) {
    const struct wf_digits value = wf_digits_of(number), divisor = wf_digits_of(of);
    if (value.digits == 0)
        return true;
    if (value.exponent < divisor.exponent || divisor.digits == 0)
        return false;
    uint64_t remainder = value.digits % divisor.digits;
    for (int i = divisor.exponent; i < value.exponent && remainder; i++)
        remainder = (uint64_t)((__uint128_t)remainder * 10 % divisor.digits);
    return remainder == 0;
}

static bool judge_number(struct wf_checker *checker, const struct wf_schema *schema,
                         const struct wf_value *value, struct wf_schema_fault *fault) {
    if ((schema->minimum && wf_value_compare(value, schema->minimum) < 0) ||
        (schema->maximum && wf_value_compare(value, schema->maximum) > 0) ||
        (schema->above && wf_value_compare(value, schema->above) <= 0) ||
        (schema->below && wf_value_compare(value, schema->below) >= 0))
        return fail(fault, WF_FAULT_RANGE);
    if (schema->multiple_of && (!wf_checker_spend(checker, 4 * STEPS_PER_VISIT) ||
                                !is_multiple(value, schema->multiple_of)))
        return fail(fault, WF_FAULT_MULTIPLE);
    return true;
}

static bool is_within(struct wf_size_range range, size_t size) {
    return size >= range.min && size <= range.max;
}

static bool judge_string(struct wf_checker *checker, const struct wf_schema *schema,
                         struct wf_str text, struct wf_schema_fault *fault) {
    if ((schema->length.min || schema->length.max < text.len) &&
        (!wf_checker_spend(checker, text.len / 4) ||
         !is_within(schema->length, wf_utf8_count(text))))
        return fail(fault, WF_FAULT_LENGTH);
    if (schema->format && (!wf_checker_spend(checker, text.len) || !schema->format->admits(text)))
        return fail(fault, WF_FAULT_FORMAT);
    if (schema->pattern && !matches(checker, schema->pattern, text))
        return fail(fault, WF_FAULT_PATTERN);
    return true;
}

static bool judge_uniqueness(const struct wf_value *list, struct wf_schema_fault *fault) {
    size_t *order = wf_calloc(list->count, sizeof *order), first_repeat = SIZE_MAX;
    wf_list_ranking(list, order);
    for (size_t i = 1; i < list->count; i++) {
        if (order[i] < first_repeat &&
            wf_value_equal(list->items[order[i - 1]], list->items[order[i]])) {
            first_repeat = order[i];
            fault->other = order[i - 1];
        }
    }
    free(order);
    return first_repeat == SIZE_MAX || fail_at(fault, WF_FAULT_REPEAT, NULL, first_repeat);
}

static bool judge_list(struct wf_checker *checker, const struct wf_schema *schema,
                       const struct wf_value *list, struct wf_schema_fault *fault) {
    if (!is_within(schema->item_count, list->count))
        return fail(fault, WF_FAULT_ITEM_COUNT);
    const struct wf_schema *inner;
    for (size_t i = 0; i < list->count && (inner = wf_schema_own_item(schema, i)); i++)
        if (!wf_schema_admits(checker, inner, list->items[i]))
            return fail_at(fault, WF_FAULT_ITEM, inner, i);
    if (schema->contains) {
        size_t found = 0;
        for (size_t i = 0; i < list->count; i++)
            found += wf_schema_admits(checker, schema->contains, list->items[i]);
        if (!is_within(schema->contains_count, found))
            return fail_at(fault, WF_FAULT_CONTAINS, NULL, found);
    }
    return !schema->unique_items || (wf_checker_spend(checker, 4 * STEPS_PER_VISIT * list->count) &&
                                     judge_uniqueness(list, fault));
}

const struct wf_schema *wf_schema_next_of_field(struct wf_checker *checker,
                                                const struct wf_schema *schema, struct wf_str name,
                                                struct wf_field_cursor *cursor) {
    const struct wf_field_rules *rules = &schema->pattern_properties;
    const struct wf_schema *found = NULL;
    for (; !found && cursor->next <= rules->count; cursor->next++) {
        if (cursor->next == 0)
            found = wf_schema_own_property(schema, name);
        else if (matches(checker, rules->items[cursor->next - 1].regex, name))
            found = rules->items[cursor->next - 1].schema;
    }
    if (!found && !cursor->matched)
        found = schema->additional;
    cursor->matched = true;
    return found;
}

static bool has_fields(struct wf_checker *checker, const struct wf_value *object,
                       const struct wf_value *names) {
    size_t found = 0;
    while (found < wf_count(names) && wf_get_n(object, names->items[found]->string))
        found++;
    return wf_checker_spend(checker, found) && found == wf_count(names);
}

static bool judge_field(struct wf_checker *checker, const struct wf_schema *schema,
                        const struct wf_value *object, size_t index,
                        struct wf_schema_fault *fault) {
    const struct wf_member *member = &object->members[index];
    if (schema->property_names &&
        !wf_schema_admits(checker, schema->property_names,
                          &(struct wf_value){.type = WF_STRING, .string = member->key}))
        return fail_at(fault, WF_FAULT_FIELD_NAME, schema->property_names, index);
    struct wf_field_cursor cursor = {0};
    const struct wf_schema *inner;
    while ((inner = wf_schema_next_of_field(checker, schema, member->key, &cursor)))
        if (!wf_schema_admits(checker, inner, member->value))
            return fail_at(fault, WF_FAULT_FIELD, inner, index);
    return wf_checker_spend(checker, 1);
}

static bool judge_object(struct wf_checker *checker, const struct wf_schema *schema,
                         const struct wf_value *object, struct wf_schema_fault *fault) {
    if (!has_fields(checker, object, schema->required))
        return fail(fault, WF_FAULT_REQUIRED);
    if (!is_within(schema->field_count, object->count))
        return fail(fault, WF_FAULT_FIELD_COUNT);
    for (size_t i = 0; i < object->count; i++)
        if (!judge_field(checker, schema, object, i, fault))
            return false;
    for (size_t i = 0; i < schema->dependents.count; i++) {
        const struct wf_field_rule *rule = &schema->dependents.items[i];
        if (!wf_get_n(object, rule->name))
            continue;
        if (!has_fields(checker, object, rule->required))
            return fail_at(fault, WF_FAULT_DEPENDENT, NULL, i);
        if (rule->schema && !wf_schema_admits(checker, rule->schema, object))
            return fail_at(fault, WF_FAULT_INNER, rule->schema, 0);
    }
    return true;
}

static size_t next_branch(struct wf_checker *checker, const struct wf_subschemas *branches,
                          size_t from, const struct wf_value *value) {
    while (from < branches->count && !wf_schema_admits(checker, branches->items[from], value))
        from++;
    return from;
}

static bool judge_applicators(struct wf_checker *checker, const struct wf_schema *schema,
                              const struct wf_value *value, struct wf_schema_fault *fault) {
    if (schema->target && !wf_schema_admits(checker, schema->target, value))
        return fail_at(fault, WF_FAULT_INNER, schema->target, 0);
    for (size_t i = 0; i < schema->all_of.count; i++)
        if (!wf_schema_admits(checker, schema->all_of.items[i], value))
            return fail_at(fault, WF_FAULT_INNER, schema->all_of.items[i], 0);
    if (schema->any_of.count &&
        next_branch(checker, &schema->any_of, 0, value) == schema->any_of.count)
        return fail(fault, WF_FAULT_ANY_OF);
    if (schema->one_of.count) {
        fault->other = next_branch(checker, &schema->one_of, 0, value);
        if (fault->other == schema->one_of.count)
            return fail(fault, WF_FAULT_ONE_OF);
        const size_t second = next_branch(checker, &schema->one_of, fault->other + 1, value);
        if (second < schema->one_of.count)
            return fail_at(fault, WF_FAULT_AMBIGUOUS, NULL, second);
    }
    if (schema->negated && wf_schema_admits(checker, schema->negated, value))
        return fail(fault, WF_FAULT_NOT);
    if (schema->condition) {
        const struct wf_schema *branch =
            wf_schema_admits(checker, schema->condition, value) ? schema->then : schema->otherwise;
        if (branch && !wf_schema_admits(checker, branch, value))
            return fail_at(fault, WF_FAULT_INNER, branch, 0);
    }
    return true;
}

static bool judge_own_keywords(struct wf_checker *checker, const struct wf_schema *schema,
                               const struct wf_value *value, struct wf_schema_fault *fault) {
    if (schema->constant && !wf_value_equal(schema->constant, value))
        return fail(fault, WF_FAULT_CONST);
    if (schema->options && !wf_sorted_has(schema->sorted_options, schema->options->count, value))
        return fail(fault, WF_FAULT_ENUM);
    if (!(schema->declared & wf_type_bit(value)))
        return fail(fault, WF_FAULT_TYPE);
    switch (value->type) {
    case WF_INT:
    case WF_FLOAT:
        return judge_number(checker, schema, value, fault);
    case WF_STRING:
        return judge_string(checker, schema, value->string, fault);
    case WF_LIST:
        return judge_list(checker, schema, value, fault);
    case WF_OBJECT:
        return judge_object(checker, schema, value, fault);
    default:
        return true;
    }
}

static atomic_bool admits_masks;

void wf_schemas_admit_masks(void) { atomic_store(&admits_masks, true); }

bool wf_schema_judge(struct wf_checker *checker, const struct wf_schema *schema,
                     const struct wf_value *value, struct wf_schema_fault *fault) {
    if (!wf_checker_enter(checker))
        return false;
    const bool passes =
        (judge_own_keywords(checker, schema, value, fault) &&
         judge_applicators(checker, schema, value, fault)) ||
        (atomic_load(&admits_masks) && wf_text(value) && strstr(wf_text(value), WF_MASK));
    checker->depth--;
    /* `not`, `if` and `oneOf` turn a refusal into a pass, so giving up has to outlast them. */
    return passes && !checker->gave_up;
}

bool wf_schema_admits(struct wf_checker *checker, const struct wf_schema *schema,
                      const struct wf_value *value) {
    struct wf_schema_fault fault;
    return wf_schema_judge(checker, schema, value, &fault);
}
