/* The key that seals secrets. It is looked for only when there is one to seal or to open, and made
 * then if there is none. Safe to use from any thread. */
#ifndef WF_JOURNAL_SEAL_KEY_H
#define WF_JOURNAL_SEAL_KEY_H

#include "base/error.h"
#include "base/text.h"

#include <pthread.h>
#include <stdint.h>

/* In the order in which they are tried. The last is for a user without a home to write in. */
enum wf_key_place { WF_KEY_IN_ENVIRONMENT, WF_KEY_AT_HOME, WF_KEY_IN_STATE, WF_KEY_PLACE_COUNT };

struct wf_seal_key {
    uint8_t bytes[64];
};

struct wf_seal_keys {
    const char *state_folder;
    bool spares_home;      /* no key is made there */
    pthread_mutex_t mutex; /* of all that follows */
    bool is_known[WF_KEY_PLACE_COUNT];
    struct wf_seal_key keys[WF_KEY_PLACE_COUNT];
};

/* NULL for a user without a home. */
const char *wf_home_key_path(struct wf_arena *arena);

/* NULL where the place is no file; and what stands there now, which may be nothing. */
const char *wf_seal_key_path(const struct wf_seal_keys *keys, struct wf_arena *arena,
                             enum wf_key_place place);
struct wf_str wf_seal_key_text(const struct wf_seal_keys *keys, struct wf_arena *arena,
                               enum wf_key_place place);

bool wf_seal_key_at(struct wf_seal_keys *keys, enum wf_key_place place, struct wf_seal_key *key);
/* A key that it makes is durable before it returns. False when none can be written. */
bool wf_seal_key_for_writing(struct wf_seal_keys *keys, struct wf_seal_key *key);
/* Says that no key at hand opens a value. Returns false. */
bool wf_seal_key_missing(const struct wf_seal_keys *keys, struct wf_error *err);

#endif
