/* Values as people and models spell them: typed on a command line, or in the wrong letter case. */
#include "lang/schema/decimal.h"
#include "lang/schema/private.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

static const struct wf_value *read_boolean(const char *word) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < WF_COUNT(words); i++)
        if (strcasecmp(word, words[i]) == 0)
            return wf_bool(i % 2 == 1);
    return NULL;
}

/* NULL also for a whole number that would not be kept exactly. */
static const struct wf_value *read_number(struct wf_arena *arena, const char *word,
                                          unsigned types) {
    const struct wf_value *value = wf_read_decimal(arena, word);
    if (!wf_is(value, WF_FLOAT))
        return value;
    const double number = value->number;
    const long double exact = strtold(word, NULL);
    if (types & WF_T_FRACTION)
        return number == 0 && exact != 0 ? NULL : value;
    const bool is_whole = fabs(number) < 0x1p53 && exact == floor(number);
    return is_whole ? wf_int(arena, (int64_t)number) : NULL;
}

static const struct wf_value *read_scalar(struct wf_arena *arena, const char *word,
                                          unsigned types) {
    const struct wf_value *value = types & WF_T_NUMBER ? read_number(arena, word, types) : NULL;
    if (!value && types & WF_T_BOOL)
        value = read_boolean(word);
    if (!value && types & WF_T_NULL && wf_text_equal(word, "null"))
        value = wf_null();
    return value;
}

static const struct wf_value *read_choice(struct wf_arena *arena, const struct wf_value *choices,
                                          const char *text) {
    if (wf_list_has_text(choices, text))
        return wf_string(arena, text);
    const struct wf_value *read = read_scalar(arena, wf_trimmed(arena, wf_str_of(text)), WF_T_ANY);
    for (size_t i = 0; read && i < wf_count(choices); i++)
        if (wf_value_equal(choices->items[i], read))
            return choices->items[i];
    return NULL;
}

static const struct wf_value *refuse_text(struct wf_arena *arena, const char *text, unsigned types,
                                          struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "%s is not %s",
                 wf_json_brief(arena, wf_string(arena, text), 80),
                 wf_schema_types_phrase(arena, types));
    if (types & WF_T_OBJECT)
        wf_error_hint(err, "write JSON in single quotes, as in '{\"name\": \"value\"}'");
    else if (types & WF_T_LIST)
        wf_error_hint(err, "write JSON in single quotes, as in '[\"a\", \"b\"]'");
    else if (types & WF_T_BOOL)
        wf_error_hint(err, "write true or false");
    else if (strchr(text, ','))
        wf_error_hint(err, "write it without commas, as in %s",
                      types & WF_T_FRACTION ? "1234.5" : "1234");
    else if (strspn(text, "+-0123456789") > 18)
        wf_error_hint(err, "an integer must fit in 64 bits");
    return NULL;
}

static const struct wf_schema *item_schema(const struct wf_schema *schema, size_t index) {
    const struct wf_schema *own = wf_schema_own_item(schema, index);
    return own ? own : wf_schema_items(schema);
}

static const struct wf_value *read_as(struct wf_arena *arena, const struct wf_schema *schema,
                                      const char *text, bool may_split, struct wf_error *err);

static const struct wf_value *read_separated(struct wf_arena *arena, const struct wf_schema *schema,
                                             const char *text, struct wf_error *err) {
    if (!*text)
        return wf_empty_list();
    const struct wf_value *whole =
        read_choice(arena, wf_schema_choices(arena, item_schema(schema, 0)), text);
    if (whole)
        return WF_LIST_OF(arena, whole);
    struct wf_list_builder items = {.arena = arena};
    for (const char *at = text;; at++) {
        const size_t length = strcspn(at, ",");
        const char *word = wf_trimmed(arena, (struct wf_str){at, length});
        if (!*word) {
            wf_error_set(err, WF_ERR_INPUT, "item %zu of the array is empty", items.count + 1);
            wf_error_hint(err, "remove the extra comma, or write the array as JSON");
            return NULL;
        }
        const struct wf_value *item =
            read_as(arena, item_schema(schema, items.count), word, false, err);
        if (!item) {
            wf_error_prefix(err, "item %zu: ", items.count + 1);
            return NULL;
        }
        wf_list_add(&items, item);
        at += length;
        if (!*at)
            return wf_list_done(&items);
    }
}

/* A schema without a type that guards text expects text: `2024` must not slip by as a number. */
static unsigned expected_types(const struct wf_schema *schema) {
    if (!schema || !schema->types)
        return WF_T_ANY;
    const bool guards_text = schema->pattern || schema->format || schema->is_path ||
                             schema->hosts || schema->length.min || schema->length.max < SIZE_MAX;
    return schema->types == WF_T_ANY && guards_text ? WF_T_STRING : schema->types;
}

static const struct wf_value *read_as(struct wf_arena *arena, const struct wf_schema *schema,
                                      const char *text, bool may_split, struct wf_error *err) {
    const unsigned types = expected_types(schema);
    if (types == WF_T_STRING)
        return wf_string(arena, text);
    const struct wf_value *value = read_choice(arena, wf_schema_choices(arena, schema), text);
    if (value)
        return value;
    if (types == (WF_T_STRING | WF_T_NULL))
        return wf_string(arena, text);
    const char *word = wf_trimmed(arena, wf_str_of(text));
    value = types & WF_T_STRING ? NULL : read_scalar(arena, word, types);
    if (value)
        return value;
    struct wf_error json_error;
    value = wf_json_parse(arena, wf_str_of(word), &json_error);
    if (value && (types == WF_T_ANY || (1U << value->type) & types & ~(unsigned)WF_T_STRING))
        return value;
    if (types & WF_T_STRING || (schema && schema->options))
        return wf_string(arena, text); /* the check will list the choices */
    const bool looks_like_json = *word == '[' || *word == '{';
    if (may_split && schema && types & WF_T_LIST && !looks_like_json &&
        wf_schema_types(item_schema(schema, 0)) & ~(unsigned)(WF_T_LIST | WF_T_OBJECT))
        return read_separated(arena, schema, word, err);
    refuse_text(arena, text, types, err);
    if (!value && looks_like_json && types & (WF_T_LIST | WF_T_OBJECT)) {
        const struct wf_error refusal = *err;
        wf_error_set(err, WF_ERR_INPUT, "%s: %s", refusal.message, json_error.message);
        wf_error_hint(err, "%s", refusal.hint);
    }
    return NULL;
}

const struct wf_value *wf_schema_read_text(struct wf_arena *arena, const struct wf_schema *schema,
                                           const char *text, struct wf_error *err) {
    if (wf_utf8_valid_length(wf_str_of(text)) < strlen(text)) {
        wf_error_set(err, WF_ERR_INPUT, "the value is not UTF-8 text");
        return NULL;
    }
    return read_as(arena, schema, text, true, err);
}

/* The search for the one `enum` value that a string spells in another case. */
struct spelling {
    struct wf_checker *checker;
    struct wf_str text;
    const struct wf_regex *caseless; /* only for text beyond ASCII */
    const struct wf_value *found;
    bool is_ambiguous;
};

static void offer_spelling(struct spelling *spelling, const struct wf_value *option) {
    if (!wf_is(option, WF_STRING))
        return;
    const struct wf_str text = spelling->text;
    if (spelling->caseless ? wf_regex_search(spelling->caseless, option->string) != WF_MATCH_YES
                           : option->string.len != text.len ||
                                 strncasecmp(option->string.ptr, text.ptr, text.len) != 0)
        return;
    spelling->is_ambiguous |= spelling->found && !wf_value_equal(spelling->found, option);
    spelling->found = option;
}

static void find_spelling(struct spelling *spelling, const struct wf_schema *schema) {
    if (!schema || !wf_checker_spend(spelling->checker, 1 + wf_count(schema->options)))
        return;
    offer_spelling(spelling, schema->constant);
    for (size_t i = 0; i < wf_count(schema->options); i++)
        offer_spelling(spelling, schema->options->items[i]);
    find_spelling(spelling, schema->target);
    const struct wf_subschemas *lists[] = {&schema->all_of, &schema->any_of, &schema->one_of};
    for (size_t list = 0; list < WF_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            find_spelling(spelling, lists[list]->items[i]);
}

struct respeller {
    struct wf_arena *arena;
    struct wf_checker checker;
};

static const struct wf_value *respell(struct respeller *r, const struct wf_schema *schema,
                                      const struct wf_value *value);

static const struct wf_value *respell_string(struct respeller *r, const struct wf_schema *schema,
                                             const struct wf_value *value) {
    const struct wf_str text = value->string;
    if (wf_schema_admits(&r->checker, schema, value) || strlen(text.ptr) < text.len)
        return value;
    struct wf_arena scratch = {0};
    struct spelling spelling = {.checker = &r->checker, .text = text};
    if (wf_ascii_length(text) < text.len)
        spelling.caseless = wf_regex_caseless(&scratch, text);
    find_spelling(&spelling, schema);
    wf_arena_release(&scratch);
    return spelling.found && !spelling.is_ambiguous && !r->checker.gave_up ? spelling.found : value;
}

struct part_cursor {
    struct respeller *r;
    const struct wf_schema *schema;
    const struct wf_value *whole;
    size_t index;
};

static const struct wf_value *respell_part(void *context, const struct wf_value *part) {
    struct part_cursor *at = context;
    const size_t index = at->index++;
    const struct wf_schema *inner =
        at->whole->type == WF_LIST
            ? wf_schema_own_item(at->schema, index)
            : wf_schema_next_of_field(&at->r->checker, at->schema, at->whole->members[index].key,
                                      &(struct wf_field_cursor){0});
    return respell(at->r, inner, part);
}

/* The value as the one branch that then admits it would have it. */
static const struct wf_value *respell_branches(struct respeller *r,
                                               const struct wf_subschemas *branches,
                                               const struct wf_value *value) {
    const struct wf_value *found = NULL;
    for (size_t i = 0; i < branches->count; i++) {
        const struct wf_value *candidate = respell(r, branches->items[i], value);
        if (!wf_schema_admits(&r->checker, branches->items[i], candidate))
            continue;
        if (candidate == value || (found && !wf_value_equal(found, candidate)))
            return value;
        found = candidate;
    }
    return found ? found : value;
}

static const struct wf_value *respell(struct respeller *r, const struct wf_schema *schema,
                                      const struct wf_value *value) {
    if (!schema || value->type < WF_STRING || !wf_checker_enter(&r->checker))
        return value;
    if (value->type == WF_STRING) {
        value = respell_string(r, schema, value);
    } else {
        value =
            wf_value_map(r->arena, value, respell_part, &(struct part_cursor){r, schema, value, 0});
        value = respell(r, schema->target, value);
        for (size_t i = 0; i < schema->all_of.count; i++)
            value = respell(r, schema->all_of.items[i], value);
        value = respell_branches(r, &schema->any_of, value);
        value = respell_branches(r, &schema->one_of, value);
    }
    if (schema->condition)
        value = respell(r,
                        wf_schema_admits(&r->checker, schema->condition, value) ? schema->then
                                                                                : schema->otherwise,
                        value);
    r->checker.depth--;
    return value;
}

const struct wf_value *wf_schema_respell(struct wf_arena *arena, const struct wf_schema *schema,
                                         const struct wf_value *value) {
    if (!schema || !value)
        return value;
    struct respeller r = {arena, wf_checker_for(schema, value)};
    if (wf_schema_admits(&r.checker, schema, value))
        return value;
    return respell(&r, schema, value);
}
