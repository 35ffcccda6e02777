#include "cli/verbs/verbs.h"

enum { MAX_RUNS_NAMED = 20 };

static const struct wf_flag flags[] = {
    {.name = "older-than", .value = "AGE", .help = "Only what is unchanged for this long [30d]"},
    {.name = "failed", .help = "Also failed and partial runs, unless an effect is in doubt"},
    {.name = "all", .help = "Runs of any status, even those that wait"},
    {.name = "dry-run", .help = "Only list what would be removed"},
    {.name = "uploads", .help = "Also the server's uploads that no stored run names"},
    {.name = "workdir",
     .needs = "uploads",
     .value = "DIR",
     .help = "As 'serve' was given it, to find the uploads"},
    {0},
};

static bool read_age(const char *text, int64_t *age_ms, struct wf_error *err) {
    /* A bare 30 would be seconds, where whoever typed it meant days. */
    const bool has_unit = text[strspn(text, "0123456789. ")] != '\0';
    if (wf_parse_duration(text, age_ms) && (has_unit || *age_ms == 0))
        return true;
    wf_error_set(err, WF_ERR_INPUT, "--older-than takes an age with its unit, not '%s'", text);
    wf_error_hint(err, "write 30d, 12h or 10m");
    return false;
}

static enum wf_exit collect(struct wf_cli *cli) {
    const char *age = wf_cli_has(cli, "older-than") ? wf_cli_text(cli, "older-than") : "30d";
    struct wf_gc gc = {.tenant = cli->tenant,
                       .failed = wf_cli_has(cli, "failed"),
                       .unfinished = wf_cli_has(cli, "all"),
                       .uploads = wf_cli_has(cli, "uploads"),
                       .dry_run = wf_cli_has(cli, "dry-run")};
    struct wf_error err;
    gc.runs = cli->word_count ? wf_cli_words(cli, 0) : NULL;
    if (gc.runs && (gc.uploads || wf_cli_has(cli, "older-than"))) {
        wf_error_set(&err, WF_ERR_INPUT, "--%s does not go with the ids of runs",
                     gc.uploads ? "uploads" : "older-than");
        wf_error_hint(&err, "a run that you name is removed whatever its age, and nothing else is");
        return wf_cli_refuse(cli, &err);
    }
    const char *workdir = wf_cli_text(cli, "workdir");
    gc.workdir = workdir ? wf_cli_folder(cli, workdir, "look for uploads in", &err) : NULL;
    if (workdir && !gc.workdir)
        return wf_cli_refuse(cli, &err);
    const struct wf_value *result =
        read_age(age, &gc.older_than_ms, &err) ? wf_app_gc(cli->app, cli->arena, &gc, &err) : NULL;
    if (!result)
        return wf_cli_refuse(cli, &err);
    if (cli->json) {
        wf_cli_print_json(cli, result);
        return WF_EXIT_OK;
    }
    const struct wf_value *runs = wf_get(result, "runs");
    const int64_t freed = wf_get_int(result, "freed_bytes", 0);
    const int64_t uploads = wf_get_int(result, "uploads", 0);
    struct wf_page page = {.stream = &cli->out};
    wf_page_label(&page, WF_GOOD, gc.dry_run ? "Would remove" : "Removed");
    if (uploads)
        wf_page_put(&page, WF_PLAIN, "%s and ", wf_counted(cli->arena, uploads, "upload"));
    wf_page_put(&page, WF_PLAIN, "%s", wf_counted(cli->arena, (int64_t)wf_count(runs), "run"));
    if (!gc.runs)
        wf_page_put(&page, WF_PLAIN, " older than %s", age);
    if (freed > 0)
        wf_page_put(&page, WF_DIM, " (%s)", wf_format_size(cli->arena, freed));
    for (size_t i = 0; i < wf_count(runs) && (gc.dry_run || runs->count <= MAX_RUNS_NAMED); i++)
        wf_page_put(&page, WF_PLAIN, "%s %s", i ? "," : ":", wf_text(wf_at(runs, i)));
    wf_page_newline(&page);
    const int64_t kept = wf_get_int(result, "failed_kept", 0);
    if (kept) {
        wf_page_label(&page, WF_DIM, "Kept");
        wf_page_put(&page, WF_PLAIN, "%s of that age; %s",
                    wf_counted(cli->arena, kept, "failed or partial run"),
                    gc.failed ? "resume or cancel each whose effect is in doubt or whose rollback "
                                "failed; later runs need the others"
                              : "--failed removes those too");
        wf_page_newline(&page);
    }
    wf_page_flush(&page);
    return WF_EXIT_OK;
}

const struct wf_verb wf_verb_gc = {
    .name = "gc",
    .group = WF_VERBS_MANAGE,
    .usage = "[RUN...]",
    .summary = "Remove old runs, or those that you name, with their files",
    .details = "A run that you name is removed whatever its age, even if it could still go on;\n"
               "its 'finally' steps do not run. A run that some process is executing is never\n"
               "removed, nor is an upload that a stored run names.",
    .examples = "wfrun gc\nwfrun gc r3 r4\nwfrun gc --older-than 7d --all --dry-run",
    .max_words = WF_ANY_WORDS,
    .flags = {flags},
    .run = collect,
};
