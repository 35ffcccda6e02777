#include "cli/render/next_steps.h"
#include "cli/render/progress.h"
#include "cli/signals.h"
#include "cli/verbs/verbs.h"

#include <signal.h>
#include <unistd.h>

static const struct wf_flag flags[] = {
    {.name = "no-finally", .help = "End it without its 'finally' steps"},
    {0},
};

/* A handler takes no context, so this has to be a global. */
static const char *const *second_try;

static void try_again(int number) {
    static const char note[] = "The replay of the run crashed; cancelling it with --no-finally\n";
    if (write(STDERR_FILENO, note, sizeof note - 1) != 0)
        execv("/proc/self/exe", (char *const *)second_try);
    raise(number);
}

/* What crashed a run is likely to crash its replay, and the run must still end. */
static void outlive_a_crash(const struct wf_cli *cli) {
    const char *words[] = {cli->program,
                           "cancel",
                           cli->words[0],
                           "--no-finally",
                           "--state",
                           cli->state_folder,
                           "--tenant",
                           cli->tenant,
                           cli->json ? "--json" : NULL,
                           NULL};
    second_try =
        memcpy(WF_NEW_ARRAY(cli->arena, const char *, WF_COUNT(words)), words, sizeof words);
    const struct sigaction action = {.sa_handler = try_again,
                                     .sa_flags = SA_NODEFER | SA_RESETHAND};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
}

static void put_outcome(struct wf_page *page, struct wf_cli *cli, const char *run,
                        enum wf_run_status status) {
    wf_page_label(page, WF_NOTICE, status == WF_RUN_CANCELLED ? "Cancelled" : "Cancelling");
    wf_page_put(page, WF_BOLD, "run %s", run);
    if (status == WF_RUN_RUNNING)
        wf_page_put(page, WF_PLAIN, ": the process that runs it was told to stop");
    if (status == WF_RUN_WAITING)
        wf_page_put(page, WF_PLAIN, ": its `finally` waits for this");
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
    const struct wf_cancel_request request = {
        cli->tenant,      run,           wf_cli_has(cli, "no-finally"), &observer,
        wf_signals_watch, .sleeps = true};
    if (!request.skip_finally)
        outlive_a_crash(cli);
    const bool done = wf_app_cancel(cli->app, &request, &status, &err);
    signal(SIGABRT, SIG_DFL);
    signal(SIGSEGV, SIG_DFL);
    wf_progress_end(progress);
    wf_progress_free(progress);
    if (!done)
        return wf_cli_refuse(cli, &err);

    struct wf_page page = {.stream = &cli->err};
    put_outcome(&page, cli, run, status);
    wf_page_flush(&page);
    const struct wf_value *error = cli->json && status == WF_RUN_CANCELLED
                                       ? wf_get(wf_app_report(cli->app, cli->arena, cli->tenant,
                                                              run, WF_REPORT_NO_STEPS, &err),
                                                "error")
                                       : NULL;
    if (cli->json)
        wf_cli_print_json(
            cli, WF_OBJECT_OF(cli->arena, {"run", wf_string(cli->arena, run)},
                              {"status", wf_string(cli->arena, wf_run_status_names[status])},
                              {"error", wf_error_is(error, WF_ERR_CANCELLED) ? error : NULL}));
    return status == WF_RUN_INTERRUPTED ? WF_EXIT_INTERRUPTED : WF_EXIT_OK;
}

const struct wf_verb wf_verb_cancel = {
    .name = "cancel",
    .group = WF_VERBS_MANAGE,
    .usage = "RUN",
    .summary = "End a run for good",
    .details = "Its 'finally' steps run, its pending requests are withdrawn, and it cannot be\n"
               "resumed. Its effects stay: 'wfrun rollback' undoes them. A run that cannot be\n"
               "replayed ends without its 'finally', and says so.",
    .examples = "wfrun cancel r7",
    .min_words = 1,
    .max_words = 1,
    .flags = {flags},
    .run = cancel,
};
