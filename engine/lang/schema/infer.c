/* What a schema tells about a value that does not exist yet. */
#include "lang/schema/private.h"

#include <math.h>

enum { LONGEST_SHORT_RANGE = 32, MOST_BRANCHES_VISITED = 4096 };

/* "number" comes before "integer", which it includes. */
static const struct {
    const char *name, *phrase;
    unsigned mask;
} type_rows[] = {
    {"string", "a string", WF_T_STRING},
    {"number", "a number", WF_T_NUMBER},
    {"integer", "an integer", WF_T_INTEGER},
    {"boolean", "a boolean", WF_T_BOOL},
    {"array", "an array", WF_T_LIST},
    {"object", "an object", WF_T_OBJECT},
    {"null", "null", WF_T_NULL},
};

unsigned wf_type_bit(const struct wf_value *value) {
    const bool is_whole = value->type == WF_FLOAT && value->number == floor(value->number);
    return is_whole ? WF_T_INTEGER : 1U << value->type;
}

unsigned wf_type_mask(const char *name) {
    for (size_t i = 0; i < WF_COUNT(type_rows); i++)
        if (wf_text_equal(type_rows[i].name, name))
            return type_rows[i].mask;
    return 0;
}

/* Takes the first named type out of `*types`, which is not empty, and returns its row. */
static size_t take_type(unsigned *types) {
    if (*types & WF_T_FRACTION)
        *types |= WF_T_INTEGER;
    size_t row = 0;
    while (row + 1 < WF_COUNT(type_rows) && (*types & type_rows[row].mask) != type_rows[row].mask)
        row++;
    *types &= ~type_rows[row].mask;
    return row;
}

const struct wf_value *wf_type_names(struct wf_arena *arena, unsigned types) {
    struct wf_list_builder names = {.arena = arena};
    while (types)
        wf_list_add(&names, wf_string(arena, type_rows[take_type(&types)].name));
    return wf_list_done(&names);
}

const char *wf_schema_types_phrase(struct wf_arena *arena, unsigned types) {
    struct wf_buf out = {0};
    while (types) {
        const char *phrase = type_rows[take_type(&types)].phrase;
        wf_buf_printf(&out, "%s%s", !out.length ? "" : types ? ", " : " or ", phrase);
    }
    return wf_buf_finish(&out, arena);
}

unsigned wf_schema_types(const struct wf_schema *schema) {
    return schema ? schema->types : WF_T_ANY;
}

static const struct wf_schema *only_branch(const struct wf_subschemas *branches, unsigned types) {
    const struct wf_schema *only = NULL;
    for (size_t i = 0; i < branches->count; i++) {
        if (!(branches->items[i]->types & types))
            continue;
        if (only)
            return NULL;
        only = branches->items[i];
    }
    return only;
}

/* Schemas that every value of some types has to pass, its own first. A very long run is cut short.
 */
struct conjuncts {
    const struct wf_schema *items[32];
    size_t count;
};

static void add_conjunct(struct conjuncts *out, const struct wf_schema *schema) {
    if (schema && out->count < WF_COUNT(out->items))
        out->items[out->count++] = schema;
}

static void find_conjuncts(const struct wf_schema *schema, unsigned types, struct conjuncts *out) {
    out->count = 0;
    add_conjunct(out, schema);
    for (size_t next = 0; next < out->count; next++) {
        const struct wf_schema *part = out->items[next];
        add_conjunct(out, part->target);
        for (size_t i = 0; i < part->all_of.count; i++)
            add_conjunct(out, part->all_of.items[i]);
        add_conjunct(out, only_branch(&part->any_of, types));
        add_conjunct(out, only_branch(&part->one_of, types));
    }
}

const struct wf_schema *wf_schema_own_item(const struct wf_schema *schema, size_t index) {
    return index < schema->prefix_items.count ? schema->prefix_items.items[index] : schema->items;
}

const struct wf_schema *wf_schema_own_property(const struct wf_schema *schema, struct wf_str name) {
    const struct wf_map_entry *entry = wf_map_find(&schema->properties, name);
    return entry ? entry->pointer : NULL;
}

const struct wf_schema *wf_schema_property(const struct wf_schema *schema, const char *name) {
    struct conjuncts parts;
    find_conjuncts(schema, WF_T_OBJECT, &parts);
    const struct wf_schema *unnamed = NULL;
    for (size_t i = 0; i < parts.count; i++) {
        const struct wf_schema *named = wf_schema_own_property(parts.items[i], wf_str_of(name));
        if (named)
            return named;
        struct wf_checker checker = wf_checker_for(schema, wf_null());
        const struct wf_schema *other = wf_schema_next_of_field(
            &checker, parts.items[i], wf_str_of(name), &(struct wf_field_cursor){0});
        if (other && other->types && !checker.gave_up)
            unnamed = other;
    }
    return unnamed;
}

const struct wf_schema *wf_schema_items(const struct wf_schema *schema) {
    struct conjuncts parts;
    find_conjuncts(schema, WF_T_LIST, &parts);
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i]->items && !parts.items[i]->prefix_items.count)
            return parts.items[i]->items;
    return NULL;
}

const struct wf_value *wf_schema_property_names(struct wf_arena *arena,
                                                const struct wf_schema *schema) {
    struct conjuncts parts;
    find_conjuncts(schema, WF_T_OBJECT, &parts);
    struct wf_list_builder names = {.arena = arena};
    bool tells = false;
    for (size_t i = 0; i < parts.count; i++) {
        const struct wf_value *properties = wf_get(parts.items[i]->source, "properties");
        tells |= properties != NULL;
        for (size_t p = 0; p < wf_count(properties); p++) {
            size_t first = 0;
            while (first < i &&
                   !wf_schema_own_property(parts.items[first], properties->members[p].key))
                first++;
            if (first == i)
                wf_list_add(&names, wf_string_n(arena, properties->members[p].key));
        }
    }
    return tells ? wf_list_done(&names) : NULL;
}

bool wf_schema_names_property(const struct wf_schema *schema, const char *name) {
    struct conjuncts parts;
    find_conjuncts(schema, WF_T_OBJECT, &parts);
    for (size_t i = 0; i < parts.count; i++)
        if (wf_schema_own_property(parts.items[i], wf_str_of(name)))
            return true;
    return false;
}

static bool speaks_of_other_fields(const struct wf_schema *part) {
    return part->pattern_properties.count || (part->additional && part->additional->types) ||
           (part->any_of.count && !only_branch(&part->any_of, WF_T_OBJECT)) ||
           (part->one_of.count && !only_branch(&part->one_of, WF_T_OBJECT)) ||
           wf_get(part->source, "if") || wf_get(part->source, "dependentSchemas") ||
           wf_get(part->source, "dependencies");
}

bool wf_schema_names_all_fields(const struct wf_schema *schema) {
    struct conjuncts parts;
    find_conjuncts(schema, WF_T_OBJECT, &parts);
    bool names_some = false;
    for (size_t i = 0; i < parts.count; i++) {
        if (speaks_of_other_fields(parts.items[i]))
            return false;
        names_some |= parts.items[i]->properties.count || parts.items[i]->additional;
    }
    return names_some && parts.count < WF_COUNT(parts.items);
}

static bool add_short_range(const struct wf_schema *schema, struct wf_list_builder *out) {
    struct conjuncts parts;
    find_conjuncts(schema, WF_T_INTEGER, &parts);
    long double low = -HUGE_VALL, high = HUGE_VALL;
    for (size_t i = 0; i < parts.count; i++) {
        const struct wf_schema *part = parts.items[i];
        low = part->minimum ? fmaxl(low, ceill(wf_exact_number(part->minimum))) : low;
        low = part->above ? fmaxl(low, floorl(wf_exact_number(part->above)) + 1) : low;
        high = part->maximum ? fminl(high, floorl(wf_exact_number(part->maximum))) : high;
        high = part->below ? fminl(high, ceill(wf_exact_number(part->below)) - 1) : high;
    }
    if (low < INT64_MIN || high > INT64_MAX || high - low >= LONGEST_SHORT_RANGE)
        return false;
    for (int i = 0; i <= high - low; i++)
        wf_list_add(out, wf_int(out->arena, (int64_t)low + i));
    return true;
}

static bool add_candidates(const struct wf_schema *schema, struct wf_list_builder *out, int *fuel);

static bool add_branches(const struct wf_subschemas *branches, struct wf_list_builder *out,
                         int *fuel) {
    struct wf_list_builder all = {.arena = out->arena};
    for (size_t i = 0; i < branches->count; i++)
        if (!add_candidates(branches->items[i], &all, fuel))
            return false;
    wf_list_add_all(out, wf_list_done(&all));
    return branches->count > 0;
}

/* Adds every value that can pass, and perhaps others. False when there is no such list. */
static bool add_candidates(const struct wf_schema *schema, struct wf_list_builder *out, int *fuel) {
    if (--*fuel < 0)
        return false;
    struct conjuncts parts;
    find_conjuncts(schema, WF_T_ANY, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        const struct wf_schema *part = parts.items[i];
        wf_list_add_all(out,
                        part->constant ? WF_LIST_OF(out->arena, part->constant) : part->options);
        if (part->constant || part->options)
            return true;
    }
    for (size_t i = 0; i < parts.count; i++)
        if (add_branches(&parts.items[i]->any_of, out, fuel) ||
            add_branches(&parts.items[i]->one_of, out, fuel))
            return true;
    if (schema->types & ~(unsigned)(WF_T_NULL | WF_T_BOOL | WF_T_INTEGER))
        return false;
    if (schema->types & WF_T_INTEGER && !add_short_range(schema, out))
        return false;
    wf_list_add(out, schema->types & WF_T_BOOL ? wf_bool(true) : NULL);
    wf_list_add(out, schema->types & WF_T_BOOL ? wf_bool(false) : NULL);
    wf_list_add(out, schema->types & WF_T_NULL ? wf_null() : NULL);
    return true;
}

const struct wf_value *wf_schema_choices(struct wf_arena *arena, const struct wf_schema *schema) {
    struct wf_list_builder builder = {.arena = arena}, choices = {.arena = arena};
    int fuel = MOST_BRANCHES_VISITED;
    if (!schema || !add_candidates(schema, &builder, &fuel))
        return NULL;
    const struct wf_value *candidates = wf_list_done(&builder);
    size_t *order = WF_NEW_ARRAY(arena, size_t, candidates->count);
    bool *repeats = WF_NEW_ARRAY(arena, bool, candidates->count);
    wf_list_ranking(candidates, order);
    for (size_t i = 1; i < candidates->count; i++)
        repeats[order[i]] =
            wf_value_equal(candidates->items[order[i - 1]], candidates->items[order[i]]);
    struct wf_checker checker = wf_checker_for(schema, candidates);
    for (size_t i = 0; i < candidates->count; i++)
        if (!repeats[i] && wf_schema_admits(&checker, schema, candidates->items[i]))
            wf_list_add(&choices, candidates->items[i]);
    return checker.gave_up ? NULL : wf_list_done(&choices);
}
