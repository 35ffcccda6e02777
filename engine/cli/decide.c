#include "cli/decide.h"

#include "base/json.h"
#include "cli/render/describe.h"
#include "cli/render/next_steps.h"

#include <pwd.h>
#include <unistd.h>

const char *wf_cli_login_name(struct wf_arena *arena) {
    const struct passwd *user = getpwuid(getuid());
    return user ? wf_strdup(arena, user->pw_name) : wf_format(arena, "uid %u", (unsigned)getuid());
}

const struct wf_value *wf_cli_record(struct wf_cli *cli, struct wf_new_decision decision,
                                     struct wf_error *err) {
    decision.tenant = cli->tenant;
    decision.by = decision.name = wf_cli_login_name(cli->arena);
    return wf_app_decide(cli->app, cli->arena, &decision, err);
}

void wf_page_decision(struct wf_page *page, const char *decision, const struct wf_value *request) {
    if (wf_text_equal(decision, "reject"))
        wf_page_label(page, WF_BAD, "Rejected");
    else if (wf_text_equal(decision, "approve"))
        wf_page_label(page, WF_GOOD, "Approved");
    else
        wf_page_label(page, WF_GOOD, wf_text_equal(decision, "answer") ? "Answered" : "Resolved");
    wf_page_put(page, WF_PLAIN, "%s", wf_field(request, "id"));
    if (wf_get_text(request, "tool")) {
        wf_page_put(page, WF_DIM, "  %s ", wf_field(request, "tool"));
        wf_page_clipped(page, WF_DIM, wf_json_brief(&page->scratch, wf_get(request, "args"), 200),
                        wf_stream_screen(page->stream).columns);
    }
    wf_page_newline(page);
}

void wf_page_continuation(struct wf_page *page, struct wf_cli *cli, const char *run) {
    struct wf_error ignored;
    const struct wf_value *report =
        wf_app_report(cli->app, cli->arena, cli->tenant, run, WF_REPORT_NO_STEPS, &ignored);
    if (!report)
        return;
    const size_t left = wf_count(wf_get(report, "pending"));
    const bool goes_on = wf_get(report, "served") || wf_get(report, "owner");
    wf_page_label(page, WF_ACCENT, goes_on ? "Follow" : "Continue");
    wf_page_command(page,
                    goes_on ? wf_cli_command(cli, "logs", run, "--follow")
                            : wf_continue_command(cli, report),
                    left ? wf_format(cli->arena, "%zu still pending", left) : NULL);
}

static void put_continuations(struct wf_page *page, struct wf_cli *cli,
                              const struct wf_value *decided) {
    struct wf_object_builder seen = {.arena = cli->arena};
    for (size_t i = 0; i < wf_count(decided); i++)
        wf_object_put(&seen, wf_field(wf_at(decided, i), "run"), wf_null());
    const struct wf_value *runs = wf_object_done(&seen);
    for (size_t i = 0; i < runs->count; i++)
        wf_page_continuation(page, cli, runs->members[i].key.ptr);
}

enum wf_exit wf_cli_decide(struct wf_cli *cli, const struct wf_value *ids,
                           struct wf_new_decision decision) {
    struct wf_arena *arena = cli->arena;
    struct wf_page page = {.stream = &cli->err};
    struct wf_list_builder list = {.arena = arena};
    const struct wf_value *first_error = NULL;
    for (size_t i = 0; i < wf_count(ids); i++) {
        struct wf_error err;
        decision.request = wf_text(wf_at(ids, i));
        const struct wf_value *request = wf_cli_record(cli, decision, &err);
        wf_list_add(&list, request);
        if (request) {
            wf_page_decision(&page, decision.decision, request);
        } else {
            const struct wf_value *error = wf_cli_error_value(arena, &err);
            first_error = first_error ? first_error : error;
            wf_page_error(&page, error);
        }
        wf_page_flush(&page);
    }
    const struct wf_value *decided = wf_list_done(&list);
    put_continuations(&page, cli, decided);
    wf_page_flush(&page);
    if (cli->json)
        wf_cli_print_json(
            cli, WF_OBJECT_OF(arena, {"decided", decided}, {"error", wf_or_null(first_error)}));
    if (!first_error)
        return WF_EXIT_OK;
    return wf_count(decided) ? WF_EXIT_FAILED : WF_EXIT_REFUSED;
}
