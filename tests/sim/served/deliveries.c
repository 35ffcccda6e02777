/* Webhooks, events, files and requests with an Idempotency-Key, which come again at any time, also
 * long after their runs were removed. Now and then the workflow is broken, or the queue full. Each
 * run tells the world what it is for. */
#include "../sim.h"
#include "base/clock.h"
#include "scene.h"
#include "trigger/fire.h"

#include <fcntl.h>
#include <sys/stat.h>

enum way { WEBHOOK, EVENT, REQUEST, FILE_CONTENT, WAY_COUNT };
enum { MOST_PARCELS = 16, FILE_COUNT = 2, SETTLE_MS = 2000 };

struct parcel {
    enum way way;
    bool is_wanted; /* by `when` */
    bool was_sent, is_acknowledged, has_run;
    int file;           /* its content is one byte more than the parcel's number */
    int64_t written_ms; /* last */
    bool has_settled;
};

static struct deliveries {
    struct parcel parcels[MOST_PARCELS];
    int count, in_hand;
    struct parcel *files[FILE_COUNT];
    bool is_broken;
} post;

static void write_workflow(bool is_broken) {
    post.is_broken = is_broken;
    sim_write_workflow(
        "post", wf_format(sim_arena(),
                          "on:\n"
                          "  - {webhook: hook, verify: none, when: '${{ trigger.body.wanted }}',\n"
                          "     inputs: {n: '${{ trigger.body.n }}'}}\n"
                          "  - {event: paid, when: '${{ trigger.value.wanted }}',\n"
                          "     inputs: {n: '${{ trigger.value.n }}'}}\n"
                          "  - {files: in/*.txt, inputs: {n: '${{ trigger.bytes - 1 }}'}}\n"
                          "inputs: {n: integer}\n"
                          "steps: [{tool: %s, with: {n: '${{ inputs.n }}'}}]\n",
                          is_broken ? "mrak" : "mark"));
}

static struct sim_staging begin(void) {
    static const int paces_ms[] = {3000, SIM_MINUTE_MS, 6 * SIM_DAY_MS};
    const int pace_ms = paces_ms[sim_below(WF_COUNT(paces_ms))];
    post = (struct deliveries){0};
    write_workflow(false);
    return (struct sim_staging){
        .length_ms = 5LL * pace_ms, .pace_ms = pace_ms, .queue_limit = sim_chance(30) ? 2 : 0};
}

static void compose(struct sim_server *server) {
    (void)server;
    if (sim_chance(post.is_broken ? 30 : 4))
        write_workflow(!post.is_broken);
    if (post.count == MOST_PARCELS || (post.count && sim_chance(45))) {
        post.in_hand = sim_below(post.count);
        return;
    }
    struct parcel *parcel = &post.parcels[post.in_hand = post.count++];
    parcel->way = (enum way)sim_below(WAY_COUNT);
    parcel->is_wanted = parcel->way > EVENT || sim_chance(85);
    parcel->file = sim_below(FILE_COUNT);
}

static bool is_settled(const struct parcel *parcel) {
    return parcel->has_settled ||
           (post.files[parcel->file] == parcel && wf_wall_ms() - parcel->written_ms >= SETTLE_MS);
}

/* Files lie on the real disk, whose clock must not decide their order. */
static void write_file(struct parcel *parcel, int n) {
    struct parcel **standing = &post.files[parcel->file];
    const char *path = wf_format(sim_arena(), SIM_INBOX "/%d.txt", parcel->file);
    const int64_t now_ms = wf_wall_ms();
    const struct timespec now = {now_ms / 1000, now_ms % 1000 * 1000000};
    if (*standing == parcel)
        return;
    if (*standing)
        (*standing)->has_settled = is_settled(*standing);
    *standing = parcel;
    parcel->written_ms = now_ms;
    sim_trace("%s is written with the content %d", path, n);
    sim_machine_write_file(path, wf_format(sim_arena(), "%*s", n + 1, ""));
    utimensat(AT_FDCWD, path, (const struct timespec[]){now, now}, 0);
    sim_notice_files();
}

static bool post_webhook(struct sim_server *server, const struct parcel *parcel,
                         const struct wf_value *body, const char *id) {
    struct wf_arena scratch = {0};
    struct wf_error err;
    const struct wf_trigger_table *table = sim_server_table(server, &scratch);
    const struct wf_arrival arrival = {
        .brings = WF_OBJECT_OF(&scratch, {"body", body}), .key = id, .now_ms = wf_wall_ms()};
    const struct wf_fired fired = wf_trigger_fire(
        table->host, &scratch, wf_find_webhook(table, &scratch, NULL, "hook"), &arrival, &err);
    wf_arena_release(&scratch);
    sim_trace("a client posts %s: %s", id, wf_fate_names[fired.outcome]);
    sim_counts[SIM_PUT_OFF] += fired.is_put_off;
    const bool is_right = fired.outcome == WF_FATE_ACCEPTED   ? !parcel->is_acknowledged
                          : fired.outcome == WF_FATE_REPEATED ? parcel->was_sent
                          : fired.outcome == WF_FATE_FILTERED ? !parcel->is_wanted
                                                              : fired.is_put_off;
    if (!is_right && sim_machine_can_write())
        sim_fail("the webhook %s is wrongly %s", id, wf_fate_names[fired.outcome]);
    return fired.outcome != WF_FATE_REFUSED;
}

static bool send_parcel(struct sim_server *server, struct parcel *parcel, int n) {
    struct wf_arena *arena = sim_arena();
    const char *id = wf_format(arena, "p%d", n);
    const struct wf_value *inputs = WF_OBJECT_OF(arena, {"n", wf_int(arena, n)});
    const struct wf_value *body = wf_with(arena, inputs, "wanted", wf_bool(parcel->is_wanted));
    if (parcel->way == WEBHOOK)
        return post_webhook(server, parcel, body, id);
    if (parcel->way == EVENT)
        return sim_server_signal(server, "any", body, id);
    if (parcel->way == FILE_CONTENT) {
        write_file(parcel, n);
        return false;
    }
    struct wf_error err;
    const struct sim_order order = {.workflow = "post", .key = id, .inputs = inputs};
    const bool ok = sim_server_accept(server, order, &err);
    sim_expect_success(ok || post.is_broken || err.kind == WF_ERR_LIMIT, &err);
    return ok;
}

static bool deliver(struct sim_server *server) {
    struct parcel *parcel = &post.parcels[post.in_hand];
    sim_counts[SIM_REPEATED_DELIVERIES] += parcel->has_run;
    const bool is_taken = send_parcel(server, parcel, post.in_hand);
    parcel->was_sent = true;
    parcel->is_acknowledged |= is_taken && sim_machine_can_write();
    return sim_machine_can_write();
}

static const char *name_of(int n) {
    static const char *const ways[WAY_COUNT] = {"webhook", "event", "request", "file's content"};
    return wf_format(sim_arena(), "the %s p%d", ways[post.parcels[n].way], n);
}

static bool receive(const struct sim_call *call) {
    static const enum sim_count counts[WAY_COUNT] = {SIM_WEBHOOK_RUNS, SIM_EVENT_RUNS,
                                                     SIM_REQUEST_RUNS, SIM_FILE_RUNS};
    struct parcel *parcel = &post.parcels[call->n];
    if (call->is_repeat)
        return true;
    if (parcel->has_run)
        sim_fail("%s has made a second run", name_of(call->n));
    if (!parcel->is_wanted || (parcel->way == FILE_CONTENT && !is_settled(parcel)))
        sim_fail("%s should have made no run", name_of(call->n));
    sim_counts[counts[parcel->way]]++;
    return parcel->has_run = true;
}

static bool rest(const struct sim_rest *rest) {
    if (post.is_broken && rest->is_calm) {
        write_workflow(false);
        return true;
    }
    for (int n = 0; n < post.count && rest->until_ms == SIM_NEVER && !post.is_broken; n++) {
        const struct parcel *parcel = &post.parcels[n];
        if (parcel->is_wanted && !parcel->has_run &&
            (parcel->is_acknowledged || post.files[parcel->file] == parcel))
            sim_fail("%s is lost", name_of(n));
    }
    return false;
}

const struct sim_scene sim_deliveries = {
    .begin = begin, .receive = receive, .rest = rest, .compose = compose, .deliver = deliver};
