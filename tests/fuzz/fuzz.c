#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct wf_arena arena = {0};
    fuzz(&arena, (struct wf_str){(const char *)data, size});
    wf_arena_release(&arena);
    return 0;
}

void assert_round_trip(struct wf_arena *arena, const struct wf_value *value) {
    if (!value || value->depth > WF_MAX_DEPTH || !wf_value_fits(value, 1 << 20))
        return;
    struct wf_error err;
    const char *text = wf_json(arena, value);
    const struct wf_value *again = wf_json_parse(arena, wf_str_of(text), &err);
    assert(again && wf_value_equal(value, again) && strcmp(text, wf_json(arena, again)) == 0);
}

const char *as_file(struct wf_arena *arena, struct wf_str contents) {
    static int fd = -1;
    if (fd >= 0)
        close(fd);
    fd = memfd_create("input", 0);
    const bool written = fd >= 0 && wf_fd_write(fd, contents);
    assert(written);
    return wf_format(arena, "/proc/self/fd/%d", fd);
}
