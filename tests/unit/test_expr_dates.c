#include "expr_rows.h"

#define BERLIN ", 'Europe/Berlin')"

/* Berlin's clocks go from 02:00 to 03:00 on 2026-03-29, and from 03:00 to 02:00 on 2026-10-25. */
static const struct expr_row rows[] = {
    {"date_add('2026-03-08', '-7d')", "2026-03-01"},
    {"date_add('2024-01-31', '1mo')", "2024-02-29"},
    {"date_add('2024-02-29', '+1 year')", "2025-02-28"},
    {"date_add('2026-03-31', '-13mo1w')", "2025-02-21"},
    {"date_add('2026-03-01', '1h30m')", "2026-03-01T01:30:00Z"},
    {"date_add('2026-03-01T09:30:00.250Z', '-1.5s')", "2026-03-01T09:29:58.750Z"},
    {"date_add('2026-03-28 09:00:00+01', '1d')", "2026-03-29T09:00:00+01:00"},
    {"date_add('2026-03-28T09:00', '2w')", "2026-04-11T09:00:00"},
    {"date_add('2026-03-28T09:00+01:00', '1d'" BERLIN, "2026-03-29T09:00:00+02:00"},
    {"date_add('2026-03-28T09:00+01:00', '24h'" BERLIN, "2026-03-29T10:00:00+02:00"},
    {"date_add('2026-03-28T02:30+01:00', '1d'" BERLIN, "2026-03-29T03:30:00+02:00"},
    {"date_add('2026-10-26T02:30+01:00', '-1d'" BERLIN, "2026-10-25T02:30:00+02:00"},
    {"date_add('2026-03-28', '2d'" BERLIN, "2026-03-30"},
    {"date_add('9999-12-31', '1d')",
     "! date_add('9999-12-31', '1d'): the result lies outside the years 1 to 9999"},
    {"date_add('2026-02-29', '1d')",
     "! date_add('2026-02-29', '1d'): '2026-02-29' is not a date or a time // write '2026-03-01' "
     "or '2026-03-01T09:30:00Z'; parse_date reads other spellings"},
    {"date_add('2026-02-01', '1M')",
     "! date_add('2026-02-01', '1M'): '1M' is not an amount of "
     "time // write '-7d' or '1h30m': s, m and h, or whole d, w, mo and y"},

    {"string(date_diff('2026-03-01T12:00Z', '2026-03-01T11:30+01:00', 'hours'))", "1.5"},
    {"string(date_diff('2026-03-01', '2026-03-08', 'days'))", "-7"},
    {"string(date_diff('2026-03-30', '2026-03-29', 'hours'" BERLIN ")", "23"},
    {"string(date_diff('2026-03-29T22:00Z', '2026-03-28T23:00Z', 'days'" BERLIN ")", "1"},
    {"string(date_diff('2026-02-28', '2026-01-31', 'months'))", "1"},
    {"string(date_diff('2000-06-15', '2026-06-14', 'years'))", "-25"},

    {"date_trunc('2026-01-01', 'week')", "2025-12-29"},
    {"date_trunc('2026-08-09T10:11:12.5-04:00', 'quarter')", "2026-07-01T00:00:00-04:00"},
    {"date_trunc('2026-03-29T21:59Z', 'week'" BERLIN, "2026-03-23T00:00:00+01:00"},
    {"date_trunc('2026-03-29T22:00Z', 'week'" BERLIN, "2026-03-30T00:00:00+02:00"},
    {"date_trunc('2026-10-25T01:30Z', 'hour'" BERLIN, "2026-10-25T02:00:00+01:00"},
    {"date_trunc('2018-11-04T15:00Z', 'day', 'America/Sao_Paulo')", "2018-11-04T01:00:00-02:00"},
    {"date_trunc('2026-01-01T00:10Z', 'hour', 'Asia/Kolkata')", "2026-01-01T05:00:00+05:30"},
    {"date_trunc('2026-01-01', 'day', 'berlin')",
     "! date_trunc('2026-01-01', 'day', 'berlin'): there is no time zone 'berlin' // did you mean "
     "'Europe/Berlin'?"},
    {"date_trunc('2026-01-01', 'day', 'Europe/../UTC')",
     "! date_trunc('2026-01-01', 'day', 'Europe/../UTC'): there is no time zone 'Europe/../UTC' // "
     "name it as in 'Europe/Berlin' or 'UTC'"},

    {"format_date('2027-01-03T23:30Z', '%a %-d %B %G-W%V %T %Z %:z'" BERLIN,
     "Mon 4 January 2027-W01 00:30:00 CET +01:00"},
    {"format_date('2026-03-09', '%F %I%p %z', 'America/New_York')", "2026-03-09 12AM -0400"},
    {"format_date('1969-12-31T23:59:59.5Z', '%s %f %Z 100%%')", "-1 500000 UTC 100%"},
    {"format_date('2026-03-09', 'YYYY')",
     "! format_date('2026-03-09', 'YYYY'): the format has no "
     "field // a format is written as in '%Y-%m-%d %H:%M:%S' or '%d %B %Y'"},

    {"parse_date(' 9.3.2026 ', '%d.%m.%Y')", "2026-03-09"},
    {"parse_date('SEPT 2026', '%b %Y')", "2026-09-01"},
    {"parse_date('3/9/26 12:05 am', '%m/%d/%y %I:%M %p')", "2026-03-09T00:05:00Z"},
    {"parse_date('Mon, 09 Mar 2026 14:05:00 -0500', '%a, %d %b %Y %T %z')",
     "2026-03-09T14:05:00-05:00"},
    {"parse_date('2026-07-01 09:00', '%F %H:%M'" BERLIN, "2026-07-01T09:00:00+02:00"},
    {"parse_date('1772357400', '%s')", "2026-03-01T09:30:00Z"},
    {"parse_date('1772357400000', '%s')",
     "! parse_date('1772357400000', '%s'): '1772357400000' does not fit the format '%s'"},
    {"parse_date('31.02.2026', '%d.%m.%Y')",
     "! parse_date('31.02.2026', '%d.%m.%Y'): '31.02.2026' names a day or a time that does not "
     "exist, in the format '%d.%m.%Y'"},
    {"parse_date('Tue 2026-03-09', '%a %F')",
     "! parse_date('Tue 2026-03-09', '%a %F'): 'Tue 2026-03-09' names the wrong day of the week "
     "for its date, in the format '%a %F'"},
    {"parse_date('9/3/26', '%d/%m/%Y')",
     "! parse_date('9/3/26', '%d/%m/%Y'): '9/3/26' does not fit the format '%d/%m/%Y'"},

    {"string('2026-03-02' >= '2026-03-02T00:00:00+09:00' && '2026-03-02T00:00:00-05:00' <= "
     "'2026-03-02' && "
     "'2026-03-02' > '2026-03-01T23:30:00-05:00' && '2026-03-02' < '2026-03-02T00:30:00+09:00')",
     "true"},
    {"string(['2026-03-01T23:30:00Z' > '2026-03-02T00:00:00+01:00', "
     "'2026-03-01T09:00:00Z' < '2026-03-01T09:00:00.250Z', '2026-03-01' < '2026-03-01T00:01Z'])",
     "[true,true,true]"},
    {"join(sort(['2026-03-01T08:30Z', '2026-03-01 09:00+01']))",
     "2026-03-01 09:00+01, 2026-03-01T08:30Z"},
    {"max('2026-03-01T08:30Z', '2026-03-01T09:00+01:00')", "2026-03-01T08:30Z"},
};

static void test_row(void **state) {
    const struct expr_row *row = *state;
    struct wf_arena arena = {0};
    const char *want = row->want[0] == '!' ? row->want : wf_format(&arena, "\"%s\"", row->want);
    assert_string_equal(evaluate_text(&arena, row->name, "{}"), want);
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(row_tests, rows, test_row);
    return cmocka_run_group_tests(row_tests, NULL, NULL);
}
