#include "base/file.h"
#include "cli/execute.h"
#include "cli/signals.h"
#include "cli/verbs/verbs.h"
#include "server/mcp_serve.h"
#include "server/offers.h"

#include <sys/signalfd.h>
#include <unistd.h>

/* Most clients give up after 60 s. */
enum { DEFAULT_ANSWER_WITHIN_MS = 45000 };

static const struct wf_flag flags[] = {
    {.name = "skills", .help = "Offer the shipped skills too"},
    {.name = "workdir", .value = "DIR", .help = "The folder that callers' paths must stay in [.]"},
    {.name = "answer-within",
     .value = "TIME",
     .help = "Answer a longer call with its run's id, and go on [45s]"},
    {0},
};

static const char *find_workdir(const struct wf_cli *cli, struct wf_error *err) {
    if (wf_cli_has(cli, "workdir"))
        return wf_cli_folder(cli, wf_cli_text(cli, "workdir"), "work in", err);
    if (strcmp(cli->workdir, "/") != 0)
        return cli->workdir;
    /* Assistants often start their servers there. */
    wf_error_set(err, WF_ERR_INPUT, "working in / would open every file to the calling model");
    wf_error_hint(err, "give --workdir DIR and --state DIR");
    return NULL;
}

/* One that is broken is reported, and keeps no other from being served. */
static const struct wf_value *usable_offers(struct wf_cli *cli, const struct wf_value *all) {
    struct wf_list_builder usable = {.arena = cli->arena};
    for (size_t i = 0; i < all->count; i++) {
        const struct wf_value *offer = all->items[i];
        const char *name = wf_get_text(offer, "name");
        const bool is_taken = wf_text_equal(name, WF_MCP_CONTINUE_TOOL);
        if (is_taken || wf_get(offer, "error"))
            wf_cli_tell(cli, WF_NOTICE, "Warning", "%s is not offered: %s", name,
                        is_taken ? "wfrun uses that name" : "it has errors");
        else
            wf_list_add(&usable, offer);
    }
    return wf_list_done(&usable);
}

static void set_suggested_command(const struct wf_cli *cli, struct wf_mcp_service *service) {
    struct wf_arena *arena = cli->arena;
    service->program = wf_shell_quote(arena, strchr(cli->program, '/')
                                                 ? wf_path_join(arena, cli->workdir, cli->program)
                                                 : cli->program);
    service->flags = wf_format(arena, "--state %s", wf_shell_quote(arena, cli->state_folder));
    if (wf_cli_has(cli, "tenant"))
        service->flags =
            wf_format(arena, "%s --tenant %s", service->flags, wf_shell_quote(arena, cli->tenant));
}

static bool read_service(struct wf_cli *cli, struct wf_mcp_service *service, struct wf_error *err) {
    const char *given = cli->word_count ? cli->words[0] : ".";
    *service = (struct wf_mcp_service){
        .app = cli->app, .tenant = cli->tenant, .folder = wf_cli_folder(cli, given, "serve", err)};
    service->workdir = service->folder ? find_workdir(cli, err) : NULL;
    service->answer_within_ms = DEFAULT_ANSWER_WITHIN_MS;
    if (!service->workdir || !wf_cli_run_options(cli, &service->options, err) ||
        !wf_cli_duration(cli, "answer-within", &service->answer_within_ms, err))
        return false;
    service->options.shared_policy = true;
    set_suggested_command(cli, service);

    /* Pinned, so that a workflow that writes files cannot be made to rewrite another. */
    const struct wf_server_config config = {.folder = service->folder,
                                            .programs = wf_app_share_programs(cli->app),
                                            .skills = wf_cli_has(cli, "skills"),
                                            .pins = true};
    struct wf_diags diags = {.arena = cli->arena};
    const struct wf_value *all = wf_offers(cli->arena, &config, &diags);
    wf_cli_print_diags(cli, &diags);
    service->offers = usable_offers(cli, all);
    if (service->offers->count)
        return wf_offers_check_policy(cli->arena, service->offers, &service->options, err);
    wf_error_set(err, WF_ERR_INPUT, "'%s' holds no workflow that can be offered", given);
    wf_error_hint(err, "name the folder of the workflow files; --skills offers the shipped ones");
    return false;
}

static enum wf_exit serve(struct wf_cli *cli) {
    struct wf_mcp_service service;
    struct wf_error err;
    cli->json = false; /* stdout is the protocol's */
    if (!read_service(cli, &service, &err))
        return wf_cli_refuse(cli, &err);
    sigset_t blocked;
    wf_signals_block(&blocked);
    const int signals = signalfd(-1, &blocked, SFD_CLOEXEC);
    if (signals < 0) {
        wf_file_error(&err, "serve", service.folder);
        return wf_cli_refuse(cli, &err);
    }
    if (!wf_cli_has(cli, "quiet"))
        wf_cli_tell(cli, WF_GOOD, "Serving", "%s as MCP tools, on stdin and stdout",
                    wf_counted(cli->arena, (int64_t)service.offers->count, "workflow"));
    const bool ended = wf_mcp_serve(&service, STDIN_FILENO, STDOUT_FILENO, signals);
    close(signals);
    return ended ? WF_EXIT_OK : WF_EXIT_INTERRUPTED;
}

const struct wf_verb wf_verb_mcp = {
    .name = "mcp",
    .group = WF_VERBS_MANAGE,
    .usage = "[DIR]",
    .summary = "Offer a folder's workflows to an assistant, as MCP tools",
    .details = "An assistant starts this, and talks to it over stdin and stdout. Each call is a\n"
               "run, whose inputs are untrusted. A run that needs a person says so and waits for\n"
               "'wfrun approve'; the calling model cannot approve it.",
    .examples = "wfrun mcp flows\n"
                "wfrun mcp /srv/flows --workdir /srv/data --state /srv/state --allow ticket.create",
    .max_words = 1,
    .flags = {flags, wf_policy_flags, wf_running_flags},
    .run = serve,
};
