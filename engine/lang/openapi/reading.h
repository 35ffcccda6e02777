/* What the parts of this folder share while they read one operation. A fault is noted once, in the
 * reading, and the function that met it gives an empty result, so callers need no checks of their
 * own. A description is anybody's file: every walk over it has a bound. */
#ifndef WF_LANG_OPENAPI_READING_H
#define WF_LANG_OPENAPI_READING_H

#include "base/map.h"
#include "lang/openapi/description.h"

/* A value, which may be NULL, and the path of its file, from which its references start. */
struct wf_api_node {
    const struct wf_value *value;
    const char *file;
};

struct wf_api_entry {
    const char *method, *path; /* the former in upper case */
    struct wf_api_node item, operation;
    const char *problem; /* or NULL */
};

struct wf_description {
    struct wf_arena *arena;
    wf_description_reader *read;
    void *context;
    struct wf_map files; /* path -> what was read of it */
    struct wf_api_node root;
    bool ignores_siblings; /* of `$ref`, as 3.0 does */
    struct wf_map entries; /* name -> wf_api_entry */
    const struct wf_value *names;
};

struct wf_api_reading {
    struct wf_description *description;
    struct wf_arena *arena;
    const char *problem; /* the first one; or NULL */
    size_t steps;        /* taken through schemas */
};
WF_PRINTF(2, 3) void wf_api_fail(struct wf_api_reading *reading, const char *format, ...);

static inline struct wf_api_node wf_api_get(struct wf_api_node node, const char *key) {
    return (struct wf_api_node){wf_get(node.value, key), node.file};
}
/* An item or a member, for `index` below wf_count. */
static inline struct wf_api_node wf_api_child(struct wf_api_node node, size_t index) {
    return (struct wf_api_node){wf_child(node.value, index), node.file};
}
static inline size_t wf_api_member_count(struct wf_api_node node) {
    return wf_is(node.value, WF_OBJECT) ? node.value->count : 0;
}

/* references.c */
const struct wf_value *wf_api_read_file(struct wf_description *description, const char *path,
                                        struct wf_error *err);
/* What the node's `$ref` names. */
struct wf_api_node wf_api_target(struct wf_api_reading *reading, struct wf_api_node node);
/* The node itself, or the end of its references. */
struct wf_api_node wf_api_resolve(struct wf_api_reading *reading, struct wf_api_node node);

/* parts.c */
/* Schemas that all apply to one value. */
struct wf_api_group {
    struct wf_api_node *nodes;
    size_t count;
};
/* The same, with `$ref` and `allOf` followed. The outermost come first. */
struct wf_api_parts {
    struct wf_api_group rules; /* those that say something of the value */
    struct wf_api_group notes; /* all of them, for `description`, `nullable` and the like */
    bool has_reference;
};
struct wf_api_parts wf_api_parts_of(struct wf_api_reading *reading, struct wf_api_group group);
static inline struct wf_api_group wf_api_alone(struct wf_api_node *node) {
    return (struct wf_api_group){node, 1};
}
/* The first value of a keyword. */
struct wf_api_node wf_api_first(struct wf_api_group group, const char *keyword);
bool wf_api_marked(const struct wf_api_parts *parts, const char *flag);
/* Each value of a keyword that holds a schema, or of one of the `properties`. */
struct wf_api_group wf_api_under(struct wf_api_reading *reading, const struct wf_api_parts *parts,
                                 const char *keyword, const char *property);
/* The list under `oneOf` or `anyOf`. */
struct wf_api_node wf_api_alternatives(struct wf_api_reading *reading,
                                       const struct wf_api_parts *parts);
/* An object from the name of each property, named or required, to whether it is required. */
const struct wf_value *wf_api_properties(struct wf_api_reading *reading,
                                         const struct wf_api_parts *parts);
/* WF_T_ANY where nothing says. */
unsigned wf_api_types(const struct wf_api_parts *parts);
unsigned wf_api_types_named(const struct wf_value *type);

/* schemas.c */
/* For a value that passes one of the groups. `may_be_null` is false where a null cannot be sent. */
const struct wf_value *wf_api_request_schema(struct wf_api_reading *reading,
                                             const struct wf_api_group *groups, size_t count,
                                             bool may_be_null);
/* Names and types, as deep as a small schema can hold them. NULL when they cannot be read. */
const struct wf_value *wf_api_response_schema(struct wf_api_reading *reading,
                                              const struct wf_api_group *groups, size_t count);
const struct wf_value *wf_api_words(struct wf_arena *arena, const struct wf_value *text);

/* body.c */
bool wf_api_is_json(const char *media_type);
/* The operation's `body`, or NULL. Adds its parameters, which still lack their `name`. */
const struct wf_value *wf_api_read_body(struct wf_api_reading *reading,
                                        const struct wf_api_entry *entry,
                                        struct wf_list_builder *params);

/* operation.c */
const struct wf_value *wf_api_read_operation(struct wf_api_reading *reading,
                                             const struct wf_api_entry *entry);

#endif
