#include "base/file.h"
#include "cli/execute.h"
#include "cli/verbs/verbs.h"

#include <unistd.h>

enum { MOST_STEPS = 100000 };

static const struct wf_flag flags[] = {
    {.name = "tools",
     .value = "NAMES",
     .repeats = true,
     .help = "Offer these tools, skills and YAML files instead"},
    {.name = "plan", .help = "Write a plan first, and run it as a graph"},
    {.name = "max-steps", .value = "N", .help = "The most turns (15), or steps of the plan (5)"},
    {.name = "id", .value = "RUN", .help = "Name the run; an id never starts a second run"},
    {0},
};

static const struct wf_value *read_paths(const struct wf_cli *cli, struct wf_error *err) {
    for (size_t i = 1; i < cli->word_count; i++) {
        if (access(cli->words[i], F_OK) != 0) {
            wf_file_error(err, "find", cli->words[i]);
            wf_error_hint(err, "put the whole goal in quotes; each word after it is a path");
            return NULL;
        }
    }
    return wf_cli_words(cli, 1);
}

static enum wf_exit run_goal(struct wf_cli *cli) {
    struct wf_arena *arena = cli->arena;
    struct wf_diags diags = {.arena = arena};
    struct wf_start start;
    struct wf_error err;
    int64_t max_steps = 0;
    const struct wf_value *paths = read_paths(cli, &err);
    if (!paths || !wf_cli_number(cli, "max-steps", MOST_STEPS, &max_steps, &err) ||
        !wf_cli_read_start(cli, cli->word_count, &start, &diags, &err))
        return wf_cli_refuse(cli, &err);
    start.target = WF_OBJECT_OF(arena, {"goal", wf_string(arena, cli->words[0])},
                                {"tools", wf_cli_list(cli, "tools", true)},
                                {"plan", wf_bool(wf_cli_has(cli, "plan"))},
                                {"max_steps", max_steps ? wf_int(arena, max_steps) : NULL});
    start.inputs = WF_OBJECT_OF(arena, {"paths", paths});
    struct wf_owned_run *owned = wf_app_start(cli->app, &start, &diags, &err);
    return owned ? wf_cli_execute(cli, owned, &diags, WF_SHOW_STEPS)
                 : wf_cli_refuse_diags(cli, &diags, &err);
}

const struct wf_verb wf_verb_do = {
    .name = "do",
    .group = WF_VERBS_RUN,
    .usage = "GOAL [PATH ...]",
    .summary = "Have an agent reach a goal with the tools",
    .details = "The model may use the built-in tools and skills that only read, on the working\n"
               "folder and on each PATH. It prints {answer, files}; --out copies the files.\n"
               "Each call is guarded and journaled, and the run resumes like any other.\n"
               "Among --tools, 'read' stands for the usual ones: --tools read,file.write.",
    .examples = "wfrun do 'find the anomalies in these logs and draw a trend chart' logs/\n"
                "wfrun do 'which region sold most?' sales.csv --tools data.inspect,data.query",
    .min_words = 1,
    .max_words = WF_ANY_WORDS,
    .flags = {flags, wf_policy_flags, wf_running_flags},
    .run = run_goal,
};
