#include "base/json.h"
#include "cli/execute.h"
#include "cli/verbs/verbs.h"

#include <poll.h>

enum { BATCH = 1000, FOLLOW_POLL_MS = 200, TYPE_COLUMNS = 15 };

static const struct wf_flag flags[] = {
    {.name = "follow", .letter = 'f', .help = "Keep printing until the run stops"},
    {0},
};

static void put_event(struct wf_page *page, const struct wf_value *event) {
    wf_page_put(page, WF_DIM, "%s ", wf_field(event, "time"));
    const size_t type_column = page->column;
    wf_page_put(page, wf_is_nothing(wf_get(event, "error")) ? WF_ACCENT : WF_BAD, "%s",
                wf_field(event, "type"));
    wf_page_pad(page, type_column + TYPE_COLUMNS - 1);
    if (wf_get_text(event, "step"))
        wf_page_put(page, WF_BOLD, " %s", wf_field(event, "step"));
    for (size_t i = 0; i < wf_count(event); i++) {
        const char *key = event->members[i].key.ptr;
        const struct wf_value *value = event->members[i].value;
        if (wf_text_equal(key, "error"))
            value = wf_get(value, "message");
        if (WF_IS_ONE_OF(key, "seq", "time", "type", "step", "stderr") || wf_is_nothing(value) ||
            wf_value_equal(value, wf_bool(false)))
            continue;
        const char *text = wf_text(value);
        const bool is_word = text && text[0] && !strpbrk(text, " \"\n\t");
        wf_page_put(page, WF_DIM, " %s=", key);
        wf_page_put(page, WF_PLAIN, "%s", is_word ? text : wf_json(&page->scratch, value));
    }
    wf_page_newline(page);
    if (wf_field(event, "stderr")[0]) {
        wf_page_put(page, WF_DIM, "    stderr: ");
        wf_page_block(page, WF_PLAIN, wf_field(event, "stderr"));
    }
}

/* Prints the events after `*seq`, and moves it on. */
static bool print_events(struct wf_cli *cli, const char *run, int64_t *seq, struct wf_error *err) {
    for (size_t count = BATCH; count == BATCH && !cli->out.write_errno;) {
        struct wf_page page = {.stream = &cli->out};
        const struct wf_value *events =
            wf_app_events(cli->app, &page.scratch, cli->tenant, run, *seq, BATCH, err);
        const bool read = events != NULL;
        count = wf_count(events);
        for (size_t i = 0; i < count; i++) {
            *seq = wf_get_int(wf_at(events, i), "seq", *seq);
            if (cli->json)
                WF_PAGE_LINE(&page, WF_PLAIN, "%s", wf_json(&page.scratch, wf_at(events, i)));
            else
                put_event(&page, wf_at(events, i));
        }
        wf_page_flush(&page);
        if (!read)
            return false;
    }
    return true;
}

static bool is_running(struct wf_cli *cli, const char *run) {
    struct wf_error ignored; /* reading the events reports it */
    enum wf_run_status status;
    return wf_app_status(cli->app, cli->tenant, run, &status, &ignored) && status == WF_RUN_RUNNING;
}

static enum wf_exit logs(struct wf_cli *cli) {
    struct wf_error err;
    const char *run = wf_cli_run_or_newest(cli, &err);
    if (!run)
        return wf_cli_refuse(cli, &err);
    for (int64_t seq = 0;;) {
        /* Asked first, so that the events of a run that has just ended are all printed. */
        const bool more = wf_cli_has(cli, "follow") && is_running(cli, run);
        if (!print_events(cli, run, &seq, &err))
            return wf_cli_refuse(cli, &err);
        if (!more || cli->out.write_errno)
            return WF_EXIT_OK;
        poll(NULL, 0, FOLLOW_POLL_MS);
    }
}

const struct wf_verb wf_verb_logs = {
    .name = "logs",
    .group = WF_VERBS_INSPECT,
    .usage = "[RUN]",
    .summary = "Print what happened in a run, event by event",
    .details = "Without RUN, this takes the newest run. With --json, each line is one event.",
    .examples = "wfrun logs r7\nwfrun logs r7 --follow --json",
    .max_words = 1,
    .flags = {flags},
    .run = logs,
};
