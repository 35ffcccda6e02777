#include "table/read/scratch.h"

#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static bool fail(struct wf_error *err) {
    wf_file_error(err, "use a temporary file in", folder());
    wf_error_hint(err, "free some space there, or set TMPDIR to another folder");
    return false;
}

bool wf_scratch_write(struct wf_scratch *scratch, const void *bytes, size_t length,
                      struct wf_error *err) {
    if (length == 0)
        return true;
    if (scratch->written == 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/wfrun-XXXXXX", folder());
        scratch->fd = mkostemp(path, O_CLOEXEC);
        if (scratch->fd < 0)
            return fail(err);
        unlink(path);
    }
    scratch->written += length;
    return wf_fd_write(scratch->fd, (struct wf_str){bytes, length}) || fail(err);
}

bool wf_scratch_spill(struct wf_scratch *scratch, size_t keep_bytes, struct wf_error *err) {
    if (scratch->pending.length <= keep_bytes)
        return true;
    const bool done =
        wf_scratch_write(scratch, scratch->pending.data, scratch->pending.length, err);
    wf_buf_truncate(&scratch->pending, 0);
    return done;
}

bool wf_scratch_read(const struct wf_scratch *scratch, uint64_t offset, void *out, size_t length,
                     struct wf_error *err) {
    char *at = out;
    while (length && offset < scratch->written) {
        const ssize_t got = pread(scratch->fd, at, length, (off_t)offset);
        if (got <= 0)
            return fail(err);
        at += got;
        offset += (uint64_t)got;
        length -= (size_t)got;
    }
    if (length)
        memcpy(at, scratch->pending.data + (offset - scratch->written), length);
    return true;
}

void wf_scratch_free(void *object) {
    struct wf_scratch *scratch = object;
    if (scratch->written)
        close(scratch->fd);
    wf_buf_free(&scratch->pending);
    *scratch = (struct wf_scratch){0};
}
