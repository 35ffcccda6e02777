/* Reads a text on several threads, a chunk of whole lines at a time. The chunks depend only on the
 * text and are merged in its order, so a result never depends on the number of threads. The job and
 * the source are borrowed for the call, which owns the parts. */
#ifndef WF_COMMON_CHUNKS_H
#define WF_COMMON_CHUNKS_H

#include "common/source.h"

enum {
    WF_CHUNK_BYTES = 512 << 10,
    WF_CHUNK_OVERHANG = 1 << 20, /* a line that runs this far past its chunk is cut there */
    WF_CHUNK_PADDING = 64,       /* readable bytes after a chunk's text */
};

struct wf_chunk_job {
    void *context;
    char newline;
    bool has_holes; /* a run of NULs, however long, does not cut the line that follows it */
    int threads;

    /* What one chunk yields. A part is zeroed at first, and is reused after each merge. */
    size_t part_size;
    /* Runs on many threads at once. `lines` ends in a newline and lasts only for the call. */
    void (*scan)(const void *context, void *part, struct wf_str lines);
    /* Runs for one part at a time. False stops the job. */
    bool (*merge)(void *context, void *part, struct wf_error *err);
    void (*release)(void *part); /* or NULL */
};

/* `source` has not been read from. */
bool wf_chunks_run(struct wf_source *source, const struct wf_chunk_job *job, struct wf_error *err);

#endif
