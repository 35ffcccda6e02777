#include "base/file.h"
#include "expr_rows.h"

static const char scope[] = "{\"page\": {\"total\": 4, \"next\": null}, \"rows\": [{\"k\": \"b\", "
                            "\"n\": 2}, {\"k\": \"a\", \"n\": 1}, {\"k\": \"c\", \"n\": 2}]}";

static const struct expr_row rows[] = {
    {"[len('naïve'), len(rows), len({})]", "[5,3,0]"},
    {"[join(['a', 1, [2]]), join([], '-'), join(['a', 'b'], '')]", "[\"a, 1, [2]\",\"\",\"ab\"]"},
    {"[split('a,,b', ','), split('', ',')]", "[[\"a\",\"\",\"b\"],[]]"},
    {"split('a', '')", "! split('a', ''): the separator is empty"},
    {"[json('a'), string('a'), string(1.5), parse_json('{\"a\": [1]}').a]",
     "[\"\\\"a\\\"\",\"a\",\"1.5\",[1]]"},
    {"[number(' -12 '), number('1.50'), number('007'), number(2)]", "[-12,1.5,7,2]"},
    {"number('1,5')", "! number('1,5'): \"1,5\" is not a plain number of 64 bits // numbers(text) "
                      "finds the numbers in a text"},
    {"[lower('ÉCOLE Ж'), upper('école 中'), trim('\\u00a0 a b\\n')]",
     "[\"école ж\",\"ÉCOLE 中\",\"a b\"]"},
    {"replace('a.b.c', '.', '..')", "\"a..b..c\""},
    {"[starts_with('abc', 'ab'), ends_with('c', 'bc'), contains('abc', 'b'), contains([1], 2)]",
     "[true,false,true,false]"},
    {"[matches('ab12', '\\d+$'), matches('ab', '^' + 'b')]", "[true,false]"},
    {"[find_all('a1 b22', '\\d*'), find_all('k=1 j=2', '(\\w)=\\d'), find_all('ab\\ncb', '.*b')]",
     "[[\"1\",\"22\"],[\"k\",\"j\"],[\"ab\",\"cb\"]]"},
    {"matches('a', '(')", "! ['('] bad regular expression (: missing closing parenthesis"},
    {"find_all('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!', '(a+)+$')",
     "! find_all('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!', '(a+)+$'): the regex needs too much work "
     "on this text // avoid a repeat inside a repeat, such as (a+)+"},
    {"[basename('/a/b.csv'), basename('a/b/'), basename('c')]", "[\"b.csv\",\"b\",\"c\"]"},
    {"map([null, true, 1, 1.5, 'a', [], {}], x => type(x))",
     "[\"null\",\"boolean\",\"number\",\"number\",\"string\",\"array\",\"object\"]"},
    {"[slice('你好世界', 1, -1), slice([1, 2, 3], -2), slice([1], 5, 2), slice([1, 2], 0, 9)]",
     "[\"好世\",[2,3],[],[1,2]]"},
    {"[first([1, 2]), last([1, 2]), first([]), last([])]", "[1,2,null,null]"},
    {"[keys(page), values(page), merge(page, {next: 2}, {z: 0})]",
     "[[\"total\",\"next\"],[4,null],{\"total\":4,\"next\":2,\"z\":0}]"},
    {"pluck(rows + [null], 'n')", "[2,1,2,null]"},
    {"pluck(rows, 'x')", "! pluck(rows, 'x'): item 0 has no field 'x'; it has k, n // if it may be "
                         "missing, give a default with '?\?'"},
    {"pluck([{a: 1}, {}], 'a') ?? []", "[1,null]"},
    {"pluck(where(rows, 'n', 2), 'k')", "[\"b\",\"c\"]"},
    {"[pluck(sort(rows, 'n'), 'k'), sort([2, null, 1.5]), reverse([1, 2])]",
     "[[\"a\",\"b\",\"c\"],[null,1.5,2],[2,1]]"},
    {"sort([1, 'a'])", "! sort([1, 'a']): it needs all numbers or all strings, but a value here is "
                       "an integer or a string"},
    {"[unique([2, 1, 2.0, 'a', 1]), compact([0, null]), flatten([[1, [2]], 3, []])]",
     "[[2,1,\"a\"],[0],[1,[2],3]]"},
    {"[range(3), range(2, 4), range(5, 0, -2), range(-1)]", "[[0,1,2],[2,3],[5,3,1],[]]"},
    {"range(-9223372036854775808, 9223372036854775807)",
     "! range(-9223372036854775808, 9223372036854775807): the list would have more than 10 million "
     "items // keep large data in a file, and pass its path"},
    {"join(range(70000), join(range(300)))",
     "! join(range(70000), join(range(300))): the text would be longer than 64 MiB // keep large "
     "data in a file, and pass its path"},
    {"[round(2.5), round(-2.5), round(2.675, 2), round(0.004, 2), round(9.995, 2), round(7, 2)]",
     "[3,-3,2.68,0.0,10.0,7]"},
    {"[floor(-1.5), ceil(1.2), abs(-3), abs(-0.5)]", "[-2,2,3,0.5]"},
    {"floor(1e30)", "! floor(1e30): the result does not fit in 64 bits"},
    {"[min(3, 1.5), max([1, 4]), max('a', 'b'), min([])]", "[1.5,4,\"b\",null]"},
    {"[sum([]), sum([1, 2]), sum([1, 0.5])]", "[0,3,1.5]"},
    {"sum([1, null]) ?? 0", "! sum([1, null]): item 1 is null // compact(list) drops the nulls"},
    {"[fixed(1234567.891, 2), fixed(-999.995, 2), fixed(-0.001, 2), fixed(12, 1), fixed(0.5, 0), "
     "fixed(0.05, 1), fixed(0, 0)]",
     "[\"1,234,567.89\",\"-1,000.00\",\"0.00\",\"12.0\",\"1\",\"0.1\",\"0\"]"},
    {"fixed(-9223372036854775808, 0)", "\"-9,223,372,036,854,775,808\""},
    {"table(rows)", "\"| k | n |\\n| --- | ---: |\\n| b | 2 |\\n| a | 1 |\\n| c | 2 |\""},
    {"table([{a_b: 'x|y\\r\\n<b>*[z]', c: 1}, {c: 2}], {a_b: 'A'})",
     "\"| A |\\n| --- |\\n| x\\\\|y \\\\<b\\\\>\\\\*\\\\[z\\\\] |\\n|  |\""},
    {"[table([]), table([], ['a'])]", "[\"\",\"| a |\\n| --- |\"]"},
    {"table(rows, ['z'])", "! table(rows, ['z']): the table has no field 'z'; it has k, n // if it "
                           "may be missing, give a default with '?\?'"},
    {"numbers('Sales rose 12.5% to $1,234.50, or -3 and -$4 (1,2,3), from 10-20 in 250ms.')",
     "[12.5,1234.5,-3,-4,1,2,3,10,20,250]"},
    {"numbers('2026-03-01T09:30:00.250Z, 2026-W09, 2026-03, 1/3/2026, 01.03.2026, 9:30, 9 am')",
     "[]"},
    {"numbers('On March 3, 2026, 4 April and in May 2026 (week 9, Q1 2026) we had 7.')", "[7]"},
    {"numbers('1. p95 of ORA-600 on 10.0.0.1 in v1.2\\n2. cost USD40, or .5')", "[40,0.5]"},
    {"numbers('2026年3月1日，第9周收入1,200元，下降−3.5%')", "[1200,-3.5]"},
    {"numbers('In March 1,200 orders came; in May 25.5% more.')", "[1200,25.5]"},
    {"uncited('Down 12.3% to 1,235, not 1,234.0 or 99', {a: [-12.34], b: 'total 1,234.56'})",
     "[1234.0,99]"},
    {"uncited('In 2026, code 500 came 2.68 times', {week: '2026-W09', codes: {'500': 2.675}})",
     "[]"},
    {"uncited('9007199254740993 and 9', [9007199254740992, '2026-W09'])", "[9007199254740993,9]"},
    {"uncited('3 things', null)", "[3]"},
};

static void test_function(void **state) {
    const struct expr_row *row = *state;
    struct wf_arena arena = {0};
    assert_string_equal(evaluate_text(&arena, row->name, scope), row->want);
    wf_arena_release(&arena);
}

static void test_manual_lists_every_function(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_error err;
    struct wf_str manual;
    assert_true(wf_file_read(&arena, "docs/expressions.md", 1 << 20, &manual, &err));
    const struct wf_function_doc *doc;
    for (size_t i = 0; (doc = wf_expr_function(i)); i++)
        assert_contains(manual.ptr,
                        wf_format(&arena, "| `%s` | %s |", doc->signature, doc->summary));
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(row_tests, rows, test_function);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_manual_lists_every_function)};
    return cmocka_run_group_tests(row_tests, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
