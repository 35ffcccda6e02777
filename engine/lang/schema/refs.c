/* Resolves `$ref` inside one document, and refuses references that would never end. */
#include "lang/schema/private.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_CHAIN = 128, VISITING = -1 };

static struct wf_str address_of(const struct wf_value *const *source) {
    return (struct wf_str){(const char *)source, sizeof *source};
}

static size_t scheme_length(const char *uri) {
    const size_t length = strcspn(uri, ":/?#");
    return uri[length] == ':' ? length + 1 : 0;
}

/* The document that `reference` names, without its fragment. URIs here are names: none is read. */
static const char *document_uri(struct wf_arena *arena, const char *base, const char *reference) {
    if (!*reference || *reference == '#')
        return base;
    size_t kept = scheme_length(base);
    if (scheme_length(reference)) {
        kept = 0;
    } else if (*reference != '/') {
        const char *slash = strrchr(base, '/');
        kept = slash ? (size_t)(slash + 1 - base) : 0;
        reference += wf_starts_with(reference, "./") ? 2 : 0;
    } else if (reference[1] != '/' && wf_starts_with(base + kept, "//")) {
        kept += 2 + strcspn(base + kept + 2, "/");
    }
    return wf_format(arena, "%.*s%.*s", (int)kept, base, (int)strcspn(reference, "#"), reference);
}

static void register_name(struct wf_schema_compiler *compiler, struct wf_schema *schema,
                          const char *keyword, const char *uri) {
    struct wf_map_entry *entry = wf_map_entry(&compiler->by_uri, wf_str_of(uri));
    const struct wf_schema *earlier = entry->pointer;
    if (!earlier)
        entry->pointer = schema;
    else if (!wf_value_equal(earlier->source, schema->source))
        WF_SCHEMA_ERROR(compiler, wf_trail_to(compiler->arena, schema->trail, keyword, 0),
                        "another schema has the same '%s'", keyword);
}

void wf_schema_register(struct wf_schema_compiler *compiler, struct wf_schema *schema) {
    struct wf_map_entry *entry = wf_map_entry(&compiler->by_source, address_of(&schema->source));
    if (!entry->pointer)
        entry->pointer = schema;
    const char *id = wf_get_text(schema->source, "$id");
    const char *anchor = wf_get_text(schema->source, "$anchor");
    const char *inherited = schema->parent ? schema->parent->base : "";
    schema->base = id ? document_uri(compiler->arena, inherited, id) : inherited;
    if (!schema->parent || schema->base != inherited)
        register_name(compiler, schema, "$id", schema->base);
    if (id && id[0] == '#' && isalpha((unsigned char)id[1])) /* draft 7's anchor */
        register_name(compiler, schema, "$id",
                      wf_format(compiler->scratch, "%s%s", schema->base, id));
    if (anchor)
        register_name(compiler, schema, "$anchor",
                      wf_format(compiler->scratch, "%s#%s", schema->base, anchor));
}

/* Reads "/token" of a JSON pointer and moves past it. */
static const char *next_token(struct wf_arena *arena, const char **pointer) {
    const char *text = *pointer + 1;
    char *token = wf_arena_alloc(arena, strcspn(text, "/") + 1, 1), *out = token;
    for (; *text && *text != '/'; text++) {
        if (*text == '~' && (text[1] == '0' || text[1] == '1'))
            *out++ = *++text == '0' ? '~' : '/';
        else
            *out++ = *text;
    }
    *pointer = text;
    return token;
}

static struct wf_schema *built_from(const struct wf_schema_compiler *compiler,
                                    const struct wf_value *source) {
    const struct wf_map_entry *entry = wf_map_find(&compiler->by_source, address_of(&source));
    return entry ? entry->pointer : NULL;
}

static const char *nearest_key_hint(struct wf_arena *arena, const struct wf_value *object,
                                    const char *word) {
    struct wf_nearest nearest = {.word = word};
    for (size_t i = 0; wf_is(object, WF_OBJECT) && i < object->count; i++)
        wf_nearest_offer(&nearest, object->members[i].key.ptr);
    return wf_did_you_mean(arena, nearest.best);
}

static struct wf_schema *follow_pointer(struct wf_schema_compiler *compiler,
                                        struct wf_schema *owner, const char *pointer,
                                        const char **hint) {
    const struct wf_value *source = owner->source;
    const struct wf_trail *trail = owner->trail;
    while (*pointer) {
        const char *token = next_token(compiler->arena, &pointer);
        const bool is_index =
            wf_is(source, WF_LIST) && *token && !token[strspn(token, "0123456789")];
        const size_t index = is_index ? strtoul(token, NULL, 10) : 0;
        const struct wf_value *next = is_index ? wf_at(source, index) : wf_get(source, token);
        if (!next) {
            *hint = nearest_key_hint(compiler->arena, source, token);
            return NULL;
        }
        source = next;
        trail = wf_trail_to(compiler->arena, trail, is_index ? NULL : token, index);
        struct wf_schema *built = built_from(compiler, source);
        owner = built ? built : owner;
    }
    /* It may lie under a keyword that we do not know, such as OpenAPI's `components`. */
    return owner->source == source ? owner
                                   : wf_schema_build(compiler, owner, "$defs", source, trail);
}

static const struct wf_trail *ref_trail(struct wf_schema_compiler *compiler,
                                        const struct wf_schema *schema) {
    return wf_trail_to(compiler->arena, schema->trail, "$ref", 0);
}

static void resolve(struct wf_schema_compiler *compiler, struct wf_schema *schema,
                    const char *reference) {
    const char *uri = document_uri(compiler->scratch, schema->base, reference);
    const char *shown = wf_text_clip(compiler->scratch, reference, 120), *hint = NULL;
    struct wf_schema *resource = wf_map_get(&compiler->by_uri, uri);
    if (!resource) {
        WF_SCHEMA_ERROR(compiler, ref_trail(compiler, schema),
                        "a '$ref' to another document is not supported: %s", shown)
            ->hint = "copy that schema under '$defs', and refer to '#/$defs/NAME'";
        return;
    }
    const char *hash = strchr(reference, '#');
    const char *fragment = wf_percent_decode(compiler->scratch, wf_str_of(hash ? hash + 1 : ""));
    if (!*fragment || *fragment == '/')
        schema->target = follow_pointer(compiler, resource, fragment, &hint);
    else
        schema->target =
            wf_map_get(&compiler->by_uri, wf_format(compiler->scratch, "%s#%s", uri, fragment));
    if (!schema->target)
        WF_SCHEMA_ERROR(compiler, ref_trail(compiler, schema), "'$ref' leads nowhere: %s", shown)
            ->hint = hint;
}

static bool settle(struct wf_schema_compiler *compiler, struct wf_schema *schema, int depth);

/* One schema's visit to those that it applies to the very same value. */
struct visit {
    struct wf_schema_compiler *compiler;
    int depth, longest;
    bool ok;
};

static unsigned types_of(struct visit *visit, struct wf_schema *inner) {
    if (inner && visit->ok)
        visit->ok = settle(visit->compiler, inner, visit->depth + 1);
    if (!inner || !visit->ok)
        return WF_T_ANY;
    if (inner->chain > visit->longest)
        visit->longest = inner->chain;
    return inner->types;
}

static unsigned types_of_branches(struct visit *visit, const struct wf_subschemas *branches) {
    unsigned types = branches->count ? 0 : WF_T_ANY;
    for (size_t i = 0; i < branches->count; i++)
        types |= types_of(visit, branches->items[i]);
    return types;
}

static unsigned types_of_values(const struct wf_schema *schema) {
    unsigned types = schema->options ? 0 : WF_T_ANY;
    for (size_t i = 0; schema->options && i < schema->options->count; i++)
        types |= wf_type_bit(schema->options->items[i]);
    return schema->constant ? types & wf_type_bit(schema->constant) : types;
}

static bool refuse_chain(struct wf_schema_compiler *compiler, const struct wf_schema *schema) {
    WF_SCHEMA_ERROR(compiler, schema->trail,
                    "more than %d levels of '$ref', 'allOf' and the like apply to one value",
                    LONGEST_CHAIN);
    return false;
}

static bool settle(struct wf_schema_compiler *compiler, struct wf_schema *schema, int depth) {
    if (schema->chain == VISITING) {
        WF_SCHEMA_ERROR(compiler, schema->target ? ref_trail(compiler, schema) : schema->trail,
                        "'$ref' leads back to this schema, so checking would never end")
            ->hint = "a schema can refer to itself only under 'properties', 'items' and the like";
        return false;
    }
    if (schema->chain)
        return true;
    if (depth > LONGEST_CHAIN)
        return refuse_chain(compiler, schema);
    schema->chain = VISITING;
    struct visit visit = {.compiler = compiler, .depth = depth, .ok = true};
    unsigned types = schema->declared & types_of_values(schema);
    types &= types_of(&visit, schema->target);
    for (size_t i = 0; i < schema->all_of.count; i++)
        types &= types_of(&visit, schema->all_of.items[i]);
    types &= types_of_branches(&visit, &schema->any_of);
    types &= types_of_branches(&visit, &schema->one_of);
    types_of(&visit, schema->negated);
    if (schema->condition) {
        types_of(&visit, schema->condition);
        const unsigned if_so = types_of(&visit, schema->then);
        types &= if_so | types_of(&visit, schema->otherwise);
    }
    for (size_t i = 0; i < schema->dependents.count; i++)
        types_of(&visit, schema->dependents.items[i].schema);
    schema->types = types;
    schema->chain = visit.longest + 1;
    return visit.ok && (schema->chain <= LONGEST_CHAIN || refuse_chain(compiler, schema));
}

void wf_schema_link(struct wf_schema_compiler *compiler) {
    const struct wf_subschemas *nodes = &compiler->document->nodes;
    for (size_t i = 0; i < nodes->count; i++) { /* resolving can add more */
        struct wf_schema *schema = nodes->items[i];
        schema->types = schema->declared;
        const char *reference = wf_get_text(schema->source, "$ref");
        if (reference)
            resolve(compiler, schema, reference);
    }
    for (size_t i = 0; i < nodes->count; i++)
        if (!settle(compiler, nodes->items[i], 1))
            break;
}
