/* Sorts any number of small records in bounded memory. Distinct counts, duplicates and medians all
 * come down to it. What does not fit goes to a temporary file; ask wf_sorter_check before trusting
 * the result. */
#ifndef WF_TABLE_READ_SORTER_H
#define WF_TABLE_READ_SORTER_H

#include "base/error.h"
#include "base/text.h"

/* Ordered by `high`, then `low`, then `tag`. */
struct wf_record {
    uint64_t high, low, tag;
};

/* Folds `text` into `high` and `low`, a 128-bit hash that stands for a value or a row. */
void wf_record_hash(struct wf_record *record, struct wf_str text);
static inline bool wf_record_same_key(const struct wf_record *a, const struct wf_record *b) {
    return a->high == b->high && a->low == b->low;
}

/* Integers that sort as the doubles do, and back. */
uint64_t wf_key_of_double(double number);
double wf_double_of_key(uint64_t key);

enum { WF_SORTER_RECORDS = 400000 }; /* 9 MiB */

struct wf_sorter;

/* Keeps up to `capacity` records in memory. Lives in `arena`. */
struct wf_sorter *wf_sorter_new(struct wf_arena *arena, size_t capacity);
void wf_sorter_add(struct wf_sorter *sorter, struct wf_record record);
/* Goes to the first record, as often as needed. Nothing can be added afterwards. */
void wf_sorter_rewind(struct wf_sorter *sorter);
/* False after the last record. */
bool wf_sorter_next(struct wf_sorter *sorter, struct wf_record *record);
/* False when its temporary file failed at any point, so that records were lost. */
bool wf_sorter_check(const struct wf_sorter *sorter, struct wf_error *err);

#endif
