/* libcurl takes longer to load than most runs take to finish, so it is loaded on demand. The
 * caller owns the table, and its functions stay valid until the process ends. */
#ifndef WF_BASE_CURL_H
#define WF_BASE_CURL_H

#include "base/error.h"

#include <curl/curl.h>

/* The first with CURLOPT_PROTOCOLS_STR. An older one would ignore it, and speak any protocol. */
#define WF_LEAST_CURL "7.85"
#define WF_LEAST_CURL_NUMBER 0x075500
_Static_assert(LIBCURL_VERSION_NUM >= WF_LEAST_CURL_NUMBER,
               "wfrun needs libcurl " WF_LEAST_CURL " or later");

/* One function a line, without its `curl_` prefix. */
#define WF_CURL_FUNCTIONS(X)                                                                       \
    X(easy_cleanup)                                                                                \
    X(easy_getinfo)                                                                                \
    X(easy_init)                                                                                   \
    X(easy_perform)                                                                                \
    X(easy_setopt)                                                                                 \
    X(easy_strerror)                                                                               \
    X(free)                                                                                        \
    X(getdate)                                                                                     \
    X(global_init)                                                                                 \
    X(mime_addpart)                                                                                \
    X(mime_data)                                                                                   \
    X(mime_data_cb)                                                                                \
    X(mime_filename)                                                                               \
    X(mime_free)                                                                                   \
    X(mime_init)                                                                                   \
    X(mime_name)                                                                                   \
    X(mime_type)                                                                                   \
    X(multi_add_handle)                                                                            \
    X(multi_cleanup)                                                                               \
    X(multi_info_read)                                                                             \
    X(multi_init)                                                                                  \
    X(multi_remove_handle)                                                                         \
    X(multi_setopt)                                                                                \
    X(multi_socket_action)                                                                         \
    X(slist_append)                                                                                \
    X(slist_free_all)                                                                              \
    X(url)                                                                                         \
    X(url_cleanup)                                                                                 \
    X(url_get)                                                                                     \
    X(url_set)                                                                                     \
    X(url_strerror)                                                                                \
    X(version_info)

struct wf_curl {
#define WF_CURL_FIELD(name) __typeof__(curl_##name) *(name);
    WF_CURL_FUNCTIONS(WF_CURL_FIELD)
#undef WF_CURL_FIELD
};

/* Also initialises libcurl. */
bool wf_curl_load(struct wf_curl *curl, struct wf_error *err);

#endif
