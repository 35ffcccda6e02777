#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TOO_LARGE_TO_COPY = 128 * 1024 };

char *wf_buf_reserve(struct wf_buf *buf, size_t extra) {
    if (!buf->data || buf->capacity - buf->length <= extra) {
        const size_t needed = buf->length + extra + 1;
        const size_t doubled = buf->capacity ? buf->capacity * 2 : 128;
        buf->capacity = needed > doubled ? needed : doubled;
        buf->data = wf_realloc(buf->data, buf->capacity, 1);
        buf->data[buf->length] = '\0';
    }
    return buf->data + buf->length;
}

void wf_buf_put_character(struct wf_buf *buf, uint32_t code) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    const int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    wf_buf_putc(buf, (char)(leads[trailing] | code >> (6 * trailing)));
    for (int i = trailing - 1; i >= 0; i--)
        wf_buf_putc(buf, (char)(0x80 | ((code >> (6 * i)) & 0x3F)));
}

void wf_buf_printf(struct wf_buf *buf, const char *format, ...) {
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    char *end = wf_buf_reserve(buf, 64);
    const size_t room = buf->capacity - buf->length;
    const int length = vsnprintf(end, room, format, args);
    if (length > 0) {
        if ((size_t)length >= room)
            vsnprintf(wf_buf_reserve(buf, (size_t)length), (size_t)length + 1, format, again);
        buf->length += (size_t)length;
    }
    va_end(again);
    va_end(args);
}

void wf_url_encode(struct wf_buf *buf, struct wf_str text, const char *kept) {
    for (size_t i = 0; i < text.len; i++) {
        const char byte = text.ptr[i];
        if (wf_is_word_byte(byte) || (byte && (strchr("-.~", byte) || strchr(kept, byte))))
            wf_buf_putc(buf, byte);
        else
            wf_buf_printf(buf, "%%%02X", (unsigned char)byte);
    }
}

void wf_buf_truncate(struct wf_buf *buf, size_t length) {
    if (length < buf->length) {
        buf->length = length;
        buf->data[length] = '\0';
    }
}

const char *wf_buf_text(const struct wf_buf *buf) { return buf->data ? buf->data : ""; }

char *wf_buf_finish(struct wf_buf *buf, struct wf_arena *arena) {
    if (buf->length >= TOO_LARGE_TO_COPY) {
        buf->data[buf->length] = '\0';
        char *taken = wf_arena_take(arena, buf->data, buf->length + 1);
        *buf = (struct wf_buf){0};
        return taken;
    }
    char *text = wf_strndup(arena, buf->data, buf->length);
    wf_buf_free(buf);
    return text;
}

struct wf_str wf_buf_str(const struct wf_buf *buf) {
    return (struct wf_str){wf_buf_text(buf), buf->length};
}

struct wf_str wf_buf_finish_str(struct wf_buf *buf, struct wf_arena *arena) {
    const size_t length = buf->length;
    return (struct wf_str){wf_buf_finish(buf, arena), length};
}

void wf_buf_free(struct wf_buf *buf) {
    free(buf->data);
    *buf = (struct wf_buf){0};
}
