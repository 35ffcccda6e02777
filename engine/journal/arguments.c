#include "journal/arguments.h"

enum { LARGE_ARGUMENT_BYTES = 512, MOST_REPEATED_MESSAGES = 8 };

static bool is_messages(struct wf_str name, bool has_messages) {
    return has_messages && wf_str_equal(name, wf_str_of("messages"));
}

/* Returns the hash of the last link. */
static const char *pack_chain(const struct wf_sealer *sealer, const struct wf_value *messages,
                              struct wf_packed_args *packed) {
    struct wf_arena *arena = sealer->masker.arena;
    struct wf_stored *chain = WF_NEW_ARRAY(arena, struct wf_stored, wf_count(messages));
    const char *last = NULL;
    for (size_t i = 0; i < wf_count(messages); i++) {
        chain[i] = wf_db_pack_blob(sealer, WF_OBJECT_OF(arena, {"after", wf_string(arena, last)},
                                                        {"message", wf_at(messages, i)}));
        last = chain[i].column;
    }
    packed->chain = chain;
    packed->chain_length = wf_count(messages);
    return last;
}

struct wf_packed_args wf_args_pack(const struct wf_sealer *sealer, const struct wf_value *args,
                                   bool has_messages) {
    struct wf_arena *arena = sealer->masker.arena;
    struct wf_packed_args packed = {0};
    struct wf_stored *blobs = WF_NEW_ARRAY(arena, struct wf_stored, wf_count(args));
    struct wf_object_builder small = {.arena = arena}, large = {.arena = arena};
    for (size_t i = 0; i < wf_count(args); i++) {
        const struct wf_member *arg = &args->members[i];
        const char *hash = NULL;
        if (is_messages(arg->key, has_messages)) {
            hash = pack_chain(sealer, arg->value, &packed);
        } else if (!wf_value_fits(arg->value, LARGE_ARGUMENT_BYTES)) {
            blobs[packed.blob_count] = wf_db_pack_blob(sealer, arg->value);
            hash = blobs[packed.blob_count++].column;
        }
        wf_object_put_n(&small, arg->key, hash ? wf_null() : arg->value);
        wf_object_put_n(&large, arg->key, wf_string(arena, hash));
    }
    packed.blobs = blobs;
    packed.small = wf_seal(sealer, wf_object_done(&small));
    packed.large = large.count ? wf_db_json(arena, wf_object_done(&large)) : NULL;
    return packed;
}

void wf_args_store(struct wf_tx *tx, int64_t run, const struct wf_packed_args *packed) {
    for (size_t i = 0; i < packed->blob_count; i++)
        wf_tx_store(tx, run, packed->blobs[i]);
    /* From the end: a link that is there already has all those before it. */
    for (size_t i = packed->chain_length; i-- > 0;)
        if (!wf_tx_run(tx, SQL("INSERT OR IGNORE INTO blobs(run, hash, data) VALUES (?, ?, ?)",
                               SQL_INT(run), SQL_TEXT(packed->chain[i].column),
                               SQL_TEXT(packed->chain[i].blob))))
            break;
}

static const struct wf_value *read_blob(const struct wf_args_source *source, struct wf_arena *arena,
                                        const char *hash, struct wf_error *err) {
    const struct wf_value *blob = wf_map_get(source->blobs, hash);
    if (blob)
        return blob;
    const struct wf_value *rows = wf_db_rows(
        source->journal, arena,
        SQL(source->is_whole ? "SELECT data AS 'data:whole' FROM blobs WHERE run = ? AND hash = ?"
                             : "SELECT data AS 'data:json' FROM blobs WHERE run = ? AND hash = ?",
            SQL_INT(source->run), SQL_TEXT(hash)),
        err);
    blob = rows ? wf_or_null(wf_get(wf_at(rows, 0), "data")) : NULL;
    wf_map_put(source->blobs, hash, blob);
    return blob;
}

/* Where a message was first given: it is the last of that call's first `count`. */
struct place {
    int64_t call, count;
    const struct wf_value *const *args; /* of that call, once they are read */
};

/* Sets `*before` when it leaves out the messages up to that place. */
static const struct wf_value *read_chain(const struct wf_args_source *source,
                                         struct wf_arena *arena, const struct wf_value *const *args,
                                         const char *hash, const struct place **before,
                                         struct wf_error *err) {
    struct wf_list_builder messages = {.arena = arena};
    const char **hashes = NULL; /* the newest first */
    size_t count = 0;
    while (hash) {
        const struct place *place = source->given ? wf_map_get(source->given, hash) : NULL;
        if (place && place->count > MOST_REPEATED_MESSAGES) {
            *before = place;
            break;
        }
        const struct wf_value *link = read_blob(source, arena, hash, err);
        if (!link)
            return NULL;
        WF_APPEND(arena, hashes, count, hash);
        hash = wf_get_text(link, "after");
    }
    while (count-- > 0) {
        wf_list_add(&messages, wf_get(wf_map_get(source->blobs, hashes[count]), "message"));
        if (!source->given)
            continue;
        struct place *place = WF_NEW(arena, struct place);
        *place = (struct place){source->call,
                                (*before ? (*before)->count : 0) + (int64_t)messages.count, args};
        wf_map_put(source->given, hashes[count], place);
    }
    return wf_list_done(&messages);
}

static const struct wf_value *only_news(struct wf_arena *arena, const struct wf_value *args,
                                        const struct place *before) {
    struct wf_object_builder news = {.arena = arena};
    const struct wf_value *old = *before->args;
    wf_object_put(&news, "continues",
                  WF_OBJECT_OF(arena, {"call", wf_int(arena, before->call)},
                               {"messages", wf_int(arena, before->count)}));
    for (size_t i = 0; i < old->count; i++)
        if (!wf_get_n(args, old->members[i].key))
            wf_object_put_n(&news, old->members[i].key, wf_null());
    for (size_t i = 0; i < args->count; i++) {
        const struct wf_member *arg = &args->members[i];
        if (is_messages(arg->key, true) || !wf_value_equal(arg->value, wf_get_n(old, arg->key)))
            wf_object_put_n(&news, arg->key, arg->value);
    }
    return wf_object_done(&news);
}

const struct wf_value *wf_args_unpack(const struct wf_args_source *source, struct wf_arena *arena,
                                      const struct wf_value *small, const struct wf_value *large,
                                      bool has_messages, struct wf_error *err) {
    struct wf_object_builder args = {.arena = arena};
    const struct wf_value **whole = WF_NEW(arena, const struct wf_value *);
    const struct place *before = NULL;
    wf_object_put_all(&args, small);
    for (size_t i = 0; i < wf_count(large); i++) {
        const struct wf_member *arg = &large->members[i];
        const struct wf_value *value =
            is_messages(arg->key, has_messages)
                ? read_chain(source, arena, whole, wf_text(arg->value), &before, err)
                : read_blob(source, arena, wf_text(arg->value), err);
        if (!value)
            return NULL;
        wf_object_put_n(&args, arg->key, value);
    }
    *whole = wf_object_done(&args);
    return before ? only_news(arena, *whole, before) : *whole;
}
