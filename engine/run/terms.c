#include "run/terms.h"

#include "base/file.h"
#include "base/json.h"
#include "journal/words.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>

enum {
    SEARCHED_BYTES = 8 << 10,
    MOST_LITERALS = 400,
    LONGEST_NAME = 200,
    FIRST_YEAR = 1990,
    LAST_YEAR = 2100
};

const struct wf_value *wf_words_of(struct wf_arena *arena, const char *text) {
    struct wf_buf spaced = {0};
    text = wf_text_clip(arena, text ? text : "", SEARCHED_BYTES);
    for (const char *at = text; *at; at++) {
        if (at > text && isupper((unsigned char)*at) && islower((unsigned char)at[-1]))
            wf_buf_putc(&spaced, ' ');
        wf_buf_putc(&spaced, *at);
    }
    const struct wf_value *stems =
        wf_search_words(arena, wf_buf_finish(&spaced, arena), &(struct wf_error){0});
    struct wf_list_builder words = {.arena = arena};
    for (size_t i = 0; i < wf_count(stems); i++) {
        struct wf_str stem = stems->items[i]->string;
        /* The stemmer makes "weekli" of weekly. */
        stem.len -= stem.len > 5 && wf_ends_with(stem.ptr, "li") ? 2 : 0;
        wf_list_add(&words, wf_string_n(arena, stem));
    }
    return wf_list_done(&words);
}

bool wf_spells_out(const char *text, const char *phrase) {
    const size_t length = strlen(phrase);
    for (const char *at = text; length && (at = strcasestr(at, phrase)); at++) {
        const char *end = at + length;
        const bool goes_on =
            wf_is_word_byte(*end) || (*end && strchr("./", *end) && wf_is_word_byte(end[1]));
        if (!goes_on && (at == text || !wf_is_word_byte(at[-1])))
            return true;
    }
    return false;
}

bool wf_looks_like_path(const char *literal) {
    const char *ending = strrchr(literal, '.');
    if (strchr(literal, '@') || strstr(literal, "://"))
        return false;
    return *literal == '/' || wf_starts_with(literal, "./") || wf_starts_with(literal, "../") ||
           wf_ends_with(literal, "/") ||
           (ending && ending > literal + 1 && wf_is_word(ending + 1, "") && strlen(ending) > 2 &&
            strlen(ending) <= 7);
}

static struct wf_str without_punctuation(struct wf_str token) {
    while (token.len && strchr("\"'`([{<$#", *token.ptr))
        token = (struct wf_str){token.ptr + 1, token.len - 1};
    while (token.len && strchr("\"'`)]}>.,;:!?%", token.ptr[token.len - 1]))
        token.len--;
    return token;
}

/* Also with a currency's sign, or separators of thousands. */
static const struct wf_value *number_in(struct wf_arena *arena, struct wf_str token) {
    struct wf_buf digits = {0};
    for (size_t i = 0; i < token.len; i++)
        if (!(token.ptr[i] & 0x80) && token.ptr[i] != ',')
            wf_buf_putc(&digits, token.ptr[i]);
    const struct wf_value *number =
        wf_json_parse(arena, wf_buf_finish_str(&digits, arena), &(struct wf_error){0});
    return wf_is_number(number) ? number : NULL;
}

static bool is_among(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; word && i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

static bool is_question(const char *text, const struct wf_value *literals) {
    static const char *const openers[] = {
        "what",      "what's",    "which", "who",      "where", "when",     "why",
        "how",       "is",        "are",   "has",      "does",  "did",      "was",
        "were",      "tell",      "show",  "list",     "count", "describe", "explain",
        "summarize", "summarise", "sum",   "calculate"};
    static const char *const courtesies[] = {"please", "can", "could", "would", "will", "you"};
    const char *mark = strchr(text, '?');
    if (mark && wf_str_trim(wf_str_of(mark + 1)).len) /* an order may follow it */
        return false;
    size_t first = 0;
    while (is_among(wf_text(wf_at(literals, first)), courtesies, WF_COUNT(courtesies)))
        first++;
    const char *verb = wf_text(wf_at(literals, first)), *next = wf_text(wf_at(literals, first + 1));
    const bool is_request =
        first || wf_spells_out(text, "can you") || wf_spells_out(text, "could you");
    return (mark && !is_request) || is_among(verb, openers, WF_COUNT(openers)) ||
           (verb && strcasecmp(verb, "add") == 0 && wf_text_equal(next, "up"));
}

struct wf_terms wf_terms_of(struct wf_arena *arena, const char *text) {
    struct wf_list_builder literals = {.arena = arena}, numbers = {.arena = arena};
    text = wf_text_clip(arena, text, SEARCHED_BYTES);
    for (const char *at = text; *at && literals.count < MOST_LITERALS;) {
        const size_t length = strcspn(at, " \t\r\n\"");
        const struct wf_str token = without_punctuation((struct wf_str){at, length});
        if (token.len) {
            wf_list_add(&literals, wf_string_n(arena, token));
            wf_list_add(&numbers, number_in(arena, token));
        }
        at += length + (at[length] != 0);
    }
    struct wf_terms terms = {text, wf_words_of(arena, text), wf_list_done(&literals),
                             wf_list_done(&numbers), false};
    terms.is_question = is_question(text, terms.literals);
    return terms;
}

static double share_of_words(struct wf_arena *arena, const struct wf_terms *terms,
                             const char *text) {
    const struct wf_value *words = wf_words_of(arena, text);
    size_t shared = 0;
    for (size_t i = 0; i < words->count; i++)
        shared += wf_list_has(terms->words, words->items[i]);
    return shared ? 0.5 + (double)shared / (double)words->count : 0;
}

/* Whether `text` is a month such as 2026-03, which the terms call March or March 2026. */
static bool is_month_named(struct wf_arena *arena, const struct wf_terms *terms, const char *text) {
    struct tm time = {0};
    const char *end = strptime(text, "%Y-%m", &time);
    char name[16];
    if (!end || *end || strlen(text) != strlen("2026-03") ||
        !strftime(name, sizeof name, "%B", &time))
        return false;
    for (size_t i = 0; i < terms->numbers->count; i++) {
        const double number = wf_number(terms->numbers->items[i], 0);
        if (number >= FIRST_YEAR && number <= LAST_YEAR &&
            !wf_list_has(terms->numbers, wf_int(arena, time.tm_year + 1900)))
            return false;
    }
    /* In lower case, "may" is a verb. */
    return wf_spells_out(terms->text, name) &&
           (strcmp(name, "May") != 0 || strstr(terms->text, " May"));
}

double wf_mention(struct wf_arena *arena, const struct wf_terms *terms,
                  const struct wf_value *value) {
    if (wf_is_number(value))
        return wf_list_has(terms->numbers, value) ? WF_NAMED_EXACTLY : 0;
    if (wf_is(value, WF_OBJECT) && value->count == 1) {
        const double mention = wf_mention(arena, terms, value->members[0].value);
        return mention >= WF_NAMED ? mention : 0;
    }
    const char *text = wf_text(value);
    if (!text || value->string.len > LONGEST_NAME)
        return 0;
    if (is_month_named(arena, terms, text))
        return WF_NAMED_EXACTLY;
    const char *name = wf_path_name(text), *ending = strrchr(name, '.');
    if (wf_words_of(arena, text)->count &&
        (wf_spells_out(terms->text, text) || (ending && wf_spells_out(terms->text, name))))
        return WF_NAMED_EXACTLY;
    /* All files of a kind have the same ending, and all of a folder the same start. */
    const bool is_file = ending && ending > name && wf_is_word(ending + 1, "");
    return share_of_words(arena, terms,
                          is_file ? wf_strndup(arena, name, (size_t)(ending - name)) : name) +
           share_of_words(arena, terms, wf_strndup(arena, text, (size_t)(name - text))) / 3;
}

const struct wf_value *wf_files_unlisted(struct wf_arena *arena, const struct wf_terms *terms,
                                         const struct wf_value *listed) {
    struct wf_list_builder files = {.arena = arena};
    for (size_t i = 0; i < terms->literals->count; i++) {
        const struct wf_value *literal = terms->literals->items[i];
        const char *name = wf_path_name(wf_text(literal)), *ending = strrchr(name, '.');
        bool is_of_kind = false;
        for (size_t k = 0; ending && wf_looks_like_path(wf_text(literal)) && k < wf_count(listed);
             k++) {
            const char *path = wf_text(listed->items[k]);
            if (path && (strcasecmp(path, wf_text(literal)) == 0 ||
                         strcasecmp(wf_path_name(path), wf_text(literal)) == 0 ||
                         (strchr(path, ' ') && wf_spells_out(terms->text, wf_path_name(path)))))
                return wf_empty_list();
            is_of_kind |= path && wf_ends_with(path, ending);
        }
        if (is_of_kind && !wf_list_has(wf_list(arena, files.items, files.count), literal))
            wf_list_add(&files, literal);
    }
    return wf_list_done(&files);
}
