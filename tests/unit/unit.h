/* cmocka with the headers that it needs, and what every unit test uses. */
#ifndef WF_TESTS_UNIT_H
#define WF_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/json.h"

/* Fills `tests` with one named test for each row of `rows`, whose first field is its name. */
#define ROW_TESTS(tests, rows, function)                                                           \
    struct CMUnitTest tests[WF_COUNT(rows)];                                                       \
    for (size_t row = 0; row < WF_COUNT(rows); row++)                                              \
        (tests)[row] = (struct CMUnitTest) {                                                       \
            .name = (rows)[row].name, .test_func = (function),                                     \
            .initial_state = (void *)&(rows)[row]                                                  \
        }

/* Parses JSON that the test knows to be good. */
const struct wf_value *json_of(struct wf_arena *arena, const char *text);

/* These read single quotes as double ones, which spares a test its backslashes. */
const char *double_quoted(struct wf_arena *arena, const char *text);
const struct wf_value *json_quoted(struct wf_arena *arena, const char *text);

void assert_contains(const char *text, const char *part);

/* The path of a file of the public test data, which lies in $WFRUN_TEST_DATA or ../shared/data.
 * Skips the test when it is absent, so call it before allocating anything. */
const char *public_data(char path[4096], const char *name);

#endif
