/* Files for inputs. Each goes straight to disk, into a new folder of the tenant's working folder,
 * so it can replace nothing that a run or an approval depends on. */
#include "base/digest.h"
#include "base/file.h"
#include "server/api.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_NAME = 200, FOLDER_DIGITS = 16 };

struct wf_upload {
    const char *path;   /* as the caller gives it in an input */
    const char *folder; /* absolute */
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

bool wf_api_begin_upload(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    const char *name = wf_exchange_query(exchange, "name");
    const char *workdir =
        check_request(exchange, name, err) ? wf_exchange_workdir(exchange, err) : NULL;
    if (!workdir)
        return false;
    struct wf_upload *upload = exchange->upload = WF_NEW(arena, struct wf_upload);
    upload->path = wf_format(arena, "uploads/%s/%s", wf_random_hex(arena, FOLDER_DIGITS), name);
    const char *target = wf_path_join(arena, workdir, upload->path);
    upload->folder = wf_path_folder(arena, target);
    upload->fd = wf_make_folders(upload->folder, 0777, err)
                     ? open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                     : -1;
    wf_arena_defer(arena, end_upload, upload);
    return upload->fd >= 0 || disk_fault(upload, err);
}

bool wf_upload_add(struct wf_upload *upload, struct wf_str bytes, struct wf_error *err) {
    return wf_fd_write(upload->fd, bytes) || disk_fault(upload, err);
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
