/* Each line is one run of the workflow. Replies go to stdout, and all else to stderr. */
#include "app/store/conversations.h"
#include "base/digest.h"
#include "base/json.h"
#include "cli/execute.h"
#include "cli/line_editor.h"
#include "cli/render/describe.h"
#include "cli/signals.h"
#include "cli/verbs/verbs.h"
#include "lang/program/workflow.h"
#include "lang/schema/schema.h"

enum { KEY_DIGITS = 16, RECALLED_MESSAGES = 3 };

static const struct wf_flag flags[] = {
    {.name = "model", .value = "MODEL", .help = "PROVIDER/NAME [WFRUN_MODEL]"},
    {.name = "quiet", .letter = 'q', .help = "Show only the replies"},
    {0},
};

struct chat {
    struct wf_cli *cli;
    struct wf_start start;
    const char *workflow, *key;
    const struct wf_params *inputs;
    bool is_interactive, has_spoken, is_over;
    enum wf_exit code;
};

/* What the last step that asked a model gave; or NULL. */
static const struct wf_value *last_answer(struct wf_cli *cli, const char *run) {
    const struct wf_value *steps =
        wf_get(wf_app_report(cli->app, cli->arena, cli->tenant, run, WF_REPORT_STEP_OUTPUTS,
                             &(struct wf_error){0}),
               "steps");
    for (size_t i = wf_count(steps); i-- > 0;)
        if (WF_IS_ONE_OF(wf_get_text(steps->items[i], "kind"), "llm", "agent") &&
            wf_text_equal(wf_get_text(steps->items[i], "status"), "succeeded"))
            return wf_get(steps->items[i], "output");
    return NULL;
}

/* The output `reply` or `answer`, or the only one; else all of them. As in the page's chat.js. */
static const struct wf_value *reply_in(struct wf_cli *cli, const struct wf_value *report) {
    const struct wf_value *outputs = wf_get(report, "outputs");
    const struct wf_value *reply = wf_get(outputs, wf_get(outputs, "reply") ? "reply" : "answer");
    if (!reply && wf_count(outputs))
        reply = outputs->count == 1 ? wf_child(outputs, 0) : outputs;
    else if (!reply && wf_text_equal(wf_get_text(report, "status"), "succeeded"))
        reply = last_answer(cli, wf_field(report, "run"));
    const bool is_of_agent =
        wf_count(reply) == 2 && wf_get(reply, "files") && wf_get(reply, "answer");
    return is_of_agent ? wf_get(reply, "answer") : reply;
}

static void put_reply(const struct chat *chat, const struct wf_value *report) {
    struct wf_page page = {.stream = &chat->cli->out};
    const struct wf_value *reply = chat->cli->json ? NULL : reply_in(chat->cli, report);
    if (chat->cli->json)
        wf_buf_printf(&page.text, "%s\n", wf_json(&page.scratch, report));
    else if (reply)
        wf_page_block(&page, WF_PLAIN, wf_value_text(&page.scratch, reply).ptr);
    wf_page_flush(&page);
}

/* A run that was cut off would keep the turn, and no later message could be answered. */
static void take_back(struct chat *chat, const char *run) {
    struct wf_cli *cli = chat->cli;
    const struct wf_cancel_request request = {
        .tenant = cli->tenant, .run = run, .watch = wf_signals_watch};
    enum wf_run_status status;
    struct wf_error err;
    if (wf_app_cancel(cli->app, &request, &status, &err))
        wf_cli_tell(cli, WF_NOTICE, "Cancelled", "run %s; what it had done stands", run);
    else
        wf_cli_print_error(cli, &err);
}

/* Returns its report, or NULL. */
static const struct wf_value *carry(struct chat *chat, struct wf_owned_run *owned) {
    struct wf_cli *cli = chat->cli;
    const struct wf_value *report = wf_cli_converse(cli, owned, chat->is_interactive);
    const char *status = wf_get_text(report, "status");
    const int signal_number = wf_signals_take();
    chat->is_over |=
        !report || (signal_number && (signal_number != SIGINT || !chat->is_interactive));
    if (signal_number == SIGINT && WF_IS_ONE_OF(status, "interrupted", "waiting"))
        take_back(chat, wf_field(report, "run"));
    else if (report)
        put_reply(chat, report);
    if (chat->is_over)
        chat->code = report ? WF_EXIT_INTERRUPTED : WF_EXIT_FAILED;
    return signal_number ? NULL : report;
}

static const struct wf_value *take_up(struct chat *chat, const char *run) {
    struct wf_cli *cli = chat->cli;
    struct wf_diags diags = {.arena = cli->arena};
    const struct wf_resume resume = {.tenant = cli->tenant, .id = run};
    struct wf_error err;
    struct wf_owned_run *owned = wf_app_resume(cli->app, &resume, &diags, &err);
    if (!owned)
        wf_cli_print_error(cli, &err);
    return owned ? carry(chat, owned) : NULL;
}

static bool is_waiting(const struct wf_value *report) {
    return wf_text_equal(wf_get_text(report, "status"), "waiting");
}

/* No process carries an earlier message that was left waiting or was cut off, so this one does. */
static const struct wf_value *clear_the_way(struct chat *chat, const struct wf_value *report) {
    struct wf_cli *cli = chat->cli;
    while (is_waiting(report)) {
        const struct wf_value *first = wf_at(wf_get(report, "behind"), 0);
        const char *run = wf_field(report, "run");
        if (!wf_starts_with(wf_field(first, "turn"), "the conversation"))
            break;
        const struct wf_value *earlier = take_up(chat, wf_field(first, "run"));
        if (!earlier || is_waiting(earlier))
            break;
        report = wf_app_report(cli->app, cli->arena, cli->tenant, run, WF_REPORT_NO_STEPS,
                               &(struct wf_error){0});
        if (!wf_get(report, "behind"))
            report = take_up(chat, run);
    }
    return report;
}

static void send_message(struct chat *chat, const char *text) {
    struct wf_cli *cli = chat->cli;
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_start start = chat->start;
    struct wf_error err;
    start.texts = wf_with(cli->arena, start.texts, "message", wf_string(cli->arena, text));
    struct wf_owned_run *owned = wf_app_start(cli->app, &start, &diags, &err);
    if (!owned) {
        const enum wf_exit code = wf_cli_refuse_diags(cli, &diags, &err);
        chat->is_over = !chat->is_interactive || !chat->has_spoken;
        chat->code = chat->is_over ? code : chat->code;
        return;
    }
    chat->has_spoken = true;
    const struct wf_value *report = clear_the_way(chat, carry(chat, owned));
    if (!chat->is_over && !chat->is_interactive &&
        !wf_text_equal(wf_get_text(report, "status"), "succeeded"))
        chat->code = is_waiting(report) ? WF_EXIT_WAITING : WF_EXIT_FAILED;
}

static void greet(const struct chat *chat) {
    struct wf_cli *cli = chat->cli;
    const struct wf_conversation_query query = {cli->tenant, chat->workflow, chat->key, 0};
    const struct wf_value *messages = wf_get(
        wf_app_conversation(cli->app, cli->arena, &query, &(struct wf_error){0}), "messages");
    const size_t count = wf_count(messages);
    struct wf_page page = {.stream = &cli->err};
    wf_page_put(&page, WF_BOLD, "%s", chat->workflow);
    WF_PAGE_LINE(&page, WF_DIM, ", conversation %s. Ctrl-C stops an answer; Ctrl-D leaves.",
                 chat->key);
    for (size_t i = count > RECALLED_MESSAGES ? count - RECALLED_MESSAGES : 0; i < count; i++) {
        const struct wf_value *reply = wf_get(messages->items[i], "reply");
        wf_page_newline(&page);
        wf_page_put(&page, WF_DIM, "> ");
        wf_page_block(&page, WF_DIM, wf_field(messages->items[i], "message"));
        wf_page_block(&page, WF_DIM, reply ? wf_value_text(cli->arena, reply).ptr : "(no answer)");
    }
    wf_page_flush(&page);
}

/* The inputs and flags that go on with this very chat. A secret's value is not printed. */
static const char *words_to_go_on(const struct chat *chat) {
    static const char *const kept_flags[] = {"model", "allow", "deny", "max-memory"};
    const struct wf_cli *cli = chat->cli;
    struct wf_buf words = {0};
    for (size_t i = 0; i < chat->start.texts->count; i++) {
        const struct wf_member *input = &chat->start.texts->members[i];
        const struct wf_param *param = wf_params_find(chat->inputs, input->key.ptr);
        wf_buf_printf(&words, "%s%s=%s", i ? " " : "", input->key.ptr,
                      param && wf_schema_speaks_of_secrets(param->schema)
                          ? "..."
                          : wf_shell_quote(cli->arena, wf_text(input->value)));
    }
    for (size_t i = 0; i < WF_COUNT(kept_flags); i++) {
        const struct wf_value *values = wf_cli_list(cli, kept_flags[i], false);
        for (size_t k = 0; k < wf_count(values); k++)
            wf_buf_printf(&words, " --%s %s", kept_flags[i],
                          wf_shell_quote(cli->arena, wf_text(values->items[k])));
    }
    return wf_buf_finish(&words, cli->arena);
}

static void converse(struct chat *chat, struct wf_line_editor *editor) {
    struct wf_cli *cli = chat->cli;
    struct wf_arena *lasting = cli->arena;
    if (chat->is_interactive)
        greet(chat);
    while (!chat->is_over) {
        struct wf_arena scratch = {0};
        cli->arena = &scratch;
        const char *line = wf_line_editor_read(editor, &scratch);
        chat->is_over = !line;
        if (line && line[0])
            send_message(chat, line);
        wf_arena_release(&scratch);
    }
    cli->arena = lasting;
    if (!chat->has_spoken || wf_cli_has(cli, "quiet"))
        return;
    struct wf_page page = {.stream = &cli->err};
    wf_page_label(&page, WF_ACCENT, "Go on");
    wf_page_command(&page, wf_cli_command(cli, "chat", cli->words[0], words_to_go_on(chat)), NULL);
    wf_page_flush(&page);
}

static bool can_chat(const struct wf_workflow *workflow, const struct wf_value *texts,
                     struct wf_error *err) {
    static const char *const needed[] = {"message", "conversation"};
    for (size_t i = 0; i < WF_COUNT(needed); i++) {
        if (wf_params_find(&workflow->inputs, needed[i]))
            continue;
        wf_error_set(err, WF_ERR_INPUT, "%s has no input '%s'", workflow->name, needed[i]);
        wf_error_hint(err, "a chat needs the inputs 'message' and 'conversation', and a step with "
                           "conversation: \"${{ inputs.conversation }}\"");
        return false;
    }
    if (!wf_get(texts, "message"))
        return true;
    wf_error_set(err, WF_ERR_INPUT, "a chat reads its messages from stdin");
    wf_error_hint(err, "leave 'message' out; or send one message with `wfrun run`");
    return false;
}

static enum wf_exit run_chat(struct wf_cli *cli) {
    const struct wf_program *program = wf_cli_load(cli, cli->words[0]);
    if (!program)
        return WF_EXIT_REFUSED;
    struct chat chat = {
        .cli = cli, .workflow = program->workflow->name, .inputs = &program->workflow->inputs};
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_error err;
    if (!wf_cli_read_start(cli, 1, &chat.start, &diags, &err) ||
        !can_chat(program->workflow, chat.start.texts, &err))
        return wf_cli_refuse(cli, &err);
    if (!program->workflow->conversation && !wf_cli_has(cli, "quiet"))
        wf_cli_tell(cli, WF_NOTICE, "Note",
                    "no step has conversation: \"${{ inputs.conversation }}\", so each message "
                    "stands alone");
    chat.key = wf_get_text(chat.start.texts, "conversation");
    if (!chat.key || !chat.key[0])
        chat.key = wf_random_hex(cli->arena, KEY_DIGITS);
    chat.start.target =
        WF_OBJECT_OF(cli->arena, {"workflow", wf_string(cli->arena, cli->words[0])});
    chat.start.texts =
        wf_with(cli->arena, chat.start.texts, "conversation", wf_string(cli->arena, chat.key));
    struct wf_line_editor *editor = wf_line_editor_new(&err);
    if (!editor)
        return wf_cli_refuse(cli, &err);
    chat.is_interactive = wf_line_editor_is_interactive(editor);
    converse(&chat, editor);
    wf_line_editor_free(editor);
    return chat.code;
}

const struct wf_verb wf_verb_chat = {
    .name = "chat",
    .group = WF_VERBS_RUN,
    .usage = "FILE [conversation=KEY] [name=value ...]",
    .summary = "Talk to a workflow",
    .details =
        "The workflow has the inputs 'message' and 'conversation'. Each line is one run, and\n"
        "its output 'reply' is the answer. Without a key, a new conversation begins.\n\n"
        "Ctrl-C stops an answer, and Ctrl-D leaves. Piped lines are sent one by one; with\n"
        "--json, each gives one line with its run's report.",
    .examples = "wfrun chat examples/desk.yaml\n"
                "wfrun chat examples/desk.yaml conversation=ticket-4711",
    .min_words = 1,
    .max_words = WF_ANY_WORDS,
    .flags = {flags, wf_policy_flags},
    .run = run_chat,
};
