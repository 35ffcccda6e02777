#include "backend/remote/transfer.h"

#include "base/file.h"
#include "base/private.h"
#include "gate/files.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ENTRIES = 10000 };

/* Closing any descriptor of the database would drop this process's locks on it. */
static bool is_state(const struct wf_transfer *transfer, const char *root, const char *path) {
    return transfer->state &&
           (wf_starts_with(path, wf_path_join(transfer->arena, transfer->state, "state.db")) ||
            (wf_path_within(path, transfer->state) && wf_path_within(transfer->state, root)));
}

static bool ship_entry(const struct wf_transfer *transfer, const char *root, const FTSENT *entry,
                       struct wf_object_builder *manifest, struct wf_error *err) {
    struct wf_arena *arena = transfer->arena;
    const char *name = entry->fts_path + strlen(root);
    name += name[0] == '/';
    if (entry->fts_info == FTS_D) {
        wf_object_put(manifest, name, wf_empty_object());
    } else if (entry->fts_info == FTS_F) {
        struct wf_digest hash;
        if (!wf_store_put_file(transfer->store, entry->fts_path, transfer->wait, &hash, err))
            return false;
        wf_object_put(manifest, name,
                      WF_OBJECT_OF(arena, {"hash", wf_string(arena, hash.hex)},
                                   {"mode", wf_int(arena, entry->fts_statp->st_mode & 0777)}));
    } else if (entry->fts_info == FTS_DEFAULT && entry->fts_level == FTS_ROOTLEVEL) {
        return WF_FAIL(err, WF_ERR_INPUT, "'%s' is neither a file nor a folder", root);
    } else if (entry->fts_errno && entry->fts_errno != ENOENT) {
        errno = entry->fts_errno;
        return wf_file_error(err, "read", entry->fts_path);
    }
    /* The root is listed too. */
    if (manifest->count <= MOST_ENTRIES + 1)
        return true;
    wf_error_set(err, WF_ERR_LIMIT, "'%s' holds more than the %d files that can travel", root,
                 MOST_ENTRIES);
    wf_error_hint(err, "name a smaller folder, or pack this one into an archive");
    return false;
}

const struct wf_value *wf_transfer_send(const struct wf_transfer *transfer, const char *root,
                                        struct wf_error *err) {
    struct wf_object_builder manifest = {.arena = transfer->arena};
    FTS *walk = fts_open((char *[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk) {
        wf_file_error(err, "read", root);
        return NULL;
    }
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        if (is_state(transfer, root, entry->fts_path) ||
            (transfer->guarded && entry->fts_level > FTS_ROOTLEVEL &&
             wf_private_kind(entry->fts_path)))
            fts_set(walk, entry, FTS_SKIP);
        else
            ok = ship_entry(transfer, root, entry, &manifest, err);
    }
    fts_close(walk);
    return ok ? wf_object_done(&manifest) : NULL;
}

/* NULL stands for no file. */
static bool is_same_hash(const char *a, const char *b) { return a == b || wf_text_equal(a, b); }

/* The other permissions of a copy depend on its machine's umask. */
static bool is_program(const struct wf_value *entry) {
    return wf_get_int(entry, "mode", 0) & S_IXUSR;
}

static bool land_entry(const struct wf_transfer *transfer, const char *root, const char *name,
                       const struct wf_value *was, const struct wf_value *now,
                       struct wf_error *err) {
    if (was && now && wf_value_equal(was, now))
        return true;
    const char *path =
        name[0] ? wf_path_resolve(transfer->arena, wf_path_join(transfer->arena, root, name))
                : root;
    if (!path && !now && errno == ENOTDIR)
        return true; /* its folder has become a file already */
    const char *kind;
    if (!path || !wf_path_within(path, root) || is_state(transfer, root, path) ||
        (transfer->guarded && wf_private_part(path, strlen(root), &kind)))
        return WF_FAIL(err, WF_ERR_GUARD, "'%s' may not be written under '%s'", name, root);
    const char *old_hash = wf_get_text(was, "hash"), *hash = wf_get_text(now, "hash");
    if (now && !hash)
        return wf_make_folders(path, 0777, err);
    if (!now && !old_hash) {
        rmdir(path); /* unless something that did not travel is in it */
        return true;
    }
    const char *found = wf_file_digest(transfer->arena, path);
    const bool is_there = is_same_hash(found, hash);
    if (is_there && (!was || !now || is_program(was) == is_program(now)))
        return true;
    if (!is_there && !is_same_hash(found, old_hash)) {
        wf_error_set(err, WF_ERR_CONFLICT, "'%s' changed here while a worker changed its copy",
                     path);
        wf_error_hint(err, "let one call at a time change a file, as `max_parallel: 1` does");
        return false;
    }
    return hash ? wf_store_get_file(transfer->store, hash, path,
                                    (unsigned)wf_get_int(now, "mode", 0666), transfer->wait, err)
                : unlink(path) == 0 || wf_file_error(err, "remove", path);
}

bool wf_transfer_receive(const struct wf_transfer *transfer, const char *root,
                         const struct wf_value *before, const struct wf_value *after,
                         struct wf_error *err) {
    /* Backwards, so that a folder comes after what it held. One that changes its kind goes too. */
    for (size_t i = wf_is(before, WF_OBJECT) ? before->count : 0; i-- > 0;) {
        const struct wf_member *was = &before->members[i];
        const struct wf_value *now = wf_get_n(after, was->key);
        const bool stays = now && !wf_get(now, "hash") == !wf_get(was->value, "hash");
        if (!stays && !land_entry(transfer, root, was->key.ptr, was->value, NULL, err))
            return false;
    }
    for (size_t i = 0; wf_is(after, WF_OBJECT) && i < after->count; i++) {
        const struct wf_member *now = &after->members[i];
        if (!land_entry(transfer, root, now->key.ptr, wf_get_n(before, now->key), now->value, err))
            return false;
    }
    return true;
}
