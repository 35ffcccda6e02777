/* Finds the paths, URLs and secrets in a value. Where a branch cannot be decided, its places count.
 */
#include "lang/schema/private.h"

struct pair {
    const struct wf_schema *schema;
    const struct wf_value *value;
};

/* A queue, not recursion: this walk enters branches that the check never needed, at any depth. */
struct walk {
    struct wf_arena scratch;
    struct wf_checker checker;
    struct pair *queue;
    size_t count;
    bool takes_misfits;     /* a secret that fails its schema is a secret still */
    struct wf_map followed; /* the pairs that a `$ref` led to */
};

static bool is_worth_a_visit(const struct wf_schema *schema, const struct wf_value *value) {
    return schema && schema->may_hold_place && value->type >= WF_INT;
}

static void enqueue(struct walk *walk, const struct wf_schema *schema,
                    const struct wf_value *value) {
    if (is_worth_a_visit(schema, value))
        WF_APPEND(&walk->scratch, walk->queue, walk->count, ((struct pair){schema, value}));
}

static void enqueue_if_it_fits(struct walk *walk, const struct wf_schema *schema,
                               const struct wf_value *value) {
    if (is_worth_a_visit(schema, value) &&
        (walk->takes_misfits || wf_schema_admits(&walk->checker, schema, value) ||
         walk->checker.gave_up))
        enqueue(walk, schema, value);
}

static void visit_applicators(struct walk *walk, const struct wf_schema *schema,
                              const struct wf_value *value) {
    if (schema->target) {
        const struct pair pair = {schema->target, value};
        const struct wf_str key = {(const char *)&pair, sizeof pair};
        if (wf_map_entry(&walk->followed, key)->number++ == 0)
            enqueue(walk, schema->target, value);
    }
    for (size_t i = 0; i < schema->all_of.count; i++)
        enqueue(walk, schema->all_of.items[i], value);
    for (size_t i = 0; i < schema->any_of.count; i++)
        enqueue_if_it_fits(walk, schema->any_of.items[i], value);
    for (size_t i = 0; i < schema->one_of.count; i++)
        enqueue_if_it_fits(walk, schema->one_of.items[i], value);
    if (!schema->condition)
        return;
    const bool holds = wf_schema_admits(&walk->checker, schema->condition, value);
    if (holds || walk->checker.gave_up) {
        enqueue(walk, schema->condition, value);
        enqueue(walk, schema->then, value);
    }
    if (!holds)
        enqueue(walk, schema->otherwise, value);
}

static void visit_field(struct walk *walk, const struct wf_schema *schema,
                        const struct wf_member *member) {
    if (schema->property_names) {
        struct wf_value *name = WF_NEW(&walk->scratch, struct wf_value);
        *name = (struct wf_value){.type = WF_STRING, .string = member->key};
        enqueue(walk, schema->property_names, name);
    }
    struct wf_field_cursor cursor = {0};
    const struct wf_schema *inner;
    while ((inner = wf_schema_next_of_field(&walk->checker, schema, member->key, &cursor)))
        enqueue(walk, inner, member->value);
    for (size_t i = 0; walk->checker.gave_up && i < schema->pattern_properties.count; i++)
        enqueue(walk, schema->pattern_properties.items[i].schema, member->value);
}

static void visit_parts(struct walk *walk, const struct wf_schema *schema,
                        const struct wf_value *value) {
    for (size_t i = 0; i < wf_count(value); i++) {
        if (value->type == WF_OBJECT) {
            visit_field(walk, schema, &value->members[i]);
        } else {
            enqueue(walk, wf_schema_own_item(schema, i), value->items[i]);
            enqueue_if_it_fits(walk, schema->contains, value->items[i]);
        }
    }
    for (size_t i = 0; i < schema->dependents.count; i++)
        if (wf_get_n(value, schema->dependents.items[i].name))
            enqueue(walk, schema->dependents.items[i].schema, value);
}

void wf_schema_places(struct wf_arena *arena, const struct wf_schema *schema,
                      const struct wf_value *value, struct wf_places *places) {
    if (!schema || !value || !schema->document->has_places)
        return;
    struct walk walk = {.checker = wf_checker_for(schema, value)};
    walk.followed.arena = &walk.scratch;
    enqueue(&walk, schema, value);
    for (size_t next = 0; next < walk.count; next++) {
        const struct pair at = walk.queue[next];
        if (at.value->type == WF_STRING &&
            (at.schema->is_path || at.schema->is_uri || at.schema->hosts)) {
            const struct wf_place place = {at.value->string, at.schema->is_path, at.schema->within,
                                           at.schema->hosts, at.schema->is_uri};
            WF_APPEND(arena, places->items, places->count, place);
        }
        visit_parts(&walk, at.schema, at.value);
        visit_applicators(&walk, at.schema, at.value);
    }
    wf_arena_release(&walk.scratch);
}

bool wf_schema_speaks_of_secrets(const struct wf_schema *schema) {
    return schema && schema->document->has_secrets;
}

void wf_schema_secrets(const struct wf_schema *schema, const struct wf_value *value,
                       wf_secret_marker *mark, void *context) {
    if (!value || !wf_schema_speaks_of_secrets(schema))
        return;
    struct walk walk = {.checker = wf_checker_for(schema, value)};
    walk.takes_misfits = !wf_schema_admits(&walk.checker, schema, value);
    walk.followed.arena = &walk.scratch;
    enqueue(&walk, schema, value);
    for (size_t next = 0; next < walk.count; next++) {
        const struct pair at = walk.queue[next];
        if (at.schema->secret)
            mark(context, at.value, at.schema->secret->boolean);
        visit_parts(&walk, at.schema, at.value);
        visit_applicators(&walk, at.schema, at.value);
    }
    wf_arena_release(&walk.scratch);
}
