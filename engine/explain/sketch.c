#include "explain/sketch.h"

#include "lang/kinds/wait.h"
#include "lang/program/trigger.h"

#include <inttypes.h>

/* For each node, a set of steps. */
struct sets {
    uint64_t *words;
    size_t width;
};

static uint64_t *set_of(struct sets sets, size_t node) { return sets.words + node * sets.width; }
static bool has(const uint64_t *set, size_t step) { return set[step / 64] >> (step % 64) & 1; }

static void add_all(struct sets sets, size_t node, const uint64_t *from) {
    for (size_t i = 0; i < sets.width; i++)
        set_of(sets, node)[i] |= from[i];
}

/* Gives each node the steps that it waits for, and those that one of these waits for. */
static void find_ancestors(const struct wf_block *block, const size_t *order, struct sets all,
                           struct sets implied) {
    for (size_t i = 0; i < block->node_count; i++) {
        const size_t node = order[i];
        const bool is_step = node < block->step_count;
        for (size_t k = 0; k < block->nodes[node].next_count; k++) {
            const size_t next = block->nodes[node].next[k];
            add_all(all, next, set_of(all, node));
            add_all(implied, next, set_of(is_step ? all : implied, node));
            if (is_step)
                set_of(all, next)[node / 64] |= (uint64_t)1 << (node % 64);
        }
    }
}

static bool is_ruled(struct wf_rules rules, const struct wf_step *step) {
    const struct wf_step_parts parts = wf_parts_of(step);
    const struct wf_offers uses = parts.call ? (struct wf_offers){parts.call, 1} : parts.tools;
    for (size_t i = 0; i < rules.count; i++) {
        for (size_t k = 0; k < uses.count; k++) {
            const struct wf_toolspec *tool = uses.items[k].tool;
            if (!tool->skill && wf_rule_binds(rules.items[i], tool->name, tool->risk))
                return true;
        }
    }
    return false;
}

static const struct wf_value *marks_of(struct wf_arena *arena, struct wf_rules rules,
                                       const struct wf_step *step) {
    const struct wf_tool_use *undo = wf_parts_of(step).undo;
    const struct wf_tool_use *call = wf_parts_of(step).call;
    const char *waiting = wf_describe_waiting(arena, step);
    return WF_LIST_OF(
        arena, step->for_each ? wf_stringf(arena, "for each %s", step->item_name) : NULL,
        step->when ? wf_string(arena, "conditional") : NULL,
        step->repeat ? wf_stringf(arena, "up to %" PRId64 " rounds", step->repeat->max) : NULL,
        waiting ? wf_stringf(arena, "waits %s", waiting) : NULL,
        step->max_attempts > 1 ? wf_stringf(arena, "%" PRId64 " attempts", step->max_attempts)
                               : NULL,
        step->queue ? wf_stringf(arena, "queue: %s", step->queue) : NULL,
        call && call->approval ? wf_string(arena, "approval") : NULL,
        step->once ? wf_string(arena, "once for its key") : NULL,
        is_ruled(rules, step) ? wf_string(arena, "rules") : NULL,
        step->check_count ? wf_string(arena, "checked") : NULL,
        undo ? wf_stringf(arena, "undo: %s", undo->tool->name) : NULL);
}

static const struct wf_value *sketch_block(struct wf_arena *arena, struct wf_rules rules,
                                           const struct wf_block *block, struct wf_error *err);

static const struct wf_value *sketch_step(struct wf_arena *arena, struct wf_rules rules,
                                          const struct wf_step *step, const struct wf_value *after,
                                          struct wf_error *err) {
    const struct wf_step_parts parts = wf_parts_of(step);
    const struct wf_value *inner = parts.body ? sketch_block(arena, rules, parts.body, err) : NULL;
    if (parts.body && !inner)
        return NULL;

    struct wf_list_builder tools = {.arena = arena};
    for (size_t i = 0; i < parts.tools.count; i++)
        wf_list_add(&tools, wf_string(arena, parts.tools.items[i].tool->name));
    return WF_OBJECT_OF(arena, {"id", wf_string(arena, step->id)},
                        {"kind", wf_string(arena, wf_step_kind_word(step))},
                        {"tool", wf_string(arena, parts.call && !parts.call->tool->is_inline
                                                      ? parts.call->tool->name
                                                      : NULL)},
                        {"tools", tools.count ? wf_list_done(&tools) : NULL},
                        {"risk", wf_string(arena, wf_risk_names[step->risk])},
                        {"model", wf_bool(wf_step_asks_model(step))},
                        {"marks", marks_of(arena, rules, step)}, {"after", after},
                        {"steps", inner});
}

static const struct wf_value *sketch_block(struct wf_arena *arena, struct wf_rules rules,
                                           const struct wf_block *block, struct wf_error *err) {
    if (block->step_count > WF_MAX_SKETCHED_STEPS) {
        wf_error_set(err, WF_ERR_LIMIT,
                     "%zu steps in one list are too many to draw; the limit is %d",
                     block->step_count, WF_MAX_SKETCHED_STEPS);
        return NULL;
    }
    const size_t *order = wf_block_order(arena, block), width = block->step_count / 64 + 1;
    const struct sets all = {WF_NEW_ARRAY(arena, uint64_t, width * block->node_count), width};
    const struct sets implied = {WF_NEW_ARRAY(arena, uint64_t, width * block->node_count), width};
    find_ancestors(block, order, all, implied);
    struct wf_list_builder steps = {.arena = arena};
    for (size_t i = 0; i < block->node_count; i++) {
        if (order[i] >= block->step_count)
            continue;
        struct wf_list_builder after = {.arena = arena};
        for (size_t k = 0; k < block->step_count; k++)
            if (has(set_of(all, order[i]), k) && !has(set_of(implied, order[i]), k))
                wf_list_add(&after, wf_string(arena, block->steps[k].id));
        const struct wf_value *step =
            sketch_step(arena, rules, &block->steps[order[i]], wf_list_done(&after), err);
        if (!step)
            return NULL;
        wf_list_add(&steps, step);
    }
    return wf_list_done(&steps);
}

static const struct wf_value *sketch_notifications(struct wf_arena *arena,
                                                   const struct wf_workflow *workflow) {
    struct wf_list_builder calls = {.arena = arena};
    for (size_t i = 0; i < workflow->notification_count; i++) {
        const struct wf_notification *entry = &workflow->notifications[i];
        const struct wf_toolspec *tool = entry->call.tool;
        wf_list_add(
            &calls,
            WF_OBJECT_OF(
                arena, {"id", wf_stringf(arena, "notify:%zu", i + 1)},
                {"kind", wf_string(arena, tool->skill ? "skill" : "tool")},
                {"tool", wf_string(arena, tool->name)},
                {"risk", wf_string(arena, wf_risk_names[tool->risk])}, {"model", wf_bool(false)},
                {"marks",
                 WF_LIST_OF(arena, wf_string(arena, entry->on_waiting ? "when waiting" : NULL),
                            wf_string(arena, entry->on_failed ? "when failed" : NULL))},
                {"after", wf_empty_list()}));
    }
    return calls.count ? wf_list_done(&calls) : NULL;
}

const struct wf_value *wf_sketch_triggers(struct wf_arena *arena,
                                          const struct wf_workflow *workflow) {
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < workflow->trigger_count; i++) {
        const struct wf_trigger *trigger = &workflow->triggers[i];
        wf_list_add(&list,
                    WF_OBJECT_OF(arena,
                                 {"kind", wf_string(arena, wf_trigger_kind_names[trigger->kind])},
                                 {"name", wf_string(arena, trigger->name)},
                                 {"timezone", wf_string(arena, trigger->timezone)},
                                 {"verified", trigger->kind == WF_TRIGGER_WEBHOOK
                                                  ? wf_bool(trigger->scheme != WF_VERIFY_NONE)
                                                  : NULL},
                                 {"when", trigger->when ? trigger->when->source : NULL}));
    }
    return list.count ? wf_list_done(&list) : NULL;
}

const struct wf_value *wf_sketch(struct wf_arena *arena, const struct wf_workflow *workflow,
                                 struct wf_error *err) {
    const struct wf_value *steps = sketch_block(arena, workflow->rules, workflow->body, err);
    const struct wf_value *finally =
        workflow->finally ? sketch_block(arena, workflow->rules, workflow->finally, err)
                          : wf_empty_list();
    return steps && finally ? WF_OBJECT_OF(arena, {"workflow", wf_string(arena, workflow->name)},
                                           {"triggers", wf_sketch_triggers(arena, workflow)},
                                           {"steps", steps}, {"finally", finally},
                                           {"notify", sketch_notifications(arena, workflow)})
                            : NULL;
}
