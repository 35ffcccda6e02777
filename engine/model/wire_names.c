/* The names of tools and of their parameters, in the letters that every server accepts. */
#include "base/digest.h"
#include "base/map.h"
#include "model/question.h"

enum { MAX_WIRE_NAME = 64, NAME_HASH_DIGITS = 8 };

const char *wf_wire_name(struct wf_arena *arena, const char *name, bool with_hash) {
    char *safe = wf_strdup(arena, name);
    for (char *c = safe; *c; c++)
        if (!wf_is_word_byte(*c) && *c != '-')
            *c = '_';
    if (!with_hash && *safe && strlen(safe) <= MAX_WIRE_NAME)
        return safe;
    return wf_format(arena, "%.*s_%.*s", MAX_WIRE_NAME - NAME_HASH_DIGITS - 1, safe,
                     NAME_HASH_DIGITS, wf_digest_bytes(wf_str_of(name)).hex);
}

static void name_parameters(struct wf_arena *arena, struct wf_offered_tool *tool) {
    const struct wf_value *properties = wf_get(tool->plain, "properties");
    struct wf_object_builder to_wire = {.arena = arena}, from_wire = {.arena = arena};
    struct wf_map taken = {.arena = arena};
    for (size_t i = 0; i < wf_count(properties); i++) {
        const struct wf_str name = properties->members[i].key;
        if (name.len && name.len <= MAX_WIRE_NAME && wf_word_length(name.ptr, ".-") == name.len)
            continue;
        const char *safe = wf_wire_name(arena, name.ptr, false);
        if (wf_get(properties, safe) || wf_map_entry(&taken, wf_str_of(safe))->number++)
            safe = wf_wire_name(arena, name.ptr, true);
        wf_object_put_n(&to_wire, name, wf_string(arena, safe));
        wf_object_put(&from_wire, safe, wf_string_n(arena, name));
    }
    tool->to_wire = wf_object_done(&to_wire);
    tool->from_wire = wf_object_done(&from_wire);
}

void wf_name_tools(struct wf_question *question) {
    struct wf_map uses = {.arena = question->arena};
    struct wf_offered_tool *const end = question->tools + question->tool_count;
    for (struct wf_offered_tool *tool = question->tools; tool < end; tool++) {
        tool->wire_name = wf_wire_name(question->arena, tool->name, false);
        wf_map_entry(&uses, wf_str_of(tool->wire_name))->number++;
        name_parameters(question->arena, tool);
    }
    for (struct wf_offered_tool *tool = question->tools; tool < end; tool++)
        if (wf_map_entry(&uses, wf_str_of(tool->wire_name))->number > 1 &&
            !wf_text_equal(tool->name, tool->wire_name))
            tool->wire_name = wf_wire_name(question->arena, tool->name, true);
}

const struct wf_offered_tool *wf_tool_called(const struct wf_question *question, const char *name) {
    for (size_t i = 0; i < question->tool_count; i++)
        if (wf_text_equal(question->tools[i].wire_name, name) ||
            wf_text_equal(question->tools[i].name, name))
            return &question->tools[i];
    return NULL;
}

const struct wf_value *wf_renamed(struct wf_arena *arena, const struct wf_value *object,
                                  const struct wf_value *names) {
    if (!wf_count(names) || !wf_is(object, WF_OBJECT))
        return object;
    struct wf_object_builder renamed = {.arena = arena};
    for (size_t i = 0; i < object->count; i++) {
        const struct wf_member *member = &object->members[i];
        const struct wf_value *name = wf_get_n(names, member->key);
        const bool is_free = name && !wf_get_n(object, name->string);
        wf_object_put_n(&renamed, is_free ? name->string : member->key, member->value);
    }
    return wf_object_done(&renamed);
}

const struct wf_value *wf_wire_parameters(struct wf_arena *arena,
                                          const struct wf_offered_tool *tool) {
    const struct wf_value *properties = wf_get(tool->plain, "properties");
    const struct wf_value *required = wf_get(tool->plain, "required");
    if (!wf_count(tool->to_wire))
        return tool->plain;
    /* The goal and the errors speak of it by its own name. */
    for (size_t i = 0; i < tool->to_wire->count; i++) {
        const char *name = tool->to_wire->members[i].key.ptr;
        const struct wf_value *property = wf_get(properties, name);
        const char *said = wf_get_text(property, "description");
        const struct wf_value *description =
            wf_stringf(arena, "`%s`%s%s", name, said ? ": " : "", said ? said : "");
        properties =
            wf_with(arena, properties, name, wf_with(arena, property, "description", description));
    }
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; wf_is(wf_at(required, i), WF_STRING); i++) {
        const struct wf_value *name = wf_get_n(tool->to_wire, required->items[i]->string);
        wf_list_add(&names, name ? name : required->items[i]);
    }
    return wf_with(
        arena,
        wf_with(arena, tool->plain, "properties", wf_renamed(arena, properties, tool->to_wire)),
        "required", wf_list_done(&names));
}
