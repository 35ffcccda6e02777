#include "base/digest.h"

#include "base/json.h"

#include <errno.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <unistd.h>

static struct wf_digest finish(struct sha256_ctx *state) {
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(state, sizeof bytes, bytes);
    struct wf_digest digest = {0};
    base16_encode_update(digest.hex, sizeof bytes, bytes);
    return digest;
}

struct wf_digest wf_digest_bytes(struct wf_str bytes) {
    struct sha256_ctx state;
    sha256_init(&state);
    if (bytes.len)
        sha256_update(&state, bytes.len, (const uint8_t *)bytes.ptr);
    return finish(&state);
}

static int by_key(const void *left, const void *right) {
    return wf_str_compare(((const struct wf_member *)left)->key,
                          ((const struct wf_member *)right)->key);
}

/* Stored results are found by this spelling: it must never change. */
static void write_sorted(struct wf_buf *out, const struct wf_value *value) {
    const size_t count = wf_count(value);
    if (count == 0) {
        wf_json_write(out, value);
    } else if (value->type == WF_LIST) {
        for (size_t i = 0; i < count; i++) {
            wf_buf_putc(out, i ? ',' : '[');
            write_sorted(out, value->items[i]);
        }
        wf_buf_putc(out, ']');
    } else {
        struct wf_member *members = wf_realloc(NULL, count, sizeof *members);
        qsort(memcpy(members, value->members, count * sizeof *members), count, sizeof *members,
              by_key);
        for (size_t i = 0; i < count; i++) {
            wf_buf_putc(out, i ? ',' : '{');
            wf_json_write_string(out, members[i].key);
            wf_buf_putc(out, ':');
            write_sorted(out, members[i].value);
        }
        wf_buf_putc(out, '}');
        free(members);
    }
}

struct wf_digest wf_digest_value(const struct wf_value *value) {
    struct wf_buf text = {0};
    write_sorted(&text, value);
    const struct wf_digest digest = wf_digest_bytes((struct wf_str){text.data, text.length});
    wf_buf_free(&text);
    return digest;
}

bool wf_digest_file(int fd, struct wf_digest *digest) {
    struct sha256_ctx state;
    sha256_init(&state);
    uint8_t block[32768];
    for (ssize_t got; (got = read(fd, block, sizeof block)) != 0;) {
        if (got > 0)
            sha256_update(&state, (size_t)got, block);
        else if (errno != EINTR)
            return false;
    }
    *digest = finish(&state);
    return true;
}

const char *wf_random_hex(struct wf_arena *arena, size_t digits) {
    uint8_t bytes[32];
    char hex[64];
    if (getentropy(bytes, sizeof bytes) != 0)
        abort();
    base16_encode_update(hex, sizeof bytes, bytes);
    return wf_strndup(arena, hex, digits < sizeof hex ? digits : sizeof hex);
}
