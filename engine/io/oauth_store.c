#include "io/oauth_store.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/siv-cmac.h>
#include <sys/file.h>
#include <unistd.h>

enum { LARGEST_FILE = 2 << 20, LOOK_AGAIN_MS = 20 };

static const uint8_t purpose[] = "wfrun refresh token";

/* Not of the scope or the client's secret: tools that differ in those still share the grant. */
static struct wf_digest digest_for(struct wf_arena *arena, const char *use,
                                   const struct wf_oauth_client *client) {
    return wf_digest_value(WF_LIST_OF(arena, wf_string(arena, use), wf_string(arena, client->id),
                                      wf_string(arena, client->refresh_token),
                                      wf_string(arena, client->token_url)));
}

static struct siv_cmac_aes256_ctx cipher_of(const struct wf_oauth_store *store) {
    struct siv_cmac_aes256_ctx cipher;
    siv_cmac_aes256_set_key(&cipher, (const uint8_t *)store->key.hex);
    return cipher;
}

static bool take_lock(int fd, const char *path, struct wf_wait wait, struct wf_error *err) {
    while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return wf_file_error(err, "lock", path);
        if (!wf_wait_open(wait, err))
            return false;
        wf_sleep(wait, LOOK_AGAIN_MS);
    }
    return true;
}

static bool read_token(struct wf_arena *arena, struct wf_oauth_store *store, struct wf_error *err) {
    struct wf_str sealed;
    if (!wf_file_read(arena, store->path, LARGEST_FILE, &sealed, err))
        return err->kind == WF_ERR_NOT_FOUND;
    const struct siv_cmac_aes256_ctx cipher = cipher_of(store);
    char *token = WF_NEW_ARRAY(arena, char, sealed.len + 1);
    store->token = token;
    return (sealed.len > SIV_DIGEST_SIZE &&
            siv_cmac_aes256_decrypt_message(&cipher, sizeof purpose, purpose, 0, purpose,
                                            sealed.len - SIV_DIGEST_SIZE, (uint8_t *)token,
                                            (const uint8_t *)sealed.ptr)) ||
           WF_FAIL(err, WF_ERR_INPUT, "'%s' is damaged; set a new refresh token", store->path);
}

bool wf_oauth_store_open(struct wf_arena *arena, const struct wf_oauth_client *client,
                         struct wf_wait wait, struct wf_oauth_store *store, struct wf_error *err) {
    const char *path =
        wf_format(arena, "%s/%s", client->folder, digest_for(arena, "name", client).hex);
    const char *lock = wf_format(arena, "%s.lock", path);
    if (!wf_make_folders(client->folder, 0700, err))
        return false;
    *store = (struct wf_oauth_store){open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600), path,
                                     digest_for(arena, "key", client), NULL};
    if (store->lock_fd < 0)
        return wf_file_error(err, "open", lock);
    if (take_lock(store->lock_fd, lock, wait, err) && read_token(arena, store, err))
        return true;
    wf_oauth_store_close(store);
    return false;
}

bool wf_oauth_store_put(struct wf_arena *arena, const struct wf_oauth_store *store,
                        const char *token, struct wf_error *err) {
    const struct siv_cmac_aes256_ctx cipher = cipher_of(store);
    const size_t length = strlen(token) + SIV_DIGEST_SIZE;
    char *sealed = WF_NEW_ARRAY(arena, char, length);
    siv_cmac_aes256_encrypt_message(&cipher, sizeof purpose, purpose, 0, purpose, length,
                                    (uint8_t *)sealed, (const uint8_t *)token);
    return wf_file_replace(store->path, (struct wf_str){sealed, length}, err);
}

void wf_oauth_store_close(const struct wf_oauth_store *store) { close(store->lock_fd); }
