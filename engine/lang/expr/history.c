#include "lang/expr/history_parts.h"

#include <assert.h>
#include <stdlib.h>

struct wf_history *wf_history_new(void) {
    struct wf_history *history = wf_calloc(1, sizeof *history);
    history->tools.arena = history->messages.arena = history->shown.arena = history->folds.arena =
        history->whole_messages.arena = &history->arena;
    return history;
}

void wf_history_free(struct wf_history *history) {
    if (!history)
        return;
    if (history->locale)
        freelocale(history->locale);
    wf_arena_release(&history->arena);
    free(history->open);
    free(history);
}

void wf_history_forgo_indexes(struct wf_history *history) { history->forgoes_indexes = true; }

void wf_history_add_message(struct wf_history *history, struct wf_str text) {
    wf_list_add(&history->messages, wf_string_n(&history->arena, text));
}

static const struct wf_value *call_value(struct wf_arena *arena, const struct wf_value *tool,
                                         const struct wf_value *args, const struct wf_value *output,
                                         const struct wf_value *time) {
    struct wf_object_builder call = {.arena = arena};
    wf_object_put_borrowed(&call, wf_str_of("tool"), tool);
    wf_object_put_borrowed(&call, wf_str_of("args"), args);
    wf_object_put_borrowed(&call, wf_str_of("output"), output);
    wf_object_put_borrowed(&call, wf_str_of("time"), time);
    return wf_object_done(&call);
}

size_t wf_history_begin(struct wf_history *history, const char *tool, const struct wf_value *args,
                        const char *time) {
    struct wf_arena *arena = &history->arena;
    struct wf_past_tool *own = wf_map_get(&history->tools, tool);
    if (!own) {
        own = WF_NEW(arena, struct wf_past_tool);
        own->name = wf_string(arena, tool);
        wf_map_put(&history->tools, tool, own);
    }
    WF_APPEND(arena, own->calls.items, own->calls.count, history->call_count);
    const struct wf_value *name = own->name;
    const struct wf_past_call call = {
        .tool = name,
        .value = call_value(arena, name, args ? wf_value_copy(arena, args) : wf_empty_object(),
                            wf_null(), wf_or_null(wf_string(arena, time)))};
    if (history->open_count == history->open_room) {
        history->open_room = 2 * history->open_room + 8;
        history->open = wf_realloc(history->open, history->open_room, sizeof *history->open);
    }
    history->open[history->open_count++] = history->call_count;
    WF_APPEND(arena, history->calls, history->call_count, call);
    return history->call_count - 1;
}

void wf_history_count(struct wf_history *history, size_t call, bool counts) {
    history->calls[call].counts = counts;
}

static void close_call(struct wf_history *history, size_t call, bool counts) {
    size_t at = history->open_count;
    while (at > 0 && history->open[at - 1] != call)
        at--;
    assert(at > 0);
    history->open[at - 1] = history->open[--history->open_count];
    history->calls[call].counts = counts;
}

void wf_history_succeed(struct wf_history *history, size_t call, const struct wf_value *output) {
    struct wf_arena *arena = &history->arena;
    struct wf_past_call *past = &history->calls[call];
    close_call(history, call, true);
    past->value = call_value(arena, past->tool, wf_get(past->value, "args"),
                             wf_value_copy(arena, wf_or_null(output)), wf_get(past->value, "time"));
    WF_APPEND(arena, history->succeeded.items, history->succeeded.count, call);
}

void wf_history_add_spelling(struct wf_history *history, const struct wf_value *text) {
    history->calls[history->call_count - 1].spelling = wf_value_copy(&history->arena, text);
}

void wf_history_drop(struct wf_history *history, size_t call) { close_call(history, call, false); }

static void put_tagged(struct wf_buf *key, char tag, const void *bytes, size_t length) {
    wf_buf_add(key, &tag, 1);
    wf_buf_add(key, bytes, length);
}

static void put_text(struct wf_buf *key, struct wf_str text) {
    put_tagged(key, 's', &text.len, sizeof text.len);
    wf_buf_add(key, text.ptr, text.len);
}

static int by_key(const void *a, const void *b) {
    return wf_str_compare(((const struct wf_member *)a)->key, ((const struct wf_member *)b)->key);
}

static void put_members(struct wf_buf *key, const struct wf_value *object) {
    struct wf_member *sorted = wf_calloc(object->count, sizeof *sorted);
    memcpy(sorted, object->members, object->count * sizeof *sorted);
    qsort(sorted, object->count, sizeof *sorted, by_key);
    for (size_t i = 0; i < object->count; i++) {
        put_text(key, sorted[i].key);
        wf_put_value_key(key, sorted[i].value);
    }
    free(sorted);
}

void wf_put_value_key(struct wf_buf *key, const struct wf_value *value) {
    int64_t integer;
    if (wf_as_integer(value, &integer)) {
        put_tagged(key, 'i', &integer, sizeof integer);
    } else if (value->type == WF_FLOAT) {
        put_tagged(key, 'f', &value->number, sizeof value->number);
    } else if (value->type == WF_STRING) {
        put_text(key, value->string);
    } else if (value->type == WF_LIST || value->type == WF_OBJECT) {
        put_tagged(key, value->type == WF_LIST ? 'l' : 'o', &value->count, sizeof value->count);
        for (size_t i = 0; wf_at(value, i); i++)
            wf_put_value_key(key, value->items[i]);
        if (value->type == WF_OBJECT && value->count)
            put_members(key, value);
    } else {
        wf_buf_puts(key, value->type == WF_NULL ? "n" : value->boolean ? "y" : "x");
    }
}
