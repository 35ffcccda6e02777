#include "app/store/secrets.h"
#include "base/file.h"
#include "cli/verbs/verbs.h"

#include <unistd.h>

/* Never from the command line, which other users and the shell's history can see. */
static const struct wf_value *set(struct wf_cli *cli, struct wf_error *err) {
    const char *name = cli->words[1];
    struct wf_str value;
    if (isatty(STDIN_FILENO)) {
        const char *typed = getpass("Value (not shown): ");
        value = wf_str_of(typed ? typed : "");
    } else if (!wf_fd_read(cli->arena, STDIN_FILENO, "stdin", WF_LARGEST_SECRET, &value, err)) {
        return NULL;
    }
    value = wf_without_bom(value);
    /* A key of several lines keeps its last line's end, without which ssh refuses it. */
    const size_t line = strcspn(value.ptr, "\r\n");
    if (line + strspn(value.ptr + line, "\r\n") == value.len)
        value.len = line;
    return wf_app_set_secret(cli->app, cli->arena, cli->tenant, name, value, err);
}

static void show_set(struct wf_page *page, struct wf_cli *cli, const struct wf_value *secret) {
    (void)page;
    wf_cli_tell(cli, WF_GOOD, "Set", "%s for tenant %s", wf_field(secret, "name"), cli->tenant);
}

static const struct wf_value *list(struct wf_cli *cli, struct wf_error *err) {
    const struct wf_value *secrets = wf_app_secrets(cli->app, cli->arena, cli->tenant, err);
    struct wf_list_builder names = {.arena = cli->arena};
    for (size_t i = 0; i < wf_count(secrets); i++)
        wf_list_add(&names, wf_string_n(cli->arena, secrets->members[i].key));
    return secrets ? wf_list_done(&names) : NULL;
}

static void show_list(struct wf_page *page, struct wf_cli *cli, const struct wf_value *names) {
    for (size_t i = 0; i < names->count; i++)
        WF_PAGE_LINE(page, WF_PLAIN, "%s", wf_text(names->items[i]));
    if (!names->count)
        wf_stream_write(&cli->err, wf_str_of("No secrets.\n"));
}

static const struct wf_value *delete (struct wf_cli *cli, struct wf_error *err) {
    return wf_app_remove_secret(cli->app, cli->arena, cli->tenant, cli->words[1], err);
}

static void show_deleted(struct wf_page *page, struct wf_cli *cli, const struct wf_value *secret) {
    (void)page;
    wf_cli_tell(cli, WF_GOOD, "Deleted", "%s of tenant %s", wf_field(secret, "name"), cli->tenant);
}

static enum wf_exit manage_secrets(struct wf_cli *cli) {
    static const struct {
        const char *name;
        size_t words;
        const struct wf_value *(*act)(struct wf_cli *cli, struct wf_error *err);
        wf_result_writer *show;
    } actions[] = {
        {"set", 2, set, show_set},
        {"list", 1, list, show_list},
        {"delete", 2, delete, show_deleted},
    };
    struct wf_error err;
    for (size_t i = 0; i < WF_COUNT(actions); i++)
        if (wf_text_equal(cli->words[0], actions[i].name) && cli->word_count == actions[i].words)
            return wf_cli_finish(cli, actions[i].act(cli, &err), actions[i].show, &err);
    wf_error_set(&err, WF_ERR_INPUT, "'secret' takes list, or set or delete and a name");
    wf_error_hint(&err, "set asks for the value, or reads it from stdin");
    return wf_cli_refuse(cli, &err);
}

const struct wf_verb wf_verb_secret = {
    .name = "secret",
    .group = WF_VERBS_MANAGE,
    .usage = "set NAME | list | delete NAME",
    .summary = "Give a tenant its own secrets",
    .details = "In that tenant's runs, a secret stands in for the environment variable of its\n"
               "name. 'set' asks for the value, or reads it from stdin; nothing prints it again.\n"
               "A change counts for each run that starts or goes on after it.",
    .examples = "wfrun secret set SHOP_TOKEN --tenant acme\n"
                "wfrun secret set OPENAI_API_KEY --tenant acme < key.txt\n"
                "wfrun secret list --tenant acme",
    .min_words = 1,
    .max_words = WF_ANY_WORDS,
    .run = manage_secrets,
};
