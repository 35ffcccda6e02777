#include "common/source.h"

#include "base/file.h"
#include "common/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <strings.h>
#include <unistd.h>
#include <zlib.h>

/* One byte of a legacy encoding can give several characters. */
enum { RAW_BYTES = 32 << 10, DECODED_BYTES = 12 * RAW_BYTES };

struct wf_source {
    const char *path, *encoding, *marked_as;
    struct stat status;
    int fd;
    gzFile file; /* zlib passes a file that is not gzip through */
    bool converts;
    iconv_t converter;
    char *raw, *decoded;
    size_t raw_length;
    struct wf_str ready; /* text that was read ahead */
    int64_t start;
    wf_text_filter *filter;
    void *filter_context;
};

static void close_source(void *object) {
    struct wf_source *source = object;
    if (source->converts)
        iconv_close(source->converter);
    if (source->file)
        gzclose(source->file);
    else
        close(source->fd);
}

bool wf_source_undecodable(const struct wf_source *source, int64_t line, struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "'%s' is not %s text", source->path, source->encoding);
    if (line)
        wf_error_prefix(err, "line %lld: ", (long long)line);
    wf_error_hint(err, "if it is text, set `encoding` to the one it was saved in, such as "
                       "windows-1252, gb18030, shift_jis or utf-16le");
    return false;
}

bool wf_unknown_encoding(const char *encoding, struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "`encoding` is '%s', which is not known", encoding);
    wf_error_hint(err, "use a name from `iconv -l`, such as windows-1252 or gb18030");
    return false;
}

static bool read_raw(struct wf_source *source, char *buffer, size_t capacity, size_t *length,
                     struct wf_error *err) {
    *length = gzfread(buffer, 1, capacity, source->file);
    int code = Z_OK;
    gzerror(source->file, &code);
    if (code == Z_OK)
        return true;
    if (code == Z_ERRNO)
        return wf_file_error(err, "read", source->path);
    wf_error_set(err, WF_ERR_INPUT, "'%s' is a gzip file that is %s", source->path,
                 code == Z_BUF_ERROR ? "cut short" : "damaged");
    wf_error_hint(err, "copy it again, or unpack what is left of it with zcat");
    return false;
}

/* Leaves `ready` empty only at the end. */
static bool decode_more(struct wf_source *source, struct wf_error *err) {
    size_t got;
    if (!read_raw(source, source->raw + source->raw_length, RAW_BYTES - source->raw_length, &got,
                  err))
        return false;
    char *in = source->raw, *out = source->decoded;
    size_t in_left = source->raw_length + got, out_left = DECODED_BYTES;
    const bool stopped =
        iconv(source->converter, in_left ? &in : NULL, &in_left, &out, &out_left) == (size_t)-1;
    if (stopped && (errno == EILSEQ || out == source->decoded))
        return wf_source_undecodable(source, 0, err);
    memmove(source->raw, in, in_left);
    source->raw_length = in_left;
    source->ready = (struct wf_str){source->decoded, (size_t)(out - source->decoded)};
    return true;
}

static bool start_text(struct wf_arena *arena, struct wf_source *source, const char *encoding,
                       struct wf_error *err) {
    char *head = wf_arena_alloc(arena, 3, 1);
    size_t length;
    if (!read_raw(source, head, 3, &length, err))
        return false;
    const bool marked = memcmp(head, "\xFF\xFE", 2) == 0 || memcmp(head, "\xFE\xFF", 2) == 0;
    if (marked)
        source->marked_as = head[0] == '\xFF' ? "UTF-16LE" : "UTF-16BE";
    else if (memcmp(head, "\xEF\xBB\xBF", 3) == 0)
        source->marked_as = "UTF-8";
    source->encoding = encoding ? encoding : marked ? "UTF-16" : "UTF-8";
    source->ready = (struct wf_str){head, length};
    if (strcasecmp(source->encoding, "UTF-8") != 0) {
        source->converter = iconv_open("UTF-8", source->encoding);
        source->converts = (intptr_t)source->converter != -1;
        if (!source->converts)
            return wf_unknown_encoding(encoding, err);
        source->raw = memcpy(wf_arena_alloc(arena, RAW_BYTES, 1), head, length);
        source->raw_length = length;
        source->decoded = wf_arena_alloc(arena, DECODED_BYTES, 1);
        if (!decode_more(source, err))
            return false;
    }
    if (source->ready.len >= 3 && memcmp(source->ready.ptr, "\xEF\xBB\xBF", 3) == 0) {
        source->ready = (struct wf_str){source->ready.ptr + 3, source->ready.len - 3};
        source->start = 3;
    }
    return true;
}

struct wf_source *wf_source_open(struct wf_arena *arena, const char *path, const char *encoding,
                                 struct wf_error *err) {
    struct wf_source *source = WF_NEW(arena, struct wf_source);
    source->path = path;
    source->fd = wf_paths_open(path, O_RDONLY | O_NONBLOCK);
    if (source->fd < 0) {
        wf_file_error(err, "read", path);
        if (err->kind == WF_ERR_NOT_FOUND)
            wf_error_hint(err, "check the spelling; file.list shows what a folder holds");
        return NULL;
    }
    wf_arena_defer(arena, close_source, source);
    if (fstat(source->fd, &source->status) != 0 || !S_ISREG(source->status.st_mode)) {
        const bool folder = S_ISDIR(source->status.st_mode);
        wf_error_set(err, WF_ERR_INPUT, "'%s' is %s", path,
                     folder ? "a folder" : "not an ordinary file");
        wf_error_hint(err, folder ? "give one of its files; file.list shows them"
                                  : "save its contents to a file first");
        return NULL;
    }
    source->file = gzdopen(source->fd, "rb");
    if (!source->file) {
        wf_file_error(err, "read", path);
        return NULL;
    }
    return start_text(arena, source, encoding, err) ? source : NULL;
}

static bool read_text(struct wf_source *source, char *buffer, size_t capacity, size_t *length,
                      struct wf_error *err) {
    for (*length = 0; *length < capacity;) {
        const size_t room = capacity - *length;
        if (!source->ready.len && !source->converts) {
            size_t got;
            const bool ok = read_raw(source, buffer + *length, room, &got, err);
            *length += got;
            return ok;
        }
        if (!source->ready.len && !decode_more(source, err))
            return false;
        if (!source->ready.len)
            break;
        const size_t taken = source->ready.len < room ? source->ready.len : room;
        memcpy(buffer + *length, source->ready.ptr, taken);
        source->ready = (struct wf_str){source->ready.ptr + taken, source->ready.len - taken};
        *length += taken;
    }
    return true;
}

bool wf_source_read(struct wf_source *source, char *buffer, size_t capacity, size_t *length,
                    struct wf_error *err) {
    const bool done = read_text(source, buffer, capacity, length, err);
    if (source->filter)
        source->filter(source->filter_context, buffer, *length);
    return done;
}

void wf_source_filter(struct wf_source *source, wf_text_filter *filter, void *context) {
    source->filter = filter;
    source->filter_context = context;
}

struct wf_source_form wf_source_form(const struct wf_source *source) {
    return (struct wf_source_form){source->marked_as, !gzdirect(source->file)};
}

const char *wf_source_path(const struct wf_source *source) { return source->path; }

const struct stat *wf_source_status(const struct wf_source *source) { return &source->status; }

int wf_source_plain_fd(const struct wf_source *source, int64_t *start) {
    *start = source->start;
    return !source->converts && !source->filter && gzdirect(source->file) ? source->fd : -1;
}
