#include "app/store/tokens.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "scope",
     .value = "read|run|approve",
     .repeats = true,
     .help = "What a new token may do; one or more [run]"},
    {.name = "name", .value = "TEXT", .help = "Whose it is; decisions record this"},
    {.name = "expires", .value = "AGE", .help = "How long it lasts, such as 90d [until revoked]"},
    {0},
};

static const char *scopes_text(struct wf_arena *arena, const struct wf_value *token) {
    return wf_joined(arena, wf_get(token, "scopes"), ",");
}

/* Without --tenant, the tokens of all tenants count. */
static const char *tenant_filter(const struct wf_cli *cli) { return wf_cli_text(cli, "tenant"); }

static const struct wf_value *create(struct wf_cli *cli, struct wf_error *err) {
    const struct wf_value *scopes = wf_cli_list(cli, "scope", true);
    struct wf_token_grant grant = {
        .tenant = cli->tenant,
        .name = wf_cli_text(cli, "name"),
        .scopes =
            scopes ? scopes
                   : WF_LIST_OF(cli->arena, wf_string(cli->arena, wf_access_names[WF_ACCESS_RUN]))};
    if (!wf_cli_duration(cli, "expires", &grant.lifetime_ms, err))
        return NULL;
    return wf_app_create_token(cli->app, cli->arena, &grant, err);
}

static void show_created(struct wf_page *page, struct wf_cli *cli, const struct wf_value *token) {
    WF_PAGE_LINE(page, WF_PLAIN, "%s", wf_field(token, "token"));
    wf_page_flush(page);
    wf_cli_tell(cli, WF_GOOD, "Created",
                "%s for tenant %s, with scope %s. It is shown only this once.",
                wf_field(token, "id"), wf_field(token, "tenant"), scopes_text(cli->arena, token));
}

static const struct wf_value *list(struct wf_cli *cli, struct wf_error *err) {
    return wf_app_tokens(cli->app, cli->arena, tenant_filter(cli), err);
}

static void show_list(struct wf_page *page, struct wf_cli *cli, const struct wf_value *tokens) {
    static const char *const titles[] = {"ID", "TENANT", "SCOPES", "STATUS", "EXPIRES", "NAME"};
    struct wf_grid grid = {.page = page, .columns = WF_COUNT(titles)};
    for (size_t i = 0; i < WF_COUNT(titles); i++)
        wf_grid_add(&grid, WF_DIM, titles[i]);
    for (size_t i = 0; i < tokens->count; i++) {
        const struct wf_value *token = tokens->items[i];
        const char *status = wf_field(token, "status"), *expires = wf_get_text(token, "expires");
        wf_grid_add(&grid, WF_COMMAND, wf_field(token, "id"));
        wf_grid_add(&grid, WF_PLAIN, wf_field(token, "tenant"));
        wf_grid_add(&grid, WF_PLAIN, scopes_text(cli->arena, token));
        wf_grid_add(&grid, wf_text_equal(status, "active") ? WF_GOOD : WF_DIM, status);
        wf_grid_add(&grid, WF_DIM, expires ? expires : "never");
        wf_grid_add(&grid, WF_PLAIN, wf_get_text(token, "name"));
    }
    if (tokens->count)
        wf_grid_finish(&grid);
    else
        wf_stream_write(&cli->err, wf_str_of("No tokens.\n"));
}

static const struct wf_value *revoke(struct wf_cli *cli, struct wf_error *err) {
    return wf_app_revoke_token(cli->app, cli->arena, tenant_filter(cli), cli->words[1], err);
}

static void show_revoked(struct wf_page *page, struct wf_cli *cli, const struct wf_value *token) {
    (void)page;
    wf_cli_tell(cli, WF_GOOD, "Revoked", "%s of tenant %s", wf_field(token, "id"),
                wf_field(token, "tenant"));
}

static enum wf_exit manage_tokens(struct wf_cli *cli) {
    static const struct {
        const char *name;
        size_t words;
        const char *flags;
        const struct wf_value *(*act)(struct wf_cli *cli, struct wf_error *err);
        wf_result_writer *show;
    } actions[] = {
        {"create", 1, "scope name expires", create, show_created},
        {"list", 1, "", list, show_list},
        {"revoke", 2, "", revoke, show_revoked},
    };
    struct wf_error err;
    for (size_t i = 0; i < WF_COUNT(actions); i++) {
        if (!wf_text_equal(cli->words[0], actions[i].name) || cli->word_count != actions[i].words)
            continue;
        if (!wf_cli_check_action_flags(cli, actions[i].name, actions[i].flags, &err))
            return wf_cli_refuse(cli, &err);
        return wf_cli_finish(cli, actions[i].act(cli, &err), actions[i].show, &err);
    }
    wf_error_set(&err, WF_ERR_INPUT, "'token' takes create, list, or revoke and a token's id");
    wf_error_hint(&err, "usage: wfrun token %s", cli->verb->usage);
    return wf_cli_refuse(cli, &err);
}

const struct wf_verb wf_verb_token = {
    .name = "token",
    .group = WF_VERBS_MANAGE,
    .usage = "create | list | revoke ID",
    .summary = "Make, list and revoke the tokens of 'wfrun serve'",
    .details = "A token belongs to one tenant, and each scope lets it read that tenant's runs.\n"
               "It goes to stdout, once; only its hash is stored. A running server follows\n"
               "each change at once.",
    .examples = "wfrun token create --tenant acme --scope run,approve --name ana\n"
                "wfrun token list\nwfrun token revoke t2",
    .min_words = 1,
    .max_words = 2,
    .flags = {flags},
    .run = manage_tokens,
};
