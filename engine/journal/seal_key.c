#include "journal/seal_key.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/setting.h"

#include <fcntl.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEY_DIGITS = 64, LARGEST_KEY_FILE = 4096 };

const char *wf_home_key_path(struct wf_arena *arena) {
    const char *config = wf_setting("XDG_CONFIG_HOME", ""), *home = wf_setting("HOME", "");
    return config[0] == '/' ? wf_format(arena, "%s/wfrun/secret.key", config)
           : home[0] == '/' ? wf_format(arena, "%s/.config/wfrun/secret.key", home)
                            : NULL;
}

const char *wf_seal_key_path(const struct wf_seal_keys *keys, struct wf_arena *arena,
                             enum wf_key_place place) {
    if (place == WF_KEY_AT_HOME)
        return wf_home_key_path(arena);
    return place == WF_KEY_IN_STATE ? wf_path_join(arena, keys->state_folder, "secret.key") : NULL;
}

struct wf_str wf_seal_key_text(const struct wf_seal_keys *keys, struct wf_arena *arena,
                               enum wf_key_place place) {
    const char *path = wf_seal_key_path(keys, arena, place);
    struct wf_str text =
        wf_str_of(place == WF_KEY_IN_ENVIRONMENT ? wf_setting("WFRUN_SECRET_KEY", "") : "");
    if (path && !wf_file_read(arena, path, LARGEST_KEY_FILE, &text, &(struct wf_error){0}))
        text = wf_str_of("");
    return wf_str_trim(text);
}

bool wf_seal_key_at(struct wf_seal_keys *keys, enum wf_key_place place, struct wf_seal_key *key) {
    pthread_mutex_lock(&keys->mutex);
    if (!keys->is_known[place]) {
        struct wf_arena scratch = {0};
        const struct wf_str text = wf_seal_key_text(keys, &scratch, place);
        struct sha512_ctx digest;
        sha512_init(&digest);
        sha512_update(&digest, text.len, (const uint8_t *)text.ptr);
        sha512_digest(&digest, sizeof key->bytes, keys->keys[place].bytes);
        keys->is_known[place] = text.len > 0;
        wf_arena_release(&scratch);
    }
    *key = keys->keys[place];
    const bool is_known = keys->is_known[place];
    pthread_mutex_unlock(&keys->mutex);
    return is_known;
}

/* A link never replaces a file, so of two processes that make one, both use the first. */
static void make_key(const struct wf_seal_keys *keys, enum wf_key_place place) {
    struct wf_arena scratch = {0};
    const char *path = wf_seal_key_path(keys, &scratch, place);
    const char *folder = path ? wf_path_folder(&scratch, path) : NULL;
    char *draft = path ? wf_format(&scratch, "%s.XXXXXX", path) : NULL;
    const int fd = path && wf_make_folders(folder, 0700, &(struct wf_error){0})
                       ? mkostemp(draft, O_CLOEXEC)
                       : -1;
    if (fd >= 0) {
        const char *line = wf_format(&scratch, "%s\n", wf_random_hex(&scratch, KEY_DIGITS));
        if (wf_fd_write(fd, wf_str_of(line)) && fsync(fd) == 0 && link(draft, path) == 0)
            wf_path_sync(wf_path_folder(&scratch, folder));
        close(fd);
        unlink(draft);
        wf_path_sync(folder);
    }
    wf_arena_release(&scratch);
}

bool wf_seal_key_for_writing(struct wf_seal_keys *keys, struct wf_seal_key *key) {
    for (int place = 0; place < WF_KEY_PLACE_COUNT; place++)
        if (wf_seal_key_at(keys, (enum wf_key_place)place, key))
            return true;
    for (int place = keys->spares_home ? WF_KEY_IN_STATE : WF_KEY_AT_HOME;
         place < WF_KEY_PLACE_COUNT; place++) {
        make_key(keys, (enum wf_key_place)place);
        if (wf_seal_key_at(keys, (enum wf_key_place)place, key))
            return true;
    }
    return false;
}

bool wf_seal_key_missing(const struct wf_seal_keys *keys, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const char *path = wf_seal_key_path(keys, &scratch, WF_KEY_AT_HOME);
    wf_error_set(err, WF_ERR_STATE, "the key that sealed this run's secrets is not here");
    wf_error_hint(err,
                  "nothing is lost: put the key file of the user who ran it at %s, or its text in "
                  "WFRUN_SECRET_KEY, and try again",
                  path ? path : wf_seal_key_path(keys, &scratch, WF_KEY_IN_STATE));
    wf_arena_release(&scratch);
    return false;
}
