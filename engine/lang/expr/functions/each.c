/* The functions that take a function, and those that make pairs for them. */
#include "base/json.h"
#include "base/map.h"
#include "lang/expr/functions/functions.h"
#include "lang/expr/loops.h"

static bool search(const struct wf_call *call, struct wf_search *wanted) {
    return wf_loop_search(call->evaluator, call->node, call->args[0], call->lenient, wanted);
}

const struct wf_value *wf_fn_map(const struct wf_call *call) {
    return wf_loop_map(call->evaluator, call->node, call->args[0], call->lenient);
}

const struct wf_value *wf_call_keys(const struct wf_call *call) {
    return wf_passed_function(call->node) ? wf_fn_map(call) : wf_fn_pluck(call);
}

const struct wf_value *wf_fn_filter(const struct wf_call *call) {
    struct wf_list_builder items = {.arena = call->arena};
    return search(call, &(struct wf_search){.items = &items}) ? wf_list_done(&items) : NULL;
}

const struct wf_value *wf_fn_count(const struct wf_call *call) {
    struct wf_search all = {0};
    return search(call, &all) ? wf_int(call->arena, (int64_t)all.count) : NULL;
}

const struct wf_value *wf_fn_any(const struct wf_call *call) {
    struct wf_search one = {.stops_at_first = true};
    return search(call, &one) ? wf_bool(one.count > 0) : NULL;
}

const struct wf_value *wf_fn_all(const struct wf_call *call) {
    struct wf_search exception = {.for_false = true, .stops_at_first = true};
    return search(call, &exception) ? wf_bool(exception.count == 0) : NULL;
}

const struct wf_value *wf_fn_find(const struct wf_call *call) {
    struct wf_search first = {.stops_at_first = true};
    return search(call, &first) ? wf_or_null(first.last) : NULL;
}

const struct wf_value *wf_fn_find_last(const struct wf_call *call) {
    struct wf_search last = {.backwards = true, .stops_at_first = true};
    return search(call, &last) ? wf_or_null(last.last) : NULL;
}

/* NULL after a failure. 2.0 is in the group of 2. */
static const struct wf_value *group_name(const struct wf_call *call, const struct wf_value *key,
                                         size_t position) {
    int64_t integer;
    if (wf_types_of(key) & WF_GROUP_KEY)
        return wf_as_integer(key, &integer) ? wf_int(call->arena, integer) : key;
    const char *what = wf_format(call->arena, "the key of item %zu", position);
    return wf_call_fault(call, wf_fault_type(call->arena, what, WF_GROUP_KEY, wf_types_of(key)));
}

const struct wf_value *wf_fn_group_by(const struct wf_call *call) {
    struct group {
        struct wf_str name;
        struct wf_list_builder items;
    } *groups = NULL;
    size_t count = 0;
    struct wf_map places = {.arena = call->arena}; /* in `groups`, from 1 */
    const struct wf_value *keys = wf_call_keys(call);
    if (!keys || !wf_call_spend(call, keys))
        return NULL;
    for (size_t i = 0; i < keys->count; i++) {
        const struct wf_value *key = group_name(call, keys->items[i], i);
        if (!key || !wf_call_has_room(call, 0))
            return NULL;
        struct wf_map_entry *place = wf_map_entry(&places, wf_value_text(call->arena, key));
        if (!place->number) {
            const struct group group = {place->key, {.arena = call->arena}};
            WF_APPEND(call->arena, groups, count, group);
            place->number = (int64_t)count;
        }
        if (groups)
            wf_list_add(&groups[place->number - 1].items, call->args[0]->items[i]);
    }
    struct wf_object_builder object = {.arena = call->arena};
    for (size_t i = 0; i < count; i++)
        wf_object_put_borrowed(&object, groups[i].name, wf_list_done(&groups[i].items));
    return wf_object_done(&object);
}

/* Takes the pairs from two lists of one length. */
static const struct wf_value *pair_up(const struct wf_call *call, const struct wf_value *left,
                                      const struct wf_value *right) {
    const size_t count = left->count;
    if (!wf_call_has_room(call, count * (3 * sizeof(void *) + sizeof(struct wf_value))))
        return NULL;
    const struct wf_value **pairs = WF_NEW_ARRAY(call->arena, const struct wf_value *, 3 * count);
    for (size_t i = 0; i < count; i++) {
        const struct wf_value **pair = pairs + count + 2 * i;
        pair[0] = left->items[i];
        pair[1] = right->items[i];
        pairs[i] = wf_list(call->arena, pair, 2);
    }
    return wf_list(call->arena, pairs, count);
}

const struct wf_value *wf_fn_zip(const struct wf_call *call) {
    const struct wf_value *left = call->args[0], *right = call->args[1];
    if (left->count == right->count)
        return pair_up(call, left, right);
    const char *message = wf_format(call->arena, "one list has %zu item%s, and the other %zu",
                                    left->count, left->count == 1 ? "" : "s", right->count);
    return wf_call_fault(
        call, (struct wf_fault){message, "to leave items out, cut the longer one with slice"});
}

const struct wf_value *wf_fn_entries(const struct wf_call *call) {
    const struct wf_value *keys = wf_fn_keys(call), *values = keys ? wf_fn_values(call) : NULL;
    return values ? pair_up(call, keys, values) : NULL;
}

const struct wf_value *wf_fn_from_entries(const struct wf_call *call) {
    struct wf_object_builder object = {.arena = call->arena};
    for (size_t i = 0; i < call->args[0]->count; i++) {
        const struct wf_value *pair = call->args[0]->items[i];
        if (wf_count(pair) != 2 || !wf_text(wf_at(pair, 0)))
            return wf_call_fail(call, "item %zu is not a pair of a name and a value", i);
        wf_object_put_n(&object, pair->items[0]->string, pair->items[1]);
    }
    return wf_object_done(&object);
}
