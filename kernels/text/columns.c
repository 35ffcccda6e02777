/* Which column holds the texts, judged by its header and by the first rows. */
#include "base/map.h"
#include "text/text_tools.h"
#include "text/texts.h"
#include "text/words.h"

#include <stdlib.h>
#include <strings.h>

enum {
    SAMPLE_ROWS = 2000,
    EXAMPLE_BYTES = 160,
    MEASURED_BYTES = 2000,
    PROSE_WORDS = 3,
    RECENT_CELLS = 64
};

bool wf_is_text_header(struct wf_str name) {
    static const char *const names[] = {
        "text",        "texts",      "comment",  "comments", "review", "reviews",  "review_text",
        "review text", "reviewtext", "feedback", "content",  "body",   "message",  "tweet",
        "opinion",     "sentence",   "评论",     "评价",     "内容",   "评论内容", "评价内容",
        "文本",        "正文",       "留言",     "反馈",     "意见",   "評論",     "內容"};
    for (size_t i = 0; i < WF_COUNT(names); i++)
        if (strlen(names[i]) == name.len && strncasecmp(name.ptr, names[i], name.len) == 0)
            return true;
    return false;
}

struct profile {
    size_t column;
    const char *example;
    double words, han_words, filled; /* a Chinese character is half a word */
    double fresh_words;              /* outside repeated cells, such as a product's long name */
    uint64_t recent[RECENT_CELLS];   /* hashes */
    bool named;
};

struct survey {
    struct wf_arena *arena;
    struct profile *profiles;
    size_t count, rows;
};

static void measure(struct wf_arena *arena, struct profile *profile, struct wf_str cell) {
    cell = wf_str_trim(cell);
    if (!cell.len)
        return;
    profile->filled++;
    if (!profile->example)
        profile->example = wf_format(arena, "%.*s%s", (int)wf_utf8_cut(cell, EXAMPLE_BYTES),
                                     cell.ptr, cell.len > EXAMPLE_BYTES ? "…" : "");
    const double words_before = profile->words;
    bool in_word = false;
    for (size_t at = 0, length = 1; at < cell.len && at < MEASURED_BYTES && length; at += length) {
        uint32_t code = 0;
        length = wf_utf8_decode((struct wf_str){cell.ptr + at, cell.len - at}, &code);
        const bool letter = code >= 0xC0 || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
        profile->words += wf_is_han(code) ? 0.5 : letter && !in_word;
        profile->han_words += wf_is_han(code) ? 0.5 : 0;
        in_word = code > ' ' && (in_word || letter);
    }
    const uint64_t hash = wf_quick_hash(cell);
    if (profile->recent[hash % RECENT_CELLS] != hash)
        profile->fresh_words += profile->words - words_before;
    profile->recent[hash % RECENT_CELLS] = hash;
}

static bool sample_row(void *context, const struct wf_row *row, struct wf_error *err) {
    struct survey *survey = context;
    for (size_t i = 0; i < survey->count; i++)
        measure(survey->arena, &survey->profiles[i], row->cells[i]);
    return ++survey->rows < SAMPLE_ROWS || WF_FAIL(err, WF_ERR_LIMIT, "the sample is complete");
}

static int likeliest_first(const void *left, const void *right) {
    const struct profile *a = left, *b = right;
    if (a->named != b->named)
        return a->named ? -1 : 1;
    if (a->fresh_words != b->fresh_words)
        return a->fresh_words > b->fresh_words ? -1 : 1;
    return a->column < b->column ? -1 : 1;
}

/* Keeps the profiles that `least_words` a cell would pass, or whose header names the text. */
static size_t keep_likely(struct survey *survey, double least_words) {
    size_t kept = 0;
    for (size_t i = 0; i < survey->count; i++) {
        const struct profile profile = survey->profiles[i];
        if (profile.words > 0 && (profile.named || profile.words >= least_words * profile.filled))
            survey->profiles[kept++] = profile;
    }
    return kept;
}

/* The columns that may hold the texts, likeliest first: at least one, or just the call's. */
static bool find_candidates(struct wf_texts *texts, struct survey *survey, struct wf_error *err) {
    struct wf_arena *arena = texts->call->arena;
    const char *asked = wf_get_text(texts->call->args, "column");
    *survey = (struct survey){.arena = arena,
                              .profiles = WF_NEW_ARRAY(arena, struct profile, texts->width + 1),
                              .count = texts->width};
    if ((asked && !wf_texts_find(texts, asked, &texts->column, err)) ||
        (!wf_texts_each(texts, sample_row, survey, err) && survey->rows < SAMPLE_ROWS))
        return false;
    size_t named = 0;
    for (size_t i = 0; i < survey->count; i++) {
        struct profile *profile = &survey->profiles[i];
        profile->column = i;
        profile->named = wf_is_text_header(wf_str_of(wf_texts_name(texts, i))) &&
                         (profile->words > 0 || !survey->rows);
        named += profile->named;
    }
    if (asked || texts->width == 1) {
        survey->profiles[0] = survey->profiles[texts->column];
        survey->count = 1;
        return true;
    }
    qsort(survey->profiles, survey->count, sizeof *survey->profiles, likeliest_first);
    size_t kept = keep_likely(survey, PROSE_WORDS);
    kept = kept ? kept : keep_likely(survey, 0);
    /* The header settles it, unless it stands over labels ("Review": "good") beside real prose. */
    bool settled = named == 1;
    for (size_t i = 1; i < kept && settled; i++)
        settled = survey->profiles[i].fresh_words < 2 * survey->profiles[0].fresh_words;
    survey->count = settled ? 1 : kept;
    if (survey->count)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "no column holds text in the first %zu rows", survey->rows);
    wf_error_hint(err, "name the column with `column`; data.inspect shows what each one holds");
    return false;
}

static const char *candidate_names(const struct wf_texts *texts, const struct survey *survey) {
    struct wf_buf names = {0};
    for (size_t i = 0; i < survey->count; i++)
        wf_buf_printf(&names, "%s'%s'", i ? ", " : "",
                      wf_texts_name(texts, survey->profiles[i].column));
    return wf_buf_finish(&names, survey->arena);
}

bool wf_texts_choose(struct wf_texts *texts, struct wf_error *err) {
    const char *asked = wf_get_text(texts->call->args, "column");
    if (asked || texts->width == 1)
        return !asked || wf_texts_find(texts, asked, &texts->column, err);
    struct survey survey;
    if (!find_candidates(texts, &survey, err))
        return false;
    texts->column = survey.profiles[0].column;
    if (survey.count == 1)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "several columns hold text: %s",
                 candidate_names(texts, &survey));
    wf_error_hint(err, "choose one with `column`, such as column=%s",
                  wf_shell_quote(survey.arena, wf_texts_name(texts, texts->column)));
    return false;
}

const struct wf_value *wf_text_columns(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    struct wf_texts texts;
    struct survey survey;
    if (!wf_texts_open(&texts, call, err) || !find_candidates(&texts, &survey, err))
        return NULL;
    struct wf_list_builder names = {.arena = arena}, columns = {.arena = arena};
    for (size_t i = 0; i < survey.count; i++) {
        const struct profile *profile = &survey.profiles[i];
        const struct wf_value *name = wf_string(arena, wf_texts_name(&texts, profile->column));
        wf_list_add(&names, name);
        wf_list_add(
            &columns,
            WF_OBJECT_OF(arena, {"name", name},
                         {"example", wf_string(arena, profile->example ? profile->example : "")}));
    }
    const bool chinese = survey.profiles[0].han_words * 2 > survey.profiles[0].words;
    return WF_OBJECT_OF(
        arena, {"names", wf_list_done(&names)}, {"columns", wf_list_done(&columns)},
        {"language", wf_string(arena, chinese ? "zh" : "en")},
        {"file", wf_string(arena, wf_path_name(wf_get_text(call->args, "path")))},
        {"summary", wf_stringf(arena, "The texts are in %s%s.", survey.count > 1 ? "one of " : "",
                               candidate_names(&texts, &survey))});
}
