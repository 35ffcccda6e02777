/* An embedding as it is stored: a byte for each dimension, which moves a cosine by under 0.005. */
#ifndef WF_JOURNAL_VECTOR_H
#define WF_JOURNAL_VECTOR_H

#include "base/value.h"

struct wf_vector {
    const int8_t *bytes;
    size_t length; /* padded with zeros */
    double norm;
};

/* From a list of numbers. */
struct wf_vector wf_vector_pack(struct wf_arena *arena, const struct wf_value *numbers);
/* 0 when their lengths differ. */
double wf_vector_cosine(const struct wf_vector *a, const struct wf_vector *b);

#endif
