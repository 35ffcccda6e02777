#include "unit.h"

#include "table/cell/date.h"
#include "table/cell/number.h"
#include "table/cell/period.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* `want` is NULL for what must be refused. */
struct spelling {
    const char *name, *want;
};

static const struct spelling numbers[] = {
    {"12.50", "12.50"},
    {"+7", "7"},
    {".5", "0.5"},
    {"-0,5", "-0.5"},
    {"1,234.50", "1234.50"},
    {"1.234,50", "1234.50"},
    {"1 234,5", "1234.5"},
    {"1\u00A0234", "1234"},
    {"1'234.50", "1234.50"},
    {"12,34,567", "1234567"},
    {"1.234.567", "1234567"},
    {"1,234", "1234"},
    {"1.234", "1.234"},
    {"0,234", "0.234"},
    {"1234,567", "1234.567"},
    {"$1,200", "1200"},
    {"-$5", "-5"},
    {"$-5", "-5"},
    {"($5.00)", "-5.00"},
    {"$ (5.00)", "-5.00"},
    {"5-", "-5"},
    {"\u22125", "-5"},
    {"12,5 €", "12.5"},
    {"USD 3", "3"},
    {"￥１２．５", "12.5"},
    {"30元", "30"},
    {"5%", "5"},
    {"1.5e3", "1500"},
    {"4,511E+01", "45.11"},
    {"25E-3", "0.025"},
    {"12345678901234567890.12", "12345678901234567890.12"},
    {"0.0000000000000000015", "0.000000000000000002"},
    {"1e99", NULL},
    {"12 kg", NULL},
    {"1,2,3", NULL},
    {"1.2.3", NULL},
    {"31.01.2024", NULL},
    {"12 34", NULL},
    {"(5", NULL},
    {"--5", NULL},
    {"3-4", NULL},
    {"1,234.567,8", NULL},
    {"$", NULL},
    {"inf", NULL},
    {"C536379", NULL},
    {"0x10", NULL},
    {"1.5万", NULL},
};

static void test_number(void **state) {
    const struct spelling *row = *state;
    struct wf_number number;
    char buffer[WF_DECIMAL_TEXT];
    assert_int_equal(wf_number_parse(wf_str_of(row->name), WF_MARK_POINT, &number),
                     row->want != NULL);
    if (row->want)
        assert_string_equal(wf_decimal_text(number.value, buffer).ptr, row->want);
}

static const struct spelling dates[] = {
    {"2024/1/31", "2024-01-31 00:00:00"},
    {"2024-01-31T09:30:05.250Z", "2024-01-31 09:30:05.250Z"},
    {"2024-01-31 23:30:00-05:00", "2024-01-31 23:30:00-05:00"},
    {"31.01.2024", "2024-01-31 00:00:00"},
    {"1/31/24 12:05 AM", "2024-01-31 00:05:00"},
    {"31-Jan-99", "1999-01-31 00:00:00"},
    {"January 31st, 2024 at 3:04 pm", "2024-01-31 15:04:00"},
    {"1 Sept. 2024", "2024-09-01 00:00:00"},
    {"Wed, 31 Jan 2024 09:30:00 GMT", "2024-01-31 09:30:00Z"},
    {"Wed Jan 31 09:30:00 2024", "2024-01-31 09:30:00"},
    {"31/Jan/2024:09:30:00 +0100", "2024-01-31 09:30:00+0100"},
    {"2024年1月31日 下午3:04", "2024-01-31 15:04:00"},
    {"2024年1月", "2024-01-01 00:00:00"},
    {"Mar 2024", "2024-03-01 00:00:00"},
    {"20240131", "2024-01-31 00:00:00"},
    {"45322.5", "2024-01-31 12:00:00"},
    {"1706659200", "2024-01-31 00:00:00"},
    {"1706659201000", "2024-01-31 00:00:01"},
    {"2024-02-29", "2024-02-29 00:00:00"},
    {"2023-02-29", NULL},
    {"2024/13/1", NULL},
    {"2024-01-31 25:00", NULL},
    {"Jan-24", NULL},
    {"1 2 2024", NULL},
    {"2024", NULL},
    {"12:30", NULL},
    {"Marble 3 2024", NULL},
    {"1.2.3", NULL},
    {"0000-00-00", NULL},
};

static void test_date(void **state) {
    const struct spelling *row = *state;
    struct wf_date date;
    char buffer[WF_DATE_TEXT];
    assert_int_equal(
        wf_date_parse(wf_str_of(row->name), (struct wf_date_rules){.numbers = true}, &date),
        row->want != NULL);
    if (row->want)
        assert_string_equal(wf_date_text(&date, true, buffer).ptr, row->want);
}

static void test_quick_numbers_agree(void **state) {
    (void)state;
    unsigned seed = 1;
    int taken = 0;
    for (int round = 0; round < 200000; round++) {
        char text[16];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = rand_r(&seed) % 12 ? "0123456789./"[rand_r(&seed) % 12] : (char)rand_r(&seed);
        const struct wf_str cell = {text, (size_t)round % 10};
        struct wf_decimal quick;
        struct wf_number full;
        if (!wf_number_quick(cell, &quick))
            continue;
        taken++;
        assert_true(wf_number_parse(cell, WF_MARK_POINT, &full));
        assert_true(quick.units == full.value.units && quick.scale == full.value.scale);
    }
    assert_true(taken > 50000);
}

static void test_run_readers_agree(void **state) {
    (void)state;
    if (wf_best_run_reader() == wf_read_run_portable)
        skip();
    enum { COUNT = 23, STEP = 2, CELL_BYTES = 12 };
    unsigned seed = 1;
    for (int round = 0; round < 10000; round++) {
        char text[COUNT * CELL_BYTES];
        struct wf_str cells[COUNT * STEP] = {0};
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = rand_r(&seed) % 12 ? "0123456789./"[rand_r(&seed) % 12] : (char)rand_r(&seed);
        for (size_t i = 0; i < COUNT; i++)
            cells[i * STEP] = (struct wf_str){text + i * CELL_BYTES, (size_t)rand_r(&seed) % 11};
        struct wf_plain_number fast[COUNT], slow[COUNT];
        wf_best_run_reader()(cells, STEP, COUNT, fast);
        wf_read_run_portable(cells, STEP, COUNT, slow);
        assert_memory_equal(fast, slow, sizeof slow);
    }
}

static void test_quick_dates_agree(void **state) {
    (void)state;
    unsigned seed = 1;
    int taken = 0;
    for (int round = 0; round < 100000; round++) {
        char text[40];
        snprintf(text, sizeof text, "%04d-%02d-%02d %02d:%02d:%02d", rand_r(&seed) % 10000,
                 rand_r(&seed) % 14, rand_r(&seed) % 33, rand_r(&seed) % 26, rand_r(&seed) % 62,
                 rand_r(&seed) % 62);
        if (round % 3 == 0)
            text[rand_r(&seed) % 19] = (char)rand_r(&seed);
        const struct wf_str cell = {text, round % 2 ? 10 : 19};
        int32_t days;
        struct wf_date full;
        if (!wf_date_quick(cell, &days))
            continue;
        taken++;
        assert_true(wf_date_parse(cell, (struct wf_date_rules){0}, &full));
        assert_int_equal(days, full.days);
    }
    assert_true(taken > 30000);
}

static void test_weeks_match_the_c_library(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    for (int32_t days = -4000; days < 25000; days++) {
        char want[16];
        strftime(want, sizeof want, "%G-W%V", gmtime(&(time_t){(time_t)days * 86400}));
        assert_string_equal(wf_period_label(&arena, WF_WEEK, wf_period_of(WF_WEEK, days)), want);
    }
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(number_tests, numbers, test_number);
    ROW_TESTS(date_tests, dates, test_date);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_quick_numbers_agree),
        cmocka_unit_test(test_run_readers_agree),
        cmocka_unit_test(test_quick_dates_agree),
        cmocka_unit_test(test_weeks_match_the_c_library),
    };
    return cmocka_run_group_tests(number_tests, NULL, NULL) +
           cmocka_run_group_tests(date_tests, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
