/* `resume` and `rollback`, which both take up a stored run. */
#include "cli/execute.h"
#include "cli/verbs/verbs.h"

#include <pthread.h>

static const struct wf_flag flags[] = {
    {.name = "edited", .help = "Take the changed files; keep each result that holds"},
    {.name = "from", .value = "STEP", .help = "Do this step, and what follows from it, again"},
    {.name = "dry-run", .help = "Only show what would be kept and what would run"},
    {0},
};

static const struct wf_flag rollback_flags[] = {
    {.name = "edited", .help = "Take the changed files, with their tools"},
    {.name = "quiet", .letter = 'q', .help = "Show no progress"},
    {0},
};

struct step_log {
    pthread_mutex_t lock;
    struct wf_arena arena;
    struct wf_list_builder steps;
};

static void note_step(void *context, const struct wf_event *event) {
    struct step_log *log = context;
    if (event->type != WF_EVENT_STEP_FINISHED)
        return;
    const char *status = wf_field(event->data, "status");
    if (wf_text_equal(status, "succeeded") && wf_get_bool(event->data, "kept", false))
        status = "kept";
    struct wf_arena *arena = &log->arena;
    pthread_mutex_lock(&log->lock);
    wf_list_add(&log->steps,
                WF_OBJECT_OF(arena, {"id", wf_string(arena, event->step)},
                             {"kind", wf_string(arena, wf_get_text(event->data, "kind"))},
                             {"tool", wf_string(arena, wf_get_text(event->data, "tool"))},
                             {"status", wf_string(arena, status)}));
    pthread_mutex_unlock(&log->lock);
}

static void put_dry_run(struct wf_page *page, struct wf_cli *cli, const struct wf_value *result) {
    (void)cli;
    static const char *const labels[][2] = {
        {"kept", "Keep"},    {"would_run", "Would run"}, {"may_run", "May run"},
        {"skipped", "Skip"}, {"succeeded", "Compute"},   {"waiting", "Would wait"},
    };
    const struct wf_value *steps = wf_get(result, "steps");
    for (size_t i = 0; i < wf_count(steps); i++) {
        const struct wf_value *step = wf_at(steps, i);
        const char *status = wf_field(step, "status"), *label = "Would fail";
        for (size_t j = 0; j < WF_COUNT(labels); j++)
            if (wf_text_equal(status, labels[j][0]))
                label = labels[j][1];
        wf_page_label(page, wf_status_style(status), label);
        wf_page_put(page, WF_PLAIN, "%s  ", wf_field(step, "id"));
        WF_PAGE_LINE(page, WF_DIM, "%s", wf_field(step, wf_get(step, "tool") ? "tool" : "kind"));
    }
}

static enum wf_exit dry_run(struct wf_cli *cli, struct wf_owned_run *owned) {
    struct step_log log = {.lock = PTHREAD_MUTEX_INITIALIZER};
    log.steps.arena = &log.arena;
    const struct wf_observer observer = {note_step, &log};
    enum wf_run_status status;
    struct wf_error err;
    const bool done = wf_owned_execute(owned, &observer, &status, &err);
    const struct wf_value *result =
        WF_OBJECT_OF(cli->arena, {"run", wf_string(cli->arena, wf_owned_id(owned))},
                     {"dry_run", wf_bool(true)}, {"steps", wf_list_done(&log.steps)});
    wf_owned_close(owned);
    const enum wf_exit code = wf_cli_finish(cli, done ? result : NULL, put_dry_run, &err);
    wf_arena_release(&log.arena);
    return code;
}

static enum wf_exit resume(struct wf_cli *cli) {
    struct wf_resume request = {
        .tenant = cli->tenant,
        .id = wf_cli_word(cli, 0),
        .edited = wf_cli_has(cli, "edited"),
        .dry_run = wf_cli_has(cli, "dry-run"),
        .starts_servers = wf_cli_has(cli, "start-servers"),
        .from = wf_cli_text(cli, "from"),
        .rollback = cli->verb == &wf_verb_rollback,
    };
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_error err;
    if (!wf_cli_run_options(cli, &request.options, &err))
        return wf_cli_refuse(cli, &err);
    struct wf_owned_run *owned = wf_app_resume(cli->app, &request, &diags, &err);
    if (!owned)
        return wf_cli_refuse_diags(cli, &diags, &err);
    return request.dry_run ? dry_run(cli, owned)
                           : wf_cli_execute(cli, owned, &diags, WF_SHOW_STEPS);
}

const struct wf_verb wf_verb_resume = {
    .name = "resume",
    .group = WF_VERBS_RUN,
    .usage = "[RUN]",
    .summary = "Go on with a run that failed, waits or was interrupted",
    .details = "No finished tool or model call is made again. Without RUN, this takes the newest\n"
               "run that can go on, unless another of the same workflow and inputs has overtaken\n"
               "it. A run keeps the files that it started with, unless you pass --edited. An\n"
               "effect that has succeeded is repeated only with your approval.",
    .examples = "wfrun resume\n"
                "wfrun resume r7 --edited --dry-run\n"
                "wfrun resume r7 --from summary --model ollama/qwen2.5",
    .max_words = 1,
    .flags = {flags, wf_looking_flags, wf_policy_flags, wf_running_flags},
    .run = resume,
};

const struct wf_verb wf_verb_rollback = {
    .name = "rollback",
    .group = WF_VERBS_MANAGE,
    .usage = "RUN",
    .summary = "Undo a run's effects, newest first",
    .details = "Calls the 'undo' of each step that took effect, under the usual guards and\n"
               "approvals. If a rollback stops, the same command goes on with it.",
    .examples = "wfrun rollback r7 --allow ticket.close",
    .min_words = 1,
    .max_words = 1,
    .flags = {wf_policy_flags, rollback_flags},
    .run = resume,
};
