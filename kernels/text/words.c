/* ASCII punctuation always parts words, because people type "good.Bad". ICU breaks what lies
 * between, unless that is plain ASCII, whose rules are short. */
#include "text/words.h"

#include <stdlib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

static const uint64_t ONES = 0x0101010101010101U, HIGH_BITS = 0x8080808080808080U;

static bool is_letter(char byte) { return byte >= 'a' && byte <= 'z'; }
static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
static bool is_alnum(char byte) { return is_letter(byte) || is_digit(byte); }

static bool is_emoji(uint32_t code) {
    return (code >= 0x2600 && code <= 0x27BF) || code == 0x2B50 ||
           (code >= 0x1F300 && code <= 0x1FAFF);
}

/* The ASCII that does the job of a typographic or Chinese mark, or 0. */
static char plain_form(uint32_t code) {
    if (code >= 0xFF01 && code <= 0xFF5E)
        return (char)(code - 0xFF00 + ' ');
    if (code == 0x2018 || code == 0x2019)
        return '\'';
    if (code == 0x3002 || code == 0x2026)
        return '.';
    if (code == 0x3001 || code == 0x2013 || code == 0x2014)
        return ',';
    const bool bracket = code >= 0x3008 && code <= 0x3011;
    const bool quote = code == 0x201C || code == 0x201D;
    return bracket || quote || code == 0x3000 || code == 0xA0 ? ' ' : 0;
}

/* The high bit of each of the eight ASCII bytes that lies from `first` to `last`. */
static uint64_t bytes_between(uint64_t word, int first, int last) {
    return (word + ONES * (0x80 - first)) & ~(word + ONES * (0x7F - last)) & HIGH_BITS;
}

/* Lowers eight bytes at a time, up to the first eight that are not all ASCII. */
static size_t lower_ascii(char *out, const char *text, size_t length) {
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        if (word & HIGH_BITS)
            break;
        word |= bytes_between(word, 'A', 'Z') >> 2;
        memcpy(out + at, &word, sizeof word);
    }
    return at;
}

/* Fills `words->folded`. False when the text has characters that only ICU can fold. */
static bool fold(struct wf_words *words, struct wf_str text) {
    wf_buf_truncate(&words->folded, 0);
    char *start = wf_buf_reserve(&words->folded, text.len + WF_TOKEN_PADDING);
    size_t at = lower_ascii(start, text.ptr, text.len);
    char *out = start + at;
    bool complete = words->is_ascii = true;
    while (at < text.len) {
        uint32_t code = (unsigned char)text.ptr[at];
        const size_t length =
            code < 0x80 ? 1 : wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, &code);
        const char plain = !length || !code ? ' ' : code < 0x80 ? (char)code : plain_form(code);
        if (plain) {
            *out++ = plain >= 'A' && plain <= 'Z' ? (char)(plain | 0x20) : plain;
        } else {
            words->is_ascii = false;
            complete &= wf_is_han(code) || is_emoji(code);
            for (size_t i = 0; i < length; i++)
                *out++ = text.ptr[at + i];
        }
        at += length ? length : 1;
    }
    memset(out, 0, WF_TOKEN_PADDING + 1);
    words->folded.length = (size_t)(out - start);
    return complete;
}

static inline void add(struct wf_words *words, const char *ptr, size_t len,
                       enum wf_token_kind kind) {
    if (words->count == words->capacity) {
        words->capacity = words->capacity * 2 + 64;
        words->tokens = wf_realloc(words->tokens, words->capacity, sizeof *words->tokens);
    }
    words->tokens[words->count++] = wf_token_of(ptr, len, kind);
}

static uint32_t code_at(const char *at, const char *end, size_t *length) {
    uint32_t code = 0;
    *length = wf_utf8_decode((struct wf_str){at, (size_t)(end - at)}, &code);
    return code;
}

static void add_piece(void *context, struct wf_str piece, bool is_word) {
    size_t length;
    const bool han = wf_is_han(code_at(piece.ptr, piece.ptr + piece.len, &length));
    if (is_word || han)
        add(context, piece.ptr, piece.len, han ? WF_TOKEN_HAN : WF_TOKEN_WORD);
}

static bool load_icu(struct wf_words *words, struct wf_error *err) {
    if (!words->icu)
        words->icu = wf_icu_open(err);
    return words->icu != NULL;
}

static bool stands_alone(const struct wf_words *words, uint32_t code) {
    return is_emoji(code) || (words->by_character && wf_is_han(code));
}

/* The end of the letters, digits, apostrophes and other scripts from `at`. */
static const char *stretch_end(const struct wf_words *words, const char *at, const char *end) {
    for (size_t length = 1; at < end; at += length) {
        const uint32_t code = code_at(at, end, &length);
        if (code < 0x80 ? !is_alnum(*at) && *at != '\'' : stands_alone(words, code))
            break;
    }
    return at;
}

/* Many bytes at a time: a loop over bytes would mispredict once for every word. */
static inline const char *skip_alnum(const char *at) {
#ifdef __SSE2__
    for (;; at += sizeof(__m128i)) {
        const __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        const __m128i letters = _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8('a' - 1)),
                                              _mm_cmplt_epi8(bytes, _mm_set1_epi8('z' + 1)));
        const __m128i digits = _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8('0' - 1)),
                                             _mm_cmplt_epi8(bytes, _mm_set1_epi8('9' + 1)));
        const unsigned others = _mm_movemask_epi8(_mm_or_si128(letters, digits)) ^ 0xFFFFU;
        if (others)
            return at + __builtin_ctz(others);
    }
#else
    while (is_alnum(*at))
        at++;
    return at;
#endif
}

/* An apostrophe joins two letters, or two digits. */
static const char *ascii_word_end(const char *at) {
    for (;; at++) {
        at = skip_alnum(at);
        if (*at != '\'' || !is_alnum(at[1]) || is_digit(at[1]) != is_digit(at[-1]))
            return at;
    }
}

static bool is_link(const char *at, const char *word_end) {
    if (*word_end == ':')
        return word_end[1] == '/' && word_end[2] == '/';
    return *word_end == '.' && word_end - at == 3 && memcmp(at, "www", 3) == 0 &&
           is_alnum(word_end[1]);
}

/* Returns how many bytes the mark takes. */
static size_t add_mark(struct wf_words *words, const char *at) {
    static const char smile[WF_TOKEN_PADDING] = "🙂", frown[WF_TOKEN_PADDING] = "🙁";
    if (*at == ':' || *at == ';') {
        const char *mouth = at + 1 + (at[1] == '-');
        if ((*mouth == ')' || *mouth == '(') && !is_alnum(mouth[1]) && !(mouth[1] & 0x80)) {
            add(words, *mouth == ')' ? smile : frown, strlen(smile), WF_TOKEN_EMOJI);
            return (size_t)(mouth + 1 - at);
        }
    }
    const bool in_number = at > words->folded.data && is_digit(at[-1]) && is_digit(at[1]);
    if (*at == '!' || *at == '?' || (*at == '.' && !in_number))
        add(words, at, 1, WF_TOKEN_STOP);
    else if (*at == ';' || *at == '(' || *at == ')' || *at == '\n' ||
             ((*at == ',' || *at == ':') && !in_number) || (*at == '-' && at[1] == ' '))
        add(words, at, 1, WF_TOKEN_PAUSE);
    return 1;
}

static bool split_folded(struct wf_words *words, struct wf_error *err) {
    const char *at = words->folded.data, *end = at + words->folded.length;
    while (at < end) {
        size_t length;
        if (is_alnum(*at)) {
            const char *word_end = ascii_word_end(at);
            if (*word_end == ' ' && !words->icu_only) {
                add(words, at, (size_t)(word_end - at), WF_TOKEN_WORD);
                at = word_end + 1;
                continue;
            }
            if (is_link(at, word_end)) {
                while (*at > ' ' && !(*at & 0x80))
                    at++;
                continue;
            }
            const char *next = word_end + (*word_end == '\'');
            if (!words->icu_only &&
                (!(*next & 0x80) || stands_alone(words, code_at(next, end, &length)))) {
                add(words, at, (size_t)(word_end - at), WF_TOKEN_WORD);
                at = word_end;
                continue;
            }
        } else if (!(*at & 0x80)) {
            at += add_mark(words, at);
            continue;
        }
        const uint32_t code = code_at(at, end, &length);
        if (stands_alone(words, code)) {
            add(words, at, length, wf_is_han(code) ? WF_TOKEN_HAN : WF_TOKEN_EMOJI);
        } else {
            length = (size_t)(stretch_end(words, at, end) - at);
            if (!load_icu(words, err) ||
                !wf_icu_break(words->icu, (struct wf_str){at, length}, add_piece, words, err))
                return false;
        }
        at += length;
    }
    return true;
}

bool wf_words_split(struct wf_words *words, struct wf_str text, struct wf_error *err) {
    words->count = 0;
    if (!fold(words, text) || words->icu_only) {
        const struct wf_str marked = {words->folded.data, words->folded.length};
        if (!load_icu(words, err) || !wf_icu_fold(words->icu, marked, &words->normal, err))
            return false;
        fold(words, (struct wf_str){words->normal.data, words->normal.length});
    }
    return split_folded(words, err);
}

void wf_words_free(struct wf_words *words) {
    free(words->tokens);
    wf_buf_free(&words->folded);
    wf_buf_free(&words->normal);
    wf_icu_close(words->icu);
}
