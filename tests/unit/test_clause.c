#include "unit.h"

#include "agent/guide/clause.h"

/* `where` has a letter for each side of the limit on which the condition is met. */
static const struct row {
    const char *order, *text, *where;
    double limit;
    bool is_negated;
} rows[] = {
    {"Close it if it is spam.", "it is spam", "", 0, false},
    {"Unless it is paid, send a reminder", "it is paid", "", 0, true},
    {"Void it if it hasn’t left yet", "it hasn’t left yet", "", 0, true},
    {"Renew unless it is not in use", "it is not in use", "", 0, false},
    {"If fewer than 1,200 are left then buy 50", "fewer than 1,200 are left", "b", 1200, false},
    {"Approve E-2 as long as it is under $19.50.", "it is under $19.50", "b", 19.5, false},
    {"Renew it if it ends in 30 days or less", "it ends in 30 days or less", "ba", 30, false},
    {"Lock u7 if it has no more than 5 logins", "it has no more than 5 logins", "o", 5, true},
    {"Warn them provided that the sum is at least 3", "the sum is at least 3", "ao", 3, false},
    {"Is the queue over 90? If so, add 2 workers.", "Is the queue over 90", "o", 90, false},
    {"Shut it provided it is done. Otherwise leave it.", "it is done", "", 0, false},
    {"If it is late, flag it; if not, do nothing", "it is late", "", 0, false},
    {"Check if it is up and restart it if not.", "Check if it is up", "", 0, true},
};

static void test_a_plain_condition_is_read(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        struct wf_clause clause;
        assert_true(wf_has_condition(&arena, rows[i].order));
        assert_true(wf_read_condition(&arena, rows[i].order, &clause));
        assert_string_equal(clause.text, rows[i].text);
        assert_int_equal(clause.is_negated, rows[i].is_negated);
        assert_true(wf_number(clause.limit, 0) == rows[i].limit);
        assert_string_equal(wf_format(&arena, "%s%s%s", clause.below ? "b" : "",
                                      clause.at ? "a" : "", clause.above ? "o" : ""),
                            rows[i].where);
    }
    wf_arena_release(&arena);
}

static void test_a_compound_condition_is_left_to_the_model(void **state) {
    (void)state;
    static const char *const orders[] = {
        "Refund it if it is late or damaged", "If it is new, call them; otherwise write",
        "If it is red, stop. If it is green, go.", "Flag it if it is between 5 and 9"};
    struct wf_arena arena = {0};
    for (size_t i = 0; i < WF_COUNT(orders); i++) {
        assert_true(wf_has_condition(&arena, orders[i]));
        assert_false(wf_read_condition(&arena, orders[i], &(struct wf_clause){0}));
    }
    wf_arena_release(&arena);
}

static void test_not_each_if_is_a_condition(void **state) {
    (void)state;
    static const char *const orders[] = {"Refund it and let me know if it worked",
                                         "Book it, if you can", "Cancel it even if it has shipped",
                                         "Buy a gift"};
    struct wf_arena arena = {0};
    for (size_t i = 0; i < WF_COUNT(orders); i++)
        assert_false(wf_has_condition(&arena, orders[i]));
    wf_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_plain_condition_is_read),
        cmocka_unit_test(test_a_compound_condition_is_left_to_the_model),
        cmocka_unit_test(test_not_each_if_is_a_condition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
