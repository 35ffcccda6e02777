#include "commands.h"

#include "ledger.h"
#include "sim.h"
#include "world.h"

#define RUN_ID "r1"

/* Mostly the process stays, as a server's would, which is quicker. */
enum { EXIT_PERCENT = 10 };

static enum sim_fault end_command(void) {
    sim_counts[SIM_COMMANDS]++;
    sim_ledger_settle(sim_machine_can_write());
    const enum sim_fault fault = sim_machine_end_command(sim_chance(EXIT_PERCENT));
    if (fault == SIM_POWER_CUT)
        sim_ledger_forget_reads();
    return fault;
}

static void expect_no_error(const struct wf_diags *diags, const struct wf_error *err) {
    struct wf_buf text = {0};
    if (diags && diags->error_count)
        wf_diags_render(&text, diags, false);
    if (sim_machine_can_write())
        sim_fail("a command fails: %s", text.length ? text.data : err->message);
    wf_buf_free(&text);
}

static struct wf_owned_run *start(struct wf_diags *diags, struct wf_error *err) {
    struct wf_arena *arena = sim_arena();
    /* Neither folder has a name of this process's own, so what is stored is the same in each. */
    const struct wf_start request = {
        .tenant = WF_DEFAULT_TENANT,
        .id = RUN_ID,
        .target = WF_OBJECT_OF(arena, {"workflow", wf_string(arena, "flow.yaml")}),
        .folder = "/proc/self/cwd",
        .workdir = "/",
        .world = &sim_world,
        .options = {.allow = WF_LIST_OF(arena, wf_string(arena, "write")),
                    .model = "openai/simulated",
                    .shared_policy = true}};
    sim_trace("  the run starts");
    return wf_app_start(sim_machine_app(), &request, diags, err);
}

static void trace_event(void *context, const struct wf_event *event) {
    (void)context;
    const char *error = wf_get_text(wf_get(event->data, "error"), "message");
    if (sim_machine_is_dead())
        return;
    sim_counts[SIM_REFUSALS] += event->type == WF_EVENT_REFUSAL;
    if (event->type == WF_EVENT_STEP_FINISHED && error)
        sim_trace("  %s fails: %s", event->step, error);
    else if (event->type == WF_EVENT_WARNING)
        sim_trace("  warning: %s", wf_get_text(event->data, "message"));
}

struct sim_ending sim_execute(struct wf_resume resume) {
    struct wf_diags diags = {.arena = sim_arena()};
    struct wf_error err = {0};
    enum wf_run_status status = WF_RUN_RUNNING;
    sim_trace("wfrun %s%s%s%s", resume.rollback ? "rollback" : "resume",
              resume.edited ? " --edited" : "", resume.from ? " --from " : "",
              resume.from ? resume.from : "");
    resume.tenant = WF_DEFAULT_TENANT;
    resume.id = RUN_ID;
    resume.world = &sim_world;
    struct wf_owned_run *owned = wf_app_resume(sim_machine_app(), &resume, &diags, &err);
    if (!owned && err.kind == WF_ERR_NOT_FOUND)
        owned = start(&diags, &err);
    sim_machine_own(owned);
    if (!owned || !wf_owned_execute(owned, &(struct wf_observer){trace_event, NULL}, &status, &err))
        expect_no_error(&diags, &err);
    sim_machine_own(NULL);
    wf_owned_close(owned);
    if (sim_machine_can_write())
        sim_trace("  => %s", wf_run_status_names[status]);
    else
        status = WF_RUN_RUNNING;
    return (struct sim_ending){end_command(), status};
}

enum sim_fault sim_decide(const struct wf_value *request, const char *decision,
                          const struct wf_value *value) {
    const struct wf_new_decision given = {.tenant = WF_DEFAULT_TENANT,
                                          .request = wf_get_text(request, "id"),
                                          .decision = decision,
                                          .value = value,
                                          .by = "the person"};
    struct wf_error err;
    const char *what = wf_get_text(wf_get(request, "args"), "what");
    sim_trace("wfrun %s: %s of %s (%s): %s", decision, wf_get_text(request, "kind"),
              wf_get_text(request, "step"), what ? what : "no call",
              wf_get_text(request, "message"));
    if (!wf_app_decide(sim_machine_app(), sim_arena(), &given, &err))
        expect_no_error(NULL, &err);
    return end_command();
}

const struct wf_value *sim_report(enum wf_report_depth depth) {
    struct wf_error err;
    const struct wf_value *report =
        wf_app_report(sim_machine_app(), sim_arena(), WF_DEFAULT_TENANT, RUN_ID, depth, &err);
    if (!report)
        expect_no_error(NULL, &err);
    return report;
}

const struct wf_value *sim_pending(void) {
    const struct wf_request_filter filter = {.tenant = WF_DEFAULT_TENANT};
    struct wf_error err;
    const struct wf_value *requests =
        wf_app_requests(sim_machine_app(), sim_arena(), &filter, &err);
    if (!requests)
        expect_no_error(NULL, &err);
    return requests;
}
