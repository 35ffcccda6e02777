#include "app/worker.h"
#include "base/json.h"
#include "cli/signals.h"
#include "cli/verbs/verbs.h"
#include "io/pool.h"

enum { DEFAULT_JOBS = 8, MOST_JOBS = 1024, WATCH_MS = 50 };

static const struct wf_flag flags[] = {
    {.name = "queue", .value = "NAME", .help = "The queue whose calls it makes"},
    {.name = "import",
     .value = "PATH",
     .repeats = true,
     .help = "A file or folder of the toolspecs and workflows that it serves"},
    {.name = "jobs", .letter = 'j', .value = "N", .help = "Make at most N calls at once [8]"},
    {0},
};

struct worker {
    struct wf_cli *cli;
    pthread_mutex_t mutex; /* of the streams */
    sigset_t signals;
    struct wf_cancel *stop, *abort;
};

static void print_event(struct wf_page *page, const struct wf_value *event) {
    const char *kind = wf_field(event, "event");
    const struct wf_value *error = wf_get(event, "error");
    if (strcmp(kind, "ready") == 0) {
        wf_page_label(page, WF_GOOD, "Working");
        WF_PAGE_LINE(page, WF_PLAIN, "on the queue %s of %s at %s, %s at once",
                     wf_field(event, "queue"), wf_field(event, "namespace"),
                     wf_field(event, "address"),
                     wf_counted(&page->scratch, wf_get_int(event, "jobs", 0), "call"));
    } else if (strcmp(kind, "stopping") == 0) {
        wf_page_label(page, WF_NOTICE, "Stopping");
        WF_PAGE_LINE(page, WF_PLAIN, "after the calls in hand; another signal ends them");
    } else if (strcmp(kind, "warning") == 0) {
        wf_page_label(page, WF_NOTICE, "Warning");
        wf_page_block(page, WF_PLAIN, wf_field(error, "message"));
    } else {
        wf_page_label(page, error ? WF_BAD : WF_GOOD, error ? "Failed" : "Done");
        wf_page_put(page, WF_PLAIN, "%s  %s%s", wf_field(event, "name"),
                    wf_format_duration(&page->scratch, wf_get_int(event, "ms", 0)),
                    error ? "  " : "");
        wf_page_clipped(page, WF_DIM, wf_get_text(error, "message"), SIZE_MAX);
        wf_page_newline(page);
    }
}

static void notify(void *context, const struct wf_value *event) {
    struct worker *worker = context;
    struct wf_page page = {.stream = &worker->cli->err};
    pthread_mutex_lock(&worker->mutex);
    if (worker->cli->json)
        wf_stream_write(&worker->cli->out,
                        wf_str_of(wf_format(&page.scratch, "%s\n", wf_json(&page.scratch, event))));
    else
        print_event(&page, event);
    wf_page_flush(&page);
    pthread_mutex_unlock(&worker->mutex);
}

static void *watch_signals(void *argument) {
    struct worker *worker = argument;
    const struct timespec pause = {.tv_nsec = WATCH_MS * 1000000L};
    struct wf_arena arena = {0};
    while (!wf_cancel_raised(worker->abort)) {
        if (sigtimedwait(&worker->signals, NULL, &pause) < 0)
            continue;
        if (!wf_cancel_raised(worker->stop))
            notify(worker, WF_OBJECT_OF(&arena, {"event", wf_string(&arena, "stopping")}));
        wf_cancel_raise(wf_cancel_raised(worker->stop) ? worker->abort : worker->stop);
    }
    wf_arena_release(&arena);
    return NULL;
}

static bool work_until_stopped(struct worker *worker, const struct wf_worker_config *config,
                               struct wf_diags *diags, struct wf_error *err) {
    pthread_t watcher;
    wf_signals_block(&worker->signals);
    if (!worker->stop || !worker->abort || !wf_thread_start(&watcher, watch_signals, worker))
        return WF_FAIL(err, WF_ERR_LIMIT, "no thread or descriptor is left");
    const bool ok = wf_app_work(worker->cli->app, worker->cli->arena, config, diags, err);
    wf_cancel_raise(worker->abort);
    pthread_join(watcher, NULL);
    return ok;
}

static enum wf_exit work(struct wf_cli *cli) {
    struct worker worker = {cli, PTHREAD_MUTEX_INITIALIZER, .stop = wf_cancel_new(),
                            .abort = wf_cancel_new()};
    struct wf_worker_config config = {.queue = wf_cli_text(cli, "queue"),
                                      .workdir = cli->workdir,
                                      .imports = wf_cli_list(cli, "import", false),
                                      .jobs = DEFAULT_JOBS,
                                      .stop = worker.stop,
                                      .abort = worker.abort,
                                      .notify = notify,
                                      .context = &worker};
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_error err;
    const bool ok = (config.queue || WF_FAIL(&err, WF_ERR_INPUT, "a worker needs --queue NAME")) &&
                    wf_cli_number(cli, "jobs", MOST_JOBS, &config.jobs, &err) &&
                    work_until_stopped(&worker, &config, &diags, &err);
    wf_cancel_free(worker.stop);
    wf_cancel_free(worker.abort);
    return ok ? WF_EXIT_OK : wf_cli_refuse_diags(cli, &diags, &err);
}

const struct wf_verb wf_verb_worker = {
    .name = "worker",
    .group = WF_VERBS_MANAGE,
    .usage = "",
    .summary = "Make the calls of steps that name a queue",
    .details = "It takes calls from the Temporal cluster at TEMPORAL_ADDRESS, and runs only the\n"
               "built-in tools and the toolspecs that it imports. Secrets and model keys come\n"
               "from its own environment. Files travel through WFRUN_STORE.",
    .examples = "wfrun worker --queue gpu --import tools\n"
                "wfrun worker --queue mail --import flow.yaml --jobs 32",
    .flags = {flags},
    .refuses = "tenant",
    .run = work,
};
