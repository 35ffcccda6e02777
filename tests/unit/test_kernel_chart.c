#include "unit.h"

#include "chart/axis.h"
#include "common/markup.h"

#include <math.h>

static const struct tick_case {
    const char *name;
    double low, high;
    bool whole;
    const char *want;
} ticks[] = {
    {"thousands", 0, 29718, false, "0 10,000 20,000 30,000"},
    {"millions", 0, 2.3e6, false, "0 0.5M 1.0M 1.5M 2.0M 2.5M"},
    {"counts_have_no_fractions", 0, 2, true, "0 1 2"},
    {"both_signs", -12, 31, true, "-20 -10 0 10 20 30 40"},
    {"small", 0, 0.0011, false, "0 0.00025 0.00050 0.00075 0.00100 0.00125"},
    {"all_zero", 0, 0, true, "0 1"},
    {"one_value", -7, -7, true, "-8 -6 -4 -2 0"},
    {"narrow_and_far", 1000000, 1000004, true, "1,000,000 1,000,001 1,000,002 1,000,003 1,000,004"},
};

static void test_ticks(void **state) {
    const struct tick_case *row = *state;
    struct wf_arena arena = {0};
    struct wf_buf labels = {0};
    const struct wf_axis axis = wf_axis_fit(row->low, row->high, 5, row->whole);
    for (int i = 0; i < axis.ticks; i++)
        wf_buf_printf(&labels, "%s%s", i ? " " : "", wf_axis_label(&arena, &axis, i, NULL, NULL));
    assert_string_equal(wf_buf_finish(&labels, &arena), row->want);
    wf_arena_release(&arena);
}

static void test_any_range_is_covered_by_a_few_ticks(void **state) {
    (void)state;
    for (int size = -120; size <= 100; size += 5)
        for (int spread = -18; spread <= 2; spread++) {
            const double low = -1.37 * pow(10, size), high = low + 3.1 * pow(10, size + spread);
            const struct wf_axis axis = wf_axis_fit(low, high, 5, false);
            assert_in_range(axis.ticks, 2, 8);
            assert_true(axis.low <= low + axis.step / 100 && axis.high >= high - axis.step / 100);
        }
}

static const struct number_case {
    const char *name, *json;
    struct wf_number_style style;
    const char *want;
} numbers[] = {
    {"money", "-1234.5", {.decimals = 2, .prefix = "$"}, "-$1,234.50"},
    {"halves_round_up", "2.675", {.decimals = 2}, "2.68"},
    {"no_negative_zero", "-0.001", {.decimals = 1, .plus = true}, "0.0"},
    {"change", "12", {.decimals = 1, .suffix = "%", .plus = true}, "+12.0%"},
    {"exact_integer", "9007199254740993", {.decimals = 0}, "9,007,199,254,740,993"},
    {"plain", "2026", {.plain = true}, "2026"},
};

static void test_numbers(void **state) {
    const struct number_case *row = *state;
    struct wf_arena arena = {0};
    assert_string_equal(wf_number_text(&arena, json_of(&arena, row->json), row->style), row->want);
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(tick_tests, ticks, test_ticks);
    ROW_TESTS(number_tests, numbers, test_numbers);
    const struct CMUnitTest others[] = {cmocka_unit_test(test_any_range_is_covered_by_a_few_ticks)};
    return cmocka_run_group_tests(tick_tests, NULL, NULL) +
           cmocka_run_group_tests(number_tests, NULL, NULL) +
           cmocka_run_group_tests(others, NULL, NULL);
}
