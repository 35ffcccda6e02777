#include "run/block.h"

#include "base/map.h"
#include "gate/earlier.h"
#include "run/parked.h"
#include "run/step.h"
#include "run/tally.h"

#include <assert.h>

struct queue {
    size_t *nodes;
    size_t head, tail;
};

struct schedule {
    struct wf_scope scope; /* of its steps */
    struct wf_frame *frame;
    struct wf_halt halt;
    pthread_mutex_t keep_mutex; /* of the frame */

    /* What an earlier try did in steps that this one may pass by, or that an edit may have
     * renumbered; and their indexes. */
    struct wf_effects in_branches;
    size_t *branches;

    /* Under the pool's lock. */
    size_t *waits_for;
    struct queue quick, slow; /* ready steps: those not worth a thread, and the others */
    struct queue passed;      /* nodes whose edges are still to be followed */
    struct wf_parked parked;
    struct wf_tally tally; /* without the parked */
};

static void push(struct queue *queue, size_t node) { queue->nodes[queue->tail++] = node; }

static bool is_empty(const struct queue *queue) { return queue->head == queue->tail; }

static void make_ready(struct schedule *schedule, size_t node) {
    const struct wf_block *block = schedule->frame->block;
    if (node >= block->step_count)
        push(&schedule->passed, node);
    else
        push(wf_step_is_pure(&block->steps[node]) ? &schedule->quick : &schedule->slow, node);
}

static void follow_edges(struct schedule *schedule) {
    while (!is_empty(&schedule->passed)) {
        const struct wf_node *node =
            &schedule->frame->block->nodes[schedule->passed.nodes[schedule->passed.head++]];
        for (size_t i = 0; i < node->next_count; i++) {
            assert(schedule->waits_for[node->next[i]] > 0);
            if (--schedule->waits_for[node->next[i]] == 0)
                make_ready(schedule, node->next[i]);
        }
    }
}

static bool wants_help(const void *context) {
    const struct schedule *schedule = context;
    return wf_parked_peek(&schedule->parked, &schedule->scope, &(size_t){0}) ||
           (!is_empty(&schedule->slow) && wf_may_start_more(&schedule->scope));
}

static bool take(void *context, size_t *job) {
    struct schedule *schedule = context;
    if (is_empty(&schedule->quick) && wf_parked_peek(&schedule->parked, &schedule->scope, job)) {
        wf_parked_drop_first(&schedule->parked);
        return true;
    }
    struct queue *queue = is_empty(&schedule->quick) ? &schedule->slow : &schedule->quick;
    if (is_empty(queue) || !wf_may_start_more(&schedule->scope))
        return false;
    *job = queue->nodes[queue->head++];
    return true;
}

static bool hear(void *context, const void *news) {
    struct schedule *schedule = context;
    struct wf_str id;
    return wf_key_follows(*(const struct wf_call_key *)news, schedule->scope.caller.key,
                          WF_KEY_STEP, &id) &&
           wf_parked_wake(&schedule->parked, id);
}

/* An edit, or a route that picks another skill, can give an old id to another step. */
static bool could_have_had(const struct wf_step *step, const struct wf_effect *effect) {
    const struct wf_toolspec *tool = wf_step_tool(step);
    /* A plan's stage is a tool with no backend, and holds steps of any tool. */
    return step->risk != WF_RISK_READ &&
           (!tool || tool->skill || wf_text_equal(tool->name, effect->tool) ||
            !tool->backend_digest.hex[0]);
}

/* A step with no `id` is known by its number, which an edit gives to a step put before it. */
static bool may_have_moved(const struct wf_run *run, const struct wf_step *step,
                           const struct wf_effect *effect) {
    return effect->call <= run->past.edited_at && strchr(step->id, ':') &&
           !wf_earlier_is_kept(run, effect->call);
}

/* Sorts what an earlier try did here by the step that did it, which may be gone. */
static enum wf_outcome find_earlier_effects(struct schedule *schedule) {
    struct wf_caller *caller = &schedule->scope.caller;
    const struct wf_block *block = schedule->frame->block;
    struct wf_effects all, gone = {0};
    const enum wf_outcome outcome = wf_effects_up_to(caller, wf_earlier_last_call(caller), &all);
    if (!all.count)
        return outcome;
    struct wf_map steps = {.arena = caller->arena};
    for (size_t i = 0; i < block->step_count; i++)
        wf_map_put(&steps, block->steps[i].id, &block->steps[i]);
    schedule->branches = WF_NEW_ARRAY(caller->arena, size_t, all.count);
    for (size_t i = 0; i < all.count; i++) {
        const struct wf_effect effect = all.items[i];
        struct wf_str id;
        const struct wf_map_entry *entry = wf_key_follows(effect.key, caller->key, WF_KEY_STEP, &id)
                                               ? wf_map_find(&steps, id)
                                               : NULL;
        const struct wf_step *step =
            entry && could_have_had(entry->pointer, &effect) ? entry->pointer : NULL;
        if (step && (step->when || may_have_moved(caller->run, step, &effect))) {
            schedule->branches[schedule->in_branches.count] = step->index;
            WF_APPEND(caller->arena, schedule->in_branches.items, schedule->in_branches.count,
                      effect);
        } else if (!step && !wf_key_follows(effect.key, caller->key, WF_KEY_BESIDE, NULL)) {
            WF_APPEND(caller->arena, gone.items, gone.count, effect);
        }
    }
    wf_earlier_leave(caller, gone, false);
    return WF_DONE;
}

/* Those of the branches that this try has not taken, or not yet, and those that no step has kept.
 */
static void leave_other_branches(struct schedule *schedule, size_t job, struct wf_caller *caller) {
    struct wf_effects left = {0};
    pthread_mutex_lock(&schedule->keep_mutex);
    for (size_t i = 0; i < schedule->in_branches.count; i++) {
        const struct wf_step *step = &schedule->frame->block->steps[schedule->branches[i]];
        const struct wf_slot *slot = &schedule->frame->slots[step->index];
        const struct wf_effect *effect = &schedule->in_branches.items[i];
        if (step->index != job && (!slot->ended || slot->outcome == WF_SKIPPED ||
                                   may_have_moved(caller->run, step, effect)))
            WF_APPEND(caller->arena, left.items, left.count, *effect);
    }
    pthread_mutex_unlock(&schedule->keep_mutex);
    wf_earlier_leave(caller, left, false);
}

static void run(void *context, size_t job) {
    struct schedule *schedule = context;
    struct wf_frame *frame = schedule->frame;
    struct wf_arena scratch = {0};
    struct wf_scope scope = schedule->scope;
    scope.caller.arena = &scratch;
    wf_scope_heed_halt(&scope);
    if (frame->slots[job].ended) {
        assert(frame->slots[job].outcome == WF_WAITING);
        scope.caller.comes_back = true;
        pthread_mutex_lock(&schedule->keep_mutex);
        frame->slots[job].ended = false;
        pthread_mutex_unlock(&schedule->keep_mutex);
    }
    if (schedule->in_branches.count && frame->block->steps[job].risk != WF_RISK_READ)
        leave_other_branches(schedule, job, &scope.caller);
    struct wf_result result = {0};
    const enum wf_outcome outcome = wf_run_step(&scope, &frame->block->steps[job], &result);
    /* Else the frame would gain a copy of what a loop has so far, each time that it is parked. */
    if (outcome == WF_WAITING)
        result = (struct wf_result){.in_doubt = result.in_doubt, .keeps_place = result.keeps_place};
    pthread_mutex_lock(&schedule->keep_mutex);
    wf_result_keep(&frame->arena, &scratch, &result);
    frame->slots[job] = (struct wf_slot){true, outcome, result};
    pthread_mutex_unlock(&schedule->keep_mutex);
}

static void finish(void *context, size_t job) {
    struct schedule *schedule = context;
    const struct wf_slot *slot = &schedule->frame->slots[job];
    assert(slot->outcome != WF_FAILED || slot->result.error);
    const struct wf_step *step = &schedule->frame->block->steps[job];
    if (slot->outcome == WF_WAITING) {
        wf_parked_add(&schedule->parked, wf_str_of(step->id), job);
        return;
    }
    const bool fatal = wf_tally_add(&schedule->tally, slot->outcome, &slot->result, step);
    if (fatal)
        atomic_store(&schedule->halt.raised, true);

    const bool passes = fatal || slot->outcome == WF_UNKNOWN
                            ? wf_mode_looks_ahead(schedule->scope.caller.mode)
                            : slot->outcome != WF_STOPPED;
    if (passes) {
        push(&schedule->passed, job);
        follow_edges(schedule);
    }
}

enum wf_outcome wf_run_block(const struct wf_scope *scope, const struct wf_block *block,
                             struct wf_scope *inner, struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_frame *frame = WF_NEW(arena, struct wf_frame);
    *frame = (struct wf_frame){.block = block, .outer = scope->frame};
    frame->slots = WF_NEW_ARRAY(&frame->arena, struct wf_slot, block->step_count);

    struct schedule schedule = {
        .scope = *scope,
        .frame = frame,
        .halt.outer = scope->halt,
        .keep_mutex = PTHREAD_MUTEX_INITIALIZER,
        .waits_for = WF_NEW_ARRAY(arena, size_t, block->node_count),
        .quick.nodes = WF_NEW_ARRAY(arena, size_t, block->step_count),
        .slow.nodes = WF_NEW_ARRAY(arena, size_t, block->step_count),
        .passed.nodes = WF_NEW_ARRAY(arena, size_t, block->node_count),
    };
    schedule.scope.frame = frame;
    *inner = schedule.scope;
    schedule.scope.halt = &schedule.halt;
    if (find_earlier_effects(&schedule) != WF_DONE)
        return WF_STOPPED;
    for (size_t node = 0; node < block->node_count; node++) {
        schedule.waits_for[node] = block->nodes[node].waits_for;
        if (schedule.waits_for[node] == 0)
            make_ready(&schedule, node);
    }
    follow_edges(&schedule);

    wf_pool_run(scope->pool,
                &(struct wf_batch){&schedule, wants_help, take, run, finish, hear, NULL});
    for (size_t i = 0; schedule.parked.by_name.count && i < block->step_count; i++)
        if (frame->slots[i].outcome == WF_WAITING)
            wf_tally_add(&schedule.tally, WF_WAITING, &frame->slots[i].result, &block->steps[i]);
    wf_parked_release(&schedule.parked);
    pthread_mutex_destroy(&schedule.keep_mutex);
    wf_arena_adopt(arena, &frame->arena);
    schedule.tally.stopped |= !is_empty(&schedule.quick) || !is_empty(&schedule.slow);
    return wf_tally_outcome(&schedule.tally, &inner->caller, result);
}
