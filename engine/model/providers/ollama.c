/* Ollama's own POST /api/chat. Its OpenAI endpoint cannot set the size of the context, and silently
 * drops the messages that do not fit. */
#include "model/provider.h"

/* OLLAMA_HOST is often "0.0.0.0", "host:port" or ":port". */
static const char *read_url(struct wf_arena *arena, const char *written) {
    const char *url = wf_url_without(arena, wf_url_without(arena, written, "/v1"), "/api");
    if (strstr(url, "://"))
        return url;
    const int length = (int)strcspn(url, "/");
    const char *host = wf_strndup(arena, url, (size_t)length), *colon = strrchr(host, ':');
    const bool has_port = colon && !strchr(colon, ']');
    return wf_format(arena, "http://%s%s%s%s", colon == host ? "127.0.0.1" : "", host,
                     has_port ? "" : ":11434", url + length);
}

static const struct wf_value *write_message(struct wf_arena *arena,
                                            const struct wf_value *message) {
    const struct wf_value *calls = wf_get(message, "tool_calls");
    struct wf_list_builder written = {.arena = arena};
    for (size_t i = 0; i < wf_count(calls); i++)
        wf_list_add(&written,
                    WF_OBJECT_OF(arena, {"id", wf_get(calls->items[i], "id")},
                                 {"function", wf_with(arena, calls->items[i], "id", NULL)}));
    const struct wf_value *files = wf_get(message, "attachments");
    struct wf_list_builder images = {.arena = arena};
    for (size_t i = 0; i < wf_count(files); i++)
        wf_list_add(&images, wf_get(files->items[i], "data"));
    return WF_OBJECT_OF(
        arena, {"role", wf_get(message, "role")}, {"content", wf_get(message, "content")},
        {"images", files ? wf_list_done(&images) : NULL},
        {"thinking", wf_get(wf_get(message, "native"), "thinking")},
        {"tool_calls", written.count ? wf_list_done(&written) : NULL},
        {"tool_name", wf_get(message, "name")}, {"tool_call_id", wf_get(message, "call_id")});
}

static const struct wf_value *write_request(struct wf_arena *arena, const struct wf_model *model,
                                            const struct wf_wire_request *request) {
    struct wf_list_builder messages = {.arena = arena};
    if (request->system)
        wf_list_add(&messages, WF_OBJECT_OF(arena, {"role", wf_string(arena, "system")},
                                            {"content", wf_string(arena, request->system)}));
    for (size_t i = 0; i < request->messages->count; i++)
        wf_list_add(&messages, write_message(arena, request->messages->items[i]));
    const struct wf_value *format = request->format == WF_STRUCTURED_SCHEMA ? request->schema.schema
                                    : request->format == WF_STRUCTURED_JSON
                                        ? wf_string(arena, "json")
                                        : NULL;
    const struct wf_value *options = WF_OBJECT_OF(
        arena, {"num_ctx", wf_int(arena, model->context_tokens)},
        {"num_predict", wf_int(arena, model->max_tokens)}, {"temperature", model->temperature});
    return WF_OBJECT_OF(arena, {"model", wf_string(arena, model->name)},
                        {"messages", wf_list_done(&messages)}, {"stream", wf_bool(false)},
                        {"truncate", wf_bool(false)}, {"shift", wf_bool(false)},
                        {"options", options}, {"tools", wf_openai_tools(arena, request->tools)},
                        {"format", format});
}

static bool read_reply(struct wf_arena *arena, const struct wf_value *body,
                       struct wf_wire_reply *reply) {
    const struct wf_value *message = wf_get(body, "message");
    if (!wf_is(message, WF_OBJECT))
        return false;
    wf_openai_read_message(arena, message, reply);
    reply->reason = wf_get_text(body, "done_reason");
    reply->finish =
        wf_get_bool(body, "done", true) ? wf_finish_for(reply->reason) : WF_FINISH_CUT_OFF;
    reply->usage.input = wf_token_count(body, "prompt_eval_count");
    reply->usage.output = wf_token_count(body, "eval_count");
    reply->from_ollama = wf_get(body, "prompt_eval_duration") != NULL;
    return true;
}

static void fold_line(struct wf_fold *fold, struct wf_arena *scratch, const struct wf_value *line) {
    const struct wf_value *message = wf_get(line, "message");
    wf_patch_join(wf_patch_member(fold->body, "message"), message);
    const char *thought = wf_get_text(message, "thinking");
    fold->thinks_apart |= thought && thought[0];
    wf_fold_say(fold, scratch, wf_get(message, "content"));
    fold->has_reason = fold->has_ended = wf_get_bool(line, "done", false);
    if (fold->has_ended)
        wf_patch_set(fold->body, wf_with(scratch, line, "message", NULL));
}

static const struct wf_value *write_embed(struct wf_arena *arena, const struct wf_model *model,
                                          const struct wf_value *texts) {
    return WF_OBJECT_OF(arena, {"model", wf_string(arena, model->name)}, {"input", texts},
                        {"truncate", wf_bool(false)});
}

static const struct wf_value *read_embed(const struct wf_value *body) {
    return wf_at(wf_get(body, "embeddings"), 0);
}

static void hint_at_unknown_model(const struct wf_model *model, struct wf_error *err) {
    wf_error_hint(err, "run `ollama pull %s`, or check OLLAMA_HOST", model->name);
}

static const struct wf_protocol chat = {
    .path = "/api/chat",
    .lines_type = "ndjson",
    .write = write_request,
    .read = read_reply,
    .fold = fold_line,
};

const struct wf_provider wf_ollama = {
    .name = "ollama",
    .hosted_url = "https://ollama.com",
    .default_url = "http://127.0.0.1:11434",
    .url_env = "OLLAMA_HOST",
    .key_env = "OLLAMA_API_KEY",
    .protocol = &chat,
    .embed_path = "/api/embed",
    .hosted_context_tokens = 128000,
    .cached_share = 1,
    .has_json_mode = true,
    .drops_keywords = true,
    .attached_kinds = "png jpg webp",
    .hint_at_unknown_model = hint_at_unknown_model,
    .dialect = {.has_bounds = true, .has_lengths = true, .max_repeats = 1000},
    .read_url = read_url,
    .add_headers = wf_openai_add_headers,
    .write_embed = write_embed,
    .read_embed = read_embed,
};
