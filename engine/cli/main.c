#include "base/file.h"
#include "base/setting.h"
#include "base/version.h"
#include "cli/cli.h"
#include "cli/signals.h"
#include "cli/usage/complete.h"
#include "cli/verbs/verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define VERB_ROW(name) &wf_verb_##name,
static const struct wf_verb *const verbs[] = {WF_VERBS(VERB_ROW)};

/* Else the journal could be opened as stderr. A closed stdout still refuses each write. */
static bool fill_standard_fds(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            return false;
    return true;
}

/* Each call in flight holds a few. Tools inherit the limit, and some walk all the way up to it. */
static void raise_open_file_limit(void) {
    const rlim_t wanted = 65536;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return;
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool find_places(struct wf_cli *cli, struct wf_error *err) {
    char *workdir = getcwd(NULL, 0);
    if (!workdir)
        return wf_file_error(err, "find the current folder", ".");
    cli->workdir = wf_strdup(cli->arena, workdir);
    free(workdir);
    cli->state =
        wf_cli_has(cli, "state") ? wf_cli_text(cli, "state") : wf_setting("WFRUN_STATE", NULL);
    cli->tenant = wf_cli_has(cli, "tenant") ? wf_cli_text(cli, "tenant") : WF_DEFAULT_TENANT;
    cli->state_folder = wf_path_join(cli->arena, cli->workdir, cli->state ? cli->state : ".wfrun");
    cli->app = wf_app_new(cli->state_folder);
    return true;
}

static void print_version(struct wf_cli *cli) {
    if (cli->json)
        wf_cli_print_json(cli,
                          WF_OBJECT_OF(cli->arena, {"version", wf_string(cli->arena, WF_VERSION)}));
    else
        wf_stream_write(&cli->out, wf_str_of("wfrun " WF_VERSION "\n"));
}

/* A line that is wrong so far simply has no candidates. */
static enum wf_exit complete(struct wf_cli *cli, int argc, char **argv) {
    struct wf_completion completion;
    struct wf_error ignored;
    if (wf_complete_parse(cli, argc, argv, &completion) && find_places(cli, &ignored))
        wf_complete(cli, &completion);
    return WF_EXIT_OK;
}

static enum wf_exit dispatch(struct wf_cli *cli, int argc, char **argv) {
    if (argc > 1 && wf_text_equal(argv[1], "__complete"))
        return complete(cli, argc - 1, argv + 1);
    struct wf_error err;
    if (!wf_cli_parse(cli, argc, argv, &err) || !find_places(cli, &err))
        return wf_cli_refuse(cli, &err);
    if (wf_cli_has(cli, "version"))
        print_version(cli);
    else if (!cli->verb)
        wf_help_overview(cli);
    else if (!wf_cli_has(cli, "help"))
        return wf_cli_count_words(cli, &err) && wf_cli_check_flags(cli, &err)
                   ? cli->verb->run(cli)
                   : wf_cli_refuse(cli, &err);
    else if (cli->word_count && cli->verb->describe)
        return cli->verb->describe(cli);
    else
        wf_help_verb(cli, cli->verb);
    return WF_EXIT_OK;
}

int main(int argc, char **argv) {
    if (!fill_standard_fds())
        return WF_EXIT_REFUSED;
    raise_open_file_limit();
    wf_signals_install();

    struct wf_arena arena = {0};
    struct wf_cli cli = {
        .arena = &arena,
        .program = argc ? argv[0] : "wfrun",
        .verbs = verbs,
        .verb_count = WF_COUNT(verbs),
        .out = wf_stream_open(STDOUT_FILENO),
        .err = wf_stream_open(STDERR_FILENO),
    };
    enum wf_exit code = dispatch(&cli, argc, argv);
    struct wf_error err;
    if (cli.out.write_errno) {
        wf_error_set(&err, WF_ERR_OUTPUT, "cannot write to stdout: %s",
                     strerror(cli.out.write_errno));
        /* A reader that has had enough, as `head` does, is no news. */
        if (cli.out.write_errno != EPIPE)
            wf_cli_print_error(&cli, &err);
        code = code == WF_EXIT_OK ? WF_EXIT_FAILED : code;
    }
    if (cli.app && !wf_app_finish_traces(cli.app, &err) && !wf_cli_has(&cli, "quiet"))
        wf_cli_warn(&cli, err.message);
    wf_app_free(cli.app);
    wf_arena_release(&arena);
    return (int)code;
}
