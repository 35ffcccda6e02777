#include "common/cpu.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

int wf_cpu_threads(void) {
    const char *chosen = getenv("WFKERNEL_THREADS");
    cpu_set_t cores;
    long count = chosen ? strtol(chosen, NULL, 10) : 0;
    if (count < 1)
        count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count < WF_MAX_THREADS ? (int)count : WF_MAX_THREADS;
}

bool wf_cpu_portable_only(void) { return getenv("WFKERNEL_PORTABLE") != NULL; }

size_t wf_find_bytes_portable(const char *text, size_t length, char byte, uint32_t *offsets) {
    size_t count = 0;
    for (const char *at = text; (at = memchr(at, byte, length - (size_t)(at - text))); at++)
        offsets[count++] = (uint32_t)(at - text);
    return count;
}

#ifdef __x86_64__
#include <immintrin.h>

bool wf_cpu_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("popcnt") &&
           !wf_cpu_portable_only();
}

bool wf_cpu_has_avx512(void) {
    return wf_cpu_has_avx2() && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vbmi2");
}

/* Two offsets are written for every 64 bytes whether or not they exist, so that lines of ordinary
 * lengths cost no branch that could be mispredicted. */
__attribute__((target("avx2,bmi,popcnt"))) static size_t
find_bytes_avx2(const char *text, size_t length, char byte, uint32_t *offsets) {
    const __m256i wanted = _mm256_set1_epi8(byte);
    size_t count = 0, at = 0;
    for (; at + 64 <= length; at += 64) {
        const __m256i low = _mm256_loadu_si256((const __m256i *)(text + at));
        const __m256i high = _mm256_loadu_si256((const __m256i *)(text + at + 32));
        uint64_t found = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) |
                         (uint64_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) << 32;
        uint32_t *out = offsets + count;
        count += (size_t)_mm_popcnt_u64(found);
        do {
            *out++ = (uint32_t)(at + _tzcnt_u64(found));
            found = _blsr_u64(found);
            *out++ = (uint32_t)(at + _tzcnt_u64(found));
            found = _blsr_u64(found);
        } while (found);
    }
    for (; at < length; at++)
        if (text[at] == byte)
            offsets[count++] = (uint32_t)at;
    return count;
}

wf_byte_finder *wf_best_byte_finder(void) {
    return wf_cpu_has_avx2() ? find_bytes_avx2 : wf_find_bytes_portable;
}
#else
bool wf_cpu_has_avx2(void) { return false; }
bool wf_cpu_has_avx512(void) { return false; }

wf_byte_finder *wf_best_byte_finder(void) { return wf_find_bytes_portable; }
#endif
