/* Each format is followed to its own end, since cameras and mail programs add data after that. */
#include "model/damage.h"

static size_t byte_at(struct wf_str bytes, size_t at) {
    return at < bytes.len ? (unsigned char)bytes.ptr[at] : 0;
}

static size_t big_endian(struct wf_str bytes, size_t at, size_t width) {
    size_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | byte_at(bytes, at + i);
    return number;
}

static bool is_png_cut(struct wf_str bytes) {
    enum { SIGNATURE = 8, CHUNK_FRAME = 12 };
    for (size_t at = SIGNATURE; at + 8 <= bytes.len; at += CHUNK_FRAME + big_endian(bytes, at, 4))
        if (memcmp(bytes.ptr + at + 4, "IEND", 4) == 0)
            return false;
    return true;
}

/* A thumbnail in a segment has an end of its own, so the search starts at the first scan. */
static bool is_jpeg_cut(struct wf_str bytes) {
    enum { MARK = 0xFF, START_OF_SCAN = 0xDA };
    size_t at = 2;
    while (byte_at(bytes, at) == MARK && byte_at(bytes, at + 1) != START_OF_SCAN)
        at += byte_at(bytes, at + 1) == MARK ? 1 : 2 + big_endian(bytes, at + 2, 2);
    return at >= bytes.len || !memmem(bytes.ptr + at, bytes.len - at, "\xFF\xD9", 2);
}

static size_t palette_bytes(size_t flags) { return flags & 0x80 ? (size_t)6 << (flags & 7) : 0; }

/* Viewers do without the last byte, the trailer. */
static bool is_gif_cut(struct wf_str bytes) {
    enum { HEADER = 13, DESCRIPTOR = 10 };
    size_t at = HEADER + palette_bytes(byte_at(bytes, 10));
    while (byte_at(bytes, at) == '!' || byte_at(bytes, at) == ',') {
        at +=
            byte_at(bytes, at) == '!' ? 2 : DESCRIPTOR + palette_bytes(byte_at(bytes, at + 9)) + 1;
        while (byte_at(bytes, at))
            at += 1 + byte_at(bytes, at);
        at++;
    }
    return at > bytes.len;
}

static bool is_webp_cut(struct wf_str bytes) {
    const size_t size = __builtin_bswap32((uint32_t)big_endian(bytes, 4, 4));
    return size > bytes.len - 7; /* it may lack a byte of padding */
}

static bool is_pdf_cut(struct wf_str bytes) {
    enum { TAIL_BYTES = 64 << 10 };
    const size_t tail = bytes.len < TAIL_BYTES ? bytes.len : TAIL_BYTES;
    return !memmem(bytes.ptr + bytes.len - tail, tail, "%%EOF", strlen("%%EOF"));
}

bool wf_is_cut_short(const struct wf_showable *media, struct wf_str bytes) {
    static const struct {
        const char *extension;
        bool (*is_cut)(struct wf_str bytes);
    } formats[] = {{"png", is_png_cut},
                   {"jpg", is_jpeg_cut},
                   {"gif", is_gif_cut},
                   {"webp", is_webp_cut},
                   {"pdf", is_pdf_cut}};
    for (size_t i = 0; i < WF_COUNT(formats); i++)
        if (wf_text_equal(media->extension, formats[i].extension))
            return formats[i].is_cut(bytes);
    return false;
}
