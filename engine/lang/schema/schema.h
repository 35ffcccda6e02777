/* JSON Schema 2020-12, with wfrun's own keywords `optional`, `secret`, `within` and `hosts`. Guards
 * are schemas: this compiles them, checks values against them, and tells what is known of a value
 * before it exists. A check has a budget of work, and refuses a value that it cannot decide within
 * it. No reference leads outside its own document. */
#ifndef WF_LANG_SCHEMA_SCHEMA_H
#define WF_LANG_SCHEMA_SCHEMA_H

#include "base/error.h"
#include "base/value.h"

/* Lives as long as its arena and borrows its source. Safe to use from any thread. */
struct wf_schema;

enum wf_schema_origin {
    WF_SCHEMA_AUTHORED, /* our YAML: a keyword that is not enforced is an error */
    WF_SCHEMA_FOREIGN,  /* another program's: unknown keywords are annotations */
};

struct wf_schema_problem {
    bool lacks_type; /* a warning that is an error unless another schema gives the type */
    const struct wf_value *path; /* a list of keys and indexes, from the root to the fault */
    bool at_key;                 /* the fault is the last key itself, not its value */
    bool is_warning;
    const char *message, *hint; /* `hint` may be NULL */
};
struct wf_schema_problems {
    struct wf_schema_problem *items;
    size_t count;
};

/* Appends every problem. NULL when one of them is an error. */
const struct wf_schema *wf_schema_compile(struct wf_arena *arena, const struct wf_value *source,
                                          enum wf_schema_origin origin,
                                          struct wf_schema_problems *problems);
/* The same, for callers that want only the first error. */
const struct wf_schema *wf_schema_load(struct wf_arena *arena, const struct wf_value *source,
                                       enum wf_schema_origin origin, struct wf_error *err);
/* Of a foreign source, less the keywords that are malformed or not supported: the program that
 * wrote it checks its own values. NULL when that leaves no schema. */
const struct wf_schema *wf_schema_load_mended(struct wf_arena *arena, const struct wf_value *source,
                                              struct wf_error *err);
const struct wf_value *wf_schema_source(const struct wf_schema *schema);

/* On failure `err` is a WF_ERR_GUARD that a model could mend its answer from. It calls the value
 * `name` and says where inside it the fault lies. */
bool wf_schema_check(const struct wf_schema *schema, const struct wf_value *value, const char *name,
                     struct wf_error *err);

/* What is known of a value before it exists, for checking references. These accept NULL, and
 * answer NULL or "anything" where the schema does not tell. */
unsigned wf_schema_types(const struct wf_schema *schema);
const struct wf_schema *wf_schema_property(const struct wf_schema *schema, const char *name);
const struct wf_schema *wf_schema_items(const struct wf_schema *schema);
/* The value of `type` for a set of types. */
const struct wf_value *wf_schema_type_keyword(struct wf_arena *arena, unsigned types);
/* A list of the names under `properties`. */
const struct wf_value *wf_schema_property_names(struct wf_arena *arena,
                                                const struct wf_schema *schema);
bool wf_schema_names_property(const struct wf_schema *schema, const char *name);
/* Whether its `properties` read as the whole list: nothing else in it speaks of other fields. */
bool wf_schema_names_all_fields(const struct wf_schema *schema);
/* The list of all the values that it admits, where `enum`, `const`, a boolean type or a short
 * range of integers bounds them. It may be empty. */
const struct wf_value *wf_schema_choices(struct wf_arena *arena, const struct wf_schema *schema);

/* One source that admits what both do, as flat as it can be: shared `enum` values, the tighter
 * bounds, and `allOf` only for what cannot be merged. It is what a model is shown. */
const struct wf_value *wf_schema_intersect(struct wf_arena *arena, const struct wf_value *a,
                                           const struct wf_value *b);
/* The source of an object with these `properties` (name -> source), these `required` names and
 * nothing else. Local references inside each property still resolve. */
const struct wf_value *wf_schema_of_object(struct wf_arena *arena,
                                           const struct wf_value *properties,
                                           const struct wf_value *required);
/* The source of a schema, or of a part of one, with the definitions that it refers to. */
const struct wf_value *wf_schema_standalone(struct wf_arena *arena, const struct wf_schema *schema);

/* The same schema, in which `format: uri` admits a URL as people write it. It accepts NULL. */
const struct wf_schema *wf_schema_of_address(struct wf_arena *arena,
                                             const struct wf_schema *schema);

/* Reads `name=TEXT` from a command line as the type that the schema asks for. It does not check. */
const struct wf_value *wf_schema_read_text(struct wf_arena *arena, const struct wf_schema *schema,
                                           const char *text, struct wf_error *err);
/* Respells each string that differs from exactly one `enum` value by letter case alone. */
const struct wf_value *wf_schema_respell(struct wf_arena *arena, const struct wf_schema *schema,
                                         const struct wf_value *value);

/* A string that names a place. The gate enforces these, since they depend on trust and on time. */
struct wf_place {
    struct wf_str text;
    bool is_path;                 /* `format: path`, or it has `within` */
    const char *within;           /* or NULL */
    const struct wf_value *hosts; /* a list, or NULL */
    bool is_uri;
};
struct wf_places {
    struct wf_place *items;
    size_t count;
};
/* Appends a place for each subschema with `format: path` or `uri`, `within` or `hosts` that
 * applies to a string anywhere in `value`, which has passed the schema. */
void wf_schema_places(struct wf_arena *arena, const struct wf_schema *schema,
                      const struct wf_value *value, struct wf_places *places);

/* Whether `secret` stands anywhere in it. It accepts NULL. */
bool wf_schema_speaks_of_secrets(const struct wf_schema *schema);
/* Tells of each part of `value` that a `secret` applies to, or would if the value passed. */
typedef void wf_secret_marker(void *context, const struct wf_value *part, bool is_secret);
void wf_schema_secrets(const struct wf_schema *schema, const struct wf_value *value,
                       wf_secret_marker *mark, void *context);
/* For a process that only replays tests: from now on every schema admits a masked value. */
void wf_schemas_admit_masks(void);

#endif
