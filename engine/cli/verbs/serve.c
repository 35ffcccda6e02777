#include "app/doctor.h"
#include "app/site.h"
#include "app/store/tokens.h"
#include "base/file.h"
#include "cli/execute.h"
#include "cli/signals.h"
#include "cli/verbs/verbs.h"
#include "server/offers.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define OWNER_NAME "owner"
#define OWNER_LIFETIME_MS (INT64_C(30) * 24 * 60 * 60 * 1000)
enum { MOST_ACTIVE = 1024, MOST_QUEUED = 1000000, MOST_CONNECTIONS = 16384, STOP_POLL_MS = 10 };

static const struct wf_flag flags[] = {
    {.name = "listen", .value = "HOST:PORT", .help = "Where to listen [127.0.0.1:8080]"},
    {.name = "public-url",
     .value = "URL",
     .help = "Where people reach it, for links [WFRUN_PUBLIC_URL]"},
    {.name = "model", .value = "MODEL", .help = "PROVIDER/NAME [WFRUN_MODEL]"},
    {.name = "skills", .help = "Offer the shipped skills too"},
    {.name = "goals", .help = "Let callers give an agent a goal, as 'wfrun do' does"},
    {.name = "workdir",
     .value = "DIR",
     .help = "Holds each tenant's working folder [STATE/tenants]"},
    {.name = "keep", .value = "AGE", .help = "Remove finished runs, failed ones too, at this age"},
    {.name = "no-link", .help = "Make no owner's token on the first start"},
    {.name = "jobs", .letter = 'j', .value = "N", .help = "Make at most N calls at once in a run"},
    {.name = "max-active", .value = "N", .help = "Runs at once, shared among tenants [16]"},
    {.name = "max-queued", .value = "N", .help = "Queue at most N more for each tenant [10000]"},
    {.name = "max-tool-memory",
     .value = "SIZE",
     .help = "Of one call's processes [half the machine's]"},
    {.name = "unconfined", .help = "Let tools reach the state and other tenants' files"},
    {.name = "max-body", .value = "SIZE", .help = "The largest JSON body or webhook [1MiB]"},
    {.name = "max-upload", .value = "SIZE", .help = "The largest uploaded file [256MiB]"},
    {.name = "upload-quota",
     .value = "SIZE",
     .help = "The most that a tenant's uploads take [2GiB]"},
    {.name = "max-connections", .value = "N", .help = "Keep at most N connections open [512]"},
    {.name = "idle-timeout",
     .value = "TIME",
     .help = "Close a connection that is silent so long [30s]"},
    {.name = "grace", .value = "TIME", .help = "What effects in flight get to end at a stop [5s]"},
    {0},
};

/* Or its container's, if that is less. */
static int64_t machine_memory(struct wf_arena *arena) {
    const int64_t physical = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct wf_str text;
    const int64_t allowed =
        wf_file_read(arena, "/sys/fs/cgroup/memory.max", 1 << 16, &text, &(struct wf_error){0})
            ? strtoll(text.ptr, NULL, 10)
            : 0;
    return allowed > 0 && allowed < physical ? allowed : physical;
}

static bool check_seclusion(struct wf_cli *cli, struct wf_error *err) {
    const enum wf_seclusion_grade grade = wf_app_try_seclusion(cli->app, cli->arena, err);
    if (grade == WF_SECLUSION_COARSE)
        wf_cli_warn(cli, wf_format(cli->arena, "%s; %s", err->message, err->hint));
    return grade != WF_SECLUSION_NONE;
}

/* With its links, so that one that is pointed at a new release is followed there. */
static const char *served_folder(struct wf_cli *cli, struct wf_error *err) {
    const char *given = cli->word_count ? cli->words[0] : ".";
    const char *real = wf_cli_folder(cli, given, "serve", err);
    const char *linked = wf_path_tidy(cli->arena, wf_path_join(cli->arena, cli->workdir, given));
    return real && wf_text_equal(wf_path_resolve(cli->arena, linked), real) ? linked : real;
}

static bool read_config(struct wf_cli *cli, struct wf_server_config *config, struct wf_error *err) {
    const char *listen = wf_cli_text(cli, "listen"), *workdir = wf_cli_text(cli, "workdir");
    *config = (struct wf_server_config){
        .listen = listen ? listen : WF_DEFAULT_LISTEN,
        .site = wf_site(cli->arena, wf_cli_text(cli, "public-url"), NULL),
        .folder = served_folder(cli, err),
        .workdir = workdir ? wf_path_join(cli->arena, cli->workdir, workdir) : NULL,
        .programs = wf_app_share_programs(cli->app),
        .skills = wf_cli_has(cli, "skills"),
        .goals = wf_cli_has(cli, "goals"),
        .max_active = 16,
        .max_queued = 10000,
        .max_body = 1 << 20,
        .max_upload = 256 << 20,
        .upload_quota = INT64_C(2) << 30,
        .unconfined = wf_cli_has(cli, "unconfined"),
        .max_tool_memory = machine_memory(cli->arena) / 2,
        .max_connections = 512,
        .idle_ms = 30000,
        .grace_ms = 5000,
    };
    return config->folder && wf_check_site(config->site, err) &&
           wf_cli_run_options(cli, &config->options, err) &&
           wf_cli_number(cli, "max-active", MOST_ACTIVE, &config->max_active, err) &&
           wf_cli_number(cli, "max-queued", MOST_QUEUED, &config->max_queued, err) &&
           wf_cli_number(cli, "max-connections", MOST_CONNECTIONS, &config->max_connections, err) &&
           wf_cli_size(cli, "max-tool-memory", &config->max_tool_memory, err) &&
           wf_cli_size(cli, "max-body", &config->max_body, err) &&
           wf_cli_size(cli, "max-upload", &config->max_upload, err) &&
           wf_cli_size(cli, "upload-quota", &config->upload_quota, err) &&
           wf_cli_duration(cli, "idle-timeout", &config->idle_ms, err) &&
           wf_cli_duration(cli, "keep", &config->keep_ms, err) &&
           wf_cli_duration(cli, "grace", &config->grace_ms, err);
}

/* Only the first start has one. The token stands after the '#', which a browser sends nowhere. */
static bool make_link(struct wf_cli *cli, const char *url, const char **link,
                      struct wf_error *err) {
    struct wf_arena *arena = cli->arena;
    const struct wf_value *tokens = wf_app_tokens(cli->app, arena, cli->tenant, err);
    bool is_wanted = tokens && !wf_cli_has(cli, "no-link");
    for (size_t i = 0; i < wf_count(tokens); i++)
        is_wanted &= !wf_text_equal(wf_get_text(wf_at(tokens, i), "name"), OWNER_NAME);
    if (!is_wanted)
        return tokens != NULL;
    const struct wf_token_grant grant = {
        .tenant = cli->tenant,
        .name = OWNER_NAME,
        .scopes = WF_LIST_OF(arena, wf_string(arena, wf_access_names[WF_ACCESS_RUN]),
                             wf_string(arena, wf_access_names[WF_ACCESS_APPROVE])),
        .lifetime_ms = OWNER_LIFETIME_MS};
    const struct wf_value *token = wf_app_create_token(cli->app, arena, &grant, err);
    *link = token ? wf_format(arena, "%s/#token=%s", url, wf_field(token, "token")) : NULL;
    return token != NULL;
}

static bool announce(struct wf_cli *cli, struct wf_server *server, const struct wf_value *offers,
                     struct wf_error *err) {
    struct wf_arena *arena = cli->arena;
    const char *url = wf_server_url(server), *link = NULL;
    if (!make_link(cli, url, &link, err))
        return false;
    if (cli->json) {
        wf_cli_print_json(cli, WF_OBJECT_OF(arena, {"url", wf_string(arena, url)},
                                            {"link", wf_or_null(wf_string(arena, link))}));
        return true;
    }
    wf_cli_tell(cli, WF_GOOD, "Serving", "%s at %s",
                wf_counted(arena, (int64_t)offers->count, "workflow"), url);
    const size_t triggers = wf_server_trigger_count(server);
    if (triggers)
        wf_cli_tell(cli, WF_GOOD, "Firing", "%s; see %s",
                    wf_counted(arena, (int64_t)triggers, "trigger"),
                    wf_cli_command(cli, "triggers", wf_cli_word(cli, 0), NULL));
    if (!wf_server_is_local(server))
        wf_cli_tell(cli, WF_NOTICE, "Warning",
                    "tokens cross the network unencrypted without a TLS proxy");
    struct wf_page page = {.stream = &cli->err};
    wf_page_label(&page, WF_ACCENT, "Sign in");
    if (link) {
        WF_PAGE_LINE(&page, WF_COMMAND, "%s", link);
        wf_page_pad(&page, WF_LABEL_COLUMNS);
        WF_PAGE_LINE(&page, WF_DIM, "This link is shown once, and lasts 30 days. Keep it secret.");
    } else {
        wf_page_put(&page, WF_PLAIN, "with a token from: ");
        WF_PAGE_LINE(&page, WF_COMMAND, "%s",
                     wf_cli_command(cli, "token", "create", "--scope run,approve"));
    }
    wf_page_flush(&page);
    return true;
}

/* The first signal lets effects in flight finish, and another cuts them short. */
static void serve_until_signal(struct wf_cli *cli, struct wf_server *server,
                               const sigset_t *signals) {
    while (sigwaitinfo(signals, NULL) < 0)
        continue;
    wf_server_interrupt(server);
    wf_cli_tell(cli, WF_NOTICE, "Stopping", "unfinished runs go on at the next start");
    const struct timespec pause = {.tv_nsec = STOP_POLL_MS * 1000000L};
    while (wf_server_is_busy(server))
        if (sigtimedwait(signals, NULL, &pause) > 0)
            wf_server_interrupt(server);
}

static enum wf_exit serve(struct wf_cli *cli) {
    struct wf_server_config config;
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_error err;
    if (!read_config(cli, &config, &err) || (!config.unconfined && !check_seclusion(cli, &err)))
        return wf_cli_refuse(cli, &err);
    /* A broken workflow keeps neither the others nor the stored runs from being served. */
    const struct wf_value *offers = wf_offers(cli->arena, &config, &diags);
    wf_cli_print_diags(cli, &diags);
    if (!wf_offers_check_policy(cli->arena, offers, &config.options, &err))
        return wf_cli_refuse(cli, &err);
    sigset_t signals;
    wf_signals_block(&signals);
    struct wf_server *server = wf_server_start(cli->app, &config, &err);
    if (!server)
        return wf_cli_refuse(cli, &err);
    const bool announced = announce(cli, server, offers, &err);
    if (announced)
        serve_until_signal(cli, server, &signals);
    wf_server_free(server);
    return announced ? WF_EXIT_OK : wf_cli_refuse(cli, &err);
}

const struct wf_verb wf_verb_serve = {
    .name = "serve",
    .group = WF_VERBS_MANAGE,
    .usage = "[DIR]",
    .summary = "Offer a folder's workflows through an HTTP API and a web page",
    .details = "Programs post runs, and people approve them in a browser. Each request needs a\n"
               "token; the first start prints a link that signs you in. It shares its state\n"
               "with the other commands, so each sees the other's runs and decisions.",
    .examples = "wfrun serve examples --skills\n"
                "wfrun serve flows --listen 127.0.0.1:9000 --allow ticket.create",
    .max_words = 1,
    .flags = {wf_policy_flags, flags},
    .run = serve,
};
