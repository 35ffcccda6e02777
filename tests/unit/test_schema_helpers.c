/* Choices, merging, command-line text, respelling and places. */
#include "schema_rows.h"

typedef const char *helper(struct wf_arena *arena, const struct wf_schema *schema,
                           const char *input);

static const char *choices(struct wf_arena *arena, const struct wf_schema *schema,
                           const char *input) {
    (void)input;
    return wf_json(arena, wf_schema_choices(arena, schema));
}

/* The names, whether they are all, and the field `input` on its own. */
static const char *field(struct wf_arena *arena, const struct wf_schema *schema,
                         const char *input) {
    return wf_format(
        arena, "%s %s %s", wf_json(arena, wf_schema_property_names(arena, schema)),
        wf_schema_names_all_fields(schema) ? "closed" : "open",
        wf_json(arena, wf_schema_standalone(arena, wf_schema_property(schema, input))));
}

/* The result has to compile as an author's would. */
static const char *intersect(struct wf_arena *arena, const struct wf_schema *schema,
                             const char *input) {
    const struct wf_value *both =
        wf_schema_intersect(arena, wf_schema_source(schema), value_of(arena, input));
    return wf_json(arena, wf_schema_source(must_load(arena, both, WF_SCHEMA_AUTHORED)));
}

static const char *of_object(struct wf_arena *arena, const struct wf_schema *schema,
                             const char *input) {
    const struct wf_value *fields =
        WF_OBJECT_OF(arena, {"a", wf_schema_source(schema)}, {"b", value_of(arena, input)});
    return wf_json(arena, wf_schema_of_object(arena, fields, value_of(arena, "['a']")));
}

static const char *typed(struct wf_arena *arena, const struct wf_schema *schema,
                         const char *input) {
    struct wf_error err;
    const struct wf_value *value = wf_schema_read_text(arena, schema, requote(arena, input), &err);
    return value ? wf_json(arena, value) : wf_strdup(arena, err.message);
}

static const char *respell(struct wf_arena *arena, const struct wf_schema *schema,
                           const char *input) {
    return wf_json(arena, wf_schema_respell(arena, schema, value_of(arena, input)));
}

static const char *places(struct wf_arena *arena, const struct wf_schema *schema,
                          const char *input) {
    const struct wf_value *value = value_of(arena, input);
    assert_true(admits(schema, value));
    struct wf_places found = {0};
    wf_schema_places(arena, schema, value, &found);
    struct wf_buf out = {0};
    for (size_t i = 0; i < found.count; i++) {
        const struct wf_place *place = &found.items[i];
        wf_buf_printf(&out, "%s%s(%s%s)", place->is_path ? "path " : "url ", place->text.ptr,
                      place->within ? place->within : "",
                      place->hosts ? wf_json(arena, place->hosts) : "");
    }
    return wf_buf_finish(&out, arena);
}

static const struct helper_case {
    const char *name;
    helper *run;
    const char *schema, *input, *want;
} cases[] = {
    {"choices_filtered", choices, "{'enum':['b','a','b','cc'],'maxLength':1}", "", "['b','a']"},
    {"choices_boolean", choices, "{'type':['boolean','null']}", "", "[true,false,null]"},
    {"choices_range", choices,
     "{'type':'integer','exclusiveMinimum':0,'allOf':[{'maximum':6.5}],'multipleOf':2}", "",
     "[2,4,6]"},
    {"choices_at_the_limit", choices,
     "{'type':'integer','minimum':9223372036854775807,'maximum':9223372036854775807}", "",
     "[9223372036854775807]"},
    {"choices_long_range", choices, "{'type':'integer','minimum':0,'maximum':1000}", "", "null"},
    {"choices_branches", choices, "{'anyOf':[{'const':1},{'enum':['a']}]}", "", "[1,'a']"},
    {"choices_open_branch", choices, "{'anyOf':[{'const':1},{'type':'string'}]}", "", "null"},
    {"choices_none", choices, "{'enum':[]}", "", "[]"},

    {"field_through_ref", field,
     "{'anyOf':[{'type':'null'},{'$ref':'#/$defs/"
     "o'}],'$defs':{'n':{'const':1},'o':{'properties':{'a':{'$ref':'#/$defs/"
     "n'}},'additionalProperties':false}}}",
     "a", "['a'] closed {'$ref':'#/$defs/n','$defs':{'n':{'const':1}}}"},
    {"field_of_a_map", field, "{'additionalProperties':{'type':'null'}}", "a",
     "null open {'type':'null'}"},
    {"field_of_either_branch", field, "{'anyOf':[{'properties':{'a':{}}},{'type':'object'}]}", "a",
     "null open null"},

    {"merge_enums", intersect, "{'enum':['a','b','c']}", "{'enum':['c','a','z']}",
     "{'enum':['c','a']}"},
    {"merge_bounds", intersect, "{'type':'number','minimum':1,'maximum':9}",
     "{'type':'integer','minimum':0,'maximum':5}", "{'type':'integer','minimum':1,'maximum':5}"},
    {"merge_hides_refused_values", intersect, "{'type':'string','pattern':'^a','default':'ax'}",
     "{'enum':['ab','b',1]}", "{'type':'string','pattern':'^a','enum':['ab']}"},
    {"merge_two_guards", intersect, "{'type':'string','within':'a'}", "{'within':'b'}",
     "{'type':'string','within':'a','allOf':[{'within':'b'}]}"},
    {"merge_empty_range", intersect, "{'type':'integer','minimum':5}", "{'maximum':1}",
     "{'type':'integer','minimum':5,'allOf':[{'maximum':1}]}"},
    {"merge_drops_idle", intersect, "{'type':['string','integer'],'maxLength':3}",
     "{'type':'integer'}", "{'type':'integer'}"},
    {"merge_items", intersect, "{'items':{'type':'string'}}", "{'items':{'enum':['a']}}",
     "{'items':{'type':'string','enum':['a']}}"},
    {"merge_closed_fields", intersect,
     "{'properties':{'a':{'minimum':1}},'additionalProperties':false}",
     "{'properties':{'a':{'maximum':2},'b':{}}}",
     "{'properties':{'a':{'minimum':1,'maximum':2}},'additionalProperties':false}"},
    {"object_keeps_references_apart", of_object, "{'$ref':'#/$defs/x','$defs':{'x':{'const':1}}}",
     "{'$ref':'#/definitions/x','definitions':{'x':{'const':2}}}",
     "{'type':'object','properties':{'a':{'$ref':'#/$defs/x'},'b':{'$ref':'#/$defs/"
     "x-2'}},'required':['a'],'additionalProperties':false,'$defs':{'x':{'const':1},'x-2':{'const':"
     "2}}}"},

    {"text_string", typed, "{'type':'string'}", " 007", "' 007'"},
    {"text_nullable_string", typed, "{'type':['string','null']}", "null", "'null'"},
    {"text_string_or_integer", typed, "{'type':['string','integer']}", "7", "7"},
    {"text_integer", typed, "{'type':'integer'}", "+9007199254740993", "9007199254740993"},
    {"text_whole_exponent", typed, "{'type':'integer'}", "1e3", "1000"},
    {"text_overflow", typed, "{'type':'integer'}", "9223372036854775808",
     "'9223372036854775808' is not an integer"},
    {"text_fraction", typed, "{'type':'integer'}", "1.5", "'1.5' is not an integer"},
    {"text_number", typed, "{'type':'number'}", ".5", "0.5"},
    {"text_decimal_comma", typed, "{'type':'number'}", "1,5", "'1,5' is not a number"},
    {"text_nan", typed, "{'type':'number'}", "nan", "'nan' is not a number"},
    {"text_boolean", typed, "{'type':'boolean'}", "YES", "true"},
    {"text_bad_boolean", typed, "{'type':'boolean'}", "1", "'1' is not a boolean"},
    {"text_json_array", typed, "{'type':'array'}", "['a,b']", "['a,b']"},
    {"text_separated", typed, "{'type':'array','items':{'type':'string'}}", "007, b",
     "['007','b']"},
    {"text_bare_item", typed, "{'type':'array','items':{'type':'integer'}}", "5", "[5]"},
    {"text_no_items", typed, "{'type':'array'}", "", "[]"},
    {"text_bad_item", typed, "{'type':'array','items':{'type':'integer'}}", "1,x",
     "item 2: 'x' is not an integer"},
    {"text_empty_item", typed, "{'type':'array'}", "a,", "item 2 of the array is empty"},
    {"text_choice_with_a_comma", typed, "{'type':'array','items':{'enum':['a, b']}}", "a, b",
     "['a, b']"},
    {"text_array_of_objects", typed, "{'type':'array','items':{'type':'object'}}", "a,b",
     "'a,b' is not an array"},
    {"text_object", typed, "{'type':'object'}", "{'a':1}", "{'a':1}"},
    {"text_enum_string", typed, "{'enum':['1',2]}", "1", "'1'"},
    {"text_enum_number", typed, "{'enum':['1',2]}", "2", "2"},
    {"text_untyped_json", typed, "{}", "[1]", "[1]"},
    {"text_untyped_text", typed, "{}", "007", "'007'"},
    {"text_untyped_path", typed, "{'format':'path'}", "2024", "'2024'"},
    {"text_not_utf8", typed, "{'type':'string'}", "\xE9", "the value is not UTF-8 text"},

    {"respell_nested", respell, "{'items':{'properties':{'t':{'enum':['db','Été']}}}}",
     "[{'t':'DB','u':'DB'},{'t':'éTÉ'}]", "[{'t':'db','u':'DB'},{'t':'Été'}]"},
    {"respell_ambiguous", respell, "{'enum':['ab','AB']}", "'Ab'", "'Ab'"},
    {"respell_leaves_valid_text", respell, "{'anyOf':[{'enum':['db']},{'type':'string'}]}", "'DB'",
     "'DB'"},
    {"respell_branch", respell,
     "{'oneOf':[{'properties':{'k':{'const':'a'}}},{'properties':{'k':{'const':'b'}}}]}",
     "{'k':'B'}", "{'k':'b'}"},

    {"places_in_parts", places,
     "{'properties':{'a':{'items':{'$ref':'#/$defs/"
     "p'}}},'additionalProperties':{'hosts':['h']},'$defs':{'p':{'within':'out'}}}",
     "{'a':['x','y',1],'b':'u'}", "url u(['h'])path x(out)path y(out)"},
    {"places_in_every_matching_branch", places,
     "{'anyOf':[{'type':'string'},{'within':'a'},{'within':'b','maxLength':0}],'allOf':[{'format':'"
     "path'}]}",
     "'x'", "path x()path x(a)"},
    {"places_by_condition", places,
     "{'items':{'if':{'const':'x'},'then':{'within':'a'},'else':{'within':'b'}}}", "['x','y']",
     "path x(a)path y(b)"},
    {"places_in_names_and_dependents", places,
     "{'propertyNames':{'within':'a'},'dependentSchemas':{'k':{'patternProperties':{'^k':{'within':"
     "'b'}}}}}",
     "{'k':'x'}", "path k(a)path x(b)"},
    {"places_in_tuples", places,
     "{'prefixItems':[{'within':'a'}],'contains':{'const':'y','within':'b'}}", "['x','y']",
     "path x(a)path y(b)"},
    {"places_when_undecided", places, "{'anyOf':[true,{'pattern':'^(a+)+$','within':'a'}]}",
     "'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!'",
     "path aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!(a)"},
};

static void test_case(void **state) {
    const struct helper_case *row = *state;
    struct wf_arena arena = {0};
    assert_string_equal(row->run(&arena, schema_of(&arena, row->schema), row->input),
                        requote(&arena, row->want));
    wf_arena_release(&arena);
}

static void test_types_and_items(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_schema *list =
        schema_of(&arena, "{'type':'array','items':{'anyOf':[{'type':'number'},{'enum':['a']}]}}");
    assert_int_equal(wf_schema_types(list), 1 << WF_LIST);
    assert_int_equal(wf_schema_types(wf_schema_items(list)),
                     1 << WF_INT | 1 << WF_FLOAT | 1 << WF_STRING);
    assert_null(wf_schema_items(schema_of(&arena, "{'prefixItems':[{}],'items':{}}")));
    assert_int_equal(wf_schema_types(wf_schema_items(NULL)), WF_T_ANY);
    assert_null(wf_schema_property(NULL, "a"));
    assert_null(wf_schema_choices(&arena, NULL));
    wf_arena_release(&arena);
}

/* A foreign `nullable` must not loosen the author's type, nor its origin lose the author's guard.
 */
static void test_guards_on_a_foreign_schema(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_value *both =
        wf_schema_intersect(&arena, value_of(&arena, "{'type':'string','nullable':true}"),
                            value_of(&arena, "{'type':'string','within':'out'}"));
    const struct wf_schema *schema = must_load(&arena, both, WF_SCHEMA_FOREIGN);
    assert_false(admits(schema, wf_null()));
    assert_string_equal(places(&arena, schema, "'x'"), "path x(out)");
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(rows, cases, test_case);
    const struct CMUnitTest others[] = {cmocka_unit_test(test_types_and_items),
                                        cmocka_unit_test(test_guards_on_a_foreign_schema)};
    return cmocka_run_group_tests(rows, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}
