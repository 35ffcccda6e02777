#include "common/crlf.h"

#include "base/buf.h"

struct wf_str wf_with_crlf(struct wf_arena *arena, struct wf_str text) {
    struct wf_buf out = {0};
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\n' && (i == 0 || text.ptr[i - 1] != '\r'))
            wf_buf_putc(&out, '\r');
        wf_buf_putc(&out, text.ptr[i]);
    }
    const size_t length = out.length;
    return (struct wf_str){wf_buf_finish(&out, arena), length};
}
