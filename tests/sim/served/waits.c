/* Runs that go through a few waits: timers, events, questions and approvals, each with a deadline.
 * Before and after each, the run tells the world how it stands. So the world knows that a wait
 * began no sooner than the call before it, and no later than the servers' next rest. */
#include "../sim.h"
#include "base/clock.h"
#include "scene.h"

#include <stdlib.h>

enum kind { TIMER, POLL, EVENT, QUESTION, APPROVAL, KIND_COUNT };
enum { MOST_STEPS = 3, MOST_STAGES = 2 * MOST_STEPS, MOST_RUNS = 3, MOST_EVENTS = 16 };
enum { KEY_COUNT = 2, ASKED_CENTS = 100, PACE_MS = SIM_MINUTE_MS, LONGEST_SECONDS = 100 };

struct stage {
    enum kind kind;
    int64_t length_ms;
};

/* One run in one stage. */
struct wait {
    int64_t earliest_ms, latest_ms; /* of its deadline; the latter is SIM_NEVER until a rest */
    const char *request;
    int cents; /* the answer, or what is approved; 0 for a rejection */
    bool was_decided, is_acknowledged;
    int payments, notices;
    bool has_timed_out;
};

struct run {
    int key;
    int next_event; /* those before it came before the run, or it has taken them */
    int stage;      /* -1 before its first call */
    struct wait waits[MOST_STAGES + 1];
};

struct event {
    int key;
    int64_t sent_ms, acknowledged_ms; /* the first time; SIM_NEVER for not yet */
};

static struct waits {
    struct stage stages[MOST_STAGES];
    int stage_count;
    const char *notice_tool;
    struct run runs[MOST_RUNS];
    struct event events[MOST_EVENTS];
    int run_count, event_count;
    /* The message in hand is one of these. */
    struct run *starting;
    struct event *sending;
    struct wait *deciding;
    enum kind deciding_kind;
} waits;

#define MARK "tool: mark, with: {n: '${{ inputs.n }}'"

static void add_stage(struct stage stage, int times) {
    while (times-- > 0)
        waits.stages[waits.stage_count++] = stage;
}

static void write_step(struct wf_buf *text, int id) {
    const enum kind kind = (enum kind)sim_below(KIND_COUNT);
    const int seconds = 1 + sim_below(LONGEST_SECONDS),
              rounds = kind == POLL ? 2 : 1 + sim_below(2);
    wf_buf_printf(text, "  - repeat: {until: '${{ round == %d }}', max: 2", rounds);
    if (kind == POLL) {
        /* The first round follows the call before it at once. */
        add_stage((struct stage){TIMER, 0}, 1);
        add_stage((struct stage){TIMER, 1000LL * seconds}, 1);
        wf_buf_printf(text, ", every: %ds}\n    steps: [{" MARK "}}]\n", seconds);
        return;
    }
    add_stage((struct stage){kind, 1000LL * seconds}, rounds);
    wf_buf_printf(text, "}\n    steps:\n      - {id: s%d, ", id);
    if (kind == TIMER)
        wf_buf_printf(text, "wait: %ds}\n", seconds);
    else if (kind == APPROVAL)
        wf_buf_printf(text,
                      "tool: pay, with: {n: '${{ inputs.n }}', cents: %d}, on_error: continue,\n"
                      "         approval: {to: ana, edit: [cents], timeout: %ds}}\n",
                      ASKED_CENTS, seconds);
    else
        wf_buf_printf(text, "%s, returns: integer, timeout: %ds, on_timeout: -1}\n",
                      kind == EVENT ? "wait: {event: paid, key: '${{ inputs.key }}'}"
                                    : "ask: How many, to: ana",
                      seconds);
    const char *outcome = kind == APPROVAL ? "error.kind ?? \"paid\"" : "output";
    wf_buf_printf(text, "      - {" MARK ", words: '${{ string(steps.s%d.%s) }}'}}\n", id, outcome);
}

static struct sim_staging begin(void) {
    struct wf_buf text = {0};
    waits = (struct waits){.notice_tool = sim_chance(50) ? "mark" : "pay"};
    wf_buf_printf(&text,
                  "inputs: {n: integer, key: string}\n"
                  "notify: [{on: waiting, tool: %s,\n"
                  "  with: {what: notice, n: '${{ inputs.n }}', words: '${{ request.kind }}'}}]\n"
                  "steps:\n  - {" MARK "}}\n",
                  waits.notice_tool);
    for (int id = 1 + sim_below(MOST_STEPS); id > 0; id--)
        write_step(&text, id);
    sim_write_workflow("waits", wf_buf_finish(&text, sim_arena()));
    return (struct sim_staging){.length_ms = 7LL * PACE_MS, .pace_ms = PACE_MS};
}

static int number_of(const struct run *run) { return (int)(run - waits.runs); }

static bool is_waiting(const struct run *run) {
    return run->stage >= 0 && run->stage < waits.stage_count;
}

/* The person looks at the inbox, and makes up their mind. */
static void read_requests(struct sim_server *server) {
    const struct wf_value *requests = sim_server_requests(server);
    for (size_t i = 0; i < wf_count(requests); i++) {
        const struct wf_value *request = requests->items[i];
        struct run *run = &waits.runs[strtol(wf_get_text(request, "run") + 1, NULL, 10)];
        struct wait *wait = &run->waits[run->stage];
        if (wait->request || wf_text_equal(wf_get_text(request, "kind"), "in_doubt"))
            continue;
        wait->request = wf_get_text(request, "id");
        wait->cents = sim_chance(40) ? ASKED_CENTS : 1 + sim_below(ASKED_CENTS);
        if (waits.stages[run->stage].kind == APPROVAL && sim_chance(20))
            wait->cents = 0;
    }
}

static void compose(struct sim_server *server) {
    waits.starting = NULL;
    waits.sending = NULL;
    waits.deciding = NULL;
    if (!waits.run_count || (waits.run_count < MOST_RUNS && sim_chance(12))) {
        waits.starting = &waits.runs[waits.run_count++];
        *waits.starting =
            (struct run){.key = sim_below(KEY_COUNT), .next_event = waits.event_count, .stage = -1};
        return;
    }
    read_requests(server);
    struct run *run = &waits.runs[sim_below(waits.run_count)];
    const int stage = run->stage - sim_chance(25);
    if (stage >= 0 && run->waits[stage].request) {
        waits.deciding = &run->waits[stage];
        waits.deciding_kind = waits.stages[stage].kind;
    } else if (waits.event_count && sim_chance(20)) {
        waits.sending = &waits.events[sim_below(waits.event_count)];
    } else if (waits.event_count < MOST_EVENTS && sim_chance(80)) {
        waits.sending = &waits.events[waits.event_count++];
        *waits.sending = (struct event){sim_below(KEY_COUNT), wf_wall_ms(), SIM_NEVER};
    }
}

static void decide(struct sim_server *server, struct wait *wait) {
    struct wf_arena *arena = sim_arena();
    const struct wf_value *cents = wf_int(arena, wait->cents);
    const bool is_stranger = sim_chance(10), is_question = waits.deciding_kind == QUESTION;
    const bool edits = !is_question && wait->cents && wait->cents != ASKED_CENTS;
    const struct wf_new_decision decision = {.request = wait->request,
                                             .decision = is_question   ? "answer"
                                                         : wait->cents ? "approve"
                                                                       : "reject",
                                             .value = is_question ? cents : NULL,
                                             .args = edits ? WF_OBJECT_OF(arena, {"cents", cents})
                                                           : NULL,
                                             .name = is_stranger ? "bob" : "ana"};
    struct wf_error err;
    const bool ok = sim_server_decide(server, decision, &err), is_first = !wait->was_decided;
    wait->was_decided |= !is_stranger && (ok || !sim_machine_can_write());
    if (!sim_machine_can_write())
        return;
    if (ok && (is_stranger || wait->is_acknowledged || wait->has_timed_out ||
               wf_wall_ms() > wait->latest_ms))
        sim_fail("a decision of %s is taken that is late, a second one, or a stranger's",
                 wait->request);
    if (!ok && !is_stranger && is_first && wf_wall_ms() < wait->earliest_ms)
        sim_fail("a decision in time is refused: %s", err.message);
    sim_counts[SIM_LATE_DECISIONS] += !ok && !is_stranger && is_first;
    wait->is_acknowledged |= ok;
}

static bool deliver(struct sim_server *server) {
    struct wf_arena *arena = sim_arena();
    if (waits.starting) {
        const int n = number_of(waits.starting);
        const struct sim_order order = {
            .workflow = "waits",
            .id = wf_format(arena, "w%d", n),
            .inputs = WF_OBJECT_OF(arena, {"n", wf_int(arena, n)},
                                   {"key", wf_stringf(arena, "k%d", waits.starting->key)})};
        struct wf_error err;
        sim_expect_success(sim_server_accept(server, order, &err), &err);
    } else if (waits.sending) {
        struct event *event = waits.sending;
        const int n = (int)(event - waits.events);
        sim_server_signal(server, wf_format(arena, "k%d", event->key), wf_int(arena, n),
                          wf_format(arena, "e%d", n));
        if (sim_machine_can_write() && event->acknowledged_ms == SIM_NEVER)
            event->acknowledged_ms = wf_wall_ms();
    } else if (waits.deciding) {
        decide(server, waits.deciding);
    }
    return sim_machine_can_write();
}

/* The oldest that the run could take; or NULL. */
static const struct event *next_event(const struct run *run) {
    for (int i = run->next_event; i < waits.event_count; i++)
        if (waits.events[i].key == run->key)
            return &waits.events[i];
    return NULL;
}

static void check_event(struct run *run, const struct wait *wait, int taken) {
    const struct event *event = next_event(run);
    if (wait->has_timed_out) {
        if (event && event->acknowledged_ms < wait->earliest_ms)
            sim_fail("w%d has timed out, and lost an event that came in time", number_of(run));
        return;
    }
    if (!event || event - waits.events != taken || event->sent_ms > wait->latest_ms)
        sim_fail("w%d takes the event %d: again, out of order, or too late", number_of(run), taken);
    else
        sim_counts[event->sent_ms < wait->earliest_ms - waits.stages[run->stage].length_ms
                       ? SIM_EARLY_EVENTS
                       : SIM_AWAITED_EVENTS]++;
    run->next_event = taken + 1;
}

static void check_decision(const struct run *run, const struct wait *wait, const char *outcome) {
    const char *decided = waits.stages[run->stage].kind == QUESTION
                              ? wf_format(sim_arena(), "%d", wait->cents)
                          : wait->cents ? "paid"
                                        : "rejected";
    if (wait->has_timed_out ? wait->is_acknowledged
                            : !wait->was_decided || strcmp(outcome, decided) != 0)
        sim_fail("w%d goes on with '%s', which is not what was decided", number_of(run), outcome);
    if (wait->payments != (strcmp(outcome, "paid") == 0))
        sim_fail("w%d goes on with '%s' after %d payments", number_of(run), outcome,
                 wait->payments);
    sim_counts[SIM_DECISIONS] += !wait->has_timed_out;
}

static void end_wait(struct run *run, const char *outcome) {
    struct wait *wait = &run->waits[run->stage];
    const enum kind kind = waits.stages[run->stage].kind;
    wait->has_timed_out = kind == TIMER || WF_IS_ONE_OF(outcome, "-1", "timeout");
    if (wait->has_timed_out && wf_wall_ms() < wait->earliest_ms)
        sim_fail("wait %d of w%d ends early", run->stage, number_of(run));
    if (wait->has_timed_out)
        sim_counts[kind == TIMER ? SIM_TIMERS : SIM_TIMEOUTS]++;
    if (kind == EVENT)
        check_event(run, wait, (int)strtol(outcome, NULL, 10));
    else if (kind != TIMER)
        check_decision(run, wait, outcome);
}

static bool receive(const struct sim_call *call) {
    struct run *run = &waits.runs[call->n];
    if (call->is_repeat || wf_text_equal(call->words, "in_doubt"))
        return true;
    if (run->stage == waits.stage_count) {
        sim_fail("w%d makes a call after its last", call->n);
    } else if (wf_text_equal(call->what, "notice")) {
        sim_counts[SIM_NOTICES]++;
        if (run->stage < 0 || waits.stages[run->stage].kind < QUESTION ||
            run->waits[run->stage].notices++)
            sim_fail("w%d sends a notice twice, or for no request", call->n);
    } else if (wf_text_equal(call->tool, "pay")) {
        struct wait *wait = &run->waits[run->stage];
        if (!wait->was_decided || call->cents != wait->cents || wait->payments++)
            sim_fail("w%d pays %d cents, which nobody approved", call->n, call->cents);
        sim_counts[SIM_EDITED_CALLS] += call->cents != ASKED_CENTS;
    } else {
        if (run->stage >= 0)
            end_wait(run, call->words);
        run->stage++;
        run->waits[run->stage] =
            (struct wait){.earliest_ms = wf_wall_ms() +
                                         (is_waiting(run) ? waits.stages[run->stage].length_ms : 0),
                          .latest_ms = SIM_NEVER};
    }
    return true;
}

static void check_rest(struct run *run, const struct sim_rest *rest) {
    const struct stage *stage = &waits.stages[run->stage];
    const struct event *event = stage->kind == EVENT ? next_event(run) : NULL;
    struct wait *wait = &run->waits[run->stage];
    if (wait->latest_ms == SIM_NEVER)
        wait->latest_ms = wf_wall_ms() + stage->length_ms;
    else
        sim_counts[SIM_RESTARTED_WAITS] += !rest->is_unbroken;
    if (rest->until_ms > wait->latest_ms)
        sim_fail("the servers mean to sleep through the deadline of w%d", number_of(run));
    if (wait->is_acknowledged || (event && event->acknowledged_ms != SIM_NEVER))
        sim_fail("w%d still waits for what has come", number_of(run));
    /* A notice that is not idempotent may be lost to a crash. */
    if (stage->kind >= QUESTION && !wait->notices &&
        (!rest->has_had_faults || wf_text_equal(waits.notice_tool, "mark")))
        sim_fail("nobody was told that w%d waits", number_of(run));
}

static bool rest(const struct sim_rest *rest) {
    for (int n = 0; n < waits.run_count; n++)
        if (is_waiting(&waits.runs[n]))
            check_rest(&waits.runs[n], rest);
    return false;
}

static void end(void) {
    for (int n = 0; n < waits.run_count; n++)
        if (waits.runs[n].stage != waits.stage_count)
            sim_fail("w%d has not come to its end", n);
}

const struct sim_scene sim_waits = {.begin = begin,
                                    .receive = receive,
                                    .rest = rest,
                                    .compose = compose,
                                    .deliver = deliver,
                                    .end = end};
