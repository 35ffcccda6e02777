#include "app/load/load.h"
#include "cli/verbs/verbs.h"

struct findings {
    struct wf_list_builder diagnostics;
    const struct wf_value *first_error;
    int64_t errors, warnings;
};

static void check_file(struct wf_cli *cli, const char *name, struct findings *findings) {
    struct wf_arena *arena = cli->arena;
    struct wf_diags diags = {.arena = arena};
    struct wf_error err;
    const bool ok = wf_load_check(arena, name, cli->workdir, wf_cli_tool_lists(cli), &diags, &err);
    const struct wf_value *error = wf_cli_diags_error(arena, &diags);
    wf_list_add_all(&findings->diagnostics, wf_diags_to_value(arena, &diags));
    findings->errors += (int64_t)diags.error_count;
    findings->warnings += (int64_t)(diags.count - diags.error_count);
    wf_cli_print_diags(cli, &diags);
    if (!ok && !error) {
        wf_cli_print_error(cli, &err);
        error = wf_with(arena, wf_error_to_value(arena, &err), "file", wf_string(arena, name));
        wf_list_add(&findings->diagnostics,
                    wf_with(arena, error, "severity", wf_string(arena, "error")));
        findings->errors++;
    }
    if (!findings->first_error)
        findings->first_error = error;
}

static enum wf_exit check(struct wf_cli *cli) {
    struct wf_arena *arena = cli->arena;
    struct findings findings = {.diagnostics = {.arena = arena}};
    for (size_t i = 0; i < cli->word_count; i++)
        check_file(cli, cli->words[i], &findings);

    wf_cli_tell(cli, findings.errors ? WF_BAD : WF_GOOD, "Checked", "%s: %s%s%s",
                cli->word_count == 1 ? cli->words[0]
                                     : wf_counted(arena, (int64_t)cli->word_count, "file"),
                findings.errors ? wf_counted(arena, findings.errors, "error") : "no errors",
                findings.warnings ? ", " : "",
                findings.warnings ? wf_counted(arena, findings.warnings, "warning") : "");
    if (cli->json)
        wf_cli_print_json(cli, WF_OBJECT_OF(arena, {"error", wf_or_null(findings.first_error)},
                                            {"diagnostics", wf_list_done(&findings.diagnostics)}));
    return findings.errors ? WF_EXIT_REFUSED : WF_EXIT_OK;
}

const struct wf_verb wf_verb_check = {
    .name = "check",
    .group = WF_VERBS_WRITE,
    .usage = "FILE...",
    .summary = "Find every error in workflows and toolspecs, without running them",
    .details = "Exits with 2 when there is an error. Warnings alone do not fail.",
    .examples = "wfrun check triage.yaml\nwfrun check workflows/*.yaml --json",
    .min_words = 1,
    .max_words = WF_ANY_WORDS,
    .flags = {wf_looking_flags},
    .run = check,
};
