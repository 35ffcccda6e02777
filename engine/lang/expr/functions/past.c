/* calls(), messages() and shown(). */
#include "lang/expr/evaluator.h"
#include "lang/expr/functions/functions.h"
#include "lang/expr/history_parts.h"

static struct wf_history *history_of(const struct wf_call *call) {
    return call->evaluator->env->history;
}

/* It merges the tools' own lists, so the calls of other tools cost nothing. */
const struct wf_value *wf_fn_calls(const struct wf_call *call) {
    const struct wf_history *history = history_of(call);
    struct wf_positions *lists = NULL;
    size_t list_count = 0, left = 0, count = 0;
    for (size_t i = 0; i < history->tools.capacity; i++) {
        const struct wf_past_tool *tool = history->tools.entries[i].pointer;
        const struct wf_value *wanted = call->node->history->tools;
        if (!history->tools.entries[i].key.ptr || (wanted && !wf_list_has(wanted, tool->name)))
            continue;
        WF_APPEND(call->arena, lists, list_count, tool->calls);
        left += tool->calls.count;
    }
    const struct wf_value **items = wf_call_items(call, left);
    while (items && list_count) {
        struct wf_positions *oldest = lists;
        for (size_t i = 1; i < list_count; i++)
            oldest = *lists[i].items < *oldest->items ? &lists[i] : oldest;
        const struct wf_past_call *past = &history->calls[*oldest->items++];
        if (past->counts)
            items[count++] = past->value;
        if (!--oldest->count)
            *oldest = lists[--list_count];
    }
    return items ? wf_list(call->arena, items, count) : NULL;
}

const struct wf_value *wf_fn_messages(const struct wf_call *call) {
    const struct wf_list_builder *messages = &history_of(call)->messages;
    return wf_list(call->arena, messages->items, messages->count);
}

/* A long text is rarely asked for, and its key would be one more copy of it. */
static bool is_indexed(const struct wf_value *value) {
    enum { LONGEST_INDEXED = 256 };
    return value->type != WF_LIST && value->type != WF_OBJECT &&
           wf_value_fits(value, LONGEST_INDEXED);
}

struct giver {
    struct wf_past_call call;
    const struct giver *next;
};

static void index_output(struct wf_history *history, const struct wf_past_call *call,
                         const struct wf_value *value, struct wf_buf *key) {
    for (size_t i = 0; i < wf_count(value); i++)
        index_output(history, call, wf_child(value, i), key);
    if (!is_indexed(value))
        return;
    wf_buf_truncate(key, 0);
    wf_put_value_key(key, value);
    struct wf_map_entry *entry =
        wf_map_entry(&history->shown, (struct wf_str){key->data, key->length});
    for (const struct giver *giver = entry->pointer; giver; giver = giver->next)
        if (giver->call.tool == call->tool)
            return;
    struct giver *giver = WF_NEW(&history->arena, struct giver);
    *giver = (struct giver){*call, entry->pointer};
    entry->pointer = giver;
}

static bool look_up(struct wf_history *history, const struct wf_value *sought,
                    const struct wf_value *tools) {
    struct wf_buf key = {0};
    for (; history->shown_count < history->succeeded.count; history->shown_count++) {
        const struct wf_past_call *past =
            &history->calls[history->succeeded.items[history->shown_count]];
        index_output(history, past, wf_get(past->value, "output"), &key);
        if (past->spelling)
            index_output(history, past, past->spelling, &key);
    }
    wf_buf_truncate(&key, 0);
    wf_put_value_key(&key, sought);
    const struct wf_map_entry *entry =
        wf_map_find(&history->shown, (struct wf_str){key.data, key.length});
    wf_buf_free(&key);
    const struct giver *giver = entry ? entry->pointer : NULL;
    while (giver && !wf_is_call_of(&giver->call, tools))
        giver = giver->next;
    return giver != NULL;
}

static bool holds(const struct wf_value *whole, const struct wf_value *sought) {
    bool is_found = wf_value_equal(whole, sought);
    for (size_t i = 0; !is_found && i < wf_count(whole); i++)
        is_found = holds(wf_child(whole, i), sought);
    return is_found;
}

const struct wf_value *wf_fn_shown(const struct wf_call *call) {
    struct wf_history *history = history_of(call);
    const struct wf_value *sought = call->args[0], *tools = call->node->history->tools;
    if (sought->type == WF_NULL)
        return wf_bool(false);
    if (is_indexed(sought) && !history->forgoes_indexes)
        return wf_bool(look_up(history, sought, tools));
    for (size_t i = 0; i < history->succeeded.count; i++) {
        const struct wf_past_call *past = &history->calls[history->succeeded.items[i]];
        if (!wf_is_call_of(past, tools))
            continue;
        if (!wf_call_spend(call, past->value))
            return NULL;
        if (holds(wf_get(past->value, "output"), sought) ||
            (past->spelling && holds(past->spelling, sought)))
            return wf_bool(true);
    }
    return wf_bool(false);
}
