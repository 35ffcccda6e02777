/* Encodings of text. */
#include "base/digest.h"
#include "base/json.h"
#include "lang/expr/functions/functions.h"

#include <ctype.h>
#include <nettle/base64.h>

const struct wf_value *wf_fn_base64(const struct wf_call *call) {
    const struct wf_str text = call->args[0]->string;
    const size_t length = BASE64_ENCODE_RAW_LENGTH(text.len);
    if (!wf_call_can_build(call, WF_STRING, length))
        return NULL;
    char *encoded = WF_NEW_ARRAY(call->arena, char, length + 1);
    base64_encode_raw(encoded, text.len, (const uint8_t *)text.ptr);
    return wf_string_borrowed(call->arena, (struct wf_str){encoded, length});
}

/* In the usual alphabet, and padded: tokens and URLs carry it otherwise. */
static struct wf_str standard_base64(struct wf_arena *arena, struct wf_str text) {
    char *letters = wf_arena_reserve(arena, text.len + 4);
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        const char letter = text.ptr[i];
        if (!isspace((unsigned char)letter))
            letters[length++] = (char)(letter == '-' ? '+' : letter == '_' ? '/' : letter);
    }
    while (length % 4 > 1)
        letters[length++] = '=';
    return (struct wf_str){letters, length};
}

const struct wf_value *wf_fn_from_base64(const struct wf_call *call) {
    if (!wf_call_has_room(call, 2 * call->args[0]->string.len))
        return NULL;
    const struct wf_str text = standard_base64(call->arena, call->args[0]->string);
    size_t length = BASE64_DECODE_LENGTH(text.len);
    char *bytes = WF_NEW_ARRAY(call->arena, char, length + 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &length, (uint8_t *)bytes, text.len, text.ptr) ||
        !base64_decode_final(&decoder))
        return wf_call_fail(call, "the text is not base64");
    const struct wf_str decoded = {bytes, length};
    return wf_utf8_valid_length(decoded) == length
               ? wf_string_borrowed(call->arena, decoded)
               : wf_call_fail(call, "the bytes that it spells are not UTF-8 text");
}

const struct wf_value *wf_fn_sha256(const struct wf_call *call) {
    return wf_string(call->arena, wf_digest_bytes(call->args[0]->string).hex);
}

const struct wf_value *wf_fn_url_encode(const struct wf_call *call) {
    const struct wf_str text = wf_value_text(call->arena, call->args[0]);
    if (!wf_call_can_build(call, WF_STRING, text.len))
        return NULL;
    struct wf_buf out = {0};
    wf_url_encode(&out, text, "");
    return wf_call_text(call, &out);
}
