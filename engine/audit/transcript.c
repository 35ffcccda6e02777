#include "audit/transcript.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/map.h"

/* The calls with one id that have no result yet, as positions among the entries. */
struct waiting {
    size_t *entries, count, answered;
    size_t message; /* that made them */
};

struct reader {
    struct wf_arena *arena;
    struct wf_chronicle *chronicle;
    struct wf_map waiting; /* by id */
    size_t message;        /* counted from 1 */
    const char *time;      /* of that message; or NULL */
    struct wf_error *err;
};

static const struct wf_value *present(const struct wf_value *object, const char *key) {
    const struct wf_value *value = wf_get(object, key);
    return wf_is_nothing(value) ? NULL : value;
}

static const struct wf_value *either(const struct wf_value *object, const char *key,
                                     const char *other) {
    return present(object, key) ? present(object, key) : present(object, other);
}

static bool refuse_shape(const struct reader *reader, const char *what) {
    wf_error_set(reader->err, WF_ERR_INPUT, "%s", what);
    wf_error_hint(reader->err, "save the messages in OpenAI's chat shape: {role, content, "
                               "tool_calls} and {role: \"tool\", tool_call_id, content}");
    return false;
}

static struct wf_str key_of(const struct reader *reader, const struct wf_value *id) {
    return id ? wf_value_text(reader->arena, id) : wf_str_of("");
}

static void read_arguments(const struct reader *reader, const struct wf_value *given,
                           struct wf_chronicle_entry *call) {
    struct wf_error why;
    const struct wf_value *args = given;
    if (wf_is(given, WF_STRING))
        args = wf_str_trim(given->string).len
                   ? wf_json_parse_message(reader->arena, given->string, &why)
                   : wf_null();
    if (given && !args)
        call->unreadable = wf_format(reader->arena, "its arguments are not JSON: %s", why.message);
    else if (wf_is_nothing(args) || args->type == WF_OBJECT)
        call->args = wf_is_nothing(args) ? wf_empty_object() : args;
    else
        call->unreadable = wf_format(reader->arena, "its arguments are not an object, but %s",
                                     wf_json_brief(reader->arena, args, 60));
}

static bool read_call(struct reader *reader, const struct wf_value *given) {
    const struct wf_value *function = present(given, "function"),
                          *id = either(given, "call_id", "id");
    function = function ? function : given;
    struct wf_chronicle_entry call = {
        .id = id, .tool = wf_get_text(function, "name"), .time = reader->time};
    if (!call.tool || !call.tool[0])
        return refuse_shape(reader, "a call has no name");
    const struct wf_value *args = NULL;
    static const char *const spellings[] = {"arguments", "args", "input", "parameters"};
    for (size_t i = 0; !args && i < WF_COUNT(spellings); i++)
        args = present(function, spellings[i]);
    read_arguments(reader, args, &call);

    struct wf_map_entry *entry = wf_map_entry(&reader->waiting, key_of(reader, id));
    struct waiting *waiting = entry->pointer;
    /* Some servers count ids from the start in each reply. A result is for the latest. */
    if (!waiting || waiting->message != reader->message) {
        waiting = entry->pointer = WF_NEW(reader->arena, struct waiting);
        waiting->message = reader->message;
    }
    WF_APPEND(reader->arena, waiting->entries, waiting->count, reader->chronicle->count);
    if (!id)
        call.id = wf_stringf(reader->arena, "message %zu", reader->message);
    WF_APPEND(reader->arena, reader->chronicle->entries, reader->chronicle->count, call);
    return true;
}

static const struct wf_value *text_of_part(const struct wf_value *part) {
    const struct wf_value *text = wf_is(part, WF_STRING) ? part : wf_get(part, "text");
    const char *type = wf_get_text(part, "type");
    const bool is_text =
        type ? WF_IS_ONE_OF(type, "text", "input_text", "output_text") : wf_count(part) <= 1;
    return is_text && wf_is(text, WF_STRING) ? text : NULL;
}

static bool is_inert_part(const struct wf_value *part) {
    return WF_IS_ONE_OF(wf_get_text(part, "type"), "refusal", "thinking", "redacted_thinking",
                        "reasoning", "image", "image_url", "input_image", "audio", "input_audio",
                        "file", "input_file", "document");
}

/* The text of a list of parts. NULL for a list of anything else, which is the result itself. */
static const struct wf_value *joined_parts(struct wf_arena *arena, const struct wf_value *content) {
    bool has_text = false;
    for (size_t i = 0; i < content->count; i++) {
        const struct wf_value *part = content->items[i];
        const bool is_text = wf_get(part, "type") && text_of_part(part);
        if (!is_text && !is_inert_part(part))
            return NULL;
        has_text |= is_text;
    }
    struct wf_buf text = {0};
    for (size_t i = 0; i < content->count; i++) {
        const struct wf_value *part = text_of_part(content->items[i]);
        if (part)
            wf_buf_add(&text, part->string.ptr, part->string.len);
    }
    return has_text ? wf_string_finish(arena, &text) : NULL;
}

static void read_output(struct wf_arena *arena, const struct wf_value *content,
                        struct wf_chronicle_entry *call) {
    struct wf_error ignored;
    call->text = wf_is(content, WF_LIST)     ? joined_parts(arena, content)
                 : wf_is(content, WF_STRING) ? content
                                             : NULL;
    const struct wf_value *parsed =
        call->text ? wf_json_parse_message(arena, call->text->string, &ignored) : NULL;
    call->output = parsed ? parsed : call->text ? call->text : wf_or_null(content);
}

/* Among calls that share an id, or have none, the tool's name tells them apart. */
static struct wf_chronicle_entry *take_waiting(const struct reader *reader, struct waiting *waiting,
                                               const char *tool) {
    struct wf_chronicle_entry *entries = reader->chronicle->entries;
    size_t *next = &waiting->entries[waiting->answered], found = 0;
    const size_t left = waiting->count - waiting->answered++;
    while (tool && found < left && !wf_text_equal(entries[next[found]].tool, tool))
        found++;
    found = found < left ? found : 0;
    const size_t entry = next[found];
    memmove(next + 1, next, found * sizeof *next);
    return &entries[entry];
}

static bool is_something(const struct wf_value *value) {
    return wf_is(value, WF_BOOL)     ? value->boolean
           : wf_is(value, WF_STRING) ? value->string.len > 0
                                     : wf_count(value) > 0 || wf_number(value, 0) != 0;
}

static bool read_result(struct reader *reader, const struct wf_value *result,
                        const struct wf_value *id) {
    const struct wf_map_entry *entry = wf_map_find(&reader->waiting, key_of(reader, id));
    struct waiting *waiting = entry ? entry->pointer : NULL;
    if (!waiting || waiting->answered == waiting->count) {
        if (!id)
            return refuse_shape(reader, "a result has no tool_call_id");
        wf_error_set(reader->err, WF_ERR_INPUT, "this is a result for %s, but %s",
                     wf_json_brief(reader->arena, id, 80),
                     waiting ? "that call has one already" : "no call before it has that id");
        wf_error_hint(reader->err, "rules judge by the whole history, so give each call once, "
                                   "with its result after it");
        return false;
    }
    const struct wf_value *is_error = either(result, "is_error", "isError"),
                          *error = present(result, "error");
    if (is_error && is_error->type != WF_BOOL)
        return refuse_shape(reader, "is_error must be true or false");
    struct wf_chronicle_entry *call = take_waiting(reader, waiting, wf_get_text(result, "name"));
    const bool failed =
        is_error ? is_error->boolean
                 : is_something(error) || wf_text_equal(wf_get_text(result, "status"), "error");
    call->ending = failed ? WF_ENDED_BADLY : WF_ENDED_WELL;
    if (!failed)
        read_output(reader->arena, either(result, "content", "output"), call);
    return true;
}

static bool read_part(struct reader *reader, const struct wf_value *part, bool is_user) {
    const struct wf_chronicle_entry text = {.said = text_of_part(part)};
    const char *type = wf_get_text(part, "type");
    if (text.said && is_user)
        WF_APPEND(reader->arena, reader->chronicle->entries, reader->chronicle->count, text);
    if (text.said || is_inert_part(part))
        return true;
    if (!is_user && wf_text_equal(type, "tool_use"))
        return read_call(reader, part);
    if (is_user && wf_text_equal(type, "tool_result"))
        return read_result(reader, part, present(part, "tool_use_id"));
    return refuse_shape(reader, wf_format(reader->arena, "its content has an unknown part: %s",
                                          wf_json_brief(reader->arena, part, 80)));
}

static bool read_content(struct reader *reader, const struct wf_value *message, bool is_user) {
    const struct wf_value *content = present(message, "content");
    if (!wf_is(content, WF_LIST))
        return !content || read_part(reader, content, is_user);
    /* LangChain may keep each call both there and in `tool_calls`. */
    const bool has_calls = wf_count(wf_get(message, "tool_calls")) > 0;
    for (size_t i = 0; i < content->count; i++) {
        const struct wf_value *part = content->items[i];
        if (!(has_calls &&
              WF_IS_ONE_OF(wf_get_text(part, "type"), "tool_use", "tool_call", "function_call")) &&
            !read_part(reader, part, is_user))
            return false;
    }
    return true;
}

/* A field in which some other framework keeps its calls, or NULL. */
static const char *foreign_field(const struct wf_value *message, bool is_user) {
    for (size_t i = 0; i < message->count; i++) {
        const char *key = message->members[i].key.ptr;
        if (wf_count(message->members[i].value) &&
            (is_user || !WF_IS_ONE_OF(key, "tool_calls", "function_call")) &&
            wf_name_matches(" parts tool_call* toolcall* toolinvocations function_call* "
                            "functioncall* ",
                            key))
            return key;
    }
    return NULL;
}

static bool read_calls(struct reader *reader, const struct wf_value *message) {
    const struct wf_value *calls = present(message, "tool_calls");
    if (calls && calls->type != WF_LIST)
        return refuse_shape(reader, "tool_calls must be a list");
    for (size_t i = 0; i < wf_count(calls); i++)
        if (!read_call(reader, calls->items[i]))
            return false;
    const struct wf_value *invalid = wf_get(message, "invalid_tool_calls");
    for (size_t i = 0; wf_at(invalid, i); i++)
        if (!read_call(reader, invalid->items[i]))
            return false;
    const struct wf_value *single = present(message, "function_call");
    return wf_count(calls) || !single || read_call(reader, single);
}

/* As a run's own calls have it. A number counts seconds since 1970, or milliseconds if large. */
static const char *time_of(struct wf_arena *arena, const struct wf_value *message) {
    const double first_ms = 1e11, last_ms = 1e14;
    const struct wf_value *given = either(message, "timestamp", "created_at");
    const double number = wf_number(given, -1);
    struct wf_time time;
    if (wf_is(given, WF_STRING) && wf_time_read(given->string, &time) && time.seconds >= 0)
        return wf_format_time(arena, wf_time_ms(time));
    return number >= 0 && number < last_ms
               ? wf_format_time(arena, (int64_t)(number < first_ms ? number * 1000 : number))
               : NULL;
}

/* LangChain wraps a message in `data` or `kwargs`, and gives its role as its `type`. */
static const struct wf_value *unwrapped(const struct wf_value *message) {
    const struct wf_value *inner = either(message, "data", "kwargs");
    return !present(message, "role") && wf_get_text(inner, "type") ? inner : message;
}

static const char *role_of(const struct wf_value *message) {
    static const char *const roles[][2] = {{"human", "user"},
                                           {"ai", "assistant"},
                                           {"tool", "tool"},
                                           {"system", "system"},
                                           {"function_call_output", "tool"},
                                           {"reasoning", "system"}};
    const char *role = wf_get_text(message, "role");
    for (size_t i = 0; !role && i < WF_COUNT(roles); i++)
        if (wf_text_equal(wf_get_text(message, "type"), roles[i][0]))
            role = roles[i][1];
    return role;
}

static bool read_message(struct reader *reader, const struct wf_value *message) {
    const char *role = role_of(message);
    reader->time = time_of(reader->arena, message);
    if (!role && wf_text_equal(wf_get_text(message, "type"), "function_call") &&
        present(message, "call_id"))
        return read_call(reader, message);
    if (!role)
        return refuse_shape(reader, "it has no role");
    if (WF_IS_ONE_OF(role, "system", "developer"))
        return true;
    if (WF_IS_ONE_OF(role, "tool", "function")) {
        const struct wf_value *id = either(message, "tool_call_id", "call_id"),
                              *own = present(message, "id");
        const bool names_call = own && wf_map_find(&reader->waiting, key_of(reader, own));
        return read_result(reader, message, !id && names_call ? own : id);
    }
    const bool is_user = wf_text_equal(role, "user");
    if (!is_user && !wf_text_equal(role, "assistant"))
        return refuse_shape(reader, wf_format(reader->arena, "the role '%.40s' is unknown", role));
    const char *foreign = foreign_field(message, is_user);
    if (foreign)
        return refuse_shape(reader,
                            wf_format(reader->arena, "its '%.40s' cannot be read", foreign));
    return read_content(reader, message, is_user) && (is_user || read_calls(reader, message));
}

bool wf_transcript_read(struct wf_arena *arena, const struct wf_value *transcript,
                        struct wf_chronicle *chronicle, struct wf_error *err) {
    const struct wf_value *messages = wf_get(transcript, "messages");
    if (!wf_is(messages, WF_LIST)) {
        const bool is_list = wf_is(transcript, WF_LIST);
        wf_error_set(err, WF_ERR_INPUT, "%s",
                     is_list ? "this is a list, and not a transcript"
                             : "this transcript has no list of `messages`");
        wf_error_hint(err, "each line is one object, {\"id\": ..., \"messages\": [...]}%s",
                      is_list ? "; jq -c '.[]' writes a list's items as lines" : "");
        return false;
    }
    *chronicle = (struct wf_chronicle){.source = present(transcript, "id"),
                                       .inputs = present(transcript, "inputs"),
                                       .state = present(transcript, "state")};
    const char *started = wf_get_text(transcript, "started");
    chronicle->run =
        WF_OBJECT_OF(arena, {"id", chronicle->source}, {"started", wf_string(arena, started)},
                     {"date", started ? wf_stringf(arena, "%.10s", started) : NULL});
    struct reader reader = {
        .arena = arena, .chronicle = chronicle, .waiting = {.arena = arena}, .err = err};
    while (reader.message < messages->count)
        if (!read_message(&reader, unwrapped(messages->items[reader.message++]))) {
            wf_error_prefix(err, "message %zu: ", reader.message);
            return false;
        }
    return true;
}
