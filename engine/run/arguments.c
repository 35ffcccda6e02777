#include "run/arguments.h"

#include "base/json.h"
#include "run/choices.h"
#include "run/fill.h"

enum { MOST_SHOWN_CHOICES = 200, FEWEST_PLAIN_LETTERS = 3 };

static bool has_type(const struct wf_value *source, const char *name) {
    const struct wf_value *type = wf_get(source, "type");
    return wf_text_equal(wf_text(type), name) || wf_list_has_text(type, name);
}

static const struct wf_value *fields_with_choices(struct wf_arena *arena,
                                                  const struct wf_value *objects) {
    const struct wf_value *fields = wf_empty_object();
    for (size_t i = 0; i < objects->count; i++) {
        for (size_t k = 0; wf_is(objects->items[i], WF_OBJECT) && k < objects->items[i]->count;
             k++) {
            const struct wf_member *field = &objects->items[i]->members[k];
            struct wf_list_builder values = {.arena = arena};
            wf_list_add_all(&values, wf_get(wf_get_n(fields, field->key), "enum"));
            wf_list_add(&values, field->value);
            fields = wf_with(arena, fields, field->key.ptr,
                             WF_OBJECT_OF(arena, {"enum", wf_list_done(&values)}));
        }
    }
    return fields;
}

const struct wf_value *wf_schema_with_choices(struct wf_arena *arena, const struct wf_value *source,
                                              const struct wf_value *values) {
    if (!wf_count(values) || !wf_is(source, WF_OBJECT))
        return source;
    const struct wf_value *description = wf_get(source, "description");
    const struct wf_value *one = WF_OBJECT_OF(arena, {"enum", values});
    if (wf_is(values->items[0], WF_OBJECT) && has_type(source, "object"))
        return wf_with(arena, source, "properties", fields_with_choices(arena, values));
    if (!has_type(source, "array"))
        return wf_with(arena, wf_with(arena, source, "pattern", NULL), "enum", values);
    const struct wf_value *list =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "array")}, {"items", one});
    return wf_with(arena,
                   wf_text(wf_get(source, "type"))
                       ? list
                       : WF_OBJECT_OF(arena, {"anyOf", WF_LIST_OF(arena, one, list)}),
                   "description", description);
}

/* The first byte in UTF-8 of a Latin letter with an accent. */
static bool leads_accent(char byte) {
    return (unsigned char)byte >= 0xC3 && (unsigned char)byte <= 0xC5;
}

/* Whether they differ only in such letters, and share some plain ones. */
static bool differ_by_accents(struct wf_str a, struct wf_str b) {
    size_t plain = 0;
    for (size_t i = 0; a.len == b.len && i < a.len; i++) {
        if (leads_accent(a.ptr[i]) && leads_accent(b.ptr[i]))
            i++;
        else if (a.ptr[i] != b.ptr[i])
            return false;
        else
            plain += (a.ptr[i] | 0x20) >= 'a' && (a.ptr[i] | 0x20) <= 'z';
    }
    return plain >= FEWEST_PLAIN_LETTERS;
}

/* A model that writes \\u00e4 for a letter gets the digits wrong. */
static const struct wf_value *as_prompted(struct wf_arena *arena, const struct wf_sight *sight,
                                          const struct wf_value *value) {
    if (!wf_text(value) || wf_ascii_length(value->string) == value->string.len)
        return value;
    const struct wf_value *words = wf_terms_of(arena, sight->prompt).literals;
    const struct wf_model_request *request = sight->request;
    const struct wf_value *shown =
        WF_LIST_OF(arena, request->messages, request->tools, request->schema);
    for (size_t i = 0; i < words->count; i++)
        if (differ_by_accents(words->items[i]->string, value->string))
            return strstr(wf_json(arena, shown), wf_text(value)) ? value : words->items[i];
    return value;
}

const struct wf_value *wf_without_slips(struct wf_arena *arena, const struct wf_toolspec *tool,
                                        const struct wf_sight *sight, const struct wf_value *args) {
    const struct wf_value *kept = args;
    for (size_t i = 0; wf_is(args, WF_OBJECT) && i < args->count; i++) {
        const struct wf_member *arg = &args->members[i];
        const struct wf_param *param = wf_params_find(&tool->params, arg->key.ptr);
        if (param && !param->required && wf_text(arg->value) && !arg->value->string.len &&
            (tool->risk == WF_RISK_READ ||
             !wf_schema_check(param->schema, arg->value, "", &(struct wf_error){0})))
            kept = wf_with(arena, kept, param->name, NULL);
        else if (param && tool->risk == WF_RISK_READ && sight->is_small_model)
            kept = wf_with(arena, kept, param->name, as_prompted(arena, sight, arg->value));
    }
    return kept;
}

const struct wf_value *wf_require_named(struct wf_arena *arena, const struct wf_value *schema,
                                        const struct wf_terms *terms) {
    const struct wf_value *properties = wf_get(schema, "properties");
    struct wf_list_builder required = {.arena = arena};
    for (size_t i = 0; i < wf_count(properties); i++) {
        const struct wf_member *property = &properties->members[i];
        const struct wf_value *items = wf_get(property->value, "items");
        const struct wf_value *values = wf_get(items ? items : property->value, "enum");
        bool is_needed = wf_list_has_text(wf_get(schema, "required"), property->key.ptr) ||
                         (has_type(property->value, "boolean") &&
                          wf_mention(arena, terms, wf_string_n(arena, property->key)) >= WF_NAMED);
        for (size_t k = 0; !is_needed && k < wf_count(values) && k < MOST_SHOWN_CHOICES; k++)
            is_needed =
                wf_text(values->items[k]) && wf_mention(arena, terms, values->items[k]) >= WF_NAMED;
        wf_list_add(&required, is_needed ? wf_string_n(arena, property->key) : NULL);
    }
    return required.count ? wf_with(arena, schema, "required", wf_list_done(&required)) : schema;
}

/* The one value that the model can be expected to give; or NULL. */
static const struct wf_value *foregone(struct wf_arena *arena, const struct wf_terms *terms,
                                       const struct wf_value *values) {
    struct wf_list_builder named = {.arena = arena};
    for (size_t i = 0; i < wf_count(values) && i < MOST_SHOWN_CHOICES; i++)
        if (values->count == 1 || wf_mention(arena, terms, values->items[i]) >= WF_NAMED_EXACTLY)
            wf_list_add(&named, values->items[i]);
    return named.count == 1 ? named.items[0] : NULL;
}

static bool names_one(struct wf_arena *arena, const struct wf_terms *terms,
                      const struct wf_value *values) {
    for (size_t i = 0; i < values->count; i++)
        if (wf_mention(arena, terms, values->items[i]) >= WF_NAMED_EXACTLY)
            return true;
    return false;
}

const struct wf_value *wf_arguments_shown(const struct wf_scope *scope, struct wf_open_call open,
                                          const char *prompt, bool is_small_model) {
    struct wf_arena *arena = scope->caller.arena;
    const struct wf_terms terms = wf_terms_of(arena, prompt);
    const struct wf_value *properties = wf_get(open.schema, "properties");
    struct wf_tool_call known = *open.call;
    for (size_t i = 0; i < known.tool->params.count; i++) {
        const struct wf_param *param = &known.tool->params.items[i];
        const struct wf_value *source = wf_get(properties, param->name), *values = NULL;
        /* The author's own `enum` is the better word. */
        if (!source || wf_get(source, "enum")) {
            values = wf_get(source, "enum");
        } else if (wf_find_choices(scope, &known, param, 0, &values) == WF_STOPPED) {
            return NULL;
        } else if (wf_count(values) && values->count <= MOST_SHOWN_CHOICES) {
            const bool is_held = is_small_model && (known.tool->risk == WF_RISK_READ ||
                                                    names_one(arena, &terms, values));
            if (is_held && wf_text_equal(wf_get_text(source, "format"), "path"))
                values = wf_list_join(arena,
                                      (const struct wf_value *const[]){
                                          values, wf_files_unlisted(arena, &terms, values)},
                                      2);
            /* A server enforces this schema, and a large model may know better than the list. Nor
             * may an effect fall on a listed value because the one that was meant is missing. */
            const struct wf_value *narrow = wf_schema_with_choices(arena, source, values);
            properties = wf_with(
                arena, properties, param->name,
                is_held ? narrow
                        : WF_OBJECT_OF(arena, {"anyOf", WF_LIST_OF(arena, narrow, source)}));
        }
        known = wf_call_with(arena, &known,
                             WF_OBJECT_OF(arena, {param->name, foregone(arena, &terms, values)}));
    }
    const struct wf_value *schema = wf_with(arena, open.schema, "properties", properties);
    return is_small_model ? wf_require_named(arena, schema, &terms) : schema;
}
