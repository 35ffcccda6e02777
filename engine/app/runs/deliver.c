/* `--out`: copies the files that a run made, and named among its outputs. */
#include "app/runs/owned.h"
#include "base/file.h"
#include "base/map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct delivery {
    struct wf_arena *arena;
    const char *artifacts, *folder;
    struct wf_map copies; /* by source */
    struct wf_map names;  /* how often each was wanted */
    struct wf_error *err;
};

static bool copy_file(struct wf_arena *arena, const char *source, const char *target, mode_t mode) {
    const char *draft = wf_format(arena, "%s.%d.tmp", target, getpid());
    const int from = open(source, O_RDONLY | O_CLOEXEC);
    const int to = from < 0 ? -1 : open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t sent = to < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, 1 << 30);
    const bool ok = sent == 0 && fsync(to) == 0 && rename(draft, target) == 0;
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
    const char *target =
        wf_path_join(arena, delivery->folder, free_name(delivery, wf_path_name(source)));
    if (!wf_make_folders(delivery->folder, 0777, delivery->err) ||
        (!copy_file(arena, source, target, status.st_mode & 0777) &&
         !wf_file_error(delivery->err, "write", target))) {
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

const struct wf_value *wf_deliver(struct wf_arena *arena, const struct wf_value *outputs,
                                  const char *artifacts, const char *folder, struct wf_error *err) {
    struct delivery delivery = {arena, artifacts, folder, {.arena = arena}, {.arena = arena}, err};
    return deliver(&delivery, outputs);
}
