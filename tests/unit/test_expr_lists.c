/* Functions as arguments, exact decimals and encodings. */
#include "base/memory.h"
#include "expr_rows.h"

static const char scope[] =
    "{\"rows\": [{\"id\": 1, \"team\": \"web\", \"n\": 5}, {\"id\": 2, \"team\": \"db\", \"n\": 7},"
    "            {\"id\": 3, \"team\": \"web\", \"n\": 9}],"
    " \"ragged\": [{\"n\": 1}, {}], \"x\": 100, \"none\": null}";

static const struct expr_row rows[] = {
    {"map(rows, r => r.n * 2)", "[10,14,18]"},
    {"map([], (r) => r.n)", "[]"},
    {"[map([1, 2], x => x + 1), x]", "[[2,3],100]"},
    {"map([1, 2], a => map([10, 20], b => a + b))", "[[11,21],[12,22]]"},
    {"map([[1, 2], [3]], a => map(a, a => -a))", "[[-1,-2],[-3]]"},
    {"map([[1, 3], [5]], g => map(g, n => n / sum(g)))", "[[0.25,0.75],[1]]"},
    {"pluck(filter(rows, r => r.team == 'web'), 'id')", "[1,3]"},
    {"filter([true, null, false], b => b)", "[true]"},
    {"[any(rows, r => r.n > 8), any([], r => true), all(rows, r => r.n > 5), all([], r => false)]",
     "[true,false,false,true]"},
    {"count(rows, r => r.n > 5)", "2"},
    {"[find(rows, r => r.team == 'web').id, find_last(rows, r => r.team == 'web').id]", "[1,3]"},
    {"find(rows, r => r.n > 99).team.name", "null"},
    {"[find(ragged, r => r.n == 1), any([1, 0], n => 1 / n == 1)]", "[{\"n\":1},true]"},
    {"map([], n => 1 / 0)", "[]"},
    {"map(entries(group_by(rows, r => r.team)), (team, all) => [team, sum(pluck(all, 'n'))])",
     "[[\"web\",14],[\"db\",7]]"},
    {"keys(group_by(rows, 'team'))", "[\"web\",\"db\"]"},
    {"group_by([2, 2.0, 2.5], n => n)", "{\"2\":[2,2.0],\"2.5\":[2.5]}"},
    {"group_by([1, null], n => n)",
     "! group_by([1, null], n => n): the key of item 1 must be a boolean, a number or a string, "
     "not null // give null a default with '?\?'"},
    {"pluck(sort(rows, r => -r.n), 'id')", "[3,2,1]"},
    {"pluck(sort(rows, r => [r.team, -r.n]), 'id')", "[2,3,1]"},
    {"sort([1, 2], n => if(n == 1, [1], 2))",
     "! sort([1, 2], n => if(n == 1, [1], 2)): the key of item 1 is not a list of 1, as the first "
     "is"},
    {"map(zip([1, 2], ['a', 'b']), p => p[1] + string(p[0]))", "[\"a1\",\"b2\"]"},
    {"zip([1], [1, 2])", "! zip([1], [1, 2]): one list has 1 item, and the other 2 // to leave "
                         "items out, cut the longer one with slice"},
    {"map([1], (a, b) => a)",
     "! item 0 of [1]: (a, b) => a: two parameters take a pair apart, but the item is an integer "
     "// for each item with its position, go over zip(list, range(len(list)))"},
    {"map(ragged, r => r.n)", "! item 1 of ragged: r has no field 'n'; it has none // if it may be "
                              "missing, give a default with '?\?'"},
    {"map(ragged, r => r.n ?? 0)", "[1,0]"},
    {"map(none, r => r.n) ?? 'no list'", "\"no list\""},
    {"filter(rows, r => r.n)",
     "! item 0 of rows: r.n: a condition must be a boolean, not an integer // compare it, as in x "
     "!= '' or len(x) > 0; for a default value, use '?\?'"},

    {"map(rows, 'team')", "! ['team'] argument 2 of map must be a function // write x => x.team"},
    {"map(rows, upper)", "! [upper] argument 2 of map must be a function // write x => upper(x)"},
    {"filter(rows, n > 1)", "! [n > 1] argument 2 of filter must be a function // name the item, "
                            "as in x => x.total > 100"},
    {"count(rows)",
     "! [count(rows)] count takes 2 arguments, not 1 // len(list) counts all the items"},
    {"map(rows, (a, b, c) => a)", "! [(a, b, c) => a] this function must take one item, or the two "
                                  "halves of a pair // write x => ..., or (a, b) => ..."},
    {"map(rows, (a, a) => a)", "! [a] the parameter 'a' is given twice"},
    {"map(rows, steps => 1)", "! [steps] 'steps' cannot be the name of a parameter"},
    {"sum(rows, r => r.n)",
     "! [r =>] a function cannot stand here // give it to map or filter, as in sum(map(list, x => "
     "x.n)), or name it under 'define'; 'at least' is written '>='"},
    {"map(rows, r -> r.n)", "! [>] expected a value, found '>' // a function is written x => ..."},

    {"[0.1 + 0.2, 0.3 - 0.1, 1.1 * 3, 19.99 * 100, 0.3 / 0.1, 0.3 % 0.1, -0.3 % 0.2]",
     "[0.3,0.2,3.3,1999.0,3.0,0.0,0.1]"},
    {"[sum([0.1, 0.2]) == 0.3, sum(map(range(1000), n => 0.01)), sum([1e20, 0.1, -1e20]) < 1]",
     "[true,10.0,true]"},
    {"[1 / 3 * 3, 1234567890123.45 + 0.01, 1.15 * 1e-20, 123456789.123 * 987654321.987]",
     "[1.0,1234567890123.46,1.15e-20,1.219326313559686e+17]"},

    {"[base64('Grüße?>'), base64('')]", "[\"R3LDvMOfZT8+\",\"\"]"},
    {"[from_base64('R3LDvMOfZT8-'), from_base64('YQ'), from_base64('YW\\nI=')]",
     "[\"Grüße?>\",\"a\",\"ab\"]"},
    {"from_base64('a')", "! from_base64('a'): the text is not base64"},
    {"from_base64('/w==')", "! from_base64('/w=='): the bytes that it spells are not UTF-8 text"},
    {"sha256('abc')", "\"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\""},
    {"[url_encode('a b/ü&=~\\u0000'), url_encode(1.5)]", "[\"a%20b%2F%C3%BC%26%3D~%00\",\"1.5\"]"},

    /* A search that has an index finds what one without does. */
    {"map(range(40), a => filter(range(60), b => b % 20 == a && b != 25)) == "
     "map(range(40), a => filter(range(60), b => b != 25 && !(a != b % 20)))",
     "true"},
    {"slice(map(range(12), a => [find(range(40), b => a == b % 10), "
     "find_last(range(40), b => b % 10 == a * 1.0)]), 9, 11)",
     "[[9,39],[null,null]]"},
    {"map(range(3), k => count(range(30), a => any(range(20), b => b * k == a)))", "[1,20,15]"},
    {"map(range(1, 4), k => count(range(99), a => a in range(0, 60, k)))", "[60,30,20]"},
    {"unique(map(range(20), a => find(range(20), b => 19 / (19 - b) == 1 + a * 0)))", "[0]"},

    /* Each of these would pass the limit on work if it were quadratic. */
    {"count(range(30000), a => find(range(30000), b => b * 2 == a) != null)", "15000"},
    {"count(range(30000), a => a in range(0, 30000, 3) || contains(range(20000), -a))", "10000"},
    {"count(range(30000), a => a > sum(range(30000)) / 30000)", "15000"},
    {"count(range(30000), a => any(range(30000), b => b % 2 == 0 && b > 9 && b == a))", "14995"},
    {"sum(map(range(30000), a => len(where(map(range(30000), b => {k: b % 7}), 'k', a))))",
     "30000"},
    {"len(group_by(range(60000), n => n % 30000))", "30000"},
    {"count(range(99999), a => 'b' + string(a) in join(range(99999)))",
     "! 'b' + string(a) in join(range(99999)): the expression needs more than 200 million "
     "operations // a list "
     "inside a list multiplies the work: match items by '==' or with group_by, or use the table "
     "tools"},
};

static void test_row(void **state) {
    const struct expr_row *row = *state;
    struct wf_arena arena = {0};
    assert_string_equal(evaluate_text(&arena, row->name, scope), row->want);
    wf_arena_release(&arena);
}

static const struct wf_value *within_memory(struct wf_arena *arena, const char *text,
                                            struct wf_error *err) {
    struct wf_expr_problems problems = {0};
    const struct wf_expr *expr = wf_expr_parse(arena, wf_str_of(text), NULL, &problems);
    struct wf_memory *memory = wf_memory_open(2 << 20);
    const struct wf_value *value = wf_expr_eval(arena, expr, NULL, err);
    wf_memory_close(memory);
    return value;
}

static void test_a_loop_keeps_only_its_results(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_error err;
    const struct wf_value *kept = within_memory(
        &arena, "sum(map(range(500), a => {n: len(map(range(500), b => [a, b]))}.n + 1))", &err);
    assert_int_equal(wf_number(kept, 0), 500 * 501);
    assert_null(within_memory(&arena, "map(range(500), a => map(range(500), b => [a, b]))", &err));
    assert_true(wf_memory_refused(&err));
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(row_tests, rows, test_row);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_loop_keeps_only_its_results)};
    return cmocka_run_group_tests(row_tests, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
