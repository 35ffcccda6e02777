#include "io/http_files.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Open for as long as the files' arena lives. */
struct source {
    struct wf_http_files *files;
    const char *path;
    int fd;
    curl_off_t size, at;
};

static void close_source(void *source) { close(((struct source *)source)->fd); }

static struct source *open_source(struct wf_http_files *files, const char *path,
                                  struct wf_error *err) {
    struct source *source = WF_NEW(files->arena, struct source);
    *source = (struct source){files, path, .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (source->fd < 0) {
        wf_file_error(err, "send", path);
        return NULL;
    }
    wf_arena_defer(files->arena, close_source, source);
    struct stat status;
    if (fstat(source->fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        wf_error_set(err, WF_ERR_INPUT, "cannot send '%s': it is not an ordinary file", path);
        return NULL;
    }
    source->size = status.st_size;
    return source;
}

/* The server was told the size, so no more than that is sent, and less is a fault. */
static size_t read_source(char *bytes, size_t unit, size_t count, void *context) {
    struct source *source = context;
    const size_t left = (size_t)(source->size - source->at);
    const ssize_t got =
        pread(source->fd, bytes, left < unit * count ? left : unit * count, source->at);
    if (got > 0 || !left) {
        source->at += got > 0 ? got : 0;
        return got > 0 ? (size_t)got : 0;
    }
    source->files->has_fault = true;
    if (got < 0)
        wf_file_error(&source->files->fault, "send", source->path);
    else
        wf_error_set(&source->files->fault, WF_ERR_INPUT, "'%s' got shorter while it was sent",
                     source->path);
    return CURL_READFUNC_ABORT;
}

static int seek_source(void *context, curl_off_t offset, int origin) {
    struct source *source = context;
    if (origin != SEEK_SET || offset > source->size)
        return CURL_SEEKFUNC_CANTSEEK;
    source->at = offset;
    return CURL_SEEKFUNC_OK;
}

static bool attach_part(struct wf_http_files *files, const struct wf_http_part *part,
                        struct wf_error *err) {
    const struct wf_curl *curl = files->curl;
    if (part->type && strpbrk(part->type, "\r\n"))
        return WF_FAIL(err, WF_ERR_GUARD, "the type of the part '%s' holds a line break",
                       part->name);
    struct source *source = part->path ? open_source(files, part->path, err) : NULL;
    if (part->path && !source)
        return false;
    curl_mimepart *added = curl->mime_addpart(files->parts);
    curl->mime_name(added, part->name);
    curl->mime_filename(added, part->filename);
    curl->mime_type(added, part->type);
    if (source)
        curl->mime_data_cb(added, source->size, read_source, seek_source, NULL, source);
    else
        curl->mime_data(added, part->text.ptr, part->text.len);
    return true;
}

bool wf_http_files_attach(struct wf_http_files *files, const struct wf_http_request *request,
                          struct wf_error *err) {
    const struct wf_curl *curl = files->curl;
    if (request->part_count) {
        files->parts = curl->mime_init(files->easy);
        for (size_t i = 0; i < request->part_count; i++)
            if (!attach_part(files, &request->parts[i], err))
                return false;
        curl->easy_setopt(files->easy, CURLOPT_MIMEPOST, files->parts);
    }
    if (!request->file)
        return true;
    struct source *source = open_source(files, request->file, err);
    if (!source)
        return false;
    curl->easy_setopt(files->easy, CURLOPT_UPLOAD, 1L);
    curl->easy_setopt(files->easy, CURLOPT_INFILESIZE_LARGE, source->size);
    curl->easy_setopt(files->easy, CURLOPT_READFUNCTION, read_source);
    curl->easy_setopt(files->easy, CURLOPT_READDATA, source);
    curl->easy_setopt(files->easy, CURLOPT_SEEKFUNCTION, seek_source);
    curl->easy_setopt(files->easy, CURLOPT_SEEKDATA, source);
    return true;
}

static bool fail_to_save(struct wf_http_files *files, const char *path) {
    files->has_fault = true;
    wf_file_error(&files->fault, "save the reply as", path);
    files->fault.kind = WF_ERR_OUTPUT;
    wf_error_hint(&files->fault, "check that the disk has room");
    return false;
}

bool wf_http_files_begin_saving(struct wf_http_files *files, const char *path) {
    files->download = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    files->is_saving = files->download >= 0;
    return files->is_saving || fail_to_save(files, path);
}

bool wf_http_files_save(struct wf_http_files *files, const char *path, struct wf_str bytes) {
    files->saved_bytes += (int64_t)bytes.len;
    return wf_fd_write(files->download, bytes) || fail_to_save(files, path);
}

void wf_http_files_close(struct wf_http_files *files) {
    if (files->parts)
        files->curl->mime_free(files->parts);
    if (files->is_saving)
        close(files->download);
}
