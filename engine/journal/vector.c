#include "journal/vector.h"

#include <math.h>

/* An inner loop of a fixed length is one that compilers vectorize at -O2. */
enum { STRIDE = 64 };

static int64_t dot(const int8_t *a, const int8_t *b, size_t length) {
    int64_t total = 0;
    for (size_t at = 0; at < length; at += STRIDE) {
        int32_t sum = 0;
        for (size_t i = 0; i < STRIDE; i++)
            sum += a[at + i] * b[at + i];
        total += sum;
    }
    return total;
}

struct wf_vector wf_vector_pack(struct wf_arena *arena, const struct wf_value *numbers) {
    const size_t count = wf_count(numbers), length = (count + STRIDE - 1) / STRIDE * STRIDE;
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(wf_number(wf_at(numbers, i), 0)));
    int8_t *bytes = WF_NEW_ARRAY(arena, int8_t, length);
    for (size_t i = 0; largest > 0 && i < count; i++)
        bytes[i] = (int8_t)lround(wf_number(wf_at(numbers, i), 0) / largest * INT8_MAX);
    return (struct wf_vector){bytes, length, sqrt((double)dot(bytes, bytes, length))};
}

double wf_vector_cosine(const struct wf_vector *a, const struct wf_vector *b) {
    const double norms = a->norm * b->norm;
    return a->length == b->length && norms > 0 ? (double)dot(a->bytes, b->bytes, a->length) / norms
                                               : 0;
}
