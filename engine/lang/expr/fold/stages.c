/* Runs the stages of a chain on some of its items. */
#include "base/calendar.h"
#include "lang/expr/fold/folding.h"
#include "lang/expr/loops.h"

const struct wf_value *wf_stage_apply(const struct wf_folding *f, const struct wf_stage *stage,
                                      const struct wf_value *list) {
    struct wf_evaluator *e = f->e;
    const struct wf_expr_node *node = stage->call;
    if (node->function->takes_condition) {
        struct wf_list_builder kept = {.arena = e->arena};
        struct wf_search search = {.for_false = wf_is_call(node, wf_fn_all), .items = &kept};
        return wf_loop_search(e, node, list, stage->lenient, &search) ? wf_list_done(&kept) : NULL;
    }
    const struct wf_value *args[WF_TYPED_PARAMS] = {list};
    for (size_t i = 1; i < node->count; i++)
        if (!(args[i] = wf_node_eval(e, node->operands[i].node, stage->lenient)))
            return NULL;
    struct wf_call call = {
        e->arena, e->err, e, node, .count = node->count, .lenient = stage->lenient};
    return wf_function_apply(&call, args);
}

static const struct wf_value *take_group(const struct wf_folding *f, const struct wf_stage *stage,
                                         const struct wf_value *groups) {
    const struct wf_value *name =
        wf_is(groups, WF_OBJECT) ? wf_node_eval(f->e, stage->group, stage->lenient) : NULL;
    if (!wf_is(name, WF_STRING))
        return NULL;
    const struct wf_value *group = wf_get_n(groups, name->string);
    return group ? group : wf_empty_list();
}

static bool is_sound_list(const struct wf_value *list) {
    return wf_is(list, WF_LIST) && list->depth <= WF_MAX_DEPTH;
}

const struct wf_value *wf_stages_run(const struct wf_folding *f, const struct wf_value *list,
                                     size_t first, size_t end) {
    for (size_t i = first; is_sound_list(list) && i < end; i++) {
        const struct wf_stage *stage = &f->chain->stages[i];
        list = wf_stage_apply(f, stage, list);
        list = stage->group ? take_group(f, stage, list) : list;
    }
    return is_sound_list(list) ? list : NULL;
}

const struct wf_value *wf_stages_run_calls(const struct wf_folding *f, struct wf_positions calls,
                                           size_t end) {
    const struct wf_value **items = WF_NEW_ARRAY(f->e->arena, const struct wf_value *, calls.count);
    for (size_t i = 0; i < calls.count; i++)
        items[i] = f->history->calls[calls.items[i]].value;
    return wf_stages_run(f, wf_list(f->e->arena, items, calls.count), 0, end);
}

const struct wf_value *wf_stage_key(const struct wf_folding *f, const struct wf_stage *stage,
                                    const struct wf_expr_node *part, const struct wf_value *item) {
    struct wf_evaluator *e = f->e;
    const struct wf_expr_node *call = stage->call, *function = wf_passed_function(call);
    const struct wf_value *list = WF_LIST_OF(e->arena, item);
    if (stage->group) {
        const struct wf_value *groups = wf_stage_apply(f, stage, list);
        return wf_count(groups) ? wf_string_borrowed(e->arena, groups->members[0].key) : NULL;
    }
    if (function)
        return wf_at(
            wf_loop_map_part(e, call, list, part ? part : wf_node_body(function), stage->lenient),
            0);
    if (call->count == 1)
        return item;
    const struct wf_value *args[] = {list, wf_node_eval(e, call->operands[1].node, stage->lenient)};
    const struct wf_call pluck = {e->arena, e->err, e, call, args, 2, stage->lenient};
    return wf_is(args[1], WF_STRING) ? wf_at(wf_fn_pluck(&pluck), 0) : NULL;
}

unsigned wf_order_of(const struct wf_value *value) {
    struct wf_time time;
    if (wf_is_number(value))
        return WF_ORDER_NUMBERS;
    if (!wf_is(value, WF_STRING))
        return WF_ORDER_NUMBERS | WF_ORDER_TEXTS;
    return !wf_time_read(value->string, &time) ? WF_ORDER_TEXTS
           : time.has_clock                    ? WF_ORDER_TIMES
                                               : WF_ORDER_DATES;
}
