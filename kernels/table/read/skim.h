/* A way past the splitter, for a visitor that wants two fields of each row, in any order. They are
 * found in the bits of the chunk's index, so no delimiter is listed and no row is built. The rows
 * that a skimmer leaves are visited as usual, so it may leave any that it is unsure of. */
#ifndef WF_TABLE_READ_SKIM_H
#define WF_TABLE_READ_SKIM_H

#include "table/read/table.h"

/* Some rows' fields as they are written, but perhaps without their quotes. Both fields are empty in
 * a row that may be no data, or has too few or too many. */
struct wf_skim {
    size_t count;
    struct wf_str fields[2 * WF_BATCH_ROWS]; /* those of the second column from WF_BATCH_ROWS */
    size_t left_count;
    uint8_t left[WF_BATCH_ROWS]; /* the skimmer adds the rows that it leaves, in order */
};

/* Whether this processor can skim, and gains by it. */
bool wf_can_skim(void);

/* Fills `skim` with `skim->count` rows from the `first`, of a chunk that has its outline. */
struct wf_splitter;
struct wf_csv_chunk;
void wf_skim_fill(const struct wf_splitter *splitter, const struct wf_csv_chunk *chunk,
                  size_t first, struct wf_skim *skim);

#endif
