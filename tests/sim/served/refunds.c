/* Runs that refund more than their rules allow, in parallel items with retries. An approver raises
 * amounts, and the author changes them and resumes. The world adds up what it has really paid. */
#include "../sim.h"
#include "scene.h"

#include <stdlib.h>

enum { MOST_RUNS = 2, MOST_ITEMS = 6, ORDER_COUNT = 2, MOST_EDITS = 3, PACE_MS = SIM_MINUTE_MS };
enum { UNIT = 10, MOST_UNITS = 5 };

struct run {
    const struct wf_value *items;
    int count, cents[ORDER_COUNT];
    int resumes;
};

static struct refunds {
    const char *tool;
    int most_count, most_cents, asking_cents;
    bool goes_on;
    struct run runs[MOST_RUNS];
    int run_count;
    bool is_starting;
} refunds;

static void write_workflow(void) {
    const int bonus = UNIT * sim_below(2);
    sim_write_workflow(
        "refunds",
        wf_format(sim_arena(),
                  "inputs: {n: integer, items: array}\n"
                  "define:\n"
                  "  made: ${{ calls('%1$s') }}\n"
                  "  paid: ${{ id => sum(map(filter(made, c => c.args.what == id), c => "
                  "c.args.cents)) }}\n"
                  "rules:\n"
                  "  - {tool: %1$s, require: '${{ len(made) < %2$d }}'}\n"
                  "  - {tool: %1$s, require: '${{ paid(args.what) + args.cents <= %3$d }}'}\n"
                  "steps:\n"
                  "  - id: refund\n"
                  "    for_each: ${{ inputs.items }}\n"
                  "    tool: %1$s\n"
                  "    with: {n: '${{ inputs.n }}', what: '${{ item.order }}',\n"
                  "           cents: '${{ item.cents + %4$d }}'}\n"
                  "    approval: {when: '${{ args.cents > %5$d }}', edit: [cents], timeout: 5m}\n"
                  "    retry: {max_attempts: 3}\n%6$s",
                  refunds.tool, refunds.most_count, refunds.most_cents, bonus, refunds.asking_cents,
                  refunds.goes_on ? "    on_error: continue\n" : ""));
}

static struct sim_staging begin(void) {
    refunds = (struct refunds){.tool = sim_chance(60) ? "pay" : "mark"};
    refunds.most_count = 2 + sim_below(4);
    refunds.most_cents = UNIT * (MOST_UNITS + sim_below(MOST_UNITS));
    refunds.asking_cents = UNIT * sim_below(MOST_UNITS + 1);
    refunds.goes_on = sim_chance(60);
    write_workflow();
    return (struct sim_staging){.length_ms = 3LL * PACE_MS, .pace_ms = PACE_MS};
}

static const struct wf_value *some_cents(void) {
    return wf_int(sim_arena(), (int64_t)UNIT * (1 + sim_below(MOST_UNITS)));
}

static void compose(struct sim_server *server) {
    (void)server;
    struct wf_arena *arena = sim_arena();
    refunds.is_starting = !refunds.run_count || (refunds.run_count < MOST_RUNS && sim_chance(10));
    if (!refunds.is_starting)
        return;
    struct wf_list_builder items = {.arena = arena};
    for (int count = MOST_ITEMS - sim_below(3); count > 0; count--) {
        const struct wf_value *order = wf_stringf(arena, "%d", sim_below(ORDER_COUNT));
        wf_list_add(&items, WF_OBJECT_OF(arena, {"order", order}, {"cents", some_cents()}));
    }
    refunds.runs[refunds.run_count++].items = wf_list_done(&items);
}

/* A decision may be refused, as a late one is. That is for the scene of waits to judge. */
static void approve(struct sim_server *server) {
    const struct wf_value *requests = sim_server_requests(server);
    for (size_t i = 0; i < wf_count(requests) && sim_machine_can_write(); i++) {
        const struct wf_value *request = requests->items[i];
        if (!wf_text_equal(wf_get_text(request, "kind"), "approval") || sim_chance(25))
            continue;
        const bool edits = sim_chance(50);
        const struct wf_new_decision decision = {
            .request = wf_get_text(request, "id"),
            .decision = edits || sim_chance(85) ? "approve" : "reject",
            .args = edits ? WF_OBJECT_OF(sim_arena(), {"cents", some_cents()}) : NULL,
            .name = "ana"};
        sim_counts[SIM_APPROVERS_EDITS] +=
            sim_server_decide(server, decision, &(struct wf_error){0}) && edits;
    }
}

static bool deliver(struct sim_server *server) {
    struct wf_arena *arena = sim_arena();
    if (!refunds.is_starting) {
        approve(server);
        return true;
    }
    const int n = refunds.run_count - 1;
    const struct sim_order order = {
        .workflow = "refunds",
        .id = wf_format(arena, "f%d", n),
        .inputs = WF_OBJECT_OF(arena, {"n", wf_int(arena, n)}, {"items", refunds.runs[n].items})};
    struct wf_error err;
    sim_expect_success(sim_server_accept(server, order, &err), &err);
    return sim_machine_can_write();
}

static bool receive(const struct sim_call *call) {
    struct run *run = &refunds.runs[call->n];
    if (call->is_repeat || sim_outside_has_mishap())
        return false;
    int *cents = &run->cents[strtol(call->what, NULL, 10)];
    run->count++;
    *cents += call->cents;
    if (run->count > refunds.most_count || *cents > refunds.most_cents)
        sim_fail("a rule's limit is passed: f%d has made %d refunds, and of %d cents for order %s",
                 call->n, run->count, *cents, call->what);
    sim_counts[SIM_REFUNDS]++;
    sim_counts[SIM_REFUNDS_AT_A_LIMIT] +=
        run->count == refunds.most_count || *cents == refunds.most_cents;
    return true;
}

static bool rest(const struct sim_rest *rest) {
    const struct wf_value *runs = sim_server_runs(rest->server, NULL);
    for (size_t i = 0; i < wf_count(runs); i++) {
        const char *name = wf_get_text(runs->items[i], "run");
        struct run *run = &refunds.runs[strtol(name + 1, NULL, 10)];
        if (rest->is_calm || run->resumes == MOST_EDITS || sim_chance(60))
            continue;
        const bool edits = sim_chance(65);
        if (edits)
            write_workflow();
        run->resumes++;
        sim_counts[SIM_EDITS] += edits;
        sim_server_resume(rest->server, name, edits);
        return true;
    }
    return false;
}

const struct sim_scene sim_refunds = {
    .begin = begin, .receive = receive, .rest = rest, .compose = compose, .deliver = deliver};
