#include "cli/render/next_steps.h"

#include "base/memory.h"
#include "cli/render/describe.h"
#include "cli/render/requests.h"
#include "cli/render/turns.h"
#include "gate/caller.h"
#include "journal/requests.h"

enum { MAX_FAILURES_SHOWN = 5 };

const char *wf_continue_command(const struct wf_cli *cli, const struct wf_value *report) {
    return wf_cli_command(cli, wf_get_text(report, "rollback") ? "rollback" : "resume",
                          wf_field(report, "run"), NULL);
}

static void put_failures(struct wf_page *page, const struct wf_value *report) {
    const struct wf_value *steps = wf_get(report, "steps");
    if (!wf_is_nothing(wf_get(report, "error"))) {
        wf_page_error(page, wf_get(report, "error"));
        return;
    }
    for (size_t i = 0, shown = 0; i < wf_count(steps) && shown < MAX_FAILURES_SHOWN; i++) {
        const struct wf_value *step = wf_at(steps, i), *error = wf_get(step, "error");
        if (wf_is_nothing(error))
            continue;
        wf_page_error(page, wf_with(&page->scratch, error, "step", wf_get(step, "id")));
        shown++;
    }
}

/* Whether a plain resume would replay its way to the same error. */
static bool is_lasting(const struct wf_value *error) {
    return wf_is_rejection(error) || wf_error_is(error, WF_ERR_DENIED) ||
           wf_error_is(error, WF_ERR_GUARD) || wf_error_is(error, WF_ERR_EXPRESSION) ||
           wf_error_is(error, WF_ERR_BUDGET) || wf_error_is(error, WF_ERR_CONFLICT);
}

static bool resume_may_help(const struct wf_value *report) {
    const struct wf_value *steps = wf_get(report, "steps"), *first = wf_get(report, "error");
    bool first_lasts = is_lasting(first);
    for (size_t i = 0; i < wf_count(steps); i++) {
        const struct wf_value *step = wf_at(steps, i), *error = wf_get(step, "error");
        if (wf_is_nothing(error))
            continue;
        const bool is_first = wf_value_equal(error, first);
        const bool computed = wf_text_equal(wf_get_text(step, "kind"), "set");
        first_lasts |= is_first && computed;
        if (wf_get_int(wf_get(step, "items"), "failed", 0) > 1 ||
            (!is_first && !computed && !is_lasting(error)))
            return true;
    }
    return !first_lasts;
}

static void put_ways_to_go_on(struct wf_page *page, const struct wf_cli *cli,
                              const struct wf_value *report) {
    const struct wf_value *error = wf_get(report, "error");
    const char *run = wf_field(report, "run"), *step = wf_field(error, "step");
    if (wf_memory_is_refusal(error)) {
        wf_page_label(page, WF_ACCENT, "Try again");
        wf_page_command(
            page, wf_format(cli->arena, "%s --max-memory SIZE", wf_continue_command(cli, report)),
            NULL);
        return;
    }
    const bool may_help =
        resume_may_help(report) || (wf_get(report, "rollback") && wf_is_rejection(error));
    if (may_help) {
        wf_page_label(page, WF_ACCENT, "Try again");
        wf_page_command(page, wf_continue_command(cli, report), NULL);
    }
    if (wf_get(report, "rollback") || wf_get(report, "call") ||
        (!may_help && wf_error_is(error, WF_ERR_DENIED)))
        return;
    if (wf_is_rejection(error) && !wf_starts_with(step, "finally/")) {
        const char *top = wf_strndup(cli->arena, step, strcspn(step, "/[#"));
        wf_page_label(page, WF_ACCENT, "Ask again");
        wf_page_command(
            page,
            wf_cli_command(cli, "resume", run,
                           wf_format(cli->arena, "--from %s", wf_shell_quote(cli->arena, top))),
            NULL);
        return;
    }
    const bool files_changed = wf_error_is(error, WF_ERR_CONFLICT);
    wf_page_label(page, may_help ? WF_DIM : WF_ACCENT, may_help ? "or" : "Go on");
    wf_page_command(page, wf_cli_command(cli, "resume", run, "--edited"),
                    files_changed ? "with the files as they are now"
                                  : "after you change the workflow");
    if (wf_count(wf_get(report, "inputs")) && !files_changed) {
        wf_page_label(page, WF_DIM, "or");
        WF_PAGE_LINE(page, WF_DIM, "start a new run with other inputs");
    }
}

void wf_page_next_steps(struct wf_page *page, const struct wf_cli *cli,
                        const struct wf_value *report, bool show_requests) {
    const char *status = wf_field(report, "status");
    const bool failed = wf_text_equal(status, "failed") || wf_text_equal(status, "partial");
    wf_page_runs_ahead(page, cli, wf_get(report, "behind"));
    if (wf_text_equal(status, "cancelled") && wf_error_is(wf_get(report, "error"), WF_ERR_CONFLICT))
        wf_page_error(page, wf_get(report, "error")); /* it was skipped or replaced */
    if (!failed && !wf_text_equal(status, "waiting") && !wf_text_equal(status, "interrupted"))
        return;
    if (wf_get(report, "overtaken_by")) {
        wf_page_label(page, WF_NOTICE, "Overtaken");
        WF_PAGE_LINE(page, WF_PLAIN, "by %s, a run of the same workflow and inputs",
                     wf_field(report, "overtaken_by"));
    }
    if (failed) {
        put_failures(page, report);
        wf_page_newline(page);
        put_ways_to_go_on(page, cli, report);
        return;
    }
    if (!wf_is_nothing(wf_get(report, "error"))) {
        wf_page_error(page, wf_get(report, "error"));
        wf_page_newline(page);
    }
    wf_page_requests(page, cli, report, show_requests);
    const struct wf_value *pending = wf_get(report, "pending");
    bool has_waits = false;
    for (size_t i = 0; i < wf_count(pending); i++)
        has_waits |= !wf_request_is_for_people(pending->items[i]);
    wf_page_label(page, WF_ACCENT, "Continue");
    if (has_waits && (wf_get(report, "served") || wf_get(report, "owner")))
        WF_PAGE_LINE(page, WF_PLAIN, "it goes on by itself");
    else
        wf_page_command(page, wf_continue_command(cli, report),
                        has_waits ? "it does not go on by itself" : NULL);
}
