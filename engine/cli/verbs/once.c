#include "app/store/between.h"
#include "base/json.h"
#include "cli/verbs/verbs.h"

enum { DEFAULT_LIMIT = 50, MAX_LIMIT = 1000000 };

static const struct wf_flag flags[] = {
    {.name = "step", .value = "ID", .help = "Only the keys of this step"},
    {.name = "limit", .value = "N", .help = "List at most N keys [50]"},
    {.name = "output", .value = "JSON", .help = "What later runs get from a key that is done"},
    {0},
};

static void put_keys(struct wf_page *page, struct wf_cli *cli, const struct wf_value *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        const struct wf_value *key = keys->items[i];
        const char *status = wf_field(key, "status");
        wf_page_label(page, wf_text_equal(status, "done") ? WF_GOOD : WF_NOTICE, status);
        wf_page_put(page, WF_COMMAND, "%s", wf_field(key, "key"));
        WF_PAGE_LINE(page, WF_DIM, "  step %s in run %s, %s", wf_field(key, "step"),
                     wf_field(key, "run"), wf_field(key, "time"));
    }
    if (!keys->count)
        wf_stream_write(&cli->err, wf_str_of("No keys.\n"));
}

static void tell_decision(struct wf_page *page, struct wf_cli *cli, const struct wf_value *key) {
    (void)page;
    const bool is_done = wf_text_equal(cli->words[0], "done");
    wf_cli_tell(cli, WF_GOOD, is_done ? "Done" : "Forgot", "'%s': the next run %s %s",
                wf_field(key, "key"), is_done ? "does not call" : "calls", wf_field(key, "tool"));
}

static enum wf_exit manage_keys(struct wf_cli *cli) {
    const char *action = cli->words[0];
    const bool lists = wf_text_equal(action, "list"), is_done = wf_text_equal(action, "done");
    struct wf_once_query query = {.tenant = cli->tenant,
                                  .key = wf_cli_word(cli, 2),
                                  .step = wf_cli_text(cli, "step"),
                                  .limit = DEFAULT_LIMIT};
    struct wf_error err;
    if (!WF_IS_ONE_OF(action, "list", "done", "forget") || cli->word_count < (lists ? 2 : 3)) {
        wf_error_set(&err, WF_ERR_INPUT,
                     "'once' takes list, done or forget, and a workflow's file");
        wf_error_hint(&err, "done and forget take the key after the file");
        return wf_cli_refuse(cli, &err);
    }
    const char *given = wf_cli_text(cli, "output");
    const struct wf_value *output = is_done ? wf_null() : NULL;
    if (!wf_cli_check_action_flags(cli, action,
                                   lists     ? "step limit"
                                   : is_done ? "step output"
                                             : "step",
                                   &err) ||
        !wf_cli_number(cli, "limit", MAX_LIMIT, &query.limit, &err))
        return wf_cli_refuse(cli, &err);
    if (given && !(output = wf_json_parse(cli->arena, wf_str_of(given), &err))) {
        wf_error_prefix(&err, "--output: ");
        wf_error_hint(&err, "write JSON, with text in double quotes");
        return wf_cli_refuse(cli, &err);
    }
    const struct wf_program *program = wf_cli_load(cli, cli->words[1]);
    if (!program)
        return WF_EXIT_REFUSED;
    query.workflow = program->workflow->name;
    if (lists)
        return wf_cli_finish(cli, wf_app_once_keys(cli->app, cli->arena, &query, &err), put_keys,
                             &err);
    return wf_cli_finish(cli, wf_app_decide_once(cli->app, cli->arena, &query, output, &err),
                         tell_decision, &err);
}

const struct wf_verb wf_verb_once = {
    .name = "once",
    .group = WF_VERBS_MANAGE,
    .usage = "list FILE [KEY] | done FILE KEY | forget FILE KEY",
    .summary = "See or settle the keys of a workflow's 'once' steps",
    .details = "'done' says that the key's effect has happened. 'forget' lets the next run make\n"
               "the call again. Both are refused while a run is still at work on the key.",
    .examples = "wfrun once list triage.yaml\n"
                "wfrun once done triage.yaml 4711 --output '{\"id\": 9}'\n"
                "wfrun once forget triage.yaml 4711",
    .min_words = 1,
    .max_words = 3,
    .flags = {flags},
    .run = manage_keys,
};
