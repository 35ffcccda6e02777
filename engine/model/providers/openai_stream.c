/* The chunks of a streamed chat completion, put together as its first choice. */
#include "base/json.h"
#include "model/provider.h"

static struct wf_str text_of(struct wf_patch *object, const char *key) {
    return wf_patch_text(wf_patch_member(object, key));
}

static bool has_words(const struct wf_value *value) { return wf_text(value) && value->string.len; }

/* Some servers give all their calls one `index`, or none, and some of those no `id` either. */
static bool opens_another(struct wf_patch *call, struct wf_arena *scratch,
                          const struct wf_value *piece) {
    const struct wf_value *id = wf_get(piece, "id"), *function = wf_get(piece, "function");
    struct wf_patch *known = wf_patch_member(call, "function");
    if (!has_words(wf_get(function, "name")) || !text_of(known, "name").len)
        return false;
    if (has_words(id))
        return !wf_str_equal(id->string, text_of(call, "id"));
    return has_words(wf_get(function, "arguments")) &&
           wf_str_starts_with(wf_get(function, "arguments")->string, wf_str_of("{")) &&
           wf_json_parse(scratch, text_of(known, "arguments"), &(struct wf_error){0});
}

/* A name comes once, in parts, or again with each piece. */
static void join_function(struct wf_patch *function, struct wf_arena *scratch,
                          const struct wf_value *piece) {
    const struct wf_value *name = wf_get(piece, "name"), *arguments = wf_get(piece, "arguments");
    if (wf_text(name) && !wf_str_equal(name->string, text_of(function, "name")))
        wf_patch_join(wf_patch_member(function, "name"), name);
    if (!wf_is_nothing(arguments))
        wf_patch_join(wf_patch_member(function, "arguments"),
                      wf_string_n(scratch, wf_value_text(scratch, arguments)));
}

static void join_call(struct wf_fold *fold, struct wf_patch *calls, struct wf_arena *scratch,
                      const struct wf_value *piece) {
    fold->current = wf_get_int(piece, "index", fold->current);
    struct wf_patch *call = wf_patch_item(calls, fold->current);
    if (opens_another(call, scratch, piece))
        call = wf_patch_new_item(calls, fold->current);
    join_function(wf_patch_member(call, "function"), scratch, wf_get(piece, "function"));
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
    const struct wf_value *given = wf_at(wf_get(event, "choices"), 0);
    if (!wf_is(given, WF_OBJECT) || wf_get_int(given, "index", 0) != 0)
        return;
    struct wf_patch *choice = wf_patch_item(wf_patch_member(fold->body, "choices"), 0);
    const struct wf_value *delta = wf_get(given, "delta");
    delta = wf_is(delta, WF_OBJECT) ? delta : wf_get(given, "message");
    if (wf_is(delta, WF_OBJECT))
        join_delta(fold, wf_patch_member(choice, "message"), scratch, delta);
    wf_patch_set(wf_patch_member(choice, "error"), wf_get(given, "error"));
    static const char *const reasons[] = {"finish_reason", "native_finish_reason", "stop_reason"};
    for (size_t i = 0; i < WF_COUNT(reasons); i++) {
        const struct wf_value *reason = wf_get(given, reasons[i]);
        fold->has_reason |= has_words(reason);
        /* A later chunk must not make a reply whole that was cut off. */
        if (has_words(reason) && wf_finish_for(text_of(choice, reasons[i]).ptr) == WF_FINISH_DONE)
            wf_patch_set(wf_patch_member(choice, reasons[i]), reason);
    }
}
