#include "app/store/between.h"
#include "base/json.h"
#include "cli/execute.h"
#include "cli/verbs/verbs.h"

static void put_state(struct wf_page *page, struct wf_cli *cli, const struct wf_value *report) {
    const struct wf_value *state = wf_get(report, "state");
    for (size_t i = 0; i < state->count; i++) {
        wf_page_put(page, WF_COMMAND, "%s", state->members[i].key.ptr);
        WF_PAGE_LINE(page, WF_PLAIN, " = %s", wf_json(&page->scratch, state->members[i].value));
    }
    wf_page_flush(page);
    if (wf_get(report, "run"))
        wf_cli_tell(cli, WF_DIM, "Saved", "by run %s at %s", wf_field(report, "run"),
                    wf_field(report, "updated"));
    else if (wf_get(report, "updated"))
        wf_cli_tell(cli, WF_DIM, "Set", "at %s", wf_field(report, "updated"));
}

static enum wf_exit manage_state(struct wf_cli *cli) {
    const char *action = cli->words[0];
    const bool has_names = cli->word_count > 2, shows = wf_text_equal(action, "show");
    const bool sets = wf_text_equal(action, "set");
    struct wf_error err;
    if (cli->word_count < 2 ||
        !((shows && !has_names) || (sets && has_names) || wf_text_equal(action, "reset"))) {
        wf_error_set(&err, WF_ERR_INPUT, "'state' takes show, set or reset, and a workflow's file");
        wf_error_hint(&err, "set takes name=value after the file, and reset may take names");
        return wf_cli_refuse(cli, &err);
    }
    const struct wf_value *texts = sets ? wf_cli_texts(cli, 2, &err) : NULL;
    if (sets && !texts)
        return wf_cli_refuse(cli, &err);
    for (size_t i = 2; !sets && i < cli->word_count; i++)
        texts = wf_with(cli->arena, texts, cli->words[i], wf_null());
    const struct wf_program *program = wf_cli_load(cli, cli->words[1]);
    if (!program)
        return WF_EXIT_REFUSED;
    const struct wf_workflow *workflow = program->workflow;
    return wf_cli_finish(
        cli,
        shows ? wf_app_saved_state(cli->app, cli->arena, cli->tenant, workflow, &err)
              : wf_app_change_state(cli->app, cli->arena, cli->tenant, workflow, texts, &err),
        put_state, &err);
}

const struct wf_verb wf_verb_state = {
    .name = "state",
    .group = WF_VERBS_MANAGE,
    .usage = "show|set|reset FILE [NAME[=VALUE] ...]",
    .summary = "See or change what a workflow saves between runs",
    .details = "'set' takes name=value. 'reset' takes some names, or all, back to their\n"
               "defaults. Both are refused while a run of the workflow has its turn.",
    .examples = "wfrun state show sync.yaml\n"
                "wfrun state set sync.yaml cursor=1200\n"
                "wfrun state reset sync.yaml",
    .min_words = 1,
    .max_words = WF_ANY_WORDS,
    .run = manage_state,
};
