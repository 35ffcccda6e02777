/* Reads what models really write: thoughts in front, fences and chatter around the JSON, arguments
 * as text or as objects, and calls without ids. */
#include "base/json.h"
#include "base/map.h"
#include "model/question.h"

#include <strings.h>

static struct wf_str between(const char *start, const char *end) {
    return (struct wf_str){start, (size_t)(end - start)};
}

struct wf_str wf_without_fence(struct wf_str text) {
    text = wf_str_trim(text);
    if (text.len < 6 || !wf_str_starts_with(text, wf_str_of("```")) ||
        memcmp(text.ptr + text.len - 3, "```", 3) != 0)
        return text;
    text = between(text.ptr + 3, text.ptr + text.len - 3);
    if (text.len >= 4 && strncasecmp(text.ptr, "json", 4) == 0)
        text = between(text.ptr + 4, text.ptr + text.len);
    return wf_str_trim(text);
}

/* The whole text, or the one object in it. With two there is no telling which was meant. */
static const struct wf_value *find_json(struct wf_arena *arena, struct wf_str text,
                                        const char **why_not) {
    struct wf_error err;
    text = wf_without_fence(text);
    const struct wf_value *value = wf_json_parse_message(arena, text, &err);
    const char *open = memchr(text.ptr, '{', text.len), *close = memrchr(text.ptr, '}', text.len);
    if (!value && open && close > open && *text.ptr != '[')
        value = wf_json_parse_message(arena, between(open, close + 1), &err);
    if (!value)
        *why_not =
            text.len ? wf_format(arena, "it is not valid JSON: %s", err.message) : "it is empty";
    return value;
}

static const struct wf_value *read_arguments(struct wf_arena *arena, const struct wf_value *given,
                                             const char **why_not) {
    struct wf_error err;
    /* Twice, for a model that encodes its arguments once too often. */
    for (int layer = 0; layer < 2 && wf_is(given, WF_STRING); layer++) {
        const struct wf_str text = wf_without_fence(given->string);
        given = text.len ? wf_json_parse_message(arena, text, &err) : wf_empty_object();
        if (!given) {
            *why_not = wf_format(arena, "the arguments are not valid JSON: %s", err.message);
            return NULL;
        }
    }
    if (wf_is_nothing(given))
        return wf_empty_object();
    if (wf_is(given, WF_OBJECT))
        return given;
    *why_not = "the arguments must be a JSON object";
    return NULL;
}

static const char *unique_id(struct wf_map *used, const char *given) {
    const char *id = given && *given ? given : NULL;
    for (size_t number = used->count + 1; !id || wf_map_get(used, id); number++)
        id = wf_format(used->arena, "call_%zu", number);
    wf_map_put(used, id, id);
    return id;
}

static bool was_just_called(const struct wf_value *messages, const char *name,
                            const struct wf_value *arguments) {
    const struct wf_value *calls = NULL;
    for (size_t i = wf_count(messages); i-- && !calls;)
        calls = wf_get(messages->items[i], "tool_calls");
    for (size_t i = 0; arguments && i < wf_count(calls); i++)
        if (wf_text_equal(wf_get_text(calls->items[i], "name"), name) &&
            wf_value_equal(wf_or_null(wf_get(calls->items[i], "arguments")), arguments))
            return true;
    return false;
}

static const struct wf_value *read_calls(const struct wf_question *question,
                                         const struct wf_value *given) {
    struct wf_arena *arena = question->arena;
    const struct wf_value *messages = question->request->messages;
    const struct wf_decoder decoder = {arena, messages, .takes_references = true};
    struct wf_map used = {.arena = arena};
    for (size_t i = 0; i < wf_count(messages); i++) {
        const struct wf_value *earlier = wf_get(messages->items[i], "tool_calls");
        for (size_t c = 0; c < wf_count(earlier); c++)
            unique_id(&used, wf_get_text(earlier->items[c], "id"));
    }
    struct wf_list_builder calls = {.arena = arena};
    for (size_t i = 0; i < given->count; i++) {
        const struct wf_value *call = given->items[i];
        const char *name = wf_get_text(call, "name"), *invalid = wf_get_text(call, "invalid");
        const struct wf_offered_tool *tool = wf_tool_called(question, name);
        const struct wf_value *arguments =
            invalid ? NULL : read_arguments(arena, wf_get(call, "arguments"), &invalid);
        if (tool) {
            name = tool->name;
            arguments = wf_decode_strings(&decoder, tool->plain,
                                          wf_renamed(arena, arguments, tool->from_wire));
            arguments = wf_drop_placeholders(arena, tool->plain, arguments);
        }
        wf_list_add(
            &calls,
            WF_OBJECT_OF(
                arena, {"id", wf_string(arena, unique_id(&used, wf_get_text(call, "id")))},
                {"name", wf_string(arena, name && *name ? name : "(unnamed)")},
                {"arguments", arguments}, {"invalid", wf_string(arena, invalid)},
                {"again", was_just_called(messages, name, arguments) ? wf_bool(true) : NULL}));
    }
    return wf_list_done(&calls);
}

static const struct wf_value *read_answer(const struct wf_question *question, struct wf_str text,
                                          const char **why_not) {
    const struct wf_value *value = find_json(question->arena, text, why_not);
    if (!value) {
        const struct wf_value *word = wf_string_n(question->arena, wf_str_trim(text));
        return wf_list_has(wf_get(question->plain, "enum"), word) ? word : NULL;
    }
    const struct wf_value *inner = question->is_wrapped ? wf_get(value, "value") : NULL;
    return inner && (value->count == 1 || !wf_plain_admits(question->plain, "object")) ? inner
                                                                                       : value;
}

/* Turns a prompted action into what a model with native calls would have sent. Returns its answer,
 * if it has one. */
static const struct wf_value *read_action(const struct wf_question *question,
                                          struct wf_wire_reply *wire) {
    struct wf_arena *arena = question->arena;
    const char *why_not;
    const struct wf_value *whole = find_json(arena, wire->text, &why_not);
    const struct wf_value *action = wf_get(whole, "action");
    action = wf_is(action, WF_OBJECT) ? action : whole;
    const struct wf_value *name = wf_get(action, "tool"), *answer = wf_get(action, "answer");
    const struct wf_value *arguments = wf_get(action, "arguments");
    const struct wf_str text = wf_without_fence(wire->text);
    if (!name && arguments)
        name = wf_get(action, "name");
    /* A broken call must not pass for a final answer. */
    const bool is_broken = !whole && (wf_str_starts_with(text, wf_str_of("{")) ||
                                      memmem(text.ptr, text.len, "\"action\"", 8));
    if (is_broken || (wf_text(name) && (arguments || action != whole || wf_count(action) == 1))) {
        wire->calls = WF_LIST_OF(
            arena, WF_OBJECT_OF(arena, {"name", name},
                                {"arguments", is_broken ? wf_string_n(arena, text) : arguments}));
        wire->text = wf_str_of("");
        return NULL;
    }
    /* Without its wrapper, an object of the answer's own schema may have an `answer` too. */
    if (!answer || (action == whole && wf_get(wf_get(question->plain, "properties"), "answer")))
        return NULL;
    wire->text = question->plain ? wf_str_of(wf_json(arena, answer)) : wf_value_text(arena, answer);
    return answer;
}

/* Finds the calls that the server did not. Returns the answer of a prompted action. */
static const struct wf_value *read_text(const struct wf_question *question,
                                        struct wf_wire_reply *wire) {
    const struct wf_value *answer =
        question->prompts_tools && !wire->unreadable ? read_action(question, wire) : NULL;
    if (answer || wf_count(wire->calls))
        return answer;
    wire->calls = wf_written_calls(question, wire->text);
    /* From a server that was sent the schema of a call, and only saw to it that this is JSON. */
    const struct wf_value *quoted =
        question->request->is_bound && !question->plain
            ? wf_json_parse(question->arena, wire->text, &(struct wf_error){0})
            : NULL;
    if (wf_text(quoted))
        wire->text = quoted->string;
    if (!wire->calls && (wire->unreadable || wf_reason_tells_of_call(wire->reason)))
        wire->calls = wf_unread_call(question, wire->unreadable ? wire->unreadable : "");
    if (wire->calls)
        wire->text = wf_str_of("");
    return NULL;
}

void wf_question_read(const struct wf_question *question, const struct wf_wire_reply *given,
                      struct wf_model_reply *reply) {
    struct wf_arena *arena = question->arena;
    const bool is_whole = given->finish == WF_FINISH_DONE;
    struct wf_wire_reply wire = *given;
    wire.text = wf_without_thoughts(arena, wire.text);
    /* What comes with a call of a tool that was never offered only leads up to it. */
    if (!question->tool_count && (wf_count(wire.calls) || wire.unreadable))
        wire.text = wf_str_of("");
    if (!is_whole || !question->tool_count)
        wire.calls = NULL;
    /* Only a conversation with native calls needs its thoughts back. */
    if (!is_whole || !question->tool_count || question->prompts_tools)
        wire.native = NULL;
    const struct wf_value *answer = is_whole && question->tool_count && !wf_count(wire.calls)
                                        ? read_text(question, &wire)
                                        : NULL;
    *reply = (struct wf_model_reply){.finish = wire.finish,
                                     .input_tokens = wire.usage.input,
                                     .output_tokens = wire.usage.output,
                                     .cached_tokens = wire.usage.cached,
                                     .cache_write_tokens = wire.usage.cache_write};
    reply->message = WF_OBJECT_OF(
        arena, {"role", wf_string(arena, "assistant")}, {"content", wf_string_n(arena, wire.text)},
        {"tool_calls", wf_count(wire.calls) ? read_calls(question, wire.calls) : NULL},
        {"native", wire.native
                       ? WF_OBJECT_OF(arena, {"model", wf_string(arena, question->model->id)},
                                      {"message", wire.native})
                       : NULL});
    if (!question->plain)
        return;
    const char *why_not = wire.finish == WF_FINISH_CUT_OFF
                              ? "it was cut off at the limit of tokens, so it must be shorter"
                          : wire.finish == WF_FINISH_REFUSED ? "it is a refusal"
                                                             : "it calls a tool";
    if (!answer && is_whole && !wf_count(wire.calls))
        answer = read_answer(question, wire.text, &why_not);
    const struct wf_decoder decoder = {.arena = arena, .messages = question->request->messages};
    reply->value = wf_drop_placeholders(arena, question->plain,
                                        wf_decode_strings(&decoder, question->plain, answer));
    if (wire.unreadable && !question->tool_count)
        why_not = "it is not valid JSON";
    if (!answer)
        reply->unreadable = wf_format(arena, "the reply could not be read: %s", why_not);
}
