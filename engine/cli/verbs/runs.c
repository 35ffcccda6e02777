#include "cli/verbs/verbs.h"

enum { DEFAULT_LIMIT = 30, MAX_LIMIT = 1000000 };

static const struct wf_flag flags[] = {
    {.name = "status", .value = "STATUS", .help = "Only runs that stand so, such as 'waiting'"},
    {.name = "limit", .letter = 'n', .value = "N", .help = "List at most N runs [30]"},
    {.name = "before", .value = "RUN", .help = "Only runs older than this one"},
    {0},
};

static void put_table(struct wf_page *page, const struct wf_value *runs) {
    static const char *const titles[] = {"RUN", "WORKFLOW", "STATUS", "STARTED", "BY"};
    bool has_triggers = false;
    for (size_t i = 0; i < wf_count(runs); i++)
        has_triggers |= wf_get(wf_at(runs, i), "trigger") != NULL;
    struct wf_grid grid = {.page = page, .columns = WF_COUNT(titles) + has_triggers};
    for (size_t i = 0; i < WF_COUNT(titles) - !has_triggers; i++)
        wf_grid_add(&grid, WF_DIM, titles[i]);
    wf_grid_add(&grid, WF_DIM, "");
    for (size_t i = 0; i < wf_count(runs); i++) {
        const struct wf_value *run = wf_at(runs, i);
        const char *status = wf_field(run, "status"), *created = wf_field(run, "created");
        const long long pending = wf_get_int(run, "pending", 0);
        wf_grid_add(&grid, WF_COMMAND, wf_field(run, "run"));
        wf_grid_add(&grid, WF_PLAIN, wf_field(run, "workflow"));
        wf_grid_add(&grid, wf_status_style(status), status);
        wf_grid_add(&grid, WF_DIM,
                    page->stream->is_terminal ? wf_time_ago(&page->scratch, created) : created);
        const struct wf_value *trigger = wf_get(run, "trigger");
        if (has_triggers)
            wf_grid_add(&grid, WF_PLAIN,
                        trigger ? wf_format(&page->scratch, "%s: %s", wf_field(trigger, "kind"),
                                            wf_field(trigger, "name"))
                                : NULL);
        wf_grid_add(&grid, WF_PLAIN,
                    pending                 ? wf_format(&page->scratch, "%lld pending", pending)
                    : wf_get(run, "queued") ? "queued"
                                            : NULL);
    }
    wf_grid_finish(&grid);
}

static void put_runs(struct wf_page *page, struct wf_cli *cli, const struct wf_value *runs) {
    struct wf_page note = {.stream = &cli->err};
    if (wf_count(runs))
        put_table(page, runs);
    else
        WF_PAGE_LINE(&note, WF_PLAIN, "No runs.");
    if (wf_count(runs) == DEFAULT_LIMIT && !wf_cli_has(cli, "limit"))
        WF_PAGE_LINE(&note, WF_DIM, "These are the newest %d; --limit lists more.", DEFAULT_LIMIT);
    wf_page_flush(page);
    wf_page_flush(&note);
}

static enum wf_exit list_runs(struct wf_cli *cli) {
    struct wf_run_filter filter = {
        .tenant = cli->tenant,
        .status = wf_cli_text(cli, "status"),
        .before = wf_cli_text(cli, "before"),
        .limit = DEFAULT_LIMIT,
    };
    struct wf_error err;
    if (!wf_cli_number(cli, "limit", MAX_LIMIT, &filter.limit, &err))
        return wf_cli_refuse(cli, &err);
    return wf_cli_finish(cli, wf_app_runs(cli->app, cli->arena, &filter, &err), put_runs, &err);
}

const struct wf_verb wf_verb_runs = {
    .name = "runs",
    .group = WF_VERBS_INSPECT,
    .usage = "",
    .summary = "List runs, newest first",
    .examples = "wfrun runs\nwfrun runs --status waiting --json",
    .flags = {flags},
    .run = list_runs,
};
