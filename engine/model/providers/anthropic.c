/* Anthropic's POST /v1/messages. */
#include "base/json.h"
#include "model/provider.h"

/* The API caches nothing shorter than some hundreds of tokens. */
enum { SHORTEST_CACHED_BYTES = 2000 };

static const char *read_url(struct wf_arena *arena, const char *written) {
    return wf_url_without(arena, wf_url_without(arena, written, "/messages"), "/v1");
}

static void add_headers(struct wf_object_builder *headers, const char *key) {
    wf_object_put(headers, "x-api-key", wf_string(headers->arena, key));
    wf_object_put(headers, "anthropic-version", wf_string(headers->arena, "2023-06-01"));
}

/* The API refuses such a text, even one that it wrote. */
static bool is_blank(const struct wf_value *text) {
    return !wf_text(text) || !wf_str_trim(text->string).len;
}

static void add_files(struct wf_list_builder *blocks, const struct wf_value *files) {
    struct wf_arena *arena = blocks->arena;
    for (size_t i = 0; i < wf_count(files); i++) {
        const struct wf_value *file = files->items[i];
        const struct wf_value *source =
            WF_OBJECT_OF(arena, {"type", wf_string(arena, "base64")},
                         {"media_type", wf_get(file, "type")}, {"data", wf_get(file, "data")});
        wf_list_add(blocks,
                    WF_OBJECT_OF(
                        arena, {"type", wf_string(arena, wf_is_image(file) ? "image" : "document")},
                        {"source", source},
                        {"title", wf_is_image(file) ? NULL : wf_get(file, "name")}));
    }
}

static const struct wf_value *result_content(struct wf_arena *arena,
                                             const struct wf_value *message) {
    const struct wf_value *files = wf_get(message, "attachments"),
                          *text = wf_get(message, "content");
    if (!files)
        return text;
    struct wf_list_builder blocks = {.arena = arena};
    if (!is_blank(text))
        wf_list_add(&blocks,
                    WF_OBJECT_OF(arena, {"type", wf_string(arena, "text")}, {"text", text}));
    add_files(&blocks, files);
    return wf_list_done(&blocks);
}

static void add_blocks(struct wf_list_builder *blocks, const struct wf_value *message) {
    struct wf_arena *arena = blocks->arena;
    const struct wf_value *content = wf_get(message, "content");
    const struct wf_value *native = wf_get(message, "native");
    const struct wf_value *calls = wf_get(message, "tool_calls");
    if (wf_get(message, "call_id")) {
        wf_list_add(blocks, WF_OBJECT_OF(arena, {"type", wf_string(arena, "tool_result")},
                                         {"tool_use_id", wf_get(message, "call_id")},
                                         {"content", result_content(arena, message)},
                                         {"is_error", wf_get(message, "is_error")}));
        return;
    }
    add_files(blocks, wf_get(message, "attachments"));
    /* Signed thoughts are valid only unchanged and in their order. */
    size_t call = 0;
    for (size_t i = 0; wf_at(native, i); i++) {
        const struct wf_value *block = native->items[i];
        if (wf_has_type(block, "tool_use"))
            block = wf_with(arena, block, "id", wf_get(wf_at(calls, call++), "id"));
        if (!wf_has_type(block, "text") || !is_blank(wf_get(block, "text")))
            wf_list_add(blocks, block);
    }
    if (!native && (!is_blank(content) || !calls))
        wf_list_add(blocks, WF_OBJECT_OF(arena, {"type", wf_string(arena, "text")},
                                         {"text", is_blank(content) ? wf_string(arena, "(empty)")
                                                                    : content}));
    for (size_t i = call; i < wf_count(calls); i++)
        wf_list_add(blocks, WF_OBJECT_OF(arena, {"type", wf_string(arena, "tool_use")},
                                         {"id", wf_get(calls->items[i], "id")},
                                         {"name", wf_get(calls->items[i], "name")},
                                         {"input", wf_get(calls->items[i], "arguments")}));
}

static const char *speaker(const struct wf_value *message) {
    return wf_text_equal(wf_get_text(message, "role"), "assistant") ? "assistant" : "user";
}

/* All the results of a turn go in one user message. */
static const struct wf_value *write_messages(struct wf_arena *arena,
                                             const struct wf_value *messages) {
    struct wf_list_builder turns = {.arena = arena};
    for (size_t i = 0; i < messages->count;) {
        const char *role = speaker(messages->items[i]);
        struct wf_list_builder blocks = {.arena = arena};
        while (i < messages->count && wf_text_equal(speaker(messages->items[i]), role))
            add_blocks(&blocks, messages->items[i++]);
        const bool is_text = blocks.count == 1 && wf_has_type(blocks.items[0], "text");
        wf_list_add(&turns, WF_OBJECT_OF(arena, {"role", wf_string(arena, role)},
                                         {"content", is_text ? wf_get(blocks.items[0], "text")
                                                             : wf_list_done(&blocks)}));
    }
    return wf_list_done(&turns);
}

static const struct wf_value *cache_mark(struct wf_arena *arena) {
    return WF_OBJECT_OF(arena, {"type", wf_string(arena, "ephemeral")});
}

/* Writing to the cache costs extra, so of a single question only the part that others share is
 * marked. */
static const struct wf_value *write_system(struct wf_arena *arena,
                                           const struct wf_wire_request *request) {
    const struct wf_value *text = wf_string(arena, request->system);
    if (!text || !request->may_cache || text->string.len < SHORTEST_CACHED_BYTES)
        return text;
    return WF_LIST_OF(arena, WF_OBJECT_OF(arena, {"type", wf_string(arena, "text")}, {"text", text},
                                          {"cache_control", cache_mark(arena)}));
}

static const struct wf_value *write_request(struct wf_arena *arena, const struct wf_model *model,
                                            const struct wf_wire_request *request) {
    struct wf_list_builder tools = {.arena = arena};
    for (size_t i = 0; i < wf_count(request->tools); i++) {
        const struct wf_value *tool = request->tools->items[i];
        wf_list_add(&tools, WF_OBJECT_OF(arena, {"name", wf_get(tool, "name")},
                                         {"description", wf_get(tool, "description")},
                                         {"input_schema", wf_get(tool, "parameters")}));
    }
    const struct wf_value *format = WF_OBJECT_OF(arena, {"type", wf_string(arena, "json_schema")},
                                                 {"schema", request->schema.schema});
    return WF_OBJECT_OF(
        arena, {"model", wf_string(arena, model->name)},
        {"max_tokens", wf_int(arena, model->max_tokens)}, {"system", write_system(arena, request)},
        {"cache_control", request->may_cache && request->goes_on ? cache_mark(arena) : NULL},
        {"messages", write_messages(arena, request->messages)}, {"temperature", model->temperature},
        {"tools", tools.count ? wf_list_done(&tools) : NULL},
        {"output_config",
         request->format == WF_STRUCTURED_SCHEMA ? WF_OBJECT_OF(arena, {"format", format}) : NULL});
}

static void fold_delta(struct wf_fold *fold, struct wf_patch *block, struct wf_arena *scratch,
                       const struct wf_value *delta) {
    static const char *const joined[] = {"text", "thinking", "partial_json"};
    for (size_t i = 0; i < WF_COUNT(joined); i++)
        wf_patch_join(wf_patch_member(block, joined[i]), wf_get(delta, joined[i]));
    wf_patch_set(wf_patch_member(block, "signature"), wf_get(delta, "signature"));
    fold->thinks_apart |= wf_has_type(delta, "thinking_delta");
    if (wf_has_type(delta, "text_delta"))
        wf_fold_say(fold, scratch, wf_get(delta, "text"));
}

static void fold_event(struct wf_fold *fold, struct wf_arena *scratch,
                       const struct wf_value *event) {
    struct wf_patch *blocks = wf_patch_member(fold->body, "content");
    const int64_t index = wf_get_int(event, "index", 0);
    const struct wf_value *delta = wf_get(event, "delta"), *block = wf_get(event, "content_block");
    if (wf_has_type(event, "message_start")) {
        wf_patch_set(blocks, wf_empty_list());
        wf_patch_set(wf_patch_member(fold->body, "usage"),
                     wf_get(wf_get(event, "message"), "usage"));
    } else if (wf_has_type(event, "content_block_start")) {
        struct wf_patch *begun = wf_patch_new_item(blocks, index);
        wf_patch_set(begun, block);
        if (wf_get(block, "input")) /* a gateway may give it whole */
            wf_patch_put(wf_patch_member(begun, "input"), wf_get(block, "input"));
        wf_fold_say(fold, scratch, WF_LIST_OF(scratch, block));
    } else if (wf_has_type(event, "content_block_delta")) {
        fold_delta(fold, wf_patch_item(blocks, index), scratch, delta);
    } else if (wf_has_type(event, "message_delta")) {
        wf_patch_set(wf_patch_member(fold->body, "stop_reason"), wf_get(delta, "stop_reason"));
        wf_patch_set(wf_patch_member(fold->body, "usage"), wf_get(event, "usage"));
        fold->has_reason |= wf_get_text(delta, "stop_reason") != NULL;
    }
    fold->has_ended = wf_has_type(event, "message_stop");
}

/* A streamed call has its input as text, which may not be JSON. */
static const struct wf_value *arguments_of(const struct wf_value *block) {
    const struct wf_value *text = wf_get(block, "partial_json");
    return wf_text(text) && text->string.len ? text : wf_get(block, "input");
}

static const struct wf_value *as_whole_block(void *arena, const struct wf_value *block) {
    const struct wf_value *text = wf_get(block, "partial_json");
    if (!wf_text(text))
        return block;
    const struct wf_value *input =
        wf_json_parse_message(arena, text->string, &(struct wf_error){0});
    block = wf_with(arena, block, "partial_json", NULL);
    return wf_is(input, WF_OBJECT) ? wf_with(arena, block, "input", input) : block;
}

static bool read_reply(struct wf_arena *arena, const struct wf_value *body,
                       struct wf_wire_reply *reply) {
    const struct wf_value *blocks = wf_get(body, "content");
    if (!wf_is(blocks, WF_LIST))
        return false;
    struct wf_list_builder calls = {.arena = arena};
    for (size_t i = 0; i < blocks->count; i++) {
        const struct wf_value *block = blocks->items[i];
        if (wf_has_type(block, "tool_use"))
            wf_list_add(&calls, wf_with(arena, block, "arguments", arguments_of(block)));
        else if (!wf_has_type(block, "text") && !reply->native)
            reply->native = wf_value_map(arena, blocks, as_whole_block, arena);
    }
    reply->text = wf_content_text(arena, blocks);
    reply->calls = wf_list_done(&calls);
    reply->reason = wf_get_text(body, "stop_reason");
    reply->finish = wf_finish_for(reply->reason);
    const struct wf_value *given = wf_get(body, "usage");
    struct wf_usage *usage = &reply->usage;
    usage->cached = wf_token_count(given, "cache_read_input_tokens");
    usage->cache_write = wf_token_count(given, "cache_creation_input_tokens");
    usage->input = wf_token_count(given, "input_tokens") + usage->cached + usage->cache_write;
    usage->output = wf_token_count(given, "output_tokens");
    return true;
}

static const struct wf_protocol messages_protocol = {
    .path = "/v1/messages",
    .attaches_to_results = true,
    .write = write_request,
    .read = read_reply,
    .fold = fold_event,
};

const struct wf_provider wf_anthropic = {
    .name = "anthropic",
    .hosted_url = "https://api.anthropic.com",
    .default_url = "https://api.anthropic.com",
    .url_env = "ANTHROPIC_BASE_URL",
    .key_env = "ANTHROPIC_API_KEY",
    .protocol = &messages_protocol,
    .hosted_context_tokens = 200000,
    .cached_share = 0.1,
    .attached_kinds = "png jpg gif webp pdf",
    .max_image_mib = 5,
    .dialect = {.strict_only = true, .max_repeats = 100},
    .read_url = read_url,
    .add_headers = add_headers,
};
