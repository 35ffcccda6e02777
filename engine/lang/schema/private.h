/* The inside of a compiled schema, for the files of this folder and for the editor's schema, which
 * lists the keywords. A schema is changed only while it compiles. After that, no chain of
 * references and applicators on one value loops, so recursion over them ends. */
#ifndef WF_LANG_SCHEMA_PRIVATE_H
#define WF_LANG_SCHEMA_PRIVATE_H

#include "base/json.h"
#include "base/map.h"
#include "lang/schema/regex.h"
#include "lang/schema/schema.h"

/* To a schema 1.0 is an integer, so here these are the numbers that are whole, and the others. */
enum { WF_T_INTEGER = WF_T_INT, WF_T_FRACTION = WF_T_FLOAT };

/* A position in the source, as steps back to its root, which is NULL. */
struct wf_trail {
    const struct wf_trail *up;
    const char *key; /* NULL for an index */
    size_t index;
};

struct wf_subschemas {
    struct wf_schema **items;
    size_t count;
};

/* An entry of `patternProperties`, or of one of the `dependent` keywords. */
struct wf_field_rule {
    struct wf_str name;
    const struct wf_regex *regex;
    const struct wf_value *required;
    struct wf_schema *schema;
};
struct wf_field_rules {
    struct wf_field_rule *items;
    size_t count;
};

struct wf_size_range {
    size_t min, max;
};

struct wf_string_format {
    const char *name, *noun;
    const char *form; /* or NULL. No example, which a model would give back as its answer */
    bool (*admits)(struct wf_str text);
};

/* Every schema compiled from one source, parents before their children. */
struct wf_schema_document {
    struct wf_subschemas nodes;
    size_t pattern_count;
    bool has_places, has_secrets;
};

struct wf_schema {
    const struct wf_value *source;
    const struct wf_schema_document *document;
    struct wf_schema *parent;
    const struct wf_trail *trail;
    const char *under; /* the parent's keyword that holds it; "" at the root */
    const char *base;  /* the URI that its references start from */

    unsigned declared;             /* by its own `type` */
    unsigned types;                /* what may pass, as far as its keywords tell */
    int chain;                     /* the longest run of schemas that it applies to one value */
    bool may_hold_place;           /* or a part with `secret` */
    const struct wf_value *secret; /* a boolean, or NULL */

    const struct wf_value *constant, *options;
    const struct wf_value **sorted_options;

    const struct wf_value *minimum, *maximum, *above, *below, *multiple_of;

    struct wf_size_range length;
    const struct wf_regex *pattern;
    const struct wf_string_format *format; /* NULL where it is an annotation */
    bool is_path, is_uri;
    const char *within;
    const struct wf_value *hosts;

    struct wf_size_range item_count, contains_count;
    struct wf_subschemas prefix_items;
    struct wf_schema *items, *contains;
    bool unique_items;

    struct wf_size_range field_count;
    struct wf_map properties; /* name -> schema */
    struct wf_field_rules pattern_properties, dependents;
    struct wf_schema *additional, *property_names;
    const struct wf_value *required;

    struct wf_schema *target; /* of `$ref` */
    struct wf_subschemas all_of, any_of, one_of;
    struct wf_schema *negated, *condition, *then, *otherwise;
};

/* Compiling: compile.c, keywords.c, refs.c and lint.c. */

struct wf_schema_compiler {
    struct wf_arena *arena, *scratch;
    bool authored, failed;
    struct wf_schema_document *document;
    struct wf_schema_problems *problems;
    struct wf_map by_source; /* the address of a source -> its schema */
    struct wf_map by_uri;    /* "BASE" and "BASE#ANCHOR" -> schema */
};

enum wf_keyword_holds { WF_HOLDS_DATA, WF_HOLDS_SCHEMAS, WF_HOLDS_NAMED_SCHEMAS };

struct wf_keyword_use;
struct wf_keyword {
    const char *name;
    void (*read)(const struct wf_keyword_use *use);
    size_t field;        /* where `read` stores it in the schema */
    unsigned applies_to; /* 0 when it is not about one type */
    enum wf_keyword_holds holds;
};
const struct wf_keyword *wf_keyword_find(struct wf_str name);
const struct wf_keyword *wf_enforced_keyword(size_t index); /* NULL past the last */
const char *wf_keyword_nearest(const char *word);
void wf_keyword_read(struct wf_schema_compiler *compiler, struct wf_schema *schema,
                     const struct wf_member *member);

const struct wf_trail *wf_trail_to(struct wf_arena *arena, const struct wf_trail *up,
                                   const char *key, size_t index);
struct wf_schema *wf_schema_build(struct wf_schema_compiler *compiler, struct wf_schema *parent,
                                  const char *under, const struct wf_value *source,
                                  const struct wf_trail *trail);
/* The caller may set the problem's hint and `at_key`, until the next one is added. */
WF_PRINTF(4, 5)
struct wf_schema_problem *wf_schema_add_problem(struct wf_schema_compiler *compiler,
                                                bool is_warning, const struct wf_trail *trail,
                                                const char *format, ...);
#define WF_SCHEMA_ERROR(compiler, ...) wf_schema_add_problem(compiler, false, __VA_ARGS__)
#define WF_SCHEMA_WARNING(compiler, ...) wf_schema_add_problem(compiler, true, __VA_ARGS__)

/* Makes `schema` known by its source, its `$id` and its `$anchor`, and sets its base. */
void wf_schema_register(struct wf_schema_compiler *compiler, struct wf_schema *schema);
/* Resolves each `$ref`, refuses loops, and works out `types`. */
void wf_schema_link(struct wf_schema_compiler *compiler);

void wf_schema_lint(struct wf_schema_compiler *compiler, const struct wf_schema *schema);
const char *wf_schema_keyword_hint(struct wf_arena *arena, const struct wf_schema *schema,
                                   const struct wf_member *unknown);
const char *wf_schema_type_hint(struct wf_arena *arena, const struct wf_value *unknown);
/* The keyword of an upper bound that leaves nothing above its lower bound, or NULL. */
const char *wf_schema_empty_range(const struct wf_value *source, const char **lower);

/* Types and formats: infer.c and format.c. */

unsigned wf_type_bit(const struct wf_value *value);
/* The mask of one of JSON Schema's type names, or 0. */
unsigned wf_type_mask(const char *name);
const struct wf_value *wf_type_names(struct wf_arena *arena, unsigned types);
/* "a string or null". */
const char *wf_schema_types_phrase(struct wf_arena *arena, unsigned types);

/* The schema of one item or named field by this schema's own keywords, or NULL. */
const struct wf_schema *wf_schema_own_item(const struct wf_schema *schema, size_t index);
const struct wf_schema *wf_schema_own_property(const struct wf_schema *schema, struct wf_str name);

const struct wf_string_format *wf_string_format_find(const char *name);
const char *wf_string_format_hint(struct wf_arena *arena, const char *unknown);
/* A name, an address or *.domain, with or without a port. */
bool wf_is_host_rule(struct wf_str text);

/* Checking: check.c and explain.c. */

/* Starts from wf_checker_for. Once `gave_up` is set, no answer means anything. */
struct wf_checker {
    const struct wf_schema_document *document;
    const struct wf_value *whole;
    int64_t spent, budget;
    int depth;
    bool extended, gave_up;
    struct wf_str costly_text; /* the subject of a search that gave up */
};
struct wf_checker wf_checker_for(const struct wf_schema *schema, const struct wf_value *value);
bool wf_checker_spend(struct wf_checker *checker, size_t steps);
/* Spends a step and goes one level down; after true, the caller lowers `depth` again. */
bool wf_checker_enter(struct wf_checker *checker);

enum wf_fault_kind {
    WF_FAULT_INNER, /* `inner` refuses the same value */
    WF_FAULT_ITEM,  /* `inner` refuses the item at `index` */
    WF_FAULT_FIELD, /* `inner` refuses the member at `index` */
    WF_FAULT_FIELD_NAME,
    WF_FAULT_TYPE,
    WF_FAULT_CONST,
    WF_FAULT_ENUM,
    WF_FAULT_RANGE,
    WF_FAULT_MULTIPLE,
    WF_FAULT_LENGTH,
    WF_FAULT_PATTERN,
    WF_FAULT_FORMAT,
    WF_FAULT_ITEM_COUNT,
    WF_FAULT_REPEAT,   /* the item at `index` repeats that at `other` */
    WF_FAULT_CONTAINS, /* `index` items match */
    WF_FAULT_FIELD_COUNT,
    WF_FAULT_REQUIRED,
    WF_FAULT_DEPENDENT, /* the rule at `index` */
    WF_FAULT_ANY_OF,
    WF_FAULT_ONE_OF,
    WF_FAULT_AMBIGUOUS, /* the branches `other` and `index` both match */
    WF_FAULT_NOT,
};
/* The first keyword of one schema that a value fails. */
struct wf_schema_fault {
    enum wf_fault_kind kind;
    const struct wf_schema *inner;
    size_t index, other;
};
bool wf_schema_judge(struct wf_checker *checker, const struct wf_schema *schema,
                     const struct wf_value *value, struct wf_schema_fault *fault);
bool wf_schema_admits(struct wf_checker *checker, const struct wf_schema *schema,
                      const struct wf_value *value);
/* Each schema of the field `name` in turn, then NULL. The cursor starts zeroed. */
struct wf_field_cursor {
    size_t next;
    bool matched;
};
const struct wf_schema *wf_schema_next_of_field(struct wf_checker *checker,
                                                const struct wf_schema *schema, struct wf_str name,
                                                struct wf_field_cursor *cursor);
/* The items of a list, in the order of wf_value_compare. */
const struct wf_value **wf_sorted_items(struct wf_arena *arena, const struct wf_value *list);
bool wf_sorted_has(const struct wf_value *const *sorted, size_t count, const struct wf_value *item);

#endif
