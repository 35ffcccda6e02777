/* The files that fit one trigger's pattern, and which of them have stopped changing. It remembers
 * only what saves work: whether a content has fired is in the state. For one thread at a time.
 *
 * It follows no link below the tenant's folder, and wildcards match no name that starts with a dot,
 * nor a program's file for a save or a download that is under way.
 */
#ifndef WF_TRIGGER_INBOX_H
#define WF_TRIGGER_INBOX_H

#include "base/digest.h"
#include "base/error.h"

#include <nettle/sha2.h>

enum { WF_SETTLE_MS = 2000 };

struct wf_inbox_file {
    const char *path; /* from the tenant's folder */
    int64_t inode, bytes, modified_ns, changed_ns;
    int64_t settled_ms;          /* when it will have been still for long enough */
    struct sha256_ctx digesting; /* of its first `bytes_read` */
    int64_t bytes_read;
    struct wf_digest sha256; /* empty until it is read */
    int64_t born_ns;         /* once it is read; 0 where the disk does not say */
    bool is_handled;         /* the caller's; a change clears it */
};

/* Ready for use when zeroed. */
struct wf_inbox {
    struct wf_arena arena;
    struct wf_inbox_file *files; /* the oldest first */
    size_t count;
};

struct wf_inbox_place {
    const char *folder, *pattern;
    /* Is told of each folder in which a change would matter, before that is listed. */
    void (*watch)(void *context, const char *folder);
    void *context;
};

/* Also makes the folders that the pattern starts with, so that people see where files go. */
void wf_inbox_scan(struct wf_inbox *inbox, const struct wf_inbox_place *place, int64_t now_ms);

/* False when a link or a folder stands where the pattern could then match nothing. */
bool wf_inbox_can_match(struct wf_arena *arena, const char *folder, const char *pattern,
                        struct wf_error *err);

enum wf_inbox_reading {
    WF_INBOX_READ,
    WF_INBOX_PARTLY_READ,
    WF_INBOX_CHANGING,
    WF_INBOX_UNREADABLE
};
/* Sets `sha256`, unless the file has changed since the scan or is open for writing. A large one
 * takes many calls, so that no other trigger waits for it. */
enum wf_inbox_reading wf_inbox_read(struct wf_inbox_file *file, const char *folder,
                                    struct wf_error *err);

/* Whether a process has it open for writing. False where that cannot be told. */
bool wf_is_being_written(const char *path);

#endif
