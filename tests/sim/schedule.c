#include "schedule.h"

#include "commands.h"
#include "ledger.h"
#include "person.h"
#include "sim.h"
#include "threads.h"
#include "workflow.h"
#include "world.h"

enum { LONGEST_STORM = 8, MOST_CALM_COMMANDS = 200, MOST_CALM_FAILURES = 3 };

struct schedule {
    struct sim_workflow versions[LONGEST_STORM + 1];
    int version_count, on_disk;
    struct sim_person person;
    int fault_percent, edit_percent, rollback_percent;
    enum wf_run_status status; /* as the last command gave it */
    bool is_stored;            /* no power cut can take the run's record */
    bool is_edit_unsure;       /* the run may still have an older version than the disk */
    bool was_edited, is_rolling_back;
};

static void plan_fault(const struct schedule *schedule, int most_moments) {
    static const enum sim_fault faults[] = {SIM_KILL,      SIM_KILL,      SIM_KILL,
                                            SIM_POWER_CUT, SIM_POWER_CUT, SIM_POWER_CUT,
                                            SIM_FULL_DISK, SIM_INTERRUPT};
    if (!sim_chance(schedule->fault_percent))
        return;
    const enum sim_fault fault = faults[sim_below(WF_COUNT(faults))];
    sim_machine_plan_fault(fault, sim_below(most_moments));
}

static void execute(struct schedule *schedule, struct wf_resume resume) {
    resume.rollback = schedule->is_rolling_back;
    plan_fault(schedule, 50 << sim_below(3));
    schedule->status = sim_execute(resume).status;
    const bool has_ended = schedule->status != WF_RUN_RUNNING;
    schedule->is_stored |= has_ended;
    schedule->is_edit_unsure &= !(has_ended && resume.edited);
}

static void decide(struct schedule *schedule, int percent) {
    const struct wf_value *requests = sim_pending();
    if (!wf_count(requests))
        sim_fail("the run waits, and asks nobody");
    for (size_t i = 0; i < wf_count(requests) && !sim_failure(); i++) {
        if (!sim_chance(percent))
            continue;
        if (sim_chance(25))
            plan_fault(schedule, 12);
        sim_person_decide(&schedule->person, requests->items[i]);
    }
}

static void edit(struct schedule *schedule) {
    bool changes_calls = true;
    if (schedule->version_count > 1 && sim_chance(35)) {
        schedule->on_disk = (schedule->on_disk + 1 + sim_below(schedule->version_count - 1)) %
                            schedule->version_count;
        sim_trace("the author goes back to version %d", schedule->on_disk);
    } else {
        struct sim_workflow *next = &schedule->versions[schedule->version_count];
        *next = schedule->versions[schedule->on_disk];
        next->version = schedule->on_disk = schedule->version_count++;
        changes_calls = sim_workflow_edit(next);
    }
    sim_counts[SIM_EDITS]++;
    if (changes_calls)
        sim_ledger_excuse("");
    schedule->was_edited = schedule->is_edit_unsure = true;
    sim_workflow_write(&schedule->versions[schedule->on_disk]);
    execute(schedule, (struct wf_resume){.edited = true});
}

static void redo(struct schedule *schedule) {
    const struct sim_workflow *workflow = &schedule->versions[schedule->on_disk];
    int node = workflow->body;
    while (workflow->nodes[node].next && sim_chance(50))
        node = workflow->nodes[node].next;
    if (workflow->nodes[node].is_nameless) {
        execute(schedule, (struct wf_resume){.edited = true});
        return;
    }
    sim_counts[SIM_REDOS]++;
    sim_ledger_excuse("");
    schedule->was_edited = true;
    execute(schedule, (struct wf_resume){.from = sim_step_id(workflow, node),
                                         .edited = schedule->is_edit_unsure});
}

static bool is_over(const struct schedule *schedule) {
    return sim_failure() ||
           schedule->status == (schedule->is_rolling_back ? WF_RUN_CANCELLED : WF_RUN_SUCCEEDED);
}

static void check_effect(const char *what) {
    if (!sim_ledger_times(what) && !sim_ledger_is_waived(what))
        sim_fail("an effect is lost: the run has succeeded without %s", what);
}

static void check_success(const struct schedule *schedule) {
    const int64_t version =
        wf_get_int(wf_get(sim_report(WF_REPORT_NO_STEPS), "outputs"), "version", -1);
    if (version < 0 || (version != schedule->on_disk && !schedule->is_edit_unsure))
        sim_fail("the run has succeeded as version %lld", (long long)version);
    else
        sim_workflow_effects(&schedule->versions[version], check_effect);
}

/* An effect that gave no result is only named, if it is idempotent, if a person gave up on it, or
 * if an edit may have taken its step away. */
static void check_rollback(const struct schedule *schedule) {
    const struct sim_effect *effect;
    for (size_t i = 0; (effect = sim_ledger_effect(i)); i++) {
        const char *slash = strrchr(effect->what, '/'), *label = slash ? slash + 1 : effect->what;
        const bool is_known =
            effect->is_acknowledged ||
            !(effect->is_idempotent || schedule->was_edited || sim_ledger_is_waived(effect->what));
        if (label[0] == 'u' && !wf_starts_with(label, "undo") && is_known &&
            !sim_ledger_times(wf_format(sim_arena(), "undo-%s", effect->receipt)))
            sim_fail("an undo is lost: the rollback has left %s, %s", effect->receipt,
                     effect->what);
    }
}

static void storm(struct schedule *schedule) {
    const int length = 2 + sim_below(LONGEST_STORM - 1);
    execute(schedule, (struct wf_resume){0});
    for (int i = 0; i < length && !sim_failure() && schedule->status != WF_RUN_CANCELLED; i++) {
        if (schedule->status == WF_RUN_WAITING)
            decide(schedule, 85);
        else if (schedule->status == WF_RUN_SUCCEEDED)
            check_success(schedule);
        const bool may_change = !schedule->is_rolling_back;
        if (may_change && schedule->is_stored && sim_chance(schedule->rollback_percent))
            schedule->is_rolling_back = true;
        else if (may_change && sim_chance(schedule->edit_percent)) {
            (sim_chance(75) ? edit : redo)(schedule);
            continue;
        }
        if (!is_over(schedule))
            execute(schedule, (struct wf_resume){0});
    }
}

static void calm(struct schedule *schedule) {
    sim_trace("nothing goes wrong from here on");
    sim_world_set_weather((struct sim_weather){0});
    schedule->fault_percent = schedule->person.refusal_percent = 0;
    for (int commands = 0, failures = 0; !is_over(schedule); commands++) {
        if (schedule->status == WF_RUN_WAITING)
            decide(schedule, 100);
        failures += schedule->status == WF_RUN_FAILED || schedule->status == WF_RUN_PARTIAL;
        if (failures > MOST_CALM_FAILURES && schedule->person.has_refused)
            return;
        if (failures > MOST_CALM_FAILURES || commands > MOST_CALM_COMMANDS)
            sim_fail("the run does not come to its end: it is %s again",
                     wf_run_status_names[schedule->status]);
        else
            execute(schedule, (struct wf_resume){0});
    }
    if (sim_failure())
        return;
    sim_counts[schedule->is_rolling_back ? SIM_ROLLBACKS : SIM_SUCCESSES]++;
    (schedule->is_rolling_back ? check_rollback : check_success)(schedule);
}

static void choose_troubles(struct schedule *schedule) {
    struct sim_setup setup = {.is_unused = sim_chance(2)};
    setup.checkpoint_pages = sim_chance(30) ? 20 + sim_below(100) : 0;
    setup.checkpoints_at_exit = sim_chance(10);
    sim_machine_reset(setup);
    sim_threads_set_overlap(sim_some_or_none(80));
    schedule->rollback_percent = sim_chance(25) ? 25 : 0;
    schedule->person.expects_calm = sim_chance(20);
    schedule->fault_percent = schedule->person.expects_calm ? 85 : sim_some_or_none(70);
    if (schedule->person.expects_calm)
        return;
    struct sim_weather weather = {.mishaps = sim_some_or_none(25)};
    weather.bad_verdicts = sim_some_or_none(80);
    weather.whims = sim_some_or_none(50);
    sim_world_set_weather(weather);
    schedule->edit_percent = sim_some_or_none(70);
    schedule->person.refusal_percent = sim_some_or_none(20);
}

/* They may keep any effect from happening, and the run from succeeding. */
static void lay_down_rules(struct schedule *schedule) {
    struct sim_limits *limits = &schedule->versions[0].limits;
    limits->count = 1 + sim_below(4);
    limits->sum = 8 + sim_below(25);
    sim_ledger_set_limits(*limits);
    sim_ledger_waive("");
    schedule->person.has_refused = true;
    schedule->person.expects_calm = false;
}

const char *sim_run_schedule(bool has_rules, uint64_t seed, bool is_traced) {
    struct schedule schedule = {.version_count = 1};
    sim_begin(seed, is_traced);
    sim_world_reset();
    choose_troubles(&schedule);
    sim_workflow_generate(&schedule.versions[0]);
    if (has_rules)
        lay_down_rules(&schedule);
    sim_workflow_write(&schedule.versions[0]);
    storm(&schedule);
    calm(&schedule);
    return sim_failure();
}
