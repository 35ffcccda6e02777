#include "model/question.h"

#include "base/json.h"

/* In plain form: exactly these properties, all required. */
static const struct wf_value *record_of(struct wf_arena *arena, const struct wf_value *properties) {
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < properties->count; i++)
        wf_list_add(&names, wf_string_n(arena, properties->members[i].key));
    return WF_OBJECT_OF(arena, {"type", wf_string(arena, "object")}, {"properties", properties},
                        {"required", wf_list_done(&names)});
}

static bool is_record(const struct wf_value *plain) {
    return wf_text_equal(wf_get_text(plain, "type"), "object") && !wf_get(plain, "enum");
}

bool wf_question_prepare(struct wf_question *question, struct wf_error *err) {
    struct wf_arena *arena = question->arena;
    const struct wf_value *tools = question->request->tools;
    question->tools = WF_NEW_ARRAY(arena, struct wf_offered_tool, wf_count(tools));
    for (size_t i = 0; i < wf_count(tools); i++) {
        const struct wf_value *parameters = wf_get(tools->items[i], "parameters");
        struct wf_offered_tool tool = {.name = wf_get_text(tools->items[i], "name"),
                                       .description = wf_get_text(tools->items[i], "description")};
        tool.shown = parameters ? wf_shown_schema(arena, parameters) : wf_empty_object();
        tool.plain = parameters ? wf_plain_schema(arena, tool.shown) : record_of(arena, tool.shown);
        if (tool.plain) /* else its guards leave no way to call it */
            question->tools[question->tool_count++] = tool;
    }
    wf_name_tools(question);
    if (!question->request->schema)
        return true;
    question->shown = wf_shown_schema(arena, question->request->schema);
    question->plain = wf_plain_schema(arena, question->shown);
    question->is_wrapped = !is_record(question->plain);
    if (question->plain)
        return true;
    wf_error_set(err, WF_ERR_MODEL, "no answer can match %s",
                 wf_json_brief(arena, question->shown, 200));
    wf_error_hint(err, "an `enum` is empty, so the model has nothing to choose from");
    return false;
}

static const struct wf_value *content_of(struct wf_arena *arena, const struct wf_value *message) {
    const struct wf_value *content = wf_get(message, "content");
    if (wf_is(content, WF_STRING))
        return content;
    return wf_string(arena, wf_is_nothing(content) ? "" : wf_json(arena, content));
}

static const struct wf_value *arguments_of(const struct wf_value *call) {
    return wf_get(call, "arguments") ? wf_get(call, "arguments") : wf_empty_object();
}

static const char *name_of(const struct wf_value *call) {
    return wf_get_text(call, "name") ? wf_get_text(call, "name") : "";
}

static const char *wire_name_of(const struct wf_question *question, const struct wf_value *call) {
    const struct wf_offered_tool *tool = wf_tool_called(question, name_of(call));
    return tool ? tool->wire_name : wf_wire_name(question->arena, name_of(call), false);
}

static const struct wf_value *wire_call(const struct wf_question *question,
                                        const struct wf_value *call) {
    struct wf_arena *arena = question->arena;
    const struct wf_offered_tool *tool = wf_tool_called(question, name_of(call));
    return WF_OBJECT_OF(
        arena, {"id", wf_get(call, "id")}, {"name", wf_string(arena, wire_name_of(question, call))},
        {"arguments", wf_renamed(arena, arguments_of(call), tool ? tool->to_wire : NULL)});
}

/* The call that the message at `position` answers, or NULL. */
static const struct wf_value *call_answered(const struct wf_value *messages, size_t position) {
    const char *id = wf_get_text(messages->items[position], "call_id");
    while (id && position--) {
        const struct wf_value *calls = wf_get(messages->items[position], "tool_calls");
        for (size_t i = 0; i < wf_count(calls); i++)
            if (wf_text_equal(wf_get_text(calls->items[i], "id"), id))
                return calls->items[i];
    }
    return NULL;
}

static const struct wf_value *own_native(const struct wf_question *question,
                                         const struct wf_value *message) {
    const struct wf_value *native = wf_get(message, "native");
    return !question->omits_thoughts &&
                   wf_text_equal(wf_get_text(native, "model"), question->model->id)
               ? wf_get(native, "message")
               : NULL;
}

static void add_files(const struct wf_question *question, const struct wf_value *message,
                      struct wf_list_builder *files) {
    const struct wf_value *all = wf_get(message, "attachments");
    for (size_t i = 0; wf_at(all, i); i++)
        if (wf_get_text(all->items[i], "type") && wf_get_text(all->items[i], "data") &&
            !(question->omits_incidental && wf_get(all->items[i], "incidental")))
            wf_list_add(files, all->items[i]);
}

/* Empties `files`. NULL when there were none. */
static const struct wf_value *take_files(struct wf_list_builder *files) {
    const struct wf_value *taken = files->count ? wf_list_done(files) : NULL;
    *files = (struct wf_list_builder){.arena = files->arena};
    return taken;
}

static const struct wf_value *native_history(const struct wf_question *question) {
    struct wf_arena *arena = question->arena;
    const struct wf_value *messages = question->request->messages;
    struct wf_list_builder history = {.arena = arena};
    struct wf_list_builder files = {.arena = arena};
    for (size_t i = 0; i < wf_count(messages); i++) {
        const struct wf_value *message = messages->items[i], *calls = wf_get(message, "tool_calls");
        const struct wf_value *answered = call_answered(messages, i);
        const bool holds_files =
            !wf_get(message, "call_id") || question->model->protocol->attaches_to_results;
        add_files(question, message, &files);
        struct wf_list_builder renamed = {.arena = arena};
        for (size_t c = 0; c < wf_count(calls); c++)
            wf_list_add(&renamed, wire_call(question, calls->items[c]));
        wf_list_add(
            &history,
            WF_OBJECT_OF(
                arena, {"role", wf_get(message, "role")}, {"content", content_of(arena, message)},
                {"tool_calls", renamed.count ? wf_list_done(&renamed) : NULL},
                {"native", own_native(question, message)}, {"call_id", wf_get(message, "call_id")},
                {"is_error", wf_get(message, "is_error")},
                {"attachments", holds_files ? take_files(&files) : NULL},
                {"name", answered ? wf_string(arena, wire_name_of(question, answered)) : NULL}));
        if (files.count && !wf_get(wf_at(messages, i + 1), "call_id"))
            wf_list_add(
                &history,
                WF_OBJECT_OF(
                    arena, {"role", wf_string(arena, "user")},
                    {"content", wf_string(arena, "These images are part of the results above.")},
                    {"attachments", take_files(&files)}));
    }
    return wf_list_done(&history);
}

static void say_action(struct wf_buf *text, struct wf_arena *arena, const struct wf_value *action) {
    wf_json_write(text, WF_OBJECT_OF(arena, {"action", action}));
}

/* Earlier turns are shown in the form that the next one must have. */
static void retell(const struct wf_question *question, size_t position, struct wf_buf *text) {
    struct wf_arena *arena = question->arena;
    const struct wf_value *message = question->request->messages->items[position];
    const struct wf_value *content = content_of(arena, message);
    const struct wf_value *calls = wf_get(message, "tool_calls");
    const char *role = wf_get_text(message, "role");
    for (size_t i = 0; i < wf_count(calls); i++) {
        wf_buf_puts(text, i ? "\n" : "");
        say_action(text, arena,
                   WF_OBJECT_OF(arena, {"tool", wf_get(calls->items[i], "name")},
                                {"arguments", arguments_of(calls->items[i])}));
    }
    if (wf_count(calls))
        return;
    if (wf_text_equal(role, "assistant") && question->tool_count) {
        struct wf_error unused;
        const struct wf_value *value =
            question->plain ? wf_json_parse(arena, content->string, &unused) : NULL;
        say_action(text, arena, WF_OBJECT_OF(arena, {"answer", value ? value : content}));
        return;
    }
    if (wf_text_equal(role, "tool"))
        wf_buf_printf(text, "%s of %s:\n",
                      wf_get_bool(message, "is_error", false) ? "Error" : "Result",
                      name_of(call_answered(question->request->messages, position)));
    wf_buf_add(text, content->string.ptr, content->string.len);
}

static bool is_assistant(const struct wf_value *message) {
    return wf_text_equal(wf_get_text(message, "role"), "assistant");
}

/* Without calls, in turns that alternate, as every chat template accepts. */
static const struct wf_value *spoken_history(const struct wf_question *question) {
    struct wf_arena *arena = question->arena;
    const struct wf_value *messages = question->request->messages;
    struct wf_list_builder history = {.arena = arena};
    for (size_t i = 0; i < wf_count(messages);) {
        const bool assistant = is_assistant(messages->items[i]);
        struct wf_buf text = {0};
        struct wf_list_builder files = {.arena = arena};
        for (; i < messages->count && is_assistant(messages->items[i]) == assistant; i++) {
            wf_buf_puts(&text, text.length ? "\n\n" : "");
            retell(question, i, &text);
            add_files(question, messages->items[i], &files);
        }
        const struct wf_value *content = wf_string_n(arena, wf_buf_str(&text));
        wf_buf_free(&text);
        wf_list_add(&history,
                    WF_OBJECT_OF(arena,
                                 {"role", wf_string(arena, assistant ? "assistant" : "user")},
                                 {"content", content}, {"attachments", take_files(&files)}));
    }
    return wf_list_done(&history);
}

static void describe_actions(const struct wf_question *question, struct wf_buf *text) {
    wf_buf_puts(
        text, "You reach the user's goal by calling tools. Get facts from them, and never guess.\n"
              "Tools, with their arguments (? marks an optional one):\n");
    for (size_t i = 0; i < question->tool_count; i++)
        wf_describe_tool(text, question->arena, &question->tools[i]);
    wf_buf_puts(text, "\nReply with one JSON object and nothing else.\n"
                      "To call a tool: {\"action\":{\"tool\":NAME,\"arguments\":{...}}}\n"
                      "Its result comes in the next message. To finish, once you have what you "
                      "need: {\"action\":{\"answer\":ANSWER}}\n");
    if (question->shown)
        wf_buf_printf(text, "ANSWER must match this JSON Schema:\n%s",
                      wf_json(question->arena, question->shown));
    else
        wf_buf_puts(text, "ANSWER is a string.");
}

/* With a space after each comma and colon, as chat templates write a tool. */
static void write_spaced(struct wf_buf *text, const struct wf_value *value) {
    if (!wf_count(value)) {
        wf_json_write(text, value);
        return;
    }
    const bool is_object = wf_is(value, WF_OBJECT);
    wf_buf_putc(text, is_object ? '{' : '[');
    for (size_t i = 0; i < value->count; i++) {
        wf_buf_puts(text, i ? ", " : "");
        if (is_object) {
            wf_json_write_string(text, value->members[i].key);
            wf_buf_puts(text, ": ");
        }
        write_spaced(text, wf_child(value, i));
    }
    wf_buf_putc(text, is_object ? '}' : ']');
}

static void describe_callee(const struct wf_question *question, struct wf_buf *text) {
    /* Under the key "name", a small model takes the tool's for that of a parameter. */
    const struct wf_value *callee = question->request->callee;
    wf_buf_puts(text, "You are a helpful assistant with access to this tool:\n");
    write_spaced(text, WF_OBJECT_OF(question->arena, {"function", wf_get(callee, "name")},
                                    {"description", wf_get(callee, "description")},
                                    {"parameters", question->shown}));
    wf_buf_puts(text,
                "\n\nReply with the arguments of the call that serves the user's request, as one "
                "JSON object. Leave out an optional one that the request says nothing about.");
}

static void describe_answer(const struct wf_question *question, struct wf_buf *text) {
    wf_buf_printf(text, "%s with one JSON object and nothing else%s match this JSON Schema:\n%s",
                  question->tool_count ? "Once you need no more tools, reply" : "Reply",
                  question->is_wrapped ? ": {\"value\":ANSWER}. ANSWER must" : ". It must",
                  wf_json(question->arena, question->shown));
}

/* A server that enforces a schema need not show it to the model, so the prompt always does. */
static const char *write_system(const struct wf_question *question) {
    const char *system = question->request->system;
    if (system && !*system)
        system = NULL;
    if (!question->prompts_tools && !question->shown)
        return system;
    struct wf_buf text = {0};
    if (system)
        wf_buf_printf(&text, "%s\n\n", system);
    if (question->prompts_tools)
        describe_actions(question, &text);
    else if (question->request->callee)
        describe_callee(question, &text);
    else
        describe_answer(question, &text);
    return wf_buf_finish(&text, question->arena);
}

static const struct wf_value *action_schema(const struct wf_question *question) {
    struct wf_arena *arena = question->arena;
    const struct wf_value *text = WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")});
    struct wf_list_builder actions = {.arena = arena};
    const struct wf_value *choices = question->request->choices;
    for (size_t i = 0; i < question->tool_count; i++) {
        const struct wf_value *narrower = wf_get(choices, question->tools[i].name);
        const struct wf_value *arguments =
            narrower ? wf_plain_schema(arena, wf_shown_schema(arena, narrower)) : NULL;
        if (choices && !arguments)
            continue;
        const struct wf_value *name = wf_with(
            arena, text, "enum", WF_LIST_OF(arena, wf_string(arena, question->tools[i].name)));
        wf_list_add(
            &actions,
            record_of(arena,
                      WF_OBJECT_OF(arena, {"tool", name},
                                   {"arguments", choices ? arguments : question->tools[i].plain})));
    }
    if (!question->request->must_call || !actions.count)
        wf_list_add(
            &actions,
            record_of(arena,
                      WF_OBJECT_OF(arena, {"answer", question->plain ? question->plain : text})));
    const struct wf_value *action = WF_OBJECT_OF(arena, {"anyOf", wf_list_done(&actions)});
    return record_of(arena, WF_OBJECT_OF(arena, {"action", action}));
}

/* In the form in which most models write a native call. */
static const struct wf_value *call_schema(struct wf_arena *arena,
                                          const struct wf_offered_tool *tool) {
    const struct wf_value *name =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")},
                     {"enum", WF_LIST_OF(arena, wf_string(arena, tool->wire_name))});
    return record_of(
        arena, WF_OBJECT_OF(arena, {"name", name}, {"arguments", wf_wire_parameters(arena, tool)}));
}

/* NULL when the reply must stay free: a format would keep a server from calling native tools. */
static const struct wf_value *reply_schema(const struct wf_question *question) {
    if (question->prompts_tools)
        return action_schema(question);
    if (question->request->is_bound && question->tool_count == 1 &&
        question->format == WF_STRUCTURED_SCHEMA)
        return call_schema(question->arena, &question->tools[0]);
    if (question->tool_count || !question->plain)
        return NULL;
    return question->is_wrapped
               ? record_of(question->arena,
                           WF_OBJECT_OF(question->arena, {"value", question->plain}))
               : question->plain;
}

static const struct wf_value *native_tools(const struct wf_question *question) {
    /* No server is asked to enforce these, but llama.cpp builds grammars from them all the same. */
    const struct wf_dialect loose = {.only_describes = question->model->provider->drops_keywords,
                                     .has_bounds = true,
                                     .has_lengths = true,
                                     .max_repeats = 1000};
    struct wf_arena *arena = question->arena;
    struct wf_list_builder tools = {.arena = arena};
    for (size_t i = 0; i < question->tool_count; i++) {
        const struct wf_offered_tool *tool = &question->tools[i];
        const struct wf_value *plain = wf_wire_parameters(arena, tool);
        if (!is_record(plain)) /* servers want an object at the root, and no alternatives */
            plain = WF_OBJECT_OF(arena, {"type", wf_string(arena, "object")},
                                 {"description", wf_string(arena, wf_json(arena, tool->shown))},
                                 {"additionalProperties", wf_empty_object()});
        wf_list_add(&tools,
                    WF_OBJECT_OF(arena, {"name", wf_string(arena, tool->wire_name)},
                                 {"description", wf_string(arena, tool->description)},
                                 {"parameters", wf_wire_schema(arena, plain, loose).schema}));
    }
    return wf_list_done(&tools);
}

struct wf_wire_request wf_question_write(const struct wf_question *question) {
    const struct wf_provider *provider = question->model->provider;
    const bool is_native = question->tool_count && !question->prompts_tools;
    const struct wf_value *schema = reply_schema(question);
    struct wf_wire_request wire = {.system = write_system(question),
                                   .messages = is_native ? native_history(question)
                                                         : spoken_history(question),
                                   .tools = is_native ? native_tools(question) : NULL,
                                   .format = schema ? question->format : WF_STRUCTURED_PROMPT,
                                   .max_tokens_field = question->max_tokens_field,
                                   .may_cache = !question->omits_caching,
                                   .asks_for_thoughts = is_native && !question->omits_include,
                                   .goes_on = question->tool_count > 0};
    if (wire.format == WF_STRUCTURED_SCHEMA) {
        struct wf_dialect dialect = provider->dialect;
        dialect.has_lengths &=
            !question->model->is_hosted; /* OpenAI's strict mode may refuse them */
        /* A small model that must write every optional argument makes up values for them. */
        const bool is_loose =
            dialect.all_required && !question->model->is_hosted &&
            (question->tool_count || question->model->context_tokens < WF_SMALL_WINDOW);
        wire.schema = wf_wire_schema(question->arena, schema, dialect);
        dialect.all_required = false;
        const struct wf_value *loose =
            is_loose ? wf_wire_schema(question->arena, schema, dialect).schema : NULL;
        if (loose && (question->tool_count || !wf_value_equal(loose, wire.schema.schema)))
            wire.schema = (struct wf_wire_schema){loose, false};
        if (dialect.strict_only && !wire.schema.is_strict)
            wire.format = WF_STRUCTURED_JSON;
    }
    if (wire.format == WF_STRUCTURED_JSON && !provider->has_json_mode)
        wire.format = WF_STRUCTURED_PROMPT;
    return wire;
}
