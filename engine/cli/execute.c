#include "cli/execute.h"

#include "base/clock.h"
#include "base/file.h"
#include "cli/prompt.h"
#include "cli/render/describe.h"
#include "cli/render/next_steps.h"
#include "cli/render/requests.h"
#include "cli/render/turns.h"
#include "cli/signals.h"
#include "lang/compiler/compile.h"

#include <ctype.h>
#include <unistd.h>

enum { MAX_JOBS = 4096 };

const struct wf_flag wf_start_flags[] = {
    {.name = "inputs", .value = "FILE", .help = "Read inputs from JSON or YAML; - is stdin"},
    {.name = "id", .value = "RUN", .help = "Name the run; an id never starts a second run"},
    {0},
};

const struct wf_flag wf_policy_flags[] = {
    {.name = "allow",
     .value = "NAMES",
     .repeats = true,
     .help = "Run these tools, or all 'write' ones, without asking"},
    {.name = "deny", .value = "NAMES", .repeats = true, .help = "Never run these tools or risks"},
    {.name = "max-memory", .value = "SIZE", .help = "Fail a run that needs more memory [1GiB]"},
    {0},
};

const struct wf_flag wf_running_flags[] = {
    {.name = "model", .value = "MODEL", .help = "PROVIDER/NAME [WFRUN_MODEL]"},
    {.name = "out",
     .excludes = "dry-run",
     .value = "DIR",
     .help = "Copy the files among the outputs here"},
    {.name = "jobs", .letter = 'j', .value = "N", .help = "Make at most N calls at once"},
    {.name = "quiet", .letter = 'q', .help = "Show no progress"},
    {0},
};

bool wf_cli_run_options(struct wf_cli *cli, struct wf_run_options *options, struct wf_error *err) {
    const char *out = wf_cli_text(cli, "out");
    *options = (struct wf_run_options){
        .allow = wf_cli_list(cli, "allow", true),
        .deny = wf_cli_list(cli, "deny", true),
        .model = wf_cli_text(cli, "model"),
        .out = out ? wf_path_join(cli->arena, cli->workdir, out) : NULL,
    };
    return wf_cli_number(cli, "jobs", MAX_JOBS, &options->jobs, err) &&
           wf_cli_size(cli, "max-memory", &options->max_memory, err);
}

const struct wf_value *wf_cli_texts(struct wf_cli *cli, size_t first, struct wf_error *err) {
    const struct wf_value *texts = wf_empty_object();
    for (size_t i = first; i < cli->word_count; i++) {
        const char *word = cli->words[i], *equals = strchr(word, '=');
        if (!equals || equals == word) {
            wf_error_set(err, WF_ERR_INPUT, "expected name=value, not '%s'", word);
            wf_error_hint(err, "add --help to list the names; quote a value that has spaces");
            return NULL;
        }
        const char *name = wf_strndup(cli->arena, word, (size_t)(equals - word));
        if (wf_get(texts, name)) {
            wf_error_set(err, WF_ERR_INPUT, "'%s' is given twice", name);
            wf_error_hint(err, "write a list as JSON: %s='[\"a\", \"b\"]'", name);
            return NULL;
        }
        texts = wf_with(cli->arena, texts, name, wf_string(cli->arena, equals + 1));
    }
    return texts;
}

static const struct wf_value *read_inputs(struct wf_cli *cli, const char *path,
                                          struct wf_diags *diags, struct wf_error *err) {
    const bool from_stdin = wf_text_equal(path, "-");
    const char *name = from_stdin ? "<stdin>" : path;
    struct wf_str bytes;
    if (from_stdin ? !wf_fd_read(cli->arena, STDIN_FILENO, name, WF_MAX_SOURCE_BYTES, &bytes, err)
                   : !wf_file_read(cli->arena, path, WF_MAX_SOURCE_BYTES, &bytes, err))
        return NULL;
    const struct wf_value *inputs = wf_read_data(cli->arena, name, bytes, diags);
    if (!inputs || wf_is(inputs, WF_OBJECT))
        return inputs;
    wf_error_set(err, WF_ERR_INPUT, "the inputs in '%s' must be an object, not %s", name,
                 wf_type_name(inputs));
    wf_error_hint(err, "write each input as 'name: value'");
    return NULL;
}

bool wf_cli_read_start(struct wf_cli *cli, size_t first_word, struct wf_start *start,
                       struct wf_diags *diags, struct wf_error *err) {
    *start = (struct wf_start){
        .tenant = cli->tenant,
        .id = wf_cli_text(cli, "id"),
        .folder = cli->workdir,
        .workdir = cli->workdir,
        .texts = wf_cli_texts(cli, first_word, err),
        .inputs_trusted = true,
    };
    if (!start->texts || !wf_cli_run_options(cli, &start->options, err))
        return false;
    if (!wf_cli_has(cli, "inputs"))
        return true;
    start->inputs = read_inputs(cli, wf_cli_text(cli, "inputs"), diags, err);
    return start->inputs != NULL;
}

enum wf_exit wf_cli_start(struct wf_cli *cli, const struct wf_value *target,
                          enum wf_verbosity verbosity) {
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_start start;
    struct wf_error err;
    if (!wf_cli_read_start(cli, 1, &start, &diags, &err))
        return wf_cli_refuse_diags(cli, &diags, &err);
    start.target = target;
    struct wf_owned_run *owned = wf_app_start(cli->app, &start, &diags, &err);
    return owned ? wf_cli_execute(cli, owned, &diags, verbosity)
                 : wf_cli_refuse_diags(cli, &diags, &err);
}

const char *wf_cli_run_or_newest(struct wf_cli *cli, struct wf_error *err) {
    if (cli->word_count)
        return cli->words[0];
    const struct wf_run_filter filter = {.tenant = cli->tenant, .limit = 1};
    const struct wf_value *runs = wf_app_runs(cli->app, cli->arena, &filter, err);
    if (runs && !wf_count(runs))
        wf_error_set(err, WF_ERR_NOT_FOUND, "there are no runs yet");
    return wf_get_text(wf_at(runs, 0), "run");
}

struct ending {
    const char *run;
    enum wf_run_status status;
    enum wf_verbosity verbosity;
    int64_t busy_ms; /* without the time that a person took */
    bool asked;
};

static void put_last_line(struct wf_page *page, const struct ending *ending,
                          const struct wf_value *report, bool rolled_back) {
    struct wf_arena *arena = &page->scratch;
    const char *status = wf_run_status_names[ending->status];
    const char *usage = wf_describe_usage(arena, wf_get(report, "usage"));
    if (rolled_back)
        wf_page_label(page, WF_GOOD, "Rolled back");
    else
        wf_page_label(page, wf_status_style(status),
                      wf_format(arena, "%c%s", toupper((unsigned char)status[0]), status + 1));
    wf_page_put(page, WF_BOLD, "run %s", ending->run);
    if (ending->status == WF_RUN_WAITING && !wf_count(wf_get(report, "pending")))
        wf_page_put(page, WF_PLAIN, " needs its turn");
    else if (ending->status == WF_RUN_WAITING)
        wf_page_put(page, WF_PLAIN, " %s", wf_describe_pending(arena, wf_get(report, "pending")));
    else
        wf_page_put(page, WF_PLAIN, " %s %s", ending->status == WF_RUN_SUCCEEDED ? "in" : "after",
                    wf_format_duration(arena, ending->busy_ms));
    if (usage[0])
        wf_page_put(page, WF_DIM, " (%s)", usage);
    wf_page_newline(page);
}

static enum wf_exit report_ending(struct wf_cli *cli, const struct ending *ending,
                                  const struct wf_value *report) {
    static const enum wf_exit codes[WF_RUN_STATUS_COUNT] = {
        [WF_RUN_RUNNING] = WF_EXIT_FAILED,  [WF_RUN_SUCCEEDED] = WF_EXIT_OK,
        [WF_RUN_FAILED] = WF_EXIT_FAILED,   [WF_RUN_PARTIAL] = WF_EXIT_FAILED,
        [WF_RUN_WAITING] = WF_EXIT_WAITING, [WF_RUN_INTERRUPTED] = WF_EXIT_INTERRUPTED,
        [WF_RUN_CANCELLED] = WF_EXIT_FAILED};
    const bool rolled_back = wf_text_equal(wf_get_text(report, "rollback"), "succeeded") &&
                             wf_text_equal(cli->verb->name, "rollback");
    const enum wf_exit code = rolled_back ? WF_EXIT_OK : codes[ending->status];

    struct wf_page page = {.stream = &cli->err};
    if (ending->verbosity == WF_SHOW_STEPS || code != WF_EXIT_OK)
        put_last_line(&page, ending, report, rolled_back);
    if (code != WF_EXIT_OK && ending->status != WF_RUN_CANCELLED)
        wf_page_newline(&page);
    wf_page_next_steps(&page, cli, report, !ending->asked);
    wf_page_flush(&page);

    const struct wf_value *outputs = wf_get(report, "outputs");
    if (cli->json)
        wf_cli_print_json(cli, report);
    else if (ending->status == WF_RUN_SUCCEEDED || ending->status == WF_RUN_PARTIAL)
        wf_cli_print_json(cli, wf_get(report, "call") ? wf_get(outputs, "output") : outputs);
    return code == WF_EXIT_WAITING && wf_signals_interrupted() ? WF_EXIT_INTERRUPTED : code;
}

static enum wf_exit report_fault(struct wf_cli *cli, const char *run, const struct wf_error *err) {
    const char *verb = wf_text_equal(cli->verb->name, "rollback") ? "rollback" : "resume";
    const struct wf_value *error = wf_cli_error_value(cli->arena, err);
    struct wf_page page = {.stream = &cli->err};
    wf_page_error(&page, error);
    wf_page_newline(&page);
    wf_page_label(&page, WF_ACCENT, "Continue");
    wf_page_command(&page, wf_cli_command(cli, verb, run, NULL),
                    err->kind == WF_ERR_STATE ? "once the state can be written" : NULL);
    wf_page_flush(&page);
    if (cli->json)
        wf_cli_print_json(cli, WF_OBJECT_OF(cli->arena, {"run", wf_string(cli->arena, run)},
                                            {"status", wf_string(cli->arena, "interrupted")},
                                            {"error", error}));
    return WF_EXIT_FAILED;
}

static void tell_of_turn(void *context, const struct wf_value *ahead) {
    struct wf_cli *cli = context;
    struct wf_page page = {.stream = &cli->err};
    if (!wf_cli_has(cli, "quiet"))
        wf_page_runs_ahead(&page, cli, ahead);
    wf_page_flush(&page);
}

/* All but a timer can be ended sooner, so each is shown once, with the way to do that. */
static void tell_of_sleep(struct wf_cli *cli, const struct ending *ending,
                          struct wf_prompt *prompt) {
    struct wf_page page = {.stream = &cli->err};
    const struct wf_value *report = wf_app_report(cli->app, &page.scratch, cli->tenant, ending->run,
                                                  WF_REPORT_NO_STEPS, &(struct wf_error){0});
    const struct wf_value *pending = wf_get(report, "pending"), *first = NULL;
    struct wf_list_builder news = {.arena = &page.scratch};
    for (size_t i = 0; i < wf_count(pending); i++) {
        const struct wf_value *request = pending->items[i];
        const char *due = wf_get_text(request, "due"), *id = wf_field(request, "id");
        if (due && (!first || strcmp(due, wf_field(first, "due")) < 0))
            first = request;
        if (!wf_text_equal(wf_field(request, "kind"), "timer") && !wf_map_get(&prompt->asked, id) &&
            !wf_map_entry(&prompt->told, wf_str_of(id))->number++)
            wf_list_add(&news, request);
    }
    if (news.count)
        wf_page_newline(&page);
    wf_page_requests(&page, cli, wf_with(&page.scratch, report, "pending", wf_list_done(&news)),
                     true);
    if (first) {
        wf_page_label(&page, WF_ACCENT, "Sleeping");
        wf_page_put(&page, WF_BOLD, "%s", wf_field(first, "step"));
        WF_PAGE_LINE(&page, WF_DIM, " %s %s",
                     wf_text_equal(wf_field(first, "kind"), "timer") ? "goes on" : "times out",
                     wf_describe_due(&page.scratch, first));
    }
    wf_page_flush(&page);
}

static bool sleep_through(struct wf_cli *cli, struct wf_owned_run *owned, struct ending *ending,
                          struct wf_prompt *prompt) {
    if (prompt->left || !wf_owned_wakes_soon(owned))
        return false;
    if (ending->verbosity != WF_SHOW_NOTHING)
        tell_of_sleep(cli, ending, prompt);
    const int64_t started_ms = wf_monotonic_ms();
    const bool is_awake = wf_owned_sleep(owned);
    ending->busy_ms += wf_monotonic_ms() - started_ms;
    return is_awake;
}

static bool execute_and_ask(struct wf_cli *cli, struct wf_owned_run *owned, struct ending *ending,
                            struct wf_error *err) {
    struct wf_progress *progress = wf_progress_new(&cli->err, ending->run, ending->verbosity);
    struct wf_prompt prompt = {.cli = cli,
                               .run = ending->run,
                               .asked = {.arena = cli->arena},
                               .told = {.arena = cli->arena}};
    bool written;
    do {
        const int64_t started_ms = wf_monotonic_ms();
        const struct wf_observer observer = wf_progress_begin(progress);
        written = wf_owned_execute(owned, &observer, &ending->status, err);
        wf_progress_end(progress);
        ending->busy_ms += wf_monotonic_ms() - started_ms;
    } while (written && ending->status == WF_RUN_WAITING &&
             (wf_prompt_requests(&prompt) || sleep_through(cli, owned, ending, &prompt) ||
              wf_owned_await_turn(owned, tell_of_turn, cli)));
    ending->asked = prompt.asked.count && !prompt.left;
    wf_progress_free(progress);
    return written;
}

enum wf_exit wf_cli_execute(struct wf_cli *cli, struct wf_owned_run *owned,
                            const struct wf_diags *diags, enum wf_verbosity verbosity) {
    struct ending ending = {
        .run = wf_strdup(cli->arena, wf_owned_id(owned)),
        .verbosity = wf_cli_has(cli, "quiet") ? WF_SHOW_NOTHING : verbosity,
    };
    wf_signals_watch(owned);
    if (ending.verbosity != WF_SHOW_NOTHING)
        wf_cli_print_diags(cli, diags);
    struct wf_error err;
    const struct wf_value *report = NULL;
    /* Read while the run is still ours, so that it tells of this execution and of no later one. */
    if (execute_and_ask(cli, owned, &ending, &err))
        report = wf_app_report(cli->app, cli->arena, cli->tenant, ending.run,
                               cli->json || ending.status != WF_RUN_SUCCEEDED ? WF_REPORT_STEPS
                                                                              : WF_REPORT_NO_STEPS,
                               &err);
    wf_signals_watch(NULL);
    wf_owned_close(owned);
    return report ? report_ending(cli, &ending, wf_with(cli->arena, report, "owner", NULL))
                  : report_fault(cli, ending.run, &err);
}

const struct wf_value *wf_cli_converse(struct wf_cli *cli, struct wf_owned_run *owned,
                                       bool is_interactive) {
    struct ending ending = {.run = wf_strdup(cli->arena, wf_owned_id(owned)),
                            .verbosity = wf_cli_has(cli, "quiet") ? WF_SHOW_NOTHING
                                         : is_interactive         ? WF_SHOW_ANSWERS
                                                                  : WF_SHOW_WARNINGS};
    struct wf_error err;
    wf_signals_watch(owned);
    const struct wf_value *report =
        execute_and_ask(cli, owned, &ending, &err)
            ? wf_app_report(cli->app, cli->arena, cli->tenant, ending.run, WF_REPORT_STEPS, &err)
            : NULL;
    wf_signals_watch(NULL);
    wf_owned_close(owned);
    if (!report) {
        report_fault(cli, ending.run, &err);
        return NULL;
    }
    struct wf_page page = {.stream = &cli->err};
    if (wf_get(report, "behind"))
        wf_page_runs_ahead(&page, cli, wf_get(report, "behind"));
    else if (ending.status != WF_RUN_SUCCEEDED && !wf_signals_interrupted())
        wf_page_next_steps(&page, cli, report, !ending.asked);
    wf_page_flush(&page);
    return wf_with(cli->arena, report, "owner", NULL);
}
