/* Runs of one workflow with some of `concurrency`, `state`, `once` and a rate limit. A run is at
 * work from any call of its own until the call `leave`. Some fail there, and the operator resumes
 * them. */
#include "../sim.h"
#include "base/clock.h"
#include "scene.h"

#include <stdlib.h>

enum conflict { NO_CONCURRENCY, QUEUE, SKIP, REPLACE, CONFLICT_COUNT };
enum { MOST_RUNS = 8, KEY_COUNT = 2, PACE_MS = 30000, MOST_RESUMES = 50, CRASHES_IN_A_ROW = 3 };

struct run {
    int key, once_key;
    bool is_doomed; /* until it is resumed */
    bool has_begun, is_at_work, has_left;
    bool has_ended;      /* as seen at a rest */
    bool may_be_skipped; /* enough runs before it may have been unfinished */
    int resumes, notices;
};

static struct between {
    enum conflict conflict;
    int limit;
    bool has_state, has_once;
    struct run runs[MOST_RUNS];
    int run_count, in_hand;
    int saved;                       /* the runs that have added 1 to the state */
    const char *receipts[KEY_COUNT]; /* of `once` */
    int64_t pings_ms[SIM_RATE_CALLS];
    int ping_count;
} between;

#define N "n: '${{ inputs.n }}'"

static struct sim_staging begin(void) {
    static const char *const conflicts[CONFLICT_COUNT] = {NULL, "queue", "skip", "replace"};
    struct wf_buf text = {0};
    between = (struct between){.conflict = (enum conflict)sim_below(CONFLICT_COUNT)};
    between.limit = 1 + sim_chance(35);
    /* The world cannot tell whether a run that was replaced at its very end has saved. */
    between.has_state = between.conflict != REPLACE && sim_chance(40);
    between.has_once = between.conflict != REPLACE && sim_chance(60);
    wf_buf_puts(&text, "inputs: {n: integer, key: integer, once: integer}\n"
                       "notify: [{on: failed, tool: mark, with: {what: notice, " N ",\n"
                       "  words: '${{ run.status }}'}}]\n");
    if (between.conflict)
        wf_buf_printf(&text,
                      "concurrency: {key: '${{ inputs.key }}', limit: %d, on_conflict: %s}\n",
                      between.limit, conflicts[between.conflict]);
    if (between.has_state)
        wf_buf_puts(&text, "state: {count: {type: integer, default: 0}}\n"
                           "save: {count: '${{ state.count + 1 }}'}\n");
    wf_buf_puts(&text, "steps:\n  - {tool: mark, with: {what: enter, " N "}}\n");
    if (sim_chance(50))
        wf_buf_printf(&text, "  - {wait: %ds}\n", 1 + sim_below(PACE_MS / 1000));
    if (between.has_once)
        wf_buf_puts(&text,
                    "  - {id: first, tool: pay, once: '${{ inputs.once }}', with: {" N "}}\n");
    if (sim_chance(50))
        wf_buf_puts(&text,
                    "  - {for_each: [a, b], tool: ping, with: {what: '${{ item }}', " N "}}\n");
    wf_buf_printf(&text, "%s  - {tool: mark, with: {what: leave, " N "%s%s}}\n",
                  between.conflict == REPLACE ? "finally:\n" : "",
                  between.has_state ? ", cents: '${{ state.count }}'" : "",
                  between.has_once ? ", words: '${{ steps.first.output.receipt }}'" : "");
    sim_write_workflow("between", wf_buf_finish(&text, sim_arena()));
    return (struct sim_staging){.length_ms = 3LL * PACE_MS, .pace_ms = PACE_MS};
}

static void compose(struct sim_server *server) {
    (void)server;
    if (between.run_count == MOST_RUNS) {
        between.in_hand = sim_below(MOST_RUNS);
        return;
    }
    struct run *run = &between.runs[between.in_hand = between.run_count++];
    run->key = sim_below(KEY_COUNT);
    run->once_key = sim_below(KEY_COUNT);
    run->is_doomed = between.conflict != REPLACE && sim_chance(15);
}

static bool deliver(struct sim_server *server) {
    struct wf_arena *arena = sim_arena();
    struct run *run = &between.runs[between.in_hand];
    const struct sim_order order = {.workflow = "between",
                                    .id = wf_format(arena, "b%d", between.in_hand),
                                    .inputs =
                                        WF_OBJECT_OF(arena, {"n", wf_int(arena, between.in_hand)},
                                                     {"key", wf_int(arena, run->key)},
                                                     {"once", wf_int(arena, run->once_key)})};
    int unfinished = 0;
    for (const struct run *other = between.runs; other < run; other++)
        unfinished += other->key == run->key && !other->has_ended;
    run->may_be_skipped |= between.conflict == SKIP && unfinished >= between.limit;
    struct wf_error err;
    sim_expect_success(sim_server_accept(server, order, &err), &err);
    return sim_machine_can_write();
}

static bool is_replaced(int n) {
    int later = 0;
    for (int i = n + 1; i < between.run_count; i++)
        later += between.runs[i].key == between.runs[n].key;
    return between.conflict == REPLACE && later >= between.limit;
}

/* A run that keeps crashing is cancelled without its `finally`. */
static bool may_end_unseen(int n) {
    return is_replaced(n) && sim_crashes_of(wf_format(sim_arena(), "b%d", n)) >= CRASHES_IN_A_ROW;
}

static void check_turn(struct run *run, int n) {
    int with_key = 0, all = 0;
    run->is_at_work = true;
    for (int i = 0; i < between.run_count; i++) {
        const struct run *other = &between.runs[i];
        all += other->is_at_work;
        with_key += other->is_at_work && other->key == run->key && !may_end_unseen(i);
        if (between.conflict == QUEUE && between.limit == 1 && i < n && other->key == run->key &&
            !other->has_begun)
            sim_fail("b%d goes before b%d, which came first", n, i);
    }
    if ((between.conflict && with_key > between.limit) || (between.has_state && all > 1))
        sim_fail("b%d is at work out of its turn", n);
    sim_counts[SIM_TURNS] += between.conflict && !run->has_begun;
    sim_counts[SIM_RUNS_AT_ONCE] += all > 1 && !run->has_begun;
    run->has_begun = true;
}

static void check_rate(void) {
    int64_t *oldest_ms = &between.pings_ms[between.ping_count++ % SIM_RATE_CALLS];
    const int64_t span_ms = wf_wall_ms() - *oldest_ms;
    if (span_ms < SIM_RATE_PERIOD_MS)
        sim_fail("the rate limit is passed: %d calls in %lld ms", SIM_RATE_CALLS + 1,
                 (long long)span_ms);
    sim_counts[SIM_AT_THE_RATE] += span_ms < SIM_RATE_PERIOD_MS + 10;
    *oldest_ms = wf_wall_ms();
}

/* Its failure ends other runs without a call, so only where the world need not know of their end.
 */
static bool pay_once(const struct run *run, const struct sim_call *call) {
    if (!between.conflict && !between.has_state && sim_outside_has_mishap())
        return false;
    if (between.receipts[run->once_key])
        sim_fail("b%d makes a second call for the key %d of `once`", call->n, run->once_key);
    between.receipts[run->once_key] = call->receipt;
    sim_counts[SIM_ONCE_CALLS]++;
    return true;
}

static bool leave(struct run *run, const struct sim_call *call) {
    run->is_at_work = false;
    if (between.has_once && !wf_text_equal(call->words, between.receipts[run->once_key]))
        sim_fail("b%d has got '%s' from `once`", call->n, call->words);
    if (run->is_doomed || call->is_repeat)
        return false;
    if (run->has_left && between.conflict != REPLACE)
        sim_fail("b%d has run twice", call->n);
    if (between.has_state && call->cents != between.saved++)
        sim_fail("an update is lost: b%d has read %d, not %d", call->n, call->cents,
                 between.saved - 1);
    sim_counts[SIM_SAVES] += between.has_state;
    sim_counts[SIM_ONCE_USES] += between.has_once;
    return run->has_left = true;
}

static bool receive(const struct sim_call *call) {
    struct run *run = &between.runs[call->n];
    if (wf_text_equal(call->what, "notice")) {
        /* A run that is set aside for its crashes tells of that too. */
        if (call->is_repeat || !wf_text_equal(call->words, "failed"))
            return true;
        sim_counts[SIM_FAILURE_NOTICES]++;
        if (++run->notices > run->resumes + 1)
            sim_fail("b%d tells twice of one failure", call->n);
        return true;
    }
    check_turn(run, call->n);
    if (wf_text_equal(call->tool, "ping"))
        check_rate();
    if (wf_text_equal(call->tool, "pay"))
        return pay_once(run, call);
    return !wf_text_equal(call->what, "leave") || leave(run, call);
}

/* After --edited, `leave` may have other arguments than an attempt that got no answer. */
static bool approve_repeat(struct sim_server *server) {
    const struct wf_value *request = wf_at(sim_server_requests(server), 0);
    const struct wf_new_decision decision = {
        .request = wf_get_text(request, "id"), .decision = "approve", .name = "the operator"};
    struct wf_error err;
    if (request && !wf_text_equal(wf_get_text(wf_get(request, "args"), "what"), "leave"))
        sim_fail("a person is asked without need: %s", wf_get_text(request, "message"));
    return request && sim_server_decide(server, decision, &err);
}

/* A run whose state has changed since it failed goes on only with --edited. */
static bool rest(const struct sim_rest *rest) {
    for (int n = 0; n < between.run_count; n++)
        between.runs[n].has_ended = between.runs[n].has_left;
    if (between.has_state && approve_repeat(rest->server))
        return true;
    const struct wf_value *failed = sim_server_runs(rest->server, "failed");
    if (!wf_count(failed) || (!rest->is_calm && sim_chance(50)))
        return false;
    const char *name = wf_get_text(wf_at(failed, (size_t)sim_below((int)failed->count)), "run");
    struct run *run = &between.runs[strtol(name + 1, NULL, 10)];
    if (run->notices != ++run->resumes)
        sim_fail("nobody was told that %s has failed", name);
    if (run->resumes > MOST_RESUMES)
        sim_fail("%s fails again and again", name);
    run->is_doomed = false;
    sim_server_resume(rest->server, name, between.has_state && run->resumes > 1);
    return true;
}

static void end(void) {
    for (int n = 0; n < between.run_count; n++) {
        const struct run *run = &between.runs[n];
        if (run->has_left || may_end_unseen(n) ||
            sim_has_expired_failed(wf_format(sim_arena(), "b%d", n)))
            continue;
        if (run->has_begun || !(run->may_be_skipped || is_replaced(n)))
            sim_fail("b%d has not come to its end", n);
        sim_counts[SIM_CONFLICTS]++;
    }
}

const struct sim_scene sim_between = {.begin = begin,
                                      .receive = receive,
                                      .rest = rest,
                                      .compose = compose,
                                      .deliver = deliver,
                                      .end = end};
