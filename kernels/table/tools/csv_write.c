#include "table/tools/csv_write.h"

#include "base/buf.h"
#include "base/file.h"
#include "table/cell/csv_cell.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { FLUSH_BYTES = 128 << 10 };

struct wf_csv_writer {
    const char *path;
    int fd, failure; /* errno of the first write that failed */
    bool in_row, is_blank;
    struct wf_buf pending;
};

static void release(void *object) {
    struct wf_csv_writer *writer = object;
    if (writer->fd >= 0)
        close(writer->fd);
    wf_buf_free(&writer->pending);
}

struct wf_csv_writer *wf_csv_create(struct wf_arena *arena, const char *path,
                                    struct wf_error *err) {
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) {
        wf_file_error(err, "write", path);
        return NULL;
    }
    struct wf_csv_writer *writer = WF_NEW(arena, struct wf_csv_writer);
    *writer = (struct wf_csv_writer){.path = wf_strdup(arena, path), .fd = fd};
    wf_arena_defer(arena, release, writer);
    wf_buf_puts(&writer->pending, "\xEF\xBB\xBF"); /* without it, Excel assumes a local code page */
    return writer;
}

static void flush(struct wf_csv_writer *writer) {
    const struct wf_str bytes = {writer->pending.data, writer->pending.length};
    if (!writer->failure && !wf_fd_write(writer->fd, bytes))
        writer->failure = errno;
    wf_buf_truncate(&writer->pending, 0);
}

void wf_csv_cell(struct wf_csv_writer *writer, struct wf_str text) {
    if (writer->in_row)
        wf_buf_putc(&writer->pending, ',');
    writer->is_blank = !writer->in_row && !text.len;
    writer->in_row = true;
    wf_csv_encode(&writer->pending, text);
}

void wf_csv_end_row(struct wf_csv_writer *writer) {
    wf_buf_puts(&writer->pending, writer->is_blank ? "\"\"\n" : "\n"); /* an empty line is no row */
    writer->in_row = false;
    if (writer->pending.length >= FLUSH_BYTES)
        flush(writer);
}

bool wf_csv_finish(struct wf_csv_writer *writer, struct wf_error *err) {
    flush(writer);
    if (close(writer->fd) != 0 && !writer->failure)
        writer->failure = errno;
    writer->fd = -1;
    errno = writer->failure;
    return !writer->failure || wf_file_error(err, "write", writer->path);
}
