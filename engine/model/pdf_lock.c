/* Tries the empty password on a PDF's standard security handler (ISO 32000-2, 7.6.4). */
#include "model/damage.h"

#include <ctype.h>
#include <nettle/aes.h>
#include <nettle/arcfour.h>
#include <nettle/cbc.h>
#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_STRING = 256, LONGEST_DICTIONARY = 8192, HASH_BYTES = 32, SALT_BYTES = 8 };

struct string {
    uint8_t bytes[LONGEST_STRING];
    size_t length;
};

struct lock {
    long long revision, permissions;
    struct string owner, user, id;
};

static struct wf_str from(struct wf_str text, size_t at) {
    at = at < text.len ? at : text.len;
    return (struct wf_str){text.ptr + at, text.len - at};
}

static struct wf_str until(struct wf_str text, const char *word) {
    const char *end = memmem(text.ptr, text.len, word, strlen(word));
    return (struct wf_str){text.ptr, end ? (size_t)(end - text.ptr) : text.len};
}

/* What follows the first `word` that stands by itself; empty if there is none. */
static struct wf_str after(struct wf_str text, const char *word) {
    for (bool is_alone = false; text.len && !is_alone;) {
        const size_t at = until(text, word).len;
        is_alone = *word == '/' || !at || !isdigit((unsigned char)text.ptr[at - 1]);
        text = from(text, at + strlen(word));
        is_alone &= !text.len || !isalnum((unsigned char)*text.ptr);
    }
    while (text.len && (isspace((unsigned char)*text.ptr) || *text.ptr == '['))
        text = from(text, 1);
    return text;
}

/* 0 if it starts with none. */
static long long number_at(struct wf_str text) {
    char digits[24] = {0};
    memcpy(digits, text.ptr, text.len < sizeof digits ? text.len : sizeof digits - 1);
    return strtoll(digits, NULL, 10);
}

/* `*at` is just past a backslash. -1 where it only joins two lines. */
static int read_escape(struct wf_str text, size_t *at) {
    static const char letters[] = "nrtbf", meanings[] = "\n\r\t\b\f";
    const size_t start = *at;
    int byte = 0;
    while (*at < text.len && *at < start + 3 && text.ptr[*at] >= '0' && text.ptr[*at] <= '7')
        byte = 8 * byte + text.ptr[(*at)++] - '0';
    if (*at > start || *at == text.len)
        return byte;
    byte = (unsigned char)text.ptr[(*at)++];
    *at += byte == '\r' && *at < text.len && text.ptr[*at] == '\n';
    const char *letter = byte ? strchr(letters, byte) : NULL;
    return letter ? meanings[letter - letters] : byte == '\r' || byte == '\n' ? -1 : byte;
}

static bool read_string(struct wf_str text, struct string *out) {
    const bool is_hex = wf_str_starts_with(text, wf_str_of("<"));
    size_t at = 1, digits = 0;
    int depth = 0;
    if (!is_hex && !wf_str_starts_with(text, wf_str_of("(")))
        return false;
    while (at < text.len && out->length < LONGEST_STRING) {
        int byte = (unsigned char)text.ptr[at++];
        if (is_hex ? byte == '>' : byte == ')' && !depth)
            return digits % 2 == 0;
        if (is_hex && isxdigit(byte)) {
            const int value = isdigit(byte) ? byte - '0' : tolower(byte) - 'a' + 10;
            out->bytes[out->length] = (uint8_t)(16 * out->bytes[out->length] + value);
            out->length += digits++ % 2;
        } else if (!is_hex) {
            depth += (byte == '(') - (byte == ')');
            byte = byte == '\\' ? read_escape(text, &at) : byte;
            if (byte >= 0)
                out->bytes[out->length++] = (uint8_t)byte;
        }
    }
    return false;
}

/* Only the trailer that the file's end points to counts: it may hold other PDFs. */
static bool read_lock(struct wf_str file, struct lock *lock) {
    file = from(file, until(file, "%PDF-").len);
    size_t start = file.len;
    for (struct wf_str rest = file; (rest = after(rest, "startxref")).len;)
        start = (size_t)number_at(rest);
    const struct wf_str trailer = until(until(from(file, start), "startxref"), "stream");
    struct wf_str keys = after(trailer, "/Encrypt");
    if (number_at(keys) > 0) {
        char name[40];
        snprintf(name, sizeof name, "%lld 0 obj", number_at(keys));
        keys = until(after(file, name), "endobj");
    }
    keys.len = keys.len < LONGEST_DICTIONARY ? keys.len : LONGEST_DICTIONARY;
    lock->revision = number_at(after(keys, "/R"));
    lock->permissions = number_at(after(keys, "/P"));
    return wf_str_starts_with(after(keys, "/Filter"), wf_str_of("/Standard")) &&
           read_string(after(keys, "/O"), &lock->owner) &&
           read_string(after(keys, "/U"), &lock->user) &&
           (lock->revision >= 5 || read_string(after(trailer, "/ID"), &lock->id));
}

static bool opens_with_rc4(const struct lock *lock, size_t key_bytes, bool has_plain_metadata) {
    static const uint8_t padding[HASH_BYTES] = {0x28, 0xBF, 0x4E, 0x5E, 0x4E, 0x75, 0x8A, 0x41,
                                                0x64, 0x00, 0x4E, 0x56, 0xFF, 0xFA, 0x01, 0x08,
                                                0x2E, 0x2E, 0x00, 0xB6, 0xD0, 0x68, 0x3E, 0x80,
                                                0x2F, 0x0C, 0xA9, 0xFE, 0x64, 0x53, 0x69, 0x7A};
    uint8_t flags[8], key[MD5_DIGEST_SIZE], proof[MD5_DIGEST_SIZE];
    for (size_t i = 0; i < sizeof flags; i++)
        flags[i] = i < 4 ? (uint8_t)((uint32_t)lock->permissions >> (8 * i)) : 0xFF;
    struct md5_ctx md5;
    md5_init(&md5);
    md5_update(&md5, sizeof padding, padding);
    md5_update(&md5, HASH_BYTES, lock->owner.bytes);
    md5_update(&md5, 4, flags);
    md5_update(&md5, lock->id.length, lock->id.bytes);
    md5_update(&md5, has_plain_metadata ? 4 : 0, flags + 4);
    md5_digest(&md5, sizeof key, key);
    memcpy(proof, padding, sizeof proof);
    if (lock->revision > 2) {
        for (int round = 0; round < 50; round++) {
            md5_update(&md5, key_bytes, key);
            md5_digest(&md5, sizeof key, key);
        }
        md5_update(&md5, sizeof padding, padding);
        md5_update(&md5, lock->id.length, lock->id.bytes);
        md5_digest(&md5, sizeof proof, proof);
    }
    for (int round = 0; round < (lock->revision > 2 ? 20 : 1); round++) {
        uint8_t own[MD5_DIGEST_SIZE];
        for (size_t i = 0; i < sizeof own; i++)
            own[i] = (uint8_t)(key[i] ^ round);
        struct arcfour_ctx rc4;
        arcfour_set_key(&rc4, key_bytes, own);
        arcfour_crypt(&rc4, sizeof proof, proof, proof);
    }
    return memcmp(proof, lock->user.bytes, sizeof proof) == 0;
}

static bool opens_with_aes(const struct lock *lock) {
    enum { COPIES = 64, FEWEST_ROUNDS = 64 };
    static const struct nettle_hash *const hashes[] = {&nettle_sha256, &nettle_sha384,
                                                       &nettle_sha512};
    const struct nettle_hash *hash = hashes[0];
    uint8_t key[SHA512_DIGEST_SIZE], text[COPIES * SHA512_DIGEST_SIZE], start[AES_BLOCK_SIZE];
    size_t length = SALT_BYTES;
    memcpy(text, lock->user.bytes + HASH_BYTES, length);
    for (int rounds = 0;; rounds++) {
        union {
            struct sha256_ctx narrow;
            struct sha512_ctx wide;
        } state;
        hash->init(&state);
        hash->update(&state, length, text);
        hash->digest(&state, hash->digest_size, key);
        if (lock->revision == 5 || (rounds >= FEWEST_ROUNDS && text[length - 1] <= rounds - 32))
            return memcmp(key, lock->user.bytes, HASH_BYTES) == 0;
        length = (size_t)COPIES * hash->digest_size;
        for (size_t i = 0; i < length; i++)
            text[i] = key[i % hash->digest_size];
        struct aes128_ctx aes;
        aes128_set_encrypt_key(&aes, key);
        memcpy(start, key + AES128_KEY_SIZE, sizeof start);
        cbc_aes128_encrypt(&aes, start, length, text, text);
        size_t sum = 0;
        for (size_t i = 0; i < AES_BLOCK_SIZE; i++)
            sum += text[i];
        hash = hashes[sum % WF_COUNT(hashes)];
    }
}

bool wf_pdf_needs_password(struct wf_str bytes) {
    struct lock lock = {0};
    if (!read_lock(bytes, &lock) || lock.revision < 2 || lock.revision > 6 ||
        lock.owner.length < HASH_BYTES || lock.user.length < HASH_BYTES)
        return false;
    if (lock.revision >= 5)
        return lock.user.length >= HASH_BYTES + SALT_BYTES && !opens_with_aes(&lock);
    /* Writers state the key's length in several ways, and trying each is quick. */
    for (size_t key_bytes = 5; key_bytes <= MD5_DIGEST_SIZE; key_bytes++)
        if (opens_with_rc4(&lock, key_bytes, false) || opens_with_rc4(&lock, key_bytes, true))
            return false;
    return true;
}
