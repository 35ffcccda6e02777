/* What the parts of the compiler share. Only this folder, kinds/ and backends/ include it.
 *
 * A workflow goes through three passes. Declaring finds each step's kind and id. Building compiles
 * its keys, and turns references into edges. Checking then visits the steps in the graph's order,
 * so that the shape of every output is known before its uses, with no recursion along a chain.
 * A part that cannot be compiled is reported once and becomes "unknown", which fits everything.
 * All of it lives in the compiler's arena, and one thread uses it. */
#ifndef WF_LANG_COMPILER_COMPILER_H
#define WF_LANG_COMPILER_COMPILER_H

#include "base/map.h"
#include "lang/backends/backends.h"
#include "lang/compiler/compile.h"
#include "lang/expr/definition.h"
#include "lang/syntax/rows.h"

enum wf_unit_kind { WF_UNIT_BROKEN, WF_UNIT_MISSING, WF_UNIT_TOOLS, WF_UNIT_WORKFLOW };

/* A file. */
struct wf_unit {
    const char *path;
    const char *folder; /* absolute; NULL for a built-in file */
    enum wf_unit_kind kind;
    const struct wf_yaml *root;
    struct wf_tool *skill; /* the workflow, as a tool */

    bool is_open;
    struct wf_record record; /* the top-level keys; empty for bare toolspecs */
    struct wf_tool **own;    /* the toolspecs written here */
    size_t own_count;
    struct wf_server_entry **own_servers;
    size_t own_server_count;
    struct wf_unit **imports;
    size_t import_count;
    bool lost_tools; /* some could not be read, so an unknown name may be one of them */

    bool has_variables, lost_variables;
    struct wf_map env, secrets;  /* name -> its node */
    struct wf_map definitions;   /* name -> wf_defined */
    struct wf_defined **defined; /* each after those that it uses */
    size_t defined_count;

    struct wf_rules rules;    /* its own, once they are built */
    struct wf_unit *importer; /* whose tools they may name too; or NULL */
    struct wf_unit *lender;   /* of its tools, whose rules come with them; or NULL */

    /* Of a workflow. */
    bool lends_tools;                   /* to `wfrun call` or `wfrun do` */
    const struct wf_value *lent_inputs; /* what its rules see where it is not run; or NULL */
    struct wf_workflow workflow;
    struct wf_map tools;     /* name -> wf_tool, inline and imported */
    struct wf_map servers;   /* name -> wf_server_entry, likewise */
    struct wf_map inner_ids; /* id -> wf_draft, in a group or under `finally` */
    const struct wf_shape *inputs_shape;
    const struct wf_local *state; /* or NULL */
    bool lost_inputs;
};

enum wf_progress { WF_UNTOUCHED, WF_UNDER_WAY, WF_COMPILED };

/* A parameter's `choices`, as written. */
struct wf_draft_choices {
    const char *param;
    const struct wf_yaml *node;
    bool is_built;
};

/* A toolspec or skill, which is compiled when it is first named. */
struct wf_tool {
    struct wf_toolspec spec; /* first, so that a pointer to it leads back here */
    struct wf_unit *unit;
    const struct wf_yaml *name;
    struct wf_record record; /* of a toolspec */
    const struct wf_yaml *node;
    enum wf_progress progress;
    const struct wf_shape *output;
    bool lost_params;
    bool is_reached;
    size_t height;                    /* of a skill: the levels of skills in it, itself included */
    struct wf_server_entry *server;   /* that lists it; or NULL */
    struct wf_lifter *lifter;         /* of a toolspec that is written in its step; or NULL */
    const struct wf_value *operation; /* of an API (lang/openapi/description.h); or NULL */
    const struct wf_shape *response_body; /* what that says of it; or NULL */
    struct wf_tool *caller;               /* of a skill that is under way */
    struct wf_draft_choices *choices;
    size_t choices_count;
    bool has_aids;    /* some parameter has `choices` or `advanced` */
    bool asks_model;  /* of a skill: it does, or one inside it */
    bool keeps_needs; /* serving as a lookup changes no more which secrets a run needs */
};

/* An entry of `mcp` or `apis`. It is asked for its tools when the first of them is named. */
struct wf_server_entry {
    struct wf_mcp_server spec; /* an API has only its name, place and folder */
    bool is_api, has_checked_settings;
    const char *description; /* the path of an API's */
    struct wf_unit *unit;
    const struct wf_yaml *name, *node;
    struct wf_record record;
    struct wf_tool_settings **settings; /* what the author says of its tools */
    size_t settings_count;
    struct wf_map settings_by_name;
    bool is_built, is_broken;
    bool is_unlisted;         /* it was not asked, so it may have any tool, with any parameter */
    struct wf_map tools;      /* SERVER.TOOL -> wf_tool */
    const char *tools_phrase; /* names them, for a hint; NULL until they are listed */
};

struct wf_compiler {
    struct wf_arena *arena;
    const struct wf_catalog *catalog;
    struct wf_diags *diags;
    struct wf_map units; /* absolute path -> wf_unit */
    size_t file_count, file_bytes, step_count;
    struct wf_tool *current_skill;
    size_t suggestions_tried, copied_nodes;
    struct wf_map known_shapes;    /* JSON of a schema -> wf_shape */
    struct wf_map variable_places; /* name -> its position in its `variables`, from 1 */
    struct wf_map variable_needs;  /* name -> how many references cannot do without it */
    struct wf_program *program;
    struct wf_tool **with_choices;
    size_t with_choices_count;
    struct wf_map without_aids; /* the address of a parameter's value -> that of its schema */
    bool takes_any_tool;        /* a rule may name one that nothing declares */
    bool in_plan;               /* a model wrote the steps */
    bool in_lookups;            /* what is compiled now serves only `choices` */
};

/* A bare name in an expression. Its shape may be set after the references to it are bound. */
struct wf_local {
    const char *name;
    const struct wf_shape *shape;
    const struct wf_local *outer;
};

/* What the expressions at some place may refer to. */
struct wf_visible {
    struct wf_unit *unit;
    const struct wf_local *locals;
    struct wf_draft_block *block; /* the innermost block whose steps are visible; or NULL */
    struct wf_draft *step;        /* whose key this is; or NULL */
    bool in_toolspec, in_server, in_finally, in_trigger, in_notify;
    bool sees_history, guards_see_history;
    struct wf_refs *secrets;               /* gathers those that are read; NULL where none may be */
    struct wf_object_builder *definitions; /* gathers the sources of those used; or NULL */
    struct wf_defined *defining;           /* whose value this is; or NULL */
    bool is_function;                      /* that value is one */
    struct wf_lifter *lifter;              /* of the toolspec; see lift.h */
    const char *before_run; /* where neither steps nor `run` exist yet: what to say; or NULL */
    /* Where no expression may stand: what to call the place, and what to do instead. */
    const char *constant_place, *constant_hint;
};

/* A template with where it was written. Every one that the compiler makes is one of these. */
struct wf_parsed {
    struct wf_template template;
    const struct wf_yaml *node;
    struct wf_yaml_cursor cursor; /* of an expression: at its text */
    struct wf_str text;           /* of an expression, without its markers */
    struct wf_unit *unit;
    const struct wf_local *locals;
    const char *stands_for; /* the parameter that it reads in place of what was lifted; or NULL */
    bool is_checked, in_notify;
    bool is_unbound; /* some reference of its own expression was reported */
    const struct wf_shape *shape;
};
static inline struct wf_parsed *wf_parsed_of(const struct wf_template *template) {
    return (struct wf_parsed *)template;
}

static inline const struct wf_yaml *wf_node_of(const struct wf_template *template) {
    return wf_parsed_of(template)->node;
}

struct wf_wait_edge {
    size_t from; /* the node that is waited for */
    struct wf_span span;
};

/* What is known of a step while it is compiled. */
struct wf_draft {
    struct wf_step *step;
    struct wf_record record;
    struct wf_draft_block *block, *body;
    struct wf_wait_edge *waits;
    size_t wait_count;
    const struct wf_step **uses;
    size_t use_count;
    const struct wf_draft *last_user;
    const struct wf_template **templates; /* all of its own */
    size_t template_count;
    struct wf_local *output;
    struct wf_local *item, *index, *round, *previous; /* or NULL */
    const struct wf_shape *shape, *round_shape;       /* of its whole output, and of one round's */
    bool may_be_absent;
    bool asks_model; /* this step does, though not all of its kind do */
};

struct wf_draft_block {
    struct wf_block block; /* first, so that a step leads back here */
    struct wf_draft *drafts;
    struct wf_draft_block *outer;
    struct wf_draft *group; /* whose body it is; or NULL */
    struct wf_map ids;      /* id -> wf_draft */
    struct wf_map *numbers; /* the stem of a generated id -> how many have it */
    const size_t *order;    /* of the steps: each comes after those that it waits for */
    bool lost_ids;
    enum wf_risk risk;
};
static inline struct wf_draft *wf_draft_of(const struct wf_step *step) {
    return &((const struct wf_draft_block *)step->block)->drafts[step->index];
}

/* files.c */
/* Reads and parses a file once. It is never NULL; a missing file is not reported. */
struct wf_unit *wf_unit_load(struct wf_compiler *c, const char *path, struct wf_span wanted_at);
struct wf_unit *wf_unit_require(struct wf_compiler *c, const char *path, struct wf_span wanted_at);
struct wf_unit *wf_unit_of_text(struct wf_compiler *c, const char *path, struct wf_str bytes);
/* Reads the top-level keys, the toolspecs' names and the imported files. */
void wf_unit_open(struct wf_compiler *c, struct wf_unit *unit);
void wf_unit_import(struct wf_compiler *c, struct wf_unit *unit, const char *path,
                    struct wf_span wanted_at);
void wf_unit_declare_variables(struct wf_compiler *c, struct wf_unit *unit);
const char *wf_unit_path(struct wf_compiler *c, const struct wf_unit *unit, const char *relative);

/* lookup.c */
/* Fills `unit->tools` with those of `from`, which may be `unit`, and of its imports. */
void wf_gather_tools(struct wf_compiler *c, struct wf_unit *unit, struct wf_unit *from);
/* NULL, with no report, when there is none. */
struct wf_tool *wf_find_tool(struct wf_compiler *c, struct wf_unit *unit, const char *name);
void wf_report_unknown_tool(struct wf_compiler *c, struct wf_unit *unit, const char *name,
                            struct wf_span span);
/* Compiles it, if that is still to do. False, after a report, when it cannot be called. */
bool wf_complete_tool(struct wf_compiler *c, struct wf_tool *tool, struct wf_span wanted_at);
/* The compiled tool that a name or a skill's file stands for, now part of the program; or NULL. */
struct wf_tool *wf_reach_tool(struct wf_compiler *c, struct wf_unit *unit, const char *name,
                              struct wf_span span);
void wf_mark_reached(struct wf_compiler *c, struct wf_tool *tool);
const struct wf_value *wf_builtin_names(struct wf_compiler *c, bool with_skills); /* a list */
bool wf_is_tool_name(const char *name);
/* Offers the keys of `names`, while the compiler's budget for such searches lasts. */
void wf_offer_names(struct wf_compiler *c, struct wf_nearest *nearest, const struct wf_map *names);

/* templates.c. Each gives NULL for a NULL node. */
const struct wf_template *wf_build_template(struct wf_compiler *c, const struct wf_visible *scope,
                                            const struct wf_yaml *node);
/* Where text would make no sense: white space around a lone expression does not count. */
const struct wf_template *wf_build_value(struct wf_compiler *c, const struct wf_visible *scope,
                                         const struct wf_yaml *node);
/* For a word of a command: a number or a boolean stays as it was spelt. */
const struct wf_template *wf_build_word(struct wf_compiler *c, const struct wf_visible *scope,
                                        const struct wf_yaml *node);
/* Makes a key null where one of its expressions is null or empty: the text around a missing value
 * would make one key for all who have none. Returns `key`. */
const struct wf_template *wf_require_all_parts(const struct wf_template *key);
typedef const struct wf_template *wf_builder(struct wf_compiler *c, const struct wf_visible *scope,
                                             const struct wf_yaml *node);
struct wf_bindings wf_build_bindings(struct wf_compiler *c, const struct wf_visible *scope,
                                     const struct wf_yaml *mapping, wf_builder *build);
const struct wf_template *wf_constant_template(struct wf_compiler *c, const struct wf_yaml *node,
                                               const struct wf_value *value);
/* The value of a node that may hold no expression. NULL after an error. */
const struct wf_value *wf_build_constant(struct wf_compiler *c, const struct wf_yaml *node,
                                         const char *place, const char *hint);
struct wf_names wf_build_names(struct wf_compiler *c, struct wf_yaml_items names);
struct wf_span wf_expr_span(const struct wf_compiler *c, const struct wf_parsed *parsed,
                            size_t offset, size_t length);
void wf_report_expr_problems(struct wf_compiler *c, const struct wf_parsed *parsed,
                             const struct wf_expr_problems *problems);
/* For the checks of where a value may stand. */
bool wf_is_computed(const struct wf_template *word);
const char *wf_fixed_start(const struct wf_template *word); /* the text it is sure to start with */
struct wf_span wf_first_expression(const struct wf_template *template);

/* definitions.c */
/* Compiles them. Those that read inputs or steps are bound later, once these are declared. */
void wf_unit_declare_definitions(struct wf_compiler *c, struct wf_unit *unit);
void wf_bind_definitions(struct wf_compiler *c, struct wf_unit *unit, struct wf_draft_block *body);
/* wf_expr_parse, with the definitions that `scope` sees. */
struct wf_expr *wf_parse_expression(struct wf_compiler *c, const struct wf_visible *scope,
                                    struct wf_str text, size_t *length,
                                    struct wf_expr_problems *problems);
/* Checks those that `expr` uses, once each, so that a slip in one is reported where it stands. */
bool wf_uses_sound_definitions(struct wf_compiler *c, const struct wf_expr *expr);
void wf_check_definitions(struct wf_compiler *c, struct wf_unit *unit); /* all the others */

/* markup.c */
/* Where a call has HTML or Markdown, its `body` may be left out: the tool derives one. */
void wf_build_markup(struct wf_compiler *c, const struct wf_record *record,
                     struct wf_yaml_items filled, struct wf_tool_use *use);
/* Makes data stay text in an argument that is HTML. That must have been checked. */
void wf_escape_markup(struct wf_compiler *c, const struct wf_tool_use *use,
                      const struct wf_param *param);

/* references.c */
void wf_bind_references(struct wf_compiler *c, const struct wf_visible *scope,
                        struct wf_parsed *parsed);
void wf_bind_need(struct wf_compiler *c, struct wf_draft *draft, struct wf_unit *unit,
                  const struct wf_yaml *id);
const struct wf_local *wf_find_local(const struct wf_local *locals, const char *name);
/* Counts a reference that cannot do without the variable, or with -1 takes one back. */
void wf_count_need(struct wf_compiler *c, const char *variable, int change);
struct wf_draft *wf_find_step(const struct wf_draft_block *block, const char *id);

/* shapes.c */
/* Checks the template's expressions, once. It accepts NULL. */
const struct wf_shape *wf_check_template(struct wf_compiler *c, const struct wf_template *template);
void wf_check_condition(struct wf_compiler *c, const struct wf_template *template, const char *key);
/* False, after a report, when it can never be one of `types`. */
bool wf_check_types(struct wf_compiler *c, const struct wf_template *template, unsigned types,
                    const char *name);
/* Holds constants to the schema, and expressions to its types. */
bool wf_check_against(struct wf_compiler *c, const struct wf_template *template,
                      const struct wf_schema *schema, const char *name);
bool wf_shape_may_be(const struct wf_shape *shape, unsigned types);
const struct wf_shape *wf_params_shape(struct wf_compiler *c, const struct wf_params *params);

/* schemas.c */
/* A template that gives a schema's source, in which a bare type name is short for {type: NAME}. */
const struct wf_template *wf_build_schema_source(struct wf_compiler *c,
                                                 const struct wf_visible *scope,
                                                 const struct wf_yaml *node);
/* Checks as much of it as is constant. NULL when it is computed, or wrong. A guard needs no `type`
 * of its own: `types` are those that the value is held to anyway, or 0 if that is not known. */
const struct wf_schema *wf_check_schema(struct wf_compiler *c, const struct wf_unit *unit,
                                        const struct wf_template *source, unsigned types);
const struct wf_schema *wf_build_constant_schema(struct wf_compiler *c, struct wf_unit *unit,
                                                 const struct wf_yaml *node);
/* False, after a report, when a guard leaves `param` no value. `both` is its schema with the guard.
 */
bool wf_check_narrowing(struct wf_compiler *c, const struct wf_param *param,
                        const struct wf_schema *both, struct wf_span guard);
/* False when some names were lost. A parameter whose schema is wrong has a NULL one. */
bool wf_build_params(struct wf_compiler *c, struct wf_tool *owner, const struct wf_record *record,
                     const char *key, struct wf_params *params);

/* choices.c */
/* Reads a parameter's `choices` and `advanced`, and returns the rest of `node`: its schema. */
const struct wf_yaml *wf_take_aids(struct wf_compiler *c, struct wf_tool *owner,
                                   struct wf_param *param, const struct wf_yaml *node);
/* Once it is known whether the parameter is required. */
void wf_check_advanced(struct wf_compiler *c, const struct wf_param *param,
                       const struct wf_yaml *node);
/* A source without the keys that wf_take_aids took, for digests. */
const struct wf_value *wf_without_aids(struct wf_compiler *c, const struct wf_value *source);
/* Last of all. */
void wf_build_choices(struct wf_compiler *c);

/* What the compiler lends to a backend, while one toolspec or MCP server is built. */
struct wf_tool_builder {
    struct wf_compiler *c;
    struct wf_tool *tool; /* NULL for a server */
    const struct wf_record *record;
    struct wf_visible scope, secret_scope; /* only the latter may read `secrets` */
    const struct wf_value *definitions;    /* those that the backend uses, once it is built */
};

/* toolspecs.c */
void wf_build_toolspec(struct wf_compiler *c, struct wf_tool *tool);
/* Each builds a template and checks it at once; the second holds it to a type. */
const struct wf_template *wf_build_checked(const struct wf_tool_builder *b,
                                           const struct wf_visible *scope,
                                           const struct wf_yaml *node);
const struct wf_template *wf_build_typed(const struct wf_tool_builder *b,
                                         const struct wf_visible *scope,
                                         const struct wf_record *record, const char *key,
                                         enum wf_type type);
/* Sets and returns `b->definitions`. Those that are used later are no part of the backend. */
const struct wf_value *wf_close_definitions(struct wf_tool_builder *b);
/* Of the record's keys that belong to a variant. Stored runs depend on its value. */
struct wf_digest wf_digest_backend(const struct wf_tool_builder *b);

/* backends/argv.c, process.c and http.c */
struct wf_argv wf_build_argv(const struct wf_tool_builder *b, const char *key,
                             const struct wf_template *stdin_value);
void wf_build_process(const struct wf_tool_builder *b, struct wf_process_spec *process);
/* Returns the name of the parameter that is the whole URL, or NULL. */
const char *wf_check_url_safety(struct wf_compiler *c, const struct wf_template *url);
/* A call's `with`. If an argument is the tool's whole query, a number in it stays as it was spelt.
 */
const struct wf_yaml *wf_query_as_spelt(struct wf_compiler *c, const struct wf_tool *tool,
                                        const struct wf_yaml *with);
void wf_check_header_names(const struct wf_tool_builder *b, const struct wf_yaml *headers);

/* backends/listed.c */
void wf_declare_servers(struct wf_compiler *c, struct wf_unit *unit);
/* Checks what is written of each of the unit's own, and asks none. */
void wf_build_servers(struct wf_compiler *c, const struct wf_unit *unit);
void wf_build_server(struct wf_compiler *c, struct wf_server_entry *server);
/* The one whose name `name` starts with; or NULL. */
struct wf_server_entry *wf_server_named_in(const struct wf_unit *unit, const char *name);
/* The server that SERVER.TOOL names, with its tools listed if that can be done; or NULL. */
struct wf_server_entry *wf_server_of_tool(struct wf_compiler *c, struct wf_unit *unit,
                                          const char *name);

static inline bool wf_is_unlisted(const struct wf_tool *tool) {
    return tool->server && tool->server->is_unlisted;
}

/* backends/apis.c and operation.c */
extern const struct wf_backend_type wf_operation_type;
/* Reads its description, even if no step uses it. */
void wf_check_api(struct wf_compiler *c, struct wf_server_entry *api);
/* Fills `api->tools`, also with those that cannot be used. */
void wf_list_all_operations(struct wf_compiler *c, struct wf_server_entry *api);
/* `name` is API.OPERATION, of which the author wrote the whole or the end. */
void wf_report_unknown_operation(struct wf_compiler *c, struct wf_server_entry *api,
                                 const char *name, bool is_whole_name, struct wf_span span);

/* backends/mcp.c */
/* Gives an unlisted tool an optional parameter that takes whatever the author's guard does. */
void wf_assume_param(struct wf_compiler *c, struct wf_tool *tool, const char *name);

/* calls.c */
/* Reads the keys `with`, `guards` and `fill`, of those that `record` has. */
void wf_build_call(struct wf_compiler *c, const struct wf_visible *scope,
                   const struct wf_record *record, const char *tool_key, struct wf_tool_use *use);
/* Only `guards`, for a use that has its tool and its arguments. */
void wf_build_guards(struct wf_compiler *c, const struct wf_visible *scope,
                     const struct wf_record *record, struct wf_tool_use *use);
void wf_require_arguments(struct wf_compiler *c, const struct wf_record *record,
                          const char *tool_key, const struct wf_tool_use *use);
/* `fallback` is a mapping of more arguments to check, or NULL. */
void wf_check_call(struct wf_compiler *c, const struct wf_unit *unit, const struct wf_tool_use *use,
                   const struct wf_template *fallback);

/* blocks.c, steps.c, step_checks.c and graph.c */
struct wf_draft_block *wf_declare_block(struct wf_compiler *c, struct wf_unit *unit,
                                        const struct wf_yaml *list, struct wf_draft_block *outer,
                                        struct wf_draft *group);
void wf_build_block(struct wf_compiler *c, struct wf_visible scope, struct wf_draft_block *block);
void wf_build_step(struct wf_compiler *c, struct wf_visible scope, struct wf_draft *draft);
void wf_build_graph(struct wf_compiler *c, struct wf_draft_block *block);
void wf_check_block(struct wf_compiler *c, struct wf_unit *unit, struct wf_draft_block *block);

/* triggers.c */
void wf_build_triggers(struct wf_compiler *c, struct wf_unit *unit);

/* workflows.c */
void wf_build_inputs(struct wf_compiler *c, struct wf_unit *unit);
void wf_build_workflow(struct wf_compiler *c, struct wf_unit *unit);
void wf_check_model_id(struct wf_compiler *c, const struct wf_yaml *id); /* accepts NULL */
/* `allow` and `budget`, which count only in the top workflow. */
void wf_build_policy(struct wf_compiler *c, struct wf_unit *unit);

#endif
