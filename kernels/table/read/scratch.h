/* A nameless temporary file, in $TMPDIR or /tmp, for what does not fit in memory. Having no name,
 * it is gone when the process ends, however that happens. */
#ifndef WF_TABLE_READ_SCRATCH_H
#define WF_TABLE_READ_SCRATCH_H

#include "base/buf.h"
#include "base/error.h"

#include <stdint.h>

/* Ready for use when zeroed. Add to `pending`; the file is made only once that grows large. */
struct wf_scratch {
    struct wf_buf pending;
    uint64_t written; /* the bytes before `pending` */
    int fd;           /* open when `written` is above zero */
};

static inline uint64_t wf_scratch_size(const struct wf_scratch *scratch) {
    return scratch->written + scratch->pending.length;
}

/* Moves `pending` to the file when it holds more than `keep_bytes`. */
bool wf_scratch_spill(struct wf_scratch *scratch, size_t keep_bytes, struct wf_error *err);
/* Adds straight to the file. Nothing may be pending. */
bool wf_scratch_write(struct wf_scratch *scratch, const void *bytes, size_t length,
                      struct wf_error *err);
/* The range must lie within the size. */
bool wf_scratch_read(const struct wf_scratch *scratch, uint64_t offset, void *out, size_t length,
                     struct wf_error *err);
/* Takes a struct wf_scratch, and suits wf_arena_defer. */
void wf_scratch_free(void *scratch);

#endif
