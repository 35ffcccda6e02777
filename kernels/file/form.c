#include "file/form.h"

#include "base/buf.h"
#include "common/source.h"

#include <errno.h>
#include <iconv.h>
#include <zlib.h>

enum { BLOCK_BYTES = 64 << 10, GZIP_WINDOW = 16 + MAX_WBITS, GZIP_MEMORY = 8 };

static const char mark[] = "\xEF\xBB\xBF";

static bool encode(struct wf_arena *arena, const char *encoding, struct wf_str *text,
                   struct wf_error *err) {
    iconv_t converter = iconv_open(encoding, "UTF-8");
    if ((intptr_t)converter == -1)
        return wf_unknown_encoding(encoding, err);
    struct wf_buf bytes = {0};
    char *in = (char *)text->ptr;
    size_t left = text->len;
    bool ok = true;
    for (bool ended = false; ok && !ended;) {
        char *out = wf_buf_reserve(&bytes, BLOCK_BYTES);
        size_t room = BLOCK_BYTES;
        ended = left == 0;
        ok = iconv(converter, ended ? NULL : &in, &left, &out, &room) != (size_t)-1 ||
             errno == E2BIG;
        bytes.length += BLOCK_BYTES - room;
    }
    iconv_close(converter);
    if (!ok) {
        uint32_t ignored;
        wf_error_set(err, WF_ERR_INPUT, "`content` holds '%.*s', which %s cannot spell",
                     (int)wf_utf8_decode((struct wf_str){in, left}, &ignored), in, encoding);
        wf_error_hint(err, "replace that character, or set `encoding` to utf-8");
    }
    text->len = bytes.length;
    text->ptr = wf_buf_finish(&bytes, arena);
    return ok;
}

static bool pack(struct wf_arena *arena, struct wf_str *bytes, struct wf_error *err) {
    z_stream stream = {.next_in = (Bytef *)bytes->ptr, .avail_in = (uInt)bytes->len};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return WF_FAIL(err, WF_ERR_TOOL, "there is no memory left for gzip");
    stream.avail_out = (uInt)deflateBound(&stream, bytes->len);
    char *packed = wf_arena_alloc(arena, stream.avail_out, 1);
    stream.next_out = (Bytef *)packed;
    deflate(&stream, Z_FINISH);
    *bytes = (struct wf_str){packed, stream.total_out};
    return deflateEnd(&stream) == Z_OK || WF_FAIL(err, WF_ERR_TOOL, "gzip failed");
}

/* A file that is new, or cannot be read, has the plain form. */
static struct wf_source_form form_of(const char *path, struct wf_error *err, bool *found) {
    struct wf_arena scratch = {0};
    const struct wf_source *source = wf_source_open(&scratch, path, "UTF-8", err);
    const struct wf_source_form form = source ? wf_source_form(source) : (struct wf_source_form){0};
    *found = source && wf_source_status(source)->st_size > 0;
    wf_arena_release(&scratch);
    return form;
}

bool wf_file_stored_bytes(const struct wf_kernel_call *call, struct wf_str *bytes,
                          struct wf_error *err) {
    const char *like = wf_get_text(call->args, "like");
    const char *encoding = wf_get_text(call->args, "encoding");
    struct wf_error ignored, unread = {0};
    bool has_bytes;
    struct wf_source_form form = form_of(wf_get_text(call->args, "path"), &ignored, &has_bytes);
    const bool continues = has_bytes && wf_get_bool(call->args, "append", false);
    if (like && !continues)
        form = form_of(like, &unread, &has_bytes);
    else if (encoding && !continues)
        form.marked_as = NULL;
    if (unread.message[0]) {
        *err = unread;
        return false;
    }
    *bytes = wf_get(call->args, "content")->string;
    if (form.marked_as && !continues && !wf_starts_with(bytes->ptr, mark)) {
        char *marked = wf_arena_alloc(call->arena, strlen(mark) + bytes->len, 1);
        memcpy(mempcpy(marked, mark, strlen(mark)), bytes->ptr, bytes->len);
        *bytes = (struct wf_str){marked, strlen(mark) + bytes->len};
    }
    encoding = form.marked_as ? form.marked_as : encoding;
    return (!encoding || encode(call->arena, encoding, bytes, err)) &&
           (!form.packed || pack(call->arena, bytes, err));
}
