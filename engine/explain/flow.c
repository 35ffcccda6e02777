#include "explain/flow.h"

enum { MOST_PARTS = 2000 };

static struct wf_taints unite(struct wf_arena *arena, struct wf_taints a, struct wf_taints b) {
    if (!a.count || !b.count || a.items == b.items)
        return a.count ? a : b;
    /* Both are sorted by source. */
    struct wf_taint *items = WF_NEW_ARRAY(arena, struct wf_taint, a.count + b.count);
    size_t count = 0;
    for (size_t i = 0, k = 0; i < a.count || k < b.count;) {
        const int order = i == a.count   ? 1
                          : k == b.count ? -1
                                         : strcmp(a.items[i].source, b.items[k].source);
        const bool takes_first = order ? order < 0 : a.items[i].freedom >= b.items[k].freedom;
        items[count++] = takes_first ? a.items[i] : b.items[k];
        i += order <= 0;
        k += order >= 0;
    }
    return (struct wf_taints){items, count};
}

/* With a `step`, each has passed through it too. */
static struct wf_taints limit(struct wf_arena *arena, struct wf_taints taints, enum wf_freedom most,
                              const char *step) {
    if (!taints.count || (most == WF_FREE_TEXT && !step))
        return taints;
    struct wf_taint *items = WF_NEW_ARRAY(arena, struct wf_taint, taints.count);
    for (size_t i = 0; i < taints.count; i++) {
        items[i] = taints.items[i];
        items[i].freedom = items[i].freedom < most ? items[i].freedom : most;
        if (step && !(items[i].via && strcmp(items[i].via->step, step) == 0)) {
            struct wf_hop *hop = WF_NEW(arena, struct wf_hop);
            *hop = (struct wf_hop){step, items[i].via};
            items[i].via = hop;
        }
    }
    return (struct wf_taints){items, taints.count};
}

static size_t weigh(struct wf_taints taints) {
    size_t weight = 0;
    for (size_t i = 0; i < taints.count; i++)
        weight += 1 + taints.items[i].freedom;
    return weight;
}

const struct wf_flow *wf_flow_new(struct wf_arena *arena, struct wf_flow contents) {
    struct wf_flow *flow = WF_NEW(arena, struct wf_flow);
    *flow = contents;
    flow->all = flow->own;
    flow->size = 1;
    flow->weight = weigh(flow->own);
    for (size_t i = 0; i <= flow->field_count; i++) {
        const struct wf_flow *part = i < flow->field_count ? flow->fields[i].flow : flow->rest;
        flow->all = unite(arena, flow->all, wf_flow_taints(part));
        flow->size += part ? part->size : 0;
        flow->weight += part ? part->weight : 0;
    }
    if (flow->size > MOST_PARTS)
        *flow = (struct wf_flow){.own = flow->all,
                                 .all = flow->all,
                                 .has_length = flow->has_length,
                                 .length = flow->length,
                                 .size = 1,
                                 .weight = weigh(flow->all)};
    return flow;
}

enum wf_freedom wf_flow_freedom(const struct wf_flow *flow) {
    enum wf_freedom freedom = WF_FREE_CHOICE;
    for (size_t i = 0; flow && i < flow->all.count; i++)
        freedom = flow->all.items[i].freedom > freedom ? flow->all.items[i].freedom : freedom;
    return freedom;
}

static const struct wf_flow *with_own(struct wf_arena *arena, const struct wf_flow *flow,
                                      struct wf_taints taints) {
    if (!taints.count)
        return flow;
    struct wf_flow contents = flow ? *flow : (struct wf_flow){0};
    contents.own = unite(arena, contents.own, taints);
    return wf_flow_new(arena, contents);
}

static const struct wf_flow_field *find_field(const struct wf_flow *flow, const char *name) {
    for (size_t i = 0; i < flow->field_count; i++)
        if (strcmp(flow->fields[i].name, name) == 0)
            return &flow->fields[i];
    return NULL;
}

const struct wf_flow *wf_flow_merge(struct wf_arena *arena, const struct wf_flow *a,
                                    const struct wf_flow *b) {
    static const struct wf_flow unknown;
    if (a == b)
        return a;
    a = a ? a : &unknown;
    b = b ? b : &unknown;
    struct wf_flow_field *fields =
        WF_NEW_ARRAY(arena, struct wf_flow_field, a->field_count + b->field_count);
    size_t count = 0;
    for (size_t i = 0; i < a->field_count; i++) {
        const struct wf_flow_field *twin = find_field(b, a->fields[i].name);
        fields[count++] =
            (struct wf_flow_field){a->fields[i].name, wf_flow_merge(arena, a->fields[i].flow,
                                                                    twin ? twin->flow : b->rest)};
    }
    for (size_t i = 0; i < b->field_count; i++)
        if (!find_field(a, b->fields[i].name))
            fields[count++] = (struct wf_flow_field){
                b->fields[i].name, wf_flow_merge(arena, a->rest, b->fields[i].flow)};
    return wf_flow_new(arena,
                       (struct wf_flow){.own = unite(arena, a->own, b->own),
                                        .fields = fields,
                                        .field_count = count,
                                        .rest = wf_flow_merge(arena, a->rest, b->rest),
                                        .has_length = a->has_length && b->has_length,
                                        .length = wf_bound_either(arena, a->length, b->length)});
}

const struct wf_flow *wf_flow_mix(struct wf_arena *arena, const struct wf_flow *a,
                                  const struct wf_flow *b, enum wf_freedom most) {
    return with_own(arena, NULL,
                    limit(arena, unite(arena, wf_flow_taints(a), wf_flow_taints(b)), most, NULL));
}

const struct wf_flow *wf_flow_steered(struct wf_arena *arena, const struct wf_flow *flow,
                                      const struct wf_flow *cause) {
    return with_own(arena, flow, limit(arena, wf_flow_taints(cause), WF_FREE_CHOICE, NULL));
}

const struct wf_flow *wf_flow_part(struct wf_arena *arena, const struct wf_flow *flow,
                                   const char *name) {
    if (!flow)
        return NULL;
    const struct wf_flow_field *field = name ? find_field(flow, name) : NULL;
    const struct wf_flow *part = field ? field->flow : flow->rest;
    for (size_t i = 0; !name && i < flow->field_count; i++)
        part = wf_flow_merge(arena, part, flow->fields[i].flow);
    return with_own(arena, part, flow->own);
}

const struct wf_flow *wf_flow_list(struct wf_arena *arena, const struct wf_flow *item,
                                   const struct wf_bound *length) {
    return wf_flow_new(arena, (struct wf_flow){.rest = item,
                                               .has_length = length != NULL,
                                               .length = length ? *length : (struct wf_bound){0}});
}

const struct wf_flow *wf_flow_through(struct wf_arena *arena, const struct wf_flow *flow,
                                      const char *step) {
    if (!wf_flow_taints(flow).count)
        return flow;
    struct wf_flow contents = *flow;
    struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, flow->field_count);
    for (size_t i = 0; i < flow->field_count; i++)
        fields[i] = (struct wf_flow_field){flow->fields[i].name,
                                           wf_flow_through(arena, flow->fields[i].flow, step)};
    contents.fields = fields;
    contents.own = limit(arena, flow->own, WF_FREE_TEXT, step);
    contents.rest = wf_flow_through(arena, flow->rest, step);
    return wf_flow_new(arena, contents);
}

static bool forbids(const struct wf_value *schema) {
    return wf_is(schema, WF_BOOL) && !schema->boolean;
}

/* With a `source` the value is a model's own, and each field is named as a source of its own. */
static const struct wf_flow *shape(struct wf_arena *arena, const struct wf_flow *flow,
                                   const char *source, const struct wf_value *schema) {
    const struct wf_value *declared = wf_get(schema, "properties"),
                          *most = wf_get(schema, "maxItems");
    const bool is_listed = wf_get(schema, "enum") || wf_get(schema, "const");
    struct wf_flow contents = {0};
    if (wf_is_schema_of(schema, "array") && !is_listed) {
        contents.rest =
            shape(arena, wf_flow_part(arena, flow, NULL), source, wf_every_item(schema));
        contents.has_length = wf_is_number(most) || (flow && flow->has_length);
        if (contents.has_length)
            contents.length = flow && flow->has_length && !wf_is_number(most)
                                  ? flow->length
                                  : wf_bound_of(arena, wf_number(most, 0));
    } else if (wf_is_schema_of(schema, "object") && wf_is(declared, WF_OBJECT) && !is_listed) {
        struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, declared->count);
        for (size_t i = 0; i < declared->count; i++) {
            const char *name = declared->members[i].key.ptr;
            fields[i] = (struct wf_flow_field){
                name, shape(arena, wf_flow_part(arena, flow, name),
                            source ? wf_format(arena, "%s.%s", source, name) : NULL,
                            declared->members[i].value)};
        }
        contents.fields = fields;
        contents.field_count = declared->count;
        if (!forbids(wf_other_fields(schema)))
            contents.rest =
                shape(arena, wf_flow_mix(arena, flow, NULL, WF_FREE_TEXT), source, NULL);
    } else if (source) {
        struct wf_taint *taint = WF_NEW(arena, struct wf_taint);
        *taint = (struct wf_taint){source, wf_freedom_of(arena, schema), NULL};
        contents.own = (struct wf_taints){taint, 1};
    } else {
        const enum wf_freedom freedom =
            wf_flow_taints(flow).count ? wf_freedom_of(arena, schema) : WF_FREE_TEXT;
        return freedom == WF_FREE_TEXT ? flow : wf_flow_mix(arena, flow, NULL, freedom);
    }
    return wf_flow_new(arena, contents);
}

const struct wf_flow *wf_flow_hole(struct wf_arena *arena, const char *source,
                                   const struct wf_value *schema) {
    return shape(arena, NULL, source, schema);
}

const struct wf_flow *wf_flow_held(struct wf_arena *arena, const struct wf_flow *flow,
                                   const struct wf_value *schema) {
    return shape(arena, flow, NULL, schema);
}
