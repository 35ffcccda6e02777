/* Reads lexicons. A line is `word<TAB>score`; see docs/tools-text.md. */
#include "text/lexicon.h"

#include "base/json.h"
#include "common/source.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_FILE_BYTES = 4 << 20, MAX_TERMS = 250000, MAX_PHRASE_TOKENS = 32, MAX_WEIGHT = 1000 };
static const double BARE_NEGATION = -0.5;

struct reader {
    struct wf_lexicon *lexicon;
    struct wf_arena *arena;
    struct wf_words words;
    size_t added;
    uint32_t last_id;
};

void wf_lexicon_simplify(const struct wf_lexicon *lexicon, struct wf_words *words) {
    for (size_t i = 0; !words->is_ascii && i < words->count; i++) {
        const struct wf_token *simple =
            wf_token_map_get(&lexicon->simplified, 0, &words->tokens[i]);
        if (simple)
            words->tokens[i] = *simple;
    }
}

/* An emoticon such as "d:" or "8)" must not give its score to "d" or "8". */
static bool can_match(const struct wf_words *words, struct wf_str phrase) {
    for (size_t i = 0; i < words->count; i++)
        if (words->tokens[i].kind >= WF_TOKEN_PAUSE)
            return false;
    if (words->count != 1)
        return words->count > 1 && words->count <= MAX_PHRASE_TOKENS;
    const struct wf_token *only = words->tokens;
    return only->kind != WF_TOKEN_WORD || only->len > 2 || only->len >= wf_utf8_count(phrase);
}

static bool add_phrase(struct reader *reader, struct wf_str phrase, struct wf_term meaning,
                       struct wf_error *err) {
    struct wf_words *words = &reader->words;
    struct wf_token_map *terms = &reader->lexicon->terms;
    if (!wf_words_split(words, phrase, err))
        return false;
    if (!can_match(words, phrase))
        return true;
    wf_lexicon_simplify(reader->lexicon, words);
    struct wf_term root = {0}, *term = &root;
    for (const struct wf_token *token = words->tokens; token < words->tokens + words->count;
         token++) {
        if (term != &root && !term->id)
            term->id = ++reader->last_id;
        const uint32_t parent = term->id;
        term = wf_token_map_get(terms, parent, token);
        if (!term)
            wf_token_map_add(terms, parent, token, term = WF_NEW(reader->arena, struct wf_term));
    }
    term->role = meaning.role;
    term->weight = meaning.weight;
    reader->added++;
    return terms->count <= MAX_TERMS ||
           WF_FAIL(err, WF_ERR_INPUT, "a lexicon holds at most %d words", MAX_TERMS);
}

static bool read_meaning(struct wf_str text, struct wf_term *term) {
    static const struct {
        const char *name;
        enum wf_role role;
        double weight;
    } names[] = {
        {"positive", WF_ROLE_SCORE, 2},      {"negative", WF_ROLE_SCORE, -2},
        {"neutral", WF_ROLE_SCORE, 0},       {"negate", WF_ROLE_NEGATE, 7},
        {"boost", WF_ROLE_BOOST, 1.5},       {"excess", WF_ROLE_EXCESS, 1.3},
        {"needed", WF_ROLE_NEEDED, -2},      {"clause", WF_ROLE_CLAUSE, 0.5},
        {"contrast", WF_ROLE_CONTRAST, 1.5},
    };
    char field[40] = {0};
    if (text.len == 0 || text.len >= sizeof field)
        return false;
    for (size_t i = 0; i < text.len; i++)
        field[i] = text.ptr[i] == ',' ? '.' : text.ptr[i];
    *term = (struct wf_term){.role = WF_ROLE_SCORE};
    char *rest = field;
    for (size_t i = 0; i < WF_COUNT(names) && rest == field; i++)
        if (strncasecmp(field, names[i].name, strlen(names[i].name)) == 0) {
            *term = (struct wf_term){.role = names[i].role, .weight = names[i].weight};
            rest += strlen(names[i].name);
        }
    if (*rest)
        term->weight = strtod(rest, &rest);
    return !*rest && fabs(term->weight) <= MAX_WEIGHT;
}

static struct wf_str unquoted(const char *start, const char *end) {
    struct wf_str text = wf_str_trim((struct wf_str){start, (size_t)(end - start)});
    if (text.len >= 2 && text.ptr[0] == '"' && text.ptr[text.len - 1] == '"')
        text = wf_str_trim((struct wf_str){text.ptr + 1, text.len - 2});
    return text;
}

/* The first two fields. A space parts them only where nothing else does. */
static bool read_line(struct wf_str line, struct wf_str *phrases, struct wf_term *term) {
    const char *end = line.ptr + line.len;
    for (const char *mark = "\t;, "; *mark; mark++) {
        const char *cut =
            *mark == ' ' ? memrchr(line.ptr, ' ', line.len) : memchr(line.ptr, *mark, line.len);
        if (!cut)
            continue;
        const char *next = memchr(cut + 1, *mark, (size_t)(end - cut - 1));
        *phrases = unquoted(line.ptr, cut);
        return read_meaning(unquoted(cut + 1, next ? next : end), term);
    }
    return false;
}

/* `text` is NUL-terminated. */
static bool read_lines(struct reader *reader, const char *text, struct wf_error *err) {
    bool may_be_header = true;
    for (size_t number = 1; *text; number++) {
        const size_t length = strcspn(text, "\r\n");
        const struct wf_str line = wf_str_trim((struct wf_str){text, length});
        const bool blank = strspn(text, ",;\t ") >= length;
        text += length + (text[length] != '\0');
        text += text[-1] == '\r' && *text == '\n';
        if (blank || !line.len || line.ptr[0] == '#')
            continue;
        struct wf_str phrases = {"", 0};
        struct wf_term term;
        const bool known = read_line(line, &phrases, &term);
        if (!known && !may_be_header) {
            wf_error_set(err, WF_ERR_INPUT, "line %zu: '%.*s' is not a word and its score", number,
                         (int)wf_utf8_cut(line, 80), line.ptr);
            wf_error_hint(err, "write one word a line, as in 'superb,3' or 'late,negative'");
            return false;
        }
        may_be_header = false;
        for (const char *at = phrases.ptr, *end = at + phrases.len; known && at < end; at++) {
            const char *bar = memchr(at, '|', (size_t)(end - at));
            const struct wf_str phrase = {at, (size_t)((bar ? bar : end) - at)};
            if (!add_phrase(reader, phrase, term, err))
                return false;
            at += phrase.len;
        }
    }
    return true;
}

static bool read_json(struct reader *reader, struct wf_str text, struct wf_error *err) {
    const struct wf_value *scores = wf_json_parse(reader->arena, text, err);
    for (size_t i = 0; i < wf_count(scores); i++) {
        const struct wf_member *member = &scores->members[i];
        struct wf_term term;
        if (!read_meaning(wf_value_text(reader->arena, member->value), &term)) {
            wf_error_set(err, WF_ERR_INPUT, "'%s' has no score", member->key.ptr);
            wf_error_hint(err, "map each word to its score, as in {\"superb\": 3}");
            return false;
        }
        if (!add_phrase(reader, member->key, term, err))
            return false;
    }
    return scores != NULL;
}

static bool read_file(struct reader *reader, const char *path, struct wf_error *err) {
    struct wf_source *source = wf_source_open(reader->arena, path, NULL, err);
    char *bytes = wf_arena_alloc(reader->arena, MAX_FILE_BYTES + 2, 1);
    struct wf_str text = {bytes, 0};
    if (!source || !wf_source_read(source, bytes, MAX_FILE_BYTES + 1, &text.len, err))
        return false;
    reader->added = 0;
    bool ok;
    if (text.len > MAX_FILE_BYTES)
        ok = WF_FAIL(err, WF_ERR_INPUT, "it is larger than the limit of 4 MiB");
    else if (wf_utf8_valid_length(text) < text.len || strlen(bytes) < text.len)
        ok = WF_FAIL(err, WF_ERR_INPUT, "it is not UTF-8 text; save it as 'CSV UTF-8'");
    else if (bytes[strspn(bytes, " \t\r\n")] == '{')
        ok = read_json(reader, text, err);
    else
        ok = read_lines(reader, bytes, err);
    if (ok && !reader->added)
        ok = WF_FAIL(err, WF_ERR_INPUT, "it has no line with a word and a score, as in 'superb,3'");
    if (!ok)
        wf_error_prefix(err, "the lexicon '%s': ", path);
    return ok;
}

static const char *asset(const char *path) { return wf_embedded_find(wf_kernel_files, path).ptr; }

static struct wf_token han_token(struct wf_arena *arena, const char *character) {
    char *padded = wf_arena_alloc(arena, 1, WF_TOKEN_PADDING);
    memcpy(padded, character, WF_HAN_BYTES);
    return wf_token_of(padded, WF_HAN_BYTES, WF_TOKEN_HAN);
}

static struct wf_token_map read_traditional(struct wf_arena *arena) {
    struct wf_token_map simplified = wf_token_map_new(arena, 2048);
    const char *at = strchr(asset("kernels/text/assets/traditional.txt"), '\n');
    for (; *(at += strspn(at, " \n")); at += 2 * WF_HAN_BYTES) {
        struct wf_token *pair = WF_NEW_ARRAY(arena, struct wf_token, 2);
        pair[0] = han_token(arena, at);
        pair[1] = han_token(arena, at + WF_HAN_BYTES);
        wf_token_map_add(&simplified, 0, &pair[0], &pair[1]);
    }
    return simplified;
}

bool wf_lexicon_load(struct wf_lexicon *lexicon, struct wf_arena *arena, const char *path,
                     bool extend, struct wf_error *err) {
    const bool built_in = !path || extend;
    *lexicon = (struct wf_lexicon){.terms = wf_token_map_new(arena, 16384),
                                   .simplified = read_traditional(arena),
                                   .bare_negation = built_in ? BARE_NEGATION : 0};
    struct reader reader = {.lexicon = lexicon, .arena = arena, .words = {.by_character = true}};
    bool ok = !built_in || (read_lines(&reader, asset("kernels/text/assets/english.tsv"), err) &&
                            read_lines(&reader, asset("kernels/text/assets/chinese.tsv"), err));
    ok = ok && read_lines(&reader, asset("kernels/text/assets/grammar.tsv"), err);
    ok = ok && (!path || read_file(&reader, path, err));
    wf_words_free(&reader.words);
    return ok;
}
