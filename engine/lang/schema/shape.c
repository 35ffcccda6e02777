#include "lang/schema/shape.h"

#include "base/buf.h"

/* Past these a union keeps only the types, which bounds its cost. */
enum { DEEPEST_UNION = 6, WIDEST_UNION = 256 };

const struct wf_shape *wf_shape_new(struct wf_arena *arena, struct wf_shape contents) {
    struct wf_shape *shape = WF_NEW(arena, struct wf_shape);
    *shape = contents;
    return shape;
}

const struct wf_shape *wf_shape_list(struct wf_arena *arena, const struct wf_shape *item) {
    return wf_shape_new(arena, (struct wf_shape){.types = WF_T_LIST, .item = item});
}

const struct wf_shape *wf_shape_of_types(struct wf_arena *arena, unsigned types) {
    static const struct wf_shape usual[] = {
        {.types = WF_T_STRING}, {.types = WF_T_BOOL}, {.types = WF_T_INT}, {.types = WF_T_NUMBER}};
    for (size_t i = 0; i < WF_COUNT(usual); i++)
        if (usual[i].types == types)
            return &usual[i];
    return wf_shape_retyped(arena, NULL, types);
}

const struct wf_shape *wf_shape_object(struct wf_arena *arena, const struct wf_shape_field *fields,
                                       size_t count) {
    return wf_shape_new(
        arena, (struct wf_shape){.types = WF_T_OBJECT, .fields = fields, .field_count = count});
}

const struct wf_shape *wf_shape_retyped(struct wf_arena *arena, const struct wf_shape *shape,
                                        unsigned types) {
    if (types == wf_shape_types(shape))
        return shape;
    struct wf_shape copy = shape ? *shape : (struct wf_shape){0};
    copy.types = types;
    return wf_shape_new(arena, copy);
}

const struct wf_shape *wf_shape_or_null(struct wf_arena *arena, const struct wf_shape *shape) {
    return wf_shape_retyped(arena, shape, wf_shape_types(shape) | WF_T_NULL);
}

const struct wf_shape *wf_shape_not_null(struct wf_arena *arena, const struct wf_shape *shape) {
    if (!shape || shape->types == WF_T_NULL)
        return shape;
    return wf_shape_retyped(arena, shape, shape->types & WF_T_PRESENT);
}

const struct wf_shape *wf_shape_of_schema(struct wf_arena *arena, const struct wf_schema *schema) {
    if (!schema)
        return NULL;
    return wf_shape_new(arena,
                        (struct wf_shape){.types = wf_schema_types(schema), .schema = schema});
}

const struct wf_shape *wf_shape_of_value(struct wf_arena *arena, const struct wf_value *value) {
    if (!value)
        return NULL;
    if (value->type != WF_LIST && value->type != WF_OBJECT)
        return wf_shape_of_types(arena, wf_types_of(value));
    struct wf_shape shape = {.types = wf_types_of(value)};
    if (value->type == WF_LIST) {
        for (size_t i = 0; i < value->count; i++) {
            const struct wf_shape *item = wf_shape_of_value(arena, value->items[i]);
            shape.item = i ? wf_shape_union(arena, shape.item, item) : item;
        }
    } else {
        struct wf_shape_field *fields = WF_NEW_ARRAY(arena, struct wf_shape_field, value->count);
        for (size_t i = 0; i < value->count; i++)
            fields[i] = (struct wf_shape_field){value->members[i].key.ptr,
                                                wf_shape_of_value(arena, value->members[i].value)};
        shape.fields = fields;
        shape.field_count = value->count;
    }
    return wf_shape_new(arena, shape);
}

const struct wf_shape *wf_shape_item(struct wf_arena *arena, const struct wf_shape *list) {
    if (!list)
        return NULL;
    return list->schema ? wf_shape_of_schema(arena, wf_schema_items(list->schema)) : list->item;
}

const struct wf_value *wf_shape_choices(struct wf_arena *arena, const struct wf_shape *shape) {
    if (!shape)
        return NULL;
    return shape->schema ? wf_schema_choices(arena, shape->schema) : shape->choices;
}

const struct wf_value *wf_shape_field_names(struct wf_arena *arena, const struct wf_shape *object) {
    if (object && object->schema)
        return wf_schema_property_names(arena, object->schema);
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; object && i < object->field_count; i++)
        wf_list_add(&names, wf_string(arena, object->fields[i].name));
    return wf_list_done(&names);
}

/* Looks at `likely` first: two objects mostly list the same fields in the same order. */
static const struct wf_shape_field *field_named(const struct wf_shape *object, const char *name,
                                                size_t likely) {
    for (size_t i = 0; i < object->field_count; i++) {
        const struct wf_shape_field *field = &object->fields[(likely + i) % object->field_count];
        if (strcmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

static enum wf_field_status find_property(struct wf_arena *arena, const struct wf_schema *schema,
                                          const char *name, const struct wf_shape **field) {
    *field = wf_shape_of_schema(arena, wf_schema_property(schema, name));
    if (wf_list_has_text(wf_get(wf_schema_source(schema), "required"), name))
        return WF_FIELD_IS_DECLARED;
    if (!wf_schema_names_property(schema, name))
        return wf_schema_names_all_fields(schema) ? WF_FIELD_IS_ABSENT : WF_FIELD_IS_POSSIBLE;
    *field = wf_shape_or_null(arena, *field);
    return WF_FIELD_IS_DECLARED;
}

enum wf_field_status wf_shape_find_field(struct wf_arena *arena, const struct wf_shape *object,
                                         const char *name, const struct wf_shape **field) {
    *field = NULL;
    if (object && object->schema)
        return find_property(arena, object->schema, name, field);
    if (!object || !object->fields)
        return WF_FIELD_IS_POSSIBLE;
    const struct wf_shape_field *found = field_named(object, name, 0);
    if (!found)
        return WF_FIELD_IS_ABSENT;
    *field = found->shape;
    return WF_FIELD_IS_DECLARED;
}

static const struct wf_shape *unite(struct wf_arena *arena, const struct wf_shape *a,
                                    const struct wf_shape *b, int depth);

static void unite_fields(struct wf_arena *arena, const struct wf_shape *a, const struct wf_shape *b,
                         int depth, struct wf_shape *both) {
    if (!a->fields || !b->fields || a->field_count + b->field_count > WIDEST_UNION)
        return;
    struct wf_shape_field *fields =
        WF_NEW_ARRAY(arena, struct wf_shape_field, a->field_count + b->field_count);
    size_t count = 0;
    for (size_t i = 0; i < a->field_count; i++) {
        const struct wf_shape_field *mine = &a->fields[i], *other = field_named(b, mine->name, i);
        fields[count++] = (struct wf_shape_field){
            mine->name, other ? unite(arena, mine->shape, other->shape, depth + 1)
                              : wf_shape_or_null(arena, mine->shape)};
    }
    for (size_t i = 0; i < b->field_count; i++)
        if (!field_named(a, b->fields[i].name, i))
            fields[count++] = (struct wf_shape_field){b->fields[i].name,
                                                      wf_shape_or_null(arena, b->fields[i].shape)};
    both->fields = fields;
    both->field_count = count;
}

/* Null, or the `{}` of `x ?? {}`: it takes nothing away from what is known of the other shape. */
static bool adds_no_detail(const struct wf_shape *shape, const struct wf_shape *other) {
    return shape->types == WF_T_NULL ||
           (shape->types == WF_T_OBJECT && shape->fields && shape->field_count == 0 &&
            other->schema && (other->types & WF_T_OBJECT));
}

static const struct wf_shape *unite(struct wf_arena *arena, const struct wf_shape *a,
                                    const struct wf_shape *b, int depth) {
    if (!a || !b || a == b)
        return b ? a : NULL;
    struct wf_shape both = {.types = a->types | b->types};
    if (adds_no_detail(b, a) || (a->schema && a->schema == b->schema))
        return wf_shape_retyped(arena, a, both.types);
    if (adds_no_detail(a, b))
        return wf_shape_retyped(arena, b, both.types);
    if (depth < DEEPEST_UNION && (a->types & b->types & WF_T_LIST))
        both.item = unite(arena, wf_shape_item(arena, a), wf_shape_item(arena, b), depth + 1);
    if (depth < DEEPEST_UNION && (a->types & b->types & WF_T_OBJECT))
        unite_fields(arena, a, b, depth, &both);
    return wf_shape_new(arena, both);
}

const struct wf_shape *wf_shape_union(struct wf_arena *arena, const struct wf_shape *a,
                                      const struct wf_shape *b) {
    return unite(arena, a, b, 0);
}

const char *wf_types_phrase(struct wf_arena *arena, unsigned types) {
    static const struct {
        unsigned type;
        const char *phrase;
    } kinds[] = {{WF_T_BOOL, "a boolean"},  {WF_T_INT, "an integer"}, {WF_T_FLOAT, "a number"},
                 {WF_T_STRING, "a string"}, {WF_T_LIST, "a list"},    {WF_T_OBJECT, "an object"},
                 {WF_T_NULL, "null"}};
    types &= WF_T_ANY;
    if (types == WF_T_ANY || types == 0)
        return types ? "anything" : "nothing";
    if (types & WF_T_FLOAT)
        types &= ~(unsigned)WF_T_INT;
    struct wf_buf out = {0};
    for (size_t i = 0; i < WF_COUNT(kinds); i++) {
        if (!(types & kinds[i].type))
            continue;
        types &= ~kinds[i].type;
        if (out.length)
            wf_buf_puts(&out, types ? ", " : " or ");
        wf_buf_puts(&out, kinds[i].phrase);
    }
    return wf_buf_finish(&out, arena);
}
