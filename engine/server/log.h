/* The server's log: faults that only the operator can mend go to stderr. Each is one line of
 * printable text in one write, so threads do not mix theirs, and no caller's text can forge one. */
#ifndef WF_SERVER_LOG_H
#define WF_SERVER_LOG_H

#include "base/error.h"

WF_PRINTF(2, 3) void wf_server_log(const struct wf_error *err, const char *format, ...);

#endif
