/* Files for inputs. Each goes straight to disk, into a new folder of the tenant's working folder,
 * so it can replace nothing that a run or an approval depends on. */
#include "app/store/uploads.h"
#include "base/disk.h"
#include "base/file.h"
#include "server/api.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_NAME = 200 };

struct wf_upload {
    const char *path;             /* as the caller gives it in an input */
    const char *workdir, *folder; /* absolute */
    int fd;
    bool is_whole;
};

static bool disk_fault(const struct wf_upload *upload, struct wf_error *err) {
    wf_file_error(err, "store", upload->path);
    err->kind = WF_ERR_STATE;
    return false;
}

static void end_upload(void *context) {
    const struct wf_upload *upload = context;
    struct wf_error ignored;
    if (upload->fd >= 0)
        close(upload->fd);
    if (!upload->is_whole)
        wf_remove_tree(upload->folder, &ignored);
}

static int64_t count_stored_bytes(const char *workdir) {
    struct wf_arena scratch = {0};
    const struct wf_stored_uploads uploads = wf_list_uploads(&scratch, workdir);
    int64_t bytes = 0;
    for (size_t i = 0; i < uploads.count; i++)
        bytes += uploads.items[i].bytes + WF_UPLOAD_OVERHEAD_BYTES;
    wf_arena_release(&scratch);
    return bytes;
}

static bool spares_disk(const struct wf_upload *upload, int64_t bytes, struct wf_error *err) {
    struct statvfs disk;
    if (statvfs(upload->workdir, &disk) != 0 ||
        bytes <= wf_disk_free(&disk) - wf_disk_reserve(&disk))
        return true;
    wf_error_set(err, WF_ERR_LIMIT, "the server's disk has no room for this file");
    wf_error_hint(err, "the operator can make room with `wfrun gc --uploads`");
    return false;
}

/* Takes `taken` bytes of the quota if `bytes` are free. The disk is counted again only before a
 * refusal: uploads may have been removed meanwhile. */
static bool find_room(struct wf_exchange *exchange, int64_t bytes, int64_t taken,
                      struct wf_error *err) {
    struct wf_server *server = exchange->server;
    const int64_t quota = server->config.upload_quota;
    if (!spares_disk(exchange->upload, bytes, err))
        return false;
    pthread_mutex_lock(&server->uploads_mutex);
    int64_t *used = &wf_map_entry(&server->upload_bytes, wf_str_of(exchange->tenant))->number;
    if (!*used || bytes > quota - *used) {
        /* Other tenants' uploads go on meanwhile. */
        const int64_t before = *used;
        pthread_mutex_unlock(&server->uploads_mutex);
        const int64_t stored = count_stored_bytes(exchange->upload->workdir);
        pthread_mutex_lock(&server->uploads_mutex);
        used = &wf_map_entry(&server->upload_bytes, wf_str_of(exchange->tenant))->number;
        *used = stored + (*used > before ? *used - before : 0);
    }
    const bool fits = bytes <= quota - *used;
    *used += fits ? taken : 0;
    pthread_mutex_unlock(&server->uploads_mutex);
    if (fits)
        return true;
    wf_error_set(err, WF_ERR_LIMIT, "the tenant's uploads would take more than %s",
                 wf_format_size(&exchange->arena, quota));
    wf_error_hint(
        err, "the operator can remove old ones with `wfrun gc --uploads`, or raise --upload-quota");
    return false;
}

static bool check_request(struct wf_exchange *exchange, const char *name, struct wf_error *err) {
    static const char form[] = "multipart/";
    const char *type = wf_exchange_header(exchange, "Content-Type");
    if (type && strncasecmp(type, form, strlen(form)) == 0)
        wf_error_set(err, WF_ERR_INPUT, "the body must be the file itself, not a form");
    else if (!name)
        wf_error_set(err, WF_ERR_INPUT, "the file needs a name");
    else if (strlen(name) > LONGEST_NAME || name[0] == '.' || strpbrk(name, "/\\") ||
             strcmp(wf_text_printable(&exchange->arena, name, false), name) != 0)
        wf_error_set(err, WF_ERR_INPUT,
                     "a file's name takes up to %d bytes of printable text, with no slash and no "
                     "dot in front",
                     LONGEST_NAME);
    else
        return true;
    wf_error_hint(err, "as in: curl --data-binary @app.log '.../v1/files?name=app.log'");
    return false;
}

bool wf_upload_begin(struct wf_exchange *exchange, int64_t stated_bytes, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    const char *name = wf_exchange_query(exchange, "name");
    const char *workdir =
        check_request(exchange, name, err) ? wf_exchange_workdir(exchange, err) : NULL;
    if (!workdir)
        return false;
    struct wf_upload *upload = exchange->upload = WF_NEW(arena, struct wf_upload);
    upload->path = wf_new_upload_path(arena, name);
    upload->workdir = workdir;
    const char *target = wf_path_join(arena, workdir, upload->path);
    upload->folder = wf_path_folder(arena, target);
    if (!find_room(exchange, stated_bytes + WF_UPLOAD_OVERHEAD_BYTES, WF_UPLOAD_OVERHEAD_BYTES,
                   err))
        return false;
    upload->fd = wf_make_folders(upload->folder, 0777, err)
                     ? open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                     : -1;
    wf_arena_defer(arena, end_upload, upload);
    return upload->fd >= 0 || disk_fault(upload, err);
}

bool wf_upload_add(struct wf_exchange *exchange, struct wf_str bytes, struct wf_error *err) {
    return find_room(exchange, (int64_t)bytes.len, (int64_t)bytes.len, err) &&
           (wf_fd_write(exchange->upload->fd, bytes) || disk_fault(exchange->upload, err));
}

bool wf_api_upload(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    struct wf_upload *upload = exchange->upload;
    upload->is_whole = fsync(upload->fd) == 0 && wf_path_sync(upload->folder) &&
                       wf_path_sync(wf_path_folder(arena, upload->folder));
    if (!upload->is_whole)
        return disk_fault(upload, err);
    return wf_reply_json(exchange, MHD_HTTP_CREATED,
                         WF_OBJECT_OF(arena, {"path", wf_string(arena, upload->path)},
                                      {"bytes", wf_int(arena, exchange->received)}));
}
