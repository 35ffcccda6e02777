/* A scripted HTTP server on a thread, which records what it is sent. */
#ifndef WF_TESTS_LOOPBACK_H
#define WF_TESTS_LOOPBACK_H

#include "base/value.h"

struct loopback;

#define LOOPBACK_HANG_UP "hang up"
#define LOOPBACK_STALL "stall"

/* Answers each request with the next of `replies`, which end with NULL; the last one repeats.
 * A reply is "STATUS[\r\nHeader: value]...\n\nBODY", raw bytes that start with "HTTP/" (after which
 * it hangs up), or one of the words above. It stops when `arena` is released. */
struct loopback *loopback_start(struct wf_arena *arena, const char *const *replies);
#define LOOPBACK(arena, ...) loopback_start(arena, (const char *const[]){__VA_ARGS__, NULL})

const char *loopback_url(const struct loopback *server); /* without a path */
size_t loopback_requests(const struct loopback *server);
size_t loopback_connections(const struct loopback *server);
const char *loopback_request(const struct loopback *server, size_t index); /* head and body */
const char *loopback_body(const struct loopback *server, size_t index);

/* The URL of a port that is ours, and refuses connections. */
const char *loopback_closed_url(struct wf_arena *arena);

#endif
