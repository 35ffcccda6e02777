/* The second stage of reading: the rows of an indexed chunk, split into cells and handed out. Cells
 * point into the chunk, so they last only for the visit. */
#ifndef WF_TABLE_READ_ROWS_H
#define WF_TABLE_READ_ROWS_H

#include "table/read/csv_chunk.h"
#include "table/read/reader.h"

/* One for each thread. */
struct wf_splitter {
    struct wf_table *table;
    const struct wf_scan *scan; /* with no column listed twice, since decoding works in place */
    void *context;
    struct wf_problems unreadable, left_out;

    /* A row is in doubt when its first two bytes share a bit here. */
    uint32_t first_bytes[256], second_bytes[256];
    struct wf_row batch[WF_BATCH_ROWS];
    struct wf_str *cells; /* of the batch, row after row */
    size_t capacity;
    bool skims;
    size_t pause, pause_left; /* in chunks that are not skimmed */
};

/* Whether the row that starts here may be empty, totals or a header. */
static inline bool wf_splitter_doubts(const struct wf_splitter *splitter, const char *row) {
    const unsigned char *first = (const unsigned char *)row + (row[0] == '"');
    return splitter->first_bytes[first[0]] & splitter->second_bytes[first[1]];
}

/* Takes a splitter whose first three fields are set. */
void wf_splitter_prepare(struct wf_splitter *splitter, struct wf_arena *arena);
/* `chunk` starts on `line`. */
bool wf_splitter_visit(struct wf_splitter *splitter, struct wf_csv_chunk *chunk, int64_t line,
                       bool ends_table, struct wf_error *err);

#endif
