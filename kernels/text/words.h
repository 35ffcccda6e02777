/* Splits a text into lower-case words, emoji and punctuation. Links are left out. Tokens point into
 * the `wf_words`, and last until its next text. */
#ifndef WF_TEXT_WORDS_H
#define WF_TEXT_WORDS_H

#include "common/icu.h"

enum wf_token_kind {
    WF_TOKEN_WORD,
    WF_TOKEN_HAN, /* a Chinese word, or one character of it */
    WF_TOKEN_EMOJI,
    WF_TOKEN_PAUSE, /* ends a clause */
    WF_TOKEN_STOP,  /* ends a sentence */
};

struct wf_token {
    const char *ptr;
    uint64_t head, tail; /* its first sixteen bytes, with zeros after its end */
    uint32_t len;
    enum wf_token_kind kind;
};

/* Ready for use when zeroed, by one thread at a time. */
struct wf_words {
    bool by_character; /* Chinese comes a character at a time, for matching against a lexicon */
    bool icu_only;     /* no fast paths; tests hold the two ways equal */

    struct wf_token *tokens; /* of the last text */
    size_t count, capacity;
    bool is_ascii;
    struct wf_buf folded, normal;
    struct wf_icu *icu;
};

/* Longer texts are refused: they are documents, or a file that lost its line ends. */
enum { WF_MAX_TEXT_BYTES = 1 << 20 };

bool wf_words_split(struct wf_words *words, struct wf_str text, struct wf_error *err);
void wf_words_free(struct wf_words *words);

static inline uint64_t wf_load_eight(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

enum { WF_TOKEN_PADDING = 16 };

/* WF_TOKEN_PADDING bytes can be read at `ptr`. */
static inline struct wf_token wf_token_of(const char *ptr, size_t len, enum wf_token_kind kind) {
    static const char ones_then_zeros[2 * WF_TOKEN_PADDING] =
        "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
    const char *mask = ones_then_zeros + (len < WF_TOKEN_PADDING ? WF_TOKEN_PADDING - len : 0);
    return (struct wf_token){ptr, wf_load_eight(ptr) & wf_load_eight(mask),
                             wf_load_eight(ptr + 8) & wf_load_eight(mask + 8), (uint32_t)len, kind};
}

static inline struct wf_str wf_token_text(const struct wf_token *token) {
    return (struct wf_str){token->ptr, token->len};
}
static inline bool wf_is_han(uint32_t code) { return code >= 0x4E00 && code <= 0x9FFF; }
enum { WF_HAN_BYTES = 3 };

#endif
