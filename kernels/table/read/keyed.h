/* A hash table from the cells of some columns, as they are written, to a record of fixed size. Keys
 * are looked up a batch at a time, so that the waits for memory overlap. For one thread. */
#ifndef WF_TABLE_READ_KEYED_H
#define WF_TABLE_READ_KEYED_H

#include "base/buf.h"
#include "table/read/table.h"

/* Some rows of a batch. */
struct wf_picks {
    const struct wf_row *rows;
    size_t count;
    uint8_t at[WF_BATCH_ROWS]; /* rising places in `rows` */
};
void wf_pick_all(struct wf_picks *picks, const struct wf_row *rows, size_t count);

/* Starts with only its first field set, to a multiple of 8. */
struct wf_keyed {
    size_t record_size;
    size_t count;
    struct wf_buf entries; /* in the order in which they were added */
    uint64_t *places;      /* half of a hash, and an entry's offset */
    size_t place_count;
    struct wf_buf keys; /* of the batch */
};

/* Sets `records[i]` for each pick, to a zeroed one if its key is new. They move with the next
 * call. `tags`, by pick, is a further part of each key; or NULL. */
void wf_keyed_find(struct wf_keyed *table, const struct wf_picks *picks, struct wf_columns columns,
                   const int32_t *tags, void **records);
/* The same for the keys of up to WF_BATCH_ROWS records of another table. */
void wf_keyed_find_like(struct wf_keyed *table, void *const *others, size_t count, void **records);

/* The first record after NULL, and NULL after the last. */
void *wf_keyed_next(const struct wf_keyed *table, const void *record);
int32_t wf_keyed_tag(const struct wf_keyed *table, const void *record);
/* Puts the record's key back into those `columns` of `cells`. As in a scan, 8 more bytes may
 * be read after each. */
void wf_keyed_cells(const struct wf_keyed *table, const void *record, struct wf_columns columns,
                    struct wf_str *cells);

size_t wf_keyed_bytes(const struct wf_keyed *table);
void wf_keyed_clear(struct wf_keyed *table);
void wf_keyed_free(struct wf_keyed *table);

#endif
