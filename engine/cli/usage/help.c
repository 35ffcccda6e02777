/* Help, drawn from the tables of verbs and flags and from a workflow's own inputs. */
#include "cli/cli.h"

#include "app/load/authoring.h"
#include "app/load/load.h"
#include "cli/render/describe.h"

const char *const wf_verb_group_titles[WF_VERB_GROUP_COUNT] = {
    [WF_VERBS_RUN] = "Run",
    [WF_VERBS_WRITE] = "Write workflows",
    [WF_VERBS_INSPECT] = "Look at runs",
    [WF_VERBS_DECIDE] = "Decide what a run waits for",
    [WF_VERBS_MANAGE] = "Manage",
};

static void put_usage(struct wf_page *page, const char *usage) {
    wf_page_newline(page);
    wf_page_put(page, WF_GOOD, "Usage: ");
    wf_page_block(page, WF_COMMAND, usage);
}

static void put_flags(struct wf_page *page, const char *title, const struct wf_flag *const *tables,
                      size_t table_count) {
    struct wf_grid grid = {.page = page, .columns = 2, .indent = 2};
    for (size_t i = 0; i < table_count; i++) {
        for (const struct wf_flag *flag = tables[i]; flag && flag->name; flag++) {
            const char *letter =
                flag->letter ? wf_format(&page->scratch, "-%c,", flag->letter) : "";
            wf_grid_add(&grid, WF_COMMAND,
                        wf_format(&page->scratch, "%3s --%s%s%s", letter, flag->name,
                                  flag->value ? " " : "", flag->value ? flag->value : ""));
            wf_grid_add(&grid, WF_PLAIN, flag->help);
        }
    }
    if (grid.count)
        wf_page_help_heading(page, title);
    wf_grid_finish(&grid);
}

static void put_global_flags(struct wf_page *page) {
    put_flags(page, "Global flags", (const struct wf_flag *const[]){wf_global_flags}, 1);
}

void wf_help_overview(struct wf_cli *cli) {
    enum { SUMMARY_COLUMN = 17 };
    struct wf_page page = {.stream = &cli->out};
    WF_PAGE_LINE(&page, WF_PLAIN,
                 "Run workflows in which a model makes only the choices that you allow.");
    put_usage(&page, "wfrun FILE|SKILL [name=value ...] [flags]\nwfrun COMMAND [...] [flags]");
    for (enum wf_verb_group group = 0; group < WF_VERB_GROUP_COUNT; group++) {
        wf_page_help_heading(&page, wf_verb_group_titles[group]);
        for (size_t i = 0; i < cli->verb_count; i++) {
            if (cli->verbs[i]->group != group)
                continue;
            wf_page_put(&page, WF_COMMAND, "  %s", cli->verbs[i]->name);
            wf_page_pad(&page, SUMMARY_COLUMN);
            WF_PAGE_LINE(&page, WF_PLAIN, "%s", cli->verbs[i]->summary);
        }
    }
    const struct wf_value *skills = wf_shipped_skills(cli->arena);
    if (wf_count(skills))
        wf_page_help_heading(&page, "Skills that come with wfrun");
    for (size_t i = 0; i < wf_count(skills); i++)
        WF_PAGE_LINE(&page, WF_COMMAND, "  %s", wf_text(wf_at(skills, i)));
    put_global_flags(&page);
    wf_page_newline(&page);
    WF_PAGE_LINE(&page, WF_PLAIN,
                 "Add --help to a command for its flags, or to a file or skill for its inputs.");
    wf_page_flush(&page);
}

void wf_help_verb(struct wf_cli *cli, const struct wf_verb *verb) {
    struct wf_page page = {.stream = &cli->out};
    WF_PAGE_LINE(&page, WF_PLAIN, "%s.", verb->summary);
    put_usage(&page, wf_format(cli->arena, "wfrun %s %s%s[flags]", verb->name, verb->usage,
                               verb->usage[0] ? " " : ""));
    if (verb->details) {
        wf_page_newline(&page);
        wf_page_block(&page, WF_PLAIN, verb->details);
    }
    put_flags(&page, "Flags", verb->flags, WF_MAX_FLAG_TABLES);
    put_global_flags(&page);
    wf_page_help_heading(&page, "Examples");
    wf_page_pad(&page, 2);
    wf_page_block(&page, WF_PLAIN, verb->examples);
    wf_page_flush(&page);
}

static void put_effects(struct wf_page *page, const struct wf_program *program) {
    struct wf_grid grid = {.page = page, .columns = 3, .indent = 2, .clip = true};
    for (size_t i = 0; i < program->tool_count; i++) {
        const struct wf_toolspec *tool = program->tools[i];
        if (tool->risk == WF_RISK_READ || tool->skill)
            continue;
        wf_grid_add(&grid, WF_COMMAND, tool->name);
        wf_grid_add(&grid, WF_NOTICE, wf_risk_names[tool->risk]);
        wf_grid_add(&grid, WF_PLAIN, tool->description);
    }
    if (grid.count)
        wf_page_help_heading(page, "Tools that change things");
    wf_grid_finish(&grid);
}

static void put_variables(struct wf_page *page, const struct wf_program *program) {
    struct wf_grid grid = {.page = page, .columns = 2, .indent = 2};
    for (size_t i = 0; i < program->variable_count; i++) {
        const struct wf_variable *variable = &program->variables[i];
        wf_grid_add(&grid, WF_COMMAND, variable->name);
        wf_grid_add(&grid, WF_DIM,
                    wf_format(&page->scratch, "[%s%s]", variable->is_secret ? "secret, " : "",
                              variable->required ? "required" : "optional"));
    }
    if (grid.count)
        wf_page_help_heading(page, "Environment");
    wf_grid_finish(&grid);
}

static const char *describe_target(const struct wf_program *program, const char *tool) {
    for (size_t i = 0; i < program->tool_count; i++)
        if (wf_text_equal(program->tools[i]->name, tool))
            return program->tools[i]->description;
    return program->workflow->description;
}

enum wf_exit wf_help_target(struct wf_cli *cli, const struct wf_value *target,
                            const char *command) {
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_loaded loaded;
    struct wf_error err;
    const struct wf_load_request request = {target, NULL, cli->workdir, wf_cli_tool_lists(cli)};
    if (!wf_load(cli->arena, &request, &loaded, &diags, &err))
        return wf_cli_refuse_diags(cli, &diags, &err);
    if (loaded.program->unlisted_count)
        wf_cli_print_diags(cli, &diags);
    const struct wf_params *inputs = &loaded.program->workflow->inputs;
    const char *tool = wf_get_text(target, "call");
    const char *name = tool ? tool : loaded.program->workflow->name;
    const char *description = describe_target(loaded.program, tool);
    if (cli->json) {
        wf_cli_print_json(
            cli, WF_OBJECT_OF(cli->arena, {"name", wf_string(cli->arena, name)},
                              {"description", wf_or_null(wf_string(cli->arena, description))},
                              {"inputs", wf_describe_params(cli->arena, inputs)}));
        return WF_EXIT_OK;
    }

    struct wf_page page = {.stream = &cli->out};
    WF_PAGE_LINE(&page, WF_BOLD, "%s", name);
    if (description)
        wf_page_block(&page, WF_PLAIN, description);
    bool has_optional = false;
    for (size_t i = 0; i < inputs->count; i++) {
        has_optional |= !inputs->items[i].required;
        if (inputs->items[i].required)
            command = wf_format(cli->arena, "%s %s=VALUE", command, inputs->items[i].name);
    }
    put_usage(&page, wf_format(cli->arena, "wfrun %s%s [flags]", command,
                               has_optional ? " [name=value ...]" : ""));
    wf_page_params(&page, "Inputs", wf_describe_params(cli->arena, inputs));
    put_variables(&page, loaded.program);
    put_effects(&page, loaded.program);
    wf_page_newline(&page);
    WF_PAGE_LINE(&page, WF_PLAIN, "'wfrun %s --help' lists the flags.", cli->verb->name);
    wf_page_flush(&page);
    return WF_EXIT_OK;
}
