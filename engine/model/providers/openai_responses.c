/* OpenAI's POST /responses. Nothing is stored there: each request holds the whole conversation,
 * with the model's encrypted reasoning. */
#include "base/json.h"
#include "model/provider.h"

enum { FEWEST_OUTPUT_TOKENS = 16 };

static const struct wf_value *write_call(struct wf_arena *arena, const struct wf_value *call,
                                         const struct wf_value *item) {
    struct wf_object_builder wire = {.arena = arena};
    wf_object_put_all(&wire, item);
    wf_object_put(&wire, "type", wf_string(arena, "function_call"));
    wf_object_put(&wire, "call_id", wf_get(call, "id"));
    wf_object_put(&wire, "name", wf_get(call, "name"));
    wf_object_put(&wire, "arguments", wf_string(arena, wf_json(arena, wf_get(call, "arguments"))));
    return wf_object_done(&wire);
}

/* Reasoning that came without its content is only a reference to what the server has not kept. */
static bool is_hollow(const struct wf_value *item) {
    return wf_has_type(item, "reasoning") && !wf_get_text(item, "encrypted_content") &&
           !wf_count(wf_get(item, "content"));
}

/* The server refuses reasoning without the item after it, and that item's id without the reasoning.
 */
static void add_assistant(struct wf_list_builder *input, const struct wf_value *message) {
    struct wf_arena *arena = input->arena;
    const struct wf_value *native = wf_get(message, "native"),
                          *calls = wf_get(message, "tool_calls");
    const struct wf_value *content = wf_get(message, "content");
    const size_t first = input->count;
    size_t call = 0;
    bool has_gap = false;
    for (size_t i = 0; wf_is(wf_at(native, i), WF_OBJECT); i++) {
        const struct wf_value *item = native->items[i];
        has_gap |= is_hollow(item);
        if (is_hollow(item))
            continue;
        if (has_gap && !wf_has_type(item, "reasoning"))
            item = wf_with(arena, item, "id", NULL);
        if (!wf_has_type(item, "function_call"))
            wf_list_add(input, item);
        else if (call < wf_count(calls))
            wf_list_add(input, write_call(arena, calls->items[call++], item));
    }
    while (input->count > first && wf_has_type(input->items[input->count - 1], "reasoning"))
        input->count--;
    if (input->count == first && (content->string.len || !calls))
        wf_list_add(input,
                    WF_OBJECT_OF(arena, {"role", wf_get(message, "role")}, {"content", content}));
    for (; call < wf_count(calls); call++)
        wf_list_add(input, write_call(arena, calls->items[call], NULL));
}

static const struct wf_value *write_file(struct wf_arena *arena, const struct wf_value *file) {
    const struct wf_value *url = wf_data_url(arena, file);
    if (wf_is_image(file))
        return WF_OBJECT_OF(arena, {"type", wf_string(arena, "input_image")}, {"image_url", url},
                            {"detail", wf_string(arena, "auto")});
    return WF_OBJECT_OF(arena, {"type", wf_string(arena, "input_file")},
                        {"filename", wf_get(file, "name")}, {"file_data", url});
}

static void add_message(struct wf_list_builder *input, const struct wf_value *message) {
    struct wf_arena *arena = input->arena;
    const struct wf_value *content =
        wf_content_with_files(arena, message, write_file, "input_text");
    if (wf_text_equal(wf_get_text(message, "role"), "assistant"))
        add_assistant(input, message);
    else if (wf_get(message, "call_id"))
        wf_list_add(input,
                    WF_OBJECT_OF(arena, {"type", wf_string(arena, "function_call_output")},
                                 {"call_id", wf_get(message, "call_id")}, {"output", content}));
    else
        wf_list_add(input,
                    WF_OBJECT_OF(arena, {"role", wf_get(message, "role")}, {"content", content}));
}

/* Without `strict`, the server turns it on, and makes each parameter required. */
static const struct wf_value *write_tools(struct wf_arena *arena, const struct wf_value *tools) {
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < wf_count(tools); i++)
        wf_list_add(&list, WF_OBJECT_OF(arena, {"type", wf_string(arena, "function")},
                                        {"name", wf_get(tools->items[i], "name")},
                                        {"description", wf_get(tools->items[i], "description")},
                                        {"parameters", wf_get(tools->items[i], "parameters")},
                                        {"strict", wf_bool(false)}));
    return list.count ? wf_list_done(&list) : NULL;
}

static const struct wf_value *write_text(struct wf_arena *arena,
                                         const struct wf_wire_request *request) {
    if (request->format == WF_STRUCTURED_PROMPT)
        return NULL;
    const struct wf_value *format =
        request->format == WF_STRUCTURED_JSON
            ? WF_OBJECT_OF(arena, {"type", wf_string(arena, "json_object")})
            : WF_OBJECT_OF(arena, {"type", wf_string(arena, "json_schema")},
                           {"name", wf_string(arena, "answer")},
                           {"strict", wf_bool(request->schema.is_strict)},
                           {"schema", request->schema.schema});
    return WF_OBJECT_OF(arena, {"format", format});
}

static const struct wf_value *write_request(struct wf_arena *arena, const struct wf_model *model,
                                            const struct wf_wire_request *request) {
    const struct wf_value *system = wf_string(arena, request->system);
    struct wf_list_builder input = {.arena = arena};
    /* For `json_object`, the word JSON must stand in the input: the instructions do not count. */
    if (system && request->format == WF_STRUCTURED_JSON)
        wf_list_add(&input,
                    WF_OBJECT_OF(arena, {"role", wf_string(arena, "system")}, {"content", system}));
    system = input.count ? NULL : system;
    for (size_t i = 0; i < request->messages->count; i++)
        add_message(&input, request->messages->items[i]);
    const int64_t limit =
        model->max_tokens < FEWEST_OUTPUT_TOKENS ? FEWEST_OUTPUT_TOKENS : model->max_tokens;
    const struct wf_value *include =
        WF_LIST_OF(arena, wf_string(arena, "reasoning.encrypted_content"));
    return WF_OBJECT_OF(
        arena, {"model", wf_string(arena, model->name)}, {"instructions", system},
        {"input", wf_list_done(&input)}, {"max_output_tokens", wf_int(arena, limit)},
        {"temperature", model->temperature}, {"tools", write_tools(arena, request->tools)},
        {"text", write_text(arena, request)}, {"store", wf_bool(false)},
        {"include", request->asks_for_thoughts ? include : NULL});
}

static bool is_commentary(const struct wf_value *item) {
    return wf_text_equal(wf_get_text(item, "phase"), "commentary");
}

static void read_message(const struct wf_value *item, struct wf_buf *text,
                         struct wf_wire_reply *reply) {
    const struct wf_value *parts = wf_get(item, "content");
    for (size_t i = 0; wf_at(parts, i); i++) {
        const bool refuses = wf_has_type(parts->items[i], "refusal");
        const struct wf_value *words = wf_get(parts->items[i], refuses ? "refusal" : "text");
        if (refuses)
            reply->finish = WF_FINISH_REFUSED;
        if (wf_text(words) &&
            (refuses || (wf_has_type(parts->items[i], "output_text") && !is_commentary(item))))
            wf_buf_add(text, words->string.ptr, words->string.len);
    }
}

static struct wf_usage read_usage(const struct wf_value *given) {
    const struct wf_value *details = wf_get(given, "input_tokens_details");
    struct wf_usage usage = {.input = wf_token_count(given, "input_tokens"),
                             .output = wf_token_count(given, "output_tokens"),
                             .cached = wf_token_count(details, "cached_tokens"),
                             .cache_write = wf_token_count(details, "cache_write_tokens")};
    if (usage.input < usage.cached + usage.cache_write)
        usage.input = usage.cached + usage.cache_write;
    const int64_t rest = wf_token_count(given, "total_tokens") - usage.input - usage.output;
    usage.output += rest > 0 ? rest : 0;
    return usage;
}

static bool read_reply(struct wf_arena *arena, const struct wf_value *body,
                       struct wf_wire_reply *reply) {
    const struct wf_value *items = wf_get(body, "output");
    const char *status = wf_get_text(body, "status");
    if (!wf_is(items, WF_LIST))
        return false;
    reply->reason = wf_get_text(wf_get(body, "incomplete_details"), "reason");
    reply->finish = wf_text_equal(status, "completed")                  ? WF_FINISH_DONE
                    : wf_finish_for(reply->reason) == WF_FINISH_REFUSED ? WF_FINISH_REFUSED
                                                                        : WF_FINISH_CUT_OFF;
    struct wf_list_builder calls = {.arena = arena};
    struct wf_buf text = {0};
    for (size_t i = 0; i < items->count; i++) {
        const struct wf_value *item = items->items[i];
        if (reply->finish == WF_FINISH_DONE && !wf_has_type(item, "reasoning") &&
            wf_text_equal(wf_get_text(item, "status"), "incomplete"))
            reply->finish = WF_FINISH_CUT_OFF;
        if (wf_has_type(item, "message"))
            read_message(item, &text, reply);
        else if (wf_has_type(item, "function_call"))
            wf_list_add(&calls, wf_with(arena, item, "id", wf_get(item, "call_id")));
        if (wf_has_type(item, "reasoning") || wf_get_text(item, "phase"))
            reply->native = items;
    }
    reply->text = wf_buf_finish_str(&text, arena);
    reply->calls = wf_list_done(&calls);
    reply->usage = read_usage(wf_get(body, "usage"));
    return true;
}

/* The last event repeats each item, but may leave out what made it worth sending back. */
static void fold_end(struct wf_fold *fold, struct wf_arena *scratch, const struct wf_value *event) {
    const struct wf_value *response = wf_get(event, "response"), *last = wf_get(response, "output");
    struct wf_patch *output = wf_patch_member(fold->body, "output");
    const struct wf_value *done = wf_patch_value(output);
    if (wf_count(done) < wf_count(last) || !done)
        wf_patch_set(output, wf_is(last, WF_LIST) ? last : wf_empty_list());
    static const char *const kept[] = {"status", "incomplete_details", "usage", "error"};
    for (size_t i = 0; i < WF_COUNT(kept); i++)
        wf_patch_set(wf_patch_member(fold->body, kept[i]), wf_get(response, kept[i]));
    if (wf_has_type(event, "response.failed") && !wf_count(wf_get(response, "error")))
        wf_patch_set(wf_patch_member(fold->body, "error"),
                     wf_string(scratch, "the response failed"));
    fold->has_reason = fold->has_ended = true;
}

/* Items keep the order in which they began, however they end. Not every server numbers them. */
static struct wf_patch *place_of(struct wf_fold *fold, struct wf_arena *scratch,
                                 const struct wf_value *event) {
    const struct wf_value *item = wf_get(event, "item"), *call = wf_get(item, "call_id");
    const struct wf_value *marks =
        WF_LIST_OF(scratch, wf_get(event, "output_index"), call ? call : wf_get(item, "id"));
    struct wf_patch *output = wf_patch_member(fold->body, "output");
    return marks->count
               ? wf_patch_item(output, (int64_t)wf_quick_hash(wf_str_of(wf_json(scratch, marks))))
               : wf_patch_new_item(output, 0);
}

static void fold_event(struct wf_fold *fold, struct wf_arena *scratch,
                       const struct wf_value *event) {
    const struct wf_value *item = wf_get(event, "item");
    if (wf_has_type(event, "response.output_item.added")) {
        fold->in_commentary = is_commentary(item);
        fold->thinks_apart |= wf_has_type(item, "reasoning");
        place_of(fold, scratch, event);
    } else if (wf_has_type(event, "response.output_text.delta") && !fold->in_commentary) {
        wf_fold_say(fold, scratch, wf_get(event, "delta"));
    } else if (wf_has_type(event, "response.output_item.done")) {
        wf_patch_set(place_of(fold, scratch, event), item);
    } else if (WF_IS_ONE_OF(wf_get_text(event, "type"), "response.completed", "response.incomplete",
                            "response.failed")) {
        fold_end(fold, scratch, event);
    }
}

const struct wf_protocol wf_openai_responses = {
    .path = "/responses",
    .attaches_to_results = true,
    .write = write_request,
    .read = read_reply,
    .fold = fold_event,
};
