#include "common/mapping.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each release interrupts every thread, so it takes much at once. */
enum { RELEASED_BYTES = 4 << 20, KEPT_BYTES = 1 << 20 };

struct wf_mapping {
    char *bytes;
    size_t size, start, released;
};

static void end_for_lost_page(int signal) {
    static const char message[] = "the file was cut short while it was being read, or its disk "
                                  "failed\nhint: try again when it is written, or work on a copy\n";
    (void)signal;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

static void unmap(void *object) {
    const struct wf_mapping *mapping = object;
    munmap(mapping->bytes, mapping->size);
}

struct wf_mapping *wf_mapping_open(struct wf_arena *arena, const struct wf_source *source) {
    int64_t start;
    const int fd = wf_source_plain_fd(source, &start);
    const off_t size = wf_source_status(source)->st_size;
    char *bytes = fd < 0 || size <= start ? MAP_FAILED
                                          : mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    signal(SIGBUS, end_for_lost_page);
    madvise(bytes, (size_t)size, MADV_SEQUENTIAL);
    struct wf_mapping *mapping = WF_NEW(arena, struct wf_mapping);
    *mapping = (struct wf_mapping){.bytes = bytes, .size = (size_t)size, .start = (size_t)start};
    wf_arena_defer(arena, unmap, mapping);
    return mapping;
}

struct wf_str wf_mapping_text(const struct wf_mapping *mapping) {
    return (struct wf_str){mapping->bytes + mapping->start, mapping->size - mapping->start};
}

void wf_mapping_advance(struct wf_mapping *mapping, size_t offset) {
    for (; offset > mapping->released + RELEASED_BYTES + KEPT_BYTES;
         mapping->released += RELEASED_BYTES)
        madvise(mapping->bytes + mapping->released, RELEASED_BYTES, MADV_DONTNEED);
}
