#include "replay/record.h"
#include "base/file.h"
#include "cli/render/difference.h"
#include "cli/signals.h"
#include "cli/verbs/verbs.h"

#include <sys/stat.h>

static const struct wf_flag flags[] = {
    {.name = "to", .value = "FILE", .help = "Write it there, or to stdout for - [NAME.test.yaml]"},
    {0},
};

static bool save(const char *path, bool may_replace, const char *yaml, struct wf_arena *arena,
                 struct wf_error *err) {
    struct stat status;
    if (lstat(path, &status) == 0 && !(may_replace && S_ISREG(status.st_mode))) {
        wf_error_set(err, WF_ERR_CONFLICT, "'%s' exists already", path);
        wf_error_hint(err, "--to NAME.test.yaml names another file, or replaces this one");
        return false;
    }
    return wf_make_folders(wf_path_folder(arena, path), 0777, err) &&
           wf_file_replace(path, wf_str_of(yaml), err);
}

static void tell(struct wf_cli *cli, const char *path, const struct wf_recording *recording) {
    wf_cli_tell(cli, WF_GOOD, "Recorded", "%s, with %s", path,
                wf_counted(cli->arena, (int64_t)recording->call_count, "call"));
    if (!recording->difference)
        return;
    wf_cli_tell(cli, WF_BAD, "Warning", "its replay does not go as the run did; mend it by hand:");
    struct wf_page page = {.stream = &cli->err};
    wf_page_difference(&page, recording->difference);
    wf_page_flush(&page);
}

static enum wf_exit record(struct wf_cli *cli) {
    struct wf_arena *arena = cli->arena;
    const char *to = wf_cli_text(cli, "to");
    const bool prints = wf_text_equal(to, "-");
    struct wf_recording recording;
    struct wf_error err;
    const struct wf_record_request request = {.tenant = cli->tenant,
                                              .run = cli->words[0],
                                              .path =
                                                  to ? wf_path_join(arena, cli->workdir, to) : NULL,
                                              .folder = cli->workdir,
                                              .watch = wf_signals_watch};
    wf_signals_defer();
    const bool recorded = wf_app_record(cli->app, arena, &request, &recording, &err);
    if (wf_signals_interrupted())
        return WF_EXIT_INTERRUPTED;
    if (!recorded)
        return wf_cli_refuse(cli, &err);
    const char *path = to ? to : recording.path;
    if (!to && wf_path_within(path, cli->workdir) && cli->workdir[1])
        path += strlen(cli->workdir) + 1;
    /* A slip such as --to flow.yaml must not cost the workflow. */
    const bool may_replace = to && wf_name_matches(" *.test.yaml *.test.yml ", to);
    if (!prints && !save(path, may_replace, recording.yaml, arena, &err))
        return wf_cli_refuse(cli, &err);
    tell(cli, prints ? cli->words[0] : path, &recording);
    if (prints)
        wf_stream_write(&cli->out, wf_str_of(recording.yaml));
    else if (cli->json)
        wf_cli_print_json(cli, WF_OBJECT_OF(arena, {"file", wf_string(arena, path)},
                                            {"calls", wf_int(arena, (int64_t)recording.call_count)},
                                            {"difference", wf_or_null(recording.difference)}));
    return recording.difference ? WF_EXIT_FAILED : WF_EXIT_OK;
}

const struct wf_verb wf_verb_record = {
    .name = "record",
    .group = WF_VERBS_WRITE,
    .usage = "RUN",
    .summary = "Turn a run into a test",
    .details = "The test holds the run's inputs, each call with its answer, and how it ended.\n"
               "Secrets are left out, but the data is not: read it before you commit it.",
    .examples = "wfrun record r1\nwfrun record r1 --to tests/refund-rejected.test.yaml",
    .min_words = 1,
    .max_words = 1,
    .flags = {flags},
    .run = record,
};
