/* What is known of a value before the run, for checking expressions: its types, and its fields or
 * items. A NULL shape knows nothing, and all of these take one. Shapes are constant, live in an
 * arena, and borrow their schemas and each other. */
#ifndef WF_LANG_SCHEMA_SHAPE_H
#define WF_LANG_SCHEMA_SHAPE_H

#include "lang/schema/schema.h"

struct wf_shape {
    unsigned types;                 /* that it may have */
    const struct wf_schema *schema; /* where it has one; else those below say what is known */
    const struct wf_shape *item;    /* of a list; or of any field, where `fields` are not known */
    const struct wf_shape *const *pair; /* of a list of just two items: each one's; or NULL */
    const struct wf_shape_field {
        const char *name;
        const struct wf_shape *shape;
    } * fields; /* of an object: all of them, or NULL */
    size_t field_count;
    const struct wf_value *choices; /* with no schema: a list of all its values but null, or NULL */
};

static inline unsigned wf_types_of(const struct wf_value *value) { return 1U << value->type; }

const struct wf_shape *wf_shape_of_schema(struct wf_arena *arena, const struct wf_schema *schema);
const struct wf_shape *wf_shape_of_value(struct wf_arena *arena, const struct wf_value *value);
const struct wf_shape *wf_shape_item(struct wf_arena *arena, const struct wf_shape *list);
/* The shape of a value that is one or the other. */
const struct wf_shape *wf_shape_union(struct wf_arena *arena, const struct wf_shape *a,
                                      const struct wf_shape *b);
/* "a string", "a number or null" ... for a set of type bits. */
const char *wf_types_phrase(struct wf_arena *arena, unsigned types);

static inline unsigned wf_shape_types(const struct wf_shape *shape) {
    return shape ? shape->types : WF_T_ANY;
}
const struct wf_shape *wf_shape_new(struct wf_arena *arena, struct wf_shape contents);
const struct wf_shape *wf_shape_list(struct wf_arena *arena, const struct wf_shape *item);
const struct wf_shape *wf_shape_of_types(struct wf_arena *arena, unsigned types);
/* Borrows `fields`. */
const struct wf_shape *wf_shape_object(struct wf_arena *arena, const struct wf_shape_field *fields,
                                       size_t count);
/* The same shape with other types. */
const struct wf_shape *wf_shape_retyped(struct wf_arena *arena, const struct wf_shape *shape,
                                        unsigned types);
const struct wf_shape *wf_shape_or_null(struct wf_arena *arena, const struct wf_shape *shape);
const struct wf_shape *wf_shape_not_null(struct wf_arena *arena, const struct wf_shape *shape);
const struct wf_value *wf_shape_choices(struct wf_arena *arena, const struct wf_shape *shape);
const struct wf_value *wf_shape_field_names(struct wf_arena *arena, const struct wf_shape *object);

enum wf_field_status {
    WF_FIELD_IS_DECLARED,
    WF_FIELD_IS_POSSIBLE,
    WF_FIELD_IS_ABSENT,
};
enum wf_field_status wf_shape_find_field(struct wf_arena *arena, const struct wf_shape *object,
                                         const char *name, const struct wf_shape **field);

#endif
