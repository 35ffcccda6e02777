#include "lang/syntax/editor_schema.h"

#include "base/json.h"
#include "base/map.h"
#include "lang/schema/private.h"

#include <assert.h>
#include <ctype.h>

/* The schemas here are JSON with ' for ", and @ for the schema of the key's table. */
#define SCHEMA "{'$ref':'#/definitions/schema'}"
#define PARAMETER "{'$ref':'#/definitions/parameter'}"
#define COMPUTED "{'type':'string','pattern':'[$][{][{]'}"
#define NAMES "{'type':['string','array'],'items':{'type':'string'}}"
#define DURATION "{'type':['string','number'],'minimum':0,'pattern':'^ *[0-9.]'}"

static const char *const forms[] = {
    [WF_FORM_TEXT] = "{'type':'string'}",
    [WF_FORM_NAME] = "{'type':'string','minLength':1}",
    [WF_FORM_NAMES] = NAMES,
    [WF_FORM_FLAG] = "{'type':'boolean'}",
    [WF_FORM_FLAG_OR_NAMES] = "{'type':['boolean','array'],'items':{'type':'string'}}",
    [WF_FORM_COUNT] = "{'type':'integer','minimum':0}",
    [WF_FORM_POSITIVE_COUNT] = "{'type':'integer','minimum':1}",
    [WF_FORM_NUMBER] = "{'type':'number','minimum':0}",
    [WF_FORM_POSITIVE_NUMBER] = "{'type':'number','exclusiveMinimum':0}",
    [WF_FORM_DURATION] = DURATION,
    [WF_FORM_POSITIVE_DURATION] = DURATION,
    [WF_FORM_SIZE] = "{'type':['string','integer'],'minimum':1,'pattern':'^ *[0-9.]'}",
    [WF_FORM_RATE] = "{'type':'string','pattern':'[0-9]/.'}",
    [WF_FORM_CHOICE] = "{'type':'string'}",
    [WF_FORM_EXIT_CODES] = "{'type':['integer','array'],'minimum':0,'maximum':255,"
                           "'items':{'type':'integer','minimum':0,'maximum':255}}",
    [WF_FORM_STATUSES] = "{'type':['integer','array'],'minimum':200,'maximum':599,"
                         "'items':{'type':'integer','minimum':200,'maximum':599}}",
    [WF_FORM_MAPPING] = "{'type':'object'}",
    [WF_FORM_MAPPINGS] = "{'type':'array','items':{'type':'object'}}",
    [WF_FORM_SCHEMAS] = "{'type':['object','null'],'additionalProperties':" PARAMETER "}",
    [WF_FORM_RECORD] = "{'allOf':[@]}",
    [WF_FORM_RECORDS] = "{'type':'array','items':@}",
    [WF_FORM_RECORD_OR_RECORDS] = "{'anyOf':[@,{'type':'array','items':@}]}",
    [WF_FORM_NAME_OR_RECORD] = "{'anyOf':[{'type':'string'},@]}",
    [WF_FORM_NAMES_OR_RECORDS] = "{'type':'array','items':{'anyOf':[{'type':'string'},@]}}",
    [WF_FORM_NAMED_RECORDS] =
        "{'type':'object','additionalProperties':{'anyOf':[{'type':'string'},@]}}",
    [WF_FORM_KEYED_RECORDS] = "{'type':['object','array'],'items':@,"
                              "'additionalProperties':{'anyOf':[{'type':['string','null']},@]}}",
    [WF_FORM_TEMPLATE] = "{'type':'string'}",
    [WF_FORM_CONDITION] = "{'anyOf':[{'type':'boolean'}," COMPUTED "]}",
    [WF_FORM_LIST] = "{'anyOf':[{'type':'array'}," COMPUTED "]}",
    [WF_FORM_OBJECT] = "{'anyOf':[{'type':'object'}," COMPUTED "]}",
    [WF_FORM_BINDINGS] = "{'type':['object','null']}",
    [WF_FORM_ARGV] = "{'type':'array','minItems':1}",
    [WF_FORM_SCHEMA] = "{'allOf':[" SCHEMA "]}",
    [WF_FORM_FILL] = "{'anyOf':[" NAMES ",{'type':'object','additionalProperties':" SCHEMA "}]}",
    [WF_FORM_MEMORY] = "{'anyOf':[{'type':['boolean','array']},@]}",
    [WF_FORM_WAIT] = "{'anyOf':[" DURATION "," COMPUTED ",@,{'type':'array','items':@}]}",
};

struct builder {
    struct wf_arena *arena;
    const struct wf_value *tool_names;
    struct wf_map names; /* of a definition -> its table */
    struct wf_object_builder definitions;
};

static const struct wf_value *parse(struct wf_arena *arena, const char *text, const char *table) {
    struct wf_buf json = {0};
    for (; *text; text++) {
        if (*text == '@')
            wf_buf_puts(&json, table);
        else
            wf_buf_putc(&json, (char)(*text == '\'' ? '"' : *text));
    }
    struct wf_error err;
    const struct wf_value *value =
        wf_json_parse(arena, wf_str_of(wf_buf_finish(&json, arena)), &err);
    assert(value);
    return value;
}

static const struct wf_value *refer_to(struct builder *builder, const struct wf_syntax *syntax);

static const struct wf_value *of_key(struct builder *builder, const struct wf_key *key) {
    struct wf_arena *arena = builder->arena;
    const char *form = key->form < WF_COUNT(forms) && forms[key->form] ? forms[key->form] : "{}";
    struct wf_object_builder schema = {.arena = arena};
    wf_object_put(&schema, "description", wf_string(arena, key->doc));
    wf_object_put_all(
        &schema,
        parse(arena, form, key->table ? wf_json(arena, refer_to(builder, key->table)) : "{}"));
    struct wf_list_builder choices = {.arena = arena};
    for (size_t i = 0; key->choices && key->choices[i]; i++)
        wf_list_add(&choices, wf_string(arena, key->choices[i]));
    if (key->form == WF_FORM_CHOICE_OR_CHOICES)
        wf_object_put(&schema, "anyOf",
                      parse(arena,
                            "[{'enum':@},{'type':'object','additionalProperties':{'enum':@}}]",
                            wf_json(arena, wf_list_done(&choices))));
    else
        wf_object_put(&schema, "enum", choices.count ? wf_list_done(&choices) : NULL);
    wf_object_put(&schema, "examples", strcmp(key->name, "tool") == 0 ? builder->tool_names : NULL);
    return wf_object_done(&schema);
}

/* One `required` for each key that selects one of `variants`. */
static const struct wf_value *selectors(struct wf_arena *arena, const struct wf_syntax *syntax,
                                        unsigned variants) {
    struct wf_list_builder each = {.arena = arena};
    for (size_t i = 0; i < syntax->key_count; i++)
        if (syntax->keys[i].selects && (syntax->keys[i].variants & variants))
            wf_list_add(
                &each,
                WF_OBJECT_OF(arena, {"required",
                                     WF_LIST_OF(arena, wf_string(arena, syntax->keys[i].name))}));
    return each.count ? wf_list_done(&each) : NULL;
}

/* With `variants` 0, those that every variant requires. */
static const struct wf_value *required(struct wf_arena *arena, const struct wf_syntax *syntax,
                                       unsigned variants) {
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < syntax->key_count; i++) {
        const struct wf_key *key = &syntax->keys[i];
        if (key->required && !key->selects &&
            (variants ? key->variants & variants : !key->variants))
            wf_list_add(&names, wf_string(arena, key->name));
    }
    return names.count ? wf_list_done(&names) : NULL;
}

static const struct wf_value *of_table(struct builder *builder, const struct wf_syntax *syntax) {
    struct wf_arena *arena = builder->arena;
    struct wf_object_builder properties = {.arena = arena}, dependencies = {.arena = arena};
    for (size_t i = 0; i < syntax->key_count; i++) {
        const struct wf_key *key = &syntax->keys[i];
        const struct wf_value *takers = selectors(arena, syntax, key->variants);
        wf_object_put(&properties, key->name, of_key(builder, key));
        if (takers)
            wf_object_put(&dependencies, key->name,
                          key->selects ? required(arena, syntax, key->variants)
                                       : WF_OBJECT_OF(arena, {"anyOf", takers}));
    }
    return WF_OBJECT_OF(
        arena, {"type", wf_string(arena, "object")}, {"properties", wf_object_done(&properties)},
        {"additionalProperties", wf_bool(false)}, {"required", required(arena, syntax, 0)},
        {"oneOf", selectors(arena, syntax, ~0U)},
        {"dependencies", dependencies.count ? wf_object_done(&dependencies) : NULL});
}

/* "an entry of 'tools'" gives "entry-of-tools". */
static const char *name_of(struct wf_arena *arena, const char *noun) {
    noun += wf_starts_with(noun, "a ") ? 2 : wf_starts_with(noun, "an ") ? 3 : 0;
    struct wf_buf name = {0};
    for (; *noun; noun++)
        if (*noun != '\'')
            wf_buf_putc(&name, (char)(isalnum((unsigned char)*noun) ? *noun : '-'));
    return wf_buf_finish(&name, arena);
}

static const struct wf_value *refer_to(struct builder *builder, const struct wf_syntax *syntax) {
    struct wf_arena *arena = builder->arena;
    const char *name = name_of(arena, syntax->noun);
    while (wf_map_get(&builder->names, name) && wf_map_get(&builder->names, name) != syntax)
        name = wf_format(arena, "%s_", name);
    if (!wf_map_get(&builder->names, name)) {
        wf_map_put(&builder->names, name, syntax);
        const struct wf_value *schema = of_table(builder, syntax);
        wf_object_put(&builder->definitions, name, schema);
    }
    return WF_OBJECT_OF(arena, {"$ref", wf_stringf(arena, "#/definitions/%s", name)});
}

/* The schemas that an author writes, any part of which may be computed. */
static const struct wf_value *of_schemas(struct wf_arena *arena) {
    static const char *const holders[] = {
        [WF_HOLDS_DATA] = "{}",
        [WF_HOLDS_SCHEMAS] = "{'anyOf':[" SCHEMA ",{'type':'array','items':" SCHEMA "}]}",
        [WF_HOLDS_NAMED_SCHEMAS] =
            "{'additionalProperties':{'anyOf':[" SCHEMA ",{'type':'array'}]}}",
    };
    struct wf_object_builder keywords = {.arena = arena};
    for (size_t i = 0; wf_enforced_keyword(i); i++)
        wf_object_put(&keywords, wf_enforced_keyword(i)->name,
                      parse(arena, holders[wf_enforced_keyword(i)->holds], ""));
    wf_object_put(&keywords, "type",
                  parse(arena,
                        "{'anyOf':[{'enum':['string','integer','number','boolean','array','object',"
                        "'null']},{'type':'array'}," COMPUTED "]}",
                        ""));
    return parse(arena,
                 "{'type':['object','boolean','string'],"
                 "'pattern':'[$][{][{]|^(string|integer|number|boolean|array|object|null)$',"
                 "'additionalProperties':false,'properties':@}",
                 wf_json(arena, wf_object_done(&keywords)));
}

static struct builder begin(struct wf_arena *arena, const struct wf_value *tool_names) {
    return (struct builder){arena, tool_names, {.arena = arena}, {.arena = arena}};
}

static const struct wf_value *finish(struct builder *builder, const struct wf_value *root) {
    struct wf_arena *arena = builder->arena;
    const struct wf_value *schema = of_schemas(arena);
    struct wf_object_builder keys = {.arena = arena};
    wf_object_put_all(&keys, wf_get(schema, "properties"));
    wf_object_put_all(&keys, wf_get(of_table(builder, &wf_param_aid_syntax), "properties"));
    wf_object_put(&builder->definitions, "schema", schema);
    wf_object_put(&builder->definitions, "parameter",
                  wf_with(arena, schema, "properties", wf_object_done(&keys)));
    return WF_OBJECT_OF(arena,
                        {"$schema", wf_string(arena, "http://json-schema.org/draft-07/schema#")},
                        {"title", wf_string(arena, "wfrun")}, {"allOf", WF_LIST_OF(arena, root)},
                        {"definitions", wf_object_done(&builder->definitions)});
}

const struct wf_value *wf_editor_schema(struct wf_arena *arena, const struct wf_syntax *syntax,
                                        const struct wf_value *tool_names) {
    struct builder builder = begin(arena, tool_names);
    return finish(&builder, refer_to(&builder, syntax));
}

const struct wf_value *wf_editor_schema_of_files(struct wf_arena *arena, bool or_workflow,
                                                 const struct wf_value *tool_names) {
    struct builder builder = begin(arena, tool_names);
    const struct wf_value *workflow = or_workflow ? refer_to(&builder, &wf_workflow_syntax) : NULL;
    const struct wf_value *one = refer_to(&builder, &wf_toolspec_syntax);
    const struct wf_value *layouts = WF_LIST_OF(
        arena, workflow, one, parse(arena, forms[WF_FORM_RECORDS], wf_json(arena, one)),
        refer_to(&builder, &wf_toolspec_file_syntax),
        WF_OBJECT_OF(arena, {"allOf", WF_LIST_OF(arena, parse(arena, "{'required':['rules']}", ""),
                                                 refer_to(&builder, &wf_rules_file_syntax))}));
    /* Once a file has steps, an editor should speak of a workflow's keys alone. */
    return finish(
        &builder,
        WF_OBJECT_OF(
            arena,
            {"if", workflow ? parse(arena, "{'type':'object','required':['steps']}", "") : NULL},
            {"then", workflow},
            {workflow ? "else" : "anyOf",
             workflow ? WF_OBJECT_OF(arena, {"anyOf", layouts}) : layouts}));
}
