/* Which values pass, and what is said of the others. */
#include "schema_rows.h"

#define SHAPES                                                                                     \
    "{'oneOf':[{'type':'object','properties':{'kind':{'const':'circle'},'r':{'type':'number'}},'"  \
    "required':['r']},{'type':'object','properties':{'kind':{'const':'box'}},'required':['w']}]}"
#define CLOSED "{'type':'object','properties':{'title':{},'team':{}},'additionalProperties':false}"

static const struct message_case {
    const char *name, *schema, *value, *want;
} messages[] = {
    {"pattern", "{'type':'string','pattern':'^a+$'}", "'x'",
     "v: 'x' does not match the pattern ^a+$"},
    {"nested_enum", "{'items':{'properties':{'team':{'enum':['db','web']}}}}",
     "[{},{'team':'DB2'}]", "v[1].team: 'DB2' is not one of 'db', 'web' | did you mean 'db'?"},
    {"odd_key", "{'additionalProperties':{'type':'null'}}", "{'a b':1}", "v['a b']: 1 is not null"},
    {"missing", "{'required':['title']}", "{}", "v: missing the field 'title'"},
    {"missing_and_misspelled", "{'required':['title','b']}", "{'titel':1}",
     "v: missing the fields 'title', 'b' | did you mean 'title' where you wrote 'titel'?"},
    {"unknown_field", CLOSED, "{'x':1}", "v: unknown field 'x' | the fields are 'title', 'team'"},
    {"misspelled_field", CLOSED, "{'Team':1}", "v: unknown field 'Team' | did you mean 'team'?"},
    {"quoted_number", "{'type':'integer'}", "'5'",
     "v: '5' is not an integer | write 5, without quotes"},
    {"bare_item", "{'type':'array'}", "'a'", "v: 'a' is not an array | for one item, write ['a']"},
    {"maximum", "{'maximum':9007199254740992}", "9007199254740993",
     "v: 9007199254740993 is greater than the maximum, 9007199254740992"},
    {"exclusive", "{'exclusiveMinimum':0}", "0", "v: 0 is not greater than 0"},
    {"cents", "{'multipleOf':0.01}", "19.995", "v: 19.995 is not a multiple of 0.01"},
    {"length", "{'maxLength':1}", "'中文'", "v: '中文' has 2 characters, but must have at most 1"},
    {"item_count", "{'minItems':2}", "[1]", "v: has 1 item, but must have at least 2"},
    {"tuple", "{'items':[{}],'additionalItems':false}", "[1,2]",
     "v: has 2 items, but must have at most 1"},
    {"repeat", "{'uniqueItems':true}", "[3,1,2,1.0]",
     "v: the items must differ, but [1] and [3] are both 1.0"},
    {"contains", "{'contains':{'const':1}}", "[2]",
     "v: has 0 matching items, but must have at least 1 | an item matches when it fits "
     "{'const':1}"},
    {"dependent", "{'dependencies':{'a':['b']}}", "{'a':1}",
     "v: missing the field 'b', which must come with 'a'"},
    {"field_name", "{'propertyNames':{'enum':['a']}}", "{'zz':1}",
     "v: bad field name: 'zz' is not 'a'"},
    {"format", "{'format':'date'}", "'3/1/26'",
     "v: '3/1/26' is not a date: nothing shows whether its day or its month comes first | write it "
     "as YYYY-MM-DD"},
    {"format_without_an_example", "{'format':'email'}", "'ana'",
     "v: 'ana' is not an e-mail address | write it as <name>@<domain>"},
    {"not", "{'not':{'const':1}}", "1", "v: 1 is not allowed: it must not fit {'const':1}"},
    {"branch_by_type", "{'anyOf':[{'type':'null'},{'type':'number','minimum':3}]}", "1",
     "v: 1 is less than the minimum, 3"},
    {"no_branch_of_the_type", "{'anyOf':[{'type':'null'},{'type':'object'}]}", "1",
     "v: 1 is not an object or null"},
    {"branch_by_tag", SHAPES, "{'kind':'box','r':1}", "v: missing the field 'w'"},
    {"unknown_tag", SHAPES, "{'kind':'circel'}",
     "v.kind: 'circel' is not one of 'circle', 'box' | did you mean 'circle'?"},
    {"branch_by_fields", SHAPES, "{'r':true}", "v.r: true is not a number"},
    {"several_branches", SHAPES, "{}",
     "v: fits none of the allowed forms: (1) missing the field 'r'; (2) missing the field 'w'"},
    {"branches_of_constants", "{'anyOf':[{'const':'a'},{'const':'b'}]}", "'zz'",
     "v: 'zz' is not one of 'a', 'b'"},
    {"two_branches", "{'oneOf':[{'minimum':1},{'maximum':3}]}", "2",
     "v: 2 must fit exactly one form, but fits both {'minimum':1} and {'maximum':3}"},
};

static void test_message(void **state) {
    const struct message_case *row = *state;
    struct wf_arena arena = {0};
    struct wf_error err;
    assert_false(
        wf_schema_check(schema_of(&arena, row->schema), value_of(&arena, row->value), "v", &err));
    assert_int_equal(err.kind, WF_ERR_GUARD);
    assert_string_equal(with_hint(&arena, err.message, err.hint), requote(&arena, row->want));
    wf_arena_release(&arena);
}

static const struct verdict_case {
    const char *name, *schema, *good, *bad;
} authored[] =
    {
        {"whole_floats", "{'type':'integer'}", "[1.0,1e20]", "[1.5,true]"},
        {"money", "{'multipleOf':0.01}", "[19.99,0.07,1.1,-4.35,12345678901.23,7,1e22]",
         "[0.001,0.30000000000000004,1e-300]"},
        {"large_multiples", "{'multipleOf':3}", "[9223372036854775806]",
         "[9223372036854775807,-9223372036854775808]"},
        {"path", "{'format':'path'}", "['a b']", "['','a\\u0000b']"},
        {"within_is_the_gates", "{'within':'out'}", "['../x']", "['a\\u0000b']"},
        {"date", "{'format':'date'}", "['2024-02-29','2000-02-29']",
         "['1900-02-29','2026-04-31','2026-1-01','2026-01-01\\n','']"},
        {"time", "{'format':'time'}", "['08:30:00.5+01:00','15:59:60-08:00']",
         "['08:30:00','24:00:00Z','12:00:60Z','08:30:00.Z']"},
        {"date_time", "{'format':'date-time'}", "['2026-03-31t14:30:00z']",
         "['2026-03-31 14:30:00Z','2026-03-31']"},
        {"duration", "{'format':'duration'}", "['P1Y2DT3M','P2W','PT0S']",
         "['P','P1DT','P1W1D','P1D1Y','10s']"},
        {"email", "{'format':'email'}", "['a.b+c@d.example']",
         "['a..b@c','a@','a@b,c@d','a@b\\r\\nBcc: c@d']"},
        {"hostname", "{'format':'hostname'}", "['a-1.example']", "['-a','a..b','a_b','']"},
        {"ipv4", "{'format':'ipv4'}", "['192.0.2.1']",
         "['192.0.2.256','192.0.02.1','1.2.3','1.2.3.4\\u0000']"},
        {"ipv6", "{'format':'ipv6'}", "['::1','::ffff:192.0.2.1']", "[':::','fe80::1%eth0']"},
        {"uri", "{'format':'uri'}", "['https://u:p@[::1]:8/a%20b?c#d','mailto:a@b','file:///a']",
         "['//a','a/b','http://a b','http://a/%zz','http://a:b/','http://a\\\\@b','a:#b#c']"},
        {"uuid", "{'format':'uuid'}", "['123E4567-e89b-42d3-a456-426614174000']",
         "['123e4567e89b42d3a456426614174000']"},
        {"regex", "{'format':'regex'}", "['^a+$']", "['(']"},
},
  foreign[] = {
      {"format_is_a_note", "{'type':'string','format':'date'}", "['soon']", "[1]"},
      {"nullable", "{'type':'string','nullable':true}", "[null,'a']", "[1]"},
      {"boolean_exclusive",
       "{'minimum':1,'exclusiveMinimum':true,'maximum':3,'exclusiveMaximum':false}", "[2,3]",
       "[1]"},
      {"draft7",
       "{'items':[{'$ref':'#/definitions/"
       "a'},{'$ref':'#b'}],'additionalItems':{'type':'null'},'definitions':{'a':{'const':1},'b':{'$"
       "id':'#b','const':2}}}",
       "[[1,2,null]]", "[[2],[1,1],[1,2,3]]"},
      {"dependencies", "{'dependencies':{'a':{'required':['b']}}}", "[{'b':1}]", "[{'a':1}]"},
      {"components", "{'$ref':'#/components/a','components':{'a':{'type':'null'}}}", "[null]",
       "[1]"},
};

static void check_verdicts(const struct verdict_case *row, enum wf_schema_origin origin) {
    struct wf_arena arena = {0};
    const struct wf_schema *schema = must_load(&arena, value_of(&arena, row->schema), origin);
    for (int good = 0; good < 2; good++) {
        const struct wf_value *values = value_of(&arena, good ? row->good : row->bad);
        for (size_t i = 0; i < values->count; i++)
            if (admits(schema, values->items[i]) != good)
                fail_msg("%s", wf_json(&arena, values->items[i]));
    }
    wf_arena_release(&arena);
}

static void test_authored(void **state) { check_verdicts(*state, WF_SCHEMA_AUTHORED); }
static void test_foreign(void **state) { check_verdicts(*state, WF_SCHEMA_FOREIGN); }

#define SLOW_TEXT "'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!'"

/* Each would pass if giving up on $defs/slow counted as failing it. */
static const struct costly_case {
    const char *name, *schema;
} costly[] = {
    {"costly_under_not", "{'not':{'$ref':'#/$defs/slow'}}"},
    {"costly_under_if", "{'if':{'$ref':'#/$defs/slow'},'then':false}"},
    {"costly_under_one_of", "{'oneOf':[true,{'$ref':'#/$defs/slow'}]}"},
};

static const struct wf_value *exponential_definitions(struct wf_arena *arena) {
    struct wf_object_builder levels = {.arena = arena};
    wf_object_put(&levels, "d0", wf_bool(false));
    for (int i = 1; i <= 50; i++) {
        const struct wf_value *next =
            WF_OBJECT_OF(arena, {"$ref", wf_stringf(arena, "#/$defs/d%d", i - 1)});
        wf_object_put(&levels, i == 50 ? "slow" : wf_format(arena, "d%d", i),
                      WF_OBJECT_OF(arena, {"anyOf", WF_LIST_OF(arena, next, next)}));
    }
    return wf_object_done(&levels);
}

static void test_costly(void **state) {
    const struct costly_case *row = *state;
    struct wf_arena arena = {0};
    const struct wf_value *definitions[] = {value_of(&arena, "{'slow':{'pattern':'^(a+)+$'}}"),
                                            exponential_definitions(&arena)};
    for (size_t i = 0; i < WF_COUNT(definitions); i++) {
        const struct wf_schema *schema = must_load(
            &arena, wf_with(&arena, value_of(&arena, row->schema), "$defs", definitions[i]),
            WF_SCHEMA_AUTHORED);
        struct wf_error err;
        assert_false(wf_schema_check(schema, value_of(&arena, SLOW_TEXT), "v", &err));
        assert_contains(err.message, "too much work");
    }
    wf_arena_release(&arena);
}

static void test_large_values_are_within_budget(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_list_builder builder = {.arena = &arena};
    for (int i = 0; i < 200000; i++)
        wf_list_add(&builder, wf_stringf(&arena, "name-%d", i));
    const struct wf_value *names = wf_list_done(&builder);
    const struct wf_value *item =
        wf_with(&arena, value_of(&arena, "{'pattern':'^[a-z]+-[0-9]+$'}"), "enum", names);
    const struct wf_schema *schema =
        must_load(&arena, WF_OBJECT_OF(&arena, {"uniqueItems", wf_bool(true)}, {"items", item}),
                  WF_SCHEMA_AUTHORED);
    assert_true(admits(schema, names));
    struct wf_error err;
    assert_false(wf_schema_check(schema, WF_LIST_OF(&arena, names), "", &err));
    assert_contains(err.message, "... is not one of \"name-0\", ");
    assert_true(wf_ends_with(err.message, " more"));
    wf_arena_release(&arena);
}

static void test_recursion_to_the_full_depth(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_schema *schema = schema_of(
        &arena, "{'$anchor':'t','anyOf':[{'type':'null'},{'type':'array','items':{'$ref':'#t'}}]}");
    const struct wf_value *good = wf_null(), *bad = wf_bool(true);
    for (int i = 0; i < WF_MAX_DEPTH; i++) {
        good = WF_LIST_OF(&arena, good);
        bad = WF_LIST_OF(&arena, bad);
    }
    assert_true(admits(schema, good));
    struct wf_error err;
    assert_false(wf_schema_check(schema, bad, "v", &err));
    assert_contains(err.message, "[0][0]: true is not an array or null");
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(message_tests, messages, test_message);
    ROW_TESTS(authored_tests, authored, test_authored);
    ROW_TESTS(foreign_tests, foreign, test_foreign);
    ROW_TESTS(costly_tests, costly, test_costly);
    const struct CMUnitTest others[] = {
        cmocka_unit_test(test_large_values_are_within_budget),
        cmocka_unit_test(test_recursion_to_the_full_depth),
    };
    return cmocka_run_group_tests(message_tests, NULL, NULL) +
           cmocka_run_group_tests(authored_tests, NULL, NULL) +
           cmocka_run_group_tests(foreign_tests, NULL, NULL) +
           cmocka_run_group_tests(costly_tests, NULL, NULL) +
           cmocka_run_group_tests(others, NULL, NULL);
}
