#include "base/clock.h"
#include "base/file.h"
#include "cli/render/difference.h"
#include "cli/render/junit.h"
#include "cli/signals.h"
#include "cli/verbs/verbs.h"
#include "replay/replay.h"

#include <fts.h>
#include <sys/stat.h>

static const struct wf_flag flags[] = {
    {.name = "junit", .value = "FILE", .help = "Also write the results there as JUnit XML"},
    {0},
};

struct suite {
    struct wf_cli *cli;
    struct wf_list_builder results;
    int64_t passed, failed, errors;
};

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void find_in_folder(const char *folder, struct wf_list_builder *files) {
    FTS *walk = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        const char *name = entry->fts_name, *path = entry->fts_path;
        if (entry->fts_level && (name[0] == '.' || strcmp(name, "node_modules") == 0))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
                 (wf_ends_with(name, ".test.yaml") || wf_ends_with(name, ".test.yml")))
            wf_list_add(files,
                        wf_string(files->arena, wf_starts_with(path, "./") ? path + 2 : path));
    }
    if (walk)
        fts_close(walk);
}

/* A folder stands for the tests under it, and a workflow for the one beside it. */
static bool find_tests(const char *word, struct wf_list_builder *files, struct wf_error *err) {
    struct stat status;
    if (stat(word, &status) != 0)
        return wf_file_error(err, "read", word);
    const size_t before = files->count;
    const char *dot = strrchr(wf_path_name(word), '.');
    const char *beside =
        dot ? wf_format(files->arena, "%.*s.test%s", (int)(dot - word), word, dot) : word;
    if (S_ISDIR(status.st_mode))
        find_in_folder(word, files);
    else
        wf_list_add(files, wf_string(files->arena, stat(beside, &status) == 0 ? beside : word));
    if (files->count > before)
        return true;
    wf_error_set(err, WF_ERR_NOT_FOUND, "there is no NAME.test.yaml under '%s'", word);
    wf_error_hint(err, "`wfrun record RUN` writes one from a run");
    return false;
}

static void add_result(struct suite *suite, const char *file, const char *name, bool ran,
                       const struct wf_value *difference, int64_t ms) {
    struct wf_cli *cli = suite->cli;
    struct wf_arena *arena = cli->arena;
    ++*(!ran ? &suite->errors : difference ? &suite->failed : &suite->passed);
    wf_list_add(&suite->results,
                WF_OBJECT_OF(arena, {"file", wf_string(arena, file)},
                             {"name", wf_string(arena, name ? name : wf_path_name(file))},
                             {"status", wf_string(arena, !ran         ? "error"
                                                         : difference ? "failed"
                                                                      : "passed")},
                             {"ms", wf_int(arena, ms)},
                             {"difference", difference ? wf_value_copy(arena, difference) : NULL}));
    if (cli->json)
        return;
    struct wf_page page = {.stream = &cli->out};
    wf_page_put(&page, difference ? WF_BAD : WF_GOOD, "%-6s",
                !ran         ? "ERROR"
                : difference ? "FAIL"
                             : "ok");
    WF_PAGE_LINE(&page, WF_PLAIN, "%s%s%s", file, name ? ": " : "", name ? name : "");
    if (difference)
        wf_page_difference(&page, difference);
    wf_page_flush(&page);
}

static void add_error(struct suite *suite, const char *file, const char *name,
                      const struct wf_diags *diags, const struct wf_error *err) {
    const struct wf_value *error = wf_cli_diags_error(diags->arena, diags);
    add_result(suite, file, name, false, error ? error : wf_cli_error_value(diags->arena, err), 0);
    if (diags->error_count > 1)
        wf_cli_print_diags(suite->cli, diags);
}

static void run_case(struct suite *suite, const struct wf_test_case *test) {
    struct wf_arena arena = {0};
    struct wf_diags diags = {.arena = &arena};
    struct wf_replay replay = {.watch = wf_signals_watch,
                               .tool_lists = wf_cli_tool_lists(suite->cli)};
    struct wf_error err;
    const int64_t started_ms = wf_monotonic_ms();
    const bool ran = wf_test_replay(&arena, test, &replay, &diags, &err);
    const bool counts = !wf_signals_interrupted();
    if (counts && ran)
        add_result(suite, test->path, test->name, true, replay.difference,
                   wf_monotonic_ms() - started_ms);
    else if (counts)
        add_error(suite, test->path, test->name, &diags, &err);
    wf_arena_release(&arena);
}

static void run_file(struct suite *suite, const char *path) {
    struct wf_arena arena = {0};
    struct wf_diags diags = {.arena = &arena};
    struct wf_test_cases cases = {0};
    struct wf_str bytes;
    struct wf_error err;
    const char *folder = wf_path_folder(&arena, wf_path_join(&arena, suite->cli->workdir, path));
    if (wf_file_read(&arena, path, WF_MAX_SOURCE_BYTES, &bytes, &err) &&
        wf_test_read(&arena, path, folder, bytes, &cases, &diags)) {
        wf_cli_print_diags(suite->cli, &diags);
        for (size_t i = 0; i < cases.count && !wf_signals_interrupted(); i++)
            run_case(suite, &cases.items[i]);
    } else {
        add_error(suite, path, NULL, &diags, &err);
    }
    wf_arena_release(&arena);
}

static void print_totals(const struct suite *suite, const struct wf_value *results) {
    struct wf_cli *cli = suite->cli;
    struct wf_arena *arena = cli->arena;
    if (cli->json) {
        wf_cli_print_json(cli, WF_OBJECT_OF(arena, {"passed", wf_int(arena, suite->passed)},
                                            {"failed", wf_int(arena, suite->failed)},
                                            {"errors", wf_int(arena, suite->errors)},
                                            {"tests", results}));
        return;
    }
    struct wf_page page = {.stream = &cli->out};
    wf_page_newline(&page);
    wf_page_put(&page, suite->failed || suite->errors ? WF_BAD : WF_GOOD,
                "%lld passed, %lld failed", (long long)suite->passed, (long long)suite->failed);
    if (suite->errors)
        wf_page_put(&page, WF_BAD, ", %lld could not be run", (long long)suite->errors);
    wf_page_newline(&page);
    wf_page_flush(&page);
}

static enum wf_exit test(struct wf_cli *cli) {
    struct wf_list_builder files = {.arena = cli->arena};
    struct wf_error err;
    for (size_t i = 0; i == 0 || i < cli->word_count; i++)
        if (!find_tests(cli->word_count ? cli->words[i] : ".", &files, &err))
            return wf_cli_refuse(cli, &err);
    struct suite suite = {.cli = cli, .results.arena = cli->arena};
    wf_signals_defer();
    for (size_t i = 0; i < files.count && !wf_signals_interrupted(); i++)
        run_file(&suite, wf_text(files.items[i]));
    if (wf_signals_interrupted())
        return WF_EXIT_INTERRUPTED;
    const struct wf_value *results = wf_list_done(&suite.results);
    print_totals(&suite, results);
    const char *junit = wf_cli_text(cli, "junit");
    if (junit && !wf_file_replace(junit, wf_str_of(wf_junit(cli->arena, results)), &err)) {
        wf_cli_print_error(cli, &err);
        return WF_EXIT_FAILED;
    }
    return suite.failed ? WF_EXIT_FAILED : suite.errors ? WF_EXIT_REFUSED : WF_EXIT_OK;
}

const struct wf_verb wf_verb_test = {
    .name = "test",
    .group = WF_VERBS_WRITE,
    .usage = "[FILE|FOLDER ...]",
    .summary = "Replay tests against their workflows, with no model and no effects",
    .details = "By default it runs each NAME.test.yaml under the current folder. It shows the\n"
               "first difference of each test that fails, and then exits with 1.",
    .examples = "wfrun test\nwfrun test triage.test.yaml --junit results.xml",
    .max_words = WF_ANY_WORDS,
    .flags = {flags, wf_looking_flags},
    .run = test,
};
