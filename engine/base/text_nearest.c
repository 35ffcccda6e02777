/* The "did you mean" of a misspelt name. */
#include "base/text.h"

#include <ctype.h>

enum { LONGEST_SUGGESTION = 64 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits, where swapping two neighbours is one and letter case is free. */
static size_t edit_distance(struct wf_str a, struct wf_str b) {
    size_t rows[3][LONGEST_SUGGESTION + 1] = {0};
    for (size_t j = 0; j <= b.len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.len; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + !same_letter(a.ptr[i - 1], b.ptr[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.ptr[i - 1], b.ptr[j - 2]) &&
                same_letter(a.ptr[i - 2], b.ptr[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.len % 3][b.len];
}

void wf_nearest_offer(struct wf_nearest *nearest, const char *candidate) {
    const struct wf_str a = wf_str_of(nearest->word), b = wf_str_of(candidate);
    if (a.len > LONGEST_SUGGESTION || b.len > LONGEST_SUGGESTION)
        return;
    const size_t distance = edit_distance(a, b), longer = a.len > b.len ? a.len : b.len;
    if (distance <= (longer + 1) / 3 && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

const char *wf_nearest_name(const char *word, const char *const *names, size_t count) {
    struct wf_nearest nearest = {.word = word};
    for (size_t i = 0; i < count; i++)
        wf_nearest_offer(&nearest, names[i]);
    return nearest.best;
}

const char *wf_did_you_mean(struct wf_arena *arena, const char *meant) {
    return meant ? wf_format(arena, "did you mean '%s'?", meant) : NULL;
}
