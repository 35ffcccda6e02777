#include "ledger.h"

#include "base/json.h"
#include "base/map.h"
#include "sim.h"

static struct ledger {
    struct sim_effect **effects;
    size_t effect_count;
    struct wf_map by_key, times, permits, waived;
    struct wf_map answers, reads, excuses; /* counts */
    struct sim_answer unsettled;
    struct sim_limits limits;
    int sums[2];
} ledger;

void sim_ledger_reset(void) {
    const struct wf_map empty = {.arena = sim_arena()};
    ledger =
        (struct ledger){NULL, 0, empty, empty, empty, empty, empty, empty, empty, {0}, {0}, {0}};
}

static int64_t *count_of(struct wf_map *map, const char *name) {
    return &wf_map_entry(map, wf_str_of(name))->number;
}

/* Of `what` and all that it lies within. */
static int64_t count_around(const struct wf_map *map, const char *what) {
    int64_t count = 0;
    for (size_t length = 0; length <= strlen(what); length++) {
        const struct wf_map_entry *entry = !length || strchr("/?", what[length])
                                               ? wf_map_find(map, (struct wf_str){what, length})
                                               : NULL;
        count += entry ? entry->number : 0;
    }
    return count;
}

static int64_t *permits_of(const struct wf_value *args) {
    return count_of(&ledger.permits, wf_format(sim_arena(), "%s: %s", wf_get_text(args, "what"),
                                               wf_get_text(args, "words")));
}

void sim_ledger_set_limits(struct sim_limits limits) { ledger.limits = limits; }

static void check_limits(const struct wf_value *args) {
    const int count = (int)ledger.effect_count, amount = (int)strlen(wf_get_text(args, "words"));
    const int sum = ledger.sums[strlen(wf_get_text(args, "what")) % 2] += amount;
    if (count > ledger.limits.count || sum > ledger.limits.sum)
        sim_fail("a rule's limit is passed: %d effects, and a sum of %d", count, sum);
    sim_counts[SIM_AT_THE_COUNT] += count == ledger.limits.count;
    sim_counts[SIM_NEAR_THE_SUM] += sum + amount > ledger.limits.sum;
}

const struct sim_effect *sim_ledger_apply(const struct wf_value *args, const char *key,
                                          bool is_idempotent) {
    struct wf_arena *arena = sim_arena();
    struct sim_effect *effect = WF_NEW(arena, struct sim_effect);
    *effect = (struct sim_effect){.what = wf_strdup(arena, wf_get_text(args, "what")),
                                  .key = wf_strdup(arena, key),
                                  .receipt = wf_format(arena, "R%zu", ledger.effect_count + 1),
                                  .is_idempotent = is_idempotent};
    WF_APPEND(arena, ledger.effects, ledger.effect_count, effect);
    wf_map_put(&ledger.by_key, key, effect);
    sim_counts[SIM_EFFECTS]++;
    sim_trace("    EFFECT %s: %s", effect->receipt, effect->what);
    if (ledger.limits.count)
        check_limits(args);

    int64_t *permits = permits_of(args);
    const bool is_permitted = *permits > 0;
    *permits -= is_permitted;
    if (++*count_of(&ledger.times, effect->what) > 1 && !is_permitted)
        sim_fail("an effect is doubled: %s", wf_json(arena, args));
    return effect;
}

const struct sim_effect *sim_ledger_find_key(const char *key) {
    return wf_map_get(&ledger.by_key, key);
}

int sim_ledger_times(const char *what) { return (int)*count_of(&ledger.times, what); }

bool sim_ledger_has_any_within(const char *what) {
    for (size_t i = 0; i < ledger.effect_count; i++)
        if (wf_starts_with(ledger.effects[i]->what, what) &&
            strchr("/", ledger.effects[i]->what[strlen(what)]))
            return true;
    return false;
}

const struct sim_effect *sim_ledger_effect(size_t index) {
    return index < ledger.effect_count ? ledger.effects[index] : NULL;
}

void sim_ledger_permit_repeat(const struct wf_value *args) { ++*permits_of(args); }

void sim_ledger_waive(const char *what) { ++*count_of(&ledger.waived, what); }

bool sim_ledger_is_waived(const char *what) { return count_around(&ledger.waived, what) > 0; }

static int64_t *answers_to(struct sim_answer question) {
    return count_of(question.is_read ? &ledger.reads : &ledger.answers,
                    wf_format(sim_arena(), "%s %s", question.what, question.part));
}

void sim_ledger_ask(struct sim_answer question) {
    const struct sim_effect *effect =
        question.effect_key ? sim_ledger_find_key(question.effect_key) : NULL;
    if (question.effect_key ? effect && effect->is_acknowledged
                            : *answers_to(question) > count_around(&ledger.excuses, question.what))
        sim_fail("what was finished is asked again: %s of %s", question.part, question.what);
}

void sim_ledger_answer(struct sim_answer answer) {
    struct wf_arena *arena = sim_arena();
    ledger.unsettled =
        (struct sim_answer){wf_strdup(arena, answer.what), wf_strdup(arena, answer.part),
                            answer.is_read, wf_strdup(arena, answer.effect_key)};
}

void sim_ledger_settle(bool is_recorded) {
    const struct sim_answer answer = ledger.unsettled;
    ledger.unsettled.what = NULL;
    if (!answer.what || !is_recorded)
        return;
    if (answer.effect_key)
        ((struct sim_effect *)wf_map_get(&ledger.by_key, answer.effect_key))->is_acknowledged =
            true;
    else
        ++*answers_to(answer);
}

void sim_ledger_excuse(const char *what) { ++*count_of(&ledger.excuses, what); }

void sim_ledger_excuse_always(const char *what) { *count_of(&ledger.excuses, what) = INT32_MAX; }

void sim_ledger_forget_reads(void) { ledger.reads = (struct wf_map){.arena = sim_arena()}; }
