#include "app/doctor.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "model", .value = "PROVIDER/NAME", .help = "The model to try [WFRUN_MODEL]"},
    {.name = "queue",
     .value = "NAME",
     .repeats = true,
     .help = "Check that this queue has workers"},
    {0},
};

static void put_finding(struct wf_page *page, const struct wf_value *finding) {
    enum { MESSAGE_COLUMN = 17 };
    const char *status = wf_field(finding, "status");
    wf_page_put(page,
                strcmp(status, "ok") == 0     ? WF_GOOD
                : strcmp(status, "note") == 0 ? WF_NOTICE
                                              : WF_BAD,
                "%-8s", status);
    wf_page_put(page, WF_BOLD, "%s", wf_field(finding, "name"));
    wf_page_pad(page, MESSAGE_COLUMN);
    wf_page_block(page, WF_PLAIN, wf_field(finding, "message"));
    if (!wf_get(finding, "hint"))
        return;
    wf_page_pad(page, MESSAGE_COLUMN);
    WF_PAGE_LINE(page, WF_DIM, "hint: %s", wf_field(finding, "hint"));
}

static enum wf_exit doctor(struct wf_cli *cli) {
    const struct wf_value *findings = wf_app_doctor(cli->app, cli->arena, wf_cli_text(cli, "model"),
                                                    wf_cli_list(cli, "queue", false));
    struct wf_page page = {.stream = &cli->out};
    bool ok = true;
    for (size_t i = 0; i < findings->count; i++) {
        ok &= strcmp(wf_field(findings->items[i], "status"), "failed") != 0;
        if (!cli->json)
            put_finding(&page, findings->items[i]);
    }
    wf_page_flush(&page);
    if (cli->json)
        wf_cli_print_json(cli, WF_OBJECT_OF(cli->arena, {"ok", wf_bool(ok)}, {"checks", findings}));
    return ok ? WF_EXIT_OK : WF_EXIT_FAILED;
}

const struct wf_verb wf_verb_doctor = {
    .name = "doctor",
    .group = WF_VERBS_MANAGE,
    .usage = "",
    .summary = "Check the helpers, the state, the model and the cluster",
    .details = "It asks the configured model one short question. Exits with 1 if a check fails.",
    .examples = "wfrun doctor\nwfrun doctor --model ollama/qwen2.5 --queue gpu",
    .flags = {flags},
    .run = doctor,
};
