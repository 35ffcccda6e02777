/* AES-SIV, which needs no nonce: equal values seal alike, so a blob is still stored once. */
#include "journal/sealing.h"

#include "base/json.h"
#include "journal/connection.h"
#include "journal/db.h"

#include <nettle/base64.h>
#include <nettle/siv-cmac.h>
#include <stdlib.h>

static const uint8_t purpose[] = "wfrun state";

void wf_journal_guard(struct wf_journal *journal, int64_t run, struct wf_secrets *secrets) {
    struct wf_guarded_runs *guarded = &journal->guarded;
    pthread_mutex_lock(&guarded->mutex);
    for (size_t i = guarded->count; i-- > 0;)
        if (guarded->items[i].run == run)
            guarded->items[i] = guarded->items[--guarded->count];
    if (secrets) {
        guarded->items = wf_realloc(guarded->items, guarded->count + 1, sizeof *guarded->items);
        guarded->items[guarded->count++] = (struct wf_guarded_run){run, secrets};
    }
    pthread_mutex_unlock(&guarded->mutex);
}

void wf_journal_spare_home(struct wf_journal *journal) { journal->keys.spares_home = true; }

bool wf_journal_load_secrets(struct wf_journal *journal, int64_t run, struct wf_secrets *secrets,
                             struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_value *rows = wf_db_rows(
        journal, &scratch,
        SQL("SELECT texts AS 'texts:whole' FROM secrets WHERE run = ?", SQL_INT(run)), err);
    for (size_t i = 0; i < wf_count(rows); i++) {
        const struct wf_value *texts = wf_get(rows->items[i], "texts");
        for (size_t k = 0; k < wf_count(texts); k++)
            wf_secrets_add(secrets, NULL, wf_at(texts, k));
    }
    wf_secrets_take_new(secrets, &scratch);
    wf_arena_release(&scratch);
    return rows != NULL;
}

struct wf_sealer wf_sealer_with(struct wf_journal *journal, struct wf_arena *arena,
                                struct wf_secrets *secrets) {
    return (struct wf_sealer){journal, {arena, secrets, WF_HIDE_IN_ACCOUNTS}};
}

struct wf_sealer wf_sealer_of(struct wf_journal *journal, struct wf_arena *arena, int64_t run) {
    struct wf_guarded_runs *guarded = &journal->guarded;
    struct wf_sealer sealer = wf_sealer_with(journal, arena, NULL);
    pthread_mutex_lock(&guarded->mutex);
    for (size_t i = 0; i < guarded->count && !sealer.masker.secrets; i++)
        if (guarded->items[i].run == run)
            sealer.masker.secrets = guarded->items[i].secrets;
    pthread_mutex_unlock(&guarded->mutex);
    const struct wf_value *texts = wf_secrets_take_new(sealer.masker.secrets, arena);
    if (texts) {
        wf_db_defer(journal, SQL("INSERT INTO secrets(run, texts) VALUES (?, ?)", SQL_INT(run),
                                 SQL_TEXT(wf_seal_as(&sealer, texts, wf_null()))));
        wf_db_hasten(journal);
    }
    return sealer;
}

const char *wf_seal_as(const struct wf_sealer *sealer, const struct wf_value *value,
                       const struct wf_value *shown) {
    struct wf_arena *arena = sealer->masker.arena;
    if (shown == value)
        return wf_db_json(arena, value);
    struct wf_buf column = {0};
    wf_json_write(&column, shown);
    wf_buf_putc(&column, '\n');
    struct wf_seal_key key;
    if (!wf_seal_key_for_writing(&sealer->journal->keys, &key)) {
        atomic_store(&sealer->journal->lacks_key, true);
        return wf_buf_finish(&column, arena);
    }
    struct siv_cmac_aes256_ctx cipher;
    siv_cmac_aes256_set_key(&cipher, key.bytes);
    const struct wf_str json = wf_str_of(wf_json(arena, value));
    const size_t length = json.len + SIV_DIGEST_SIZE;
    uint8_t *sealed = wf_arena_reserve(arena, length);
    siv_cmac_aes256_encrypt_message(&cipher, sizeof purpose, purpose, 0, purpose, length, sealed,
                                    (const uint8_t *)json.ptr);
    char *encoded = wf_arena_reserve(arena, BASE64_ENCODE_RAW_LENGTH(length));
    base64_encode_raw(encoded, length, sealed);
    wf_buf_add(&column, encoded, BASE64_ENCODE_RAW_LENGTH(length));
    return wf_buf_finish(&column, arena);
}

const char *wf_seal(const struct wf_sealer *sealer, const struct wf_value *value) {
    return wf_seal_as(sealer, value, wf_hide_in_value(&sealer->masker, value));
}

const char *wf_seal_path(const struct wf_sealer *sealer, const struct wf_value *path, size_t own,
                         struct wf_map *taken) {
    struct wf_arena *arena = sealer->masker.arena;
    const char *text = wf_text(path), *shown = wf_hide_in_string(&sealer->masker, text + own);
    if (shown == text + own)
        return text;
    const int64_t earlier = taken ? wf_map_entry(taken, wf_str_of(shown))->number++ : 0;
    const char *number = earlier ? wf_format(arena, "%lld-", (long long)earlier + 1) : "";
    return wf_seal_as(sealer, path, wf_stringf(arena, "%.*s%s%s", (int)own, text, number, shown));
}

const char *wf_masked_record(const struct wf_sealer *sealer, const struct wf_value *record) {
    return wf_db_json(sealer->masker.arena, wf_hide_in_record(&sealer->masker, record));
}

bool wf_unseal(struct wf_journal *journal, struct wf_arena *arena, bool whole,
               struct wf_str *column, struct wf_error *err) {
    const char *mark = memchr(column->ptr, '\n', column->len);
    if (!mark)
        return true;
    const size_t encoded = column->len - (size_t)(mark + 1 - column->ptr);
    column->len = (size_t)(mark - column->ptr);
    if (!whole)
        return true;
    size_t length = BASE64_DECODE_LENGTH(encoded);
    uint8_t *sealed = wf_arena_reserve(arena, length + 1),
            *json = wf_arena_reserve(arena, length + 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    const bool is_sound = base64_decode_update(&decoder, &length, sealed, encoded, mark + 1) &&
                          length > SIV_DIGEST_SIZE;
    struct wf_seal_key key;
    for (int place = 0; is_sound && place < WF_KEY_PLACE_COUNT; place++) {
        if (!wf_seal_key_at(&journal->keys, (enum wf_key_place)place, &key))
            continue;
        struct siv_cmac_aes256_ctx cipher;
        siv_cmac_aes256_set_key(&cipher, key.bytes);
        *column = (struct wf_str){(const char *)json, length - SIV_DIGEST_SIZE};
        if (siv_cmac_aes256_decrypt_message(&cipher, sizeof purpose, purpose, 0, purpose,
                                            column->len, json, sealed))
            return true;
    }
    return wf_seal_key_missing(&journal->keys, err);
}
