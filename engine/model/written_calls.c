/* Calls that a server left in the text, because it could not parse its model's way to write them.
 * A text of nothing but calls in JSON is made. Any other goes back: it may only quote a call. */
#include "base/json.h"
#include "model/question.h"

enum { MAX_QUOTED_BYTES = 300 };

static const struct wrapping {
    const char *opener, *closer;
} wrappings[] = {
    {"<tool_call>", "</tool_call>"},
    {"<tool_calls>", "</tool_calls>"},
    {"<function_call>", "</function_call>"},
    {"<toolcall>", "</toolcall>"},
    {"<TOOLCALL>", "</TOOLCALL>"},
    {"<|tool_call|>", "<|/tool_call|>"},
    {"<|python_tag|>", "<|eom_id|>"},
    {"[TOOL_CALLS]", "</s>"},
    {"[TOOL_REQUEST]", "[END_TOOL_REQUEST]"},
};

static const struct wf_value *first_of(const struct wf_value *object, const char *const *keys) {
    while (*keys && !wf_get(object, *keys))
        keys++;
    return *keys ? wf_get(object, *keys) : NULL;
}
#define FIRST_OF(object, ...) first_of(object, (const char *const[]){__VA_ARGS__, NULL})

/* False when `value` is not a call, or a list of them. */
static bool add_calls(const struct wf_question *question, const struct wf_value *value,
                      bool is_tagged, struct wf_list_builder *calls) {
    if (wf_is(value, WF_LIST)) {
        for (size_t i = 0; i < value->count; i++)
            if (!add_calls(question, value->items[i], is_tagged, calls))
                return false;
        return value->count > 0;
    }
    const struct wf_value *inner =
        FIRST_OF(value, "tool_calls", "tool_call", "function_call", "function", "action");
    if (wf_count(inner))
        return add_calls(question, inner, is_tagged, calls);
    const struct wf_value *name =
        FIRST_OF(value, "name", "tool", "tool_name", "function", "action");
    const struct wf_value *arguments =
        FIRST_OF(value, "arguments", "parameters", "args", "input", "action_input");
    const bool is_known = is_tagged || wf_tool_called(question, wf_text(name));
    if (!wf_text(name) || !(is_known ? arguments || (is_tagged && value->count == 1)
                                     : value->count == 2 && wf_get(value, "arguments")))
        return false;
    wf_list_add(calls, WF_OBJECT_OF(calls->arena, {"name", name}, {"arguments", arguments}));
    return true;
}

static struct wf_str from(struct wf_str text, size_t offset) {
    return (struct wf_str){text.ptr + offset, text.len - offset};
}

/* The first call of `*rest` without its tags, if it has any. The last closer may be missing. */
static struct wf_str next_piece(struct wf_str *rest, bool *is_tagged) {
    struct wf_str piece = *rest;
    *rest = from(piece, piece.len);
    *is_tagged = false;
    for (size_t i = 0; i < WF_COUNT(wrappings) && !*is_tagged; i++) {
        const struct wf_str closer = wf_str_of(wrappings[i].closer);
        *is_tagged = wf_str_starts_with(piece, wf_str_of(wrappings[i].opener));
        if (!*is_tagged)
            continue;
        piece = from(piece, strlen(wrappings[i].opener));
        const char *end = memmem(piece.ptr, piece.len, closer.ptr, closer.len);
        if (end) {
            *rest = wf_str_trim(from(piece, (size_t)(end - piece.ptr) + closer.len));
            piece.len = (size_t)(end - piece.ptr);
        }
    }
    return wf_without_fence(piece);
}

static const struct wf_value *whole_calls(const struct wf_question *question, struct wf_str text) {
    struct wf_list_builder calls = {.arena = question->arena};
    for (text = wf_without_fence(text); text.len;) {
        bool is_tagged;
        const struct wf_value *value = wf_json_parse_message(
            question->arena, next_piece(&text, &is_tagged), &(struct wf_error){0});
        if (!add_calls(question, value, is_tagged, &calls))
            return NULL;
    }
    return calls.count ? wf_list_done(&calls) : NULL;
}

/* As `name(...)` or `name{...}` on a line of its own, or as the name in a call's JSON. */
static bool is_called_at(const char *text, const char *at, size_t length) {
    const char *after = at + length, *before = at;
    if (at == text || at[-1] == '\n' || at[-1] == '[')
        if (*after == '('
                ? after[1] == ')' || strchr("={\"'", after[1 + wf_word_length(after + 1, "")])
                : wf_starts_with(after + strspn(after, " \n"), "{\""))
            return true;
    if (at == text || !strchr("\"'", at[-1]) || *after != at[-1])
        return false;
    for (before--; before > text && strchr(" :\"'", before[-1]);)
        before--;
    after += 1 + strspn(after + 1, " \r\n\t,\"'");
    return (before - text >= 4 &&
            (wf_starts_with(before - 4, "name") || wf_starts_with(before - 4, "tool"))) ||
           wf_starts_with(after, "arguments") || wf_starts_with(after, "parameters");
}

static const char *tool_attempted(const struct wf_question *question, const char *text) {
    for (size_t i = 0; i < question->tool_count * 2; i++) {
        const struct wf_offered_tool *tool = &question->tools[i / 2];
        const char *name = i % 2 ? tool->name : tool->wire_name;
        for (const char *at = text; *name && (at = strstr(at, name)); at++)
            if (is_called_at(text, at, strlen(name)))
                return tool->name;
    }
    return NULL;
}

static bool has_markup_of_calls(const char *text) {
    return WF_MENTIONS(text, "<tool_call", "</tool_call", ":tool_call>", "<toolcall>", "<tool_use>",
                       "<|tool_call", "<function=", "<function_call",
                       "<invoke name=", "<|python_tag|>", "[TOOL_CALLS]", "[TOOL_REQUEST]",
                       "<｜tool▁call", "｜DSML｜", "to=functions.", "<tool_code>", "```tool_c",
                       "<|START_ACTION|>");
}

const struct wf_value *wf_unread_call(const struct wf_question *question, const char *text) {
    struct wf_arena *arena = question->arena;
    const struct wf_value *why = wf_stringf(
        arena,
        "it was not made; call the tool again, in the proper form and with no other text, or "
        "give an answer that holds no call%s%s",
        *text ? ". It came as: " : "", wf_text_clip(arena, text, MAX_QUOTED_BYTES));
    return WF_LIST_OF(
        arena, WF_OBJECT_OF(arena, {"name", wf_string(arena, tool_attempted(question, text))},
                            {"invalid", why}));
}

/* An answer may itself be a tool's name and arguments, where its schema says so. */
static bool has_form_of_answer(const struct wf_question *question, const struct wf_value *value) {
    const struct wf_value *properties = wf_get(question->plain, "properties");
    if (question->is_wrapped && wf_get(value, "value"))
        return true;
    for (size_t i = 0; wf_is(value, WF_OBJECT) && i < value->count; i++)
        if (!wf_get_n(properties, value->members[i].key))
            return false;
    return wf_is(value, WF_OBJECT);
}

const struct wf_value *wf_written_calls(const struct wf_question *question, struct wf_str text) {
    struct wf_arena *arena = question->arena;
    const struct wf_value *json =
        wf_json_parse_message(arena, wf_without_fence(text), &(struct wf_error){0});
    if (has_form_of_answer(question, json))
        return NULL;
    const struct wf_value *calls = whole_calls(question, text);
    if (calls || (json && question->plain)) /* other JSON is for the schema to judge */
        return calls;
    const char *whole = wf_trimmed(arena, text);
    return has_markup_of_calls(whole) || tool_attempted(question, whole)
               ? wf_unread_call(question, whole)
               : NULL;
}
