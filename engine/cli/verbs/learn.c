#include "app/store/learn.h"
#include "base/file.h"
#include "cli/render/describe.h"
#include "cli/verbs/verbs.h"

#include <fcntl.h>
#include <unistd.h>

static const struct wf_flag flags[] = {
    {.name = "out", .letter = 'o', .value = "FILE", .help = "Write it there, instead of to stdout"},
    {.name = "name", .value = "NAME", .help = "The skill's name [FILE's, or WORKFLOW-learned]"},
    {.name = "keep-all", .help = "Keep the reads that nothing came of"},
    {.name = "force", .needs = "out", .help = "Replace FILE if it exists"},
    {0},
};

static const char *name_of_file(struct wf_arena *arena, const char *path) {
    char *name = wf_strdup(arena, wf_path_name(path)), *dot = strrchr(name, '.');
    if (dot)
        *dot = '\0';
    return name[0] && !name[wf_word_length(name, ".-")] && !strchr(".-", name[0]) ? name : NULL;
}

static void tell(struct wf_cli *cli, const struct wf_value *skill, const char *file) {
    const struct wf_value *notes = wf_get(skill, "notes");
    struct wf_page page = {.stream = &cli->err};
    wf_page_label(&page, WF_GOOD, "Learned");
    WF_PAGE_LINE(&page, WF_PLAIN, "%s, in %s", wf_field(skill, "name"), file);
    for (size_t i = 0; i < wf_count(notes); i++) {
        wf_page_label(&page, WF_NOTICE, "Note");
        wf_page_block(&page, WF_PLAIN, wf_text(wf_at(notes, i)));
    }
    wf_page_label(&page, WF_ACCENT, "Its inputs");
    wf_page_command(&page, wf_cli_command(cli, "run", file, "--help"), NULL);
    wf_page_flush(&page);
}

static enum wf_exit learn(struct wf_cli *cli) {
    struct wf_arena *arena = cli->arena;
    const char *file = wf_cli_text(cli, "out"), *name = wf_cli_text(cli, "name");
    const struct wf_learn_request request = {
        .tenant = cli->tenant,
        .run = cli->words[0],
        .folder =
            file ? wf_path_folder(arena, wf_path_join(arena, cli->workdir, file)) : cli->workdir,
        .name = name || !file ? name : name_of_file(arena, file),
        .keep_all = wf_cli_has(cli, "keep-all"),
    };
    struct wf_diags diags = {.arena = arena};
    struct wf_error err;
    if (file && !wf_cli_has(cli, "force") &&
        faccessat(AT_FDCWD, file, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
        wf_error_set(&err, WF_ERR_CONFLICT, "'%s' exists already", file);
        wf_error_hint(&err, "choose another name, or replace it with --force");
        return wf_cli_refuse(cli, &err);
    }
    if (file && access(request.folder, F_OK) != 0) {
        wf_file_error(&err, "find the folder", request.folder);
        return wf_cli_refuse(cli, &err);
    }
    const struct wf_value *skill = wf_app_learn(cli->app, arena, &request, &diags, &err);
    if (!skill)
        return wf_cli_refuse_diags(cli, &diags, &err);
    const struct wf_str yaml = wf_get(skill, "yaml")->string;
    if (file && !wf_file_replace(file, yaml, &err))
        return wf_cli_refuse(cli, &err);
    if (cli->json)
        wf_cli_print_json(cli, wf_with(arena, skill, "file", wf_string(arena, file)));
    else if (file)
        tell(cli, skill, file);
    else
        wf_stream_write(&cli->out, yaml);
    return WF_EXIT_OK;
}

const struct wf_verb wf_verb_learn = {
    .name = "learn",
    .group = WF_VERBS_WRITE,
    .usage = "RUN",
    .summary = "Turn what an agent or a plan did into a skill",
    .details = "It writes the run's workflow again, with the calls that worked in place of each\n"
               "`agent` and `plan` step. Paths become inputs, and results flow by reference.",
    .examples = "wfrun learn r7\nwfrun learn r7 --out log-chart.yaml",
    .min_words = 1,
    .max_words = 1,
    .flags = {flags},
    .run = learn,
};
