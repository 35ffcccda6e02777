#include "servers.h"

#include "../sim.h"
#include "app/service.h"
#include "app/store/signals.h"
#include "base/clock.h"
#include "base/file.h"
#include "journal/deadlines.h"
#include "journal/retention.h"
#include "journal/signals.h"
#include "outside.h"

#include <err.h>

/* The same in every process. */
#define HERE "/proc/self/cwd/"

enum { LOOK_AHEAD = 4 };

struct sim_server sim_servers[SIM_MOST_SERVERS];
static int64_t most_queued;
static struct wf_owned_run *innermost;
static struct wf_map crashes, expired_failures; /* by run */

void sim_servers_reset(void) {
    static const char *const folders[] = {"flows", SIM_INBOX};
    struct wf_error error;
    for (size_t i = 0; i < WF_COUNT(folders); i++)
        if (!wf_remove_tree(folders[i], &error) || !wf_make_folders(folders[i], 0700, &error))
            errx(2, "%s", error.message);
    sim_machine_write_file("flows/tools.yaml", sim_outside_toolspecs);
    crashes = expired_failures = (struct wf_map){.arena = sim_arena()};
}

void sim_servers_limit_queue(int64_t runs) { most_queued = runs; }

void sim_write_workflow(const char *name, const char *text) {
    struct wf_arena *arena = sim_arena();
    sim_trace("--- %s.yaml\n%s---", name, text);
    sim_machine_write_file(wf_format(arena, "flows/%s.yaml", name),
                           wf_format(arena, "name: %s\nimport: [tools.yaml]\n%s", name, text));
    for (size_t i = 0; i < SIM_MOST_SERVERS; i++)
        sim_servers[i].has_stale_table = true;
}

void sim_notice_files(void) {
    for (size_t i = 0; i < SIM_MOST_SERVERS; i++)
        if (sim_servers[i].app)
            wf_lookout_notice_files(sim_servers[i].lookout);
}

void sim_expect_success(bool ok, const struct wf_error *err) {
    if (!ok && sim_machine_can_write())
        sim_fail("a server fails: %s", err->message);
}

static int number_of(const struct sim_server *server) { return (int)(server - sim_servers) + 1; }

static struct wf_app *app_of(struct sim_server *server) {
    server->takes_part = true;
    return server->app;
}

static void complain(void *context, const struct wf_live_trigger *trigger,
                     const struct wf_error *err) {
    (void)context, (void)trigger;
    if (err->kind == WF_ERR_LIMIT)
        sim_counts[SIM_PUT_OFF]++;
    else
        sim_expect_success(false, err);
}

static void watch_nothing(void *context, const char *folder) { (void)context, (void)folder; }

static bool reload(struct sim_server *server) {
    struct wf_error err;
    server->takes_part = true;
    server->has_stale_table =
        server->has_stale_table && !wf_triggers_reload(server->triggers, wf_wall_ms(), &err);
    sim_expect_success(!server->has_stale_table, &err);
    return !server->has_stale_table;
}

void sim_server_start(struct sim_server *server) {
    struct wf_arena *arena = sim_arena();
    struct wf_app *app = wf_app_new(SIM_STATE_FOLDER);
    const struct wf_service service = {.tenants = HERE "work",
                                       .unconfined = true,
                                       .site = "http://localhost",
                                       .world = &sim_outside};
    sim_trace("server %d starts", number_of(server));
    *server = (struct sim_server){
        .app = app,
        .lookout = wf_lookout_new((struct wf_lookout_owner){NULL, complain, watch_nothing}),
        .host = {.app = app,
                 .programs = wf_app_share_programs(app),
                 .folder = HERE "flows",
                 .tenants = service.tenants,
                 .options = {.allow = WF_LIST_OF(arena, wf_string(arena, "write")),
                             .shared_policy = true},
                 .queue_limit = most_queued,
                 .world = &sim_outside},
        .up_since_ms = wf_wall_ms(),
        .takes_part = true,
        .has_stale_table = true};
    server->triggers = wf_triggers_new(&server->host);
    struct wf_error err;
    const bool serves = wf_app_serve(app, &service, &err) != NULL;
    sim_expect_success(serves, &err);
    if (!serves || !reload(server))
        sim_server_stop(server);
}

void sim_server_stop(struct sim_server *server) {
    if (!server->app)
        return;
    sim_trace("server %d is down", number_of(server));
    wf_lookout_free(server->lookout);
    wf_triggers_free(server->triggers);
    wf_app_free(server->app);
    server->app = NULL;
}

struct sim_server *sim_any_server(void) {
    const int first = sim_below(SIM_MOST_SERVERS);
    for (int i = 0; i < SIM_MOST_SERVERS; i++)
        if (sim_servers[(first + i) % SIM_MOST_SERVERS].app)
            return &sim_servers[(first + i) % SIM_MOST_SERVERS];
    return NULL;
}

enum sim_fault sim_servers_end_command(void) {
    const enum sim_fault fault = sim_machine_fault();
    for (size_t i = 0; i < SIM_MOST_SERVERS; i++) {
        struct sim_server *server = &sim_servers[i];
        if (fault == SIM_POWER_CUT || (fault && fault != SIM_FULL_DISK && server->takes_part))
            sim_server_stop(server);
        server->takes_part = false;
    }
    return sim_machine_end_command(false);
}

const struct wf_trigger_table *sim_server_table(struct sim_server *server, struct wf_arena *arena) {
    reload(server);
    return wf_triggers_table(server->triggers, arena);
}

void sim_server_look(struct sim_server *server) {
    struct wf_arena scratch = {0};
    struct wf_error err;
    int64_t deadline_ms = 0;
    server->due_ms =
        wf_lookout_fire_due(server->lookout, sim_server_table(server, &scratch), wf_wall_ms());
    sim_expect_success(
        wf_journal_expire(wf_app_served_journal(server->app), wf_wall_ms(), &deadline_ms, &err),
        &err);
    if (deadline_ms && deadline_ms < server->due_ms)
        server->due_ms = deadline_ms;
    wf_arena_release(&scratch);
}

bool sim_has_expired_failed(const char *run) {
    return wf_map_find(&expired_failures, wf_str_of(run)) != NULL;
}

int sim_crashes_of(const char *run) { return (int)wf_map_entry(&crashes, wf_str_of(run))->number; }

static bool is_crowded(void *context) {
    (void)context;
    return sim_chance(50);
}

static void note_progress(void *owned) { wf_owned_note_progress(owned); }

static void observe(void *context, const struct wf_event *event) {
    (void)context;
    const char *error = wf_get_text(wf_get(event->data, "error"), "message");
    if (event->type == WF_EVENT_REFUSAL)
        sim_counts[SIM_SERVED_REFUSALS]++;
    if (error && event->type == WF_EVENT_STEP_FINISHED && sim_machine_can_write())
        sim_trace("  %s fails: %s", event->step, error);
}

static void execute(struct sim_server *server, const struct wf_value *queued) {
    const char *run = wf_get_text(queued, "run");
    struct wf_error err;
    enum wf_run_status status;
    sim_trace("  server %d takes %s", number_of(server), run);
    struct wf_owned_run *outer = innermost;
    struct wf_owned_run *owned =
        wf_app_claim(server->app, wf_get_int(queued, "id", 0), WF_DEFAULT_TENANT, run,
                     &(struct wf_run_options){.shared_policy = true}, &err);
    if (!owned) {
        sim_expect_success(err.kind == WF_ERR_LIMIT, &err); /* set aside for its crashes */
        return;
    }
    wf_owned_hook_progress(
        owned, (struct wf_progress_hook){wf_get_int(queued, "crashes", 0) ? note_progress : NULL,
                                         owned, is_crowded});
    sim_machine_own(innermost = owned);
    const bool ok = wf_owned_execute(owned, &(struct wf_observer){observe, NULL}, &status, &err);
    sim_machine_own(innermost = outer);
    sim_expect_success(ok, &err);
    if (!ok)
        wf_owned_set_aside(owned, &err);
    wf_owned_close(owned);
    sim_trace("  %s => %s", run, wf_run_status_names[status]);
    if (outer && sim_machine_fault() && sim_machine_fault() != SIM_FULL_DISK)
        wf_owned_interrupt(outer);
}

bool sim_server_work(struct sim_server *server) {
    struct wf_arena scratch = {0};
    struct wf_error err;
    const struct wf_value *queue = wf_app_queue(app_of(server), &scratch, LOOK_AHEAD, &err);
    sim_expect_success(queue != NULL, &err);
    const size_t count = wf_count(queue), first = count ? (size_t)sim_below((int)count) : 0;
    bool has_worked = false;
    for (size_t i = 0; i < count && !has_worked; i++) {
        const struct wf_value *queued = wf_at(queue, (first + i) % count);
        has_worked = !wf_app_has_owner(server->app, queued);
        if (!has_worked)
            continue;
        execute(server, queued);
        wf_map_entry(&crashes, wf_get(queued, "run")->string)->number += !sim_machine_can_write();
    }
    wf_arena_release(&scratch);
    return has_worked;
}

void sim_server_sweep(struct sim_server *server, int64_t keep_ms) {
    struct wf_journal *journal = wf_app_served_journal(app_of(server));
    const int64_t before_ms = wf_wall_ms() - keep_ms;
    struct wf_error err;
    const struct wf_run_query query = {
        .tenant = WF_DEFAULT_TENANT,
        .statuses = WF_LIST_OF(sim_arena(), wf_string(sim_arena(), "failed")),
        .updated_before_ms = before_ms,
        .limit = -1};
    const struct wf_value *failed = wf_journal_list_runs(journal, sim_arena(), &query, &err);
    for (size_t i = 0; i < wf_count(failed); i++)
        wf_map_entry(&expired_failures, wf_get(failed->items[i], "run")->string);
    bool ok = failed != NULL;
    for (int64_t after = -1; ok && after;) {
        const struct wf_value *runs =
            wf_journal_expired(journal, sim_arena(), before_ms, &after, &err);
        ok = runs != NULL;
        for (size_t i = 0; ok && i < runs->count; i++) {
            sim_trace("  --keep removes the run number %lld", (long long)runs->items[i]->integer);
            ok = wf_journal_expire_run(journal, runs->items[i]->integer, before_ms, &err);
            sim_counts[SIM_REMOVED_RUNS] += ok;
        }
    }
    sim_expect_success(ok && wf_journal_forget_signals(journal, WF_DEFAULT_TENANT, before_ms, &err),
                       &err);
}

bool sim_server_accept(struct sim_server *server, struct sim_order order, struct wf_error *err) {
    struct wf_arena *arena = sim_arena();
    const struct wf_start start = {
        .tenant = WF_DEFAULT_TENANT,
        .id = order.id,
        .key = order.key,
        .target = WF_OBJECT_OF(arena, {"workflow", wf_stringf(arena, "%s.yaml", order.workflow)}),
        .folder = server->host.folder,
        .workdir = HERE "work/" WF_DEFAULT_TENANT,
        .inputs = order.inputs,
        .world = &sim_outside,
        .queue_limit = most_queued,
        .options = server->host.options};
    struct wf_diags diags = {.arena = arena};
    sim_trace("a client starts %s", order.id ? order.id : order.key);
    struct wf_owned_run *owned = wf_app_start(app_of(server), &start, &diags, err);
    const bool ok = owned != NULL;
    wf_owned_close(owned);
    if (diags.error_count) {
        struct wf_buf text = {0};
        wf_diags_render(&text, &diags, false);
        wf_error_set(err, WF_ERR_COMPILE, "%s", wf_buf_finish(&text, arena));
    }
    return ok;
}

bool sim_server_signal(struct sim_server *server, const char *key, const struct wf_value *value,
                       const char *once) {
    const struct wf_new_signal signal = {.tenant = WF_DEFAULT_TENANT,
                                         .name = "paid",
                                         .key = wf_string(sim_arena(), key),
                                         .value = value,
                                         .once = once,
                                         .by = "a client",
                                         .through_server = true};
    struct wf_error err;
    sim_trace("a client sends the event %s for %s", once, key);
    const bool ok = wf_app_signal(app_of(server), sim_arena(), &signal, &err) != NULL;
    sim_expect_success(ok, &err);
    return ok;
}

bool sim_server_decide(struct sim_server *server, struct wf_new_decision decision,
                       struct wf_error *err) {
    decision.tenant = WF_DEFAULT_TENANT;
    decision.by = decision.name;
    decision.through_server = true;
    struct wf_arena scratch = {0};
    const bool ok = wf_app_decide(app_of(server), &scratch, &decision, err) != NULL;
    wf_arena_release(&scratch);
    sim_trace("%s decides %s: %s: %s", decision.name, decision.request, decision.decision,
              ok ? "taken" : err->message);
    return ok;
}

void sim_server_resume(struct sim_server *server, const char *run, bool edited) {
    const struct wf_resume resume = {
        .tenant = WF_DEFAULT_TENANT, .id = run, .edited = edited, .world = &sim_outside};
    struct wf_diags diags = {.arena = sim_arena()};
    struct wf_error err = {0};
    sim_trace("the operator resumes %s%s", run, edited ? " --edited" : "");
    sim_expect_success(wf_app_queue_resume(app_of(server), &resume, &diags, &err), &err);
}

const struct wf_value *sim_server_runs(struct sim_server *server, const char *status) {
    const struct wf_run_filter filter = {
        .tenant = WF_DEFAULT_TENANT, .status = status, .limit = 100};
    struct wf_error err;
    const struct wf_value *runs = wf_app_runs(app_of(server), sim_arena(), &filter, &err);
    sim_expect_success(runs != NULL, &err);
    return runs;
}

const struct wf_value *sim_server_requests(struct sim_server *server) {
    const struct wf_request_filter filter = {.tenant = WF_DEFAULT_TENANT};
    struct wf_error err;
    const struct wf_value *requests = wf_app_requests(app_of(server), sim_arena(), &filter, &err);
    sim_expect_success(requests != NULL, &err);
    return requests;
}
