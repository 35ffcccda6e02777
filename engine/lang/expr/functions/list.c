#include "base/calendar.h"
#include "lang/expr/evaluator.h"
#include "lang/expr/functions/functions.h"
#include "lang/expr/loops.h"

static const struct wf_value *list_of(const struct wf_call *call, const struct wf_value **items,
                                      size_t count) {
    return items ? wf_list(call->arena, items, count) : NULL;
}

/* The same without the NULLs. */
static const struct wf_value *list_of_kept(const struct wf_call *call,
                                           const struct wf_value **items, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; items && i < count; i++)
        if (items[i])
            items[kept++] = items[i];
    return list_of(call, items, kept);
}

const struct wf_value *wf_fn_len(const struct wf_call *call) {
    const struct wf_value *value = call->args[0];
    return wf_int(call->arena, (int64_t)(value->type == WF_STRING ? wf_utf8_count(value->string)
                                                                  : value->count));
}

const struct wf_value *wf_fn_keys(const struct wf_call *call) {
    const size_t bytes = call->args[0]->count * sizeof(struct wf_value);
    return wf_call_has_room(call, bytes) ? wf_keys_of(call->arena, call->args[0]) : NULL;
}

const struct wf_value *wf_fn_values(const struct wf_call *call) {
    const struct wf_value *object = call->args[0], **values = wf_call_items(call, object->count);
    for (size_t i = 0; values && i < object->count; i++)
        values[i] = object->members[i].value;
    return list_of(call, values, object->count);
}

const struct wf_value *wf_fn_merge(const struct wf_call *call) {
    struct wf_object_builder merged = {.arena = call->arena};
    for (size_t i = 0; i < call->count; i++) {
        const struct wf_value *object = call->args[i];
        if (!wf_call_has_room(call, (merged.count + object->count) * sizeof(struct wf_member)))
            return NULL;
        for (size_t j = 0; j < object->count; j++)
            wf_object_put_borrowed(&merged, object->members[j].key, object->members[j].value);
    }
    return wf_object_done(&merged);
}

const struct wf_value *wf_fn_contains(const struct wf_call *call) {
    const struct wf_value *whole = call->args[0], *part = call->args[1];
    if (whole->type == WF_LIST)
        return wf_loop_contains(call->evaluator, call->node, part, whole);
    if (wf_op_types(WF_OP_IN, wf_types_of(part), wf_types_of(whole)))
        return wf_op_apply(call->arena, WF_OP_IN, part, whole, NULL);
    if (part->type == WF_NULL && call->lenient)
        return part;
    return wf_call_fault(
        call, wf_fault_type(call->arena, "argument 2 of contains", WF_T_STRING, wf_types_of(part)));
}

const struct wf_value *wf_fn_pluck(const struct wf_call *call) {
    const struct wf_value *list = call->args[0], *key = call->args[1];
    const bool may_lack = call->lenient || call->node->operands[1].node->names_declared_field;
    const struct wf_value **fields = wf_call_items(call, list->count);
    for (size_t i = 0; fields && i < list->count; i++) {
        const struct wf_value *item = list->items[i], *field = wf_get_n(item, key->string);
        fields[i] = wf_or_null(field);
        if (field || item->type == WF_NULL || (item->type == WF_OBJECT && may_lack))
            continue;
        const char *name = wf_format(call->arena, "item %zu", i);
        return wf_call_fault(
            call, item->type == WF_OBJECT
                      ? wf_fault_missing(call->arena, name, key->string.ptr, item)
                      : wf_fault_type(call->arena, name, WF_T_OBJECT, wf_types_of(item)));
    }
    return list_of(call, fields, list->count);
}

const struct wf_value *wf_fn_where(const struct wf_call *call) {
    const struct wf_candidates found = wf_loop_where(call);
    if (found.positions) {
        const struct wf_value **items = wf_call_items(call, found.count);
        for (size_t i = 0; items && i < found.count; i++)
            items[i] = call->args[0]->items[found.positions[i]];
        return list_of(call, items, found.count);
    }
    const struct wf_value *fields = wf_fn_pluck(call);
    if (!fields || !wf_call_spend(call, fields))
        return NULL;
    const struct wf_value **items = wf_call_items(call, fields->count);
    for (size_t i = 0; items && i < fields->count; i++)
        if (wf_value_equal(fields->items[i], call->args[2]))
            items[i] = call->args[0]->items[i];
    return list_of_kept(call, items, fields->count);
}

const struct wf_value *wf_fn_flatten(const struct wf_call *call) {
    const struct wf_value *list = call->args[0];
    size_t total = 0, used = 0;
    for (size_t i = 0; i < list->count; i++)
        total += list->items[i]->type == WF_LIST ? list->items[i]->count : 1;
    if (!wf_call_can_build(call, WF_LIST, total))
        return NULL;
    const struct wf_value **items = WF_NEW_ARRAY(call->arena, const struct wf_value *, total);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->type != WF_LIST)
            items[used++] = list->items[i];
        for (size_t j = 0; wf_at(list->items[i], j); j++)
            items[used++] = list->items[i]->items[j];
    }
    return wf_list(call->arena, items, total);
}

static size_t clamp_position(int64_t position, size_t count) {
    if (position < 0)
        position += (int64_t)count;
    return position < 0 ? 0 : (size_t)position > count ? count : (size_t)position;
}

static const char *skip_characters(const char *text, size_t count) {
    for (; count; count--)
        do
            text++;
        while (wf_continues_character(*text));
    return text;
}

const struct wf_value *wf_fn_slice(const struct wf_call *call) {
    const struct wf_value *whole = call->args[0];
    const size_t count = (size_t)wf_fn_len(call)->integer;
    const size_t start = clamp_position(call->args[1]->integer, count);
    const size_t end = call->count > 2 ? clamp_position(call->args[2]->integer, count) : count;
    const size_t length = end > start ? end - start : 0;
    if (whole->type == WF_LIST)
        return length ? wf_list(call->arena, whole->items + start, length) : wf_empty_list();
    const char *from = skip_characters(whole->string.ptr, start);
    const struct wf_str part = {from, (size_t)(skip_characters(from, length) - from)};
    return wf_call_has_room(call, part.len) ? wf_string_n(call->arena, part) : NULL;
}

const struct wf_value *wf_fn_first(const struct wf_call *call) {
    return wf_or_null(wf_at(call->args[0], 0));
}

const struct wf_value *wf_fn_last(const struct wf_call *call) {
    return wf_or_null(wf_at(call->args[0], call->args[0]->count - 1));
}

const struct wf_value *wf_fn_reverse(const struct wf_call *call) {
    const struct wf_value *list = call->args[0], **items = wf_call_items(call, list->count);
    for (size_t i = 0; items && i < list->count; i++)
        items[i] = list->items[list->count - 1 - i];
    return list_of(call, items, list->count);
}

const struct wf_value *wf_fn_compact(const struct wf_call *call) {
    const struct wf_value *list = call->args[0], **items = wf_call_items(call, list->count);
    for (size_t i = 0; items && i < list->count; i++)
        if (list->items[i]->type != WF_NULL)
            items[i] = list->items[i];
    return list_of_kept(call, items, list->count);
}

/* NULL when the run has no memory for them, and for as many again that qsort takes. */
static const size_t *sorted_positions(const struct wf_call *call, const struct wf_value *keys) {
    if (!wf_call_has_room(call, 2 * keys->count * sizeof(size_t)))
        return NULL;
    const uint64_t rounds = 64 - (uint64_t)__builtin_clzll(keys->count | 1);
    if (!wf_spend(call->evaluator, call->node, keys->count * rounds / 2))
        return NULL;
    size_t *positions = WF_NEW_ARRAY(call->arena, size_t, keys->count);
    wf_list_ranking(keys, positions);
    return positions;
}

/* Whether the values that are not null are all numbers or all strings. */
static bool expect_ordered(const struct wf_call *call, const struct wf_value *const *values,
                           size_t count, const char *object_hint) {
    unsigned types = 0;
    for (size_t i = 0; i < count; i++)
        types |= wf_types_of(values[i]) & WF_T_PRESENT;
    if (types == WF_T_STRING || !(types & ~(unsigned)WF_T_NUMBER))
        return true;
    const char *message =
        wf_format(call->arena, "it needs all numbers or all strings, but a value here is %s",
                  wf_types_phrase(call->arena, types));
    return wf_call_fault(call,
                         (struct wf_fault){message, types == WF_T_OBJECT ? object_hint : NULL});
}

/* `keys`, or their instants if all that are not null are times. */
static const struct wf_value *in_time_order(const struct wf_call *call,
                                            const struct wf_value *keys) {
    struct wf_list_builder instants = {.arena = call->arena};
    for (size_t i = 0; i < keys->count; i++) {
        const struct wf_value *key = keys->items[i];
        struct wf_time time;
        if (key->type == WF_NULL)
            wf_list_add(&instants, key);
        else if (key->type == WF_STRING && wf_time_read(key->string, &time) && time.has_clock)
            wf_list_add(&instants, WF_LIST_OF(call->arena, wf_int(call->arena, time.seconds),
                                              wf_int(call->arena, time.nanoseconds)));
        else
            return keys;
    }
    return wf_list_done(&instants);
}

/* Keys that are lists order the items by their first items, then by their second ones. */
static const struct wf_value *sort_keys(const struct wf_call *call, const struct wf_value *keys) {
    const struct wf_value *first = wf_at(keys, 0);
    if (!wf_passed_function(call->node) || !wf_is(first, WF_LIST))
        return expect_ordered(call, keys->items, keys->count, "write sort(list, 'field')")
                   ? in_time_order(call, keys)
                   : NULL;
    const size_t width = first->count;
    const struct wf_value **cells = wf_call_items(call, keys->count * width),
                          **rows = cells ? wf_call_items(call, keys->count) : NULL;
    for (size_t i = 0; rows && i < keys->count; i++)
        if (keys->items[i]->type != WF_LIST || keys->items[i]->count != width)
            return wf_call_fail(call, "the key of item %zu is not a list of %zu, as the first is",
                                i, width);
    for (size_t column = 0; rows && column < width; column++) {
        for (size_t i = 0; i < keys->count; i++)
            rows[i] = keys->items[i]->items[column];
        const bool are_flags = keys->count && rows[0]->type == WF_BOOL;
        if (!are_flags && !expect_ordered(call, rows, keys->count, NULL))
            return NULL;
        const struct wf_value *ordered = in_time_order(call, list_of(call, rows, keys->count));
        for (size_t i = 0; i < keys->count; i++)
            cells[i * width + column] = ordered->items[i];
    }
    for (size_t i = 0; rows && i < keys->count; i++)
        rows[i] = wf_list(call->arena, cells + i * width, width);
    return list_of(call, rows, keys->count);
}

const struct wf_value *wf_fn_sort(const struct wf_call *call) {
    const struct wf_value *list = call->args[0],
                          *keys = call->count > 1 ? wf_call_keys(call) : list;
    keys = keys && wf_call_spend(call, keys) ? sort_keys(call, keys) : NULL;
    if (!keys)
        return NULL;
    const size_t *positions = sorted_positions(call, keys);
    const struct wf_value **items = positions ? wf_call_items(call, list->count) : NULL;
    for (size_t i = 0; items && i < list->count; i++)
        items[i] = list->items[positions[i]];
    return list_of(call, items, list->count);
}

const struct wf_value *wf_fn_unique(const struct wf_call *call) {
    const struct wf_value *list = call->args[0];
    const size_t *positions = sorted_positions(call, list);
    const struct wf_value **firsts = positions ? wf_call_items(call, list->count) : NULL;
    for (size_t i = 0; firsts && i < list->count; i++)
        if (i == 0 || !wf_value_equal(list->items[positions[i - 1]], list->items[positions[i]]))
            firsts[positions[i]] = list->items[positions[i]];
    return list_of_kept(call, firsts, list->count);
}

static const struct wf_value *extreme(const struct wf_call *call, bool greatest) {
    const bool of_list = call->count == 1;
    if (of_list && call->args[0]->type != WF_LIST)
        return wf_call_fault(call, wf_fault_type(call->arena, "a lone argument", WF_T_LIST,
                                                 wf_types_of(call->args[0])));
    const struct wf_value *const *values = of_list ? call->args[0]->items : call->args;
    const size_t count = of_list ? call->args[0]->count : call->count;
    if (!expect_ordered(call, values, count, NULL))
        return NULL;
    const struct wf_value *best = count ? values[0] : wf_null();
    for (size_t i = 1; i < count; i++) {
        const int order = wf_order(values[i], best);
        if (greatest ? order > 0 : order < 0)
            best = values[i];
    }
    return best;
}

const struct wf_value *wf_fn_min(const struct wf_call *call) { return extreme(call, false); }

const struct wf_value *wf_fn_max(const struct wf_call *call) { return extreme(call, true); }

const struct wf_value *wf_fn_range(const struct wf_call *call) {
    const int64_t start = call->count > 1 ? call->args[0]->integer : 0;
    const int64_t end = call->args[call->count > 1]->integer;
    const int64_t step = call->count > 2 ? call->args[2]->integer : 1;
    if (step == 0)
        return wf_call_fail(call, "the step is 0");
    if (step > 0 ? start >= end : start <= end)
        return wf_empty_list();
    /* Unsigned, since the span of two integers may not be one. */
    const uint64_t span =
        step > 0 ? (uint64_t)end - (uint64_t)start : (uint64_t)start - (uint64_t)end;
    const uint64_t count = (span - 1) / (step > 0 ? (uint64_t)step : -(uint64_t)step) + 1;
    const struct wf_value **items =
        wf_call_can_build(call, WF_LIST, count) ? wf_call_items(call, count) : NULL;
    for (uint64_t i = 0; items && i < count; i++) {
        if (i % 1024 == 0 && !wf_call_has_room(call, 0))
            return NULL;
        items[i] = wf_int(call->arena, (int64_t)((uint64_t)start + i * (uint64_t)step));
    }
    return list_of(call, items, count);
}
