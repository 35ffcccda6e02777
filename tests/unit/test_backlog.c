#include "unit.h"

#include "journal/backlog.h"

static bool add_and_ride(struct wf_backlog *backlog, int64_t now_ms) {
    wf_backlog_add(backlog, SQL("row", SQL_INT(now_ms)));
    const bool rides = wf_backlog_takes_ride(backlog, now_ms);
    if (rides)
        wf_backlog_clear(backlog);
    return rides;
}

static int rides_among(struct wf_backlog *backlog, int commits, int64_t from_ms, int64_t every_ms) {
    int rides = 0;
    for (int i = 0; i < commits; i++)
        rides += add_and_ride(backlog, from_ms + i * every_ms);
    return rides;
}

static void test_rides_every_commit_at_an_easy_pace(void **state) {
    (void)state;
    struct wf_backlog backlog = {0};
    assert_int_equal(rides_among(&backlog, 1000, 5000, 50), 1000);
}

static void test_is_rationed_in_a_long_burst_alone(void **state) {
    (void)state;
    struct wf_backlog backlog = {0};
    assert_int_equal(rides_among(&backlog, 64, 5000, 0), 64);
    assert_int_equal(rides_among(&backlog, 1000, 5000, 1), 20);
    assert_int_equal(rides_among(&backlog, 64, 60000, 0), 64);
}

static void test_an_urgent_one_is_not_rationed(void **state) {
    (void)state;
    struct wf_backlog backlog = {0};
    assert_int_equal(rides_among(&backlog, 100, 5000, 0), 64);
    backlog.is_urgent = true;
    assert_true(add_and_ride(&backlog, 5000));
    assert_false(add_and_ride(&backlog, 5000));
    wf_backlog_clear(&backlog);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rides_every_commit_at_an_easy_pace),
        cmocka_unit_test(test_is_rationed_in_a_long_burst_alone),
        cmocka_unit_test(test_an_urgent_one_is_not_rationed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
