/* The files that runs made. A model or a tool wrote them, so a browser gets them in a sandbox: with
 * no script, no form, no request of their own, and no origin. */
#include "app/service.h"
#include "base/file.h"
#include "server/api.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char sandbox_policy[] =
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'";
static const char unknown_type[] = "application/octet-stream";

static const char *type_of(const char *name) {
    static const char text[] = "text/plain; charset=utf-8";
    static const struct {
        const char *ending, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".htm", "text/html; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".jpeg", "image/jpeg"},
        {".gif", "image/gif"},
        {".webp", "image/webp"},
        {".json", "application/json"},
        {".csv", "text/csv; charset=utf-8"},
        {".txt", text},
        {".md", text},
        {".log", text},
        {".tsv", text},
        {".jsonl", text},
        {".yaml", text},
    };
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < WF_COUNT(types); i++)
        if (strcasecmp(ending, types[i].ending) == 0)
            return types[i].type;
    return unknown_type;
}

static const struct wf_value *list_artifacts(struct wf_exchange *exchange, struct wf_error *err) {
    return wf_app_artifacts(exchange->server->app, &exchange->arena, exchange->tenant, exchange->id,
                            err);
}

bool wf_api_artifacts(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    const struct wf_value *files = list_artifacts(exchange, err);
    struct wf_list_builder shown = {.arena = arena};
    for (size_t i = 0; i < wf_count(files); i++) {
        const char *name = wf_get_text(wf_at(files, i), "name");
        const char *path = wf_format(arena, "%s/%s", exchange->path, name);
        struct wf_object_builder file = {.arena = arena};
        wf_object_put_all(&file, wf_at(files, i));
        wf_object_put(&file, "type", wf_string(arena, type_of(name)));
        wf_object_put(&file, "url", wf_string(arena, wf_url_path(arena, path)));
        wf_object_put(&file, "link", wf_string(arena, wf_signed_link(exchange, path)));
        wf_list_add(&shown, wf_object_done(&file));
    }
    return files && wf_reply_json(exchange, MHD_HTTP_OK,
                                  WF_OBJECT_OF(arena, {"artifacts", wf_list_done(&shown)}));
}

/* A later tool may have put a link in the place of the file, or of a folder above it. */
static int open_plain_file(struct wf_arena *arena, const char *path, struct stat *status) {
    const int fd = wf_text_equal(wf_path_resolve(arena, path), path)
                       ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
                       : -1;
    if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode)))
        return fd;
    close(fd);
    return -1;
}

bool wf_api_artifact(struct wf_exchange *exchange, struct wf_error *err) {
    const struct wf_value *files = list_artifacts(exchange, err);
    if (!files)
        return false;
    struct stat status;
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < files->count; i++) {
        if (!wf_text_equal(wf_get_text(files->items[i], "name"), exchange->rest))
            continue;
        const char *path =
            wf_app_artifact_path(exchange->server->app, &exchange->arena, exchange->tenant,
                                 exchange->id, wf_get_text(files->items[i], "path"), err);
        if (!path)
            return false;
        fd = open_plain_file(&exchange->arena, path, &status);
    }
    if (fd < 0)
        return WF_FAIL(err, WF_ERR_NOT_FOUND, "run %s has no artifact '%s'", exchange->id,
                       exchange->rest);
    struct wf_str masked;
    if (!wf_app_mask_artifact(exchange->server->app, &exchange->arena, exchange->tenant,
                              exchange->id, fd, &masked, err)) {
        close(fd);
        return false;
    }
    const char *type = type_of(exchange->rest);
    exchange->content_policy = sandbox_policy;
    if (masked.ptr) {
        close(fd);
        wf_reply_bytes(exchange, MHD_HTTP_OK, type, masked);
    } else {
        wf_reply(exchange, MHD_HTTP_OK, type,
                 exchange->server->mhd.create_response_from_fd64((uint64_t)status.st_size, fd));
    }
    if (type == unknown_type)
        wf_reply_header(exchange, "Content-Disposition", "attachment");
    return true;
}
