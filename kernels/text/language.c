#include "text/language.h"

#include "base/dynlib.h"

#include <pthread.h>
#include <stdlib.h>

enum { JUDGED_BYTES = 600, POOLED_BYTES = 100, LEAST_WORDS = 5, NAMED_LANGUAGES = 3 };
enum { FIRST_GREEK_BYTE = 0xCE }; /* in UTF-8, Latin letters start with lower bytes */
enum { LONE_NEGATION = -50 };     /* as a score; "no" is a word of many languages */
enum { FAMILIAR = -1, UNSURE = -2 };

/* Compact Language Detector 2 is a C++ library, whose plain functions C can call by their linker
 * names. It is loaded for the first text that is not plainly English or Chinese. */
static struct detector {
    int (*detect)(const char *text, int length, bool is_plain_text, const void *hints, int flags,
                  int languages[3], int percents[3], double scores[3], void *chunks,
                  int *letter_bytes, bool *is_reliable, int *valid_bytes);
    const char *(*name)(int language);
    const char *(*code)(int language);
    bool loaded;
    struct wf_error err;
} detector;

static void load_detector(void) {
    static const struct wf_symbol symbols[] = {
        {"_ZN4CLD233ExtDetectLanguageSummaryCheckUTF8EPKcibPKNS_8CLDHintsEiPNS_"
         "8LanguageEPiPdPSt6vec"
         "torINS_11ResultChunkESaISA_EES7_PbS7_",
         offsetof(struct detector, detect)},
        {"_ZN4CLD212LanguageNameENS_8LanguageE", offsetof(struct detector, name)},
        {"_ZN4CLD212LanguageCodeENS_8LanguageE", offsetof(struct detector, code)},
    };
    detector.loaded =
        wf_dynlib_load("libcld2.so.0", symbols, WF_COUNT(symbols), &detector, &detector.err);
}

static bool need_detector(struct wf_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_detector);
    if (!detector.loaded)
        *err = detector.err;
    return detector.loaded;
}

/* The main language of `text` and its share, or FAMILIAR or UNSURE. */
static int detect(struct wf_str text, int *percent) {
    char padded[WF_POOL_BYTES + 8]; /* it may look just past the end */
    memset(mempcpy(padded, text.ptr, text.len), 0, 8);
    int languages[3], percents[3] = {0}, letter_bytes, valid_bytes;
    double scores[3];
    bool reliable = false;
    detector.detect(padded, (int)text.len, true, NULL, 0, languages, percents, scores, NULL,
                    &letter_bytes, &reliable, &valid_bytes);
    *percent = percents[0];
    const char *code = reliable ? detector.code(languages[0]) : "un";
    if (strcmp(code, "un") == 0 || strncmp(code, "xx", 2) == 0)
        return UNSURE;
    return strcmp(code, "en") == 0 || strncmp(code, "zh", 2) == 0 ? FAMILIAR : languages[0];
}

/* Most English has a word that other languages lack, which saves asking the detector. */
static bool is_plainly_english(const struct wf_words *words) {
    static const char common[][8] = {"the", "and", "this", "it",   "with", "very", "you",  "that",
                                     "not", "but", "my",   "they", "were", "from", "would"};
    for (size_t i = 0; i < words->count; i++)
        for (size_t k = 0; k < WF_COUNT(common); k++)
            if (words->tokens[i].head == wf_load_eight(common[k]))
                return true;
    return false;
}

/* Japanese has Chinese characters too, but never without its own syllables. */
static bool is_plainly_chinese(const struct wf_words *words) {
    size_t han = 0;
    for (size_t i = 0; i < words->count; i++) {
        if (words->tokens[i].ptr[0] == '\xE3')
            return false;
        han += words->tokens[i].kind == WF_TOKEN_HAN;
    }
    return han * 2 > words->count;
}

static void count_language(struct wf_census *census, int language, int64_t texts) {
    struct wf_language_count *count = census->languages;
    while (count < census->languages + WF_MAX_LANGUAGES - 1 && count->texts &&
           count->language != language)
        count++;
    if (!count->texts || count->language == language)
        *count = (struct wf_language_count){language, count->texts + texts};
    census->foreign += texts;
}

static void add_to_pool(struct wf_census *census, struct wf_str text) {
    const size_t room = WF_POOL_BYTES - census->pool_length;
    if (room < 2)
        return;
    text.len = wf_utf8_cut(text, room - 1);
    *(char *)mempcpy(census->pool + census->pool_length, text.ptr, text.len) = ' ';
    census->pool_length += text.len + 1;
}

bool wf_census_take(struct wf_census *census, struct wf_str text, const struct wf_words *words,
                    int64_t score, bool *foreign, struct wf_error *err) {
    census->texts++;
    score = score == LONE_NEGATION ? 0 : score;
    *foreign = false;
    if (is_plainly_english(words) || (!words->is_ascii && is_plainly_chinese(words)))
        return true;
    size_t count = 0;
    bool latin = true; /* another script tells the language at once */
    for (const struct wf_token *token = words->tokens; token < words->tokens + words->count;
         token++)
        if (token->kind <= WF_TOKEN_HAN) {
            count++;
            latin &= (unsigned char)*token->ptr < FIRST_GREEK_BYTE;
        }
    const bool too_short = latin && count < LEAST_WORDS;
    if (!count || (too_short && score))
        return true;
    if (!need_detector(err))
        return false;
    int percent;
    const int language =
        too_short ? UNSURE
                  : detect((struct wf_str){text.ptr, wf_utf8_cut(text, JUDGED_BYTES)}, &percent);
    *foreign = language >= 0;
    if (*foreign) {
        count_language(census, language, 1);
    } else if (language == UNSURE && !score) {
        census->unsure++;
        add_to_pool(census, (struct wf_str){text.ptr, wf_utf8_cut(text, POOLED_BYTES)});
    }
    return true;
}

void wf_census_add(struct wf_census *total, const struct wf_census *part) {
    total->texts += part->texts;
    total->unsure += part->unsure;
    for (size_t i = 0; i < WF_MAX_LANGUAGES && part->languages[i].texts; i++)
        count_language(total, part->languages[i].language, part->languages[i].texts);
    if (part->pool_length)
        add_to_pool(total, (struct wf_str){part->pool, part->pool_length});
}

static int commonest_first(const void *left, const void *right) {
    const struct wf_language_count *a = left, *b = right;
    return a->texts != b->texts ? (a->texts > b->texts ? -1 : 1) : a->language - b->language;
}

/* "German, French and other languages" */
static const char *language_names(struct wf_census census, struct wf_arena *arena) {
    const struct wf_language_count *counts = census.languages;
    qsort(census.languages, WF_MAX_LANGUAGES, sizeof *counts, commonest_first);
    size_t named = 1;
    int64_t covered = counts[0].texts;
    for (; named < NAMED_LANGUAGES && counts[named].texts * 20 > census.foreign; named++)
        covered += counts[named].texts;
    const bool has_others = (census.foreign - covered) * 10 > census.foreign;
    struct wf_buf text = {0};
    for (size_t i = 0; i < named; i++) {
        const char *name = detector.name(counts[i].language);
        wf_buf_puts(&text, !i ? "" : i + 1 < named || has_others ? ", " : " and ");
        for (const char *at = name; *at; at++)
            wf_buf_putc(&text, *at == '_'                   ? ' '
                               : at > name && at[-1] != '_' ? (char)(*at | ' ')
                                                            : *at);
    }
    wf_buf_puts(&text, has_others ? " and other languages" : "");
    return wf_buf_finish(&text, arena);
}

bool wf_census_check(const struct wf_census *census, const struct wf_kernel_call *call,
                     struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    struct wf_census all = *census;
    int percent = 0;
    const int pooled =
        all.unsure ? detect((struct wf_str){all.pool, all.pool_length}, &percent) : UNSURE;
    if (pooled >= 0)
        count_language(&all, pooled, (all.unsure * percent + 50) / 100);
    const bool skips = wf_get_bool(call->args, "skip_other_languages", false);
    if (!all.foreign || (skips ? census->foreign < all.texts : all.foreign * 5 < all.texts))
        return true;
    wf_error_set(err, WF_ERR_INPUT,
                 "the texts are in %s (about %s of %s), and sentiment has a lexicon only for "
                 "English and Chinese",
                 language_names(all, arena), wf_grouped(arena, all.foreign),
                 wf_grouped(arena, all.texts));
    /* With more, the rest is mostly the same language in texts too short to tell. */
    wf_error_hint(err,
                  "give text.sentiment a `lexicon` for that language, or run opinion-report "
                  "with a model, which labels up to 2,000 texts%s",
                  all.foreign * 3 < all.texts * 2 && !skips
                      ? "; `skip_other_languages` counts only the rest"
                      : "");
    return false;
}

const char *wf_census_warning(const struct wf_census *census, struct wf_arena *arena) {
    return census->foreign
               ? wf_format(arena, " Left out %s in %s.", wf_counted(arena, census->foreign, "text"),
                           language_names(*census, arena))
               : "";
}
