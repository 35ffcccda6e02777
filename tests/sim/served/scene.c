#include "scene.h"

#include "../sim.h"
#include "../threads.h"
#include "../world.h"
#include "base/clock.h"

enum {
    ROOM_ENOUGH = 1000,
    DEEPEST_OVERLAP = 3,
    MOST_ROUNDS = 2000,
    LONGEST_PUT_OFF_MS = 30000,
    FEWEST_MOMENTS = 8,
};

static struct play {
    const struct sim_scene *scene;
    struct sim_staging staging;
    int server_count, fault_percent, overlap_percent;
    int64_t keep_ms; /* 0 for ever */
    int depth;       /* of the calls in flight in which something else goes on */
    bool has_message;
    bool may_need_operator, is_unbroken, has_had_faults, is_calm;
    int64_t full_disk_ms;
} play;

static void begin_command(void) {
    static const enum sim_fault faults[] = {SIM_KILL,      SIM_KILL,      SIM_KILL,
                                            SIM_POWER_CUT, SIM_POWER_CUT, SIM_POWER_CUT,
                                            SIM_FULL_DISK, SIM_INTERRUPT};
    if (!sim_chance(play.fault_percent))
        return;
    const enum sim_fault fault = faults[sim_below(WF_COUNT(faults))];
    sim_machine_plan_fault(fault, sim_below(FEWEST_MOMENTS << sim_below(5)));
}

/* False after a fault. */
static bool end_command(void) {
    const enum sim_fault fault = sim_servers_end_command();
    if (fault == SIM_FULL_DISK)
        play.full_disk_ms = wf_wall_ms();
    if (fault) {
        play.is_unbroken = false;
        play.has_had_faults = play.may_need_operator = true;
    }
    return !fault && !sim_failure();
}

static void look(struct sim_server *server) {
    if (play.scene->before_look)
        play.scene->before_look(server);
    sim_server_look(server);
}

static void work(struct sim_server *server) { sim_server_work(server); }

static void send_message(struct sim_server *server) {
    if (!play.scene->compose)
        return;
    if (!play.has_message)
        play.scene->compose(server);
    play.has_message = !play.scene->deliver(server);
}

static void sweep(struct sim_server *server) {
    if (play.keep_ms)
        sim_server_sweep(server, play.keep_ms);
}

static void meanwhile(void) {
    static void (*const actions[])(struct sim_server *) = {work, work, look, send_message};
    play.depth++;
    while (play.depth <= DEEPEST_OVERLAP && !sim_machine_fault() &&
           sim_chance(play.overlap_percent)) {
        void (*const action)(struct sim_server *) = actions[sim_below(WF_COUNT(actions))];
        if (action != send_message || !play.is_calm)
            action(sim_any_server());
    }
    play.depth--;
}

static bool receive(const struct sim_call *call) {
    play.may_need_operator |= wf_text_equal(call->tool, "pay");
    return play.scene->receive(call);
}

static void start_servers(int percent) {
    for (int i = 0; i < play.server_count; i++) {
        if (sim_servers[i].app || !sim_chance(percent))
            continue;
        play.is_unbroken = false;
        begin_command();
        sim_server_start(&sim_servers[i]);
        end_command();
    }
}

/* The operator knows the truth. False when there was nothing to do. */
static bool operate(struct sim_server *server) {
    if (!play.may_need_operator)
        return false;
    const struct wf_value *runs = sim_server_runs(server, "interrupted");
    for (size_t i = 0; i < wf_count(runs); i++)
        sim_server_resume(server, wf_get_text(runs->items[i], "run"), false);
    play.may_need_operator = wf_count(runs) > 0;
    const struct wf_value *requests = sim_server_requests(server);
    for (size_t i = 0; i < wf_count(requests); i++) {
        const struct wf_value *request = requests->items[i];
        if (!wf_text_equal(wf_get_text(request, "kind"), "in_doubt"))
            continue;
        const char *receipt = sim_outside_receipt(wf_get_text(request, "idempotency_key"));
        const struct wf_new_decision decision = {
            .request = wf_get_text(request, "id"),
            .decision = receipt ? "done" : "retry",
            .value = receipt ? sim_receipt(sim_arena(), receipt) : NULL,
            .name = "the operator"};
        struct wf_error err;
        sim_expect_success(sim_server_decide(server, decision, &err), &err);
        sim_counts[SIM_DOUBTS]++;
        play.may_need_operator = true;
    }
    return play.may_need_operator;
}

/* Lets the servers do all that there is to do now. Gives when they mean to wake; 0 after a fault.
 */
static int64_t come_to_rest(void) {
    for (int round = 0; round < MOST_ROUNDS && sim_any_server(); round++) {
        struct sim_rest rest = {.until_ms = SIM_NEVER};
        begin_command();
        for (int i = 0, first = sim_below(SIM_MOST_SERVERS); i < SIM_MOST_SERVERS; i++) {
            struct sim_server *server = &sim_servers[(first + i) % SIM_MOST_SERVERS];
            if (!server->app || sim_machine_fault())
                continue;
            look(server);
            rest.until_ms = server->due_ms < rest.until_ms ? server->due_ms : rest.until_ms;
        }
        rest.server = sim_any_server();
        const bool has_worked = !sim_machine_fault() && sim_server_work(rest.server);
        if (!end_command())
            return 0;
        if (has_worked || rest.until_ms <= wf_wall_ms() || operate(rest.server))
            continue;
        rest.is_unbroken = play.is_unbroken;
        rest.may_put_off = wf_wall_ms() <= play.full_disk_ms + LONGEST_PUT_OFF_MS;
        rest.has_had_faults = play.has_had_faults;
        rest.is_calm = play.is_calm;
        play.is_unbroken = true;
        if (!play.scene->rest(&rest))
            return rest.until_ms;
    }
    if (sim_any_server())
        sim_fail("the servers never come to rest");
    return 0;
}

static void move_clock_to(int64_t wall_ms) {
    sim_machine_advance_clock(wall_ms - wf_wall_ms());
    sim_trace("it is %s", wf_format_time(sim_arena(), wall_ms));
}

/* It may end at the very moment of a deadline, before any server has looked. */
static void sleep_a_while(void) {
    const int64_t end_ms = wf_wall_ms() + sim_below(play.staging.pace_ms);
    for (int64_t due_ms; (due_ms = come_to_rest()) && wf_wall_ms() < end_ms;) {
        move_clock_to(due_ms < end_ms ? due_ms : end_ms);
        if (sim_chance(15))
            return;
    }
}

/* Servers that stay up through it were suspended. */
static void lose_time(void) {
    for (size_t i = 0; i < SIM_MOST_SERVERS; i++)
        if (sim_chance(70))
            sim_server_stop(&sim_servers[i]);
    play.is_unbroken = false;
    sim_counts[SIM_DOWNTIMES]++;
    move_clock_to(wf_wall_ms() + sim_below(play.staging.pace_ms));
}

static void storm(void) {
    static void (*const actions[])(struct sim_server *) = {
        send_message, send_message, send_message, send_message, work, work, look, sweep};
    for (const int64_t end_ms = wf_wall_ms() + play.staging.length_ms;
         wf_wall_ms() < end_ms && !sim_failure();) {
        start_servers(70);
        struct sim_server *server = sim_any_server();
        if (!server || sim_chance(4)) {
            lose_time();
        } else if (sim_chance(30)) {
            sleep_a_while();
        } else {
            begin_command();
            actions[sim_below(WF_COUNT(actions))](server);
            /* What was just acknowledged is what a power cut could take. */
            if (!sim_machine_fault() && sim_chance(play.fault_percent / 3))
                sim_machine_strike(SIM_POWER_CUT);
            end_command();
        }
    }
}

static void calm(void) {
    sim_trace("nothing goes wrong from here on");
    play.is_calm = true;
    play.fault_percent = 0;
    sim_outside_set_mishaps(0);
    start_servers(100);
    if (play.has_message && !sim_failure())
        send_message(sim_any_server());
    int64_t due_ms = 0;
    for (int round = 0; !sim_failure() && (due_ms = come_to_rest()); round++) {
        if (due_ms == SIM_NEVER || play.staging.is_endless)
            break;
        if (round == MOST_ROUNDS)
            sim_fail("the servers wake again and again");
        move_clock_to(due_ms);
    }
    if (due_ms && play.scene->end)
        play.scene->end();
}

const char *sim_play(const struct sim_scene *scene, uint64_t seed, bool is_traced) {
    sim_begin(seed, is_traced);
    sim_machine_reset((struct sim_setup){.checkpoint_pages = 20 + sim_below(400)});
    sim_outside_reset((struct sim_listener){receive, meanwhile});
    sim_servers_reset();
    play = (struct play){.scene = scene, .server_count = 1 + sim_below(SIM_MOST_SERVERS)};
    play.staging = scene->begin();
    sim_servers_limit_queue(play.staging.queue_limit ? play.staging.queue_limit : ROOM_ENOUGH);
    start_servers(100);
    play.fault_percent = sim_some_or_none(scene == &sim_year ? 5 : 50);
    play.overlap_percent = sim_some_or_none(45);
    play.keep_ms = sim_chance(60) ? 1 + sim_below(play.staging.pace_ms) : 0;
    sim_threads_set_overlap(sim_some_or_none(80));
    sim_outside_set_mishaps(sim_some_or_none(25));
    storm();
    calm();
    for (size_t i = 0; i < SIM_MOST_SERVERS; i++)
        sim_server_stop(&sim_servers[i]);
    return sim_failure();
}
