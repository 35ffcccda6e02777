#include "text/batches.h"

#include "common/cpu.h"

#include <pthread.h>
#include <stdlib.h>

/* More threads would pass 64 MB when every word of a file is new. */
enum { BATCH_BYTES = 128 << 10, MAX_HELPERS = 3, SLOTS = MAX_HELPERS + 2 };
/* A batch with a very long text is not queued, so that few large buffers exist at once. */
enum { LARGE_BATCH_BYTES = 2 * BATCH_BYTES };

struct slot {
    struct wf_batch batch;
    bool done, ok;
    struct wf_error err;
};

/* Batch number n lies in slot n % SLOTS, and merged <= claimed <= filled. */
struct queue {
    const struct wf_texts *texts;
    const struct wf_batch_job *job;
    struct wf_words words; /* the calling thread's */
    pthread_t helpers[MAX_HELPERS];
    int helper_count;
    size_t merged;

    pthread_mutex_t lock; /* guards what follows, and each slot's `done` */
    pthread_cond_t changed;
    size_t claimed, filled;
    bool closed;
    struct slot slots[SLOTS];
};

/* Called and returns with the lock held. */
static void work_on_next(struct queue *queue, struct wf_words *words) {
    struct slot *slot = &queue->slots[queue->claimed++ % SLOTS];
    pthread_mutex_unlock(&queue->lock);
    slot->ok = queue->job->work(queue->job->context, &slot->batch, words, &slot->err);
    pthread_mutex_lock(&queue->lock);
    slot->done = true;
    pthread_cond_broadcast(&queue->changed);
}

static void *help(void *context) {
    struct queue *queue = context;
    struct wf_words words = {.by_character = queue->job->by_character};
    pthread_mutex_lock(&queue->lock);
    while (!queue->closed)
        if (queue->claimed < queue->filled)
            work_on_next(queue, &words);
        else
            pthread_cond_wait(&queue->changed, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    wf_words_free(&words);
    return NULL;
}

static void empty(struct wf_batch *batch, bool keep_memory) {
    wf_arena_release(&batch->arena);
    batch->rows = batch->bytes.length = batch->ends.length = 0;
    if (!keep_memory) {
        wf_buf_free(&batch->bytes);
        wf_buf_free(&batch->ends);
    }
}

/* Until at most `pending` batches are left. The calling thread works rather than waits. */
static bool merge_down_to(struct queue *queue, size_t pending, struct wf_error *err) {
    for (; queue->filled - queue->merged > pending; queue->merged++) {
        struct slot *slot = &queue->slots[queue->merged % SLOTS];
        pthread_mutex_lock(&queue->lock);
        while (!slot->done)
            if (queue->claimed < queue->filled)
                work_on_next(queue, &queue->words);
            else
                pthread_cond_wait(&queue->changed, &queue->lock);
        slot->done = false;
        pthread_mutex_unlock(&queue->lock);
        if (!slot->ok) {
            *err = slot->err;
            return false;
        }
        queue->job->merge(queue->job->context, &slot->batch);
        empty(&slot->batch, slot->batch.bytes.length < LARGE_BATCH_BYTES);
    }
    return true;
}

static bool hand_over(struct queue *queue, bool alone, struct wf_error *err) {
    if (alone && !merge_down_to(queue, 0, err))
        return false;
    if (!alone && queue->helper_count == 0)
        for (int wanted = wf_cpu_threads() - 1; wanted > 0 && queue->helper_count < MAX_HELPERS;
             wanted--)
            queue->helper_count +=
                pthread_create(&queue->helpers[queue->helper_count], NULL, help, queue) == 0;
    pthread_mutex_lock(&queue->lock);
    queue->filled++;
    if (alone)
        work_on_next(queue, &queue->words);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return merge_down_to(queue, alone ? 0 : (size_t)queue->helper_count + 1, err);
}

static bool add_row(void *context, const struct wf_row *row, struct wf_error *err) {
    struct queue *queue = context;
    const struct wf_batch_job *job = queue->job;
    const size_t column = queue->texts->column;
    const enum wf_verdict verdict =
        job->sieve ? wf_sieve_judge(job->sieve, row, err) : WF_ROW_WANTED;
    if (verdict != WF_ROW_WANTED)
        return verdict != WF_ROW_FAILED;
    if (row->cells[column].len > WF_MAX_TEXT_BYTES)
        return WF_FAIL(err, WF_ERR_INPUT, "line %lld: the text is longer than the limit of 1 MiB",
                       (long long)row->line);
    struct wf_batch *batch = &queue->slots[queue->filled % SLOTS].batch;
    if (batch->rows++ == 0) {
        batch->width = job->whole_rows ? queue->texts->width : 1;
        batch->column = job->whole_rows ? column : 0;
        wf_buf_add(&batch->ends, &(uint32_t){0}, sizeof(uint32_t));
        wf_buf_reserve(&batch->bytes, BATCH_BYTES);
    }
    const struct wf_str *cells = job->whole_rows ? row->cells : row->cells + column;
    uint32_t *ends = (uint32_t *)wf_buf_reserve(&batch->ends, batch->width * sizeof *ends);
    batch->ends.length += batch->width * sizeof *ends;
    for (size_t i = 0; i < batch->width; i++) {
        wf_buf_add(&batch->bytes, cells[i].ptr, cells[i].len);
        ends[i] = (uint32_t)batch->bytes.length;
    }
    return batch->bytes.length + batch->ends.length < BATCH_BYTES ||
           hand_over(queue, batch->bytes.length >= LARGE_BATCH_BYTES, err);
}

bool wf_batches_run(const struct wf_texts *texts, const struct wf_batch_job *job,
                    struct wf_error *err) {
    struct queue queue = {.texts = texts,
                          .job = job,
                          .words = {.by_character = job->by_character},
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    bool ok = wf_texts_each(texts, add_row, &queue, err);
    if (ok && queue.slots[queue.filled % SLOTS].batch.rows)
        ok = hand_over(&queue, queue.filled == 0, err);
    ok = ok && merge_down_to(&queue, 0, err) &&
         (!texts->table || wf_table_all_read(texts->table, err));

    pthread_mutex_lock(&queue.lock);
    queue.closed = true;
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
    for (int i = 0; i < queue.helper_count; i++)
        pthread_join(queue.helpers[i], NULL);
    for (size_t i = 0; i < SLOTS; i++)
        empty(&queue.slots[i].batch, false);
    wf_words_free(&queue.words);
    return ok;
}
