/* SHA-256 and random names, as lower-case hex. Stored calls are found by their digests, so the
 * digest of a value is the same in every release. */
#ifndef WF_BASE_DIGEST_H
#define WF_BASE_DIGEST_H

#include "base/value.h"

struct wf_digest {
    char hex[65];
};

struct wf_digest wf_digest_bytes(struct wf_str bytes);
/* Of its JSON with the keys in order, so that reordering a mapping changes nothing. */
struct wf_digest wf_digest_value(const struct wf_value *value);
/* Of the rest of an open file. False, with errno set, when it cannot be read. */
bool wf_digest_file(int fd, struct wf_digest *digest);

/* `digits` (at most 64) from the system's secure generator. */
const char *wf_random_hex(struct wf_arena *arena, size_t digits);

#endif
