#include "cli/render/describe.h"
#include "cli/render/progress.h"
#include "cli/signals.h"
#include "cli/verbs/verbs.h"

static void put_outcome(struct wf_page *page, struct wf_cli *cli, const char *run,
                        enum wf_run_status status) {
    wf_page_label(page, WF_NOTICE, status == WF_RUN_CANCELLED ? "Cancelled" : "Cancelling");
    wf_page_put(page, WF_BOLD, "run %s", run);
    if (status == WF_RUN_RUNNING)
        wf_page_put(page, WF_PLAIN, ": the process that runs it was told to stop");
    if (status == WF_RUN_WAITING)
        wf_page_put(page, WF_PLAIN, ": it ends once a person has decided this");
    wf_page_newline(page);
    if (status != WF_RUN_WAITING && status != WF_RUN_INTERRUPTED)
        return;
    struct wf_error err;
    const struct wf_value *report =
        wf_app_report(cli->app, cli->arena, cli->tenant, run, WF_REPORT_STEPS, &err);
    wf_page_newline(page);
    if (report)
        wf_page_next_steps(page, cli, report, true);
    else
        wf_page_error(page, wf_cli_error_value(cli->arena, &err));
}

static enum wf_exit cancel(struct wf_cli *cli) {
    const char *run = cli->words[0];
    struct wf_progress *progress = wf_progress_new(&cli->err, run, WF_SHOW_STEPS);
    const struct wf_observer observer = wf_progress_begin(progress);
    enum wf_run_status status;
    struct wf_error err;
    const bool done =
        wf_app_cancel(cli->app, cli->tenant, run, &observer, wf_signals_watch, &status, &err);
    wf_progress_end(progress);
    wf_progress_free(progress);
    if (!done)
        return wf_cli_refuse(cli, &err);

    struct wf_page page = {.stream = &cli->err};
    put_outcome(&page, cli, run, status);
    wf_page_flush(&page);
    if (cli->json)
        wf_cli_print_json(
            cli, WF_OBJECT_OF(cli->arena, {"run", wf_string(cli->arena, run)},
                              {"status", wf_string(cli->arena, wf_run_status_names[status])}));
    return status == WF_RUN_INTERRUPTED ? WF_EXIT_INTERRUPTED : WF_EXIT_OK;
}

const struct wf_verb wf_verb_cancel = {
    .name = "cancel",
    .group = WF_VERBS_MANAGE,
    .usage = "RUN",
    .summary = "End a run for good",
    .details = "Its 'finally' steps run, its pending requests are withdrawn, and it cannot be\n"
               "resumed. Its effects stay: 'wfrun rollback' undoes them.",
    .examples = "wfrun cancel r7",
    .min_words = 1,
    .max_words = 1,
    .run = cancel,
};
