#include "explain/explain.h"
#include "app/load/destinations.h"
#include "app/runs/policy_names.h"
#include "base/json.h"
#include "base/map.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "allow", .value = "NAMES", .repeats = true, .help = "As if the run had this --allow"},
    {.name = "deny", .value = "NAMES", .repeats = true, .help = "As if the run had this --deny"},
    {.name = "strict", .help = "Exit with 1 if a warning is about a call that nobody approves"},
    {0},
};

static enum wf_style freedom_style(const struct wf_value *item) {
    const char *freedom = wf_field(item, "freedom");
    return strcmp(freedom, "free_text") == 0 || strcmp(freedom, "any_number") == 0 ? WF_NOTICE
                                                                                   : WF_PLAIN;
}

static void put_holes(struct wf_page *page, const struct wf_value *holes) {
    struct wf_arena *arena = &page->scratch;
    wf_page_heading(page, "What a model decides");
    if (!holes->count)
        WF_PAGE_LINE(page, WF_PLAIN, "  Nothing: no step asks a model.");
    for (size_t i = 0; i < holes->count;) {
        const struct wf_value *first = holes->items[i], *reads = wf_get(first, "reads");
        wf_page_put(page, WF_COMMAND, "  %s", wf_field(first, "step"));
        WF_PAGE_LINE(page, WF_DIM, "  %s%s%s%s",
                     strcmp(wf_field(first, "step_kind"), "tool") == 0
                         ? wf_field(first, "tool")
                         : wf_field(first, "step_kind"),
                     reads->count ? "; its prompt quotes " : "", wf_joined(arena, reads, ", "),
                     wf_get_bool(first, "fallback", false) ? "; has a fallback" : "");
        struct wf_grid grid = {.page = page, .columns = 2, .indent = 4};
        for (; i < holes->count &&
               wf_value_equal(wf_get(holes->items[i], "step"), wf_get(first, "step"));
             i++) {
            const struct wf_value *hole = holes->items[i];
            const char *name = wf_field(hole, "id") + strlen(wf_field(hole, "step"));
            wf_grid_add(&grid, WF_PLAIN, name[0] ? name + 1 : "answer");
            wf_grid_add(&grid, freedom_style(hole), wf_field(hole, "allowed"));
        }
        wf_grid_finish(&grid);
    }
}

/* "3", "len(a)", "len(a), and at most 20" */
static const char *bound_phrase(struct wf_arena *arena, const struct wf_value *bound,
                                const char *cap) {
    const char *formula = wf_field(bound, "formula");
    const struct wf_value *most = wf_get(bound, "max");
    return wf_is(most, WF_INT) && strcmp(wf_json(arena, most), formula) != 0
               ? wf_format(arena, "%s, %s %s", formula, cap, wf_json(arena, most))
               : formula;
}

static const char *approval_phrase(struct wf_arena *arena, const struct wf_value *tool) {
    static const char *const kinds[] = {"denied", "nobody", "flag", "workflow", "person"};
    static const char *const phrases[] = {
        "never runs (--deny)", "needs no approval", "nobody approves (--allow)",
        "nobody approves (the workflow's `allow`)", "a person approves each call"};
    const int kind = wf_name_index(wf_field(tool, "approval"), kinds, WF_COUNT(kinds));
    const struct wf_value *uses = wf_get(tool, "uses");
    bool only_notifies = wf_text_equal(wf_field(tool, "approval"), "workflow");
    for (size_t i = 0; i < wf_count(uses); i++)
        only_notifies &= wf_text_equal(wf_field(wf_at(uses, i), "by"), "notify");
    if (kind >= 0)
        return only_notifies ? "nobody approves (it only notifies)" : phrases[kind];
    const char *text = "a person approves, except";
    const struct wf_value *rules = wf_get(tool, "rules");
    for (size_t i = 0; i < wf_count(rules); i++) {
        const struct wf_value *when = wf_get(wf_at(rules, i), "when"),
                              *most = wf_get(wf_at(rules, i), "max_calls");
        text = wf_format(arena, "%s%s %s%s%s", text, i ? " and" : "",
                         most ? wf_counted(arena, most->integer, "call") : "any call",
                         when ? " where " : "", when ? wf_value_text(arena, when).ptr : "");
    }
    return text;
}

static void put_terms(struct wf_page *page, const struct wf_value *terms) {
    struct wf_arena *arena = &page->scratch;
    const struct wf_value *to = wf_get(terms, "to"), *editable = wf_get(terms, "edit");
    if (!terms)
        return;
    wf_page_put(page, WF_NOTICE, "      asks %s", to ? wf_joined(arena, to, " or ") : "a person");
    if (wf_get(terms, "when"))
        wf_page_put(page, WF_NOTICE, " when %s", wf_value_text(arena, wf_get(terms, "when")).ptr);
    if (editable->count)
        wf_page_put(page, WF_DIM, ", who may change %s", wf_joined(arena, editable, ", "));
    wf_page_newline(page);
}

static void put_use(struct wf_page *page, const struct wf_value *use) {
    struct wf_arena *arena = &page->scratch;
    const struct wf_value *steering = wf_get(use, "steered_by"), *args = wf_get(use, "args");
    const char *count = wf_field(wf_get(use, "calls"), "formula");
    wf_page_put(page, WF_PLAIN, "    from %s", wf_field(use, "step"));
    WF_PAGE_LINE(page, WF_DIM, ", at most %s%s%s%s", strcmp(count, "1") == 0 ? "once" : count,
                 strcmp(count, "1") == 0 ? "" : " times",
                 steering->count ? "; depends on the model's " : "",
                 wf_joined(arena, steering, ", "));
    put_terms(page, wf_get(use, "approval"));
    struct wf_grid grid = {.page = page, .columns = 3, .indent = 6};
    for (size_t i = 0; i < args->count; i++) {
        static const char *const freedoms[] = {"choice", "guarded", "any_number"};
        static const char *const phrases[] = {"free text", "a choice", "guarded", "any number"};
        const struct wf_value *arg = args->items[i];
        wf_grid_add(&grid, WF_PLAIN, wf_field(arg, "param"));
        wf_grid_add(
            &grid, freedom_style(arg),
            phrases[1 + wf_name_index(wf_field(arg, "freedom"), freedoms, WF_COUNT(freedoms))]);
        wf_grid_add(&grid, WF_DIM,
                    wf_format(arena, "from %s", wf_joined(arena, wf_get(arg, "from"), ", ")));
    }
    wf_grid_finish(&grid);
}

static void put_rules(struct wf_page *page, const struct wf_value *tool) {
    const struct wf_value *rules = wf_get(tool, "bound_by"), *uses = wf_get(tool, "uses");
    for (size_t i = 0; i < wf_count(rules); i++) {
        const struct wf_value *rule = rules->items[i];
        struct wf_list_builder steps = {.arena = &page->scratch};
        for (size_t k = 0; k < uses->count; k++)
            if (wf_list_has(wf_get(uses->items[k], "bound_by"), wf_get(rule, "name")))
                wf_list_add(&steps, wf_get(uses->items[k], "step"));
        wf_page_put(page, WF_GOOD, "    rule %s", wf_field(rule, "name"));
        if (steps.count < uses->count)
            wf_page_put(page, WF_NOTICE, ", only from %s,",
                        wf_joined(&page->scratch, wf_list_done(&steps), ", "));
        wf_page_put(page, WF_PLAIN,
                    wf_text_equal(wf_field(rule, "else"), "ask") ? " asks a person unless "
                                                                 : " requires ");
        wf_page_block(
            page, WF_DIM,
            wf_trimmed(&page->scratch, wf_value_text(&page->scratch, wf_get(rule, "require"))));
    }
}

static void put_tools(struct wf_page *page, const struct wf_value *tools) {
    wf_page_heading(page, "Tools that it can reach");
    if (!tools->count)
        WF_PAGE_LINE(page, WF_PLAIN, "  None.");
    for (size_t i = 0; i < tools->count; i++) {
        const struct wf_value *tool = tools->items[i], *uses = wf_get(tool, "uses");
        wf_page_put(page, WF_COMMAND, "  %s", wf_field(tool, "name"));
        wf_page_put(page, wf_risk_style(wf_field(tool, "risk")), "  %s", wf_field(tool, "risk"));
        WF_PAGE_LINE(page, WF_PLAIN, "  %s%s", approval_phrase(&page->scratch, tool),
                     wf_get_bool(tool, "takes_url", false)
                         ? "; an untrusted URL needs `hosts` or a person"
                         : "");
        if (wf_get(tool, "runs")) {
            wf_page_put(page, WF_DIM, "    runs%s ",
                        wf_get_bool(tool, "sandboxed", false) ? ", in a sandbox," : "");
            wf_page_block(page, WF_DIM, wf_field(tool, "runs"));
        }
        put_rules(page, tool);
        for (size_t k = 0; k < uses->count; k++)
            put_use(page, uses->items[k]);
    }
}

static void put_lookups(struct wf_page *page, const struct wf_value *lookups) {
    struct wf_arena *arena = &page->scratch;
    struct wf_map shown = {.arena = arena};
    if (lookups->count)
        wf_page_heading(page, "Reads that find a model's choices");
    for (size_t i = 0; i < lookups->count; i++) {
        const char *tool = wf_field(lookups->items[i], "tool");
        if (wf_map_entry(&shown, wf_str_of(tool))->number++)
            continue;
        WF_PAGE_LINE(page, WF_COMMAND, "  %s", tool);
        if (wf_get(lookups->items[i], "runs")) {
            wf_page_put(page, WF_DIM, "    runs ");
            wf_page_block(page, WF_DIM, wf_field(lookups->items[i], "runs"));
        }
        for (size_t k = i; k < lookups->count; k++)
            if (wf_text_equal(wf_field(lookups->items[k], "tool"), tool))
                WF_PAGE_LINE(page, WF_PLAIN, "    in %s, for '%s' of %s",
                             wf_field(lookups->items[k], "step"),
                             wf_field(lookups->items[k], "param"),
                             wf_field(lookups->items[k], "for"));
    }
}

static void put_limits(struct wf_page *page, const struct wf_value *report) {
    struct wf_arena *arena = &page->scratch;
    const struct wf_value *tools = wf_get(report, "tools"), *lengths = wf_get(report, "lengths");
    const struct wf_value *budget = wf_get(report, "budget");
    wf_page_heading(page, "At most");
    struct wf_grid grid = {.page = page, .columns = 2, .indent = 2};
    wf_grid_add(&grid, WF_PLAIN, "model calls");
    wf_grid_add(
        &grid, WF_PLAIN,
        bound_phrase(arena, wf_get(report, "model_calls"), "but `budget` asks a person after"));
    for (size_t i = 0; i < budget->count; i++) {
        if (strcmp(budget->members[i].key.ptr, "model_calls") == 0)
            continue;
        wf_grid_add(&grid, WF_PLAIN, budget->members[i].key.ptr);
        wf_grid_add(&grid, WF_PLAIN,
                    wf_format(arena, "`budget` asks a person after %s",
                              wf_json(arena, budget->members[i].value)));
    }
    wf_grid_add(&grid, WF_PLAIN, "tool calls");
    wf_grid_add(&grid, WF_PLAIN, wf_field(wf_get(report, "tool_calls"), "formula"));
    for (size_t i = 0; i < tools->count; i++) {
        const struct wf_value *unattended = wf_get(tools->items[i], "unattended_calls");
        if (strcmp(wf_field(tools->items[i], "risk"), "read") == 0 ||
            wf_get_int(unattended, "max", 1) == 0)
            continue;
        wf_grid_add(&grid, WF_NOTICE,
                    wf_format(arena, "%s, unapproved", wf_field(tools->items[i], "name")));
        wf_grid_add(&grid, WF_PLAIN,
                    bound_phrase(arena, unattended, "but `max_calls` asks a person after"));
    }
    wf_grid_finish(&grid);
    for (size_t i = 0; i < lengths->count; i++)
        WF_PAGE_LINE(page, WF_DIM, "  %s counts the items of %s%s",
                     wf_field(lengths->items[i], "name"), wf_field(lengths->items[i], "list"),
                     wf_get_bool(lengths->items[i], "by_model", false) ? ", which a model sways"
                                                                       : "");
}

/* A line for each of `steps`: its id, `lead`, and its text under `key`. */
static void put_steps(struct wf_page *page, const char *title, const struct wf_value *steps,
                      const char *lead, const char *key) {
    if (steps->count)
        wf_page_heading(page, title);
    for (size_t i = 0; i < steps->count; i++) {
        wf_page_put(page, WF_COMMAND, "  %s", wf_field(steps->items[i], "step"));
        WF_PAGE_LINE(page, WF_PLAIN, "  %s %s", lead, wf_field(steps->items[i], key));
    }
}

static void put_between_runs(struct wf_page *page, const struct wf_value *report) {
    const struct wf_value *concurrency = wf_get(report, "concurrency"),
                          *state = wf_get(report, "state"), *once = wf_get(report, "once");
    const char *conversation = wf_get_text(report, "conversation");
    if (concurrency || state || conversation || once->count)
        wf_page_heading(page, "Between runs");
    if (concurrency)
        WF_PAGE_LINE(page, WF_PLAIN, "  at most %lld at a time%s%s; on a conflict: %s",
                     (long long)wf_get_int(concurrency, "limit", 1),
                     wf_get(concurrency, "key") ? " for each " : "", wf_field(concurrency, "key"),
                     wf_field(concurrency, "on_conflict"));
    if (conversation)
        WF_PAGE_LINE(page, WF_PLAIN, "  one conversation for each %s, which models and rules read",
                     conversation);
    if (state)
        WF_PAGE_LINE(page, WF_PLAIN, "  one at a time, since they keep %s",
                     wf_joined(&page->scratch, state, ", "));
    for (size_t i = 0; i < once->count; i++) {
        wf_page_put(page, WF_COMMAND, "  %s", wf_field(once->items[i], "step"));
        WF_PAGE_LINE(page, WF_PLAIN, "  once for each %s", wf_field(once->items[i], "key"));
    }
}

static void put_destinations(struct wf_page *page, const struct wf_value *models) {
    if (models->count)
        wf_page_heading(page, "Where prompts and keys go");
    for (size_t i = 0; i < models->count; i++) {
        const struct wf_value *place = models->items[i];
        const char *model = wf_get_text(place, "model"), *key = wf_get_text(place, "key");
        wf_page_put(page, WF_COMMAND, "  %s", model ? model : "the model of --model");
        if (wf_get(place, "error"))
            WF_PAGE_LINE(page, WF_BAD, "  a run would be refused: %s", wf_field(place, "error"));
        else if (model)
            WF_PAGE_LINE(page, WF_PLAIN, "  at %s, with %s", wf_field(place, "address"),
                         key ? key : "no key");
        else
            WF_PAGE_LINE(page, WF_PLAIN, "  at its provider's address, with that provider's key");
        if (wf_count(wf_get(place, "header_secrets")))
            WF_PAGE_LINE(page, WF_PLAIN, "    and %s in its headers",
                         wf_joined(&page->scratch, wf_get(place, "header_secrets"), ", "));
        WF_PAGE_LINE(page, WF_DIM, "    from %s",
                     wf_joined(&page->scratch, wf_get(place, "steps"), ", "));
    }
}

static void put_environment(struct wf_page *page, const struct wf_value *report) {
    const struct wf_value *env = wf_get(report, "env"), *secrets = wf_get(report, "secrets");
    if (env->count || secrets->count)
        wf_page_heading(page, "Environment");
    if (env->count)
        WF_PAGE_LINE(page, WF_PLAIN, "  variables  %s", wf_joined(&page->scratch, env, ", "));
    if (secrets->count)
        WF_PAGE_LINE(page, WF_PLAIN, "  secrets    %s", wf_joined(&page->scratch, secrets, ", "));
}

static void put_warnings(struct wf_page *page, const struct wf_value *report) {
    const struct wf_value *warnings = wf_get(report, "warnings"),
                          *unchecked = wf_get(report, "unchecked");
    wf_page_heading(page, "Warnings");
    for (size_t i = 0; i < unchecked->count; i++)
        WF_PAGE_LINE(
            page, WF_NOTICE,
            "  Not checked: what the tools of the MCP server '%s' take. --start-servers asks it.",
            wf_text(unchecked->items[i]));
    if (!warnings->count && !unchecked->count)
        WF_PAGE_LINE(
            page, WF_GOOD,
            "  None: nothing that a model writes freely reaches a tool that changes things.");
    for (size_t i = 0; i < warnings->count; i++) {
        const struct wf_value *warning = warnings->items[i];
        const bool unattended = wf_get_bool(warning, "unattended", false);
        wf_page_put(page, WF_DIM, "  %s:%lld: ", wf_field(warning, "file"),
                    (long long)wf_get_int(warning, "line", 0));
        WF_PAGE_LINE(page, unattended ? WF_BAD : WF_NOTICE, "warning: %s",
                     wf_field(warning, "message"));
        WF_PAGE_LINE(page, WF_PLAIN, "    %s -> %s; %s",
                     wf_joined(&page->scratch, wf_get(warning, "trail"), " -> "),
                     wf_field(warning, "step"),
                     unattended ? "it can run with no approval" : "a person sees it first");
        WF_PAGE_LINE(page, WF_DIM, "    hint: %s", wf_field(warning, "hint"));
    }
}

static void put_triggers(struct wf_page *page, const struct wf_value *triggers) {
    if (triggers)
        wf_page_heading(page, "What starts it under a server");
    for (size_t i = 0; i < wf_count(triggers); i++) {
        const struct wf_value *trigger = triggers->items[i];
        wf_page_put(page, WF_PLAIN, "  %s: %s", wf_field(trigger, "kind"),
                    wf_field(trigger, "name"));
        if (wf_get(trigger, "timezone"))
            wf_page_put(page, WF_PLAIN, " in %s", wf_field(trigger, "timezone"));
        if (wf_get_text(trigger, "when"))
            wf_page_put(page, WF_DIM, ", when %s", wf_field(trigger, "when"));
        if (!wf_get_bool(trigger, "verified", true))
            wf_page_put(page, WF_NOTICE, ", from anyone who can reach the server");
        wf_page_newline(page);
    }
}

static void put_report(struct wf_page *page, struct wf_cli *cli, const struct wf_value *report) {
    (void)cli;
    WF_PAGE_LINE(page, WF_BOLD, "%s", wf_field(report, "workflow"));
    if (wf_get_text(report, "description"))
        wf_page_block(page, WF_PLAIN, wf_field(report, "description"));
    put_triggers(page, wf_get(report, "triggers"));
    put_holes(page, wf_get(report, "holes"));
    put_tools(page, wf_get(report, "tools"));
    put_lookups(page, wf_get(report, "lookups"));
    put_steps(page, "Where else a person decides", wf_get(report, "questions"), "a person",
              "about");
    put_steps(page, "Where it waits", wf_get(report, "waits"), "waits", "about");
    put_steps(page, "Calls that workers make", wf_get(report, "queues"), "on the queue", "queue");
    put_between_runs(page, report);
    put_destinations(page, wf_get(report, "models"));
    put_environment(page, report);
    put_limits(page, report);
    put_warnings(page, report);
}

static enum wf_exit explain(struct wf_cli *cli) {
    struct wf_arena *arena = cli->arena;
    const struct wf_program *program = wf_cli_load(cli, cli->words[0]);
    if (!program)
        return WF_EXIT_REFUSED;
    struct wf_error err;
    const struct wf_run_options policy = {.allow = wf_cli_list(cli, "allow", true),
                                          .deny = wf_cli_list(cli, "deny", true)};
    struct wf_list_builder notes = {.arena = arena};
    if (!wf_check_program_policy(&policy, program, &notes, &err))
        return wf_cli_refuse(cli, &err);
    const struct wf_value *report = wf_explain(arena, program, policy.allow, policy.deny, &err);
    if (report)
        report = wf_with(arena, report, "models", wf_model_destinations(arena, program));
    for (size_t i = 0; i < notes.count; i++)
        wf_cli_warn(cli, wf_field(notes.items[i], "message"));
    const enum wf_exit code = wf_cli_finish(cli, report, put_report, &err);
    const struct wf_value *warnings = wf_get(report, "warnings");
    for (size_t i = 0; wf_cli_has(cli, "strict") && i < wf_count(warnings); i++)
        if (wf_get_bool(warnings->items[i], "unattended", false))
            return WF_EXIT_FAILED;
    return report && wf_cli_has(cli, "strict") && program->unlisted_count ? WF_EXIT_FAILED : code;
}

const struct wf_verb wf_verb_explain = {
    .name = "explain",
    .group = WF_VERBS_WRITE,
    .usage = "FILE|SKILL",
    .summary = "Show what a model can make a workflow do, without running it",
    .details = "Lists each choice that is left to a model, each tool with who approves it, the\n"
               "most calls possible, and where unguarded model text reaches an effect.",
    .examples =
        "wfrun explain triage.yaml\nwfrun explain nightly.yaml --allow write --strict --json",
    .min_words = 1,
    .max_words = 1,
    .flags = {flags, wf_looking_flags},
    .run = explain,
};
