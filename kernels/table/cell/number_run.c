/* wf_number_quick for many cells at once. */
#include "table/cell/number.h"

#include "common/cpu.h"

void wf_read_run_portable(const struct wf_str *cells, size_t step, size_t count,
                          struct wf_plain_number *out) {
    for (size_t i = 0; i < count; i++) {
        struct wf_decimal value;
        out[i] = wf_number_quick(cells[i * step], &value)
                     ? (struct wf_plain_number){(uint32_t)value.units, (uint32_t)value.scale}
                     : (struct wf_plain_number){0, WF_NOT_PLAIN};
    }
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

static long long word_of(const struct wf_str *cell) {
    long long word;
    memcpy(&word, cell->ptr, sizeof word);
    return word;
}

/* Each 64-bit lane holds one cell's first bytes, and ends as its struct wf_plain_number. */
AVX2 static __m256i read_four(__m256i words, __m256i lengths) {
    const __m256i zero = _mm256_setzero_si256(), ones = _mm256_set1_epi64x(-1);
    const __m256i spare_bytes = _mm256_sub_epi64(_mm256_set1_epi64x(8), lengths);
    __m256i digits =
        _mm256_sllv_epi64(words ^ _mm256_set1_epi8('0'), _mm256_slli_epi64(spare_bytes, 3));
    const __m256i points = _mm256_cmpeq_epi8(digits, _mm256_set1_epi8('.' ^ '0'));
    const __m256i has_point = ~_mm256_cmpeq_epi64(points, zero);
    const __m256i through_point =
        (_mm256_slli_epi64((points + ones) & ~points, 8) | _mm256_set1_epi64x(0xFF)) & has_point;
    digits = _mm256_blendv_epi8(digits, _mm256_slli_epi64(digits, 8), through_point);
    const __m256i scale = _mm256_sad_epu8(~through_point & has_point & _mm256_set1_epi8(1), zero);

    const __m256i first = words & _mm256_set1_epi64x(0xFF);
    const __m256i faults = _mm256_subs_epu8(digits, _mm256_set1_epi8(9)) |
                           _mm256_srli_epi64(spare_bytes, 3) |
                           _mm256_cmpeq_epi64(first, _mm256_set1_epi64x('.'));
    const __m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    const __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    const __m256i units =
        _mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + _mm256_srli_epi64(fours, 32);
    return _mm256_blendv_epi8(_mm256_set1_epi64x((long long)WF_NOT_PLAIN << 32),
                              units | _mm256_slli_epi64(scale, 32),
                              _mm256_cmpeq_epi64(faults, zero));
}

AVX2 static void read_run_avx2(const struct wf_str *cells, size_t step, size_t count,
                               struct wf_plain_number *out) {
    for (; count >= 4; count -= 4, cells += 4 * step, out += 4) {
        const struct wf_str *a = cells, *b = a + step, *c = b + step, *d = c + step;
        const __m256i lengths =
            _mm256_unpackhi_epi64(_mm256_loadu2_m128i((const void *)c, (const void *)a),
                                  _mm256_loadu2_m128i((const void *)d, (const void *)b));
        const __m256i words = _mm256_setr_epi64x(word_of(a), word_of(b), word_of(c), word_of(d));
        _mm256_storeu_si256((void *)out, read_four(words, lengths));
    }
    wf_read_run_portable(cells, step, count, out);
}

wf_run_reader *wf_best_run_reader(void) {
    return wf_cpu_has_avx2() ? read_run_avx2 : wf_read_run_portable;
}
#else
wf_run_reader *wf_best_run_reader(void) { return wf_read_run_portable; }
#endif
