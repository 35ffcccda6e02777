/* Syntax and operators. */
#include "expr_rows.h"

#include <pthread.h>

static const char scope[] =
    "{\"my-step\": 5, \"row\": {\"n\": 2, \"金额\": 3, \"content-type\": 4}, \"page\": {\"total\": "
    "4, \"next\": null}, \"rows\": [{\"k\": \"b\", \"n\": 2}, {\"k\": \"a\", \"n\": 1}, {\"k\": "
    "\"c\", \"n\": 2}]}";

static const struct expr_row rows[] = {
    {"-9223372036854775808", "-9223372036854775808"},
    {"9223372036854775808", "! [9223372036854775808] 9223372036854775808 does not fit in 64 bits"},
    {"[1.5, 2e3, null, true,]", "[1.5,2000.0,null,true]"},
    {"{a: 1, 'b c': {d: []}}", "{\"a\":1,\"b c\":{\"d\":[]}}"},
    {"'it''s' + \"\\t\\\"\" + '\\u00e9\\ud83d\\ude00'", "\"it's\\t\\\"é😀\""},
    {"'\\d+\\\\'", "\"\\\\d+\\\\\""},
    {"'\\u12'",
     "! [\\u] '\\u' needs the four hex digits of a character // write '\\\\' for a backslash"},
    {"'open", "! ['] this string has no closing quote"},
    {"1 + 2 * 3 - -4", "11"},
    {"(1 + 2) * 3", "9"},
    {"10 - 3 - 2", "5"},
    {"true || false && false", "true"},
    {"7 ?? 0 > 5", "true"},
    {"nothing ?? 2 + 3", "5"},
    {"steps.my-step.output + steps['my-step']['output']", "10"},
    {"row.n-1", "1"},
    {"row.金额 + row['content-type']", "7"},
    {"inputs.row.n + inputs['r' + 'ow'].n", "4"},
    {"steps.a", "! [steps.a] steps.a is a step, not a value // write steps.a.output"},
    {"steps.a.outputs", "! [outputs] a step has no 'outputs' // did you mean 'output'?"},
    {"steps.a.total", "! [total] a step has no 'total' // write steps.a.output.total; a step has "
                      "output, summary, status, error, errors and rounds"},
    {"steps", "! [steps] 'steps' must be followed by a fixed name // write steps.ID.output"},
    {"env[name]", "! [env] 'env' must be followed by a fixed name // write env.NAME"},
    {"json(secrets)",
     "! [secrets] 'secrets' must be followed by a fixed name // write secrets.NAME"},
    {"run", "! [run] 'run' must be followed by a fixed name // write run.id"},
    {"a = 1", "! [=] expected an operator, found '=' // compare with '==' or '!='"},
    {"a === 1", "! [=] expected a value, found '=' // compare with '==' or '!='"},
    {"a and b", "! [and] expected an operator, found 'and' // write '&&'"},
    {"a or b", "! [or] expected an operator, found 'or' // write '||'; for a default value, '?\?'"},
    {"not a", "! [not] expected a value, found 'not' // write '!', as in !(a in b)"},
    {"a ? b : c", "! [?] expected an operator, found '?' // write if(condition, a, b)"},
    {"a | length", "! [|] expected an operator, found '|' // there are no filters: call a "
                   "function, as in len(x); 'or' is written '||'"},
    {"a.b.join(',')", "! [join] values have no methods // write join(a.b, ...)"},
    {"a.0", "! [0] expected a name after '.', found '0' // write [0] for an item of a list, or "
            "['name'] for any field"},
    {"a[1:2]", "! [:] expected ']', found ':' // write slice(list, start, end)"},
    {"a == ‘x’",
     "! [‘] expected a value, found the character U+2018 // use straight quotes: ' or \""},
    {"a > 2026-03-01", "! [2026-03-01] a date needs quotes // write '2026-03-01'"},
    {"10s", "! [10s] '10s' is not a number // put text in quotes"},
    {"1 < a < 3", "! [<] comparisons cannot be chained // write a < b && b < c"},
    {"!a in b", "! [!a] '!' would apply before 'in' // write !(a in ...)"},
    {"!a ?? true", "! [!a] '!' would apply before '?\?' // write !(a ?? ...)"},
    {"{a: 1, a: 2}", "! [a] the key 'a' is given twice"},
    {"[1 2]", "! [2] expected ',' or ']', found '2'"},
    {"(1", "! [] expected ')', found the end of the text"},
    {"plukc(a, 'b')", "! [plukc] unknown function 'plukc' // did you mean 'pluck'?"},
    {"length(a)", "! [length] unknown function 'length' // did you mean 'len'?"},
    {"round()", "! [round()] round takes 1 or 2 arguments, not 0 // write round(number, digits?)"},
    {"6 / 3", "2"},
    {"7 / 2", "3.5"},
    {"[-7 % 3, 7 % -3, 5.5 % 2, -9223372036854775808 % -1]", "[2,-2,1.5,0]"},
    {"9007199254740993 + 2", "9007199254740995"},
    {"9223372036854775807 + 1", "! 9223372036854775807 + 1: the result does not fit in 64 bits"},
    {"-9223372036854775808 / -1",
     "! -9223372036854775808 / -1: the result does not fit in 64 bits"},
    {"1e308 * 10", "! 1e308 * 10: the result does not fit in 64 bits"},
    {"1 / 0.0", "! 1 / 0.0: division by zero // guard it, as in if(n == 0, 0, total / n)"},
    {"[1] + [] + [2, 3]", "[1,2,3]"},
    {"'a' + 'b' + 1", "! 'a' + 'b' + 1: '+' cannot take a string and an integer // convert one "
                      "side with number() or string()"},
    {"[1 == 1.0, {a: 1, b: 2} == {b: 2, a: 1}, '1' == 1, nothing == null]",
     "[true,true,false,true]"},
    {"['a' < 'b', 2 <= 2.0, 1 > 2, 3 >= 4]", "[true,true,false,false]"},
    {"nothing < 1",
     "! nothing < 1: '<' cannot take null and an integer // give null a default with '?\?'"},
    {"[2 in [1, 2], 'ell' in 'hello', 'n' in row, 'x' in row]", "[true,true,true,false]"},
    {"[!nothing, nothing || true, nothing && 1 / 0 > 1, if(nothing, 1 / 0, 2)]",
     "[true,true,false,2]"},
    {"'' || true", "! '': a condition must be a boolean, not a string // compare it, as in x != '' "
                   "or len(x) > 0; for a default value, use '?\?'"},
    {"[rows[0].k, rows[-1].k, rows[2.0].k, nothing.a[0].b]", "[\"b\",\"c\",\"c\",null]"},
    {"rows[3]", "! rows has no item 3; it has 3 // items count from 0; if it may be missing, give "
                "a default with '?\?'"},
    {"rows[-4] ?? 'none'", "\"none\""},
    {"page.totl", "! page has no field 'totl'; it has total, next // did you mean 'total'? (if it "
                  "may be missing, give a default with '?\?')"},
    {"rows.length", "! rows is a list, so it has no field 'length' // write len(rows)"},
    {"rows['0' == '0']", "! rows is a list, so a boolean cannot index it"},
    {"page.missing.deeper ?? page.next ?? 3", "3"},
    {"[false ?? 1, 0 ?? 1, '' ?? 1]", "[false,0,\"\"]"},
    {"[len(nothing) ?? 0, nothing.n + 1 ?? 0, -nothing ?? 0, json(nothing) ?? 0]", "[0,0,0,0]"},
    {"len(5) ?? 0", "! len(5): argument 1 of len must be a string, a list or an object, not an "
                    "integer // write len(value)"},
    {"page.total.x ?? 0", "! page.total is an integer, so it has no field 'x'"},
    {"nothing ?? len(nothing)", "! len(nothing): argument 1 of len must be a string, a list or an "
                                "object, not null // give null a default with '?\?'"},
};

static void test_row(void **state) {
    const struct expr_row *row = *state;
    struct wf_arena arena = {0};
    assert_string_equal(evaluate_text(&arena, row->name, scope), row->want);
    wf_arena_release(&arena);
}

static const char *parse_marked(struct wf_arena *arena, const char *text) {
    struct wf_expr_problems problems = {0};
    size_t length = 0;
    return wf_expr_parse(arena, wf_str_of(text), &length, &problems)
               ? text + length
               : show_problems(arena, text, &problems);
}

static void test_stops_at_its_own_marker(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    assert_string_equal(parse_marked(&arena, " '}}' }} isn't read"), " isn't read");
    assert_string_equal(parse_marked(&arena, "{a: {b: 1}}}}}"), "}");
    assert_string_equal(parse_marked(&arena, " }}"), "! [}] expected a value, found '}}'");
    assert_string_equal(
        parse_marked(&arena, " a } and ${{ b }}"),
        "! [] '${{' has no closing '}}' // add '}}'; for the characters themselves, write '$${{'");
    wf_arena_release(&arena);
}

static void test_references(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_expr_problems problems = {0};
    const char *text = "len(steps.a-b.errors) ?? item.content-type";
    size_t count;
    struct wf_ref *const *refs =
        wf_expr_refs(wf_expr_parse(&arena, wf_str_of(text), NULL, &problems), &count);
    assert_int_equal(count, 3);
    assert_true(refs[0]->kind == WF_REF_STEP && refs[0]->field == WF_FIELD_ERRORS &&
                refs[0]->guarded);
    assert_string_equal(refs[0]->name, "a-b");
    assert_string_equal(wf_strndup(&arena, text + refs[0]->offset, refs[0]->length),
                        "steps.a-b.errors");
    assert_true(refs[1]->kind == WF_REF_LOCAL && !refs[1]->guarded);
    assert_string_equal(refs[1]->member, "content");
    assert_string_equal(refs[2]->unknown_hint,
                        "'-' subtracts; for a name that holds one, write ['content-type']");
    wf_arena_release(&arena);
}

static const struct long_case {
    const char *before, *middle, *after;
    int times;
    const char *want;
} long_cases[] = {
    {"1 + ", "0", "", 50000, "50000"},
    {"'ab' + ", "'' == ''", "", 50000, "false"},
    {"nothing ?? ", "1", "", 50000, "1"},
    {"", "nothing", ".a[0]", 50000, "null"},
    {"abs(", "1", ")", 64, "1"},
    {"(", "1", ")", 50000,
     "! [(] the expression nests more than 64 deep // compute a part of it in a `set` step"},
    {"!", "true", "", 50000,
     "! [!] the expression nests more than 64 deep // compute a part of it in a `set` step"},
};

static void *first_wrong_long_case(void *arena) {
    for (size_t i = 0; i < WF_COUNT(long_cases); i++) {
        const struct long_case *row = &long_cases[i];
        struct wf_buf text = {0};
        for (int n = -row->times; n <= row->times; n++)
            wf_buf_puts(&text, n < 0 ? row->before : n == 0 ? row->middle : row->after);
        const char *got = evaluate_text(arena, wf_buf_finish(&text, arena), "{}");
        if (strcmp(got, row->want) != 0)
            return wf_format(arena, "case %zu gave %s", i, got);
    }
    return "";
}

/* The sanitizers take stack of their own. Recursing for each of 50,000 terms would fit neither. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SMALL_STACK_BYTES = 1536 * 1024 };
#else
enum { SMALL_STACK_BYTES = 256 * 1024 };
#endif

static void test_long_expressions_fit_a_small_stack(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    pthread_attr_t small;
    pthread_attr_init(&small);
    assert_int_equal(pthread_attr_setstacksize(&small, SMALL_STACK_BYTES), 0);
    pthread_t thread;
    void *wrong;
    assert_int_equal(pthread_create(&thread, &small, first_wrong_long_case, &arena), 0);
    pthread_join(thread, &wrong);
    pthread_attr_destroy(&small);
    assert_string_equal(wrong, "");
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(row_tests, rows, test_row);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stops_at_its_own_marker),
        cmocka_unit_test(test_references),
        cmocka_unit_test(test_long_expressions_fit_a_small_stack),
    };
    return cmocka_run_group_tests(row_tests, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
