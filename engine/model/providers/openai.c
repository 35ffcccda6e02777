/* POST /chat/completions, as OpenAI and the many servers that follow it speak it. */
#include "base/json.h"
#include "model/provider.h"

static const char *read_url(struct wf_arena *arena, const char *written) {
    return wf_url_without(arena, wf_url_without(arena, written, "/chat/completions"), "/responses");
}

void wf_openai_add_headers(struct wf_object_builder *headers, const char *key) {
    if (key)
        wf_object_put(headers, "Authorization", wf_stringf(headers->arena, "Bearer %s", key));
}

const struct wf_value *wf_openai_tools(struct wf_arena *arena, const struct wf_value *tools) {
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < wf_count(tools); i++)
        wf_list_add(&list, WF_OBJECT_OF(arena, {"type", wf_string(arena, "function")},
                                        {"function", tools->items[i]}));
    return list.count ? wf_list_done(&list) : NULL;
}

/* Fields that we do not know, such as thoughts and their signatures, go back as they came. */
static const struct wf_value *write_assistant(struct wf_arena *arena,
                                              const struct wf_value *message) {
    const struct wf_value *native = wf_get(message, "native");
    const struct wf_value *calls = wf_get(message, "tool_calls");
    struct wf_list_builder written = {.arena = arena};
    for (size_t i = 0; i < wf_count(calls); i++) {
        const struct wf_value *call = calls->items[i];
        const char *arguments = wf_json(arena, wf_get(call, "arguments"));
        struct wf_object_builder wire = {.arena = arena};
        wf_object_put_all(&wire, wf_at(wf_get(native, "tool_calls"), i));
        wf_object_put(&wire, "id", wf_get(call, "id"));
        wf_object_put(&wire, "type", wf_string(arena, "function"));
        wf_object_put(&wire, "function",
                      WF_OBJECT_OF(arena, {"name", wf_get(call, "name")},
                                   {"arguments", wf_string(arena, arguments)}));
        wf_list_add(&written, wf_object_done(&wire));
    }
    const struct wf_value *content = wf_get(message, "content");
    struct wf_object_builder wire = {.arena = arena};
    wf_object_put_all(&wire, native);
    wf_object_put(&wire, "role", wf_get(message, "role"));
    wf_object_put(&wire, "content", written.count && !content->string.len ? wf_null() : content);
    return wf_with(arena, wf_object_done(&wire), "tool_calls",
                   written.count ? wf_list_done(&written) : NULL);
}

static const struct wf_value *write_file(struct wf_arena *arena, const struct wf_value *file) {
    const struct wf_value *url = wf_data_url(arena, file);
    if (wf_is_image(file))
        return WF_OBJECT_OF(arena, {"type", wf_string(arena, "image_url")},
                            {"image_url", WF_OBJECT_OF(arena, {"url", url})});
    return WF_OBJECT_OF(
        arena, {"type", wf_string(arena, "file")},
        {"file", WF_OBJECT_OF(arena, {"filename", wf_get(file, "name")}, {"file_data", url})});
}

static const struct wf_value *write_content(struct wf_arena *arena,
                                            const struct wf_value *message) {
    return wf_content_with_files(arena, message, write_file, "text");
}

static const struct wf_value *write_format(struct wf_arena *arena,
                                           const struct wf_wire_request *request) {
    if (request->format == WF_STRUCTURED_PROMPT)
        return NULL;
    if (request->format == WF_STRUCTURED_JSON)
        return WF_OBJECT_OF(arena, {"type", wf_string(arena, "json_object")});
    const struct wf_value *format = WF_OBJECT_OF(arena, {"name", wf_string(arena, "answer")},
                                                 {"strict", wf_bool(request->schema.is_strict)},
                                                 {"schema", request->schema.schema});
    return WF_OBJECT_OF(arena, {"type", wf_string(arena, "json_schema")}, {"json_schema", format});
}

static const struct wf_value *write_request(struct wf_arena *arena, const struct wf_model *model,
                                            const struct wf_wire_request *request) {
    struct wf_list_builder messages = {.arena = arena};
    if (request->system)
        wf_list_add(&messages, WF_OBJECT_OF(arena, {"role", wf_string(arena, "system")},
                                            {"content", wf_string(arena, request->system)}));
    for (size_t i = 0; i < request->messages->count; i++) {
        const struct wf_value *message = request->messages->items[i];
        wf_list_add(&messages, wf_text_equal(wf_get_text(message, "role"), "assistant")
                                   ? write_assistant(arena, message)
                                   : WF_OBJECT_OF(arena, {"role", wf_get(message, "role")},
                                                  {"tool_call_id", wf_get(message, "call_id")},
                                                  {"content", write_content(arena, message)}));
    }
    return WF_OBJECT_OF(
        arena, {"model", wf_string(arena, model->name)}, {"messages", wf_list_done(&messages)},
        {request->max_tokens_field, wf_int(arena, model->max_tokens)},
        {"temperature", model->temperature}, {"tools", wf_openai_tools(arena, request->tools)},
        {"response_format", write_format(arena, request)});
}

struct wf_str wf_content_text(struct wf_arena *arena, const struct wf_value *content) {
    if (wf_is(content, WF_STRING))
        return content->string;
    struct wf_buf text = {0};
    for (size_t i = 0; wf_at(content, i); i++) {
        const struct wf_value *part = wf_get(content->items[i], "text");
        if (wf_text_equal(wf_get_text(content->items[i], "type"), "text") && wf_text(part))
            wf_buf_add(&text, part->string.ptr, part->string.len);
    }
    return wf_buf_finish_str(&text, arena);
}

static bool has_unknown_fields(const struct wf_value *object) {
    static const char *const known[] = {"role",        "content",      "tool_calls", "refusal",
                                        "annotations", "id",           "type",       "function",
                                        "index",       "function_call"};
    for (size_t i = 0; wf_is(object, WF_OBJECT) && i < object->count; i++)
        if (!wf_is_nothing(object->members[i].value) &&
            wf_name_index(object->members[i].key.ptr, known, WF_COUNT(known)) < 0)
            return true;
    return false;
}

void wf_openai_read_message(struct wf_arena *arena, const struct wf_value *message,
                            struct wf_wire_reply *reply) {
    const struct wf_value *calls = wf_get(message, "tool_calls");
    bool says_more = has_unknown_fields(message);
    struct wf_list_builder found = {.arena = arena};
    for (size_t i = 0; wf_at(calls, i); i++) {
        const struct wf_value *function = wf_get(calls->items[i], "function");
        says_more |= has_unknown_fields(calls->items[i]);
        wf_list_add(&found, WF_OBJECT_OF(arena, {"id", wf_get(calls->items[i], "id")},
                                         {"name", wf_get(function, "name")},
                                         {"arguments", wf_get(function, "arguments")}));
    }
    const struct wf_value *lone = wf_get(message, "function_call");
    const char *lone_name =
        wf_get_text(lone, "name"); /* Snowflake gives every reply an empty one */
    if (!found.count && lone_name && *lone_name)
        wf_list_add(&found, lone);
    const struct wf_value *content = wf_get(message, "content");
    /* Cloudflare gives an answer to a schema as the object itself. */
    reply->text =
        wf_is(content, WF_OBJECT) ? wf_value_text(arena, content) : wf_content_text(arena, content);
    reply->calls = wf_list_done(&found);
    reply->native = says_more ? wf_with(arena, message, "function_call", NULL) : NULL;
}

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static struct wf_usage read_usage(const struct wf_value *given) {
    const struct wf_value *details = wf_get(given, "prompt_tokens_details");
    struct wf_usage usage = {
        .input =
            larger(wf_token_count(given, "prompt_tokens"), wf_token_count(given, "input_tokens")),
        .output = larger(wf_token_count(given, "completion_tokens"),
                         wf_token_count(given, "output_tokens")),
        .cached = larger(wf_token_count(details, "cached_tokens"),
                         larger(wf_token_count(given, "prompt_cache_hit_tokens"),
                                wf_token_count(given, "cached_tokens"))),
        .cache_write = larger(wf_token_count(details, "cache_write_tokens"),
                              wf_token_count(given, "cache_creation_input_tokens"))};
    /* OpenRouter counts what Gemini writes to its cache as read too. Azure leaves Grok's cached
     * tokens out of the input. */
    if (usage.cached == usage.cache_write && usage.cached <= usage.input &&
        usage.cached * 2 > usage.input)
        usage.cached = 0;
    else if (usage.cached + usage.cache_write > usage.input)
        usage.input += usage.cached + usage.cache_write;
    /* Gemini and xAI count hidden reasoning only in the total. */
    const int64_t rest = wf_token_count(given, "total_tokens") - usage.input - usage.output;
    *(usage.input ? &usage.output : &usage.input) += larger(rest, 0);
    return usage;
}

/* A gateway may say "stop", and keep what its provider said beside that. */
static const char *read_reason(const struct wf_value *choice) {
    const char *native = wf_get_text(choice, "native_finish_reason");
    if (wf_finish_for(native) == WF_FINISH_REFUSED ||
        WF_MENTIONS(native, "length", "max_", "limit", "incomplete", "exceed", "malformed"))
        return native;
    const char *reason = wf_get_text(choice, "finish_reason");
    return reason ? reason : wf_get_text(choice, "stop_reason");
}

static bool read_reply(struct wf_arena *arena, const struct wf_value *body,
                       struct wf_wire_reply *reply) {
    const struct wf_value *choice = wf_at(wf_get(body, "choices"), 0);
    const struct wf_value *message = wf_get(choice, "message");
    reply->reason = read_reason(choice);
    reply->finish = wf_finish_for(reply->reason);
    if (!wf_is(message, WF_OBJECT) && reply->finish == WF_FINISH_DONE)
        return false;
    wf_openai_read_message(arena, message, reply);
    const char *refusal = wf_get_text(message, "refusal");
    if (refusal && *refusal) {
        reply->text = wf_str_of(refusal);
        reply->finish = WF_FINISH_REFUSED;
    } else if (WF_MENTIONS(reply->reason, "malformed")) {
        reply->finish = WF_FINISH_DONE;
        reply->unreadable = "";
    }
    reply->usage = read_usage(wf_get(body, "usage"));
    reply->from_llama_cpp = wf_get(wf_get(body, "timings"), "predicted_n") != NULL;
    reply->may_cut_prompt = reply->from_ollama =
        wf_text_equal(wf_get_text(body, "system_fingerprint"), "fp_ollama");
    return true;
}

static const struct wf_value *write_embed(struct wf_arena *arena, const struct wf_model *model,
                                          const struct wf_value *texts) {
    return WF_OBJECT_OF(arena, {"model", wf_string(arena, model->name)}, {"input", texts},
                        {"encoding_format", wf_string(arena, "float")});
}

static const struct wf_value *read_embed(const struct wf_value *body) {
    return wf_get(wf_at(wf_get(body, "data"), 0), "embedding");
}

static const struct wf_protocol chat = {
    .path = "/chat/completions",
    .has_done_mark = true,
    .renames_max_tokens = true,
    .write = write_request,
    .read = read_reply,
    .fold = wf_openai_fold,
    .doubts = wf_openai_doubts,
};

const struct wf_provider wf_openai = {
    .name = "openai",
    .hosted_url = "https://api.openai.com",
    .default_url = "https://api.openai.com/v1",
    .url_env = "OPENAI_BASE_URL",
    .key_env = "OPENAI_API_KEY",
    .protocol = &chat,
    .responses = &wf_openai_responses,
    .embed_path = "/embeddings",
    .hosted_context_tokens = 128000,
    .cached_share = 0.5, /* the least discount that its models have */
    .has_json_mode = true,
    .attached_kinds = "png jpg gif webp pdf",
    .url_advice = ", which usually ends in /v1",
    .dialect = {.all_required = true, .has_bounds = true, .has_lengths = true, .max_repeats = 1000},
    .read_url = read_url,
    .add_headers = wf_openai_add_headers,
    .write_embed = write_embed,
    .read_embed = read_embed,
};
