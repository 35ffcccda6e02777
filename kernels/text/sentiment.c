#include "table/tools/csv_write.h"
#include "text/batches.h"
#include "text/handover.h"
#include "text/language.h"
#include "text/lexicon.h"
#include "text/text_tools.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_EXAMPLES = 20, DEFAULT_EXAMPLES = 3, EXAMPLE_BYTES = 400 };
static const int64_t BLANK = INT64_MIN; /* in place of a score */

struct example {
    int64_t score;
    char text[EXAMPLE_BYTES + sizeof "…"];
};

struct examples {
    struct example items[MAX_EXAMPLES + 1]; /* strongest first */
    size_t count;
};

struct tally {
    struct wf_lexicon lexicon;
    bool knows_language; /* the caller gave the lexicon */
    struct wf_census census;
    struct wf_handover handover;
    struct wf_csv_writer *csv;
    int64_t counts[WF_MOODS], blank;
    size_t wanted_examples;
    struct examples examples[WF_NEUTRAL];
};

struct scored {
    int64_t *scores;
    struct wf_census census;
};

static bool score_batch(const void *context, struct wf_batch *batch, struct wf_words *words,
                        struct wf_error *err) {
    const struct tally *tally = context;
    struct scored *scored = batch->result = WF_NEW(&batch->arena, struct scored);
    int64_t *scores = scored->scores = WF_NEW_ARRAY(&batch->arena, int64_t, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        const struct wf_str text = wf_str_trim(wf_batch_cell(batch, row, batch->column));
        if (!wf_words_split(words, text, err))
            return false;
        scores[row] = text.len ? wf_lexicon_score(&tally->lexicon, words) : BLANK;
        bool foreign = false;
        if (text.len && !tally->knows_language &&
            !wf_census_take(&scored->census, text, words, scores[row], &foreign, err))
            return false;
        scores[row] = foreign ? WF_NO_LABEL : scores[row];
    }
    return true;
}

static void offer_example(struct examples *best, size_t wanted, int64_t score, struct wf_str text) {
    size_t place = best->count;
    while (place > 0 && llabs(best->items[place - 1].score) < llabs(score))
        place--;
    if (place >= wanted)
        return;
    struct example example = {.score = score};
    text = wf_str_trim(text);
    const size_t length = wf_utf8_cut(text, EXAMPLE_BYTES);
    memcpy(example.text, text.ptr, length);
    if (length < text.len)
        memcpy(example.text + length, "…", sizeof "…");
    for (size_t i = 0; i < best->count; i++)
        if (strcmp(best->items[i].text, example.text) == 0)
            return;
    memmove(&best->items[place + 1], &best->items[place], (best->count - place) * sizeof example);
    best->items[place] = example;
    best->count += best->count < wanted;
}

/* Written from the end of `room`; printf would take longer than scoring the text did. */
static struct wf_str hundredths(char room[32], int64_t score) {
    char *end = room + 32, *at = end;
    int digits = 0;
    for (int64_t rest = llabs(score); rest || digits < 3; rest /= 10) {
        *--at = (char)('0' + rest % 10);
        if (++digits == 2)
            *--at = '.';
    }
    if (score < 0)
        *--at = '-';
    return (struct wf_str){at, (size_t)(end - at)};
}

static void write_batch(void *context, const struct wf_batch *batch) {
    struct tally *tally = context;
    const struct scored *scored = batch->result;
    wf_census_add(&tally->census, &scored->census);
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t column = 0; column < batch->width; column++)
            wf_csv_cell(tally->csv, wf_batch_cell(batch, row, column));
        const struct wf_str text = wf_batch_cell(batch, row, batch->column);
        int64_t score = scored->scores[row];
        score = score == BLANK ? BLANK : wf_handover_take(&tally->handover, text, score);
        const enum wf_mood mood = wf_mood_of(score);
        const bool labelled = score != BLANK && score != WF_NO_LABEL;
        char room[32];
        wf_csv_cell(tally->csv, wf_str_of(labelled ? wf_mood_names[mood] : ""));
        wf_csv_cell(tally->csv, labelled ? hundredths(room, score) : wf_str_of(""));
        wf_csv_end_row(tally->csv);
        tally->blank += score == BLANK;
        tally->counts[mood] += labelled;
        if (labelled && mood != WF_NEUTRAL)
            offer_example(&tally->examples[mood], tally->wanted_examples, score, text);
    }
}

static bool has_column(const struct wf_texts *texts, const char *name) {
    for (size_t i = 0; i < texts->width; i++)
        if (strcasecmp(wf_texts_name(texts, i), name) == 0)
            return true;
    return false;
}

/* A column of the file that has one of our names keeps its cells under another. */
static const char *name_in_csv(const struct wf_texts *texts, size_t column) {
    const char *name = wf_texts_name(texts, column);
    if (strcasecmp(name, "sentiment") == 0 || strcasecmp(name, "sentiment_score") == 0)
        while (has_column(texts, name))
            name = wf_format(texts->call->arena, "original_%s", name);
    return name;
}

static void write_header(struct wf_csv_writer *csv, const struct wf_texts *texts) {
    for (size_t i = 0; i < texts->width; i++)
        wf_csv_cell(csv, wf_str_of(name_in_csv(texts, i)));
    wf_csv_cell(csv, wf_str_of("sentiment"));
    wf_csv_cell(csv, wf_str_of("sentiment_score"));
    wf_csv_end_row(csv);
}

static const struct wf_value *examples_value(struct wf_arena *arena, const struct examples *best) {
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < best->count; i++)
        wf_list_add(&list,
                    WF_OBJECT_OF(arena, {"text", wf_string(arena, best->items[i].text)},
                                 {"score", wf_float(arena, (double)best->items[i].score / 100)}));
    return wf_list_done(&list);
}

static const struct wf_value *output_of(const struct tally *tally, const struct wf_texts *texts,
                                        const char *path) {
    struct wf_arena *arena = texts->call->arena;
    struct wf_object_builder output = {.arena = arena};
    const int64_t rows =
        tally->counts[WF_POSITIVE] + tally->counts[WF_NEGATIVE] + tally->counts[WF_NEUTRAL];
    struct wf_buf summary = {0};
    wf_buf_printf(&summary, "%s:", wf_counted(arena, rows, "text"));
    wf_object_put(&output, "rows", wf_int(arena, rows));
    for (int mood = 0; mood < WF_MOODS; mood++) {
        const int64_t count = tally->counts[mood];
        const double share = rows ? round(1000.0 * (double)count / (double)rows) / 10 : 0;
        wf_object_put(&output, wf_mood_names[mood], wf_int(arena, count));
        wf_object_put(&output, wf_format(arena, "%s_pct", wf_mood_names[mood]),
                      wf_float(arena, share));
        wf_buf_printf(&summary, " %s %s (%g%%)%c", wf_grouped(arena, count), wf_mood_names[mood],
                      share, mood == WF_NEUTRAL ? '.' : ',');
    }
    if (tally->blank)
        wf_buf_printf(&summary, " %s had no text.", wf_counted(arena, tally->blank, "row"));
    const struct wf_handover *handover = &tally->handover;
    if (!handover->labels)
        wf_buf_puts(&summary, wf_census_warning(&tally->census, arena));
    else if (handover->unlabelled)
        wf_buf_printf(&summary, " %s got no label.",
                      wf_counted(arena, handover->unlabelled, "text"));
    wf_buf_puts(&summary, wf_texts_warning(texts));
    wf_object_put(&output, "blank", wf_int(arena, tally->blank));
    wf_object_put(&output, "other_language",
                  wf_int(arena, handover->labels ? handover->unlabelled : tally->census.foreign));
    wf_object_put(&output, "column", wf_string(arena, name_in_csv(texts, texts->column)));
    wf_object_put(&output, "most_positive", examples_value(arena, &tally->examples[WF_POSITIVE]));
    wf_object_put(&output, "most_negative", examples_value(arena, &tally->examples[WF_NEGATIVE]));
    wf_object_put(&output, "path", wf_string(arena, path));
    wf_texts_report(texts, &output);
    wf_object_put(&output, "summary", wf_string(arena, wf_buf_finish(&summary, arena)));
    return wf_object_done(&output);
}

/* Labels take the lexicon's place, if they are for these texts and leave few of them out. */
static bool check_labels(const struct tally *tally, const struct wf_kernel_call *call,
                         struct wf_error *err) {
    const struct wf_handover *handover = &tally->handover;
    if (handover->labels->count != handover->seen)
        return WF_FAIL(err, WF_ERR_INPUT, "`labels` has %zu items, but the file has %zu texts",
                       handover->labels->count, handover->seen);
    return (size_t)handover->unlabelled * 5 < handover->seen ||
           wf_census_check(&tally->census, call, err);
}

/* Reads the texts, and writes their labels to `path`. NULL on failure. */
static struct tally *label_texts(struct wf_kernel_call *call, struct wf_handover handover,
                                 struct wf_texts *texts, const char *path, struct wf_error *err) {
    struct tally *tally = WF_NEW(call->arena, struct tally);
    const size_t examples = (size_t)wf_get_int(call->args, "examples", DEFAULT_EXAMPLES);
    tally->wanted_examples = examples < MAX_EXAMPLES ? examples : MAX_EXAMPLES;
    tally->knows_language = wf_get_text(call->args, "lexicon") != NULL;
    tally->handover = handover;
    if (!wf_texts_open(texts, call, err) || !wf_texts_choose(texts, err) ||
        !wf_lexicon_load(&tally->lexicon, call->arena, wf_get_text(call->args, "lexicon"),
                         wf_get_bool(call->args, "extend", false), err))
        return NULL;
    tally->csv = wf_csv_create(call->arena, path, err);
    if (!tally->csv)
        return NULL;
    write_header(tally->csv, texts);
    const struct wf_batch_job job = {.context = tally,
                                     .whole_rows = true,
                                     .by_character = true,
                                     .work = score_batch,
                                     .merge = write_batch};
    return wf_batches_run(texts, &job, err) && wf_csv_finish(tally->csv, err) ? tally : NULL;
}

const struct wf_value *wf_text_sentiment(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    const char *path = wf_path_join(arena, call->artifacts, "sentiment.csv");
    struct wf_texts texts;
    struct tally *tally = label_texts(call, wf_handover_of(call), &texts, path, err);
    if (!tally)
        return NULL;
    struct wf_handover *handover = &tally->handover;
    if (handover->labels ? check_labels(tally, call, err)
                         : wf_census_check(&tally->census, call, err))
        return output_of(tally, &texts, path);
    if (handover->labels || handover->seen > handover->most) {
        unlink(path);
        return NULL;
    }
    /* Once more with no labels, so that none of the lexicon's chance ones stays in the result. */
    const struct wf_handover none = {.labels = wf_empty_list()};
    tally = label_texts(call, none, &texts, path, err);
    if (!tally)
        return NULL;
    const struct wf_value *output = wf_with(arena, output_of(tally, &texts, path), "unlabelled",
                                            wf_list_done(&handover->texts));
    return wf_with(arena, output, "summary",
                   wf_stringf(arena, "The lexicon lacks their language: %s for a model to label.",
                              wf_counted(arena, (int64_t)handover->seen, "text")));
}
