#include "unit.h"

#include "lang/schema/regex.h"

static const struct wf_regex *regex_of(struct wf_arena *arena, const char *pattern) {
    struct wf_error err;
    const struct wf_regex *regex = wf_regex_compile(arena, wf_str_of(pattern), &err);
    if (!regex)
        fail_msg("%s", err.message);
    return regex;
}

static const struct search_case {
    const char *name, *pattern, *matched, *unmatched;
    bool anchored;
} searches[] = {
    {"searches", "b+", "abc", "ac", false},
    {"dollar_is_the_true_end", "^a$", "a", "a\n", true},
    {"dot_is_one_character", "^.$", "中", "ab", true},
    {"dot_stops_at_cr", "^a.b$", "a b", "a\rb", true},
    {"dot_stops_at_line_separator", "^a.b$", "a\tb", "a\u2028b", true},
    {"dot_in_class", "^[.]$", ".", "a", true},
    {"dot_all_flag", "(?s)^a.b$", "a\nb", "ab", true},
    {"dot_all_ends_with_its_group", "^(?s:(.))((?s).).$", "\r\ra", "\r\r\r", true},
    {"dot_all_turned_off", "(?s)^.(?i-s).$", "\ra", "\r\r", true},
    {"caseless_flag", "(?i)^é$", "É", "e", true},
    {"multiline_is_not_anchored", "(?m)^a$", "x\na\ny", "xa", false},
    {"digits_are_ascii", "^\\d$", "7", "٣", true},
    {"space_is_unicode", "^\\s$", "\u00a0", "s", true},
    {"not_space", "^\\S+$", "a中😀", "a\u3000b", true},
    {"not_space_in_class", "^[^\\S\\n]$", "\u2003", "\n", true},
    {"vertical_tab", "^\\v$", "\v", "\n", true},
    {"hyphen_after_set", "^[\\w-.]+$", "a-b.c", "a,b", true},
    {"hyphen_before_set", "^[+-\\d]+$", "+-1", ",", true},
    {"code_points", "^\\u4e2d\\u{4e2d}\\x{4e2d}\\x41$", "中中中A", "中", true},
    {"surrogate_pair", "^\\ud83d\\ude00$", "😀", "x", true},
    {"any_character_class", "^[^]$", "\n", "", true},
    {"long_category", "^\\p{Letter}\\p{gc=Nd}\\p{Script=Han}$", "é1中", "é1a", true},
    {"posix_class", "^[[:alpha:].]+$", "a.b", "a-b", true},
    {"quoted", "^\\Qa.b\\E$", "a.b", "axb", true},
    {"backreference", "^(a+)-\\1$", "aa-aa", "aa-a", true},
    {"leading_dot_star", ".*?b|c", "\nab", "a", false},
    {"half_anchored_alternatives", "^a|b$", "ax", "xa", false},
    {"anchored_alternatives", "^a$|^(b|c)$", "c", "ab", true},
    {"escaped_dollar", "^a\\$", "a$b", "a", false},
};

static void test_search(void **state) {
    const struct search_case *row = *state;
    struct wf_arena arena = {0};
    const struct wf_regex *regex = regex_of(&arena, row->pattern);
    assert_int_equal(wf_regex_search(regex, wf_str_of(row->matched)), WF_MATCH_YES);
    assert_int_equal(wf_regex_search(regex, wf_str_of(row->unmatched)), WF_MATCH_NO);
    assert_int_equal(wf_regex_is_anchored(regex), row->anchored);
    wf_arena_release(&arena);
}

static const struct refusal_case {
    const char *name, *pattern, *want;
} refusals[] = {
    {"open_group", "(a", "bad regular expression (a: missing closing parenthesis"},
    {"trailing_backslash", "a\\", "\\ at end of pattern"},
    {"open_property", "\\p{L", "malformed"},
    {"verb", "(*ACCEPT)a", "nothing to repeat"},
    {"single_byte", "\\C", "\\C"},
    {"count_without_lower_bound", "a{,5}", "as in {0,5}"},
    {"extended", "(?x)a", "not supported"},
    {"open_lookbehind", "(?<=a+)b", "lookbehind"},
};

static void test_refusal(void **state) {
    const struct refusal_case *row = *state;
    struct wf_arena arena = {0};
    struct wf_error err;
    assert_null(wf_regex_compile(&arena, wf_str_of(row->pattern), &err));
    assert_contains(err.message, row->want);
    wf_arena_release(&arena);
}

/* The subject is `length` times "a", then "!". */
static const struct cost_case {
    const char *name, *pattern;
    size_t length;
    enum wf_match want;
} costs[] = {
    {"exponential", "^(a+)+$", 60, WF_MATCH_TOO_COSTLY},
    {"quadratic_scan", "[a-z]+[0-9]", 100000, WF_MATCH_TOO_COSTLY},
    {"quadratic_count", "[a-z]{60000}[0-9]", 200000, WF_MATCH_TOO_COSTLY},
    {"linear_on_long_text", "^[a-z]+!$", 4 << 20, WF_MATCH_YES},
    {"linear_miss_on_long_text", ".*ab", 1 << 20, WF_MATCH_NO},
};

static void test_cost(void **state) {
    const struct cost_case *row = *state;
    struct wf_arena arena = {0};
    char *text = memset(wf_arena_alloc(&arena, row->length + 2, 1), 'a', row->length);
    text[row->length] = '!';
    assert_int_equal(wf_regex_search(regex_of(&arena, row->pattern), wf_str_of(text)), row->want);
    wf_arena_release(&arena);
}

static void test_sees_past_nul(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    assert_int_equal(wf_regex_search(regex_of(&arena, "^a$"), (struct wf_str){"a\0b", 3}),
                     WF_MATCH_NO);
    wf_arena_release(&arena);
}

/* Every short run of the pieces that the translator looks ahead from, cut off anywhere. */
static void test_fragments_compile_or_say_why(void **state) {
    (void)state;
    static const char *const pieces[] = {"",    "\\",  "\\p{", "gc=", "}", "\\ud83d", "\\x{",
                                         "\\Q", "\\s", "[",    "[:",  "]", "-",       "(?",
                                         "s",   ")",   ".*",   "?",   "{,"};
    const size_t count = WF_COUNT(pieces);
    for (size_t i = 0; i < count * count * count; i++) {
        struct wf_arena arena = {0};
        struct wf_error err;
        const char *pattern = wf_format(&arena, "%s%s%s", pieces[i % count],
                                        pieces[i / count % count], pieces[i / count / count]);
        const struct wf_regex *regex = wf_regex_compile(&arena, wf_str_of(pattern), &err);
        if (regex)
            assert_int_not_equal(wf_regex_search(regex, wf_str_of("s-]")), WF_MATCH_TOO_COSTLY);
        else
            assert_contains(err.message, pattern);
        wf_arena_release(&arena);
    }
}

int main(void) {
    ROW_TESTS(search_tests, searches, test_search);
    ROW_TESTS(refusal_tests, refusals, test_refusal);
    ROW_TESTS(cost_tests, costs, test_cost);
    const struct CMUnitTest others[] = {cmocka_unit_test(test_sees_past_nul),
                                        cmocka_unit_test(test_fragments_compile_or_say_why)};
    return cmocka_run_group_tests(search_tests, NULL, NULL) +
           cmocka_run_group_tests(refusal_tests, NULL, NULL) +
           cmocka_run_group_tests(cost_tests, NULL, NULL) +
           cmocka_run_group_tests(others, NULL, NULL);
}
