#include "agent/memory/bank.h"
#include "app/store/memories.h"
#include "base/json.h"
#include "cli/verbs/verbs.h"

#include <inttypes.h>

enum { LISTED = 50, MAX_LISTED = 1000000, MAX_FOUND = 1000, DEFAULT_IMPORTANCE = 8 };

static const struct wf_flag flags[] = {
    {.name = "tag",
     .letter = 't',
     .value = "TAG",
     .help = "The tags of a new memory; or only memories with one of these",
     .repeats = true},
    {.name = "limit", .letter = 'n', .value = "N", .help = "Show at most N [list: 50, search: 5]"},
    {.name = "importance", .value = "N", .help = "Of a new memory, from 1 to 10 [8]"},
    {.name = "force", .help = "Add it even if a memory says nearly the same"},
    {0},
};

/* The words after the action, as one text; NULL when there are none. */
static const char *given_text(const struct wf_cli *cli) {
    return cli->word_count > 1 ? wf_joined(cli->arena, wf_cli_words(cli, 1), " ") : NULL;
}

static void put_memories(struct wf_page *page, const struct wf_value *memories, bool scored) {
    const char *const titles[] = {"ID", scored ? "SCORE" : "IMPORTANCE", "TAGS", "TEXT"};
    struct wf_arena *arena = &page->scratch;
    struct wf_grid grid = {.page = page, .columns = WF_COUNT(titles)};
    for (size_t i = 0; i < WF_COUNT(titles); i++)
        wf_grid_add(&grid, WF_DIM, titles[i]);
    for (size_t i = 0; i < wf_count(memories); i++) {
        const struct wf_value *memory = wf_at(memories, i);
        wf_grid_add(&grid, WF_COMMAND, wf_json(arena, wf_get(memory, "id")));
        wf_grid_add(&grid, WF_PLAIN,
                    scored ? wf_format(arena, "%.2f", wf_number(wf_get(memory, "score"), 0))
                           : wf_json(arena, wf_get(memory, "importance")));
        wf_grid_add(&grid, WF_ACCENT, wf_joined(arena, wf_get(memory, "tags"), ","));
        wf_grid_add(&grid, WF_PLAIN, wf_text_printable(arena, wf_field(memory, "text"), false));
    }
    wf_grid_finish(&grid);
}

static const struct wf_value *find(struct wf_cli *cli, struct wf_memory_request *request,
                                   struct wf_error *err) {
    request->limit = request->text ? WF_RECALLED_MEMORIES : LISTED;
    if (!wf_cli_number(cli, "limit", request->text ? MAX_FOUND : MAX_LISTED, &request->limit, err))
        return NULL;
    return wf_app_memories(cli->app, cli->arena, request, err);
}

static void put_found(struct wf_page *page, struct wf_cli *cli, const struct wf_value *memories) {
    const bool searches = cli->word_count > 1;
    struct wf_page note = {.stream = &cli->err};
    if (memories->count)
        put_memories(page, memories, searches);
    else
        WF_PAGE_LINE(&note, WF_PLAIN, "%s", searches ? "No memory is similar." : "No memories.");
    if (memories->count == LISTED && !wf_cli_has(cli, "limit"))
        WF_PAGE_LINE(&note, WF_DIM, "These are the newest %d; --limit lists more.", LISTED);
    wf_page_flush(page);
    wf_page_flush(&note);
}

static const struct wf_value *add(struct wf_cli *cli, struct wf_memory_request *request,
                                  struct wf_error *err) {
    request->importance = DEFAULT_IMPORTANCE;
    request->force = wf_cli_has(cli, "force");
    if (!wf_cli_number(cli, "importance", WF_MAX_IMPORTANCE, &request->importance, err))
        return NULL;
    return wf_app_add_memory(cli->app, cli->arena, request, err);
}

static void put_added(struct wf_page *page, struct wf_cli *cli, const struct wf_value *memory) {
    const bool added = wf_get_bool(memory, "added", false);
    wf_page_label(page, added ? WF_GOOD : WF_NOTICE, added ? "Added" : "Known as");
    WF_PAGE_LINE(page, WF_PLAIN, "memory %" PRId64 ": %s", wf_get_int(memory, "id", 0),
                 wf_field(memory, "text"));
    if (!added && !wf_text_equal(wf_field(memory, "text"), given_text(cli)))
        WF_PAGE_LINE(page, WF_DIM,
                     "Nothing was added. Forget that one, or add yours with --force.");
}

static const struct wf_value *forget(struct wf_cli *cli, struct wf_memory_request *request,
                                     struct wf_error *err) {
    struct wf_object_builder distinct = {.arena = cli->arena};
    for (size_t i = 1; i < cli->word_count; i++) {
        const struct wf_value *id = wf_json_parse(cli->arena, wf_str_of(cli->words[i]), err);
        if (!wf_is(id, WF_INT)) {
            wf_error_set(err, WF_ERR_INPUT, "'%s' is not the id of a memory", cli->words[i]);
            wf_error_hint(err, "'%s' shows their ids", wf_cli_command(cli, "memory", "list", NULL));
            return NULL;
        }
        wf_object_put(&distinct, wf_json(cli->arena, id), id);
    }
    const struct wf_value *named = wf_object_done(&distinct);
    struct wf_list_builder list = {.arena = cli->arena};
    for (size_t i = 0; i < named->count; i++)
        wf_list_add(&list, named->members[i].value);
    const struct wf_value *ids = wf_list_done(&list);
    if (!wf_app_forget_memories(cli->app, request->tenant, ids, err))
        return NULL;
    return WF_OBJECT_OF(cli->arena, {"forgotten", ids});
}

static void put_forgotten(struct wf_page *page, struct wf_cli *cli, const struct wf_value *result) {
    (void)cli;
    const size_t count = wf_count(wf_get(result, "forgotten"));
    wf_page_label(page, WF_GOOD, "Forgot");
    WF_PAGE_LINE(page, WF_PLAIN, "%zu memor%s", count, count == 1 ? "y" : "ies");
}

static const struct action {
    const char *name;
    const char *takes; /* what its words are; NULL when it has none */
    const char *flags;
    const struct wf_value *(*run)(struct wf_cli *cli, struct wf_memory_request *request,
                                  struct wf_error *err);
    wf_result_writer *put;
} actions[] = {
    {"list", NULL, "tag limit", find, put_found},
    {"search", "a text", "tag limit", find, put_found},
    {"add", "a text", "tag importance force", add, put_added},
    {"forget", "the ids of memories", "", forget, put_forgotten},
};

static const struct action *find_action(const struct wf_cli *cli, struct wf_error *err) {
    const char *name = cli->word_count ? cli->words[0] : "list";
    for (size_t i = 0; i < WF_COUNT(actions); i++)
        if (wf_text_equal(name, actions[i].name))
            return &actions[i];
    wf_error_set(err, WF_ERR_INPUT, "'memory' has no action '%s'", name);
    wf_error_hint(err, "use list, search TEXT, add TEXT or forget ID...");
    return NULL;
}

static bool check_usage(const struct wf_cli *cli, const struct action *action,
                        struct wf_error *err) {
    if ((cli->word_count > 1) != (action->takes != NULL))
        return WF_FAIL(err, WF_ERR_INPUT, "'memory %s' takes %s", action->name,
                       action->takes ? action->takes : "no further words");
    return wf_cli_check_action_flags(cli, action->name, action->flags, err);
}

static enum wf_exit run(struct wf_cli *cli) {
    struct wf_memory_request request = {
        .tenant = cli->tenant, .text = given_text(cli), .tags = wf_cli_list(cli, "tag", true)};
    struct wf_error err;
    const struct action *action = find_action(cli, &err);
    if (!action || !check_usage(cli, action, &err))
        return wf_cli_refuse(cli, &err);
    return wf_cli_finish(cli, action->run(cli, &request, &err), action->put, &err);
}

const struct wf_verb wf_verb_memory = {
    .name = "memory",
    .group = WF_VERBS_MANAGE,
    .usage = "list | search TEXT | add TEXT | forget ID...",
    .summary = "See and change the lessons that agents and plans recall",
    .details = "A step with `memory` recalls the lessons that share one of its tags and are\n"
               "similar to its goal: by their words, or by their meaning when\n"
               "WFRUN_EMBEDDING_MODEL names an embedding model.",
    .examples = "wfrun memory list --tag triage\n"
                "wfrun memory add 'Timeouts in the mailer belong to infra.' --tag triage\n"
                "wfrun memory search 'mailer timeouts'\n"
                "wfrun memory forget 12",
    .max_words = WF_ANY_WORDS,
    .flags = {flags},
    .run = run,
};
