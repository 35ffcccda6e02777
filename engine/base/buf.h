/* Growing bytes on the heap, always followed by a NUL once anything was added. Whoever declares a
 * buffer frees or finishes it. Its bytes count towards no memory limit until they are in an arena.
 */
#ifndef WF_BASE_BUF_H
#define WF_BASE_BUF_H

#include "base/text.h"

#include <stdint.h>

/* Ready for use when zeroed. */
struct wf_buf {
    char *data;
    size_t length, capacity;
};

/* Makes room for `extra` more bytes and the NUL; returns where they go. */
char *wf_buf_reserve(struct wf_buf *buf, size_t extra);

/* Inline, since JSON and pages are written a few bytes at a time. */
static inline void wf_buf_add(struct wf_buf *buf, const void *bytes, size_t length) {
    char *end = buf->data && buf->capacity - buf->length > length ? buf->data + buf->length
                                                                  : wf_buf_reserve(buf, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    buf->length += length;
}

static inline void wf_buf_puts(struct wf_buf *buf, const char *text) {
    wf_buf_add(buf, text, strlen(text));
}
static inline void wf_buf_putc(struct wf_buf *buf, char byte) { wf_buf_add(buf, &byte, 1); }

void wf_buf_put_character(struct wf_buf *buf, uint32_t code); /* as UTF-8 */
/* Percent-encodes all but letters, digits, "-._~" and the bytes of `kept`. */
void wf_url_encode(struct wf_buf *buf, struct wf_str text, const char *kept);
WF_PRINTF(2, 3) void wf_buf_printf(struct wf_buf *buf, const char *format, ...);
void wf_buf_truncate(struct wf_buf *buf, size_t length);

/* The bytes so far; "" when there are none. */
WF_NONNULL_RESULT const char *wf_buf_text(const struct wf_buf *buf);
struct wf_str wf_buf_str(const struct wf_buf *buf);
/* Moves the bytes to `arena` and leaves the buffer empty. Large ones are never held twice. */
WF_NONNULL_RESULT char *wf_buf_finish(struct wf_buf *buf, struct wf_arena *arena);
struct wf_str wf_buf_finish_str(struct wf_buf *buf, struct wf_arena *arena);
void wf_buf_free(struct wf_buf *buf);

#endif
