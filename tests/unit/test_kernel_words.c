#include "unit.h"

#include "text/words.h"

static const char *split(struct wf_arena *arena, struct wf_words *words, const char *text) {
    struct wf_error err;
    assert_true(wf_words_split(words, wf_str_of(text), &err));
    struct wf_buf out = {0};
    for (size_t i = 0; i < words->count; i++)
        wf_buf_printf(&out, "%s%.*s", i ? "|" : "", (int)words->tokens[i].len,
                      words->tokens[i].ptr);
    return wf_buf_finish(&out, arena);
}

static const struct split_case {
    const char *name, *text, *want;
} splits[] = {
    {"no_space_after_a_stop", "Good.Bad, UGLY!", "good|.|bad|,|ugly|!"},
    {"apostrophes", "Don’t say 'no' to the 80's", "don't|say|no|to|the|80|s"},
    {"numbers_end_no_sentence", "3.5 of 1,000", "3|5|of|1|000"},
    {"links", "see https://example.com/great?x=1 or www.example.com/bad now", "see|or|now"},
    {"accents_and_case", "CAFE\u0301 Straße", "café|strasse"},
    {"full_width", "ＧＯＯＤ，ｏｋ。", "good|,|ok|."},
    {"chinese_words", "酒店的wifi房间。", "酒店|的|wifi|房间|."},
    {"emoji", "ok👍🏽 :) :-(", "ok|👍|🏽|🙂|🙁"},
};

static void test_splits(void **state) {
    const struct split_case *row = *state;
    struct wf_arena arena = {0};
    struct wf_words words = {0};
    assert_string_equal(split(&arena, &words, row->text), row->want);
    wf_words_free(&words);
    wf_arena_release(&arena);
}

static void test_fast_paths_agree_with_icu(void **state) {
    (void)state;
    static const char *const pieces[] = {"a",  "Z",    "Word", "7",  "'", "'", " ", "’",     "é",
                                         "好", "酒店", "，",   "Ａ", "👍", "…", "—", "\u00A0"};
    struct wf_words fast = {0}, slow = {.icu_only = true};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct wf_arena arena = {0};
        struct wf_buf text = {0};
        for (int i = 0; i < round % 24; i++) {
            seed = seed * 6364136223846793005U + 1442695040888963407U;
            if (seed >> 62 == 0)
                wf_buf_putc(&text, (char)(1 + (seed >> 32) % 127));
            else
                wf_buf_puts(&text, pieces[(seed >> 32) % (round % 2 ? WF_COUNT(pieces) : 7)]);
        }
        const char *sample = wf_buf_finish(&text, &arena);
        fast.by_character = slow.by_character = round % 5 == 0;
        assert_string_equal(split(&arena, &fast, sample), split(&arena, &slow, sample));
        wf_arena_release(&arena);
    }
    wf_words_free(&fast);
    wf_words_free(&slow);
}

static void test_sentiment_needs_no_icu_for_english_or_chinese(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_words words = {.by_character = true};
    assert_string_equal(split(&arena, &words, "It’s 很好👍"), "it's|很|好|👍");
    assert_null(words.icu);
    wf_words_free(&words);
    wf_arena_release(&arena);
}

int main(void) {
    ROW_TESTS(rows, splits, test_splits);
    const struct CMUnitTest others[] = {
        cmocka_unit_test(test_fast_paths_agree_with_icu),
        cmocka_unit_test(test_sentiment_needs_no_icu_for_english_or_chinese)};
    return cmocka_run_group_tests(rows, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}
