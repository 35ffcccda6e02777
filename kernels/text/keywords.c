#include "base/json.h"
#include "base/map.h"
#include "text/batches.h"
#include "text/language.h"
#include "text/lexicon.h"
#include "text/text_tools.h"
#include "text/token_map.h"

#include <stdlib.h>

/* Past MAX_WORDS the rarer half is forgotten, and a second reading recounts those that remain. */
enum { MAX_WORDS = 90000, MAX_WORD_BYTES = 48, DEFAULT_TOP = 20, SUMMARY_WORDS = 10 };
enum { OPINION_SCORE = 200 };
enum { MAX_COMPOUND_BYTES = 4 * WF_HAN_BYTES, BATCH_WORDS = 8192 };

struct uses {
    struct wf_str word;
    int64_t count, texts;
};

struct batch_uses {
    uint32_t count, texts, last_row; /* rows count from 1 */
};

struct counter {
    struct wf_map stop_words, compounds;
    struct wf_filter *filter; /* or NULL */
    int mood;                 /* of the texts to count; negative for all */
    struct wf_lexicon lexicon;
    struct wf_census census;

    struct wf_arena arena; /* of `words` */
    struct wf_map words;
    int64_t rows;
    int64_t most_forgotten; /* no word that is missing from `words` has more uses */
    bool forgot, recounting;
};

struct batch_count {
    struct wf_token_map words;
    struct wf_census census;
    int64_t rows;
};

static struct uses *uses_of(struct wf_map *words, struct wf_str word) {
    struct wf_map_entry *entry = wf_map_entry(words, word);
    if (!entry->pointer) {
        struct uses *uses = entry->pointer = WF_NEW(words->arena, struct uses);
        uses->word = entry->key;
    }
    return entry->pointer;
}

/* ICU's dictionary cuts some everyday Chinese words in pieces. Returns the tokens in the word. */
static inline size_t read_word(const struct counter *counter, const struct wf_token *tokens,
                               size_t available, struct wf_str *word) {
    struct wf_str joined = *word = wf_token_text(tokens);
    size_t count = 1;
    for (size_t i = 1; tokens->kind == WF_TOKEN_HAN && i < available; i++) {
        if (tokens[i].ptr != joined.ptr + joined.len ||
            (joined.len += tokens[i].len) > MAX_COMPOUND_BYTES)
            break;
        if (wf_map_find(&counter->compounds, joined)) {
            *word = joined;
            count = i + 1;
        }
    }
    const char *ending = word->ptr + word->len - (word->len > 1 ? 2 : 1);
    if (memcmp(ending, "'s", 2) == 0)
        word->len -= 2;
    return count;
}

/* Leaves `text` in `words` if it has the wanted label, and else nothing. */
static bool split_if_wanted(const struct counter *counter, struct wf_str text,
                            struct wf_words *words, struct batch_count *counted,
                            struct wf_error *err) {
    words->by_character = counter->mood >= 0;
    if (!wf_words_split(words, text, err))
        return false;
    bool wanted = text.len > 0;
    if (wanted && counter->mood >= 0) {
        const int64_t score = wf_lexicon_score(&counter->lexicon, words);
        bool foreign;
        if (!wf_census_take(&counted->census, text, words, score, &foreign, err))
            return false;
        wanted = !foreign && (int)wf_mood_of(score) == counter->mood;
        words->by_character = false;
        if (wanted && !words->is_ascii && !wf_words_split(words, text, err))
            return false;
    }
    counted->rows += wanted;
    words->count = wanted ? words->count : 0;
    return true;
}

static bool count_batch(const void *context, struct wf_batch *batch, struct wf_words *words,
                        struct wf_error *err) {
    struct batch_count *counted = batch->result = WF_NEW(&batch->arena, struct batch_count);
    counted->words = wf_token_map_new(&batch->arena, BATCH_WORDS);
    for (size_t row = 0; row < batch->rows; row++) {
        const struct wf_str text = wf_str_trim(wf_batch_cell(batch, row, batch->column));
        if (!split_if_wanted(context, text, words, counted, err))
            return false;
        for (size_t at = 0; at < words->count;) {
            const struct wf_token *token = &words->tokens[at];
            struct wf_str word;
            at += read_word(context, token, words->count - at, &word);
            if (word.len > MAX_WORD_BYTES)
                continue;
            const struct wf_token key = wf_token_of(word.ptr, word.len, token->kind);
            struct batch_uses *uses = wf_token_map_get(&counted->words, 0, &key);
            if (!uses)
                wf_token_map_add(&counted->words, 0, &key,
                                 uses = WF_NEW(&batch->arena, struct batch_uses));
            uses->count++;
            uses->texts += uses->last_row != row + 1;
            uses->last_row = (uint32_t)row + 1;
        }
    }
    return true;
}

/* Not a number, a single character or mark, a stop word, or Chinese made only of stop characters.
 */
static bool is_keyword(const struct counter *counter, struct wf_str word) {
    if (wf_utf8_count(word) < 2 || strspn(word.ptr, "0123456789'") == word.len ||
        wf_map_find(&counter->stop_words, word))
        return false;
    for (size_t at = 0; at < word.len; at += WF_HAN_BYTES)
        if (!(word.ptr[at] & 0x80) || at + WF_HAN_BYTES > word.len ||
            !wf_map_find(&counter->stop_words, (struct wf_str){word.ptr + at, WF_HAN_BYTES}))
            return true;
    return false;
}

static int commonest_first(const void *left, const void *right) {
    const struct uses *a = *(const struct uses *const *)left,
                      *b = *(const struct uses *const *)right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->word.ptr, b->word.ptr);
}

static struct uses **ranked(struct counter *counter) {
    struct uses **all = WF_NEW_ARRAY(&counter->arena, struct uses *, counter->words.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < counter->words.capacity; i++)
        if (counter->words.entries[i].key.ptr)
            all[count++] = counter->words.entries[i].pointer;
    qsort((void *)all, count, sizeof *all, commonest_first);
    return all;
}

static void forget_rare_words(struct counter *counter) {
    struct uses **all = ranked(counter);
    struct wf_arena old = counter->arena;
    counter->arena = (struct wf_arena){0};
    counter->words = (struct wf_map){.arena = &counter->arena};
    for (size_t i = 0; i < MAX_WORDS / 2; i++)
        uses_of(&counter->words, all[i]->word)->count = all[i]->count;
    counter->most_forgotten += all[MAX_WORDS / 2]->count;
    wf_arena_release(&old);
    counter->forgot = true;
}

static void merge_batch(void *context, const struct wf_batch *batch) {
    struct counter *counter = context;
    const struct batch_count *counted = batch->result;
    counter->rows += counted->rows;
    if (!counter->recounting)
        wf_census_add(&counter->census, &counted->census);
    for (size_t i = 0; i < counted->words.count; i++) {
        const struct wf_token_entry *entry = &counted->words.entries[i];
        const struct wf_str word = {entry->text, entry->len};
        const struct batch_uses *part = entry->value;
        const struct wf_map_entry *known = wf_map_find(&counter->words, word);
        if (!known && (counter->recounting || !is_keyword(counter, word)))
            continue;
        struct uses *uses = known ? known->pointer : uses_of(&counter->words, word);
        uses->count += part->count;
        uses->texts += part->texts;
        if (counter->words.count > MAX_WORDS)
            forget_rare_words(counter);
    }
}

static bool choose_rows(struct counter *counter, const struct wf_texts *texts,
                        struct wf_error *err) {
    const struct wf_kernel_call *call = texts->call;
    counter->mood = wf_name_index(wf_get_text(call->args, "sentiment"), wf_mood_names, WF_MOODS);
    if ((counter->mood >= 0 || wf_get_bool(call->args, "topics_only", false)) &&
        !wf_lexicon_load(&counter->lexicon, call->arena, NULL, false, err))
        return false;
    const struct wf_value *where = wf_get(call->args, "where");
    if (!wf_count(where))
        return true;
    if (!texts->table) {
        wf_error_set(err, WF_ERR_INPUT, "`where` needs columns, but the file has one text a line");
        wf_error_hint(
            err, "`sentiment` picks texts by their label; if it is a table, give its `delimiter`");
        return false;
    }
    counter->filter = wf_filter_new(call->arena, texts->table, where, (struct wf_columns){0}, err);
    return counter->filter != NULL;
}

/* Words with spaces between them; a line that starts with '#' is a comment. */
static struct wf_map read_word_list(struct wf_arena *arena, const char *path) {
    struct wf_map list = {.arena = arena};
    const char *at = wf_embedded_find(wf_kernel_files, path).ptr;
    for (size_t length; *(at += strspn(at, " \n")); at += length) {
        length = strcspn(at, *at == '#' ? "\n" : " \n");
        if (*at != '#')
            wf_map_entry(&list, (struct wf_str){at, length});
    }
    return list;
}

static bool add_ignored(struct counter *counter, const struct wf_value *ignore,
                        struct wf_error *err) {
    struct wf_words words = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < wf_count(ignore); i++) {
        ok =
            wf_words_split(&words, wf_value_text(counter->stop_words.arena, wf_at(ignore, i)), err);
        for (size_t at = 0; ok && at < words.count;) {
            struct wf_str word;
            at += read_word(counter, &words.tokens[at], words.count - at, &word);
            wf_map_entry(&counter->stop_words, word);
        }
    }
    wf_words_free(&words);
    return ok;
}

static bool count_words(struct counter *counter, const struct wf_texts *texts,
                        struct wf_error *err) {
    const struct wf_batch_job job = {.context = counter,
                                     .sieve =
                                         counter->filter ? wf_sieve_new(counter->filter) : NULL,
                                     .work = count_batch,
                                     .merge = merge_batch};
    if (!wf_batches_run(texts, &job, err) || !wf_census_check(&counter->census, texts->call, err))
        return false;
    if (!counter->forgot)
        return true;
    counter->recounting = true;
    counter->rows = 0;
    for (struct uses **uses = ranked(counter); *uses; uses++)
        (*uses)->count = (*uses)->texts = 0;
    return wf_batches_run(texts, &job, err);
}

/* Closes up `all`, which ends in NULL, over the words of praise or blame. */
static bool keep_topics(const struct wf_lexicon *lexicon, struct uses **all, struct wf_error *err) {
    struct wf_words words = {.by_character = true};
    struct uses **kept = all;
    bool ok = true;
    for (; ok && *all; all++) {
        ok = wf_words_split(&words, (*all)->word, err);
        if (llabs(wf_lexicon_score(lexicon, &words)) < OPINION_SCORE)
            *kept++ = *all;
    }
    *kept = NULL;
    wf_words_free(&words);
    return ok;
}

static const struct wf_value *output_of(struct counter *counter, const struct wf_texts *texts,
                                        struct wf_error *err) {
    struct wf_arena *arena = texts->call->arena;
    struct uses **all = ranked(counter);
    if (wf_get_bool(texts->call->args, "topics_only", false) &&
        !keep_topics(&counter->lexicon, all, err))
        return NULL;
    struct wf_list_builder keywords = {.arena = arena};
    struct wf_buf summary = {0};
    wf_buf_printf(&summary, "%s in %s", *all ? "Keywords" : "No keywords",
                  wf_counted(arena, counter->rows,
                             counter->mood < 0
                                 ? "text"
                                 : wf_format(arena, "%s text", wf_mood_names[counter->mood])));
    if (counter->filter)
        wf_buf_printf(&summary, " where %s", wf_filter_phrase(counter->filter));
    const size_t top = (size_t)wf_get_int(texts->call->args, "top", DEFAULT_TOP);
    for (struct uses **uses = all; *uses && keywords.count < top; uses++) {
        if (keywords.count < SUMMARY_WORDS)
            wf_buf_printf(&summary, "%s %s (%s)", keywords.count ? "," : ":", (*uses)->word.ptr,
                          wf_grouped(arena, (*uses)->count));
        wf_list_add(&keywords, WF_OBJECT_OF(arena, {"word", wf_string_n(arena, (*uses)->word)},
                                            {"count", wf_int(arena, (*uses)->count)},
                                            {"texts", wf_int(arena, (*uses)->texts)}));
    }
    wf_buf_printf(&summary, ".%s%s", wf_census_warning(&counter->census, arena),
                  wf_texts_warning(texts));
    /* No failure, as a file may well have no negative rows. */
    struct wf_error absent = {0};
    if (counter->filter && !wf_filter_check_found(counter->filter, &absent))
        wf_buf_printf(&summary, " Note that %s; %s.", absent.message, absent.hint);
    if (counter->forgot && (keywords.count < top || all[top - 1]->count < counter->most_forgotten))
        wf_buf_printf(&summary, " Words with up to %s may be missing.",
                      wf_counted(arena, counter->most_forgotten, "use"));
    struct wf_object_builder output = {.arena = arena};
    wf_object_put(&output, "keywords", wf_list_done(&keywords));
    wf_object_put(&output, "rows", wf_int(arena, counter->rows));
    wf_object_put(&output, "column", wf_string(arena, wf_texts_name(texts, texts->column)));
    wf_object_put(&output, "complete", wf_bool(!counter->forgot));
    wf_texts_report(texts, &output);
    wf_object_put(&output, "summary", wf_string(arena, wf_buf_finish(&summary, arena)));
    return wf_object_done(&output);
}

const struct wf_value *wf_text_keywords(struct wf_kernel_call *call, struct wf_error *err) {
    struct counter counter = {
        .stop_words = read_word_list(call->arena, "kernels/text/assets/stop-words.txt"),
        .compounds = read_word_list(call->arena, "kernels/text/assets/compounds.txt"),
        .words = {.arena = &counter.arena}};
    struct wf_texts texts;
    const bool ok = wf_texts_open(&texts, call, err) && wf_texts_choose(&texts, err) &&
                    choose_rows(&counter, &texts, err) &&
                    add_ignored(&counter, wf_get(call->args, "ignore"), err) &&
                    count_words(&counter, &texts, err);
    const struct wf_value *output = ok ? output_of(&counter, &texts, err) : NULL;
    wf_arena_release(&counter.arena);
    return output;
}
