#include "table/read/csv_index.h"

#include "common/cpu.h"

#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* Compiled into each engine, with that engine's instructions. */
#define SHARED static inline __attribute__((always_inline))

enum place { FIELD_START, PLAIN, QUOTED, AFTER_QUOTE };

/* The definition of the format. Takes the bytes from `from` to `to`, at most a block. */
static __attribute__((noinline)) enum place index_bytes(const char *text, size_t from, size_t to,
                                                        char delimiter, enum place place,
                                                        struct wf_csv_block *out) {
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

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,bmi,pclmul,popcnt")))
#define AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,pclmul,popcnt")))

enum { PREFETCHED_BYTES = 2048 }; /* a borrowed text comes from main memory */

/* One bit for each byte of a block. */
struct marks {
    uint64_t quotes, delimiters, feeds, returns;
    __m256i merged; /* the block's halves, or-ed */
};
typedef struct marks marker(const char *block, char delimiter);

AVX2 SHARED uint64_t high_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

AVX2 SHARED uint64_t bytes_equal(__m256i low, __m256i high, char byte) {
    const __m256i wanted = _mm256_set1_epi8(byte);
    return high_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

AVX2 static inline struct marks mark_avx2(const char *block, char delimiter) {
    const __m256i low = _mm256_loadu_si256((const void *)block);
    const __m256i high = _mm256_loadu_si256((const void *)(block + 32));
    return (struct marks){bytes_equal(low, high, '"'), bytes_equal(low, high, delimiter),
                          bytes_equal(low, high, '\n'), bytes_equal(low, high, '\r'), low | high};
}

AVX512 static inline struct marks mark_avx512(const char *block, char delimiter) {
    const __m512i bytes = _mm512_loadu_si512(block);
    return (struct marks){_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"')),
                          _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(delimiter)),
                          _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n')),
                          _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\r')),
                          _mm512_castsi512_si256(bytes) | _mm512_extracti64x4_epi64(bytes, 1)};
}

/* Each bit becomes the parity of the bits up to it. */
AVX2 SHARED uint64_t running_parity(uint64_t bits) {
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0));
}

/* The place after text[at - 1], which lies outside quotes. */
static enum place place_outside(const char *text, size_t at, char delimiter, bool may_open) {
    if (may_open && at && text[at - 1] == '"')
        return AFTER_QUOTE;
    while (at && text[at - 1] == ' ' && delimiter != ' ')
        at--;
    const bool starts =
        at == 0 || text[at - 1] == delimiter || text[at - 1] == '\n' || text[at - 1] == '\r';
    return starts ? FIELD_START : PLAIN;
}

/* Counting quotes tells what is inside them, as long as each opening one follows a separator or a
 * closing one. The rare block where that fails goes through index_bytes. */
AVX2 SHARED bool index_with(marker *mark, bool has_returns, const char *text, size_t length,
                            char delimiter, struct wf_csv_block *blocks) {
    uint64_t inside = 0; /* all ones when the last block ended in quotes */
    uint64_t may_open = 1,
             cr = 0; /* whether a quote may open after its last byte; whether that is CR */
    __m256i seen = _mm256_setzero_si256();
    const size_t whole = length - length % WF_CSV_BLOCK;
    for (size_t at = 0; at < whole; at += WF_CSV_BLOCK, blocks++) {
        __builtin_prefetch(text + at + PREFETCHED_BYTES);
        const struct marks marks = mark(text + at, delimiter);
        const uint64_t quotes = marks.quotes, delimiters = marks.delimiters;
        const uint64_t feeds = marks.feeds, returns = has_returns ? marks.returns : 0;
        seen |= marks.merged;
        const uint64_t quoted = running_parity(quotes) ^ inside;
        const uint64_t separators = delimiters | feeds | returns;
        const uint64_t openers = separators | (quotes & ~quoted);
        if (__builtin_expect((quotes & quoted & ~(openers * 2 + may_open)) == 0, 1)) {
            const uint64_t ends = returns | (feeds & ~(returns << 1 | cr));
            *blocks = (struct wf_csv_block){delimiters & ~quoted, ends & ~quoted, feeds & quoted};
            inside = 0 - (quoted >> 63);
            may_open = openers >> 63;
        } else {
            const enum place place =
                index_bytes(text, at, at + WF_CSV_BLOCK, delimiter,
                            inside ? QUOTED : place_outside(text, at, delimiter, may_open), blocks);
            inside = place == QUOTED ? UINT64_MAX : 0;
            may_open = separators >> 63 | (place == AFTER_QUOTE);
        }
        cr = returns >> 63;
    }
    if (whole < length)
        index_bytes(text, whole, length, delimiter,
                    inside ? QUOTED : place_outside(text, whole, delimiter, may_open), blocks);
    return !_mm256_movemask_epi8(seen) && is_ascii(text, whole, length);
}

AVX2 static bool index_avx2(const char *text, size_t length, char delimiter,
                            struct wf_csv_block *blocks) {
    return memchr(text, '\r', length)
               ? index_with(mark_avx2, true, text, length, delimiter, blocks)
               : index_with(mark_avx2, false, text, length, delimiter, blocks);
}

AVX512 static bool index_avx512(const char *text, size_t length, char delimiter,
                                struct wf_csv_block *blocks) {
    return index_with(mark_avx512, true, text, length, delimiter, blocks);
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

AVX2 static void list_ends_avx2(const struct wf_csv_block *blocks, size_t count, uint32_t *ends,
                                uint64_t *delimiters) {
    uint32_t base = 0;
    for (const struct wf_csv_block *block = blocks; block < blocks + count;
         block++, base += WF_CSV_BLOCK) {
        *delimiters++ = block->delimiters;
        const uint64_t later = _blsr_u64(block->ends), rest = _blsr_u64(later);
        ends[0] = base + (uint32_t)_tzcnt_u64(block->ends);
        ends[1] = base + (uint32_t)_tzcnt_u64(later);
        if (__builtin_expect(rest != 0, 0))
            list_bits(ends + 2, rest, base, 2);
        ends += __builtin_popcountll(block->ends);
    }
}

/* Writes 16 offsets at a time, some past the true end. */
AVX512 SHARED uint32_t *pack_bits(uint32_t *out, uint64_t bits, __m512i places, __m512i base) {
    uint32_t *const end = out + __builtin_popcountll(bits);
    __m512i packed = _mm512_mask_compress_epi8(places, bits, places);
    do {
        const __m512i first = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
        _mm512_storeu_si512(out, _mm512_add_epi32(base, first));
        packed = _mm512_alignr_epi32(packed, packed, 4);
        out += 16;
    } while (out < end);
    return end;
}

AVX512 static void list_avx512(const struct wf_csv_block *blocks, size_t count,
                               struct wf_csv_offsets *out) {
    char each_place[WF_CSV_BLOCK];
    for (int i = 0; i < WF_CSV_BLOCK; i++)
        each_place[i] = (char)i;
    const __m512i places = _mm512_loadu_si512(each_place);
    __m512i base = _mm512_setzero_si512();
    uint32_t *delimiters = out->delimiters, *ends = out->ends;
    for (size_t i = 0; i < count; i++) {
        delimiters = pack_bits(delimiters, blocks[i].delimiters, places, base);
        ends = list_bits(ends, blocks[i].ends, (uint32_t)(i * WF_CSV_BLOCK), 2);
        base = _mm512_add_epi32(base, _mm512_set1_epi32(WF_CSV_BLOCK));
    }
    out->delimiter_count = (size_t)(delimiters - out->delimiters);
    out->end_count = (size_t)(ends - out->ends);
}
#endif

const struct wf_csv_engine wf_csv_engines[] = {
#if defined(__x86_64__)
    {wf_cpu_has_avx512, index_avx512, count_avx2, list_avx512, list_ends_avx2},
    {wf_cpu_has_avx2, index_avx2, count_avx2, list_avx2, list_ends_avx2},
#endif
    {NULL, index_portable, count_portable, list_portable, NULL},
};

const struct wf_csv_engine *wf_csv_engine(void) {
    const struct wf_csv_engine *engine = wf_csv_engines;
    while (engine->runs_here && !engine->runs_here())
        engine++;
    return engine;
}
