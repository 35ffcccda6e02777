#include "common/chunks.h"

#include "base/file.h"
#include "common/cpu.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* A chunk owns the lines that start in its WF_CHUNK_BYTES of the text. Its window also holds the
 * byte before those, which tells whether a line starts at once, and the end of its last line. */
enum {
    OWN_END = 1 + WF_CHUNK_BYTES,
    WINDOW_BYTES = OWN_END + WF_CHUNK_OVERHANG,
    FIRST_OVERHANG = 4096,
    SPARE_PARTS = 3, /* how far the other threads may run ahead of a slow one */
    PAGE_BYTES = 4096,
    CACHE_LINE = 128,
};

struct reader {
    const struct wf_chunk_job *job;
    struct wf_source *source;
    int fd; /* -1 for a stream, which is read by one thread at a time */
    int64_t start, size;

    pthread_mutex_t stream_lock;
    char *carry; /* read from the stream already: the start of the next window */
    size_t carry_length;

    pthread_mutex_t lock;
    pthread_cond_t merged_one;
    size_t claimed, merged, part_count, part_stride;
    char *parts;
    bool scanned[WF_MAX_THREADS + SPARE_PARTS];
    bool ended, failed;
    struct wf_error *err;
};

struct window {
    char *bytes;
    size_t index, length;
};

static void *part_of(const struct reader *reader, size_t index) {
    return reader->parts + index % reader->part_count * reader->part_stride;
}

static bool extend(struct reader *reader, struct window *window, size_t goal,
                   struct wf_error *err) {
    if (reader->fd < 0) {
        size_t got = 0;
        const bool ok =
            window->length >= goal || wf_source_read(reader->source, window->bytes + window->length,
                                                     goal - window->length, &got, err);
        window->length += got;
        return ok;
    }
    /* A log may be growing: what came after it was opened is left out. */
    const int64_t origin = reader->start + (int64_t)window->index * WF_CHUNK_BYTES - 1;
    while (window->length < goal && origin + (int64_t)window->length < reader->size) {
        const int64_t offset = origin + (int64_t)window->length;
        const size_t left = (size_t)(reader->size - offset), room = goal - window->length;
        const ssize_t got =
            pread(reader->fd, window->bytes + window->length, room < left ? room : left, offset);
        if (got == 0)
            break;
        if (got > 0)
            window->length += (size_t)got;
        else if (errno != EINTR)
            return wf_file_error(err, "read", wf_source_path(reader->source));
    }
    return true;
}

static char *last_line_end(const struct reader *reader, const struct window *window) {
    if (window->length < OWN_END)
        return NULL;
    return memchr(window->bytes + OWN_END - 1, reader->job->newline, window->length - OWN_END + 1);
}

static bool fill(struct reader *reader, struct window *window, struct wf_error *err) {
    window->length = 0;
    if (window->index == 0) {
        window->bytes[window->length++] = reader->job->newline;
    } else if (reader->fd < 0) {
        memcpy(window->bytes, reader->carry, reader->carry_length);
        window->length = reader->carry_length;
    }
    if (!extend(reader, window, OWN_END + FIRST_OVERHANG, err))
        return false;
    for (size_t at = 0; reader->job->has_holes && at < OWN_END; at += WF_CHUNK_BYTES)
        if (at < window->length && !window->bytes[at])
            window->bytes[at] = reader->job->newline;
    if (!last_line_end(reader, window) && !extend(reader, window, WINDOW_BYTES, err))
        return false;
    if (reader->fd < 0) {
        reader->carry_length = window->length < OWN_END ? 0 : window->length - WF_CHUNK_BYTES;
        memcpy(reader->carry, window->bytes + WF_CHUNK_BYTES, reader->carry_length);
    }
    return true;
}

static struct wf_str own_lines(const struct reader *reader, struct window *window) {
    const char newline = reader->job->newline;
    const size_t searched = window->length < OWN_END ? window->length : WF_CHUNK_BYTES;
    const char *before = memchr(window->bytes, newline, searched);
    if (!before)
        return (struct wf_str){window->bytes, 0};
    char *last = last_line_end(reader, window);
    if (!last) {
        last = window->bytes + window->length - (window->bytes[window->length - 1] == newline);
        *last = newline;
    }
    return (struct wf_str){before + 1, (size_t)(last - before)};
}

static bool claim(struct reader *reader, size_t *index) {
    pthread_mutex_lock(&reader->lock);
    while (!reader->failed && reader->claimed - reader->merged == reader->part_count)
        pthread_cond_wait(&reader->merged_one, &reader->lock);
    const bool claimed = !reader->ended && !reader->failed;
    if (claimed)
        *index = reader->claimed++;
    pthread_mutex_unlock(&reader->lock);
    return claimed;
}

/* Whoever scans the oldest chunk merges it, and those behind it that are waiting. */
static void finish(struct reader *reader, const struct window *window,
                   const struct wf_error *failure) {
    pthread_mutex_lock(&reader->lock);
    if (failure && !reader->failed) {
        *reader->err = *failure;
        reader->failed = true;
    }
    reader->ended |= window->length <= OWN_END;
    reader->scanned[window->index % reader->part_count] = true;
    while (!reader->failed && reader->scanned[reader->merged % reader->part_count]) {
        reader->scanned[reader->merged % reader->part_count] = false;
        void *part = part_of(reader, reader->merged++);
        reader->failed = !reader->job->merge(reader->job->context, part, reader->err);
    }
    pthread_cond_broadcast(&reader->merged_one);
    pthread_mutex_unlock(&reader->lock);
}

static void *work(void *argument) {
    struct reader *reader = argument;
    /* Each byte lands at the same place in a page as it has in the file. On AMD processors, Linux
     * copies four times slower to an address that is aligned otherwise. */
    char *memory = wf_calloc(PAGE_BYTES + WINDOW_BYTES + 1 + WF_CHUNK_PADDING, 1);
    struct window window = {.bytes = memory + ((uintptr_t)reader->start - 1 - (uintptr_t)memory) %
                                                  PAGE_BYTES};
    struct wf_error err;
    for (;;) {
        if (reader->fd < 0)
            pthread_mutex_lock(&reader->stream_lock);
        const bool claimed = claim(reader, &window.index);
        const bool filled = claimed && fill(reader, &window, &err);
        if (reader->fd < 0)
            pthread_mutex_unlock(&reader->stream_lock);
        if (!claimed)
            break;
        if (filled)
            reader->job->scan(reader->job->context, part_of(reader, window.index),
                              own_lines(reader, &window));
        finish(reader, &window, filled ? NULL : &err);
    }
    free(memory);
    return NULL;
}

bool wf_chunks_run(struct wf_source *source, const struct wf_chunk_job *job, struct wf_error *err) {
    struct reader reader = {
        .job = job,
        .source = source,
        .size = wf_source_status(source)->st_size,
        .stream_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .merged_one = PTHREAD_COND_INITIALIZER,
        .part_stride = (job->part_size / CACHE_LINE + 2) * CACHE_LINE,
        .err = err,
    };
    reader.fd = wf_source_plain_fd(source, &reader.start);
    reader.carry = reader.fd < 0 ? wf_calloc(WINDOW_BYTES, 1) : NULL;
    const bool small = reader.size < (reader.fd < 0 ? WF_CHUNK_BYTES / 16 : WF_CHUNK_BYTES);
    const int threads = small || job->threads < 1       ? 1
                        : job->threads < WF_MAX_THREADS ? job->threads
                                                        : WF_MAX_THREADS;
    reader.part_count = threads == 1 ? 1 : (size_t)threads + SPARE_PARTS;
    reader.parts = wf_calloc(reader.part_count, reader.part_stride);

    pthread_t helpers[WF_MAX_THREADS];
    int started = 0;
    while (started < threads - 1 && pthread_create(&helpers[started], NULL, work, &reader) == 0)
        started++;
    work(&reader);
    while (started)
        pthread_join(helpers[--started], NULL);

    for (size_t i = 0; job->release && i < reader.part_count; i++)
        job->release(part_of(&reader, i));
    free(reader.parts);
    free(reader.carry);
    return !reader.failed;
}
