/* Counts of distinct texts in bounded memory. They are exact until there are thousands of different
 * texts; then the rarest are forgotten, and `lossy` is set, unless the tally is `exact`. A tally
 * owns its keys and examples until wf_log_tally_free. */
#ifndef WF_LOG_TALLY_H
#define WF_LOG_TALLY_H

#include "base/buf.h"
#include "base/map.h"

/* The earliest and latest of some times. Ready for use when zeroed. */
struct wf_log_span {
    int64_t first, last;
    bool known;
};

static inline void wf_log_span_add(struct wf_log_span *span, struct wf_log_span more) {
    if (!more.known)
        return;
    span->first = span->known && span->first < more.first ? span->first : more.first;
    span->last = span->known && span->last > more.last ? span->last : more.last;
    span->known = true;
}

struct wf_log_item {
    int64_t count;
    struct wf_log_span span;
    struct wf_log_item *in_total; /* the same key's, so that a merge need not look it up */
    uint32_t total_era, example_offset, example_length;
    struct wf_str key;
};

struct wf_log_candidate;

/* Ready for use when zeroed. It must not be moved. */
struct wf_log_tally {
    struct wf_arena arena;
    struct wf_map map;
    struct wf_log_item **items; /* those with a count, in the order of their first use */
    size_t count, capacity;
    struct wf_buf examples;
    struct wf_log_candidate *candidates; /* keys that came after a chunk's tally was full */
    uint32_t era; /* items stay where they are for as long as this is the same */
    bool exact; /* forgets nothing, so its owner must bound it; a total takes this from its parts */
    bool lossy;
};

/* Counts one use in a chunk's tally. The first example of a key is the one kept. Returns the key's
 * item, or NULL if it has none. */
struct wf_log_item *wf_log_tally_add(struct wf_log_tally *tally, struct wf_str key,
                                     struct wf_str example, struct wf_log_span when);
/* The same, for an item that the tally returned in this era. */
void wf_log_tally_add_again(struct wf_log_tally *tally, struct wf_log_item *item,
                            struct wf_str example, struct wf_log_span when);
/* Adds `part` to `total`, and empties it. */
void wf_log_tally_drain(struct wf_log_tally *total, struct wf_log_tally *part);
/* Puts the commonest items first, and equals in the order of their keys. */
void wf_log_tally_sort(struct wf_log_tally *tally);
struct wf_str wf_log_tally_example(const struct wf_log_tally *tally,
                                   const struct wf_log_item *item);
void wf_log_tally_free(struct wf_log_tally *tally);

#endif
