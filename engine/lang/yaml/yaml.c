#include "lang/yaml/yaml.h"

#include "base/map.h"

#include <yaml.h>

enum { FEW_KEYS = 8 }; /* which are searched faster than they are hashed */

struct extent {
    size_t nodes, bytes;
};

struct anchor {
    const struct wf_yaml *node;
    struct extent extent;
};

struct reader {
    struct wf_arena *arena;
    const struct wf_source *source;
    struct wf_diags *diags;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t character, byte; /* one place in both units: libyaml counts characters */
    struct wf_map anchors;
    struct extent read, aliased; /* all so far with aliases expanded, and the aliases' part */
};

static uint32_t offset_of(struct reader *reader, yaml_mark_t mark) {
    const struct wf_str text = reader->source->text;
    if (reader->source->is_ascii)
        return (uint32_t)(mark.index < text.len ? mark.index : text.len);
    while (reader->character < mark.index && reader->byte < text.len)
        reader->character += !wf_continues_character(text.ptr[++reader->byte]);
    while (reader->character > mark.index)
        reader->character -= !wf_continues_character(text.ptr[--reader->byte]);
    return (uint32_t)reader->byte;
}

static struct wf_span span_of(struct reader *reader, yaml_mark_t start, yaml_mark_t end) {
    const uint32_t from = offset_of(reader, start);
    return (struct wf_span){reader->source, from, offset_of(reader, end)};
}

static struct wf_span event_span(struct reader *reader) {
    return span_of(reader, reader->event.start_mark, reader->event.end_mark);
}

static bool advance(struct reader *reader) {
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return true;
    struct wf_span at = span_of(reader, parser->problem_mark, parser->problem_mark);
    if (parser->error == YAML_READER_ERROR)
        at.start = at.end = (uint32_t)parser->problem_offset;
    wf_yaml_explain(reader->diags, parser->problem ? parser->problem : "out of memory", at,
                    parser->context, span_of(reader, parser->context_mark, parser->context_mark));
    return false;
}

static void mark_broken(struct wf_yaml *node) {
    *node = (struct wf_yaml){.value = wf_null(),
                             .span = node->span,
                             .text = wf_str_of(""),
                             .broken = true,
                             .holds_broken = true};
}

static const struct wf_yaml *too_deep(struct reader *reader) {
    wf_diags_error(reader->diags, event_span(reader), "lists and mappings nest more than %d deep",
                   WF_MAX_YAML_DEPTH);
    return NULL;
}

static const struct wf_yaml *read_alias(struct reader *reader, size_t depth) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct anchor *anchor = wf_map_get(&reader->anchors, name);
    if (!anchor) {
        struct wf_yaml *node = WF_NEW(reader->arena, struct wf_yaml);
        node->span = event_span(reader);
        wf_diags_error(reader->diags, node->span, "no anchor '&%s' is complete above this alias",
                       name);
        wf_diags_hint(reader->diags, "if it is text that starts with '*', put it in quotes");
        mark_broken(node);
        return node;
    }
    reader->read.nodes += anchor->extent.nodes;
    reader->read.bytes += anchor->extent.bytes;
    reader->aliased.nodes += anchor->extent.nodes;
    reader->aliased.bytes += anchor->extent.bytes;
    if (reader->aliased.nodes > WF_MAX_ALIAS_NODES || reader->aliased.bytes > WF_MAX_ALIAS_BYTES) {
        wf_diags_error(reader->diags, event_span(reader),
                       "aliases expand to more than %d values or %s", WF_MAX_ALIAS_NODES,
                       wf_format_size(reader->arena, WF_MAX_ALIAS_BYTES));
        return NULL;
    }
    return depth + anchor->node->value->depth > WF_MAX_YAML_DEPTH ? too_deep(reader) : anchor->node;
}

static void read_scalar(struct reader *reader, struct wf_yaml *node, bool is_key) {
    static const enum wf_yaml_style styles[] = {
        [YAML_PLAIN_SCALAR_STYLE] = WF_YAML_PLAIN,
        [YAML_SINGLE_QUOTED_SCALAR_STYLE] = WF_YAML_SINGLE_QUOTED,
        [YAML_DOUBLE_QUOTED_SCALAR_STYLE] = WF_YAML_DOUBLE_QUOTED,
        [YAML_LITERAL_SCALAR_STYLE] = WF_YAML_BLOCK,
        [YAML_FOLDED_SCALAR_STYLE] = WF_YAML_BLOCK,
    };
    const struct wf_str text = {(const char *)reader->event.data.scalar.value,
                                reader->event.data.scalar.length};
    node->value = wf_string_n(reader->arena, text);
    node->text = node->value->string;
    node->style = styles[reader->event.data.scalar.style];
    const uint32_t quote = wf_yaml_is_quoted(node);
    const struct wf_str written = {reader->source->text.ptr + node->span.start + quote,
                                   node->span.end - node->span.start - 2 * quote};
    node->is_verbatim = wf_str_equal(written, text);
    reader->read.bytes += text.len;
    if (node->style == WF_YAML_PLAIN && !is_key)
        node->value = wf_yaml_type_scalar(reader->arena, node, reader->diags);
    if (!node->value)
        mark_broken(node);
}

static const struct wf_yaml *read_node(struct reader *reader, size_t depth, bool is_key);

static bool read_list(struct reader *reader, struct wf_yaml *list, size_t depth) {
    struct wf_list_builder values = {.arena = reader->arena};
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT) {
            list->value = wf_list_done(&values);
            return true;
        }
        const struct wf_yaml *item = read_node(reader, depth, false);
        if (!item)
            break;
        WF_APPEND(reader->arena, list->items, list->count, item);
        wf_list_add(&values, item->value);
        list->holds_broken |= item->holds_broken;
    }
    return false;
}

struct mapping_builder {
    struct wf_yaml *node;
    struct wf_object_builder values;
    struct wf_map keys; /* empty while they are few */
    const struct wf_yaml *merged;
    bool has_odd_key;
};

static const struct wf_yaml *find_key(struct mapping_builder *mapping, struct wf_str name) {
    const struct wf_yaml *node = mapping->node;
    if (node->count <= FEW_KEYS) {
        for (size_t i = 0; i < node->count; i++)
            if (wf_str_equal(node->keys[i]->text, name))
                return node->keys[i];
        return NULL;
    }
    for (size_t i = mapping->keys.count; i < node->count; i++)
        wf_map_put(&mapping->keys, node->keys[i]->text.ptr, node->keys[i]);
    return wf_map_get(&mapping->keys, name.ptr);
}

/* Returns the earlier key of the same name, if there is one, and then adds nothing. */
static const struct wf_yaml *add_member(struct mapping_builder *mapping, const struct wf_yaml *key,
                                        const struct wf_yaml *item) {
    const struct wf_yaml *earlier = find_key(mapping, key->text);
    if (earlier)
        return earlier;
    struct wf_yaml *node = mapping->node;
    size_t key_count = node->count;
    WF_APPEND(mapping->values.arena, node->keys, key_count, key);
    WF_APPEND(mapping->values.arena, node->items, node->count, item);
    wf_object_put_borrowed(&mapping->values, key->text, item->value);
    node->holds_broken |= item->holds_broken;
    return NULL;
}

static void merge(struct reader *reader, struct mapping_builder *mapping) {
    const bool several = wf_yaml_is(mapping->merged, WF_LIST);
    for (size_t i = 0; i < (several ? mapping->merged->count : 1); i++) {
        const struct wf_yaml *from = several ? mapping->merged->items[i] : mapping->merged;
        if (wf_yaml_is(from, WF_OBJECT)) {
            for (size_t k = 0; k < from->count; k++)
                add_member(mapping, from->keys[k], from->items[k]);
            continue;
        }
        if (!from->broken)
            wf_diags_error(reader->diags, from->span, "'<<' merges a mapping or a list of them");
        mapping->has_odd_key = true;
    }
}

static void refuse_key(struct reader *reader, const struct wf_yaml *mapping,
                       const struct wf_yaml *key) {
    const char *start = reader->source->text.ptr + mapping->span.start;
    if (key->broken)
        return;
    if (key->text.ptr) {
        wf_diags_error(reader->diags, key->span, "a key cannot hold a NUL character");
    } else if (start[0] == '{' && start[1] == '{') {
        const struct wf_span braces = {reader->source, mapping->span.start, key->span.end + 1};
        wf_diags_error(reader->diags, braces, "'{{ }}' is not an expression");
        wf_diags_hint(reader->diags, "an expression starts with a dollar sign: ${{ ... }}");
    } else {
        wf_diags_error(reader->diags, key->span, "a key must be text, not a list or a mapping");
    }
}

static bool read_member(struct reader *reader, struct mapping_builder *mapping, size_t depth) {
    const struct wf_yaml *key = read_node(reader, depth, true);
    const struct wf_yaml *item = key && advance(reader) ? read_node(reader, depth, false) : NULL;
    if (!item)
        return false;
    if (key->broken || !key->text.ptr || strlen(key->text.ptr) != key->text.len) {
        refuse_key(reader, mapping->node, key);
        mapping->has_odd_key = true;
        return true;
    }
    const bool merges = key->style == WF_YAML_PLAIN && strcmp(key->text.ptr, "<<") == 0;
    const struct wf_yaml *earlier = merges ? mapping->merged : add_member(mapping, key, item);
    if (earlier) {
        wf_diags_error(reader->diags, key->span, "duplicate key '%s'", key->text.ptr);
        if (merges)
            wf_diags_hint(reader->diags, "merge several mappings as a list: <<: [*a, *b]");
        wf_diags_hint(reader->diags, "it is first given on line %d",
                      wf_span_loc(earlier->span).line);
    } else if (merges) {
        mapping->merged = item;
    }
    return true;
}

static bool read_mapping(struct reader *reader, struct wf_yaml *node, size_t depth) {
    struct wf_arena scratch = {0};
    struct mapping_builder mapping = {
        .node = node, .values = {.arena = reader->arena}, .keys = {.arena = &scratch}};
    bool ok = advance(reader);
    while (ok && reader->event.type != YAML_MAPPING_END_EVENT)
        ok = read_member(reader, &mapping, depth) && advance(reader);
    if (ok && mapping.merged)
        merge(reader, &mapping);
    node->value = wf_object_done(&mapping.values);
    if (mapping.has_odd_key)
        mark_broken(node);
    wf_arena_release(&scratch);
    return ok;
}

/* An event's place starts at its anchor; a node's starts at its content. */
static void skip_anchor(struct wf_span *span, const char *anchor) {
    const char *text = span->source->text.ptr;
    size_t at = span->start + 1 + strlen(anchor);
    while (at < span->end && strchr(" \t\n#", text[at]))
        at += text[at] == '#' ? strcspn(text + at, "\n") : 1;
    span->start = at < span->end ? (uint32_t)at : span->end;
}

static void refuse_tag(struct reader *reader, struct wf_span span) {
    span.end = span.start + (uint32_t)strcspn(reader->source->text.ptr + span.start, " \n");
    wf_diags_error(reader->diags, span, "YAML tags are not supported");
    wf_diags_hint(reader->diags, "if it is text that starts with '!', put it in quotes");
}

/* Reads the node that the current event starts, and stops at its last event. */
static const struct wf_yaml *read_node(struct reader *reader, size_t depth, bool is_key) {
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    const bool is_scalar = event->type == YAML_SCALAR_EVENT;
    if (!is_scalar && depth == WF_MAX_YAML_DEPTH)
        return too_deep(reader);

    /* The three kinds of event start with the same two fields. */
    const char *name = wf_strdup(reader->arena, (const char *)event->data.scalar.anchor);
    const bool tagged = event->data.scalar.tag != NULL;
    const struct extent before = reader->read;
    struct wf_yaml *node = WF_NEW(reader->arena, struct wf_yaml);
    node->span = event_span(reader);
    if (++reader->read.nodes > WF_MAX_YAML_NODES) {
        wf_diags_error(reader->diags, node->span, "the file holds more than %d keys and values",
                       WF_MAX_YAML_NODES);
        wf_diags_hint(reader->diags, "keep bulk data in a file of its own, and pass its path");
        return NULL;
    }
    if (tagged)
        refuse_tag(reader, node->span);
    else if (name)
        skip_anchor(&node->span, name);

    if (is_scalar)
        read_scalar(reader, node, is_key);
    else if (!(event->type == YAML_SEQUENCE_START_EVENT ? read_list : read_mapping)(reader, node,
                                                                                    depth + 1))
        return NULL;
    node->span.end = offset_of(reader, event->end_mark);
    if (tagged)
        mark_broken(node);
    if (name) {
        struct anchor *anchor = WF_NEW(reader->arena, struct anchor);
        *anchor = (struct anchor){
            node, {reader->read.nodes - before.nodes, reader->read.bytes - before.bytes}};
        wf_map_put(&reader->anchors, name, anchor);
    }
    return node;
}

static bool advance_twice(struct reader *reader) {
    const bool first = advance(reader);
    return first && advance(reader);
}

static const struct wf_yaml *read_document(struct reader *reader) {
    if (!advance_twice(reader))
        return NULL;
    if (reader->event.type == YAML_STREAM_END_EVENT) {
        struct wf_yaml *empty = WF_NEW(reader->arena, struct wf_yaml);
        *empty = (struct wf_yaml){
            .value = wf_null(), .span = {reader->source, 0, 0}, .text = wf_str_of("")};
        return empty;
    }
    const struct wf_yaml *root = advance(reader) ? read_node(reader, 0, false) : NULL;
    if (!root || !advance_twice(reader))
        return NULL;
    if (reader->event.type != YAML_STREAM_END_EVENT) {
        wf_diags_error(reader->diags, event_span(reader), "a file holds one YAML document");
        wf_diags_hint(reader->diags, "remove this '---', or move what follows to another file");
    }
    return root;
}

/* libyaml ends a line at these, unlike YAML 1.2 and editors: a comment could hide a key. */
static bool refuse_hidden_breaks(const struct wf_source *source, struct wf_diags *diags) {
    static const struct {
        const char *bytes, *code;
    } breaks[] = {{"\xC2\x85", "0085"}, {"\xE2\x80\xA8", "2028"}, {"\xE2\x80\xA9", "2029"}};
    for (size_t i = 0; i < WF_COUNT(breaks); i++) {
        const char *found = strstr(source->text.ptr, breaks[i].bytes);
        if (!found)
            continue;
        const uint32_t at = (uint32_t)(found - source->text.ptr);
        wf_diags_error(diags, (struct wf_span){source, at, at}, "an invisible line break, U+%s",
                       breaks[i].code);
        wf_diags_hint(diags, "remove it, or write it as \\u%s in double quotes", breaks[i].code);
        return true;
    }
    return false;
}

const struct wf_yaml *wf_yaml_parse(struct wf_arena *arena, const struct wf_source *source,
                                    struct wf_diags *diags) {
    struct reader reader = {
        .arena = arena, .source = source, .diags = diags, .anchors = {.arena = arena}};
    if (refuse_hidden_breaks(source, diags))
        return NULL;
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)source->text.ptr,
                                 source->text.len);
    const struct wf_yaml *root = read_document(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}

static const struct wf_yaml *find(const struct wf_yaml *mapping, const char *key, bool wants_key) {
    for (size_t i = 0; wf_yaml_is(mapping, WF_OBJECT) && i < mapping->count; i++)
        if (strcmp(mapping->keys[i]->text.ptr, key) == 0)
            return wants_key ? mapping->keys[i] : mapping->items[i];
    return NULL;
}

const struct wf_yaml *wf_yaml_get(const struct wf_yaml *mapping, const char *key) {
    return find(mapping, key, false);
}

const struct wf_yaml *wf_yaml_key(const struct wf_yaml *mapping, const char *key) {
    return find(mapping, key, true);
}
