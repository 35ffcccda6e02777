/* A stretch of whole CSV rows in memory, with the offsets of its separators. A chunk owns its
 * buffers until wf_csv_chunk_free, and is for one thread at a time. Cursors and fields point into
 * it. */
#ifndef WF_TABLE_READ_CSV_CHUNK_H
#define WF_TABLE_READ_CSV_CHUNK_H

#include "base/text.h"
#include "table/read/csv_index.h"

/* Starts with only its first two fields set. */
struct wf_csv_chunk {
    const struct wf_csv_engine *engine;
    size_t extra_held_back; /* bytes that wf_csv_chunk_cut leaves over, beyond its own few */
    char *text;             /* with slack on both sides: `memory`, or what is borrowed */
    char *memory;
    size_t length, capacity;
    struct wf_csv_block *blocks;
    size_t block_count;
    struct wf_csv_totals totals;
    bool ascii;
    bool unclosed; /* the text ends inside quotes */

    struct wf_csv_offsets offsets;
    uint32_t *offset_memory;
    size_t offset_capacity;

    /* What a skim needs, in one allocation: see skim.h. */
    struct wf_csv_outline {
        uint64_t *delimiters; /* a bit for each byte, and a word to spare */
        uint32_t *ends;       /* the one before the first is UINT32_MAX */
        uint32_t *row_delimiters;
        size_t bytes;
    } outline;
};

enum { WF_CSV_SLACK = 2 * WF_CSV_BLOCK };

/* Makes room for `capacity` bytes of its own text, and keeps those that are there. */
void wf_csv_chunk_reserve(struct wf_csv_chunk *chunk, size_t capacity);
/* Uses `text` where it lies, with WF_CSV_SLACK readable bytes on both sides. It cannot be a file's
 * last, and no field may be decoded before wf_csv_chunk_own. */
void wf_csv_chunk_borrow(struct wf_csv_chunk *chunk, struct wf_str text);
/* Copies the text if it is borrowed. */
void wf_csv_chunk_own(struct wf_csv_chunk *chunk);
void wf_csv_chunk_free(struct wf_csv_chunk *chunk);

/* Indexes the text and shortens `length` to whole rows; false when it holds none. Unless the text
 * is the `last`, a little is always left over, so the file's last rows arrive together. */
bool wf_csv_chunk_cut(struct wf_csv_chunk *chunk, char delimiter, bool last);
/* Fills `offsets`. The delimiters have a 0 before them, and `spare` + 1 UINT32_MAX after. */
void wf_csv_chunk_list(struct wf_csv_chunk *chunk, size_t spare);
/* Fills `outline`. Not for the portable engine. */
void wf_csv_chunk_outline(struct wf_csv_chunk *chunk);

/* One row, not yet decoded. Starts as wf_csv_rows(chunk). */
struct wf_csv_cursor {
    uint32_t start, end;
    const uint32_t *delimiters; /* the row's own */
    size_t delimiter_count, index;
};

static inline struct wf_csv_cursor wf_csv_rows(const struct wf_csv_chunk *chunk) {
    return (struct wf_csv_cursor){.delimiters = chunk->offsets.delimiters};
}

static inline uint32_t wf_csv_next_start(const struct wf_csv_chunk *chunk,
                                         const struct wf_csv_cursor *row) {
    return row->index ? row->end + 1 + (memcmp(chunk->text + row->end, "\r\n", 2) == 0) : 0;
}

/* Moves past `count` rows of `delimiters` each. Only the next row can be read, not this one. */
static inline void wf_csv_skip_rows(const struct wf_csv_chunk *chunk, struct wf_csv_cursor *row,
                                    size_t count, size_t delimiters) {
    row->index += count;
    row->end = chunk->offsets.ends[row->index - 1];
    row->delimiter_count += count * delimiters;
}

/* Moves to the next row. It is quickest when that has `expected` delimiters, at most `spare`. */
static inline bool wf_csv_next_row(const struct wf_csv_chunk *chunk, struct wf_csv_cursor *row,
                                   size_t expected) {
    if (row->index == chunk->offsets.end_count)
        return false;
    row->start = wf_csv_next_start(chunk, row);
    row->end = chunk->offsets.ends[row->index++];
    row->delimiters += row->delimiter_count;
    if ((row->delimiters + expected)[-1] >= row->end || row->delimiters[expected] < row->end)
        for (expected = 0; row->delimiters[expected] < row->end;)
            expected++;
    row->delimiter_count = expected;
    return true;
}

/* A row of a chunk that has its outline. It lasts until the next, and cannot be moved on. */
struct wf_csv_cursor wf_csv_outlined_row(const struct wf_csv_chunk *chunk, size_t number);

static inline char *wf_csv_field(const struct wf_csv_chunk *chunk, const struct wf_csv_cursor *row,
                                 size_t field, size_t *length) {
    const uint32_t from = field ? row->delimiters[field - 1] + 1 : row->start;
    *length = (field < row->delimiter_count ? row->delimiters[field] : row->end) - from;
    return chunk->text + from;
}

/* The line breaks inside the row's quotes. Decoding changes the text, so ask first. */
int64_t wf_csv_inner_lines(const struct wf_csv_chunk *chunk, const struct wf_csv_cursor *row);

#endif
