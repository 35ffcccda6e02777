/* How full a disk is. Inline, because `wfkeeper` links none of the engine. */
#ifndef WF_BASE_DISK_H
#define WF_BASE_DISK_H

#include <stdint.h>
#include <sys/statvfs.h>

static inline int64_t wf_disk_free(const struct statvfs *disk) {
    return disk->f_files && !disk->f_favail ? 0 : (int64_t)(disk->f_bavail * disk->f_frsize);
}

/* What a server's uploads and tools must leave free, for the journal of all its tenants. */
static inline int64_t wf_disk_reserve(const struct statvfs *disk) {
    const int64_t tenth = (int64_t)(disk->f_blocks * disk->f_frsize / 10), most = 256 << 20;
    return tenth < most ? tenth : most;
}

#endif
