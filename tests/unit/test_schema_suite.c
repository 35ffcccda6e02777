/* The JSON Schema Test Suite, and real tool schemas, from the public test data. */
#include "schema_rows.h"

#include "base/file.h"

#include <glob.h>

enum { LARGEST_FILE = 1 << 20 };

static const char *const refusable[] = {
    "'unevaluatedProperties'", "'unevaluatedItems'", "'$dynamicRef'",
    "'$dynamicAnchor'",        "'$schema'",          "'$ref' to another document",
};

struct tally {
    size_t passed, wrong, refused[WF_COUNT(refusable)];
};

static struct wf_str contents_of(struct wf_arena *arena, const char *path) {
    struct wf_str text = {"", 0};
    struct wf_error err;
    if (!wf_file_read(arena, path, LARGEST_FILE, &text, &err))
        fail_msg("%s", err.message);
    return text;
}

/* Every group of cases in the suite. */
static const struct wf_value *suite_groups(struct wf_arena *arena) {
    char folder[4096];
    public_data(folder, "json-schema/draft2020-12");
    glob_t files;
    assert_int_equal(glob(wf_format(arena, "%s/*.json", folder), 0, NULL, &files), 0);
    struct wf_list_builder groups = {.arena = arena};
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const struct wf_value *file = json_of(arena, contents_of(arena, files.gl_pathv[i]).ptr);
        for (size_t g = 0; g < file->count; g++)
            wf_list_add(&groups, file->items[g]);
    }
    globfree(&files);
    return wf_list_done(&groups);
}

static void run_group(struct wf_arena *arena, const struct wf_value *group,
                      enum wf_schema_origin origin, struct tally *tally) {
    const struct wf_value *cases = wf_get(group, "tests");
    struct wf_error err;
    const struct wf_schema *schema = wf_schema_load(arena, wf_get(group, "schema"), origin, &err);
    if (!schema) {
        size_t reason = 0;
        while (reason < WF_COUNT(refusable) && !strstr(err.message, refusable[reason]))
            reason++;
        if (reason < WF_COUNT(refusable))
            tally->refused[reason] += cases->count;
        else if (origin == WF_SCHEMA_FOREIGN)
            fail_msg("%s: %s", wf_get_text(group, "description"), err.message);
        return;
    }
    for (size_t i = 0; i < cases->count; i++) {
        const bool valid = wf_get_bool(cases->items[i], "valid", false);
        const bool admitted = wf_schema_check(schema, wf_get(cases->items[i], "data"), "v", &err);
        /* The suite takes `format` as an annotation, which in an authored schema it is not. */
        const bool by_format =
            origin == WF_SCHEMA_AUTHORED && !admitted && wf_get(wf_get(group, "schema"), "format");
        if (admitted == valid) {
            tally->passed++;
        } else if (!by_format) {
            tally->wrong++;
            print_error("%s: %s\n", wf_get_text(group, "description"),
                        wf_get_text(cases->items[i], "description"));
        }
    }
}

static void test_suite_as_foreign(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_value *groups = suite_groups(&arena);
    struct tally tally = {0};
    for (size_t i = 0; i < groups->count; i++)
        run_group(&arena, groups->items[i], WF_SCHEMA_FOREIGN, &tally);
    print_message("%zu cases passed, %zu wrong\n", tally.passed, tally.wrong);
    for (size_t i = 0; i < WF_COUNT(refusable); i++)
        print_message("%zu refused for %s\n", tally.refused[i], refusable[i]);
    assert_int_equal(tally.wrong, 0);
    assert_true(tally.passed > 900);
    wf_arena_release(&arena);
}

static void test_suite_as_authored(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_value *groups = suite_groups(&arena);
    struct tally tally = {0};
    for (size_t i = 0; i < groups->count; i++)
        run_group(&arena, groups->items[i], WF_SCHEMA_AUTHORED, &tally);
    print_message("%zu cases passed, %zu wrong\n", tally.passed, tally.wrong);
    assert_int_equal(tally.wrong, 0);
    assert_true(tally.passed > 700);
    wf_arena_release(&arena);
}

/* Merges two groups' schemas, and tries the values of both on the result. */
static size_t check_merges(const struct wf_value *left, const struct wf_value *right,
                           enum wf_schema_origin origin) {
    struct wf_arena arena = {0};
    struct wf_error err;
    const struct wf_value *a = wf_get(left, "schema"), *b = wf_get(right, "schema");
    const struct wf_schema *first = wf_schema_load(&arena, a, origin, &err);
    const struct wf_schema *second = first ? wf_schema_load(&arena, b, origin, &err) : NULL;
    size_t tried = 0;
    if (second) {
        const struct wf_schema *both = must_load(&arena, wf_schema_intersect(&arena, a, b), origin);
        const struct wf_value *fields = WF_OBJECT_OF(&arena, {"a", a}, {"b", b});
        const struct wf_schema *pair =
            must_load(&arena, wf_schema_of_object(&arena, fields, NULL), origin);
        const struct wf_value *choices = wf_schema_choices(&arena, both);
        for (size_t side = 0; side < 2; side++) {
            const struct wf_value *cases = wf_get(side ? right : left, "tests");
            for (size_t i = 0; i < cases->count; i++, tried++) {
                const struct wf_value *value = wf_get(cases->items[i], "data");
                const bool want = admits(first, value) && admits(second, value);
                if (admits(both, value) != want ||
                    (choices && wf_list_has(choices, value) != want) ||
                    admits(pair, WF_OBJECT_OF(&arena, {"a", value}, {"b", value})) != want)
                    fail_msg("%s on %s", wf_json(&arena, value), wf_json(&arena, fields));
            }
        }
    }
    wf_arena_release(&arena);
    return tried;
}

/* Neighbours use the same keywords, so each meets those, and then a spread of the others. */
static void test_merged_schemas_admit_what_both_do(void **state) {
    (void)state;
    enum { NEIGHBOURS = 8, STRIDE = 23 };
    struct wf_arena arena = {0};
    const struct wf_value *groups = suite_groups(&arena);
    size_t tried = 0;
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t step = 0; step < groups->count; step += step < NEIGHBOURS ? 1 : STRIDE) {
            const struct wf_value *other = groups->items[(i + step) % groups->count];
            tried += check_merges(groups->items[i], other, WF_SCHEMA_FOREIGN);
            tried += check_merges(other, groups->items[i], WF_SCHEMA_AUTHORED);
        }
    }
    print_message("%zu values tried on merged schemas\n", tried);
    assert_true(tried > 10000);
    wf_arena_release(&arena);
}

static void test_tool_schemas(void **state) {
    (void)state;
    char path[4096];
    public_data(path, "tool-schemas/bfcl.jsonl");
    struct wf_arena arena = {0};
    char *rest = wf_strdup(&arena, contents_of(&arena, path).ptr);
    size_t valid = 0, invalid = 0;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        const struct wf_value *row = json_of(&arena, line), *arguments = wf_get(row, "arguments");
        const struct wf_value *source = wf_get(row, "schema");
        const bool want = wf_get_bool(row, "arguments_valid", false);
        const struct wf_schema *schema = must_load(&arena, source, WF_SCHEMA_FOREIGN);
        if (admits(schema, arguments) != want ||
            admits(must_load(&arena, source, WF_SCHEMA_AUTHORED), arguments) != want)
            fail_msg("%s", wf_get_text(row, "id"));
        const char *needed = wf_text(wf_at(wf_get(source, "required"), 0));
        if (needed)
            assert_false(admits(schema, wf_with(&arena, arguments, needed, NULL)));
        valid += want;
        invalid += !want;
    }
    print_message("%zu valid calls admitted, %zu invalid ones refused\n", valid, invalid);
    assert_true(valid > 0);
    wf_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_suite_as_foreign),
        cmocka_unit_test(test_suite_as_authored),
        cmocka_unit_test(test_merged_schemas_admit_what_both_do),
        cmocka_unit_test(test_tool_schemas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
