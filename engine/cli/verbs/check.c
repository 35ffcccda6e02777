#include "app/load/load.h"
#include "app/load/sources.h"
#include "base/file.h"
#include "base/map.h"
#include "cli/verbs/verbs.h"

struct findings {
    struct wf_list_builder diagnostics;
    const struct wf_value *first_error;
    int64_t errors, warnings;
    struct wf_map seen; /* the diagnostics so far, as JSON */
};

static void add_error(struct wf_cli *cli, const char *name, const struct wf_error *err,
                      struct findings *findings) {
    struct wf_arena *arena = cli->arena;
    wf_cli_print_error(cli, err);
    const struct wf_value *error =
        wf_with(arena, wf_error_to_value(arena, err), "file", wf_string(arena, name));
    wf_list_add(&findings->diagnostics,
                wf_with(arena, error, "severity", wf_string(arena, "error")));
    findings->errors++;
    if (!findings->first_error)
        findings->first_error = error;
}

/* A fault in a file that several others import is told once. */
static void drop_repeats(struct wf_cli *cli, struct wf_diags *diags, struct findings *findings) {
    size_t kept = 0;
    for (size_t i = 0; i < diags->count; i++) {
        const struct wf_diag *diag = &diags->items[i];
        const char *file = diag->loc.file ? diag->loc.file : "";
        const char *key =
            wf_format(cli->arena, "%s:%d:%d %s",
                      wf_path_tidy(cli->arena, wf_path_join(cli->arena, cli->workdir, file)),
                      diag->loc.line, diag->loc.col, diag->message);
        if (!wf_map_entry(&findings->seen, wf_str_of(key))->number++)
            diags->items[kept++] = *diag;
        else
            *(diag->is_warning ? &diags->warning_count : &diags->error_count) -= 1;
    }
    diags->count = kept;
}

static void check_file(struct wf_cli *cli, const char *name, struct findings *findings) {
    struct wf_arena *arena = cli->arena;
    struct wf_diags diags = {.arena = arena};
    struct wf_error err;
    const bool ok = wf_load_check(arena, name, cli->workdir, wf_cli_tool_lists(cli), &diags, &err);
    const struct wf_value *error = wf_cli_diags_error(arena, &diags);
    drop_repeats(cli, &diags, findings);
    wf_list_add_all(&findings->diagnostics, wf_diags_to_value(arena, &diags));
    findings->errors += (int64_t)diags.error_count;
    findings->warnings += (int64_t)diags.warning_count;
    wf_cli_print_diags(cli, &diags);
    if (!ok && !error)
        add_error(cli, name, &err, findings);
    if (!findings->first_error)
        findings->first_error = error;
}

static enum wf_exit check(struct wf_cli *cli) {
    struct wf_arena *arena = cli->arena;
    struct findings findings = {.diagnostics = {.arena = arena}, .seen = {.arena = arena}};
    struct wf_list_builder files = {.arena = arena};
    for (size_t i = 0; i < cli->word_count; i++) {
        struct wf_error err;
        if (!wf_find_sources(cli->words[i], cli->workdir, &files, &err))
            add_error(cli, cli->words[i], &err, &findings);
    }
    for (size_t i = 0; i < files.count; i++)
        check_file(cli, wf_text(files.items[i]), &findings);

    wf_cli_tell(cli, findings.errors ? WF_BAD : WF_GOOD, "Checked", "%s: %s%s%s",
                files.count == 1 ? wf_text(files.items[0])
                                 : wf_counted(arena, (int64_t)files.count, "file"),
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
    .usage = "FILE|FOLDER...",
    .summary = "Find every error in workflows and toolspecs, without running them",
    .details = "A folder stands for the workflows, toolspecs and tests under it. Exits with 2 when "
               "there is an error. Warnings alone do not fail.",
    .examples = "wfrun check triage.yaml\nwfrun check workflows --json",
    .min_words = 1,
    .max_words = WF_ANY_WORDS,
    .flags = {wf_looking_flags},
    .run = check,
};
