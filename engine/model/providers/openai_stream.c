/* The chunks of a streamed chat completion, put together as its first choice. */
#include "base/json.h"
#include "model/provider.h"

static bool has_words(const struct wf_value *value) { return wf_text(value) && value->string.len; }

/* Some servers give all their calls one `index`, or none, and some of those no `id` either. */
static bool opens_another(struct wf_patch *call, struct wf_arena *scratch,
                          const struct wf_value *piece) {
    const struct wf_value *id = wf_get(piece, "id"), *function = wf_get(piece, "function");
    struct wf_patch *known = wf_patch_member(call, "function");
    if (!has_words(wf_get(function, "name")) || !wf_patch_text(known, "name").len)
        return false;
    if (has_words(id))
        return !wf_str_equal(id->string, wf_patch_text(call, "id"));
    return has_words(wf_get(function, "arguments")) &&
           wf_str_starts_with(wf_get(function, "arguments")->string, wf_str_of("{")) &&
           wf_json_parse(scratch, wf_patch_text(known, "arguments"), &(struct wf_error){0});
}

/* A name comes once, in parts, or again with each piece. */
static void join_function(struct wf_patch *function, struct wf_arena *scratch,
                          const struct wf_value *piece) {
    const struct wf_value *name = wf_get(piece, "name"), *arguments = wf_get(piece, "arguments");
    if (wf_text(name) && !wf_str_equal(name->string, wf_patch_text(function, "name")))
        wf_patch_join(wf_patch_member(function, "name"), name);
    if (!wf_is_nothing(arguments))
        wf_patch_join(wf_patch_member(function, "arguments"),
                      wf_string_n(scratch, wf_value_text(scratch, arguments)));
}

/* An id that has been seen counts for more than an index, unless the piece begins a call there. */
static struct wf_patch *call_for(struct wf_fold *fold, struct wf_patch *calls,
                                 struct wf_arena *scratch, const struct wf_value *piece) {
    const struct wf_value *id = wf_get(piece, "id");
    const bool has_index = wf_is(wf_get(piece, "index"), WF_INT);
    const int64_t index = wf_get_int(piece, "index", 0);
    struct wf_patch *call = has_index || !fold->call ? wf_patch_item(calls, index) : fold->call;
    struct wf_patch *known = has_words(id) ? wf_map_get(&fold->calls, wf_text(id)) : NULL;
    const bool begins =
        has_words(wf_get(wf_get(piece, "function"), "name")) && !wf_patch_text(call, "id").len;
    fold->has_guessed |= !has_index;
    if (known && !begins && !wf_str_equal(id->string, wf_patch_text(call, "id")))
        return known;
    if (opens_another(call, scratch, piece)) {
        fold->has_guessed = true;
        call = wf_patch_new_item(calls, index);
    }
    if (has_words(id))
        wf_map_put(&fold->calls, wf_text(id), call);
    return call;
}

/* As where a server sends "{}" first, or all of the arguments once more. */
static bool may_restart(struct wf_str arguments, const struct wf_value *piece) {
    return arguments.len && arguments.ptr[arguments.len - 1] == '}' && has_words(piece) &&
           piece->string.ptr[0] == '{';
}

static void join_call(struct wf_fold *fold, struct wf_patch *calls, struct wf_arena *scratch,
                      const struct wf_value *piece) {
    struct wf_patch *call = fold->call = call_for(fold, calls, scratch, piece);
    struct wf_patch *function = wf_patch_member(call, "function");
    fold->has_guessed |= may_restart(wf_patch_text(function, "arguments"),
                                     wf_get(wf_get(piece, "function"), "arguments"));
    join_function(function, scratch, wf_get(piece, "function"));
    for (size_t i = 0; i < piece->count; i++)
        if (!WF_IS_ONE_OF(piece->members[i].key.ptr, "index", "function"))
            wf_patch_join(wf_patch_member(call, piece->members[i].key.ptr),
                          piece->members[i].value);
}

static void join_delta(struct wf_fold *fold, struct wf_patch *message, struct wf_arena *scratch,
                       const struct wf_value *delta) {
    wf_patch_set(message, wf_empty_object());
    for (size_t i = 0; i < delta->count; i++) {
        const char *key = delta->members[i].key.ptr;
        const struct wf_value *piece = delta->members[i].value;
        struct wf_patch *member = wf_patch_member(message, key);
        if (strcmp(key, "tool_calls") == 0) {
            for (size_t c = 0; wf_is(wf_at(piece, c), WF_OBJECT); c++)
                join_call(fold, member, scratch, piece->items[c]);
        } else if (strcmp(key, "function_call") == 0) {
            join_function(member, scratch, piece);
        } else if (strcmp(key, "content") == 0) {
            wf_fold_say(fold, scratch, piece);
            wf_patch_join(member, wf_string_n(scratch, wf_content_text(scratch, piece)));
        } else if (!WF_IS_ONE_OF(key, "token_id", "index")) {
            wf_patch_join(member, piece);
        }
    }
}

void wf_openai_fold(struct wf_fold *fold, struct wf_arena *scratch, const struct wf_value *event) {
    const struct wf_value *usage = wf_get(event, "usage");
    wf_patch_set(wf_patch_member(fold->body, "usage"),
                 wf_count(usage) ? usage : wf_get(wf_get(event, "x_groq"), "usage"));
    wf_patch_set(wf_patch_member(fold->body, "timings"), wf_get(event, "timings"));
    wf_patch_set(wf_patch_member(fold->body, "system_fingerprint"),
                 wf_get(event, "system_fingerprint"));
    const struct wf_value *given = wf_at(wf_get(event, "choices"), 0);
    if (!wf_is(given, WF_OBJECT) || wf_get_int(given, "index", 0) != 0)
        return;
    struct wf_patch *choice = wf_patch_item(wf_patch_member(fold->body, "choices"), 0);
    const struct wf_value *delta = wf_get(given, "delta");
    /* After deltas, a `message` only repeats them. */
    fold->has_deltas |= wf_is(delta, WF_OBJECT) && delta->count;
    delta = fold->has_deltas || !wf_get(given, "message") ? delta : wf_get(given, "message");
    fold->thinks_apart |=
        has_words(wf_get(delta, "reasoning_content")) || has_words(wf_get(delta, "reasoning"));
    if (wf_is(delta, WF_OBJECT))
        join_delta(fold, wf_patch_member(choice, "message"), scratch, delta);
    wf_patch_set(wf_patch_member(choice, "error"), wf_get(given, "error"));
    static const char *const reasons[] = {"finish_reason", "native_finish_reason", "stop_reason"};
    for (size_t i = 0; i < WF_COUNT(reasons); i++) {
        const struct wf_value *reason = wf_get(given, reasons[i]);
        if (!has_words(reason) || wf_text_equal(wf_text(reason), "null"))
            continue;
        fold->has_reason = true;
        /* A later chunk must not make a reply whole that was cut off. */
        if (wf_finish_for(wf_patch_text(choice, reasons[i]).ptr) == WF_FINISH_DONE)
            wf_patch_set(wf_patch_member(choice, reasons[i]), reason);
    }
}

/* Pieces that went to the wrong call leave the right one without arguments, so one call that is
 * broken then casts doubt on all. */
bool wf_openai_doubts(const struct wf_fold *fold, const struct wf_value *body) {
    const struct wf_value *choice = wf_at(wf_get(body, "choices"), 0);
    const struct wf_value *calls = wf_get(wf_get(choice, "message"), "tool_calls");
    if (wf_finish_for(wf_get_text(choice, "finish_reason")) != WF_FINISH_DONE)
        return false;
    for (size_t i = 0; wf_at(calls, i); i++) {
        const struct wf_value *function = wf_get(calls->items[i], "function");
        const struct wf_value *arguments = wf_get(function, "arguments");
        if (!has_words(arguments))
            continue;
        if (i && !has_words(wf_get(function, "name")))
            return true;
        if (fold->has_guessed &&
            !wf_json_parse_message(fold->arena, arguments->string, &(struct wf_error){0}))
            return true;
    }
    return false;
}
