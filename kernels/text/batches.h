/* Works through the texts on several threads, a batch of rows at a time. Batches are merged in the
 * file's order, so a result never depends on the number of threads. A batch owns a copy of its
 * cells. */
#ifndef WF_TEXT_BATCHES_H
#define WF_TEXT_BATCHES_H

#include "table/tools/filter.h"
#include "text/texts.h"
#include "text/words.h"

struct wf_batch {
    size_t rows, width, column; /* `column` holds the text */
    struct wf_buf bytes, ends;  /* the cells, and a uint32_t for where each ends */
    struct wf_arena arena;      /* for the result; released after each merge */
    void *result;
};

static inline struct wf_str wf_batch_cell(const struct wf_batch *batch, size_t row, size_t column) {
    const uint32_t *ends = (const uint32_t *)batch->ends.data + row * batch->width + column;
    return (struct wf_str){batch->bytes.data + ends[0], ends[1] - ends[0]};
}

struct wf_batch_job {
    void *context;
    bool whole_rows;        /* else a batch has only the texts */
    bool by_character;      /* as in wf_words */
    struct wf_sieve *sieve; /* NULL keeps every row */
    /* On many threads at once. */
    bool (*work)(const void *context, struct wf_batch *batch, struct wf_words *words,
                 struct wf_error *err);
    /* On the calling thread. */
    void (*merge)(void *context, const struct wf_batch *batch);
};

bool wf_batches_run(const struct wf_texts *texts, const struct wf_batch_job *job,
                    struct wf_error *err);

#endif
