#include "app/load/authoring.h"
#include "base/json.h"
#include "cli/render/describe.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "import",
     .value = "FILE",
     .repeats = true,
     .help = "Add the tools and skills of this file or folder"},
    {0},
};

static void put_list(struct wf_page *page, const struct wf_value *tools, const char *kind,
                     const char *title) {
    WF_PAGE_LINE(page, WF_GOOD, "%s:", title);
    struct wf_grid grid = {.page = page, .columns = 3, .indent = 2, .clip = true};
    for (size_t i = 0; i < tools->count; i++) {
        const struct wf_value *tool = tools->items[i];
        if (strcmp(wf_field(tool, "kind"), kind) != 0)
            continue;
        wf_grid_add(&grid, WF_COMMAND, wf_field(tool, "name"));
        wf_grid_add(&grid, wf_risk_style(wf_field(tool, "risk")), wf_field(tool, "risk"));
        wf_grid_add(&grid, WF_PLAIN, wf_field(tool, "description"));
    }
    wf_grid_finish(&grid);
    wf_page_newline(page);
}

static void put_unusable(struct wf_page *page, const struct wf_value *tools) {
    size_t count = 0;
    for (size_t i = 0; i < tools->count; i++) {
        if (!wf_get(tools->items[i], "problem"))
            continue;
        if (!count++)
            WF_PAGE_LINE(page, WF_NOTICE, "Operations that cannot be used:");
        WF_PAGE_LINE(page, WF_COMMAND, "  %s", wf_field(tools->items[i], "name"));
        WF_PAGE_LINE(page, WF_PLAIN, "    %s", wf_field(tools->items[i], "problem"));
    }
    if (count)
        wf_page_newline(page);
}

static void put_lists(struct wf_page *page, struct wf_cli *cli, const struct wf_value *tools) {
    (void)cli;
    put_list(page, tools, "tool", "Tools");
    put_list(page, tools, "skill", "Skills");
    put_unusable(page, tools);
    WF_PAGE_LINE(page, WF_PLAIN,
                 "'wfrun tools NAME' describes one, and 'wfrun call NAME' tries it.");
}

static void put_output(struct wf_page *page, const struct wf_value *tool) {
    const struct wf_value *returns = wf_get(tool, "returns"),
                          *fields = wf_get(returns, "properties");
    if (!returns && !wf_get(tool, "outputs"))
        return;
    wf_page_help_heading(page, "Output");
    for (size_t i = 0; i < wf_count(fields); i++)
        wf_page_field(page, fields->members[i].key.ptr, fields->members[i].value, "");
    if (!fields)
        WF_PAGE_LINE(page, WF_PLAIN, "  %s",
                     returns ? wf_describe_schema(&page->scratch, returns)
                             : wf_joined(&page->scratch, wf_get(tool, "outputs"), ", "));
}

static void put_tool(struct wf_page *page, struct wf_cli *cli, const struct wf_value *tool) {
    struct wf_arena *arena = cli->arena;
    const struct wf_value *examples = wf_get(tool, "examples");
    wf_page_put(page, WF_BOLD, "%s", wf_field(tool, "name"));
    wf_page_put(page, wf_risk_style(wf_field(tool, "risk")), "  %s", wf_field(tool, "risk"));
    wf_page_put(page, WF_DIM, " %s", wf_field(tool, "kind"));
    if (wf_get(tool, "timeout_ms"))
        wf_page_put(page, WF_DIM, ", %ssafe to repeat, timeout %s",
                    wf_get_bool(tool, "idempotent", false) ? "" : "not ",
                    wf_format_duration(arena, wf_get_int(tool, "timeout_ms", 0)));
    WF_PAGE_LINE(page, WF_DIM, "%s%s", wf_get(tool, "file") ? ", from " : "",
                 wf_field(tool, "file"));
    if (wf_get_text(tool, "description"))
        wf_page_block(page, WF_PLAIN, wf_field(tool, "description"));
    if (wf_get(tool, "use_when"))
        wf_page_block(page, WF_PLAIN, wf_format(arena, "Use when: %s", wf_field(tool, "use_when")));
    if (wf_get(tool, "avoid_when"))
        wf_page_block(page, WF_PLAIN,
                      wf_format(arena, "Avoid when: %s", wf_field(tool, "avoid_when")));
    wf_page_params(page, "Parameters", wf_get(tool, "params"));
    put_output(page, tool);
    if (wf_count(examples))
        wf_page_help_heading(page, "Examples");
    for (size_t i = 0; wf_at(examples, i); i++)
        WF_PAGE_LINE(page, WF_PLAIN, "  with: %s", wf_json(arena, examples->items[i]));
}

static const struct wf_value *find_tool(const struct wf_value *tools, const char *name,
                                        struct wf_error *err) {
    struct wf_nearest nearest = {.word = name};
    for (size_t i = 0; i < tools->count; i++) {
        const char *problem = wf_get_text(tools->items[i], "problem");
        if (strcmp(wf_field(tools->items[i], "name"), name) == 0) {
            if (problem)
                wf_error_set(err, WF_ERR_INPUT, "'%s' cannot be used: %s", name, problem);
            return problem ? NULL : tools->items[i];
        }
        wf_nearest_offer(&nearest, wf_field(tools->items[i], "name"));
    }
    wf_error_set(err, WF_ERR_NOT_FOUND, "there is no tool or skill '%s'", name);
    if (nearest.best)
        wf_error_hint(err, "did you mean '%s'?", nearest.best);
    else
        wf_error_hint(err, "`wfrun tools` lists them; --import FILE adds your own");
    return NULL;
}

static enum wf_exit tools(struct wf_cli *cli) {
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_error err = {0};
    const char *name = wf_cli_word(cli, 0);
    const struct wf_value *found =
        wf_available_tools(cli->arena, cli->workdir, wf_cli_list(cli, "import", false),
                           wf_cli_tool_lists(cli), &diags);
    found = found && name ? find_tool(found, name, &err) : found;
    if (!found)
        return wf_cli_refuse_diags(cli, &diags, &err);
    wf_cli_print_diags(cli, &diags);
    return wf_cli_finish(cli, found, name ? put_tool : put_lists, &err);
}

const struct wf_verb wf_verb_tools = {
    .name = "tools",
    .group = WF_VERBS_WRITE,
    .usage = "[NAME]",
    .summary = "List the tools and skills, or describe one",
    .examples = "wfrun tools\nwfrun tools data.aggregate\nwfrun tools --import tools.yaml --json",
    .max_words = 1,
    .flags = {flags, wf_looking_flags},
    .run = tools,
};
