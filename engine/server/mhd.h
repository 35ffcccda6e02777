/* The functions of libmicrohttpd that the server calls. The library brings a TLS library with it,
 * so it is loaded only by `serve`, and then stays loaded. The server owns the table, which is
 * filled before its first thread starts. */
#ifndef WF_SERVER_MHD_H
#define WF_SERVER_MHD_H

#include "base/error.h"

#include <microhttpd.h>

/* One function a line, without its `MHD_` prefix. */
#define WF_MHD_FUNCTIONS(X)                                                                        \
    X(add_response_header)                                                                         \
    X(create_response_from_buffer)                                                                 \
    X(create_response_from_callback)                                                               \
    X(create_response_from_fd64)                                                                   \
    X(destroy_response)                                                                            \
    X(get_connection_info)                                                                         \
    X(get_connection_values)                                                                       \
    X(lookup_connection_value)                                                                     \
    X(queue_response)                                                                              \
    X(set_connection_option)                                                                       \
    X(start_daemon)                                                                                \
    X(stop_daemon)

struct wf_mhd {
#define WF_MHD_FIELD(name) __typeof__(MHD_##name) *(name);
    WF_MHD_FUNCTIONS(WF_MHD_FIELD)
#undef WF_MHD_FIELD
};

#endif
