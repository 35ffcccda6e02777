/* The files of one exchange: those that it sends, and the one that takes its reply. They pass in
 * pieces, on the client's thread, so their size costs no memory. For io/http.c alone. */
#ifndef WF_IO_HTTP_FILES_H
#define WF_IO_HTTP_FILES_H

#include "base/curl.h"
#include "io/http.h"

/* Starts as {.curl, .easy, .arena}. Close it after the handle. */
struct wf_http_files {
    const struct wf_curl *curl;
    CURL *easy;
    struct wf_arena *arena;
    curl_mime *parts;
    bool is_saving;
    int download;
    int64_t saved_bytes;
    bool has_fault; /* a file, and not the network, ended the transfer */
    struct wf_error fault;
};

/* Makes the request's `file` or `parts`, if it has any, the handle's body. */
bool wf_http_files_attach(struct wf_http_files *files, const struct wf_http_request *request,
                          struct wf_error *err);
/* Each is false with the `fault`. */
bool wf_http_files_begin_saving(struct wf_http_files *files, const char *path);
bool wf_http_files_save(struct wf_http_files *files, const char *path, struct wf_str bytes);
void wf_http_files_close(struct wf_http_files *files);

#endif
