/* Most calls make no file, and making and removing a folder can cost more than such a call. So an
 * empty one is renamed for the next. */
#include "gate/artifacts.h"

#include "base/file.h"
#include "gate/shared.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *folder_of(struct wf_arena *arena, const struct wf_run *run, int64_t call) {
    return wf_format(arena, "%s/%" PRId64, run->folders.artifacts, call);
}

const char *wf_artifacts_folder(const struct wf_caller *caller, int64_t call) {
    return folder_of(caller->arena, caller->run, call);
}

static bool as_state_fault(struct wf_error *err) {
    err->kind = WF_ERR_STATE;
    wf_error_hint(err, "check that the state folder is writable and that its disk has room");
    return false;
}

bool wf_make_artifacts_folder(const char *artifacts, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const bool ok = wf_make_folders(wf_path_folder(&scratch, artifacts), 0700, err) &&
                    wf_make_folders(artifacts, 0777, err);
    wf_arena_release(&scratch);
    return ok;
}

bool wf_artifacts_prepare(const struct wf_caller *caller, int64_t call, struct wf_error *err) {
    struct wf_shared *shared = caller->run->shared;
    pthread_mutex_lock(&shared->mutex);
    const int64_t spare = shared->spare_count ? shared->spare_folders[--shared->spare_count] : 0;
    pthread_mutex_unlock(&shared->mutex);
    const char *folder = wf_artifacts_folder(caller, call);
    if (spare && rename(wf_artifacts_folder(caller, spare), folder) == 0)
        return true;
    /* What a power cut took from the journal may have left its folder behind. */
    return mkdir(folder, 0777) == 0 ||
           (wf_remove_tree(folder, err) &&
            wf_make_artifacts_folder(caller->run->folders.artifacts, err) &&
            wf_make_folders(folder, 0777, err)) ||
           as_state_fault(err);
}

static bool is_empty_folder(const char *folder) {
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    alignas(struct dirent64) char entries[1024];
    const ssize_t length = getdents64(fd, entries, sizeof entries);
    close(fd);
    size_t count = 0;
    for (ssize_t at = 0; at < length; at += ((const struct dirent64 *)(entries + at))->d_reclen)
        count++;
    return count == 2;
}

static void take_back(const struct wf_caller *caller, int64_t call) {
    struct wf_shared *shared = caller->run->shared;
    pthread_mutex_lock(&shared->mutex);
    const bool has_room = shared->spare_count < WF_COUNT(shared->spare_folders);
    if (has_room)
        shared->spare_folders[shared->spare_count++] = call;
    pthread_mutex_unlock(&shared->mutex);
    if (!has_room)
        rmdir(wf_artifacts_folder(caller, call));
}

static bool sync_and_list(const char *folder, struct wf_list_builder *files) {
    struct wf_arena *arena = files->arena;
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return false;
    bool ok = true;
    for (const FTSENT *entry; ok && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_DP)
            ok = wf_path_sync(entry->fts_path) || errno == EACCES;
        if (entry->fts_info == FTS_F)
            wf_list_add(files, WF_OBJECT_OF(arena, {"path", wf_string(arena, entry->fts_path)},
                                            {"bytes", wf_int(arena, entry->fts_statp->st_size)}));
    }
    const int cause = errno;
    fts_close(walk);
    errno = cause;
    return ok && (files->count == 0 || wf_path_sync(wf_path_folder(arena, folder)));
}

const struct wf_value *wf_artifacts_collect(const struct wf_caller *caller, int64_t call,
                                            struct wf_error *err) {
    const char *folder = wf_artifacts_folder(caller, call);
    struct wf_list_builder files = {.arena = caller->arena};
    if (is_empty_folder(folder)) {
        take_back(caller, call);
    } else if (!sync_and_list(folder, &files)) {
        wf_file_error(err, "keep the artifacts in", folder);
        as_state_fault(err);
        return NULL;
    }
    return wf_list_done(&files);
}

void wf_artifacts_close(const struct wf_run *run) {
    struct wf_shared *shared = run->shared;
    while (shared->spare_count)
        rmdir(folder_of(&shared->arena, run, shared->spare_folders[--shared->spare_count]));
}
