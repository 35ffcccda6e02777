#include "table/csv_index.h"

#include "common/cpu.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* Compiled into each engine, with that engine's instructions. */
#define SHARED static inline __attribute__((always_inline))

enum place { FIELD_START, PLAIN, QUOTED, AFTER_QUOTE };

/* The definition of the format. Takes the bytes from `from` to `to`, at most a block. */
static enum place index_bytes(const char *text, size_t from, size_t to, char delimiter,
                              enum place place, struct wf_csv_block *out) {
    struct wf_csv_block block = {0};
    for (size_t i = from; i < to; i++) {
        const uint64_t bit = (uint64_t)1 << (i - from);
        const char byte = text[i];
        if (place == QUOTED) {
            if (byte == '"')
                place = AFTER_QUOTE;
            else if (byte == '\n')
                block.quoted_ends |= bit;
        } else if (byte == delimiter) {
            block.delimiters |= bit;
            place = FIELD_START;
        } else if (byte == '\n' || byte == '\r') {
            if (byte == '\r' || i == 0 || text[i - 1] != '\r')
                block.ends |= bit;
            place = FIELD_START;
        } else if (byte == '"' && place != PLAIN) {
            place = QUOTED;
        } else if (byte != ' ' || place != FIELD_START) {
            place = PLAIN;
        }
    }
    *out = block;
    return place;
}

static bool is_ascii(const char *text, size_t from, size_t to) {
    unsigned char seen = 0;
    for (size_t i = from; i < to; i++)
        seen |= (unsigned char)text[i];
    return seen < 0x80;
}

SHARED struct wf_csv_totals count_bits(const struct wf_csv_block *blocks, size_t count) {
    struct wf_csv_totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        totals.delimiters += (size_t)__builtin_popcountll(blocks[i].delimiters);
        totals.ends += (size_t)__builtin_popcountll(blocks[i].ends);
        totals.quoted_ends += (size_t)__builtin_popcountll(blocks[i].quoted_ends);
    }
    return totals;
}

static bool index_portable(const char *text, size_t length, char delimiter,
                           struct wf_csv_block *blocks) {
    enum place place = FIELD_START;
    for (size_t at = 0; at < length; at += WF_CSV_BLOCK) {
        const size_t to = length - at < WF_CSV_BLOCK ? length : at + WF_CSV_BLOCK;
        place = index_bytes(text, at, to, delimiter, place, blocks++);
    }
    return is_ascii(text, 0, length);
}

static struct wf_csv_totals count_portable(const struct wf_csv_block *blocks, size_t count) {
    return count_bits(blocks, count);
}

static void list_portable(const struct wf_csv_block *blocks, size_t count,
                          struct wf_csv_offsets *out) {
    out->delimiter_count = out->end_count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t base = (uint32_t)(i * WF_CSV_BLOCK);
        for (uint64_t bits = blocks[i].delimiters; bits; bits &= bits - 1)
            out->delimiters[out->delimiter_count++] = base + (uint32_t)__builtin_ctzll(bits);
        for (uint64_t bits = blocks[i].ends; bits; bits &= bits - 1)
            out->ends[out->end_count++] = base + (uint32_t)__builtin_ctzll(bits);
    }
}

const struct wf_csv_engine wf_csv_portable = {index_portable, count_portable, list_portable};

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,bmi,pclmul,popcnt")))

AVX2 SHARED uint64_t high_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

AVX2 SHARED uint64_t bytes_equal(__m256i low, __m256i high, char byte) {
    const __m256i wanted = _mm256_set1_epi8(byte);
    return high_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

/* Each bit becomes the parity of the bits up to it. */
AVX2 SHARED uint64_t running_parity(uint64_t bits) {
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0));
}

/* The place after text[at - 1], which lies outside quotes. */
static enum place place_outside(const char *text, size_t at, char delimiter, bool after_quote) {
    if (after_quote)
        return AFTER_QUOTE;
    while (at && text[at - 1] == ' ' && delimiter != ' ')
        at--;
    const bool starts =
        at == 0 || text[at - 1] == delimiter || text[at - 1] == '\n' || text[at - 1] == '\r';
    return starts ? FIELD_START : PLAIN;
}

/* Counting quotes tells what is inside them, as long as each opening one follows a separator or a
 * closing one. The rare block where that fails goes through index_bytes. */
AVX2 static bool index_avx2(const char *text, size_t length, char delimiter,
                            struct wf_csv_block *blocks) {
    uint64_t inside = 0;                        /* all ones when the last block ended in quotes */
    uint64_t separated = 1, closed = 0, cr = 0; /* what its last byte was */
    __m256i seen = _mm256_setzero_si256();
    size_t at = 0;
    for (; length - at >= WF_CSV_BLOCK; at += WF_CSV_BLOCK, blocks++) {
        const __m256i low = _mm256_loadu_si256((const void *)(text + at));
        const __m256i high = _mm256_loadu_si256((const void *)(text + at + 32));
        seen = _mm256_or_si256(seen, _mm256_or_si256(low, high));
        const uint64_t quotes = bytes_equal(low, high, '"');
        const uint64_t delimiters = bytes_equal(low, high, delimiter);
        const uint64_t feeds = bytes_equal(low, high, '\n');
        const uint64_t returns = bytes_equal(low, high, '\r');
        const uint64_t quoted = running_parity(quotes) ^ inside;
        const uint64_t separators = delimiters | feeds | returns, closing = quotes & ~quoted;
        const uint64_t may_open = (separators | closing) << 1 | separated | closed;
        if (__builtin_expect((quotes & quoted & ~may_open) == 0, 1)) {
            const uint64_t ends = returns | (feeds & ~(returns << 1 | cr));
            *blocks = (struct wf_csv_block){delimiters & ~quoted, ends & ~quoted, feeds & quoted};
            inside = 0 - (quoted >> 63);
            closed = closing >> 63;
        } else {
            enum place place = inside ? QUOTED : place_outside(text, at, delimiter, closed);
            place = index_bytes(text, at, at + WF_CSV_BLOCK, delimiter, place, blocks);
            inside = place == QUOTED ? UINT64_MAX : 0;
            closed = place == AFTER_QUOTE;
        }
        separated = separators >> 63;
        cr = returns >> 63;
    }
    if (at < length)
        index_bytes(text, at, length, delimiter,
                    inside ? QUOTED : place_outside(text, at, delimiter, closed), blocks);
    return _mm256_movemask_epi8(seen) == 0 && is_ascii(text, at, length);
}

AVX2 static struct wf_csv_totals count_avx2(const struct wf_csv_block *blocks, size_t count) {
    return count_bits(blocks, count);
}

/* Writes `batch` offsets at a time, some past the true end, to spare a branch for each bit. */
AVX2 SHARED uint32_t *list_bits(uint32_t *out, uint64_t bits, uint32_t base, int batch) {
    uint32_t *const end = out + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 12
        for (int i = 0; i < batch; i++) {
            out[i] = base + (uint32_t)_tzcnt_u64(bits);
            __asm__("" : "+r"(bits)::"memory"); /* gathering these into a vector is slower */
            bits = _blsr_u64(bits);
        }
        out += batch;
    } while (out < end);
    return end;
}

AVX2 static void list_avx2(const struct wf_csv_block *blocks, size_t count,
                           struct wf_csv_offsets *out) {
    uint32_t *delimiters = out->delimiters, *ends = out->ends;
    for (size_t i = 0; i < count; i++) {
        delimiters = list_bits(delimiters, blocks[i].delimiters, (uint32_t)(i * WF_CSV_BLOCK), 10);
        ends = list_bits(ends, blocks[i].ends, (uint32_t)(i * WF_CSV_BLOCK), 2);
    }
    out->delimiter_count = (size_t)(delimiters - out->delimiters);
    out->end_count = (size_t)(ends - out->ends);
}
#endif

const struct wf_csv_engine *wf_csv_engine(void) {
#if defined(__x86_64__)
    static const struct wf_csv_engine avx2 = {index_avx2, count_avx2, list_avx2};
    if (wf_cpu_has_avx2())
        return &avx2;
#endif
    return &wf_csv_portable;
}
