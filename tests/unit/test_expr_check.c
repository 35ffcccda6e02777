#include "expr_rows.h"

static const char schemas[] =
    "{\"text\": {\"type\": \"string\"},"
    "\"either\": {\"anyOf\": [{\"properties\": {\"a\": {}}}, {\"properties\": {\"b\": {}}}]},"
    "\"out\": {\"type\": \"object\", \"required\": [\"total\", \"rows\"], \"properties\": {"
    "  \"total\": {\"type\": \"integer\"}, \"note\": {\"type\": \"string\"},"
    "  \"level\": {\"enum\": [\"low\", \"high\"]},"
    "  \"rows\": {\"type\": \"array\", \"items\": {\"$ref\": \"#/$defs/row\"}},"
    "  \"counts\": {\"type\": \"object\", \"additionalProperties\": {\"type\": \"integer\"}},"
    "  \"open\": {\"properties\": {\"a\": {}}, \"additionalProperties\": true}},"
    "  \"$defs\": {\"row\": {\"type\": \"object\", \"properties\": {"
    "    \"name\": {\"type\": \"string\"}, \"n\": {\"type\": \"number\"}}}}}}";

/* An expression without problems gives the types of its result. */
static const struct expr_row rows[] = {
    {"out.total + 1", "an integer"},
    {"out.total / 2", "a number"},
    {"out.note", "a string or null"},
    {"out.totl", "! [totl] out has no field 'totl'; it has total, note, level, rows, counts, open "
                 "// did you mean 'total'?"},
    {"out.totl ?? 0", "! [totl] out has no field 'totl'; it has total, note, level, rows, counts, "
                      "open // did you mean 'total'?"},
    {"out.counts.ERROR + 1", "an integer"},
    {"out.open.anything", "anything"},
    {"unknown.a[0].b + 1", "a number"},
    {"either.b", "anything"},
    {"out.rows[0].nme",
     "! [nme] out.rows[0] has no field 'nme'; it has name, n // did you mean 'name'?"},
    {"text.total", "! [total] text is a string, so it has no field 'total' // to get JSON, declare "
                   "`returns` on the tool or step, or use parse_json"},
    {"out.rows.length",
     "! [length] out.rows is a list, so it has no field 'length' // write len(out.rows)"},
    {"out.rows.n", "! [n] out.rows is a list, so it has no field 'n' // pick an item, as in "
                   "out.rows[0], or read them all with pluck(out.rows, 'n')"},
    {"out.level == 'high' && out.level != null", "a boolean"},
    {"'hihg' != out.level",
     "! ['hihg'] out.level is never 'hihg'; it is one of low, high // did you mean 'high'?"},
    {"out.level in ['low', 'mid']", "! ['mid'] out.level is never 'mid'; it is one of low, high"},
    {"out.level ?? 'none' == 'none'", "a boolean"},
    {"out.level ?? 'none' == 'mid'",
     "! ['mid'] out.level ?? 'none' is never 'mid'; it is one of low, high, none"},
    {"out.total == '5'", "! ['5'] out.total is an integer, so it never equals a string // convert "
                         "one side with number() or string()"},
    {"out.total == 5.0 && 'a' != 'b'", "a boolean"},
    {"out.rows + 1", "! [out.rows + 1] '+' cannot take a list and an integer // to add an item to "
                     "a list, write list + [item]"},
    {"text && true", "! [text] a condition must be a boolean, not a string // compare it, as in x "
                     "!= '' or len(x) > 0; for a default value, use '?\?'"},
    {"upper(out.total)", "! [out.total] argument 1 of upper must be a string, not an integer // "
                         "convert it with string()"},
    {"sum(pluck(out.rows, 'name'))", "! [pluck(out.rows, 'name')] an item of pluck(out.rows, "
                                     "'name') must be a number, not a string"},
    {"sum(out.rows)", "! [out.rows] an item of out.rows must be a number, not an object // "
                      "pluck(list, 'name') reads a field of every item"},
    {"sort(out.rows, 'x')", "! ['x'] an item of out.rows has no field 'x'; it has name, n"},
    {"table(out.rows, ['name', 'x'])",
     "! ['x'] an item of out.rows has no field 'x'; it has name, n"},
    {"first(where(out.rows ?? [], 'n', 1)).name", "a string or null"},
    {"flatten([out.rows])[0].x", "! [x] flatten([out.rows])[0] has no field 'x'; it has name, n"},
    {"if(unknown, {a: 1}, {a: 'x', b: 2}).a", "an integer or a string"},
    {"merge({a: 1}, unknown).b", "anything"},
    {"(out ?? {}).total", "an integer"},
    {"map(out.rows, r => r.nme)",
     "! [nme] r has no field 'nme'; it has name, n // did you mean 'name'?"},
    {"find(out.rows, r => r.n > 1).name", "a string or null"},
    {"map(out.rows, r => {a: r.n})[0].b",
     "! [b] map(out.rows, r => {a: r.n})[0] has no field 'b'; it has a"},
    {"any(out.rows, r => r.name)",
     "! [r.name] a condition must be a boolean, not a string // compare it, as in x != '' or "
     "len(x) > 0; for a default value, use '?\?'"},
    {"map(entries(group_by(out.rows, r => r.name)), (name, all) => all[0].x)",
     "! [x] all[0] has no field 'x'; it has name, n"},
    {"zip(out.rows, [1])[0][1]", "an integer"},
    {"map(entries({a: 1}), e => e.key)",
     "! [key] e is a list, so it has no field 'key' // a pair is e[0] and e[1], or name both: "
     "(key, value) => ...; for a list of objects, use pluck"},
    {"map(out.rows, (r, i) => i)",
     "! [(r, i) => i] two parameters take a pair apart, but an item of out.rows is an object // "
     "for each item with its position, go over zip(list, range(len(list)))"},
    {"sort(out.rows, r => r)", "! [r] a key must be a number, a string or a list, not an object"},
    {"date_trunc(text, 'wek')", "! ['wek'] 'wek' is not a unit of time // the units are second, "
                                "minute, hour, day, week, month, quarter and year"},
    {"parse_date(text, '%d.%m.')", "! ['%d.%m.'] the format has no year // a format is written as "
                                   "in '%Y-%m-%d %H:%M:%S' or '%d %B %Y'"},
    {"out.note ?? 0", "an integer or a string"},
};

static const struct wf_shape *shape_of(void *arena, const struct wf_ref *ref) {
    const struct wf_value *source = wf_get(json_of(arena, schemas), ref->name);
    if (!source)
        return NULL;
    struct wf_error err;
    const struct wf_schema *schema = wf_schema_load(arena, source, WF_SCHEMA_FOREIGN, &err);
    assert_non_null(schema);
    return wf_shape_of_schema(arena, schema);
}

static const char *check_text(struct wf_arena *arena, const char *text, struct wf_expr **expr) {
    struct wf_expr_problems problems = {0};
    *expr = wf_expr_parse(arena, wf_str_of(text), NULL, &problems);
    const struct wf_shape *shape =
        *expr ? wf_expr_check(arena, *expr, shape_of, arena, &problems) : NULL;
    return problems.count ? show_problems(arena, text, &problems)
                          : wf_types_phrase(arena, shape ? shape->types : WF_T_ANY);
}

static void test_check(void **state) {
    const struct expr_row *row = *state;
    struct wf_arena arena = {0};
    struct wf_expr *expr;
    assert_string_equal(check_text(&arena, row->name, &expr), row->want);
    wf_arena_release(&arena);
}

static void test_a_declared_field_may_be_missing(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_expr *expr;
    assert_string_equal(
        check_text(&arena, "[out.note, pluck(out.rows, 'n'), table(out.rows, ['n'])]", &expr),
        "a list");
    assert_string_equal(show_result(&arena, expr, "{\"out\": {\"rows\": [{}]}}"),
                        "[null,[null],\"| n |\\n| --- |\\n|  |\"]");
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(row_tests, rows, test_check);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_declared_field_may_be_missing)};
    return cmocka_run_group_tests(row_tests, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
