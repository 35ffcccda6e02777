/* `approve` and `reject`, which choose their requests alike. */
#include "cli/decide.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag matching_flags[] = {
    {.name = "run", .value = "RUN", .help = "Take all the pending approvals of this run"},
    {.name = "tool", .value = "NAME", .help = "With --run: only those of this tool"},
    {0},
};

static const struct wf_flag reject_flags[] = {
    {.name = "reason", .value = "TEXT", .help = "Say why; it becomes part of the step's error"},
    {0},
};

static const struct wf_value *matching_ids(struct wf_cli *cli, struct wf_error *err) {
    const struct wf_request_filter filter = {
        .tenant = cli->tenant, .run = wf_cli_text(cli, "run"), .tool = wf_cli_text(cli, "tool")};
    const struct wf_value *requests = wf_app_requests(cli->app, cli->arena, &filter, err);
    if (!requests)
        return NULL;
    struct wf_list_builder ids = {.arena = cli->arena};
    for (size_t i = 0; i < wf_count(requests); i++)
        if (wf_text_equal(wf_get_text(wf_at(requests, i), "kind"), "approval"))
            wf_list_add(&ids, wf_get(wf_at(requests, i), "id"));
    if (ids.count)
        return wf_list_done(&ids);
    wf_error_set(err, WF_ERR_NOT_FOUND, "run %s has no pending approval%s%s", filter.run,
                 filter.tool ? " of " : "", filter.tool ? filter.tool : "");
    wf_error_hint(err, "see what waits with: %s", wf_cli_command(cli, "pending", filter.run, NULL));
    return NULL;
}

static const struct wf_value *chosen_ids(struct wf_cli *cli, const struct wf_value *named,
                                         struct wf_error *err) {
    if (wf_cli_has(cli, "run") && !named->count)
        return matching_ids(cli, err);
    if (!named->count || wf_cli_has(cli, "run") || wf_cli_has(cli, "tool")) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' takes either request ids or --run RUN [--tool NAME]",
                     cli->verb->name);
        wf_error_hint(err, "see what waits with: %s", wf_cli_command(cli, "pending", NULL, NULL));
        return NULL;
    }
    return named;
}

/* Returns the ids among the words, and sets `*edits` to the rest, if there are any. */
static const struct wf_value *read_words(struct wf_cli *cli, const struct wf_value **edits,
                                         struct wf_error *err) {
    struct wf_list_builder ids = {.arena = cli->arena};
    struct wf_object_builder texts = {.arena = cli->arena};
    for (size_t i = 0; i < cli->word_count; i++) {
        const char *word = cli->words[i], *equals = strchr(word, '=');
        if (wf_utf8_valid_length(wf_str_of(word)) < strlen(word)) {
            wf_error_set(err, WF_ERR_INPUT, "an argument is not UTF-8 text");
            return NULL;
        }
        if (equals)
            wf_object_put_n(&texts, (struct wf_str){word, (size_t)(equals - word)},
                            wf_string(cli->arena, equals + 1));
        else
            wf_list_add(&ids, wf_string(cli->arena, word));
    }
    *edits = texts.count ? wf_object_done(&texts) : NULL;
    if (texts.repeated)
        wf_error_set(err, WF_ERR_INPUT, "'%s' is given twice", texts.repeated);
    else if (*edits && ids.count != 1)
        wf_error_set(err, WF_ERR_INPUT, "name=value changes one call, so it takes one request id");
    else
        return wf_list_done(&ids);
    return NULL;
}

static enum wf_exit decide(struct wf_cli *cli) {
    struct wf_error err;
    struct wf_new_decision decision = {.decision = cli->verb->name,
                                       .reason = wf_cli_text(cli, "reason")};
    const struct wf_value *named = read_words(cli, &decision.arg_texts, &err);
    const struct wf_value *ids = named ? chosen_ids(cli, named, &err) : NULL;
    return ids ? wf_cli_decide(cli, ids, decision) : wf_cli_refuse(cli, &err);
}

const struct wf_verb wf_verb_approve = {
    .name = "approve",
    .group = WF_VERBS_DECIDE,
    .usage = "[ID...] [name=value...]",
    .summary = "Let waiting calls run, or raise a spent budget",
    .details = "An approval holds for one call, with exactly those arguments and the contents of\n"
               "the files that they name. This records the decision; 'wfrun resume' acts on it.\n"
               "With name=value it first changes an argument that the step lists under 'edit'.",
    .examples = "wfrun approve r7.1\nwfrun approve r7.1 cents=2500\nwfrun approve --run r7 --tool "
                "refund.issue",
    .max_words = WF_ANY_WORDS,
    .flags = {matching_flags},
    .run = decide,
};

const struct wf_verb wf_verb_reject = {
    .name = "reject",
    .group = WF_VERBS_DECIDE,
    .usage = "[ID...]",
    .summary = "Refuse waiting calls, questions or a larger budget",
    .details = "This records the decision; 'wfrun resume' acts on it.",
    .examples = "wfrun reject r7.1 --reason 'wrong customer'\nwfrun reject --run r7",
    .max_words = WF_ANY_WORDS,
    .flags = {reject_flags, matching_flags},
    .run = decide,
};
