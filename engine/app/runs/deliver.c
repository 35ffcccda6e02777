/* `--out`: copies the files that a run made, and named among its outputs. It replaces only a copy
 * of its own that nobody has changed: the state keeps a receipt, an empty file, for each one that
 * it wrote, named by the digest of its place and its contents. */
#include "app/runs/owned.h"
#include "base/file.h"
#include "base/map.h"
#include "gate/files.h"
#include "gate/places.h"
#include "journal/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct delivery {
    struct wf_arena *arena;
    const struct wf_caller *caller;
    const char *artifacts, *folder, *receipts;
    struct wf_map copies; /* by source */
    struct wf_map names;  /* how often each was wanted */
    struct wf_error *err;
};

/* A file that has appeared meanwhile is not replaced, where the file system can tell. */
static bool put_in_place(const char *draft, const char *target, bool replaces) {
    return (!replaces && renameat2(AT_FDCWD, draft, AT_FDCWD, target, RENAME_NOREPLACE) == 0) ||
           ((replaces || errno == EINVAL) && rename(draft, target) == 0);
}

static bool copy_file(struct wf_arena *arena, const char *source, const char *target, mode_t mode,
                      bool replaces) {
    const char *draft = wf_format(arena, "%s/.wfrun-%s.tmp", wf_path_folder(arena, target),
                                  wf_random_hex(arena, 12));
    const int from = open(source, O_RDONLY | O_CLOEXEC);
    const int to = from < 0 ? -1 : open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t sent = to < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, 1 << 30);
    const bool ok = sent == 0 && fsync(to) == 0 && put_in_place(draft, target, replaces);
    const int cause = errno;
    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
    if (to >= 0 && !ok)
        unlink(draft);
    errno = cause;
    return ok;
}

/* "chart.svg", then "chart-2.svg". */
static const char *free_name(struct delivery *delivery, const char *name) {
    const int64_t uses = ++wf_map_entry(&delivery->names, wf_str_of(name))->number;
    if (uses == 1)
        return name;
    const char *ending = strchrnul(name + 1, '.');
    return free_name(delivery, wf_format(delivery->arena, "%.*s-%lld%s", (int)(ending - name), name,
                                         (long long)uses, ending));
}

static const char *receipt_of(const struct delivery *delivery, const char *target,
                              const char *digest) {
    struct wf_arena *arena = delivery->arena;
    const struct wf_digest name = wf_digest_value(WF_LIST_OF(
        arena, wf_string(arena, wf_path_entry(arena, target)), wf_string(arena, digest)));
    return wf_path_join(arena, delivery->receipts, name.hex);
}

/* The receipt comes first, so that a kill leaves no copy without one. */
static bool write_copy(const struct delivery *delivery, const char *source, const char *target,
                       mode_t mode, const char *digest, const char *old_receipt) {
    const char *receipt = receipt_of(delivery, target, digest);
    if (!wf_make_folders(delivery->receipts, 0700, delivery->err))
        return false;
    const int fd = open(receipt, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return wf_file_error(delivery->err, "write", receipt);
    close(fd);
    const bool copied = copy_file(delivery->arena, source, target, mode, old_receipt != NULL) ||
                        wf_file_error(delivery->err, "write", target);
    if (!copied || old_receipt)
        unlink(copied ? old_receipt : receipt);
    return copied;
}

/* The path of the copy: the first of its names that is free, or holds a copy of wfrun's own. */
static const char *place_copy(struct delivery *delivery, const char *source, mode_t mode) {
    struct wf_arena *arena = delivery->arena;
    const char *digest = wf_file_digest(arena, source), *kept = NULL;
    if (!digest) {
        wf_file_error(delivery->err, "read", source);
        return NULL;
    }
    for (;;) {
        const char *target =
            wf_path_join(arena, delivery->folder, free_name(delivery, wf_path_name(source)));
        struct stat status;
        const bool is_taken = lstat(target, &status) == 0;
        const char *found =
            is_taken && S_ISREG(status.st_mode) ? wf_file_digest(arena, target) : NULL;
        const char *receipt = found ? receipt_of(delivery, target, found) : NULL;
        const bool is_there = wf_text_equal(found, digest);
        if (is_taken && !is_there && !(receipt && access(receipt, F_OK) == 0)) {
            kept = kept ? kept : target;
            continue;
        }
        if (!is_there && !write_copy(delivery, source, target, mode, digest, receipt))
            return NULL;
        if (kept)
            wf_caller_say(delivery->caller, WF_EVENT_WARNING,
                          "'%s' is not as wfrun wrote it, so it stays; the new file is '%s'",
                          wf_places_shown(delivery->caller->run, kept),
                          wf_places_shown(delivery->caller->run, target));
        return target;
    }
}

static const struct wf_value *deliver_text(struct delivery *delivery, const struct wf_value *text) {
    struct wf_arena *arena = delivery->arena;
    const char *source = wf_path_within(text->string.ptr, delivery->artifacts)
                             ? wf_path_resolve(arena, text->string.ptr)
                             : NULL;
    struct stat status;
    if (!source || !wf_path_within(source, delivery->artifacts) || stat(source, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return text;
    const struct wf_value *copy = wf_map_get(&delivery->copies, source);
    if (copy)
        return copy;
    const char *target = wf_make_folders(delivery->folder, 0777, delivery->err)
                             ? place_copy(delivery, source, status.st_mode & 0777)
                             : NULL;
    if (!target) {
        wf_error_hint(delivery->err, "nothing is lost: resume with another --out");
        return NULL;
    }
    copy = wf_string(arena, target);
    wf_map_put(&delivery->copies, source, copy);
    return copy;
}

static const struct wf_value *deliver(void *context, const struct wf_value *value) {
    struct delivery *delivery = context;
    return wf_is(value, WF_STRING) ? deliver_text(delivery, value)
                                   : wf_value_map(delivery->arena, value, deliver, delivery);
}

const struct wf_value *wf_deliver(const struct wf_caller *caller, const struct wf_value *outputs,
                                  const char *folder, struct wf_error *err) {
    struct wf_arena *arena = caller->arena;
    struct delivery delivery = {
        .arena = arena,
        .caller = caller,
        .artifacts = caller->run->folders.artifacts,
        .folder = folder,
        .receipts =
            wf_path_join(arena, wf_journal_folder(caller->run->journal), WF_RECEIPTS_FOLDER),
        .copies.arena = arena,
        .names.arena = arena,
        .err = err};
    return deliver(&delivery, outputs);
}
