#include "explain/freedom.h"

#include "base/json.h"
#include "lang/schema/regex.h"

const char *const wf_freedom_names[WF_FREEDOM_COUNT] = {"choice", "guarded", "any_number",
                                                        "free_text"};

static enum wf_freedom less(enum wf_freedom a, enum wf_freedom b) { return a < b ? a : b; }
static enum wf_freedom more(enum wf_freedom a, enum wf_freedom b) { return a > b ? a : b; }

static bool is_computed(const struct wf_value *source) {
    for (size_t i = 0; i < wf_count(source); i++)
        if (is_computed(wf_child(source, i)))
            return true;
    return wf_text(source) && strstr(wf_text(source), "${{");
}

static bool admits_type(const struct wf_value *types, const char *type) {
    return !types || is_computed(types) || wf_text_equal(wf_text(types), type) ||
           wf_list_has_text(types, type);
}

bool wf_is_schema_of(const struct wf_value *schema, const char *type) {
    const struct wf_value *types = wf_get(schema, "type");
    return wf_text_equal(wf_text(types), type) ||
           (wf_list_has_text(types, type) &&
            wf_count(types) == 1U + wf_list_has_text(types, "null"));
}

const struct wf_value *wf_other_fields(const struct wf_value *schema) {
    return wf_get(schema, "patternProperties") ? NULL : wf_get(schema, "additionalProperties");
}

const struct wf_value *wf_every_item(const struct wf_value *schema) {
    return wf_get(schema, "prefixItems") ? NULL : wf_get(schema, "items");
}

/* A pattern holds nothing back if some text may stand around its match, or if it has a run of
 * "anything". */
static bool pattern_guards(struct wf_arena *arena, const struct wf_value *pattern) {
    static const char *const anything[] = {".",        "[\\s\\S]", "[\\S\\s]", "[\\w\\W]",
                                           "[\\d\\D]", "[^\\n]",   "[^]"};
    const char *text = wf_text(pattern);
    if (!text || is_computed(pattern))
        return false;
    for (const char *at = text; *at; at += 1 + (*at == '\\' && at[1])) {
        for (size_t i = 0; i < WF_COUNT(anything); i++) {
            const char *next = wf_starts_with(at, anything[i]) ? at + strlen(anything[i]) : "";
            next += strspn(next, ")");
            if (*next && strchr("*+{", *next))
                return false;
        }
    }
    struct wf_error ignored;
    const struct wf_regex *regex = wf_regex_compile(arena, pattern->string, &ignored);
    return regex && wf_regex_is_anchored(regex);
}

static enum wf_freedom of_text(struct wf_arena *arena, const struct wf_value *schema) {
    /* The other formats admit any file, address or host. */
    const bool has_closed_format = WF_IS_ONE_OF(wf_get_text(schema, "format"), "date", "time",
                                                "date-time", "duration", "uuid");
    return wf_get(schema, "within") || wf_get(schema, "hosts") || has_closed_format ||
                   pattern_guards(arena, wf_get(schema, "pattern"))
               ? WF_FREE_GUARDED
               : WF_FREE_TEXT;
}

static enum wf_freedom of_number(const struct wf_value *schema) {
    return (wf_get(schema, "minimum") || wf_get(schema, "exclusiveMinimum")) &&
                   (wf_get(schema, "maximum") || wf_get(schema, "exclusiveMaximum"))
               ? WF_FREE_GUARDED
               : WF_FREE_NUMBER;
}

static enum wf_freedom of_object(struct wf_arena *arena, const struct wf_value *schema) {
    const struct wf_value *fields = wf_get(schema, "properties"), *others = wf_other_fields(schema);
    /* The names of other fields are text too. */
    if (!wf_is(others, WF_BOOL) || others->boolean || wf_is(fields, WF_STRING))
        return WF_FREE_TEXT;
    enum wf_freedom freedom = WF_FREE_CHOICE;
    for (size_t i = 0; wf_is(fields, WF_OBJECT) && i < fields->count; i++)
        freedom = more(freedom, wf_freedom_of(arena, fields->members[i].value));
    return freedom;
}

/* Of the values of one type, since a keyword looks only at its own. */
static enum wf_freedom of_type(struct wf_arena *arena, const struct wf_value *schema,
                               enum wf_type type) {
    const struct wf_value *types = wf_get(schema, "type");
    const bool is_admitted = type == WF_STRING ? admits_type(types, "string")
                             : type == WF_LIST ? admits_type(types, "array")
                             : type == WF_OBJECT
                                 ? admits_type(types, "object")
                                 : admits_type(types, "number") || admits_type(types, "integer");
    if (!is_admitted || wf_get(schema, "enum") || wf_get(schema, "const") ||
        (wf_is(schema, WF_BOOL) && !schema->boolean))
        return WF_FREE_CHOICE;
    const struct wf_value *item = wf_every_item(schema);
    enum wf_freedom freedom = type == WF_STRING ? of_text(arena, schema)
                              : type == WF_LIST ? (item ? wf_freedom_of(arena, item) : WF_FREE_TEXT)
                              : type == WF_OBJECT ? of_object(arena, schema)
                                                  : of_number(schema);
    for (size_t i = 0; wf_at(wf_get(schema, "allOf"), i); i++)
        freedom = less(freedom, of_type(arena, wf_at(wf_get(schema, "allOf"), i), type));
    const struct wf_value *branches = wf_get(schema, wf_get(schema, "anyOf") ? "anyOf" : "oneOf");
    enum wf_freedom widest = wf_at(branches, 0) ? WF_FREE_CHOICE : WF_FREE_TEXT;
    for (size_t i = 0; wf_at(branches, i); i++)
        widest = more(widest, of_type(arena, branches->items[i], type));
    return less(freedom, widest);
}

enum wf_freedom wf_freedom_of(struct wf_arena *arena, const struct wf_value *schema) {
    static const enum wf_type types[] = {WF_STRING, WF_FLOAT, WF_LIST, WF_OBJECT};
    enum wf_freedom freedom = WF_FREE_CHOICE;
    for (size_t i = 0; i < WF_COUNT(types) && freedom != WF_FREE_TEXT; i++)
        freedom = more(freedom, of_type(arena, schema, types[i]));
    return freedom;
}

static void put_values(struct wf_buf *out, struct wf_arena *arena, const struct wf_value *values,
                       const char *separator) {
    if (!wf_is(values, WF_LIST))
        wf_buf_puts(out, wf_value_text(arena, values).ptr);
    for (size_t i = 0; wf_at(values, i); i++)
        wf_buf_printf(out, "%s%s", i ? separator : "", wf_value_text(arena, values->items[i]).ptr);
}

static void put_type(struct wf_buf *out, struct wf_arena *arena, const struct wf_value *schema) {
    const struct wf_value *types = wf_get(schema, "type"), *fields = wf_get(schema, "properties");
    const char *format = wf_get_text(schema, "format");
    if (wf_is_schema_of(schema, "array")) {
        wf_buf_printf(out, "a list of (%s)", wf_allowed_phrase(arena, wf_every_item(schema)));
    } else if (wf_is_schema_of(schema, "object") && wf_is(fields, WF_OBJECT)) {
        wf_buf_putc(out, '{');
        for (size_t i = 0; i < fields->count; i++)
            wf_buf_printf(out, "%s%s: %s", i ? "; " : "", fields->members[i].key.ptr,
                          wf_allowed_phrase(arena, fields->members[i].value));
        wf_buf_puts(out,
                    wf_is(wf_other_fields(schema), WF_BOOL) && !wf_other_fields(schema)->boolean
                        ? "}"
                        : "; any other field}");
    } else if (wf_is_schema_of(schema, "boolean")) {
        wf_buf_puts(out, "true or false");
    } else {
        wf_buf_puts(out, wf_freedom_of(arena, schema) >= WF_FREE_NUMBER ? "any " : "");
        if (wf_is_schema_of(schema, "string") || !types)
            wf_buf_puts(out, format ? format : types ? "text" : "value");
        else
            put_values(out, arena, types, " or ");
    }
}

const char *wf_allowed_phrase(struct wf_arena *arena, const struct wf_value *schema) {
    static const struct {
        const char *keyword, *before, *after;
    } guards[] = {
        {"minimum", " from ", ""},
        {"exclusiveMinimum", " above ", ""},
        {"maximum", " up to ", ""},
        {"exclusiveMaximum", " below ", ""},
        {"pattern", " matching ", ""},
        {"within", " within ", ""},
        {"hosts", " on ", ""},
        {"maxLength", ", at most ", " characters"},
        {"maxItems", ", at most ", " items"},
    };
    struct wf_buf out = {0};
    const struct wf_value *listed = wf_get(schema, wf_get(schema, "const") ? "const" : "enum");
    if (wf_is(schema, WF_STRING))
        return wf_format(arena, "what %s admits", wf_text(schema));
    if (listed) {
        wf_buf_puts(&out, wf_get(schema, "const") ? "just " : "one of ");
        put_values(&out, arena, listed, " | ");
        return wf_buf_finish(&out, arena);
    }
    put_type(&out, arena, schema);
    for (size_t i = 0; i < WF_COUNT(guards); i++) {
        if (!wf_get(schema, guards[i].keyword))
            continue;
        wf_buf_puts(&out, guards[i].before);
        put_values(&out, arena, wf_get(schema, guards[i].keyword), ", ");
        wf_buf_puts(&out, guards[i].after);
    }
    static const char *const combiners[] = {"allOf", "anyOf", "oneOf"};
    for (size_t i = 0; i < WF_COUNT(combiners); i++)
        for (size_t k = 0; wf_at(wf_get(schema, combiners[i]), k); k++)
            wf_buf_printf(&out, "%s(%s)",
                          k == 0   ? " that is "
                          : i == 0 ? " and "
                                   : " or ",
                          wf_allowed_phrase(arena, wf_at(wf_get(schema, combiners[i]), k)));
    return wf_buf_finish(&out, arena);
}
