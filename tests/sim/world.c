#include "world.h"

#include "ledger.h"
#include "machine.h"
#include "sim.h"
#include "threads.h"

enum { MOMENTS_OF_A_WAIT = 8, MOST_CALLS = 5000 };

struct doom {
    const char *what; /* NULL once it has come true */
    enum sim_fate fate;
};

static struct world {
    struct sim_weather weather;
    struct doom *dooms;
    size_t doom_count;
    const char **calls;
    size_t call_count, calls_told;
    int words_said;
} world;

void sim_world_reset(void) {
    world = (struct world){0};
    sim_ledger_reset();
}

void sim_world_set_weather(struct sim_weather weather) { world.weather = weather; }

void sim_world_doom(const char *what, enum sim_fate fate) {
    WF_APPEND(sim_arena(), world.dooms, world.doom_count, ((struct doom){what, fate}));
}

const char *sim_world_calls(void) {
    struct wf_buf text = {0};
    for (; world.calls_told < world.call_count; world.calls_told++)
        wf_buf_printf(&text, "%s ", world.calls[world.calls_told]);
    return wf_buf_finish(&text, sim_arena());
}

bool sim_world_wait(const struct wf_caller *caller) {
    sim_ledger_settle(sim_machine_can_write());
    sim_machine_pass(MOMENTS_OF_A_WAIT);
    sim_machine_advance_clock(sim_below(20));
    if (sim_chance(5))
        wf_journal_tend(caller->run->journal);
    sim_threads_wake_parked(caller->run);
    sim_threads_yield();
    sim_ledger_settle(sim_machine_can_write());
    return !sim_machine_is_dead();
}

static enum sim_fate choose_fate(const char *what) {
    for (size_t i = 0; i < world.doom_count; i++) {
        if (wf_text_equal(world.dooms[i].what, what)) {
            world.dooms[i].what = NULL;
            return world.dooms[i].fate;
        }
    }
    if (wf_ends_with(what, "?") && sim_chance(world.weather.bad_verdicts))
        return SIM_NOT_OK;
    return sim_chance(world.weather.mishaps) ? SIM_FAILS + sim_below(SIM_NOT_OK - SIM_FAILS)
                                             : SIM_WELL;
}

enum sim_fate sim_world_receive(const char *what, bool is_model) {
    const char *name = wf_format(sim_arena(), "%s%s", is_model ? "~" : "", what);
    WF_APPEND(sim_arena(), world.calls, world.call_count, name);
    if (world.call_count > MOST_CALLS)
        sim_fail("the run makes calls without end");
    const enum sim_fate fate = sim_failure() ? SIM_KILL_BEFORE : choose_fate(name);
    if (fate != SIM_KILL_BEFORE)
        return fate;
    sim_machine_strike(SIM_KILL);
    return SIM_UNHEARD;
}

bool sim_world_reply(const struct wf_caller *caller, enum sim_fate fate) {
    if (fate == SIM_KILL_AFTER || fate == SIM_CUT_AFTER)
        sim_machine_strike(fate == SIM_KILL_AFTER ? SIM_KILL : SIM_POWER_CUT);
    return sim_world_wait(caller) && fate != SIM_UNHEARD && fate != SIM_UNANSWERED;
}

bool sim_world_has_whim(void) { return sim_chance(world.weather.whims); }

int sim_world_vary(int bound) { return world.weather.whims ? sim_below(bound) : 0; }

const struct wf_value *sim_fresh_words(struct wf_arena *arena) {
    return wf_stringf(arena, "saying %d", ++world.words_said);
}

const struct wf_value *sim_fresh_items(struct wf_arena *arena) {
    const struct wf_value *items[2];
    const int first = sim_below(2);
    for (int i = 0; i < 2; i++)
        items[i] = WF_OBJECT_OF(arena, {"id", wf_string(arena, i == first ? "a" : "b")},
                                {"note", sim_fresh_words(arena)});
    return wf_list_of(arena, items, WF_COUNT(items));
}

static const struct wf_model *find_model(const struct wf_caller *caller,
                                         const struct wf_value *settings, struct wf_error *err) {
    return wf_model_outline(caller->arena, settings, err);
}

static bool sleep_at_once(struct wf_wait wait, int64_t milliseconds) {
    const int left_ms = wf_wait_left_ms(wait);
    sim_trace("  sleeps for %lld ms", (long long)milliseconds);
    sim_machine_advance_clock(left_ms >= 0 && left_ms < milliseconds ? left_ms : milliseconds);
    sim_ledger_settle(sim_machine_can_write());
    sim_machine_pass(MOMENTS_OF_A_WAIT);
    return wf_wait_open(wait, &(struct wf_error){0});
}

static const char *no_variable(const struct wf_world *unused, const char *name) {
    (void)unused, (void)name;
    return NULL;
}

const struct wf_world sim_world = {.call_tool = sim_call_tool,
                                   .probe = sim_probe,
                                   .find_model = find_model,
                                   .ask_model = sim_ask_model,
                                   .sleep = sleep_at_once,
                                   .variable = no_variable,
                                   .how_to_set = "",
                                   .how_to_set_end = "",
                                   .is_scripted = true};
