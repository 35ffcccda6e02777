/* Sorts records of any length in bounded memory: each thread makes sorted runs, and one merge reads
 * them all. A record starts with its head, and then its key. No key is the start of another. */
#ifndef WF_TABLE_SQL_RUNS_H
#define WF_TABLE_SQL_RUNS_H

#include "table/read/scratch.h"

struct __attribute__((packed)) wf_run_head {
    uint32_t size, key_size; /* the first is of the whole record */
};
static inline struct wf_run_head wf_run_head(const char *record) {
    return *(const struct wf_run_head *)record;
}

/* Ready for use when zeroed. Add whole records to `unsorted`, and count them. */
struct wf_runs {
    struct wf_buf unsorted;
    size_t count;
    struct wf_scratch file;
    struct wf_buf ends; /* a uint64_t for each run in `file` */
};

/* The memory that it needs to make a run now. */
size_t wf_runs_bytes(const struct wf_runs *runs);
/* Makes a run of what is unsorted. */
bool wf_runs_cut(struct wf_runs *runs, struct wf_error *err);
void wf_runs_free(struct wf_runs *runs);

/* Reads the records in a stretch of a file. Ready for wf_run_start when zeroed. */
struct wf_run_reader {
    const struct wf_scratch *file;
    uint64_t next, end;
    struct wf_buf window;
    const char *record; /* NULL after the last; it lasts until the reader moves */
};
bool wf_run_start(struct wf_run_reader *reader, const struct wf_scratch *file, uint64_t from,
                  uint64_t to, struct wf_error *err);
bool wf_run_advance(struct wf_run_reader *reader, struct wf_error *err);

/* Ready for use when zeroed. */
struct wf_merge {
    struct wf_run_reader *readers;
    struct wf_merge_entry *heap;
    size_t reader_count, heap_count;
    const char *record; /* as a reader's */
};
bool wf_merge_start(struct wf_merge *merge, const struct wf_runs *all, size_t count,
                    struct wf_error *err);
bool wf_merge_advance(struct wf_merge *merge, struct wf_error *err);
void wf_merge_free(struct wf_merge *merge);

#endif
