/* Results on stdout, and errors on stderr. */
#include "cli/cli.h"

#include "app/load/load.h"
#include "base/json.h"

void wf_cli_print_json(struct wf_cli *cli, const struct wf_value *value) {
    struct wf_buf text = {0};
    wf_json_write_pretty(&text, value);
    wf_buf_putc(&text, '\n');
    /* The escapes that make it safe for a terminal are JSON's own. */
    wf_stream_write(&cli->out, cli->out.is_terminal
                                   ? wf_str_of(wf_text_printable(cli->arena, text.data, true))
                                   : wf_buf_str(&text));
    wf_buf_free(&text);
}

void wf_cli_print_diags(struct wf_cli *cli, const struct wf_diags *diags) {
    struct wf_page page = {.stream = &cli->err};
    wf_diags_render(&page.text, diags, cli->err.color);
    wf_page_flush(&page);
}

const struct wf_value *wf_cli_error_value(struct wf_arena *arena, const struct wf_error *err) {
    struct wf_object_builder error = {.arena = arena};
    wf_object_put_all(&error, wf_error_to_value(arena, err));
    wf_object_put(&error, "file", wf_string(arena, err->loc.file));
    if (err->loc.file && err->loc.line) {
        wf_object_put(&error, "line", wf_int(arena, err->loc.line));
        wf_object_put(&error, "col", wf_int(arena, err->loc.col));
    }
    return wf_object_done(&error);
}

void wf_page_error(struct wf_page *page, const struct wf_value *error) {
    const char *file = wf_get_text(error, "file"), *step = wf_get_text(error, "step");
    const char *message = wf_field(error, "message"), *hint = wf_field(error, "hint");
    const long long line = wf_get_int(error, "line", 0), col = wf_get_int(error, "col", 1);
    if (file && line)
        wf_page_put(page, WF_BOLD, "%s:%lld:%lld: ", file, line, col);
    else if (file)
        wf_page_put(page, WF_BOLD, "%s: ", file);
    wf_page_put(page, WF_BAD, "error: ");
    if (step && !wf_starts_with(message, "step '"))
        wf_page_put(page, WF_BOLD, "step '%s': ", step);
    const size_t first = strcspn(message, "\n");
    WF_PAGE_LINE(page, WF_BOLD, "%.*s", (int)first, message);
    if (message[first]) {
        wf_page_pad(page, 2);
        wf_page_block(page, WF_PLAIN, message + first + 1);
    }
    if (hint[0]) {
        wf_page_put(page, WF_ACCENT, "hint: ");
        wf_page_block(page, WF_PLAIN, hint);
    }
}

void wf_cli_print_error(struct wf_cli *cli, const struct wf_error *err) {
    struct wf_page page = {.stream = &cli->err};
    wf_page_error(&page, wf_cli_error_value(&page.scratch, err));
    wf_page_flush(&page);
}

void wf_cli_warn(struct wf_cli *cli, const char *message) {
    struct wf_page page = {.stream = &cli->err};
    wf_page_put(&page, WF_NOTICE, "warning: ");
    WF_PAGE_LINE(&page, WF_PLAIN, "%s", message);
    wf_page_flush(&page);
}

void wf_cli_tell(struct wf_cli *cli, enum wf_style style, const char *label, const char *format,
                 ...) {
    struct wf_page page = {.stream = &cli->err};
    va_list args;
    va_start(args, format);
    wf_page_label(&page, style, label);
    WF_PAGE_LINE(&page, WF_PLAIN, "%s", wf_vformat(&page.scratch, format, args));
    va_end(args);
    wf_page_flush(&page);
}

enum wf_exit wf_cli_finish(struct wf_cli *cli, const struct wf_value *result, wf_result_writer *put,
                           const struct wf_error *err) {
    if (!result)
        return wf_cli_refuse(cli, err);
    struct wf_page page = {.stream = &cli->out};
    if (cli->json)
        wf_cli_print_json(cli, result);
    else
        put(&page, cli, result);
    wf_page_flush(&page);
    return WF_EXIT_OK;
}

enum wf_exit wf_cli_refuse(struct wf_cli *cli, const struct wf_error *err) {
    wf_cli_print_error(cli, err);
    if (cli->json)
        wf_cli_print_json(cli,
                          WF_OBJECT_OF(cli->arena, {"error", wf_cli_error_value(cli->arena, err)}));
    return WF_EXIT_REFUSED;
}

const struct wf_value *wf_cli_diags_error(struct wf_arena *arena, const struct wf_diags *diags) {
    for (size_t i = 0; i < diags->count; i++) {
        const struct wf_diag *diag = &diags->items[i];
        if (diag->is_warning)
            continue;
        struct wf_error first;
        wf_error_set(&first, WF_ERR_COMPILE, "%s", diag->message);
        wf_error_hint(&first, "%s", diag->hint ? diag->hint : "");
        first.loc = diag->loc;
        return wf_cli_error_value(arena, &first);
    }
    return NULL;
}

enum wf_exit wf_cli_refuse_diags(struct wf_cli *cli, const struct wf_diags *diags,
                                 const struct wf_error *err) {
    wf_cli_print_diags(cli, diags);
    if (!diags->error_count)
        return wf_cli_refuse(cli, err);
    if (cli->json)
        wf_cli_print_json(cli,
                          WF_OBJECT_OF(cli->arena, {"error", wf_cli_diags_error(cli->arena, diags)},
                                       {"diagnostics", wf_diags_to_value(cli->arena, diags)}));
    return WF_EXIT_REFUSED;
}

const char *wf_cli_command(const struct wf_cli *cli, const char *verb, const char *word,
                           const char *rest) {
    struct wf_buf command = {0};
    wf_buf_printf(&command, "%s %s", wf_shell_quote(cli->arena, cli->program), verb);
    if (word)
        wf_buf_printf(&command, " %s", wf_shell_quote(cli->arena, word));
    if (rest)
        wf_buf_printf(&command, " %s", rest);
    if (cli->state)
        wf_buf_printf(&command, " --state %s", wf_shell_quote(cli->arena, cli->state));
    if (wf_cli_has(cli, "tenant"))
        wf_buf_printf(&command, " --tenant %s", wf_shell_quote(cli->arena, cli->tenant));
    return wf_buf_finish(&command, cli->arena);
}

const struct wf_flag wf_looking_flags[] = {
    {.name = "start-servers", .help = "Start its MCP servers, to ask for their tools"},
    {0},
};

struct wf_tool_lists wf_cli_tool_lists(const struct wf_cli *cli) {
    return (struct wf_tool_lists){.starts_servers = wf_cli_has(cli, "start-servers"),
                                  .state_folder = cli->state_folder};
}

const struct wf_program *wf_cli_load(struct wf_cli *cli, const char *name) {
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_loaded loaded;
    struct wf_error err;
    const struct wf_load_request request = {
        .target = WF_OBJECT_OF(cli->arena, {"workflow", wf_string(cli->arena, name)}),
        .folder = cli->workdir,
        .lists = wf_cli_tool_lists(cli)};
    if (!wf_load(cli->arena, &request, &loaded, &diags, &err)) {
        wf_cli_refuse_diags(cli, &diags, &err);
        return NULL;
    }
    wf_cli_print_diags(cli, &diags);
    return loaded.program;
}
