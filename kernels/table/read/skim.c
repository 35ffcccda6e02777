#include "table/read/skim.h"

#include "common/cpu.h"
#include "table/read/rows.h"

enum { WINDOW = 56 }; /* the bits that one load gives, wherever they start */

/* Before family 19h, AMD's processors take tens of cycles for a pdep. */
bool wf_can_skim(void) {
#ifdef __x86_64__
    return wf_cpu_has_avx2() && __builtin_cpu_supports("bmi2") && !__builtin_cpu_is("amdfam15h") &&
           !__builtin_cpu_is("amdfam17h");
#else
    return false;
#endif
}

#ifdef __x86_64__
#include <immintrin.h>

#define BMI2 __attribute__((target("bmi,bmi2,popcnt")))

BMI2 static inline uint64_t window_at(const uint64_t *delimiters, size_t at, size_t length) {
    uint64_t bits;
    memcpy(&bits, (const char *)delimiters + at / 8, sizeof bits);
    return _bzhi_u64(bits >> at % 8, (unsigned)length);
}

/* `ends` has a bit where each field ends. `which` has one bit, the field's number. */
BMI2 static inline struct wf_str field_of(const char *row, uint64_t ends, uint64_t which) {
    const uint64_t from = _tzcnt_u64(_pdep_u64(which, ends * 2 + 1));
    return (struct wf_str){row + from, _tzcnt_u64(_pdep_u64(which, ends)) - from};
}

/* Any row at all, however wide. */
BMI2 static __attribute__((noinline)) void split_row(const struct wf_splitter *splitter,
                                                     const struct wf_csv_chunk *chunk, size_t start,
                                                     size_t end, struct wf_skim *skim, size_t row) {
    const size_t *const columns = splitter->scan->skimmed;
    start += chunk->text[start] == '\n' && start < end;
    size_t froms[2] = {start, start}, tos[2] = {end, end}, seen = 0;
    for (size_t at = start; at < end; at += WINDOW) {
        const uint64_t bits =
            window_at(chunk->outline.delimiters, at, end - at < WINDOW ? end - at : WINDOW);
        const size_t count = (size_t)_mm_popcnt_u64(bits);
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            const size_t after = columns[i] - seen, before = after - 1;
            if (before < count)
                froms[i] = at + 1 + _tzcnt_u64(_pdep_u64((uint64_t)1 << before, bits));
            if (after < count)
                tos[i] = at + _tzcnt_u64(_pdep_u64((uint64_t)1 << after, bits));
        }
        seen += count;
    }
    const bool is_ordinary =
        seen + 1 == splitter->table->width && !wf_splitter_doubts(splitter, chunk->text + start);
    for (size_t i = 0; i < 2; i++)
        skim->fields[i * WF_BATCH_ROWS + row] =
            (struct wf_str){chunk->text + froms[i], is_ordinary ? tos[i] - froms[i] : 0};
}

/* Takes the rows from `row` on, for as long as each is ordinary and fits in one window. */
BMI2 static __attribute__((noinline)) size_t split_narrow_rows(const struct wf_splitter *splitter,
                                                               const struct wf_csv_chunk *chunk,
                                                               const uint32_t *ends,
                                                               struct wf_skim *skim, size_t row) {
    const char *const text = chunk->text;
    const uint64_t *const delimiters = chunk->outline.delimiters;
    const size_t *const columns = splitter->scan->skimmed, width = splitter->table->width;
    const uint64_t first = (uint64_t)1 << columns[0] % 64, second = (uint64_t)1 << columns[1] % 64;
    const uint32_t *end = ends + row, *const stop = ends + skim->count;
    size_t start = end[-1] + 1U;
    for (struct wf_str *out = skim->fields + row; end < stop; start = (size_t)*end++ + 1, out++) {
        const char *line = text + start;
        if (__builtin_expect(splitter->first_bytes[(unsigned char)*line] != 0, 0)) {
            start += *line == '\n' && start < *end;
            line = text + start;
            if (wf_splitter_doubts(splitter, line))
                break;
        }
        const size_t length = *end - start;
        if (length > WINDOW)
            break;
        const uint64_t bits = window_at(delimiters, start, length) | (uint64_t)1 << length;
        if ((size_t)_mm_popcnt_u64(bits) != width)
            break;
        out[0] = field_of(line, bits, first);
        out[WF_BATCH_ROWS] = field_of(line, bits, second);
    }
    return (size_t)(end - ends);
}

static void take_off_quotes(struct wf_str *fields, size_t count) {
    for (struct wf_str *field = fields; field < fields + count; field++)
        if (field->len > 1 && field->ptr[0] == '"' && field->ptr[field->len - 1] == '"')
            *field = (struct wf_str){field->ptr + 1, field->len - 2};
}

void wf_skim_fill(const struct wf_splitter *splitter, const struct wf_csv_chunk *chunk,
                  size_t first, struct wf_skim *skim) {
    const uint32_t *const ends = chunk->outline.ends + first;
    const bool is_narrow = chunk->length < WINDOW * chunk->totals.ends;
    for (size_t row = 0; row < skim->count; row++) {
        row = is_narrow ? split_narrow_rows(splitter, chunk, ends, skim, row) : row;
        if (row < skim->count)
            split_row(splitter, chunk, (ends + row)[-1] + 1U, ends[row], skim, row);
    }
    /* A program that quotes one number or date quotes them all. */
    for (size_t at = 0; at < WF_COUNT(skim->fields); at += WF_BATCH_ROWS)
        if (skim->fields[at].ptr[0] == '"')
            take_off_quotes(skim->fields + at, skim->count);
    skim->left_count = 0;
}
#else
void wf_skim_fill(const struct wf_splitter *splitter, const struct wf_csv_chunk *chunk,
                  size_t first, struct wf_skim *skim) {
    (void)splitter, (void)chunk, (void)first, (void)skim;
    __builtin_unreachable();
}
#endif
