#include "base/clock.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/execute.h"
#include "cli/verbs/verbs.h"
#include "trigger/brings.h"
#include "trigger/fire.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_BODY = 64 << 20 };

static const struct wf_flag flags[] = {
    {.name = "body", .value = "FILE", .help = "A webhook's or an event's JSON; - is stdin"},
    {.name = "header", .value = "NAME:VALUE", .repeats = true, .help = "A webhook's header"},
    {.name = "key", .value = "KEY", .help = "An event's key"},
    {.name = "path", .value = "FILE", .help = "The file that has come"},
    {.name = "time", .value = "TIME", .help = "The time that was due [now]"},
    {0},
};

static bool add_body(const char *path, struct wf_object_builder *given, struct wf_error *err) {
    struct wf_str bytes;
    if (wf_text_equal(path, "-")
            ? !wf_fd_read(given->arena, STDIN_FILENO, "<stdin>", LARGEST_BODY, &bytes, err)
            : !wf_file_read(given->arena, path, LARGEST_BODY, &bytes, err))
        return false;
    const struct wf_value *body = wf_json_parse(given->arena, bytes, err);
    if (!body)
        wf_error_prefix(err, "'%s' is not JSON: ", path);
    wf_object_put(given, "body", body);
    return body != NULL;
}

static bool add_headers(const struct wf_value *lines, struct wf_object_builder *given,
                        struct wf_error *err) {
    struct wf_arena *arena = given->arena;
    struct wf_object_builder headers = {.arena = arena};
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = wf_text(lines->items[i]), *colon = strchr(line, ':');
        if (!colon)
            return WF_FAIL(err, WF_ERR_INPUT, "--header takes NAME:VALUE, not '%s'", line);
        wf_object_put_n(&headers, (struct wf_str){line, (size_t)(colon - line)},
                        wf_string_n(arena, wf_str_trim(wf_str_of(colon + 1))));
    }
    wf_object_put(given, "headers", wf_object_done(&headers));
    return true;
}

static bool add_file(const char *path, struct wf_object_builder *given, struct wf_error *err) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    struct wf_digest digest;
    const bool ok = fd >= 0 && fstat(fd, &status) == 0 && wf_digest_file(fd, &digest);
    if (ok) {
        wf_object_put(given, "path", wf_string(given->arena, path));
        wf_object_put(given, "bytes", wf_int(given->arena, status.st_size));
        wf_object_put(given, "sha256", wf_string(given->arena, digest.hex));
    } else {
        wf_file_error(err, "read", path);
    }
    if (fd >= 0)
        close(fd);
    return ok;
}

static const struct wf_value *read_given(struct wf_cli *cli, struct wf_error *err) {
    struct wf_object_builder given = {.arena = cli->arena};
    const char *body = wf_cli_text(cli, "body"), *path = wf_cli_text(cli, "path");
    const struct wf_value *headers = wf_cli_list(cli, "header", false);
    wf_object_put(&given, "key", wf_string(cli->arena, wf_cli_text(cli, "key")));
    wf_object_put(&given, "time", wf_string(cli->arena, wf_cli_text(cli, "time")));
    return (!body || add_body(body, &given, err)) && (!path || add_file(path, &given, err)) &&
                   (!headers || add_headers(headers, &given, err))
               ? wf_object_done(&given)
               : NULL;
}

static enum wf_exit report_filtered(struct wf_cli *cli) {
    wf_cli_tell(cli, WF_NOTICE, "Filtered", "the trigger's 'when' is false, so no run starts");
    if (cli->json)
        wf_cli_print_json(cli, WF_OBJECT_OF(cli->arena, {"run", wf_null()},
                                            {"status", wf_string(cli->arena, "filtered")}));
    return WF_EXIT_OK;
}

static enum wf_exit fire_by_hand(struct wf_cli *cli) {
    struct wf_arena *arena = cli->arena;
    const struct wf_program *program = wf_cli_load(cli, cli->words[0]);
    if (!program)
        return WF_EXIT_REFUSED;
    struct wf_error err;
    const struct wf_value *given = read_given(cli, &err);
    const struct wf_trigger *spec =
        given ? wf_choose_trigger(arena, program->workflow, wf_cli_word(cli, 1), given, &err)
              : NULL;
    if (!spec)
        return wf_cli_refuse(cli, &err);
    if (spec->tenant && !wf_cli_has(cli, "tenant"))
        cli->tenant = spec->tenant;
    const struct wf_live_trigger trigger = {
        .kind = spec->kind, .tenant = cli->tenant, .name = spec->name, .spec = spec};
    struct wf_start start = {.tenant = cli->tenant,
                             .target =
                                 WF_OBJECT_OF(arena, {"workflow", wf_string(arena, cli->words[0])}),
                             .folder = cli->workdir,
                             .workdir = cli->workdir,
                             .trigger = wf_trigger_about(arena, &trigger, "by hand"),
                             .brought = wf_made_up_brings(arena, spec, given, wf_wall_ms(), &err)};
    if (start.brought && wf_cli_run_options(cli, &start.options, &err))
        start.inputs = wf_trigger_inputs(&(struct wf_trigger_host){.app = cli->app}, arena,
                                         &trigger, start.brought, &err);
    if (!wf_is(start.inputs, WF_OBJECT))
        return start.inputs ? report_filtered(cli) : wf_cli_refuse(cli, &err);
    struct wf_diags diags = {.arena = arena};
    struct wf_owned_run *owned = wf_app_start(cli->app, &start, &diags, &err);
    return owned ? wf_cli_execute(cli, owned, &diags, WF_SHOW_STEPS)
                 : wf_cli_refuse_diags(cli, &diags, &err);
}

const struct wf_verb wf_verb_trigger = {
    .name = "trigger",
    .group = WF_VERBS_RUN,
    .usage = "FILE [TRIGGER]",
    .summary = "Fire a workflow's trigger by hand",
    .details = "The run is made here and now, as by 'wfrun run', with the inputs that the trigger\n"
               "gives, untrusted. No signature is checked, and no time or id is used up. Of\n"
               "several triggers, name one by its number, its kind or its name.",
    .examples = "wfrun trigger report.yaml --time 2027-03-01T06:00:00Z\n"
                "wfrun trigger triage.yaml issues --body opened.json",
    .min_words = 1,
    .max_words = 2,
    .flags = {flags, wf_policy_flags, wf_running_flags},
    .run = fire_by_hand,
};
