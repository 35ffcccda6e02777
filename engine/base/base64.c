#include "base/base64.h"

#include <nettle/base64.h>

struct wf_str wf_base64(struct wf_arena *arena, struct wf_str bytes) {
    const size_t length = BASE64_ENCODE_RAW_LENGTH(bytes.len);
    char *text = wf_arena_reserve(arena, length + 1);
    base64_encode_raw(text, bytes.len, (const uint8_t *)bytes.ptr);
    text[length] = '\0';
    return (struct wf_str){text, length};
}

struct wf_str wf_from_base64(struct wf_arena *arena, struct wf_str text) {
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    size_t length = BASE64_DECODE_LENGTH(text.len);
    uint8_t *bytes = wf_arena_reserve(arena, length + 1);
    if (!base64_decode_update(&decoder, &length, bytes, text.len, text.ptr) ||
        !base64_decode_final(&decoder))
        return (struct wf_str){0};
    return (struct wf_str){(const char *)bytes, length};
}
