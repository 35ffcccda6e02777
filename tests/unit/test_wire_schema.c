#include "unit.h"

#include "model/provider.h"

static const struct wf_value *schema_of(struct wf_arena *arena, const char *text) {
    return wf_plain_schema(arena, wf_shown_schema(arena, json_quoted(arena, text)));
}

static const struct pattern_case {
    const char *name, *want; /* NULL when it stays off the wire */
} patterns[] = {
    {"^[\\w .:-]{5,80}$", "^[A-Za-z0-9_ .:\\x2D]{5,80}$"},
    {"^ORD\\-\\d+?\\/(?:ab|cd)\\.$", "^ORD-[0-9]+/(ab|cd)[.]$"},
    {"^a$|^b$", "^(a|b)$"},
    {"^é[\\u4e00-\\u9fa5]{0,}$", "^[\\u00E9][\\u4E00-\\u9FA5]{0,}$"},
    {"abc", NULL},
    {"^a|b$", NULL},
    {"^a\\$", NULL},
    {"^.+$", NULL},
    {"^[^a-z]$", NULL},
    {"^[ -~]+$", NULL},
    {"^[\\w\\s]+$", NULL},
    {"^[[:alpha:]]+$", NULL},
    {"^(?=a)a$", NULL},
    {"^(a)\\1$", NULL},
    {"^a{1,3000}$", NULL},
    {"^(a{1,50}){1,50}$", NULL},
    {"^[a", NULL},
    {"^a\\", NULL},
};

static void test_pattern(void **state) {
    const struct pattern_case *row = *state;
    struct wf_arena arena = {0};
    const char *got = wf_wire_pattern(&arena, wf_str_of(row->name), 1000);
    assert_string_equal(got ? got : "(off)", row->want ? row->want : "(off)");
    wf_arena_release(&arena);
}

static const struct schema_case {
    const char *name;
    const struct wf_provider *provider;
    const char *source, *want;
    bool is_strict;
} schemas[] = {
    {"optional_becomes_nullable", &wf_openai, "{'properties':{'a':{'const':1,'optional':true}}}",
     "{'type':'object','properties':{'a':{'anyOf':[{'type':'integer','enum':[1]},{'type':'null'}]}}"
     ","
     "'required':['a'],'additionalProperties':false}",
     true},
    {"a_property_may_be_named_like_our_keywords", &wf_anthropic,
     "{'properties':{'hosts':{'type':'string','format':'path','within':'/x','hosts':[]}}}",
     "{'type':'object','properties':{'hosts':{'type':'string'}},'required':[],"
     "'additionalProperties':false}",
     true},
    {"refused_keywords_are_described", &wf_anthropic,
     "{'type':'integer','maximum':5,'description':'Stars.'}",
     "{'type':'integer','description':'Stars. {\\\'maximum\\\':5}'}", true},
    {"a_long_limit_would_break_the_grammar", &wf_openai,
     "{'type':'string','minLength':1,'maxLength':5000}",
     "{'type':'string','minLength':1,'description':'{\\\'maxLength\\\':5000}'}", true},
    {"a_map_is_not_strict", &wf_openai, "{'type':'object','additionalProperties':{'type':'null'}}",
     "{'type':'object','properties':{},'required':[],'additionalProperties':{'type':'null'}}",
     false},
    {"references_and_all_of", &wf_openai,
     "{'allOf':[{'$ref':'#/$defs/a~1b'},{'$ref':'#/$defs/c'}],"
     "'$defs':{'a/b':{'enum':['x','y']},'c':{'enum':['y','z']}}}",
     "{'type':'string','enum':['y']}", true},
    {"alternatives_share_their_siblings", &wf_openai,
     "{'type':'integer','oneOf':[{'maximum':1},{'minimum':9},false]}",
     "{'anyOf':[{'type':'integer','maximum':1},{'type':'integer','minimum':9}]}", true},
    {"nothing_stands_beside_any_of", &wf_openai, "{'type':['string','null'],'description':'Who.'}",
     "{'anyOf':[{'type':'string','description':'Who.'},{'type':'null'}]}", true},
    {"recursion_ends", &wf_openai,
     "{'$ref':'#/$defs/l','$defs':{'l':{'items':{'$ref':'#/$defs/l'}}}}",
     "{'type':'array','items':{'type':['string','number','boolean','null','object','array'],"
     "'items':{'type':['string','number','boolean','null','object','array'],"
     "'items':{'type':['string','number','boolean','null','object']}}}}",
     false},
};

static void test_schema(void **state) {
    const struct schema_case *row = *state;
    struct wf_arena arena = {0};
    const struct wf_wire_schema wire =
        wf_wire_schema(&arena, schema_of(&arena, row->source), row->provider->dialect);
    assert_string_equal(wf_json(&arena, wire.schema),
                        wf_json(&arena, json_quoted(&arena, row->want)));
    assert_int_equal(wire.is_strict, row->is_strict);
    wf_arena_release(&arena);
}

static void test_only_placeholders_are_dropped(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_value *plain = schema_of(
        &arena, "{'items':{'anyOf':[{'properties':{'kind':{'const':1},'a':{'type':'string'}}},"
                "{'properties':{'kind':{'const':2},'a':{'type':['string','null']}}}]}}");
    const char *answer = "[{'kind':1,'a':null},{'kind':2,'a':null},{'kind':3,'a':null}]";
    assert_string_equal(
        wf_json(&arena, wf_drop_placeholders(&arena, plain, json_quoted(&arena, answer))),
        "[{\"kind\":1},{\"kind\":2,\"a\":null},{\"kind\":3,\"a\":null}]");
    wf_arena_release(&arena);
}

static void test_references_cannot_explode(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_buf text = {0};
    wf_buf_puts(&text, "{'$ref':'#/$defs/0','$defs':{");
    for (int i = 0; i < 40; i++)
        wf_buf_printf(&text, "'%d':{'anyOf':[{'$ref':'#/$defs/%d'},{'$ref':'#/$defs/%d'}]},", i,
                      i + 1, i + 1);
    wf_buf_puts(&text, "'40':true}}");
    assert_true(wf_value_fits(schema_of(&arena, wf_buf_finish(&text, &arena)), 1 << 20));
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(pattern_tests, patterns, test_pattern);
    ROW_TESTS(schema_tests, schemas, test_schema);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_only_placeholders_are_dropped),
                                       cmocka_unit_test(test_references_cannot_explode)};
    return cmocka_run_group_tests(pattern_tests, NULL, NULL) +
           cmocka_run_group_tests(schema_tests, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
