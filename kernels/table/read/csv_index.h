/* The first stage of reading CSV: where the separators and line ends outside quotes are. A quote
 * opens only at the start of a field, so the inch mark in `27" wide` is text. Each engine gives the
 * same result as the portable one. */
#ifndef WF_TABLE_READ_CSV_INDEX_H
#define WF_TABLE_READ_CSV_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes are read in blocks of this size, so a buffer needs as much slack after its end. */
enum { WF_CSV_BLOCK = 64 };

/* One bit for each byte of a block. */
struct wf_csv_block {
    uint64_t delimiters;
    uint64_t ends;        /* of rows: LF, CR, or the CR of a CRLF */
    uint64_t quoted_ends; /* LF inside quotes */
};

/* `text` starts at a row. Fills a block for each 64 bytes, the last one perhaps in part, and
 * returns whether every byte is ASCII. */
typedef bool wf_csv_indexer(const char *text, size_t length, char delimiter,
                            struct wf_csv_block *blocks);

/* Lists the offsets of the first `count` blocks' delimiters and ends, and sets the counts. Each
 * list needs WF_CSV_BLOCK spare entries. */
struct wf_csv_offsets {
    uint32_t *delimiters, *ends;
    size_t delimiter_count, end_count;
};
typedef void wf_csv_lister(const struct wf_csv_block *blocks, size_t count,
                           struct wf_csv_offsets *offsets);

/* Lists the ends alone, and puts the delimiters' bits side by side. */
typedef void wf_csv_end_lister(const struct wf_csv_block *blocks, size_t count, uint32_t *ends,
                               uint64_t *delimiters);

struct wf_csv_totals {
    size_t delimiters, ends, quoted_ends;
};
typedef struct wf_csv_totals wf_csv_counter(const struct wf_csv_block *blocks, size_t count);

struct wf_csv_engine {
    bool (*runs_here)(void); /* NULL for the portable one */
    wf_csv_indexer *index;
    wf_csv_counter *count;
    wf_csv_lister *list;
    wf_csv_end_lister *list_ends; /* NULL for the portable one, which does not skim */
};
/* The fastest first, down to the portable one. */
extern const struct wf_csv_engine wf_csv_engines[];
/* The fastest that this CPU runs. */
const struct wf_csv_engine *wf_csv_engine(void);

#endif
