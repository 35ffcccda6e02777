/* What an author is told about a schema. */
#include "schema_rows.h"

/* `want` has a line for each problem: its path, then "!" for a key, then "warning" or "error". */
static const struct compile_case {
    const char *name, *source, *want;
} authored[] =
    {
        {"annotations",
         "{'title':'t','description':'d','default':1,'examples':[1],'deprecated':true,'readOnly':"
         "true,'writeOnly':false,'$comment':'c','optional':true}",
         ""},
        {"misspelled", "{'type':'string','patern':'^a$'}",
         "/patern! error: unknown schema keyword 'patern' | did you mean 'pattern'?\n"},
        {"min_and_max", "{'type':'string','min':1,'max':2}",
         "/min! error: unknown schema keyword 'min' | did you mean 'minLength'?\n"
         "/max! error: unknown schema keyword 'max' | did you mean 'maxLength'?\n"},
        {"regex", "{'regex':'a'}",
         "/regex! error: unknown schema keyword 'regex' | did you mean 'pattern'?\n"},
        {"values", "{'values':[1]}",
         "/values! error: unknown schema keyword 'values' | did you mean 'enum'?\n"},
        {"fields_at_the_top", "{'name':{'type':'string'}}",
         "/name! error: unknown schema keyword 'name' | the fields of an object go under "
         "'properties', beside 'type: object'\n"},
        {"required_true", "{'type':'object','properties':{'a':{'type':'string','required':true}}}",
         "/properties/a/required error: 'required' must be a list of field names, not true | name "
         "the field in the 'required' list beside 'properties'\n"},
        {"required_true_on_an_input", "{'required':true}",
         "/required error: 'required' must be a list of field names, not true | an input or "
         "parameter is required unless it has 'default' or 'optional: true'\n"},
        {"python_types", "{'type':['str','dict']}",
         "/type/0 error: unknown type \"str\" | did you mean 'string'?\n"
         "/type/1 error: unknown type \"dict\" | did you mean 'object'?\n"},
        {"format_as_type", "{'type':'path'}",
         "/type error: unknown type \"path\" | write 'type: string' with 'format: path'\n"},
        {"bare_null_type", "{'type':['string',null]}",
         "/type/1 error: unknown type null | put it in quotes: \"null\"\n"},
        {"bare_type", "'integer'",
         " error: a schema must be a map of keywords, not \"integer\" | write {type: integer}\n"},
        {"bound_of_another_type", "{'type':'string','maximum':5}",
         "/maximum! error: 'maximum' applies to a number, but this is a string | did you mean "
         "'maxLength'?\n"},
        {"guard_on_the_array", "{'type':'array','format':'path'}",
         "/format! error: 'format' applies to a string, but this is an array | to guard each item, "
         "put it under 'items'\n"},
        {"empty_range", "{'type':'number','exclusiveMinimum':1,'maximum':1}",
         "/maximum error: nothing lies between 'exclusiveMinimum: 1' and 'maximum: 1'\n"},
        {"empty_enum", "{'enum':[]}", "/enum warning: 'enum' is empty, so no value can pass\n"},
        {"enum_of_another_type", "{'type':'string','enum':['a',2]}",
         "/enum/1 warning: 2 can never pass, since it is not a string | put it in quotes\n"},
        {"guard_without_type", "{'maximum':5}",
         "/maximum! warning: without a 'type', anything that is not a number gets past 'maximum' | "
         "add 'type: number'\n"},
        {"type_from_around", "{'type':'integer','anyOf':[{'maximum':5},{'minimum':9}]}", ""},
        {"unanchored", "{'type':'string','pattern':'a'}",
         "/pattern warning: the pattern is not anchored, so any text that contains a match passes "
         "| write ^(...)$ to match the whole text\n"},
        {"unanchored_under_not", "{'type':'string','not':{'pattern':'a'}}", ""},
        {"glob", "{'type':'string','pattern':'*.csv'}",
         "/pattern error: 'pattern': bad regular expression *.csv: quantifier does not follow a "
         "repeatable item | a pattern is not a file glob: '.*' stands for any text\n"},
        {"unknown_format", "{'type':'string','format':'url'}",
         "/format error: unknown format \"url\" | did you mean 'uri'?\n"},
        {"hosts",
         "{'type':'string','hosts':['a.example','*.b.example:8443','127.0.0.1:80','[::1]:80']}",
         ""},
        {"url_in_hosts", "{'type':'string','hosts':['https://a.example:8/x','*']}",
         "/hosts/0 error: \"https://a.example:8/x\" in 'hosts' is not a host | write the host "
         "alone: a.example:8\n"
         "/hosts/1 error: \"*\" in 'hosts' is not a host | write a name, name:port or *.domain\n"},
        {"within_a_list", "{'type':'string','within':['a']}",
         "/within error: 'within' must be the path of one folder, not [\"a\"]\n"},
        {"within_under_not", "{'not':{'within':'a'}}",
         "/not/within! error: 'within' has no effect on the outcome of 'not' or 'if'\n"},
        {"then_alone", "{'then':true}", "/then! error: 'then' has no effect without 'if'\n"},
        {"nullable", "{'type':'string','nullable':true}",
         "/nullable! error: unknown schema keyword 'nullable' | add \"null\" to the type, as in "
         "type: [string, \"null\"]\n"},
        {"misspelled_required", "{'type':'object','properties':{'title':{}},'required':['titel']}",
         "/required/0 warning: the required field 'titel' is not under 'properties' | did you mean "
         "'title'?\n"},
        {"dangling_ref", "{'$ref':'#/$defs/usr','$defs':{'user':{}}}",
         "/$ref error: '$ref' leads nowhere: #/$defs/usr | did you mean 'user'?\n"},
        {"loop", "{'$defs':{'a':{'anyOf':[{'$ref':'#'}]}},'$ref':'#/$defs/a'}",
         "/$ref error: '$ref' leads back to this schema, so checking would never end | a schema "
         "can refer to itself only under 'properties', 'items' and the like\n"},
},
  foreign[] = {
      {"foreign_annotations", "{'x-order':1,'format':'int32','pattern':'a','title':3}", ""},
      {"foreign_bad_pattern", "{'pattern':'(a'}",
       "/pattern error: 'pattern': bad regular expression (a: missing closing parenthesis\n"},
      {"foreign_malformed", "{'maximum':'5'}",
       "/maximum error: 'maximum' must be a number, not \"5\"\n"},
      {"foreign_unevaluated", "{'unevaluatedProperties':false}",
       "/unevaluatedProperties! error: the keyword 'unevaluatedProperties' is not supported | use "
       "'additionalProperties'\n"},
};

static void check_problems(const struct compile_case *row, enum wf_schema_origin origin) {
    struct wf_arena arena = {0};
    struct wf_schema_problems problems = {0};
    const struct wf_schema *schema =
        wf_schema_compile(&arena, value_of(&arena, row->source), origin, &problems);
    struct wf_buf out = {0};
    for (size_t i = 0; i < problems.count; i++) {
        const struct wf_schema_problem *problem = &problems.items[i];
        for (size_t step = 0; step < problem->path->count; step++)
            wf_buf_printf(&out, "/%s", wf_value_text(&arena, problem->path->items[step]).ptr);
        wf_buf_printf(&out, "%s %s: %s\n", problem->at_key ? "!" : "",
                      problem->is_warning ? "warning" : "error",
                      with_hint(&arena, problem->message, problem->hint));
    }
    assert_string_equal(wf_buf_finish(&out, &arena), row->want);
    assert_int_equal(schema == NULL, strstr(row->want, " error: ") != NULL);
    wf_arena_release(&arena);
}

static void test_authored(void **state) { check_problems(*state, WF_SCHEMA_AUTHORED); }
static void test_foreign(void **state) { check_problems(*state, WF_SCHEMA_FOREIGN); }

static void test_long_chain_is_refused(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_object_builder links = {.arena = &arena};
    wf_object_put(&links, "d0", wf_bool(true));
    for (int i = 1; i < 5000; i++)
        wf_object_put(&links, wf_format(&arena, "d%d", i),
                      WF_OBJECT_OF(&arena, {"$ref", wf_stringf(&arena, "#/$defs/d%d", i - 1)}));
    struct wf_error err;
    assert_null(wf_schema_load(&arena, WF_OBJECT_OF(&arena, {"$defs", wf_object_done(&links)}),
                               WF_SCHEMA_FOREIGN, &err));
    assert_contains(err.message, "$defs.d128: more than 128 levels");
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(authored_tests, authored, test_authored);
    ROW_TESTS(foreign_tests, foreign, test_foreign);
    const struct CMUnitTest others[] = {cmocka_unit_test(test_long_chain_is_refused)};
    return cmocka_run_group_tests(authored_tests, NULL, NULL) +
           cmocka_run_group_tests(foreign_tests, NULL, NULL) +
           cmocka_run_group_tests(others, NULL, NULL);
}
