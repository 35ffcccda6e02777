#include "base/json.h"
#include "cli/decide.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "output", .value = "JSON", .help = "With 'done': what the call returned"},
    {0},
};

static bool read_decision(struct wf_cli *cli, struct wf_new_decision *decision,
                          struct wf_error *err) {
    const char *output = wf_cli_text(cli, "output");
    decision->decision = cli->words[1];
    if (!WF_IS_ONE_OF(decision->decision, "done", "retry", "fail"))
        return WF_FAIL(err, WF_ERR_INPUT, "expected done, retry or fail, not '%s'", cli->words[1]);
    if (!output)
        return true;
    if (!wf_text_equal(decision->decision, "done"))
        return WF_FAIL(err, WF_ERR_INPUT, "--output goes only with 'done'");
    decision->value = wf_json_parse(cli->arena, wf_str_of(output), err);
    if (!decision->value) {
        wf_error_prefix(err, "--output: ");
        wf_error_hint(err, "text needs JSON's own quotes: --output '\"T-17\"'");
    }
    return decision->value != NULL;
}

static enum wf_exit resolve(struct wf_cli *cli) {
    struct wf_new_decision decision = {0};
    struct wf_error err;
    if (!read_decision(cli, &decision, &err))
        return wf_cli_refuse(cli, &err);
    return wf_cli_decide(cli, WF_LIST_OF(cli->arena, wf_string(cli->arena, cli->words[0])),
                         decision);
}

const struct wf_verb wf_verb_resolve = {
    .name = "resolve",
    .group = WF_VERBS_DECIDE,
    .usage = "ID done|retry|fail",
    .summary = "Say whether a call that gave no answer took effect",
    .details = "A call that is not idempotent and was cut off is in doubt, and is never made\n"
               "again unasked. Look at the system that it changes, then say 'done' if it took\n"
               "effect, 'retry' to make it again, or 'fail' to fail its step.",
    .examples = "wfrun resolve r7.1 done --output '{\"id\": 4711}'\nwfrun resolve r7.1 retry",
    .min_words = 2,
    .max_words = 2,
    .flags = {flags},
    .run = resolve,
};
