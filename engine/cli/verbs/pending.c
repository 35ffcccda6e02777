#include "cli/render/requests.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "tool", .value = "NAME", .help = "Only the requests about this tool"},
    {0},
};

static void put_requests(struct wf_page *page, struct wf_cli *cli,
                         const struct wf_value *requests) {
    if (!wf_count(requests))
        wf_stream_write(&cli->err, wf_str_of("Nothing is waiting for a decision.\n"));
    for (size_t i = 0; i < wf_count(requests); i++) {
        if (i)
            wf_page_newline(page);
        wf_page_request(page, wf_at(requests, i));
        wf_page_choices(page, cli, wf_at(requests, i));
        wf_page_flush(page);
    }
}

static enum wf_exit pending(struct wf_cli *cli) {
    const struct wf_request_filter filter = {
        .tenant = cli->tenant, .run = wf_cli_word(cli, 0), .tool = wf_cli_text(cli, "tool")};
    struct wf_error err;
    const struct wf_value *requests = wf_app_requests(cli->app, cli->arena, &filter, &err);
    return wf_cli_finish(cli, requests, put_requests, &err);
}

const struct wf_verb wf_verb_pending = {
    .name = "pending",
    .group = WF_VERBS_DECIDE,
    .usage = "[RUN]",
    .summary = "List the approvals and questions that wait for a person",
    .examples = "wfrun pending\nwfrun pending r7 --tool refund.issue --json",
    .max_words = 1,
    .flags = {flags},
    .run = pending,
};
