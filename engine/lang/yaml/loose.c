#include "lang/yaml/loose.h"

#include "base/map.h"
#include "lang/yaml/yaml.h"

#include <stdlib.h>
#include <yaml.h>

struct reader {
    struct wf_arena *arena;
    struct wf_error *err;
    yaml_parser_t parser;
    yaml_event_t event;
    struct wf_map anchors;
    size_t merged; /* members that `<<` has copied */
};

static void *refuse(struct reader *reader, const char *problem, yaml_mark_t mark) {
    wf_error_set(reader->err, WF_ERR_INPUT, "%s at line %zu, column %zu", problem, mark.line + 1,
                 mark.column + 1);
    return NULL;
}

static bool advance(struct reader *reader) {
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return true;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR)
        return WF_FAIL(reader->err, WF_ERR_INPUT, "%s at byte %zu", problem,
                       parser->problem_offset);
    return refuse(reader, problem, parser->problem_mark);
}

static const struct wf_value *read_scalar(struct reader *reader, bool is_key) {
    const yaml_event_t *event = &reader->event;
    const struct wf_value *text =
        wf_string_n(reader->arena, (struct wf_str){(const char *)event->data.scalar.value,
                                                   event->data.scalar.length});
    if (is_key || event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
        wf_text_equal((const char *)event->data.scalar.tag, YAML_STR_TAG))
        return text;
    const struct wf_value *value =
        wf_yaml_type_scalar(reader->arena, &(struct wf_yaml){.value = text, .text = text->string},
                            &(struct wf_diags){.arena = reader->arena});
    return value ? value : wf_float(reader->arena, strtod(text->string.ptr, NULL));
}

static const struct wf_value *read_node(struct reader *reader, int depth, bool is_key);

static const struct wf_value *read_list(struct reader *reader, int depth) {
    struct wf_list_builder items = {.arena = reader->arena};
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return wf_list_done(&items);
        const struct wf_value *item = read_node(reader, depth, false);
        if (!item)
            break;
        wf_list_add(&items, item);
    }
    return NULL;
}

static const struct wf_value *with_merged(struct reader *reader, const struct wf_value *own) {
    const struct wf_value *merged = wf_get(own, "<<");
    if (!merged)
        return own;
    const struct wf_value *all =
        merged->type == WF_LIST ? merged : WF_LIST_OF(reader->arena, merged);
    struct wf_object_builder whole = {.arena = reader->arena};
    for (size_t i = all->count; i-- > 0;) {
        reader->merged += wf_count(all->items[i]);
        if (reader->merged > WF_MAX_ALIAS_NODES)
            return refuse(reader, "'<<' merges more than 1,000,000 keys", reader->event.start_mark);
        if (wf_is(all->items[i], WF_OBJECT))
            wf_object_put_all(&whole, all->items[i]);
    }
    wf_object_put_all(&whole, wf_with(reader->arena, own, "<<", NULL));
    return wf_object_done(&whole);
}

static const struct wf_value *read_mapping(struct reader *reader, int depth) {
    struct wf_object_builder members = {.arena = reader->arena};
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return with_merged(reader, wf_object_done(&members));
        const struct wf_value *key = read_node(reader, depth, true);
        const struct wf_value *value =
            key && advance(reader) ? read_node(reader, depth, false) : NULL;
        if (!value)
            break;
        if (key->type == WF_STRING)
            wf_object_put_borrowed(&members, key->string, value);
    }
    return NULL;
}

/* Reads the node that the current event starts, and stops at its last event. */
static const struct wf_value *read_node(struct reader *reader, int depth, bool is_key) {
    static const char too_deep[] = "nesting deeper than 128 levels";
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT) {
        const struct wf_value *value =
            wf_map_get(&reader->anchors, (const char *)event->data.alias.anchor);
        if (!value)
            return refuse(reader, "an alias with no anchor above it", event->start_mark);
        return depth + value->depth > WF_MAX_DEPTH ? refuse(reader, too_deep, event->start_mark)
                                                   : value;
    }
    if (event->type != YAML_SCALAR_EVENT && depth == WF_MAX_DEPTH)
        return refuse(reader, too_deep, event->start_mark);
    /* The three kinds of event start with the same field. */
    const char *anchor = wf_strdup(reader->arena, (const char *)event->data.scalar.anchor);
    const struct wf_value *value = event->type == YAML_SCALAR_EVENT ? read_scalar(reader, is_key)
                                   : event->type == YAML_SEQUENCE_START_EVENT
                                       ? read_list(reader, depth + 1)
                                       : read_mapping(reader, depth + 1);
    if (anchor && value)
        wf_map_put(&reader->anchors, anchor, value);
    return value;
}

const struct wf_value *wf_yaml_parse_loosely(struct wf_arena *arena, struct wf_str bytes,
                                             struct wf_error *err) {
    struct reader reader = {.arena = arena, .err = err, .anchors.arena = arena};
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)bytes.ptr, bytes.len);
    bool ok = advance(&reader);
    while (ok && (reader.event.type == YAML_STREAM_START_EVENT ||
                  reader.event.type == YAML_DOCUMENT_START_EVENT))
        ok = advance(&reader);
    const struct wf_value *root = !ok ? NULL
                                  : reader.event.type == YAML_STREAM_END_EVENT
                                      ? wf_null()
                                      : read_node(&reader, 0, false);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}
