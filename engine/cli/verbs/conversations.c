#include "app/store/conversations.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/verbs/verbs.h"
#include "lang/program/workflow.h"

#include <unistd.h>

enum { DEFAULT_LIMIT = 50, MAX_LIMIT = 1000000, SHOWN_ARGUMENTS = 200 };

static const struct wf_flag flags[] = {
    {.name = "limit", .value = "N", .help = "List at most N conversations [50]"},
    {0},
};

static void put_list(struct wf_page *page, struct wf_cli *cli, const struct wf_value *list) {
    static const char *const titles[] = {"KEY", "WORKFLOW", "MESSAGES", "LAST"};
    if (!list->count) {
        wf_stream_write(&cli->err, wf_str_of("No conversations.\n"));
        return;
    }
    struct wf_grid grid = {.page = page, .columns = WF_COUNT(titles)};
    for (size_t i = 0; i < WF_COUNT(titles); i++)
        wf_grid_add(&grid, WF_DIM, titles[i]);
    for (size_t i = 0; i < list->count; i++) {
        const struct wf_value *row = list->items[i];
        wf_grid_add(&grid, WF_COMMAND, wf_field(row, "key"));
        wf_grid_add(&grid, WF_PLAIN, wf_field(row, "workflow"));
        wf_grid_add(&grid, WF_PLAIN, wf_json(cli->arena, wf_get(row, "messages")));
        wf_grid_add(&grid, WF_DIM, wf_time_ago(cli->arena, wf_field(row, "updated")));
    }
    wf_grid_finish(&grid);
}

static void put_said(struct wf_page *page, const char *who, const struct wf_value *text) {
    if (!text)
        return;
    wf_page_label(page, WF_ACCENT, who);
    wf_page_block(page, WF_PLAIN, wf_value_text(&page->scratch, text).ptr);
}

static void put_messages(struct wf_page *page, struct wf_cli *cli, const struct wf_value *found) {
    const struct wf_value *messages = wf_get(found, "messages");
    for (size_t i = 0; i < messages->count; i++) {
        const struct wf_value *message = messages->items[i], *calls = wf_get(message, "calls");
        if (i)
            wf_page_newline(page);
        wf_page_put(page, WF_BOLD, "run %s ", wf_field(message, "run"));
        wf_page_put(page, wf_status_style(wf_field(message, "status")), "%s",
                    wf_field(message, "status"));
        WF_PAGE_LINE(page, WF_DIM, ", %s", wf_time_ago(cli->arena, wf_field(message, "time")));
        put_said(page, "Message", wf_get(message, "message"));
        for (size_t k = 0; k < calls->count; k++) {
            const bool failed = wf_get_bool(calls->items[k], "is_error", false);
            wf_page_label(page, failed ? WF_NOTICE : WF_DIM, failed ? "Tried" : "Called");
            WF_PAGE_LINE(
                page, WF_DIM, "%s %s", wf_field(calls->items[k], "tool"),
                wf_json_brief(cli->arena, wf_get(calls->items[k], "args"), SHOWN_ARGUMENTS));
        }
        put_said(page, "Reply", wf_get(message, "reply"));
    }
}

static void tell_forgotten(struct wf_page *page, struct wf_cli *cli, const struct wf_value *gone) {
    static const char *const kinds[][2] = {
        {"uploads", "upload"}, {"events", "event"}, {"memories", "memory"}};
    (void)page;
    const char *removed = wf_counted(cli->arena, (int64_t)wf_count(wf_get(gone, "runs")), "run");
    for (size_t i = 0; i < WF_COUNT(kinds); i++) {
        const long long count = wf_get_int(gone, kinds[i][0], 0);
        if (count)
            removed = wf_format(cli->arena, "%s, %lld %s", removed, count, kinds[i][count == 1]);
    }
    wf_cli_tell(cli, WF_GOOD, "Forgot", "the conversation '%s' of %s (%s)", wf_field(gone, "key"),
                wf_field(gone, "workflow"), removed);
    wf_cli_tell(cli, WF_NOTICE, "Left",
                "your backups, which still hold it, and what its tools, `state` and `once` stored");
}

static enum wf_exit manage(struct wf_cli *cli) {
    const char *action = cli->word_count ? cli->words[0] : "list";
    const bool lists = wf_text_equal(action, "list");
    struct wf_error err;
    if (lists ? cli->word_count > 2
              : !WF_IS_ONE_OF(action, "show", "forget") || cli->word_count < 2) {
        wf_error_set(&err, WF_ERR_INPUT, "'conversations' takes list, show KEY or forget KEY");
        wf_error_hint(&err, "a workflow's file or name may stand before the key");
        return wf_cli_refuse(cli, &err);
    }
    struct wf_conversation_query query = {
        .tenant = cli->tenant,
        .workflow = cli->word_count == (lists ? 2U : 3U) ? cli->words[1] : NULL,
        .key = lists ? NULL : cli->words[cli->word_count - 1],
        .limit = DEFAULT_LIMIT};
    if (!wf_cli_check_action_flags(cli, action, lists ? "limit" : "", &err) ||
        !wf_cli_number(cli, "limit", MAX_LIMIT, &query.limit, &err))
        return wf_cli_refuse(cli, &err);
    if (query.workflow && (wf_name_matches("*.yaml *.yml", wf_path_name(query.workflow)) ||
                           (strpbrk(query.workflow, "./") && access(query.workflow, F_OK) == 0))) {
        const struct wf_program *program = wf_cli_load(cli, query.workflow);
        if (!program)
            return WF_EXIT_REFUSED;
        query.workflow = program->workflow->name;
    }
    if (lists)
        return wf_cli_finish(cli, wf_app_conversations(cli->app, cli->arena, &query, &err),
                             put_list, &err);
    if (wf_text_equal(action, "show"))
        return wf_cli_finish(cli, wf_app_conversation(cli->app, cli->arena, &query, &err),
                             put_messages, &err);
    return wf_cli_finish(cli, wf_app_forget_conversation(cli->app, cli->arena, &query, &err),
                         tell_forgotten, &err);
}

const struct wf_verb wf_verb_conversations = {
    .name = "conversations",
    .group = WF_VERBS_MANAGE,
    .usage = "list [FILE] | show [FILE] KEY | forget [FILE] KEY",
    .summary = "List, read or forget conversations",
    .details =
        "FILE is a workflow's file or its name. 'forget' removes the conversation for good,\n"
        "with its runs and their uploads, events and memories. It is refused while one of\n"
        "them is running. Backups that you took before still hold it.",
    .examples = "wfrun conversations list\n"
                "wfrun conversations show desk.yaml ticket-4711\n"
                "wfrun conversations forget ticket-4711",
    .max_words = 3,
    .flags = {flags},
    .run = manage,
};
